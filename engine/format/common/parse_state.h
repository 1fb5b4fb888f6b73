// What reading JSON and reading text share: finding fields, refusing repeats, checking ranges and
// writing records. A position `at` is an address in the text.
#ifndef ENGINE_FORMAT_COMMON_PARSE_STATE_H
#define ENGINE_FORMAT_COMMON_PARSE_STATE_H

#include "engine/base/pace.h"
#include "engine/base/plain.h"
#include "engine/format/common/readers.h"
#include "engine/view/accepts.h"
#include "engine/wire/builder.h"

// A name that was looked up before.
typedef struct pbw_known_name {
  uint64_t name[2];  // Padded with zeros.
  const pbw_type* type;
  const pbw_field* field;
} pbw_known_name;

enum { PBW_KNOWN_NAME_BITS = 7 };

// After a failure, scratch memory is left for pbw_parse_state_finish to release.
typedef struct pbw_parse_state {
  pbw_builder builder;
  pbw_arena scratch;
  pbw_read_options options;
  pbw_pace pace;
  uint64_t depth;  // Open messages.
  const pbw_text* text;
  const char* end;
  pbw_error** error;
  pbw_known_name known[1 << PBW_KNOWN_NAME_BITS];
} pbw_parse_state;

void pbw_parse_state_init(pbw_parse_state* state, const pbw_text* text,
                          const pbw_read_options* options, pbw_out* wire, pbw_error** error);
PBW_MUST_USE pbw_status pbw_parse_state_finish(pbw_parse_state* state, pbw_status status);

// ---- Errors ----

PBW_COLD pbw_status pbw_parse_state_fail(pbw_parse_state* state, pbw_status status, const char* at,
                                         const char* format, ...) PBW_PRINTF(4);
PBW_COLD pbw_status pbw_parse_state_fail_memory(pbw_parse_state* state);
PBW_COLD pbw_status pbw_parse_state_fail_depth(pbw_parse_state* state, const char* at);
// Each suggests the nearest name: of a field, in the JSON spelling too if `is_json`.
PBW_COLD pbw_status pbw_parse_state_fail_field(pbw_parse_state* state, const char* at,
                                               const pbw_type* type, pbw_bytes name, bool is_json,
                                               bool can_be_skipped);
PBW_COLD pbw_status pbw_parse_state_fail_enum(pbw_parse_state* state, const char* at,
                                              const pbw_enum* enumeration, pbw_bytes name);
PBW_COLD pbw_status pbw_parse_state_fail_range(pbw_parse_state* state, const char* at,
                                               pbw_bytes number, const pbw_field* field);

// "expected WHAT, found ...", about the token at `at`. The field may be NULL.
PBW_COLD pbw_status pbw_fail_expected(pbw_error** error, const pbw_text* text, const char* at,
                                      const char* what, const pbw_field* field, const char* advice);

// Tells options.skips of the name or value at `at`.
PBW_COLD pbw_status pbw_parse_state_skip(pbw_parse_state* state, const char* at, bool is_value);

// ---- Names ----

typedef const pbw_field* pbw_field_finder(const pbw_type* type, pbw_bytes name);

// What `find` gives, remembered. The name lies in the text and has no NUL.
PBW_INLINE const pbw_field* pbw_parse_state_find(pbw_parse_state* state, const pbw_type* type,
                                                 pbw_bytes name, pbw_field_finder* find) {
  if (PBW_UNLIKELY(name.size > 16 || state->end - name.data < 16)) return find(type, name);
  static const pbw_signed_lanes kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  pbw_halves padded = pbw_load_halves(name.data) & (pbw_halves)(kPlaces < (int8_t)name.size);
  uint64_t hash = (padded[0] + padded[1] + type->index) * 0x9E3779B97F4A7C15;
  // Each name has two places, so that a pair which collides does not miss every time.
  pbw_known_name* known = &state->known[hash >> (64 - PBW_KNOWN_NAME_BITS) & ~(size_t)1];
  for (int i = 0; i < 2; i++) {
    if (PBW_LIKELY(known[i].name[0] == padded[0] && known[i].name[1] == padded[1] &&
                   known[i].type == type)) {
      return known[i].field;
    }
  }
  known[1] = known[0];
  known[0] = (pbw_known_name){{padded[0], padded[1]}, type, find(type, name)};
  return known[0].field;
}

// The type that an Any's URL names. PBW_END if it is not known and the Any is to be skipped.
PBW_MUST_USE pbw_status pbw_parse_state_resolve(pbw_parse_state* state, const char* at,
                                                const pbw_type* any, pbw_bytes url,
                                                const pbw_type** type);

// ---- The fields of one message that were given: a bit for each, and then for each oneof ----

typedef struct pbw_seen_fields {
  uint64_t* words;
  uint64_t only_word;
} pbw_seen_fields;

PBW_INLINE pbw_status pbw_seen_fields_init(pbw_parse_state* state, pbw_seen_fields* given,
                                           const pbw_type* type) {
  size_t bits = (size_t)type->field_count + type->oneof_count;
  given->only_word = 0;
  given->words = &given->only_word;
  if (PBW_LIKELY(bits <= 64)) return PBW_OK;
  given->words = PBW_NEW(&state->scratch, uint64_t, (bits + 63) / 64);
  return given->words ? PBW_OK : pbw_parse_state_fail_memory(state);
}

