// A batch is bounded in memory, steps and rows. So little work is lost when it gives up, and a long
// list falls to its own loop.
#include "engine/query/plan/batch.h"

// Both bound the work that is lost when a batch gives up.
enum { kMostMemory = 16 << 20, kMostSteps = 1 << 22 };

// A warning shows in the runtime's `warned`. The machine will give it.
static void ignore_warning(void* context, const pbw_error* warning) {
  (void)context, (void)warning;
}

bool pbw_batch_init(pbw_batch* batch, const pbw_plan* plan, const pbw_query_settings* settings,
                    const pbw_surroundings* around) {
  *batch = (pbw_batch){.plan = plan, .around = around, .settings = *settings};
  // The levels of a term are not counted when its parts are visited.
  batch->settings.limits.max_depth -= PBW_TERM_MAX_DEPTH;
  batch->settings.limits.max_memory = kMostMemory;
  pbw_runtime_init(&batch->runtime, &batch->settings, NULL);
  batch->runtime.warnings.report = ignore_warning;
  pbw_out_init_memory(&batch->text, &batch->runtime.budget);
  batch->columns = PBW_NEW(&batch->runtime.arena, pbw_column, plan->stage_count);
  return batch->columns != NULL;
}

void pbw_batch_clear(pbw_batch* batch) {
  while (batch->held.count) pbw_cell_release(batch->held.items[--batch->held.count]);
  pbw_item_release(&batch->runtime.raised);
  batch->runtime.is_raised = false;
}

static void free_storage(pbw_batch* batch, pbw_storage* storage) {
  pbw_budget_free(&batch->runtime.budget, storage->data, storage->capacity);
  *storage = (pbw_storage){0};
}

static void free_columns(pbw_batch* batch) {
  for (uint32_t i = 0; batch->columns && i < batch->plan->stage_count; i++) {
    free_storage(batch, &batch->columns[i].value_storage);
    free_storage(batch, &batch->columns[i].map_storage);
    free_storage(batch, &batch->columns[i].extra);
  }
  pbw_out_free(&batch->text);
}

void pbw_batch_free(pbw_batch* batch) {
  pbw_batch_clear(batch);
  free_columns(batch);
  pbw_budget_free(&batch->runtime.budget, (void*)batch->held.items,
                  batch->held.capacity * sizeof(pbw_cell*));
  pbw_patterns_free(&batch->runtime);
  pbw_runtime_free(&batch->runtime);
}

// ---- Values ----

void* pbw_batch_reserve(pbw_batch* batch, pbw_storage* storage, size_t count, size_t size) {
  bool has_room = count * size < storage->capacity ||
                  pbw_budget_reserve(&batch->runtime.budget, &storage->data, &storage->capacity,
                                     count * size + 1, 1);
  return has_room ? storage->data : NULL;
}

pbw_status pbw_rows_reserve(pbw_batch* batch, pbw_column* rows, size_t more) {
  if (rows->count > PBW_BATCH_MAX_ROWS) return PBW_GIVE_UP;
  size_t count = rows->count + more;
  rows->values = pbw_batch_reserve(batch, &rows->value_storage, count, sizeof(pbw_view));
  rows->map = pbw_batch_reserve(batch, &rows->map_storage, count, sizeof(uint32_t));
  return rows->values && rows->map ? PBW_OK : PBW_GIVE_UP;
}

// Whether the view means the same without its cell, and the machine can tell what it lies in.
static bool is_portable(const pbw_batch* batch, const pbw_view* value) {
  if (value->kind < PBW_KIND_MESSAGE) return !(value->flags & PBW_ITEM_REPAIRED);
  if (value->kind >= PBW_ITEM_ARRAY) return value->kind <= PBW_ITEM_OBJECT;
  return pbw_view_span_count(value) == 1 &&
         (!value->size || pbw_lies_in(batch->input.bytes, value));
}

pbw_status pbw_batch_adopt(pbw_batch* batch, pbw_item* item, pbw_view* value) {
  PBW_HELD held = pbw_item_take(item);
  if (!is_portable(batch, &held.view)) return PBW_GIVE_UP;
  *value = held.view;
  if (value->kind >= PBW_ITEM_ARRAY) value->tree = held.cell;
  if (!held.cell || value->kind < PBW_KIND_STRING) return PBW_OK;
  if (!pbw_budget_reserve(&batch->runtime.budget, (void*)&batch->held.items, &batch->held.capacity,
                          batch->held.count + 1, sizeof(pbw_cell*))) {
    return PBW_GIVE_UP;
  }
  batch->held.items[batch->held.count++] = pbw_item_take(&held).cell;
  return PBW_OK;
}

pbw_status pbw_batch_keep_text(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  pbw_column* column = pbw_column_of(batch, stage);
  pbw_bytes text = pbw_out_bytes(&batch->text);
  char* kept = pbw_batch_reserve(batch, &column->extra, text.size, 1);
  if (!kept || batch->text.failure) return PBW_GIVE_UP;
  memcpy(kept, text.data, text.size);
  batch->text.at = batch->text.begin;
  for (pbw_view *value = values, *end = values + column->count; value < end; value++) {
    if (value->kind != PBW_KIND_UNREAD) continue;
    value->kind = PBW_KIND_STRING;
    value->data = kept + value->unsigned_integer;
  }
  return PBW_OK;
}

// ---- Checking what will leave the batch. Only the parts of cells were not checked before. ----

