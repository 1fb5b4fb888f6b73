// Finding the tensors in a message.
#ifndef ENGINE_TENSOR_WALK_H
#define ENGINE_TENSOR_WALK_H

#include "engine/view/validate.h"

// The way to a message, innermost step first. NULL for the root.
typedef struct pbw_trail {
  const struct pbw_trail* outer;
  const pbw_view* message;  // That has the field.
  const pbw_field* field;
  size_t index;         // In a list.
  const pbw_view* key;  // In a map.
} pbw_trail;

// As a query; nothing for the root.
void pbw_trail_write_path(pbw_out* out, const pbw_trail* trail);

static inline bool pbw_field_reaches_tensor(const pbw_field* field) {
  return field->message && field->message->original->reaches_tensor;
}

static inline bool pbw_field_reaches_external(const pbw_field* field) {
  return field->message && field->message->original->reaches_external;
}

// As pbw_walk_tensors, for every tensor, with the way to it.
PBW_MUST_USE pbw_status pbw_trace_tensors(pbw_reader* reader, const pbw_view* message,
                                          pbw_status (*visit)(void* context, const pbw_view* tensor,
                                                              const pbw_trail* trail),
                                          void* context);

// Visits each tensor in or below the message whose type `is_wanted`. It enters only fields that can
// lead to one, and stops at the first visit that does not give PBW_OK.
PBW_MUST_USE pbw_status pbw_walk_tensors(pbw_reader* reader, const pbw_view* message,
                                         bool (*is_wanted)(const pbw_type* type),
                                         const pbw_tensor_visitor* visitor);

// The same for those whose type allows external data.
PBW_MUST_USE pbw_status pbw_walk_external_tensors(pbw_reader* reader, const pbw_view* message,
                                                  const pbw_tensor_visitor* visitor);

#endif
