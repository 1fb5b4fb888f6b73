// The statistics of each tensor, as an addition to a summary.
#ifndef ENGINE_REPORT_SUMMARY_FIGURES_H
#define ENGINE_REPORT_SUMMARY_FIGURES_H

#include "engine/report/summary/summary.h"

// As pbw_summarise or, for a stream, pbw_summarise_records. It adds the figures of every tensor in
// the messages that it takes: a last table, or a list under the key "stats".
PBW_MUST_USE pbw_status pbw_summarise_with_figures(const pbw_summary_source* source,
                                                   const pbw_summary_style* style,
                                                   const pbw_warnings* warnings, pbw_out* out,
                                                   pbw_error** error);

#endif
