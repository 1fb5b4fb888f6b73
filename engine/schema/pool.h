// Loads a descriptor set into upb.
#ifndef ENGINE_SCHEMA_POOL_H
#define ENGINE_SCHEMA_POOL_H

#include "engine/schema/schema.h"

// Fills schema->pool and schema->files.
PBW_MUST_USE pbw_status pbw_schema_load_pool(pbw_schema* schema, pbw_bytes descriptor_set,
                                             const pbw_warnings* warnings, pbw_error** error);

// Use this, not upb_FieldDef_IsRequired: the pool may hold a required field as optional.
bool pbw_pool_is_required(const upb_FieldDef* field);

#endif
