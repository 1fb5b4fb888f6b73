#include "engine/format/yaml/document.h"

#include <inttypes.h>

#include "engine/base/pace.h"
#include "engine/base/utf8.h"
#include "engine/format/json/parse.h"
#include "engine/lex/chars.h"
#include "yaml.h"

typedef pbw_yaml_node node;

enum {
  kHeadStart = 2 << 20,  // Added to the size of the text, as for compression.
  kNodeWeight = 64,      // About what reading a node costs, in bytes.
};

// Of a node with its aliases expanded.
typedef struct extent {
  uint64_t weight;
  uint64_t height;
} extent;

typedef struct anchor {
  node* target;
  extent size;
} anchor;

typedef struct loader {
  const pbw_text* text;
  const char* begin;  // After any byte-order mark.
  const char* end;
  // libyaml counts characters. This one is at that address, and both follow its marks.
  size_t index;
  const char* at;
  yaml_parser_t parser;
  yaml_event_t event;
  pbw_table anchors;
  pbw_pace pace;
  uint64_t max_depth;
  uint64_t max_expansion;
  uint64_t expanded;  // The weight of all aliases so far.
  pbw_arena* arena;
  pbw_error** error;
} loader;

// ---- Places ----

static bool is_continuation(char c) { return (c & 0xC0) == 0x80; }

static const char* address_of(loader* self, yaml_mark_t mark) {
  for (; self->index < mark.index && self->at < self->end; self->index++) {
    for (self->at++; self->at < self->end && is_continuation(*self->at);) self->at++;
  }
  for (; self->index > mark.index; self->index--) {
    for (self->at--; self->at > self->begin && is_continuation(*self->at);) self->at--;
  }
  return self->at;
}

static size_t offset_of(const pbw_text* text, const char* at) { return (size_t)(at - text->data); }

const char* pbw_skip_comments(const char* at, const char* end) {
  for (bool is_comment = false; at < end; at++) {
    is_comment = *at != '\n' && (is_comment || *at == '#');
    if (!is_comment && !pbw_is_space(*at)) break;
  }
  return at;
}

// Passes an anchor, a tag or both, but not `end`.
static const char* skip_properties(const char* at, const char* end, int count) {
  while (count--) {
    at = pbw_skip_comments(at, end);
    bool is_anchor = at < end && *at == '&';
    for (at += is_anchor; at < end && !pbw_is_space(*at); at++) {
      if (is_anchor && !pbw_is_word(*at) && *at != '-') break;
    }
  }
  return at;
}

// ---- Events ----

static pbw_status fail_syntax(loader* self) {
  const yaml_parser_t* parser = &self->parser;
  if (parser->error == YAML_MEMORY_ERROR || !parser->problem) return pbw_fail_memory(self->error);
  bool is_encoding = parser->error == YAML_READER_ERROR;
  const char* at = is_encoding ? PBW_MIN(self->begin + parser->problem_offset, self->end)
                               : address_of(self, parser->problem_mark);
  bool is_tab = !is_encoding && at < self->end && *at == '\t';
  pbw_status status =
      pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset_of(self->text, at), "%s",
                  is_tab ? "YAML is indented with spaces, and this is a tab" : parser->problem);
  if (parser->context && parser->context_mark.line != parser->problem_mark.line) {
    pbw_note(self->error, self->text, offset_of(self->text, address_of(self, parser->context_mark)),
             "%s", parser->context);
  }
  return status;
}

static pbw_status advance(loader* self) {
  yaml_event_delete(&self->event);
  // A few of its failures to allocate leave no event and no error.
  bool is_read = yaml_parser_parse(&self->parser, &self->event) && self->event.type;
  return is_read ? PBW_OK : fail_syntax(self);
}

static uint8_t classify_tag(const char* tag) {
  static const char* const kIdle[] = {YAML_NULL_TAG,  YAML_BOOL_TAG,      YAML_INT_TAG,
                                      YAML_FLOAT_TAG, YAML_TIMESTAMP_TAG, YAML_SEQ_TAG,
                                      YAML_MAP_TAG};
  if (!tag) return PBW_YAML_NO_TAG;
  for (size_t i = 0; i < PBW_COUNT(kIdle); i++) {
    if (strcmp(tag, kIdle[i]) == 0) return PBW_YAML_NO_TAG;
  }
  bool is_string = strcmp(tag, "!") == 0 || strcmp(tag, YAML_STR_TAG) == 0 ||
                   strcmp(tag, "tag:yaml.org,2002:binary") == 0;
  return is_string ? PBW_YAML_STRING_TAG : PBW_YAML_FOREIGN_TAG;
}

