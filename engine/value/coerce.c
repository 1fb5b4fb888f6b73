#include "engine/value/coerce.h"

#include <math.h>

#include "engine/schema/any.h"
#include "engine/tree/compare.h"
#include "engine/value/access.h"
#include "engine/value/number.h"
#include "engine/value/splice.h"
#include "engine/value/well_known.h"
#include "engine/view/accepts.h"

static const pbw_hint* hint_of(const pbw_runtime* runtime, const pbw_field* field) {
  return runtime->settings->use_hints ? field->hint : NULL;
}

const pbw_type* pbw_target_type(const pbw_runtime* runtime, pbw_target target) {
  const pbw_hint* hint = hint_of(runtime, target.field);
  return hint && hint->message ? hint->message : target.field->message;
}

static pbw_status refuse(pbw_runtime* runtime, pbw_status status, const pbw_field* field,
                         const pbw_item* value, const char* reason) {
  return pbw_raise(runtime, status, "cannot put %s in the %s field \"%s\"%s",
                   pbw_describe_item(runtime, value), pbw_field_type_name(field->type),
                   pbw_field_full_name(field), reason);
}

static pbw_status refuse_type(pbw_runtime* runtime, const pbw_field* field, const pbw_item* value) {
  return refuse(runtime, PBW_ERROR_TYPE, field, value, "");
}

static bool is_word(const pbw_item* item, const char* word) {
  return item->view.kind == PBW_KIND_STRING &&
         pbw_bytes_equal(pbw_item_bytes(item), pbw_bytes_of(word));
}

// ---- Scalars ----

static bool is_in_range(const pbw_field* field, pbw_wide number) {
  pbw_wide magnitude = number < 0 ? -number : number;
  return magnitude <= UINT64_MAX && pbw_accepts_integer(field, number < 0, (uint64_t)magnitude);
}

static pbw_status number_of_name(pbw_runtime* runtime, const pbw_enum* enumeration,
                                 pbw_item* value) {
  PBW_TRY(pbw_item_simplify(runtime, value));
  const pbw_enum_value* named = NULL;
  pbw_error* error = NULL;
  pbw_status status =
      pbw_enum_find_value(enumeration, value->view.data, value->view.size, &named, &error);
  if (status != PBW_OK) return pbw_raise_error(runtime, status, error);
  pbw_item_set(value, pbw_item_int(named->number));
  return PBW_OK;
}

static pbw_status coerce_integer(pbw_runtime* runtime, const pbw_field* field, pbw_item* value) {
  const pbw_hint* hint = hint_of(runtime, field);
  const pbw_enum* names = hint && hint->enumeration ? hint->enumeration : field->enumeration;
  if (names && pbw_item_class(value) == PBW_CLASS_STRING) {
    PBW_TRY(number_of_name(runtime, names, value));
  }
  if (!pbw_item_is_numeric(value)) return refuse_type(runtime, field, value);
  pbw_wide number;
  if (pbw_item_is_integer(value)) {
    number = pbw_item_integer(value);
  } else {
    double real = pbw_item_double(value);
    if (real != trunc(real)) {
      return refuse(runtime, PBW_ERROR_TYPE, field, value, ": it is not a whole number");
    }
    // A double at the lower end may stand for an integer just beyond it.
    number = real > -0x1p63 && real < 0x1p64 ? (pbw_wide)real : (pbw_wide)1 << 64;
  }
  if (!is_in_range(field, number)) {
    return refuse(runtime, PBW_ERROR_RANGE, field, value, ": it is out of range");
  }
  if (!pbw_accepts_enum_number(field, (uint64_t)number)) {
    return refuse(runtime, PBW_ERROR_RANGE, field, value, ": its closed enum has no such value");
  }
  pbw_item_set(value, (pbw_item){.view = {.kind = field->element_kind,
                                          .enumeration = field->enumeration,
                                          .integer = (int64_t)number}});
  return PBW_OK;
}

static pbw_status coerce_real(pbw_runtime* runtime, const pbw_field* field, pbw_item* value) {
  value->view.flags = 0;
  if (value->view.kind == field->element_kind) return PBW_OK;
  double real;
  if (pbw_item_class(value) == PBW_CLASS_NUMBER) {
    real = pbw_item_double(value);
  } else if (is_word(value, "Infinity") || is_word(value, "-Infinity")) {
    real = *value->view.data == '-' ? -INFINITY : INFINITY;
  } else if (is_word(value, "NaN")) {
    real = NAN;
  } else {
    return refuse_type(runtime, field, value);
  }
  if (!pbw_accepts_real(field, real))
    return refuse(runtime, PBW_ERROR_RANGE, field, value, ": it is out of range");
  pbw_item coerced = pbw_item_real(real);
  if (field->element_kind == PBW_KIND_FLOAT) {
    coerced.view = (pbw_view){.kind = PBW_KIND_FLOAT};
    coerced.view.single = (float)real;
  }
  pbw_item_set(value, coerced);
  return PBW_OK;
}

