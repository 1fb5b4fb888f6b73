// What each column of a stream's table holds: how often it is missing, its range, and its
// commonest values.
//
// The columns are those of CSV, so a list or a map is one. Unlike a table it takes one pass, and
// no value is a misfit, since it is dirty data that people want to know about.
#ifndef ENGINE_REPORT_SUMMARY_PROFILE_H
#define ENGINE_REPORT_SUMMARY_PROFILE_H

#include "engine/report/summary/commonest.h"
#include "engine/table/values.h"
#include "pbwalk/query.h"

// Empty while `least` is above `most`.
typedef struct pbw_span {
  uint64_t least, most;
} pbw_span;

typedef struct pbw_column_profile pbw_column_profile;

struct pbw_column_profile {
  pbw_bytes name;                 // With those of its parents.
  const pbw_column* column;       // The table's, if the schema gives it. Else NULL.
  pbw_column_profile* parent;     // Or NULL.
  pbw_column_profile** of_field;  // Of a struct, which only has its count of rows.
  uint64_t row_count;             // That are not null.

  // Of its lists and maps.
  pbw_span lengths;
  uint64_t empty_count;
  uint32_t list_depth;

  // Of its scalars, elements and keys.
  uint32_t kinds;  // A bit for each pbw_column_kind.
  uint64_t nan_count;
  pbw_span sizes;                  // Of text.
  pbw_kept_value least, greatest;  // Of its numbers or times, or else of its text.
  pbw_commonest commonest;
  bool is_uncounted;  // It has lists of several floats, whose values hardly repeat.

  // Of the key of a spread map.
  const pbw_spread* spread;
  uint64_t entry_count;
  uint32_t entry_types;  // A bit for the type of each list's field, and bit 0 for no value.
  pbw_shortcut shortcut;
  pbw_column_profile* usual_next;
  pbw_column_profile* next_in_row;
  pbw_spread_entry entry;  // The latest of this row, if it has a key.
};

// Must not move.
typedef struct pbw_profile {
  const pbw_type* type;
  pbw_query_settings reading;
  pbw_runtime runtime;
  pbw_table_settings settings;
  pbw_columns table;
  pbw_arena arena;
  pbw_column_profile root;
  PBW_VECTOR(pbw_column_profile*) columns;  // Those of the schema first.
  size_t declared_count;
  pbw_results* rows;  // If a hint's query gives them. Else NULL.
  pbw_table* by_key;  // One for each spread map, or one for those rows.
  size_t room;        // For the commonest values of all the columns.
  bool lacks_keys;    // There were too many.
  uint64_t record_count;
} pbw_profile;

// Free it after a failure too.
PBW_MUST_USE pbw_status pbw_profile_init(pbw_profile* self, const pbw_type* type,
                                         const pbw_limits* limits, pbw_error** error);
void pbw_profile_free(pbw_profile* self);

// A message that was read from a stream. After a failure, the counts mean nothing.
PBW_MUST_USE pbw_status pbw_profile_add(pbw_profile* self, const pbw_message* message,
                                        pbw_error** error);
// After the last.
PBW_MUST_USE pbw_status pbw_profile_finish(pbw_profile* self, pbw_error** error);

// Of one that is finished: {"records", "columns"}, as descriptors/hints/hints.proto describes it.
PBW_MUST_USE pbw_status pbw_profile_write(pbw_profile* self, pbw_out* out, pbw_error** error);

#endif
