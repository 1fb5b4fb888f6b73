// What can occur at any depth below each type, so that walks skip the rest.
#ifndef ENGINE_SCHEMA_REACH_H
#define ENGINE_SCHEMA_REACH_H

#include "engine/schema/schema.h"

// Sets each `reaches_` member of every type, by its hints so far. False if memory ran out.
PBW_MUST_USE bool pbw_schema_mark_reach(pbw_schema* schema, pbw_arena* scratch);

#endif
