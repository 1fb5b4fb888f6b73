// What can occur at any depth below each type, so that walks skip the rest.
#ifndef ENGINE_SCHEMA_REACH_H
#define ENGINE_SCHEMA_REACH_H

#include "engine/schema/schema.h"

// Sets each `reaches_` member of every type, by its hints so far. False if memory ran out.
PBW_MUST_USE bool pbw_schema_mark_reach(pbw_schema* schema, pbw_arena* scratch);

// For a walk over the types below one: each that is added comes out once, in that order.
typedef struct pbw_type_queue {
  const pbw_type** types;
  bool* was_added;  // By a type's index.
  size_t count;
  size_t taken;
} pbw_type_queue;

// False, with nothing to free, if memory ran out.
PBW_MUST_USE bool pbw_type_queue_init(pbw_type_queue* queue, const pbw_schema* schema);
void pbw_type_queue_free(pbw_type_queue* queue);

// Without effect for NULL.
void pbw_type_queue_add(pbw_type_queue* queue, const pbw_type* type);

// NULL at the end.
static inline const pbw_type* pbw_type_queue_take(pbw_type_queue* queue) {
  return queue->taken < queue->count ? queue->types[queue->taken++] : NULL;
}

#endif
