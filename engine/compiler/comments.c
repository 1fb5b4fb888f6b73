// Decides which declaration each comment belongs to, by the rules that SourceCodeInfo documents.
// The lexer has already checked the gap between two tokens; this reads it again.
#include "engine/compiler/buffer.h"
#include "engine/compiler/lexer.h"

typedef struct gap {
  pbw_compiler* compiler;
  const char* at;
  const char* end;
  pbw_ir_comments* comments;
  pbw_ir_buffer text;  // Of the open comment: one block, or adjacent line comments.
  bool is_open;
  bool is_block;
  bool may_trail;
  size_t closed_count;
} gap;

static void detach(gap* g, pbw_bytes text) {
  *PBW_IR_PUSH(g->compiler, &g->compiler->arena, &g->comments->detached) = text;
}

static void close_comment(gap* g) {
  if (!g->is_open) return;
  if (g->may_trail) {
    g->comments->trailing = pbw_ir_bytes(&g->text);
  } else {
    detach(g, pbw_ir_bytes(&g->text));
  }
  g->text = (pbw_ir_buffer){0};
  g->is_open = g->may_trail = false;
  g->closed_count++;
}

static void skip_spaces(gap* g) {
  while (g->at < g->end && *g->at != '\n' && pbw_is_space(*g->at)) g->at++;
}

static bool take(gap* g, char c) {
  if (g->at == g->end || *g->at != c) return false;
  g->at++;
  return true;
}

// Copies up to `end`, or through the first newline before it.
static void copy_line(gap* g, const char* end) {
  const char* newline = memchr(g->at, '\n', (size_t)(end - g->at));
  if (newline) end = newline + 1;
  pbw_ir_put(g->compiler, &g->text, (pbw_bytes){g->at, (size_t)(end - g->at)});
  g->at = end;
}

// Later lines lose their indentation and a leading star.
static void read_block(gap* g) {
  const char* close = memmem(g->at, (size_t)(g->end - g->at), "*/", 2);
  if (!close) close = g->end;
  for (copy_line(g, close); g->at < close; copy_line(g, close)) {
    skip_spaces(g);
    if (g->at < close) take(g, '*');
  }
  g->at = close == g->end ? close : close + 2;
}

// Reads one comment. After a block, the rest of its line is not a blank line.
static bool read_comment(gap* g) {
  skip_spaces(g);
  if (!take(g, '/')) return false;
  bool is_block = *g->at++ == '*';
  if (is_block || g->is_block) close_comment(g);
  g->is_open = true;
  g->is_block = is_block;
  if (is_block) {
    read_block(g);
    skip_spaces(g);
    take(g, '\n');
  } else {
    copy_line(g, g->end);
  }
  return true;
}

void pbw_lex_next_with_comments(pbw_proto_lexer* lexer, pbw_ir_comments* comments) {
  bool is_start = !lexer->token.text.size;
  gap g = {lexer->compiler, lexer->at, .comments = comments, .may_trail = !is_start};
  pbw_lex_next(lexer);
  const pbw_lexeme* token = &lexer->token;
  g.end = token->text.data;

  // From here to the token, no newline means that a comment could belong to either side.
  const char* same_line_from = g.at;
  if (!is_start) {
    if (read_comment(&g)) {
      if (g.at[-1] != '\n') same_line_from = g.at;
      close_comment(&g);
    } else if (!take(&g, '\n')) {
      return;
    }
  }
  for (;;) {
    if (read_comment(&g)) continue;
    if (!take(&g, '\n')) break;
    close_comment(&g);
    g.may_trail = false;
  }

  if (token->kind == PBW_LEXEME_END || (token->symbol && strchr("}])", token->symbol))) {
    close_comment(&g);
  }
  bool is_ambiguous = !is_start && token->kind != PBW_LEXEME_END &&
                      !memchr(same_line_from, '\n', (size_t)(g.end - same_line_from));
  if (is_ambiguous && g.closed_count + g.is_open == 1) {
    if (g.closed_count > comments->detached.count) detach(&g, comments->trailing);
    comments->trailing = (pbw_bytes){0};
    close_comment(&g);
  }
  comments->leading = pbw_ir_bytes(&g.text);
}
