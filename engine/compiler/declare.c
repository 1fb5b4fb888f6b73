// Enters a file's definitions in their scopes, and marks what the file can see.
#include <stdlib.h>

#include "engine/compiler/features.h"
#include "engine/compiler/names.h"
#include "engine/compiler/stages.h"
#include "engine/compiler/symbols.h"

// protoc's bounds.
enum { kLongestPackage = 511, kMostPackageParts = 101, kLongestFullName = 65535 };

static PBW_COLD void fail_duplicate(pbw_compiler* c, const pbw_ir_node* node,
                                    const pbw_ir_node* first) {
  // In one file, blame whichever is written later.
  if (first->file == node->file && first->at > node->at && first->kind != PBW_IR_PACKAGE) {
    const pbw_ir_node* later = first;
    first = node;
    node = later;
  }
  const char* why = "";
  if (node->kind == PBW_IR_ENUM_VALUE && first->parent != node->parent) {
    why = "; an enum's values are named in the scope around the enum";
  } else if ((node->kind == PBW_IR_MESSAGE && ((const pbw_ir_message*)node)->is_map_entry) ||
             (first->kind == PBW_IR_MESSAGE && ((const pbw_ir_message*)first)->is_map_entry)) {
    why = "; a map takes this name for its entries";
  }
  pbw_ir_fail(c, node, "\"%s\" is already defined, as %s%s", pbw_ir_full_name(c, node),
              pbw_ir_kind_name(first->kind), why);
  pbw_ir_note(c, first, "first defined here");
}

static bool check_name(pbw_compiler* c, const pbw_ir_node* node, const pbw_ir_scope* scope) {
  if (node->file->descriptor.data && !pbw_is_identifier(node->name)) {
    return pbw_ir_fail(c, node, "\"%.*s\" is not a valid name for %s", PBW_QUOTE(node->name),
                       pbw_ir_kind_name(node->kind));
  }
  return scope->dotted_name.size + node->name.size <= kLongestFullName ||
         pbw_ir_fail(c, node, "the full name is longer than %d bytes", kLongestFullName);
}

static bool enter(pbw_compiler* c, pbw_ir_scope* scope, pbw_ir_node* node) {
  if (!check_name(c, node, scope)) return false;
  pbw_table_entry* entry = pbw_ir_insert(c, &scope->symbols, &c->arena, node->name);
  const pbw_ir_node* first = entry->value;
  // An optional file that was left out gives up its names.
  if (first &&
      !(c->is_trying && first->kind != PBW_IR_PACKAGE && first->file->state == PBW_IR_FAILED)) {
    fail_duplicate(c, node, first);
    return false;
  }
  entry->value = node;
  return true;
}

static void list_node(pbw_compiler* c, pbw_ir_node* node) {
  pbw_default_features(node);
  *PBW_IR_PUSH(c, &c->arena, &node->file->nodes) = node;
}

static void declare_all(pbw_compiler* c, pbw_ir_scope* scope, pbw_ir_list list) {
  PBW_IR_EACH(pbw_ir_node, node, list) {
    list_node(c, node);
    enter(c, scope, node);
  }
}

static bool declare_scope(pbw_compiler* c, pbw_ir_scope* outer, pbw_ir_scope* scope, size_t size) {
  list_node(c, &scope->node);
  scope->outer = outer;
  scope->dotted_name = pbw_ir_join(c, outer->dotted_name, ".", scope->node.name);
  if (!pbw_table_reserve(&scope->symbols, &c->arena, size)) pbw_ir_out_of_memory(c);
  return enter(c, outer, &scope->node);
}

static int compare_numbers(int64_t a, int64_t b, const pbw_ir_node* x, const pbw_ir_node* y) {
  return a != b ? (a > b) - (a < b) : (x->at > y->at) - (x->at < y->at);
}

static int compare_fields(const void* a, const void* b) {
  const pbw_ir_field* x = *(pbw_ir_field* const*)a;
  const pbw_ir_field* y = *(pbw_ir_field* const*)b;
  return compare_numbers((uint32_t)x->number, (uint32_t)y->number, &x->node, &y->node);
}

static int compare_values(const void* a, const void* b) {
  const pbw_ir_enum_value* x = *(pbw_ir_enum_value* const*)a;
  const pbw_ir_enum_value* y = *(pbw_ir_enum_value* const*)b;
  return compare_numbers(x->number, y->number, &x->node, &y->node);
}

static void* sorted(pbw_compiler* c, pbw_ir_list list, int (*compare)(const void*, const void*)) {
  pbw_ir_node** nodes = (pbw_ir_node**)pbw_ir_alloc(c, list.count * sizeof *nodes);
  size_t count = 0;
  bool in_order = true;
  PBW_IR_EACH(pbw_ir_node, node, list) {
    nodes[count] = node;
    if (count && compare(&nodes[count - 1], &nodes[count]) > 0) in_order = false;
    count++;
  }
  if (!in_order) qsort(nodes, count, sizeof *nodes, compare);
  return nodes;
}

