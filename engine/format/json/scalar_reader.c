#include <math.h>

#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/format/json/parse.h"
#include "engine/lex/chars.h"

typedef pbw_json_parser parser;

static bool is_word(pbw_bytes text, const char* word) {
  return pbw_bytes_equal(text, pbw_bytes_of(word));
}

static bool is_number(pbw_bytes text) {
  return text.size &&
         pbw_json_scan_number(text.data, text.data + text.size) == text.data + text.size;
}

// A number, or the content of a string that should hold one.
static pbw_status read_numeral(parser* self, const pbw_field* field, const char* what,
                               pbw_bytes* numeral, bool* is_valid) {
  pbw_json_lexer* lexer = &self->lexer;
  if (pbw_json_peek(lexer) == '"') {
    PBW_TRY(pbw_json_read_string(lexer, numeral));
    *is_valid = is_number(*numeral);
    return PBW_OK;
  }
  const char* stop = pbw_json_scan_number(lexer->at, lexer->end);
  if (!stop) return pbw_json_fail_value(self, what, field);
  *numeral = (pbw_bytes){lexer->at, (size_t)(stop - lexer->at)};
  *is_valid = true;
  lexer->at = stop;
  return PBW_OK;
}

PBW_COLD static pbw_status fail_content(parser* self, const char* at, const char* what,
                                        const pbw_field* field, pbw_bytes text) {
  return pbw_json_fail(&self->lexer, PBW_ERROR_TYPE, at, "expected %s for \"%s\", found \"%.*s\"",
                       what, field->name.data, PBW_QUOTE(text));
}

// The token of a valid number starts at `at`.
static pbw_status convert_integer(parser* self, const pbw_field* field, const char* at,
                                  pbw_bytes number, uint64_t* bits) {
  uint64_t magnitude;
  pbw_status status = pbw_json_integer(number, &magnitude);
  if (status == PBW_ERROR_TYPE) return fail_content(self, at, "an integer", field, number);
  if (status == PBW_OK && pbw_integer_bits(field, *number.data == '-', magnitude, bits)) {
    return PBW_OK;
  }
  return pbw_parse_state_fail_range(&self->state, at, number, field);
}

PBW_NOINLINE static pbw_status read_any_integer(parser* self, const pbw_field* field,
                                                uint64_t* bits) {
  const char* at = self->lexer.at;
  pbw_bytes numeral = {0};
  bool is_valid = false;
  PBW_TRY(read_numeral(self, field, "an integer", &numeral, &is_valid));
  if (!is_valid) return fail_content(self, at, "an integer", field, numeral);
  return convert_integer(self, field, at, numeral, bits);
}

// Plain digits, with or without quotes. Returns their end, or NULL for anything else.
PBW_INLINE const char* take_usual_integer(const char* at, const char* end, const pbw_field* field,
                                          uint64_t* bits) {
  if (PBW_UNLIKELY(end - at < 2)) return NULL;
  bool is_quoted = *at == '"';
  bool is_negative = at[is_quoted] == '-';
  uint64_t magnitude;
  at = pbw_read_short_decimal(at + is_quoted + is_negative, end, &magnitude);
  bool is_usual = at && at < end && (is_quoted ? *at == '"' : *at != '.' && (*at | 0x20) != 'e') &&
                  pbw_integer_bits(field, is_negative, magnitude, bits);
  return PBW_LIKELY(is_usual) ? at + is_quoted : NULL;
}

static pbw_status read_integer(parser* self, const pbw_field* field, uint64_t* bits) {
  pbw_json_peek(&self->lexer);
  const char* stop = take_usual_integer(self->lexer.at, self->lexer.end, field, bits);
  if (PBW_UNLIKELY(!stop)) return read_any_integer(self, field, bits);
  self->lexer.at = stop;
  return PBW_OK;
}

