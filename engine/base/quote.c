#include "engine/base/quote.h"

#include "engine/base/utf8.h"

// Of a code point below U+0100.
static void write_escape(pbw_out* out, uint32_t code_point) {
  static const char kNamed[256] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                   ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
  static const char kHex[] = "0123456789abcdef";
  char escape[] = {'\\', 'u', '0', '0', kHex[code_point >> 4], kHex[code_point & 15]};
  if (kNamed[code_point]) escape[1] = kNamed[code_point];
  memcpy(pbw_out_reserve(out, sizeof escape), escape, sizeof escape);
  out->at += kNamed[code_point] ? 2 : sizeof escape;
}

// `at` to `end` is valid UTF-8.
static void write_text(pbw_out* out, const char* at, const char* end) {
  while (at < end) {
    const char* start = at;
    at = pbw_skip_plain(at, end, '"');
    // The C1 controls are C2 80 to C2 9F.
    while (at < end && (uint8_t)*at >= 0x80 && ((uint8_t)*at != 0xC2 || (uint8_t)at[1] >= 0xA0)) {
      at++;
    }
    pbw_out_write(out, start, (size_t)(at - start));
    if (at == end || pbw_is_plain(*at, '"')) continue;
    at += (uint8_t)*at == 0xC2;
    write_escape(out, (uint8_t)*at++);
  }
}

bool pbw_out_json_string(pbw_out* out, const char* data, size_t size) {
  if (pbw_out_plain_string(out, data, size, '"')) return true;
  size_t valid = pbw_utf8_valid_prefix(data, size);
  pbw_out_char(out, '"');
  write_text(out, data, data + valid);
  // The rest goes one character at a time, since each search for a fault may read to the end.
  for (size_t i = valid; i < size;) {
    uint32_t code_point;
    size_t length = pbw_utf8_decode(data + i, size - i, &code_point);
    if (length) {
      write_text(out, data + i, data + i + length);
    } else {
      pbw_out_string(out, "\xEF\xBF\xBD");
    }
    i += length ? length : 1;
  }
  pbw_out_char(out, '"');
  return valid == size;
}
