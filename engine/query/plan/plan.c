// Plans each loop as far as its code can be followed, and ends it with a sink.
#include "engine/query/plan/planner.h"

enum { kEffort = 16 << 20 };

typedef struct program_planner {
  pbw_planner base;
  uint32_t slot_count;
  uint32_t* last_use;  // Of each slot, in any function.
  bool* is_bound;      // By the loop's own code, outside any construct.
} program_planner;

// ---- Sinks ----

// What to go back to.
typedef struct checkpoint {
  size_t stage_count;
  pbw_flow flow;
} checkpoint;

// False if it had to go back.
static bool keep_or_take_back(pbw_planner* self, const checkpoint* before) {
  if (!self->is_stuck) return true;
  self->is_stuck = false;
  self->state_operations = 0;
  self->stages.count = before->stage_count;
  return false;
}

static void plan_fold(pbw_planner* self, pbw_plan* plan) {
  uint32_t at = (uint32_t)(plan->resume - self->code), end = plan->resume->target;
  if (!pbw_planner_require(self, self->code[end].op == PBW_OP_MOVE)) return;
  pbw_flow updated =
      pbw_follow(self, at + 1, end, (pbw_flow){plan->rows, pbw_state_new(self, NULL)});
  if (!pbw_planner_require(self, updated.rows == plan->rows)) return;
  const pbw_change* latest = pbw_state_changes(self, updated.value);
  uint32_t count = 0;
  for (const pbw_change* change = latest; change; change = change->earlier) count++;
  pbw_change* changes = pbw_planner_new(self, &self->program->arena, count, sizeof *changes);
  if (!pbw_state_accounts_for(self, latest, NULL, 0) ||
      !pbw_planner_require(self, count && count <= PBW_FOLD_MAX_CHANGES)) {
    return;
  }
  for (uint32_t i = count; i--; latest = latest->earlier) {
    changes[i] = *latest;
    changes[i].earlier = NULL;
    changes[i].map = pbw_plan_map(self, latest->rows, plan->rows);
  }
  plan->changes = changes;
  plan->change_count = count;
}

static pbw_stage_id plan_key(pbw_planner* self, const pbw_digest* digest, pbw_stage_id rows) {
  const pbw_term* key = self->slots[digest->key];
  if (!pbw_planner_require(self, key->kind == PBW_TERM_ARRAY)) return PBW_NO_STAGE;
  if (digest->kind == PBW_DIGEST_DISTINCT || digest->kind == PBW_DIGEST_GROUPS) {
    return pbw_plan_stage(
        self, (pbw_stage){PBW_STAGE_KEY, .rows = rows, .term = pbw_plan_resolve(self, key, rows)});
  }
  return pbw_planner_require(self, key->count == 1) ? pbw_plan_column(self, *key->parts, rows)
                                                    : PBW_NO_STAGE;
}

static void plan_digest(pbw_planner* self, pbw_plan* plan, pbw_flow flow) {
  const pbw_digest* digest = plan->resume->digest;
  flow = pbw_plan_spread(self, pbw_follow(self, digest->begin, digest->end, flow));
  pbw_operand_column* aggregated =
      pbw_planner_new(self, &self->program->arena, digest->aggregate_count, sizeof *aggregated);
  if (!pbw_planner_require(self, flow.rows != PBW_NO_STAGE)) return;
  plan->digested_rows = flow.rows;
  plan->digested_map = pbw_plan_map(self, flow.rows, PBW_SOURCE);
  plan->digested = pbw_plan_resolve(self, flow.value, flow.rows);
  if (digest->key) plan->key = plan_key(self, digest, flow.rows);
  for (uint32_t i = 0; i < digest->aggregate_count && !self->is_stuck; i++) {
    pbw_flow all = {flow.rows, self->slots[digest->aggregates[i].slot]};
    all = pbw_plan_spread(self, pbw_plan_each(self, all, false));
    // A count needs no values. Their stages run all the same if they can fail.
    if (digest->aggregates[i].kind != PBW_AGGREGATE_COUNT)
      aggregated[i].column = pbw_plan_column(self, all.value, all.rows);
    aggregated[i].map = pbw_plan_map(self, all.rows, flow.rows);
  }
  plan->aggregated = aggregated;
  plan->digest = digest;
}

