// Evidence from the text format, whose names and literals say nearly all. It follows the grammar
// with the reader's own tokens, so that the two accept the same text.
#include <math.h>

#include "engine/base/utf8.h"
#include "engine/format/text/parse.h"
#include "engine/infer/evidence.h"
#include "engine/lex/literal.h"

typedef struct gatherer {
  pbw_inference* inference;
  pbw_text_parser parser;
} gatherer;

// One field, as it stands in one message.
typedef struct occurrence {
  pbw_node* node;
  uint64_t visit;
  pbw_seen_name* name;
  double* rank;  // Of the field before it, and then its own.
  const char* at;
  bool has_colon;
  bool is_list;
} occurrence;

static pbw_status gather(gatherer* self, pbw_node* node, int closer);

static pbw_status fail_memory(gatherer* self) {
  return pbw_parse_state_fail_memory(&self->parser.state);
}

// The entry for a copy of the key, whose value is NULL if it is new. NULL if memory ran out.
static pbw_table_entry* intern(pbw_arena* arena, pbw_table* table, pbw_bytes* key) {
  key->data = pbw_arena_copy(arena, key->data, key->size);
  return key->data ? pbw_table_insert(table, arena, *key) : NULL;
}

static pbw_seen_name* find_name(pbw_inference* self, pbw_bytes text) {
  pbw_seen_name* name = pbw_table_find(&self->name_table, text);
  if (name) return name;
  pbw_table_entry* entry = intern(&self->arena, &self->name_table, &text);
  if (!entry || !(name = PBW_NEW(&self->arena, pbw_seen_name, 1))) return NULL;
  pbw_seen_name** place = PBW_PUSH(&self->arena, &self->names);
  if (!place) return NULL;
  *name = (pbw_seen_name){.text = text, .number = (uint32_t)self->names.count};
  return entry->value = *place = name;
}

// A new field goes straight after the one that it first followed, so that messages are written
// again in the order that they came in.
static double rank_after(const pbw_node* node, double before) {
  double next = before + 2;
  for (uint32_t i = 0; i <= node->mask; i++) {
    if (node->slots[i] && node->slots[i]->rank > before) next = PBW_MIN(next, node->slots[i]->rank);
  }
  return (before + next) / 2;
}

static pbw_status find_field(gatherer* self, const occurrence* where, bool is_block,
                             pbw_seen_field** found) {
  uint32_t tag = PBW_TAG(where->name->number, is_block ? PBW_WIRE_LENGTH : PBW_WIRE_VARINT);
  pbw_seen_field* field = *found = pbw_node_find(where->node, tag);
  if (!field && where->node->field_count >= PBW_MOST_FIELDS_OF_TYPE) {
    return pbw_parse_state_fail(&self->parser.state, PBW_ERROR_LIMIT, where->at,
                                "a message has more than %d different fields",
                                PBW_MOST_FIELDS_OF_TYPE);
  }
  if (!field && !(field = *found = pbw_node_add(self->inference, where->node, tag)))
    return fail_memory(self);
  if (field->rank == 0) field->rank = rank_after(where->node, *where->rank);
  *where->rank = field->rank;
  if (is_block && !field->child && !(field->child = pbw_node_new(self->inference)))
    return fail_memory(self);
  return PBW_OK;
}

// ---- Scalars ----

static pbw_status weigh_strings(gatherer* self, pbw_seen_field* field) {
  pbw_builder* builder = &self->parser.state.builder;
  PBW_TRY(pbw_text_append_strings(&self->parser));
  pbw_bytes value = pbw_out_bytes(builder->out);
  field->marks |= PBW_SEEN_STRING;
  if (!pbw_utf8_is_valid(value.data, value.size)) field->marks |= PBW_SEEN_NO_TEXT;
  pbw_note_sample(field, value);
  pbw_note_value(field, (int64_t)value.size);
  pbw_builder_rewind(builder, 0);
  return PBW_OK;
}

