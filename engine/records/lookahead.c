#include "engine/records/lookahead.h"

#include "engine/records/stream.h"

bool pbw_lookahead_open(pbw_lookahead* self, const pbw_stream* stream) {
  const pbw_stream_traits* traits = &stream->traits;
  if (traits->format != PBW_FORMAT_BINARY || traits->skip_corrupt || traits->checked ||
      pbw_subset_leaves_out(&stream->subset) || traits->envelope.row || !traits->type ||
      !pbw_framers[stream->frames.framing]->take) {
    return false;
  }
  *self = (pbw_lookahead){pbw_frames_borrow(&stream->frames), traits->type};
  self->frames.is_cold = stream->frames.input.resident != NULL;
  pbw_chunk_retain(self->frames.input.chunk);
  return true;
}

void pbw_lookahead_close(pbw_lookahead* self) { pbw_chunk_release(self->frames.input.chunk); }

void pbw_stream_pass(pbw_stream* stream, const char* end, uint64_t count, uint64_t filled) {
  pbw_input* input = &stream->frames.input;
  assert(input->at <= end && end <= input->end);
  input->at = end;
  pbw_input_trim(input);
  if (filled) stream->frames.last_filled = stream->frames.record + filled;
  stream->frames.record += count;
}
