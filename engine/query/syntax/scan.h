// The tokens of a query. After a failure every token is END, so the parser unwinds by itself.
#ifndef ENGINE_QUERY_SYNTAX_SCAN_H
#define ENGINE_QUERY_SYNTAX_SCAN_H

#include "engine/base/arena.h"

typedef enum pbw_query_token {
  PBW_QUERY_END,
  PBW_QUERY_WORD,
  PBW_QUERY_FIELD,     // .name
  PBW_QUERY_VARIABLE,  // $name
  PBW_QUERY_FORMAT,    // @name
  PBW_QUERY_NUMBER,
  PBW_QUERY_QUOTE,  // Only the opening one: a string can hold expressions.
  PBW_QUERY_SYMBOL,
} pbw_query_token;

typedef struct pbw_scanner {
  const pbw_text* text;
  pbw_query_token token;
  pbw_bytes spelling;
  const char* at;  // After the token.
  pbw_status status;
  pbw_error** error;
} pbw_scanner;

void pbw_scanner_init(pbw_scanner* scanner, const pbw_text* text, pbw_error** error);
void pbw_scanner_advance(pbw_scanner* scanner);

// Whether the token is this word or symbol. The other two also pass it.
bool pbw_scanner_sees(const pbw_scanner* scanner, const char* spelling);
bool pbw_scanner_takes(pbw_scanner* scanner, const char* spelling);
void pbw_scanner_expect(pbw_scanner* scanner, const char* spelling);

// Reads a string's text from `at` up to its closing quote or to "\(", and moves to the next token.
// Returns true for the latter. The text is put in `arena`.
bool pbw_scanner_read_text(pbw_scanner* scanner, pbw_arena* arena, const char* opening,
                           pbw_bytes* text);

// Each keeps only the first failure. pbw_scanner_stop takes one that was already reported.
PBW_COLD void pbw_scanner_fail(pbw_scanner* scanner, const char* at, const char* format, ...)
    PBW_PRINTF(3);
PBW_COLD void pbw_scanner_fail_expected(pbw_scanner* scanner, const char* what);
PBW_COLD void pbw_scanner_stop(pbw_scanner* scanner, pbw_status status);

#endif
