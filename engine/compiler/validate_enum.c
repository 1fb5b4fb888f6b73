// The rules for an enum and its values.
#include "engine/compiler/validate.h"
#include "engine/compiler/value_name.h"

static void check_aliases(pbw_compiler* c, const pbw_ir_enum* enumeration) {
  const pbw_ir_node* node = &enumeration->scope.node;
  int64_t allows = pbw_ir_option_number(node, PBW_ENUM_OPTION_ALLOW_ALIAS, -1);
  bool has_alias = false;
  for (uint32_t i = 1; i < enumeration->values.count; i++) {
    const pbw_ir_enum_value* first = enumeration->by_number[i - 1];
    const pbw_ir_enum_value* value = enumeration->by_number[i];
    if (first->number != value->number) continue;
    has_alias = true;
    if (allows > 0) break;
    pbw_ir_fail_at(c, &value->node, value->number_at,
                   "%d is already used by \"%.*s\"; for an alias, add: option allow_alias = true;",
                   value->number, PBW_QUOTE(first->node.name));
    pbw_ir_note(c, &first->node, "first used here");
  }
  // protoc minds this only in source, and says so where the enum has ended.
  if (allows < 0 || (allows && has_alias) || node->file->descriptor.data) return;
  pbw_ir_fail_at(c, node, enumeration->end_at, "allow_alias has no effect on the enum \"%.*s\"",
                 PBW_QUOTE(node->name));
  pbw_note(c->error, &node->file->text, pbw_option_at(node, PBW_ENUM_OPTION_ALLOW_ALIAS),
           "remove this option");
}

// Code generators drop the enum's name from its values, and change their case.
static void check_generated_names(pbw_compiler* c, const pbw_ir_enum* enumeration) {
  const pbw_ir_node* node = &enumeration->scope.node;
  bool is_allowed = node->file->edition == PBW_EDITION_PROTO2 &&
                    pbw_ir_option_number(node, PBW_ENUM_OPTION_LEGACY_JSON, false);
  pbw_table seen = {0};
  if (!pbw_table_reserve(&seen, &c->scratch, enumeration->values.count)) pbw_ir_out_of_memory(c);
  PBW_IR_EACH(pbw_ir_enum_value, value, enumeration->values) {
    char* room = pbw_ir_check(c, pbw_arena_alloc(&c->scratch, value->node.name.size));
    pbw_bytes name = pbw_generated_value_name(value->node.name, node->name, room);
    pbw_table_entry* entry = pbw_ir_insert(c, &seen, &c->scratch, name);
    if (!entry->value) entry->value = value;
    const pbw_ir_enum_value* first = entry->value;
    if (first->number == value->number) continue;
    static const char kClash[] = "\"%.*s\" and \"%.*s\" differ only in case or by the enum's name";
    if (is_allowed) {
      pbw_ir_warn(c, &value->node, value->node.at, kClash, PBW_QUOTE(first->node.name),
                  PBW_QUOTE(value->node.name));
      continue;
    }
    pbw_ir_fail(c, &value->node, kClash, PBW_QUOTE(first->node.name), PBW_QUOTE(value->node.name));
    pbw_ir_note(c, &first->node, "the first is here");
  }
}

void pbw_validate_enum(pbw_compiler* c, const pbw_ir_enum* enumeration) {
  const pbw_ir_node* node = &enumeration->scope.node;
  const pbw_ir_enum_value* first = (const pbw_ir_enum_value*)enumeration->values.first;
  if (!first) {
    pbw_ir_fail(c, node, "the enum \"%.*s\" has no values", PBW_QUOTE(node->name));
  } else if (first->number && !pbw_ir_is_closed(enumeration)) {
    pbw_ir_fail_at(c, &first->node, first->number_at, "the first value of an open enum must be 0");
  }
  pbw_validate_reserved(c, enumeration->reserved_ranges, enumeration->reserved_names,
                        enumeration->values);
  check_aliases(c, enumeration);
  check_generated_names(c, enumeration);
}
