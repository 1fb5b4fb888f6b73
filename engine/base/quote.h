// Strings as JSON and queries write them.
#ifndef ENGINE_BASE_QUOTE_H
#define ENGINE_BASE_QUOTE_H

#include "engine/base/out.h"
#include "engine/base/plain.h"

// In double quotes, with C0, DEL and C1 controls escaped. A byte that is not valid UTF-8 is written
// as U+FFFD, and makes the result false.
bool pbw_out_json_string(pbw_out* out, const char* data, size_t size);

// Writes a short string in double quotes if all of it is plain, as most are. Else writes nothing.
PBW_INLINE bool pbw_out_plain_string(pbw_out* out, const char* data, size_t size, char also) {
  if (PBW_UNLIKELY(size > PBW_OUT_RESERVE_MAX - 2)) return false;
  char* at = pbw_out_reserve(out, size + 2);
  if (PBW_UNLIKELY(!pbw_copy_plain(at + 1, data, size, also))) return false;
  at[0] = at[size + 1] = '"';
  out->at = at + size + 2;
  return true;
}

#endif
