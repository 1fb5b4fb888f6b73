// The stages that make rows.
#include "engine/query/plan/batch.h"

PBW_INLINE bool is_true(const pbw_view* value) {
  return (value->kind > PBW_KIND_BOOL) | ((value->kind != 0) & (value->integer != 0));
}

static uint32_t* reserve_map(pbw_batch* batch, pbw_column* rows, size_t count) {
  uint32_t* map = pbw_batch_reserve(batch, &rows->map_storage, count + 1, sizeof *map);
  rows->map = map;
  return map;
}

// ---- Filters. Each writes every number and keeps some, which takes no branch. ----

static pbw_status run_where(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  const pbw_column test = *pbw_input_of(batch, stage, 0);
  uint32_t count = batch->columns[stage->rows].count, kept = 0;
  uint32_t* map = reserve_map(batch, rows, count);
  if (!map) return PBW_GIVE_UP;
  bool wanted = stage->kind == PBW_STAGE_WHERE;
  for (uint32_t i = 0; i < count; i++) {
    const pbw_view* value = pbw_column_at(&test, i);
    if (PBW_UNLIKELY(value->kind == PBW_KIND_MESSAGE))
      PBW_TRY(pbw_check_condition(&batch->runtime, &(pbw_item){*value, NULL}, 0));
    map[kept] = i;
    kept += is_true(value) == wanted;
  }
  rows->count = kept;
  return PBW_OK;
}

static pbw_status run_childless(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  const pbw_column* children = pbw_input_of(batch, stage, 0);
  uint32_t count = batch->columns[stage->rows].count, kept = 0;
  uint32_t* map = reserve_map(batch, rows, count);
  if (!map) return PBW_GIVE_UP;
  memset(map, 0, count * sizeof *map);
  for (uint32_t i = 0; i < children->count; i++) map[children->map[i]] = 1;
  for (uint32_t i = 0; i < count; i++) {
    bool is_childless = !map[i];
    map[kept] = i;
    kept += is_childless;
  }
  rows->count = kept;
  return PBW_OK;
}

// The machine stops at each first, so it is the quicker one where many more follow.
static pbw_status run_first(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  enum { kMostForEach = 16 };
  const pbw_column* all = pbw_input_of(batch, stage, 0);
  uint32_t* map = reserve_map(batch, rows, all->count);
  if (!map) return PBW_GIVE_UP;
  for (uint32_t i = 0; i < all->count; i++) {
    map[rows->count] = i;
    rows->count += !i || all->map[i] != all->map[i - 1];
  }
  return all->count > kMostForEach * rows->count ? PBW_GIVE_UP : PBW_OK;
}

// ---- Containers ----

static pbw_view* next_value(const pbw_column* rows) {
  return (pbw_view*)rows->value_storage.data + rows->count;
}

static void add_rows(pbw_column* rows, size_t count, uint32_t parent) {
  uint32_t* map = (uint32_t*)rows->map_storage.data + rows->count;
  for (size_t i = 0; i < count; i++) map[i] = parent;
  rows->count += (uint32_t)count;
}

