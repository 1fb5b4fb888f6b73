// Runs code on terms. Each construct is known by the form that engine/query/compile gives it.
#include "engine/query/plan/planner.h"

enum { kDeepest = 64 };

static const pbw_flow kNoFlow = {PBW_NO_STAGE, NULL};

static const pbw_term* constant_term(pbw_planner* self, const pbw_item* constant) {
  pbw_stage_id column = pbw_plan_stage(self, (pbw_stage){PBW_STAGE_CONSTANT, .constant = constant});
  return pbw_term_of(self, column, PBW_UNKNOWN_SHAPE);
}

static const pbw_term* fetch(pbw_planner* self, const pbw_instruction* at) {
  if (at->op == PBW_OP_CONSTANT) return constant_term(self, at->constant);
  bool is_own = at->op != PBW_OP_ARGUMENT && !at->levels_up;
  if (is_own && self->slots[at->slot]) return self->slots[at->slot];
  pbw_stage_id column = pbw_plan_stage(self, (pbw_stage){PBW_STAGE_VARIABLE, .load = at});
  return pbw_term_of(self, column, PBW_UNKNOWN_SHAPE);
}

static uint32_t after_jumps(const pbw_planner* self, uint32_t at) {
  while (self->code[at].op == PBW_OP_JUMP) at = self->code[at].target;
  return at;
}

// Where the two ways of a BRANCH, FORK or TRY meet again.
static uint32_t join_of(const pbw_planner* self, const pbw_instruction* at) {
  assert(self->code[at->target - 1].op == PBW_OP_JUMP);
  return self->code[at->target - 1].target;
}

static pbw_flow follow_rows(pbw_planner* self, uint32_t at, uint32_t end, pbw_flow flow) {
  return pbw_plan_spread(self, pbw_follow(self, at, end, flow));
}

// ---- Conditions ----

static pbw_stage_id rows_where(pbw_planner* self, pbw_flow at, bool truth) {
  if (truth && at.value->kind == PBW_TERM_COLUMN && at.value->subset && at.value->rows == at.rows)
    return at.value->subset;
  return pbw_plan_stage(self,
                        (pbw_stage){truth ? PBW_STAGE_WHERE : PBW_STAGE_UNLESS, .rows = at.rows,
                                    .inputs = {pbw_plan_column(self, at.value, at.rows)}});
}

static bool is_constant(const pbw_planner* self, const pbw_term* term, bool truth) {
  const pbw_item* constant = pbw_term_constant(self, term);
  return constant && pbw_item_is_true(constant) == truth;
}

// `a` and `b` have one result between them for each of `rows`.
static const pbw_term* choose(pbw_planner* self, pbw_stage_id rows, pbw_flow a, pbw_flow b) {
  pbw_stage stage = {
      PBW_STAGE_CHOOSE, .rows = rows,
      .inputs = {pbw_plan_map(self, a.rows, rows), pbw_plan_column(self, a.value, a.rows),
                 pbw_plan_map(self, b.rows, rows), pbw_plan_column(self, b.value, b.rows)}};
  pbw_term chosen = *pbw_term_of(self, pbw_plan_stage(self, stage),
                                 pbw_shape_either(a.value->shape, b.value->shape));
  // After `x and y`, the rows that passed both tests are there already.
  if (is_constant(self, b.value, false)) {
    if (is_constant(self, a.value, true)) chosen.subset = a.rows;
    if (a.value->kind == PBW_TERM_COLUMN && a.value->rows == a.rows && a.value->subset)
      chosen.subset = a.value->subset;
  }
  return pbw_term_new(self, chosen);
}

static uint32_t follow_branch(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  const pbw_instruction* branch = &self->code[at];
  uint32_t join = join_of(self, branch);
  const pbw_term* input = fetch(self, branch);
  pbw_flow then = {rows_where(self, *flow, true), input};
  pbw_flow otherwise = {rows_where(self, *flow, false), input};
  pbw_flow a = follow_rows(self, at + 1, join, then);
  pbw_flow b = follow_rows(self, branch->target, join, otherwise);
  if (a.rows != then.rows || b.rows != otherwise.rows) {
    *flow = pbw_plan_merge(self, flow->rows, a, b);
  } else if (a.value->kind == PBW_TERM_STATE) {
    flow->value = pbw_state_join(self, input, a.value, b.value);
  } else {
    flow->value = choose(self, flow->rows, a, b);
  }
  return join;
}

