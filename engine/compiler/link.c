// Resolves the names of types.
#include "engine/compiler/names.h"
#include "engine/compiler/stages.h"
#include "engine/compiler/symbols.h"

static void fail_kind(pbw_compiler* c, const pbw_ir_node* user, pbw_ir_reference reference,
                      const pbw_ir_node* found, const char* wanted) {
  pbw_ir_fail_at(c, user, reference.at, "\"%.*s\" is %s, not %s", PBW_QUOTE(reference.name),
                 pbw_ir_kind_name(found->kind), wanted);
  pbw_ir_note(c, found, "it is defined here");
}

// In a file that lacks names, one that is not defined is no error.
static pbw_ir_node* resolve(pbw_compiler* c, const pbw_ir_node* user, pbw_ir_reference reference,
                            pbw_lookup_kind wanted) {
  if (!user->file->lacks_names)
    return pbw_resolve(c, user, pbw_scope_around(user), reference, wanted);
  pbw_error** error = pbw_ir_mute(c);
  pbw_ir_node* node = pbw_resolve(c, user, pbw_scope_around(user), reference, wanted);
  pbw_ir_unmute(c, error);
  return node;
}

static pbw_ir_message* resolve_message(pbw_compiler* c, const pbw_ir_node* user,
                                       pbw_ir_reference reference) {
  pbw_ir_node* node = resolve(c, user, reference, PBW_WANT_ANYTHING);
  if (!node && user->kind == PBW_IR_METHOD && user->file->lacks_names)
    return pbw_stand_in_message(c, user, reference.name);
  if (!node || node->kind == PBW_IR_MESSAGE) return (pbw_ir_message*)node;
  fail_kind(c, user, reference, node, "a message");
  return NULL;
}

static void link_extendee(pbw_compiler* c, pbw_ir_field* field) {
  if (!(field->container = resolve_message(c, &field->node, field->extendee))) return;
  const pbw_ir_node* extendee = &field->container->scope.node;
  if (!pbw_find_range(field->container->extendable, field->number)) {
    pbw_ir_fail_at(c, &field->node, field->number_at, "%d is in no extension range of \"%s\"",
                   field->number, pbw_ir_full_name(c, extendee));
    pbw_ir_note(c, extendee, "it is defined here");
    return;
  }
  // As in protoc, two files may use one number, and the first keeps it. One file may not.
  uintptr_t number = (uint32_t)field->number;
  pbw_table_entry* entry =
      pbw_ir_insert_pair(c, &c->extensions, &c->arena, (uintptr_t)field->container, number);
  pbw_ir_field* first = entry->value;
  if (!first || first->node.file->state == PBW_IR_FAILED) entry->value = first = field;
  if (first != field && first->node.file != field->node.file) {
    pbw_ir_warn(c, &field->node, field->number_at,
                "extension number %d of \"%s\" is already used by \"%s\", in \"%.*s\"",
                field->number, pbw_ir_full_name(c, extendee), pbw_ir_full_name(c, &first->node),
                PBW_QUOTE(first->node.file->node.name));
    entry = pbw_ir_insert_pair(c, &c->extensions, &c->arena, (uintptr_t)first,
                               (uintptr_t)field->node.file);
    if (!entry->value) entry->value = field;
    first = entry->value;
  }
  if (first == field) return;
  pbw_ir_fail_at(c, &field->node, field->number_at,
                 "extension number %d of \"%s\" is already used by \"%s\"", field->number,
                 pbw_ir_full_name(c, extendee), pbw_ir_full_name(c, &first->node));
  pbw_ir_note(c, &first->node, "first used here");
}

static bool link_type(pbw_compiler* c, pbw_ir_field* field) {
  const pbw_ir_node* user = &field->node;
  bool wants_message = field->type == PBW_IR_TYPE_MESSAGE || field->type == PBW_IR_TYPE_GROUP;
  bool wants_enum = field->type == PBW_IR_TYPE_ENUM;
  bool is_scalar = field->type && !wants_message && !wants_enum;
  if (is_scalar == (field->type_name.name.data != NULL)) {
    return pbw_ir_fail(c, user, "the field \"%s\" %s", pbw_ir_full_name(c, user),
                       is_scalar ? "is a scalar, but names a type" : "does not name its type");
  }
  if (is_scalar) return true;
  pbw_ir_node* node = resolve(c, user, field->type_name, PBW_WANT_TYPE);
  if (!node && user->file->lacks_names) pbw_replace_missing_type(c, field);
  if (!node) return false;
  node->file->holds_data |= node->file != user->file && !field->is_extension;
  if (node->kind == PBW_IR_MESSAGE && !wants_enum) {
    field->message = (pbw_ir_message*)node;
    if (!field->type) field->type = PBW_IR_TYPE_MESSAGE;
  } else if (node->kind == PBW_IR_ENUM && !wants_message) {
    field->enumeration = (pbw_ir_enum*)node;
    field->type = PBW_IR_TYPE_ENUM;
  } else {
    fail_kind(c, user, field->type_name, node,
              wants_message ? "a message" : (wants_enum ? "an enum" : "a type"));
    return false;
  }
  return true;
}

static void link_field(pbw_compiler* c, pbw_ir_field* field) {
  field->container = (pbw_ir_message*)field->node.parent;
  if (field->is_extension) link_extendee(c, field);
  if (link_type(c, field) && field->default_value.data) pbw_link_default(c, field);
  pbw_bytes usual = pbw_default_json_name(c, field->node.name);
  if (!field->json_name.data) field->json_name = usual;
  field->has_custom_json_name = !pbw_bytes_equal(field->json_name, usual);
}

void pbw_link_file(pbw_compiler* c, pbw_ir_file* file) {
  for (size_t i = 0; i < file->nodes.count; i++) {
    pbw_ir_node* node = file->nodes.items[i];
    if (node->kind == PBW_IR_FIELD) link_field(c, (pbw_ir_field*)node);
    if (node->kind != PBW_IR_METHOD) continue;
    pbw_ir_method* method = (pbw_ir_method*)node;
    for (int side = 0; side < 2; side++) {
      method->types[side] = resolve_message(c, node, method->type_names[side]);
    }
  }
  if (file->lacks_names) pbw_drop_missing_extensions(file);
}
