#include "engine/base/quote.h"

#include "engine/base/utf8.h"

static bool is_plain(char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; }

static void write_escape(pbw_out* out, uint32_t code_point) {
  static const char kNamed[] = "\"\\\b\f\n\r\t";
  const char* named = memchr(kNamed, (int)code_point, sizeof kNamed - 1);
  if (named) {
    pbw_out_char(out, '\\');
    pbw_out_char(out, "\"\\bfnrt"[named - kNamed]);
  } else {
    pbw_out_format(out, "\\u%04x", code_point);
  }
}

bool pbw_out_json_string(pbw_out* out, const char* data, size_t size) {
  bool is_valid = true;
  pbw_out_char(out, '"');
  for (size_t i = 0; i < size;) {
    size_t start = i;
    while (i < size && is_plain(data[i])) i++;
    pbw_out_write(out, data + start, i - start);
    if (i == size) break;
    uint32_t code_point;
    size_t length = pbw_utf8_decode(data + i, size - i, &code_point);
    if (!length) {
      pbw_out_string(out, "\xEF\xBF\xBD");
      is_valid = false;
    } else if (code_point < 0x80 || pbw_is_control(code_point)) {
      write_escape(out, code_point);
    } else {
      pbw_out_write(out, data + i, length);
    }
    i += length ? length : 1;
  }
  pbw_out_char(out, '"');
  return is_valid;
}
