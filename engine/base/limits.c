#include "engine/base/limits.h"

#include <inttypes.h>

// upb counts depth in 16 bits, and needs two levels for each map.
enum { kDeepestPossible = 30000 };

static pbw_limits with_defaults(pbw_limits limits) {
  if (!limits.max_depth) limits.max_depth = 256;
  if (!limits.max_memory) limits.max_memory = UINT64_C(8) << 30;
  if (!limits.max_record_size) limits.max_record_size = UINT64_C(2) << 30;
  if (!limits.max_expansion) limits.max_expansion = 512;
  if (!limits.max_elements) limits.max_elements = UINT64_C(1) << 28;
  if (!limits.max_steps) limits.max_steps = UINT64_C(10000000000);
  limits.max_depth = PBW_MIN(limits.max_depth, (uint64_t)kDeepestPossible);
  return limits;
}

pbw_limits pbw_default_limits(void) {
  return with_defaults((pbw_limits){.struct_size = sizeof(pbw_limits)});
}

pbw_status pbw_limits_resolve(const pbw_limits* given, pbw_limits* limits, pbw_error** error) {
  pbw_status status = PBW_COPY_OPTIONS(limits, given, error);
  *limits = with_defaults(*limits);
  return status;
}

pbw_status pbw_advise_limit(pbw_error** error, pbw_status status, const char* limit) {
  return pbw_advise(error, status, "; {} raises the limit", limit, NULL);
}

pbw_status pbw_fail_depth(pbw_error** error, const pbw_text* text, size_t offset, const char* what,
                          uint64_t max_depth) {
  pbw_status status = pbw_fail_at(error, PBW_ERROR_LIMIT, text, offset,
                                  "%s nested deeper than %" PRIu64 " levels", what, max_depth);
  return pbw_advise_limit(error, status, "max_depth");
}

size_t pbw_stack_size(const pbw_limits* limits) {
  enum { kLeast = 4 << 20, kBytesPerLevel = 8 << 10, kMostLevels = 32 << 10 };
  pbw_limits own;
  if (pbw_limits_resolve(limits, &own, NULL) != PBW_OK) return kLeast;
  size_t needed = (size_t)PBW_MIN(own.max_depth, (uint64_t)kMostLevels) * kBytesPerLevel;
  return PBW_MAX(needed, (size_t)kLeast);
}
