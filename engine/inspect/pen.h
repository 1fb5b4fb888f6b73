// Values, counts and colours as people read them: what show, diff and size have in common.
#ifndef ENGINE_INSPECT_PEN_H
#define ENGINE_INSPECT_PEN_H

#include "engine/tensor/tensor.h"

typedef enum pbw_ink {
  PBW_INK_NAME,
  PBW_INK_TEXT,
  PBW_INK_NUMBER,
  PBW_INK_SYMBOL,
  PBW_INK_NOTE,
  PBW_INK_STRONG,
  PBW_INK_OLD,
  PBW_INK_NEW,
  PBW_INK_WARNING,
  PBW_INK_ALARM,
} pbw_ink;

typedef struct pbw_pen {
  pbw_out* out;
  bool colour;
  bool full;        // Shortens nothing.
  unsigned inks;    // Begun and not ended. The outermost one shows.
  uint64_t hidden;  // Bytes written that take no room on a terminal.
} pbw_pen;

void pbw_pen_begin_colour(pbw_pen* pen, pbw_ink ink);
void pbw_pen_end_colour(pbw_pen* pen);

static inline void pbw_pen_begin(pbw_pen* pen, pbw_ink ink) {
  if (pen->colour) pbw_pen_begin_colour(pen, ink);
}

static inline void pbw_pen_end(pbw_pen* pen) {
  if (pen->colour) pbw_pen_end_colour(pen);
}

// How many visible bytes were written.
static inline uint64_t pbw_pen_position(const pbw_pen* pen) {
  return pen->out->flushed + (uint64_t)(pen->out->at - pen->out->begin) - pen->hidden;
}

// Text of our own, which needs no escaping.
void pbw_pen_word(pbw_pen* pen, pbw_ink ink, const char* word);
void pbw_pen_name(pbw_pen* pen, const pbw_field* field);
// A key of a Struct, in quotes and never shortened.
void pbw_pen_key(pbw_pen* pen, const pbw_view* key);
// Anything but a message, list or map. What is not text is written as b"\x89PNG".
void pbw_pen_scalar(pbw_pen* pen, const pbw_view* value);
// The value of a record that no field describes.
void pbw_pen_record(pbw_pen* pen, const pbw_record* record);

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
