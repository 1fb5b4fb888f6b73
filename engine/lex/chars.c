#include "engine/lex/chars.h"

const uint8_t pbw_char_classes[256] = {
    ['\t' ... '\r'] = PBW_CHAR_SPACE,
    [' '] = PBW_CHAR_SPACE,
    ['0' ... '9'] = PBW_CHAR_DIGIT | PBW_CHAR_HEX,
    ['A' ... 'F'] = PBW_CHAR_LETTER | PBW_CHAR_HEX,
    ['G' ... 'Z'] = PBW_CHAR_LETTER,
    ['_'] = PBW_CHAR_LETTER,
    ['a' ... 'f'] = PBW_CHAR_LETTER | PBW_CHAR_HEX,
    ['g' ... 'z'] = PBW_CHAR_LETTER,
};

bool pbw_equals_folded(pbw_bytes text, const char* lower) {
  if (text.size != strlen(lower)) return false;
  for (size_t i = 0; i < text.size; i++) {
    if (pbw_to_lower(text.data[i]) != lower[i]) return false;
  }
  return true;
}
