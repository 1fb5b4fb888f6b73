#include "engine/revise/outline.h"

#include "engine/base/utf8.h"
#include "engine/format/json/parse.h"
#include "engine/format/text/parse.h"
#include "engine/revise/brackets.h"

PBW_INLINE const char* skip_space(const pbw_outline* self, const char* at) {
  if (at < self->end && (uint8_t)*at <= ' ') at = pbw_skip_layout(at, self->end);
  bool is_token = at < self->end && (uint8_t)*at > ' ' && *at != '#';
  return PBW_LIKELY(is_token) ? at : pbw_skip_comments(at, self->end);
}

// ---- JSON and the text format ----

static pbw_node node_at(const char* at) {
  uint8_t kind = *at == '{' || *at == '<' ? PBW_YAML_MAPPING
                 : *at == '['             ? PBW_YAML_SEQUENCE
                                          : PBW_YAML_SCALAR;
  return (pbw_node){.kind = kind, .start = at};
}

static const char* scalar_end(const pbw_outline* self, const char* at) {
  const char* end = at;
  if (pbw_is_quote(*at)) {
    // In the text format, strings in a row are one.
    for (; at < self->end && pbw_is_quote(*at); at = skip_space(self, end))
      end = pbw_quoted_end(at, self->end);
    return end;
  }
  if (*at == '-') end = skip_space(self, at + 1);
  bool is_number = !pbw_is_letter(*end);
  while (end < self->end && (pbw_is_word(*end) || (is_number && *end == '.') ||
                             (is_number && (*end == '-' || *end == '+')))) {
    end++;
  }
  return end;
}

void pbw_node_pass(const pbw_outline* self, pbw_node* node) {
  if (node->end) return;
  node->end = node->is_bare                   ? self->end
              : node->kind == PBW_YAML_SCALAR ? scalar_end(self, node->start)
                                              : pbw_bracketed_end(node->start, self->end);
}

// An extension's name or an Any's URL may have spaces and comments in it.
static pbw_status read_bracketed_key(const pbw_outline* self, pbw_part* part) {
  PBW_VECTOR(char) name = {0};
  for (const char* at = part->start;; at = skip_space(self, at + 1)) {
    char* copy = PBW_PUSH(self->scratch, &name);
    if (!copy) return pbw_fail_budget(self->error, self->scratch->budget);
    part->label_end = at + 1;
    if ((*copy = *at) == ']') break;
  }
  part->key = (pbw_bytes){name.items, name.count};
  return PBW_OK;
}

static pbw_status read_key(const pbw_outline* self, pbw_part* part) {
  const char* at = part->key_at = part->start;
  if (*at == '[') return read_bracketed_key(self, part);
  if (*at != '"') {
    part->label_end = pbw_text_word_end(at, self->end);
    part->key = pbw_between(at, part->label_end);
    return PBW_OK;
  }
  pbw_json_lexer lexer = {at, self->end, &self->text, self->scratch, self->error};
  PBW_TRY(pbw_json_read_string(&lexer, &part->key));
  part->label_end = lexer.at;
  return PBW_OK;
}

static pbw_status next_in_brackets(const pbw_outline* self, pbw_parts* parts, pbw_part* part) {
  const char* at = part->label_end = part->start = skip_space(self, parts->at);
  if (at == self->end || *at == '}' || *at == ']' || *at == '>') {
    parts->container->end = at + (at < self->end);
    return PBW_END;
  }
  if (parts->container->kind == PBW_YAML_MAPPING) {
    PBW_TRY(read_key(self, part));
    at = skip_space(self, part->label_end);
    if (*at == ':') at = skip_space(self, at + 1);
  }
  part->value = node_at(at);
  return PBW_OK;
}

// ---- YAML ----

static void set_yaml_value(pbw_part* part, const pbw_yaml_node* value) {
  pbw_node* node = &part->value;
  *node = (pbw_node){value->kind, false, value->start, value->end, value};
  if (value->properties_end) part->label_end = value->properties_end;
  if (value->outer == value->end) node->start = node->end = part->label_end;
  if (!pbw_node_is_container(node)) return;
  node->is_bare = value->is_block;
  // A pair alone in brackets, as in "[a: b]", has no room for another.
  if (value->kind == PBW_YAML_MAPPING && !value->is_block && *value->start != '{')
    node->kind = PBW_YAML_ALIAS;
}

