#include "engine/base/utf8.h"
#include "engine/format/text/parse.h"

typedef pbw_text_parser parser;

static const char* line_end(const char* at, const char* end) {
  const char* newline = memchr(at, '\n', (size_t)(end - at));
  return newline ? newline : end;
}

size_t pbw_debug_marker_end(pbw_bytes text) {
  static const char kMarker[] = "goo.gle/debug";  // And then "only", "str" or "proto".
  size_t start = text.size >= 3 && memcmp(text.data, PBW_UTF8_BOM, 3) == 0 ? 3 : 0;
  while (start < text.size && pbw_is_space(text.data[start])) start++;
  if (text.size - start < strlen(kMarker) ||
      memcmp(text.data + start, kMarker, strlen(kMarker)) != 0)
    return 0;
  return (size_t)(pbw_skip_word(text.data + start + strlen(kMarker), text.data + text.size) -
                  text.data);
}

pbw_status pbw_text_format_start(const pbw_text* text, size_t* start, pbw_error** error) {
  PBW_TRY(pbw_text_start(text, start, error));
  size_t marker_end = pbw_debug_marker_end((pbw_bytes){text->data, text->size});
  *start = PBW_MAX(*start, marker_end);
  return pbw_check_line_ends(text, "#", error);
}

int pbw_text_skip_space(parser* self) {
  const char* end = self->state.end;
  while (self->at < end) {
    if (*self->at == '#') {
      self->at = line_end(self->at, end);
    } else if (pbw_is_space(*self->at)) {
      self->at = pbw_skip_layout(self->at + 1, end);
    } else {
      return (uint8_t)*self->at;
    }
  }
  return PBW_TEXT_END;
}

pbw_status pbw_text_fail_value(parser* self, const char* what, const pbw_field* field) {
  const char* advice = pbw_text_peek(self) == '/' ? "a comment starts with \"#\"" : NULL;
  return pbw_fail_expected(self->state.error, self->state.text, self->at, what, field, advice);
}

pbw_status pbw_text_fail_field_name(parser* self, int closer, const char* opening) {
  if (closer == PBW_TEXT_END) return pbw_text_fail_value(self, "a field name", NULL);
  pbw_status status = pbw_text_fail_value(
      self, closer == '}' ? "a field name or \"}\"" : "a field name or \">\"", NULL);
  const pbw_text* text = self->state.text;
  if (self->at == self->state.end) {
    pbw_note(self->state.error, text, (size_t)(opening - text->data), "this is never closed");
  }
  return status;
}

bool pbw_text_is_url_character(const char* at, const char* end) {
  if (*at == '%') return end - at > 2 && pbw_is_hex(at[1]) && pbw_is_hex(at[2]);
  return pbw_is_word(*at) || (*at && strchr("./-~!$&()*+,;=", *at));
}

pbw_status pbw_text_read_bracketed(parser* self, pbw_bytes* name) {
  PBW_VECTOR(char) text = {0};
  for (int next = '[';; next = pbw_text_peek(self)) {
    bool is_valid = !text.count || next == ']' ||
                    (next != PBW_TEXT_END && pbw_text_is_url_character(self->at, self->state.end));
    if (!is_valid) return pbw_text_fail_value(self, "\"]\"", NULL);
    char* copy = PBW_PUSH(&self->state.scratch, &text);
    if (!copy) return pbw_parse_state_fail_memory(&self->state);
    *copy = *self->at++;
    if (next == ']') break;
  }
  *name = (pbw_bytes){text.items, text.count};
  return PBW_OK;
}

// In a literal that was scanned: the first \u or \U that names no character, or NULL. The format's
// specification refuses these, even a pair of surrogates, although .proto files may have them.
static const char* find_non_character(const char* at, const char* end) {
  for (; (at = memchr(at, '\\', (size_t)(end - at))) != NULL; at += 2) {
    if (pbw_to_lower(at[1]) != 'u') continue;
    uint32_t code = 0;
    for (int i = 0; i < (at[1] == 'u' ? 4 : 8); i++) code = code * 16 + pbw_hex_value(at[2 + i]);
    if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return at;
  }
  return NULL;
}