static pbw_status add_elements(pbw_batch* batch, const pbw_view* list, pbw_column* rows,
                               uint32_t parent) {
  enum { kAtOnce = 256, kBlock = 64 };
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_status status = list->size ? PBW_OK : PBW_END;
  while (status == PBW_OK) {
    PBW_TRY(pbw_rows_reserve(batch, rows, kAtOnce));
    size_t count;
    status =
        pbw_cursor_fill(&batch->runtime.root.reader, &cursor, next_value(rows), kAtOnce, &count);
    // In whole blocks, for which there is room, so that short lists all take the same path.
    uint32_t* map = (uint32_t*)rows->map_storage.data + rows->count;
    for (size_t done = 0; done < count; done += kBlock) {
      for (size_t i = 0; i < kBlock; i++) map[done + i] = parent;
    }
    rows->count += (uint32_t)count;
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status add_parts(pbw_batch* batch, const pbw_view* container, pbw_column* rows,
                            uint32_t parent) {
  pbw_item lent = pbw_item_lent(container);
  PBW_HELD expanded = pbw_item_copy(&lent);
  PBW_TRY(pbw_item_expand(&batch->runtime, &expanded));
  size_t stride = expanded.view.kind == PBW_ITEM_OBJECT ? 2 : 1;
  PBW_TRY(pbw_rows_reserve(batch, rows, expanded.cell->count / stride));
  for (size_t i = stride - 1; i < expanded.cell->count; i += stride) {
    pbw_item part = pbw_item_copy(&expanded.cell->items[i]);
    PBW_TRY(pbw_batch_adopt(batch, &part, next_value(rows)));
    add_rows(rows, 1, parent);
  }
  return PBW_OK;
}

static pbw_status add_sorted_entries(pbw_batch* batch, const pbw_view* map, bool wants_keys,
                                     pbw_column* rows, uint32_t parent) {
  pbw_runtime* runtime = &batch->runtime;
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(&runtime->root.reader, pbw_runtime_scratch(runtime), map, &entries));
  PBW_TRY(pbw_rows_reserve(batch, rows, entries.count));
  pbw_view* keys = pbw_batch_reserve(batch, &rows->extra,
                                     wants_keys ? rows->count + entries.count : 0, sizeof *keys);
  if (!keys) return PBW_GIVE_UP;
  for (size_t i = 0; i < entries.count; i++) {
    const pbw_entry* entry = &entries.items[i];
    if (entry->value.kind == PBW_KIND_MESSAGE && !pbw_view_has_payload(&entry->value))
      return PBW_GIVE_UP;
    next_value(rows)[i] = entry->value;
    if (!wants_keys) continue;
    keys[rows->count + i] = entry->key;
    if (entry->key.kind == PBW_KIND_STRING) continue;
    PBW_HELD name = {0};
    PBW_TRY(pbw_map_key_name(runtime, &name, &entry->key, &name));
    PBW_TRY(pbw_batch_adopt(batch, &name, &keys[rows->count + i]));
  }
  add_rows(rows, entries.count, parent);
  return PBW_OK;
}

static pbw_status run_each(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  const pbw_column* containers = pbw_input_of(batch, stage, 0);
  bool wants_keys = stage->kind == PBW_STAGE_ENTRIES;
  pbw_arena* scratch = pbw_runtime_scratch(&batch->runtime);
  for (uint32_t i = 0; i < batch->columns[stage->rows].count; i++) {
    const pbw_view* container = pbw_column_at(containers, i);
    if (container->kind == PBW_KIND_MAP) {
      pbw_mark mark = pbw_arena_mark(scratch);
      pbw_status status = add_sorted_entries(batch, container, wants_keys, rows, i);
      pbw_arena_release(scratch, mark);
      PBW_TRY(status);
    } else if (container->kind >= PBW_KIND_MESSAGE && !wants_keys) {
      PBW_TRY(
          (container->kind == PBW_KIND_LIST ? add_elements : add_parts)(batch, container, rows, i));
    } else if (wants_keys || (container->kind && !stage->is_optional)) {
      return PBW_GIVE_UP;
    }
  }
  return PBW_OK;
}

static pbw_status run_merge(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  const pbw_column* maps[] = {pbw_input_of(batch, stage, 0), pbw_input_of(batch, stage, 2)};
  uint32_t counts[2], next[2] = {0};
  for (size_t side = 0; side < 2; side++)
    counts[side] = (maps[side]->map ? maps[side] : &batch->columns[stage->rows])->count;
  PBW_TRY(pbw_rows_reserve(batch, rows, (size_t)counts[0] + counts[1]));
  while (next[0] < counts[0] || next[1] < counts[1]) {
    uint32_t first = next[0] < counts[0] ? pbw_map_at(maps[0], next[0]) : UINT32_MAX;
    uint32_t second = next[1] < counts[1] ? pbw_map_at(maps[1], next[1]) : UINT32_MAX;
    size_t side = second < first;
    *next_value(rows) = *pbw_column_at(pbw_input_of(batch, stage, 2 * side + 1), next[side]++);
    add_rows(rows, 1, PBW_MIN(first, second));
  }
  return PBW_OK;
}

pbw_status pbw_run_rows(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  switch (stage->kind) {
    case PBW_STAGE_WHERE:
    case PBW_STAGE_UNLESS:
      return run_where(batch, stage, rows);
    case PBW_STAGE_CHILDLESS:
      return run_childless(batch, stage, rows);
    case PBW_STAGE_FIRST:
      return run_first(batch, stage, rows);
    default:
      // So that it has a map even if it has no rows.
      PBW_TRY(pbw_rows_reserve(batch, rows, 0));
      PBW_TRY((stage->kind == PBW_STAGE_MERGE  ? run_merge
               : stage->kind == PBW_STAGE_FIND ? pbw_run_find
                                               : run_each)(batch, stage, rows));
      batch->steps += rows->count;
      return rows->count > PBW_BATCH_MAX_ROWS ? PBW_GIVE_UP : PBW_OK;
  }
}
