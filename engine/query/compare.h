// jq's order of values, in which a message counts as its object and an enum as its name.
#ifndef ENGINE_QUERY_COMPARE_H
#define ENGINE_QUERY_COMPARE_H

#include "engine/query/machine.h"

// A total order. `depth` is 0 for a whole value.
PBW_MUST_USE pbw_status pbw_item_order(pbw_machine* machine, const pbw_item* a, const pbw_item* b,
                                       uint64_t depth, int* order);
// Unlike the order, it finds an enum equal to its number and its aliases, and NaN equal to nothing.
PBW_MUST_USE pbw_status pbw_item_equal(pbw_machine* machine, const pbw_item* a, const pbw_item* b,
                                       uint64_t depth, bool* equal);

// A stable sort of `count` items that lie `stride` items apart. Gives their numbers, in the
// machine's scratch arena.
PBW_MUST_USE pbw_status pbw_items_sort(pbw_machine* machine, const pbw_item* items, size_t count,
                                       size_t stride, size_t** sorted);

#endif
