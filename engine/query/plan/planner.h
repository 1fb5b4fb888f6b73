// From a loop's code to its plan. follow.c runs the code on terms instead of values, state.c does
// that for the state of a `reduce`, stages.c adds the stages that the terms need, and plan.c ends
// each plan with a sink.
//
// What cannot be planned sets `is_stuck`. No function returns NULL: from then on they give
// stand-ins, and the caller takes back what was added since the last instruction that it finished.
#ifndef ENGINE_QUERY_PLAN_PLANNER_H
#define ENGINE_QUERY_PLAN_PLANNER_H

#include "engine/query/plan/plan.h"

// The rows that reach an instruction, which may be none, and the register there.
typedef struct pbw_flow {
  pbw_stage_id rows;
  const pbw_term* value;
} pbw_flow;

typedef struct pbw_planner {
  pbw_program* program;
  const pbw_instruction* code;
  pbw_arena scratch;
  size_t effort_left;  // For the whole program, so that planning takes linear time.
  bool lacks_memory;

  // For one loop.
  bool is_stuck;
  uint32_t depth;
  PBW_VECTOR(pbw_stage) stages;
  const pbw_term** slots;  // NULL where the loop has not written.
  // Every one must be part of a change in the end, since it might fail.
  uint32_t state_operations;
  pbw_term stand_in;
} pbw_planner;

// ---- stages.c ----

// Each of these three is stuck if it gives false or NULL.
bool pbw_planner_spend(pbw_planner* self, size_t effort);
bool pbw_planner_require(pbw_planner* self, bool condition);
void* pbw_planner_new(pbw_planner* self, pbw_arena* arena, size_t count, size_t size);

// The same stage as before, if there is one.
pbw_stage_id pbw_plan_stage(pbw_planner* self, pbw_stage stage);
// The map from rows to those of an ancestor.
pbw_stage_id pbw_plan_map(pbw_planner* self, pbw_stage_id rows, pbw_stage_id ancestor);
// The term's values in those rows, which are its own or lie below them.
pbw_stage_id pbw_plan_column(pbw_planner* self, const pbw_term* term, pbw_stage_id rows);
// The same as a term of COLUMNs, ARRAYs and OBJECTs, which lasts as long as the program.
const pbw_term* pbw_plan_resolve(pbw_planner* self, const pbw_term* term, pbw_stage_id rows);

const pbw_term* pbw_term_new(pbw_planner* self, pbw_term term);
const pbw_term* pbw_term_of(pbw_planner* self, pbw_stage_id column, pbw_shape shape);
// Copies the parts.
const pbw_term* pbw_term_with_parts(pbw_planner* self, pbw_term_kind kind, pbw_stage_id rows,
                                    const pbw_term* const* parts, uint32_t count);
// Or NULL.
const pbw_item* pbw_term_constant(const pbw_planner* self, const pbw_term* term);

const pbw_term* pbw_plan_index(pbw_planner* self, pbw_flow at, const pbw_term* key,
                               bool is_optional);
const pbw_term* pbw_plan_call(pbw_planner* self, pbw_flow at, const pbw_builtin* builtin,
                              const pbw_term* const* arguments, uint32_t count);
pbw_flow pbw_plan_each(pbw_planner* self, pbw_flow at, bool is_optional);
// The results of `a` and then those of `b`, for each of `rows`.
pbw_flow pbw_plan_merge(pbw_planner* self, pbw_stage_id rows, pbw_flow a, pbw_flow b);
// Gives each of SEVERAL results a row.
pbw_flow pbw_plan_spread(pbw_planner* self, pbw_flow at);

// ---- follow.c ----

// Follows one instruction, or all of a construct that starts there. Returns where it ends.
uint32_t pbw_follow_one(pbw_planner* self, uint32_t at, pbw_flow* flow);
pbw_flow pbw_follow(pbw_planner* self, uint32_t at, uint32_t end, pbw_flow flow);

// ---- state.c. A STATE's change is what was done so far; `earlier` leads to those before. ----

const pbw_term* pbw_state_new(pbw_planner* self, const pbw_change* earlier);
const pbw_term* pbw_state_as_path(pbw_planner* self, const pbw_term* state);
// Each extends what is being read or computed.
const pbw_term* pbw_state_index(pbw_planner* self, pbw_flow at, const pbw_term* key);
const pbw_term* pbw_state_default(pbw_planner* self, const pbw_term* state, const pbw_term* value);
const pbw_term* pbw_state_operate(pbw_planner* self, pbw_flow at, const pbw_builtin* builtin,
                                  const pbw_term* operand);
// The state, after `value` was put at the keys of `path`.
const pbw_term* pbw_state_assign(pbw_planner* self, pbw_stage_id rows, const pbw_term* path,
                                 const pbw_term* value);
// All the changes that make this the whole new state, the latest first. NULL if there are none.
const pbw_change* pbw_state_changes(pbw_planner* self, const pbw_term* state);
// Whether those changes, down to `stop`, are all that was done since there were `count` operations.
bool pbw_state_accounts_for(pbw_planner* self, const pbw_change* latest, const pbw_change* stop,
                            uint32_t count);
// After two branches that began with `before`.
const pbw_term* pbw_state_join(pbw_planner* self, const pbw_term* before, const pbw_term* a,
                               const pbw_term* b);

// ---- deletion.c ----

// From the plan's `resume` to the end of the query.
void pbw_plan_deletion(pbw_planner* self, pbw_plan* plan, pbw_flow flow);

// ---- kernels.c ----

void pbw_choose_kernel(pbw_stage* call);

#endif
