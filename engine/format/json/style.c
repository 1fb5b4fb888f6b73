// How JSON looks: indentation, colours and the spelling of numbers.
#include <math.h>

#include "engine/base/quote.h"
#include "engine/format/common/writing.h"
#include "engine/format/json/walk.h"

void pbw_json_paint(pbw_out* out, const pbw_json_style* style, pbw_json_colour colour) {
  static const char* const kEscapes[] = {
      [PBW_COLOUR_NULL] = "\033[0;90m",   [PBW_COLOUR_SCALAR] = "\033[0;39m",
      [PBW_COLOUR_STRING] = "\033[0;32m", [PBW_COLOUR_PUNCTUATION] = "\033[1;39m",
      [PBW_COLOUR_KEY] = "\033[1;34m",    [PBW_COLOUR_NONE] = "\033[0m"};
  if (style->colour) pbw_out_string(out, kEscapes[colour]);
}

void pbw_json_break(pbw_out* out, const pbw_json_style* style, size_t level) {
  if (!style->indent) return;
  pbw_out_char(out, '\n');
  pbw_out_indent(out, style->use_tabs ? '\t' : ' ', level * style->indent);
}

void pbw_json_punctuation(pbw_out* out, const pbw_json_style* style, char mark) {
  pbw_json_paint(out, style, PBW_COLOUR_PUNCTUATION);
  pbw_out_char(out, mark);
  pbw_json_paint(out, style, PBW_COLOUR_NONE);
}

void pbw_json_key(pbw_out* out, const pbw_json_style* style, pbw_bytes key) {
  pbw_json_paint(out, style, PBW_COLOUR_KEY);
  pbw_out_json_string(out, key.data, key.size);
  pbw_json_paint(out, style, PBW_COLOUR_NONE);
  pbw_json_punctuation(out, style, ':');
  if (style->indent) pbw_out_char(out, ' ');
}

static char* repeat_zero(char* at, int count) {
  memset(at, '0', (size_t)count);
  return at + count;
}

// jq keeps the exponent only where that saves more than three zeros before the digits, or more than
// fifteen after them.
static char* respell_as_jq(char* at, char* end) {
  char* first = at + (*at == '-');
  const char* e = memchr(first, 'e', (size_t)(end - first));
  int exponent = 0;
  for (const char* digit = e + 2; digit < end; digit++) exponent = exponent * 10 + (*digit - '0');
  int whole = e[1] == '-' ? 1 - exponent : 1 + exponent;  // Digits before the point.
  int count = e - first > 1 ? (int)(e - first) - 1 : 1;
  if (whole < -3 || whole > count + 15) return end;

  char digits[PBW_NUMBER_MAX] = {*first};
  memcpy(digits + 1, first + 2, (size_t)count - 1);
  if (whole >= count) return repeat_zero(mempcpy(first, digits, (size_t)count), whole - count);
  int before = PBW_MAX(whole, 0);
  at = before ? mempcpy(first, digits, (size_t)before) : repeat_zero(first, 1);
  *at++ = '.';
  return mempcpy(repeat_zero(at, before - whole), digits + before, (size_t)(count - before));
}

char* pbw_format_double_as_jq(char* at, double value) {
  // Here a fraction is shorter without an exponent, which is how jq has it too.
  if (fabs(value) >= 1e-3 && fabs(value) < 1e15 && value != (double)(int64_t)value)
    return pbw_format_double(at, value);
  return respell_as_jq(at, pbw_format_double_scientific(at, value));
}

char* pbw_format_float_as_jq(char* at, float value) {
  return respell_as_jq(at, pbw_format_float_scientific(at, value));
}
