// The stages that terms need.
#include "engine/query/plan/planner.h"

enum { kMostStages = 4096 };
_Static_assert(PBW_PROJECTION_MAX - kMostStages >= 0, "each stage may read a field of one scan");

bool pbw_planner_require(pbw_planner* self, bool condition) {
  self->is_stuck |= !condition;
  return !self->is_stuck;
}

bool pbw_planner_spend(pbw_planner* self, size_t effort) {
  self->effort_left -= PBW_MIN(effort, self->effort_left);
  return pbw_planner_require(self, self->effort_left > 0);
}

void* pbw_planner_new(pbw_planner* self, pbw_arena* arena, size_t count, size_t size) {
  if (!pbw_planner_spend(self, count * size)) return NULL;
  void* memory = pbw_arena_array(arena, count + !count, size);
  self->lacks_memory |= !memory;
  return pbw_planner_require(self, memory != NULL) ? memory : NULL;
}

static const pbw_stage* stage_at(const pbw_planner* self, pbw_stage_id id) {
  return &self->stages.items[id];
}

static bool is_same_stage(const pbw_stage* a, const pbw_stage* b) {
  if (a->kind != b->kind || a->rows != b->rows || a->is_optional != b->is_optional ||
      a->term != b->term || memcmp(a->inputs, b->inputs, sizeof a->inputs) != 0) {
    return false;
  }
  if (a->kind == PBW_STAGE_SCAN) return a->projection->type == b->projection->type;
  if (a->kind == PBW_STAGE_CONSTANT && a->constant->view.kind == PBW_KIND_STRING &&
      b->constant->view.kind == PBW_KIND_STRING) {
    return pbw_bytes_equal(pbw_item_bytes(a->constant), pbw_item_bytes(b->constant));
  }
  return a->subject == b->subject;
}

pbw_stage_id pbw_plan_stage(pbw_planner* self, pbw_stage stage) {
  size_t count = self->stages.count;
  if (!pbw_planner_spend(self, count / 8) || !pbw_planner_require(self, count < kMostStages))
    return PBW_SOURCE;
  // Rows that are made twice stay apart, since each branch is known by its own.
  for (size_t i = count; !pbw_stage_makes_rows(&stage) && --i > PBW_SOURCE;) {
    if (is_same_stage(&stage, &self->stages.items[i])) return (pbw_stage_id)i;
  }
  pbw_stage* added = PBW_PUSH(&self->scratch, &self->stages);
  self->lacks_memory |= !added;
  if (!pbw_planner_require(self, added != NULL)) return PBW_SOURCE;
  *added = stage;
  added->may_multiply |= stage.kind >= PBW_STAGE_EACH && stage.kind <= PBW_STAGE_MERGE;
  if (stage.kind == PBW_STAGE_CALL) pbw_choose_kernel(added);
  return (pbw_stage_id)count;
}

pbw_stage_id pbw_plan_map(pbw_planner* self, pbw_stage_id rows, pbw_stage_id ancestor) {
  pbw_stage_id map = PBW_NO_STAGE;
  for (pbw_stage_id at = rows; at != ancestor; at = stage_at(self, at)->rows) {
    if (!pbw_planner_require(self, at > PBW_SOURCE)) break;
    pbw_stage both = {PBW_STAGE_ANCESTORS, .rows = rows, .inputs = {map, at}};
    both.may_multiply = stage_at(self, map)->may_multiply || stage_at(self, at)->may_multiply;
    map = map ? pbw_plan_stage(self, both) : at;
  }
  return map;
}

// ---- Terms ----

const pbw_term* pbw_term_new(pbw_planner* self, pbw_term term) {
  pbw_term* made = pbw_planner_new(self, &self->program->arena, 1, sizeof *made);
  if (!made) return &self->stand_in;
  *made = term;
  return made;
}

const pbw_term* pbw_term_of(pbw_planner* self, pbw_stage_id column, pbw_shape shape) {
  const pbw_stage* stage = stage_at(self, column);
  pbw_stage_id rows = pbw_stage_makes_rows(stage) ? column : stage->rows;
  return pbw_term_new(self, (pbw_term){.rows = rows, .column = column, .shape = shape});
}

const pbw_term* pbw_term_with_parts(pbw_planner* self, pbw_term_kind kind, pbw_stage_id rows,
                                    const pbw_term* const* parts, uint32_t count) {
  pbw_term term = {.kind = kind, .rows = rows, .count = count};
  term.parts = pbw_planner_new(self, &self->program->arena, count, sizeof(pbw_term*));
  for (uint32_t i = 0; term.parts && i < count; i++) {
    term.parts[i] = parts[i];
    term.depth = PBW_MAX(term.depth, parts[i]->depth + 1);
  }
  pbw_planner_require(self, term.depth <= PBW_TERM_MAX_DEPTH);
  return pbw_term_new(self, term);
}

