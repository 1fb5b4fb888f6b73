// Reading on without some imports. Each is an empty file, and what its importers take from it is
// replaced or dropped.
#include "engine/compiler/buffer.h"
#include "engine/compiler/features.h"
#include "engine/compiler/stages.h"
#include "engine/lex/chars.h"

void pbw_note_missing_imports(pbw_ir_file* file) {
  file->hides_names = file->lacks_imports = file->is_missing;
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    file->lacks_imports |= import->target->lacks_imports;
    file->lacks_names |= import->target->hides_names;
    file->hides_names |= import->target->hides_names && import->is_public;
  }
}

// A missing file whose names `file` can see.
static pbw_ir_file* missing_file_of(pbw_ir_file* file) {
  for (bool is_first = true; !file->is_missing; is_first = false) {
    PBW_IR_EACH(pbw_ir_import, import, file->imports) {
      if (!import->target->hides_names || !(is_first || import->is_public)) continue;
      file = import->target;
      break;
    }
  }
  return file;
}

pbw_ir_message* pbw_stand_in_message(pbw_compiler* c, const pbw_ir_node* user, pbw_bytes name) {
  pbw_ir_file* file = missing_file_of(user->file);
  pbw_ir_scope* root = &c->pool->root;
  name = pbw_ir_join(c, pbw_bytes_of("Missing"), name.size && name.data[0] == '.' ? "" : ".", name);
  for (char* at = (char*)name.data; at < name.data + name.size; at++) {
    if (!pbw_is_word(*at)) *at = '_';
  }
  pbw_ir_node* known;
  while ((known = pbw_table_find(&root->symbols, name)) != NULL && known->file != file)
    name = pbw_ir_join(c, name, "_", (pbw_bytes){0});
  if (known) return (pbw_ir_message*)known;
  pbw_ir_message* message =
      PBW_IR_ADD(c, PBW_IR_MESSAGE, pbw_ir_message, &file->node, &file->messages);
  message->scope.node.name = name;
  message->scope.outer = root;
  message->scope.dotted_name = pbw_ir_join(c, (pbw_bytes){0}, ".", name);
  pbw_default_features(&message->scope.node);
  pbw_ir_insert(c, &root->symbols, &c->arena, name)->value = message;
  return message;
}

// Whether the source sets an option of that name; or, given a `word`, to that.
static bool sets_option(const pbw_ir_node* node, const char* name, const char* word) {
  for (size_t i = 0; node->options && i < node->options->written.count; i++) {
    const pbw_ir_option* option = &node->options->written.items[i];
    const pbw_ir_option_part* last = &option->parts.items[option->parts.count - 1];
    const char* value = node->file->text.data + option->value_at;
    if (!option->parts.items->is_extension && pbw_ir_is(last->reference.name, name) &&
        (!word || memmem(value, option->value_end - option->value_at, word, strlen(word)))) {
      return true;
    }
  }
  return false;
}

void pbw_replace_missing_type(pbw_compiler* c, pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  field->has_missing_type = true;
  bool is_message = field->type == PBW_IR_TYPE_MESSAGE;
  bool is_enum = field->type == PBW_IR_TYPE_ENUM || field->default_value.data ||
                 sets_option(node, "packed", "true");
  field->default_value = (pbw_bytes){0};
  // Bytes cannot stand for what is a group on the wire, or has options that only a message may.
  if (field->type == PBW_IR_TYPE_GROUP || sets_option(node, "message_encoding", NULL) ||
      (is_message && node->file->edition >= PBW_EDITION_2023) ||
      (field->container && field->container->is_message_set)) {
    field->message = pbw_stand_in_message(c, node, field->type_name.name);
    if (field->type != PBW_IR_TYPE_GROUP) field->type = PBW_IR_TYPE_MESSAGE;
    return;
  }
  field->type = is_enum ? PBW_IR_TYPE_INT32 : PBW_IR_TYPE_BYTES;
  if (is_enum) return;
  is_message |= sets_option(node, "lazy", "true");
  field->node.options = NULL;
  pbw_ir_message* parent = field->container;
  if (!parent) return;
  // An empty message is there, which empty bytes are not.
  if (node->file->edition == PBW_EDITION_PROTO3 && !field->is_extension && !field->oneof &&
      !pbw_ir_is_repeated(field) && !parent->is_map_entry) {
    field->presence_oneof = parent->oneofs.count + ++parent->presence_oneof_count;
  }
  const pbw_loader_calls* loader = &c->job->loader;
  if (!is_message && loader->note_guess &&
      !loader->note_guess(loader->context, pbw_ir_full_name(c, node), field->type_name.name)) {
    pbw_ir_out_of_memory(c);
  }
}

static bool extends_nothing(const pbw_ir_node* node) {
  return node->kind == PBW_IR_FIELD && !((const pbw_ir_field*)node)->container;
}

static void drop_from(pbw_ir_list* extensions) {
  pbw_ir_node* node = extensions->first;
  *extensions = (pbw_ir_list){0};
  for (pbw_ir_node* next; node; node = next) {
    next = node->next;
    node->next = NULL;
    if (!extends_nothing(node)) pbw_ir_append(extensions, node);
  }
}

void pbw_drop_missing_extensions(pbw_ir_file* file) {
  drop_from(&file->extensions);
  size_t kept = 0;
  for (size_t i = 0; i < file->nodes.count; i++) {
    pbw_ir_node* node = file->nodes.items[i];
    if (node->kind == PBW_IR_MESSAGE) drop_from(&((pbw_ir_message*)node)->extensions);
    if (!extends_nothing(node)) file->nodes.items[kept++] = node;
  }
  file->nodes.count = kept;
}

void pbw_warn_of_missing_imports(pbw_compiler* c) {
  enum { kMostListed = 8 };
  pbw_bytes list = {0};
  for (size_t i = 0; i < PBW_MIN(c->missing.count, (size_t)kMostListed); i++)
    list = pbw_ir_join(c, list, i ? "\", \"" : "", c->missing.items[i]->node.name);
  pbw_error** warning = PBW_IR_PUSH(c, &c->arena, &c->warnings);
  *warning = NULL;
  c->warning_count++;
  pbw_fail(warning, PBW_ERROR_NOT_FOUND,
           "cannot find \"%s\"%s; options from there are passed over, and fields of types from "
           "there are bytes, or numbers if the first records show that; a number that first comes "
           "later is an unknown field",
           list.data, c->missing.count > kMostListed ? " and more" : "");
}
