#include "engine/compiler/lexer.h"

#include "engine/base/utf8.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/scalars.h"

enum { kTabWidth = 8 };

static PBW_PRINTF(3) PBW_COLD
    void fail_at(pbw_proto_lexer* lexer, const char* at, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pbw_ir_vfail(lexer->compiler, PBW_ERROR_SYNTAX, lexer->file,
               (size_t)(at - lexer->file->text.data), format, arguments);
  va_end(arguments);
}

void pbw_lex_start(pbw_proto_lexer* lexer, pbw_compiler* c, const pbw_ir_file* file, size_t from,
                   size_t to) {
  const char* text = file->text.data;
  *lexer = (pbw_proto_lexer){.compiler = c, .file = file, .at = text + from, .end = text + to};
  lexer->token.text.data = text;
}

static const char* skip_block_comment(pbw_proto_lexer* lexer, const char* start) {
  const char* end = lexer->end;
  for (const char* at = start + 2; (at = memchr(at, '/', (size_t)(end - at))) != NULL; at++) {
    if (at[-1] == '*' && at - start > 2) return at + 1;
    if (at + 1 < end && at[1] == '*') fail_at(lexer, at, "block comments cannot be nested");
  }
  fail_at(lexer, end, "the file ends inside a block comment");
  pbw_note(lexer->compiler->error, &lexer->file->text, (size_t)(start - lexer->file->text.data),
           "the comment starts here");
  return end;
}

static const char* skip_blank(pbw_proto_lexer* lexer, const char* at) {
  const char* end = lexer->end;
  for (;;) {
    while (at < end && pbw_is_space(*at)) at++;
    if (end - at < 2 || *at != '/') return at;
    if (at[1] == '/') {
      if (!(at = memchr(at, '\n', (size_t)(end - at)))) return end;
    } else if (at[1] == '*') {
      at = skip_block_comment(lexer, at);
    } else {
      return at;
    }
  }
}

// Reports a bad literal, and skips what was probably meant to be part of it.
static PBW_COLD const char* skip_faulty(pbw_proto_lexer* lexer, const char* start,
                                        pbw_literal literal) {
  const char* at = literal.end;
  fail_at(lexer, at, "%s", literal.fault);
  lexer->token.kind = PBW_LEXEME_FAULTY;
  if (*start != '"' && *start != '\'') return pbw_skip_word(at, lexer->end);
  while (at < lexer->end && *at != '\n' && *at != *start) at++;
  return at + (at < lexer->end && *at == *start);
}

static PBW_COLD const char* skip_stray(pbw_proto_lexer* lexer, const char* at) {
  uint32_t code = 0;
  size_t size = pbw_utf8_decode(at, (size_t)(lexer->end - at), &code);
  if (size) {
    fail_at(lexer, at, "the character U+%04X is allowed only in strings and comments", code);
  } else {
    fail_at(lexer, at, "the byte 0x%02X is allowed only in strings and comments", (uint8_t)*at);
  }
  lexer->token.kind = PBW_LEXEME_FAULTY;
  at++;
  while (at < lexer->end && ((uint8_t)*at >= 0x80 || pbw_is_word(*at))) at++;
  return at;
}

static const char* scan(pbw_proto_lexer* lexer, const char* at) {
  pbw_lexeme* token = &lexer->token;
  const char* end = lexer->end;
  pbw_literal literal;
  if (pbw_is_letter(*at)) {
    token->kind = PBW_LEXEME_WORD;
    return pbw_skip_word(at + 1, end);
  }
  if (*at == '"' || *at == '\'') {
    literal = pbw_scan_string(at, end);
    token->kind = PBW_LEXEME_STRING;
    token->has_escapes = literal.has_escapes;
  } else if (pbw_is_digit(*at) || (*at == '.' && at + 1 < end && pbw_is_digit(at[1]))) {
    literal = pbw_scan_number(at, end, false);
    token->kind = literal.is_float ? PBW_LEXEME_FLOAT : PBW_LEXEME_INTEGER;
    if (at == lexer->at && lexer->previous.kind == PBW_LEXEME_WORD) {
      literal = (pbw_literal){.end = at + 1, .fault = "a name cannot start with a digit"};
    }
  } else if ((int8_t)*at < ' ') {
    return skip_stray(lexer, at);
  } else {
    token->kind = PBW_LEXEME_SYMBOL;
    token->symbol = *at;
    return at + 1;
  }
  return literal.fault ? skip_faulty(lexer, at, literal) : literal.end;
}

static uint32_t column_after(uint32_t column, const char* at, const char* end) {
  for (; at < end; at++) column += *at == '\t' ? kTabWidth - column % kTabWidth : 1;
  return column;
}

static void track_lines(pbw_proto_lexer* lexer) {
  pbw_lexeme* token = &lexer->token;
  const char* at = lexer->previous.text.data + lexer->previous.text.size;
  const char* start = token->text.data;
  uint32_t column = token->end_column;
  for (const char* newline; (newline = memchr(at, '\n', (size_t)(start - at))) != NULL;) {
    at = newline + 1;
    token->line++;
    column = 0;
  }
  token->column = column_after(column, at, start);
  token->end_column = token->kind == PBW_LEXEME_STRING
                          ? column_after(token->column, start, lexer->at)
                          : token->column + (uint32_t)token->text.size;
}

