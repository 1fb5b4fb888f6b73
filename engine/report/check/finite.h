// Finding the tensors that hold a NaN or an infinity.
#ifndef ENGINE_REPORT_CHECK_FINITE_H
#define ENGINE_REPORT_CHECK_FINITE_H

#include "engine/tensor/survey.h"

// Start from a zeroed one with the first two members.
typedef struct pbw_finite_check {
  pbw_warnings faults;  // Told of each such tensor.
  pbw_warnings warnings;
  uint64_t fault_count;
  pbw_reader* reader;
  pbw_survey survey;
} pbw_finite_check;

// Fails only if values cannot be read. `path` is that of the message's file, or NULL.
PBW_MUST_USE pbw_status pbw_finite_check_message(pbw_finite_check* self, pbw_reader* reader,
                                                 const pbw_view* message, const char* path);

#endif
