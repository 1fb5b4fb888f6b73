#include "engine/format/json/lexer.h"

#include "engine/base/utf8.h"
#include "engine/format/common/parse_state.h"
#include "engine/lex/chars.h"

pbw_status pbw_json_lexer_init(pbw_json_lexer* lexer, const pbw_text* text, pbw_arena* arena,
                               pbw_error** error) {
  size_t start;
  PBW_TRY(pbw_text_start(text, &start, error));
  *lexer = (pbw_json_lexer){text->data + start, text->data + text->size, text, arena, error};
  return PBW_OK;
}

int pbw_json_skip_space(pbw_json_lexer* lexer) {
  const char* at = pbw_skip_layout(lexer->at, lexer->end);
  while (at < lexer->end && (*at == '\r' || *at == '\t')) at = pbw_skip_layout(at + 1, lexer->end);
  lexer->at = at;
  return at < lexer->end ? (uint8_t)*at : PBW_JSON_END;
}

pbw_status pbw_json_fail(pbw_json_lexer* lexer, pbw_status status, const char* at,
                         const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(lexer->error, status, lexer->text, (size_t)(at - lexer->text->data), format,
                     arguments);
  va_end(arguments);
  return status;
}

// For what people and other programs write, and take for JSON.
static const char* advice_at(const pbw_json_lexer* lexer) {
  const char* at = lexer->at;
  if (at == lexer->end) return NULL;
  const char* before = at;
  while (before > lexer->text->data && pbw_is_space(before[-1])) before--;
  if (*at == '/' || *at == '#') return "JSON has no comments";
  if ((*at == '}' || *at == ']') && before > lexer->text->data && before[-1] == ',') {
    return "JSON allows no comma before it";
  }
  if (*at == '[' && before == lexer->text->data) {
    return "an array of messages has the framing \"array\"";
  }
  at += *at == '-';
  pbw_bytes word = {at, (size_t)(pbw_skip_word(at, lexer->end) - at)};
  bool is_special = pbw_equals_folded(word, "nan") || pbw_equals_folded(word, "infinity");
  return is_special ? "JSON has \"NaN\", \"Infinity\" and \"-Infinity\" only in quotes" : NULL;
}

pbw_status pbw_json_fail_found(pbw_json_lexer* lexer, const char* what, const pbw_field* field) {
  return pbw_fail_expected(lexer->error, lexer->text, lexer->at, what, field, advice_at(lexer));
}

pbw_status pbw_json_fail_expected(pbw_json_lexer* lexer, const char* what) {
  pbw_json_skip_space(lexer);
  return pbw_json_fail_found(lexer, what, NULL);
}

// ---- Strings ----

// The code unit of a \u escape at `at`, or -1.
static int32_t read_code_unit(const char* at, const char* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
  int32_t unit = 0;
  for (int i = 2; i < 6; i++) {
    if (!pbw_is_hex(at[i])) return -1;
    unit = unit * 16 + (int32_t)pbw_hex_value(at[i]);
  }
  return unit;
}

// `*at` is a backslash, with a character after it.
static pbw_status unescape(pbw_json_lexer* lexer, const char** at, const char* end, char** to) {
  static const char kNamed[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                   ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
  const char* start = *at;
  if (kNamed[(uint8_t)start[1]]) {
    *(*to)++ = kNamed[(uint8_t)start[1]];
    *at += 2;
    return PBW_OK;
  }
  int32_t code = read_code_unit(start, end);
  if (code < 0) {
    return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, start, "%s",
                         start[1] == 'u' ? "\\u needs four hexadecimal digits"
                                         : "unknown escape sequence in string");
  }
  *at += 6;
  if (code >= 0xD800 && code < 0xE000) {
    int32_t low = read_code_unit(*at, end);
    if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000) {
      return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, start, "half of a surrogate pair in string");
    }
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    *at += 6;
  }
  *to = pbw_utf8_encode(*to, (uint32_t)code);
  return PBW_OK;
}

static pbw_status unescape_all(pbw_json_lexer* lexer, pbw_bytes* string) {
  const char* at = string->data;
  const char* end = at + string->size;
  char* to = pbw_arena_alloc(lexer->arena, string->size);
  if (!to) return pbw_fail_budget(lexer->error, lexer->arena->budget);
  string->data = to;
  while (at < end) {
    if (*at == '\\') {
      PBW_TRY(unescape(lexer, &at, end, &to));
    } else {
      *to++ = *at++;
    }
  }
  string->size = (size_t)(to - string->data);
  return PBW_OK;
}

// `at` is the first byte of the string that is not plain.
PBW_NOINLINE static pbw_status read_unusual_string(pbw_json_lexer* lexer, const char* at,
                                                   pbw_bytes* string) {
  const char* end = lexer->end;
  bool has_escapes = false;
  while (at < end && *at != '"') {
    if ((uint8_t)*at < ' ') {
      return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, at, "%s",
                           *at == '\n' || *at == '\r' ? "string has no closing quote on its line"
                                                      : "control character in string");
    }
    has_escapes |= *at == '\\';
    at += *at == '\\' && end - at > 1 ? 2 : 1;
    while (at < end && (uint8_t)*at >= 0x80) at++;
    at = pbw_skip_plain(at, end, '"');
  }
  if (at == end) {
    return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, lexer->at, "string has no closing quote");
  }
  *string = (pbw_bytes){lexer->at + 1, (size_t)(at - lexer->at - 1)};
  size_t valid = pbw_utf8_valid_prefix(string->data, string->size);
  if (valid < string->size) {
    return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, string->data + valid,
                         "the text is not UTF-8; save it as UTF-8");
  }
  lexer->at = at + 1;
  return has_escapes ? unescape_all(lexer, string) : PBW_OK;
}

