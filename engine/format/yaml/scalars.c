#include "engine/format/yaml/scalars.h"

#include "engine/base/utf8.h"
#include "engine/lex/chars.h"

// ---- Words ----

// In lower case, in upper case or capitalized.
static bool is_word(pbw_bytes text, const char* lower) {
  if (!pbw_equals_folded(text, lower)) return false;
  size_t capitals = 0;
  for (size_t i = 0; i < text.size; i++) capitals += pbw_is_upper(text.data[i]);
  return !capitals || capitals == text.size || (capitals == 1 && pbw_is_upper(*text.data));
}

bool pbw_yaml_is_null(pbw_bytes text) {
  return !text.size || pbw_bytes_equal(text, pbw_bytes_of("~")) || is_word(text, "null");
}

static const char* const kBools[] = {"false", "true", "no", "yes", "off", "on", "n", "y"};

bool pbw_yaml_bool(pbw_bytes text, bool takes_old_words, bool* truth) {
  for (size_t i = 0; i < (takes_old_words ? PBW_COUNT(kBools) : 2); i++) {
    *truth = i % 2;
    if (is_word(text, kBools[i])) return true;
  }
  return false;
}

// ---- Numbers ----

// A number taken apart. Its runs of digits may have underscores.
typedef struct numeral {
  bool is_negative;
  const char* special;  // What ProtoJSON calls it, if it is not finite.
  bool has_radix;       // It is `magnitude`, in binary, octal or hexadecimal.
  uint64_t magnitude;
  pbw_bytes whole, fraction, exponent;
} numeral;

static pbw_bytes take_digits(const char** at, const char* end) {
  const char* start = *at;
  while (*at < end && (pbw_is_digit(**at) || (**at == '_' && *at > start))) ++*at;
  return (pbw_bytes){start, (size_t)(*at - start)};
}

static bool read_in_radix(const char* at, const char* end, unsigned radix, uint64_t* magnitude) {
  for (const char* first = at; at < end; at++) {
    if (*at == '_' && at > first) continue;
    if (!pbw_is_hex(*at) || pbw_hex_value(*at) >= radix ||
        __builtin_mul_overflow(*magnitude, radix, magnitude) ||
        __builtin_add_overflow(*magnitude, pbw_hex_value(*at), magnitude)) {
      return false;
    }
  }
  return true;
}

static bool take_apart(pbw_bytes text, numeral* parts) {
  *parts = (numeral){0};
  if (!text.size) return false;
  const char* end = text.data + text.size;
  parts->is_negative = *text.data == '-';
  const char* at = text.data + (parts->is_negative || *text.data == '+');
  pbw_bytes rest = {at, (size_t)(end - at)};
  if (pbw_equals_folded(rest, ".inf"))
    parts->special = parts->is_negative ? "-Infinity" : "Infinity";
  if (pbw_equals_folded(text, ".nan")) parts->special = "NaN";
  if (parts->special) return true;
  if (rest.size > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'o' || at[1] == 'b')) {
    parts->has_radix = true;
    return read_in_radix(at + 2, end, at[1] == 'x' ? 16 : at[1] == 'o' ? 8 : 2, &parts->magnitude);
  }
  parts->whole = take_digits(&at, end);
  if (at < end && *at == '.') {
    at++;
    parts->fraction = take_digits(&at, end);
  }
  if (!parts->whole.size && !parts->fraction.size) return false;
  if (at == end || pbw_to_lower(*at) != 'e') return at == end;
  parts->exponent = (pbw_bytes){at, (size_t)(end - at)};
  at += 1 + (end - at > 1 && (at[1] == '-' || at[1] == '+'));
  return take_digits(&at, end).size && at == end;
}

static pbw_bytes without_leading_zeros(pbw_bytes digits) {
  while (digits.size && (*digits.data == '0' || *digits.data == '_'))
    digits = (pbw_bytes){digits.data + 1, digits.size - 1};
  return digits.size ? digits : pbw_bytes_of("0");
}

pbw_yaml_number pbw_yaml_classify_number(pbw_bytes text) {
  numeral parts;
  if (!take_apart(text, &parts)) return PBW_YAML_NO_NUMBER;
  if (parts.special) return PBW_YAML_NOT_FINITE;
  bool is_integer = !parts.has_radix && !parts.fraction.data && !parts.exponent.data;
  bool may_be_octal = is_integer && *parts.whole.data == '0';
  return may_be_octal && without_leading_zeros(parts.whole).size > 1 ? PBW_YAML_AMBIGUOUS
                                                                     : PBW_YAML_FINITE;
}

static void write_digits(pbw_out* out, pbw_bytes digits) {
  for (size_t i = 0; i < digits.size; i++) {
    if (digits.data[i] != '_') pbw_out_char(out, digits.data[i]);
  }
}

