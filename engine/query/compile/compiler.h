// From the tree to code, in a pass that also follows shapes: compile.c has the syntax,
// compile_call.c names and functions, and emit.c instructions. The first failure is kept in
// `status`, and makes the rest of the work do nothing.
//
// For a query that is to be planned, a second pass then replaces that code. It expands the user's
// functions in place and adds digests. It reports no error: if it fails, the first code stays.
#ifndef ENGINE_QUERY_COMPILE_COMPILER_H
#define ENGINE_QUERY_COMPILE_COMPILER_H

#include "engine/query/compile/shape.h"
#include "engine/query/syntax/syntax.h"

typedef enum pbw_binding_kind {
  PBW_BINDING_VARIABLE,
  PBW_BINDING_LABEL,
  PBW_BINDING_FUNCTION,   // `slot` is its ENTER.
  PBW_BINDING_PARAMETER,  // A closure in a slot.
  PBW_BINDING_INLINE,     // A parameter of an expanded function: `argument`, which sees `scope`.
  PBW_BINDING_EXPANDED,   // Such a function: `argument` is its DEFINE.
} pbw_binding_kind;

// A scope is its innermost binding, or NULL.
typedef struct pbw_binding {
  pbw_binding_kind kind;
  pbw_bytes name;
  uint32_t arity;
  uint32_t level;  // Of the function whose frame has it.
  uint32_t slot;
  pbw_shape shape;
  const pbw_node* argument;
  const struct pbw_binding* scope;
  const struct pbw_binding* outer;
} pbw_binding;

typedef struct pbw_query_compiler {
  pbw_program* program;
  pbw_arena arena;
  pbw_status status;
  pbw_error** error;
  const char* const* environment;  // Or NULL.
  const pbw_binding* scope;
  uint32_t level;       // Of the function that is being compiled.
  uint32_t slot_count;  // Of its frame.
  uint32_t offset;      // Of the innermost node that the user wrote.
  uint32_t try_depth;
  uint32_t path_depth;  // Of expressions that give places, which need not exist yet.
  uint64_t depth;

  // In the second pass.
  size_t effort_left;    // 0 in the first.
  const pbw_node* link;  // The next node, if it is one link of a pipe that was already flattened.
  uint32_t loop_count;   // Of those with a shape.
  struct pbw_digesting* digesting;  // Or NULL.

  // After a failure, these stand in for whatever is asked for.
  pbw_instruction spare;
  pbw_binding spare_binding;
  pbw_node spare_node;
} pbw_query_compiler;

// Emits the node, for an input of that shape, and gives the shape of its results.
pbw_shape pbw_compile_node(pbw_query_compiler* self, const pbw_node* node, pbw_shape input);
pbw_shape pbw_compile_call(pbw_query_compiler* self, const pbw_node* call, pbw_shape input);
// The same for a pipe, in the second pass.
pbw_shape pbw_compile_chain(pbw_query_compiler* self, const pbw_node* pipe, pbw_shape shape);
// The same for a pipe whose input is a tensor's values, in either pass.
pbw_shape pbw_compile_on_tensor_values(pbw_query_compiler* self, const pbw_node* pipe,
                                       pbw_shape shape);
// Gives the node that a call of an INLINE or EXPANDED binding stands for, and enters its scope.
const pbw_node* pbw_compiler_enter(pbw_query_compiler* self, const pbw_binding* binding,
                                   const pbw_node* call);
// Counts a node's worth of the second pass, and fails once that has been too much.
bool pbw_compiler_spend(pbw_query_compiler* self);
// Emits the function, and adds it to the scope.
void pbw_compile_definition(pbw_query_compiler* self, const pbw_node* definition);
// The builtin of that name. NULL after a failure.
const struct pbw_builtin* pbw_compile_builtin(pbw_query_compiler* self, pbw_bytes name,
                                              uint32_t arity);

// Valid until the next one is emitted.
pbw_instruction* pbw_emit(pbw_query_compiler* self, pbw_opcode op, uint32_t slot);
// An instruction whose target is set by pbw_emit_target, to which its number is given.
uint32_t pbw_emit_jump(pbw_query_compiler* self, pbw_opcode op, uint32_t slot);
void pbw_emit_target(pbw_query_compiler* self, uint32_t jump);
// Tells the planner what the values of a loop are, unless nothing is known.
void pbw_mark_loop(pbw_query_compiler* self, pbw_instruction* loop, pbw_shape values);
// An instruction on the slot of a binding.
void pbw_emit_bound(pbw_query_compiler* self, pbw_opcode op, const pbw_binding* binding);

typedef struct pbw_operand {
  const pbw_node* node;
  uint32_t slot;  // 0 for a literal or a variable.
  pbw_shape shape;
} pbw_operand;

// Evaluates the first `count` nodes of a list, each on the input, and keeps the input. The first is
// the outermost loop, unless `is_reversed`. The result has room for one more.
pbw_operand* pbw_compile_operands(pbw_query_compiler* self, const pbw_node* list, uint32_t count,
                                  bool is_reversed, pbw_shape input);
// The instruction and its operands, which are NULL after a failure.
pbw_instruction* pbw_emit_with(pbw_query_compiler* self, pbw_opcode op, const pbw_operand* operands,
                               uint32_t count);

// Or NULL. Every kind of function shares one space of names.
const pbw_binding* pbw_compiler_look_up(const pbw_query_compiler* self, pbw_binding_kind kind,
                                        pbw_bytes name, uint32_t arity);
// A new innermost binding.
pbw_binding* pbw_compiler_bind(pbw_query_compiler* self, pbw_binding_kind kind, pbw_bytes name,
                               uint32_t slot);
// Emits a variable's LOAD or ARGUMENT.
pbw_shape pbw_compile_variable(pbw_query_compiler* self, const pbw_node* variable);
void pbw_compile_break(pbw_query_compiler* self, const pbw_node* node);

PBW_COLD void pbw_compiler_fail(pbw_query_compiler* self, pbw_status status, const char* format,
                                ...) PBW_PRINTF(3);
// Takes the outcome of a check of names, and frees `fault`. A failure counts only where the query
// does not expect errors.
void pbw_compiler_check(pbw_query_compiler* self, pbw_status status, pbw_error* fault,
                        bool is_expected);
// Zeroed, or NULL after a failure.
void* pbw_compiler_new(pbw_query_compiler* self, pbw_arena* arena, size_t count, size_t size);

static inline uint32_t pbw_list_length(const pbw_node* list) {
  uint32_t count = 0;
  for (; list; list = list->next) count++;
  return count;
}

#endif
