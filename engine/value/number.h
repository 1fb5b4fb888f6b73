// Numbers: integers of 64 bits are exact, and everything else is a double.
#ifndef ENGINE_VALUE_NUMBER_H
#define ENGINE_VALUE_NUMBER_H

#include "engine/value/item.h"

// Holds any INT or UINT, and any sum of two.
typedef __int128 pbw_wide;

static inline bool pbw_item_is_integer(const pbw_item* item) {
  uint8_t kind = item->view.kind;
  return kind == PBW_KIND_INT || kind == PBW_KIND_UINT || kind == PBW_KIND_ENUM;
}

// An enum counts, named or not.
static inline bool pbw_item_is_numeric(const pbw_item* item) {
  return item->view.kind >= PBW_KIND_INT && item->view.kind <= PBW_KIND_ENUM;
}

static inline pbw_wide pbw_item_integer(const pbw_item* item) {
  return item->view.kind == PBW_KIND_UINT ? (pbw_wide)item->view.unsigned_integer
                                          : (pbw_wide)item->view.integer;
}

static inline bool pbw_item_is_quotient(const pbw_item* item) {
  return item->view.kind == PBW_KIND_DOUBLE && (item->view.flags & PBW_ITEM_QUOTIENT);
}

// A FLOAT counts as the decimal that it prints as, so that the float 0.1 equals the literal 0.1.
double pbw_float_as_decimal(float single);
double pbw_item_double(const pbw_item* item);
// Rounded toward zero and clamped to 64 bits. NaN gives 0.
pbw_wide pbw_item_truncate(const pbw_item* item);
// A DOUBLE if it needs more than 64 bits.
pbw_item pbw_item_wide(pbw_wide value);

// An integer if the division is exact. Else a DOUBLE, which still rounds and compares with integers
// as the exact quotient does. `divisor` is not 0.
pbw_item pbw_item_quotient(pbw_wide dividend, pbw_wide divisor);
pbw_item pbw_number_negate(const pbw_item* number);
pbw_item pbw_number_abs(const pbw_item* number);

// Reads the whole text as a decimal number, exactly if it is an integer.
bool pbw_number_parse(pbw_bytes text, pbw_item* number);
// "nan", "inf" or "infinity", in any case and with any sign.
bool pbw_number_parse_word(pbw_bytes text, pbw_item* number);
// Needs PBW_JQ_NUMBER_MAX bytes, and returns the end. NaN and the infinities are written by name.
char* pbw_format_number(char* at, const pbw_item* number);
// NaN is below every other number.
int pbw_number_compare(const pbw_item* a, const pbw_item* b);

#endif
