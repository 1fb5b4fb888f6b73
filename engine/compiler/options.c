// Resolves each option's name, and appends its value to the node's options message.
#include "engine/compiler/options.h"

#include "engine/compiler/scalars.h"
#include "engine/compiler/stages.h"
#include "engine/compiler/symbols.h"

static const pbw_ir_message* find_options_type(const pbw_ir_pool* pool, pbw_ir_kind kind) {
  static const char* const kNames[] = {
      [PBW_IR_FILE] = "google.protobuf.FileOptions",
      [PBW_IR_EXTENSION_RANGE] = "google.protobuf.ExtensionRangeOptions",
      [PBW_IR_MESSAGE] = "google.protobuf.MessageOptions",
      [PBW_IR_FIELD] = "google.protobuf.FieldOptions",
      [PBW_IR_ONEOF] = "google.protobuf.OneofOptions",
      [PBW_IR_ENUM] = "google.protobuf.EnumOptions",
      [PBW_IR_ENUM_VALUE] = "google.protobuf.EnumValueOptions",
      [PBW_IR_SERVICE] = "google.protobuf.ServiceOptions",
      [PBW_IR_METHOD] = "google.protobuf.MethodOptions",
  };
  const pbw_ir_node* node = pbw_find_symbol(&pool->root, pbw_bytes_of(kNames[kind]));
  bool is_usable = node && node->kind == PBW_IR_MESSAGE && node->file->state != PBW_IR_FAILED;
  return is_usable ? (const pbw_ir_message*)node : NULL;
}

const pbw_ir_message* pbw_standard_options_type(pbw_compiler* c, pbw_ir_kind kind) {
  if (!c->standard_options[kind]) {
    pbw_build_standard_pool(c);
    c->standard_options[kind] = find_options_type(&c->standard_pool, kind);
  }
  return c->standard_options[kind];
}

const pbw_ir_message* pbw_options_type(pbw_compiler* c, pbw_ir_kind kind) {
  const pbw_ir_message* own = find_options_type(c->pool, kind);
  return own ? own : pbw_standard_options_type(c, kind);
}

static const pbw_ir_field* resolve_part(pbw_compiler* c, const pbw_ir_node* node,
                                        const pbw_ir_message* type,
                                        const pbw_ir_option_part* part) {
  pbw_bytes name = part->reference.name;
  uint32_t at = part->reference.at;
  const char* type_name = pbw_ir_scope_name(&type->scope).data;
  if (!part->is_extension) {
    const pbw_ir_field* field = pbw_find_field(type, name);
    if (field) return field;
    pbw_ir_fail_at(c, node, at, "\"%s\" has no option \"%.*s\"%s", type_name, PBW_QUOTE(name),
                   pbw_suggest_among(c, type->fields, name));
    return NULL;
  }
  const pbw_ir_node* found =
      pbw_resolve(c, node, pbw_scope_around(node), part->reference, PBW_WANT_OPTION);
  if (!found) return NULL;
  const pbw_ir_field* field = (const pbw_ir_field*)found;
  if (found->kind != PBW_IR_FIELD) {
    pbw_ir_fail_at(c, node, at, "\"%.*s\" is %s, not an extension", PBW_QUOTE(name),
                   pbw_ir_kind_name(found->kind));
  } else if (!field->container) {
    return NULL;  // It extends a message of a missing file, so errors are muted.
  } else if (field->container != type) {
    pbw_ir_fail_at(c, node, at, "\"%.*s\" belongs to \"%s\", not to \"%s\"", PBW_QUOTE(name),
                   pbw_ir_scope_name(&field->container->scope).data, type_name);
  } else {
    return field;
  }
  pbw_ir_note(c, found, "it is defined here");
  return NULL;
}

