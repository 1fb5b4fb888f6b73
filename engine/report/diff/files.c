// Compares, byte for byte, the files that accompany two messages in their folders.
#include <stdlib.h>

#include "engine/base/file.h"
#include "engine/base/folder.h"
#include "engine/records/stream.h"
#include "engine/report/diff/walk.h"

enum { kBlockSize = 64 << 10 };

typedef struct open_file {
  const char* path;  // NULL if its side lacks it.
  int fd;
  char* block;
} open_file;

static pbw_status open_regular(pbw_differ* self, open_file* file, uint64_t* size) {
  pbw_file_info info;
  int failure = pbw_open_at_once(file->path, &file->fd);
  if (!failure) failure = pbw_fd_info(file->fd, &info);
  if (failure) return pbw_fail_errno(self->error, failure, "open", file->path);
  *size = info.size;
  if (info.is_regular) return PBW_OK;
  pbw_status status = pbw_fail(self->error, PBW_ERROR_IO, "it is not a regular file");
  pbw_error_set_file(self->error, file->path);
  return status;
}

static pbw_status find_difference(pbw_differ* self, pbw_pace* pace, open_file files[2],
                                  uint64_t* offset, bool* differ) {
  for (size_t sizes[2] = {1, 1}; sizes[0]; *offset += sizes[0]) {
    PBW_TRY(pbw_pace_pass(pace, kBlockSize, self->error));
    for (int side = 0; side < 2; side++) {
      const open_file* file = &files[side];
      int failure = pbw_fd_read_at(file->fd, *offset, file->block, kBlockSize, &sizes[side]);
      if (failure) return pbw_fail_errno(self->error, failure, "read", file->path);
    }
    if (sizes[0] == sizes[1] && memcmp(files[0].block, files[1].block, sizes[0]) == 0) continue;
    size_t equal = 0;
    while (equal < PBW_MIN(sizes[0], sizes[1]) && files[0].block[equal] == files[1].block[equal])
      equal++;
    *offset += equal;
    *differ = true;
    break;
  }
  return PBW_OK;
}

static pbw_status compare_files(pbw_differ* self, pbw_pace* pace, const pbw_bytes folders[2],
                                pbw_file_change* change) {
  open_file files[2] = {{.fd = -1}, {.fd = -1}};
  pbw_status status = PBW_OK;
  for (int side = 0; side < 2 && status == PBW_OK; side++) {
    if (!change->exists[side]) continue;
    files[side].path = pbw_join_path(self->arena, folders[side], change->name);
    files[side].block = pbw_arena_alloc(self->arena, kBlockSize);
    status = files[side].path && files[side].block
                 ? open_regular(self, &files[side], &change->sizes[side])
                 : pbw_fail_budget(self->error, self->arena->budget);
  }
  bool differ = !change->exists[0] || !change->exists[1];
  if (status == PBW_OK && !differ)
    status = find_difference(self, pace, files, &change->offset, &differ);
  for (int side = 0; side < 2; side++) pbw_fd_close(files[side].fd);
  return status == PBW_OK && differ ? pbw_report_file(self, change) : status;
}

static int compare_paths(const void* a, const void* b) {
  return strcmp(*(const char* const*)a, *(const char* const*)b);
}

pbw_status pbw_differ_compare_companion(pbw_differ* self, const pbw_bytes folders[2],
                                        const pbw_companion* hint, bool has_records,
                                        pbw_pace* pace) {
  const char* companion = hint->folder;
  pbw_paths names[2] = {0};
  for (int side = 0; side < 2; side++) {
    const char* path = pbw_join_path(self->arena, folders[side], companion);
    if (!path) return pbw_fail_budget(self->error, self->arena->budget);
    if (pbw_is_folder(path)) PBW_TRY(pbw_list_files(path, self->arena, &names[side], self->error));
    if (names[side].count)
      qsort((void*)names[side].items, names[side].count, sizeof(char*), compare_paths);
  }
  for (size_t at[2] = {0, 0}; at[0] < names[0].count || at[1] < names[1].count;) {
    int order = at[0] == names[0].count   ? 1
                : at[1] == names[1].count ? -1
                                          : strcmp(names[0].items[at[0]], names[1].items[at[1]]);
    const char* name = names[order > 0].items[at[order > 0]];
    pbw_mark mark = pbw_arena_mark(self->arena);
    pbw_file_change change = {.name = pbw_join_path(self->arena, pbw_bytes_of(companion), name),
                              .exists = {order <= 0, order >= 0}};
    if (!change.name) return pbw_fail_budget(self->error, self->arena->budget);
    if (!has_records || !pbw_companion_expects(hint, name))
      PBW_TRY(compare_files(self, pace, folders, &change));
    pbw_arena_release(self->arena, mark);
    for (int side = 0; side < 2; side++) at[side] += change.exists[side];
  }
  return PBW_OK;
}
