// The difference of two texts, as `diff -u` prints it and `patch` reads it.
#ifndef ENGINE_EDIT_UNIFIED_H
#define ENGINE_EDIT_UNIFIED_H

#include "engine/base/out.h"

// Writes nothing if they are equal. Both sides go by `name`.
PBW_MUST_USE pbw_status pbw_write_unified_diff(pbw_out* out, const char* name, pbw_bytes before,
                                               pbw_bytes after, pbw_budget* budget,
                                               pbw_error** error);

#endif
