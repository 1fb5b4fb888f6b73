// Builtins for values of any type, for objects and for paths.
#include <math.h>

#include "engine/query/builtins/builtin.h"
#include "engine/value/assign.h"
#include "engine/value/compare.h"
#include "engine/value/well_known.h"

static pbw_status give_input(pbw_call* call) {
  return pbw_call_give(call, pbw_item_take(call->input));
}

static pbw_status type(pbw_call* call) {
  return pbw_call_give(call, pbw_item_word(pbw_class_name(pbw_item_class(call->input))));
}

static pbw_status negate(pbw_call* call) {
  PBW_TRY(pbw_check_condition(call->runtime, call->input, call->runtime->call_offset));
  return pbw_call_give(call, pbw_item_bool(!pbw_item_is_true(call->input)));
}

static pbw_status raise_input(pbw_call* call) {
  pbw_item_set(&call->runtime->raised, pbw_item_take(call->input));
  call->runtime->is_raised = true;
  return PBW_ERROR_QUERY;
}

static pbw_status length(pbw_call* call) {
  const pbw_item* input = call->input;
  size_t count = 0;
  switch (pbw_item_class(input)) {
    case PBW_CLASS_NULL:
      break;
    case PBW_CLASS_BOOLEAN:
      return pbw_raise(call->runtime, PBW_ERROR_TYPE, "%s has no length",
                       pbw_describe_item(call->runtime, input));
    case PBW_CLASS_NUMBER:
      return pbw_call_give(call, pbw_number_abs(input));
    default:
      PBW_TRY(pbw_item_length(call->runtime, input, &count));
  }
  return pbw_call_give(call, pbw_item_int((int64_t)count));
}

// ---- Keys ----

static pbw_item key_at(const pbw_item* container, size_t number) {
  if (container->view.kind == PBW_ITEM_ARRAY) return pbw_item_int((int64_t)number);
  return pbw_item_copy(&container->cell->items[2 * number]);
}

static pbw_status keys(pbw_call* call) {
  const pbw_cell* cell = call->input->cell;
  bool is_object = call->input->view.kind == PBW_ITEM_OBJECT;
  size_t count = cell->count >> is_object;
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, count, &call->result));
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(call->runtime));
  size_t* sorted = NULL;
  pbw_status status = is_object && call->builtin->variant
                          ? pbw_items_sort(call->runtime, cell->items, count, 2, &sorted)
                          : PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < count; i++) {
    status = pbw_container_push(call->runtime, &call->result,
                                key_at(call->input, sorted ? sorted[i] : i));
  }
  pbw_arena_release(pbw_runtime_scratch(call->runtime), mark);
  return status;
}

// Whether the field is set. A name that the type lacks is not.
static pbw_status has_field(pbw_runtime* runtime, pbw_item* message, pbw_bytes name, bool* found) {
  if (pbw_type_is_any(message->view.type)) {
    PBW_TRY(pbw_item_expand(runtime, message));
    *found = pbw_object_find(message, name) != NULL;
    return PBW_OK;
  }
  const pbw_field* field = pbw_field_named(message->view.type, name);
  if (!field) return PBW_OK;
  PBW_HELD value = {0};
  PBW_TRY(pbw_item_field(runtime, message, field, &value));
  size_t count = value.view.kind != PBW_KIND_NULL;
  if (count && field->kind >= PBW_KIND_LIST) PBW_TRY(pbw_item_length(runtime, &value, &count));
  *found = count > 0;
  return PBW_OK;
}

