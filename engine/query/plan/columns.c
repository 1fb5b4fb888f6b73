// The stages that read and move values.
#include "engine/query/plan/batch.h"
#include "engine/value/keys.h"

// Reading a long container once for each of its own elements would be quadratic. The machine
// remembers its scans, so that is left to it.
static pbw_status refuse_rereading(const pbw_batch* batch, pbw_stage_id map, const pbw_view* values,
                                   size_t count) {
  enum { kLongest = 1024 };
  for (size_t i = 0; batch->plan->stages[map].may_multiply && i < count; i++) {
    bool is_container = values[i].kind >= PBW_KIND_MESSAGE && values[i].kind < PBW_ITEM_ARRAY;
    if (is_container && values[i].size > kLongest) return PBW_GIVE_UP;
  }
  return PBW_OK;
}

static pbw_status run_gather(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                             size_t count) {
  const pbw_view* from = pbw_input_of(batch, stage, 0)->values;
  const uint32_t* map = pbw_input_of(batch, stage, 1)->map;
  for (size_t i = 0; i < count; i++) values[i] = from[map[i]];
  return refuse_rereading(batch, stage->inputs[1], values, count);
}

static pbw_status run_choose(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  for (size_t side = 0; side < 4; side += 2) {
    const pbw_column rows = *pbw_input_of(batch, stage, side);
    const pbw_column from = *pbw_input_of(batch, stage, side + 1);
    for (size_t i = 0; i < rows.count; i++) values[rows.map[i]] = *pbw_column_at(&from, i);
  }
  return PBW_OK;
}

// ---- Indexing ----

static PBW_NOINLINE pbw_status index_any(pbw_batch* batch, const pbw_stage* stage,
                                         const pbw_view* container, const pbw_view* key,
                                         pbw_view* value) {
  pbw_item lent = pbw_item_lent(container), lent_key = pbw_item_lent(key);
  PBW_HELD item = pbw_item_copy(&lent);
  batch->runtime.is_quiet = stage->is_optional;
  pbw_status status = pbw_item_index(&batch->runtime, &item, &lent_key);
  batch->runtime.is_quiet = false;
  return status == PBW_OK ? pbw_batch_adopt(batch, &item, value) : status;
}

static pbw_status read_unread(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                              size_t count) {
  const pbw_view* messages = pbw_input_of(batch, stage, 0)->values;
  const pbw_view *null = NULL, *below_null = NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (values[i].kind != PBW_KIND_UNREAD) continue;
    const pbw_view* message = &messages[pbw_map_at(pbw_input_of(batch, stage, 1), i)];
    // Most of them are a message that is not set.
    if (null && !message->kind && message->flags == null->flags && message->field == null->field) {
      values[i] = *below_null;
      continue;
    }
    PBW_TRY(refuse_rereading(batch, stage->inputs[1], message, 1));
    PBW_TRY(index_any(batch, stage, message, pbw_input_of(batch, stage, 2)->values, &values[i]));
    if (message->kind) continue;
    null = message;
    below_null = &values[i];
  }
  return PBW_OK;
}

static pbw_status run_field(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                            size_t count) {
  const pbw_field* field = stage->field;
  const pbw_column* scan = pbw_input_of(batch, stage, 0);
  pbw_projected all = {batch->plan->stages[stage->inputs[0]].projection, scan->values,
                       scan->extra.data};
  pbw_view unset = {0};
  pbw_view_unset(&batch->runtime, field, &unset);
  size_t unread =
      pbw_projected_get(&all, field, pbw_input_of(batch, stage, 1)->map, count, &unset, values);
  for (size_t i = 0; field->hint && batch->settings.use_hints && i < count; i++)
    pbw_view_apply_hint(field, &values[i]);
  if (unread) PBW_TRY(read_unread(batch, stage, values, count));
  return refuse_rereading(batch, stage->inputs[1], values, count);
}

