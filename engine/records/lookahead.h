// Looking at a stream's next records without taking them, as far as they are in its window.
#ifndef ENGINE_RECORDS_LOOKAHEAD_H
#define ENGINE_RECORDS_LOOKAHEAD_H

#include "engine/envelope/framing.h"
#include "pbwalk/stream.h"

// pbw_frames_take reads its frames. It keeps the window alive, whatever the stream does meanwhile.
typedef struct pbw_lookahead {
  pbw_frames frames;
  const pbw_type* type;
} pbw_lookahead;

// False, with nothing to close, unless the records are wire bytes that need no more work.
bool pbw_lookahead_open(pbw_lookahead* self, const pbw_stream* stream);
void pbw_lookahead_close(pbw_lookahead* self);

static inline pbw_bytes pbw_lookahead_window(const pbw_lookahead* self) {
  return pbw_input_window(&self->frames.input);
}

// For threads that will share the records: reading would keep them all waiting for one. Without
// effect unless it can be done.
void pbw_stream_prefer_mapping(pbw_stream* stream);

// Has the stream pass `count` records that were looked at, the last of whose frames ends at `end`.
// Those after the first `filled` are empty.
void pbw_stream_pass(pbw_stream* stream, const char* end, uint64_t count, uint64_t filled);

#endif
