#include "engine/records/subset.h"

#include <inttypes.h>

#include "engine/base/table.h"
#include "engine/records/stream.h"

// ---- The options ----

const char* pbw_subset_option(const pbw_stream_options* options) {
  return options->has_byte_range                      ? "byte_range"
         : options->skip                              ? "skip"
         : options->sample > 0 && options->sample < 1 ? "sample"
                                                      : NULL;
}

pbw_status pbw_subset_check(const pbw_stream_options* options, pbw_error** error) {
  if (!(options->sample >= 0 && options->sample <= 1))
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a sample is a fraction above 0, and at most 1");
  const uint64_t* range = options->byte_range;
  if (!options->has_byte_range || range[0] <= range[1]) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "the byte range ends at %" PRIu64 ", before its start at %" PRIu64, range[1],
                  range[0]);
}

void pbw_subset_clear(pbw_stream_options* options) {
  options->has_byte_range = false;
  options->skip = options->seed = 0;
  options->sample = 0;
}

static pbw_status warn_of_idle_seed(const pbw_stream* stream, pbw_error** error) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_ARGUMENT, "no sample is taken");
  pbw_advise(&warning, PBW_ERROR_ARGUMENT, ", so {} has no effect", "seed", NULL);
  return pbw_warn(&stream->warnings, warning, error);
}

pbw_status pbw_stream_choose_subset(pbw_stream* stream, const pbw_stream_options* options,
                                    pbw_error** error) {
  pbw_subset* self = &stream->subset;
  if (options->seed && options->sample == 0) PBW_TRY(warn_of_idle_seed(stream, error));
  if (!(self->option = pbw_subset_option(options))) return PBW_OK;
  pbw_stamp_pass_over(stream->traits.stamp, "the records that were left out");
  self->own_skip_left = options->skip;
  if (options->skip) self->skip_left = &self->own_skip_left;
  if (options->sample > 0 && options->sample < 1)
    self->threshold = PBW_MAX((uint64_t)(options->sample * 0x1p64), (uint64_t)1);
  // Each range counts its records from 1, and must not draw the same numbers as the others.
  uint64_t seeds[] = {options->seed, options->has_byte_range ? options->byte_range[0] : 0};
  self->seed = pbw_hash(seeds, sizeof seeds, 0);
  if (!options->has_byte_range) return PBW_OK;
  return pbw_stream_narrow(stream, options->byte_range[0], options->byte_range[1], error);
}

// ---- Reading ----

pbw_status pbw_subset_skip(pbw_subset* self, pbw_frames* frames, pbw_frame* frame,
                           pbw_error** error) {
  if (!self->skip_left) return PBW_OK;
  uint64_t left = __atomic_load_n(self->skip_left, __ATOMIC_RELAXED);
  pbw_status status = PBW_OK;
  while (left && status == PBW_OK) {
    uint64_t before = frames->record;
    status = pbw_frames_next(frames, frame, error);
    left -= frames->record - before;
    if (status == PBW_OK) self->left_out_count += frames->record - before;
  }
  __atomic_store_n(self->skip_left, left, __ATOMIC_RELAXED);
  if (!left) self->skip_left = NULL;
  return status;
}

// By its number alone, so that neither threads nor the file's format have a say.
static bool is_in_sample(const pbw_subset* self, uint64_t record) {
  return !self->threshold || pbw_hash(&record, sizeof record, self->seed) < self->threshold;
}

pbw_status pbw_subset_next(pbw_subset* self, pbw_frames* frames, pbw_frame* frame,
                           pbw_error** error) {
  PBW_TRY(pbw_subset_skip(self, frames, frame, error));
  for (;; self->left_out_count++) {
    PBW_TRY(pbw_frames_next(frames, frame, error));
    if (frame->is_marker || is_in_sample(self, frames->record)) return PBW_OK;
  }
}
