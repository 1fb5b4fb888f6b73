#include "engine/format/json/parse.h"

typedef pbw_json_parser parser;

pbw_status pbw_json_fail_value(parser* self, const char* what, const pbw_field* field) {
  pbw_json_peek(&self->lexer);
  return pbw_json_fail_found(&self->lexer, what, field);
}

pbw_status pbw_json_pass_value(parser* self) {
  uint64_t max_depth = self->state.options.max_depth;
  return pbw_json_skip_value(&self->lexer, PBW_MIN(self->state.depth - 1, max_depth), max_depth);
}

// ---- Fields ----

// Gives PBW_END for a value that is skipped as unknown.
PBW_INLINE pbw_status parse_value(parser* self, const pbw_field* field) {
  if (!field->message) return pbw_json_parse_scalar(self, field);
  size_t start = pbw_builder_position(&self->state.builder);
  pbw_opening opening = pbw_parse_state_open(&self->state, field);
  pbw_status status = pbw_json_parse_message(self, field->message, field);
  if (PBW_LIKELY(status == PBW_OK)) pbw_parse_state_close(&self->state, field, opening);
  if (PBW_UNLIKELY(status == PBW_END)) pbw_builder_rewind(&self->state.builder, start);
  return status;
}

static pbw_status parse_list(parser* self, const pbw_field* field) {
  pbw_builder* builder = &self->state.builder;
  if (pbw_json_peek(&self->lexer) != '[') return pbw_json_fail_value(self, "an array", field);
  self->lexer.at++;
  size_t start = pbw_builder_position(builder);
  pbw_opening run =
      field->is_packed ? pbw_builder_open(builder, field->packed_tag) : (pbw_opening){0};
  pbw_mark mark = pbw_arena_mark(&self->state.scratch);
  pbw_status status;
  for (bool first = true; (status = pbw_json_next(&self->lexer, ']', first)) == PBW_OK;
       first = false) {
    status = parse_value(self, field);
    if (PBW_UNLIKELY(status > PBW_END)) return status;
    pbw_arena_release(&self->state.scratch, mark);
    if (field->is_packed) pbw_json_take_run(self, field);
  }
  if (status != PBW_END) return status;
  if (!field->is_packed) return PBW_OK;
  if (pbw_builder_position(builder) == run.payload) {
    pbw_builder_rewind(builder, start);
  } else {
    pbw_builder_close(builder, run);
  }
  return PBW_OK;
}

// The keys of one map so far. Most maps are small, and need no table.
typedef struct key_set {
  size_t count;
  pbw_bytes first[8];
  pbw_table rest;
} key_set;

// False if memory ran out.
PBW_INLINE bool add_key(pbw_arena* arena, key_set* keys, pbw_bytes key, bool* is_new) {
  *is_new = true;
  for (size_t i = 0; i < keys->count; i++) *is_new &= !pbw_bytes_equal(keys->first[i], key);
  if (keys->count < PBW_COUNT(keys->first)) {
    keys->first[keys->count++] = key;
    return true;
  }
  size_t before = keys->rest.count;
  bool is_added = pbw_table_insert(&keys->rest, arena, key);
  *is_new &= keys->rest.count > before;
  return is_added;
}

static pbw_status parse_entry(parser* self, const pbw_field* map, key_set* keys) {
  pbw_parse_state* state = &self->state;
  pbw_json_peek(&self->lexer);
  const char* at = self->lexer.at;
  pbw_bytes key;
  PBW_TRY(pbw_json_read_key(&self->lexer, &key));
  size_t start = pbw_builder_position(&state->builder);
  pbw_opening opening = pbw_builder_open(&state->builder, map->tag);
  pbw_bytes identity;
  PBW_TRY(pbw_json_parse_key(self, pbw_map_key(map), at, key, &identity));
  bool is_new;
  if (!add_key(&state->scratch, keys, identity, &is_new)) return pbw_parse_state_fail_memory(state);
  if (!is_new) {
    return pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, at, "the key \"%.*s\" is given twice",
                                PBW_QUOTE(key));
  }

  pbw_mark mark = pbw_arena_mark(&state->scratch);
  pbw_status status = parse_value(self, pbw_map_value(map));
  pbw_arena_release(&state->scratch, mark);
  if (status == PBW_OK) pbw_builder_close(&state->builder, opening);
  if (status != PBW_END) return status;
  pbw_builder_rewind(&state->builder, start);
  return PBW_OK;
}

PBW_NOINLINE static pbw_status parse_map(parser* self, const pbw_field* map) {
  if (pbw_json_peek(&self->lexer) != '{') return pbw_json_fail_value(self, "an object", map);
  self->lexer.at++;
  key_set keys;
  keys.count = 0;
  keys.rest = (pbw_table){0};
  pbw_status status;
  for (bool first = true; (status = pbw_json_next(&self->lexer, '}', first)) == PBW_OK;
       first = false) {
    PBW_TRY(parse_entry(self, map, &keys));
  }
  return status == PBW_END ? PBW_OK : status;
}

