#include "engine/value/number.h"

#include <math.h>

#include "engine/format/json/writer.h"
#include "engine/lex/chars.h"

// Scaled by a power of ten, the gap between floats lies between 1 and 10. So if a multiple of ten
// is nearer than half the gap it is the shortest decimal, and else the nearest integer is. Dividing
// that by the power rounds as reading its digits would.
double pbw_float_as_decimal(float single) {
  static const double kPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  const double kRounder = 0x1.8p52, kDoubt = 0x1p-20;
  uint32_t bits = pbw_load32(&single), halvings = 150 - (bits >> 23 & 0xFF);
  double value = single;
  // A power of two has a narrower gap below it.
  if (PBW_LIKELY(halvings <= 73 && bits << 9)) {
    double power = kPowers[(halvings * 1233 + 4095) >> 12], half_gap;
    memcpy(&half_gap, &(uint64_t){(uint64_t)(1022 - halvings) << 52}, sizeof half_gap);
    double scaled = value * power;
    double candidates[] = {scaled + kRounder - kRounder, (scaled * 0.1 + kRounder - kRounder) * 10};
    double margin = half_gap * power - fabs(candidates[1] - scaled);
    if (PBW_LIKELY(fabs(margin) > kDoubt && 0.5 - fabs(candidates[0] - scaled) > kDoubt))
      return candidates[margin > 0] / power;
  }
  if (!isfinite(value) || (fabs(value) < 0x1p24 && value == (int32_t)value)) return value;
  char text[PBW_NUMBER_MAX];
  pbw_parse_double(text, pbw_format_float_scientific(text, single), &value);
  return value;
}

double pbw_item_double(const pbw_item* item) {
  const pbw_view* view = &item->view;
  if (view->kind == PBW_KIND_DOUBLE) return view->real;
  if (view->kind == PBW_KIND_UINT) return (double)view->unsigned_integer;
  return view->kind == PBW_KIND_FLOAT ? pbw_float_as_decimal(view->single) : (double)view->integer;
}

pbw_wide pbw_item_truncate(const pbw_item* item) {
  if (pbw_item_is_integer(item)) return pbw_item_integer(item);
  double value = pbw_item_double(item);
  if (pbw_item_is_quotient(item)) return value < 0 ? -(pbw_wide)item->view.size : item->view.size;
  if (isnan(value)) return 0;
  return value <= -0x1p63 ? INT64_MIN : value >= 0x1p63 ? INT64_MAX : (int64_t)value;
}

pbw_item pbw_item_wide(pbw_wide value) {
  if (value == (int64_t)value) return pbw_item_int((int64_t)value);
  if (value != (uint64_t)value) return pbw_item_real((double)value);
  return (pbw_item){.view = {.kind = PBW_KIND_UINT, .unsigned_integer = (uint64_t)value}};
}

pbw_item pbw_item_quotient(pbw_wide dividend, pbw_wide divisor) {
  pbw_wide whole = dividend / divisor, rest = dividend % divisor;
  if (!rest) return pbw_item_wide(whole);
  // Below 2^53 both are doubles, and their quotient never rounds to a whole number.
  const pbw_wide exact = (pbw_wide)1 << 53;
  if (dividend < exact && dividend > -exact)
    return pbw_item_real((double)dividend / (double)divisor);
  pbw_item quotient =
      pbw_item_real((double)((long double)whole + (long double)rest / (long double)divisor));
  bool is_past_half = 2 * (rest < 0 ? -rest : rest) >= (divisor < 0 ? -divisor : divisor);
  quotient.view.flags = PBW_ITEM_QUOTIENT | (is_past_half ? PBW_ITEM_PAST_HALF : 0);
  quotient.view.size = (uint64_t)(whole < 0 ? -whole : whole);
  return quotient;
}

pbw_item pbw_number_negate(const pbw_item* number) {
  if (pbw_item_is_integer(number)) return pbw_item_wide(-pbw_item_integer(number));
  pbw_item negated =
      pbw_item_is_quotient(number) ? (pbw_item){number->view, NULL} : pbw_item_real(0);
  negated.view.real = -pbw_item_double(number);
  return negated;
}

