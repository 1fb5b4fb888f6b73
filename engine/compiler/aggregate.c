// An option's value in braces, which is a message in the text format.
#include "engine/compiler/names.h"
#include "engine/compiler/options.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/symbols.h"

// A message value that is being read. With no type it is skipped, as a reserved name's value is.
typedef struct message_value {
  const pbw_ir_message* type;
  uintptr_t serial;
  pbw_ir_buffer* out;
  uint64_t depth;
} message_value;

static bool read_message(pbw_option_reader* r, const message_value* m);

static bool at_message(const pbw_proto_lexer* lexer) {
  return lexer->token.symbol == '{' || lexer->token.symbol == '<';
}

static bool is_set(const pbw_option_reader* r, const message_value* m, const pbw_ir_field* field) {
  const uintptr_t* slot = pbw_ir_find_pair(&r->assigned, m->serial, (uintptr_t)field);
  return slot && *slot;
}

// A group is written under its type's name.
static bool is_group_like(pbw_compiler* c, const pbw_ir_field* field) {
  if (!pbw_ir_is_delimited(field)) return false;
  const pbw_ir_node* type = &field->message->scope.node;
  return type->parent == field->node.parent &&
         pbw_bytes_equal(pbw_lower_name(c, type->name), field->node.name);
}

static PBW_NOINLINE bool find_named(pbw_option_reader* r, const pbw_ir_message* type,
                                    const pbw_ir_field** field) {
  pbw_compiler* c = r->compiler;
  uint32_t at = pbw_lex_offset(&r->lexer);
  pbw_bytes name;
  PBW_STEP(pbw_lex_word(&r->lexer, &name, "the name of a field"));
  if (!type || (*field = pbw_find_field(type, name))) return true;
  const pbw_ir_field* group = pbw_find_field(type, pbw_lower_name(c, name));
  if (group && is_group_like(c, group) && pbw_bytes_equal(group->message->scope.node.name, name)) {
    *field = group;
    return true;
  }
  PBW_IR_EACH(pbw_ir_node, reserved, type->reserved_names) {
    if (pbw_bytes_equal(reserved->name, name)) return true;
  }
  return pbw_ir_fail_at(c, r->node, at, "\"%s\" has no field \"%.*s\"%s",
                        pbw_ir_scope_name(&type->scope).data, PBW_QUOTE(name),
                        pbw_suggest_among(c, type->fields, name));
}

static PBW_NOINLINE const pbw_ir_field* find_extension(pbw_option_reader* r,
                                                       const pbw_ir_message* type,
                                                       pbw_ir_reference name) {
  const pbw_ir_node* node =
      pbw_resolve(r->compiler, r->node, type->scope.outer, name, PBW_WANT_OPTION);
  if (!node) return NULL;
  if (node->kind == PBW_IR_FIELD && ((const pbw_ir_field*)node)->container == type) {
    return (const pbw_ir_field*)node;
  }
  // An item of a MessageSet goes by the name of its type.
  if (node->kind == PBW_IR_MESSAGE &&
      pbw_ir_option_number(&type->scope.node, PBW_MESSAGE_OPTION_MESSAGE_SET, false)) {
    const pbw_ir_message* item = (const pbw_ir_message*)node;
    PBW_IR_EACH(pbw_ir_field, extension, item->extensions) {
      if (extension->container == type && extension->message == item) return extension;
    }
  }
  pbw_ir_fail_at(r->compiler, r->node, name.at, "\"%.*s\" is not an extension of \"%s\"",
                 PBW_QUOTE(name.name), pbw_ir_scope_name(&type->scope).data);
  return NULL;
}

static bool read_whole(pbw_option_reader* r, message_value m) {
  pbw_ir_buffer* out = m.out;
  pbw_ir_buffer as_written = {0};
  m.out = &as_written;
  PBW_STEP(read_message(r, &m));
  pbw_rewrite_message(r->compiler, r->node, m.type, pbw_ir_bytes(&as_written), PBW_REWRITE_ALL,
                      out);
  return true;
}

