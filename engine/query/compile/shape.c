#include "engine/query/compile/shape.h"

#include "engine/value/access.h"
#include "engine/value/elements.h"
#include "engine/value/unknown.h"

pbw_shape pbw_shape_of_type(const pbw_type* type) {
  if (!type || pbw_type_is_any(type)) return PBW_UNKNOWN_SHAPE;
  return (pbw_shape){PBW_SHAPE_MESSAGE, 0, type};
}

pbw_shape pbw_shape_either(pbw_shape a, pbw_shape b) {
  if (a.kind == PBW_SHAPE_NOTHING) return b;
  bool is_same = a.kind == b.kind && a.arrays == b.arrays && a.of == b.of;
  return is_same || b.kind == PBW_SHAPE_NOTHING ? a : PBW_UNKNOWN_SHAPE;
}

pbw_shape pbw_shape_array(pbw_shape element) {
  if (element.kind <= PBW_SHAPE_NOTHING || element.kind == PBW_SHAPE_TENSOR_VALUES ||
      element.kind == PBW_SHAPE_OBJECT) {
    return PBW_UNKNOWN_SHAPE;
  }
  element.arrays++;
  return element;
}

const pbw_member_shape* pbw_object_shape_find(const pbw_object_shape* object, pbw_bytes key) {
  for (size_t i = 0; i < object->count; i++) {
    if (pbw_bytes_equal(object->members[i].key, key)) return &object->members[i];
  }
  return NULL;
}

// Of one value of the field.
static pbw_shape value_shape(const pbw_program* program, const pbw_field* field) {
  const pbw_hint* hint = program->settings.use_hints ? field->hint : NULL;
  const pbw_enum* enumeration = hint && hint->enumeration ? hint->enumeration : field->enumeration;
  if (enumeration) return (pbw_shape){PBW_SHAPE_ENUM, 0, enumeration};
  if (hint && hint->message) return pbw_shape_of_type(hint->message);
  if (field->message) return pbw_shape_of_type(field->message);
  // A hint that depends on a map's key may yet make a message of bytes.
  if (field->type == PBW_TYPE_BYTES && program->settings.use_hints) return PBW_UNKNOWN_SHAPE;
  return (pbw_shape){PBW_SHAPE_SCALAR, 0, field};
}

pbw_shape pbw_shape_element(const pbw_program* program, pbw_shape container) {
  if (container.arrays) {
    container.arrays--;
    return container;
  }
  if (container.kind != PBW_SHAPE_MAP) return PBW_UNKNOWN_SHAPE;
  return value_shape(program, pbw_map_value(container.of));
}

pbw_shape pbw_shape_of_field(const pbw_program* program, const pbw_field* field) {
  if (field->kind == PBW_KIND_MAP) return (pbw_shape){PBW_SHAPE_MAP, 0, field};
  pbw_shape value = value_shape(program, field);
  return field->kind == PBW_KIND_LIST ? pbw_shape_array(value) : value;
}

pbw_shape pbw_shape_given(const pbw_program* program, const pbw_builtin* builtin, pbw_shape input) {
  switch (builtin->gives) {
    case PBW_GIVES_INPUT:
      return input.arrays ? input : PBW_UNKNOWN_SHAPE;
    case PBW_GIVES_ELEMENT:
      return pbw_shape_element(program, input);
    case PBW_GIVES_GROUPS:
      return input.arrays ? pbw_shape_array(input) : PBW_UNKNOWN_SHAPE;
    case PBW_GIVES_REMAINDER:
      return input;
    case PBW_GIVES_TENSOR_VALUES:
      return (pbw_shape){PBW_SHAPE_TENSOR_VALUES, 0, NULL};
    case PBW_GIVES_NOTHING:
      return PBW_NO_SHAPE;
    default:
      return PBW_UNKNOWN_SHAPE;
  }
}

pbw_status pbw_shape_follow(const pbw_program* program, pbw_shape* shape, pbw_bytes name,
                            const pbw_field** field, pbw_error** error) {
  pbw_shape parent = *shape;
  *shape = PBW_UNKNOWN_SHAPE;
  *field = NULL;
  if (parent.arrays) {
    return pbw_fail(error, PBW_ERROR_TYPE,
                    "cannot index an array with \"%.*s\"; put [] before it for each element",
                    PBW_QUOTE(name));
  }
  if (parent.kind == PBW_SHAPE_SCALAR) {
    const pbw_field* scalar = parent.of;
    return pbw_fail(error, PBW_ERROR_TYPE, "cannot index the %s field \"%s\" with \"%.*s\"",
                    pbw_field_type_name(scalar->type), scalar->name.data, PBW_QUOTE(name));
  }
  if (parent.kind == PBW_SHAPE_MAP) *shape = pbw_shape_element(program, parent);
  if (parent.kind != PBW_SHAPE_MESSAGE) return PBW_OK;
  if (!(*field = pbw_field_named(parent.of, name))) {
    int type = ((const pbw_type*)parent.of)->well_known;
    bool has_keys = type == kUpb_WellKnown_Struct || type == kUpb_WellKnown_Value;
    if (has_keys || pbw_is_unknown_fields_key(name) || pbw_is_elements_key(name)) return PBW_OK;
    PBW_TRY(pbw_type_find_field(parent.of, name.data, name.size, field, error));
  }
  *shape = pbw_shape_of_field(program, *field);
  return PBW_OK;
}

pbw_status pbw_shape_check_name(pbw_shape shape, pbw_bytes name, pbw_error** error) {
  if (shape.kind != PBW_SHAPE_ENUM || shape.arrays) return PBW_OK;
  const pbw_enum_value* value;
  return pbw_enum_find_value(shape.of, name.data, name.size, &value, error);
}