// ---- Nodes ----

static pbw_status load_node(loader* self, uint64_t depth, node** made, extent* size);

static pbw_status load_alias(loader* self, node* alias, extent* size) {
  const char* name = (const char*)self->event.data.alias.anchor;
  const anchor* named = pbw_table_find(&self->anchors, pbw_bytes_of(name));
  size_t offset = offset_of(self->text, alias->start);
  if (!named) {
    return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset,
                       "no whole value with the anchor \"&%.200s\" comes before this alias", name);
  }
  alias->kind = PBW_YAML_ALIAS;
  alias->first = named->target;
  named->target->has_users = true;
  *size = named->size;
  bool is_endless = __builtin_add_overflow(self->expanded, size->weight, &self->expanded);
  if (!is_endless && self->expanded / self->max_expansion <= self->text->size + kHeadStart)
    return PBW_OK;
  pbw_status status = pbw_fail_at(
      self->error, PBW_ERROR_LIMIT, self->text, offset,
      "the aliases expand to more than %" PRIu64 " times the document's size", self->max_expansion);
  return pbw_advise_limit(self->error, status, "max_expansion");
}

// libyaml's end of it takes in the blank lines that follow.
static void trim_block_scalar(node* scalar) {
  const char* header = scalar->start + 1;
  while (header < scalar->end && pbw_is_digit(*header)) header++;
  bool keeps_blank_lines = header < scalar->end && *header == '+';
  const char* limit = scalar->end;
  if (keeps_blank_lines) {
    const char* newline = memrchr(scalar->start, '\n', (size_t)(limit - scalar->start));
    if (newline && pbw_skip_comments(newline, limit) == limit)
      scalar->end = newline - (newline[-1] == '\r');
    return;
  }
  while (pbw_is_space(scalar->end[-1])) scalar->end--;
  while (scalar->end < limit && (*scalar->end == ' ' || *scalar->end == '\t')) scalar->end++;
}

static pbw_status load_scalar(loader* self, node* scalar, extent* size) {
  const yaml_event_t* event = &self->event;
  yaml_scalar_style_t style = event->data.scalar.style;
  pbw_bytes value = {(const char*)event->data.scalar.value, event->data.scalar.length};
  scalar->is_plain = style == YAML_PLAIN_SCALAR_STYLE && scalar->tag == PBW_YAML_NO_TAG;
  scalar->is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
  if (scalar->is_block) trim_block_scalar(scalar);
  size->weight += value.size;
  scalar->value = (pbw_bytes){scalar->start, (size_t)(scalar->end - scalar->start)};
  if (pbw_bytes_equal(scalar->value, value)) return PBW_OK;
  scalar->value = (pbw_bytes){pbw_arena_copy(self->arena, value.data, value.size), value.size};
  return scalar->value.data ? PBW_OK : pbw_fail_budget(self->error, self->arena->budget);
}

static pbw_status load_children(loader* self, uint64_t depth, node* parent, extent* size) {
  for (node** link = &parent->first;; link = &(*link)->next) {
    PBW_TRY(advance(self));
    yaml_event_type_t type = self->event.type;
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) break;
    extent child;
    PBW_TRY(load_node(self, depth + 1, link, &child));
    parent->end = (*link)->end;
    size->weight += child.weight;
    size->height = PBW_MAX(size->height, child.height + 1);
  }
  // A pair alone in brackets, as in "[a: b]", is a mapping with no braces.
  if (!parent->is_block && (!parent->first || parent->first->outer != parent->start) &&
      *parent->start != '?') {
    parent->end = address_of(self, self->event.end_mark);
  }
  return PBW_OK;
}

