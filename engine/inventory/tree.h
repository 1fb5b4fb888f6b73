// The files of a folder, on disk or in a revision of a git repository.
#ifndef ENGINE_INVENTORY_TREE_H
#define ENGINE_INVENTORY_TREE_H

#include "engine/base/folder.h"

typedef struct pbw_tree_file {
  const char* relative;  // From the tree's folder. NULL for another file of its repository.
  const char* path;      // For errors, and to read it by.
  const char* place;     // From the top of the file system or the repository, after a slash.
  pbw_bytes content;     // No data if it is on disk.
} pbw_tree_file;

// Start from a zeroed one with its first two members.
typedef struct pbw_tree {
  pbw_arena* arena;
  bool wants_all;  // And not only .proto files and buf's.
  PBW_VECTOR(pbw_tree_file) files;
  bool has_more;  // Some were not wanted.
  bool is_one_file;
} pbw_tree;

// Whether it is a .proto file or one of buf's.
bool pbw_is_source_or_config(const char* path);

// Hidden names are left out, and links to folders are not followed. `skipped` is the real path of
// a folder to leave out, or NULL. A folder that cannot be listed is added to `faults`.
PBW_MUST_USE pbw_status pbw_tree_list_folder(pbw_tree* self, const char* folder,
                                             const char* skipped, pbw_error** faults,
                                             pbw_error** error);

// git.c: whether the path is "git:REF" or "git:REF:PATH", and no file is so called.
bool pbw_is_git_revision(const char* path);
// Runs git in `folder`. PATH is from the top of the repository, unless it starts with "./" or
// "../". Without one, the tree is what `counterpart` was, if that is in the repository and not
// NULL, and else what `folder` was.
PBW_MUST_USE pbw_status pbw_tree_list_revision(pbw_tree* self, const char* revision,
                                               const char* folder, const char* counterpart,
                                               pbw_error** error);

#endif
