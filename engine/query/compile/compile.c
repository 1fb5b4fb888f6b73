#include "engine/query/builtins/builtin.h"
#include "engine/query/compile/compiler.h"
#include "engine/value/assign.h"

// A level of the user's expression can be several of the tree, once builtins are expanded.
enum { kNodesPerLevel = 4 };

typedef pbw_query_compiler compiler;

static uint32_t new_slot(compiler* self) { return self->slot_count++; }

static uint32_t emit_to_slot(compiler* self, pbw_opcode op) {
  uint32_t slot = new_slot(self);
  pbw_emit(self, op, slot);
  return slot;
}

static const pbw_item* keep_literal(compiler* self, const pbw_node* node) {
  pbw_item* constant = pbw_compiler_new(self, &self->program->arena, 1, sizeof *constant);
  if (constant) *constant = node->literal;
  return constant;
}

static bool is_text(const pbw_node* node) {
  return node->kind == PBW_NODE_LITERAL && node->literal.view.kind == PBW_KIND_STRING;
}

static void check_enum_name(compiler* self, pbw_shape shape, const pbw_node* name) {
  if (!is_text(name) || name->offset == PBW_NO_OFFSET) return;
  uint32_t offset = self->offset;
  self->offset = name->offset;
  pbw_error* fault = NULL;
  pbw_status status = pbw_shape_check_name(shape, pbw_item_bytes(&name->literal), &fault);
  pbw_compiler_check(self, status, fault, false);
  self->offset = offset;
}

// ---- Paths and operators ----

static PBW_NOINLINE pbw_shape emit_field(compiler* self, const pbw_node* node, pbw_shape shape) {
  const pbw_field* field = NULL;
  pbw_error* fault = NULL;
  pbw_status status =
      pbw_shape_follow(self->program, &shape, pbw_item_bytes(&node->b->literal), &field, &fault);
  pbw_compiler_check(self, status, fault, node->is_optional || node->offset == PBW_NO_OFFSET);
  const pbw_item* name = keep_literal(self, node->b);
  pbw_instruction* instruction = pbw_emit(self, PBW_OP_FIELD, 0);
  instruction->constant = name;
  instruction->field = field;
  instruction->is_optional = node->is_optional;
  return shape;
}

// For the warning of a key that no map had. Every search of a map goes through the list.
static void list_constant_key(compiler* self, const pbw_node* index, pbw_shape container) {
  enum { kMostKeys = 256 };
  const pbw_node* key = index->b;
  pbw_query_settings* settings = &self->program->settings;
  bool is_map = container.kind == PBW_SHAPE_MAP && !container.arrays;
  bool is_integer = key->kind == PBW_NODE_LITERAL && key->literal.view.kind == PBW_KIND_INT;
  bool may_be_key =
      is_text(key) ? is_map || container.kind == PBW_SHAPE_UNKNOWN : is_map && is_integer;
  bool is_second_pass = self->effort_left != 0;
  if (!may_be_key || index->is_optional || index->offset == PBW_NO_OFFSET || self->path_depth ||
      is_second_pass || settings->keys.count == kMostKeys || self->status != PBW_OK)
    return;
  pbw_constant_key* added = PBW_PUSH(&self->program->arena, &settings->keys);
  if (added) *added = (pbw_constant_key){key->literal.view, key->offset};
  if (!added) self->status = pbw_fail_budget(self->error, &self->program->budget);
}

static pbw_shape compile_index(compiler* self, const pbw_node* node, pbw_shape input) {
  const pbw_operand* key = pbw_compile_operands(self, node->b, 1, false, input);
  pbw_shape container = pbw_compile_node(self, node->a, input);
  list_constant_key(self, node, container);
  bool is_map = container.kind == PBW_SHAPE_MAP && !container.arrays;
  if (is_text(node->b) && !is_map) return emit_field(self, node, container);
  pbw_emit_with(self, PBW_OP_INDEX, key, 1)->is_optional = node->is_optional;
  if (node->b->is_slice && container.arrays) return container;
  // A key that is computed might be a slice.
  bool is_element = is_map || node->b->kind == PBW_NODE_LITERAL ||
                    (node->b->kind == PBW_NODE_OPERATOR && !node->b->b);
  return is_element ? pbw_shape_element(self->program, container) : PBW_UNKNOWN_SHAPE;
}

