// Views as JSON. The writers report to reader->error, stop early once `out` has failed, and leave
// that failure for pbw_out_finish. Neither ends with a newline.
#ifndef ENGINE_FORMAT_JSON_WRITER_H
#define ENGINE_FORMAT_JSON_WRITER_H

#include "engine/format/common/batches.h"

// A zeroed one is compact and plain.
typedef struct pbw_json_style {
  uint32_t indent;  // Spaces a level. 0 writes one line.
  bool use_tabs;    // `indent` counts tabs.
  bool colour;      // As jq colours.
} pbw_json_style;

// ---- Canonical ProtoJSON ----

typedef struct pbw_json_options {
  pbw_json_style style;
  bool schema_names;
  bool defaults;  // Also the unset fields that have no presence.
  bool enums_as_numbers;
  bool spells_as_jq;   // 1000000 rather than the shorter 1e+06.
  bool keeps_order;    // A map's string keys come as they are stored, rather than sorted.
  bool bare_integers;  // A 64-bit integer has quotes only if a double could not hold it.
} pbw_json_options;

// The reader's hints must be off.
PBW_MUST_USE pbw_status pbw_write_json(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                                       const pbw_json_options* options, pbw_omissions* tally);

// The same for a value of the field: all of it, or one element.
PBW_MUST_USE pbw_status pbw_write_json_field(pbw_reader* reader, pbw_out* out,
                                             const pbw_field* field, const pbw_view* value,
                                             const pbw_json_options* options, pbw_omissions* tally);

// ---- Typed JSON, which is what queries print ----

// Any view, as if inside `level` arrays or objects. Names are the schema's, 64-bit integers are
// numbers, an Any is what it holds after "@type", and other well-known types are plain messages.
// What should be text and is not becomes {"base64":"..."}.
PBW_MUST_USE pbw_status pbw_write_typed_json(pbw_reader* reader, pbw_out* out, const pbw_view* view,
                                             const pbw_json_style* style, size_t level);
// The same, and it adds the number of unknown fields that it left out to `*dropped`.
PBW_MUST_USE pbw_status pbw_tally_typed_json(pbw_reader* reader, pbw_out* out, const pbw_view* view,
                                             const pbw_json_style* style, size_t level,
                                             uint64_t* dropped);

// A finite number as jq spells it, in at most PBW_JQ_NUMBER_MAX bytes. Each returns the end.
#define PBW_JQ_NUMBER_MAX 48
char* pbw_format_double_as_jq(char* at, double value);
char* pbw_format_float_as_jq(char* at, float value);

// For those who write arrays and objects of their own around views.
// If the style indents: a line break and the indentation of `level`.
void pbw_json_break(pbw_out* out, const pbw_json_style* style, size_t level);
// One of []{},
void pbw_json_punctuation(pbw_out* out, const pbw_json_style* style, char mark);
// With its quotes and colon, and a space if the style indents.
void pbw_json_key(pbw_out* out, const pbw_json_style* style, pbw_bytes key);

#endif
