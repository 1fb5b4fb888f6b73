// Reading and writing descriptors, and whole inputs in memory: mapped where that pays, else read.
#ifndef ENGINE_BASE_FILE_H
#define ENGINE_BASE_FILE_H

#include "engine/base/budget.h"

// A zeroed one is empty.
typedef struct pbw_content {
  pbw_bytes bytes;
  size_t heap_capacity;  // 0 if mapped.
  pbw_budget* budget;
} pbw_content;

// `may_map` allows a mapping, which raises SIGBUS if the file is later cut short.
PBW_MUST_USE pbw_status pbw_content_load(pbw_content* content, const char* path, bool may_map,
                                         const pbw_poll* poll, pbw_budget* budget,
                                         pbw_error** error);
// From the descriptor's position to its end. `name` is for errors.
PBW_MUST_USE pbw_status pbw_content_load_fd(pbw_content* content, int fd, const char* name,
                                            bool may_map, pbw_budget* budget, pbw_error** error);
void pbw_content_free(pbw_content* content);

// A source's and a sink's function for a file descriptor; the context points to it.
int pbw_fd_read(void* fd, char* data, size_t capacity, size_t* size);
int pbw_fd_write(void* fd, const char* data, size_t size);

// A descriptor whose waits the poll can end.
typedef struct pbw_file {
  int fd;
  pbw_poll poll;
  // Reads at `offset`, and not at the descriptor's position, which a forked process would share.
  bool has_offset;
  uint64_t offset;
} pbw_file;

// As open(2) for reading. With a poll, a named pipe waits for its writer in pbw_file_read instead.
int pbw_open_to_read(const char* path, const pbw_poll* poll);

// A source's and a sink's function for a pbw_file. ECANCELED if its poll stopped them.
int pbw_file_read(void* file, char* data, size_t capacity, size_t* size);
int pbw_file_write(void* file, const char* data, size_t size);

// The error for a failure of pbw_file_read.
PBW_COLD pbw_status pbw_fail_read(pbw_error** error, int failure, const char* name);

#endif
