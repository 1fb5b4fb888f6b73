// Values, counts and colours as people read them: what show, diff and size have in common.
#ifndef ENGINE_REPORT_COMMON_PRINTER_H
#define ENGINE_REPORT_COMMON_PRINTER_H

#include "engine/tensor/tensor.h"

typedef enum pbw_style {
  PBW_STYLE_NAME,
  PBW_STYLE_TEXT,
  PBW_STYLE_NUMBER,
  PBW_STYLE_SYMBOL,
  PBW_STYLE_NOTE,
  PBW_STYLE_STRONG,
  PBW_STYLE_OLD,
  PBW_STYLE_NEW,
  PBW_STYLE_WARNING,
  PBW_STYLE_ERROR,
} pbw_style;

// Longer text, and a longer list of scalars, are shortened.
enum { PBW_LONG_TEXT = 200, PBW_LONG_LIST = 32 };

typedef struct pbw_printer {
  pbw_out* out;
  bool colour;
  bool full;             // Shortens nothing.
  unsigned open_styles;  // Begun and not ended. The outermost one shows.
  uint64_t hidden;       // Bytes written that take no room on a terminal.
} pbw_printer;

void pbw_printer_begin_colour(pbw_printer* printer, pbw_style style);
void pbw_printer_end_colour(pbw_printer* printer);

static inline void pbw_printer_begin(pbw_printer* printer, pbw_style style) {
  if (printer->colour) pbw_printer_begin_colour(printer, style);
}

static inline void pbw_printer_end(pbw_printer* printer) {
  if (printer->colour) pbw_printer_end_colour(printer);
}

// How many visible bytes were written.
static inline uint64_t pbw_printer_position(const pbw_printer* printer) {
  return printer->out->flushed + (uint64_t)(printer->out->at - printer->out->begin) -
         printer->hidden;
}

// Text of our own, which needs no escaping.
void pbw_printer_word(pbw_printer* printer, pbw_style style, const char* word);
void pbw_printer_name(pbw_printer* printer, const pbw_field* field);
// A key of a Struct, in quotes and never shortened.
void pbw_printer_key(pbw_printer* printer, const pbw_view* key);
// Anything but a message, list or map. What is not text is written as b"\x89PNG".
void pbw_printer_scalar(pbw_printer* printer, const pbw_view* value);
// The value of a record that no field describes.
void pbw_printer_record(pbw_printer* printer, const pbw_record* record);

// A FLOAT or DOUBLE, which always looks like one. Returns the end.
char* pbw_format_real(char* at, const pbw_view* value);

// About how wide a scalar of that kind will be. `size` is that of a string or bytes.
static inline size_t pbw_guess_width(uint8_t kind, size_t size) {
  switch (kind) {
    case PBW_KIND_STRING:
      return size + 2;
    case PBW_KIND_BYTES:
      return size * 3;
    case PBW_KIND_DOUBLE:
    case PBW_KIND_ENUM:
      return 20;
    case PBW_KIND_FLOAT:
      return 12;
    default:
      return 6;
  }
}

// 1,234,567
void pbw_out_count(pbw_out* out, uint64_t count);
// "1 byte", "1,234 bytes"
void pbw_out_counted(pbw_out* out, uint64_t count, const char* noun);
// FLOAT[2,3]
void pbw_out_tensor_type(pbw_out* out, const pbw_tensor_head* head);

// Whether the bytes are UTF-8 with no control characters but white space.
bool pbw_is_plain_text(pbw_bytes bytes);
// The nearest offset at or before `at` that is not inside a UTF-8 character.
size_t pbw_character_start(pbw_bytes text, size_t at);

#endif
