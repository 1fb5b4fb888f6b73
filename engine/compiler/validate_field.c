// The rules for one field or extension.
#include "engine/compiler/features.h"
#include "engine/compiler/names.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/validate.h"

enum { kFirstInternalNumber = 19000, kLastInternalNumber = 19999 };

static bool fail_type(pbw_compiler* c, const pbw_ir_field* field, const char* text) {
  return pbw_ir_fail_at(c, &field->node, field->type_name.at, "%s", text);
}

static bool fail_option(pbw_compiler* c, const pbw_ir_field* field, uint32_t number,
                        const char* text) {
  return pbw_ir_fail_at(c, &field->node, pbw_option_at(&field->node, number), "%s", text);
}

static void check_number(pbw_compiler* c, const pbw_ir_field* field) {
  int32_t number = field->number;
  if (!field->is_extension && (number < 1 || number > PBW_MAX_FIELD_NUMBER)) {
    pbw_ir_fail_at(c, &field->node, field->number_at, "field numbers go from 1 to %d",
                   PBW_MAX_FIELD_NUMBER);
  }
  // protoc overlooks this in a file that is only imported.
  if (number >= kFirstInternalNumber && number <= kLastInternalNumber &&
      field->node.file->is_requested) {
    pbw_ir_fail_at(c, &field->node, field->number_at,
                   "field numbers %d to %d are reserved for protobuf itself", kFirstInternalNumber,
                   kLastInternalNumber);
  }
}

static bool is_options_message(const pbw_ir_message* message) {
  static const char* const kNames[] = {
      "FileOptions",   "MessageOptions",   "FieldOptions",
      "EnumOptions",   "EnumValueOptions", "ServiceOptions",
      "MethodOptions", "OneofOptions",     "ExtensionRangeOptions"};
  pbw_bytes package = message->scope.outer->dotted_name;
  if (!pbw_ir_is(package, ".google.protobuf") && !pbw_ir_is(package, ".proto2")) return false;
  for (size_t i = 0; i < PBW_COUNT(kNames); i++) {
    if (pbw_ir_is(message->scope.node.name, kNames[i])) return true;
  }
  return false;
}

static void check_proto3(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  if (field->is_extension && !is_options_message(field->container)) {
    pbw_ir_fail_at(c, node, field->extendee.at, "proto3 can extend only the options messages");
  }
  if (field->label == PBW_LABEL_REQUIRED) fail_type(c, field, "proto3 has no required fields");
  if (field->type == PBW_IR_TYPE_GROUP) fail_type(c, field, "proto3 has no groups");
  if (field->default_value.data) {
    pbw_ir_fail_at(c, node, field->default_at, "proto3 fields cannot have defaults");
  }
  if (field->enumeration && pbw_ir_is_closed(field->enumeration)) {
    pbw_ir_fail_at(c, node, field->type_name.at, "proto3 cannot use the closed enum \"%s\"",
                   pbw_ir_scope_name(&field->enumeration->scope).data);
    pbw_ir_note(c, &field->enumeration->scope.node, "it is defined here");
  }
}

static bool has_text(const pbw_ir_field* field) {
  if (!pbw_ir_is_map(field)) return field->type == PBW_IR_TYPE_STRING;
  PBW_IR_EACH(pbw_ir_field, member, field->message->fields) {
    if (member->type == PBW_IR_TYPE_STRING) return true;
  }
  return false;
}

// Why a feature that the field itself states does not suit it, or NULL.
static const char* misplaced_feature(const pbw_ir_field* field, pbw_bytes stated) {
  int64_t presence = pbw_number_in(stated, PBW_FEATURE_PRESENCE, 0);
  int64_t encoding = pbw_number_in(stated, PBW_FEATURE_REPEATED_ENCODING, 0);
  if (presence && (field->oneof || pbw_ir_is_repeated(field) || field->is_extension)) {
    return "field_presence cannot be set for a repeated field, an extension or a oneof's field";
  }
  if (presence == PBW_PRESENCE_IMPLICIT && field->message) {
    return "a message field cannot have implicit presence";
  }
  if (encoding && !pbw_ir_is_repeated(field)) {
    return "repeated_field_encoding is only for repeated fields";
  }
  if (encoding == PBW_ENCODING_PACKED && !pbw_ir_is_packable(field)) {
    return "only numbers, bools and enums can be packed";
  }
  if (pbw_number_in(stated, PBW_FEATURE_UTF8, 0) && !has_text(field)) {
    return "utf8_validation is only for strings";
  }
  if (pbw_number_in(stated, PBW_FEATURE_MESSAGE_ENCODING, 0) &&
      (!field->message || pbw_ir_is_map(field))) {
    return "message_encoding is only for message fields";
  }
  return NULL;
}

