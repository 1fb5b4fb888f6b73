#include "engine/compiler/context.h"

#include "engine/base/limits.h"

enum { kMaxErrors = 20, kMaxLoadWarnings = 20, kMaxCompileWarnings = 1000 };

void pbw_ir_out_of_memory(pbw_compiler* c) {
  c->status = pbw_fail_budget(c->error, &c->budget);
  longjmp(*c->escape, 1);
}

void* pbw_ir_add(pbw_compiler* c, pbw_ir_kind kind, size_t size, pbw_ir_node* parent,
                 pbw_ir_list* list) {
  pbw_ir_node* node = memset(pbw_ir_alloc(c, size), 0, size);
  node->kind = (uint8_t)kind;
  node->parent = parent;
  node->file = parent->file;
  pbw_ir_append(list, node);
  return node;
}

pbw_ir_options* pbw_ir_options_of(pbw_compiler* c, pbw_ir_node* node) {
  if (!node->options) node->options = PBW_IR_NEW(c, pbw_ir_options);
  return node->options;
}

pbw_bytes pbw_ir_join(pbw_compiler* c, pbw_bytes a, const char* between, pbw_bytes b) {
  size_t between_size = strlen(between);
  size_t size = a.size + between_size + b.size;
  char* joined = pbw_ir_alloc(c, size + 1);
  if (a.size) memcpy(joined, a.data, a.size);
  memcpy(joined + a.size, between, between_size + 1);
  if (b.size) memcpy(joined + a.size + between_size, b.data, b.size);
  joined[size] = '\0';
  return (pbw_bytes){joined, size};
}

void* pbw_ir_find_pair(const pbw_table* table, uintptr_t a, uintptr_t b) {
  const uintptr_t key[] = {a, b};
  return pbw_table_find(table, (pbw_bytes){(const char*)key, sizeof key});
}

pbw_table_entry* pbw_ir_insert_pair(pbw_compiler* c, pbw_table* table, pbw_arena* arena,
                                    uintptr_t a, uintptr_t b) {
  uintptr_t* key = PBW_IR_ARRAY(c, arena, uintptr_t, 2);
  key[0] = a;
  key[1] = b;
  return pbw_ir_insert(c, table, arena, (pbw_bytes){(const char*)key, 2 * sizeof *key});
}

bool pbw_ir_failed(pbw_compiler* c, pbw_status status) {
  bool is_fatal = status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT;
  if (c->is_muted && !is_fatal) return false;
  if (c->status == PBW_OK || status == PBW_ERROR_MEMORY) c->status = status;
  if (++c->error_count == kMaxErrors && !c->is_trying) {
    pbw_note(c->error, NULL, 0, "stopped after %d errors", kMaxErrors);
    is_fatal = true;
  }
  if (is_fatal) longjmp(*c->escape, 1);
  return false;
}

// A descriptor set has no lines, so its errors give the byte and the file inside it.
static void place_in_set(pbw_error** error, const pbw_ir_file* file, size_t at) {
  pbw_error_set_file(error, file->text.name);
  if (!file->is_unpacked) pbw_error_set_offset(error, at);
  pbw_error_set_path(error, file->node.name);
}

bool pbw_ir_vfail(pbw_compiler* c, pbw_status status, const pbw_ir_file* file, size_t at,
                  const char* format, va_list arguments) {
  if (c->is_muted) return false;
  if (c->is_trying && c->fault) {
    c->has_given_up = true;
    longjmp(*c->escape, 1);
  }
  bool is_source = !file->descriptor.data;
  // An error is on the line that protoc names, which for a value in braces is its first.
  bool is_further_down = c->braces_at && at > c->braces_at &&
                         memchr(file->text.data + c->braces_at, '\n', at - c->braces_at);
  status = pbw_vfail(c->error, status, is_source ? &file->text : NULL,
                     is_further_down ? c->braces_at : at, format, arguments);
  if (is_further_down) pbw_note(c->error, &file->text, at, "at this place in the value");
  if (!is_source) place_in_set(c->error, file, at);
  return pbw_ir_failed(c, status);
}

