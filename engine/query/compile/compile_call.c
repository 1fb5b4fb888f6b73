// Variables, functions and builtins. The user's functions get frames, and their arguments become
// closures. A builtin of the prelude is parsed only when it is called, and expanded in place.
#include "engine/base/nearest.h"
#include "engine/lex/chars.h"
#include "engine/query/builtins/builtin.h"
#include "engine/query/builtins/prelude.h"
#include "engine/query/compile/compiler.h"

typedef pbw_query_compiler compiler;

static bool is_named(pbw_bytes name, const char* spelling) {
  return pbw_bytes_equal(name, pbw_bytes_of(spelling));
}

// ---- Scopes ----

pbw_binding* pbw_compiler_bind(compiler* self, pbw_binding_kind kind, pbw_bytes name,
                               uint32_t slot) {
  pbw_binding* binding = pbw_compiler_new(self, &self->arena, 1, sizeof *binding);
  if (!binding) return &self->spare_binding;
  *binding = (pbw_binding){
      .kind = kind, .name = name, .level = self->level, .slot = slot, .outer = self->scope};
  self->scope = binding;
  return binding;
}

const pbw_binding* pbw_compiler_look_up(const compiler* self, pbw_binding_kind kind, pbw_bytes name,
                                        uint32_t arity) {
  const pbw_binding* binding = self->scope;
  while (binding && (PBW_MIN(binding->kind, PBW_BINDING_FUNCTION) != kind ||
                     binding->arity != arity || !pbw_bytes_equal(binding->name, name))) {
    binding = binding->outer;
  }
  return binding;
}

static void offer_scope(const compiler* self, pbw_binding_kind kind, pbw_nearest* nearest) {
  for (const pbw_binding* binding = self->scope; binding; binding = binding->outer) {
    if (PBW_MIN(binding->kind, PBW_BINDING_FUNCTION) == kind) {
      pbw_nearest_offer(nearest, binding->name);
    }
  }
}

static PBW_COLD void fail_variable(compiler* self, pbw_bytes name) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  offer_scope(self, PBW_BINDING_VARIABLE, &nearest);
  for (size_t i = 0; i < self->program->argument_count; i++) {
    pbw_nearest_offer(&nearest, pbw_bytes_of(self->program->arguments[i].text.name + 1));
  }
  pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "there is no variable \"%.*s\"%s", PBW_QUOTE(name),
                    pbw_nearest_suggestion(&nearest));
}

static void keep_environment(compiler* self) {
  pbw_program* program = self->program;
  if (!self->environment) {
    pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "this program keeps its environment from queries");
    self->status =
        pbw_advise(self->error, self->status, "; {} gives them one", "environment", NULL);
  }
  if (program->environment || self->status != PBW_OK) return;
  size_t count = 0;
  while (self->environment[count]) count++;
  program->environment = pbw_compiler_new(self, &program->arena, count + 1, sizeof(char*));
  for (size_t i = 0; i < count && self->status == PBW_OK; i++) {
    size_t size = strlen(self->environment[i]) + 1;
    char* copy = pbw_compiler_new(self, &program->arena, size, 1);
    if (copy) program->environment[i] = memcpy(copy, self->environment[i], size);
  }
}

pbw_shape pbw_compile_variable(compiler* self, const pbw_node* variable) {
  const pbw_binding* binding = pbw_compiler_look_up(self, PBW_BINDING_VARIABLE, variable->name, 0);
  if (binding) {
    pbw_emit_bound(self, PBW_OP_LOAD, binding);
    return binding->shape;
  }
  for (size_t i = self->program->argument_count; i--;) {
    if (!is_named(variable->name, self->program->arguments[i].text.name + 1)) continue;
    pbw_emit(self, PBW_OP_ARGUMENT, (uint32_t)i);
    return PBW_UNKNOWN_SHAPE;
  }
  uint32_t first = (uint32_t)self->program->argument_count;
  if (is_named(variable->name, "ARGS")) {
    self->program->uses_arguments = true;
    pbw_emit(self, PBW_OP_ARGUMENT, first + PBW_ARGUMENT_ARGS);
  } else if (is_named(variable->name, "ENV") && self->status == PBW_OK) {
    keep_environment(self);
    pbw_emit(self, PBW_OP_ARGUMENT, first + PBW_ARGUMENT_ENV);
  } else {
    fail_variable(self, variable->name);
  }
  return PBW_UNKNOWN_SHAPE;
}

void pbw_compile_break(compiler* self, const pbw_node* node) {
  const pbw_binding* label = pbw_compiler_look_up(self, PBW_BINDING_LABEL, node->name, 0);
  if (!label) {
    pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "there is no label \"%.*s\" around this break",
                      PBW_QUOTE(node->name));
    return;
  }
  pbw_emit_bound(self, PBW_OP_CUT, label);
  pbw_emit(self, PBW_OP_BACKTRACK, 0);
}

