#include "engine/base/utf8.h"
#include "engine/format/text/parse.h"

typedef pbw_text_parser parser;

// The message whose fields are being read.
typedef struct block {
  const pbw_type* type;
  pbw_seen_fields given;
  // Values of a packed field that follow one another share a run.
  const pbw_field* run_field;
  pbw_opening run;
  bool has_ignored_value;
} block;

// Gives PBW_END for a map's entry or an Any whose value was ignored.
static pbw_status parse_fields(parser* self, const pbw_type* type, int closer);

// ---- Values ----

PBW_INLINE void end_run(parser* self, block* message) {
  if (PBW_LIKELY(!message->run_field)) return;
  pbw_builder* builder = &self->state.builder;
  if (pbw_builder_position(builder) == message->run.payload) {
    pbw_builder_rewind(builder,
                       message->run.payload - 1 - pbw_varint_size(message->run_field->packed_tag));
  } else {
    pbw_builder_close(builder, message->run);
  }
  message->run_field = NULL;
}

PBW_INLINE pbw_status parse_submessage(parser* self, const pbw_field* field) {
  pbw_parse_state* state = &self->state;
  bool is_level = field->kind != PBW_KIND_MAP;
  int closer;
  PBW_TRY(pbw_text_open_block(self, field, is_level, &closer));
  const char* brace = self->at - 1;
  size_t start = pbw_builder_position(&state->builder);
  pbw_opening opening = pbw_parse_state_open(state, field);
  bool is_read = closer == '}' && pbw_text_take_quickly(self, field->message);
  pbw_status status = is_read ? PBW_OK : parse_fields(self, field->message, closer);
  state->depth -= is_level;
  if (PBW_LIKELY(status == PBW_OK)) pbw_parse_state_close(state, field, opening);
  if (PBW_LIKELY(status != PBW_END)) return status;
  pbw_builder_rewind(&state->builder, start);
  PBW_TRY(pbw_parse_state_skip(state, brace, true));
  return PBW_END;
}

PBW_INLINE pbw_status parse_value(parser* self, block* message, const pbw_field* field) {
  pbw_status status =
      field->message ? parse_submessage(self, field) : pbw_text_parse_scalar(self, field);
  if (PBW_LIKELY(status != PBW_END)) return status;
  message->has_ignored_value = true;
  return PBW_OK;
}

// After the opening bracket.
PBW_NOINLINE static pbw_status parse_list(parser* self, block* message, const pbw_field* field) {
  if (pbw_text_take(self, ']')) return PBW_OK;
  do {
    PBW_TRY(parse_value(self, message, field));
  } while (pbw_text_take(self, ','));
  return pbw_text_take(self, ']') ? PBW_OK : pbw_text_fail_value(self, "\",\" or \"]\"", NULL);
}

// What follows the field's name, which is at `name`.
PBW_INLINE pbw_status parse_field(parser* self, block* message, const pbw_field* field,
                                  const char* name) {
  pbw_parse_state* state = &self->state;
  if (field != message->run_field) {
    end_run(self, message);
    if (field->is_packed) {
      message->run_field = field;
      message->run = pbw_builder_open(&state->builder, field->packed_tag);
    }
  }
  if (!pbw_text_take(self, ':') && !field->message)
    return pbw_text_fail_value(self, "\":\"", field);
  if (field->kind < PBW_KIND_LIST) {
    PBW_TRY(pbw_seen_fields_claim(state, name, &message->given, field, true));
  } else if (pbw_text_take(self, '[')) {
    return parse_list(self, message, field);
  }
  return parse_value(self, message, field);
}

// ---- Names ----

const pbw_field* pbw_text_find_field(const pbw_type* type, pbw_bytes name) {
  const pbw_field* field = pbw_type_field_by_name(type, name.data, name.size);
  // A group goes by its type's name, and an item of a MessageSet may.
  for (size_t i = 0; !field && i < type->field_count; i++) {
    const pbw_field* each = &type->fields[i];
    if (pbw_bytes_equal(each->text_name, name) || pbw_bytes_equal(each->name, name)) field = each;
  }
  return field;
}

static bool is_reserved(const pbw_type* type, pbw_bytes name) {
  for (int i = 0; i < upb_MessageDef_ReservedNameCount(type->def); i++) {
    upb_StringView reserved = upb_MessageDef_ReservedName(type->def, i);
    if (pbw_bytes_equal(name, (pbw_bytes){reserved.data, reserved.size})) return true;
  }
  return false;
}

