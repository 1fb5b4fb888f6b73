// Keeps only as much of an array as the code after it needs: see pbw_digest.
//
// A digest stands only for a prefix of its array, and the machine finishes the job on it and the
// rest. So an error in `add` or `group_by` is still raised by them.
#include <stdlib.h>

#include "engine/base/table.h"
#include "engine/query/plan/sinks.h"
#include "engine/query/plan/usual.h"
#include "engine/value/compare.h"

// ---- Keys, in the batch ----

// The one form of all the scalars that sort as equal.
PBW_INLINE pbw_status normalise(pbw_batch* batch, const pbw_view* value, pbw_view* key) {
  double real;
  if (PBW_LIKELY(value->kind == PBW_KIND_STRING)) {
    *key = *value;
  } else if (pbw_is_int64(value)) {
    pbw_view_set_scalar(key, PBW_KIND_INT, (uint64_t)value->integer);
  } else if (value->kind == PBW_KIND_UINT || value->kind == PBW_KIND_BOOL) {
    *key = (pbw_view){.kind = value->kind, .integer = value->integer};
  } else if (pbw_is_plain_null(value)) {
    *key = (pbw_view){0};
  } else if (pbw_usual_real(value, &real)) {
    *key = (real == (double)(int64_t)real ? pbw_item_int((int64_t)real) : pbw_item_real(real)).view;
  } else if (value->kind == PBW_KIND_ENUM || value->kind == PBW_KIND_BYTES) {
    PBW_HELD text = {*value, NULL};
    PBW_TRY(pbw_item_simplify(&batch->runtime, &text));
    return pbw_batch_adopt(batch, &text, key);
  } else {
    return PBW_GIVE_UP;
  }
  return PBW_OK;
}

static pbw_status write_key(pbw_batch* batch, const pbw_term* term, size_t row) {
  for (uint32_t i = term->kind == PBW_TERM_OBJECT; i < term->count;
       i += 1 + (term->kind == PBW_TERM_OBJECT)) {
    PBW_TRY(write_key(batch, term->parts[i], row));
  }
  if (term->kind != PBW_TERM_COLUMN) return PBW_OK;
  pbw_view key;
  PBW_TRY(normalise(batch, pbw_column_at(&batch->columns[term->column], row), &key));
  bool is_text = key.kind == PBW_KIND_STRING;
  pbw_out_char(&batch->text, (char)key.kind);
  pbw_out_varint(&batch->text, is_text ? key.size : key.unsigned_integer);
  if (is_text) pbw_out_write(&batch->text, key.data, key.size);
  return PBW_OK;
}

// No two numbers have the same hash, so theirs stands for them.
PBW_INLINE uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
  return bits ^ bits >> 32;
}

PBW_INLINE uint64_t hash_of(const pbw_view* key, uint64_t seed) {
  if (key->kind != PBW_KIND_STRING) return mix(key->unsigned_integer + seed);
  if (key->size > 16) return pbw_hash(key->data, key->size, seed);
  uint64_t hash = mix(pbw_leading_word(key->data, key->size) + seed) + key->size;
  return key->size > 8 ? mix(hash + pbw_load64(key->data + key->size - 8)) : hash;
}

pbw_status pbw_run_key(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  pbw_column* column = pbw_column_of(batch, stage);
  size_t count = column->count;
  const pbw_term* term = stage->term;
  if (term->count == 1 && term->parts[0]->kind == PBW_TERM_COLUMN) {
    const pbw_column only = batch->columns[term->parts[0]->column];
    for (size_t i = 0; i < count; i++)
      PBW_TRY(normalise(batch, pbw_column_at(&only, i), &values[i]));
  } else {
    for (size_t i = 0; i < count; i++) {
      size_t start = pbw_out_bytes(&batch->text).size;
      PBW_TRY(write_key(batch, term, i));
      values[i] = pbw_batch_text_since(batch, start);
    }
    PBW_TRY(pbw_batch_keep_text(batch, stage, values));
  }
  uint64_t* hashes = pbw_batch_reserve(batch, &column->map_storage, count, sizeof *hashes);
  if (!hashes) return PBW_GIVE_UP;
  // The seed differs between processes, so that no input can be made to collide.
  for (size_t i = 0; i < count; i++) hashes[i] = hash_of(&values[i], (uintptr_t)batch->plan);
  return PBW_OK;
}