pbw_item pbw_number_abs(const pbw_item* number) {
  pbw_item negated = pbw_number_negate(number);
  return signbit(pbw_item_double(number)) ? negated : pbw_number_negate(&negated);
}

bool pbw_number_parse(pbw_bytes text, pbw_item* number) {
  if (text.size == 0) return false;
  const char* end = text.data + text.size;
  bool is_negative = *text.data == '-';
  const char* digits = text.data + (is_negative || *text.data == '+');
  if (digits == end || !(pbw_is_digit(*digits) || *digits == '.')) return false;
  const char* at = digits;
  pbw_wide integer = 0;
  for (; at < end && pbw_is_digit(*at) && integer <= UINT64_MAX; at++) {
    integer = integer * 10 + (*at - '0');
  }
  if (at == end && !(is_negative && integer == 0)) {
    *number = pbw_item_wide(is_negative ? -integer : integer);
    return true;
  }
  double real;
  if (pbw_parse_double(digits, end, &real) != end) return false;
  *number = pbw_item_real(is_negative ? -real : real);
  return true;
}

static bool spells(pbw_bytes text, const char* word) {
  if (text.size != strlen(word)) return false;
  for (size_t i = 0; i < text.size; i++) {
    if (pbw_to_lower(text.data[i]) != word[i]) return false;
  }
  return true;
}

bool pbw_number_parse_word(pbw_bytes text, pbw_item* number) {
  if (text.size == 0) return false;
  bool is_negative = *text.data == '-', has_sign = is_negative || *text.data == '+';
  pbw_bytes word = {text.data + has_sign, text.size - has_sign};
  bool is_nan = spells(word, "nan");
  if (!is_nan && !spells(word, "inf") && !spells(word, "infinity")) return false;
  *number = pbw_item_real(is_nan ? NAN : is_negative ? -INFINITY : INFINITY);
  return true;
}

char* pbw_format_number(char* at, const pbw_item* number) {
  const pbw_view* view = &number->view;
  if (view->kind == PBW_KIND_UINT) return pbw_format_uint(at, view->unsigned_integer);
  if (pbw_item_is_integer(number)) return pbw_format_int(at, view->integer);
  bool is_float = view->kind == PBW_KIND_FLOAT;
  double value = is_float ? view->single : view->real;
  if (!isfinite(value)) {
    return stpcpy(at, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
  }
  return is_float ? pbw_format_float_as_jq(at, view->single) : pbw_format_double_as_jq(at, value);
}

static int compare_reals(double a, double b) {
  if (isnan(a) || isnan(b)) return !isnan(a) - !isnan(b);
  return (a > b) - (a < b);
}

static int compare_integers(pbw_wide a, pbw_wide b) { return (a > b) - (a < b); }

// Exact, so that the order stays transitive among integers that round to one double.
static int compare_mixed(pbw_wide a, const pbw_item* real) {
  double b = pbw_item_double(real);
  if (pbw_item_is_quotient(real)) {
    int order = compare_integers(a, pbw_item_truncate(real));
    return order ? order : b < 0 ? 1 : -1;
  }
  int order = compare_reals((double)a, b);
  return order ? order : compare_integers(a, (pbw_wide)b);
}

int pbw_number_compare(const pbw_item* a, const pbw_item* b) {
  if (pbw_item_is_integer(a)) {
    return pbw_item_is_integer(b) ? compare_integers(pbw_item_integer(a), pbw_item_integer(b))
                                  : compare_mixed(pbw_item_integer(a), b);
  }
  if (pbw_item_is_integer(b)) return -compare_mixed(pbw_item_integer(b), a);
  if (a->view.kind == PBW_KIND_FLOAT && b->view.kind == PBW_KIND_FLOAT) {
    return compare_reals(a->view.single, b->view.single);
  }
  return compare_reals(pbw_item_double(a), pbw_item_double(b));
}