// Any word may also be a value of an enum.
static pbw_status weigh_word(gatherer* self, pbw_seen_name* name, pbw_seen_field* field,
                             bool is_negative) {
  static const char* const kBools[] = {"true", "false", "True", "False"};
  static const char* const kKeywords[] = {"option", "reserved", "Enum__", "ZERO__"};
  pbw_bytes word = pbw_text_word(&self->parser);
  bool is_real = pbw_equals_folded(word, "inf") || pbw_equals_folded(word, "infinity") ||
                 pbw_equals_folded(word, "nan");
  // Only a number has a sign, as the reader will say.
  uint32_t mark = is_real || is_negative ? PBW_SEEN_REAL : PBW_SEEN_NAME;
  for (size_t i = 0; i < PBW_COUNT(kBools); i++) {
    if (pbw_bytes_equal(word, pbw_bytes_of(kBools[i]))) mark = PBW_SEEN_BOOL;
  }
  for (size_t i = 0; i < PBW_COUNT(kKeywords); i++) {
    if (!pbw_bytes_equal(word, pbw_bytes_of(kKeywords[i]))) continue;
    return pbw_parse_state_fail(&self->parser.state, PBW_ERROR_SYNTAX, word.data,
                                "an inferred enum cannot have the value \"%s\"", kKeywords[i]);
  }
  field->marks |= mark;
  if (is_real && !pbw_equals_folded(word, "nan"))
    pbw_note_real(field, is_negative ? -INFINITY : INFINITY);
  pbw_note_sample(field, word);
  if (is_negative || pbw_table_find(&name->value_table, word)) return PBW_OK;
  pbw_arena* arena = &self->inference->arena;
  pbw_table_entry* entry = intern(arena, &name->value_table, &word);
  pbw_bytes* place = entry ? PBW_PUSH(arena, &name->values) : NULL;
  if (!place) return fail_memory(self);
  *place = word;
  entry->value = name;
  return PBW_OK;
}

static pbw_status weigh_scalar(gatherer* self, pbw_seen_name* name, pbw_seen_field* field) {
  pbw_text_parser* parser = &self->parser;
  if (pbw_is_quote(pbw_text_peek(parser))) return weigh_strings(self, field);
  bool is_negative = pbw_text_take(parser, '-');
  if (is_negative) field->marks |= PBW_SEEN_NEGATIVE;
  if (pbw_is_letter((char)pbw_text_peek(parser))) return weigh_word(self, name, field, is_negative);
  pbw_bytes number = {0};
  bool is_float = false;
  PBW_TRY(pbw_text_read_number(parser, "a value", NULL, &number, &is_float));
  uint64_t magnitude;
  if (is_float || !pbw_integer_value(number.data, parser->at, &magnitude) ||
      (is_negative && magnitude - 1 > INT64_MAX)) {  // Minus zero is a float too.
    double real = pbw_float_value(number.data, parser->at);
    field->marks |= PBW_SEEN_REAL;
    pbw_note_real(field, is_negative ? -real : real);
    return PBW_OK;
  }
  field->marks |= PBW_SEEN_INTEGER | (!is_negative && magnitude > INT64_MAX ? PBW_SEEN_HUGE : 0);
  name->has_integers = true;
  pbw_note_value(field, (int64_t)(is_negative ? 0 - magnitude : magnitude));
  pbw_note_real(field, is_negative ? -(double)magnitude : (double)magnitude);
  return PBW_OK;
}

// ---- Fields ----

static pbw_status gather_value(gatherer* self, const occurrence* where) {
  pbw_text_parser* parser = &self->parser;
  int next = pbw_text_peek(parser);
  bool is_block = next == '{' || next == '<';
  if (!is_block && !where->has_colon) return pbw_text_fail_value(parser, "\":\" or \"{\"", NULL);
  pbw_seen_field* field;
  PBW_TRY(find_field(self, where, is_block, &field));
  if (where->is_list || field->visit == where->visit) field->marks |= PBW_SEEN_REPEATED;
  field->visit = where->visit;
  field->tallies[PBW_TALLY_OCCURRENCES]++;
  if (!is_block) return weigh_scalar(self, where->name, field);
  int closer;
  PBW_TRY(pbw_text_open_block(parser, NULL, true, &closer));
  PBW_TRY(gather(self, field->child, closer));
  parser->state.depth--;
  return PBW_OK;
}

