// Finds plain text, sixteen bytes at a time: printable ASCII other than a double quote, a backslash
// and one more character of the caller's choice. The compiler's own vectors work on any machine.
#ifndef ENGINE_BASE_PLAIN_H
#define ENGINE_BASE_PLAIN_H

#include "engine/base/port.h"
#include "engine/os/cpu.h"

#ifdef PBW_AARCH64
#include "engine/os/intrinsics.h"
#endif

typedef uint8_t pbw_lanes __attribute__((vector_size(16)));
typedef int8_t pbw_signed_lanes __attribute__((vector_size(16)));
typedef uint64_t pbw_halves __attribute__((vector_size(16)));

PBW_INLINE bool pbw_is_plain(char c, char also) {
  return (uint8_t)(c - ' ') < 0x7F - ' ' && c != '"' && c != '\\' && c != also;
}

PBW_INLINE pbw_halves pbw_load_halves(const char* at) {
  pbw_halves halves;
  memcpy(&halves, at, sizeof halves);
  return halves;
}

// All ones in each byte that is not plain.
PBW_INLINE pbw_halves pbw_not_plain(pbw_halves halves, char also) {
  pbw_lanes bytes = (pbw_lanes)halves;
  // Adding one wraps DEL and all that is above it to below the space.
  return (pbw_halves)(((pbw_signed_lanes)(bytes + 1) <= ' ') | (bytes == '"') | (bytes == '\\') |
                      (bytes == (uint8_t)also));
}

// The place of the first byte that is set, or 16.
PBW_INLINE size_t pbw_first_set(pbw_halves found) {
#ifdef PBW_X86_64
  typedef char chars __attribute__((vector_size(16)));
  return (size_t)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128((chars)found) | 1U << 16);
#elif defined(PBW_AARCH64)
  // Narrowing leaves four bits of each byte.
  uint64_t nibbles = vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)found, 4), 0);
  return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : 16;
#else
  if (found[0]) return (size_t)__builtin_ctzll(found[0]) / 8;
  return found[1] ? 8 + (size_t)__builtin_ctzll(found[1]) / 8 : 16;
#endif
}

// A bit for each byte that is set.
PBW_INLINE unsigned pbw_set_bits(pbw_halves found) {
#ifdef PBW_X86_64
  typedef char chars __attribute__((vector_size(16)));
  return (unsigned)__builtin_ia32_pmovmskb128((chars)found);
#elif defined(PBW_AARCH64)
  uint8x16_t bits = (uint8x16_t)(found & 0x8040201008040201);
  return vaddv_u8(vget_low_u8(bits)) | (unsigned)vaddv_u8(vget_high_u8(bits)) << 8;
#else
  pbw_halves gathered = (found & 0x8040201008040201) * 0x0101010101010101 >> 56;
  return (unsigned)(gathered[0] | gathered[1] << 8);
#endif
}

// The first byte that is neither a space nor a newline, or `end`.
PBW_INLINE const char* pbw_skip_layout(const char* at, const char* end) {
  for (; end - at >= 16; at += 16) {
    pbw_lanes bytes = (pbw_lanes)pbw_load_halves(at);
    size_t count = pbw_first_set((pbw_halves)((bytes != ' ') & (bytes != '\n')));
    if (count < 16) return at + count;
  }
  while (at < end && (*at == ' ' || *at == '\n')) at++;
  return at;
}

// The first byte that is not plain, or `end`.
PBW_INLINE const char* pbw_skip_plain(const char* at, const char* end, char also) {
  for (; end - at >= 16; at += 16) {
    size_t count = pbw_first_set(pbw_not_plain(pbw_load_halves(at), also));
    if (count < 16) return at + count;
  }
  while (at < end && pbw_is_plain(*at, also)) at++;
  return at;
}

// For a few bytes, where a call of memcpy would take longer. The last move overlaps the one before.
PBW_INLINE void pbw_copy_short(char* to, const char* data, size_t size) {
  if (size >= 16) {
    for (size_t i = 0; i + 16 < size; i += 16) memcpy(to + i, data + i, 16);
    memcpy(to + size - 16, data + size - 16, 16);
  } else if (size >= 8) {
    memcpy(to, data, 8);
    memcpy(to + size - 8, data + size - 8, 8);
  } else if (size >= 4) {
    memcpy(to, data, 4);
    memcpy(to + size - 4, data + size - 4, 4);
  } else if (size) {
    to[0] = data[0];
    to[size / 2] = data[size / 2];
    to[size - 1] = data[size - 1];
  }
}

// Copies the bytes, and tells whether all were plain. The last move overlaps the one before it.
PBW_INLINE bool pbw_copy_plain(char* to, const char* data, size_t size, char also) {
  pbw_halves found = {0, 0};
  pbw_halves last;
  if (size >= 16) {
    for (size_t i = 0; i + 16 < size; i += 16) {
      pbw_halves block = pbw_load_halves(data + i);
      memcpy(to + i, &block, 16);
      found |= pbw_not_plain(block, also);
    }
    last = pbw_load_halves(data + size - 16);
    memcpy(to + size - 16, &last, 16);
  } else if (size >= 8) {
    uint64_t head = pbw_load64(data);
    uint64_t tail = pbw_load64(data + size - 8);
    memcpy(to, &head, 8);
    memcpy(to + size - 8, &tail, 8);
    last = (pbw_halves){head, tail};
  } else if (size >= 4) {
    uint32_t head = pbw_load32(data);
    uint32_t tail = pbw_load32(data + size - 4);
    memcpy(to, &head, 4);
    memcpy(to + size - 4, &tail, 4);
    uint64_t both = (uint64_t)tail << 32 | head;
    last = (pbw_halves){both, both};
  } else {
    bool is_plain = true;
    for (size_t i = 0; i < size; i++) is_plain &= pbw_is_plain(to[i] = data[i], also);
    return is_plain;
  }
  found |= pbw_not_plain(last, also);
  return pbw_first_set(found) == 16;
}

#endif
