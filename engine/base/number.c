#include "engine/base/number.h"

#include <float.h>
#include <math.h>

static char* format_special(char* at, double value) {
  return stpcpy(at, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

char* pbw_format_double_as_protoc(char* at, double value) {
  if (!isfinite(value)) return format_special(at, value);
  char* end = pbw_format_digits(at, value, DBL_DIG);
  double back;
  pbw_parse_double(at, end, &back);
  return back == value ? end : pbw_format_digits(at, value, DBL_DIG + 2);
}

char* pbw_format_float_as_protoc(char* at, float value) {
  if (!isfinite(value)) return format_special(at, value);
  char* end = pbw_format_digits(at, value, FLT_DIG);
  float back;
  pbw_parse_float(at, end, &back);
  // protoc takes the underflow flag of a subnormal for a failure to read back.
  bool reads_back = back == value && fpclassify(value) != FP_SUBNORMAL;
  return reads_back ? end : pbw_format_digits(at, value, FLT_DIG + 3);
}
