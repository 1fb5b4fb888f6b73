// The rules that concern a message's fields together.
#include <inttypes.h>

#include "engine/compiler/names.h"
#include "engine/compiler/validate.h"

static void check_numbers(pbw_compiler* c, const pbw_ir_message* message) {
  for (uint32_t i = 0; i < message->fields.count; i++) {
    const pbw_ir_field* field = message->by_number[i];
    const pbw_ir_field* before = i ? message->by_number[i - 1] : NULL;
    if (before && before->number == field->number) {
      pbw_ir_fail_at(c, &field->node, field->number_at,
                     "field number %d is already used by \"%.*s\"", field->number,
                     PBW_QUOTE(before->node.name));
      pbw_ir_note(c, &before->node, "first used here");
    }
    const pbw_ir_range* range = pbw_find_range(message->extendable, field->number);
    if (range) {
      pbw_ir_fail(c, &range->node, "the extension range includes %d, which \"%.*s\" uses",
                  field->number, PBW_QUOTE(field->node.name));
      pbw_ir_note(c, &field->node, "it is used here");
    }
  }
}

static void check_extension_ranges(pbw_compiler* c, const pbw_ir_message* message,
                                   pbw_ir_ranges reserved) {
  if (message->scope.node.file->edition == PBW_EDITION_PROTO3) {
    pbw_ir_fail(c, message->extension_ranges.first, "proto3 has no extension ranges");
  }
  pbw_validate_disjoint(c, message->extendable);
  size_t next = 0;
  for (size_t i = 0; i < message->extendable.count; i++) {
    const pbw_ir_range* range = message->extendable.items[i];
    if (range->last > PBW_MAX_FIELD_NUMBER && !message->is_message_set) {
      pbw_ir_fail(c, &range->node, "extension numbers end at %d", PBW_MAX_FIELD_NUMBER);
    }
    while (next < reserved.count && reserved.items[next]->last < range->first) next++;
    if (next < reserved.count && reserved.items[next]->first <= range->last) {
      pbw_ir_fail(c, &range->node, "the extension range includes %" PRId64 ", which is reserved",
                  PBW_MAX(range->first, reserved.items[next]->first));
      pbw_ir_note(c, &reserved.items[next]->node, "it is reserved here");
    }
  }
}

static void check_oneofs(pbw_compiler* c, const pbw_ir_message* message) {
  const pbw_ir_field* before = NULL;
  PBW_IR_EACH(pbw_ir_field, field, message->fields) {
    pbw_ir_oneof* oneof = field->oneof;
    if (oneof && oneof->field_count++ && oneof->last_field != before) {
      pbw_ir_fail(c, &field->node, "the fields of the oneof \"%.*s\" are not next to one another",
                  PBW_QUOTE(oneof->node.name));
    }
    if (oneof) oneof->last_field = field;
    before = field;
  }
  bool after_synthetic = false;
  PBW_IR_EACH(pbw_ir_oneof, oneof, message->oneofs) {
    if (!oneof->field_count) {
      pbw_ir_fail(c, &oneof->node, "the oneof \"%.*s\" has no fields", PBW_QUOTE(oneof->node.name));
    } else if (oneof->last_field->is_proto3_optional) {
      after_synthetic = true;
    } else if (after_synthetic) {
      pbw_ir_fail(c, &oneof->node, "the oneof \"%.*s\" comes after that of an optional field",
                  PBW_QUOTE(oneof->node.name));
    }
  }
}

static void report_json_clash(pbw_compiler* c, bool is_error, const pbw_ir_field* field,
                              const pbw_ir_field* first, const char* which, pbw_bytes name) {
  static const char kClash[] = "\"%.*s\" and \"%.*s\" both have the %s \"%.*s\"";
  if (!is_error) {
    pbw_ir_warn(c, &field->node, field->node.at, kClash, PBW_QUOTE(first->node.name),
                PBW_QUOTE(field->node.name), which, PBW_QUOTE(name));
    return;
  }
  pbw_ir_fail(c, &field->node, kClash, PBW_QUOTE(first->node.name), PBW_QUOTE(field->node.name),
              which, PBW_QUOTE(name));
  pbw_ir_note(c, &first->node, "the first is here");
}

