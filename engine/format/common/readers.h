// JSON, YAML and the text format to wire bytes, with no message tree between.
//
// The records come in the order of the text. They are valid for the type, but required fields are
// not checked. A byte-order mark is skipped, and UTF-16 is refused by name.
#ifndef ENGINE_FORMAT_COMMON_READERS_H
#define ENGINE_FORMAT_COMMON_READERS_H

#include "engine/base/limits.h"
#include "engine/base/out.h"
#include "engine/schema/schema.h"

// Something that reading passed over: a field that the schema lacks, or a value of one that it has.
typedef struct pbw_skip {
  size_t offset;  // In the text: of that name, or of that value.
  bool is_value;
} pbw_skip;

// In no order. One may lie inside another.
typedef struct pbw_skips {
  pbw_skip* items;
  size_t count;
  size_t capacity;
  pbw_arena* arena;
} pbw_skips;

typedef struct pbw_read_options {
  uint64_t max_depth;      // Not 0.
  bool ignore_unknown;     // Skip fields and enum names that the schema lacks.
  const pbw_poll* poll;    // Or NULL.
  uint64_t max_expansion;  // Of YAML's aliases. 0 stands for the default.
  pbw_skips* skips;        // Collects what is skipped. Or NULL.
  bool can_keep_unknown;   // An edit reads it, so the advice is to keep what the schema lacks.
  // Points to NULL, and gets the first integer above 2^53 that becomes a Value. Or NULL.
  const char** wide_integer;
} pbw_read_options;

// Each reads the whole text as one message and appends it to `wire`, which collects in memory and
// whose budget also pays for scratch space. After a failure `wire` is fit only to be freed or
// emptied.
PBW_MUST_USE pbw_status pbw_read_json(const pbw_text* text, const pbw_type* type,
                                      const pbw_read_options* options, pbw_out* wire,
                                      pbw_error** error);
PBW_MUST_USE pbw_status pbw_read_text(const pbw_text* text, const pbw_type* type,
                                      const pbw_read_options* options, pbw_out* wire,
                                      pbw_error** error);

PBW_MUST_USE pbw_status pbw_read_yaml(const pbw_text* text, const pbw_type* type,
                                      const pbw_read_options* options, pbw_out* wire,
                                      pbw_error** error);
// With no schema to decide the types of its scalars. `json` collects in memory, and gets nothing
// for an empty document.
PBW_MUST_USE pbw_status pbw_yaml_to_json(const pbw_text* text, const pbw_read_options* options,
                                         pbw_out* json, pbw_error** error);

// What the comments before the first field of a text file say. Each is empty if absent, and points
// into the text.
typedef struct pbw_text_header {
  pbw_bytes proto_file;     // "# proto-file: PATH"
  pbw_bytes proto_message;  // "# proto-message: NAME"
} pbw_text_header;

void pbw_read_text_header(pbw_bytes text, pbw_text_header* header);
// Takes lines off the start of a text, up to the next "# proto-import: PATH". False at the end of
// the header.
bool pbw_next_header_import(pbw_bytes* text, pbw_bytes* path);

// Where the marker ends that C++ starts its debug output with, or 0 if the text has none.
size_t pbw_debug_marker_end(pbw_bytes text);

// Whether text in the text format has a comment, which rewriting it would lose.
bool pbw_text_has_comments(pbw_bytes text);
// The same for YAML that has been read. If memory runs out, it may have.
bool pbw_yaml_has_comments(pbw_bytes text);

#endif
