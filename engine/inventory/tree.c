#include "engine/inventory/tree.h"

#include "engine/inventory/unpack.h"

bool pbw_is_source_or_config(const char* path) {
  const char* name = pbw_base_name(path);
  return pbw_has_ending(name, ".proto") || strcmp(name, "buf.yaml") == 0 ||
         strcmp(name, "buf.work.yaml") == 0;
}

// A folder or a file, in its three spellings.
static bool step_down(pbw_arena* arena, const pbw_tree_file* folder, const char* name,
                      pbw_tree_file* inner) {
  char* place = pbw_join_path(arena, pbw_bytes_of(folder->place), name);
  char* path = pbw_join_path(arena, pbw_bytes_of(folder->path), name);
  if (!inner || !place || !path) return false;
  size_t size = strlen(folder->relative) + (*folder->relative != '\0') + strlen(name);
  *inner = (pbw_tree_file){place + strlen(place) - size, path, place, {0}};
  return true;
}

pbw_status pbw_tree_list_folder(pbw_tree* self, const char* folder, const char* skipped,
                                pbw_error** faults, pbw_error** error) {
  pbw_arena* arena = self->arena;
  char real[PBW_MAX_PATH];
  int failure = pbw_real_path(folder, real);
  if (failure) return pbw_fail_errno(error, failure, "list", folder);
  PBW_VECTOR(pbw_tree_file) queue = {0};
  pbw_tree_file* top = PBW_PUSH(arena, &queue);
  if (top) *top = (pbw_tree_file){"", pbw_clean_path(arena, folder), real, {0}};
  bool ok = top && top->path;
  pbw_arena names;
  pbw_arena_init(&names, arena->budget);
  for (size_t next = 0; ok && next < queue.count; next++) {
    const pbw_tree_file here = queue.items[next];
    if (next && skipped && strcmp(here.place, skipped) == 0) continue;
    pbw_paths files = {0}, folders = {0};
    pbw_arena_reset(&names);
    failure = pbw_list_folder(*here.path ? here.path : ".", &names, &files, &folders);
    if (failure && (!next || failure == ENOMEM)) break;
    if (failure) pbw_fail_errno(faults, failure, "list", here.path);
    failure = 0;
    for (size_t i = 0; ok && i < files.count; i++) {
      bool is_wanted = self->wants_all || pbw_is_source_or_config(files.items[i]);
      self->has_more |= !is_wanted;
      if (is_wanted) ok = step_down(arena, &here, files.items[i], PBW_PUSH(arena, &self->files));
    }
    for (size_t i = 0; ok && i < folders.count; i++)
      ok = step_down(arena, &here, folders.items[i], PBW_PUSH(arena, &queue));
  }
  pbw_arena_free(&names);
  if (!ok || failure == ENOMEM) return pbw_fail_budget(error, arena->budget);
  return failure ? pbw_fail_errno(error, failure, "list", folder) : PBW_OK;
}