// Gives up on the whole plan unless the results are records, at most once each.
static void plan_edit(pbw_planner* self, pbw_plan* plan, pbw_flow flow) {
  bool is_record = flow.value->kind == PBW_TERM_COLUMN && flow.value->column == PBW_SOURCE;
  pbw_planner_require(self, is_record && !self->stages.items[plan->map].may_multiply &&
                                !self->program->settings.unset_as_default);
  if (plan->resume->op != PBW_OP_YIELD) pbw_plan_deletion(self, plan, flow);
  plan->sink = PBW_SINK_EDIT;
}

static void plan_sink(pbw_planner* self, pbw_plan* plan, pbw_flow flow) {
  const pbw_instruction* resume = plan->resume;
  checkpoint before = {self->stages.count, flow};
  pbw_plan tried = *plan;
  if (resume->op == PBW_OP_DRAIN && resume->target) {
    tried.sink = PBW_SINK_FOLD;
    plan_fold(self, &tried);
  } else if (resume->op == PBW_OP_DIGEST && resume->digest) {
    tried.sink = PBW_SINK_DIGEST;
    plan_digest(self, &tried, flow);
    tried.digest_stage_count = (uint32_t)(self->stages.count - before.stage_count);
  } else {
    self->is_stuck = true;
  }
  if (keep_or_take_back(self, &before)) {
    *plan = tried;
  } else if (resume[resume->op == PBW_OP_DIGEST].op == PBW_OP_APPEND) {
    plan->sink = PBW_SINK_APPEND;
  } else if (resume->op == PBW_OP_YIELD) {
    plan->sink = PBW_SINK_YIELD;
  }
}

// The register, and the slots that the code from `resume` on may read.
static void plan_outputs(program_planner* whole, pbw_plan* plan, pbw_flow flow) {
  pbw_planner* self = &whole->base;
  uint32_t at = (uint32_t)(plan->resume - self->code);
  static const pbw_item kNull = {0};
  // These do not read the register.
  if (plan->resume->op <= PBW_OP_DRAIN) {
    pbw_stage null = {PBW_STAGE_CONSTANT, .constant = &kNull};
    flow.value = pbw_term_of(self, pbw_plan_stage(self, null), PBW_UNKNOWN_SHAPE);
  }
  plan->rows = flow.rows;
  plan->map = pbw_plan_map(self, flow.rows, PBW_SOURCE);
  plan->result = pbw_plan_resolve(self, flow.value, flow.rows);
  size_t count = 0;
  for (uint32_t slot = 0; slot < whole->slot_count; slot++)
    count += whole->is_bound[slot] &= whole->last_use[slot] >= at;
  pbw_output_slot* slots = pbw_planner_new(self, &self->program->arena, count, sizeof *slots);
  for (uint32_t slot = 0; slot < whole->slot_count && !self->is_stuck; slot++) {
    if (!whole->is_bound[slot]) continue;
    slots[plan->slot_count++] =
        (pbw_output_slot){slot, pbw_plan_resolve(self, self->slots[slot], flow.rows)};
  }
  plan->slots = slots;
}

// ---- What is needed ----

static void need(pbw_stage* stages, pbw_stage_id id, bool is_read) {
  stages[id].is_needed = true;
  stages[id].is_read |= is_read;
}

static void need_term(pbw_stage* stages, const pbw_term* term, bool is_read) {
  need(stages, term->column, is_read);
  for (uint32_t i = 0; i < term->count; i++) need_term(stages, term->parts[i], is_read);
}

static void need_for_sink(const pbw_plan* plan, pbw_stage* stages) {
  const pbw_stage_id own[] = {plan->rows, plan->map, plan->digested_rows, plan->digested_map,
                              plan->key};
  for (size_t i = 0; i < PBW_COUNT(own); i++) need(stages, own[i], true);
  need_term(stages, plan->result, plan->sink == PBW_SINK_YIELD);
  for (uint32_t i = 0; i < plan->slot_count; i++) need_term(stages, plan->slots[i].term, false);
  for (uint32_t number = 0; number < plan->change_count; number++) {
    const pbw_change* change = &plan->changes[number];
    need(stages, change->rows, true);
    need(stages, change->map, true);
    need(stages, change->operand, true);
    for (uint32_t i = 0; i < change->key_count; i++) need(stages, change->keys[i], true);
  }
  if (plan->digest) need_term(stages, plan->digested, false);
  for (uint32_t i = 0; plan->digest && i < plan->digest->aggregate_count; i++) {
    need(stages, plan->aggregated[i].column, true);
    need(stages, plan->aggregated[i].map, true);
  }
}