static pbw_shape compile_operator(compiler* self, const pbw_node* node, pbw_shape input) {
  uint32_t arity = node->b != NULL;
  const pbw_operand* right = pbw_compile_operands(self, node->b, arity, false, input);
  pbw_shape left = pbw_compile_node(self, node->a, input);
  const pbw_builtin* builtin = pbw_compile_builtin(self, node->name, arity);
  pbw_emit_with(self, PBW_OP_NATIVE, right, arity)->builtin = builtin;
  if (right && arity && (*node->name.data == '=' || *node->name.data == '!')) {
    check_enum_name(self, left, node->b);
    check_enum_name(self, right->shape, node->a);
  }
  return PBW_UNKNOWN_SHAPE;
}

// ---- Collecting ----

// Leaves an array of the node's results, or of their paths, in a new slot.
static pbw_shape collect(compiler* self, const pbw_node* node, pbw_shape input, bool wants_paths,
                         uint32_t* array) {
  *array = emit_to_slot(self, PBW_OP_NEW_ARRAY);
  if (!node) return PBW_NO_SHAPE;
  uint32_t after = pbw_emit_jump(self, PBW_OP_AFTER, 0);
  uint32_t root = wants_paths ? emit_to_slot(self, PBW_OP_LOCATE) : 0;
  self->path_depth += wants_paths;
  pbw_shape shape = pbw_compile_node(self, node, input);
  self->path_depth -= wants_paths;
  if (wants_paths) pbw_emit(self, PBW_OP_PATH, root);
  pbw_emit(self, PBW_OP_APPEND, *array);
  pbw_emit_target(self, after);
  if (wants_paths) pbw_emit(self, PBW_OP_ORDER, *array);
  return shape;
}

static pbw_shape compile_array(compiler* self, const pbw_node* node, pbw_shape input) {
  uint32_t array;
  pbw_shape element = collect(self, node->a, input, false, &array);
  pbw_emit(self, PBW_OP_DRAIN, array);
  return pbw_shape_array(element);
}

static PBW_NOINLINE pbw_shape shape_of_object(compiler* self, const pbw_operand* pairs,
                                              uint32_t count) {
  enum { kMostKeys = 1024 };
  if (!pairs || self->effort_left || count > kMostKeys) return PBW_UNKNOWN_SHAPE;
  pbw_object_shape* object = pbw_compiler_new(self, &self->program->arena, 1,
                                              sizeof *object + count * sizeof(pbw_member_shape));
  for (; object && object->count < count; pairs += 2) {
    if (!is_text(pairs->node)) return PBW_UNKNOWN_SHAPE;
    pbw_bytes key = pbw_item_bytes(&pairs->node->literal);
    if (pbw_object_shape_find(object, key)) return PBW_UNKNOWN_SHAPE;
    const pbw_node* value = pairs[1].node;
    const pbw_binding* variable =
        value->kind == PBW_NODE_VARIABLE
            ? pbw_compiler_look_up(self, PBW_BINDING_VARIABLE, value->name, 0)
            : NULL;
    object->members[object->count++] =
        (pbw_member_shape){key, variable ? variable->shape : pairs[1].shape};
  }
  return object ? (pbw_shape){PBW_SHAPE_OBJECT, 0, object} : PBW_UNKNOWN_SHAPE;
}

static pbw_shape compile_object(compiler* self, const pbw_node* node, pbw_shape input) {
  uint32_t count = pbw_list_length(node->a);
  const pbw_operand* pairs = pbw_compile_operands(self, node->a, count, false, input);
  pbw_emit_with(self, PBW_OP_OBJECT, pairs, count);
  return shape_of_object(self, pairs, count / 2);
}

// ---- Assigning ----

// Only a message keeps its shape whatever is put into it.
static pbw_shape shape_after_edit(pbw_shape input, pbw_shape target) {
  bool is_kept = input.kind == PBW_SHAPE_MESSAGE && !input.arrays && target.of != input.of;
  return is_kept ? input : PBW_UNKNOWN_SHAPE;
}