const pbw_item* pbw_term_constant(const pbw_planner* self, const pbw_term* term) {
  const pbw_stage* stage = stage_at(self, term->column);
  return term->kind == PBW_TERM_COLUMN && stage->kind == PBW_STAGE_CONSTANT ? stage->constant
                                                                            : NULL;
}

static bool is_constant_text(const pbw_planner* self, const pbw_term* term) {
  const pbw_item* constant = pbw_term_constant(self, term);
  return constant && constant->view.kind == PBW_KIND_STRING;
}

// A term with the same parts, each resolved.
static const pbw_term* resolve_parts(pbw_planner* self, const pbw_term* term, pbw_stage_id rows) {
  const pbw_term* copy = pbw_term_with_parts(self, term->kind, rows, term->parts, term->count);
  for (uint32_t i = 0; i < copy->count && !self->is_stuck; i++)
    copy->parts[i] = pbw_plan_resolve(self, term->parts[i], rows);
  return copy;
}

const pbw_term* pbw_plan_resolve(pbw_planner* self, const pbw_term* term, pbw_stage_id rows) {
  if (term->kind == PBW_TERM_ARRAY || term->kind == PBW_TERM_OBJECT)
    return resolve_parts(self, term, rows);
  return pbw_term_of(self, pbw_plan_column(self, term, rows), term->shape);
}

// A stage over the values that an array has collected.
static pbw_stage_id plan_over(pbw_planner* self, pbw_stage_kind kind, const pbw_term* collected) {
  pbw_stage stage = {kind, .rows = collected->rows};
  stage.inputs[0] = pbw_plan_map(self, collected->subset, collected->rows);
  // Even a count needs them, since they might fail.
  stage.inputs[1] = pbw_plan_column(self, collected->parts[0], collected->subset);
  return pbw_plan_stage(self, stage);
}

pbw_stage_id pbw_plan_column(pbw_planner* self, const pbw_term* term, pbw_stage_id rows) {
  if (!pbw_planner_require(self, term->kind != PBW_TERM_STATE && term->kind != PBW_TERM_SEVERAL))
    return PBW_SOURCE;
  if (term->kind != PBW_TERM_COLUMN && term->kind != PBW_TERM_COLLECTED) {
    pbw_stage_kind kind = term->kind == PBW_TERM_TEXT ? PBW_STAGE_JOIN : PBW_STAGE_BUILD;
    return pbw_plan_stage(self,
                          (pbw_stage){kind, .rows = rows, .term = resolve_parts(self, term, rows)});
  }
  pbw_stage_id column =
      term->kind == PBW_TERM_COLUMN ? term->column : plan_over(self, PBW_STAGE_COLLECT, term);
  if (term->rows == rows || term->rows == PBW_NO_STAGE) return column;
  pbw_stage_id map = pbw_plan_map(self, rows, term->rows);
  return pbw_plan_stage(self, (pbw_stage){PBW_STAGE_GATHER, .rows = rows, .inputs = {column, map}});
}

// ---- Operations ----

// All the fields of one column share one scan, in that column's own rows.
static pbw_stage_id plan_field(pbw_planner* self, pbw_flow at, const pbw_field* field,
                               pbw_stage_id name) {
  pbw_projection* projection = pbw_planner_new(self, &self->program->arena, 1, sizeof *projection);
  if (!projection) return PBW_SOURCE;
  projection->type = at.value->shape.of;
  pbw_stage_id scan =
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_SCAN, .rows = at.value->rows,
                                       .inputs = {at.value->column}, .projection = projection});
  pbw_stage_id map = pbw_plan_map(self, at.rows, at.value->rows);
  return pbw_plan_stage(self, (pbw_stage){PBW_STAGE_FIELD, .rows = at.rows,
                                          .inputs = {scan, map, name}, .field = field});
}