// ---- Functions ----

// Emits a function, and a jump around it. Its ENTER is the second instruction.
static void compile_function(compiler* self, const pbw_node* parameters, const pbw_node* body) {
  const pbw_binding* scope = self->scope;
  uint32_t outer_slot_count = self->slot_count;
  uint32_t around = pbw_emit_jump(self, PBW_OP_JUMP, 0);
  pbw_emit(self, PBW_OP_ENTER, 0);
  self->level++;
  self->slot_count = PBW_SLOT_FIRST;
  for (; parameters; parameters = parameters->next) {
    pbw_compiler_bind(self, PBW_BINDING_PARAMETER, parameters->name, self->slot_count++);
  }
  pbw_compile_node(self, body, PBW_UNKNOWN_SHAPE);
  pbw_emit(self, PBW_OP_RETURN, 0);
  if (self->status == PBW_OK) self->program->code.items[around + 1].slot = self->slot_count;
  pbw_emit_target(self, around);
  self->level--;
  self->slot_count = outer_slot_count;
  self->scope = scope;
}

static uint32_t next_entry(const compiler* self) { return (uint32_t)self->program->code.count + 1; }

static bool mentions(const pbw_node* node, pbw_bytes name) {
  for (; node; node = node->next) {
    if (node->kind == PBW_NODE_CALL && pbw_bytes_equal(node->name, name)) return true;
    const pbw_node* parts[] = {node->a, node->b, node->c, node->d, node->pattern};
    for (size_t i = 0; i < PBW_COUNT(parts); i++) {
      if (mentions(parts[i], name)) return true;
    }
  }
  return false;
}

void pbw_compile_definition(compiler* self, const pbw_node* definition) {
  if (self->effort_left && !mentions(definition->a, definition->name)) {
    pbw_binding* binding = pbw_compiler_bind(self, PBW_BINDING_EXPANDED, definition->name, 0);
    binding->arity = pbw_list_length(definition->c);
    binding->argument = definition;
    binding->scope = binding->outer;
    return;
  }
  pbw_compiler_bind(self, PBW_BINDING_FUNCTION, definition->name, next_entry(self))->arity =
      pbw_list_length(definition->c);
  compile_function(self, definition->c, definition->a);
}

// A parameter that is passed on needs no closure around it, which would grow with each recursion.
static const pbw_binding* passed_on(const compiler* self, const pbw_node* argument) {
  if (argument->kind != PBW_NODE_CALL || argument->a) return NULL;
  const pbw_binding* binding = pbw_compiler_look_up(self, PBW_BINDING_FUNCTION, argument->name, 0);
  return binding && binding->kind == PBW_BINDING_PARAMETER ? binding : NULL;
}

static void call_function(compiler* self, const pbw_binding* function, const pbw_node* arguments) {
  uint32_t* entries = pbw_compiler_new(self, &self->arena, function->arity + 1, sizeof *entries);
  if (!entries) return;
  uint32_t* entry = entries;
  for (const pbw_node* argument = arguments; argument; argument = argument->next, entry++) {
    if (passed_on(self, argument)) continue;
    *entry = next_entry(self);
    compile_function(self, NULL, argument);
  }
  pbw_instruction* call = pbw_emit(self, PBW_OP_CALL, 0);
  call->target = function->slot;
  call->levels_up = self->level - function->level;
  call->count = function->arity;
  for (const pbw_node* argument = arguments; argument; argument = argument->next, entries++) {
    if (*entries) {
      pbw_emit(self, PBW_OP_CLOSURE, 0)->target = *entries;
    } else if (self->status == PBW_OK) {
      pbw_emit_bound(self, PBW_OP_LOAD, passed_on(self, argument));
    }
  }
}

const pbw_node* pbw_compiler_enter(compiler* self, const pbw_binding* binding,
                                   const pbw_node* call) {
  const pbw_binding* callers_scope = self->scope;
  self->scope = binding->scope;
  if (binding->kind == PBW_BINDING_INLINE) return binding->argument;
  const pbw_node *definition = binding->argument, *argument = call->a;
  for (const pbw_node* parameter = definition->c; parameter; parameter = parameter->next) {
    pbw_binding* bound = pbw_compiler_bind(self, PBW_BINDING_INLINE, parameter->name, 0);
    bound->argument = argument;
    bound->scope = callers_scope;
    argument = argument->next;
  }
  return definition->a;
}

