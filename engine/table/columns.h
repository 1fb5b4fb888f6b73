// The columns of a table: a tree of Arrow types, and where each gets its values.
//
// The schema or the caller fixes a column's type. Any other is open: a survey widens it to hold the
// values that it is shown. Once they are settled, columns are immutable, and threads share them.
#ifndef ENGINE_TABLE_COLUMNS_H
#define ENGINE_TABLE_COLUMNS_H

#include "engine/query/compile/shape.h"
#include "pbwalk/table.h"

typedef enum pbw_column_kind {
  PBW_COLUMN_NULL,
  PBW_COLUMN_BOOL,
  PBW_COLUMN_INT32,
  PBW_COLUMN_UINT32,
  PBW_COLUMN_INT64,
  PBW_COLUMN_UINT64,
  PBW_COLUMN_FLOAT,
  PBW_COLUMN_DOUBLE,
  PBW_COLUMN_TIMESTAMP,
  PBW_COLUMN_DURATION,
  PBW_COLUMN_ENUM,
  // From here to the map, each value has a size.
  PBW_COLUMN_STRING,
  PBW_COLUMN_BINARY,
  PBW_COLUMN_JSON,  // Any value, as JSON.
  PBW_COLUMN_CELL,  // The same, but a string stands bare.
  PBW_COLUMN_LIST,  // One child.
  PBW_COLUMN_MAP,   // One child: a struct of a key and a value.
  PBW_COLUMN_STRUCT,
} pbw_column_kind;

typedef struct pbw_column_traits {
  const char* name;
  const char* format;  // Arrow's. A time's unit follows.
  uint8_t width;       // Of a value, or of its size, while a batch is filled.
} pbw_column_traits;

extern const pbw_column_traits pbw_column_kinds[];

enum { PBW_MOST_COLUMNS = 1 << 16, PBW_USUAL_RECURSION = 3, PBW_SHORTCUT_LENGTH = 3 };

// The way from the value of a spread map to its list, once it is known to suit a column: the tags
// of messages that each fill the one around them.
typedef struct pbw_shortcut {
  const pbw_field* list;  // NULL if there is none.
  uint32_t tags[PBW_SHORTCUT_LENGTH];
  uint32_t length;
} pbw_shortcut;

typedef struct pbw_column pbw_column;

struct pbw_column {
  uint8_t kind;
  uint8_t time_unit;  // A pbw_time_unit.
  bool is_open;
  bool is_spread;      // It stands for a key of a spread map.
  bool is_single;      // It takes the element of a list of one, and null for an empty list.
  bool is_looked_up;   // By its name, which may be a dotted path, and not by a scan.
  bool is_never_null;  // But with its parent. What is not set is zero or empty.
  bool is_guess;       // The caller named it, and only the rows can tell if there is such a key.
  bool is_as_given;    // Its type is from the caller's Arrow schema.
  bool has_all_keys;   // That schema says that its objects have no others.
  // What a survey has met.
  bool has_many, has_signed, has_negative, has_huge, was_met;
  uint32_t number;              // Among all the table's, once settled.
  uint32_t row_width;           // The bytes that each row takes, also a null. Once settled.
  const pbw_field* field;       // That it stands for, or NULL.
  const pbw_field* wrapped;     // The value of a wrapper that it stands for, or NULL.
  const pbw_type* type;         // Of the messages that a struct stands for, or NULL.
  const pbw_enum* enumeration;  // Whose names start its dictionary, or NULL.
  const pbw_column** of_field;  // With a type: the child that a scan fills for each field, or NULL.
  bool has_lookups;
  pbw_bytes name;  // Followed by a NUL.
  pbw_column* parent;
  PBW_VECTOR(pbw_column*) children;
  pbw_table by_name;
  // For a survey.
  pbw_shortcut shortcut;
  pbw_column* usual_next;
  const pbw_field* empty_of;  // One that had no value for it, or NULL.
};

// What the caller asks of a table. It outlives the columns.
typedef struct pbw_table_settings {
  const char* names;                 // As pbw_arrow_options.columns, or NULL.
  const struct ArrowSchema* schema;  // Or NULL.
  const char* usual_types;           // Likewise, for those that would be open. Or NULL.
  pbw_time_unit time_unit;
  uint32_t recursion;
  bool is_for_text;  // Lists, maps, times and whatever is open become cells.
  bool use_hints;
  uint64_t max_depth;
} pbw_table_settings;