// Whether adding or ordering them can neither fail nor warn.
static pbw_status check_scalars(const pbw_column* column, size_t count, uint8_t last_kind) {
  for (size_t i = 0; i < (column->stride ? count : 1); i++) {
    const pbw_view* value = &column->values[i];
    uint8_t first_kind = last_kind == PBW_KIND_DOUBLE ? PBW_KIND_INT : PBW_KIND_BOOL;
    if (PBW_UNLIKELY(value->kind < first_kind || value->kind > last_kind) &&
        !pbw_is_plain_null(value)) {
      return PBW_GIVE_UP;
    }
  }
  return PBW_OK;
}

static uint32_t aggregated_count(const pbw_batch* batch, const pbw_operand_column* operand) {
  return batch->columns[operand->map ? operand->map : batch->plan->digested_rows].count;
}

pbw_status pbw_batch_check_digest(const pbw_batch* batch) {
  const pbw_plan* plan = batch->plan;
  const pbw_digest* digest = plan->digest;
  if (digest->kept) {
    return check_scalars(&batch->columns[plan->key], batch->columns[plan->digested_rows].count,
                         PBW_KIND_STRING);
  }
  for (uint32_t i = 0; i < digest->aggregate_count; i++) {
    const pbw_operand_column* operand = &plan->aggregated[i];
    bool is_sum = digest->aggregates[i].kind == PBW_AGGREGATE_ADD;
    if (!operand->column) continue;
    PBW_TRY(check_scalars(&batch->columns[operand->column], aggregated_count(batch, operand),
                          is_sum ? PBW_KIND_DOUBLE : PBW_KIND_STRING));
  }
  return PBW_OK;
}

// ---- The table of keys, which lies in two strings: its entries, and the text of the keys ----

typedef struct entry {
  uint64_t hash;
  uint32_t number;  // Among the digest's elements, from 1. 0 in a free entry.
  uint32_t text;    // The kind of a scalar, or else kFirstText more than the offset of a string.
} entry;

enum { kFirstText = 16 };

static size_t entry_count(const pbw_item* table) {
  return table->view.kind ? table->view.size / sizeof(entry) : 0;
}

static pbw_status grow_table(pbw_runtime* runtime, pbw_item* table) {
  size_t old_count = entry_count(table), count = PBW_MAX(4 * old_count, (size_t)64);
  pbw_item grown = {0};
  char* data = NULL;
  PBW_TRY(pbw_string_new(runtime, count * sizeof(entry), &data, &grown));
  entry* entries = memset(data, 0, count * sizeof(entry));
  const entry* old = (const entry*)table->view.data;
  for (size_t i = 0; i < old_count; i++) {
    if (!old[i].number) continue;
    size_t at = old[i].hash;
    while (entries[at & (count - 1)].number) at++;
    entries[at & (count - 1)] = old[i];
  }
  pbw_item_set(table, grown);
  return PBW_OK;
}

PBW_INLINE entry* probe(const pbw_item* slots, const pbw_view* key, uint64_t hash) {
  entry* entries = (entry*)slots[PBW_DIGEST_INDEX].view.data;
  size_t mask = entry_count(&slots[PBW_DIGEST_INDEX]) - 1;
  for (size_t at = hash;; at++) {
    entry* found = &entries[at & mask];
    if (!found->number) return found;
    if (found->hash != hash) continue;
    if (found->text < kFirstText) {
      if (found->text == key->kind) return found;
    } else if (key->kind == PBW_KIND_STRING) {
      const char* text = slots[PBW_DIGEST_KEYS].view.data + (found->text - kFirstText);
      if (pbw_same_text((pbw_bytes){text + 8, pbw_load64(text)}, pbw_view_bytes(key))) return found;
    }
  }
}

// For the element that was just added.
static pbw_status enter_key(pbw_runtime* runtime, pbw_item* slots, entry* free_entry,
                            const pbw_view* key, uint64_t hash) {
  pbw_item* keys = &slots[PBW_DIGEST_KEYS];
  size_t number = slots[PBW_DIGEST_DONE].cell->count, text = key->kind;
  if (key->kind == PBW_KIND_STRING) {
    if (!keys->view.kind) *keys = pbw_item_word("");
    text = kFirstText + keys->view.size;
    uint64_t size = key->size;
    PBW_TRY(pbw_string_append(runtime, keys, (pbw_bytes){(const char*)&size, sizeof size}));
    PBW_TRY(pbw_string_append(runtime, keys, pbw_view_bytes(key)));
  }
  *free_entry = (entry){hash, (uint32_t)number, (uint32_t)text};
  bool is_crowded = 2 * number >= entry_count(&slots[PBW_DIGEST_INDEX]);
  return is_crowded ? grow_table(runtime, &slots[PBW_DIGEST_INDEX]) : PBW_OK;
}

