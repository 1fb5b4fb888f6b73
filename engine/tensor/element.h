// The element types, and what their bit patterns mean.
#ifndef ENGINE_TENSOR_ELEMENT_H
#define ENGINE_TENSOR_ELEMENT_H

#include "engine/view/view.h"
#include "pbwalk/tensor.h"

// Which patterns of a narrow float are not numbers.
typedef enum pbw_float_style {
  PBW_FLOAT_NATIVE,      // Not a narrow float.
  PBW_FLOAT_IEEE,        // The largest exponent holds the infinities and NaN.
  PBW_FLOAT_NAN_AT_TOP,  // All ones is NaN.
  PBW_FLOAT_NAN_AT_MINUS_ZERO,
  PBW_FLOAT_ALL_FINITE,
} pbw_float_style;

typedef struct pbw_element_traits {
  const char* name;
  uint8_t kind;   // The pbw_kind of a value.
  uint8_t bits;   // Of a value; 0 for strings.
  uint8_t parts;  // Values in an element.
  uint8_t style;  // A pbw_float_style; the rest describes a narrow float.
  uint8_t exponent_bits;
  uint8_t mantissa_bits;
  uint8_t bias;
} pbw_element_traits;

// NULL for a number that is no element type.
const pbw_element_traits* pbw_element_traits_of(uint64_t type);

// Turns stored bit patterns, of which only the low traits->bits count, into the bits of views.
void pbw_element_decode(const pbw_element_traits* traits, uint64_t* values, size_t count);

// The reverse, for a view of any kind. A float is rounded to the nearest. Returns NULL, or why the
// type cannot hold the value.
const char* pbw_element_encode(const pbw_element_traits* traits, const pbw_view* number,
                               uint64_t* pattern);

// ---- Units: the whole bytes that hold one value, or several narrow ones ----

static inline size_t pbw_unit_size(const pbw_element_traits* traits) {
  return traits->bits > 8 ? traits->bits / 8U : 1;
}

void pbw_load_units(const char* at, size_t size, uint64_t* units, size_t count);
// `to` may be `units`.
void pbw_store_units(char* to, size_t size, const uint64_t* units, size_t count);
// Gives each of `count` values that share bytes a byte of its own, whose high bits mean nothing.
void pbw_unpack_units(const pbw_element_traits* traits, const char* from, size_t count, char* to);

#endif
