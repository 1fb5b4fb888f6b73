#include "engine/lex/literal.h"

#include <float.h>
#include <math.h>

#include "engine/base/number.h"
#include "engine/base/utf8.h"

// The byte that a backslash and `c` stand for, or 0.
static char simple_escape(char c) {
  static const char kBytes[128] = {['a'] = '\a', ['b'] = '\b',  ['f'] = '\f', ['n'] = '\n',
                                   ['r'] = '\r', ['t'] = '\t',  ['v'] = '\v', ['\\'] = '\\',
                                   ['?'] = '?',  ['\''] = '\'', ['"'] = '"'};
  return (uint8_t)c < 128 ? kBytes[(uint8_t)c] : '\0';
}

static bool read_hex(const char* at, const char* end, int digits, uint32_t* value) {
  if (end - at < digits) return false;
  *value = 0;
  for (int i = 0; i < digits; i++) {
    if (!pbw_is_hex(at[i])) return false;
    *value = *value * 16 + pbw_hex_value(at[i]);
  }
  return true;
}

// `at` follows the backslash.
static const char* escape_fault(const char* at, const char* end) {
  uint32_t value;
  if (at == end) return "string has no closing quote";
  if (simple_escape(*at) || pbw_is_octal(*at)) return NULL;
  switch (*at) {
    case 'x':
    case 'X':
      return read_hex(at + 1, end, 1, &value) ? NULL : "\\x needs a hexadecimal digit";
    case 'u':
      return read_hex(at + 1, end, 4, &value) ? NULL : "\\u needs four hexadecimal digits";
    case 'U':
      return read_hex(at + 1, end, 8, &value) && value <= 0x1FFFFF
                 ? NULL
                 : "\\U needs eight hexadecimal digits, up to 0010ffff";
    default:
      return "unknown escape sequence in string";
  }
}

pbw_literal pbw_scan_string(const char* at, const char* end) {
  pbw_literal literal = {0};
  const char quote = *at++;
  for (; at < end && *at != quote; at++) {
    if (*at == '\\') {
      literal.has_escapes = true;
      if ((literal.fault = escape_fault(++at, end))) break;
    } else if (*at == '\n' || *at == '\0') {
      literal.fault = *at ? "string has no closing quote on its line" : "NUL byte in string";
      break;
    }
  }
  if (at == end) literal.fault = "string has no closing quote";
  literal.end = at + !literal.fault;
  return literal;
}

// `*at` is the u or U. A surrogate pair makes one character; half of one is encoded as it stands.
static char* unescape_unicode(char* to, const char** at, const char* end) {
  const char* start = *at;
  int digits = *start == 'u' ? 4 : 8;
  uint32_t code = 0;
  uint32_t low;
  read_hex(start + 1, end, digits, &code);
  const char* next = *at = start + 1 + digits;
  if (code >= 0xD800 && code < 0xDC00 && end - next >= 6 && next[0] == '\\' && next[1] == 'u' &&
      read_hex(next + 2, end, 4, &low) && low >= 0xDC00 && low < 0xE000) {
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    *at += 6;
  }
  if (code <= 0x10FFFF) return pbw_utf8_encode(to, code);
  // Past Unicode, protoc keeps the escape as text.
  *to++ = '\\';
  *to++ = 'U';
  for (int i = 1; i <= digits; i++) *to++ = pbw_to_lower(start[i]);
  return to;
}

char* pbw_string_value(char* to, const char* at, const char* end) {
  while (at < end) {
    if (*at != '\\') {
      *to++ = *at++;
      continue;
    }
    unsigned byte = 0;
    if (pbw_is_octal(*++at)) {
      for (int i = 0; i < 3 && at < end && pbw_is_octal(*at); i++) byte = byte * 8 + (*at++ & 7);
    } else if (*at == 'x' || *at == 'X') {
      at++;
      for (int i = 0; i < 2 && at < end && pbw_is_hex(*at); i++) {
        byte = byte * 16 + pbw_hex_value(*at++);
      }
    } else if (*at == 'u' || *at == 'U') {
      to = unescape_unicode(to, &at, end);
      continue;
    } else {
      byte = (uint8_t)simple_escape(*at++);
    }
    *to++ = (char)byte;
  }
  return to;
}

static const char* skip_class(const char* at, const char* end, int classes) {
  while (at < end && pbw_char_is(*at, classes)) at++;
  return at;
}

static pbw_literal fault_at(const char* at, const char* fault) {
  return (pbw_literal){.end = at, .fault = fault};
}

static pbw_literal scan_decimal(const char* at, const char* end, bool allow_f_suffix) {
  const char* digits_end = at = skip_class(at, end, PBW_CHAR_DIGIT);
  if (at < end && *at == '.') at = skip_class(at + 1, end, PBW_CHAR_DIGIT);
  if (at < end && pbw_to_lower(*at) == 'e') {
    at++;
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end || !pbw_is_digit(*at)) return fault_at(at, "exponent has no digits");
    at = skip_class(at, end, PBW_CHAR_DIGIT);
  }
  if (allow_f_suffix && at < end && pbw_to_lower(*at) == 'f') at++;
  return (pbw_literal){.end = at, .is_float = at != digits_end};
}

pbw_literal pbw_scan_number(const char* at, const char* end, bool allow_f_suffix) {
  pbw_literal literal = {0};
  bool has_prefix = *at == '0' && end - at > 1;
  if (has_prefix && pbw_to_lower(at[1]) == 'x') {
    literal.end = skip_class(at + 2, end, PBW_CHAR_HEX);
    if (literal.end == at + 2) return fault_at(at + 2, "\"0x\" needs hexadecimal digits");
  } else if (has_prefix && pbw_is_digit(at[1])) {
    while (at < end && pbw_is_octal(*at)) at++;
    if (at < end && pbw_is_digit(*at)) {
      return fault_at(at, "a number that starts with 0 is octal, and has no digit above 7");
    }
    literal.end = at;
  } else {
    literal = scan_decimal(at, end, allow_f_suffix);
    if (literal.fault) return literal;
  }
  if (literal.end == end) return literal;
  if (pbw_is_letter(*literal.end)) return fault_at(literal.end, "a letter cannot follow a number");
  if (*literal.end == '.') {
    return fault_at(literal.end, literal.is_float ? "number has a second decimal point"
                                                  : "only a decimal number can have a fraction");
  }
  return literal;
}

bool pbw_integer_value(const char* at, const char* end, uint64_t* value) {
  unsigned base = 10;
  if (*at == '0' && end - at > 1) {
    base = pbw_to_lower(at[1]) == 'x' ? 16 : 8;
    at += base == 16 ? 2 : 1;
  }
  uint64_t total = 0;
  for (; at < end; at++) {
    if (__builtin_mul_overflow(total, base, &total) ||
        __builtin_add_overflow(total, pbw_hex_value(*at), &total)) {
      return false;
    }
  }
  *value = total;
  return true;
}

double pbw_float_value(const char* at, const char* end) {
  double value = 0;
  pbw_parse_double(at, end, &value);
  return value;
}

float pbw_narrow_to_float(double value) {
  // Halfway between the largest float and the next power of two: protoc still rounds this down.
  const double kLargestRoundedDown = 0x1.ffffffp127;
  if (isnan(value) || fabs(value) <= FLT_MAX) return (float)value;
  float size = fabs(value) <= kLargestRoundedDown ? FLT_MAX : INFINITY;
  return value < 0 ? -size : size;
}