PBW_NOINLINE static pbw_status read_any_real(parser* self, const pbw_field* field, uint64_t* bits) {
  const char* at = self->lexer.at;
  pbw_bytes numeral = {0};
  bool is_valid = false;
  PBW_TRY(read_numeral(self, field, "a number", &numeral, &is_valid));
  bool is_single = field->type == PBW_TYPE_FLOAT;
  double real;
  if (PBW_UNLIKELY(!is_valid)) {
    real = is_word(numeral, "Infinity")    ? INFINITY
           : is_word(numeral, "-Infinity") ? -INFINITY
                                           : NAN;
    if (isnan(real) && !is_word(numeral, "NaN")) {
      return fail_content(self, at, "a number", field, numeral);
    }
  } else if (is_single) {
    // Not by way of a double, which would round twice.
    float single;
    pbw_parse_float(numeral.data, numeral.data + numeral.size, &single);
    real = single;
  } else {
    pbw_parse_double(numeral.data, numeral.data + numeral.size, &real);
  }
  if (is_valid && isinf(real)) return pbw_parse_state_fail_range(&self->state, at, numeral, field);
  *bits = is_single ? pbw_load32(&(float){(float)real}) : pbw_load64(&real);
  return PBW_OK;
}

// A number with one digit before its point, which needs no scan to be known as JSON. Returns its
// end, or NULL for anything else.
PBW_INLINE const char* take_usual_real(const char* at, const char* end, const pbw_field* field,
                                       uint64_t* bits) {
  if (PBW_UNLIKELY(end - at < 4)) return NULL;
  const char* digit = at + (*at == '-');
  if (!pbw_is_digit(digit[0]) || digit[1] != '.' || !pbw_is_digit(digit[2])) return NULL;
  if (field->type == PBW_TYPE_FLOAT) {
    float single;
    at = pbw_parse_float(at, end, &single);
    *bits = pbw_load32(&single);
    return isfinite(single) ? at : NULL;
  }
  double real;
  at = pbw_parse_double(at, end, &real);
  *bits = pbw_load64(&real);
  return isfinite(real) ? at : NULL;
}

static pbw_status read_real(parser* self, const pbw_field* field, uint64_t* bits) {
  pbw_json_peek(&self->lexer);
  const char* stop = take_usual_real(self->lexer.at, self->lexer.end, field, bits);
  if (!stop) return read_any_real(self, field, bits);
  self->lexer.at = stop;
  return PBW_OK;
}

PBW_INLINE void take_run(parser* self, const pbw_field* field, bool is_real) {
  // Copies, which the stores to the wire cannot be taken to change.
  const pbw_field own = {
      .tag = field->tag, .type = field->type, .element_kind = field->element_kind};
  pbw_out* out = self->state.builder.out;
  const char* at = self->lexer.at;
  const char* end = self->lexer.end;
  while (at < end && *at == ',') {
    const char* next = at + 1;
    if (next < end && (uint8_t)*next <= ' ') next = pbw_skip_layout(next, end);
    uint64_t bits;
    next = is_real ? take_usual_real(next, end, &own, &bits)
                   : take_usual_integer(next, end, &own, &bits);
    if (!next) break;
    out->at = pbw_write_bits(pbw_out_reserve(out, PBW_VARINT_MAX), own.tag, bits);
    at = next;
  }
  self->lexer.at = at;
}

void pbw_json_take_run(parser* self, const pbw_field* field) {
  if (field->element_kind == PBW_KIND_FLOAT || field->element_kind == PBW_KIND_DOUBLE) {
    take_run(self, field, true);
  } else if (field->element_kind == PBW_KIND_INT || field->element_kind == PBW_KIND_UINT) {
    take_run(self, field, false);
  }
}

static pbw_status read_bool(parser* self, const pbw_field* field, uint64_t* bits) {
  *bits = pbw_json_take_word(&self->lexer, "true");
  if (*bits || pbw_json_take_word(&self->lexer, "false")) return PBW_OK;
  return pbw_json_fail_value(self, "true or false", field);
}

