// The tokens of a .proto file, one at a time, and the steps that every reader of them takes.
#ifndef ENGINE_COMPILER_LEXER_H
#define ENGINE_COMPILER_LEXER_H

#include "engine/compiler/context.h"
#include "engine/lex/literal.h"

typedef enum pbw_lexeme_kind {
  PBW_LEXEME_END,
  PBW_LEXEME_WORD,
  PBW_LEXEME_INTEGER,
  PBW_LEXEME_FLOAT,
  PBW_LEXEME_STRING,
  PBW_LEXEME_SYMBOL,
  PBW_LEXEME_FAULTY,  // Already reported.
} pbw_lexeme_kind;

typedef struct pbw_lexeme {
  pbw_bytes text;
  uint8_t kind;
  char symbol;  // Or 0.
  bool has_escapes;
  // As source info counts them, if the lexer tracks them.
  uint32_t line;
  uint32_t column;
  uint32_t end_column;
} pbw_lexeme;

// Copying one saves its place.
typedef struct pbw_proto_lexer {
  pbw_compiler* compiler;
  const pbw_ir_file* file;
  const char* at;
  const char* end;
  bool tracks_lines;
  pbw_lexeme token;
  pbw_lexeme previous;
} pbw_proto_lexer;

// Before the first token of a part of the file: call pbw_lex_next to reach it.
void pbw_lex_start(pbw_proto_lexer* lexer, pbw_compiler* c, const pbw_ir_file* file, size_t from,
                   size_t to);
void pbw_lex_next(pbw_proto_lexer* lexer);

// comments.c: as pbw_lex_next, and sorts the comments on the way into those that trail the token
// left, those that lead the token reached, and those detached from both.
void pbw_lex_next_with_comments(pbw_proto_lexer* lexer, pbw_ir_comments* comments);

static inline uint32_t pbw_lex_offset(const pbw_proto_lexer* lexer) {
  return (uint32_t)(lexer->token.text.data - lexer->file->text.data);
}

PBW_INLINE bool pbw_lex_at_word(const pbw_proto_lexer* lexer, const char* word) {
  size_t size = strlen(word);
  return lexer->token.text.size == size && memcmp(lexer->token.text.data, word, size) == 0;
}

PBW_INLINE bool pbw_lex_take_word(pbw_proto_lexer* lexer, const char* word) {
  if (!pbw_lex_at_word(lexer, word)) return false;
  pbw_lex_next(lexer);
  return true;
}

static inline bool pbw_lex_take(pbw_proto_lexer* lexer, char symbol) {
  if (lexer->token.symbol != symbol) return false;
  pbw_lex_next(lexer);
  return true;
}

// Returns from the calling function unless the step succeeded. One that fails has said why.
#define PBW_STEP(step)                       \
  do {                                       \
    if (PBW_UNLIKELY(!(step))) return false; \
  } while (0)

// Each reports an error at the current token, and returns false.
PBW_COLD bool pbw_lex_fail(pbw_proto_lexer* lexer, const char* format, ...) PBW_PRINTF(2);
PBW_COLD bool pbw_lex_expected(pbw_proto_lexer* lexer, const char* what);

bool pbw_lex_expect(pbw_proto_lexer* lexer, char symbol);
// `what` names the expected thing in an error.
bool pbw_lex_word(pbw_proto_lexer* lexer, pbw_bytes* word, const char* what);
// Words joined by dots, with a dot before them if `may_be_absolute`.
bool pbw_lex_dotted(pbw_proto_lexer* lexer, bool may_be_absolute, pbw_ir_reference* name,
                    const char* what);
// Adjacent literals make one string.
bool pbw_lex_string(pbw_proto_lexer* lexer, pbw_bytes* value, const char* what);
// With a minus sign if the type allows. `bits` are those of a 64-bit integer.
bool pbw_lex_integer(pbw_proto_lexer* lexer, uint8_t type, uint64_t* bits, const char* what);

static inline bool pbw_lexeme_magnitude(const pbw_lexeme* token, uint64_t* magnitude) {
  return pbw_integer_value(token->text.data, token->text.data + token->text.size, magnitude);
}

static inline double pbw_lexeme_float(const pbw_lexeme* token) {
  return pbw_float_value(token->text.data, token->text.data + token->text.size);
}

// Of an integer.
static inline bool pbw_lexeme_is_decimal(const pbw_lexeme* token) {
  return token->text.size == 1 || token->text.data[0] != '0';
}

#endif
