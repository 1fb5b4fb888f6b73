// `del` of constant paths, at the end of an edit. Each path is read as fields, which meets any
// fault that the machine would, and tells for each record what there is to delete.
#include "engine/query/plan/planner.h"

typedef struct deletions {
  pbw_planner* planner;
  pbw_flow root;
  pbw_deletion* items;
  uint32_t count;
} deletions;

// Whether its records can be dropped or rewritten without a look at any others.
static bool is_independent(const pbw_field* field, bool is_leaf) {
  if (field->oneof || field->checks_enum || PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_GROUP)
    return false;
  return is_leaf ? !field->is_required : field->kind == PBW_KIND_MESSAGE;
}

// Adds the field that a column holds, after those above it. Returns its number from 1.
static uint32_t add_path(deletions* self, pbw_stage_id column, bool is_leaf) {
  pbw_planner* planner = self->planner;
  const pbw_stage* stage = &planner->stages.items[column];
  if (column == self->root.value->column && !is_leaf) return 0;
  if (!pbw_planner_require(planner,
                           stage->kind == PBW_STAGE_FIELD && is_independent(stage->field, is_leaf)))
    return 0;
  uint32_t parent = add_path(self, planner->stages.items[stage->inputs[0]].inputs[0], false);
  for (uint32_t i = 0; i < self->count; i++) {
    const pbw_deletion* known = &self->items[i];
    if (known->parent != parent || known->field != stage->field) continue;
    pbw_planner_require(planner, !is_leaf && !known->is_leaf);
    return i + 1;
  }
  if (!pbw_planner_require(planner, self->count < PBW_EDIT_MAX_FIELDS)) return 0;
  self->items[self->count++] = (pbw_deletion){stage->field, column, parent, is_leaf};
  return self->count;
}

// Where the code of such a `del` ends, or 0.
static uint32_t end_of_deletion(const pbw_instruction* code, uint32_t at) {
  enum { kPathStart = 3, kCall = 3 };
  if (code[at].op != PBW_OP_NEW_ARRAY || code[at + 1].op != PBW_OP_AFTER ||
      code[at + 2].op != PBW_OP_LOCATE)
    return 0;
  uint32_t drain = code[at + 1].target;
  const pbw_instruction* path = &code[drain - 2];
  for (const pbw_instruction* step = code + at + kPathStart; step < path; step++) {
    if (step->op != PBW_OP_FIELD && step->op != PBW_OP_FORK && step->op != PBW_OP_JUMP) return 0;
  }
  // Only `del` leaves out the paths of unset fields.
  return path->op == PBW_OP_PATH && path->is_optional ? drain + kCall + 2 : 0;
}

void pbw_plan_deletion(pbw_planner* self, pbw_plan* plan, pbw_flow flow) {
  uint32_t at = (uint32_t)(plan->resume - self->code), end = end_of_deletion(self->code, at);
  while (end && self->code[end].op == PBW_OP_JUMP) end = self->code[end].target;
  if (!pbw_planner_require(self, end && self->code[end].op == PBW_OP_YIELD)) return;
  pbw_flow paths = pbw_follow(self, at + 3, self->code[at + 1].target - 2, flow);
  deletions all = {
      self, flow,
      pbw_planner_new(self, &self->program->arena, PBW_EDIT_MAX_FIELDS, sizeof(pbw_deletion)), 0};
  if (!pbw_planner_require(self, paths.rows == flow.rows)) return;
  bool are_several = paths.value->kind == PBW_TERM_SEVERAL;
  for (uint32_t i = 0; i < (are_several ? paths.value->count : 1); i++) {
    const pbw_term* leaf = are_several ? paths.value->parts[i] : paths.value;
    if (pbw_planner_require(self, leaf->kind == PBW_TERM_COLUMN))
      add_path(&all, leaf->column, true);
  }
  plan->deletions = all.items;
  plan->deletion_count = all.count;
}
