// Compares two messages, or two runs of records, and writes their differences.
#ifndef ENGINE_REPORT_DIFF_DIFF_H
#define ENGINE_REPORT_DIFF_DIFF_H

#include "engine/report/common/interpret.h"
#include "pbwalk/inspect.h"

typedef struct pbw_differ pbw_differ;

// Starts the output. `options` is complete; it, `arena` and `out` must outlive the differ. With a
// NULL `out`, the calls below give PBW_END at the first difference.
PBW_MUST_USE pbw_status pbw_differ_new(pbw_arena* arena, const pbw_type* type,
                                       const pbw_diff_options* options, pbw_out* out,
                                       pbw_differ** differ, pbw_error** error);

// The messages are of the differ's type, and valid throughout.
PBW_MUST_USE pbw_status pbw_differ_compare(pbw_differ* self, const pbw_subject* a,
                                           const pbw_subject* b);

// The next records of one side.
typedef struct pbw_record_run {
  const pbw_subject* records;
  size_t count;
  uint64_t first;  // The index of the first in its stream.
  bool is_last;    // The stream has no more.
  size_t done;     // The result: how many were dealt with.
} pbw_record_run;

// Deals with the records that are equal at the start of both runs.
PBW_MUST_USE pbw_status pbw_differ_skip_equal(pbw_differ* self, pbw_record_run runs[2]);
// Deals with a record or more, if there are any, but leaves those that later ones may explain.
PBW_MUST_USE pbw_status pbw_differ_compare_records(pbw_differ* self, pbw_record_run runs[2]);

// Whether the options have a key that messages of the type pair up by. It then counts as used.
bool pbw_differ_use_key(pbw_differ* self, const pbw_type* type);
// For such records, in place of the two calls above: deals with the first of each run, which must
// be wire bytes. It may wait for a partner, until the second call says that none will come.
PBW_MUST_USE pbw_status pbw_differ_take_by_key(pbw_differ* self, pbw_record_run runs[2]);
PBW_MUST_USE pbw_status pbw_differ_compare_waiting(pbw_differ* self);

// If the options ask for it. The second is for streams of records, which it does not move.
PBW_MUST_USE pbw_status pbw_differ_compare_summaries(pbw_differ* self, const pbw_message* a,
                                                     const pbw_message* b, const pbw_poll* poll);
PBW_MUST_USE pbw_status pbw_differ_compare_stream_summaries(pbw_differ* self, const pbw_stream* a,
                                                            const pbw_stream* b);

// From now on, the records are those of the companion's file; with NULL, those of the inputs.
PBW_MUST_USE pbw_status pbw_differ_turn_to(pbw_differ* self, const pbw_companion* companion);

// Compares the files under the companion in each of two folders. With `has_records`, that leaves
// out those which it expects.
PBW_MUST_USE pbw_status pbw_differ_compare_companion(pbw_differ* self, const pbw_bytes folders[2],
                                                     const pbw_companion* companion,
                                                     bool has_records, pbw_pace* pace);

// Warns of each key and path to ignore that had no effect on messages of the type. `is_complete`
// unless the comparison stopped at its first difference.
PBW_MUST_USE pbw_status pbw_differ_warn_of_unused(pbw_differ* self, const pbw_type* type,
                                                  bool is_complete);

// Frees what the differ, which may be NULL, holds outside its arena.
void pbw_differ_free(pbw_differ* self);

// Ends the output, and gives the number of differences that were written.
uint64_t pbw_differ_finish(pbw_differ* self);

#endif
