#include "engine/run/sequence.h"

#include "engine/query/results/results.h"

enum { kMessagesBetweenReports = 256 };

void pbw_sequence_close(pbw_sequence* self) {
  pbw_run_close(self->run, self->stream);
  self->stream = NULL;
}

pbw_status pbw_sequence_open_next(pbw_sequence* self, pbw_error** error) {
  pbw_run* run = self->run;
  pbw_sequence_close(self);
  while (self->opened < run->input_count) {
    pbw_error* failure = NULL;
    if (pbw_run_open(run, self->opened++, &run->warnings, &run->wait, &self->stream, &failure) ==
        PBW_OK) {
      self->size += pbw_stream_size(self->stream);
      return PBW_OK;
    }
    self->stream = NULL;
    // A query that is reading has a slot of its own for errors.
    pbw_error** own = run->error;
    run->error = error;
    pbw_status status = pbw_run_fail(run, failure);
    run->error = own;
    PBW_TRY(status);
  }
  return PBW_END;
}

PBW_NOINLINE static pbw_status report(pbw_sequence* self, pbw_error** error) {
  const pbw_stream* stream = self->stream;
  pbw_progress progress = {self->opened - 1, self->run->input_count, pbw_stream_record(stream),
                           pbw_stream_position(stream), pbw_stream_size(stream)};
  return pbw_run_advance(self->run, &progress, error);
}

pbw_status pbw_sequence_next(void* sequence, pbw_message** message, pbw_error** error) {
  pbw_sequence* self = sequence;
  *message = NULL;
  if ((self->was_cut_short = self->count == self->run->options.limit)) return PBW_END;
  // Before the read, so that a stop loses no message.
  if (self->stream && (self->count + 1) % kMessagesBetweenReports == 0)
    PBW_TRY(report(self, error));
  for (;;) {
    pbw_status status = self->stream ? pbw_stream_next(self->stream, message, error) : PBW_END;
    if (PBW_LIKELY(status == PBW_OK)) break;
    PBW_TRY(status == PBW_END ? pbw_sequence_open_next(self, error) : status);
  }
  self->count++;
  return PBW_OK;
}

void pbw_sequence_feed(pbw_sequence* self, pbw_results* results) {
  const pbw_run_options* options = &self->run->options;
  pbw_results_set_inputs(results, &(pbw_inputs){pbw_sequence_next, self});
  results->machine.threads = options->threads;
  // Records that a plan passes over are not counted.
  if (!options->has_limit) results->machine.stream = &self->stream;
}