// Fills in what the first event of a node tells. `name` receives its anchor, or NULL.
static void begin_node(loader* self, node* made, const char** name) {
  const yaml_event_t* event = &self->event;
  const yaml_char_t *given_name = NULL, *tag = NULL;
  if (event->type == YAML_SCALAR_EVENT) {
    given_name = event->data.scalar.anchor;
    tag = event->data.scalar.tag;
  } else if (event->type == YAML_MAPPING_START_EVENT) {
    made->kind = PBW_YAML_MAPPING;
    made->is_block = event->data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE;
    given_name = event->data.mapping_start.anchor;
    tag = event->data.mapping_start.tag;
  } else if (event->type == YAML_SEQUENCE_START_EVENT) {
    made->kind = PBW_YAML_SEQUENCE;
    made->is_block = event->data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE;
    given_name = event->data.sequence_start.anchor;
    tag = event->data.sequence_start.tag;
  }
  *name = (const char*)given_name;
  made->tag = classify_tag((const char*)tag);
  made->outer = address_of(self, event->start_mark);
  made->end = address_of(self, event->end_mark);
  int count = (given_name != NULL) + (tag != NULL);
  if (count) made->properties_end = skip_properties(made->outer, made->end, count);
  made->start = count ? pbw_skip_comments(made->properties_end, made->end) : made->outer;
}

static pbw_status add_anchor(loader* self, const char* name, anchor named) {
  pbw_table_entry* entry = pbw_table_insert(&self->anchors, self->arena, pbw_bytes_of(name));
  if (!entry || !(entry->value = PBW_NEW(self->arena, anchor, 1)))
    return pbw_fail_budget(self->error, self->arena->budget);
  *(anchor*)entry->value = named;
  return PBW_OK;
}

// A message and a list of them are two levels here.
static pbw_status check_depth(loader* self, uint64_t depth, const node* deepest) {
  if (depth / 2 <= self->max_depth) return PBW_OK;
  return pbw_fail_depth(self->error, self->text, offset_of(self->text, deepest->outer), "YAML is",
                        self->max_depth);
}

// From its first event, which is the current one, through its last.
static pbw_status load_node(loader* self, uint64_t depth, node** made, extent* size) {
  *size = (extent){kNodeWeight, 0};
  PBW_TRY(pbw_pace_step(&self->pace, self->error));
  node* own = *made = PBW_NEW(self->arena, node, 1);
  if (!own) return pbw_fail_budget(self->error, self->arena->budget);
  const char* name;
  begin_node(self, own, &name);
  if (name && !(name = pbw_arena_copy(self->arena, name, strlen(name))))
    return pbw_fail_budget(self->error, self->arena->budget);
  if (self->event.type == YAML_ALIAS_EVENT) PBW_TRY(load_alias(self, own, size));
  PBW_TRY(check_depth(self, depth + size->height, own));
  if (own->kind == PBW_YAML_SCALAR) PBW_TRY(load_scalar(self, own, size));
  if (own->kind == PBW_YAML_MAPPING || own->kind == PBW_YAML_SEQUENCE)
    PBW_TRY(load_children(self, depth, own, size));
  return name ? add_anchor(self, name, (anchor){own, *size}) : PBW_OK;
}

static pbw_status load_documents(loader* self, const node** root) {
  PBW_TRY(advance(self));
  for (;;) {
    PBW_TRY(advance(self));
    if (self->event.type == YAML_STREAM_END_EVENT) return PBW_OK;
    size_t offset = offset_of(self->text, address_of(self, self->event.start_mark));
    node* next;
    PBW_TRY(advance(self));
    PBW_TRY(load_node(self, 0, &next, &(extent){0}));
    PBW_TRY(advance(self));
    if (next->outer == next->end) continue;
    if (*root) {
      pbw_status status = pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset,
                                      "a second document follows");
      return pbw_advise(self->error, status, "; for several, use {}", "framing", "documents");
    }
    *root = next;
  }
}

