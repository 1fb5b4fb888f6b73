// The limits on untrusted input.
#ifndef ENGINE_BASE_LIMITS_H
#define ENGINE_BASE_LIMITS_H

#include "engine/base/error.h"
#include "engine/base/options.h"

// The largest message or field that other protobuf readers can open.
#define PBW_MAX_WIRE_SIZE ((uint64_t)INT32_MAX)

pbw_limits pbw_default_limits(void);

// `given`, which may be NULL, with a default in each member left 0.
PBW_MUST_USE pbw_status pbw_limits_resolve(const pbw_limits* given, pbw_limits* limits,
                                           pbw_error** error);

// Ends the last error with the advice to raise a limit, such as "max_depth". Returns `status`.
PBW_COLD pbw_status pbw_advise_limit(pbw_error** error, pbw_status status, const char* limit);

// "WHAT nested deeper than N levels", with that advice. `text` may be NULL.
PBW_COLD pbw_status pbw_fail_depth(pbw_error** error, const pbw_text* text, size_t offset,
                                   const char* what, uint64_t max_depth);

#endif