static pbw_status coerce_string(pbw_runtime* runtime, const pbw_field* field, pbw_item* value) {
  if (value->view.kind == PBW_KIND_BYTES) {
    return refuse(runtime, PBW_ERROR_TYPE, field, value, "; convert them with text");
  }
  PBW_TRY(pbw_item_simplify(runtime, value));
  if (value->view.kind != PBW_KIND_STRING) return refuse_type(runtime, field, value);
  if (!pbw_accepts_string(field, value->view.data, value->view.size)) {
    return refuse(runtime, PBW_ERROR_TYPE, field, value, ": it is not valid UTF-8");
  }
  value->view.flags &= PBW_VIEW_UNCHECKED;
  return PBW_OK;
}

// Bytes are given as they are printed: in base64, unless the field is hinted as text or hex.
static pbw_status coerce_bytes(pbw_runtime* runtime, const pbw_field* field, pbw_item* value,
                               uint64_t depth) {
  const pbw_hint* hint = hint_of(runtime, field);
  const pbw_item* base64 = NULL;
  if (value->view.kind == PBW_ITEM_OBJECT && value->cell->count == 2) {
    base64 = pbw_object_find(value, pbw_bytes_of("base64"));
  }
  if (value->view.kind == PBW_KIND_STRING && !(hint && hint->is_text) &&
      !(value->view.flags & PBW_VIEW_HINTED)) {
    base64 = value;
  }
  PBW_HELD bytes = {0};
  if (hint && hint->is_text) PBW_TRY(pbw_string_restore(runtime, value));
  if (base64 == value && hint && hint->is_hex) {
    PBW_TRY(pbw_string_from_hex(runtime, value, &bytes));
  } else if (base64 && base64->view.kind == PBW_KIND_STRING) {
    PBW_TRY(pbw_string_from_base64(runtime, base64, &bytes));
  } else if (hint && hint->message && pbw_item_class(value) == PBW_CLASS_OBJECT) {
    return pbw_coerce_message(runtime, hint->message, value, depth);
  } else if (pbw_view_has_payload(&value->view)) {
    bytes = pbw_item_take(value);
  } else if (pbw_item_is_message(value)) {
    PBW_TRY(pbw_splice_to_string(runtime, value, &bytes));
  } else {
    return refuse_type(runtime, field, value);
  }
  bytes.view.kind = PBW_KIND_BYTES;
  bytes.view.flags = 0;
  pbw_item_set(value, pbw_item_take(&bytes));
  return PBW_OK;
}

// ---- Messages ----

static pbw_status put_override(pbw_runtime* runtime, pbw_item* patch, const pbw_field* field,
                               pbw_item* value) {
  pbw_item* existing = pbw_patch_find(patch, field);
  if (existing) {
    pbw_item_set(existing, pbw_item_take(value));
    return PBW_OK;
  }
  pbw_item key = {.view = {.kind = PBW_ITEM_FIELD, .field = field}};
  PBW_TRY(pbw_container_push(runtime, patch, key));
  PBW_TRY(pbw_container_push(runtime, patch, pbw_item_take(value)));
  // They are kept in order of number, in which new fields are written.
  pbw_item* items = patch->cell->items;
  for (size_t i = patch->cell->count - 2; i > 1 && items[i - 2].view.field->number > field->number;
       i -= 2) {
    pbw_item moved = items[i + 1];
    items[i] = items[i - 2];
    items[i + 1] = items[i - 1];
    items[i - 2] = key;
    items[i - 1] = moved;
  }
  return PBW_OK;
}

// Even a member that reads as unset may have a record, which a later one had replaced.
static pbw_status clear_oneof(pbw_runtime* runtime, pbw_item* patch, const pbw_oneof* oneof) {
  for (size_t i = 0; i < pbw_oneof_field_count(oneof); i++) {
    const pbw_field* member = &patch->view.type->fields[pbw_oneof_field(oneof, i)->index];
    PBW_TRY(put_override(runtime, patch, member, &(pbw_item){0}));
  }
  return PBW_OK;
}