PBW_INLINE bool pbw_seen_fields_has(const pbw_seen_fields* given, size_t bit) {
  return given->words[bit / 64] >> bit % 64 & 1;
}

PBW_INLINE void pbw_seen_fields_add(pbw_seen_fields* given, size_t bit) {
  given->words[bit / 64] |= (uint64_t)1 << bit % 64;
}

PBW_COLD pbw_status pbw_seen_fields_fail(pbw_parse_state* state, const char* at,
                                         const pbw_seen_fields* given, const pbw_field* field);

// Fails if the field was given before, or if it is to be set and so was another of its oneof.
PBW_INLINE pbw_status pbw_seen_fields_claim(pbw_parse_state* state, const char* at,
                                            pbw_seen_fields* given, const pbw_field* field,
                                            bool will_be_set) {
  if (PBW_UNLIKELY(pbw_seen_fields_has(given, field->index))) {
    return pbw_seen_fields_fail(state, at, given, field);
  }
  if (field->oneof && will_be_set) {
    size_t bit = (size_t)field->parent->field_count + field->oneof->index;
    if (PBW_UNLIKELY(pbw_seen_fields_has(given, bit)))
      return pbw_seen_fields_fail(state, at, given, field);
    pbw_seen_fields_add(given, bit);
  }
  pbw_seen_fields_add(given, field->index);
  return PBW_OK;
}

// ---- Values ----

// What the wire holds for this integer in the field. False if it is out of the field's range.
PBW_INLINE bool pbw_integer_bits(const pbw_field* field, bool is_negative, uint64_t magnitude,
                                 uint64_t* bits) {
  *bits = pbw_wire_bits(field, is_negative ? 0 - magnitude : magnitude);
  return pbw_accepts_integer(field, is_negative, magnitude);
}

// Reads the digits at `at` if there are 1 to 19 without a leading zero, and returns their end; else
// NULL.
PBW_INLINE const char* pbw_read_short_decimal(const char* at, const char* end, uint64_t* value) {
  const char* start = at;
  uint64_t total = 0;
  // Lengths vary at random in real lists, so the first eight digits are taken without a branch.
  if (PBW_LIKELY(end - at >= 8) && (unsigned)(at[1] - '0') < 10) {
    uint64_t digits = pbw_load64(at) ^ 0x3030303030303030;
    uint64_t others = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    if (!count) return NULL;
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    total = (uint32_t)(digits * 10000 + (digits >> 32));
    at += count;
  }
  for (unsigned digit; at < end && (digit = (unsigned)(*at - '0')) < 10; at++) {
    total = total * 10 + digit;
  }
  *value = total;
  return at == start || at - start > 19 || (*start == '0' && at - start > 1) ? NULL : at;
}

// Whether encoders leave out the field's zero.
PBW_INLINE bool pbw_omits_zero(const pbw_field* field) {
  return !field->has_presence && field->kind != PBW_KIND_LIST && !field->parent->is_map_entry;
}

// A packed field's run is already open.
PBW_INLINE void pbw_parse_state_number(pbw_parse_state* state, const pbw_field* field,
                                       uint64_t bits) {
  if (!bits && pbw_omits_zero(field)) return;
  pbw_out* out = state->builder.out;
  char* at = pbw_out_reserve(out, (size_t)2 * PBW_VARINT_MAX);
  if (!field->is_packed) at = pbw_write_varint(at, field->tag);
  out->at = pbw_write_bits(at, field->tag, bits);
}

PBW_INLINE void pbw_parse_state_bytes(pbw_parse_state* state, const pbw_field* field,
                                      pbw_bytes bytes) {
  if (!bytes.size && pbw_omits_zero(field)) return;
  pbw_out* out = state->builder.out;
  char* at = pbw_write_varint(pbw_out_reserve(out, (size_t)2 * PBW_VARINT_MAX), field->tag);
  out->at = pbw_write_varint(at, bytes.size);
  pbw_out_write(out, bytes.data, bytes.size);
}

// Ends bytes that were written in place after pbw_builder_open.
static inline void pbw_parse_state_close_bytes(pbw_parse_state* state, const pbw_field* field,
                                               pbw_opening opening) {
  if (pbw_builder_position(&state->builder) == opening.payload && pbw_omits_zero(field)) {
    pbw_builder_rewind(&state->builder, opening.payload - 1 - pbw_varint_size(field->tag));
  } else {
    pbw_builder_close(&state->builder, opening);
  }
}

// A group, or an extension, which may be an item of a MessageSet.
PBW_INLINE bool pbw_is_rare_message(const pbw_field* field) {
  return PBW_UNLIKELY(field->type == PBW_TYPE_GROUP || field->is_extension);
}

// Around the fields of one message value.
PBW_INLINE pbw_opening pbw_parse_state_open(pbw_parse_state* state, const pbw_field* field) {
  if (pbw_is_rare_message(field))
    return pbw_builder_open_any(&state->builder, pbw_field_delimiter(field));
  return pbw_builder_open(&state->builder, field->tag);
}

PBW_INLINE void pbw_parse_state_close(pbw_parse_state* state, const pbw_field* field,
                                      pbw_opening opening) {
  if (pbw_is_rare_message(field)) {
    pbw_builder_close_any(&state->builder, pbw_field_delimiter(field), opening);
  } else {
    pbw_builder_close(&state->builder, opening);
  }
}

#endif