static pbw_status check_cell(pbw_batch* batch, const pbw_cell* cell, uint64_t depth) {
  if (depth > PBW_TERM_MAX_DEPTH) return PBW_GIVE_UP;
  for (const pbw_item* item = cell->items; item < cell->items + cell->count; item++) {
    PBW_TRY(pbw_runtime_step(&batch->runtime));
    if (!is_portable(batch, &item->view)) return PBW_GIVE_UP;
    if (item->view.kind >= PBW_ITEM_ARRAY) PBW_TRY(check_cell(batch, item->cell, depth + 1));
  }
  return PBW_OK;
}

static pbw_status check_term(pbw_batch* batch, const pbw_term* term) {
  for (uint32_t i = 0; i < term->count; i++) PBW_TRY(check_term(batch, term->parts[i]));
  const pbw_column* column = &batch->columns[term->column];
  for (size_t i = 0; column->stride && i < column->count; i++) {
    if (column->values[i].kind >= PBW_ITEM_ARRAY)
      PBW_TRY(check_cell(batch, column->values[i].tree, 0));
  }
  return PBW_OK;
}

static pbw_status check_outputs(pbw_batch* batch) {
  const pbw_plan* plan = batch->plan;
  for (uint32_t i = 0; i < plan->slot_count; i++) PBW_TRY(check_term(batch, plan->slots[i].term));
  return check_term(batch, batch->input.digests ? plan->digested : plan->result);
}

// ---- Running ----

static pbw_status run_ancestors(pbw_batch* batch, const pbw_stage* stage, pbw_column* column) {
  const uint32_t *first = pbw_input_of(batch, stage, 0)->map,
                 *then = pbw_input_of(batch, stage, 1)->map;
  uint32_t* map = pbw_batch_reserve(batch, &column->map_storage, column->count, sizeof *map);
  if (!(column->map = map)) return PBW_GIVE_UP;
  for (size_t i = 0, count = column->count; i < count; i++) map[i] = then[first[i]];
  return PBW_OK;
}

static pbw_status run_scan(pbw_batch* batch, const pbw_stage* stage, pbw_column* column) {
  pbw_projected all = {stage->projection, column->values = pbw_input_of(batch, stage, 0)->values,
                       pbw_batch_reserve(batch, &column->extra, column->count,
                                         stage->projection->place_count * sizeof(pbw_place))};
  if (!all.places) return PBW_GIVE_UP;
  pbw_project(&all, column->count, batch->input.readable);
  return PBW_OK;
}

static pbw_status run_variable(pbw_batch* batch, const pbw_stage* stage, pbw_column* column) {
  const pbw_item* variable = &batch->around->variables[stage - batch->plan->stages];
  pbw_view* value = pbw_batch_reserve(batch, &column->value_storage, 1, sizeof *value);
  if (!(column->values = value)) return PBW_GIVE_UP;
  *value = variable->view;
  // Only one thread runs a loop that reads such a variable, so its cell may be counted.
  return stage->is_read && value->kind >= PBW_ITEM_ARRAY
             ? pbw_batch_adopt(batch, &(pbw_item[]){pbw_item_copy(variable)}[0], value)
             : PBW_OK;
}

static pbw_status run_stage(pbw_batch* batch, const pbw_stage* stage) {
  pbw_column* column = pbw_column_of(batch, stage);
  column->stride = stage->rows != PBW_NO_STAGE;
  if (pbw_stage_makes_rows(stage)) {
    column->count = 0;
    return pbw_run_rows(batch, stage, column);
  }
  column->count = batch->columns[stage->rows].count;
  switch (stage->kind) {
    case PBW_STAGE_CONSTANT:
      column->values = &stage->constant->view;
      return PBW_OK;
    case PBW_STAGE_VARIABLE:
      return run_variable(batch, stage, column);
    case PBW_STAGE_ANCESTORS:
      return run_ancestors(batch, stage, column);
    case PBW_STAGE_SCAN:
      return run_scan(batch, stage, column);
    case PBW_STAGE_KEYS:
      column->values = pbw_input_of(batch, stage, 0)->extra.data;
      return PBW_OK;
    default: {
      pbw_view* values =
          pbw_batch_reserve(batch, &column->value_storage, column->count, sizeof *values);
      return (column->values = values) ? pbw_run_column(batch, stage, values) : PBW_GIVE_UP;
    }
  }
}

static pbw_status run_stages(pbw_batch* batch) {
  const pbw_plan* plan = batch->plan;
  uint32_t count = plan->stage_count - (batch->input.digests ? 0 : plan->digest_stage_count);
  for (const pbw_stage* stage = plan->stages + PBW_SOURCE + 1; stage < plan->stages + count;
       stage++) {
    if (stage->is_needed) PBW_TRY(run_stage(batch, stage));
  }
  if (batch->around->print) return pbw_batch_print(batch);
  if (batch->input.digests) PBW_TRY(pbw_batch_check_digest(batch));
  return batch->held.count ? check_outputs(batch) : PBW_OK;
}

bool pbw_batch_run(pbw_batch* batch, const pbw_batch_input* input) {
  pbw_runtime* runtime = &batch->runtime;
  pbw_batch_clear(batch);
  batch->input = *input;
  batch->text.at = batch->text.begin;
  batch->steps = input->count;
  batch->columns[PBW_SOURCE] =
      (pbw_column){.values = input->values, .stride = 1, .count = input->count};
  runtime->warned = input->warned;
  runtime->watched_keys = batch->around->watched_keys;
  runtime->steps_left = kMostSteps;
  runtime->steps_to_come = 0;
  uint64_t failures = runtime->budget.failures;
  bool is_sound = run_stages(batch) == PBW_OK && runtime->warned == input->warned;
  batch->steps += kMostSteps - runtime->steps_left;
  pbw_reader_reset(&runtime->root.reader);
  // What one oversized batch took must not starve all that follow.
  if (runtime->budget.failures != failures) free_columns(batch);
  return is_sound && runtime->budget.failures == failures;
}