bool pbw_ir_fail(pbw_compiler* c, const pbw_ir_node* node, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pbw_ir_vfail(c, PBW_ERROR_SCHEMA, node->file, node->at, format, arguments);
  va_end(arguments);
  return false;
}

bool pbw_ir_fail_at(pbw_compiler* c, const pbw_ir_node* node, size_t at, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pbw_ir_vfail(c, PBW_ERROR_SCHEMA, node->file, at, format, arguments);
  va_end(arguments);
  return false;
}

void pbw_ir_note(pbw_compiler* c, const pbw_ir_node* node, const char* text) {
  const pbw_ir_file* file = node->file;
  if (c->is_muted) return;
  if (file->is_unpacked) {
    pbw_note(c->error, NULL, 0, "%s: \"%.*s\", in %s", text, PBW_QUOTE(file->node.name),
             file->text.name);
  } else if (file->descriptor.data) {
    pbw_note(c->error, NULL, 0, "%s: byte %u, in \"%.*s\"", text, node->at,
             PBW_QUOTE(file->node.name));
  } else {
    pbw_note(c->error, &file->text, node->at, "%s", text);
  }
}

pbw_error** pbw_ir_new_warning(pbw_compiler* c) {
  size_t most = c->job->is_load ? kMaxLoadWarnings : kMaxCompileWarnings;
  c->is_terse = ++c->warning_count >= most && c->job->is_load;
  if (c->warning_count > most) return NULL;
  pbw_error** slot = PBW_IR_PUSH(c, &c->arena, &c->warnings);
  *slot = NULL;
  return slot;
}

void pbw_ir_warn(pbw_compiler* c, const pbw_ir_node* node, size_t at, const char* format, ...) {
  const pbw_ir_file* file = node->file;
  pbw_error** slot = c->job->is_load || file->is_builtin ? NULL : pbw_ir_new_warning(c);
  if (!slot) return;
  va_list arguments;
  va_start(arguments, format);
  pbw_vfail(slot, PBW_ERROR_SCHEMA, file->descriptor.data ? NULL : &file->text, at, format,
            arguments);
  va_end(arguments);
  if (file->descriptor.data) place_in_set(slot, file, at);
}

pbw_error** pbw_ir_mute(pbw_compiler* c) {
  pbw_error** error = c->error;
  c->error = &c->muted;
  c->is_muted = true;
  return error;
}

void pbw_ir_unmute(pbw_compiler* c, pbw_error** error) {
  pbw_error_clear(&c->muted);
  c->error = error;
  c->is_muted = false;
}

void pbw_ir_too_deep(pbw_compiler* c, const pbw_ir_file* file, size_t at, const char* what) {
  bool is_source = !file->descriptor.data;
  c->status = pbw_fail_depth(c->error, is_source ? &file->text : NULL, at, what, c->max_depth);
  if (!is_source) place_in_set(c->error, file, at);
  longjmp(*c->escape, 1);
}

const char* pbw_ir_full_name(pbw_compiler* c, const pbw_ir_node* node) {
  const pbw_ir_node* parent = node->parent;
  if (node->kind == PBW_IR_PACKAGE) return pbw_ir_scope_name((const pbw_ir_scope*)node).data;
  if (node->kind == PBW_IR_ENUM_VALUE) parent = parent->parent;
  const pbw_ir_scope* scope =
      parent->kind == PBW_IR_FILE ? node->file->package : (const pbw_ir_scope*)parent;
  return pbw_ir_join(c, scope->dotted_name, ".", node->name).data + 1;
}

const char* pbw_ir_kind_name(pbw_ir_kind kind) {
  static const char* const kNames[] = {
      [PBW_IR_FILE] = "a file",
      [PBW_IR_EXTENSION_RANGE] = "an extension range",
      [PBW_IR_MESSAGE] = "a message",
      [PBW_IR_FIELD] = "a field",
      [PBW_IR_ONEOF] = "a oneof",
      [PBW_IR_ENUM] = "an enum",
      [PBW_IR_ENUM_VALUE] = "an enum value",
      [PBW_IR_SERVICE] = "a service",
      [PBW_IR_METHOD] = "a method",
      [PBW_IR_PACKAGE] = "a package",
  };
  return kNames[kind];
}
