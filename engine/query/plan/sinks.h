// Taking a batch's results into the machine's runtime, on the machine's thread and in order. A
// failure here is the query's own, such as a lack of memory.
#ifndef ENGINE_QUERY_PLAN_SINKS_H
#define ENGINE_QUERY_PLAN_SINKS_H

#include "engine/query/plan/batch.h"

typedef struct pbw_handover {
  const pbw_batch* batch;
  pbw_runtime* runtime;
  // Makes an item of a view into the bytes of a source row. Rows are asked for in order.
  pbw_status (*hold)(void* context, uint32_t source_row, const pbw_view* value, pbw_item* item);
  void* context;
  bool holds_strings;    // Else they are copied, which is cheaper than to hold a record.
  uint8_t recent[1024];  // For a fold: where keys with each hash were last found in an object.
} pbw_handover;

// The term's value in one of its rows, which comes from `source_row`.
PBW_MUST_USE pbw_status pbw_export(const pbw_handover* self, const pbw_term* term, uint32_t row,
                                   uint32_t source_row, pbw_item* item);
// The same for any value of the batch.
PBW_MUST_USE pbw_status pbw_export_value(const pbw_handover* self, const pbw_view* value,
                                         uint32_t source_row, pbw_item* item);

// Applies the plan's changes for the results from `*next` up to `end`, and stops at the first for
// which it cannot.
PBW_MUST_USE pbw_status pbw_fold(pbw_handover* self, pbw_item* state, uint32_t* next, uint32_t end);

// For each, `slots` starts at the digest's array. Once it has no room, it never has again.
bool pbw_digest_has_room(const pbw_item* slots);
PBW_MUST_USE pbw_status pbw_digest_batch(const pbw_handover* self, pbw_item* slots);

#endif
