#include "engine/tensor/element.h"

#include <math.h>

#define NARROW(name, bits, style, exponent_bits, mantissa_bits, bias) \
  {name, PBW_KIND_FLOAT, bits, 1, PBW_FLOAT_##style, exponent_bits, mantissa_bits, bias}
#define PLAIN(name, kind, bits, parts) \
  {name, PBW_KIND_##kind, bits, parts, PBW_FLOAT_NATIVE, 0, 0, 0}

static const pbw_element_traits element_traits[] = {
    [PBW_ELEMENT_BOOL] = PLAIN("bool", BOOL, 8, 1),
    [PBW_ELEMENT_STRING] = PLAIN("string", BYTES, 0, 1),
    [PBW_ELEMENT_INT2] = PLAIN("int2", INT, 2, 1),
    [PBW_ELEMENT_INT4] = PLAIN("int4", INT, 4, 1),
    [PBW_ELEMENT_INT8] = PLAIN("int8", INT, 8, 1),
    [PBW_ELEMENT_INT16] = PLAIN("int16", INT, 16, 1),
    [PBW_ELEMENT_INT32] = PLAIN("int32", INT, 32, 1),
    [PBW_ELEMENT_INT64] = PLAIN("int64", INT, 64, 1),
    [PBW_ELEMENT_UINT2] = PLAIN("uint2", UINT, 2, 1),
    [PBW_ELEMENT_UINT4] = PLAIN("uint4", UINT, 4, 1),
    [PBW_ELEMENT_UINT8] = PLAIN("uint8", UINT, 8, 1),
    [PBW_ELEMENT_UINT16] = PLAIN("uint16", UINT, 16, 1),
    [PBW_ELEMENT_UINT32] = PLAIN("uint32", UINT, 32, 1),
    [PBW_ELEMENT_UINT64] = PLAIN("uint64", UINT, 64, 1),
    [PBW_ELEMENT_FLOAT16] = NARROW("float16", 16, IEEE, 5, 10, 15),
    [PBW_ELEMENT_FLOAT32] = PLAIN("float32", FLOAT, 32, 1),
    [PBW_ELEMENT_FLOAT64] = PLAIN("float64", DOUBLE, 64, 1),
    [PBW_ELEMENT_COMPLEX64] = PLAIN("complex64", FLOAT, 32, 2),
    [PBW_ELEMENT_COMPLEX128] = PLAIN("complex128", DOUBLE, 64, 2),
    [PBW_ELEMENT_BFLOAT16] = NARROW("bfloat16", 16, IEEE, 8, 7, 127),
    [PBW_ELEMENT_FLOAT8_E4M3FN] = NARROW("float8_e4m3fn", 8, NAN_AT_TOP, 4, 3, 7),
    [PBW_ELEMENT_FLOAT8_E4M3FNUZ] = NARROW("float8_e4m3fnuz", 8, NAN_AT_MINUS_ZERO, 4, 3, 8),
    [PBW_ELEMENT_FLOAT8_E4M3B11FNUZ] = NARROW("float8_e4m3b11fnuz", 8, NAN_AT_MINUS_ZERO, 4, 3, 11),
    [PBW_ELEMENT_FLOAT8_E5M2] = NARROW("float8_e5m2", 8, IEEE, 5, 2, 15),
    [PBW_ELEMENT_FLOAT8_E5M2FNUZ] = NARROW("float8_e5m2fnuz", 8, NAN_AT_MINUS_ZERO, 5, 2, 16),
    [PBW_ELEMENT_FLOAT8_E8M0FNU] = NARROW("float8_e8m0fnu", 8, NAN_AT_TOP, 8, 0, 127),
    [PBW_ELEMENT_FLOAT4_E2M1FN] = NARROW("float4_e2m1fn", 4, ALL_FINITE, 2, 1, 1),
};

const pbw_element_traits* pbw_element_traits_of(uint64_t type) {
  return type > 0 && type < PBW_COUNT(element_traits) ? &element_traits[type] : NULL;
}

const char* pbw_element_type_name(pbw_element_type type) {
  const pbw_element_traits* traits = pbw_element_traits_of(type);
  return traits ? traits->name : NULL;
}

pbw_element_type pbw_element_type_widened(pbw_element_type type) {
  const pbw_element_traits* traits = pbw_element_traits_of(type);
  if (!traits) return type;
  if (traits->style != PBW_FLOAT_NATIVE) return PBW_ELEMENT_FLOAT32;
  if (traits->bits >= 8 || traits->kind == PBW_KIND_BYTES) return type;
  return traits->kind == PBW_KIND_INT ? PBW_ELEMENT_INT8 : PBW_ELEMENT_UINT8;
}

size_t pbw_element_type_widened_size(pbw_element_type type) {
  const pbw_element_traits* traits = pbw_element_traits_of(pbw_element_type_widened(type));
  if (!traits) return 0;
  return traits->bits ? (size_t)traits->bits / 8 * traits->parts : sizeof(pbw_bytes);
}

static inline double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

static inline float widen_float(const pbw_element_traits* traits, uint32_t pattern) {
  uint32_t sign = 1U << (traits->exponent_bits + traits->mantissa_bits);
  uint32_t magnitude = pattern & (sign - 1);
  uint32_t one = 1U << traits->mantissa_bits;
  uint32_t exponent = magnitude >> traits->mantissa_bits;
  uint32_t mantissa = magnitude & (one - 1);
  if (traits->style == PBW_FLOAT_NAN_AT_TOP && magnitude == sign - 1) return NAN;
  if (traits->style == PBW_FLOAT_NAN_AT_MINUS_ZERO && pattern == sign) return NAN;
  if (traits->style == PBW_FLOAT_IEEE && magnitude >= sign - one) {
    if (mantissa) return NAN;
    return pattern & sign ? -INFINITY : INFINITY;
  }
  // Without a mantissa there are no subnormal numbers, and no zero.
  bool is_subnormal = exponent == 0 && traits->mantissa_bits > 0;
  int scale = (int)exponent + is_subnormal - traits->bias - traits->mantissa_bits;
  float value = (float)((is_subnormal ? mantissa : mantissa + one) * power_of_two(scale));
  return pattern & sign ? -value : value;
}

void pbw_element_decode(const pbw_element_traits* traits, uint64_t* values, size_t count) {
  const pbw_element_traits own = *traits;  // So that stores to `values` cannot change it.
  const unsigned spare = 64U - own.bits;
  const uint64_t mask = UINT64_MAX >> spare;
  if (own.style != PBW_FLOAT_NATIVE) {
    for (size_t i = 0; i < count; i++) {
      float value = widen_float(&own, (uint32_t)(values[i] & mask));
      values[i] = pbw_load32(&value);
    }
  } else if (own.kind == PBW_KIND_INT) {
    for (size_t i = 0; i < count; i++) {
      values[i] = (uint64_t)((int64_t)(values[i] << spare) >> spare);
    }
  } else if (own.kind == PBW_KIND_BOOL) {
    for (size_t i = 0; i < count; i++) values[i] = (values[i] & mask) != 0;
  } else {
    for (size_t i = 0; i < count; i++) values[i] &= mask;
  }
}

// ---- Encoding ----

static const char kOutOfRange[] = "it is out of range";

// To the nearest, and of two to the one whose pattern is even.
static const char* narrow_float(const pbw_element_traits* traits, double value, uint64_t* pattern) {
  int mantissa_bits = traits->mantissa_bits;
  uint64_t sign = UINT64_C(1) << (traits->exponent_bits + mantissa_bits);
  uint64_t one = UINT64_C(1) << mantissa_bits;
  bool is_ieee = traits->style == PBW_FLOAT_IEEE;
  bool lacks_minus_zero = traits->style == PBW_FLOAT_NAN_AT_MINUS_ZERO;
  if (isnan(value)) {
    *pattern = is_ieee ? sign - one / 2 : lacks_minus_zero ? sign : sign - 1;
    return traits->style == PBW_FLOAT_ALL_FINITE ? "that type has no NaN" : NULL;
  }
  if (!mantissa_bits && value <= 0) return "that type has only positive numbers";
  *pattern = signbit(value) ? sign : 0;
  if (isinf(value)) {
    *pattern |= sign - one;
    return is_ieee ? NULL : "that type has no infinity";
  }
  int lowest = (mantissa_bits > 0) - traits->bias;
  int exponent = value == 0 ? lowest : PBW_MAX(ilogb(value), lowest);
  uint64_t steps = (uint64_t)nearbyint(ldexp(fabs(value), mantissa_bits - exponent));
  if (!mantissa_bits) steps = PBW_MAX(steps, 1U);
  uint64_t magnitude = (uint64_t)(exponent + traits->bias) * one + steps - one;
  if (magnitude >= sign - (is_ieee ? one : traits->style == PBW_FLOAT_NAN_AT_TOP))
    return kOutOfRange;
  *pattern = !magnitude && lacks_minus_zero ? 0 : *pattern | magnitude;
  return NULL;
}

static const char* encode_integer(const pbw_element_traits* traits, const pbw_view* number,
                                  double real, uint64_t* pattern) {
  __int128 value = number->kind == PBW_KIND_UINT ? (__int128)number->unsigned_integer
                                                 : (__int128)number->integer;
  if (number->kind == PBW_KIND_FLOAT || number->kind == PBW_KIND_DOUBLE) {
    if (real != trunc(real)) return "it is not a whole number";
    // A double at the lower end may stand for an integer just beyond it.
    if (real <= -0x1p63 || real >= 0x1p64) return kOutOfRange;
    value = (__int128)real;
  }
  __int128 span = (__int128)1 << traits->bits, low = traits->kind == PBW_KIND_INT ? -span / 2 : 0;
  *pattern = (uint64_t)(value & (span - 1));
  return value < low || value >= low + span ? kOutOfRange : NULL;
}

const char* pbw_element_encode(const pbw_element_traits* traits, const pbw_view* number,
                               uint64_t* pattern) {
  uint8_t kind = number->kind;
  *pattern = 0;
  if (traits->kind == PBW_KIND_BOOL && kind != PBW_KIND_BOOL) return "it is not true or false";
  if (traits->kind != PBW_KIND_BOOL && (kind < PBW_KIND_INT || kind > PBW_KIND_ENUM))
    return "it is not a number";
  if (kind == traits->kind && kind != PBW_KIND_INT && kind != PBW_KIND_UINT && !traits->style) {
    *pattern = pbw_view_bits(number);
    return NULL;
  }
  double real = kind == PBW_KIND_FLOAT    ? number->single
                : kind == PBW_KIND_DOUBLE ? number->real
                : kind == PBW_KIND_UINT   ? (double)number->unsigned_integer
                                          : (double)number->integer;
  if (traits->style != PBW_FLOAT_NATIVE) return narrow_float(traits, real, pattern);
  if (traits->kind == PBW_KIND_DOUBLE) {
    *pattern = pbw_load64(&real);
    return NULL;
  }
  if (traits->kind != PBW_KIND_FLOAT) return encode_integer(traits, number, real, pattern);
  float single = (float)real;
  *pattern = pbw_load32(&single);
  return isinf(single) && !isinf(real) ? kOutOfRange : NULL;
}

// ---- Units ----

PBW_INLINE void load_units(const char* at, size_t size, uint64_t* units, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t unit = 0;
    memcpy(&unit, at + i * size, size);
    units[i] = unit;
  }
}

void pbw_load_units(const char* at, size_t size, uint64_t* units, size_t count) {
  if (size == 1) load_units(at, 1, units, count);
  if (size == 2) load_units(at, 2, units, count);
  if (size == 4) load_units(at, 4, units, count);
  if (size == 8) load_units(at, 8, units, count);
}

PBW_INLINE void store_units(char* to, size_t size, const uint64_t* units, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t unit = units[i];
    memcpy(to + i * size, &unit, size);
  }
}

void pbw_store_units(char* to, size_t size, const uint64_t* units, size_t count) {
  if (size == 1) store_units(to, 1, units, count);
  if (size == 2) store_units(to, 2, units, count);
  if (size == 4) store_units(to, 4, units, count);
  if (size == 8) store_units(to, 8, units, count);
}

// Each step of 16 bytes has a fixed length, so that the compiler makes vector code of it.
PBW_INLINE void unpack(const uint8_t* restrict from, size_t bits, size_t count,
                       uint8_t* restrict to) {
  const size_t shared = 8 / bits, step = 16 * shared;
  for (; count >= step; count -= step, from += 16, to += step) {
    for (size_t i = 0; i < 16; i++) {
#pragma GCC unroll 4
      for (size_t j = 0; j < shared; j++) to[i * shared + j] = from[i] >> j * bits;
    }
  }
  for (size_t i = 0; i < count; i++) to[i] = from[i / shared] >> i % shared * bits;
}

void pbw_unpack_units(const pbw_element_traits* traits, const char* from, size_t count, char* to) {
  if (traits->bits == 4) unpack((const uint8_t*)from, 4, count, (uint8_t*)to);
  if (traits->bits == 2) unpack((const uint8_t*)from, 2, count, (uint8_t*)to);
}
