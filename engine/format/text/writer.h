// The text format, byte for byte as protoc prints it. The writers report to reader->error, stop
// early once `out` has failed, and leave that failure for pbw_out_finish.
#ifndef ENGINE_FORMAT_TEXT_WRITER_H
#define ENGINE_FORMAT_TEXT_WRITER_H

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

// In double quotes, with C escapes, and every byte outside printable ASCII in octal.
void pbw_out_c_string(pbw_out* out, const char* data, size_t size);

#endif
