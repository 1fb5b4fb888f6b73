#include "engine/query/syntax/scan.h"

#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/lex/chars.h"

static const char* end_of(const pbw_scanner* scanner) {
  return scanner->text->data + scanner->text->size;
}

void pbw_scanner_stop(pbw_scanner* scanner, pbw_status status) {
  if (scanner->status == PBW_OK) scanner->status = status;
  scanner->token = PBW_QUERY_END;
  scanner->at = end_of(scanner);
  scanner->spelling = (pbw_bytes){scanner->at, 0};
}

void pbw_scanner_fail(pbw_scanner* scanner, const char* at, const char* format, ...) {
  if (scanner->status != PBW_OK) return;
  va_list arguments;
  va_start(arguments, format);
  pbw_scanner_stop(scanner, pbw_vfail(scanner->error, PBW_ERROR_SYNTAX, scanner->text,
                                      (size_t)(at - scanner->text->data), format, arguments));
  va_end(arguments);
}

void pbw_scanner_fail_expected(pbw_scanner* scanner, const char* what) {
  const char* at = scanner->spelling.data;
  if (scanner->token == PBW_QUERY_END || scanner->token == PBW_QUERY_QUOTE) {
    pbw_scanner_fail(scanner, at, "expected %s, found %s", what,
                     scanner->token == PBW_QUERY_END ? "the end of the expression" : "a string");
  } else {
    pbw_scanner_fail(scanner, at, "expected %s, found \"%.*s\"%s", what,
                     PBW_QUOTE(scanner->spelling),
                     *at == '\'' ? "; strings are written in double quotes" : "");
  }
}

// As in jq, a backslash carries a comment on to the next line.
static const char* skip_comment(const char* at, const char* end) {
  for (; at < end && *at != '\n'; at++) {
    if (*at != '\\' || at + 1 == end) continue;
    at += at[1] == '\r' && at + 2 < end && at[2] == '\n' ? 2 : 1;
  }
  return at;
}

static const char* skip_digits(const char* at, const char* end) {
  while (at < end && pbw_is_digit(*at)) at++;
  return at;
}

static const char* skip_number(const char* at, const char* end) {
  at = skip_digits(at, end);
  if (at < end && *at == '.') at = skip_digits(at + 1, end);
  if (at == end || pbw_to_lower(*at) != 'e') return at;
  const char* digits = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
  return digits < end && pbw_is_digit(*digits) ? skip_digits(digits, end) : at;
}

static size_t symbol_size(const char* at, size_t left) {
  if (left >= 3 && memcmp(at, "//=", 3) == 0) return 3;
  if (left >= 2 && at[1] == '=' && *at && strchr("|+-*/%=!<>", *at)) return 2;
  if (left >= 2 && at[1] == *at && (*at == '/' || *at == '.')) return 2;
  uint32_t code_point;
  size_t size = pbw_utf8_decode(at, left, &code_point);
  return size ? size : 1;
}

void pbw_scanner_advance(pbw_scanner* scanner) {
  const char *at = scanner->at, *end = end_of(scanner);
  while (at < end && (pbw_is_space(*at) || *at == '#')) {
    at = *at == '#' ? skip_comment(at, end) : at + 1;
  }
  char second = end - at >= 2 ? at[1] : '\0';
  if (at == end) {
    scanner->token = PBW_QUERY_END;
    scanner->at = at;
  } else if (pbw_is_digit(*at) || (*at == '.' && pbw_is_digit(second))) {
    scanner->token = PBW_QUERY_NUMBER;
    scanner->at = skip_number(at, end);
  } else if (pbw_is_letter(*at) ||
             (pbw_is_letter(second) && (*at == '.' || *at == '$' || *at == '@'))) {
    scanner->token = *at == '.'   ? PBW_QUERY_FIELD
                     : *at == '$' ? PBW_QUERY_VARIABLE
                     : *at == '@' ? PBW_QUERY_FORMAT
                                  : PBW_QUERY_WORD;
    scanner->at = pbw_skip_word(at + 1, end);
  } else {
    scanner->token = *at == '"' ? PBW_QUERY_QUOTE : PBW_QUERY_SYMBOL;
    scanner->at = at + symbol_size(at, (size_t)(end - at));
  }
  scanner->spelling = (pbw_bytes){at, (size_t)(scanner->at - at)};
}