static pbw_status gather_field(gatherer* self, occurrence where) {
  pbw_text_parser* parser = &self->parser;
  where.has_colon = pbw_text_take(parser, ':');
  if (!(where.is_list = pbw_text_take(parser, '['))) return gather_value(self, &where);
  if (pbw_text_take(parser, ']')) {
    pbw_seen_field* field;
    PBW_TRY(find_field(self, &where, !where.has_colon, &field));
    field->marks |= PBW_SEEN_REPEATED;
    return PBW_OK;
  }
  do {
    PBW_TRY(gather_value(self, &where));
  } while (pbw_text_take(parser, ','));
  return pbw_text_take(parser, ']') ? PBW_OK : pbw_text_fail_value(parser, "\",\" or \"]\"", NULL);
}

// It stays an unknown field, so no name may get its number.
static pbw_status pass_numbered(gatherer* self) {
  pbw_text_parser* parser = &self->parser;
  uint64_t number = 0;
  pbw_read_short_decimal(parser->at, parser->state.end, &number);
  PBW_TRY(pbw_text_parse_numbered(parser, NULL));
  pbw_builder_rewind(&parser->state.builder, 0);
  pbw_inference* inference = self->inference;
  if (number < 1 << 28)
    inference->highest_bare_number = PBW_MAX(inference->highest_bare_number, (uint32_t)number);
  return PBW_OK;
}

static pbw_status gather(gatherer* self, pbw_node* node, int closer) {
  pbw_text_parser* parser = &self->parser;
  const char* opening = parser->at - (closer != PBW_TEXT_END);
  occurrence where = {.node = node, .rank = &(double){0}, .visit = ++self->inference->visit_count};
  for (int next; (next = pbw_text_peek(parser)) != closer;) {
    where.at = parser->at;
    if (pbw_is_digit((char)next)) {
      PBW_TRY(pass_numbered(self));
    } else if (next == '[' || pbw_is_letter((char)next)) {
      pbw_mark mark = pbw_arena_mark(&parser->state.scratch);
      pbw_bytes name = pbw_text_word(parser);
      if (next == '[') PBW_TRY(pbw_text_read_bracketed(parser, &name));
      if (!(where.name = find_name(self->inference, name))) return fail_memory(self);
      pbw_arena_release(&parser->state.scratch, mark);
      PBW_TRY(gather_field(self, where));
    } else {
      return pbw_text_fail_field_name(parser, closer, opening);
    }
    if (!pbw_text_take(parser, ',')) pbw_text_take(parser, ';');
  }
  parser->at += closer != PBW_TEXT_END;
  return PBW_OK;
}

pbw_status pbw_infer_from_text(pbw_inference* inference, const pbw_text* message,
                               const pbw_poll* poll, pbw_error** error) {
  assert(inference->is_text || !inference->message_count);
  inference->is_text = true;
  inference->message_count++;
  size_t start;
  PBW_TRY(pbw_text_format_start(message, &start, error));
  if (start == message->size) return PBW_OK;
  gatherer self;
  self.inference = inference;
  self.parser.at = self.parser.obstacle = message->data + start;
  pbw_out strings;
  pbw_out_init_memory(&strings, &inference->budget);
  pbw_read_options options = {.max_depth = inference->limits.max_depth, .poll = poll};
  pbw_parse_state_init(&self.parser.state, message, &options, &strings, error);
  pbw_status status =
      pbw_parse_state_finish(&self.parser.state, gather(&self, inference->root, PBW_TEXT_END));
  return pbw_out_close(&strings, status, error);
}

pbw_status pbw_inference_expect(pbw_inference* inference, pbw_bytes query, pbw_error** error) {
  pbw_seen_name* expected = &inference->expected;
  for (size_t i = 0; i + 1 < query.size; i++) {
    if (query.data[i] != '"' || !pbw_is_upper(query.data[i + 1])) continue;
    pbw_bytes word = {query.data + i + 1, 0};
    for (i++; i < query.size && pbw_is_word(query.data[i]) && !pbw_is_lower(query.data[i]); i++)
      word.size++;
    // Names that end in an underscore are the inferred file's own.
    if (i == query.size || query.data[i] != '"' || query.data[i - 1] == '_' ||
        pbw_table_find(&expected->value_table, word)) {
      continue;
    }
    pbw_table_entry* entry = intern(&inference->arena, &expected->value_table, &word);
    pbw_bytes* place = entry ? PBW_PUSH(&inference->arena, &expected->values) : NULL;
    if (!place) return pbw_fail_budget(error, &inference->budget);
    *place = word;
    entry->value = expected;
  }
  return PBW_OK;
}
