// An extension range may declare the name and the type that each of its numbers is for.
#include "engine/compiler/names.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/validate.h"

static bool is_absolute_name(pbw_bytes name) {
  if (name.size < 2 || name.data[0] != '.') return false;
  for (pbw_bytes rest = {name.data + 1, name.size - 1}; rest.data;) {
    if (!pbw_is_identifier(pbw_take_name_part(&rest))) return false;
  }
  return true;
}

static bool is_scalar_name(pbw_bytes name) {
  uint8_t type = name.size ? pbw_ir_type_named(name) : 0;
  return (type && type != PBW_IR_TYPE_GROUP) || pbw_ir_is(name, "enum");
}

static void check_declaration(pbw_compiler* c, const pbw_ir_range* range, pbw_bytes declaration,
                              pbw_table* names) {
  const pbw_ir_node* node = &range->node;
  int32_t number = (int32_t)pbw_number_in(declaration, PBW_DECLARATION_NUMBER, 0);
  pbw_bytes name = pbw_string_in(declaration, PBW_DECLARATION_FULL_NAME);
  pbw_bytes type = pbw_string_in(declaration, PBW_DECLARATION_TYPE);
  if (number < range->first || number > range->last) {
    pbw_ir_fail(c, node, "the declared number %d is not in the range", number);
  }
  pbw_table_entry* entry =
      pbw_ir_insert_pair(c, &c->declarations, &c->arena, (uintptr_t)range, (uint32_t)number);
  if (entry->value) pbw_ir_fail(c, node, "the number %d is declared twice", number);
  *(pbw_bytes*)(entry->value = PBW_IR_NEW(c, pbw_bytes)) = declaration;

  if (!name.data || !type.data) {
    if (name.data || type.data || !pbw_number_in(declaration, PBW_DECLARATION_RESERVED, false)) {
      pbw_ir_fail(c, node, "the declaration of %d needs both full_name and type", number);
    }
    return;
  }
  entry = pbw_ir_insert(c, names, &c->scratch, name);
  if (entry->value) pbw_ir_fail(c, node, "\"%.*s\" is declared twice", PBW_QUOTE(name));
  entry->value = names;
  if (!is_absolute_name(name) || !(is_scalar_name(type) || is_absolute_name(type))) {
    pbw_ir_fail(c, node, "\"%.*s\" is not a full name that starts with a dot",
                PBW_QUOTE(is_absolute_name(name) ? type : name));
  }
}

static bool has_declarations(const pbw_ir_range* range) {
  return pbw_string_in(pbw_ir_option_bytes(&range->node), PBW_RANGE_OPTION_DECLARATION).data;
}

void pbw_validate_declarations(pbw_compiler* c, const pbw_ir_message* message) {
  pbw_mark mark = pbw_arena_mark(&c->scratch);
  pbw_table names = {0};
  PBW_IR_EACH(pbw_ir_range, range, message->extension_ranges) {
    int64_t verification = pbw_ir_option_number(&range->node, PBW_RANGE_OPTION_VERIFICATION, -1);
    range->is_declared = verification == PBW_VERIFICATION_DECLARATION || has_declarations(range);
    if (range->is_declared && verification == PBW_VERIFICATION_NONE) {
      pbw_ir_fail(c, &range->node, "a range that has declarations cannot be UNVERIFIED");
    }
    pbw_bytes rest = pbw_ir_option_bytes(&range->node);
    for (pbw_record record; pbw_next_record(&rest, &record);) {
      if (record.tag != PBW_LENGTH_TAG(PBW_RANGE_OPTION_DECLARATION)) continue;
      check_declaration(c, range, pbw_record_payload(&record), &names);
    }
  }
  pbw_arena_release(&c->scratch, mark);
}

static void fail_declared(pbw_compiler* c, const pbw_ir_field* extension, const pbw_ir_range* range,
                          const char* what, pbw_bytes detail) {
  pbw_ir_fail_at(c, &extension->node, extension->extendee.at, "extension %d of \"%s\" is %s%.*s",
                 extension->number, pbw_ir_scope_name(&extension->container->scope).data, what,
                 PBW_QUOTE(detail));
  pbw_ir_note(c, &range->node, "the declarations are here");
}

void pbw_validate_declared(pbw_compiler* c, const pbw_ir_field* extension) {
  const pbw_ir_range* range = pbw_find_range(extension->container->extendable, extension->number);
  // protoc leaves the numbers of custom options to their users.
  pbw_bytes home = range->node.file->node.name;
  if (!range->is_declared || pbw_ir_is(home, "google/protobuf/descriptor.proto")) return;
  const pbw_bytes* declaration =
      pbw_ir_find_pair(&c->declarations, (uintptr_t)range, (uint32_t)extension->number);
  if (!declaration || pbw_number_in(*declaration, PBW_DECLARATION_RESERVED, false)) {
    fail_declared(c, extension, range, declaration ? "reserved" : "not declared", (pbw_bytes){0});
    return;
  }
  pbw_bytes name = pbw_string_in(*declaration, PBW_DECLARATION_FULL_NAME);
  pbw_bytes type = pbw_string_in(*declaration, PBW_DECLARATION_TYPE);
  bool is_repeated = pbw_number_in(*declaration, PBW_DECLARATION_REPEATED, false);
  pbw_bytes actual_name =
      pbw_ir_join(c, pbw_scope_around(&extension->node)->dotted_name, ".", extension->node.name);
  pbw_bytes actual_type = extension->message       ? extension->message->scope.dotted_name
                          : extension->enumeration ? extension->enumeration->scope.dotted_name
                                                   : pbw_ir_types[extension->type].name;
  if (!pbw_bytes_equal(type, actual_type)) {
    fail_declared(c, extension, range, "declared with the type ", type);
  } else if (!pbw_bytes_equal(name, actual_name)) {
    fail_declared(c, extension, range, "declared with the name ", name);
  } else if (is_repeated != pbw_ir_is_repeated(extension)) {
    fail_declared(c, extension, range, "declared ",
                  pbw_bytes_of(is_repeated ? "repeated" : "optional"));
  }
}
