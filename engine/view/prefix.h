// Short strings without a branch on their sizes, which vary at random. Sixteen bytes must be
// readable from the start of each.
#ifndef ENGINE_VIEW_PREFIX_H
#define ENGINE_VIEW_PREFIX_H

#include "engine/base/plain.h"

PBW_INLINE bool pbw_has_room_for(pbw_bytes readable, const char* data, size_t size) {
  return readable.size >= size &&
         (uintptr_t)data - (uintptr_t)readable.data <= readable.size - size;
}

// Its first sixteen bytes, with zeroes after its end.
PBW_INLINE pbw_halves pbw_load_prefix(const char* data, size_t size) {
  static const uint64_t kMasks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  return pbw_load_halves(data) &
         pbw_load_halves((const char*)kMasks + 16 - PBW_MIN(size, (size_t)16));
}

// Whether it is ASCII and at most 32 bytes.
PBW_INLINE bool pbw_is_short_ascii(const char* data, size_t size) {
  if (PBW_UNLIKELY(size > 32)) return false;
  size_t skipped = PBW_MAX(size, (size_t)16) - 16;
  pbw_halves bits = pbw_load_prefix(data, size) | pbw_load_prefix(data + skipped, size);
  return !((bits[0] | bits[1]) & 0x8080808080808080);
}

#endif
