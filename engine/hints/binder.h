// Resolves the names in hints files against a schema. What it makes goes in the schema's arena. A
// hint that does not suit the schema is left out, with a warning if the user wrote it.
#ifndef ENGINE_HINTS_BINDER_H
#define ENGINE_HINTS_BINDER_H

#include "engine/hints/hints.h"
#include "engine/wire/wire.h"

// What binding has gathered for one type.
typedef struct pbw_bound_type {
  size_t root_number;            // In `roots`, from 1. Or 0.
  PBW_VECTOR(char) definitions;  // Each followed by a newline.
  size_t summary_start;          // How many of those bytes came before the latest summary.
  pbw_bytes summary;
} pbw_bound_type;

typedef struct pbw_binder {
  pbw_schema* schema;
  const pbw_hints_file* file;
  const pbw_warnings* warnings;
  pbw_error** error;
  PBW_VECTOR(pbw_root) roots;
  pbw_arena scratch;
  pbw_bound_type* types;  // By index.
  // The first part of each type's name with its dot, and each ending that starts after a dot. Made
  // at the first name that is missing.
  pbw_table name_parts;
  bool has_name_parts;
  size_t skipped_count;
  bool had_effect;  // A name of this file was found, or drew a warning.
} pbw_binder;

// Hints are read by field number, because loading their schema would double the start-up time.

// Takes the field's next record off the front of `rest`.
bool pbw_hints_next(pbw_bytes* rest, uint32_t number, pbw_record* record);
// The field's last record, or a zeroed one.
pbw_record pbw_hints_last(pbw_bytes message, uint32_t number);

static inline pbw_bytes pbw_hints_bytes(pbw_record record) {
  return (pbw_bytes){record.payload, record.value};
}

// Each gives NULL for a name that the schema lacks, after a warning if it looks like a mistake.
const pbw_type* pbw_binder_type(pbw_binder* self, pbw_bytes full_name);
const pbw_enum* pbw_binder_enum(pbw_binder* self, pbw_bytes full_name);
const pbw_field* pbw_binder_field(pbw_binder* self, const pbw_type* type, pbw_bytes name);
const pbw_field* pbw_binder_full_field(pbw_binder* self, pbw_bytes full_name);

// Fails where `name` stands in a user's file. For built-in hints it gives PBW_OK.
pbw_status pbw_binder_mismatch(pbw_binder* self, pbw_bytes name, const char* format, ...)
    PBW_PRINTF(3);

PBW_MUST_USE pbw_status pbw_bind_type_hint(pbw_binder* self, pbw_bytes hint);
PBW_MUST_USE pbw_status pbw_bind_flat(pbw_binder* self, const pbw_type* type, pbw_bytes hint,
                                      const pbw_flat** bound);
// Leaves `bound` as it is if the layout does not suit the type.
PBW_MUST_USE pbw_status pbw_bind_sstable(pbw_binder* binder, const pbw_type* type, pbw_bytes hint,
                                         const pbw_sstable_layout** bound);
// After the last type hint.
PBW_MUST_USE pbw_status pbw_bind_summaries(pbw_binder* self);
// A hint with keys copies types as they are, so those come last, in a second round.
PBW_MUST_USE pbw_status pbw_bind_field_hint(pbw_binder* self, pbw_bytes hint, bool keyed_round);

#endif
