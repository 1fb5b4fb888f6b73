// The columns that the caller asks for, by name or by an Arrow schema.
#ifndef ENGINE_TABLE_WISHES_H
#define ENGINE_TABLE_WISHES_H

#include "engine/table/columns.h"

// Finds faults of syntax, and sets `takes_others`.
PBW_MUST_USE pbw_status pbw_check_wishes(pbw_columns* self);
// Adds those columns to the root, or changes the types of those that it has.
PBW_MUST_USE pbw_status pbw_grant_wishes(pbw_columns* self, pbw_shape rows);
// Moves those that were named before "*" to the front.
PBW_MUST_USE pbw_status pbw_order_wishes(pbw_columns* self);
// After a survey: fails for a column that was named without a type, and that no row had.
PBW_MUST_USE pbw_status pbw_check_wishes_met(pbw_columns* self, bool has_seen_all);

// Ends the last error with the columns to ask for, so that the one of that name has that type.
PBW_COLD pbw_status pbw_advise_type(const pbw_columns* self, pbw_error** error, pbw_status status,
                                    pbw_bytes name, pbw_bytes type);

#endif
