// The character classes of .proto files and the text format, whatever the locale.
#ifndef ENGINE_LEX_CHARS_H
#define ENGINE_LEX_CHARS_H

#include "engine/base/port.h"

enum {
  PBW_CHAR_SPACE = 1,   // Space, and \t \n \v \f \r.
  PBW_CHAR_LETTER = 2,  // The underscore too.
  PBW_CHAR_DIGIT = 4,
  PBW_CHAR_HEX = 8,
};

extern const uint8_t pbw_char_classes[256];

PBW_INLINE bool pbw_char_is(char c, int classes) { return pbw_char_classes[(uint8_t)c] & classes; }
PBW_INLINE bool pbw_is_space(char c) { return pbw_char_is(c, PBW_CHAR_SPACE); }
PBW_INLINE bool pbw_is_letter(char c) { return pbw_char_is(c, PBW_CHAR_LETTER); }
PBW_INLINE bool pbw_is_word(char c) { return pbw_char_is(c, PBW_CHAR_LETTER | PBW_CHAR_DIGIT); }
PBW_INLINE bool pbw_is_hex(char c) { return pbw_char_is(c, PBW_CHAR_HEX); }
PBW_INLINE bool pbw_is_digit(char c) { return (unsigned)(c - '0') < 10; }
PBW_INLINE bool pbw_is_octal(char c) { return (unsigned)(c - '0') < 8; }
PBW_INLINE bool pbw_is_lower(char c) { return (unsigned)(c - 'a') < 26; }
PBW_INLINE bool pbw_is_upper(char c) { return (unsigned)(c - 'A') < 26; }
PBW_INLINE char pbw_to_lower(char c) { return pbw_is_upper(c) ? (char)(c + 32) : c; }
PBW_INLINE char pbw_to_upper(char c) { return pbw_is_lower(c) ? (char)(c - 32) : c; }

// Of a hexadecimal digit.
PBW_INLINE unsigned pbw_hex_value(char c) { return (unsigned)(c & 15) + (c > '9' ? 9 : 0); }

// The end of the letters, digits and underscores that start at `at`.
PBW_INLINE const char* pbw_skip_word(const char* at, const char* end) {
  while (at < end && pbw_is_word(*at)) at++;
  return at;
}

// Compares with a lower-case word, ignoring case.
bool pbw_equals_folded(pbw_bytes text, const char* lower);

#endif
