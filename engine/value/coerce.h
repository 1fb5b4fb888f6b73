// Converts a query's values for the fields that they are put in. Whatever a patch holds has passed
// through here, so splicing checks no value again. view/accepts.h has the ranges.
#ifndef ENGINE_VALUE_COERCE_H
#define ENGINE_VALUE_COERCE_H

#include "engine/value/runtime.h"

// What a value is about to become.
typedef struct pbw_target {
  const pbw_field* field;  // NULL outside a message, where anything goes.
  bool is_element;         // One value of a list or map, which cannot be null.
} pbw_target;

// Checks the type and the range, and gives the value, in place, the form that reading the field
// would. A list becomes an ARRAY, a map an OBJECT, and a singular field that is unset null.
PBW_MUST_USE pbw_status pbw_coerce(pbw_runtime* runtime, pbw_target target, pbw_item* value,
                                   uint64_t depth);
// An object becomes a message; a message must have the type.
PBW_MUST_USE pbw_status pbw_coerce_message(pbw_runtime* runtime, const pbw_type* type,
                                           pbw_item* value, uint64_t depth);
// A key of the map, in place, to its name. `values` is where its value goes.
PBW_MUST_USE pbw_status pbw_coerce_key(pbw_runtime* runtime, const pbw_field* map, pbw_item* key,
                                       pbw_target* values);

// The type of the messages that the target holds, by the schema or by a hint; or NULL.
const pbw_type* pbw_target_type(const pbw_runtime* runtime, pbw_target target);

// Sets a field to a coerced value, which it takes, and clears the rest of its oneof.
PBW_MUST_USE pbw_status pbw_patch_put(pbw_runtime* runtime, pbw_item* message,
                                      const pbw_field* field, pbw_item* value);

// Whether `b`, which is coerced, has the content of `a`, a value of the same field. It may miss
// that for messages.
PBW_MUST_USE pbw_status pbw_item_same(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                      bool* same);

#endif
