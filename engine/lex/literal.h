// String and number literals, spelt alike in .proto files and the text format. A scan finds a
// literal's end and checks it; only a literal that passed may be given to a *_value function.
#ifndef ENGINE_LEX_LITERAL_H
#define ENGINE_LEX_LITERAL_H

#include "engine/lex/chars.h"

typedef struct pbw_literal {
  const char* end;    // Past the literal; with a fault, where the fault is.
  const char* fault;  // An error message, or NULL.
  bool has_escapes;   // Of a string.
  bool is_float;      // Of a number.
} pbw_literal;

// `at` is the opening quote.
pbw_literal pbw_scan_string(const char* at, const char* end);

// Unescapes what lies between the quotes. `to` needs room for `end - at` bytes; returns its end.
char* pbw_string_value(char* to, const char* at, const char* end);

// `at` is a digit, or a point before one: there is no sign. The text format allows "1f" for 1.0.
pbw_literal pbw_scan_number(const char* at, const char* end, bool allow_f_suffix);

// Decimal, octal or hexadecimal. False if it does not fit 64 bits.
bool pbw_integer_value(const char* at, const char* end, uint64_t* value);

// Of a float or a decimal integer.
double pbw_float_value(const char* at, const char* end);

// As protoc narrows: what is too large for a float becomes an infinity.
float pbw_narrow_to_float(double value);

#endif
