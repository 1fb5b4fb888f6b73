// Columns to and from the types of Arrow's C data interface.
#ifndef ENGINE_TABLE_ARROW_SCHEMA_H
#define ENGINE_TABLE_ARROW_SCHEMA_H

#include "engine/table/columns.h"

// False if memory ran out, with nothing to release.
PBW_MUST_USE bool pbw_column_to_arrow(const pbw_column* column, struct ArrowSchema* schema);
// Whether it would give that type.
bool pbw_column_is(const pbw_column* column, const struct ArrowSchema* schema);
// For a column of the kind NULL. Fails for a type that no column has.
PBW_MUST_USE pbw_status pbw_column_of_arrow(pbw_columns* self, pbw_column* column,
                                            const struct ArrowSchema* schema);

// Arrow's letter for each pbw_time_unit, and how many nanoseconds it has.
#define PBW_TIME_UNIT_LETTERS "nums"
static inline int64_t pbw_nanoseconds_in(unsigned unit) {
  return unit == PBW_TIME_NANOSECONDS    ? 1
         : unit == PBW_TIME_MICROSECONDS ? 1000
         : unit == PBW_TIME_MILLISECONDS ? 1000000
                                         : 1000000000;
}

#endif
