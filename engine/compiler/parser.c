// Locations, comments, blocks and recovery from errors.
#include "engine/compiler/parser.h"

pbw_ir_location* pbw_parse_new_location(pbw_parser* p, const pbw_ir_location* parent,
                                        int32_t number, int32_t index) {
  const pbw_lexeme* token = &p->lexer.token;
  uint32_t size = parent->path_size;
  pbw_ir_location* location = (pbw_ir_location*)pbw_ir_alloc(
      p->compiler, sizeof *location + (size + 2) * sizeof *location->path);
  int32_t* path = (int32_t*)(location + 1);
  for (uint32_t i = 0; i < size; i++) path[i] = parent->path[i];
  if (number != PBW_NO_INDEX) path[size++] = number;
  if (index != PBW_NO_INDEX) path[size++] = index;
  *location = (pbw_ir_location){
      .path = path,
      .path_size = size,
      .span = {token->line, token->column, token->line, token->end_column},
  };
  *p->last_location = location;
  p->last_location = &location->next;
  return location;
}

pbw_ir_location* pbw_parse_span(pbw_parser* p, const pbw_ir_location* parent, int32_t number,
                                int64_t index, const pbw_lexeme* first, const pbw_lexeme* last) {
  pbw_ir_location* location = pbw_parse_begin(p, parent, number, index);
  if (!location) return NULL;
  location->span[0] = first->line;
  location->span[1] = first->column;
  location->span[2] = last->line;
  location->span[3] = last->end_column;
  return location;
}

bool pbw_parse_take_end(pbw_parser* p, char symbol, pbw_ir_location* location) {
  if (!p->lexer.tracks_lines) return pbw_lex_take(&p->lexer, symbol);
  if (p->lexer.token.symbol != symbol) return false;
  pbw_compiler* c = p->compiler;
  pbw_ir_comments before = p->upcoming;
  pbw_ir_comments after = {0};
  pbw_lex_next_with_comments(&p->lexer, &after);
  p->upcoming = after;
  before.trailing = after.trailing;
  if (location) {
    if (before.leading.size || before.trailing.size || before.detached.count) {
      *(location->comments = PBW_IR_NEW(c, pbw_ir_comments)) = before;
    }
  } else if (symbol == ';') {
    // Detached comments wait across an empty statement for the next declaration.
    for (size_t i = 0; i < after.detached.count; i++) {
      *PBW_IR_PUSH(c, &c->arena, &before.detached) = after.detached.items[i];
    }
    p->upcoming.detached = before.detached;
  }
  return true;
}

bool pbw_parse_finish(pbw_parser* p, pbw_ir_location* location) {
  if (!pbw_parse_take_end(p, ';', location)) return pbw_lex_expected(&p->lexer, "\";\"");
  pbw_parse_end(p, location);
  return true;
}

bool pbw_parse_name(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                    const char* what) {
  pbw_parse_mark(p, location, PBW_D_NAME);
  node->at = pbw_lex_offset(&p->lexer);
  return pbw_lex_word(&p->lexer, &node->name, what);
}

void pbw_parse_skip_statement(pbw_parser* p) {
  const pbw_lexeme* token = &p->lexer.token;
  for (size_t depth = 0; token->kind != PBW_LEXEME_END && (depth || token->symbol != '}');) {
    char symbol = token->symbol;
    pbw_lex_next(&p->lexer);
    if (symbol == '{') depth++;
    if (symbol == '}') depth--;
    if (!depth && (symbol == ';' || symbol == '}')) return;
  }
}

bool pbw_parse_block(pbw_parser* p, pbw_parse_statement* statement, void* context,
                     pbw_ir_location* location) {
  uint32_t open_at = pbw_lex_offset(&p->lexer);
  if (!pbw_parse_take_end(p, '{', location)) return pbw_lex_expected(&p->lexer, "\"{\"");
  while (!pbw_parse_take_end(p, '}', NULL)) {
    if (p->lexer.token.kind == PBW_LEXEME_END) {
      pbw_lex_expected(&p->lexer, "\"}\"");
      pbw_note(p->compiler->error, &p->file->text, open_at, "this brace is not closed");
      return false;
    }
    if (statement(p, context, location)) continue;
    pbw_parse_skip_statement(p);
    // The error is enough: every open block would only add that it is not closed.
    if (p->lexer.token.kind == PBW_LEXEME_END) return false;
  }
  pbw_parse_end(p, location);
  return true;
}
