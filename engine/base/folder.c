#include "engine/base/folder.h"

#include <stdlib.h>

#include "engine/os/folders.h"

typedef struct listing {
  pbw_arena* arena;
  pbw_paths* paths;
  pbw_error** error;
} listing;

// Returns a pbw_status.
static int add_path(void* context, const char* path, int failure) {
  listing* self = context;
  if (failure == ENOMEM) return pbw_fail_memory(self->error);
  if (failure) return pbw_fail_errno(self->error, failure, "list", path);
  const char** slot = PBW_PUSH(self->arena, self->paths);
  if (slot && (*slot = pbw_arena_copy(self->arena, path, strlen(path)))) return PBW_OK;
  return pbw_fail_budget(self->error, self->arena->budget);
}

pbw_status pbw_list_files(const char* folder, pbw_arena* arena, pbw_paths* paths,
                          pbw_error** error) {
  return (pbw_status)pbw_walk_folder(folder, add_path, &(listing){arena, paths, error});
}

typedef struct one_level {
  pbw_arena* arena;
  pbw_paths* lists[2];  // Of files, and of folders.
} one_level;

static int add_name(void* context, const char* name, bool is_folder) {
  one_level* self = context;
  if (!self->lists[is_folder]) return 0;
  const char* copy = pbw_arena_copy(self->arena, name, strlen(name));
  const char** slot = copy ? PBW_PUSH(self->arena, self->lists[is_folder]) : NULL;
  if (slot) *slot = copy;
  return slot ? 0 : ENOMEM;
}

static int compare_names(const void* a, const void* b) {
  return strcmp(*(const char* const*)a, *(const char* const*)b);
}

int pbw_list_folder(const char* folder, pbw_arena* arena, pbw_paths* files, pbw_paths* folders) {
  one_level self = {arena, {files, folders}};
  int failure = pbw_visit_folder(folder, add_name, &self);
  for (int i = 0; i < 2; i++) {
    pbw_paths* list = self.lists[i];
    if (list && list->count > 1)
      qsort((void*)list->items, list->count, sizeof *list->items, compare_names);
  }
  return failure;
}

const char* pbw_parent_path(pbw_arena* arena, const char* path) {
  size_t end = strlen(path);
  while (end > 1 && path[end - 1] == '/') end--;
  size_t start = end;
  while (start && path[start - 1] != '/') start--;
  pbw_bytes last = {path + start, end - start};
  if (pbw_bytes_equal(last, pbw_bytes_of(".")) && !start) return "..";
  if (pbw_bytes_equal(last, pbw_bytes_of(".")) || pbw_bytes_equal(last, pbw_bytes_of("..")))
    return pbw_join_path(arena, pbw_bytes_of(path), "..");
  return start ? pbw_arena_copy(arena, path, start > 1 ? start - 1 : 1) : ".";
}

char* pbw_clean_path(pbw_arena* arena, const char* path) {
  char* clean = pbw_arena_alloc(arena, strlen(path) + 1);
  if (!clean) return NULL;
  char* at = clean;
  if (*path == '/') *at++ = '/';
  for (size_t size; *path; path += size + (path[size] == '/')) {
    size = strcspn(path, "/");
    if (!size || (size == 1 && *path == '.')) continue;
    if (at > clean && at[-1] != '/') *at++ = '/';
    at = mempcpy(at, path, size);
  }
  *at = '\0';
  return clean;
}

const char* pbw_base_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char* pbw_path_below(const char* path, const char* folder) {
  size_t size = strlen(folder);
  if (strncmp(path, folder, size) != 0) return NULL;
  if (!size || !path[size] || folder[size - 1] == '/') return path + size;
  return path[size] == '/' ? path + size + 1 : NULL;
}

char* pbw_join_path(pbw_arena* arena, pbw_bytes folder, const char* name) {
  char* path = pbw_arena_alloc(arena, folder.size + strlen(name) + 2);
  if (!path) return NULL;
  char* at = folder.size ? mempcpy(path, folder.data, folder.size) : path;
  if (folder.size && at[-1] != '/') *at++ = '/';
  memcpy(at, name, strlen(name) + 1);
  return path;
}
