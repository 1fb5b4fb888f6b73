// Checking the messages of a stream.
#ifndef ENGINE_REPORT_CHECK_CHECK_H
#define ENGINE_REPORT_CHECK_CHECK_H

#include "engine/report/check/finite.h"
#include "engine/rules/rules.h"
#include "pbwalk/check.h"

// As pbw_stream_check, and applies `rules` and `finite`, which may be NULL, to each message that
// has no fault.
PBW_MUST_USE pbw_status pbw_check_stream(pbw_stream* stream, uint64_t limit,
                                         const pbw_warnings* faults, pbw_rules* rules,
                                         pbw_finite_check* finite, pbw_check_report* report,
                                         pbw_error** error);

#endif
