// The builtins that are written in the language itself.
#ifndef ENGINE_QUERY_BUILTINS_PRELUDE_H
#define ENGINE_QUERY_BUILTINS_PRELUDE_H

#include "engine/base/nearest.h"

// What follows "def" in its definition, or NULL.
const char* pbw_prelude_find(pbw_bytes name, uint32_t arity);
// False past the last one.
bool pbw_prelude_at(size_t index, pbw_bytes* name, uint32_t* arity);

#endif
