// The fast way to read a small block of text that a program wrote: one field a line, spaced as
// protoc spaces them, with no comments or escapes. The records go to the free part of the wire's
// buffer, and are kept if all went well. Otherwise the general reader takes over up to the
// obstacle, so no byte is read more than twice, and every error is found and worded in one place.
#include "engine/format/text/parse.h"

// A value with its tag needs less than kSlack bytes, of the wire and of the text, unless it checks.
enum { kWindow = 16 << 10, kSlack = 64, kDeepest = 32 };

typedef struct attempt {
  pbw_parse_state* state;
  const char* at;  // Where the last block ended, or the obstacle.
  const char* last_at;
  const char* last_to;
} attempt;

// Each function that is given `to` returns the end of what it wrote, or NULL to give up.

// Returns the end of the value, or NULL.
PBW_NOINLINE static const char* read_other(const char* at, const char* end, const pbw_field* field,
                                           uint64_t* bits) {
  if (field->element_kind == PBW_KIND_ENUM || field->element_kind == PBW_KIND_BOOL) {
    pbw_bytes word = {at, (size_t)(pbw_skip_word(at, end) - at)};
    if (field->element_kind == PBW_KIND_BOOL) {
      *bits = pbw_bytes_equal(word, pbw_bytes_of("true"));
      return *bits || pbw_bytes_equal(word, pbw_bytes_of("false")) ? at + word.size : NULL;
    }
    const pbw_enum_value* value = pbw_enum_from_name(field->enumeration, word.data, word.size);
    *bits = value ? (uint64_t)(int64_t)value->number : 0;
    return value ? at + word.size : NULL;
  }
  const char* digit = at + (*at == '-');
  if (!pbw_is_digit(digit[0]) || (digit[0] == '0' && pbw_is_digit(digit[1]))) return NULL;
  double real;
  at = pbw_parse_double(at, end, &real);
  *bits = pbw_real_bits(field, real);
  return at;
}

PBW_INLINE char* take_scalar(const attempt* self, const char** position, char* to,
                             const pbw_field* field) {
  const char* at = *position;
  const char* end = self->state->end;
  if (field->element_kind >= PBW_KIND_STRING) {
    const char* stop = pbw_skip_plain(at + 1, end, '"');
    size_t size = (size_t)(stop - at - 1);
    if (*at != '"' || stop > self->last_at || *stop != '"' ||
        self->last_to - to < (ptrdiff_t)size) {
      return NULL;
    }
    *position = stop + 1;
    if (!size && pbw_omits_zero(field)) return to;
    to = pbw_write_varint(pbw_write_varint(to, field->tag), size);
    for (size_t i = 0; i < size; i += 32) memcpy(to + i, at + 1 + i, 32);
    return to + size;
  }
  uint64_t bits = 0;
  if (field->element_kind == PBW_KIND_INT || field->element_kind == PBW_KIND_UINT) {
    bool is_negative = *at == '-' && field->element_kind == PBW_KIND_INT;
    uint64_t magnitude;
    at = pbw_read_short_decimal(at + is_negative, end, &magnitude);
    if (!at || !pbw_integer_bits(field, is_negative, magnitude, &bits)) return NULL;
  } else if (!(at = read_other(at, end, field, &bits))) {
    return NULL;
  }
  if (at == end || !pbw_is_space(*at)) return NULL;
  *position = at;
  if (!bits && pbw_omits_zero(field)) return to;
  if (!field->is_packed) to = pbw_write_varint(to, field->tag);
  return PBW_LIKELY(bits < 0x80 && PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_VARINT)
             ? pbw_write_varint(to, bits)
             : pbw_write_bits(to, field->tag, bits);
}

// The bits of pbw_seen_fields that the field claims, for a type that needs only one word.
PBW_INLINE uint64_t claims_of(const pbw_type* type, const pbw_field* field) {
  if (field->kind >= PBW_KIND_LIST) return 0;
  return UINT64_C(1) << (field->oneof ? type->field_count + field->oneof->index : field->index);
}

// From after the opening brace through the closing one.
static char* take_block(attempt* self, const char* at, char* to, const pbw_type* type,
                        uint64_t levels_left) {
  uint64_t given = 0;
  const pbw_field* run_field = NULL;
  char* run = NULL;
  bool fits_one_word = type->field_count + type->oneof_count <= 64;
  while (fits_one_word && to <= self->last_to &&
         (at = pbw_skip_layout(at, self->last_at + kSlack)) < self->last_at) {
    if (*at == '}') {
      self->at = at + 1;
      return run_field ? pbw_write_length_before(run, to) : to;
    }
    pbw_bytes name = {at, (size_t)(pbw_text_word_end(at, self->state->end) - at)};
    const pbw_field* field = pbw_parse_state_find(self->state, type, name, pbw_text_find_field);
    at += name.size;
    if (PBW_UNLIKELY(!field || at > self->last_at || (given & claims_of(type, field)))) break;
    given |= claims_of(type, field);
    if (PBW_UNLIKELY((run_field || field->is_packed) && field != run_field)) {
      if (run_field) to = pbw_write_length_before(run, to);
      run_field = field->is_packed ? field : NULL;
      if (run_field) to = run = pbw_write_varint(to, field->packed_tag) + 1;
    }
    if (field->message) {
      if (memcmp(at, " {", 2) != 0 || field->type == PBW_TYPE_GROUP || !levels_left) break;
      char* payload = pbw_write_varint(to, field->tag) + 1;
      to = take_block(self, at + 2, payload, field->message, levels_left - 1);
      if (!to) return NULL;
      to = pbw_write_length_before(payload, to);
      at = self->at;
    } else {
      if (memcmp(at, ": ", 2) != 0) break;
      at += 2;
      if (!(to = take_scalar(self, &at, to, field))) break;
    }
  }
  self->at = at;
  return NULL;
}

bool pbw_text_take_quickly(pbw_text_parser* parser, const pbw_type* type) {
  pbw_parse_state* state = &parser->state;
  pbw_out* out = state->builder.out;
  ptrdiff_t text_left = state->end - parser->at - kSlack;
  ptrdiff_t room = out->end - out->at - kSlack;
  if (parser->at < parser->obstacle || text_left <= 0 || room <= 0) return false;
  attempt self = {state, NULL, parser->at + PBW_MIN(text_left, (ptrdiff_t)kWindow), out->at + room};
  uint64_t levels_left = PBW_MIN(state->options.max_depth - state->depth, (uint64_t)kDeepest);
  char* to = take_block(&self, parser->at, out->at, type, levels_left);
  if (!to) {
    parser->obstacle = self.at;
    return false;
  }
  out->at = to;
  parser->at = self.at;
  return true;
}
