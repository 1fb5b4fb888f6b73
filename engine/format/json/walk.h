// The state of writing JSON, shared by the walk over ordinary messages and the well-known types.
#ifndef ENGINE_FORMAT_JSON_WALK_H
#define ENGINE_FORMAT_JSON_WALK_H

#include <math.h>

#include "engine/format/common/direct.h"
#include "engine/format/json/writer.h"

// After a failure, scratch memory is left for the outermost call to release.
typedef struct pbw_json_walk {
  pbw_reader* reader;
  pbw_out* out;
  pbw_json_options options;
  bool is_typed;
  bool is_styled;  // Indented or coloured.
  size_t level;    // Open arrays and objects.
  uint64_t depth;  // Open messages.
  pbw_omissions tally;
  bool may_go_direct;
  pbw_direct direct;
} pbw_json_walk;

typedef enum pbw_json_colour {
  PBW_COLOUR_NULL,
  PBW_COLOUR_SCALAR,
  PBW_COLOUR_STRING,
  PBW_COLOUR_PUNCTUATION,
  PBW_COLOUR_KEY,
  PBW_COLOUR_NONE,
} pbw_json_colour;

// Switches to the colour, if the style has any.
void pbw_json_paint(pbw_out* out, const pbw_json_style* style, pbw_json_colour colour);

// An integer is a number here; the field decides whether canonical JSON quotes it.
pbw_status pbw_json_walk_value(pbw_json_walk* walk, const pbw_view* value);
pbw_status pbw_json_walk_field(pbw_json_walk* walk, const pbw_field* field, const pbw_view* value);
// A well-known type other than Any, in canonical JSON.
pbw_status pbw_json_walk_well_known(pbw_json_walk* walk, const pbw_view* message);

// Whether a message of the type is written as something other than its fields.
PBW_INLINE bool pbw_json_has_own_form(const pbw_json_walk* walk, const pbw_type* type) {
  return type->well_known && (!walk->is_typed || type->well_known == kUpb_WellKnown_Any);
}

// Canonical JSON quotes 64-bit integers, since JavaScript would round them.
PBW_INLINE bool pbw_json_quotes(const pbw_json_walk* walk, const pbw_field* field) {
  enum {
    kWideTypes = 1 << PBW_TYPE_INT64 | 1 << PBW_TYPE_UINT64 | 1 << PBW_TYPE_SINT64 |
                 1 << PBW_TYPE_FIXED64 | 1 << PBW_TYPE_SFIXED64
  };
  return !walk->is_typed && (kWideTypes >> field->type & 1);
}

// Lengths vary at random in real lists, so up to eight digits are made without a branch.
PBW_INLINE char* pbw_json_format_int(char* at, int64_t value) {
  uint64_t digits = (uint64_t)value;
  if (digits >= 100000000) return pbw_format_int(at, value);
  // Each step halves the lanes; the multiplications divide by 100 and by 10.
  digits = digits / 10000 | digits % 10000 << 32;
  uint64_t high = digits * 10486 >> 20 & 0x0000007F0000007F;
  digits = high | (digits - high * 100) << 16;
  high = digits * 103 >> 10 & 0x000F000F000F000F;
  digits = high | (digits - high * 10) << 8;
  int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
  digits = (digits | 0x3030303030303030) >> 8 * zeros;
  memcpy(at, &digits, sizeof digits);
  return at + 8 - zeros;
}

// An INT, UINT, FLOAT or DOUBLE, from the bits of its view, in at most PBW_JQ_NUMBER_MAX bytes.
// Returns the end.
PBW_INLINE char* pbw_json_format_number(const pbw_json_walk* walk, char* at, uint8_t kind,
                                        uint64_t bits, bool is_quoted) {
  pbw_view value = {.unsigned_integer = bits};
  if (kind < PBW_KIND_FLOAT) {
    if (PBW_UNLIKELY(is_quoted && walk->options.bare_integers))
      is_quoted = (kind == PBW_KIND_INT && value.integer < 0 ? 0 - bits : bits) >> 53;
    *at = '"';
    at += is_quoted;
    at = kind == PBW_KIND_UINT ? pbw_format_uint(at, bits) : pbw_json_format_int(at, value.integer);
    *at = '"';
    return at + is_quoted;
  }
  bool is_single = kind == PBW_KIND_FLOAT;
  double real = is_single ? value.single : value.real;
  if (PBW_UNLIKELY(!isfinite(real))) {
    return stpcpy(at, isnan(real) ? "\"NaN\"" : real < 0 ? "\"-Infinity\"" : "\"Infinity\"");
  }
  if (walk->is_typed || PBW_UNLIKELY(walk->options.spells_as_jq && real != 0)) {
    return is_single ? pbw_format_float_as_jq(at, value.single) : pbw_format_double_as_jq(at, real);
  }
  // Many readers take "-0" for an integer, and lose its sign.
  if (PBW_UNLIKELY(real == 0 && signbit(real))) return stpcpy(at, "-0.0");
  return is_single ? pbw_format_float(at, value.single) : pbw_format_double(at, real);
}

// After pbw_direct_begin: writes the object and returns true, or writes nothing.
bool pbw_json_walk_directly(pbw_json_walk* walk, const pbw_view* message);

#endif