void pbw_yaml_number_to_json(pbw_out* out, pbw_bytes text) {
  numeral parts;
  take_apart(text, &parts);
  if (parts.special) {
    pbw_out_format(out, "\"%s\"", parts.special);
    return;
  }
  if (parts.is_negative) pbw_out_char(out, '-');
  if (parts.has_radix) {
    pbw_out_uint(out, parts.magnitude);
    return;
  }
  write_digits(out, without_leading_zeros(parts.whole));
  if (parts.fraction.size) pbw_out_char(out, '.');
  write_digits(out, parts.fraction);
  write_digits(out, parts.exponent);
}

// In YAML 1.1 an exponent needs a point before it. Its sign is there already.
void pbw_yaml_write_number(pbw_out* out, pbw_bytes number) {
  const char* exponent = memchr(number.data, 'e', number.size);
  size_t size = exponent ? (size_t)(exponent - number.data) : number.size;
  pbw_out_write(out, number.data, size);
  if (exponent && !memchr(number.data, '.', size)) pbw_out_string(out, ".0");
  pbw_out_write(out, number.data + size, number.size - size);
}

// ---- Strings ----

static bool needs_escape(uint32_t code_point) {
  return pbw_is_control(code_point) || pbw_reorders_line(code_point) || code_point == 0xFEFF ||
         code_point == 0xFFFE || code_point == 0xFFFF;
}

static size_t decode(pbw_bytes text, size_t index, uint32_t* code_point) {
  *code_point = (uint8_t)text.data[index];
  if (*code_point < 0x80) return 1;
  size_t size = pbw_utf8_decode(text.data + index, text.size - index, code_point);
  assert(size);  // The text is valid.
  return size;
}

// `allowed` is a character that need not be escaped here.
static bool has_escapes(pbw_bytes text, uint32_t allowed) {
  for (size_t i = 0; i < text.size;) {
    uint32_t code_point;
    i += decode(text, i, &code_point);
    if (code_point != allowed && needs_escape(code_point)) return true;
  }
  return false;
}

// Any of YAML 1.1's numbers, times and dates, and a few things more. An address or a version of
// three parts is none.
static bool may_be_numeric(pbw_bytes text) {
  if (!pbw_is_digit(*text.data)) return false;
  size_t points = 0, digits = 0;
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    if (!pbw_is_hex(c) && !strchr("xXoO_.,:+- TtZ", c)) return false;
    points += c == '.';
    digits += pbw_is_digit(c);
  }
  return points < 2 || points + digits < text.size;
}

static bool can_be_plain(pbw_bytes text, bool is_in_flow) {
  if (!text.size || has_escapes(text, ' ') || may_be_numeric(text)) return false;
  bool is_path = text.size > 1 && *text.data == '.' && text.data[1] == '/';
  if (!is_path && strchr("-+?:,[]{}#&*!|>'\"%@`~=<. ", *text.data)) return false;
  if (pbw_equals_folded(text, "null")) return false;
  for (size_t i = 0; i < PBW_COUNT(kBools); i++) {
    if (pbw_equals_folded(text, kBools[i])) return false;
  }
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    bool is_last = i + 1 == text.size;
    if (c == ':' && (is_last || text.data[i + 1] == ' ')) return false;
    if (c == ' ' && (is_last || text.data[i + 1] == '#')) return false;
    if (is_in_flow && strchr(",[]{}:?", c)) return false;
  }
  return true;
}

static void write_in_double_quotes(pbw_out* out, pbw_bytes text) {
  pbw_out_char(out, '"');
  for (size_t i = 0, size; i < text.size; i += size) {
    uint32_t c;
    size = decode(text, i, &c);
    if (c == '"' || c == '\\' || c == '\n' || c == '\t' || c == '\r') {
      pbw_out_char(out, '\\');
      pbw_out_char(out, (char)(c == '\n' ? 'n' : c == '\t' ? 't' : c == '\r' ? 'r' : c));
    } else if (needs_escape(c)) {
      pbw_out_format(out, "\\u%04X", c);
    } else {
      pbw_out_write(out, text.data + i, size);
    }
  }
  pbw_out_char(out, '"');
}

void pbw_yaml_write_string(pbw_out* out, pbw_bytes text, char quote, bool is_in_flow) {
  if (!quote && can_be_plain(text, is_in_flow)) {
    pbw_out_write(out, text.data, text.size);
  } else if (quote == '\'' && !has_escapes(text, ' ')) {
    pbw_out_char(out, '\'');
    for (size_t i = 0; i < text.size; i++)
      pbw_out_fill(out, text.data[i], 1 + (text.data[i] == '\''));
    pbw_out_char(out, '\'');
  } else {
    write_in_double_quotes(out, text);
  }
}

bool pbw_yaml_suits_literal(pbw_bytes text) {
  if (!text.size || pbw_is_space(*text.data) || !memchr(text.data, '\n', text.size)) return false;
  size_t last = text.size - 1 - (text.data[text.size - 1] == '\n');
  return !pbw_is_space(text.data[last]) && !has_escapes(text, '\n');
}
