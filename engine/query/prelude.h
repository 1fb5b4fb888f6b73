// The builtins that are written in the language itself, and those of jq that it lacks.
#ifndef ENGINE_QUERY_PRELUDE_H
#define ENGINE_QUERY_PRELUDE_H

#include "engine/base/nearest.h"

// What follows "def" in its definition, or NULL.
const char* pbw_prelude_find(pbw_bytes name, uint32_t arity);
void pbw_prelude_offer(pbw_nearest* nearest);

bool pbw_is_unsupported_builtin(pbw_bytes name);

#endif