// [host/type.name] { ... }, after the slash.
static PBW_NOINLINE bool read_any(pbw_option_reader* r, const message_value* m,
                                  pbw_ir_reference host) {
  pbw_compiler* c = r->compiler;
  const pbw_ir_field* url = pbw_find_field_number(c, m->type, 1);
  const pbw_ir_field* value = pbw_find_field_number(c, m->type, 2);
  if (!pbw_ir_is(m->type->scope.dotted_name, ".google.protobuf.Any") || !url || !value ||
      url->type != PBW_IR_TYPE_STRING || value->type != PBW_IR_TYPE_BYTES) {
    return pbw_ir_fail_at(c, r->node, host.at, "only a google.protobuf.Any can hold a type URL");
  }
  if (!pbw_ir_is(host.name, "type.googleapis.com") &&
      !pbw_ir_is(host.name, "type.googleprod.com")) {
    return pbw_ir_fail_at(c, r->node, host.at, "a type URL must start \"type.googleapis.com/\"");
  }
  pbw_ir_reference name;
  PBW_STEP(pbw_lex_dotted(&r->lexer, false, &name, "the name of a message") &&
           pbw_lex_expect(&r->lexer, ']'));
  const pbw_ir_node* type = pbw_resolve(c, r->node, &c->pool->root, name, PBW_WANT_TYPE);
  PBW_STEP(type);
  if (type->kind != PBW_IR_MESSAGE) {
    return pbw_ir_fail_at(c, r->node, name.at, "\"%.*s\" is not a message", PBW_QUOTE(name.name));
  }
  if (is_set(r, m, url) || is_set(r, m, value)) {
    return pbw_ir_fail_at(c, r->node, host.at, "the Any already holds a message");
  }
  pbw_lex_take(&r->lexer, ':');
  pbw_ir_put_string(c, m->out, 1, pbw_ir_join(c, host.name, "/", name.name));
  size_t start = pbw_ir_open(c, m->out, pbw_ir_tag(value));
  PBW_STEP(read_whole(
      r, (message_value){(const pbw_ir_message*)type, ++r->last_serial, m->out, m->depth + 1}));
  *pbw_option_slot(r, m->serial, url) = ++r->last_serial;
  if (m->out->count > start) *pbw_option_slot(r, m->serial, value) = ++r->last_serial;
  pbw_ir_close(c, m->out, pbw_ir_tag(value), start);
  return true;
}

static PBW_NOINLINE bool check_unset(pbw_option_reader* r, const message_value* m,
                                     const pbw_ir_field* field, uint32_t at) {
  if (pbw_ir_is_repeated(field)) return true;
  if (is_set(r, m, field)) {
    return pbw_ir_fail_at(r->compiler, r->node, at, "the field \"%.*s\" is already set",
                          PBW_QUOTE(field->node.name));
  }
  if (field->oneof && (*pbw_option_slot(r, m->serial, field->oneof))++) {
    return pbw_ir_fail_at(r->compiler, r->node, at, "another field of the oneof \"%.*s\" is set",
                          PBW_QUOTE(field->oneof->node.name));
  }
  return true;
}

static PBW_NOINLINE bool skip_scalar(pbw_proto_lexer* lexer) {
  const pbw_lexeme* token = &lexer->token;
  pbw_bytes ignored;
  if (token->kind == PBW_LEXEME_STRING) return pbw_lex_string(lexer, &ignored, "a string");
  bool is_negative = pbw_lex_take(lexer, '-');
  bool is_number = token->kind == PBW_LEXEME_INTEGER || token->kind == PBW_LEXEME_FLOAT ||
                   pbw_equals_folded(token->text, "inf") || pbw_equals_folded(token->text, "nan") ||
                   pbw_equals_folded(token->text, "infinity");
  if (!is_number && (is_negative || token->kind != PBW_LEXEME_WORD)) {
    return pbw_lex_expected(lexer, "a value");
  }
  pbw_lex_next(lexer);
  return true;
}

static bool read_list(pbw_option_reader* r, const message_value* m, const pbw_ir_field* field);

static bool read_value(pbw_option_reader* r, const message_value* m, const pbw_ir_field* field) {
  pbw_compiler* c = r->compiler;
  message_value inner = {field ? field->message : NULL, ++r->last_serial, m->out, m->depth + 1};
  if (!field && r->lexer.token.symbol == '[') return read_list(r, &inner, NULL);
  if (!field) return at_message(&r->lexer) ? read_message(r, &inner) : skip_scalar(&r->lexer);
  if (field->message) {
    size_t start = pbw_ir_open(c, m->out, pbw_ir_tag(field));
    PBW_STEP(read_message(r, &inner));
    pbw_ir_close(c, m->out, pbw_ir_tag(field), start);
  } else {
    pbw_record record;
    PBW_STEP(pbw_read_option_scalar(r, field, true, &record));
    pbw_ir_put_record(c, m->out, &record);
    if (!record.value && !pbw_ir_has_presence(field)) return true;
  }
  // The slot of the type itself counts the required fields that are set.
  if (pbw_ir_is_required(field) && !field->is_extension) ++*pbw_option_slot(r, m->serial, m->type);
  if (!pbw_ir_is_repeated(field)) *pbw_option_slot(r, m->serial, field) = inner.serial;
  return true;
}

