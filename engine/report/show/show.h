// A whole message, laid out for reading.
#ifndef ENGINE_REPORT_SHOW_SHOW_H
#define ENGINE_REPORT_SHOW_SHOW_H

#include "engine/report/common/interpret.h"
#include "pbwalk/inspect.h"

// `options` is complete. Adds the number of damaged places that it marked to `*damage_count`. A
// failure of `out` is left for pbw_out_finish to report.
PBW_MUST_USE pbw_status pbw_show(const pbw_subject* subject, const pbw_show_options* options,
                                 pbw_out* out, uint64_t* damage_count);

#endif
