// What hints add to the tables of a schema. engine/hints fills these in before the schema is
// shared.
#ifndef ENGINE_SCHEMA_HINTS_H
#define ENGINE_SCHEMA_HINTS_H

#include "engine/base/table.h"
#include "pbwalk/schema.h"

// On a field. At most one meaning is set.
typedef struct pbw_hint {
  const pbw_enum* enumeration;  // The integer holds this enum.
  const pbw_type* message;      // The bytes hold this message.
  bool is_text;                 // The bytes hold text, or usually do.
  bool is_hex;      // The bytes are written in hex, also in JSON that is otherwise canonical.
  pbw_table keyed;  // On a map with string keys: from certain keys to variants of its entry's type.
} pbw_hint;

// The entry's type under that key, or NULL if it is the usual one.
static inline const pbw_type* pbw_hinted_entry(const pbw_hint* hint, pbw_bytes key) {
  return hint->keyed.count ? (const pbw_type*)pbw_table_find(&hint->keyed, key) : NULL;
}

// How a message stores a tensor. Defined by engine/tensor.
typedef struct pbw_tensor_layout pbw_tensor_layout;

// A query that gives findings.
typedef struct pbw_rule {
  const char* name;
  pbw_bytes query;  // Empty if it was taken back.
  bool is_builtin;
} pbw_rule;

// A map with string keys, and the message fields that lead to it.
typedef struct pbw_spread {
  const pbw_field* const* path;
  size_t length;
} pbw_spread;

// How a type lies flat in a table.
typedef struct pbw_flat {
  const pbw_spread* spreads;  // Each key of these is a column.
  size_t spread_count;
  pbw_bytes rows;     // Or else a query that gives the rows; or empty.
  const char* types;  // Of its columns, or NULL.
} pbw_flat;
// A piece of a file's name: a text, and then an integer field of a record or of the header, if any.
typedef struct pbw_file_part {
  const char* text;
  const pbw_field* field;
  bool is_in_header;
  int digits;
} pbw_file_part;

// A pbwalk.SortedTable with its names resolved. Each pointer may be NULL.
typedef struct pbw_sstable_layout {
  const pbw_field* key;
  const pbw_type* header;
  const pbw_field* unsupported;
  const pbw_field* file;
  PBW_VECTOR(pbw_file_part) file_parts;
} pbw_sstable_layout;

// On a message type.
typedef struct pbw_type_hints {
  const pbw_field* key;             // Lists of this type pair up by this field. Or NULL.
  const pbw_tensor_layout* tensor;  // Or NULL.
  pbw_bytes summary;                // A query, or empty.
  pbw_bytes column_summary;         // Likewise.
  PBW_VECTOR(pbw_rule) rules;
  const pbw_flat* flat;               // Or NULL.
  const pbw_sstable_layout* sstable;  // Or NULL.
} pbw_type_hints;

// A folder of other files, which belong to the message in the folder that holds it.
typedef struct pbw_companion {
  const char* folder;
  const char* const* expected;  // Glob patterns that each match a file of a complete one.
  size_t expected_count;
  // A file in it that stands for those, and what it holds. The second may be NULL.
  const char* records_file;
  const pbw_type* records_type;
} pbw_companion;

// A type that files hold.
typedef struct pbw_root {
  const pbw_type* type;
  const char* const* file_names;  // Lower-case glob patterns for a file's base name.
  size_t file_name_count;
  const char* const* folder_files;  // A folder stands for the first of these that it holds.
  size_t folder_file_count;
  const pbw_companion* companions;
  size_t companion_count;
  const pbw_field* const* expected;  // Fields that every real message of this type sets.
  size_t expected_count;
  pbw_framing framing;  // How such files are usually framed.
  bool is_builtin;      // No hint of the user's names it as a root.
} pbw_root;

typedef struct pbw_schema_hints {
  const pbw_root* roots;
  size_t root_count;
} pbw_schema_hints;

#endif
