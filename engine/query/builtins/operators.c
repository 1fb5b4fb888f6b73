// Arithmetic and comparisons. The left side is the input, and the right side the argument.
#include <math.h>

#include "engine/query/builtins/builtin.h"
#include "engine/value/assign.h"
#include "engine/value/compare.h"
#include "engine/value/well_known.h"

static pbw_status refuse_pair(pbw_call* call, const char* verb) {
  return pbw_raise(call->runtime, PBW_ERROR_TYPE, "%s and %s cannot be %s",
                   pbw_describe_item(call->runtime, call->input),
                   pbw_describe_item(call->runtime, call->arguments), verb);
}

static bool both_are(const pbw_call* call, pbw_class class_) {
  return pbw_item_class(call->input) == class_ && pbw_item_class(call->arguments) == class_;
}

// An enum is a number beside a number, and else a string.
static bool both_are_numbers(const pbw_call* call) {
  return pbw_item_is_numeric(call->input) && pbw_item_is_numeric(call->arguments) &&
         !both_are(call, PBW_CLASS_STRING);
}

static bool both_are_integers(const pbw_call* call) {
  return pbw_item_is_integer(call->input) && pbw_item_is_integer(call->arguments);
}

static bool is_container(const pbw_item* item) {
  return item->view.kind >= PBW_KIND_MESSAGE && !pbw_item_well_known(item);
}

// Well-known types become their values, unless an object is merged with one.
static PBW_NOINLINE pbw_status unwrap_operands(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  if (is_container(a) || is_container(b)) return PBW_OK;
  PBW_TRY(pbw_item_to_operand(call->runtime, a));
  return pbw_item_to_operand(call->runtime, b);
}

PBW_INLINE pbw_status prepare_operands(pbw_call* call) {
  bool are_plain = !pbw_item_well_known(call->input) && !pbw_item_well_known(call->arguments);
  return PBW_LIKELY(are_plain) ? PBW_OK : unwrap_operands(call);
}

// PBW_END unless it is arithmetic on times. Beside any other string, a time is one too.
static pbw_status add_times(pbw_call* call, bool subtracts) {
  pbw_item *a = call->input, *b = call->arguments;
  if (PBW_LIKELY(!pbw_item_is_time(a) && !pbw_item_is_time(b))) return PBW_END;
  pbw_status status = pbw_times_add(call->runtime, a, b, subtracts, &call->result);
  if (status != PBW_END || subtracts) return status;
  if (a->view.kind == PBW_KIND_STRING) PBW_TRY(pbw_item_to_scalar(call->runtime, b));
  if (b->view.kind == PBW_KIND_STRING) PBW_TRY(pbw_item_to_scalar(call->runtime, a));
  return PBW_END;
}

// An integer, or a double that is a whole number of 64 bits, as the literal 1e9 is.
static bool read_whole(const pbw_item* number, pbw_wide* whole) {
  if (pbw_item_is_integer(number)) {
    *whole = pbw_item_integer(number);
    return true;
  }
  double real = pbw_item_double(number);
  if (!(fabs(real) < 0x1p63) || pbw_item_is_quotient(number)) return false;
  *whole = (int64_t)real;
  return (double)*whole == real;
}

// `real` is the result of doubles. An integer that meets a whole double loses no digit to it.
static pbw_status give_real(pbw_call* call, char symbol, double real) {
  const pbw_item *a = call->input, *b = call->arguments;
  pbw_wide x, y, exact;
  bool may_be_rounded =
      fabs(real) >= 0x1p53 || (symbol != '*' && fabs(pbw_item_double(a)) >= 0x1p53);
  if (PBW_UNLIKELY(may_be_rounded) && pbw_item_is_integer(a) != pbw_item_is_integer(b) &&
      read_whole(a, &x) && read_whole(b, &y) &&
      !(symbol == '*' ? __builtin_mul_overflow(x, y, &exact)
                      : __builtin_add_overflow(x, symbol == '+' ? y : -y, &exact)) &&
      exact != (pbw_wide)real) {
    return pbw_call_give(call, pbw_item_wide(exact));
  }
  return pbw_call_give(call, pbw_item_real(real));
}

static pbw_status prepare_both(pbw_call* call, char letter) {
  PBW_TRY(pbw_call_prepare(call, letter, call->input));
  return pbw_call_prepare(call, letter, call->arguments);
}

static pbw_status give_input(pbw_call* call) {
  return pbw_call_give(call, pbw_item_take(call->input));
}

// In an edit, a message stays one if all the keys are its fields.
static bool stays_message(const pbw_runtime* runtime, const pbw_item* target,
                          const pbw_item* object) {
  if (!runtime->settings->is_edit || !pbw_item_is_message(target)) return false;
  for (size_t i = 0; i < object->cell->count; i += 2) {
    if (!pbw_field_named(target->view.type, pbw_item_bytes(&object->cell->items[i]))) return false;
  }
  return true;
}

