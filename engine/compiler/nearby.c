// Looks around an importer on disk for an import that no root has.
#include "engine/base/folder.h"
#include "engine/compiler/stages.h"

// How far the search for a root to suggest goes.
enum { kLevelsUp = 4, kLevelsDown = 3, kMostFolders = 2000 };

static const char* join(pbw_compiler* c, const char* folder, const char* name) {
  bool is_here = strcmp(folder, ".") == 0;
  return pbw_ir_check(c, pbw_join_path(&c->arena, pbw_bytes_of(is_here ? "" : folder), name));
}

// NULL at the top of the file system, which is nobody's root.
static const char* parent_of(pbw_compiler* c, const char* path) {
  const char* parent = pbw_ir_check(c, (void*)pbw_parent_path(&c->arena, path));
  pbw_file_info info, top;
  bool is_top =
      pbw_path_info(parent, &info) || (!pbw_path_info("/", &top) && pbw_is_same_file(&info, &top));
  return is_top ? NULL : parent;
}

static const char* find_under(pbw_compiler* c, const char* folder, const pbw_ir_node* import,
                              pbw_file_info* info) {
  const char* path = join(c, folder, pbw_ir_join(c, import->name, "", (pbw_bytes){0}).data);
  return !pbw_path_info(path, info) && info->is_regular ? path : NULL;
}

const char* pbw_find_above(pbw_compiler* c, const pbw_ir_node* import, pbw_file_info* info) {
  if (!import->file->is_on_disk || import->file->descriptor.data) return NULL;
  for (const char* folder = import->file->text.name; (folder = parent_of(c, folder)) != NULL;) {
    const char* path = find_under(c, folder, import, info);
    if (path && strcmp(path, import->file->text.name) != 0) return path;
  }
  return NULL;
}

static bool is_listed(const pbw_compiler* c, const pbw_table* seen, const pbw_file_info* info) {
  return c->near_folders.count >= kMostFolders || pbw_ir_find_pair(seen, info->device, info->inode);
}

static void add_folder(pbw_compiler* c, pbw_table* seen, const char* folder) {
  pbw_file_info info;
  if (pbw_path_info(folder, &info) || is_listed(c, seen, &info)) return;
  pbw_ir_insert_pair(c, seen, &c->arena, info.device, info.inode)->value = seen;
  *PBW_IR_PUSH(c, &c->arena, &c->near_folders) = folder;
}

// The nearest first, and none outside the repository.
static void list_near_folders(pbw_compiler* c, const char* importer) {
  pbw_table seen = {0};
  const char* above = importer;
  for (int up = 0; up <= kLevelsUp && (above = parent_of(c, above)) != NULL; up++) {
    // A folder such as /tmp or /home holds other people's projects.
    if (up && !parent_of(c, above)) return;
    size_t next = c->near_folders.count;
    add_folder(c, &seen, above);
    for (int down = 0; down < kLevelsDown; down++) {
      for (size_t end = c->near_folders.count; next < end; next++) {
        if (c->near_folders.count >= kMostFolders) return;
        const char* folder = c->near_folders.items[next];
        pbw_paths names = {0};
        if (pbw_list_folder(folder, &c->arena, NULL, &names) == ENOMEM) pbw_ir_out_of_memory(c);
        for (size_t i = 0; i < names.count; i++)
          add_folder(c, &seen, join(c, folder, names.items[i]));
      }
    }
    if (pbw_path_exists(join(c, above, ".git"))) return;
  }
}

const char* pbw_find_root_nearby(pbw_compiler* c, const pbw_ir_node* import) {
  if (!import->file->is_on_disk) return NULL;
  if (!c->near_folders.count) list_near_folders(c, import->file->text.name);
  for (size_t i = 0; i < c->near_folders.count; i++) {
    pbw_file_info info;
    if (find_under(c, c->near_folders.items[i], import, &info)) return c->near_folders.items[i];
  }
  return NULL;
}