// ---- Elements ----

static pbw_status export_element(const pbw_handover* self, uint32_t row, pbw_item* element) {
  const pbw_plan* plan = self->batch->plan;
  uint32_t source_row = pbw_map_at(&self->batch->columns[plan->digested_map], row);
  return pbw_export(self, plan->digested, row, source_row, element);
}

static pbw_status add_element(const pbw_handover* self, uint32_t row, pbw_item* done) {
  const pbw_digest* digest = self->batch->plan->digest;
  PBW_HELD element = {0};
  PBW_TRY(export_element(self, row, &element));
  if (digest->kind != PBW_DIGEST_GROUPS)
    return pbw_container_push(self->runtime, done, pbw_item_take(&element));
  PBW_HELD group = {0};
  size_t size = pbw_aggregate_index(digest->aggregate_count);
  PBW_TRY(pbw_container_new(self->runtime, PBW_ITEM_ARRAY, size, &group));
  PBW_TRY(pbw_container_push(self->runtime, &group, pbw_item_take(&element)));
  while (group.cell->count < size) group.cell->items[group.cell->count++] = pbw_item_null();
  return pbw_container_push(self->runtime, done, pbw_item_take(&group));
}

// Adds the rows whose keys are new, and gives the number of each row's element.
static pbw_status add_distinct(const pbw_handover* self, pbw_item* slots, uint32_t from,
                               uint32_t to, uint32_t* numbers) {
  enum { kAhead = 8 };
  const pbw_column* keys = &self->batch->columns[self->batch->plan->key];
  const uint64_t* hashes = keys->map_storage.data;
  pbw_item *done = &slots[PBW_DIGEST_DONE], *table = &slots[PBW_DIGEST_INDEX];
  if (!table->view.kind) PBW_TRY(grow_table(self->runtime, table));
  for (uint32_t row = from; row < to; row++) {
    if (row + kAhead < keys->count) {
      size_t later = hashes[row + kAhead] & (entry_count(table) - 1);
      __builtin_prefetch((const entry*)table->view.data + later);
    }
    entry* found = probe(slots, &keys->values[row], hashes[row]);
    if (PBW_LIKELY(found->number)) {
      numbers[row - from] = found->number - 1;
      continue;
    }
    numbers[row - from] = (uint32_t)done->cell->count;
    PBW_TRY(add_element(self, row, done));
    PBW_TRY(enter_key(self->runtime, slots, found, &keys->values[row], hashes[row]));
  }
  return PBW_OK;
}

// ---- Aggregates ----

PBW_INLINE pbw_status order_of(pbw_runtime* runtime, const pbw_view* a, const pbw_view* b,
                               int* order) {
  if (PBW_LIKELY(pbw_usual_order(a, b, order))) return PBW_OK;
  return pbw_item_order(runtime, &(pbw_item){*a, NULL}, &(pbw_item){*b, NULL}, 0, order);
}

static pbw_status copy_scalar(const pbw_handover* self, const pbw_view* value, pbw_item* item) {
  pbw_item_release(item);
  return pbw_export_value(&(pbw_handover){.batch = self->batch, .runtime = self->runtime}, value, 0,
                          item);
}

static PBW_NOINLINE pbw_status add_rare(pbw_runtime* runtime, pbw_item* sum,
                                        const pbw_view* value) {
  pbw_call call = {.runtime = runtime,
                   .builtin = pbw_builtin_find(pbw_bytes_of("+"), 1),
                   .input = sum,
                   .arguments = {{*value, NULL}}};
  PBW_TRY(pbw_builtin_run(&call));
  *sum = call.result;
  return PBW_OK;
}

