// Files, folders and descriptors. A function that returns an int gives 0 or an errno value, and
// carries on after a signal. No descriptor that is opened here passes to a child process.
#ifndef ENGINE_OS_FILES_H
#define ENGINE_OS_FILES_H

#include <errno.h>

#include "pbwalk/base.h"

#define PBW_MAX_PATH 4096  // With its NUL.

// ---- Paths. Links are followed. ----

typedef struct pbw_file_info {
  bool is_regular;
  bool is_folder;
  uint64_t size;
  uint64_t device;  // With `inode`, it identifies the file under any name.
  uint64_t inode;
  uint64_t modified;  // In nanoseconds.
  uint32_t permissions;
  uint32_t link_count;
} pbw_file_info;

// On failure `info` is zeroed.
int pbw_path_info(const char* path, pbw_file_info* info);
int pbw_fd_info(int fd, pbw_file_info* info);
bool pbw_path_exists(const char* path);
bool pbw_is_folder(const char* path);

static inline bool pbw_is_same_file(const pbw_file_info* a, const pbw_file_info* b) {
  return a->inode && a->inode == b->inode && a->device == b->device;
}

// Changes when the file is written or replaced.
static inline uint64_t pbw_file_version(const pbw_file_info* info) {
  const uint64_t kOdd = 0x9E3779B97F4A7C15;
  return ((info->device * kOdd + info->inode) * kOdd + info->size) * kOdd + info->modified;
}

int pbw_working_folder(char path[PBW_MAX_PATH]);
// Absolute, and without links, "." or "..".
int pbw_real_path(const char* path, char real[PBW_MAX_PATH]);
// By the shell's rules, except that "*" and "?" also match a slash.
bool pbw_glob_matches(const char* pattern, const char* name);

// Calls `visit` with the path from `folder` of each file at any depth below it, by name within each
// folder, until it returns other than 0. Hidden names are left out, and a link counts as a file.
// For what cannot be listed, `visit` gets the whole path and the errno value instead.
int pbw_walk_folder(const char* folder, int (*visit)(void* context, const char* path, int failure),
                    void* context);

// ---- Descriptors. One that could not be opened is -1. ----

// With a poll, a named pipe waits for its writer in pbw_file_read instead of here.
int pbw_open_to_read(const char* path, const pbw_poll* poll, int* fd);
// For a path that should name a regular file: if it names a pipe or a terminal, nothing waits.
int pbw_open_at_once(const char* path, int* fd);
// The same below a folder, failing at any link in `relative`, which is overwritten.
int pbw_open_without_links(const char* folder, char* relative, int* fd);
// A private file without a name, in $TMPDIR or /tmp, to write and to read.
int pbw_open_scratch(int* fd);
void pbw_fd_rewind(int fd);
// Ignores -1.
void pbw_fd_close(int fd);
bool pbw_fd_is_terminal(int fd);
// -1 if it has none, as for a pipe.
int64_t pbw_fd_position(int fd);

// Reads `capacity` bytes unless the file ends first, and leaves the descriptor's position alone.
int pbw_fd_read_at(int fd, uint64_t offset, char* data, size_t capacity, size_t* size);
// A sink's function, whose context points to a descriptor.
int pbw_fd_write(void* fd, const char* data, size_t size);

// A descriptor whose waits the poll can end.
typedef struct pbw_file {
  int fd;
  pbw_poll poll;
  // Reads at `offset`, and not at the descriptor's position, which a forked process would share.
  bool has_offset;
  uint64_t offset;
} pbw_file;

// A source's and a sink's function for a pbw_file. ECANCELED if its poll stopped them.
int pbw_file_read(void* file, char* data, size_t capacity, size_t* size);
int pbw_file_write(void* file, const char* data, size_t size);

#endif
