// The tokens of a query. After a failure every token is END, so the parser unwinds by itself.
#ifndef ENGINE_QUERY_SYNTAX_LEXER_H
#define ENGINE_QUERY_SYNTAX_LEXER_H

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

typedef struct pbw_query_lexer {
  const pbw_text* text;
  pbw_query_token token;
  pbw_bytes spelling;
  const char* at;  // After the token.
  pbw_status status;
  pbw_error** error;
} pbw_query_lexer;

void pbw_query_lexer_init(pbw_query_lexer* lexer, const pbw_text* text, pbw_error** error);
void pbw_query_lexer_advance(pbw_query_lexer* lexer);

// Whether the token is this word or symbol. The other two also pass it.
bool pbw_query_lexer_sees(const pbw_query_lexer* lexer, const char* spelling);
bool pbw_query_lexer_takes(pbw_query_lexer* lexer, const char* spelling);
void pbw_query_lexer_expect(pbw_query_lexer* lexer, const char* spelling);

// Reads a string's text from `at` up to its closing quote or to "\(", and moves to the next token.
// Returns true for the latter. The text is put in `arena`.
bool pbw_query_lexer_read_text(pbw_query_lexer* lexer, pbw_arena* arena, const char* opening,
                               pbw_bytes* text);

// Each keeps only the first failure. pbw_query_lexer_stop takes one that was already reported.
PBW_COLD void pbw_query_lexer_fail(pbw_query_lexer* lexer, const char* at, const char* format, ...)
    PBW_PRINTF(3);
PBW_COLD void pbw_query_lexer_fail_expected(pbw_query_lexer* lexer, const char* what);
PBW_COLD void pbw_query_lexer_stop(pbw_query_lexer* lexer, pbw_status status);

#endif