static void check_edition(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  if (field->label == PBW_LABEL_REQUIRED || field->type == PBW_IR_TYPE_GROUP) {
    pbw_ir_fail(c, node, "editions have features in place of required fields and groups");
  }
  if (pbw_ir_option_number(node, PBW_FIELD_OPTION_PACKED, -1) >= 0) {
    fail_option(c, field, PBW_FIELD_OPTION_PACKED,
                "editions have no option packed; use features.repeated_field_encoding");
  }
  if (node->file->edition >= PBW_EDITION_2024 &&
      pbw_ir_option_number(node, PBW_FIELD_OPTION_CTYPE, -1) >= 0) {
    fail_option(c, field, PBW_FIELD_OPTION_CTYPE,
                "edition 2024 has no option ctype; use features.(pb.cpp).string_type");
  }
  if (!pbw_ir_is_repeated(field) && !pbw_ir_has_presence(field)) {
    if (field->default_value.data) {
      pbw_ir_fail(c, node, "a field with implicit presence cannot have a default");
    }
    if (field->enumeration && pbw_ir_is_closed(field->enumeration)) {
      pbw_ir_fail(c, node, "a field with implicit presence cannot have a closed enum");
    }
  }
  // A map's key and value only have copies of its features.
  if (!node->options || field->container->is_map_entry) return;
  const char* fault = misplaced_feature(field, pbw_stated_features(c, node));
  if (fault) pbw_ir_fail(c, node, "%s", fault);
}

static void check_options(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  bool is_unverified = pbw_ir_option_number(node, PBW_FIELD_OPTION_UNVERIFIED_LAZY, false);
  if ((is_unverified || pbw_ir_option_number(node, PBW_FIELD_OPTION_LAZY, false)) &&
      (!field->message || pbw_ir_is_delimited(field))) {
    fail_type(c, field, "only a length-prefixed message field can be lazy");
  } else if (is_unverified && field->is_extension) {
    fail_type(c, field, "an extension cannot be unverified_lazy");
  }
  if (pbw_ir_option_number(node, PBW_FIELD_OPTION_PACKED, false) && !pbw_ir_is_packable(field)) {
    fail_type(c, field, "only repeated numbers, bools and enums can be packed");
  }
  if (pbw_ir_option_number(node, PBW_FIELD_OPTION_JSTYPE, 0) &&
      pbw_largest_integer(field->type) <= UINT32_MAX) {
    fail_type(c, field, "jstype is only for 64-bit integers");
  }
}

static void check_extension(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  const pbw_ir_message* extendee = field->container;
  if (pbw_ir_is_required(field)) fail_type(c, field, "an extension cannot be required");
  if (field->has_custom_json_name) {
    pbw_ir_fail_at(c, node, field->json_name_at, "an extension cannot have a json_name");
  }
  if (extendee->is_message_set &&
      (pbw_ir_is_repeated(field) || !field->message || pbw_ir_is_delimited(field))) {
    fail_type(c, field, "an extension of a MessageSet must be an optional message");
  }
  if (node->file->is_lite && !extendee->scope.node.file->is_lite) {
    pbw_ir_fail_at(c, node, field->extendee.at,
                   "a file with optimize_for = LITE_RUNTIME can extend only such files");
  }
  pbw_validate_use(c, node, field->extendee.at, &extendee->scope);
  pbw_validate_declared(c, field);
}

static void check_map(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_message* entry = field->message;
  if (!pbw_ir_is_repeated(field) || field->is_extension || field->type != PBW_IR_TYPE_MESSAGE ||
      entry->scope.node.parent != field->node.parent ||
      !pbw_bytes_equal(entry->scope.node.name, pbw_map_entry_name(c, field->node.name))) {
    fail_type(c, field, "the entry of a map cannot be the type of another field");
    return;
  }
  if (entry->fields.count != 2) return;
  const pbw_ir_field* key = (const pbw_ir_field*)entry->fields.first;
  const pbw_ir_enum* values = ((const pbw_ir_field*)entry->fields.last)->enumeration;
  if (!pbw_ir_is_integer(key->type) && key->type != PBW_IR_TYPE_BOOL &&
      key->type != PBW_IR_TYPE_STRING) {
    fail_type(c, key, "the key of a map must be an integer, a bool or a string");
  }
  if (values && values->values.count && ((pbw_ir_enum_value*)values->values.first)->number) {
    fail_type(c, field, "the enum of a map's values must have 0 as its first value");
  }
}

// Only a descriptor set can get these wrong.
static void check_oneof_member(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  if (field->oneof && field->label != PBW_LABEL_OPTIONAL) {
    pbw_ir_fail(c, node, "\"%.*s\" is in a oneof, so must be optional", PBW_QUOTE(node->name));
  }
  if (field->is_proto3_optional &&
      (node->file->edition != PBW_EDITION_PROTO3 ||
       !(field->is_extension || (field->oneof && field->oneof->field_count == 1)))) {
    pbw_ir_fail(c, node, "\"%.*s\" is proto3_optional, so must be alone in a oneof of proto3",
                PBW_QUOTE(node->name));
  }
}

void pbw_validate_field(pbw_compiler* c, const pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  check_number(c, field);
  check_oneof_member(c, field);
  if (node->file->edition == PBW_EDITION_PROTO3) check_proto3(c, field);
  if (node->file->edition >= PBW_EDITION_2023) check_edition(c, field);
  if (node->options) check_options(c, field);
  if (field->is_extension) check_extension(c, field);
  if (field->message && field->message->is_map_entry) check_map(c, field);
  if (field->message) pbw_validate_use(c, node, field->type_name.at, &field->message->scope);
  if (field->enumeration)
    pbw_validate_use(c, node, field->type_name.at, &field->enumeration->scope);
  if (field->has_custom_json_name && memchr(field->json_name.data, '\0', field->json_name.size)) {
    pbw_ir_fail_at(c, node, field->json_name_at, "a JSON name cannot hold a NUL");
  }
}
