// Bytes that a stream shares with the messages it has handed out, on any threads.
#ifndef ENGINE_ENVELOPE_CHUNK_H
#define ENGINE_ENVELOPE_CHUNK_H

#include "engine/base/file.h"

typedef struct pbw_chunk {
  size_t references;               // Atomic.
  struct pbw_chunk* parent;        // Kept alive by this one. Or NULL.
  pbw_content content;             // Owned, and drawn on no budget, since it may outlive any.
  void (*release)(void* context);  // For borrowed bytes. Or NULL.
  void* context;
} pbw_chunk;

// With `capacity` bytes of heap, which may be 0. NULL if memory ran out.
pbw_chunk* pbw_chunk_new(pbw_chunk* parent, size_t capacity);
// Changes the size of the heap bytes of a chunk that is not shared.
PBW_MUST_USE bool pbw_chunk_resize(pbw_chunk* chunk, size_t capacity);
// Takes a pbw_chunk or NULL, so that it can serve as a release callback.
void pbw_chunk_release(void* chunk);

static inline pbw_chunk* pbw_chunk_retain(pbw_chunk* chunk) {
  if (chunk) __atomic_fetch_add(&chunk->references, 1, __ATOMIC_RELAXED);
  return chunk;
}

static inline bool pbw_chunk_is_shared(const pbw_chunk* chunk) {
  return __atomic_load_n(&chunk->references, __ATOMIC_ACQUIRE) > 1;
}

static inline char* pbw_chunk_data(const pbw_chunk* chunk) {
  return (char*)chunk->content.bytes.data;
}

#endif
