#include "engine/base/folder.h"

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

char* pbw_join_path(pbw_arena* arena, pbw_bytes folder, const char* name) {
  bool needs_slash = folder.size && folder.data[folder.size - 1] != '/';
  return pbw_arena_format(arena, "%.*s%s%s", (int)folder.size, folder.data, needs_slash ? "/" : "",
                          name);
}
