// Finds and reads the hints files of a schema that is being loaded.
#ifndef ENGINE_LOAD_HINTS_H
#define ENGINE_LOAD_HINTS_H

#include "engine/schema/schema.h"
#include "pbwalk/load.h"

// Binds `builtin`, then the files that `options` names. `options` may be NULL.
PBW_MUST_USE pbw_status pbw_schema_add_hints(pbw_schema* schema, pbw_bytes builtin,
                                             const pbw_load_options* options, pbw_error** error);

#endif
