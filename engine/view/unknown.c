#include "engine/view/unknown.h"

#include <stdlib.h>

#include "engine/view/wire_backend.h"

static int compare_ranks(const void* left, const void* right) {
  const pbw_unknown *a = left, *b = right;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

pbw_status pbw_list_unknown(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                            pbw_unknown_order order, pbw_unknowns* list) {
  *list = (pbw_unknowns){0};
  pbw_spans spans;
  PBW_TRY(pbw_view_unknown(reader, arena, message, &spans));
  for (pbw_scan scan = {.more = spans.items, .more_count = spans.count};
       pbw_scan_has_more(&scan);) {
    pbw_unknown* added = PBW_PUSH(arena, list);
    if (!added) return pbw_reader_fail_memory(reader);
    PBW_TRY(pbw_scan_read(reader, &scan, &added->record));
    added->rank = (uint64_t)(added->record.tag & (uint32_t)order) << 32 | (uint32_t)list->count;
  }
  if (order && list->count) qsort(list->items, list->count, sizeof *list->items, compare_ranks);
  return PBW_OK;
}

bool pbw_unknowns_equal(const pbw_unknowns* a, const pbw_unknowns* b) {
  bool equal = a->count == b->count;
  for (size_t i = 0; equal && i < a->count; i++) {
    const pbw_record *x = &a->items[i].record, *y = &b->items[i].record;
    equal = x->tag == y->tag && pbw_bytes_equal(pbw_record_content(x), pbw_record_content(y));
  }
  return equal;
}
