// Derives the flat tables of schema.h from upb's definitions.
#ifndef ENGINE_SCHEMA_TABLES_H
#define ENGINE_SCHEMA_TABLES_H

#include "engine/schema/schema.h"

// False if memory ran out.
PBW_MUST_USE bool pbw_schema_build_tables(pbw_schema* schema);

// Fills type->by_number and type->extensions from type->fields.
PBW_MUST_USE bool pbw_type_index_fields(pbw_type* type, pbw_arena* arena);

// Gives a field of a schema that is not yet shared a name in brackets, which no .proto file can.
// False if memory ran out.
PBW_MUST_USE bool pbw_field_rename(pbw_schema* schema, const pbw_field* field, const char* name);

#endif