pbw_status pbw_patch_put(pbw_runtime* runtime, pbw_item* message, const pbw_field* field,
                         pbw_item* value) {
  if (message->view.kind == PBW_KIND_MESSAGE) {
    pbw_item patch = {0};
    PBW_TRY(pbw_container_new(runtime, PBW_ITEM_PATCH, 3, &patch));
    patch.view.type = message->view.type;
    patch.cell->items[patch.cell->count++] = *message;
    *message = patch;
  }
  PBW_TRY(pbw_container_own(runtime, message));
  if (field->oneof) PBW_TRY(clear_oneof(runtime, message, field->oneof));
  return put_override(runtime, message, field, value);
}

static pbw_item empty_message(const pbw_type* type) {
  return (pbw_item){.view = pbw_view_of_wire(type, pbw_bytes_of(""))};
}

static pbw_status fill_field(pbw_runtime* runtime, pbw_item* message, const pbw_item* member,
                             uint64_t depth) {
  const pbw_field* field = NULL;
  PBW_TRY(pbw_require_field(runtime, message->view.type, pbw_item_bytes(member), &field));
  PBW_HELD value = pbw_item_copy(member + 1);
  PBW_TRY(pbw_coerce(runtime, (pbw_target){field, false}, &value, depth + 1));
  if (!value.view.kind) return PBW_OK;
  if (field->oneof && message->view.kind == PBW_ITEM_PATCH && pbw_patch_find(message, field)) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "the object sets two members of the oneof \"%s\"",
                     pbw_oneof_name(field->oneof));
  }
  return pbw_patch_put(runtime, message, field, &value);
}

// `except` is a value of the object to leave out, or NULL.
static pbw_status fill_message(pbw_runtime* runtime, pbw_item* message, const pbw_item* object,
                               const pbw_item* except, uint64_t depth) {
  for (size_t i = 0; i < object->cell->count; i += 2) {
    const pbw_item* member = &object->cell->items[i];
    if (member + 1 != except) PBW_TRY(fill_field(runtime, message, member, depth));
  }
  const pbw_type* type = message->view.type;
  for (uint32_t i = 0; type->has_required && i < type->field_count; i++) {
    const pbw_field* field = &type->fields[i];
    if (!field->is_required) continue;
    if (message->view.kind == PBW_ITEM_PATCH && pbw_patch_find(message, field)) continue;
    return pbw_raise(runtime, PBW_ERROR_INCOMPLETE, "the object lacks the required field \"%s\"",
                     pbw_field_full_name(field));
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status fill_any(pbw_runtime* runtime, pbw_item* any, const pbw_item* object,
                                        const pbw_item* url, uint64_t depth) {
  const pbw_field* fields = any->view.type->fields;
  PBW_HELD text = pbw_item_copy(url);
  PBW_TRY(coerce_string(runtime, &fields[0], &text));
  pbw_bytes name = pbw_any_type_name(pbw_item_bytes(&text));
  if (!name.data) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "\"@type\" needs a \"/\" before the type's name");
  }
  const pbw_type* type;
  PBW_TRY(pbw_any_find_type(any->view.type, pbw_item_bytes(&text), &type, runtime->error));
  if (!type) {
    return pbw_raise(runtime, PBW_ERROR_NOT_FOUND, "the schema has no message type \"%.*s\"",
                     PBW_QUOTE(name));
  }
  PBW_HELD content = empty_message(type);
  // ProtoJSON has a well-known type under "value".
  const pbw_item* value = pbw_object_find(object, pbw_bytes_of("value"));
  if (type->well_known && value && object->cell->count == 4) {
    pbw_item_set(&content, pbw_item_copy(value));
    PBW_TRY(pbw_coerce_message(runtime, type, &content, depth + 1));
  } else {
    PBW_TRY(fill_message(runtime, &content, object, url, depth + 1));
  }
  PBW_TRY(pbw_patch_put(runtime, any, &fields[0], &text));
  return pbw_patch_put(runtime, any, &fields[1], &content);
}