// `pair` is whether there was a value, and their aggregate.
PBW_INLINE pbw_status accumulate(const pbw_handover* self, pbw_aggregate_kind kind,
                                 const pbw_view* value, pbw_item* pair) {
  bool is_first = !pair[0].view.kind;
  if (PBW_UNLIKELY(is_first)) pair[0] = pbw_item_bool(true);
  pbw_view* sum = &pair[1].view;
  if (kind == PBW_AGGREGATE_COUNT) {
    sum->kind = PBW_KIND_INT;
    sum->integer++;
    return PBW_OK;
  }
  if (kind == PBW_AGGREGATE_ADD)
    return pbw_usual_arithmetic('+', sum, value, sum) ? PBW_OK
                                                      : add_rare(self->runtime, &pair[1], value);
  int order = 0;
  if (!is_first) PBW_TRY(order_of(self->runtime, value, sum, &order));
  // Of equal ones, the first minimum and the last maximum.
  bool wins = is_first || (order >= 0) == (kind == PBW_AGGREGATE_MAX);
  return wins ? copy_scalar(self, value, &pair[1]) : PBW_OK;
}

PBW_INLINE pbw_status aggregate_as(const pbw_handover* self, uint32_t number,
                                   pbw_aggregate_kind kind, const pbw_item* groups, uint32_t from,
                                   uint32_t to, const uint32_t* numbers) {
  const pbw_batch* batch = self->batch;
  const pbw_operand_column* operand = &batch->plan->aggregated[number];
  const pbw_column map = batch->columns[operand->map], values = batch->columns[operand->column];
  uint32_t count = aggregated_count(batch, operand), end = pbw_first_row_of(&map, count, to);
  size_t index = pbw_aggregate_index(number);
  for (uint32_t row = pbw_first_row_of(&map, count, from); row < end; row++) {
    pbw_item* pair = &groups[numbers[pbw_map_at(&map, row) - from]].cell->items[index];
    PBW_TRY(accumulate(self, kind, kind == PBW_AGGREGATE_COUNT ? NULL : pbw_column_at(&values, row),
                       pair));
    if (kind == PBW_AGGREGATE_ADD && !batch->plan->key)
      row += pbw_usual_sum(&pair[1].view, pbw_column_at(&values, row + 1), values.stride,
                           end - row - 1);
  }
  return PBW_OK;
}

static pbw_status aggregate(const pbw_handover* self, const pbw_item* groups, uint32_t from,
                            uint32_t to, const uint32_t* numbers) {
  const pbw_digest* digest = self->batch->plan->digest;
  for (uint32_t i = 0; i < digest->aggregate_count; i++) {
    pbw_aggregate_kind kind = digest->aggregates[i].kind;
    // A loop of its own for each of the commonest.
    PBW_TRY(kind == PBW_AGGREGATE_ADD
                ? aggregate_as(self, i, PBW_AGGREGATE_ADD, groups, from, to, numbers)
            : kind == PBW_AGGREGATE_COUNT
                ? aggregate_as(self, i, PBW_AGGREGATE_COUNT, groups, from, to, numbers)
                : aggregate_as(self, i, kind, groups, from, to, numbers));
  }
  return PBW_OK;
}

static pbw_status digest_groups(const pbw_handover* self, pbw_item* slots, uint32_t count) {
  enum { kAtOnce = 256 };
  pbw_item* done = &slots[PBW_DIGEST_DONE];
  uint32_t numbers[kAtOnce] = {0};
  for (uint32_t from = 0; from < count; from += kAtOnce) {
    uint32_t to = PBW_MIN(from + kAtOnce, count);
    if (self->batch->plan->key) {
      PBW_TRY(add_distinct(self, slots, from, to, numbers));
    } else if (!done->cell->count) {
      PBW_TRY(add_element(self, 0, done));
    }
    PBW_TRY(aggregate(self, done->cell->items, from, to, numbers));
  }
  return PBW_OK;
}

// ---- The lowest or highest few, in the order of a stable sort, with their keys beside them ----

static void remove_at(pbw_cell* cell, size_t index) {
  pbw_item_release(&cell->items[index]);
  memmove(cell->items + index, cell->items + index + 1, (--cell->count - index) * sizeof(pbw_item));
}

static void insert_at(pbw_cell* cell, size_t index, pbw_item item) {
  memmove(cell->items + index + 1, cell->items + index, (cell->count++ - index) * sizeof(pbw_item));
  cell->items[index] = item;
}