static pbw_status has(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  pbw_item *input = call->input, *key = call->arguments;
  PBW_TRY(pbw_item_to_scalar(runtime, key));
  if (pbw_is_json_key(input, key)) {
    PBW_TRY(pbw_item_to_json_container(runtime, input));
    if (pbw_item_class(input) < PBW_CLASS_ARRAY) return pbw_call_give(call, pbw_item_bool(false));
  }
  pbw_class class_ = pbw_item_class(input);
  bool found = false;
  if (class_ == PBW_CLASS_ARRAY && pbw_item_is_numeric(key)) {
    size_t count = 0;
    PBW_TRY(pbw_item_length(runtime, input, &count));
    found = (uint64_t)pbw_resolve_index(key, 0) < count;
  } else if (input->view.kind == PBW_KIND_MAP) {
    PBW_TRY(pbw_item_index(runtime, input, key));
    found = input->view.kind != PBW_KIND_NULL;
  } else if (class_ == PBW_CLASS_OBJECT && pbw_item_class(key) == PBW_CLASS_STRING) {
    PBW_TRY(pbw_item_simplify(runtime, key));
    if (pbw_item_is_message(input)) {
      PBW_TRY(has_field(runtime, input, pbw_item_bytes(key), &found));
    } else {
      found = pbw_object_find(input, pbw_item_bytes(key)) != NULL;
    }
  } else if (class_ != PBW_CLASS_NULL) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "cannot check whether %s has the key %s",
                     pbw_describe_item(runtime, input), pbw_describe_item(runtime, key));
  }
  return pbw_call_give(call, pbw_item_bool(found));
}

static pbw_status to_entries(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  const pbw_cell* cell = call->input->cell;
  bool is_object = call->input->view.kind == PBW_ITEM_OBJECT;
  size_t count = cell->count >> is_object;
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, count, &call->result));
  for (size_t i = 0; i < count; i++) {
    PBW_HELD entry = {0};
    PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 4, &entry));
    PBW_TRY(pbw_object_put(runtime, &entry, pbw_item_word("key"), key_at(call->input, i)));
    PBW_TRY(pbw_object_put(runtime, &entry, pbw_item_word("value"),
                           pbw_item_copy(&cell->items[(i << is_object) + is_object])));
    PBW_TRY(pbw_container_push(runtime, &call->result, pbw_item_take(&entry)));
  }
  return PBW_OK;
}

static pbw_status add_entry(pbw_call* call, const pbw_item* given) {
  static const char* const kKeyNames[] = {"key", "Key", "name", "Name"};
  if (pbw_item_class(given) != PBW_CLASS_OBJECT) return pbw_call_refuse(call, "objects", given);
  PBW_HELD entry = pbw_item_copy(given);
  PBW_TRY(pbw_item_expand(call->runtime, &entry));
  PBW_HELD key = {0};
  for (size_t i = 0; i < PBW_COUNT(kKeyNames) && !pbw_item_is_true(&key); i++) {
    const pbw_item* found = pbw_object_find(&entry, pbw_bytes_of(kKeyNames[i]));
    if (found) pbw_item_set(&key, pbw_item_copy(found));
  }
  PBW_TRY(pbw_item_to_key(call->runtime, &key));
  if (key.view.kind != PBW_KIND_STRING) return pbw_call_refuse(call, "a string as each key", &key);
  const pbw_item* value = pbw_object_find(&entry, pbw_bytes_of("value"));
  if (!value) value = pbw_object_find(&entry, pbw_bytes_of("Value"));
  return pbw_object_put(call->runtime, &call->result, pbw_item_take(&key),
                        value ? pbw_item_copy(value) : pbw_item_null());
}

static pbw_status from_entries(pbw_call* call) {
  const pbw_cell* entries = call->input->cell;
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_OBJECT, 2 * entries->count, &call->result));
  for (size_t i = 0; i < entries->count; i++) PBW_TRY(add_entry(call, &entries->items[i]));
  return PBW_OK;
}

// ---- Containment ----

