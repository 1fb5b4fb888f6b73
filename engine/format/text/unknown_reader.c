// Fields of the text format that the schema lacks: passed over, or kept by their number.
#include "engine/format/text/parse.h"

typedef pbw_text_parser parser;
typedef pbw_status field_reader(parser* self, int closer, const char* opening);

static bool opens_block(int next) { return next == '{' || next == '<'; }

static pbw_status read_block(parser* self, field_reader* read_field) {
  int closer;
  PBW_TRY(pbw_text_open_block(self, NULL, true, &closer));
  const char* opening = self->at - 1;
  while (!pbw_text_take(self, (char)closer)) {
    PBW_TRY(read_field(self, closer, opening));
    if (!pbw_text_take(self, ',')) pbw_text_take(self, ';');
  }
  self->state.depth--;
  return PBW_OK;
}

// ---- Passing over ----

static pbw_status pass_named_field(parser* self, int closer, const char* opening) {
  if (pbw_text_peek(self) == '[') {
    pbw_mark mark = pbw_arena_mark(&self->state.scratch);
    pbw_bytes name;
    PBW_TRY(pbw_text_read_bracketed(self, &name));
    pbw_arena_release(&self->state.scratch, mark);
  } else if (!pbw_text_word(self).size) {
    return pbw_text_fail_field_name(self, closer, opening);
  }
  return pbw_text_pass_field(self);
}

static pbw_status pass_value(parser* self, bool has_colon) {
  int next = pbw_text_peek(self);
  if (opens_block(next)) return read_block(self, pass_named_field);
  if (!has_colon) return pbw_text_fail_value(self, "\":\" or \"{\"", NULL);
  if (pbw_is_quote(next)) {
    size_t start = pbw_builder_position(&self->state.builder);
    PBW_TRY(pbw_text_append_strings(self));
    pbw_builder_rewind(&self->state.builder, start);
    return PBW_OK;
  }
  pbw_text_take(self, '-');
  if (pbw_is_letter((char)pbw_text_peek(self))) {
    pbw_text_word(self);
    return PBW_OK;
  }
  pbw_bytes number;
  bool is_float;
  return pbw_text_read_number(self, "a value", NULL, &number, &is_float);
}

pbw_status pbw_text_pass_field(parser* self) {
  bool has_colon = pbw_text_take(self, ':');
  if (!pbw_text_take(self, '[')) return pass_value(self, has_colon);
  if (pbw_text_take(self, ']')) return PBW_OK;
  do {
    PBW_TRY(pass_value(self, has_colon));
  } while (pbw_text_take(self, ','));
  return pbw_text_take(self, ']') ? PBW_OK : pbw_text_fail_value(self, "\",\" or \"]\"", NULL);
}

// ---- By number ----

static pbw_status parse_inner_field(parser* self, int closer, const char* opening) {
  if (pbw_is_digit((char)pbw_text_peek(self))) return pbw_text_parse_numbered(self, NULL);
  if (pbw_is_letter((char)pbw_text_peek(self)))
    return pbw_text_fail_value(self, "a field number", NULL);
  return pbw_text_fail_field_name(self, closer, opening);
}

// A fixed-width value is told by its 8 or 16 hexadecimal digits.
static pbw_status read_bits(parser* self, pbw_wire_type* wire_type, uint64_t* bits) {
  static const char kWhat[] = "an unsigned integer, a string or \"{\"";
  pbw_bytes number = {0};
  bool is_float = false;
  PBW_TRY(pbw_text_read_number(self, kWhat, NULL, &number, &is_float));
  if (is_float || !pbw_integer_value(number.data, self->at, bits)) {
    self->at = number.data;
    return pbw_text_fail_value(self, kWhat, NULL);
  }
  size_t hex_digits = number.size > 2 && pbw_to_lower(number.data[1]) == 'x' ? number.size - 2 : 0;
  *wire_type = hex_digits == 8    ? PBW_WIRE_FIXED32
               : hex_digits == 16 ? PBW_WIRE_FIXED64
                                  : PBW_WIRE_VARINT;
  return PBW_OK;
}

// Such a record would be no unknown field, and would escape the checks that the field has.
static bool belongs_to(const pbw_field* field, uint32_t tag, uint64_t bits) {
  if (!field || (tag != field->tag && tag != field->packed_tag)) return false;
  if (field->kind == PBW_KIND_MAP) return !field->checks_enum;
  return tag != field->tag || pbw_accepts_enum_number(field, bits);
}

pbw_status pbw_text_parse_numbered(parser* self, const pbw_type* type) {
  pbw_parse_state* state = &self->state;
  const char* start = self->at;
  uint64_t number;
  pbw_bytes word = pbw_text_word(self);
  if (pbw_read_short_decimal(start, self->at, &number) != self->at || !number || number >> 29) {
    return pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, start,
                                "\"%.*s\" is neither a field's name nor its number",
                                PBW_QUOTE(word));
  }
  bool has_colon = pbw_text_take(self, ':');
  int next = pbw_text_peek(self);
  if (!has_colon && !opens_block(next)) return pbw_text_fail_value(self, "\":\" or \"{\"", NULL);
  pbw_wire_type wire_type = PBW_WIRE_LENGTH;
  uint64_t bits = 0;
  if (!opens_block(next) && !pbw_is_quote(next)) PBW_TRY(read_bits(self, &wire_type, &bits));
  uint32_t tag = PBW_TAG(number, wire_type);
  const pbw_field* field = type ? pbw_field_numbered(type, (uint32_t)number) : NULL;
  if (belongs_to(field, tag, bits)) {
    return pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, start,
                                "%s declares field %.*s; write its name, \"%s\"",
                                type->full_name.data, PBW_QUOTE(word), field->text_name.data);
  }
  if (wire_type != PBW_WIRE_LENGTH) {
    pbw_out* out = state->builder.out;
    pbw_out_varint(out, tag);
    out->at = pbw_write_bits(pbw_out_reserve(out, PBW_VARINT_MAX), tag, bits);
    return PBW_OK;
  }
  pbw_delimiter delimiter = {tag, type && type->is_message_set ? (uint32_t)number : 0};
  pbw_opening opening = pbw_builder_open_any(&state->builder, delimiter);
  PBW_TRY(opens_block(next) ? read_block(self, parse_inner_field) : pbw_text_append_strings(self));
  pbw_builder_close_any(&state->builder, delimiter, opening);
  return PBW_OK;
}
