// The element types, and what their bit patterns mean.
#ifndef ENGINE_TENSOR_ELEMENT_H
#define ENGINE_TENSOR_ELEMENT_H

#include "engine/base/port.h"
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

#endif
