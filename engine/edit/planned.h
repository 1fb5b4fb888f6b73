// An edit that only drops records and deletes fields, done on a stream's bytes a batch at a time.
#ifndef ENGINE_EDIT_PLANNED_H
#define ENGINE_EDIT_PLANNED_H

#include "engine/query/machine/machine.h"
#include "engine/query/plan/batch.h"

// Start from a zeroed one with the first five members.
typedef struct pbw_planned_edit {
  pbw_machine* machine;
  pbw_stream* stream;
  const pbw_sink* sink;
  pbw_edit_report* report;  // Or NULL.
  bool is_checked;          // A record that changes is looked at, so a plan may only drop some.

  uint64_t unplanned_left;  // Records, after a batch gave up.
  pbw_surroundings around;
  pbw_batch* batch;
} pbw_planned_edit;

// Edits as many of the next records as it can, which may be none. Call it again after each that the
// machine has done.
PBW_MUST_USE pbw_status pbw_planned_edit_run(pbw_planned_edit* self, pbw_error** error);
void pbw_planned_edit_free(pbw_planned_edit* self);

#endif