pbw_status pbw_coerce_message(pbw_runtime* runtime, const pbw_type* type, pbw_item* value,
                              uint64_t depth) {
  if (pbw_item_is_message(value)) {
    if (!pbw_type_is_any(type)) PBW_TRY(pbw_item_open(runtime, value));
    if (pbw_bytes_equal(value->view.type->full_name, type->full_name)) return PBW_OK;
  }
  if (type->well_known) {
    pbw_status status = pbw_wrap(runtime, type, value, depth);
    if (status != PBW_END) return status;
  }
  if (pbw_item_is_message(value) || pbw_item_class(value) != PBW_CLASS_OBJECT) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "expected an object or a message of type %s, not %s",
                     type->full_name.data, pbw_describe_item(runtime, value));
  }
  PBW_TRY(pbw_runtime_descend(runtime, 2 * depth));
  PBW_HELD object = pbw_item_take(value);
  PBW_TRY(pbw_item_expand(runtime, &object));
  *value = empty_message(type);
  const pbw_item* url =
      pbw_type_is_any(type) ? pbw_object_find(&object, pbw_bytes_of("@type")) : NULL;
  return url ? fill_any(runtime, value, &object, url, depth)
             : fill_message(runtime, value, &object, NULL, depth);
}

// ---- Fields ----

static pbw_status coerce_single(pbw_runtime* runtime, const pbw_field* field, pbw_item* value,
                                uint64_t depth) {
  // Bytes take any message as its encoding.
  if (field->element_kind < PBW_KIND_BYTES) PBW_TRY(pbw_item_to_scalar(runtime, value));
  switch (field->element_kind) {
    case PBW_KIND_MESSAGE:
      return pbw_coerce_message(runtime, field->message, value, depth);
    case PBW_KIND_BOOL:
      return value->view.kind == PBW_KIND_BOOL ? PBW_OK : refuse_type(runtime, field, value);
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      return coerce_real(runtime, field, value);
    case PBW_KIND_STRING:
      return coerce_string(runtime, field, value);
    case PBW_KIND_BYTES:
      PBW_TRY(coerce_bytes(runtime, field, value, depth));
      break;
    default:
      PBW_TRY(coerce_integer(runtime, field, value));
  }
  if (runtime->settings->use_hints) pbw_view_apply_hint(field, &value->view);
  return PBW_OK;
}

pbw_status pbw_coerce_key(pbw_runtime* runtime, const pbw_field* map, pbw_item* key,
                          pbw_target* values) {
  const pbw_field* keys = pbw_map_key(map);
  PBW_TRY(pbw_item_to_key(runtime, key));
  pbw_item typed = {0};
  if (!pbw_map_key_of(map, key, &typed.view) ||
      (pbw_item_is_integer(&typed) && !is_in_range(keys, pbw_item_integer(&typed))) ||
      !pbw_accepts_string(keys, typed.view.data, typed.view.size)) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "%s cannot be a %s key of the map \"%s\"",
                     pbw_describe_item(runtime, key), pbw_field_type_name(keys->type),
                     pbw_field_full_name(map));
  }
  pbw_item name = {0};
  PBW_TRY(pbw_map_key_name(runtime, key, &typed.view, &name));
  pbw_item_set(key, name);
  *values = (pbw_target){pbw_map_value(map), true};
  const pbw_hint* hint = hint_of(runtime, map);
  const pbw_type* variant = hint ? pbw_hinted_entry(hint, pbw_item_bytes(key)) : NULL;
  if (variant) values->field = &variant->fields[1];
  return PBW_OK;
}

static pbw_status coerce_map(pbw_runtime* runtime, const pbw_field* map, pbw_item* value,
                             uint64_t depth) {
  PBW_HELD given = pbw_item_take(value);
  size_t count = given.view.kind ? given.cell->count : 0;
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, count, value));
  value->view.field = map;
  for (size_t i = 0; i < count; i += 2) {
    PBW_HELD key = pbw_item_copy(&given.cell->items[i]);
    PBW_HELD entry = pbw_item_copy(&given.cell->items[i + 1]);
    pbw_target values;
    PBW_TRY(pbw_coerce_key(runtime, map, &key, &values));
    PBW_TRY(pbw_coerce(runtime, values, &entry, depth));
    PBW_TRY(pbw_object_put(runtime, value, pbw_item_take(&key), pbw_item_take(&entry)));
  }
  return PBW_OK;
}

static pbw_status coerce_list(pbw_runtime* runtime, const pbw_field* field, pbw_item* value,
                              uint64_t depth) {
  if (!value->view.kind) return pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, value);
  PBW_TRY(pbw_container_own(runtime, value));
  for (size_t i = 0; i < value->cell->count; i++) {
    PBW_TRY(coerce_single(runtime, field, &value->cell->items[i], depth));
  }
  return PBW_OK;
}