// Where JSON is best effort, as in proto2, only a clash of two custom names is an error.
static void check_json_names(pbw_compiler* c, const pbw_ir_message* message) {
  const pbw_ir_node* node = &message->scope.node;
  bool is_strict = node->features[PBW_FEATURE_JSON_FORMAT] == PBW_JSON_FORMAT_ALLOW;
  bool has_custom = false;
  bool has_derived = false;
  PBW_IR_EACH(pbw_ir_field, field, message->fields) {
    has_custom |= field->has_custom_json_name;
    has_derived |= field->json_name.data != field->node.name.data;
  }
  if (!(has_custom || (has_derived && (is_strict || !c->job->is_load))) ||
      pbw_ir_option_number(node, PBW_MESSAGE_OPTION_LEGACY_JSON, false)) {
    return;
  }
  pbw_table usual_names = {0};
  pbw_table names = {0};
  if (!pbw_table_reserve(&names, &c->scratch, message->fields.count)) pbw_ir_out_of_memory(c);
  PBW_IR_EACH(pbw_ir_field, field, message->fields) {
    pbw_bytes name = field->json_name;
    if (field->has_custom_json_name && name.size && name.data[0] == '[' &&
        name.data[name.size - 1] == ']') {
      pbw_ir_fail(c, &field->node, "a JSON name in brackets would be taken for an extension");
    }
    pbw_table_entry* entry = pbw_ir_insert(c, &names, &c->scratch, name);
    const pbw_ir_field* first = entry->value;
    if (!first) entry->value = field;
    if (first) {
      bool are_custom = first->has_custom_json_name && field->has_custom_json_name;
      report_json_clash(c, is_strict || are_custom, field, first, "JSON name", name);
    } else if (has_custom) {
      name = pbw_default_json_name(c, field->node.name);
      entry = pbw_ir_insert(c, &usual_names, &c->scratch, name);
      if (entry->value)
        report_json_clash(c, is_strict, field, entry->value, "default JSON name", name);
      entry->value = field;
    }
  }
}

static bool is_entry_field(const pbw_ir_node* node, const char* name, int32_t number) {
  const pbw_ir_field* field = (const pbw_ir_field*)node;
  return pbw_ir_is(node->name, name) && field->number == number &&
         field->label == PBW_LABEL_OPTIONAL && field->type != PBW_IR_TYPE_GROUP;
}

// Only a descriptor set can get this wrong.
static void check_map_entry(pbw_compiler* c, const pbw_ir_message* entry) {
  if (entry->fields.count == 2 && is_entry_field(entry->fields.first, "key", 1) &&
      is_entry_field(entry->fields.last, "value", 2) && !entry->is_message_set &&
      !(entry->oneofs.count | entry->messages.count | entry->enums.count | entry->extensions.count |
        entry->extension_ranges.count)) {
    return;
  }
  pbw_ir_fail(c, &entry->scope.node,
              "the map entry \"%s\" must hold only the fields key = 1 and value = 2",
              pbw_ir_scope_name(&entry->scope).data);
}

void pbw_validate_message(pbw_compiler* c, const pbw_ir_message* message) {
  const pbw_ir_node* node = &message->scope.node;
  pbw_ir_ranges reserved =
      pbw_validate_reserved(c, message->reserved_ranges, message->reserved_names, message->fields);
  check_numbers(c, message);
  if (message->extension_ranges.count) check_extension_ranges(c, message, reserved);
  if (message->oneofs.count) check_oneofs(c, message);
  check_json_names(c, message);
  if (message->is_map_entry) check_map_entry(c, message);
  // A name in parentheses is interpreted too late for the rules that these two options bring.
  if (c->job->is_load &&
      (message->is_map_entry != !!pbw_ir_option_number(node, PBW_MESSAGE_OPTION_MAP_ENTRY, 0) ||
       message->is_message_set !=
           !!pbw_ir_option_number(node, PBW_MESSAGE_OPTION_MESSAGE_SET, 0))) {
    pbw_ir_fail(c, node, "map_entry and message_set_wire_format cannot be set as custom options");
  }
  if (message->is_message_set && node->file->edition == PBW_EDITION_PROTO3) {
    pbw_ir_fail(c, node, "proto3 has no MessageSet");
  } else if (message->is_message_set && message->fields.count) {
    pbw_ir_fail(c, message->fields.first, "a MessageSet can have only extensions, not fields");
  }
  if (c->job->is_load && !node->file->is_builtin) pbw_validate_well_known(c, message);
}
