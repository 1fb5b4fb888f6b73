// The text format, byte for byte as protoc prints it. The writers report to reader->error, stop
// early once `out` has failed, and leave that failure for pbw_out_finish.
#ifndef ENGINE_FORMAT_TEXT_WRITER_H
#define ENGINE_FORMAT_TEXT_WRITER_H

#include "engine/format/common/style.h"
#include "engine/view/view.h"

typedef struct pbw_text_options {
  bool omit_unknown;
  size_t level;  // Of indentation, two spaces each.
} pbw_text_options;

// The fields of a message, each line ended. Hints apply if the reader uses them. Adds to `*dropped`
// the number of unknown fields that were left out, or that would not read back the same.
PBW_MUST_USE pbw_status pbw_write_text(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                                       const pbw_text_options* options, uint64_t* dropped);

// A number, bool, enum, string or bytes, as it stands after a field's colon.
void pbw_write_text_scalar(pbw_out* out, const pbw_view* value);

// Records by number, as unknown fields are shown. `inexact` counts those that would not read back
// the same: the text does not tell a group from a message, nor show a padded varint.
PBW_MUST_USE pbw_status pbw_write_raw(pbw_reader* reader, pbw_out* out, pbw_bytes records,
                                      size_t level, uint64_t* inexact);

// The same for a message's unknown fields.
PBW_MUST_USE pbw_status pbw_write_unknown(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                                          size_t level, uint64_t* inexact);

// ---- As people write it: in any style, with UTF-8 as it is and each Any expanded ----

// Start from a zeroed one with the first four members. The reader's hints must be off. No call ends
// its last line, and after a failure scratch memory is left for the caller to release.
typedef struct pbw_styled_writer {
  pbw_reader* reader;
  pbw_out* out;
  const pbw_style* style;
  bool omit_unknown;
  uint64_t dropped;  // As pbw_write_text counts.
  uint64_t level;
} pbw_styled_writer;

// As pbw_view_unpack_any, but `content` is NULL too if it is malformed or if brackets cannot hold
// the URL. With content, `has_unknown` tells whether that has unknown fields at any depth.
PBW_MUST_USE pbw_status pbw_unpack_for_text(pbw_reader* reader, const pbw_view* any,
                                            pbw_view* content, pbw_bytes* url, bool* has_unknown);

// All that comes before one value of the field.
void pbw_write_styled_name(pbw_styled_writer* writer, const pbw_field* field);
// A scalar, or a message in its braces.
PBW_MUST_USE pbw_status pbw_write_styled_value(pbw_styled_writer* writer, const pbw_view* value);
// With its name, as often as a repeated field needs that.
PBW_MUST_USE pbw_status pbw_write_styled_field(pbw_styled_writer* writer, const pbw_member* member);
// A message without braces. `count` is 0 if nothing was written.
PBW_MUST_USE pbw_status pbw_write_styled_fields(pbw_styled_writer* writer, const pbw_view* message,
                                                size_t* count);

// In double quotes, with C escapes, and every byte outside printable ASCII in octal.
void pbw_out_c_string(pbw_out* out, const char* data, size_t size);

#endif
