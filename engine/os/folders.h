// What is in one folder, and making files below one. Each function gives 0 or an errno value.
#ifndef ENGINE_OS_FOLDERS_H
#define ENGINE_OS_FOLDERS_H

#include "engine/os/files.h"

// Calls `visit` for each file, link and folder in it, in no order, until that returns other than 0.
// Hidden names are left out, and so are links to what is no regular file.
int pbw_visit_folder(const char* folder,
                     int (*visit)(void* context, const char* name, bool is_folder), void* context);

// With those above it, unless it exists.
int pbw_make_folder(const char* path);

// Writes a file whole or not at all, and makes the folders in `relative`, which is overwritten. It
// fails at a link among those, and replaces one that is in the file's own place.
int pbw_write_without_links(const char* folder, char* relative, pbw_bytes content);

#endif