static pbw_status next_in_yaml(const pbw_outline* self, pbw_parts* parts, pbw_part* part) {
  const pbw_yaml_node* value = parts->next;
  const pbw_node* container = parts->container;
  if (!value) return PBW_END;
  part->start = skip_space(self, PBW_MAX(parts->at, container->start));
  part->label_end = part->start + container->is_bare;
  if (container->kind == PBW_YAML_MAPPING) {
    part->key_at = value->outer;
    part->key = pbw_yaml_resolve(value)->value;
    part->is_merge = pbw_yaml_is_merge(value);
    const char* colon = skip_space(self, value->end);
    part->label_end = colon < self->end && *colon == ':' ? colon + 1 : value->end;
    value = value->next;
  }
  set_yaml_value(part, value);
  parts->next = value->next;
  return PBW_OK;
}

// ---- All three ----

pbw_status pbw_outline_open(pbw_outline* self, const pbw_read_options* options, pbw_arena* arena,
                            pbw_part* root) {
  size_t start;
  PBW_TRY((self->format == PBW_FORMAT_TEXT ? pbw_text_format_start : pbw_text_start)(
      &self->text, &start, self->error));
  const char* begin = self->begin = self->text.data + start;
  self->end = self->text.data + self->text.size;
  *root = (pbw_part){.floor = begin,
                     .label_end = begin,
                     .value = {.kind = PBW_YAML_MAPPING, .is_bare = true, .start = begin}};
  if (self->format == PBW_FORMAT_JSON) root->value = node_at(skip_space(self, begin));
  if (self->format == PBW_FORMAT_YAML) {
    const pbw_yaml_node* document;
    PBW_TRY(pbw_yaml_load(&self->text, options, arena, &document, self->error));
    root->value.start = root->value.end = self->end;
    if (document) set_yaml_value(root, document);
  }
  root->start = root->value.start;
  return PBW_OK;
}

pbw_parts pbw_parts_of(pbw_part* owner) {
  pbw_node* node = &owner->value;
  return (pbw_parts){node, node->is_bare ? owner->label_end : node->start + 1,
                     node->yaml ? node->yaml->first : NULL};
}

pbw_status pbw_parts_next(const pbw_outline* self, pbw_parts* parts, pbw_part* part) {
  part->floor = parts->at;
  part->key_at = NULL;
  part->key = (pbw_bytes){0};
  part->is_merge = false;
  return (self->format == PBW_FORMAT_YAML ? next_in_yaml : next_in_brackets)(self, parts, part);
}

void pbw_parts_close(const pbw_outline* self, pbw_parts* parts, pbw_part* part) {
  pbw_node_pass(self, &part->value);
  part->end = part->value.end;
  part->separator = 0;
  const char* next = skip_space(self, part->end);
  if (next < self->end && (*next == ',' || *next == ';') &&
      !pbw_node_is_block(self, parts->container)) {
    part->separator = *next;
    part->end = next + 1;
  }
  parts->at = part->end;
}

const pbw_field* pbw_outline_find_field(const pbw_outline* self, const pbw_type* type,
                                        pbw_bytes key) {
  return (self->format == PBW_FORMAT_TEXT ? pbw_text_find_field : pbw_json_find_field)(type, key);
}

// ---- Lines ----

const char* pbw_line_start_before(const pbw_outline* self, const char* at) {
  while (at > self->begin && pbw_is_blank(at[-1])) at--;
  return at == self->begin || at[-1] == '\n' ? at : NULL;
}

const char* pbw_line_end_after(const pbw_outline* self, const char* at) {
  while (at < self->end && pbw_is_blank(*at)) at++;
  if (at < self->end && *at == '#') {
    const char* newline = memchr(at, '\n', (size_t)(self->end - at));
    return newline ? newline - (newline[-1] == '\r') : self->end;
  }
  bool is_crlf = self->end - at > 1 && at[0] == '\r' && at[1] == '\n';
  return at == self->end || *at == '\n' || is_crlf ? at : NULL;
}

pbw_bytes pbw_line_before(const pbw_outline* self, const char* at) {
  const char* newline = memrchr(self->begin, '\n', (size_t)(at - self->begin));
  return pbw_between(newline ? newline + 1 : self->begin, at);
}

pbw_bytes pbw_indentation_at(const pbw_outline* self, const char* at) {
  const char* start = pbw_line_before(self, at).data;
  const char* end = start;
  while (end < at && pbw_is_blank(*end)) end++;
  return pbw_between(start, end);
}