static uint32_t follow_alternative(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  const pbw_instruction* fork = &self->code[at];
  uint32_t join = join_of(self, fork);
  pbw_flow a = follow_rows(self, at + 1, fork->target - 2, *flow);
  if (!a.rows) {
    *flow = pbw_follow(self, fork->target, join, *flow);
    return join;
  }
  bool is_single = a.rows == flow->rows;
  if (a.value->kind == PBW_TERM_STATE) {
    pbw_flow b = follow_rows(self, fork->target, join, *flow);
    if (pbw_planner_require(self, is_single && b.rows == a.rows))
      flow->value = pbw_state_default(self, a.value, b.value);
    return join;
  }
  a.rows = rows_where(self, a, true);
  pbw_stage_id rest =
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_CHILDLESS, .rows = flow->rows,
                                       .inputs = {pbw_plan_map(self, a.rows, flow->rows)}});
  pbw_flow b = follow_rows(self, fork->target, join, (pbw_flow){rest, flow->value});
  bool is_filter = !self->stages.items[pbw_plan_map(self, a.rows, flow->rows)].may_multiply;
  if (is_filter && b.rows == rest) {
    flow->value = choose(self, flow->rows, a, b);
  } else {
    *flow = pbw_plan_merge(self, flow->rows, a, b);
  }
  return join;
}

// ---- Several results ----

static uint32_t follow_comma(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  uint32_t join = join_of(self, &self->code[at]);
  PBW_VECTOR(const pbw_term*) parts = {0};
  pbw_flow merged = kNoFlow;
  for (bool is_last = false; !is_last && !self->is_stuck; at = self->code[at].target) {
    const pbw_instruction* fork = &self->code[at];
    is_last = fork->op != PBW_OP_FORK ||
              after_jumps(self, join_of(self, fork)) != after_jumps(self, join);
    pbw_flow branch = follow_rows(self, at + !is_last, join, *flow);
    if (branch.rows == flow->rows) {
      const pbw_term** part = PBW_PUSH(&self->scratch, &parts);
      self->lacks_memory |= !part;
      if (pbw_planner_require(self, part != NULL)) *part = branch.value;
      if (!is_last) continue;
      branch = kNoFlow;
    }
    pbw_flow before = kNoFlow;
    if (parts.count) {
      before = (pbw_flow){flow->rows, pbw_term_with_parts(self, PBW_TERM_SEVERAL, flow->rows,
                                                          parts.items, (uint32_t)parts.count)};
    }
    parts.count = 0;
    if (merged.rows || branch.rows) before = pbw_plan_spread(self, before);
    merged =
        pbw_plan_merge(self, flow->rows, pbw_plan_merge(self, flow->rows, merged, before), branch);
  }
  *flow = merged;
  return join;
}

static uint32_t follow_first(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  uint32_t cut = self->code[at].target;
  pbw_flow all = follow_rows(self, at + 1, cut, *flow);
  if (all.rows && all.rows != flow->rows) {
    all.rows =
        pbw_plan_stage(self, (pbw_stage){PBW_STAGE_FIRST, .rows = all.rows,
                                         .inputs = {pbw_plan_map(self, all.rows, flow->rows)}});
  }
  *flow = all;
  return cut + 1;
}

static uint32_t follow_mark(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  const pbw_instruction *mark = &self->code[at], *choice = mark + 1;
  if (mark->target) return follow_first(self, at, flow);
  bool has_choice = choice->op == PBW_OP_FORK || choice->op == PBW_OP_TRY;
  const pbw_instruction* end = has_choice ? &self->code[choice->target - 2] : mark;
  if (end->op == PBW_OP_ALTERNATIVE && end->slot == mark->slot)
    return follow_alternative(self, at + 1, flow);
  if (!pbw_planner_require(self, end->op == PBW_OP_TRY_END && end->slot == mark->slot)) return at;
  // A batch gives up at an error, so it never needs the handler.
  *flow = pbw_follow(self, at + 2, choice->target - 2, *flow);
  return join_of(self, choice);
}

// ---- Arrays, objects and folds ----

