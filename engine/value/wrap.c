// Making a well-known type of the value that it stands for.
#include <math.h>

#include "engine/format/json/writer.h"
#include "engine/lex/chars.h"
#include "engine/value/access.h"
#include "engine/value/coerce.h"
#include "engine/value/number.h"
#include "engine/value/well_known.h"

// Replaces a value with a message that has it in the field.
static pbw_status put_in_new(pbw_runtime* runtime, const pbw_field* field, pbw_item* value,
                             uint64_t depth) {
  PBW_HELD held = pbw_item_take(value);
  PBW_TRY(pbw_coerce(runtime, (pbw_target){field, false}, &held, depth + 1));
  *value = (pbw_item){.view = pbw_view_of_wire(field->parent, pbw_bytes_of(""))};
  return pbw_patch_put(runtime, value, field, &held);
}

// `type` is Struct for an object, and ListValue for an array.
static pbw_status wrap_container(pbw_runtime* runtime, const pbw_type* type, pbw_item* value,
                                 uint64_t depth) {
  PBW_TRY(pbw_runtime_descend(runtime, 2 * depth));
  PBW_TRY(pbw_item_expand(runtime, value));
  PBW_TRY(pbw_container_own(runtime, value));
  bool is_object = value->view.kind == PBW_ITEM_OBJECT;
  const pbw_type* value_type = (is_object ? pbw_map_value(type->fields) : type->fields)->message;
  for (size_t i = is_object; i < value->cell->count; i += 1 + is_object) {
    PBW_TRY(pbw_wrap_json(runtime, value_type, &value->cell->items[i], depth + 1));
  }
  return put_in_new(runtime, type->fields, value, depth);
}

// Whether it prints as an integer, though a double has too few digits for one of its size.
static bool looks_exact(double number) {
  if (!isfinite(number) || fabs(number) <= 0x1p53) return false;
  char text[PBW_JQ_NUMBER_MAX];
  pbw_item real = pbw_item_real(number);
  const char* end = pbw_format_number(text, &real);
  return !memchr(text, 'e', (size_t)(end - text));
}

pbw_status pbw_wrap_json(pbw_runtime* runtime, const pbw_type* value_type, pbw_item* value,
                         uint64_t depth) {
  if (pbw_item_well_known(value) == kUpb_WellKnown_Value) return PBW_OK;
  PBW_TRY(pbw_item_to_scalar(runtime, value));
  PBW_TRY(pbw_item_simplify(runtime, value));
  static const int kMembers[] = {
      [PBW_CLASS_NULL] = PBW_VALUE_NULL,     [PBW_CLASS_BOOLEAN] = PBW_VALUE_BOOL,
      [PBW_CLASS_NUMBER] = PBW_VALUE_NUMBER, [PBW_CLASS_STRING] = PBW_VALUE_STRING,
      [PBW_CLASS_ARRAY] = PBW_VALUE_LIST,    [PBW_CLASS_OBJECT] = PBW_VALUE_STRUCT,
  };
  int type = pbw_item_well_known(value);
  const pbw_field* member =
      &value_type->fields[type == kUpb_WellKnown_ListValue ? PBW_VALUE_LIST
                                                           : kMembers[pbw_item_class(value)]];
  if (member->index == PBW_VALUE_NULL) *value = pbw_item_int(0);
  if (member->index == PBW_VALUE_NUMBER && pbw_item_is_integer(value) &&
      (pbw_wide)pbw_item_double(value) != pbw_item_integer(value)) {
    return pbw_raise(runtime, PBW_ERROR_RANGE,
                     "a google.protobuf.Value would round %s; tostring keeps its digits",
                     pbw_describe_item(runtime, value));
  }
  if (member->index == PBW_VALUE_NUMBER && looks_exact(pbw_item_double(value)))
    PBW_TRY(pbw_warn_of_wide_integer(runtime));
  if (member->message && type != member->message->well_known) {
    PBW_TRY(wrap_container(runtime, member->message, value, depth + 1));
  }
  return put_in_new(runtime, member, value, depth);
}