pbw_status pbw_json_read_string(pbw_json_lexer* lexer, pbw_bytes* string) {
  if (PBW_UNLIKELY(pbw_json_peek(lexer) != '"')) return pbw_json_fail_expected(lexer, "a string");
  const char* start = lexer->at + 1;
  const char* stop = pbw_skip_plain(start, lexer->end, '"');
  if (PBW_UNLIKELY(stop == lexer->end || *stop != '"')) {
    return read_unusual_string(lexer, stop, string);
  }
  *string = (pbw_bytes){start, (size_t)(stop - start)};
  lexer->at = stop + 1;
  return PBW_OK;
}

pbw_status pbw_json_read_key(pbw_json_lexer* lexer, pbw_bytes* key) {
  if (pbw_json_peek(lexer) != '"') return pbw_json_fail_expected(lexer, "a key in double quotes");
  PBW_TRY(pbw_json_read_string(lexer, key));
  if (pbw_json_peek(lexer) != ':') return pbw_json_fail_expected(lexer, "\":\"");
  lexer->at++;
  return PBW_OK;
}

// ---- Numbers and words ----

// NULL if there is no digit.
PBW_INLINE const char* skip_digits(const char* at, const char* end) {
  const char* start = at;
  while (at < end && pbw_is_digit(*at)) at++;
  return at == start ? NULL : at;
}

const char* pbw_json_scan_number(const char* at, const char* end) {
  const char* first = at + (at < end && *at == '-');
  if (!(at = skip_digits(first, end)) || (*first == '0' && at - first > 1)) return NULL;
  if (at < end && *at == '.' && !(at = skip_digits(at + 1, end))) return NULL;
  if (at == end || (*at | 0x20) != 'e') return at;
  at++;
  return skip_digits(at + (at < end && (*at == '-' || *at == '+')), end);
}

pbw_status pbw_json_read_number(pbw_json_lexer* lexer, pbw_bytes* number) {
  pbw_json_peek(lexer);
  const char* stop = pbw_json_scan_number(lexer->at, lexer->end);
  if (!stop) return pbw_json_fail_expected(lexer, "a JSON value");
  *number = (pbw_bytes){lexer->at, (size_t)(stop - lexer->at)};
  lexer->at = stop;
  return PBW_OK;
}

// Capped far beyond the length of any text.
static int64_t read_exponent(const char* at, const char* end) {
  int64_t size = 0;
  for (const char* digit = at; digit < end && size < INT64_MAX / 100; digit++) {
    if (pbw_is_digit(*digit)) size = size * 10 + (*digit - '0');
  }
  return end - at > 1 && at[1] == '-' ? -size : size;
}

pbw_status pbw_json_integer(pbw_bytes number, uint64_t* magnitude) {
  const char* at = number.data + (*number.data == '-');
  const char* end = number.data + number.size;
  const char* digits_end = at;
  while (digits_end < end && (*digits_end | 0x20) != 'e') digits_end++;
  // How many more digits stand before the point.
  int64_t whole = skip_digits(at, end) - at + read_exponent(digits_end, end);
  bool is_too_large = false;
  *magnitude = 0;
  for (; at < digits_end || (whole > 0 && *magnitude && !is_too_large); at += at < digits_end) {
    if (at < digits_end && *at == '.') continue;
    unsigned digit = at < digits_end ? (unsigned)(*at - '0') : 0;
    if (whole-- > 0) {
      is_too_large |= __builtin_mul_overflow(*magnitude, 10, magnitude);
      is_too_large |= __builtin_add_overflow(*magnitude, digit, magnitude);
    } else if (digit) {
      return PBW_ERROR_TYPE;
    }
  }
  return is_too_large ? PBW_ERROR_RANGE : PBW_OK;
}

bool pbw_json_take_word(pbw_json_lexer* lexer, const char* word) {
  if (pbw_json_peek(lexer) != *word) return false;
  pbw_bytes found = {lexer->at, (size_t)(pbw_skip_word(lexer->at, lexer->end) - lexer->at)};
  if (!pbw_bytes_equal(found, pbw_bytes_of(word))) return false;
  lexer->at += found.size;
  return true;
}

// ---- Skipping ----

static pbw_status skip_string(pbw_json_lexer* lexer, bool is_key) {
  pbw_mark mark = pbw_arena_mark(lexer->arena);
  pbw_bytes string;
  pbw_status status =
      is_key ? pbw_json_read_key(lexer, &string) : pbw_json_read_string(lexer, &string);
  pbw_arena_release(lexer->arena, mark);
  return status;
}

pbw_status pbw_json_skip_value(pbw_json_lexer* lexer, uint64_t depth, uint64_t max_depth) {
  int next = pbw_json_peek(lexer);
  if (next == '"') return skip_string(lexer, false);
  if (next != '[' && next != '{') {
    pbw_bytes number;
    bool is_word = pbw_json_take_word(lexer, "true") || pbw_json_take_word(lexer, "false") ||
                   pbw_json_take_word(lexer, "null");
    return is_word ? PBW_OK : pbw_json_read_number(lexer, &number);
  }
  if (depth >= max_depth) {
    return pbw_fail_depth(lexer->error, lexer->text, (size_t)(lexer->at - lexer->text->data),
                          "JSON is", max_depth);
  }
  lexer->at++;
  for (bool is_first = true;; is_first = false) {
    pbw_status status = pbw_json_next(lexer, next == '[' ? ']' : '}', is_first);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (next == '{') PBW_TRY(skip_string(lexer, true));
    PBW_TRY(pbw_json_skip_value(lexer, depth + 1, max_depth));
  }
}
