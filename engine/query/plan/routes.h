// Which fields can lead to a message type, so that `find` reads no others.
#ifndef ENGINE_QUERY_PLAN_ROUTES_H
#define ENGINE_QUERY_PLAN_ROUTES_H

#include "engine/value/runtime.h"

typedef struct pbw_routes {
  const pbw_type* goal;
  bool use_hints;
  // By the index of a type: a bit for the number, modulo 64, of each field that leads to the goal
  // or shares a oneof with one that does.
  uint64_t* watched;
  bool leads[];  // The same way: whether the goal can be it, or lie below it.
} pbw_routes;

// NULL if memory ran out.
pbw_routes* pbw_routes_new(pbw_arena* arena, const pbw_type* goal, bool use_hints);

PBW_INLINE bool pbw_type_leads(const pbw_routes* routes, const pbw_type* type) {
  // Nothing is known of a variant's hints, or of the types of another schema.
  return type && (type != type->original || type->schema != routes->goal->schema ||
                  routes->leads[type->index]);
}

PBW_INLINE bool pbw_field_leads(const pbw_routes* routes, const pbw_field* field) {
  const pbw_hint* hint = routes->use_hints ? field->hint : NULL;
  return pbw_type_leads(routes, field->message) ||
         (hint && (hint->keyed.count || pbw_type_leads(routes, hint->message)));
}

// Replaces a message with an object of its fields that can lead to the goal, or with null if it
// has none.
PBW_MUST_USE pbw_status pbw_routes_follow(pbw_runtime* runtime, const pbw_routes* routes,
                                          pbw_item* message);

#endif
