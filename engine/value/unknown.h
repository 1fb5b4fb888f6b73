// A message's unknown fields as a part of it, which a path can name and an edit can remove from.
#ifndef ENGINE_VALUE_UNKNOWN_H
#define ENGINE_VALUE_UNKNOWN_H

#include "engine/value/runtime.h"

// Stands for them in a patch, whose value for it is an ARRAY of those that stay. Its name is their
// key in a path.
extern const pbw_field pbw_unknown_fields;

static inline bool pbw_is_unknown_fields_key(pbw_bytes key) {
  return pbw_bytes_equal(key, pbw_unknown_fields.name);
}

// An ARRAY of {number, wire_type, value}, in the order they came.
PBW_MUST_USE pbw_status pbw_item_unknown_fields(pbw_runtime* runtime, const pbw_item* message,
                                                pbw_item* array);

// For each unknown field of `original`, whether `kept` still has it. The answers are in the
// runtime's scratch arena. Fails if `kept` has anything else.
PBW_MUST_USE pbw_status pbw_match_unknown_fields(pbw_runtime* runtime, const pbw_item* original,
                                                 const pbw_item* kept, bool** is_kept);

#endif
