// The usual cases of arithmetic and comparison, inline. Each gives false, and changes nothing, for
// any other case: the builtins own the rules, and the differential test holds these to them.
#ifndef ENGINE_QUERY_PLAN_USUAL_H
#define ENGINE_QUERY_PLAN_USUAL_H

#include <math.h>

#include "engine/value/number.h"

PBW_INLINE bool pbw_is_int64(const pbw_view* value) {
  return value->kind == PBW_KIND_INT || (value->kind == PBW_KIND_UINT && value->integer >= 0);
}

PBW_INLINE bool pbw_is_number(const pbw_view* value) {
  return value->kind >= PBW_KIND_INT && value->kind <= PBW_KIND_DOUBLE;
}

// A null that draws no warning.
PBW_INLINE bool pbw_is_plain_null(const pbw_view* value) {
  return !value->kind && !((value->flags & PBW_ITEM_UNSET) && value->field->has_default);
}

// A number that a double stands for, and below the size where integers need care.
PBW_INLINE bool pbw_usual_real(const pbw_view* value, double* real) {
  if (value->kind == PBW_KIND_DOUBLE) {
    *real = value->real;
    if (value->flags) return false;
  } else if (value->kind == PBW_KIND_FLOAT) {
    *real = pbw_float_as_decimal(value->single);
  } else {
    *real = (double)value->integer;
    if (!pbw_is_int64(value)) return false;
  }
  return fabs(*real) < 0x1p53;
}

PBW_INLINE void pbw_set_real(pbw_view* value, double real) {
  pbw_view_set_scalar(value, PBW_KIND_DOUBLE, pbw_load64(&real));
}

// One of + - * /. `result` may be `a`.
PBW_INLINE bool pbw_usual_arithmetic(char symbol, const pbw_view* a, const pbw_view* b,
                                     pbw_view* result) {
  bool are_integers = pbw_is_int64(a) && pbw_is_int64(b);
  if (PBW_LIKELY(are_integers) && symbol != '/') {
    int64_t exact;
    if (symbol == '+'   ? __builtin_add_overflow(a->integer, b->integer, &exact)
        : symbol == '-' ? __builtin_sub_overflow(a->integer, b->integer, &exact)
                        : __builtin_mul_overflow(a->integer, b->integer, &exact)) {
      return false;
    }
    pbw_view_set_scalar(result, PBW_KIND_INT, (uint64_t)exact);
    return true;
  }
  double x, y;
  if (pbw_usual_real(a, &x) && (a == b ? (y = x, true) : pbw_usual_real(b, &y))) {
    double real = symbol == '+' ? x + y : symbol == '-' ? x - y : symbol == '*' ? x * y : x / y;
    if (!(fabs(real) < 0x1p53)) return false;
    if (are_integers && real == (double)(int64_t)real) {
      pbw_view_set_scalar(result, PBW_KIND_INT, (uint64_t)(int64_t)real);
    } else {
      pbw_set_real(result, real);
    }
    return true;
  }
  const pbw_view* other = a->kind ? a : b;
  if (symbol != '+' || !pbw_is_plain_null(a->kind ? b : a) ||
      (other->kind && !pbw_is_number(other))) {
    return false;
  }
  *result = *other;
  return true;
}

// Adds a run of values to a sum that is an INT or a DOUBLE, for as long as they have its kind, and
// returns how many that was. The sum stays in a register.
PBW_INLINE size_t pbw_usual_sum(pbw_view* sum, const pbw_view* values, size_t stride,
                                size_t count) {
  size_t i = 0;
  if (sum->kind == PBW_KIND_INT) {
    int64_t total = sum->integer;
    for (int64_t next; i < count && pbw_is_int64(values) &&
                       !__builtin_add_overflow(total, values->integer, &next);
         i++, values += stride) {
      total = next;
    }
    sum->integer = total;
  } else if (sum->kind == PBW_KIND_DOUBLE && !sum->flags) {
    double total = sum->real;
    for (double real; i < count && !pbw_is_int64(values) && pbw_usual_real(values, &real);
         i++, values += stride) {
      total += real;
    }
    sum->real = total;
  }
  return i;
}

// Of two numbers or two strings.
PBW_INLINE bool pbw_usual_order(const pbw_view* a, const pbw_view* b, int* order) {
  double x, y;
  if (PBW_LIKELY(pbw_is_int64(a) && pbw_is_int64(b))) {
    *order = (a->integer > b->integer) - (a->integer < b->integer);
  } else if (a->kind == PBW_KIND_STRING && b->kind == PBW_KIND_STRING) {
    int difference = pbw_bytes_compare(pbw_view_bytes(a), pbw_view_bytes(b));
    *order = (difference > 0) - (difference < 0);
  } else if (pbw_usual_real(a, &x) && pbw_usual_real(b, &y)) {
    *order = (x > y) - (x < y);
  } else {
    return false;
  }
  return true;
}

// ---- Short strings, without a call ----

// The same for equal strings, and among those of one size up to 8 only for those.
PBW_INLINE uint64_t pbw_leading_word(const char* data, size_t size) {
  if (size >= 8) return pbw_load64(data);
  if (size >= 4) return pbw_load32(data) | (uint64_t)pbw_load32(data + size - 4) << 32;
  if (!size) return 0;
  return (uint8_t)data[0] | (uint8_t)data[size / 2] << 8 | (uint8_t)data[size - 1] << 16;
}

PBW_INLINE bool pbw_same_bytes(const char* a, const char* b, size_t size) {
  if (pbw_leading_word(a, size) != pbw_leading_word(b, size)) return false;
  if (size <= 8) return true;
  return size <= 16 ? pbw_load64(a + size - 8) == pbw_load64(b + size - 8) : !memcmp(a, b, size);
}

PBW_INLINE bool pbw_same_text(pbw_bytes a, pbw_bytes b) {
  return a.size == b.size && pbw_same_bytes(a.data, b.data, a.size);
}

#endif
