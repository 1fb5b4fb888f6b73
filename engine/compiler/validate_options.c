// Checks each field that a node's options set: its targets, and the editions that it lives in.
#include "engine/compiler/features.h"
#include "engine/compiler/options.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/validate.h"

typedef struct option_check {
  pbw_compiler* compiler;
  const pbw_ir_node* node;
  uint32_t number;  // Of the outermost field, which locates an error.
} option_check;

typedef struct feature_support {
  // Each is 0 if it is not stated.
  int64_t introduced;
  int64_t deprecated;
  int64_t removed;
  pbw_bytes warning;
  pbw_bytes removal_error;
} feature_support;

static feature_support lifetime_of(pbw_compiler* c, const pbw_ir_node* node) {
  uint32_t number =
      node->kind == PBW_IR_FIELD ? PBW_FIELD_OPTION_SUPPORT : PBW_VALUE_OPTION_SUPPORT;
  pbw_bytes support = pbw_ir_message_in(c, pbw_ir_option_bytes(node), number);
  if (!support.size) return (feature_support){0};
  return (feature_support){pbw_number_in(support, PBW_SUPPORT_INTRODUCED, 0),
                           pbw_number_in(support, PBW_SUPPORT_DEPRECATED, 0),
                           pbw_number_in(support, PBW_SUPPORT_REMOVED, 0),
                           pbw_string_in(support, PBW_SUPPORT_WARNING),
                           pbw_string_in(support, PBW_SUPPORT_REMOVAL_ERROR)};
}

static const char* lifetime_fault(feature_support life) {
  if (life.deprecated && life.deprecated < life.introduced) {
    return "is deprecated before it is introduced";
  }
  if (!life.deprecated != !life.warning.data) {
    return "needs both or neither of edition_deprecated and deprecation_warning";
  }
  if (life.removed && life.deprecated >= life.removed) return "is removed before it is deprecated";
  if (life.removed && life.removed < life.introduced) return "is removed before it is introduced";
  if (life.removed ? !life.removal_error.data && life.removed != life.introduced
                   : life.removal_error.data != NULL) {
    return "needs both or neither of edition_removed and removal_error";
  }
  return NULL;
}

// A value lives within the feature_support of the field that holds it.
static const char* value_lifetime_fault(feature_support value, feature_support field) {
  feature_support merged = {value.introduced ? value.introduced : field.introduced,
                            value.deprecated ? value.deprecated : field.deprecated,
                            value.removed ? value.removed : field.removed,
                            value.warning.data ? value.warning : field.warning,
                            value.removal_error.data ? value.removal_error : field.removal_error};
  if (merged.introduced < field.introduced || (field.removed && merged.removed > field.removed) ||
      (field.deprecated && merged.deprecated > field.deprecated)) {
    return "outlives the field that holds it";
  }
  return lifetime_fault(merged);
}

static void check_own_lifetime(pbw_compiler* c, const pbw_ir_node* subject) {
  feature_support life = lifetime_of(c, subject);
  const pbw_ir_enum* values =
      subject->kind == PBW_IR_FIELD ? ((const pbw_ir_field*)subject)->enumeration : NULL;
  const char* fault = lifetime_fault(life);
  if (!fault && values && (life.introduced | life.deprecated | life.removed)) {
    PBW_IR_EACH(pbw_ir_node, value, values->values) {
      if (!value->options || !(fault = value_lifetime_fault(lifetime_of(c, value), life))) continue;
      subject = value;
      break;
    }
  }
  if (fault) pbw_ir_fail(c, subject, "\"%.*s\" %s", PBW_QUOTE(subject->name), fault);
}

static PBW_NOINLINE void check_lifetime(const option_check* check, const pbw_ir_node* used) {
  pbw_compiler* c = check->compiler;
  int32_t edition = check->node->file->edition;
  feature_support life = lifetime_of(c, used);
  if (edition < life.introduced) {
    pbw_ir_fail_at(c, check->node, pbw_option_at(check->node, check->number),
                   "\"%.*s\" needs %s, and this file is %s", PBW_QUOTE(used->name),
                   pbw_edition_name(c, life.introduced), pbw_edition_name(c, edition));
  } else if (life.removed && edition >= life.removed) {
    pbw_ir_fail_at(c, check->node, pbw_option_at(check->node, check->number),
                   "\"%.*s\" was removed in %s", PBW_QUOTE(used->name),
                   pbw_edition_name(c, life.removed));
    if (life.removal_error.size) pbw_note(c->error, NULL, 0, "%.*s", PBW_QUOTE(life.removal_error));
  } else if (life.deprecated && edition >= life.deprecated && check->node->file->is_requested) {
    pbw_ir_warn(c, check->node, pbw_option_at(check->node, check->number),
                "\"%.*s\" is deprecated since %s: %.*s", PBW_QUOTE(used->name),
                pbw_edition_name(c, life.deprecated), PBW_QUOTE(life.warning));
  }
}

static PBW_NOINLINE void check_targets(const option_check* check, const pbw_ir_field* field) {
  const pbw_ir_node* node = check->node;
  // protoc overlooks this in a file that is only imported.
  if (!node->file->is_requested) return;
  bool has_targets = false;
  pbw_bytes rest = pbw_ir_option_bytes(&field->node);
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag != PBW_TAG(PBW_FIELD_OPTION_TARGETS, PBW_WIRE_VARINT)) continue;
    if (record.value == node->kind) return;
    has_targets = true;
  }
  if (!has_targets) return;
  pbw_ir_fail_at(check->compiler, node, pbw_option_at(node, check->number),
                 "\"%.*s\" cannot be set for %s", PBW_QUOTE(field->node.name),
                 pbw_ir_kind_name(node->kind));
}

static void check_message(option_check* check, const pbw_ir_message* type, pbw_bytes rest,
                          uint64_t depth) {
  pbw_compiler* c = check->compiler;
  if (depth > c->max_depth) pbw_ir_too_deep(c, check->node->file, check->node->at, "an option is");
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (!depth) check->number = PBW_TAG_NUMBER(record.tag);
    const pbw_ir_field* field = pbw_find_field_number(c, type, PBW_TAG_NUMBER(record.tag));
    if (!field) continue;
    if (field->node.options) {
      check_targets(check, field);
      check_lifetime(check, &field->node);
    }
    if (record.tag != pbw_ir_tag(field)) continue;
    if (field->message)
      check_message(check, field->message, pbw_record_payload(&record), depth + 1);
    if (!field->enumeration) continue;
    const pbw_ir_enum_value* value =
        pbw_find_enum_number(field->enumeration, (int32_t)record.value);
    if (value && value->node.options) check_lifetime(check, &value->node);
  }
  if (rest.size && check->node->file->descriptor.data) {
    pbw_ir_fail(c, check->node, "the value of an option is corrupt");
  }
}

void pbw_validate_options(pbw_compiler* c, const pbw_ir_node* node) {
  if (node->kind == PBW_IR_FIELD || node->kind == PBW_IR_ENUM_VALUE) check_own_lifetime(c, node);
  option_check check = {c, node, 0};
  check_message(&check, pbw_options_type(c, node->kind), pbw_ir_option_bytes(node), 0);
}
