// Compiler attributes and the small macros that every layer uses.
#ifndef ENGINE_BASE_PORT_H
#define ENGINE_BASE_PORT_H

#include <assert.h>

#include "engine/os/libc.h"
#include "pbwalk/base.h"

#define PBW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PBW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// Where speed does not count, forced inlining would only make the build several times slower.
#ifdef NDEBUG
#define PBW_INLINE static inline __attribute__((always_inline))
#else
#define PBW_INLINE static inline
#endif
#define PBW_NOINLINE __attribute__((noinline))
#define PBW_COLD __attribute__((cold, noinline))
#define PBW_MUST_USE __attribute__((warn_unused_result))
#define PBW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define PBW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PBW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PBW_MAX(a, b) ((a) > (b) ? (a) : (b))

// Returns from the calling function unless `call` gives PBW_OK.
#define PBW_TRY(call)                                  \
  do {                                                 \
    const pbw_status tried_ = (call);                  \
    if (PBW_UNLIKELY(tried_ != PBW_OK)) return tried_; \
  } while (0)

// The two arguments of "%.*s" for a pbw_bytes, cut to a length that suits a message.
#define PBW_QUOTE(bytes) (int)PBW_MIN((bytes).size, (size_t)200), ((bytes).data ? (bytes).data : "")

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pbwalk reads fixed-width wire values in place, so it needs a little-endian machine"
#endif

static inline pbw_bytes pbw_bytes_of(const char* string) {
  pbw_bytes bytes = {string, strlen(string)};
  return bytes;
}

static inline bool pbw_bytes_equal(pbw_bytes a, pbw_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int pbw_bytes_compare(pbw_bytes a, pbw_bytes b) {
  size_t common = PBW_MIN(a.size, b.size);
  int order = common ? memcmp(a.data, b.data, common) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline uint32_t pbw_load32(const void* at) {
  uint32_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

static inline uint64_t pbw_load64(const void* at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

#endif