static pbw_shape call_bound(compiler* self, const pbw_binding* binding, const pbw_node* call,
                            pbw_shape input) {
  if (binding->kind >= PBW_BINDING_INLINE)
    return pbw_compile_node(self, pbw_compiler_enter(self, binding, call), input);
  if (binding->kind == PBW_BINDING_PARAMETER) {
    pbw_emit_bound(self, PBW_OP_CALL_CLOSURE, binding);
  } else {
    call_function(self, binding, call->a);
  }
  return PBW_UNKNOWN_SHAPE;
}

static pbw_shape expand_prelude(compiler* self, const char* source, const pbw_node* call,
                                pbw_shape input) {
  pbw_node* definition = NULL;
  self->status = pbw_parse_definition(&self->program->settings, &self->program->arena, &self->arena,
                                      source, &definition, self->error);
  if (self->status != PBW_OK) return input;
  return call_bound(self, &(pbw_binding){.kind = PBW_BINDING_EXPANDED, .argument = definition},
                    call, input);
}

// ---- Builtins that are instructions ----

static bool is_text(const pbw_node* node) {
  return node->kind == PBW_NODE_LITERAL && node->literal.view.kind == PBW_KIND_STRING;
}

// The shape of the messages that a literal argument names.
static pbw_shape shape_named(compiler* self, const pbw_node* name) {
  if (!is_text(name) || !self->program->settings.type) return PBW_UNKNOWN_SHAPE;
  const pbw_type* type = NULL;
  pbw_error* fault = NULL;
  pbw_status status =
      pbw_schema_find_type(self->program->settings.type->schema, name->literal.view.data,
                           name->literal.view.size, &type, &fault);
  pbw_compiler_check(self, status, fault, false);
  return pbw_shape_of_type(status == PBW_OK ? type : NULL);
}

static void check_oneof(compiler* self, const pbw_node* name, pbw_shape input) {
  if (!is_text(name) || input.kind != PBW_SHAPE_MESSAGE || input.arrays) return;
  const pbw_oneof* oneof;
  pbw_error* fault = NULL;
  pbw_status status = pbw_type_find_oneof(input.of, name->literal.view.data,
                                          name->literal.view.size, &oneof, &fault);
  pbw_compiler_check(self, status, fault, false);
}

static pbw_shape compile_empty(compiler* self, const pbw_node* arguments, pbw_shape input) {
  (void)arguments, (void)input;
  pbw_emit(self, PBW_OP_BACKTRACK, 0);
  return PBW_NO_SHAPE;
}

static pbw_shape compile_inputs(compiler* self, const pbw_node* arguments, pbw_shape input) {
  (void)arguments, (void)input;
  self->program->reads_inputs = true;
  pbw_shape shape = pbw_shape_of_type(self->program->settings.type);
  pbw_mark_loop(self, pbw_emit(self, PBW_OP_INPUTS, 0), shape);
  return shape;
}

static pbw_shape compile_descend(compiler* self, const pbw_node* arguments, pbw_shape input) {
  uint32_t count = arguments != NULL;
  pbw_instruction* loop = pbw_emit_with(
      self, PBW_OP_DESCEND, pbw_compile_operands(self, arguments, count, false, input), count);
  pbw_shape shape = count ? shape_named(self, arguments) : PBW_UNKNOWN_SHAPE;
  pbw_mark_loop(self, loop, shape);
  return shape;
}

static pbw_shape compile_range(compiler* self, const pbw_node* arguments, pbw_shape input) {
  pbw_emit_with(self, PBW_OP_RANGE, pbw_compile_operands(self, arguments, 3, false, input), 3);
  return PBW_UNKNOWN_SHAPE;
}

static pbw_shape compile_first(compiler* self, const pbw_node* arguments, pbw_shape input) {
  uint32_t mark = self->slot_count++;
  uint32_t start = pbw_emit_jump(self, PBW_OP_MARK, mark);
  pbw_shape shape = pbw_compile_node(self, arguments, input);
  pbw_emit_target(self, start);
  pbw_emit(self, PBW_OP_CUT, mark);
  return shape;
}

static pbw_shape compile_path(compiler* self, const pbw_node* arguments, pbw_shape input) {
  uint32_t root = self->slot_count++;
  pbw_emit(self, PBW_OP_LOCATE, root);
  self->path_depth++;
  pbw_compile_node(self, arguments, input);
  self->path_depth--;
  pbw_emit(self, PBW_OP_PATH, root);
  return PBW_UNKNOWN_SHAPE;
}

// For `del`, which may be given a field of every message, and would find most of them unset.
static pbw_shape compile_present_path(compiler* self, const pbw_node* arguments, pbw_shape input) {
  compile_path(self, arguments, input);
  if (self->status == PBW_OK) {
    self->program->code.items[self->program->code.count - 1].is_optional = true;
  }
  return PBW_UNKNOWN_SHAPE;
}

