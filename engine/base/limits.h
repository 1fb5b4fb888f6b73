// The limits on untrusted input, and the option structs that carry them.
#ifndef ENGINE_BASE_LIMITS_H
#define ENGINE_BASE_LIMITS_H

#include "engine/base/error.h"

// The largest message or field that other protobuf readers can open.
#define PBW_MAX_WIRE_SIZE ((uint64_t)INT32_MAX)

// `given`, which may be NULL, with a default in each member left 0.
pbw_limits pbw_limits_resolve(const pbw_limits* given);

// Copies a caller's option struct, which may be NULL or from an older header, into one of ours.
// What the caller did not give is zero.
void pbw_options_copy(void* ours, size_t our_size, const void* given);

// "WHAT nested deeper than N levels", naming the flag. `text` may be NULL.
PBW_COLD pbw_status pbw_fail_depth(pbw_error** error, const pbw_text* text, size_t offset,
                                   const char* what, uint64_t max_depth);

#endif
