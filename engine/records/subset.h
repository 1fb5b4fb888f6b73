// Reading only some of a stream's records: those of a byte range, less the first few, less those
// that a sample leaves out.
#ifndef ENGINE_RECORDS_SUBSET_H
#define ENGINE_RECORDS_SUBSET_H

#include "engine/envelope/framing.h"
#include "pbwalk/stream.h"

// A zeroed one has every record.
typedef struct pbw_subset {
  const char* option;  // One of those that ask for it, or NULL.
  // How many records are still to be skipped, or NULL. Atomic, since a job's files share one count.
  uint64_t* skip_left;
  uint64_t own_skip_left;
  // A record is in the sample if its number hashes to less than this. 0 if there is no sample.
  uint64_t threshold;
  uint64_t seed;
  uint64_t left_out_count;  // By this stream or part itself.
  uint64_t range_end;       // Where a byte range's records end, if the file goes on. Else 0.
} pbw_subset;

// The name of an option that leaves records out, or NULL.
const char* pbw_subset_option(const pbw_stream_options* options);
PBW_MUST_USE pbw_status pbw_subset_check(const pbw_stream_options* options, pbw_error** error);
void pbw_subset_clear(pbw_stream_options* options);

// The last step of opening, so that every subset of a file is read as the same type.
PBW_MUST_USE pbw_status pbw_stream_choose_subset(pbw_stream* stream,
                                                 const pbw_stream_options* options,
                                                 pbw_error** error);
// Leaves the input with the records that start from `start` up to `end`.
PBW_MUST_USE pbw_status pbw_stream_narrow(pbw_stream* stream, uint64_t start, uint64_t end,
                                          pbw_error** error);

// Whether the next record may be one to leave out.
static inline bool pbw_subset_leaves_out(const pbw_subset* self) {
  return self->skip_left || self->threshold;
}

// Passes what is left to skip. Fails as pbw_frames_next does, and can then be called again.
PBW_MUST_USE pbw_status pbw_subset_skip(pbw_subset* self, pbw_frames* frames, pbw_frame* frame,
                                        pbw_error** error);
// As pbw_frames_next, for the next record of the subset.
PBW_MUST_USE pbw_status pbw_subset_next(pbw_subset* self, pbw_frames* frames, pbw_frame* frame,
                                        pbw_error** error);

#endif