static void emit_native(compiler* self, const char* name, const pbw_operand* operands,
                        uint32_t count) {
  const pbw_builtin* builtin = pbw_compile_builtin(self, pbw_bytes_of(name), count);
  pbw_emit_with(self, PBW_OP_NATIVE, operands, count)->builtin = builtin;
}

static pbw_shape compile_assign(compiler* self, const pbw_node* node, pbw_shape input) {
  pbw_operand* operands = pbw_compile_operands(self, node->b, 1, false, input);
  if (!operands) return input;
  uint32_t root = emit_to_slot(self, PBW_OP_SAVE), paths;
  pbw_shape target = collect(self, node->a, input, true, &paths);
  check_enum_name(self, target, node->b);
  pbw_emit(self, PBW_OP_DRAIN, paths);
  operands[1].slot = emit_to_slot(self, PBW_OP_MOVE);
  pbw_emit(self, PBW_OP_TAKE, root);
  emit_native(self, "=", operands, 2);
  return shape_after_edit(input, target);
}

static bool adds_to_input(const pbw_node* node) {
  return node->kind == PBW_NODE_OPERATOR && pbw_bytes_equal(node->name, pbw_bytes_of("+")) &&
         node->a->kind == PBW_NODE_IDENTITY && node->b;
}

// `. + x`, which leaves x in a slot, so that only what was added need be checked.
static void compile_extension(compiler* self, const pbw_node* sum, pbw_shape input,
                              uint32_t added) {
  uint32_t offset = self->offset;
  if (sum->offset != PBW_NO_OFFSET) self->offset = sum->offset;
  uint32_t saved = emit_to_slot(self, PBW_OP_SAVE);
  pbw_compile_node(self, sum->b, input);
  pbw_emit(self, PBW_OP_SAVE, added);
  uint32_t right = emit_to_slot(self, PBW_OP_MOVE);
  pbw_emit(self, PBW_OP_TAKE, saved);
  emit_native(self, "+", &(pbw_operand){.slot = right}, 1);
  self->offset = offset;
}

// Each path gets the first result of the update. Those that get none are deleted later.
static pbw_shape compile_update(compiler* self, const pbw_node* node, pbw_shape input) {
  uint32_t root = emit_to_slot(self, PBW_OP_SAVE), paths;
  uint32_t path = root + PBW_UPDATE_PATH, to_delete = root + PBW_UPDATE_TO_DELETE;
  self->slot_count = root + PBW_UPDATE_SLOTS;
  pbw_shape target = collect(self, node->a, input, true, &paths);
  pbw_emit(self, PBW_OP_NEW_ARRAY, to_delete);
  uint32_t after = pbw_emit_jump(self, PBW_OP_AFTER, 0);
  pbw_emit(self, PBW_OP_DRAIN, paths);
  pbw_emit(self, PBW_OP_ITERATE, 0);
  pbw_emit(self, PBW_OP_MOVE, path);
  uint32_t mark = emit_to_slot(self, PBW_OP_MARK);
  uint32_t when_empty = pbw_emit_jump(self, PBW_OP_AFTER, 0);
  pbw_emit(self, PBW_OP_FETCH, root);
  if (adds_to_input(node->b)) {
    compile_extension(self, node->b, target, root + PBW_UPDATE_ADDED);
  } else {
    pbw_compile_node(self, node->b, target);
  }
  pbw_emit(self, PBW_OP_CUT, mark);
  pbw_emit(self, adds_to_input(node->b) ? PBW_OP_EXTEND : PBW_OP_PUT, root);
  pbw_emit(self, PBW_OP_BACKTRACK, 0);
  pbw_emit_target(self, when_empty);
  pbw_emit(self, PBW_OP_DRAIN, path);
  pbw_emit(self, PBW_OP_APPEND, to_delete);
  pbw_emit_target(self, after);
  pbw_emit(self, PBW_OP_DRAIN, to_delete);
  pbw_emit(self, PBW_OP_MOVE, to_delete);
  pbw_emit(self, PBW_OP_DRAIN, root);
  emit_native(self, "delpaths", &(pbw_operand){.slot = to_delete}, 1);
  return shape_after_edit(input, target);
}