// The machine would meet its error or warning, whether or not it used the value.
static bool can_fail(const pbw_stage* stage) {
  static const bool kCanFail[] = {[PBW_STAGE_WHERE] = true,   [PBW_STAGE_EACH] = true,
                                  [PBW_STAGE_ENTRIES] = true, [PBW_STAGE_FIND] = true,
                                  [PBW_STAGE_FIELD] = true,   [PBW_STAGE_INDEX] = true,
                                  [PBW_STAGE_CALL] = true,    [PBW_STAGE_REDUCE] = true,
                                  [PBW_STAGE_JOIN] = true,    [PBW_STAGE_KEY] = true};
  return kCanFail[stage->kind];
}

// Returns whether the plan gains anything.
static bool finish_stages(pbw_planner* self, pbw_plan* plan, pbw_stage* stages) {
  pbw_arena* arena = &self->program->arena;
  size_t field_count = 0;
  bool drops_rows = false;
  PBW_VECTOR(pbw_stage_id) variables = {0};
  need_for_sink(plan, stages);
  for (pbw_stage* stage = stages + plan->stage_count; --stage > stages + PBW_SOURCE;) {
    if (!(stage->is_needed |= can_fail(stage))) continue;
    need(stages, stage->rows, true);
    for (size_t i = 0; i < PBW_COUNT(stage->inputs); i++) need(stages, stage->inputs[i], true);
    if (stage->term) need_term(stages, stage->term, true);
    drops_rows |= stage->kind == PBW_STAGE_WHERE || stage->kind == PBW_STAGE_FIND;
    if (stage->kind == PBW_STAGE_FIELD) {
      field_count++;
      self->lacks_memory |=
          !pbw_projection_add(stages[stage->inputs[0]].projection, arena, stage->field);
    } else if (stage->kind == PBW_STAGE_VARIABLE) {
      pbw_stage_id* added = PBW_PUSH(arena, &variables);
      self->lacks_memory |= !added;
      if (added) *added = (pbw_stage_id)(stage - stages);
    } else if (stage->kind == PBW_STAGE_SCAN &&
               pbw_planner_spend(self, stage->projection->type->field_count)) {
      self->lacks_memory |= !pbw_projection_finish(stage->projection, arena);
    }
  }
  plan->variables = variables.items;
  plan->variable_count = (uint32_t)variables.count;
  plan->helps_one = field_count >= 8;
  return plan->sink != PBW_SINK_RESUME || drops_rows || field_count >= 2;
}

// ---- Loops ----

static bool ends_plan(const pbw_instruction* at) {
  return at->op == PBW_OP_DIGEST || at->op == PBW_OP_APPEND;
}

static pbw_flow start_loop(program_planner* whole, const pbw_instruction* loop) {
  pbw_planner* self = &whole->base;
  self->is_stuck = false;
  self->state_operations = 0;
  self->stages.count = PBW_SOURCE + 1;
  if (pbw_planner_spend(self, whole->slot_count)) {
    memset((void*)self->slots, 0, whole->slot_count * sizeof(pbw_term*));
    memset(whole->is_bound, 0, whole->slot_count);
  }
  pbw_stage_id rows = PBW_SOURCE;
  if (loop->op == PBW_OP_DESCEND)
    rows = pbw_plan_stage(self, (pbw_stage){PBW_STAGE_FIND, .rows = rows, .inputs = {rows}});
  return (pbw_flow){rows, pbw_term_of(self, rows, *loop->shape)};
}

