// The files in a folder.
#ifndef ENGINE_BASE_FOLDER_H
#define ENGINE_BASE_FOLDER_H

#include "engine/base/arena.h"
#include "engine/os/files.h"

typedef PBW_VECTOR(const char*) pbw_paths;

// Adds the path from `folder` of each file at any depth below it, by name within each folder.
// Hidden names are left out, and a link counts as a file. The paths are put in `arena`.
PBW_MUST_USE pbw_status pbw_list_files(const char* folder, pbw_arena* arena, pbw_paths* paths,
                                       pbw_error** error);

// Adds the names in that one folder, in order, to the two lists. `files` may be NULL. Returns 0 or
// an errno value, which is ENOMEM if the arena refused.
int pbw_list_folder(const char* folder, pbw_arena* arena, pbw_paths* files, pbw_paths* folders);

// The folder that holds it, by its spelling as far as that goes, so that errors name files as the
// user would. NULL if memory ran out.
const char* pbw_parent_path(pbw_arena* arena, const char* path);

// Without empty parts and "." parts, so the working folder is "". NULL if memory ran out.
char* pbw_clean_path(pbw_arena* arena, const char* path);

// What follows the last slash.
const char* pbw_base_name(const char* path);

// The rest of a path that is `folder` or below it, by their spelling; else NULL. All is below "".
const char* pbw_path_below(const char* path, const char* folder);

// In `arena`, with one slash between them. NULL if memory ran out.
char* pbw_join_path(pbw_arena* arena, pbw_bytes folder, const char* name);

#endif
