// Which well-known type a message is. upb goes by the name alone, which any schema can borrow.
#ifndef ENGINE_SCHEMA_WELL_KNOWN_H
#define ENGINE_SCHEMA_WELL_KNOWN_H

#include "upb/reflection/def.h"

// Unspecified unless the message also has exactly that type's fields, so readers may rely on them.
upb_WellKnown pbw_well_known_kind(const upb_MessageDef* def);

#endif