// ---- Control ----

// Jumps to one place are chained through their targets until that is known.
static void emit_exit(compiler* self, uint32_t* exits) {
  pbw_emit(self, PBW_OP_JUMP, 0)->target = *exits;
  *exits = (uint32_t)self->program->code.count - 1;
}

static void place_exit_target(compiler* self, uint32_t exits) {
  while (exits && self->status == PBW_OK) {
    uint32_t earlier = self->program->code.items[exits].target;
    pbw_emit_target(self, exits);
    exits = earlier;
  }
}

// A chain of "," or of "elif".
static pbw_shape compile_branches(compiler* self, const pbw_node* node, pbw_shape input) {
  pbw_shape shape = PBW_NO_SHAPE;
  uint32_t exits = 0;
  while (node->kind == PBW_NODE_COMMA || node->kind == PBW_NODE_IF) {
    bool is_comma = node->kind == PBW_NODE_COMMA;
    uint32_t saved = is_comma ? 0 : emit_to_slot(self, PBW_OP_SAVE);
    if (!is_comma) pbw_compile_node(self, node->a, input);
    uint32_t otherwise = pbw_emit_jump(self, is_comma ? PBW_OP_FORK : PBW_OP_BRANCH, saved);
    shape = pbw_shape_either(shape, pbw_compile_node(self, is_comma ? node->a : node->b, input));
    emit_exit(self, &exits);
    pbw_emit_target(self, otherwise);
    node = is_comma ? node->b : node->c;
  }
  shape = pbw_shape_either(shape, pbw_compile_node(self, node, input));
  place_exit_target(self, exits);
  return shape;
}

// `a // b` and `try a catch b`: b runs from a choice that a's success closes.
static pbw_shape compile_fallback(compiler* self, const pbw_node* node, pbw_shape input) {
  bool is_try = node->kind == PBW_NODE_TRY;
  uint32_t mark = emit_to_slot(self, PBW_OP_MARK);
  uint32_t fallback = pbw_emit_jump(self, is_try ? PBW_OP_TRY : PBW_OP_FORK, 0);
  self->try_depth += is_try;
  pbw_shape shape = pbw_compile_node(self, node->a, input);
  self->try_depth -= is_try;
  pbw_emit(self, is_try ? PBW_OP_TRY_END : PBW_OP_ALTERNATIVE, mark);
  uint32_t done = pbw_emit_jump(self, PBW_OP_JUMP, 0);
  pbw_emit_target(self, fallback);
  if (node->b) {
    shape = pbw_shape_either(shape,
                             pbw_compile_node(self, node->b, is_try ? PBW_UNKNOWN_SHAPE : input));
  } else {
    pbw_emit(self, PBW_OP_BACKTRACK, 0);
  }
  pbw_emit_target(self, done);
  return shape;
}

static void declare_variables(compiler* self, const pbw_node* pattern) {
  if (pattern->kind == PBW_NODE_VARIABLE) {
    pbw_compiler_bind(self, PBW_BINDING_VARIABLE, pattern->name, new_slot(self));
  }
  for (const pbw_node* part = pattern->a; part; part = part->next) {
    declare_variables(self, pattern->kind == PBW_NODE_EITHER ? part : part->pattern);
  }
}

static void bind_either(compiler* self, const pbw_node* either, pbw_shape shape);

// Moves the register into the pattern's variables, and adds them to the scope unless they are
// `declared` there already.
static void bind_pattern(compiler* self, const pbw_node* pattern, pbw_shape shape, bool declared) {
  if (pattern->kind == PBW_NODE_EITHER) {
    bind_either(self, pattern, shape);
    return;
  }
  if (pattern->kind == PBW_NODE_VARIABLE && declared) {
    const pbw_binding* variable =
        pbw_compiler_look_up(self, PBW_BINDING_VARIABLE, pattern->name, 0);
    if (variable) pbw_emit(self, PBW_OP_MOVE, variable->slot);
    return;
  }
  uint32_t slot = emit_to_slot(self, PBW_OP_MOVE);
  if (pattern->kind == PBW_NODE_VARIABLE) {
    pbw_compiler_bind(self, PBW_BINDING_VARIABLE, pattern->name, slot)->shape = shape;
    return;
  }
  for (const pbw_node* part = pattern->a; part; part = part->next) {
    pbw_emit(self, PBW_OP_LOAD, slot);
    bind_pattern(self, part->pattern, pbw_compile_node(self, part, shape), declared);
  }
}

