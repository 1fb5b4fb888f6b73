#include "engine/value/compare.h"

#include <math.h>

#include "engine/lex/chars.h"
#include "engine/value/access.h"
#include "engine/value/number.h"
#include "engine/value/well_known.h"

static int compare_sizes(size_t a, size_t b) { return (a > b) - (a < b); }

static pbw_status order_texts(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                              int* order) {
  PBW_HELD left = pbw_item_copy(a);
  PBW_HELD right = pbw_item_copy(b);
  PBW_TRY(pbw_item_simplify(runtime, &left));
  PBW_TRY(pbw_item_simplify(runtime, &right));
  *order = pbw_bytes_compare(pbw_item_bytes(&left), pbw_item_bytes(&right));
  return PBW_OK;
}

static pbw_status order_arrays(pbw_runtime* runtime, const pbw_cell* a, const pbw_cell* b,
                               uint64_t depth, int* order) {
  for (size_t i = 0; i < a->count && i < b->count; i++) {
    PBW_TRY(pbw_item_order(runtime, &a->items[i], &b->items[i], depth + 1, order));
    if (*order) return PBW_OK;
  }
  *order = compare_sizes(a->count, b->count);
  return PBW_OK;
}

// By their sorted keys, and then by the values under those.
static pbw_status order_objects(pbw_runtime* runtime, const pbw_cell* a, const pbw_cell* b,
                                uint64_t depth, int* order) {
  size_t *left = NULL, *right = NULL;
  PBW_TRY(pbw_items_sort(runtime, a->items, a->count / 2, 2, &left));
  PBW_TRY(pbw_items_sort(runtime, b->items, b->count / 2, 2, &right));
  size_t common = PBW_MIN(a->count, b->count) / 2;
  *order = 0;
  for (size_t i = 0; i < common && !*order; i++) {
    *order = pbw_bytes_compare(pbw_item_bytes(&a->items[2 * left[i]]),
                               pbw_item_bytes(&b->items[2 * right[i]]));
  }
  if (!*order) *order = compare_sizes(a->count, b->count);
  for (size_t i = 0; i < common && !*order; i++) {
    PBW_TRY(pbw_item_order(runtime, &a->items[2 * left[i] + 1], &b->items[2 * right[i] + 1],
                           depth + 1, order));
  }
  return PBW_OK;
}

static pbw_status order_containers(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                   uint64_t depth, int* order) {
  PBW_TRY(pbw_runtime_descend(runtime, depth));
  PBW_HELD left = pbw_item_copy(a);
  PBW_HELD right = pbw_item_copy(b);
  PBW_TRY(pbw_item_expand(runtime, &left));
  PBW_TRY(pbw_item_expand(runtime, &right));
  if (left.view.kind == PBW_ITEM_ARRAY) {
    return order_arrays(runtime, left.cell, right.cell, depth, order);
  }
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(runtime));
  pbw_status status = order_objects(runtime, left.cell, right.cell, depth, order);
  pbw_arena_release(pbw_runtime_scratch(runtime), mark);
  return status;
}

// These two give PBW_END if neither value acts as another.
static PBW_NOINLINE pbw_status order_unwrapped(pbw_runtime* runtime, const pbw_item* a,
                                               const pbw_item* b, uint64_t depth, int* order) {
  PBW_HELD left = pbw_item_copy(a);
  PBW_HELD right = pbw_item_copy(b);
  PBW_TRY(pbw_unwrap_compared(runtime, &left, &right, false));
  return pbw_item_order(runtime, &left, &right, depth, order);
}

static PBW_NOINLINE pbw_status equal_unwrapped(pbw_runtime* runtime, const pbw_item* a,
                                               const pbw_item* b, uint64_t depth, bool* equal) {
  PBW_HELD left = pbw_item_copy(a);
  PBW_HELD right = pbw_item_copy(b);
  PBW_TRY(pbw_unwrap_compared(runtime, &left, &right, false));
  return pbw_item_equal(runtime, &left, &right, depth, equal);
}

