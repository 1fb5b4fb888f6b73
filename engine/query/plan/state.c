// The state of a `reduce` is not known while a batch is worked out, so a plan only records what is
// to be done to it: arithmetic on it, or on the values under some keys.
#include "engine/query/plan/planner.h"

static const pbw_term* state_of(pbw_planner* self, pbw_change change) {
  pbw_change* kept = pbw_planner_new(self, &self->scratch, 1, sizeof *kept);
  if (!kept) return &self->stand_in;
  *kept = change;
  return pbw_term_new(self, (pbw_term){.kind = PBW_TERM_STATE, .change = kept});
}

static bool is_state(pbw_planner* self, const pbw_term* term) {
  return pbw_planner_require(self, term->kind == PBW_TERM_STATE);
}

// Whether it is the state or a part of it, with nothing done to that.
static bool is_place(pbw_planner* self, const pbw_term* term) {
  return is_state(self, term) &&
         pbw_planner_require(self, !term->change->fallback && !term->change->operand);
}

const pbw_term* pbw_state_new(pbw_planner* self, const pbw_change* earlier) {
  return state_of(self, (pbw_change){.earlier = earlier});
}

const pbw_term* pbw_state_as_path(pbw_planner* self, const pbw_term* state) {
  if (!is_place(self, state) || !pbw_planner_require(self, !state->change->key_count)) return state;
  return state_of(self, (pbw_change){.earlier = state->change->earlier, .is_path = true});
}

static const pbw_term* after_operation(pbw_planner* self, pbw_change change) {
  self->state_operations++;
  change.operation_count++;
  return state_of(self, change);
}

// Only scalars are worth a fold.
static pbw_stage_id scalar_column(pbw_planner* self, const pbw_term* term, pbw_stage_id rows) {
  pbw_planner_require(self, term->kind == PBW_TERM_COLUMN || term->kind == PBW_TERM_TEXT);
  pbw_planner_require(self, !term->shape.arrays && term->shape.kind < PBW_SHAPE_MESSAGE);
  return pbw_plan_column(self, term, rows);
}

// All the columns of a change are of the same rows.
static bool take_rows(pbw_planner* self, pbw_change* change, pbw_stage_id rows) {
  if (!change->rows) change->rows = rows;
  return pbw_planner_require(self, change->rows == rows);
}

const pbw_term* pbw_state_index(pbw_planner* self, pbw_flow at, const pbw_term* key) {
  if (!is_place(self, at.value)) return at.value;
  pbw_change change = *at.value->change;
  if (!take_rows(self, &change, at.rows) ||
      !pbw_planner_require(self, change.key_count < PBW_CHANGE_MAX_KEYS)) {
    return at.value;
  }
  change.keys[change.key_count++] = scalar_column(self, key, at.rows);
  return after_operation(self, change);
}

const pbw_term* pbw_state_default(pbw_planner* self, const pbw_term* state, const pbw_term* value) {
  if (!is_place(self, state)) return state;
  pbw_change change = *state->change;
  change.fallback = pbw_term_constant(self, value);
  pbw_planner_require(self, change.fallback != NULL);
  return after_operation(self, change);
}

const pbw_term* pbw_state_operate(pbw_planner* self, pbw_flow at, const pbw_builtin* builtin,
                                  const pbw_term* operand) {
  pbw_change change = *at.value->change;
  bool is_arithmetic = strchr("+-*", *builtin->name) && !builtin->name[1];
  if (!pbw_planner_require(self, is_arithmetic && !change.operand) ||
      !take_rows(self, &change, at.rows)) {
    return at.value;
  }
  change.builtin = builtin;
  change.operand = scalar_column(self, operand, at.rows);
  return after_operation(self, change);
}

const pbw_term* pbw_state_assign(pbw_planner* self, pbw_stage_id rows, const pbw_term* path,
                                 const pbw_term* value) {
  if (!is_place(self, path)) return path;
  pbw_change change = *path->change;
  if (!take_rows(self, &change, rows) || !pbw_planner_require(self, change.is_path)) return path;
  if (value->kind == PBW_TERM_STATE) {
    const pbw_change* read = value->change;
    pbw_planner_require(self, read->operand && read->rows == rows &&
                                  read->earlier == change.earlier &&
                                  memcmp(read->keys, change.keys, sizeof change.keys) == 0);
    uint32_t own_count = read->is_path ? 0 : change.operation_count;
    change = *read;
    change.operation_count += own_count;
  } else {
    change.operand = scalar_column(self, value, rows);
  }
  return pbw_state_new(self, after_operation(self, change)->change);
}

const pbw_change* pbw_state_changes(pbw_planner* self, const pbw_term* state) {
  if (!is_state(self, state)) return NULL;
  const pbw_change* change = state->change;
  bool is_whole = !change->key_count && !change->is_path;
  if (!pbw_planner_require(self, is_whole && (change->operand || !change->fallback))) return NULL;
  return change->operand ? change : change->earlier;
}

bool pbw_state_accounts_for(pbw_planner* self, const pbw_change* latest, const pbw_change* stop,
                            uint32_t count) {
  for (; latest && latest != stop; latest = latest->earlier) count += latest->operation_count;
  return pbw_planner_require(self, latest == stop && count == self->state_operations);
}

// The changes down to `stop`, on top of `base`.
static const pbw_change* rebase(pbw_planner* self, const pbw_change* latest, const pbw_change* stop,
                                const pbw_change* base) {
  const pbw_change* top = base;
  for (const pbw_change** link = &top; latest != stop; latest = latest->earlier) {
    pbw_change* copy = pbw_planner_new(self, &self->scratch, 1, sizeof *copy);
    if (!pbw_planner_require(self, latest != NULL)) return base;
    *copy = *latest;
    copy->earlier = base;
    *link = copy;
    link = &copy->earlier;
  }
  return top;
}

const pbw_term* pbw_state_join(pbw_planner* self, const pbw_term* before, const pbw_term* a,
                               const pbw_term* b) {
  const pbw_change* common = pbw_state_changes(self, before);
  const pbw_change* first = pbw_state_changes(self, a);
  // Arithmetic that began before the branches is no common part of theirs.
  if (!is_place(self, before)) return before;
  return pbw_state_new(self, rebase(self, pbw_state_changes(self, b), common, first));
}