// The patterns share their variables. As in jq, the choice that catches errors is never closed: an
// error anywhere after the binding tries the next pattern.
static void bind_either(compiler* self, const pbw_node* either, pbw_shape shape) {
  static const pbw_item kNull = {0};
  uint32_t value = emit_to_slot(self, PBW_OP_MOVE), exits = 0;
  declare_variables(self, either);
  uint32_t end = self->slot_count;
  for (const pbw_node* pattern = either->a; pattern; pattern = pattern->next) {
    uint32_t fallback = pattern->next ? pbw_emit_jump(self, PBW_OP_TRY, 0) : 0;
    for (uint32_t slot = value + 1; slot < end && self->status == PBW_OK; slot++) {
      pbw_emit(self, PBW_OP_CONSTANT, 0)->constant = &kNull;
      pbw_emit(self, PBW_OP_MOVE, slot);
    }
    pbw_emit(self, PBW_OP_LOAD, value);
    self->try_depth++;
    bind_pattern(self, pattern, shape, true);
    self->try_depth--;
    if (!pattern->next) break;
    emit_exit(self, &exits);
    pbw_emit_target(self, fallback);
  }
  place_exit_target(self, exits);
}

static pbw_shape compile_loop(compiler* self, const pbw_node* node, pbw_shape input) {
  bool is_reduce = node->kind == PBW_NODE_REDUCE;
  uint32_t saved = emit_to_slot(self, PBW_OP_SAVE);
  pbw_compile_node(self, node->b, input);
  uint32_t state = self->slot_count++, first = pbw_emit_jump(self, PBW_OP_MOVE, state);
  pbw_emit(self, PBW_OP_TAKE, saved);
  uint32_t after = is_reduce ? pbw_emit_jump(self, PBW_OP_AFTER, 0) : 0;
  bind_pattern(self, node->pattern, pbw_compile_node(self, node->a, input), false);
  // A `foreach` gives results as it goes, so a plan must end before its state is made.
  if (!is_reduce) pbw_emit_target(self, first);
  uint32_t update = pbw_emit_jump(self, PBW_OP_DRAIN, state);
  pbw_shape shape = pbw_compile_node(self, node->c, PBW_UNKNOWN_SHAPE);
  pbw_emit_target(self, update);
  pbw_emit(self, is_reduce ? PBW_OP_MOVE : PBW_OP_SAVE, state)->target = update;
  if (!is_reduce) return node->d ? pbw_compile_node(self, node->d, shape) : shape;
  pbw_emit(self, PBW_OP_BACKTRACK, 0);
  pbw_emit_target(self, after);
  pbw_emit(self, PBW_OP_DRAIN, state);
  return PBW_UNKNOWN_SHAPE;
}

static bool is_streamed(const compiler* self, const pbw_node* node, pbw_shape input) {
  return node->kind == PBW_NODE_PIPE && input.kind == PBW_SHAPE_TENSOR_VALUES && !self->digesting;
}

// Emits the part of a node that comes before `node->b`, which gets `*input`. False for other kinds.
static bool compile_prefix(compiler* self, const pbw_node* node, pbw_shape* input) {
  switch (node->kind) {
    case PBW_NODE_PIPE:
      if (is_streamed(self, node, *input)) return false;
      *input = pbw_compile_node(self, node->a, *input);
      return true;
    case PBW_NODE_BIND: {
      uint32_t saved = emit_to_slot(self, PBW_OP_SAVE);
      bind_pattern(self, node->pattern, pbw_compile_node(self, node->a, *input), false);
      pbw_emit(self, PBW_OP_TAKE, saved);
      return true;
    }
    case PBW_NODE_LABEL:
      pbw_compiler_bind(self, PBW_BINDING_LABEL, node->name, emit_to_slot(self, PBW_OP_MARK));
      return true;
    case PBW_NODE_DEFINE:
      pbw_compile_definition(self, node);
      return true;
    default:
      return false;
  }
}

