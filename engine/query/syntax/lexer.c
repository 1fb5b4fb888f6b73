#include "engine/query/syntax/lexer.h"

#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/lex/chars.h"

static const char* end_of(const pbw_query_lexer* lexer) {
  return lexer->text->data + lexer->text->size;
}

void pbw_query_lexer_stop(pbw_query_lexer* lexer, pbw_status status) {
  if (lexer->status == PBW_OK) lexer->status = status;
  lexer->token = PBW_QUERY_END;
  lexer->at = end_of(lexer);
  lexer->spelling = (pbw_bytes){lexer->at, 0};
}

void pbw_query_lexer_fail(pbw_query_lexer* lexer, const char* at, const char* format, ...) {
  if (lexer->status != PBW_OK) return;
  va_list arguments;
  va_start(arguments, format);
  pbw_query_lexer_stop(lexer, pbw_vfail(lexer->error, PBW_ERROR_SYNTAX, lexer->text,
                                        (size_t)(at - lexer->text->data), format, arguments));
  va_end(arguments);
}

void pbw_query_lexer_fail_expected(pbw_query_lexer* lexer, const char* what) {
  const char* at = lexer->spelling.data;
  if (lexer->token == PBW_QUERY_END || lexer->token == PBW_QUERY_QUOTE) {
    pbw_query_lexer_fail(lexer, at, "expected %s, found %s", what,
                         lexer->token == PBW_QUERY_END ? "the end of the expression" : "a string");
  } else {
    pbw_query_lexer_fail(lexer, at, "expected %s, found \"%.*s\"%s", what,
                         PBW_QUOTE(lexer->spelling),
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

void pbw_query_lexer_advance(pbw_query_lexer* lexer) {
  const char *at = lexer->at, *end = end_of(lexer);
  while (at < end && (pbw_is_space(*at) || *at == '#')) {
    at = *at == '#' ? skip_comment(at, end) : at + 1;
  }
  char second = end - at >= 2 ? at[1] : '\0';
  if (at == end) {
    lexer->token = PBW_QUERY_END;
    lexer->at = at;
  } else if (pbw_is_digit(*at) || (*at == '.' && pbw_is_digit(second))) {
    lexer->token = PBW_QUERY_NUMBER;
    lexer->at = skip_number(at, end);
  } else if (pbw_is_letter(*at) ||
             (pbw_is_letter(second) && (*at == '.' || *at == '$' || *at == '@'))) {
    lexer->token = *at == '.'   ? PBW_QUERY_FIELD
                   : *at == '$' ? PBW_QUERY_VARIABLE
                   : *at == '@' ? PBW_QUERY_FORMAT
                                : PBW_QUERY_WORD;
    lexer->at = pbw_skip_word(at + 1, end);
  } else {
    lexer->token = *at == '"' ? PBW_QUERY_QUOTE : PBW_QUERY_SYMBOL;
    lexer->at = at + symbol_size(at, (size_t)(end - at));
  }
  lexer->spelling = (pbw_bytes){at, (size_t)(lexer->at - at)};
}

void pbw_query_lexer_init(pbw_query_lexer* lexer, const pbw_text* text, pbw_error** error) {
  *lexer = (pbw_query_lexer){.text = text, .at = text->data, .error = error};
  size_t start = 0;
  pbw_status status = pbw_text_start(text, &start, error);
  if (status == PBW_OK) status = pbw_check_line_ends(text, "#", error);
  size_t valid = pbw_utf8_valid_prefix(text->data, text->size);
  if (status != PBW_OK) {
    pbw_query_lexer_stop(lexer, status);
  } else if (valid < text->size) {
    pbw_query_lexer_fail(lexer, text->data + valid, "the expression is not valid UTF-8");
  } else {
    lexer->at += start;
    pbw_query_lexer_advance(lexer);
  }
}

bool pbw_query_lexer_sees(const pbw_query_lexer* lexer, const char* spelling) {
  return lexer->spelling.size && *lexer->spelling.data == *spelling &&
         pbw_bytes_equal(lexer->spelling, pbw_bytes_of(spelling));
}

bool pbw_query_lexer_takes(pbw_query_lexer* lexer, const char* spelling) {
  if (!pbw_query_lexer_sees(lexer, spelling)) return false;
  pbw_query_lexer_advance(lexer);
  return true;
}

void pbw_query_lexer_expect(pbw_query_lexer* lexer, const char* spelling) {
  if (pbw_query_lexer_takes(lexer, spelling)) return;
  char quoted[16];
  snprintf(quoted, sizeof quoted, "\"%s\"", spelling);
  pbw_query_lexer_fail_expected(lexer, quoted);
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

bool pbw_query_lexer_read_text(pbw_query_lexer* lexer, pbw_arena* arena, const char* opening,
                               pbw_bytes* text) {
  const char *at = lexer->at, *stop = at, *end = end_of(lexer);
  *text = pbw_bytes_of("");
  while (stop < end && *stop != '"' && !(*stop == '\\' && stop + 1 < end && stop[1] == '(')) {
    stop += *stop == '\\' && stop + 1 < end ? 2 : 1;
  }
  if (stop == end) {
    pbw_query_lexer_fail(lexer, opening, "this string has no closing quote");
    return false;
  }
  char* to = pbw_arena_alloc(arena, (size_t)(stop - at) + 1);
  if (!to) {
    pbw_query_lexer_stop(lexer, pbw_fail_budget(lexer->error, arena->budget));
    return false;
  }
  const char* start = to;
  while (at < stop) {
    const char* escape = at;
    if (*at != '\\') {
      *to++ = *at++;
    } else if (!(at = read_escape(escape, stop, &to))) {
      pbw_query_lexer_fail(lexer, escape, "unknown escape; a backslash is written \"\\\\\"");
      return false;
    }
  }
  *text = (pbw_bytes){start, (size_t)(to - start)};
  bool interpolates = *stop == '\\';
  lexer->at = stop + 1 + interpolates;
  pbw_query_lexer_advance(lexer);
  return interpolates;
}
