// Compares two messages, or two runs of records, and writes their differences.
#ifndef ENGINE_INSPECT_DIFF_H
#define ENGINE_INSPECT_DIFF_H

#include "engine/inspect/content.h"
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

// Ends the output, and gives the number of differences that were written.
uint64_t pbw_differ_finish(pbw_differ* self);

#endif
