// Strings as JSON and queries write them.
#ifndef ENGINE_BASE_QUOTE_H
#define ENGINE_BASE_QUOTE_H

#include "engine/base/out.h"

// In double quotes, with C0, DEL and C1 controls escaped. A byte that is not valid UTF-8 is written
// as U+FFFD, and makes the result false.
bool pbw_out_json_string(pbw_out* out, const char* data, size_t size);

#endif