PBW_INLINE pbw_status parse_field(parser* self, const pbw_field* field) {
  if (field->kind == PBW_KIND_LIST) return parse_list(self, field);
  if (field->kind == PBW_KIND_MAP) return parse_map(self, field);
  pbw_status status = parse_value(self, field);
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_json_parse_field(parser* self, const pbw_field* field) {
  return parse_field(self, field);
}

// ---- Messages ----

const pbw_field* pbw_json_find_field(const pbw_type* type, pbw_bytes name) {
  const pbw_field* field = pbw_type_field_by_json_name(type, name.data, name.size);
  if (!field) field = pbw_type_field_by_name(type, name.data, name.size);
  for (size_t i = 0; !field && i < type->extension_count; i++) {
    if (pbw_bytes_equal(type->extensions[i]->name, name)) field = type->extensions[i];
  }
  return field;
}

// `*field` is NULL for a key that the type lacks.
PBW_INLINE pbw_status read_field_key(parser* self, const pbw_type* type, pbw_bytes* key,
                                     const pbw_field** field) {
  pbw_json_lexer* lexer = &self->lexer;
  if (PBW_LIKELY(lexer->end - lexer->at > 20 && *lexer->at == '"')) {
    const char* name = lexer->at + 1;
    *key = (pbw_bytes){name, pbw_first_set(pbw_not_plain(pbw_load_halves(name), '"'))};
    if (PBW_LIKELY(memcmp(name + key->size, "\":", 2) == 0)) {
      lexer->at = name + key->size + 2;
      *field = pbw_parse_state_find(&self->state, type, *key, pbw_json_find_field);
      return PBW_OK;
    }
  }
  pbw_bytes unusual;
  PBW_TRY(pbw_json_read_key(lexer, &unusual));
  *key = unusual;
  *field = pbw_json_find_field(type, unusual);
  return PBW_OK;
}

// Elsewhere, null stands for an unset field.
static bool holds_null(const pbw_field* field) {
  if (field->kind == PBW_KIND_MESSAGE) return field->message->well_known == kUpb_WellKnown_Value;
  return field->kind == PBW_KIND_ENUM && field->enumeration->is_null_value;
}

pbw_status pbw_json_parse_object(parser* self, const pbw_type* type, const char* type_key) {
  pbw_json_lexer* lexer = &self->lexer;
  pbw_parse_state* state = &self->state;
  pbw_seen_fields given;
  PBW_TRY(pbw_seen_fields_init(state, &given, type));
  pbw_mark mark = pbw_arena_mark(&state->scratch);
  lexer->at++;
  pbw_status status;
  for (bool first = true; (status = pbw_json_next(lexer, '}', first)) == PBW_OK; first = false) {
    pbw_json_peek(lexer);
    const char* at = lexer->at;
    pbw_bytes key;
    const pbw_field* field;
    PBW_TRY(read_field_key(self, type, &key, &field));
    if (PBW_LIKELY(field && at != type_key)) {
      bool is_null =
          pbw_json_peek(lexer) == 'n' && !holds_null(field) && pbw_json_take_word(lexer, "null");
      PBW_TRY(pbw_seen_fields_claim(state, at, &given, field, !is_null));
      if (!is_null) PBW_TRY(parse_field(self, field));
    } else if (at == type_key || state->options.ignore_unknown) {
      if (at != type_key) PBW_TRY(pbw_parse_state_skip(state, at, false));
      PBW_TRY(pbw_json_pass_value(self));
    } else {
      return pbw_parse_state_fail_field(state, at, type, key, true, true);
    }
    pbw_arena_release(&state->scratch, mark);
  }
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_json_parse_message(parser* self, const pbw_type* type, const pbw_field* field) {
  PBW_TRY(pbw_pace_step(&self->state.pace, self->state.error));
  int next = pbw_json_peek(&self->lexer);
  if (PBW_UNLIKELY(self->state.depth++ > self->state.options.max_depth)) {
    return pbw_parse_state_fail_depth(&self->state, self->lexer.at);
  }
  if (PBW_UNLIKELY(type->well_known)) {
    pbw_status status = pbw_json_parse_well_known(self, type, field);
    self->state.depth--;
    return status;
  }
  if (PBW_UNLIKELY(next != '{')) return pbw_json_fail_value(self, "an object", field);
  PBW_TRY(pbw_json_parse_object(self, type, NULL));
  self->state.depth--;
  return PBW_OK;
}

// The first message began at `first`, and ended at `first_end`.
static PBW_COLD pbw_status fail_second_message(parser* self, const char* first,
                                               const char* first_end) {
  pbw_parse_state* state = &self->state;
  const char* second = self->lexer.at;
  const char* newline = memchr(first, '\n', (size_t)(second - first));
  pbw_status status =
      pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, second, "a second message follows");
  if (!newline || newline < first_end)
    return pbw_advise(state->error, status, "; for several in a row, use {}", "framing",
                      "concatenated");
  return pbw_advise(state->error, status, "; for one a line, use {}", "framing", "lines");
}

static pbw_status parse_document(parser* self, const pbw_type* type) {
  pbw_parse_state* state = &self->state;
  PBW_TRY(pbw_json_lexer_init(&self->lexer, state->text, &state->scratch, state->error));
  pbw_json_peek(&self->lexer);
  const char* start = self->lexer.at;
  pbw_status status = pbw_json_parse_message(self, type, NULL);
  if (status > PBW_END) return status;
  const char* end = self->lexer.at;
  int next = pbw_json_peek(&self->lexer);
  if (next == '{') return fail_second_message(self, start, end);
  return next == PBW_JSON_END ? PBW_OK : pbw_json_fail_value(self, "the end of the input", NULL);
}

pbw_status pbw_read_json(const pbw_text* text, const pbw_type* type,
                         const pbw_read_options* options, pbw_out* wire, pbw_error** error) {
  parser self;
  pbw_parse_state_init(&self.state, text, options, wire, error);
  return pbw_parse_state_finish(&self.state, parse_document(&self, type));
}
