// Numbers to and from text, exactly and whatever the locale.
#ifndef ENGINE_BASE_NUMBER_H
#define ENGINE_BASE_NUMBER_H

#include "engine/base/port.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each formatter needs this much room at `at`, and returns the end of what it wrote.
#define PBW_NUMBER_MAX 32

char* pbw_format_large_uint(char* at, uint64_t value);

PBW_INLINE char* pbw_format_uint(char* at, uint64_t value) {
  if (value >= 10) return pbw_format_large_uint(at, value);
  *at = (char)('0' + value);
  return at + 1;
}

PBW_INLINE char* pbw_format_int(char* at, int64_t value) {
  *at = '-';
  return pbw_format_uint(at + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

// The fewest characters that read back as the same finite value, such as 0.1, 1e+21 or 1e-07.
char* pbw_format_double(char* at, double value);
char* pbw_format_float(char* at, float value);
// The fewest digits that read back as the same finite value, always with an exponent: 1.5e+03.
char* pbw_format_double_scientific(char* at, double value);
char* pbw_format_float_scientific(char* at, float value);
// As printf's "%.*g".
char* pbw_format_digits(char* at, double value, int digits);

// As protoc prints them: 15 digits if they read back, else 17 (floats: 6, else 9); inf, -inf, nan.
char* pbw_format_double_as_protoc(char* at, double value);
char* pbw_format_float_as_protoc(char* at, float value);

// Reads a decimal number, correctly rounded, and returns its end, or NULL if there is none. A
// number too large gives an infinity, and one too small gives zero.
const char* pbw_parse_double(const char* at, const char* end, double* value);
const char* pbw_parse_float(const char* at, const char* end, float* value);

#ifdef __cplusplus
}
#endif

#endif
