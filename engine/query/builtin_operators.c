// Arithmetic and comparisons. The left side is the input, and the right side the argument.
#include <math.h>

#include "engine/query/assign.h"
#include "engine/query/builtin.h"
#include "engine/query/compare.h"

static pbw_status refuse_pair(pbw_call* call, const char* verb) {
  return pbw_raise(call->machine, PBW_ERROR_TYPE, "%s and %s cannot be %s",
                   pbw_describe_item(call->machine, call->input),
                   pbw_describe_item(call->machine, call->arguments), verb);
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

static pbw_status prepare_both(pbw_call* call, char letter) {
  PBW_TRY(pbw_call_prepare(call, letter, call->input));
  return pbw_call_prepare(call, letter, call->arguments);
}

static pbw_status give_input(pbw_call* call) {
  return pbw_call_give(call, pbw_item_take(call->input));
}

// In an edit, a message stays one if all the keys are its fields.
static bool stays_message(const pbw_machine* machine, const pbw_item* target,
                          const pbw_item* object) {
  if (!machine->program->is_edit || !pbw_item_is_message(target)) return false;
  for (size_t i = 0; i < object->cell->count; i += 2) {
    if (!pbw_field_named(target->view.type, pbw_item_bytes(&object->cell->items[i]))) return false;
  }
  return true;
}

// With `is_deep`, objects under the same key are merged in turn.
static pbw_status merge(pbw_machine* machine, pbw_item* target, const pbw_item* source,
                        bool is_deep, uint64_t depth) {
  PBW_TRY(pbw_machine_descend(machine, depth));
  PBW_HELD object = pbw_item_copy(source);
  PBW_TRY(pbw_item_expand(machine, &object));
  if (!stays_message(machine, target, &object)) {
    PBW_TRY(pbw_item_expand(machine, target));
    PBW_TRY(pbw_container_own(machine, target));
  }
  for (size_t i = 0; i < object.cell->count; i += 2) {
    const pbw_item* key = &object.cell->items[i];
    PBW_HELD value = {0};
    if (is_deep && pbw_item_class(key + 1) == PBW_CLASS_OBJECT) {
      value = pbw_item_copy(target);
      PBW_TRY(pbw_item_index(machine, &value, key));
    }
    if (pbw_item_class(&value) == PBW_CLASS_OBJECT) {
      PBW_TRY(merge(machine, &value, key + 1, true, depth + 1));
    } else {
      pbw_item_set(&value, pbw_item_copy(key + 1));
    }
    PBW_TRY(pbw_item_is_message(target)
                ? pbw_keys_set(machine, target, key, 1, &value)
                : pbw_object_put(machine, target, pbw_item_copy(key), pbw_item_take(&value)));
  }
  return PBW_OK;
}

static pbw_status add(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  if (both_are_numbers(call)) {
    return pbw_call_give(call, both_are_integers(call)
                                   ? pbw_item_wide(pbw_item_integer(a) + pbw_item_integer(b))
                                   : pbw_item_real(pbw_item_double(a) + pbw_item_double(b)));
  }
  if (!a->view.kind) return pbw_call_give(call, pbw_item_take(b));
  if (a->view.kind == PBW_KIND_BYTES && b->view.kind == PBW_KIND_BYTES) {
    PBW_TRY(pbw_string_append(call->machine, a, pbw_item_bytes(b)));
    a->view.kind = PBW_KIND_BYTES;
    a->view.flags = 0;
  } else if (both_are(call, PBW_CLASS_STRING)) {
    PBW_TRY(prepare_both(call, 's'));
    PBW_TRY(pbw_string_append(call->machine, a, pbw_item_bytes(b)));
  } else if (both_are(call, PBW_CLASS_ARRAY)) {
    PBW_TRY(prepare_both(call, 'a'));
    PBW_TRY(pbw_container_own(call->machine, a));
    for (size_t i = 0; i < b->cell->count; i++) {
      PBW_TRY(pbw_container_push(call->machine, a, pbw_item_copy(&b->cell->items[i])));
    }
  } else if (both_are(call, PBW_CLASS_OBJECT)) {
    PBW_TRY(merge(call->machine, a, b, false, 0));
  } else if (b->view.kind) {
    return refuse_pair(call, "added");
  }
  return give_input(call);
}

static pbw_status subtract(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  if (both_are_numbers(call)) {
    return pbw_call_give(call, both_are_integers(call)
                                   ? pbw_item_wide(pbw_item_integer(a) - pbw_item_integer(b))
                                   : pbw_item_real(pbw_item_double(a) - pbw_item_double(b)));
  }
  if (!both_are(call, PBW_CLASS_ARRAY)) return refuse_pair(call, "subtracted");
  PBW_TRY(prepare_both(call, 'a'));
  pbw_machine* machine = call->machine;
  // Lists of names can be long, so strings are looked up rather than searched for.
  PBW_HELD names = {0};
  PBW_HELD others = {0};
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_OBJECT, 0, &names));
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_ARRAY, 0, &others));
  for (const pbw_item* item = b->cell->items; item < b->cell->items + b->cell->count; item++) {
    PBW_TRY(item->view.kind == PBW_KIND_STRING
                ? pbw_object_put(machine, &names, pbw_item_copy(item), pbw_item_null())
                : pbw_container_push(machine, &others, pbw_item_copy(item)));
  }
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_ARRAY, 0, &call->result));
  for (const pbw_item* item = a->cell->items; item < a->cell->items + a->cell->count; item++) {
    bool is_name = item->view.kind == PBW_KIND_STRING;
    bool found = is_name && pbw_object_find(&names, pbw_item_bytes(item));
    const pbw_cell* rest = is_name ? others.cell : b->cell;
    for (size_t i = 0; !found && i < rest->count; i++) {
      PBW_TRY(pbw_machine_step(machine));
      PBW_TRY(pbw_item_equal(machine, item, &rest->items[i], 1, &found));
    }
    if (!found) PBW_TRY(pbw_container_push(machine, &call->result, pbw_item_copy(item)));
  }
  return PBW_OK;
}