// Leaves the array in its slot.
static uint32_t follow_collecting(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  const pbw_instruction* after = &self->code[at + 1];
  uint32_t end = after->op == PBW_OP_AFTER ? after->target : at + 1;
  pbw_flow all = kNoFlow;
  if (self->code[end].op == PBW_OP_ORDER) {
    // Paths, between a LOCATE and a PATH.
    all = (pbw_flow){flow->rows, pbw_state_as_path(self, flow->value)};
    all = pbw_follow(self, at + 3, end - 2, all);
  } else if (end > at + 1) {
    all = pbw_follow(self, at + 2, end - 1, *flow);
  }
  const pbw_term* array;
  if (all.rows && all.rows != flow->rows) {
    all = pbw_plan_spread(self, all);
    pbw_term collected = *pbw_term_with_parts(self, PBW_TERM_COLLECTED, flow->rows, &all.value, 1);
    collected.subset = all.rows;
    collected.shape = pbw_shape_array(all.value->shape);
    array = pbw_term_new(self, collected);
  } else if (all.rows && all.value->kind == PBW_TERM_SEVERAL) {
    array =
        pbw_term_with_parts(self, PBW_TERM_ARRAY, flow->rows, all.value->parts, all.value->count);
  } else {
    array = pbw_term_with_parts(self, PBW_TERM_ARRAY, flow->rows, &all.value, all.rows != 0);
  }
  self->slots[self->code[at].slot] = array;
  return end;
}

// `PATHS |= f`, from the instruction after the paths are collected.
static uint32_t follow_update(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  enum { kFetch = 8, kAfterEmpty = 7, kTail = 5 };
  const pbw_instruction* order = &self->code[at];
  const pbw_term* paths = self->slots[order->slot];
  if (!pbw_planner_require(self, paths && paths->kind == PBW_TERM_ARRAY && paths->count == 1))
    return at;
  assert(order[kFetch].op == PBW_OP_FETCH && order[kAfterEmpty].op == PBW_OP_AFTER);
  uint32_t cut = order[kAfterEmpty].target - 3;
  pbw_flow updated = follow_rows(self, at + kFetch + 1, cut, (pbw_flow){flow->rows, *paths->parts});
  if (pbw_planner_require(self, updated.rows == flow->rows))
    flow->value = pbw_state_assign(self, flow->rows, *paths->parts, updated.value);
  return order[2].target + kTail;
}

static uint32_t follow_reduce(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  uint32_t end = self->code[at].target;
  const pbw_instruction* store = &self->code[end - 2];
  if (!pbw_planner_require(self, store->op == PBW_OP_MOVE && store->target)) return at;
  const pbw_term* first = self->slots[store->slot];
  pbw_flow source = follow_rows(self, at + 1, store->target, *flow);
  if (!pbw_planner_require(self, first && source.rows)) return at;
  bool is_nested = first->kind == PBW_TERM_STATE;
  const pbw_change* before = is_nested ? pbw_state_changes(self, first) : NULL;
  uint32_t operations = self->state_operations;
  source.value = pbw_state_new(self, before);
  pbw_flow updated = follow_rows(self, store->target + 1, end - 2, source);
  if (!pbw_planner_require(self, updated.rows == source.rows)) return at;
  // With more than one, their order would depend on the rows.
  const pbw_change* change = pbw_state_changes(self, updated.value);
  if (!pbw_planner_require(self, change && change->earlier == before) ||
      !pbw_state_accounts_for(self, change, before, operations)) {
    return at;
  }
  if (is_nested) {
    flow->value = pbw_state_new(self, change);
  } else if (pbw_planner_require(self,
                                 !change->key_count && !change->fallback && change->builtin)) {
    pbw_stage stage = {PBW_STAGE_REDUCE, .rows = flow->rows, .builtin = change->builtin,
                       .inputs = {pbw_plan_map(self, change->rows, flow->rows), change->operand,
                                  pbw_plan_column(self, first, flow->rows)}};
    flow->value = pbw_term_of(self, pbw_plan_stage(self, stage), PBW_UNKNOWN_SHAPE);
    self->state_operations = operations;
  }
  return end + 1;
}

static const pbw_term* follow_object(pbw_planner* self, const pbw_instruction* at,
                                     pbw_stage_id rows) {
  const pbw_term** parts = pbw_planner_new(self, &self->scratch, at->count, sizeof(pbw_term*));
  uint32_t count = 0;
  for (uint32_t i = 0; i < at->count && pbw_planner_spend(self, count / 8); i += 2) {
    const pbw_term* key = fetch(self, at + 1 + i);
    const pbw_item* name = pbw_term_constant(self, key);
    pbw_planner_require(self, name && name->view.kind == PBW_KIND_STRING);
    uint32_t place = 0;
    while (place < count && parts[place]->column != key->column) place += 2;
    count = PBW_MAX(count, place + 2);
    parts[place] = key;
    parts[place + 1] = fetch(self, at + 2 + i);
  }
  return pbw_term_with_parts(self, PBW_TERM_OBJECT, rows, parts, count);
}

