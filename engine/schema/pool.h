// Loads a descriptor set into upb.
#ifndef ENGINE_SCHEMA_POOL_H
#define ENGINE_SCHEMA_POOL_H

#include "engine/schema/schema.h"

// Fills schema->pool and schema->files.
PBW_MUST_USE pbw_status pbw_schema_load_pool(pbw_schema* schema, pbw_bytes descriptor_set,
                                             pbw_error** error);

#endif