// The format lets old files keep the fields that a schema has since reserved.
PBW_COLD static pbw_status pass_unknown(parser* self, const pbw_type* type, const char* at,
                                        pbw_bytes name) {
  if (is_reserved(type, name)) return pbw_text_pass_field(self);
  if (self->state.options.ignore_unknown) {
    PBW_TRY(pbw_parse_state_skip(&self->state, at, false));
    return pbw_text_pass_field(self);
  }
  // Advice to skip it would not help if no value follows.
  pbw_error** error = self->state.error;
  self->state.error = NULL;
  bool can_be_skipped = pbw_text_pass_field(self) != PBW_ERROR_SYNTAX;
  self->state.error = error;
  return pbw_parse_state_fail_field(&self->state, at, type, name, false, can_be_skipped);
}

// [prefix/type.Name] { fields }
static pbw_status parse_expanded_any(parser* self, block* any, const char* at, pbw_bytes url) {
  pbw_parse_state* state = &self->state;
  const pbw_field* fields = any->type->fields;
  const pbw_type* type;
  pbw_status status = pbw_parse_state_resolve(state, at, any->type, url, &type);
  if (status > PBW_END) return status;
  if (status == PBW_END) {
    any->has_ignored_value = true;
    PBW_TRY(pbw_parse_state_skip(state, at, false));
    return pbw_text_pass_field(self);
  }
  PBW_TRY(pbw_seen_fields_claim(state, at, &any->given, &fields[0], true));
  PBW_TRY(pbw_seen_fields_claim(state, at, &any->given, &fields[1], true));
  pbw_parse_state_bytes(state, &fields[0], url);
  pbw_text_take(self, ':');
  int closer;
  PBW_TRY(pbw_text_open_block(self, NULL, true, &closer));
  pbw_opening opening = pbw_builder_open(&state->builder, fields[1].tag);
  if ((status = parse_fields(self, type, closer)) > PBW_END) return status;
  pbw_parse_state_close_bytes(state, &fields[1], opening);
  state->depth--;
  return PBW_OK;
}

// One whose name is a number, or in brackets.
PBW_NOINLINE static pbw_status parse_unusual_field(parser* self, block* message) {
  const char* at = self->at;
  if (*at != '[') {
    end_run(self, message);
    return pbw_text_parse_numbered(self, message->type);
  }
  pbw_mark mark = pbw_arena_mark(&self->state.scratch);
  pbw_bytes name = {0};
  PBW_TRY(pbw_text_read_bracketed(self, &name));
  const pbw_field* field = pbw_text_find_field(message->type, name);
  if (field) {
    PBW_TRY(parse_field(self, message, field, at));
  } else if (message->type->well_known == kUpb_WellKnown_Any) {
    PBW_TRY(parse_expanded_any(self, message, at, (pbw_bytes){name.data + 1, name.size - 2}));
  } else {
    PBW_TRY(pass_unknown(self, message->type, at, name));
  }
  pbw_arena_release(&self->state.scratch, mark);
  return PBW_OK;
}

static pbw_status parse_fields(parser* self, const pbw_type* type, int closer) {
  pbw_parse_state* state = &self->state;
  const char* opening = self->at - (closer != PBW_TEXT_END);
  pbw_mark mark = pbw_arena_mark(&state->scratch);
  block message = {.type = type};
  PBW_TRY(pbw_seen_fields_init(state, &message.given, type));
  for (int next = pbw_text_peek(self); next != closer;) {
    if (PBW_LIKELY(pbw_is_letter((char)next))) {
      pbw_bytes name = pbw_text_word(self);
      const pbw_field* field = pbw_parse_state_find(state, type, name, pbw_text_find_field);
      PBW_TRY(PBW_LIKELY(field) ? parse_field(self, &message, field, name.data)
                                : pass_unknown(self, type, name.data, name));
    } else if (next == '[' || pbw_is_digit((char)next)) {
      PBW_TRY(parse_unusual_field(self, &message));
    } else {
      return pbw_text_fail_field_name(self, closer, opening);
    }
    next = pbw_text_peek(self);
    if (PBW_UNLIKELY(next == ',' || next == ';')) {
      self->at++;
      next = pbw_text_peek(self);
    }
  }
  self->at += closer != PBW_TEXT_END;
  end_run(self, &message);
  pbw_arena_release(&state->scratch, mark);
  if (PBW_LIKELY(!message.has_ignored_value)) return PBW_OK;
  return type->is_map_entry || type->well_known == kUpb_WellKnown_Any ? PBW_END : PBW_OK;
}

pbw_status pbw_read_text(const pbw_text* text, const pbw_type* type,
                         const pbw_read_options* options, pbw_out* wire, pbw_error** error) {
  size_t start;
  PBW_TRY(pbw_text_format_start(text, &start, error));
  if (start == text->size) return PBW_OK;
  parser self;
  self.at = self.obstacle = text->data + start;
  pbw_parse_state_init(&self.state, text, options, wire, error);
  pbw_status status = parse_fields(&self, type, PBW_TEXT_END);
  return pbw_parse_state_finish(&self.state, status == PBW_END ? PBW_OK : status);
}