pbw_status pbw_yaml_load(const pbw_text* text, const pbw_read_options* options, pbw_arena* arena,
                         const pbw_yaml_node** root, pbw_error** error) {
  *root = NULL;
  size_t start;
  PBW_TRY(pbw_text_start(text, &start, error));
  loader self = {.text = text,
                 .begin = text->data + start,
                 .end = text->data + text->size,
                 .at = text->data + start,
                 .pace.poll = options->poll,
                 .max_depth = options->max_depth,
                 .max_expansion = options->max_expansion ? options->max_expansion
                                                         : pbw_default_limits().max_expansion,
                 .arena = arena,
                 .error = error};
  if (!yaml_parser_initialize(&self.parser)) return pbw_fail_memory(error);
  yaml_parser_set_encoding(&self.parser, YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(&self.parser, (const unsigned char*)self.begin, text->size - start);
  pbw_status status = load_documents(&self, root);
  yaml_event_delete(&self.event);
  yaml_parser_delete(&self.parser);
  return pbw_pace_conclude(&self.pace, status, error);
}

// ---- Comments ----

// Moves `*at` through the scalars of a node, unless a "#" comes between them.
static bool passes_comment(const node* value, const char** at) {
  if (value->kind != PBW_YAML_MAPPING && value->kind != PBW_YAML_SEQUENCE) {
    if (value->start > *at && memchr(*at, '#', (size_t)(value->start - *at))) return true;
    *at = value->end;
    size_t size = (size_t)(value->end - value->start);
    const char* header_end = value->is_block ? memchr(value->start, '\n', size) : NULL;
    return header_end && memchr(value->start, '#', (size_t)(header_end - value->start));
  }
  for (const node* child = value->first; child; child = child->next) {
    if (passes_comment(child, at)) return true;
  }
  return false;
}

bool pbw_yaml_has_comments(pbw_bytes text) {
  if (!text.size || !memchr(text.data, '#', text.size)) return false;
  pbw_arena arena = {0};
  const node* root;
  const char* at = text.data;
  pbw_read_options options = {.max_depth = pbw_default_limits().max_depth};
  bool has_any = pbw_yaml_load(&(pbw_text){.data = text.data, .size = text.size}, &options, &arena,
                               &root, NULL) != PBW_OK ||
                 (root && passes_comment(root, &at)) ||
                 memchr(at, '#', (size_t)(text.data + text.size - at));
  pbw_arena_free(&arena);
  return has_any;
}

// ---- Merge keys ----

typedef struct key_lister {
  const pbw_text* text;
  pbw_arena* arena;
  pbw_yaml_keys* keys;
  pbw_error** error;
} key_lister;

static pbw_status add_own_keys(const key_lister* self, const node* mapping) {
  for (const node* key = mapping->first; key; key = key->next->next) {
    if (pbw_yaml_resolve(key)->kind != PBW_YAML_SCALAR) {
      return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text,
                         offset_of(self->text, key->outer), "a key must be a scalar");
    }
    if (pbw_yaml_is_merge(key)) continue;
    const node** slot = PBW_PUSH(self->arena, self->keys);
    if (!slot) return pbw_fail_budget(self->error, self->arena->budget);
    *slot = key;
  }
  return PBW_OK;
}

static pbw_status add_merged_keys(const key_lister* self, const node* mapping) {
  for (const node* key = mapping->first; key; key = key->next->next) {
    if (!pbw_yaml_is_merge(key)) continue;
    const node* value = pbw_yaml_resolve(key->next);
    bool is_list = value->kind == PBW_YAML_SEQUENCE;
    for (const node* each = is_list ? value->first : key->next; each;
         each = is_list ? each->next : NULL) {
      if (pbw_yaml_resolve(each)->kind != PBW_YAML_MAPPING) {
        return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text,
                           offset_of(self->text, each->outer),
                           "\"<<\" merges a mapping, or a sequence of them");
      }
      PBW_TRY(add_own_keys(self, pbw_yaml_resolve(each)));
      PBW_TRY(add_merged_keys(self, pbw_yaml_resolve(each)));
    }
  }
  return PBW_OK;
}

pbw_status pbw_yaml_list_merged_keys(const pbw_text* text, const node* mapping, pbw_arena* arena,
                                     pbw_yaml_keys* keys, pbw_error** error) {
  *keys = (pbw_yaml_keys){0};
  return add_merged_keys(&(key_lister){text, arena, keys, error}, mapping);
}

pbw_status pbw_yaml_list_keys(const pbw_text* text, const node* mapping, const pbw_type* type,
                              pbw_arena* arena, pbw_yaml_keys* keys, pbw_error** error) {
  *keys = (pbw_yaml_keys){0};
  key_lister self = {text, arena, keys, error};
  PBW_TRY(add_own_keys(&self, mapping));
  size_t own_count = keys->count;
  PBW_TRY(add_merged_keys(&self, mapping));
  if (keys->count == own_count) return PBW_OK;
  pbw_table seen = {0};
  size_t kept = 0;
  for (size_t i = 0; i < keys->count; i++) {
    pbw_bytes name = pbw_yaml_resolve(keys->items[i])->value;
    const pbw_field* field = type ? pbw_json_find_field(type, name) : NULL;
    size_t before = seen.count;
    if (!pbw_table_insert(&seen, arena, field ? field->name : name))
      return pbw_fail_budget(error, arena->budget);
    if (i < own_count || seen.count > before) keys->items[kept++] = keys->items[i];
  }
  keys->count = kept;
  return PBW_OK;
}
