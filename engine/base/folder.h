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

// In `arena`, with one slash between them. NULL if memory ran out.
char* pbw_join_path(pbw_arena* arena, pbw_bytes folder, const char* name);

#endif
