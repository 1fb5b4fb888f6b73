// The two calls of utf8_range, of which no package has a static archive for Arm.
#include "utf8_range.h"

#include <stdint.h>
#include <string.h>

// Of the character that starts with a byte above ASCII, or 0 if it is ill-formed.
static size_t sequence_length(const uint8_t* at, size_t size) {
  uint8_t lead = at[0];
  size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || length > size) return 0;
  // The second byte's range rules out overlong forms, surrogates and all above U+10FFFF.
  uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (at[1] < low || at[1] > high) return 0;
  for (size_t i = 2; i < length; i++) {
    if ((at[i] & 0xC0) != 0x80) return 0;
  }
  return length;
}

size_t utf8_range_ValidPrefix(const char* data, size_t len) {
  const uint8_t* bytes = (const uint8_t*)data;
  size_t done = 0;
  while (done < len) {
    size_t length = 1;
    if (bytes[done] >= 0x80) {
      length = sequence_length(bytes + done, len - done);
      if (!length) break;
    } else if (len - done >= 8) {
      uint64_t word;
      memcpy(&word, bytes + done, sizeof word);
      if (!(word & 0x8080808080808080)) length = 8;
    }
    done += length;
  }
  return done;
}

int utf8_range_IsValid(const char* data, size_t len) {
  return utf8_range_ValidPrefix(data, len) == len;
}