static pbw_status repeat(pbw_call* call, pbw_item* string, const pbw_item* number) {
  if (!(pbw_item_double(number) >= 0)) return PBW_OK;
  PBW_TRY(pbw_item_simplify(call->machine, string));
  size_t unit = string->view.size, size;
  if (__builtin_mul_overflow(unit, pbw_item_truncate(number), &size)) size = SIZE_MAX;
  char* data = NULL;
  PBW_TRY(pbw_string_new(call->machine, size, &data, &call->result));
  for (size_t at = 0; at < size; at += unit) memcpy(data + at, string->view.data, unit);
  return PBW_OK;
}

static pbw_status multiply(pbw_call* call) {
  pbw_item *a = call->input, *b = call->arguments;
  if (both_are_numbers(call)) {
    pbw_wide product;
    bool is_exact = both_are_integers(call) &&
                    !__builtin_mul_overflow(pbw_item_integer(a), pbw_item_integer(b), &product);
    return pbw_call_give(call, is_exact ? pbw_item_wide(product)
                                        : pbw_item_real(pbw_item_double(a) * pbw_item_double(b)));
  }
  pbw_class left = pbw_item_class(a), right = pbw_item_class(b);
  if (left == PBW_CLASS_STRING && right == PBW_CLASS_NUMBER) return repeat(call, a, b);
  if (left == PBW_CLASS_NUMBER && right == PBW_CLASS_STRING) return repeat(call, b, a);
  if (!both_are(call, PBW_CLASS_OBJECT)) return refuse_pair(call, "multiplied");
  PBW_TRY(merge(call->machine, a, b, true, 0));
  return give_input(call);
}

static pbw_status divide(pbw_call* call) {
  const pbw_item *a = call->input, *b = call->arguments;
  if (both_are(call, PBW_CLASS_STRING)) {
    PBW_TRY(prepare_both(call, 's'));
    return pbw_builtin_split(call);
  }
  if (!both_are_numbers(call)) return refuse_pair(call, "divided");
  if (pbw_item_double(b) == 0) return refuse_pair(call, "divided because the divisor is zero");
  bool is_exact = both_are_integers(call) && pbw_item_integer(a) % pbw_item_integer(b) == 0;
  return pbw_call_give(call, is_exact ? pbw_item_wide(pbw_item_integer(a) / pbw_item_integer(b))
                                      : pbw_item_real(pbw_item_double(a) / pbw_item_double(b)));
}

static pbw_status modulo(pbw_call* call) {
  const pbw_item *a = call->input, *b = call->arguments;
  if (!both_are_numbers(call)) return refuse_pair(call, "divided");
  if (isnan(pbw_item_double(a)) || isnan(pbw_item_double(b))) {
    return pbw_call_give(call, pbw_item_real(NAN));
  }
  pbw_wide divisor = pbw_item_truncate(b);
  if (divisor == 0) return refuse_pair(call, "divided because the divisor is zero");
  return pbw_call_give(call, pbw_item_wide(pbw_item_truncate(a) % divisor));
}

static pbw_status negate(pbw_call* call) {
  const pbw_item* number = call->input;
  return pbw_call_give(call, pbw_item_is_integer(number) ? pbw_item_wide(-pbw_item_integer(number))
                                                         : pbw_item_real(-pbw_item_double(number)));
}

static pbw_status equal(pbw_call* call) {
  bool is_equal = false;
  PBW_TRY(pbw_item_equal(call->machine, call->input, call->arguments, 0, &is_equal));
  return pbw_call_give(call, pbw_item_bool(is_equal == call->builtin->variant));
}

enum { kBelow = 1, kSame = 2, kAbove = 4 };

static pbw_status compare(pbw_call* call) {
  int order = 0;
  if (both_are_numbers(call)) {
    order = pbw_number_compare(call->input, call->arguments);
    if (!order && !both_are_integers(call) && isnan(pbw_item_double(call->input))) order = -1;
  } else {
    PBW_TRY(pbw_item_order(call->machine, call->input, call->arguments, 0, &order));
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
