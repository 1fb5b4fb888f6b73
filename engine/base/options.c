#include "engine/base/options.h"

pbw_status pbw_copy_options(void* ours, size_t our_size, size_t default_size, const void* given,
                            pbw_error** error) {
  memset(ours, 0, our_size);
  *(size_t*)ours = our_size;
  if (!given) return PBW_OK;
  size_t size = *(const size_t*)given ? *(const size_t*)given : default_size;
  if (size < sizeof size) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "struct_size must be set to the size of its struct");
  }
  memcpy((size_t*)ours + 1, (const size_t*)given + 1, PBW_MIN(size, our_size) - sizeof size);
  for (size_t i = our_size; i < size; i++) {
    if (!((const char*)given)[i]) continue;
    return pbw_fail(error, PBW_ERROR_ARGUMENT,
                    "an option struct sets byte %zu, but version %s of the library knows only its "
                    "first %zu; the program needs a newer library",
                    i, PBW_VERSION, our_size);
  }
  return PBW_OK;
}
