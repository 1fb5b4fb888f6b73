// Making a schema of what the compiler gives.
#ifndef ENGINE_LOAD_LOAD_H
#define ENGINE_LOAD_LOAD_H

#include "engine/compiler/compiler.h"

// As pbw_schema_load, for the inputs of a job. Its flags and built-in files are filled in.
PBW_MUST_USE pbw_status pbw_schema_load_job(pbw_compilation job, const pbw_load_options* options,
                                            pbw_schema** schema, pbw_error** error);

#endif
