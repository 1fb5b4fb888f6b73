#include "engine/format/common/hex.h"

#include "engine/lex/chars.h"

void pbw_out_hex(pbw_out* out, const char* data, size_t size) {
  static const char kDigits[] = "0123456789abcdef";
  for (size_t i = 0; i < size; i++) {
    char* at = pbw_out_reserve(out, 2);
    at[0] = kDigits[(uint8_t)data[i] >> 4];
    at[1] = kDigits[data[i] & 15];
    out->at = at + 2;
  }
}

char* pbw_hex_decode(char* to, const char* data, size_t size, const char** fault) {
  for (size_t i = 0; i < size; i += 2) {
    *fault = data + i + pbw_is_hex(data[i]);
    if (*fault == data + i || i + 1 == size || !pbw_is_hex(data[i + 1])) return NULL;
    *to++ = (char)(pbw_hex_value(data[i]) << 4 | pbw_hex_value(data[i + 1]));
  }
  return to;
}
