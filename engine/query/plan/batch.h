// A plan at work on some of its loop's values.
//
// A batch has a runtime of its own, so any thread may run it. Its values are plain views, which
// are valid until it runs again. That of an ARRAY or an OBJECT has its cell in `tree`. A message,
// list or map always lies in the bytes of the batch's own source.
#ifndef ENGINE_QUERY_PLAN_BATCH_H
#define ENGINE_QUERY_PLAN_BATCH_H

#include "engine/query/plan/plan.h"
#include "pbwalk/query.h"

// A batch gives up rather than make more rows in one stage.
enum { PBW_BATCH_MAX_ROWS = 1 << 14 };

// What all the batches of one run of a loop share. It does not change while they run.
typedef struct pbw_surroundings {
  const pbw_item* variables;  // By their stages.
  const pbw_routes* routes;   // Of a loop in `find`, which is `depth` messages down.
  uint64_t depth;
  const pbw_print_options* print;        // If results are to be printed, as JSON.
  pbw_watched_key* const* watched_keys;  // The machine's.
} pbw_surroundings;

// The values to run on.
typedef struct pbw_batch_input {
  const pbw_view* values;
  uint32_t count;
  pbw_bytes bytes;     // All that they point into.
  pbw_bytes readable;  // Those and what may be read around them.
  unsigned warned;     // The pbw_warning_kinds that need not be given.
  bool digests;
} pbw_batch_input;

typedef struct pbw_storage {
  void* data;
  size_t capacity;
} pbw_storage;

// What a stage made.
typedef struct pbw_column {
  const pbw_view* values;
  size_t stride;  // 0 if one value serves every row.
  uint32_t count;
  const uint32_t* map;
  pbw_storage value_storage;
  pbw_storage map_storage;
  pbw_storage extra;  // Places, keys, hashes or text.
} pbw_column;

// Must not move.
typedef struct pbw_batch {
  const pbw_plan* plan;
  const pbw_surroundings* around;
  pbw_batch_input input;
  pbw_query_settings settings;
  pbw_runtime runtime;
  pbw_column* columns;
  PBW_VECTOR(pbw_cell*) held;
  pbw_out text;  // A stage's own while it runs, and in the end the printed results.
  struct pbw_piece* pieces;
  size_t piece_count;
  uint64_t steps;  // About as many as the machine would have taken.
} pbw_batch;

// Free it even if it gives false, which means that memory ran out.
PBW_MUST_USE bool pbw_batch_init(pbw_batch* batch, const pbw_plan* plan,
                                 const pbw_query_settings* settings,
                                 const pbw_surroundings* around);
void pbw_batch_free(pbw_batch* batch);
// False if it gave up.
PBW_MUST_USE bool pbw_batch_run(pbw_batch* batch, const pbw_batch_input* input);
// Lets go of its values, some of which may belong to the surroundings.
void pbw_batch_clear(pbw_batch* batch);

PBW_INLINE const pbw_view* pbw_column_at(const pbw_column* column, size_t row) {
  return column->values + row * column->stride;
}

PBW_INLINE uint32_t pbw_map_at(const pbw_column* map, uint32_t row) {
  return map->map ? map->map[row] : row;
}

// The first of `count` rows that the map leads to `ancestor` or past it.
static inline uint32_t pbw_first_row_of(const pbw_column* map, uint32_t count, uint32_t ancestor) {
  uint32_t low = map->map ? 0 : PBW_MIN(ancestor, count);
  for (uint32_t high = map->map ? count : low; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (map->map[middle] < ancestor) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// A value as an item that holds no reference.
PBW_INLINE pbw_item pbw_item_lent(const pbw_view* value) {
  pbw_item item = {*value, NULL};
  if (PBW_UNLIKELY(value->kind >= PBW_ITEM_ARRAY)) {
    item.cell = (pbw_cell*)value->tree;
    item.view.tree = NULL;
  }
  return item;
}

PBW_INLINE bool pbw_lies_in(pbw_bytes bytes, const pbw_view* value) {
  return (uintptr_t)value->data - (uintptr_t)bytes.data <= bytes.size;
}

// ---- For the stages. Any failure means that the batch gives up. ----

#define PBW_GIVE_UP PBW_ERROR_QUERY

// Room for `count` elements, keeping those that are there. NULL if there is none to be had.
void* pbw_batch_reserve(pbw_batch* batch, pbw_storage* storage, size_t count, size_t size);
// Takes over an item, and makes it one of the batch's values.
PBW_MUST_USE pbw_status pbw_batch_adopt(pbw_batch* batch, pbw_item* item, pbw_view* value);
// A term as one value.
PBW_MUST_USE pbw_status pbw_batch_build(pbw_batch* batch, const pbw_term* term, size_t row,
                                        pbw_view* value);
// A STRING of what was written to `text` since `start`. It points nowhere until pbw_batch_keep_text
// is called for its column, once that is complete.
PBW_INLINE pbw_view pbw_batch_text_since(const pbw_batch* batch, size_t start) {
  return (pbw_view){.kind = PBW_KIND_UNREAD,
                    .unsigned_integer = start,
                    .size = pbw_out_bytes(&batch->text).size - start};
}
PBW_MUST_USE pbw_status pbw_batch_keep_text(pbw_batch* batch, const pbw_stage* stage,
                                            pbw_view* values);

PBW_INLINE pbw_column* pbw_column_of(const pbw_batch* batch, const pbw_stage* stage) {
  return &batch->columns[stage - batch->plan->stages];
}

PBW_INLINE const pbw_column* pbw_input_of(const pbw_batch* batch, const pbw_stage* stage,
                                          size_t number) {
  return &batch->columns[stage->inputs[number]];
}

// Makes room for `more` rows after those that a stage has made so far.
PBW_MUST_USE pbw_status pbw_rows_reserve(pbw_batch* batch, pbw_column* rows, size_t more);

// rows.c and find.c: the stages that make rows.
PBW_MUST_USE pbw_status pbw_run_rows(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows);
PBW_MUST_USE pbw_status pbw_run_find(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows);
// columns.c, kernels.c, text.c and digest.c: those that fill `values`.
PBW_MUST_USE pbw_status pbw_run_column(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
PBW_MUST_USE pbw_status pbw_run_call(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
PBW_MUST_USE pbw_status pbw_run_reduce(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
PBW_MUST_USE pbw_status pbw_run_join(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
PBW_MUST_USE pbw_status pbw_run_key(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
// After the stages.
PBW_MUST_USE pbw_status pbw_batch_print(pbw_batch* batch);
PBW_MUST_USE pbw_status pbw_batch_check_digest(const pbw_batch* batch);

#endif