// Its element is a HOLE with the number of the row, since a later row may yet push it out.
static PBW_NOINLINE pbw_status insert_ranked(const pbw_handover* self, pbw_item* slots,
                                             const pbw_view* key, uint32_t row) {
  const pbw_digest* digest = self->batch->plan->digest;
  pbw_cell *done = slots[PBW_DIGEST_DONE].cell, *keys = slots[PBW_DIGEST_KEYS].cell;
  if (done->count == digest->kept) {
    size_t worst = digest->kind == PBW_DIGEST_LOWEST ? done->count - 1 : 0;
    remove_at(done, worst);
    remove_at(keys, worst);
  }
  size_t low = 0;
  for (size_t high = keys->count; low < high;) {
    size_t middle = (low + high) / 2;
    int order;
    PBW_TRY(order_of(self->runtime, key, &keys->items[middle].view, &order));
    if (order < 0) high = middle;
    if (order >= 0) low = middle + 1;
  }
  PBW_HELD kept = {0};
  PBW_TRY(copy_scalar(self, key, &kept));
  insert_at(keys, low, pbw_item_take(&kept));
  insert_at(done, low, (pbw_item){.view = {.kind = PBW_ITEM_HOLE, .integer = row}});
  return PBW_OK;
}

static int by_row(const void* a, const void* b) {
  return (int)((*(pbw_item* const*)a)->view.integer - (*(pbw_item* const*)b)->view.integer);
}

static pbw_status digest_ranks(const pbw_handover* self, pbw_item* slots, uint32_t count) {
  const pbw_digest* digest = self->batch->plan->digest;
  const pbw_column column = self->batch->columns[self->batch->plan->key];
  if (!slots[PBW_DIGEST_KEYS].view.kind)
    PBW_TRY(
        pbw_container_new(self->runtime, PBW_ITEM_ARRAY, digest->kept, &slots[PBW_DIGEST_KEYS]));
  pbw_cell *done = slots[PBW_DIGEST_DONE].cell, *keys = slots[PBW_DIGEST_KEYS].cell;
  bool is_lowest = digest->kind == PBW_DIGEST_LOWEST, has_holes = false;
  const pbw_view* worst = &keys->items[is_lowest ? digest->kept - 1 : 0].view;
  for (uint32_t row = 0; row < count; row++) {
    const pbw_view* key = pbw_column_at(&column, row);
    if (PBW_LIKELY(keys->count == digest->kept)) {
      int order;
      PBW_TRY(order_of(self->runtime, key, worst, &order));
      if (PBW_LIKELY((order >= 0) == is_lowest)) continue;
    }
    has_holes = true;
    PBW_TRY(insert_ranked(self, slots, key, row));
  }
  pbw_item* holes[PBW_DIGEST_MAX_KEPT];
  size_t hole_count = 0;
  for (size_t i = 0; has_holes && i < done->count; i++) {
    if (done->items[i].view.kind == PBW_ITEM_HOLE) holes[hole_count++] = &done->items[i];
  }
  qsort((void*)holes, hole_count, sizeof(pbw_item*), by_row);
  for (size_t i = 0; i < hole_count; i++) {
    uint32_t row = (uint32_t)holes[i]->view.integer;
    *holes[i] = pbw_item_null();
    PBW_TRY(export_element(self, row, holes[i]));
  }
  return PBW_OK;
}

bool pbw_digest_has_room(const pbw_item* slots) {
  enum { kLongKey = 512, kMostLongText = 4 << 20 };
  const pbw_item *done = &slots[PBW_DIGEST_DONE], *keys = &slots[PBW_DIGEST_KEYS];
  size_t count = done->cell ? done->cell->count : 0;
  size_t text_size = keys->view.kind == PBW_KIND_STRING ? keys->view.size : 0;
  // The table has a copy of each key. For many long ones, such as images, sorting takes less.
  bool has_long_keys = text_size > kMostLongText && text_size > count * kLongKey;
  // The table counts in 32 bits.
  return !slots[PBW_DIGEST_REST].cell->count && count < INT32_MAX && text_size < INT32_MAX &&
         !has_long_keys;
}

pbw_status pbw_digest_batch(const pbw_handover* self, pbw_item* slots) {
  const pbw_digest* digest = self->batch->plan->digest;
  uint32_t count = self->batch->columns[self->batch->plan->digested_rows].count;
  pbw_item* done = &slots[PBW_DIGEST_DONE];
  if (!done->view.kind)
    PBW_TRY(pbw_container_new(self->runtime, PBW_ITEM_ARRAY, digest->kept, done));
  if (digest->kept) return digest_ranks(self, slots, count);
  if (digest->kind != PBW_DIGEST_ALL) return digest_groups(self, slots, count);
  for (uint32_t row = 0; row < count; row++) PBW_TRY(add_element(self, row, done));
  return PBW_OK;
}