static const struct special {
  const char* name;
  uint32_t arity;
  pbw_shape (*compile)(compiler* self, const pbw_node* arguments, pbw_shape input);
} kSpecials[] = {
    {"empty", 0, compile_empty}, {"inputs", 0, compile_inputs},
    {"..", 0, compile_descend},  {"find", 1, compile_descend},
    {"range", 3, compile_range}, {"first", 1, compile_first},
    {"path", 1, compile_path},   {"_present_path", 1, compile_present_path},
};

static const struct special* find_special(pbw_bytes name, uint32_t arity) {
  for (size_t i = 0; i < PBW_COUNT(kSpecials); i++) {
    if (kSpecials[i].arity == arity && is_named(name, kSpecials[i].name)) return &kSpecials[i];
  }
  return NULL;
}

// ---- Calls ----

static pbw_status offer_builtin(void* nearest, pbw_bytes name, uint32_t arity) {
  (void)arity;
  pbw_nearest_offer(nearest, name);
  return PBW_OK;
}

static PBW_COLD void fail_call(compiler* self, pbw_bytes name, uint32_t arity) {
  for (uint32_t other = 0; other < 8; other++) {
    if (pbw_compiler_look_up(self, PBW_BINDING_FUNCTION, name, other) ||
        find_special(name, other) || pbw_builtin_find(name, other) ||
        pbw_prelude_find(name, other)) {
      pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND,
                        "\"%.*s\" does not take %u argument%s; it takes %u%s", PBW_QUOTE(name),
                        arity, arity == 1 ? "" : "s", other,
                        other > arity && arity ? ", separated by \";\"" : "");
      return;
    }
  }
  if (is_named(name, "modulemeta") || is_named(name, "get_search_list") ||
      is_named(name, "get_jq_origin") || is_named(name, "get_prog_origin")) {
    pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND,
                      "jq's \"%.*s\" is not supported: there are no modules", PBW_QUOTE(name));
    return;
  }
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  offer_scope(self, PBW_BINDING_FUNCTION, &nearest);
  if (pbw_each_builtin(offer_builtin, &nearest) != PBW_OK) return;
  pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "there is no %s \"%.*s\"%s",
                    *name.data == '@' ? "format" : "function", PBW_QUOTE(name),
                    pbw_nearest_suggestion(&nearest));
}

const pbw_builtin* pbw_compile_builtin(compiler* self, pbw_bytes name, uint32_t arity) {
  const pbw_builtin* builtin = pbw_builtin_find(name, arity);
  if (!builtin) fail_call(self, name, arity);
  return builtin;
}

static pbw_shape call_native(compiler* self, const pbw_node* call, uint32_t arity,
                             pbw_shape input) {
  const pbw_builtin* builtin = pbw_compile_builtin(self, call->name, arity);
  if (!builtin) return input;
  self->program->has_effects |= builtin->effect != PBW_EFFECT_NONE;
  if (builtin->effect == PBW_EFFECT_LOG && !self->program->settings.log.write &&
      self->status == PBW_OK) {
    pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "this program gives \"%s\" nowhere to write",
                      builtin->name);
    self->status = pbw_advise(self->error, self->status, "; {} gives it a place", "log", NULL);
  }
  pbw_emit_with(self, PBW_OP_NATIVE, pbw_compile_operands(self, call->a, arity, true, input), arity)
      ->builtin = builtin;
  if (builtin->gives == PBW_GIVES_NAMED_TYPE) return shape_named(self, call->a);
  if (builtin->gives == PBW_GIVES_MEMBER_NAME) check_oneof(self, call->a, input);
  return pbw_shape_given(self->program, builtin, input);
}

pbw_shape pbw_compile_call(compiler* self, const pbw_node* call, pbw_shape input) {
  if (self->status != PBW_OK) return input;
  uint32_t arity = pbw_list_length(call->a);
  const pbw_binding* binding = pbw_compiler_look_up(self, PBW_BINDING_FUNCTION, call->name, arity);
  if (binding) return call_bound(self, binding, call, input);
  if (*call->name.data == '_' && call->offset != PBW_NO_OFFSET) {
    pbw_compiler_fail(self, PBW_ERROR_NOT_FOUND, "there is no function \"%.*s\"",
                      PBW_QUOTE(call->name));
    return input;
  }
  const struct special* special = find_special(call->name, arity);
  if (special) return special->compile(self, call->a, input);
  const char* source = pbw_prelude_find(call->name, arity);
  return source ? expand_prelude(self, source, call, input) : call_native(self, call, arity, input);
}