pbw_status pbw_coerce(pbw_runtime* runtime, pbw_target target, pbw_item* value, uint64_t depth) {
  const pbw_field* field = target.field;
  if (!field) return PBW_OK;
  if (target.is_element) return coerce_single(runtime, field, value, depth);
  if (field->kind >= PBW_KIND_LIST) {
    bool is_list = field->kind == PBW_KIND_LIST;
    pbw_class class_ = pbw_item_class(value);
    if (class_ && class_ != (is_list ? PBW_CLASS_ARRAY : PBW_CLASS_OBJECT)) {
      return pbw_raise(runtime, PBW_ERROR_TYPE, "the %s field \"%s\" takes %s, not %s",
                       is_list ? "repeated" : "map", pbw_field_full_name(field),
                       is_list ? "an array" : "an object", pbw_describe_item(runtime, value));
    }
    PBW_TRY(pbw_item_expand(runtime, value));
    return (is_list ? coerce_list : coerce_map)(runtime, field, value, depth);
  }
  if (!value->view.kind) return PBW_OK;
  PBW_TRY(coerce_single(runtime, field, value, depth));
  bool is_zero = pbw_view_has_payload(&value->view)
                     ? value->view.size == 0
                     : value->view.kind <= PBW_KIND_ENUM && pbw_view_bits(&value->view) == 0;
  if (!is_zero || field->has_presence) return PBW_OK;
  pbw_item_release(value);
  for (size_t i = 0; i < runtime->zeroed.count; i++) {
    if (runtime->zeroed.items[i] == field) return PBW_OK;
  }
  const pbw_field** slot = PBW_PUSH(&runtime->arena, &runtime->zeroed);
  if (slot) *slot = field;
  return slot ? PBW_OK : pbw_runtime_fail_memory(runtime);
}

// ---- Telling that nothing changes ----

// A message that was written out as an object may have the old one's content in another order.
static pbw_status same_as_literal(pbw_runtime* runtime, const pbw_item* old,
                                  const pbw_item* literal, bool* same) {
  pbw_rope rope;
  pbw_status status = pbw_splice(runtime, literal, &rope);
  uint64_t size = rope.size;
  pbw_rope_free(&rope);
  if (status != PBW_OK || size != old->view.size) return status;
  PBW_HELD flat = pbw_item_copy(literal);
  PBW_TRY(pbw_item_flatten(runtime, &flat));
  return pbw_views_equal(pbw_reader_of(runtime, old), &old->view, pbw_reader_of(runtime, &flat),
                         &flat.view, same);
}

static pbw_status same_parts(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                             bool* same) {
  size_t a_count = 0, b_count = 0;
  PBW_TRY(pbw_item_length(runtime, a, &a_count));
  PBW_TRY(pbw_item_length(runtime, b, &b_count));
  if (a_count != b_count) return PBW_OK;
  PBW_HELD left = pbw_item_copy(a);
  PBW_TRY(pbw_item_expand(runtime, &left));
  *same = true;
  for (size_t i = 0; *same && i < left.cell->count; i++) {
    const pbw_item* other = b->view.kind == PBW_ITEM_ARRAY
                                ? &b->cell->items[i]
                                : pbw_object_find(b, pbw_item_bytes(&left.cell->items[i++]));
    *same = other != NULL;
    if (other) PBW_TRY(pbw_item_same(runtime, &left.cell->items[i], other, same));
  }
  return PBW_OK;
}

pbw_status pbw_item_same(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b, bool* same) {
  const pbw_view *left = &a->view, *right = &b->view;
  *same = false;
  if (!left->kind || !right->kind) {
    *same = left->kind == right->kind;
  } else if (left->kind <= PBW_KIND_ENUM) {
    *same = pbw_view_bits(left) == pbw_view_bits(right);
  } else if (pbw_view_has_payload(&a->view) && pbw_view_has_payload(&b->view)) {
    *same = left->size == right->size &&
            (left->data == right->data || pbw_bytes_equal(pbw_item_bytes(a), pbw_item_bytes(b)));
  } else if (right->kind == PBW_ITEM_ARRAY || right->kind == PBW_ITEM_OBJECT) {
    return same_parts(runtime, a, b, same);
  } else if (left->kind == PBW_KIND_MESSAGE && right->kind == PBW_KIND_MESSAGE) {
    return pbw_views_equal(pbw_reader_of(runtime, a), left, pbw_reader_of(runtime, b), right, same);
  } else if (left->kind == PBW_KIND_MESSAGE && right->kind == PBW_ITEM_PATCH &&
             pbw_view_has_payload(&b->cell->items->view) && b->cell->items->view.size == 0) {
    return same_as_literal(runtime, a, b, same);
  } else {
    *same = left->kind == PBW_ITEM_PATCH && a->cell == b->cell;
  }
  return PBW_OK;
}