// Must not move.
typedef struct pbw_columns {
  const pbw_table_settings* settings;
  pbw_arena arena;
  pbw_error** error;  // Set before each call.
  pbw_column root;    // A struct.
  size_t count;
  const pbw_flat* flat;  // If the rows are messages with maps to spread. Else NULL.
  bool is_begun;         // It is known what the rows are.
  bool is_bare;          // They are no objects or messages, and the only column holds them.
  bool has_fixed_keys;
  bool has_null_row;
  bool takes_others;  // Than those that were named.
  uint64_t revision;  // Grows with each change.
  // Some of the keys that rows had and that were not asked for, to suggest for a wrong name.
  PBW_VECTOR(pbw_bytes) passed_keys;
  pbw_table passed;
  pbw_table recursive;  // From the address of a type to whether it can hold itself.
} pbw_columns;

// For rows of that shape. Free them after a failure too.
PBW_MUST_USE pbw_status pbw_columns_init(pbw_columns* self, const pbw_table_settings* settings,
                                         pbw_shape rows, pbw_error** error);
// For rows whose shape was not known: what the first one turned out to be.
PBW_MUST_USE pbw_status pbw_columns_begin(pbw_columns* self, pbw_shape rows, bool is_bare);
void pbw_columns_free(pbw_columns* self);

// Whether any later row might have a key that is a new column.
static inline bool pbw_columns_may_grow(const pbw_columns* self) {
  return self->takes_others && !self->has_fixed_keys;
}
// Whether the rows must be seen first.
bool pbw_columns_need_survey(const pbw_columns* self);
// Whether some column has no type yet.
bool pbw_columns_lack_type(const pbw_columns* self);

// Ends the survey. Fails for a column that was named and that no row had.
PBW_MUST_USE pbw_status pbw_columns_settle(pbw_columns* self, bool has_seen_all);

// ---- For those who make columns ----

// A new last child, of the kind NULL.
PBW_MUST_USE pbw_status pbw_column_add(pbw_columns* self, pbw_column* parent, pbw_bytes name,
                                       pbw_column** child);
static inline pbw_column* pbw_column_named(const pbw_column* parent, pbw_bytes name) {
  return pbw_table_find(&parent->by_name, name.size ? name : pbw_bytes_of(""));
}

// Each gives a column of the kind NULL the type that the schema has: that of a whole field, of one
// of its values, or of a message.
PBW_MUST_USE pbw_status pbw_column_of_field(pbw_columns* self, pbw_column* column,
                                            const pbw_field* field);
PBW_MUST_USE pbw_status pbw_column_of_value(pbw_columns* self, pbw_column* column,
                                            const pbw_field* field);
PBW_MUST_USE pbw_status pbw_column_of_type(pbw_columns* self, pbw_column* column,
                                           const pbw_type* type);
// It is left open where the shape does not tell.
PBW_MUST_USE pbw_status pbw_column_of_shape(pbw_columns* self, pbw_column* column, pbw_shape shape);

// Makes it a struct for messages of the type, with no children yet.
PBW_MUST_USE pbw_status pbw_column_start_message(pbw_columns* self, pbw_column* column,
                                                 const pbw_type* type);
// Has a scan fill the child from the field, or else has it looked up.
void pbw_column_bind(pbw_column* child, const pbw_field* field);

// Of a field that holds no message.
pbw_column_kind pbw_column_kind_of(const pbw_field* field);
// Whether such a message makes a struct, if it is not too deep.
bool pbw_type_makes_struct(const pbw_columns* self, const pbw_type* type);

// `flat` may be NULL.
static inline bool pbw_is_spread_from(const pbw_flat* flat, const pbw_field* field) {
  for (size_t i = 0; flat && i < flat->spread_count; i++) {
    if (flat->spreads[i].path[0]->index == field->index) return true;
  }
  return false;
}

// Files that each load their schema have types of their own.
static inline bool pbw_is_same_type(const pbw_type* a, const pbw_type* b) {
  return a == b || pbw_bytes_equal(a->full_name, b->full_name);
}

static inline bool pbw_column_kind_is_time(uint8_t kind) {
  return kind == PBW_COLUMN_TIMESTAMP || kind == PBW_COLUMN_DURATION;
}

static inline bool pbw_column_has_sizes(const pbw_column* column) {
  return column->kind >= PBW_COLUMN_STRING && column->kind <= PBW_COLUMN_MAP;
}

// Within a list or a map, DuckDB 1.5 puts a dictionary's nulls in the wrong rows, and fails on a
// list of its values. So there, an enum that may be null or that is in a list has plain strings.
bool pbw_column_has_dictionary(const pbw_column* column);

// With those of its parents, as in "request.path"; and its type, as in "list<int64>".
void pbw_out_column_name(pbw_out* out, const pbw_column* column);
void pbw_out_column_type(pbw_out* out, const pbw_column* column);

#endif