// With `is_deep`, objects under the same key are merged in turn.
static pbw_status merge(pbw_runtime* runtime, pbw_item* target, const pbw_item* source,
                        bool is_deep, uint64_t depth) {
  PBW_TRY(pbw_runtime_descend(runtime, depth));
  PBW_HELD object = pbw_item_copy(source);
  PBW_TRY(pbw_item_expand(runtime, &object));
  if (!stays_message(runtime, target, &object)) {
    if (!pbw_item_is_pairs(target)) PBW_TRY(pbw_item_expand(runtime, target));
    PBW_TRY(pbw_container_own(runtime, target));
  }
  for (size_t i = 0; i < object.cell->count; i += 2) {
    const pbw_item* key = &object.cell->items[i];
    PBW_HELD value = {0};
    if (is_deep && pbw_item_class(key + 1) == PBW_CLASS_OBJECT) {
      value = pbw_item_copy(target);
      PBW_TRY(pbw_item_index(runtime, &value, key));
    }
    if (pbw_item_class(&value) == PBW_CLASS_OBJECT) {
      PBW_TRY(merge(runtime, &value, key + 1, true, depth + 1));
    } else {
      pbw_item_set(&value, pbw_item_copy(key + 1));
    }
    PBW_TRY(pbw_item_is_message(target)
                ? pbw_keys_set(runtime, target, key, 1, &value)
                : pbw_object_put(runtime, target, pbw_item_copy(key), pbw_item_take(&value)));
  }
  return PBW_OK;
}

static pbw_status add(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  PBW_TRY(prepare_operands(call));
  if (both_are_numbers(call)) {
    return both_are_integers(call)
               ? pbw_call_give(call, pbw_item_wide(pbw_item_integer(a) + pbw_item_integer(b)))
               : give_real(call, '+', pbw_item_double(a) + pbw_item_double(b));
  }
  PBW_TRY(pbw_check_unset(call->runtime, a, b));
  pbw_status status = add_times(call, false);
  if (status != PBW_END) return status;
  if (!a->view.kind) return pbw_call_give(call, pbw_item_take(b));
  if (a->view.kind == PBW_KIND_BYTES && b->view.kind == PBW_KIND_BYTES) {
    PBW_TRY(pbw_string_append(call->runtime, a, pbw_item_bytes(b)));
    a->view.kind = PBW_KIND_BYTES;
    a->view.flags = b->view.flags & PBW_VIEW_HEX;
  } else if (both_are(call, PBW_CLASS_STRING)) {
    PBW_TRY(prepare_both(call, 's'));
    PBW_TRY(pbw_string_append(call->runtime, a, pbw_item_bytes(b)));
  } else if (both_are(call, PBW_CLASS_ARRAY)) {
    PBW_TRY(prepare_both(call, 'a'));
    PBW_TRY(pbw_container_own(call->runtime, a));
    for (size_t i = 0; i < b->cell->count; i++) {
      PBW_TRY(pbw_container_push(call->runtime, a, pbw_item_copy(&b->cell->items[i])));
    }
  } else if (both_are(call, PBW_CLASS_OBJECT)) {
    PBW_TRY(merge(call->runtime, a, b, false, 0));
  } else if (b->view.kind) {
    return refuse_pair(call, "added");
  }
  return give_input(call);
}

static pbw_status subtract(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  PBW_TRY(prepare_operands(call));
  if (both_are_numbers(call)) {
    return both_are_integers(call)
               ? pbw_call_give(call, pbw_item_wide(pbw_item_integer(a) - pbw_item_integer(b)))
               : give_real(call, '-', pbw_item_double(a) - pbw_item_double(b));
  }
  pbw_status status = add_times(call, true);
  if (status != PBW_END) return status;
  if (!both_are(call, PBW_CLASS_ARRAY)) return refuse_pair(call, "subtracted");
  PBW_TRY(prepare_both(call, 'a'));
  pbw_runtime* runtime = call->runtime;
  // Lists of names can be long, so strings are looked up rather than searched for.
  PBW_HELD names = {0};
  PBW_HELD others = {0};
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 0, &names));
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, &others));
  for (const pbw_item* item = b->cell->items; item < b->cell->items + b->cell->count; item++) {
    PBW_TRY(item->view.kind == PBW_KIND_STRING
                ? pbw_object_put(runtime, &names, pbw_item_copy(item), pbw_item_null())
                : pbw_container_push(runtime, &others, pbw_item_copy(item)));
  }
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, &call->result));
  for (const pbw_item* item = a->cell->items; item < a->cell->items + a->cell->count; item++) {
    bool is_name = item->view.kind == PBW_KIND_STRING;
    bool found = is_name && pbw_object_find(&names, pbw_item_bytes(item));
    const pbw_cell* rest = is_name ? others.cell : b->cell;
    for (size_t i = 0; !found && i < rest->count; i++) {
      PBW_TRY(pbw_runtime_step(runtime));
      PBW_TRY(pbw_item_equal(runtime, item, &rest->items[i], 1, &found));
    }
    if (!found) PBW_TRY(pbw_container_push(runtime, &call->result, pbw_item_copy(item)));
  }
  return PBW_OK;
}

