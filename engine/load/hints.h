// Finds and reads the hints files of a schema that is being loaded.
#ifndef ENGINE_LOAD_HINTS_H
#define ENGINE_LOAD_HINTS_H

#include "engine/schema/schema.h"
#include "pbwalk/load.h"

// The text of each file that `options` names, in `arena`.
PBW_MUST_USE pbw_status pbw_read_hints_files(const pbw_load_options* options, pbw_arena* arena,
                                             const pbw_memory_file** files, pbw_error** error);

// Binds `builtin`, then the files that `options` names. `options` may be NULL.
PBW_MUST_USE pbw_status pbw_schema_add_hints(pbw_schema* schema, pbw_bytes builtin,
                                             const pbw_load_options* options, pbw_error** error);

#endif
