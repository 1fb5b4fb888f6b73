#include "engine/base/folder.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

static int compare_names(const FTSENT** a, const FTSENT** b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static pbw_status fail_listing(int number, const char* path, pbw_error** error) {
  return number == ENOMEM ? pbw_fail_memory(error) : pbw_fail_errno(error, number, "list", path);
}

static pbw_status collect(FTS* walk, const char* folder, pbw_arena* arena, pbw_paths* paths,
                          pbw_error** error) {
  for (FTSENT* entry; (errno = 0, entry = fts_read(walk)) != NULL;) {
    int kind = entry->fts_info;
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
      fts_set(walk, entry, FTS_SKIP);
    } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
      return fail_listing(entry->fts_errno, entry->fts_path, error);
    } else if (entry->fts_level > 0 && (kind == FTS_F || kind == FTS_SL)) {
      const char* name = entry->fts_path + strlen(folder);
      name += *name == '/';
      const char** slot = PBW_PUSH(arena, paths);
      if (!slot || !(*slot = pbw_arena_copy(arena, name, strlen(name))))
        return pbw_fail_budget(error, arena->budget);
    }
  }
  return errno ? fail_listing(errno, folder, error) : PBW_OK;
}

pbw_status pbw_list_files(const char* folder, pbw_arena* arena, pbw_paths* paths,
                          pbw_error** error) {
  FTS* walk = fts_open((char*[]){(char*)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                       compare_names);
  if (!walk) return fail_listing(errno, folder, error);
  pbw_status status = collect(walk, folder, arena, paths, error);
  fts_close(walk);
  return status;
}

bool pbw_is_folder(const char* path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

char* pbw_join_path(pbw_arena* arena, pbw_bytes folder, const char* name) {
  bool needs_slash = folder.size && folder.data[folder.size - 1] != '/';
  return pbw_arena_format(arena, "%.*s%s%s", (int)folder.size, folder.data, needs_slash ? "/" : "",
                          name);
}
