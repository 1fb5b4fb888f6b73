// What a file was when it was read, to tell later whether it still is.
#ifndef ENGINE_BASE_STAMP_H
#define ENGINE_BASE_STAMP_H

#include "engine/os/files.h"

// Shared by all that was read from the file, on any threads.
typedef struct pbw_stamp {
  size_t references;  // Atomic.
  uint64_t version;   // Atomic. Follows when what was read is saved over the file.
  pbw_file_info info;
  const char* given;        // The end of `path` that it was opened by.
  bool has_envelopes;       // Around its messages.
  const char* passed_over;  // Atomic. What reading met that is none of its messages, or NULL.
  char path[];              // Absolute, since the working folder may change.
} pbw_stamp;

// NULL if memory ran out.
pbw_stamp* pbw_stamp_new(const char* path, const pbw_file_info* info);
// Each takes NULL too. Releasing can serve as a callback.
pbw_stamp* pbw_stamp_retain(pbw_stamp* stamp);
void pbw_stamp_release(void* stamp);

// `what` is static, and completes "replacing the input would lose". `stamp` may be NULL.
static inline void pbw_stamp_pass_over(pbw_stamp* stamp, const char* what) {
  if (stamp) __atomic_store_n(&stamp->passed_over, what, __ATOMIC_RELAXED);
}

#endif
