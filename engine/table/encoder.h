// Rows of Arrow's as messages: the way back from a table.
#ifndef ENGINE_TABLE_ENCODER_H
#define ENGINE_TABLE_ENCODER_H

#include "engine/schema/schema.h"
#include "pbwalk/table.h"

typedef enum pbw_arrow_class {
  PBW_ARROW_OTHER,
  PBW_ARROW_NULL,
  PBW_ARROW_BOOL,
  PBW_ARROW_INT,
  PBW_ARROW_UINT,
  PBW_ARROW_REAL,
  PBW_ARROW_STRING,
  PBW_ARROW_BINARY,
  PBW_ARROW_TIMESTAMP,  // Also a date.
  PBW_ARROW_DURATION,
  PBW_ARROW_LIST,  // Also a map.
  PBW_ARROW_STRUCT,
} pbw_arrow_class;

typedef enum pbw_step_kind {
  PBW_STEP_SCALAR,
  PBW_STEP_TIME,
  PBW_STEP_MARK,     // True is a message without fields.
  PBW_STEP_MESSAGE,  // `next` has a step for each child. Without a field, the row itself.
  PBW_STEP_KEYS,     // The same for a map, where each child makes an entry.
  PBW_STEP_EACH,     // `next` is for each element.
  PBW_STEP_ENCLOSE,  // `next` is for the same value, in a message of the field.
} pbw_step_kind;

// How the values of one array become records.
typedef struct pbw_step {
  uint8_t kind;
  uint8_t class_;
  uint8_t index_width;  // Of a dictionary's indices, or 0.
  bool has_signed_index;
  bool is_required;  // An element, which cannot be left out.
  size_t width;      // Of a value or of an offset. 0 if values have a `fixed_size`.
  size_t fixed_size;
  int64_t nanoseconds;  // In a time's unit.
  const pbw_field* field;
  pbw_bytes key;     // Of an ENCLOSE of a map's entry.
  const char* name;  // Of the table's column.
  struct pbw_step* next;
  size_t next_count;
} pbw_step;

typedef struct pbw_encoder {
  pbw_arena arena;
  pbw_step row;
  const char* rounded;  // A column in which a number was rounded, or NULL.
} pbw_encoder;

// Fails for a column that no field can take. Free it either way.
PBW_MUST_USE pbw_status pbw_encoder_init(pbw_encoder* self, const pbw_type* type,
                                         const struct ArrowSchema* schema, pbw_error** error);
static inline void pbw_encoder_free(pbw_encoder* self) { pbw_arena_free(&self->arena); }

// To `out`, which collects in memory. The records are in the order of the columns.
PBW_MUST_USE pbw_status pbw_encode_row(pbw_encoder* self, const struct ArrowArray* batch,
                                       int64_t row, pbw_out* out, pbw_error** error);

#endif
