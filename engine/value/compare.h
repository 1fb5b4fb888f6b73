// jq's order of values, in which a message counts as its object and an enum as its name.
#ifndef ENGINE_VALUE_COMPARE_H
#define ENGINE_VALUE_COMPARE_H

#include "engine/value/runtime.h"

// A total order. `depth` is 0 for a whole value.
PBW_MUST_USE pbw_status pbw_item_order(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                       uint64_t depth, int* order);
// Unlike the order, it finds an enum equal to its number and its aliases, and NaN equal to nothing.
PBW_MUST_USE pbw_status pbw_item_equal(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                       uint64_t depth, bool* equal);

// Where `part`, an array, occurs in another.
PBW_MUST_USE pbw_status pbw_array_indices(pbw_runtime* runtime, const pbw_item* array,
                                          const pbw_item* part, pbw_item* indices);

// A stable sort of `count` items that lie `stride` items apart. Gives their numbers, in the
// runtime's scratch arena.
PBW_MUST_USE pbw_status pbw_items_sort(pbw_runtime* runtime, const pbw_item* items, size_t count,
                                       size_t stride, size_t** sorted);

#endif
