#include "engine/format/yaml/writer.h"

#include "engine/base/quote.h"
#include "engine/format/json/lexer.h"
#include "engine/format/yaml/scalars.h"

// YAML looks only 1,024 characters ahead for a colon, and a byte may take six.
enum { kLongestSimpleKey = 160 };

typedef struct restyler {
  pbw_json_lexer lexer;
  pbw_out* out;
  const pbw_style* style;
} restyler;

// In each function, `depth` is the indentation of the line that the value starts on.

// ---- Scalars ----

static void write_string(pbw_out* out, pbw_bytes text, const pbw_style* style, char quote,
                         bool is_in_flow) {
  if (style->is_json) {
    pbw_out_json_string(out, text.data, text.size);
  } else {
    pbw_yaml_write_string(out, text, quote, is_in_flow);
  }
}

static void write_key(pbw_out* out, pbw_bytes key, const pbw_style* style, bool is_in_flow,
                      size_t depth) {
  bool is_explicit = !style->is_json && key.size > kLongestSimpleKey;
  if (is_explicit) pbw_out_string(out, "? ");
  write_string(out, key, style, style->quotes_keys ? '"' : 0, is_in_flow);
  if (is_explicit && !is_in_flow) pbw_style_break(out, style, depth);
  pbw_bytes colon = is_in_flow ? style->colon : pbw_bytes_of(":");
  pbw_out_write(out, colon.data, colon.size);
}

void pbw_restyle_key(pbw_out* out, pbw_bytes key, const pbw_style* style) {
  write_key(out, key, style, style->is_flow, 0);
}

static void write_literal(restyler* self, pbw_bytes text, size_t depth) {
  bool ends_line = text.data[text.size - 1] == '\n';
  pbw_out_string(self->out, ends_line ? "|" : "|-");
  pbw_out_write(self->out, self->style->after_literal_mark.data,
                self->style->after_literal_mark.size);
  const char* end = text.data + text.size - ends_line;
  for (const char* at = text.data; at < end;) {
    const char* stop = memchr(at, '\n', (size_t)(end - at));
    if (!stop) stop = end;
    if (stop == at) {
      pbw_out_string(self->out, self->style->uses_crlf ? "\r\n" : "\n");
    } else {
      pbw_style_break(self->out, self->style, depth + self->style->indent);
      pbw_out_write(self->out, at, (size_t)(stop - at));
    }
    at = stop + (stop < end);
  }
}

static pbw_status write_scalar(restyler* self, bool is_in_flow, size_t depth) {
  pbw_json_lexer* lexer = &self->lexer;
  const pbw_style* style = self->style;
  int first = pbw_json_peek(lexer);
  pbw_bytes text = {lexer->at, 0};
  if (first == '"') {
    pbw_mark mark = pbw_arena_mark(lexer->arena);
    PBW_TRY(pbw_json_read_string(lexer, &text));
    if (style->allows_literals && !is_in_flow && pbw_yaml_suits_literal(text)) {
      write_literal(self, text, depth);
    } else {
      write_string(self->out, text, style, style->quote, is_in_flow);
    }
    pbw_arena_release(lexer->arena, mark);
    return PBW_OK;
  }
  PBW_TRY(pbw_json_skip_value(lexer, 0, 1));
  text.size = (size_t)(lexer->at - text.data);
  if (style->is_json || first > '9') {
    pbw_out_write(self->out, text.data, text.size);
  } else {
    pbw_yaml_write_number(self->out, text);
  }
  return PBW_OK;
}

// ---- Collections ----

static pbw_status copy_key(restyler* self, bool is_in_flow, size_t depth) {
  pbw_mark mark = pbw_arena_mark(self->lexer.arena);
  pbw_bytes key;
  PBW_TRY(pbw_json_read_key(&self->lexer, &key));
  write_key(self->out, key, self->style, is_in_flow, depth);
  pbw_arena_release(self->lexer.arena, mark);
  return PBW_OK;
}

static bool opens(int token) { return token == '{' || token == '['; }