void pbw_lex_next(pbw_proto_lexer* lexer) {
  pbw_lexeme* token = &lexer->token;
  lexer->previous = *token;
  const char* start = skip_blank(lexer, lexer->at);
  token->kind = PBW_LEXEME_END;
  token->symbol = 0;
  lexer->at = start < lexer->end ? scan(lexer, start) : start;
  token->text = (pbw_bytes){start, (size_t)(lexer->at - start)};
  if (lexer->tracks_lines) track_lines(lexer);
}

bool pbw_lex_fail(pbw_proto_lexer* lexer, const char* format, ...) {
  if (lexer->token.kind == PBW_LEXEME_FAULTY) return false;
  va_list arguments;
  va_start(arguments, format);
  pbw_ir_vfail(lexer->compiler, PBW_ERROR_SYNTAX, lexer->file, pbw_lex_offset(lexer), format,
               arguments);
  va_end(arguments);
  return false;
}

bool pbw_lex_expected(pbw_proto_lexer* lexer, const char* what) {
  const pbw_lexeme* token = &lexer->token;
  if (token->kind == PBW_LEXEME_END) {
    bool is_file_end = pbw_lex_offset(lexer) == lexer->file->text.size;
    return pbw_lex_fail(lexer, "expected %s, but the %s ends", what,
                        is_file_end ? "file" : "value");
  }
  const char* quote = token->kind == PBW_LEXEME_STRING ? "" : "\"";
  return pbw_lex_fail(lexer, "expected %s, found %s%.*s%s", what, *quote ? quote : "the string ",
                      PBW_QUOTE(token->text), quote);
}

bool pbw_lex_expect(pbw_proto_lexer* lexer, char symbol) {
  return pbw_lex_take(lexer, symbol) || pbw_lex_expected(lexer, (char[]){'"', symbol, '"', 0});
}

bool pbw_lex_word(pbw_proto_lexer* lexer, pbw_bytes* word, const char* what) {
  if (lexer->token.kind != PBW_LEXEME_WORD) return pbw_lex_expected(lexer, what);
  *word = lexer->token.text;
  pbw_lex_next(lexer);
  return true;
}

// A name is nearly always written without spaces, and can then stay where it is.
static void extend_name(pbw_compiler* c, pbw_bytes* name, pbw_ir_buffer* copy, pbw_bytes more) {
  if (!copy->count && name->data + name->size == more.data) {
    name->size += more.size;
    return;
  }
  if (!copy->count) pbw_ir_put(c, copy, *name);
  pbw_ir_put(c, copy, more);
  *name = pbw_ir_bytes(copy);
}

bool pbw_lex_dotted(pbw_proto_lexer* lexer, bool may_be_absolute, pbw_ir_reference* name,
                    const char* what) {
  pbw_ir_buffer copy = {0};
  *name = (pbw_ir_reference){{lexer->token.text.data, 0}, pbw_lex_offset(lexer)};
  for (bool may_be_dot = may_be_absolute;; may_be_dot = true) {
    if (may_be_dot && pbw_lex_take(lexer, '.')) {
      extend_name(lexer->compiler, &name->name, &copy, lexer->previous.text);
      what = "a name after the dot";
    }
    pbw_bytes word = {0};
    PBW_STEP(pbw_lex_word(lexer, &word, what));
    extend_name(lexer->compiler, &name->name, &copy, word);
    if (lexer->token.symbol != '.') return true;
  }
}

bool pbw_lex_string(pbw_proto_lexer* lexer, pbw_bytes* value, const char* what) {
  const pbw_lexeme* token = &lexer->token;
  if (token->kind != PBW_LEXEME_STRING) return pbw_lex_expected(lexer, what);
  pbw_ir_buffer copy = {0};
  if (!token->has_escapes) {
    *value = (pbw_bytes){token->text.data + 1, token->text.size - 2};
    pbw_lex_next(lexer);
    if (token->kind != PBW_LEXEME_STRING) return true;
    pbw_ir_put(lexer->compiler, &copy, *value);
  }
  for (; token->kind == PBW_LEXEME_STRING; pbw_lex_next(lexer)) {
    char* end = pbw_string_value(pbw_ir_room(lexer->compiler, &copy, token->text.size),
                                 token->text.data + 1, token->text.data + token->text.size - 1);
    copy.count = (size_t)(end - copy.items);
  }
  *value = pbw_ir_bytes(&copy);
  return true;
}

bool pbw_lex_integer(pbw_proto_lexer* lexer, uint8_t type, uint64_t* bits, const char* what) {
  const pbw_ir_type* info = &pbw_ir_types[type];
  if (lexer->token.symbol == '-' && !info->is_signed) {
    return pbw_lex_fail(lexer, "a %s cannot be negative", info->name.data);
  }
  bool is_negative = pbw_lex_take(lexer, '-');
  if (lexer->token.kind != PBW_LEXEME_INTEGER) return pbw_lex_expected(lexer, what);
  if (!pbw_lexeme_magnitude(&lexer->token, bits) || !pbw_ir_type_holds(type, is_negative, *bits)) {
    return pbw_lex_fail(lexer, "%s%.*s is out of range for %s", is_negative ? "-" : "",
                        PBW_QUOTE(lexer->token.text), info->name.data);
  }
  if (is_negative) *bits = 0 - *bits;
  pbw_lex_next(lexer);
  return true;
}