static void declare_enums(pbw_compiler* c, pbw_ir_scope* outer, pbw_ir_list enums) {
  PBW_IR_EACH(pbw_ir_enum, enumeration, enums) {
    pbw_ir_scope* scope = &enumeration->scope;
    bool is_new = declare_scope(c, outer, scope, enumeration->values.count);
    enumeration->by_number = sorted(c, enumeration->values, compare_values);
    PBW_IR_EACH(pbw_ir_node, value, enumeration->values) {
      list_node(c, value);
      if (is_new) enter(c, outer, value);
      pbw_ir_insert(c, &scope->symbols, &c->arena, value->name)->value = value;
    }
  }
}

static void declare_messages(pbw_compiler* c, pbw_ir_scope* outer, pbw_ir_list messages) {
  PBW_IR_EACH(pbw_ir_message, message, messages) {
    pbw_ir_scope* scope = &message->scope;
    declare_scope(c, outer, scope,
                  message->fields.count + message->oneofs.count + message->messages.count);
    message->by_number = sorted(c, message->fields, compare_fields);
    message->extendable = pbw_sort_ranges(c, &c->arena, message->extension_ranges);
    declare_all(c, scope, message->oneofs);
    declare_all(c, scope, message->fields);
    declare_enums(c, scope, message->enums);
    PBW_IR_EACH(pbw_ir_node, range, message->extension_ranges) list_node(c, range);
    declare_all(c, scope, message->extensions);
    declare_messages(c, scope, message->messages);
  }
}

// Files share packages. After an error, the file is in as much of its package as could be made.
static void declare_package(pbw_compiler* c, pbw_ir_file* file) {
  pbw_bytes rest = file->package_name.name;
  file->package = &c->pool->root;
  if (!rest.size) return;
  for (size_t count = 1; rest.data; count++) {
    if (file->package_name.name.size > kLongestPackage || count > kMostPackageParts) {
      pbw_ir_fail_at(c, &file->node, file->package_name.at,
                     "a package's name can have at most %d bytes and %d parts", kLongestPackage,
                     kMostPackageParts);
      return;
    }
    pbw_bytes name = pbw_take_name_part(&rest);
    pbw_ir_scope* inner = pbw_table_find(&file->package->symbols, name);
    if (!inner || inner->node.kind != PBW_IR_PACKAGE) {
      inner = PBW_IR_NEW(c, pbw_ir_scope);
      inner->node = (pbw_ir_node){
          .kind = PBW_IR_PACKAGE, .name = name, .at = file->package_name.at, .file = file};
      inner->outer = file->package;
      inner->dotted_name = pbw_ir_join(c, file->package->dotted_name, ".", name);
      if (!enter(c, file->package, &inner->node)) return;
    }
    file->package = inner;
  }
}

// The depth is that of the imports, which is limited.
static void show(pbw_compiler* c, pbw_ir_file* file, bool only_options) {
  uint32_t* mark = only_options ? &file->options_visible_in : &file->visible_in;
  if (*mark == c->serial) return;
  *mark = c->serial;
  for (pbw_ir_scope* package = file->package; package; package = package->outer) {
    *(only_options ? &package->options_visible_in : &package->visible_in) = c->serial;
  }
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    if (import->is_public) show(c, import->target, only_options);
  }
}

static void show_imports(pbw_compiler* c, pbw_ir_file* file) {
  pbw_mark mark = pbw_arena_mark(&c->scratch);
  pbw_table seen = {0};
  c->serial = ++c->last_serial;
  show(c, file, false);
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    show(c, import->target, import->is_option);
    pbw_table_entry* entry = pbw_ir_insert(c, &seen, &c->scratch, import->target->node.name);
    if (entry->value) {
      pbw_ir_fail(c, &import->node, "\"%.*s\" is imported twice", PBW_QUOTE(import->node.name));
      pbw_ir_note(c, entry->value, "first imported here");
    }
    entry->value = import;
  }
  pbw_arena_release(&c->scratch, mark);
}

void pbw_declare_file(pbw_compiler* c, pbw_ir_file* file) {
  declare_package(c, file);
  show_imports(c, file);
  list_node(c, &file->node);
  declare_messages(c, file->package, file->messages);
  declare_enums(c, file->package, file->enums);
  PBW_IR_EACH(pbw_ir_service, service, file->services) {
    declare_scope(c, file->package, &service->scope, service->methods.count);
    declare_all(c, &service->scope, service->methods);
  }
  declare_all(c, file->package, file->extensions);
}
