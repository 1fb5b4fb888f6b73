// A whole input in memory: mapped where that pays, else read.
#ifndef ENGINE_BASE_FILE_H
#define ENGINE_BASE_FILE_H

#include "engine/base/budget.h"
#include "engine/os/files.h"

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

// The error for a failure of pbw_file_read.
PBW_COLD pbw_status pbw_fail_read(pbw_error** error, int failure, const char* name);

#endif
