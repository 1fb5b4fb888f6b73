// The table of formats: what each is called, and how a message is read from it and written to it.
#ifndef ENGINE_FORMAT_FORMATS_H
#define ENGINE_FORMAT_FORMATS_H

#include "engine/format/common/readers.h"
#include "engine/view/view.h"
#include "pbwalk/format.h"

// Binary needs neither function, nor do hex and base64, which a codec turns into it.
typedef struct pbw_format_row {
  const char* name;
  const char* endings;        // Of the files that have it, parted by spaces.
  const char* loose_endings;  // People save other formats under these too, so the content decides.
  pbw_status (*read)(const pbw_text* text, const pbw_type* type, const pbw_read_options* options,
                     pbw_out* wire, pbw_error** error);
  // `options` is the format's own public struct, or NULL. `losses`, if given, replaces its member.
  pbw_status (*write)(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                      const void* options, pbw_losses* losses);
} pbw_format_row;

// Indexed by pbw_format, as far as pbw_format_name knows it.
extern const pbw_format_row pbw_formats[];

// Whether its messages are wire bytes, once any such codec is undone.
static inline bool pbw_format_is_wire(pbw_format format) {
  return format && !pbw_formats[format].read;
}

// Whether its values are ProtoJSON's.
static inline bool pbw_format_is_like_json(pbw_format format) {
  return format == PBW_FORMAT_JSON || format == PBW_FORMAT_YAML;
}

#endif