static bool resolve_name(pbw_compiler* c, const pbw_ir_node* node, const pbw_ir_message* type,
                         pbw_ir_option* option) {
  pbw_ir_option_part* parts = option->parts.items;
  if (pbw_ir_is(parts->reference.name, "uninterpreted_option")) {
    return pbw_ir_fail_at(c, node, parts->reference.at, "\"uninterpreted_option\" cannot be set");
  }
  if (option->parts.count > c->max_depth) {
    pbw_ir_too_deep(c, node->file, parts->reference.at, "an option is");
  }
  for (size_t i = 0; i < option->parts.count; i++) {
    const pbw_ir_field* field = parts[i].field = resolve_part(c, node, type, &parts[i]);
    if (!field) return false;
    if (field->is_extension && field->node.file == node->file && !parts->is_extension &&
        pbw_ir_is(parts->reference.name, "features")) {
      return pbw_ir_fail_at(c, node, parts[i].reference.at,
                            "a feature cannot be set in the file that defines it");
    }
    if (i + 1 < option->parts.count && (!field->message || pbw_ir_is_repeated(field))) {
      return pbw_ir_fail_at(c, node, parts[i].reference.at, "\"%.*s\" %s",
                            PBW_QUOTE(field->node.name),
                            field->message ? "is repeated, so set each element whole, in braces"
                                           : "is not a message, so it has no fields");
    }
    type = field->message;
  }
  return true;
}

// Gives the location the path of the field that was set.
static void complete_location(pbw_compiler* c, const pbw_ir_option* option, int64_t index) {
  pbw_ir_location* location = option->location;
  if (!location) return;
  uint32_t size = location->path_size;
  int32_t* path = PBW_IR_ARRAY(c, &c->arena, int32_t, size + option->parts.count + 1);
  memcpy(path, location->path, size * sizeof *path);
  for (size_t i = 0; i < option->parts.count; i++) {
    path[size++] = option->parts.items[i].field->number;
  }
  if (index >= 0) path[size++] = (int32_t)index;
  location->path = path;
  location->path_size = size;
}

static PBW_COLD bool fail_set_twice(pbw_option_reader* r, const pbw_ir_option* option) {
  const pbw_ir_option_part* last = &option->parts.items[option->parts.count - 1];
  pbw_ir_fail_at(r->compiler, r->node, option->parts.items->reference.at,
                 "the option \"%.*s\" is already set", PBW_QUOTE(last->reference.name));
  for (const pbw_ir_option* other = r->node->options->written.items; other < option; other++) {
    size_t same = 0;
    size_t common = PBW_MIN(other->parts.count, option->parts.count);
    while (same < common && other->parts.items[same].field == option->parts.items[same].field)
      same++;
    if (same < common) continue;
    pbw_note(r->compiler->error, &r->node->file->text, other->parts.items->reference.at,
             "first set here");
    break;
  }
  return false;
}

// Records that the option is set, and gives the serial of its value.
static bool assign(pbw_option_reader* r, const pbw_ir_option* option, uintptr_t* serial) {
  pbw_compiler* c = r->compiler;
  int64_t index = -1;
  *serial = 0;
  for (size_t i = 0; i < option->parts.count; i++) {
    const pbw_ir_field* field = option->parts.items[i].field;
    uintptr_t* slot = pbw_option_slot(r, *serial, field);
    if (pbw_ir_is_repeated(field)) {
      // Its elements cannot be named later, so the slot only counts them.
      index = (int64_t)(*slot)++;
      *serial = ++r->last_serial;
      break;
    }
    if (*slot && i + 1 == option->parts.count) return fail_set_twice(r, option);
    if (!*slot) *slot = ++r->last_serial;
    *serial = *slot;
  }
  complete_location(c, option, index);
  return true;
}

uintptr_t* pbw_option_slot(pbw_option_reader* r, uintptr_t serial, const void* member) {
  pbw_compiler* c = r->compiler;
  pbw_table_entry* entry =
      pbw_ir_insert_pair(c, &r->assigned, &c->scratch, serial, (uintptr_t)member);
  if (!entry->value) entry->value = PBW_IR_ARRAY(c, &c->scratch, uintptr_t, 1);
  return entry->value;
}

