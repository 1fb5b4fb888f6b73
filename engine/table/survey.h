// Widens open columns to hold the rows that it is shown.
#ifndef ENGINE_TABLE_SURVEY_H
#define ENGINE_TABLE_SURVEY_H

#include "engine/table/columns.h"

// Reports to the runtime's error. Showing a row again changes nothing.
PBW_MUST_USE pbw_status pbw_survey_row(pbw_columns* columns, pbw_runtime* runtime,
                                       const pbw_item* row);

#endif