static pbw_status repeat(pbw_call* call, pbw_item* string, const pbw_item* number) {
  if (!(pbw_item_double(number) >= 0)) return PBW_OK;
  PBW_TRY(pbw_item_simplify(call->runtime, string));
  size_t unit = string->view.size, size;
  if (__builtin_mul_overflow(unit, pbw_item_truncate(number), &size)) size = SIZE_MAX;
  char* data = NULL;
  PBW_TRY(pbw_string_new(call->runtime, size, &data, &call->result));
  for (size_t at = 0; at < size; at += unit) memcpy(data + at, string->view.data, unit);
  return PBW_OK;
}

static pbw_status multiply(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  PBW_TRY(prepare_operands(call));
  if (both_are_numbers(call)) {
    pbw_wide product;
    bool is_exact = both_are_integers(call) &&
                    !__builtin_mul_overflow(pbw_item_integer(a), pbw_item_integer(b), &product);
    return is_exact ? pbw_call_give(call, pbw_item_wide(product))
                    : give_real(call, '*', pbw_item_double(a) * pbw_item_double(b));
  }
  pbw_class left = pbw_item_class(a), right = pbw_item_class(b);
  if (left == PBW_CLASS_STRING && right == PBW_CLASS_NUMBER) return repeat(call, a, b);
  if (left == PBW_CLASS_NUMBER && right == PBW_CLASS_STRING) return repeat(call, b, a);
  if (!both_are(call, PBW_CLASS_OBJECT)) return refuse_pair(call, "multiplied");
  PBW_TRY(merge(call->runtime, a, b, true, 0));
  return give_input(call);
}

static pbw_status divide(pbw_call* call) {
  const pbw_item *a = call->input, *b = call->arguments;
  PBW_TRY(prepare_operands(call));
  if (both_are(call, PBW_CLASS_STRING)) return pbw_builtin_split(call);
  if (!both_are_numbers(call)) return refuse_pair(call, "divided");
  if (pbw_item_double(b) == 0) return refuse_pair(call, "divided because the divisor is zero");
  pbw_wide dividend, divisor;
  bool is_large = pbw_item_is_integer(a) && fabs(pbw_item_double(a)) >= 0x1p53;
  if ((is_large || both_are_integers(call)) && read_whole(a, &dividend) &&
      read_whole(b, &divisor)) {
    return pbw_call_give(call, pbw_item_quotient(dividend, divisor));
  }
  return pbw_call_give(call, pbw_item_real(pbw_item_double(a) / pbw_item_double(b)));
}

static pbw_status modulo(pbw_call* call) {
  const pbw_item *a = call->input, *b = call->arguments;
  PBW_TRY(prepare_operands(call));
  if (!both_are_numbers(call)) return refuse_pair(call, "divided");
  if (isnan(pbw_item_double(a)) || isnan(pbw_item_double(b))) {
    return pbw_call_give(call, pbw_item_real(NAN));
  }
  pbw_wide divisor = pbw_item_truncate(b);
  if (divisor == 0) return refuse_pair(call, "divided because the divisor is zero");
  return pbw_call_give(call, pbw_item_wide(pbw_item_truncate(a) % divisor));
}

static pbw_status negate(pbw_call* call) {
  return pbw_call_give(call, pbw_number_negate(call->input));
}

// A comparison that the query spells out is strict about what it compares a time with.
PBW_INLINE pbw_status prepare_compared(pbw_call* call) {
  if (PBW_LIKELY(!pbw_item_well_known(call->input) && !pbw_item_well_known(call->arguments))) {
    return PBW_OK;
  }
  pbw_status status = pbw_unwrap_compared(call->runtime, call->input, call->arguments, true);
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status equal(pbw_call* call) {
  PBW_TRY(prepare_compared(call));
  bool is_equal = false;
  PBW_TRY(pbw_item_equal(call->runtime, call->input, call->arguments, 0, &is_equal));
  return pbw_call_give(call, pbw_item_bool(is_equal == call->builtin->variant));
}

enum { kBelow = 1, kSame = 2, kAbove = 4 };

static pbw_status compare(pbw_call* call) {
  PBW_TRY(prepare_compared(call));
  int order = 0;
  if (both_are_numbers(call)) {
    order = pbw_number_compare(call->input, call->arguments);
    if (!order && !both_are_integers(call) && isnan(pbw_item_double(call->input))) order = -1;
  } else {
    PBW_TRY(pbw_item_order(call->runtime, call->input, call->arguments, 0, &order));
  }
  int outcome = order < 0 ? kBelow : order > 0 ? kAbove : kSame;
  return pbw_call_give(call, pbw_item_bool(outcome & call->builtin->variant));
}

const pbw_builtin pbw_operator_builtins[] = {
    {"+", "..", .run = add},
    {"-", "..", .run = subtract},
    {"*", "..", .run = multiply},
    {"/", "..", .run = divide},
    {"%", "..", .run = modulo},
    {"-", "n", .run = negate},
    {"==", "..", equal, .variant = true},
    {"!=", "..", equal, .variant = false},
    {"<", "..", compare, .variant = kBelow},
    {"<=", "..", compare, .variant = kBelow | kSame},
    {">", "..", compare, .variant = kAbove},
    {">=", "..", compare, .variant = kAbove | kSame},
    {0},
};
