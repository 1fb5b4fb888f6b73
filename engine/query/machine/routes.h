// Which fields can lead to a message type, so that `find` reads no others.
#ifndef ENGINE_QUERY_MACHINE_ROUTES_H
#define ENGINE_QUERY_MACHINE_ROUTES_H

#include "engine/query/machine/machine.h"

typedef struct pbw_routes {
  const pbw_type* goal;
  bool use_hints;
  bool leads[];  // By the index of a type: whether the goal can be it, or lie below it.
} pbw_routes;

// Worked out once for each type, and kept with the machine.
PBW_MUST_USE pbw_status pbw_routes_to(pbw_machine* machine, const pbw_type* goal,
                                      const pbw_routes** routes);

// Replaces a message with an object of its fields that can lead to the goal, or with null if it
// has none.
PBW_MUST_USE pbw_status pbw_routes_follow(pbw_machine* machine, const pbw_routes* routes,
                                          pbw_item* message);

#endif
