// Changes the state of a `reduce` in place, result by result, so that floats add up in order.
#include "engine/base/utf8.h"
#include "engine/query/plan/sinks.h"
#include "engine/query/plan/usual.h"

// What one result has changed so far. It is taken back if the machine must do that result.
typedef struct journal {
  size_t count;
  struct {
    pbw_view* place;
    pbw_view old;
  } entries[64];
} journal;

PBW_INLINE bool name_of(const pbw_view* key, pbw_bytes* name) {
  *name = pbw_view_bytes(key);
  if (PBW_LIKELY(key->kind == PBW_KIND_STRING)) return true;
  const pbw_enum_value* named =
      key->kind == PBW_KIND_ENUM ? pbw_item_enum_value(&(pbw_item){*key, NULL}) : NULL;
  if (named) *name = (pbw_bytes){named->name, named->name_size};
  return named != NULL;
}

// Most folds have few keys, and then this needs neither a search nor a strong hash.
PBW_INLINE pbw_item* find_key(pbw_handover* self, const pbw_item* object, pbw_bytes name) {
  const pbw_cell* cell = object->cell;
  if (cell->count > UINT8_MAX) return pbw_object_find(object, name);
  uint64_t word = pbw_leading_word(name.data, name.size) + name.size + (uintptr_t)cell;
  if (name.size > 8) word += pbw_load64(name.data + name.size - 8) * 31;
  uint16_t hash = (uint16_t)(word * 0x9E3779B97F4A7C15 >> 48);
  uint8_t* recent = &self->recent[hash % sizeof self->recent];
  if (PBW_LIKELY(*recent < cell->count &&
                 pbw_same_text(pbw_item_bytes(&cell->items[*recent]), name))) {
    return &cell->items[*recent + 1];
  }
  pbw_item* found = pbw_object_find(object, name);
  if (found) *recent = (uint8_t)(found - 1 - cell->items);
  return found;
}

PBW_INLINE bool calculate(const pbw_change* change, const pbw_view* old, const pbw_view* operand,
                          pbw_view* result) {
  if (change->fallback && !pbw_item_is_true(&(pbw_item){*old, NULL})) old = &change->fallback->view;
  char symbol = *change->builtin->name;
  return PBW_LIKELY(symbol == '+') ? pbw_usual_arithmetic('+', old, operand, result)
                                   : pbw_usual_arithmetic(symbol, old, operand, result);
}

// For what cannot be taken back. `place` is NULL if `object` lacks the name.
static PBW_NOINLINE pbw_status put(pbw_handover* self, const pbw_change* change,
                                   const pbw_view* operand, pbw_item* object, pbw_bytes name,
                                   pbw_item* place) {
  pbw_view sum;
  if (change->builtin) {
    if (!calculate(change, &(pbw_view){0}, operand, &sum)) return PBW_END;
    operand = &sum;
  }
  if (operand->kind >= PBW_KIND_MESSAGE) return PBW_END;
  pbw_handover copying = {.batch = self->batch, .runtime = self->runtime};
  PBW_HELD value = {0};
  PBW_TRY(pbw_export_value(&copying, operand, 0, &value));
  if (place) {
    pbw_item_set(place, pbw_item_take(&value));
    return PBW_OK;
  }
  // What lies in the run's own input needs no copy.
  PBW_HELD key = pbw_item_text(name);
  const pbw_origin* origin = self->runtime->root.feed.origin;
  if (!origin || !pbw_lies_in(origin->bytes, &key.view))
    PBW_TRY(pbw_string_copy(self->runtime, name, &key));
  return pbw_object_put(self->runtime, object, pbw_item_take(&key), pbw_item_take(&value));
}

// PBW_END if it is not a usual change. `log` is NULL for the last that a result makes.
PBW_INLINE pbw_status apply(pbw_handover* self, const pbw_change* change, uint32_t row,
                            pbw_item* state, journal* log) {
  const pbw_column* columns = self->batch->columns;
  pbw_item *place = state, *object = NULL;
  pbw_bytes name = {0};
  for (uint32_t i = 0; i < change->key_count; i++) {
    const pbw_view* key = pbw_column_at(&columns[change->keys[i]], row);
    if (PBW_UNLIKELY(!place || place->view.kind != PBW_ITEM_OBJECT || place->view.field ||
                     place->cell->references != 1 || !name_of(key, &name))) {
      return PBW_END;
    }
    place = find_key(self, object = place, name);
    // The machine keeps the mark of a key that may not be text.
    if (PBW_UNLIKELY(!place) && (key->flags & PBW_VIEW_UNCHECKED) &&
        !pbw_utf8_is_valid(name.data, name.size)) {
      return PBW_END;
    }
  }
  const pbw_view* operand = pbw_column_at(&columns[change->operand], row);
  if (PBW_UNLIKELY(!place || !change->builtin))
    return log ? PBW_END : put(self, change, operand, object, name, place);
  if (log) {
    if (log->count == PBW_COUNT(log->entries)) return PBW_END;
    log->entries[log->count].place = &place->view;
    log->entries[log->count++].old = place->view;
  }
  return calculate(change, &place->view, operand, &place->view) ? PBW_OK : PBW_END;
}

// `next` has the first row of each change that is still to come.
static pbw_status apply_all(pbw_handover* self, uint32_t result, uint32_t* next, pbw_item* state) {
  const pbw_plan* plan = self->batch->plan;
  const pbw_column* columns = self->batch->columns;
  journal log;
  log.count = 0;
  pbw_status status = PBW_OK;
  for (uint32_t i = 0; i < plan->change_count && status == PBW_OK; i++) {
    const pbw_change* change = &plan->changes[i];
    const pbw_column* map = &columns[change->map];
    uint32_t count = columns[change->rows].count;
    while (status == PBW_OK && next[i] < count && pbw_map_at(map, next[i]) == result) {
      uint32_t row = next[i]++;
      bool is_last =
          i + 1 == plan->change_count && (next[i] == count || pbw_map_at(map, next[i]) != result);
      status = apply(self, change, row, state, is_last ? NULL : &log);
    }
  }
  while (status != PBW_OK && log.count--)
    *log.entries[log.count].place = log.entries[log.count].old;
  return status;
}

pbw_status pbw_fold(pbw_handover* self, pbw_item* state, uint32_t* next, uint32_t end) {
  const pbw_plan* plan = self->batch->plan;
  pbw_status status = PBW_OK;
  uint32_t result = *next;
  if (plan->change_count == 1 && !plan->changes->map) {
    const pbw_change change = *plan->changes;
    const pbw_column* operands = &self->batch->columns[change.operand];
    bool is_sum = !change.key_count && change.builtin && *change.builtin->name == '+';
    while (result < end && (status = apply(self, &change, result, state, NULL)) == PBW_OK) {
      result++;
      if (!is_sum) continue;
      result += pbw_usual_sum(&state->view, pbw_column_at(operands, result), operands->stride,
                              end - result);
    }
  } else {
    uint32_t rows[PBW_FOLD_MAX_CHANGES];
    for (uint32_t i = 0; i < plan->change_count; i++) {
      const pbw_column* columns = self->batch->columns;
      const pbw_change* change = &plan->changes[i];
      rows[i] = pbw_first_row_of(&columns[change->map], columns[change->rows].count, result);
    }
    while (result < end && (status = apply_all(self, result, rows, state)) == PBW_OK) result++;
  }
  *next = result;
  return status == PBW_END ? PBW_OK : status;
}
