// The functions of the C library.
#include <math.h>

#include "engine/query/builtin.h"

// Those that leave an integer as it is come first.
#define ROUNDING_FUNCTIONS(X) X(floor) X(ceil) X(round) X(trunc)
#define OTHER_FUNCTIONS(X) \
  X(fabs)                  \
  X(sqrt)                  \
  X(cbrt) X(exp) X(exp2) X(log) X(log2) X(log10) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)
#define FUNCTIONS(X) ROUNDING_FUNCTIONS(X) OTHER_FUNCTIONS(X)

#define NUMBER_OF(name) k_##name,
enum { FUNCTIONS(NUMBER_OF) };

static pbw_status apply(pbw_call* call) {
#define ADDRESS_OF(name) name,
  static double (*const kFunctions[])(double) = {FUNCTIONS(ADDRESS_OF)};
  int function = call->builtin->variant;
  if (function <= k_trunc && pbw_item_is_integer(call->input)) {
    return pbw_call_give(call, pbw_item_wide(pbw_item_integer(call->input)));
  }
  return pbw_call_give(call, pbw_item_real(kFunctions[function](pbw_item_double(call->input))));
}

static pbw_status apply_to_two(pbw_call* call) {
  double a = pbw_item_double(&call->arguments[0]), b = pbw_item_double(&call->arguments[1]);
  return pbw_call_give(call, pbw_item_real(call->builtin->variant ? pow(a, b) : atan2(a, b)));
}

static pbw_status constant(pbw_call* call) {
  return pbw_call_give(call, pbw_item_real(call->builtin->variant == FP_NAN ? NAN : INFINITY));
}

static pbw_status classify(pbw_call* call) {
  bool is_number = pbw_item_class(call->input) == PBW_CLASS_NUMBER;
  return pbw_call_give(call, pbw_item_bool(is_number && fpclassify(pbw_item_double(call->input)) ==
                                                            call->builtin->variant));
}

// As in jq, it leaves alone whatever sorts above the numbers.
static pbw_status absolute(pbw_call* call) {
  pbw_item* input = call->input;
  if (pbw_item_class(input) > PBW_CLASS_NUMBER) return pbw_call_give(call, pbw_item_take(input));
  PBW_TRY(pbw_call_prepare(call, 'n', input));
  if (!pbw_item_is_integer(input)) {
    return pbw_call_give(call, pbw_item_real(fabs(pbw_item_double(input))));
  }
  pbw_wide number = pbw_item_integer(input);
  return pbw_call_give(call, pbw_item_wide(number < 0 ? -number : number));
}

#define ENTRY_OF(name) {#name, "n", apply, .variant = k_##name},

const pbw_builtin pbw_math_builtins[] = {
    {"abs", ".", .run = absolute},
    {"pow", ".nn", apply_to_two, .variant = true},
    {"atan2", ".nn", apply_to_two, .variant = false},
    {"nan", ".", constant, .variant = FP_NAN},
    {"infinite", ".", constant, .variant = FP_INFINITE},
    {"isnan", ".", classify, .variant = FP_NAN},
    {"isinfinite", ".", classify, .variant = FP_INFINITE},
    {"isnormal", ".", classify, .variant = FP_NORMAL},
    FUNCTIONS(ENTRY_OF){0},
};
