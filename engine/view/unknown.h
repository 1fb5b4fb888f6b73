// A message's unknown fields one by one, for showing and comparing them.
#ifndef ENGINE_VIEW_UNKNOWN_H
#define ENGINE_VIEW_UNKNOWN_H

#include "engine/view/view.h"
#include "engine/wire/wire.h"

typedef struct pbw_unknown {
  pbw_record record;
  uint64_t rank;  // What the list is sorted by. Its low half is the place of arrival.
} pbw_unknown;

typedef PBW_VECTOR(pbw_unknown) pbw_unknowns;

// Each is the mask of the part of a tag that is sorted by. Equal ones keep their order.
typedef enum pbw_unknown_order {
  PBW_BY_ARRIVAL = 0,
  PBW_BY_NUMBER = ~7,
  PBW_BY_TAG = ~0,
} pbw_unknown_order;

PBW_MUST_USE pbw_status pbw_list_unknown(pbw_reader* reader, pbw_arena* arena,
                                         const pbw_view* message, pbw_unknown_order order,
                                         pbw_unknowns* list);

// A record's payload, or the bytes of its number in `record` itself.
static inline pbw_bytes pbw_record_content(const pbw_record* record) {
  return pbw_tag_has_payload(record->tag)
             ? pbw_record_payload(record)
             : (pbw_bytes){(const char*)&record->value, sizeof record->value};
}

bool pbw_unknowns_equal(const pbw_unknowns* a, const pbw_unknowns* b);

#endif