// Or NULL.
static const pbw_plan* plan_loop(program_planner* whole, const pbw_instruction* loop) {
  pbw_planner* self = &whole->base;
  pbw_flow flow = start_loop(whole, loop);
  uint32_t at = (uint32_t)(loop - self->code) + 1 + loop->count;
  if (self->is_stuck) return NULL;
  while (!ends_plan(&self->code[at])) {
    checkpoint before = {self->stages.count, flow};
    const pbw_instruction* now = &self->code[at];
    uint32_t next = pbw_follow_one(self, at, &flow);
    pbw_planner_require(self, flow.rows != PBW_NO_STAGE);
    if (!keep_or_take_back(self, &before)) {
      flow = before.flow;
      break;
    }
    if (now->op == PBW_OP_SAVE || now->op == PBW_OP_MOVE || now->op == PBW_OP_NEW_ARRAY)
      whole->is_bound[now->slot] = true;
    at = next;
  }
  pbw_plan plan = {.loop = loop, .resume = &self->code[at]};
  flow = pbw_plan_spread(self, flow);
  plan_outputs(whole, &plan, flow);
  if (self->is_stuck) return NULL;
  (self->program->settings.is_edit ? plan_edit : plan_sink)(self, &plan, flow);

  pbw_arena* arena = &self->program->arena;
  plan.stage_count = (uint32_t)self->stages.count;
  pbw_stage* stages = pbw_planner_new(self, arena, plan.stage_count, sizeof *stages);
  pbw_plan* kept = pbw_planner_new(self, arena, 1, sizeof *kept);
  if (!stages || !kept) return NULL;
  plan.stages = memcpy(stages, self->stages.items, plan.stage_count * sizeof *stages);
  bool gains = finish_stages(self, &plan, stages);
  *kept = plan;
  return gains && !self->is_stuck ? kept : NULL;
}

static bool reads_slot(const pbw_instruction* at) {
  return at->op != PBW_OP_ARGUMENT && at->op != PBW_OP_NATIVE && at->op != PBW_OP_ENTER;
}

static bool prepare(program_planner* whole) {
  pbw_planner* self = &whole->base;
  size_t count = self->program->code.count;
  for (const pbw_instruction* at = self->code; at < self->code + count; at++) {
    if (at->op == PBW_OP_ENTER) whole->slot_count = PBW_MAX(whole->slot_count, at->slot);
  }
  self->slots = PBW_NEW(&self->scratch, const pbw_term*, whole->slot_count);
  whole->last_use = PBW_NEW(&self->scratch, uint32_t, whole->slot_count);
  whole->is_bound = PBW_NEW(&self->scratch, bool, whole->slot_count);
  if (!self->slots || !whole->last_use || !whole->is_bound ||
      !pbw_arena_reserve(&self->scratch, &self->stages.items, &self->stages.capacity, 32,
                         sizeof(pbw_stage))) {
    return false;
  }
  self->stages.items[PBW_NO_STAGE] = self->stages.items[PBW_SOURCE] = (pbw_stage){0};
  for (uint32_t i = 0; i < count; i++) {
    const pbw_instruction* at = &self->code[i];
    if (!reads_slot(at)) continue;
    // A function may be called from anywhere after it.
    uint32_t* last = &whole->last_use[at->slot];
    *last = PBW_MAX(*last, at->levels_up ? UINT32_MAX : i);
  }
  return true;
}

pbw_status pbw_plan_program(pbw_program* program, pbw_error** error) {
  if (program->why_unplanned) return PBW_OK;
  program_planner whole = {.base = {.program = program,
                                    .code = program->code.items,
                                    .effort_left = kEffort,
                                    .stand_in = {.rows = PBW_SOURCE, .column = PBW_SOURCE}}};
  pbw_planner* self = &whole.base;
  pbw_arena_init(&self->scratch, &program->budget);
  self->lacks_memory = !prepare(&whole);
  // Only the machine counts what an edit matches, so the loops inside one are left to it.
  bool is_edit = program->settings.is_edit;
  for (size_t i = 0; i < (is_edit ? 1 : program->code.count) && !self->lacks_memory; i++) {
    pbw_instruction* at = &program->code.items[i];
    if (pbw_is_loop(at) && at->shape)
      *(is_edit ? &program->edit_plan : &at->plan) = plan_loop(&whole, at);
  }
  pbw_arena_free(&self->scratch);
  return self->lacks_memory ? pbw_fail_budget(error, &program->budget) : PBW_OK;
}
