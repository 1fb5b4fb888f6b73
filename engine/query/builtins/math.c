// The mathematics of the C library.
#include <math.h>

#include "engine/query/builtins/builtin.h"
#include "engine/value/well_known.h"

// lgamma writes a global.
static double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

static int to_int(double x) { return isnan(x) ? 0 : (int)fmax(fmin(x, INT32_MAX), INT32_MIN); }
static double scale(double x, double exponent) { return ldexp(x, to_int(exponent)); }

// Those that leave an integer as it is come first.
// clang-format off
#define OF_ONE(X)                                                                           \
  X(floor) X(ceil) X(round) X(trunc) X(rint) X(nearbyint) X(fabs) X(sqrt) X(cbrt) X(exp)    \
  X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(significand) X(sin)  \
  X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)  \
  X(erf) X(erfc) X(tgamma) X(j0) X(j1) X(y0) X(y1)
#define OF_TWO(X)                                                                           \
  X(pow) X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter)         \
  X(remainder) X(scalb)
// clang-format on

#define NUMBER_OF(name) k_##name,
#define ADDRESS_OF(name) name,
enum { OF_ONE(NUMBER_OF) k_log_gamma };
enum { OF_TWO(NUMBER_OF) k_scale };

// A quotient of integers is rounded from its exact value, which its double may have passed.
static pbw_item round_quotient(const pbw_item* quotient, int function) {
  bool is_negative = quotient->view.real < 0;
  bool goes_outward = function == k_floor ? is_negative
                      : function == k_ceil
                          ? !is_negative
                          : function == k_round && (quotient->view.flags & PBW_ITEM_PAST_HALF);
  return pbw_item_wide(pbw_item_truncate(quotient) + (is_negative ? -goes_outward : goes_outward));
}

static pbw_status apply(pbw_call* call) {
  static double (*const kFunctions[])(double) = {OF_ONE(ADDRESS_OF) log_gamma};
  int function = call->builtin->variant;
  const pbw_item* input = call->input;
  if (function <= k_nearbyint && pbw_item_is_integer(input)) {
    return pbw_call_give(call, pbw_item_wide(pbw_item_integer(input)));
  }
  if (function <= k_trunc && pbw_item_is_quotient(input)) {
    return pbw_call_give(call, round_quotient(input, function));
  }
  return pbw_call_give(call, pbw_item_real(kFunctions[function](pbw_item_double(input))));
}

static pbw_status apply_to_two(pbw_call* call) {
  static double (*const kFunctions[])(double, double) = {OF_TWO(ADDRESS_OF) scale};
  double a = pbw_item_double(&call->arguments[0]), b = pbw_item_double(&call->arguments[1]);
  return pbw_call_give(call, pbw_item_real(kFunctions[call->builtin->variant](a, b)));
}

static pbw_status multiply_and_add(pbw_call* call) {
  const pbw_item* x = call->arguments;
  return pbw_call_give(
      call, pbw_item_real(fma(pbw_item_double(x), pbw_item_double(x + 1), pbw_item_double(x + 2))));
}

// These take a turn of a loop for each order, so they count as that many steps first.
static pbw_status bessel(pbw_call* call) {
  int order = to_int(pbw_item_double(call->arguments));
  pbw_runtime_charge(call->runtime, (uint64_t)fabs((double)order));
  PBW_TRY(pbw_runtime_step(call->runtime));
  double x = pbw_item_double(&call->arguments[1]);
  return pbw_call_give(call, pbw_item_real((call->builtin->variant ? yn : jn)(order, x)));
}

enum { kFrexp, kModf, kLgamma };

static pbw_status give_pair(pbw_call* call) {
  double x = pbw_item_double(call->input), whole = 0;
  int variant = call->builtin->variant, integer = 0;
  double first =
      variant == kModf ? modf(x, &whole) : (variant == kFrexp ? frexp : lgamma_r)(x, &integer);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 2, &call->result));
  PBW_TRY(pbw_container_push(call->runtime, &call->result, pbw_item_real(first)));
  return pbw_container_push(call->runtime, &call->result,
                            variant == kModf ? pbw_item_real(whole) : pbw_item_int(integer));
}

static pbw_status constant(pbw_call* call) {
  return pbw_call_give(call, pbw_item_real(call->builtin->variant == FP_NAN ? NAN : INFINITY));
}

static pbw_status classify(pbw_call* call) {
  PBW_TRY(pbw_item_to_operand(call->runtime, call->input));
  bool is_number = pbw_item_class(call->input) == PBW_CLASS_NUMBER;
  return pbw_call_give(call, pbw_item_bool(is_number && fpclassify(pbw_item_double(call->input)) ==
                                                            call->builtin->variant));
}

// As in jq, it leaves alone whatever else sorts above the numbers.
static pbw_status absolute(pbw_call* call) {
  pbw_item* input = call->input;
  PBW_TRY(pbw_item_to_operand(call->runtime, input));
  if (pbw_item_well_known(input) == kUpb_WellKnown_Duration) {
    pbw_time time;
    PBW_TRY(pbw_item_time(call->runtime, input, &time));
    pbw_item zero = pbw_item_word("0s");
    if (time.seconds < 0 || time.nanos < 0)
      return pbw_times_add(call->runtime, &zero, input, true, &call->result);
  }
  if (pbw_item_class(input) > PBW_CLASS_NUMBER) return pbw_call_give(call, pbw_item_take(input));
  PBW_TRY(pbw_call_prepare(call, 'n', input));
  return pbw_call_give(call, pbw_number_abs(input));
}

#define ENTRY_OF_ONE(name) {#name, "n", apply, .variant = k_##name},
#define ENTRY_OF_TWO(name) {#name, ".nn", apply_to_two, .variant = k_##name},

const pbw_builtin pbw_math_builtins[] = {
    {"abs", ".", .run = absolute},
    {"nan", ".", constant, .variant = FP_NAN},
    {"infinite", ".", constant, .variant = FP_INFINITE},
    {"isnan", ".", classify, .variant = FP_NAN},
    {"isinfinite", ".", classify, .variant = FP_INFINITE},
    {"isnormal", ".", classify, .variant = FP_NORMAL},
    {"gamma", "n", apply, .variant = k_log_gamma},
    {"lgamma", "n", apply, .variant = k_log_gamma},
    {"frexp", "n", give_pair, .variant = kFrexp},
    {"modf", "n", give_pair, .variant = kModf},
    {"lgamma_r", "n", give_pair, .variant = kLgamma},
    {"drem", ".nn", apply_to_two, .variant = k_remainder},
    {"nexttoward", ".nn", apply_to_two, .variant = k_nextafter},
    {"ldexp", ".nn", apply_to_two, .variant = k_scale},
    {"scalbln", ".nn", apply_to_two, .variant = k_scale},
    {"jn", ".nn", bessel, .variant = false},
    {"yn", ".nn", bessel, .variant = true},
    {"fma", ".nnn", .run = multiply_and_add},
    OF_ONE(ENTRY_OF_ONE) OF_TWO(ENTRY_OF_TWO){0},
};
