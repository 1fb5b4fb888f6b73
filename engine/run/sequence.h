// A run's inputs as one sequence of messages, read on the calling thread as they are asked for.
#ifndef ENGINE_RUN_SEQUENCE_H
#define ENGINE_RUN_SEQUENCE_H

#include "engine/run/run.h"

// Start from a zeroed one with its run. A file that does not open is a failure of the run.
typedef struct pbw_sequence {
  pbw_run* run;
  size_t opened;       // How many inputs were tried.
  pbw_stream* stream;  // The one being read, or NULL.
  uint64_t count;      // Of the messages that were given.
  uint64_t size;       // Of the files that were opened, as far as it is known.
  bool was_cut_short;  // By the run's limit.
} pbw_sequence;

// Moves to the next input that opens. PBW_END after the last.
PBW_MUST_USE pbw_status pbw_sequence_open_next(pbw_sequence* self, pbw_error** error);
// Whether it has given all that it has.
static inline bool pbw_sequence_has_ended(const pbw_sequence* self) {
  return self->was_cut_short || (!self->stream && self->opened == self->run->input_count);
}
// The function of a pbw_inputs.
pbw_status pbw_sequence_next(void* sequence, pbw_message** message, pbw_error** error);
// Makes it a cursor's inputs, and lends the cursor the run's threads.
void pbw_sequence_feed(pbw_sequence* self, pbw_results* results);
void pbw_sequence_close(pbw_sequence* self);

#endif