void pbw_scanner_init(pbw_scanner* scanner, const pbw_text* text, pbw_error** error) {
  *scanner = (pbw_scanner){.text = text, .at = text->data, .error = error};
  size_t start = 0;
  pbw_status status = pbw_text_start(text, &start, error);
  if (status == PBW_OK) status = pbw_check_line_ends(text, "#", error);
  size_t valid = pbw_utf8_valid_prefix(text->data, text->size);
  if (status != PBW_OK) {
    pbw_scanner_stop(scanner, status);
  } else if (valid < text->size) {
    pbw_scanner_fail(scanner, text->data + valid, "the expression is not valid UTF-8");
  } else {
    scanner->at += start;
    pbw_scanner_advance(scanner);
  }
}

bool pbw_scanner_sees(const pbw_scanner* scanner, const char* spelling) {
  return scanner->spelling.size && *scanner->spelling.data == *spelling &&
         pbw_bytes_equal(scanner->spelling, pbw_bytes_of(spelling));
}

bool pbw_scanner_takes(pbw_scanner* scanner, const char* spelling) {
  if (!pbw_scanner_sees(scanner, spelling)) return false;
  pbw_scanner_advance(scanner);
  return true;
}

void pbw_scanner_expect(pbw_scanner* scanner, const char* spelling) {
  if (pbw_scanner_takes(scanner, spelling)) return;
  char quoted[16];
  snprintf(quoted, sizeof quoted, "\"%s\"", spelling);
  pbw_scanner_fail_expected(scanner, quoted);
}

// The value of \uXXXX at `at`, or -1.
static int32_t read_code_unit(const char* at, const char* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
  int32_t unit = 0;
  for (int i = 2; i < 6; i++) {
    if (!pbw_is_hex(at[i])) return -1;
    unit = unit << 4 | (int32_t)pbw_hex_value(at[i]);
  }
  return unit;
}

// Returns the end of the escape, or NULL if it is none.
static const char* read_escape(const char* at, const char* end, char** to) {
  static const char kLetters[] = "\"\\/bfnrt", kMeanings[] = "\"\\/\b\f\n\r\t";
  const char* letter = at[1] ? strchr(kLetters, at[1]) : NULL;
  if (letter) {
    *(*to)++ = kMeanings[letter - kLetters];
    return at + 2;
  }
  int32_t code_point = read_code_unit(at, end);
  if (code_point < 0) return NULL;
  at += 6;
  int32_t low = read_code_unit(at, end);
  if (code_point >> 10 == 0xD800 >> 10 && low >= 0xDC00 && low <= 0xDFFF) {
    code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (low & 0x3FF));
    at += 6;
  } else if (code_point >= 0xD800 && code_point <= 0xDFFF) {
    code_point = 0xFFFD;
  }
  *to = pbw_utf8_encode(*to, (uint32_t)code_point);
  return at;
}

bool pbw_scanner_read_text(pbw_scanner* scanner, pbw_arena* arena, const char* opening,
                           pbw_bytes* text) {
  const char *at = scanner->at, *stop = at, *end = end_of(scanner);
  *text = pbw_bytes_of("");
  while (stop < end && *stop != '"' && !(*stop == '\\' && stop + 1 < end && stop[1] == '(')) {
    stop += *stop == '\\' && stop + 1 < end ? 2 : 1;
  }
  if (stop == end) {
    pbw_scanner_fail(scanner, opening, "this string has no closing quote");
    return false;
  }
  char* to = pbw_arena_alloc(arena, (size_t)(stop - at) + 1);
  if (!to) {
    pbw_scanner_stop(scanner, pbw_fail_budget(scanner->error, arena->budget));
    return false;
  }
  const char* start = to;
  while (at < stop) {
    const char* escape = at;
    if (*at != '\\') {
      *to++ = *at++;
    } else if (!(at = read_escape(escape, stop, &to))) {
      pbw_scanner_fail(scanner, escape, "unknown escape; a backslash is written \"\\\\\"");
      return false;
    }
  }
  *text = (pbw_bytes){start, (size_t)(to - start)};
  bool interpolates = *stop == '\\';
  scanner->at = stop + 1 + interpolates;
  pbw_scanner_advance(scanner);
  return interpolates;
}