static pbw_status run_index(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                            size_t count) {
  const pbw_column containers = *pbw_input_of(batch, stage, 0),
                   keys = *pbw_input_of(batch, stage, 1);
  pbw_reader* reader = &batch->runtime.root.reader;
  pbw_watched_key* watched = NULL;
  for (size_t i = 0; i < count; i++) {
    const pbw_view *container = pbw_column_at(&containers, i), *key = pbw_column_at(&keys, i);
    if (!i || keys.stride) watched = pbw_find_watched_key(&batch->runtime, key);
    if (container->kind == PBW_KIND_LIST && key->kind == PBW_KIND_INT && key->integer >= 0) {
      PBW_TRY(pbw_view_element(reader, container, (size_t)key->integer, &values[i]));
    } else if (container->kind == PBW_KIND_MAP && key->kind == PBW_KIND_STRING &&
               pbw_map_key(container->field)->element_kind == PBW_KIND_STRING) {
      PBW_TRY(pbw_view_lookup(reader, container, key, &values[i]));
      if (PBW_UNLIKELY(watched))
        watched = pbw_note_search(&batch->runtime, watched, container, values[i].kind);
      if (values[i].kind == PBW_KIND_MESSAGE && !pbw_view_has_payload(&values[i]))
        return PBW_GIVE_UP;
    } else {
      PBW_TRY(index_any(batch, stage, container, key, &values[i]));
    }
  }
  return PBW_OK;
}

// ---- Arrays and objects ----

static pbw_status build(pbw_batch* batch, const pbw_term* term, size_t row, pbw_item* item) {
  if (term->kind == PBW_TERM_COLUMN) {
    pbw_item lent = pbw_item_lent(pbw_column_at(&batch->columns[term->column], row));
    *item = pbw_item_copy(&lent);
    return PBW_OK;
  }
  uint8_t kind = term->kind == PBW_TERM_ARRAY ? PBW_ITEM_ARRAY : PBW_ITEM_OBJECT;
  PBW_TRY(pbw_container_new(&batch->runtime, kind, term->count, item));
  for (pbw_cell* cell = item->cell; cell->count < term->count;) {
    const pbw_term* part = term->parts[cell->count];
    cell->items[cell->count] = pbw_item_null();
    PBW_TRY(build(batch, part, row, &cell->items[cell->count++]));
  }
  return PBW_OK;
}

pbw_status pbw_batch_build(pbw_batch* batch, const pbw_term* term, size_t row, pbw_view* value) {
  PBW_HELD item = {0};
  PBW_TRY(build(batch, term, row, &item));
  return pbw_batch_adopt(batch, &item, value);
}

static pbw_status run_collect(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                              size_t count) {
  const pbw_column *rows = pbw_input_of(batch, stage, 0), *parts = pbw_input_of(batch, stage, 1);
  for (size_t i = 0, next = 0; i < count; i++) {
    size_t end = next;
    while (end < rows->count && rows->map[end] == i) end++;
    PBW_HELD array = {0};
    PBW_TRY(pbw_container_new(&batch->runtime, PBW_ITEM_ARRAY, end - next, &array));
    for (; next < end; next++) {
      pbw_item lent = pbw_item_lent(pbw_column_at(parts, next));
      array.cell->items[array.cell->count++] = pbw_item_copy(&lent);
    }
    PBW_TRY(pbw_batch_adopt(batch, &array, &values[i]));
  }
  return PBW_OK;
}

static pbw_status run_count(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                            size_t count) {
  const pbw_column rows = *pbw_input_of(batch, stage, 0);
  for (size_t i = 0; i < count; i++) pbw_view_set_scalar(&values[i], PBW_KIND_INT, 0);
  for (size_t i = 0; i < rows.count; i++) values[rows.map[i]].integer++;
  return PBW_OK;
}

pbw_status pbw_run_column(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  size_t count = pbw_column_of(batch, stage)->count;
  switch (stage->kind) {
    case PBW_STAGE_GATHER:
      return run_gather(batch, stage, values, count);
    case PBW_STAGE_FIELD:
      return run_field(batch, stage, values, count);
    case PBW_STAGE_INDEX:
      return run_index(batch, stage, values, count);
    case PBW_STAGE_CALL:
      return (stage->kernel ? stage->kernel : pbw_run_call)(batch, stage, values);
    case PBW_STAGE_CHOOSE:
      return run_choose(batch, stage, values);
    case PBW_STAGE_JOIN:
      return pbw_run_join(batch, stage, values);
    case PBW_STAGE_COLLECT:
      return run_collect(batch, stage, values, count);
    case PBW_STAGE_COUNT:
      return run_count(batch, stage, values, count);
    case PBW_STAGE_REDUCE:
      return pbw_run_reduce(batch, stage, values);
    case PBW_STAGE_KEY:
      return pbw_run_key(batch, stage, values);
    default:
      for (size_t i = 0; i < count; i++)
        PBW_TRY(pbw_batch_build(batch, stage->term, i, &values[i]));
      return PBW_OK;
  }
}