pbw_status pbw_text_append_strings(parser* self) {
  pbw_parse_state* state = &self->state;
  while (pbw_is_quote(pbw_text_peek(self))) {
    pbw_literal literal = pbw_scan_string(self->at, state->end);
    if (literal.fault) {
      return pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, literal.end, "%s", literal.fault);
    }
    const char* fault = literal.has_escapes ? find_non_character(self->at, literal.end) : NULL;
    if (fault) {
      return pbw_parse_state_fail(
          state, PBW_ERROR_SYNTAX, fault,
          "this escape names no character; past U+FFFF, write one \\U escape");
    }
    char* to = pbw_builder_reserve(&state->builder, (size_t)(literal.end - self->at));
    if (!to) return pbw_parse_state_fail_memory(state);
    state->builder.out->at = pbw_string_value(to, self->at + 1, literal.end - 1);
    self->at = literal.end;
  }
  return PBW_OK;
}

pbw_status pbw_text_read_number(parser* self, const char* what, const pbw_field* field,
                                pbw_bytes* number, bool* is_float) {
  const char* end = self->state.end;
  bool has_point = pbw_text_peek(self) == '.';
  if (end - self->at <= has_point || !pbw_is_digit(self->at[has_point])) {
    return pbw_text_fail_value(self, what, field);
  }
  pbw_literal literal = pbw_scan_number(self->at, end, true);
  if (literal.fault) {
    return pbw_parse_state_fail(&self->state, PBW_ERROR_SYNTAX, literal.end, "%s", literal.fault);
  }
  *number = (pbw_bytes){self->at, (size_t)(literal.end - self->at)};
  *is_float = literal.is_float;
  self->at = literal.end;
  return PBW_OK;
}

// ---- Comments ----

static const char* skip_blanks(const char* at, const char* end) {
  while (at < end && pbw_is_space(*at)) at++;
  return at;
}

// `at` to `end` is a comment without its "#".
static void read_header_line(const char* at, const char* end, const char* name, pbw_bytes* value) {
  size_t size = strlen(name);
  at = skip_blanks(at, end);
  if ((size_t)(end - at) < size || memcmp(at, name, size) != 0) return;
  at = skip_blanks(at + size, end);
  if (at == end || *at != ':') return;
  at = skip_blanks(at + 1, end);
  while (end > at && pbw_is_space(end[-1])) end--;
  *value = (pbw_bytes){at, (size_t)(end - at)};
}

static bool next_header_value(pbw_bytes* text, const char* name, pbw_bytes* value) {
  *value = (pbw_bytes){0};
  if (!text->size) return false;
  const char* end = text->data + text->size;
  const char* at = text->data + (text->size >= 3 && !memcmp(text->data, PBW_UTF8_BOM, 3) ? 3 : 0);
  while (!value->size && (at = skip_blanks(at, end)) < end && *at == '#') {
    const char* stop = line_end(at, end);
    read_header_line(at + 1, stop, name, value);
    at = stop;
  }
  *text = (pbw_bytes){at, (size_t)(end - at)};
  return value->size;
}

// The first of each name counts.
void pbw_read_text_header(pbw_bytes text, pbw_text_header* header) {
  next_header_value(&(pbw_bytes){text.data, text.size}, "proto-file", &header->proto_file);
  next_header_value(&text, "proto-message", &header->proto_message);
}

bool pbw_next_header_import(pbw_bytes* text, pbw_bytes* path) {
  return next_header_value(text, "proto-import", path);
}

bool pbw_text_has_comments(pbw_bytes text) {
  char quote = 0;
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    if (quote) {
      i += c == '\\';
      if (c == quote) quote = 0;
    } else if (c == '#') {
      return true;
    } else if (pbw_is_quote(c)) {
      quote = c;
    }
  }
  return false;
}