pbw_status pbw_item_order(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                          uint64_t depth, int* order) {
  if (a->view.kind == PBW_KIND_STRING && b->view.kind == PBW_KIND_STRING) {
    *order = pbw_bytes_compare(pbw_item_bytes(a), pbw_item_bytes(b));
    return PBW_OK;
  }
  if (PBW_UNLIKELY(pbw_item_well_known(a) || pbw_item_well_known(b))) {
    pbw_status status = order_unwrapped(runtime, a, b, depth, order);
    if (status != PBW_END) return status;
  }
  pbw_class class_ = pbw_item_class(a);
  *order = (int)class_ - (int)pbw_item_class(b);
  if (*order) PBW_TRY(pbw_check_unset(runtime, a, b));
  if (*order || class_ == PBW_CLASS_NULL) return PBW_OK;
  if (class_ == PBW_CLASS_STRING) return order_texts(runtime, a, b, order);
  if (class_ > PBW_CLASS_STRING) return order_containers(runtime, a, b, depth, order);
  *order = class_ == PBW_CLASS_NUMBER ? pbw_number_compare(a, b)
                                      : (int)(a->view.integer - b->view.integer);
  return PBW_OK;
}

// An enum that the query named must have the name, so that a misspelling is not silently false.
static pbw_status equal_enum(pbw_runtime* runtime, const pbw_item* value, const pbw_item* name,
                             uint64_t depth, bool* equal) {
  const pbw_enum* enumeration = value->view.enumeration;
  const pbw_enum_value* named = pbw_enum_from_name(enumeration, name->view.data, name->view.size);
  *equal = named && named->number == value->view.integer;
  if (named || depth || (value->view.flags & PBW_ITEM_UNNAMED)) return PBW_OK;
  pbw_error* error = NULL;
  pbw_status status =
      pbw_enum_find_value(enumeration, name->view.data, name->view.size, &named, &error);
  return pbw_raise_error(runtime, status, error);
}

// Hex is spelt in either case.
static pbw_status equal_hex(pbw_runtime* runtime, const pbw_item* bytes, const pbw_item* text,
                            bool* equal) {
  PBW_HELD digits = pbw_item_copy(bytes);
  PBW_TRY(pbw_item_simplify(runtime, &digits));
  *equal = digits.view.size == text->view.size;
  for (size_t i = 0; *equal && i < digits.view.size; i++) {
    *equal = digits.view.data[i] == pbw_to_lower(text->view.data[i]);
  }
  return PBW_OK;
}

static pbw_status equal_containers(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                   uint64_t depth, bool* equal) {
  PBW_TRY(pbw_runtime_descend(runtime, depth));
  PBW_HELD left = pbw_item_copy(a);
  PBW_HELD right = pbw_item_copy(b);
  PBW_TRY(pbw_item_expand(runtime, &left));
  PBW_TRY(pbw_item_expand(runtime, &right));
  *equal = left.cell->count == right.cell->count;
  for (size_t i = 0; *equal && i < left.cell->count; i++) {
    const pbw_item* other = &right.cell->items[i];
    if (left.view.kind == PBW_ITEM_OBJECT) {
      other = pbw_object_find(&right, pbw_item_bytes(&left.cell->items[i++]));
    }
    *equal = other != NULL;
    if (other) PBW_TRY(pbw_item_equal(runtime, &left.cell->items[i], other, depth + 1, equal));
  }
  return PBW_OK;
}

pbw_status pbw_item_equal(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                          uint64_t depth, bool* equal) {
  uint8_t left = a->view.kind, right = b->view.kind;
  if (left == right && (left == PBW_KIND_STRING || left == PBW_KIND_BYTES)) {
    *equal = pbw_bytes_equal(pbw_item_bytes(a), pbw_item_bytes(b));
    return PBW_OK;
  }
  if (left == PBW_KIND_ENUM && right == PBW_KIND_STRING) {
    return equal_enum(runtime, a, b, depth, equal);
  }
  if (left == PBW_KIND_STRING && right == PBW_KIND_ENUM) {
    return equal_enum(runtime, b, a, depth, equal);
  }
  if (left == PBW_KIND_BYTES && right == PBW_KIND_STRING && (a->view.flags & PBW_VIEW_HEX)) {
    return equal_hex(runtime, a, b, equal);
  }
  if (left == PBW_KIND_STRING && right == PBW_KIND_BYTES && (b->view.flags & PBW_VIEW_HEX)) {
    return equal_hex(runtime, b, a, equal);
  }
  if (PBW_UNLIKELY(pbw_item_well_known(a) || pbw_item_well_known(b))) {
    pbw_status status = equal_unwrapped(runtime, a, b, depth, equal);
    if (status != PBW_END) return status;
  }
  bool are_foreign =
      left == PBW_KIND_ENUM && right == PBW_KIND_ENUM && a->view.enumeration != b->view.enumeration;
  if (pbw_item_is_numeric(a) && pbw_item_is_numeric(b) && !are_foreign) {
    *equal =
        pbw_number_compare(a, b) == 0 && (pbw_item_is_integer(a) || !isnan(pbw_item_double(a)));
    return PBW_OK;
  }
  pbw_class class_ = pbw_item_class(a);
  if (class_ >= PBW_CLASS_ARRAY && class_ == pbw_item_class(b)) {
    return equal_containers(runtime, a, b, depth, equal);
  }
  int order = 0;
  PBW_TRY(pbw_item_order(runtime, a, b, depth, &order));
  *equal = order == 0;
  return PBW_OK;
}