static pbw_shape compile_simple(compiler* self, const pbw_node* node, pbw_shape input) {
  switch (node->kind) {
    case PBW_NODE_LITERAL: {
      const pbw_item* constant = keep_literal(self, node);
      pbw_emit(self, PBW_OP_CONSTANT, 0)->constant = constant;
      return PBW_UNKNOWN_SHAPE;
    }
    case PBW_NODE_VARIABLE:
      return pbw_compile_variable(self, node);
    case PBW_NODE_ITERATE: {
      input = pbw_compile_node(self, node->a, input);
      pbw_instruction* loop = pbw_emit(self, PBW_OP_ITERATE, 0);
      loop->is_optional = node->is_optional;
      pbw_shape element = pbw_shape_element(self->program, input);
      if (input.arrays) pbw_mark_loop(self, loop, element);
      return element;
    }
    case PBW_NODE_BREAK:
      pbw_compile_break(self, node);
      return PBW_NO_SHAPE;
    default:
      return input;
  }
}

// Whether the second pass takes the node as a pipe of links. Those of the prelude are not worth it.
static bool is_chain(compiler* self, const pbw_node* node, pbw_shape input) {
  bool is_link = node == self->link;
  self->link = NULL;
  if (!self->effort_left || is_link || is_streamed(self, node, input)) return false;
  return pbw_shape_is_group(input) ||
         (node->offset != PBW_NO_OFFSET &&
          (node->kind == PBW_NODE_PIPE || node->kind == PBW_NODE_CALL ||
           node->kind == PBW_NODE_INDEX || node->kind == PBW_NODE_ITERATE));
}

pbw_shape pbw_compile_node(compiler* self, const pbw_node* node, pbw_shape input) {
  // A table, so that each level of the recursion has only the frame that it needs.
  static pbw_shape (*const kForms[PBW_NODE_UNPACK])(compiler*, const pbw_node*, pbw_shape) = {
      [PBW_NODE_INDEX] = compile_index,    [PBW_NODE_OPERATOR] = compile_operator,
      [PBW_NODE_COMMA] = compile_branches, [PBW_NODE_IF] = compile_branches,
      [PBW_NODE_TRY] = compile_fallback,   [PBW_NODE_ALTERNATIVE] = compile_fallback,
      [PBW_NODE_ASSIGN] = compile_assign,  [PBW_NODE_UPDATE] = compile_update,
      [PBW_NODE_ARRAY] = compile_array,    [PBW_NODE_OBJECT] = compile_object,
      [PBW_NODE_REDUCE] = compile_loop,    [PBW_NODE_FOREACH] = compile_loop,
      [PBW_NODE_CALL] = pbw_compile_call,
  };
  uint64_t max_depth = self->program->settings.limits.max_depth;
  if (self->status == PBW_OK && self->depth / kNodesPerLevel > max_depth + 16) {
    self->status = pbw_fail_depth(self->error, &self->program->settings.text, self->offset,
                                  "the expression is", max_depth);
  }
  if (!pbw_compiler_spend(self)) return input;
  const pbw_binding* scope = self->scope;
  uint32_t offset = self->offset;
  self->depth++;
  bool chains;
  while (!(chains = is_chain(self, node, input)) && compile_prefix(self, node, &input))
    node = node->b;
  if (node->offset != PBW_NO_OFFSET) self->offset = node->offset;
  pbw_shape shape = (chains                           ? pbw_compile_chain
                     : is_streamed(self, node, input) ? pbw_compile_on_tensor_values
                     : kForms[node->kind]             ? kForms[node->kind]
                                                      : compile_simple)(self, node, input);
  self->depth--;
  self->offset = offset;
  self->scope = scope;
  return shape;
}