static bool read_value(pbw_option_reader* r, const pbw_ir_field* field, uintptr_t serial,
                       pbw_record* record) {
  pbw_proto_lexer* lexer = &r->lexer;
  if (!field->message) return pbw_read_option_scalar(r, field, false, record);
  pbw_lex_take(lexer, '-');
  if (lexer->token.symbol != '{') {
    return pbw_lex_fail(lexer, "\"%.*s\" is a message: set it in braces, or set one of its fields",
                        PBW_QUOTE(field->node.name));
  }
  pbw_ir_buffer value = {0};
  PBW_STEP(pbw_read_aggregate(r, field->message, serial, &value));
  *record = (pbw_record){pbw_ir_tag(field), value.count, value.items};
  return true;
}

static bool interpret(pbw_option_reader* r, const pbw_ir_message* type, pbw_ir_option* option) {
  pbw_compiler* c = r->compiler;
  uintptr_t serial;
  if (!resolve_name(c, r->node, type, option) || !assign(r, option, &serial)) return false;
  const pbw_ir_option_part* parts = option->parts.items;
  size_t outer_count = option->parts.count - 1;
  pbw_lex_start(&r->lexer, c, r->node->file, option->value_at, option->value_end);
  pbw_lex_next(&r->lexer);
  pbw_record record;
  if (parts[outer_count].field->has_missing_type && c->is_muted) return false;
  PBW_STEP(read_value(r, parts[outer_count].field, serial, &record));

  pbw_ir_buffer* out = &r->node->options->wire;
  size_t* starts = PBW_IR_ARRAY(c, &c->scratch, size_t, outer_count);
  for (size_t i = 0; i < outer_count; i++) {
    starts[i] = pbw_ir_open(c, out, pbw_ir_tag(parts[i].field));
  }
  pbw_ir_put_record(c, out, &record);
  for (size_t i = outer_count; i--;) pbw_ir_close(c, out, pbw_ir_tag(parts[i].field), starts[i]);
  return true;
}

// Returns false to pass over an option that may be defined, in whole or in part, by a missing file.
static bool interpret_or_pass_over(pbw_option_reader* r, const pbw_ir_message* type,
                                   pbw_ir_option* option) {
  bool has_extension = false;
  for (size_t i = 0; i < option->parts.count; i++)
    has_extension |= option->parts.items[i].is_extension;
  if (!has_extension || !r->node->file->lacks_imports) {
    interpret(r, type, option);
    return true;
  }
  pbw_error** error = pbw_ir_mute(r->compiler);
  bool is_read = interpret(r, type, option);
  pbw_ir_unmute(r->compiler, error);
  r->compiler->braces_at = 0;
  if (!is_read && option->location) option->location->is_stripped = true;
  return is_read;
}

static void interpret_file(pbw_compiler* c, pbw_ir_file* file, bool custom) {
  unsigned errors = c->error_count;
  for (size_t i = 0; i < file->nodes.count; i++) {
    const pbw_ir_node* node = file->nodes.items[i];
    if (!node->options || !node->options->written.count) continue;
    // A map's key and value have copies of its options, and would repeat its errors.
    bool is_in_map = node->kind == PBW_IR_FIELD && node->parent->kind == PBW_IR_MESSAGE &&
                     ((const pbw_ir_message*)node->parent)->is_map_entry;
    if (is_in_map && c->error_count != errors) continue;
    const pbw_ir_message* type = pbw_options_type(c, node->kind);
    type->scope.node.file->used_in = c->serial;
    pbw_mark mark = pbw_arena_mark(&c->scratch);
    pbw_option_reader reader = {.compiler = c, .node = node};
    size_t kept = 0;
    for (size_t j = 0; j < node->options->written.count; j++) {
      pbw_ir_option* option = &node->options->written.items[kept];
      *option = node->options->written.items[j];
      kept += option->parts.items->is_extension != custom ||
              interpret_or_pass_over(&reader, type, option);
    }
    node->options->written.count = kept;
    pbw_arena_release(&c->scratch, mark);
  }
}

void pbw_interpret_standard_options(pbw_compiler* c, pbw_ir_file* file) {
  interpret_file(c, file, false);
}

void pbw_interpret_custom_options(pbw_compiler* c, pbw_ir_file* file) {
  interpret_file(c, file, true);
}
