// A window on an input: all of it where it is mapped or in memory, else what was read lately.
#ifndef ENGINE_ENVELOPE_INPUT_H
#define ENGINE_ENVELOPE_INPUT_H

#include "engine/envelope/chunk.h"

enum { PBW_SUPPLY_ROOM_MIN = 64 };  // The least capacity that a supply is given.

typedef struct pbw_supply {
  // Stores how many bytes it wrote, also on failure; 0 at the end.
  pbw_status (*read)(void* context, char* data, size_t capacity, size_t* size, pbw_error** error);
  void* context;
} pbw_supply;

typedef struct pbw_input {
  const char* at;  // The first byte not consumed. Readers move it.
  const char* end;
  uint64_t end_offset;
  pbw_chunk* chunk;      // Keeps the window alive.
  pbw_chunk* parent;     // Of every chunk that is made. Borrowed.
  pbw_supply supply;     // No read function once nothing more will come.
  const pbw_poll* poll;  // Asked before each read. Or NULL.
  size_t least_capacity;
  uint64_t max_memory;
  const char* resident;  // In a mapping: the first page that was not given back. Else NULL.
  // Why the input ended early. It waits until the bytes before it have been used. After
  // PBW_ERROR_CANCELLED, the input goes on once the failure is taken.
  pbw_error* failure;
} pbw_input;

// Takes over a reference to the chunk, which keeps `bytes` alive.
void pbw_input_init_whole(pbw_input* input, pbw_chunk* chunk, pbw_bytes bytes);
void pbw_input_init_supplied(pbw_input* input, const pbw_supply* supply, pbw_chunk* parent,
                             uint64_t max_memory);
void pbw_input_free(pbw_input* input);

static inline pbw_bytes pbw_input_window(const pbw_input* input) {
  pbw_bytes window = {input->at, (size_t)(input->end - input->at)};
  return window;
}

static inline uint64_t pbw_input_offset(const pbw_input* input) {
  return input->end_offset - (uint64_t)(input->end - input->at);
}

bool pbw_input_read_more(pbw_input* input, uint64_t size);

// Widens the window to `size` bytes, which may move it. False if the input ends before that. Memory
// grows with what arrives, not with what is asked for.
PBW_INLINE bool pbw_input_fill(pbw_input* input, uint64_t size) {
  return PBW_LIKELY((uint64_t)(input->end - input->at) >= size) || pbw_input_read_more(input, size);
}

// Widens the window only while it matches, so as not to wait on a live pipe.
static inline bool pbw_input_starts_with(pbw_input* input, const char* mark, size_t size) {
  size_t i = 0;
  while (i < size && pbw_input_fill(input, i + 1) && input->at[i] == mark[i]) i++;
  return i == size;
}

// After pbw_input_fill returned false: the failure behind that, once; or PBW_OK for a plain end.
PBW_MUST_USE pbw_status pbw_input_take_failure(pbw_input* input, pbw_error** error);

enum { PBW_INPUT_RESIDENT_MAX = 4 << 20 };

void pbw_input_drop_pages(pbw_input* input);

// Keeps a long scan of a mapping small. What is given back can still be read.
PBW_INLINE void pbw_input_trim(pbw_input* input) {
  if (input->resident && PBW_UNLIKELY(input->at - input->resident > PBW_INPUT_RESIDENT_MAX)) {
    pbw_input_drop_pages(input);
  }
}

#endif
