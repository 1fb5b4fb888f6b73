// UTF-8: validity, single code points, and the marks that start a text file.
#ifndef ENGINE_BASE_UTF8_H
#define ENGINE_BASE_UTF8_H

#include "engine/base/error.h"

#define PBW_UTF8_BOM "\xEF\xBB\xBF"
#define PBW_REPLACEMENT_CHARACTER 0xFFFD

// How many leading bytes are valid UTF-8.
size_t pbw_utf8_valid_prefix(const char* data, size_t size);

// Most strings are short ASCII names: settle those without a call.
PBW_INLINE bool pbw_utf8_is_valid(const char* data, size_t size) {
  uint64_t bits = 0;
  if (size > 64) {
    bits = 0x80;
  } else if (size >= 8) {
    for (size_t i = 0; i + 8 < size; i += 8) bits |= pbw_load64(data + i);
    bits |= pbw_load64(data + size - 8);
  } else if (size >= 4) {
    bits = pbw_load32(data) | pbw_load32(data + size - 4);
  } else if (size) {
    bits = (uint8_t)(data[0] | data[size / 2] | data[size - 1]);
  }
  return PBW_LIKELY(!(bits & 0x8080808080808080)) || pbw_utf8_valid_prefix(data, size) == size;
}

// The length of the first character, or 0 if it is not valid. `size` is at least 1.
size_t pbw_utf8_decode(const char* data, size_t size, uint32_t* code_point);
// Writes up to four bytes and returns their end.
char* pbw_utf8_encode(char* at, uint32_t code_point);

// C0, DEL and C1: what a terminal might obey instead of showing.
static inline bool pbw_is_control(uint32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7F && code_point <= 0x9F);
}

// Invisible characters after which a line shows in another order than it is stored: the marks,
// embeddings, overrides and isolates of Unicode's bidirectional algorithm, the separators that end
// them, and the deprecated controls of mirroring and digits. Joiners are not among them.
static inline bool pbw_reorders_line(uint32_t code_point) {
  return code_point == 0x061C || code_point == 0x200E || code_point == 0x200F ||
         (code_point >= 0x2028 && code_point <= 0x202E) ||
         (code_point >= 0x2066 && code_point <= 0x206F);
}

// Where the content of a text file starts, after any byte-order mark. UTF-16 and UTF-32 are refused
// by name.
PBW_MUST_USE pbw_status pbw_text_start(const pbw_text* text, size_t* start, pbw_error** error);

// Refuses a text whose lines end in CR alone if it has a comment, which would swallow all the rest.
// `mark` is what starts one.
PBW_MUST_USE pbw_status pbw_check_line_ends(const pbw_text* text, const char* mark,
                                            pbw_error** error);

#endif