static pbw_status contains_part(pbw_runtime* runtime, const pbw_item* whole, const pbw_item* part,
                                uint64_t depth, bool* found) {
  PBW_TRY(pbw_runtime_descend(runtime, depth));
  pbw_class class_ = pbw_item_class(whole);
  if (class_ < PBW_CLASS_STRING || class_ != pbw_item_class(part)) {
    return pbw_item_equal(runtime, whole, part, depth + 1, found);
  }
  PBW_HELD a = pbw_item_copy(whole);
  PBW_HELD b = pbw_item_copy(part);
  if (class_ == PBW_CLASS_STRING) {
    if (a.view.kind != PBW_KIND_BYTES || b.view.kind != PBW_KIND_BYTES) {
      PBW_TRY(pbw_item_simplify(runtime, &a));
      PBW_TRY(pbw_item_simplify(runtime, &b));
    }
    *found =
        !b.view.size || (a.view.size && memmem(a.view.data, a.view.size, b.view.data, b.view.size));
    return PBW_OK;
  }
  PBW_TRY(pbw_item_expand(runtime, &a));
  PBW_TRY(pbw_item_expand(runtime, &b));
  *found = true;
  for (size_t i = 0; *found && i < b.cell->count; i++) {
    const pbw_item* candidates = a.cell->items;
    size_t count = a.cell->count;
    if (class_ == PBW_CLASS_OBJECT) {
      candidates = pbw_object_find(&a, pbw_item_bytes(&b.cell->items[i++]));
      count = candidates != NULL;
    }
    *found = false;
    for (size_t j = 0; !*found && j < count; j++) {
      PBW_TRY(contains_part(runtime, &candidates[j], &b.cell->items[i], depth + 1, found));
    }
  }
  return PBW_OK;
}

static pbw_status contains(pbw_call* call) {
  pbw_item *whole = call->input, *part = call->arguments;
  if (part->view.kind < PBW_KIND_MESSAGE) PBW_TRY(pbw_item_to_scalar(call->runtime, whole));
  if (whole->view.kind < PBW_KIND_MESSAGE) PBW_TRY(pbw_item_to_scalar(call->runtime, part));
  if (pbw_item_class(whole) != pbw_item_class(part) ||
      pbw_item_is_true(whole) != pbw_item_is_true(part)) {
    return pbw_raise(call->runtime, PBW_ERROR_TYPE, "cannot check whether %s contains %s",
                     pbw_describe_item(call->runtime, whole),
                     pbw_describe_item(call->runtime, part));
  }
  bool found = false;
  PBW_TRY(contains_part(call->runtime, whole, part, 0, &found));
  return pbw_call_give(call, pbw_item_bool(found));
}

// ---- Paths ----

static pbw_status set_path(pbw_call* call) {
  PBW_TRY(pbw_path_set(call->runtime, call->input, &call->arguments[0], &call->arguments[1]));
  return give_input(call);
}

static pbw_status assign(pbw_call* call) {
  const pbw_cell* paths = call->arguments[1].cell;
  for (size_t i = 0; i < paths->count; i++) {
    PBW_HELD value = pbw_item_copy(&call->arguments[0]);
    PBW_TRY(pbw_path_set(call->runtime, call->input, &paths->items[i], &value));
  }
  return give_input(call);
}

static pbw_status delete_paths(pbw_call* call) {
  PBW_TRY(pbw_paths_delete(call->runtime, call->input, call->arguments));
  return give_input(call);
}

// Outside an edit, the members of a message may be mapped to values of any type.
static pbw_status loosen(pbw_call* call) {
  if (!call->runtime->settings->is_edit) PBW_TRY(pbw_item_expand(call->runtime, call->input));
  return give_input(call);
}

const pbw_builtin pbw_value_builtins[] = {
    {"type", ".", .run = type},
    {"not", ".", .run = negate},
    {"error", ".", raise_input, .gives = PBW_GIVES_NOTHING},
    {"length", ".", .run = length},
    {"keys", "c", keys, .variant = true},
    {"keys_unsorted", "c", keys, .variant = false},
    {"has", "..", .run = has},
    {"to_entries", "c", .run = to_entries},
    {"from_entries", "v", .run = from_entries},
    {"contains", "..", .run = contains},
    {"setpath", ".a.", .run = set_path},
    {"=", "..a", .run = assign},
    {"delpaths", ".a", delete_paths, .gives = PBW_GIVES_REMAINDER},
    {"_path", "a", .run = give_input},
    {"_loosen", ".", .run = loosen},
    {0},
};
