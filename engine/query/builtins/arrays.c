// Ordering, grouping and searching arrays.
#include "engine/query/builtins/builtin.h"
#include "engine/value/compare.h"
#include "engine/value/elements.h"
#include "engine/value/well_known.h"

// The "_by" forms are given an array of keys, one for each element.
static const pbw_item* keys_of(pbw_call* call) {
  if (!call->builtin->takes[1]) return call->input->cell->items;
  // Each key is a new array, nearly always of one value, which then sorts the same and faster.
  pbw_cell* keys = call->arguments->cell;
  for (size_t i = 0; i < keys->count; i++) {
    if (keys->items[i].cell->count != 1) return keys->items;
  }
  for (size_t i = 0; i < keys->count; i++) {
    pbw_item_set(&keys->items[i], pbw_item_copy(keys->items[i].cell->items));
  }
  return keys->items;
}

enum { kSort, kGroup, kUnique };

static pbw_status arrange_sorted(pbw_call* call, const pbw_item* keys, const size_t* sorted) {
  pbw_runtime* runtime = call->runtime;
  const pbw_cell* elements = call->input->cell;
  int purpose = call->builtin->variant;
  pbw_item* target = &call->result;
  PBW_TRY(
      pbw_container_new(runtime, PBW_ITEM_ARRAY, purpose == kSort ? elements->count : 0, target));
  for (size_t i = 0; i < elements->count; i++) {
    int order = 1;
    if (i && purpose != kSort) {
      PBW_TRY(pbw_item_order(runtime, &keys[sorted[i]], &keys[sorted[i - 1]], 0, &order));
    }
    if (!order && purpose == kUnique) continue;
    if (order && purpose == kGroup) {
      pbw_item group = {0};
      PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 1, &group));
      PBW_TRY(pbw_container_push(runtime, &call->result, group));
      target = &call->result.cell->items[call->result.cell->count - 1];
    }
    PBW_TRY(pbw_container_push(runtime, target, pbw_item_copy(&elements->items[sorted[i]])));
  }
  return PBW_OK;
}

static pbw_status arrange(pbw_call* call) {
  const pbw_item* keys = keys_of(call);
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(call->runtime));
  size_t* sorted = NULL;
  pbw_status status = pbw_items_sort(call->runtime, keys, call->input->cell->count, 1, &sorted);
  if (status == PBW_OK) status = arrange_sorted(call, keys, sorted);
  pbw_arena_release(pbw_runtime_scratch(call->runtime), mark);
  return status;
}

// Of equal ones, as in jq: the first minimum, and the last maximum.
static pbw_status extreme(pbw_call* call) {
  const pbw_item* keys = keys_of(call);
  const pbw_cell* elements = call->input->cell;
  size_t best = 0;
  for (size_t i = 1; i < elements->count; i++) {
    int order = 0;
    PBW_TRY(pbw_item_order(call->runtime, &keys[i], &keys[best], 0, &order));
    if ((order >= 0) == call->builtin->variant) best = i;
  }
  return elements->count ? pbw_call_give(call, pbw_item_copy(&elements->items[best])) : PBW_OK;
}

static pbw_status keep_extreme(void* context, const pbw_item* value) {
  pbw_call* call = context;
  int order = 0;
  if (call->result.view.kind)
    PBW_TRY(pbw_item_order(call->runtime, value, &call->result, 0, &order));
  bool is_better = !call->result.view.kind || (order >= 0) == call->builtin->variant;
  return is_better ? pbw_call_give(call, pbw_item_copy(value)) : PBW_OK;
}

// A tensor's values, of which none is null, need not be an array for this.
static pbw_status extreme_value(pbw_call* call) {
  if (call->input->view.kind == PBW_ITEM_ELEMENTS)
    return pbw_each_element(call->runtime, call->input, keep_extreme, call);
  PBW_TRY(pbw_call_prepare(call, 'a', call->input));
  return extreme(call);
}

static pbw_status reverse(pbw_call* call) {
  PBW_TRY(pbw_container_own(call->runtime, call->input));
  pbw_cell* cell = call->input->cell;
  for (size_t i = 0; i < cell->count / 2; i++) {
    pbw_item first = cell->items[i];
    cell->items[i] = cell->items[cell->count - 1 - i];
    cell->items[cell->count - 1 - i] = first;
  }
  return pbw_call_give(call, pbw_item_take(call->input));
}

