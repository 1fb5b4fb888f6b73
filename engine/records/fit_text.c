#include "engine/records/fit.h"

enum { kDeepest = 32, kLongestSample = 64 << 10 };

// One level of brackets.
typedef struct level {
  const pbw_type* type;    // NULL inside what cannot be judged.
  const pbw_field* field;  // The one whose value comes next.
  bool is_map;             // In JSON: its names are keys, and `field` stays the map's value.
} level;

typedef struct walk {
  pbw_fit* fit;
  const char* at;
  const char* end;
  bool is_json;
  int depth;
  int allowance;
  level levels[kDeepest];
} walk;

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// The first character of the next token, or NUL.
static char peek(walk* self) {
  for (bool in_comment = false; self->at < self->end; self->at++) {
    char c = *self->at;
    in_comment = c != '\n' && (in_comment || c == '#');
    if (!in_comment && (uint8_t)c > ' ') return c;
  }
  return '\0';
}

static pbw_bytes read_quoted(walk* self, char quote) {
  const char* start = self->at;
  for (bool is_escaped = false; self->at < self->end && (is_escaped || *self->at != quote);
       self->at++) {
    is_escaped = !is_escaped && *self->at == '\\';
  }
  pbw_bytes content = {start, (size_t)(self->at - start)};
  if (self->at < self->end) self->at++;
  return content;
}

static pbw_bytes read_word(walk* self) {
  const char* start = self->at - 1;
  while (self->at < self->end && is_word_character(*self->at)) self->at++;
  return (pbw_bytes){start, (size_t)(self->at - start)};
}

static const pbw_field* find_field(const walk* self, const pbw_type* type, pbw_bytes name) {
  for (uint32_t i = 0; i < type->field_count; i++) {
    const pbw_field* field = &type->fields[i];
    if (pbw_bytes_equal(name, field->name) ||
        pbw_bytes_equal(name, self->is_json ? field->json_name : field->text_name)) {
      return field;
    }
  }
  return NULL;
}

static level* current(walk* self) {
  return self->depth < kDeepest ? &self->levels[self->depth] : NULL;
}

// The text format needs no colon before a list of messages. A value and then an extension's name
// start alike.
static bool starts_list_of_messages(walk* self) {
  const char* bracket = self->at++;
  char next = peek(self);
  self->at = bracket;
  return next == '{' || next == '<' || next == ']';
}

// Judges a word or a string if it is followed as a field's name is.
static void fit_name(walk* self, pbw_bytes name) {
  char next = peek(self);
  level* here = current(self);
  bool is_name = next == ':' || next == '{' || next == '<' ||
                 (next == '[' && !self->is_json && starts_list_of_messages(self));
  if (!is_name || !here || !here->type || here->is_map) return;
  here->field = find_field(self, here->type, name);
  self->allowance--;
  if (!here->field) {
    // Unlike a number on the wire, a name that the type lacks cannot be read.
    self->fit->wrong += !(name.size && name.data[0] >= '0' && name.data[0] <= '9');
    return;
  }
  // A name says more than a number does.
  self->fit->known += 2;
  if (self->depth == self->is_json) self->fit->seen |= pbw_fit_bit(here->field);
}

static void enter(walk* self, const pbw_type* root) {
  const level* outer = current(self);
  const pbw_field* field = outer ? outer->field : NULL;
  self->depth++;
  level* inner = current(self);
  if (!inner) return;
  *inner = (level){.type = field ? field->message : NULL};
  if (field && !field->message) self->fit->wrong++;
  if (!self->is_json) return;
  if (self->depth == 1) inner->type = root;
  if (field && field->kind == PBW_KIND_MAP)
    *inner = (level){field->message, pbw_map_value(field), true};
  if (inner->type && inner->type->well_known) inner->type = NULL;
}

void pbw_fit_text(pbw_fit* fit, const pbw_type* type, pbw_bytes text, pbw_format format) {
  walk self = {.fit = fit,
               .at = text.data,
               .end = text.data + PBW_MIN(text.size, (size_t)kLongestSample),
               .is_json = format == PBW_FORMAT_JSON,
               .allowance = PBW_FIT_ALLOWANCE};
  if (!self.is_json) self.levels[0].type = type;
  for (char c; self.allowance > 0 && (c = peek(&self));) {
    self.at++;
    if (c == '"' || c == '\'') {
      pbw_bytes string = read_quoted(&self, c);
      if (self.is_json) fit_name(&self, string);
    } else if (is_word_character(c)) {
      pbw_bytes word = read_word(&self);
      if (!self.is_json) fit_name(&self, word);
    } else if (c == '{' || c == '<') {
      enter(&self, type);
    } else if ((c == '}' || c == '>') && self.depth) {
      self.depth--;
    } else if (c == ']' && !self.is_json && current(&self)) {
      current(&self)->field = NULL;  // It may have closed an extension's name.
    }
  }
  fit->is_cut |= self.at == text.data + text.size && self.depth;
  if (self.at == text.data + text.size && !self.depth) fit->seen_up_to = UINT32_MAX;
}
