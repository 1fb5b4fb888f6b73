#include "engine/base/limits.h"

#include <inttypes.h>

// upb counts depth in 16 bits, and needs two levels for each map.
enum { kDeepestPossible = 30000 };

void pbw_options_copy(void* ours, size_t our_size, const void* given) {
  memset(ours, 0, our_size);
  // A size of 0 means that of release 1.0. No struct has grown since; one that does must keep that.
  size_t size = given ? *(const size_t*)given : 0;
  if (given) memcpy(ours, given, size && size < our_size ? size : our_size);
  *(size_t*)ours = our_size;
}

pbw_limits pbw_limits_resolve(const pbw_limits* given) {
  pbw_limits limits;
  pbw_options_copy(&limits, sizeof limits, given);
  if (!limits.max_depth) limits.max_depth = 256;
  if (!limits.max_memory) limits.max_memory = UINT64_C(8) << 30;
  if (!limits.max_record_size) limits.max_record_size = UINT64_C(2) << 30;
  if (!limits.max_expansion) limits.max_expansion = 512;
  if (!limits.max_elements) limits.max_elements = UINT64_C(1) << 28;
  if (!limits.max_steps) limits.max_steps = UINT64_C(10000000000);
  limits.max_depth = PBW_MIN(limits.max_depth, (uint64_t)kDeepestPossible);
  return limits;
}

pbw_status pbw_fail_depth(pbw_error** error, const pbw_text* text, size_t offset, const char* what,
                          uint64_t max_depth) {
  return pbw_fail_at(error, PBW_ERROR_LIMIT, text, offset,
                     "%s nested deeper than %" PRIu64 " levels; --max-depth raises the limit", what,
                     max_depth);
}