static pbw_status read_enum(parser* self, const pbw_field* field, uint64_t* bits) {
  const pbw_enum* enumeration = field->enumeration;
  *bits = 0;
  if (enumeration->is_null_value && pbw_json_take_word(&self->lexer, "null")) return PBW_OK;
  pbw_json_peek(&self->lexer);
  const char* at = self->lexer.at;
  pbw_bytes text = {0};
  bool is_number = false;
  PBW_TRY(read_numeral(self, field, "an enum value", &text, &is_number));
  if (is_number) {
    PBW_TRY(convert_integer(self, field, at, text, bits));
    if (pbw_accepts_enum_number(field, *bits)) return PBW_OK;
  } else {
    const pbw_enum_value* value = pbw_enum_from_name(enumeration, text.data, text.size);
    *bits = value ? (uint64_t)(int64_t)value->number : 0;
    if (value) return PBW_OK;
  }
  if (self->state.options.ignore_unknown) {
    PBW_TRY(pbw_parse_state_skip(&self->state, at, true));
    return PBW_END;
  }
  return pbw_parse_state_fail_enum(&self->state, at, enumeration, text);
}

static pbw_status write_bytes(parser* self, const pbw_field* field, const char* at,
                              pbw_bytes text) {
  pbw_builder* builder = &self->state.builder;
  pbw_opening opening = pbw_builder_open(builder, field->tag);
  char* to = pbw_builder_reserve(builder, pbw_base64_room(text.size));
  if (!to) return pbw_parse_state_fail_memory(&self->state);
  const char* fault;
  bool is_hex = pbw_field_is_hex(field);
  if (!(to = (is_hex ? pbw_hex_decode : pbw_base64_decode)(to, text.data, text.size, &fault))) {
    return pbw_json_fail(&self->lexer, PBW_ERROR_SYNTAX, text.data == at + 1 ? fault : at,
                         "\"%s\" holds bytes, and this is not %s", field->name.data,
                         is_hex ? "hex" : "base64");
  }
  builder->out->at = to;
  pbw_parse_state_close_bytes(&self->state, field, opening);
  return PBW_OK;
}

static pbw_status read_string(parser* self, const pbw_field* field) {
  if (pbw_json_peek(&self->lexer) != '"') return pbw_json_fail_value(self, "a string", field);
  const char* at = self->lexer.at;
  pbw_bytes text;
  PBW_TRY(pbw_json_read_string(&self->lexer, &text));
  if (field->type == PBW_TYPE_BYTES) return write_bytes(self, field, at, text);
  pbw_parse_state_bytes(&self->state, field, text);
  return PBW_OK;
}

pbw_status pbw_json_parse_scalar(parser* self, const pbw_field* field) {
  uint64_t bits = 0;
  switch (field->element_kind) {
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return read_string(self, field);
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

pbw_status pbw_json_parse_key(parser* self, const pbw_field* field, const char* at, pbw_bytes key,
                              pbw_bytes* identity) {
  *identity = key;
  if (field->element_kind == PBW_KIND_STRING) {
    pbw_parse_state_bytes(&self->state, field, key);
    return PBW_OK;
  }
  uint64_t* bits = PBW_NEW(&self->state.scratch, uint64_t, 1);
  if (!bits) return pbw_parse_state_fail_memory(&self->state);
  if (field->element_kind == PBW_KIND_BOOL) {
    *bits = is_word(key, "true");
    if (!*bits && !is_word(key, "false"))
      return fail_content(self, at, "true or false", field, key);
  } else {
    if (!is_number(key)) return fail_content(self, at, "an integer", field, key);
    PBW_TRY(convert_integer(self, field, at, key, bits));
  }
  pbw_parse_state_number(&self->state, field, *bits);
  *identity = (pbw_bytes){(const char*)bits, sizeof *bits};
  return PBW_OK;
}