// Paths may be spelt as in the schema or as in JSON.
static pbw_status wrap_paths(pbw_runtime* runtime, const pbw_type* type, pbw_item* value) {
  PBW_HELD string = pbw_item_take(value);
  pbw_bytes text = pbw_item_bytes(&string);
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 2, value));
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == ',') continue;
    pbw_out out;
    pbw_out_init_memory(&out, &runtime->budget);
    for (; i < text.size && text.data[i] != ','; i++) {
      if (pbw_is_upper(text.data[i])) pbw_out_char(&out, '_');
      pbw_out_char(&out, pbw_to_lower(text.data[i]));
    }
    pbw_item path = {0};
    PBW_TRY(pbw_string_from_out(runtime, PBW_OK, &out, &path));
    PBW_TRY(pbw_container_push(runtime, value, path));
  }
  return put_in_new(runtime, type->fields, value, 0);
}

// {fields: {...}} is a Struct by its field. Other keys beside a Struct's own map, as `+` leaves
// them, are added to it. Any other object has the keys of the Struct.
static pbw_status wrap_struct(pbw_runtime* runtime, const pbw_type* type, pbw_item* object,
                              uint64_t depth) {
  PBW_TRY(pbw_item_expand(runtime, object));
  const pbw_item* fields =
      pbw_is_plain_json(type) ? NULL : pbw_object_find(object, type->fields->name);
  bool is_object = fields && pbw_item_class(fields) == PBW_CLASS_OBJECT;
  if (fields && object->cell->count == 2 && (is_object || !fields->view.kind)) return PBW_END;
  if (is_object && !pbw_item_is_message(fields) && fields->view.field == type->fields) {
    PBW_HELD merged = pbw_item_copy(fields);
    PBW_TRY(pbw_item_expand(runtime, &merged));
    PBW_TRY(pbw_container_own(runtime, &merged));
    for (const pbw_item* key = object->cell->items; key < object->cell->items + object->cell->count;
         key += 2) {
      if (key + 1 == fields) continue;
      PBW_TRY(pbw_object_put(runtime, &merged, pbw_item_copy(key), pbw_item_copy(key + 1)));
    }
    pbw_item_set(object, pbw_item_take(&merged));
  }
  return wrap_container(runtime, type, object, depth);
}

static pbw_status wrap_value(pbw_runtime* runtime, const pbw_type* type, pbw_item* value,
                             uint64_t depth) {
  if (pbw_item_class(value) == PBW_CLASS_OBJECT && !pbw_item_is_message(value)) {
    PBW_TRY(pbw_item_expand(runtime, value));
    bool has_only_fields = true;
    for (size_t i = 0; i < value->cell->count; i += 2) {
      has_only_fields &= pbw_field_named(type, pbw_item_bytes(&value->cell->items[i])) != NULL;
    }
    if (has_only_fields) return PBW_END;
  }
  return pbw_wrap_json(runtime, type, value, depth);
}

pbw_status pbw_wrap(pbw_runtime* runtime, const pbw_type* type, pbw_item* value, uint64_t depth) {
  if (type->well_known == kUpb_WellKnown_Any) return PBW_END;
  if (type->well_known == kUpb_WellKnown_Value) return wrap_value(runtime, type, value, depth);
  if (pbw_item_well_known(value)) PBW_TRY(pbw_item_unwrap(runtime, value, depth));
  pbw_class class_ = pbw_item_class(value);
  if (pbw_item_is_message(value) || class_ == PBW_CLASS_NULL) return PBW_END;
  switch (type->well_known) {
    case kUpb_WellKnown_Struct:
      return class_ == PBW_CLASS_OBJECT ? wrap_struct(runtime, type, value, depth) : PBW_END;
    case kUpb_WellKnown_ListValue:
      return class_ == PBW_CLASS_ARRAY ? wrap_container(runtime, type, value, depth) : PBW_END;
    case kUpb_WellKnown_FieldMask:
      return value->view.kind == PBW_KIND_STRING ? wrap_paths(runtime, type, value) : PBW_END;
    case kUpb_WellKnown_Timestamp:
    case kUpb_WellKnown_Duration:
      return class_ < PBW_CLASS_ARRAY ? pbw_wrap_time(runtime, type, value) : PBW_END;
    default:
      return class_ < PBW_CLASS_ARRAY ? put_in_new(runtime, type->fields, value, depth) : PBW_END;
  }
}