static const pbw_term* follow_call(pbw_planner* self, const pbw_instruction* at, pbw_flow flow) {
  const pbw_term* arguments[] = {flow.value, flow.value, flow.value};
  for (uint32_t i = 0; i < at->count; i++) arguments[i] = fetch(self, at + 1 + i);
  return pbw_plan_call(self, flow, at->builtin, arguments, at->count);
}

static pbw_flow follow_find(pbw_planner* self, const pbw_instruction* at, pbw_flow flow) {
  if (!pbw_planner_require(self, at->shape != NULL)) return flow;
  const pbw_type* goal = at->shape->of;
  if (!pbw_planner_spend(self, goal->schema->type_count)) return flow;
  pbw_stage find = {
      PBW_STAGE_FIND, .rows = flow.rows, .inputs = {pbw_plan_column(self, flow.value, flow.rows)},
      .routes = pbw_routes_new(&self->program->arena, goal, self->program->settings.use_hints)};
  self->lacks_memory |= !find.routes;
  pbw_planner_require(self, find.routes != NULL);
  pbw_stage_id rows = pbw_plan_stage(self, find);
  return (pbw_flow){rows, pbw_term_of(self, rows, *at->shape)};
}

// ---- Any instruction ----

uint32_t pbw_follow_one(pbw_planner* self, uint32_t at, pbw_flow* flow) {
  const pbw_instruction* now = &self->code[at];
  if (now->op == PBW_OP_JUMP) return now->target;
  // Inside a plan an array is made whole, so it needs no digest.
  if (now->op == PBW_OP_SHORTCUT) return now->target;
  if (now->op == PBW_OP_DIGEST) return at + 1;
  *flow = pbw_plan_spread(self, *flow);
  if (!pbw_planner_spend(self, 8)) return at;
  switch (now->op) {
    case PBW_OP_DRAIN:
      // That of a loop which began outside this one is the machine's.
      if (pbw_planner_require(self, self->slots[now->slot] && !now->target))
        flow->value = self->slots[now->slot];
      break;
    case PBW_OP_CONSTANT:
    case PBW_OP_ARGUMENT:
    case PBW_OP_LOAD:
    case PBW_OP_TAKE:
      flow->value = fetch(self, now);
      break;
    case PBW_OP_SAVE:
    case PBW_OP_MOVE:
      if (pbw_planner_require(self, !now->target)) self->slots[now->slot] = flow->value;
      break;
    case PBW_OP_FIELD:
      flow->value =
          pbw_plan_index(self, *flow, constant_term(self, now->constant), now->is_optional);
      break;
    case PBW_OP_INDEX:
      flow->value = pbw_plan_index(self, *flow, fetch(self, now + 1), now->is_optional);
      break;
    case PBW_OP_ITERATE:
      *flow = pbw_plan_each(self, *flow, now->is_optional);
      break;
    case PBW_OP_DESCEND:
      *flow = follow_find(self, now, *flow);
      break;
    case PBW_OP_NATIVE:
      flow->value = follow_call(self, now, *flow);
      break;
    case PBW_OP_OBJECT:
      flow->value = follow_object(self, now, flow->rows);
      break;
    case PBW_OP_BACKTRACK:
      *flow = kNoFlow;
      break;
    case PBW_OP_BRANCH:
      return follow_branch(self, at, flow);
    case PBW_OP_FORK:
      return follow_comma(self, at, flow);
    case PBW_OP_MARK:
      return follow_mark(self, at, flow);
    case PBW_OP_NEW_ARRAY:
      return follow_collecting(self, at, flow);
    case PBW_OP_AFTER:
      return follow_reduce(self, at, flow);
    case PBW_OP_ORDER:
      if (now[1].op == PBW_OP_NEW_ARRAY) return follow_update(self, at, flow);
      break;
    default:
      self->is_stuck = true;
  }
  return at + 1 + now->count;
}

pbw_flow pbw_follow(pbw_planner* self, uint32_t at, uint32_t end, pbw_flow flow) {
  pbw_planner_require(self, ++self->depth <= kDeepest);
  end = after_jumps(self, end);
  while (flow.rows && !self->is_stuck && (at = after_jumps(self, at)) != end)
    at = pbw_follow_one(self, at, &flow);
  self->depth--;
  return self->is_stuck ? (pbw_flow){PBW_SOURCE, &self->stand_in} : flow;
}