// The part that a constant key selects, or NULL.
static const pbw_term* part_of(const pbw_planner* self, const pbw_term* whole,
                               const pbw_view* key) {
  if (whole->kind == PBW_TERM_ARRAY && key->kind == PBW_KIND_INT)
    return key->unsigned_integer < whole->count ? whole->parts[key->integer] : NULL;
  if (whole->kind != PBW_TERM_OBJECT || key->kind != PBW_KIND_STRING) return NULL;
  for (uint32_t i = 0; i < whole->count; i += 2) {
    const pbw_item* name = pbw_term_constant(self, whole->parts[i]);
    if (pbw_bytes_equal(pbw_item_bytes(name), pbw_view_bytes(key))) return whole->parts[i + 1];
  }
  return NULL;
}

const pbw_term* pbw_plan_index(pbw_planner* self, pbw_flow at, const pbw_term* key,
                               bool is_optional) {
  if (at.value->kind == PBW_TERM_STATE)
    return pbw_planner_require(self, !is_optional) ? pbw_state_index(self, at, key) : key;
  const pbw_item* constant = pbw_term_constant(self, key);
  const pbw_term* part = constant ? part_of(self, at.value, &constant->view) : NULL;
  if (part) return part;
  pbw_shape shape = at.value->shape;
  pbw_stage_id key_column = pbw_plan_column(self, key, at.rows);
  if (shape.kind == PBW_SHAPE_MESSAGE && !shape.arrays && is_constant_text(self, key)) {
    const pbw_type* type = shape.of;
    const pbw_field* field = pbw_field_named(type, pbw_item_bytes(constant));
    if (field && !type->is_message_set && at.value->kind == PBW_TERM_COLUMN && at.value->rows) {
      return pbw_term_of(self, plan_field(self, at, field, key_column),
                         pbw_shape_of_field(self->program, field));
    }
  }
  pbw_stage index = {PBW_STAGE_INDEX, .is_optional = is_optional, .rows = at.rows,
                     .inputs = {pbw_plan_column(self, at.value, at.rows), key_column}};
  bool is_slice = key->kind == PBW_TERM_OBJECT;
  return pbw_term_of(self, pbw_plan_stage(self, index),
                     is_slice ? shape : pbw_shape_element(self->program, shape));
}

static bool is_named(const pbw_builtin* builtin, const char* name) {
  return strcmp(builtin->name, name) == 0;
}

static bool is_always_text(const pbw_planner* self, const pbw_term* term) {
  const pbw_stage* stage = stage_at(self, term->column);
  return term->kind == PBW_TERM_TEXT || is_constant_text(self, term) ||
         (stage->kind == PBW_STAGE_CALL && is_named(stage->builtin, "@text"));
}

// Interpolation adds one string after another, which is one join.
static const pbw_term* plan_text(pbw_planner* self, pbw_flow at, const pbw_term* more) {
  bool is_longer = at.value->kind == PBW_TERM_TEXT;
  uint32_t count = is_longer ? at.value->count : 1;
  const pbw_term** parts = pbw_planner_new(self, &self->scratch, count + 1, sizeof(pbw_term*));
  if (!parts) return more;
  for (uint32_t i = 0; i < count; i++) parts[i] = is_longer ? at.value->parts[i] : at.value;
  parts[count] = more;
  return pbw_term_with_parts(self, PBW_TERM_TEXT, at.rows, parts, count + 1);
}

static const pbw_term* plan_entries(pbw_planner* self, pbw_flow at) {
  static const pbw_item kNames[] = {
      {.view = {.kind = PBW_KIND_STRING, .data = "key", .size = 3}},
      {.view = {.kind = PBW_KIND_STRING, .data = "value", .size = 5}}};
  pbw_stage_id rows =
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_ENTRIES, .rows = at.rows,
                                       .inputs = {pbw_plan_column(self, at.value, at.rows)}});
  pbw_stage_id columns[] = {
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_CONSTANT, .constant = &kNames[0]}),
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_KEYS, .rows = rows, .inputs = {rows}}),
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_CONSTANT, .constant = &kNames[1]}), rows};
  const pbw_term* parts[4];
  for (size_t i = 0; i < 4; i++) {
    parts[i] =
        pbw_term_of(self, columns[i],
                    i == 3 ? pbw_shape_element(self->program, at.value->shape) : PBW_UNKNOWN_SHAPE);
  }
  const pbw_term* entry = pbw_term_with_parts(self, PBW_TERM_OBJECT, rows, parts, 4);
  pbw_term entries = *pbw_term_with_parts(self, PBW_TERM_COLLECTED, at.rows, &entry, 1);
  entries.subset = rows;
  return pbw_term_new(self, entries);
}