// Of the collection that comes next.
static bool is_for_one_line(const restyler* self) {
  pbw_json_lexer ahead = self->lexer;
  bool is_block = *ahead.at++ == '{';
  int first = pbw_json_peek(&ahead);
  if (first == '}' || first == ']') return true;
  return is_block ? self->style->inlines_blocks : self->style->inlines_lists && !opens(first);
}

static pbw_status write_flow(restyler* self, bool is_inline, size_t depth) {
  pbw_json_lexer* lexer = &self->lexer;
  const pbw_style* style = self->style;
  int opener = pbw_json_peek(lexer);
  if (!opens(opener)) return write_scalar(self, true, depth);
  is_inline = is_inline || is_for_one_line(self);
  char closer = opener == '{' ? '}' : ']';
  bool pads = opener == '{' ? style->pads_blocks : style->pads_lists;
  pbw_out_char(self->out, *lexer->at++);
  size_t count = 0;
  for (pbw_status status; (status = pbw_json_next(lexer, closer, !count)) != PBW_END; count++) {
    PBW_TRY(status);
    if (count) pbw_out_char(self->out, ',');
    if (is_inline) pbw_out_fill(self->out, ' ', count ? !style->is_tight : pads);
    if (!is_inline) pbw_style_break(self->out, style, depth + style->indent);
    if (opener == '{') PBW_TRY(copy_key(self, true, depth));
    PBW_TRY(write_flow(self, is_inline, depth + style->indent));
  }
  if (is_inline) pbw_out_fill(self->out, ' ', count && pads);
  if (!is_inline) pbw_style_break(self->out, style, depth);
  pbw_out_char(self->out, closer);
  return PBW_OK;
}

static pbw_status write_block(restyler* self, pbw_yaml_place place, size_t depth) {
  pbw_json_lexer* lexer = &self->lexer;
  const pbw_style* style = self->style;
  int opener = pbw_json_peek(lexer);
  bool has_lines = opens(opener) && !is_for_one_line(self);
  if (has_lines && place == PBW_YAML_AFTER_COLON) {
    depth += opener == '{' || style->indents_lists ? style->indent : 0;
    pbw_style_break(self->out, style, depth);
  } else if (place != PBW_YAML_ALONE) {
    pbw_out_char(self->out, ' ');
    depth += has_lines ? strlen("- ") : 0;
  }
  if (!has_lines)
    return opens(opener) ? write_flow(self, true, depth) : write_scalar(self, false, depth);
  lexer->at++;
  for (bool is_first = true; !self->out->failure; is_first = false) {
    pbw_status status = pbw_json_next(lexer, opener == '{' ? '}' : ']', is_first);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (!is_first) pbw_style_break(self->out, style, depth);
    if (opener == '{') PBW_TRY(copy_key(self, false, depth));
    if (opener == '[') pbw_out_char(self->out, '-');
    PBW_TRY(write_block(self, opener == '{' ? PBW_YAML_AFTER_COLON : PBW_YAML_AFTER_DASH, depth));
  }
  return PBW_END;
}

pbw_status pbw_restyle_json(pbw_out* out, pbw_bytes json, const pbw_style* style,
                            pbw_yaml_place place, pbw_budget* budget, pbw_error** error) {
  pbw_arena scratch;
  pbw_arena_init(&scratch, budget);
  pbw_text text = {.data = json.data, .size = json.size};
  restyler self = {{json.data, json.data + json.size, &text, &scratch, error}, out, style};
  pbw_status status =
      style->is_flow ? write_flow(&self, style->is_inline, 0) : write_block(&self, place, 0);
  pbw_arena_free(&scratch);
  // The failure of `out` that ended it early is for its owner to report.
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_json_to_yaml(pbw_out* out, pbw_bytes json, size_t indent, pbw_budget* budget,
                            pbw_error** error) {
  pbw_style style = pbw_usual_style();
  style.allows_literals = true;
  if (indent) style.indent = indent;
  PBW_TRY(pbw_restyle_json(out, json, &style, PBW_YAML_ALONE, budget, error));
  pbw_out_char(out, '\n');
  return PBW_OK;
}
