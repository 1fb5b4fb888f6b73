#include <math.h>

#include "engine/base/utf8.h"
#include "engine/format/text/parse.h"

typedef pbw_text_parser parser;

static pbw_bytes text_since(const parser* self, const char* start) {
  return (pbw_bytes){start, (size_t)(self->at - start)};
}

// Octal, hexadecimal, or with spaces after its sign.
PBW_NOINLINE static pbw_status read_any_integer(parser* self, const pbw_field* field,
                                                uint64_t* bits) {
  const char* what = field->enumeration ? "an enum value" : "an integer";
  const char* start = self->at;
  bool is_negative = pbw_text_take(self, '-');
  pbw_bytes number = {0};
  bool is_float = false;
  PBW_TRY(pbw_text_read_number(self, what, field, &number, &is_float));
  if (is_float) {
    self->at = start;
    return pbw_text_fail_value(self, what, field);
  }
  uint64_t magnitude;
  if (pbw_integer_value(number.data, self->at, &magnitude) &&
      !(is_negative && field->element_kind == PBW_KIND_UINT) &&
      pbw_integer_bits(field, is_negative, magnitude, bits)) {
    return PBW_OK;
  }
  return pbw_parse_state_fail_range(&self->state, start, text_since(self, start), field);
}

PBW_INLINE pbw_status read_integer(parser* self, const pbw_field* field, uint64_t* bits) {
  const char* end = self->state.end;
  uint64_t magnitude;
  const char* stop = pbw_read_short_decimal(self->at, end, &magnitude);
  if (PBW_LIKELY(stop && stop < end && !pbw_is_letter(*stop) && *stop != '.' &&
                 pbw_integer_bits(field, false, magnitude, bits))) {
    self->at = stop;
    return PBW_OK;
  }
  return read_any_integer(self, field, bits);
}

static pbw_status read_real(parser* self, const pbw_field* field, uint64_t* bits) {
  bool is_negative = pbw_text_take(self, '-');
  bool is_word = pbw_is_letter((char)pbw_text_peek(self));
  pbw_bytes text = {0};
  double real;
  bool is_valid;
  if (is_word) {
    text = pbw_text_word(self);
    real = pbw_equals_folded(text, "inf") || pbw_equals_folded(text, "infinity") ? INFINITY : NAN;
    is_valid = isinf(real) || pbw_equals_folded(text, "nan");
  } else {
    bool is_float = false;
    PBW_TRY(pbw_text_read_number(self, "a number", field, &text, &is_float));
    is_valid = is_float || text.size == 1 || *text.data != '0';
    real = pbw_float_value(text.data, self->at);
  }
  if (!is_valid) {
    self->at = text.data;
    return pbw_text_fail_value(self, "a decimal number", field);
  }
  *bits = pbw_real_bits(field, is_negative ? -real : real);
  return PBW_OK;
}

static pbw_status read_bool(parser* self, const pbw_field* field, uint64_t* bits) {
  static const char* const kWords[] = {"false", "true", "False", "True", "f", "t"};
  const char* start = self->at;
  pbw_bytes word = pbw_text_word(self);
  for (size_t i = 0; i < PBW_COUNT(kWords); i++) {
    *bits = i % 2;
    if (pbw_bytes_equal(word, pbw_bytes_of(kWords[i]))) return PBW_OK;
  }
  if (word.size && pbw_is_digit(*start)) {
    pbw_literal literal = pbw_scan_number(start, self->state.end, true);
    if (!literal.fault && !literal.is_float && pbw_integer_value(start, literal.end, bits) &&
        *bits <= 1) {
      return PBW_OK;
    }
  }
  self->at = start;
  return pbw_text_fail_value(self, "true or false", field);
}

// Gives PBW_END for a value that is to be ignored.
static pbw_status read_enum(parser* self, const pbw_field* field, uint64_t* bits) {
  const char* start = self->at;
  if (start < self->state.end && pbw_is_letter(*start)) {
    pbw_bytes name = pbw_text_word(self);
    const pbw_enum_value* value = pbw_enum_from_name(field->enumeration, name.data, name.size);
    *bits = value ? (uint64_t)(int64_t)value->number : 0;
    if (value) return PBW_OK;
  } else {
    PBW_TRY(read_integer(self, field, bits));
    if (pbw_accepts_enum_number(field, *bits)) return PBW_OK;
  }
  if (self->state.options.ignore_unknown) {
    PBW_TRY(pbw_parse_state_skip(&self->state, start, true));
    return PBW_END;
  }
  return pbw_parse_state_fail_enum(&self->state, start, field->enumeration,
                                   text_since(self, start));
}

PBW_NOINLINE static pbw_status parse_any_string(parser* self, const pbw_field* field) {
  pbw_parse_state* state = &self->state;
  const char* start = self->at;
  pbw_opening opening = pbw_builder_open(&state->builder, field->tag);
  PBW_TRY(pbw_text_append_strings(self));
  size_t size = pbw_builder_position(&state->builder) - opening.payload;
  if (!pbw_accepts_string(field, state->builder.out->at - size, size)) {
    return pbw_parse_state_fail(state, PBW_ERROR_DATA, start,
                                "\"%s\" holds text, and this is not UTF-8", field->name.data);
  }
  pbw_parse_state_close_bytes(state, field, opening);
  return PBW_OK;
}

// Settles one literal of plain characters here.
static pbw_status parse_string(parser* self, const pbw_field* field, int quote) {
  if (!pbw_is_quote(quote)) return pbw_text_fail_value(self, "a string", field);
  const char* start = self->at + 1;
  const char* stop = pbw_skip_plain(start, self->state.end, '\'');
  if (PBW_LIKELY(stop < self->state.end && *stop == quote)) {
    self->at = stop + 1;
    if (PBW_LIKELY(!pbw_is_quote(pbw_text_peek(self)))) {
      pbw_parse_state_bytes(&self->state, field, (pbw_bytes){start, (size_t)(stop - start)});
      return PBW_OK;
    }
    self->at = start - 1;
  }
  return parse_any_string(self, field);
}

pbw_status pbw_text_parse_scalar(parser* self, const pbw_field* field) {
  int next = pbw_text_peek(self);
  uint64_t bits = 0;
  switch (field->element_kind) {
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return parse_string(self, field, next);
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      PBW_TRY(read_real(self, field, &bits));
      break;
    case PBW_KIND_BOOL:
      PBW_TRY(read_bool(self, field, &bits));
      break;
    case PBW_KIND_ENUM:
      PBW_TRY(read_enum(self, field, &bits));
      break;
    default:
      PBW_TRY(read_integer(self, field, &bits));
  }
  pbw_parse_state_number(&self->state, field, bits);
  return PBW_OK;
}
