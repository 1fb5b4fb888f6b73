// A schema may bring its own copy of a well-known type, but not a different one.
#include "engine/compiler/scalars.h"
#include "engine/compiler/validate.h"

// Each lists the types of its fields, which are numbered from 1.
static const struct {
  const char* name;
  const char* fields;
} kShapes[] = {
    {"Any", "string, bytes"},
    {"Timestamp", "int64, int32"},
    {"Duration", "int64, int32"},
    {"FieldMask", "repeated string"},
    {"DoubleValue", "double"},
    {"FloatValue", "float"},
    {"Int64Value", "int64"},
    {"UInt64Value", "uint64"},
    {"Int32Value", "int32"},
    {"UInt32Value", "uint32"},
    {"BoolValue", "bool"},
    {"StringValue", "string"},
    {"BytesValue", "bytes"},
    {"Struct", "map<string, Value>"},
    {"ListValue", "repeated Value"},
    {"Value",
     "oneof NullValue, oneof double, oneof string, oneof bool, oneof Struct, oneof ListValue"},
};

static void put_text(pbw_compiler* c, pbw_ir_buffer* out, const char* text) {
  pbw_ir_put(c, out, pbw_bytes_of(text));
}

static void put_type(pbw_compiler* c, pbw_ir_buffer* out, const pbw_ir_field* field,
                     const pbw_ir_scope* package) {
  const pbw_ir_scope* type = field->message       ? &field->message->scope
                             : field->enumeration ? &field->enumeration->scope
                                                  : NULL;
  if (pbw_ir_is_delimited(field) || field->default_value.data) put_text(c, out, "altered ");
  pbw_ir_put(c, out,
             !type                    ? pbw_ir_types[field->type].name
             : type->outer == package ? type->node.name
                                      : type->dotted_name);
}

static pbw_bytes shape_of(pbw_compiler* c, const pbw_ir_message* message) {
  const pbw_ir_scope* package = message->scope.outer;
  pbw_ir_buffer shape = {0};
  for (uint32_t i = 0; i < message->fields.count; i++) {
    const pbw_ir_field* field = message->by_number[i];
    if (field->number != (int32_t)i + 1) return (pbw_bytes){0};
    if (i) put_text(c, &shape, ", ");
    if (field->oneof && !field->is_proto3_optional) {
      if (field->oneof->index) return (pbw_bytes){0};
      put_text(c, &shape, "oneof ");
    }
    if (pbw_ir_is_map(field) && field->message->fields.count == 2) {
      put_text(c, &shape, "map<");
      put_type(c, &shape, field->message->by_number[0], package);
      put_text(c, &shape, ", ");
      put_type(c, &shape, field->message->by_number[1], package);
      put_text(c, &shape, ">");
    } else {
      if (pbw_ir_is_repeated(field)) put_text(c, &shape, "repeated ");
      put_type(c, &shape, field, package);
    }
  }
  return pbw_ir_bytes(&shape);
}

void pbw_validate_well_known(pbw_compiler* c, const pbw_ir_message* message) {
  if (!pbw_ir_is(message->scope.outer->dotted_name, ".google.protobuf")) return;
  for (size_t i = 0; i < PBW_COUNT(kShapes); i++) {
    if (!pbw_ir_is(message->scope.node.name, kShapes[i].name) ||
        (pbw_ir_is(shape_of(c, message), kShapes[i].fields) && !message->extension_ranges.count)) {
      continue;
    }
    pbw_ir_fail(
        c, &message->scope.node,
        "\"google.protobuf.%s\" is a well-known type, whose fields from number 1 must be: %s",
        kShapes[i].name, kShapes[i].fields);
  }
}