static pbw_status flatten_into(pbw_call* call, const pbw_item* nested, uint64_t depth,
                               uint64_t levels) {
  PBW_TRY(pbw_runtime_descend(call->runtime, depth));
  PBW_HELD array = pbw_item_copy(nested);
  PBW_TRY(pbw_item_expand(call->runtime, &array));
  for (size_t i = 0; i < array.cell->count; i++) {
    const pbw_item* element = &array.cell->items[i];
    PBW_TRY(depth < levels && pbw_item_class(element) == PBW_CLASS_ARRAY
                ? flatten_into(call, element, depth + 1, levels)
                : pbw_container_push(call->runtime, &call->result, pbw_item_copy(element)));
  }
  return PBW_OK;
}

static pbw_status flatten(pbw_call* call) {
  pbw_wide levels = call->builtin->takes[1] ? pbw_item_truncate(call->arguments) : UINT64_MAX;
  if (levels < 0) return pbw_call_refuse(call, "a depth of 0 or more", call->arguments);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 0, &call->result));
  return flatten_into(call, call->input, 0, (uint64_t)levels);
}

// Counted in code points, or among bytes in bytes. Occurrences may overlap.
static pbw_status text_indices(pbw_call* call) {
  PBW_TRY(pbw_call_prepare_texts(call));
  pbw_bytes text = pbw_item_bytes(call->input), part = pbw_item_bytes(call->arguments);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 0, &call->result));
  size_t counted = 0, position = 0;
  for (size_t from = 0; part.size && from < text.size; from = counted + 1) {
    const char* found = memmem(text.data + from, text.size - from, part.data, part.size);
    if (!found) break;
    position +=
        pbw_text_length((pbw_bytes){text.data + counted, (size_t)(found - text.data) - counted});
    counted = (size_t)(found - text.data);
    if (call->input->view.kind == PBW_KIND_BYTES) position = counted;
    PBW_TRY(pbw_container_push(call->runtime, &call->result, pbw_item_int((int64_t)position)));
  }
  return PBW_OK;
}

// The index of the target in a sorted array, or else -1 less the index that it would have.
static pbw_status search_sorted(pbw_call* call) {
  const pbw_cell* sorted = call->input->cell;
  size_t low = 0;
  for (size_t high = sorted->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    int order = 0;
    PBW_TRY(pbw_item_order(call->runtime, call->arguments, &sorted->items[middle], 0, &order));
    if (!order) return pbw_call_give(call, pbw_item_int((int64_t)middle));
    if (order < 0) high = middle;
    if (order > 0) low = middle + 1;
  }
  return pbw_call_give(call, pbw_item_int(-1 - (int64_t)low));
}

static pbw_status indices(pbw_call* call) {
  PBW_TRY(pbw_item_to_scalar(call->runtime, call->input));
  pbw_class whole = pbw_item_class(call->input), part = pbw_item_class(call->arguments);
  if (whole == PBW_CLASS_STRING && part == PBW_CLASS_STRING) return text_indices(call);
  if (whole == PBW_CLASS_ARRAY && part != PBW_CLASS_ARRAY) {
    PBW_HELD element = pbw_item_take(call->arguments);
    PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 1, call->arguments));
    PBW_TRY(pbw_container_push(call->runtime, call->arguments, pbw_item_take(&element)));
  }
  PBW_TRY(pbw_item_index(call->runtime, call->input, call->arguments));
  return pbw_call_give(call, pbw_item_take(call->input));
}

const pbw_builtin pbw_array_builtins[] = {
    {"sort", "a", arrange, kSort, .gives = PBW_GIVES_INPUT},
    {"_sort_by", "aa", arrange, kSort, .gives = PBW_GIVES_INPUT},
    {"_group_by", "aa", arrange, kGroup, .gives = PBW_GIVES_GROUPS},
    {"unique", "a", arrange, kUnique, .gives = PBW_GIVES_INPUT},
    {"_unique_by", "aa", arrange, kUnique, .gives = PBW_GIVES_INPUT},
    {"min", ".", extreme_value, false, .gives = PBW_GIVES_ELEMENT},
    {"_min_by", "aa", extreme, false, .gives = PBW_GIVES_ELEMENT},
    {"max", ".", extreme_value, true, .gives = PBW_GIVES_ELEMENT},
    {"_max_by", "aa", extreme, true, .gives = PBW_GIVES_ELEMENT},
    {"_reverse", "a", reverse, .gives = PBW_GIVES_INPUT},
    {"flatten", "v", .run = flatten},
    {"flatten", "vn", .run = flatten},
    {"indices", "..", .run = indices},
    {"bsearch", "a.", .run = search_sorted},
    {0},
};
