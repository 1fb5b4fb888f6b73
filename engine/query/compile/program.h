// A compiled query: code for a backtracking machine with one register.
//
// The register holds the value that flows through the pipe. Each variable and each temporary has a
// slot of its own in its function's frame. A generator leaves a choice on a stack, and asking for
// the next result goes back to the latest choice. No slot is written twice between a choice and
// going back to it, so there is nothing to undo.
#ifndef ENGINE_QUERY_COMPILE_PROGRAM_H
#define ENGINE_QUERY_COMPILE_PROGRAM_H

#include "engine/query/compile/digest.h"
#include "engine/value/runtime.h"
#include "pbwalk/query.h"

typedef enum pbw_opcode {
  // Each of these sets the register, or follows another instruction as one of its `count` operands.
  PBW_OP_CONSTANT,
  PBW_OP_ARGUMENT,  // The query's argument number `slot`.
  PBW_OP_LOAD,
  PBW_OP_TAKE,  // Moves the value out of its slot, unless a choice may come back for it.

  PBW_OP_DRAIN,  // Always moves it out.
  PBW_OP_SAVE,   // Copies the register to a slot.
  PBW_OP_MOVE,   // Moves it there.

  PBW_OP_FIELD,    // By the name in `constant`, which was resolved to `field` if possible.
  PBW_OP_INDEX,    // Operand: the key.
  PBW_OP_ITERATE,  // .[]
  PBW_OP_DESCEND,  // `..`; or with a type's name as its operand, `find`.
  PBW_OP_RANGE,    // Operands: from, up to, by.
  PBW_OP_INPUTS,
  PBW_OP_NATIVE,     // Operands: the arguments of `builtin`.
  PBW_OP_OBJECT,     // Operands: keys and values in turn.
  PBW_OP_NEW_ARRAY,  // If optional, it also empties the slots of its digest.
  PBW_OP_APPEND,
  PBW_OP_DIGEST,  // Does nothing. Here a plan may add to `digest`, if there is one, and go no
                  // further.
  // Jumps unless the digest in the slot has elements, or with slot 0 the register is a long list.
  PBW_OP_SHORTCUT,

  PBW_OP_JUMP,
  PBW_OP_BRANCH,  // Takes the slot into the register, and jumps if what was there is false.
  PBW_OP_FORK,    // Leaves a choice to go on at `target` with the same value.
  PBW_OP_AFTER,   // The same without the value: for what follows a loop.
  PBW_OP_BACKTRACK,
  PBW_OP_MARK,         // Notes in a slot how many choices there are.
  PBW_OP_CUT,          // Drops those made since.
  PBW_OP_ALTERNATIVE,  // Passes a true value, and cancels the marked choice.
  PBW_OP_TRY,          // Leaves a choice that catches errors at `target`.
  PBW_OP_TRY_END,      // From here on, errors pass the marked choice.

  PBW_OP_LOCATE,  // Starts to track where values come from.
  PBW_OP_PATH,    // Gives the path since the LOCATE of that slot; if optional, not of unset fields.
  PBW_OP_ORDER,   // Puts the paths in the slot in the order in which they are changed.
  PBW_OP_FETCH,   // Reads at the path of the update whose slots start at `slot`.
  PBW_OP_PUT,     // Writes there.
  PBW_OP_EXTEND,  // The same, for a value that starts with the elements that were read.

  PBW_OP_ENTER,         // Heads a function with `slot` slots. Run only for a plan of the query.
  PBW_OP_CALL,          // Operands: each a CLOSURE, or the LOAD of one.
  PBW_OP_CALL_CLOSURE,  // The one in the slot.
  PBW_OP_CLOSURE,
  PBW_OP_RETURN,
  PBW_OP_YIELD,
} pbw_opcode;

// Every frame starts with these slots.
enum {
  PBW_SLOT_OUTER,   // The frame of the enclosing function.
  PBW_SLOT_CALLER,  // Its `view.size` is the depth of calls.
  PBW_SLOT_FIRST,
};

// See shape.h. A value of any shape may also be null.
typedef struct pbw_shape {
  uint32_t kind;
  uint32_t arrays;  // How many levels of arrays are around it.
  const void* of;
} pbw_shape;

typedef struct pbw_instruction {
  uint8_t op;
  bool is_optional;    // Followed by "?".
  bool is_tail;        // A call that its function ends with.
  uint32_t levels_up;  // How many functions further out the slot or the callee is.
  uint32_t slot;
  uint32_t count;
  // Of a jump or a choice. For the planner, the MARK of `first` has its CUT, and those that take
  // and store the state of a loop have each other.
  uint32_t target;
  uint32_t offset;  // In the expression.
  union {
    const pbw_item* constant;
    const struct pbw_builtin* builtin;
    const pbw_digest* digest;
    const struct pbw_plan* plan;  // Of a loop, or NULL.
  };
  union {
    const pbw_field* field;
    const struct pbw_shape* shape;  // Of a loop's values, if it is worth planning. Else NULL.
  };
} pbw_instruction;

// The whole query counts as a loop over its inputs.
static inline bool pbw_is_loop(const pbw_instruction* at) {
  return at->op == PBW_OP_ITERATE || at->op == PBW_OP_DESCEND || at->op == PBW_OP_INPUTS ||
         at->op == PBW_OP_ENTER;
}

typedef struct pbw_program_argument {
  pbw_text text;  // Named "$NAME", or "$" if it is positional.
  bool is_json;
  bool is_npy;  // Its text is borrowed.
} pbw_program_argument;

typedef PBW_VECTOR(pbw_instruction) pbw_code;

// Immutable once compiled and planned.
typedef struct pbw_program {
  pbw_budget budget;
  pbw_arena arena;
  pbw_query_settings settings;
  pbw_code code;  // Starts with the ENTER of the whole query.
  pbw_shape result_shape;
  pbw_program_argument* arguments;
  size_t argument_count;
  // For $ARGS and $ENV, which are made only if they are used. They are numbered after the
  // arguments.
  bool uses_arguments;
  const char** environment;  // Ends in NULL. NULL if it is not used.
  bool reads_inputs;
  bool has_effects;                  // It logs or halts, so its runs must be made in order.
  bool null_input;                   // It runs once, on null.
  const struct pbw_plan* edit_plan;  // The only one that an edit can have. Or NULL.
  const char* why_unplanned;         // Or NULL.
} pbw_program;

enum { PBW_ARGUMENT_ARGS, PBW_ARGUMENT_ENV };

// `program` must not move afterwards. Free it after a failure too.
PBW_MUST_USE pbw_status pbw_program_compile(pbw_program* program, const pbw_type* type,
                                            pbw_bytes text, const pbw_query_options* options,
                                            pbw_error** error);
void pbw_program_free(pbw_program* program);

#endif