static void check_depth(pbw_option_reader* r, const message_value* m) {
  if (m->depth <= r->compiler->max_depth) return;
  pbw_ir_too_deep(r->compiler, r->lexer.file, pbw_lex_offset(&r->lexer), "an option is");
}

static bool read_list(pbw_option_reader* r, const message_value* m, const pbw_ir_field* field) {
  pbw_proto_lexer* lexer = &r->lexer;
  check_depth(r, m);
  pbw_lex_next(lexer);
  if (pbw_lex_take(lexer, ']')) return true;
  do {
    PBW_STEP(read_value(r, m, field));
  } while (pbw_lex_take(lexer, ','));
  return pbw_lex_expect(lexer, ']');
}

// name [:] (value | "[" value, ... "]")
static bool read_field(pbw_option_reader* r, const message_value* m) {
  pbw_proto_lexer* lexer = &r->lexer;
  const uint32_t at = pbw_lex_offset(lexer);
  const pbw_ir_field* field = NULL;
  if (pbw_lex_take(lexer, '[')) {
    pbw_ir_reference name;
    PBW_STEP(pbw_lex_dotted(lexer, false, &name, "the name of an extension"));
    if (pbw_lex_take(lexer, '/')) {
      if (m->type) return read_any(r, m, name);
      PBW_STEP(pbw_lex_dotted(lexer, false, &name, "the name of a message"));
    }
    PBW_STEP(pbw_lex_expect(lexer, ']'));
    if (m->type) PBW_STEP(field = find_extension(r, m->type, name));
  } else {
    PBW_STEP(find_named(r, m->type, &field));
  }
  if (field) PBW_STEP(check_unset(r, m, field, at));
  bool needs_colon = field ? !field->message : !at_message(lexer);
  if (!pbw_lex_take(lexer, ':') && needs_colon) return pbw_lex_expected(lexer, "\":\"");
  bool is_list = field && pbw_ir_is_repeated(field) && lexer->token.symbol == '[';
  return is_list ? read_list(r, m, field) : read_value(r, m, field);
}

static PBW_NOINLINE bool check_required(pbw_option_reader* r, const message_value* m, uint32_t at) {
  if (!m->type || !m->type->required_count) return true;
  if (*pbw_option_slot(r, m->serial, m->type) == m->type->required_count) return true;
  PBW_IR_EACH(pbw_ir_field, field, m->type->fields) {
    if (!pbw_ir_is_required(field) || is_set(r, m, field)) continue;
    return pbw_ir_fail_at(r->compiler, r->node, at, "the required field \"%s\" is not set",
                          pbw_ir_full_name(r->compiler, &field->node));
  }
  return true;
}

static bool read_message(pbw_option_reader* r, const message_value* m) {
  pbw_proto_lexer* lexer = &r->lexer;
  const uint32_t at = pbw_lex_offset(lexer);
  check_depth(r, m);
  if (!at_message(lexer)) return pbw_lex_expected(lexer, "\"{\"");
  const char closer = lexer->token.symbol == '{' ? '}' : '>';
  pbw_lex_next(lexer);
  // protoc joins the value into one line, so a text-format comment hides all the rest of it.
  while (!pbw_lex_take(lexer, closer) && (m->depth > 1 || lexer->token.symbol != '#')) {
    PBW_STEP(read_field(r, m));
    if (!pbw_lex_take(lexer, ';')) pbw_lex_take(lexer, ',');
  }
  return check_required(r, m, at);
}

bool pbw_read_aggregate(pbw_option_reader* r, const pbw_ir_message* type, uintptr_t serial,
                        pbw_ir_buffer* out) {
  r->compiler->braces_at = pbw_lex_offset(&r->lexer);
  bool ok = read_whole(r, (message_value){type, serial, out, 1});
  r->compiler->braces_at = 0;
  return ok;
}