const pbw_term* pbw_plan_call(pbw_planner* self, pbw_flow at, const pbw_builtin* builtin,
                              const pbw_term* const* arguments, uint32_t count) {
  const pbw_term* input = at.value;
  if (!pbw_planner_require(self, !builtin->effect && !builtin->needs_file)) return input;
  if (input->kind == PBW_TERM_STATE) {
    bool assigns = is_named(builtin, "=") && arguments[1]->kind == PBW_TERM_ARRAY;
    if (assigns && arguments[1]->count == 1)
      return pbw_state_assign(self, at.rows, arguments[1]->parts[0], arguments[0]);
    return pbw_planner_require(self, count == 1) ? pbw_state_operate(self, at, builtin, *arguments)
                                                 : input;
  }
  if (is_named(builtin, "+") && is_always_text(self, input) && is_always_text(self, *arguments))
    return plan_text(self, at, *arguments);
  if (is_named(builtin, "to_entries") && input->shape.kind == PBW_SHAPE_MAP && !input->shape.arrays)
    return plan_entries(self, at);
  if (is_named(builtin, "length") && input->kind == PBW_TERM_COLLECTED)
    return pbw_term_of(self, plan_over(self, PBW_STAGE_COUNT, input), PBW_UNKNOWN_SHAPE);
  pbw_stage stage = {PBW_STAGE_CALL, .rows = at.rows, .builtin = builtin};
  if (input->kind == PBW_TERM_ARRAY && pbw_builtin_joins(builtin) &&
      (!count || is_constant_text(self, *arguments))) {
    stage.kind = PBW_STAGE_JOIN;
    stage.inputs[0] = count ? (*arguments)->column : PBW_NO_STAGE;
    stage.term = pbw_term_with_parts(self, PBW_TERM_ARRAY, at.rows, input->parts, input->count);
    for (uint32_t i = 0; i < stage.term->count; i++) {
      pbw_stage_id cell = pbw_plan_column(self, input->parts[i], at.rows);
      stage.term->parts[i] = pbw_term_of(self, cell, PBW_UNKNOWN_SHAPE);
    }
  } else {
    for (uint32_t i = 0; i <= count; i++)
      stage.inputs[i] = pbw_plan_column(self, i ? arguments[i - 1] : input, at.rows);
  }
  return pbw_term_of(self, pbw_plan_stage(self, stage),
                     pbw_shape_given(self->program, builtin, input->shape));
}

pbw_flow pbw_plan_each(pbw_planner* self, pbw_flow at, bool is_optional) {
  const pbw_term* container = at.value;
  if (container->kind == PBW_TERM_COLLECTED && container->rows == at.rows)
    return (pbw_flow){container->subset, container->parts[0]};
  if (container->kind == PBW_TERM_ARRAY && container->count) {
    return (pbw_flow){at.rows, pbw_term_with_parts(self, PBW_TERM_SEVERAL, at.rows,
                                                   container->parts, container->count)};
  }
  pbw_stage_id rows =
      pbw_plan_stage(self, (pbw_stage){PBW_STAGE_EACH, .is_optional = is_optional, .rows = at.rows,
                                       .inputs = {pbw_plan_column(self, container, at.rows)}});
  return (pbw_flow){rows,
                    pbw_term_of(self, rows, pbw_shape_element(self->program, container->shape))};
}

pbw_flow pbw_plan_merge(pbw_planner* self, pbw_stage_id rows, pbw_flow a, pbw_flow b) {
  if (!a.rows || !b.rows) return a.rows ? a : b;
  pbw_stage_id merged = pbw_plan_stage(
      self,
      (pbw_stage){
          PBW_STAGE_MERGE, .rows = rows,
          .inputs = {pbw_plan_map(self, a.rows, rows), pbw_plan_column(self, a.value, a.rows),
                     pbw_plan_map(self, b.rows, rows), pbw_plan_column(self, b.value, b.rows)}});
  return (pbw_flow){merged,
                    pbw_term_of(self, merged, pbw_shape_either(a.value->shape, b.value->shape))};
}

// In halves, so that each value is copied only a few times.
static pbw_flow spread(pbw_planner* self, pbw_stage_id rows, const pbw_term* const* parts,
                       uint32_t count) {
  if (count == 1) return (pbw_flow){rows, *parts};
  pbw_flow first = spread(self, rows, parts, count / 2);
  return pbw_plan_merge(self, rows, first,
                        spread(self, rows, parts + count / 2, count - count / 2));
}

pbw_flow pbw_plan_spread(pbw_planner* self, pbw_flow at) {
  if (!at.rows || at.value->kind != PBW_TERM_SEVERAL) return at;
  return spread(self, at.rows, at.value->parts, at.value->count);
}
