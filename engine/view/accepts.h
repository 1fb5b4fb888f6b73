// Whether a field can hold a value. Parsers, queries and the C API differ in what they convert to
// the field's kind, and in how they word a refusal, but all ask here.
#ifndef ENGINE_VIEW_ACCEPTS_H
#define ENGINE_VIEW_ACCEPTS_H

#include <math.h>

#include "engine/base/utf8.h"
#include "engine/schema/schema.h"

// The largest value of an integer or enum type, else 0.
PBW_INLINE uint64_t pbw_largest_integer(uint8_t type) {
  static const uint64_t kLargest[] = {
      [PBW_TYPE_INT32] = INT32_MAX,    [PBW_TYPE_SINT32] = INT32_MAX,
      [PBW_TYPE_SFIXED32] = INT32_MAX, [PBW_TYPE_ENUM] = INT32_MAX,
      [PBW_TYPE_INT64] = INT64_MAX,    [PBW_TYPE_SINT64] = INT64_MAX,
      [PBW_TYPE_SFIXED64] = INT64_MAX, [PBW_TYPE_UINT32] = UINT32_MAX,
      [PBW_TYPE_FIXED32] = UINT32_MAX, [PBW_TYPE_UINT64] = UINT64_MAX,
      [PBW_TYPE_FIXED64] = UINT64_MAX};
  return kLargest[type];
}

// For an integer or enum field: whether the number is in its type's range.
PBW_INLINE bool pbw_accepts_integer(const pbw_field* field, bool is_negative, uint64_t magnitude) {
  uint64_t largest = pbw_largest_integer(field->type);
  if (is_negative) largest = field->element_kind == PBW_KIND_UINT ? 0 : largest + 1;
  return magnitude <= largest;
}

// False only for a number that the field's closed enum does not declare.
PBW_INLINE bool pbw_accepts_enum_number(const pbw_field* field, uint64_t bits) {
  return !field->is_closed_enum || pbw_enum_numbered(field->enumeration, (int32_t)bits);
}

// A float field rounds a finite number, but not to an infinity.
static inline bool pbw_accepts_real(const pbw_field* field, double real) {
  return field->type != PBW_TYPE_FLOAT || !isfinite(real) || fabs(real) < 0x1.ffffffp127;
}

PBW_INLINE bool pbw_accepts_string(const pbw_field* field, const char* data, size_t size) {
  return !field->checks_utf8 || pbw_utf8_is_valid(data, size);
}

#endif
