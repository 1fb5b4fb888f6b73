// The C library's conversions follow the locale, and the C++ library's do not.
#include <charconv>
#include <limits>

#include "engine/base/number.h"

namespace {

// Whether a number that is out of range is so because it is huge.
bool is_huge(const char* at, const char* end) {
  int64_t magnitude = 0;
  bool in_fraction = false;
  bool leading = true;
  for (; at < end && (*at | 0x20) != 'e'; at++) {
    in_fraction |= *at == '.';
    if (*at < '0') continue;
    leading &= *at == '0';
    magnitude += in_fraction ? -static_cast<int>(leading) : static_cast<int>(!leading);
  }
  if (at == end) return magnitude > 0;
  at += at[1] == '+' ? 2 : 1;
  int64_t exponent = 0;
  if (std::from_chars(at, end, exponent).ec != std::errc()) return *at != '-';
  return exponent > -magnitude;
}

template <typename Float>
const char* parse(const char* at, const char* end, Float* value) {
  auto [stop, problem] = std::from_chars(at, end, *value);
  if (problem == std::errc::invalid_argument) return nullptr;
  if (problem == std::errc::result_out_of_range) {
    *value = is_huge(at, stop) ? std::numeric_limits<Float>::infinity() : 0;
    if (*at == '-') *value = -*value;
  }
  return stop;
}

}  // namespace

char* pbw_format_large_uint(char* at, uint64_t value) {
  return std::to_chars(at, at + PBW_NUMBER_MAX - 1, value).ptr;
}

char* pbw_format_double(char* at, double value) {
  return std::to_chars(at, at + PBW_NUMBER_MAX, value).ptr;
}

char* pbw_format_float(char* at, float value) {
  return std::to_chars(at, at + PBW_NUMBER_MAX, value).ptr;
}

char* pbw_format_double_scientific(char* at, double value) {
  return std::to_chars(at, at + PBW_NUMBER_MAX, value, std::chars_format::scientific).ptr;
}

char* pbw_format_float_scientific(char* at, float value) {
  return std::to_chars(at, at + PBW_NUMBER_MAX, value, std::chars_format::scientific).ptr;
}

char* pbw_format_digits(char* at, double value, int digits) {
  return std::to_chars(at, at + PBW_NUMBER_MAX, value, std::chars_format::general, digits).ptr;
}

const char* pbw_parse_double(const char* at, const char* end, double* value) {
  return parse(at, end, value);
}

const char* pbw_parse_float(const char* at, const char* end, float* value) {
  return parse(at, end, value);
}