pbw_status pbw_array_indices(pbw_runtime* runtime, const pbw_item* array, const pbw_item* part,
                             pbw_item* indices) {
  PBW_HELD whole = pbw_item_copy(array);
  PBW_HELD sought = pbw_item_copy(part);
  PBW_TRY(pbw_item_expand(runtime, &whole));
  PBW_TRY(pbw_item_expand(runtime, &sought));
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, indices));
  size_t length = sought.cell->count;
  for (size_t start = 0; length && start + length <= whole.cell->count; start++) {
    bool found = true;
    for (size_t i = 0; found && i < length; i++) {
      PBW_TRY(pbw_runtime_step(runtime));
      PBW_TRY(pbw_item_equal(runtime, &whole.cell->items[start + i], &sought.cell->items[i], 1,
                             &found));
    }
    if (found) PBW_TRY(pbw_container_push(runtime, indices, pbw_item_int((int64_t)start)));
  }
  return PBW_OK;
}

typedef struct sorter {
  pbw_runtime* runtime;
  const pbw_item* items;
  size_t stride;
  const uint64_t* ranks;  // Or NULL.
  const size_t* from;
  size_t* to;
} sorter;

// A string's first seven bytes, and then its size up to eight. Strings of different ranks sort as
// those do, without a look into a large file for each comparison.
static uint64_t rank_of(pbw_bytes text) {
  uint64_t rank = 0;
  if (text.size) memcpy(&rank, text.data, PBW_MIN(text.size, (size_t)7));
  return __builtin_bswap64(rank) | PBW_MIN(text.size, (size_t)8);
}

PBW_INLINE pbw_status order_numbered(const sorter* self, size_t a, size_t b, int* order) {
  if (self->ranks) {
    uint64_t left = self->ranks[self->from[a]], right = self->ranks[self->from[b]];
    *order = (left > right) - (left < right);
    if (*order || (left & 0xFF) < 8) return PBW_OK;
  }
  return pbw_item_order(self->runtime, &self->items[self->from[a] * self->stride],
                        &self->items[self->from[b] * self->stride], 0, order);
}

static pbw_status merge(const sorter* self, size_t start, size_t middle, size_t end) {
  size_t left = start, right = middle, at = start;
  int order = 0;
  if (middle < end) PBW_TRY(order_numbered(self, middle - 1, middle, &order));
  if (order > 0) {
    while (left < middle && right < end) {
      PBW_TRY(order_numbered(self, left, right, &order));
      self->to[at++] = self->from[order <= 0 ? left++ : right++];
    }
  }
  while (left < middle) self->to[at++] = self->from[left++];
  while (right < end) self->to[at++] = self->from[right++];
  return PBW_OK;
}

pbw_status pbw_items_sort(pbw_runtime* runtime, const pbw_item* items, size_t count, size_t stride,
                          size_t** sorted) {
  size_t* numbers = pbw_arena_alloc(pbw_runtime_scratch(runtime), 3 * count * sizeof *numbers);
  if (!numbers) return pbw_runtime_fail_memory(runtime);
  size_t* spare = numbers + count;
  uint64_t* ranks = spare + count;
  for (size_t i = 0; i < count; i++) {
    numbers[i] = i;
    if (items[i * stride].view.kind != PBW_KIND_STRING) ranks = NULL;
    if (ranks) ranks[i] = rank_of(pbw_item_bytes(&items[i * stride]));
  }
  for (size_t width = 1; width < count; width *= 2) {
    sorter self = {runtime, items, stride, ranks, numbers, spare};
    for (size_t start = 0; start < count; start += 2 * width) {
      PBW_TRY(
          merge(&self, start, PBW_MIN(start + width, count), PBW_MIN(start + 2 * width, count)));
    }
    spare = numbers;
    numbers = self.to;
  }
  *sorted = numbers;
  return PBW_OK;
}
