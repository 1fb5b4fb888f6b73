// An output, and the one place that decides whether writing it would destroy an input.
//
// An input may be replaced only by a job that rewrites all of it, and only if it has not changed
// since it was read.
#ifndef ENGINE_BASE_OUTPUT_H
#define ENGINE_BASE_OUTPUT_H

#include "engine/base/error.h"
#include "engine/base/stamp.h"
#include "engine/os/replace.h"

struct pbw_output {
  const char* name;  // As it was given; NULL for a descriptor, whose name promises nothing.
  pbw_sink sink;
  pbw_file polled;  // The sink's context, if it has a poll.
  pbw_warnings warnings;
  bool may_rewrite;             // What is written holds the whole of the inputs.
  bool is_unneeded;             // The file is already as it should be, and a commit leaves it.
  pbw_stamp* source;            // The input that it replaces, or NULL. Atomic.
  struct pbw_admitted* inputs;  // Atomic.
  pbw_output* previous;         // The list of those that were opened beside one another.
  pbw_output* next;
  pbw_output* attached;  // Owned. Or NULL.
  // Of one that is split, whose `name` is a pattern, and whose `file` only the writer may look at.
  uint64_t split;
  uint64_t file_number;
  uint64_t result_count;  // In this file.
  pbw_replacement file;
};

// Whether a file that is there now would be replaced or added to, by it or one beside it.
// `output` may be NULL.
static inline bool pbw_output_has_target(const pbw_output* output) {
  while (output && !output->split && !output->file.old.is_regular) output = output->next;
  return output != NULL;
}

// Counts a result that is about to be written. True if it belongs in the next file.
static inline bool pbw_output_count_result(pbw_output* output) {
  bool is_full = output->split && output->result_count == output->split;
  output->result_count = is_full ? 1 : output->result_count + 1;
  return is_full;
}

// Puts a file of a split output in place, and points the sink at the next.
PBW_MUST_USE pbw_status pbw_output_start_next(pbw_output* output, pbw_error** error);
// Adds to a failure which files of a split output are in place. `output` may be NULL.
void pbw_output_note_finished(const pbw_output* output, pbw_error** error);

// For a file of messages that is being read. It is refused, or becomes the `source`, if it is the
// output. The commit fails if it was cut short meanwhile, which a mapping does not always show.
// Any thread.
PBW_MUST_USE pbw_status pbw_output_admit(pbw_output* output, pbw_stamp* input, pbw_error** error);

// Hands over an output that was opened beside this one, and has all its content. A commit then puts
// both in place or neither.
static inline void pbw_output_attach(pbw_output* output, pbw_output* other) {
  assert(!output->attached);
  output->attached = other;
}

// Makes `input` the `source`, if it was read from where the output will be. Any thread.
void pbw_output_note_source(pbw_output* output, pbw_stamp* input);

// Fails if the output has a `source`. `loss` completes "replacing the input would lose".
PBW_MUST_USE pbw_status pbw_output_refuse_loss(const pbw_output* output, const char* loss,
                                               pbw_error** error);

// The same for what the reading of the `source` passed over, if anything.
PBW_MUST_USE pbw_status pbw_output_refuse_passed_over(const pbw_output* output, pbw_error** error);

#endif
