#include "engine/base/crc32c.h"

#include "engine/os/intrinsics.h"

// A CRC is linear, so a byte's entry is the sum of the entries of its bits.
#define BIT(byte, bit, entry) (((byte) >> (bit) & 1) * (entry))
#define ENTRY(b)                                                              \
  (BIT(b, 0, 0xF26B8303U) ^ BIT(b, 1, 0xE13B70F7U) ^ BIT(b, 2, 0xC79A971FU) ^ \
   BIT(b, 3, 0x8AD958CFU) ^ BIT(b, 4, 0x105EC76FU) ^ BIT(b, 5, 0x20BD8EDEU) ^ \
   BIT(b, 6, 0x417B1DBCU) ^ BIT(b, 7, 0x82F63B78U))
#define ENTRIES_4(b) ENTRY(b), ENTRY((b) + 1), ENTRY((b) + 2), ENTRY((b) + 3)
#define ENTRIES_16(b) ENTRIES_4(b), ENTRIES_4((b) + 4), ENTRIES_4((b) + 8), ENTRIES_4((b) + 12)
#define ENTRIES_64(b) \
  ENTRIES_16(b), ENTRIES_16((b) + 16), ENTRIES_16((b) + 32), ENTRIES_16((b) + 48)

static const uint32_t kTable[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128),
                                     ENTRIES_64(192)};

static uint32_t crc32c_by_table(uint32_t crc, const char* data, size_t size) {
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ kTable[(uint8_t)(crc ^ (uint8_t)data[i])];
  return ~crc;
}

uint32_t pbw_crc32c_portable(const char* data, size_t size) {
  return crc32c_by_table(UINT32_MAX, data, size);
}

#ifdef PBW_X86_64

PBW_WITH_CRC PBW_INLINE uint64_t add_word(uint64_t crc, uint64_t word) {
  return _mm_crc32_u64(crc, word);
}

PBW_WITH_CRC static inline uint64_t multiply(uint64_t crc, uint32_t factor) {
  return (uint64_t)_mm_cvtsi128_si64(
      _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)crc), _mm_cvtsi64_si128(factor), 0));
}

#elif defined(PBW_AARCH64)

PBW_WITH_CRC PBW_INLINE uint64_t add_word(uint64_t crc, uint64_t word) {
  return __crc32cd((uint32_t)crc, word);
}

PBW_WITH_CRC static inline uint64_t multiply(uint64_t crc, uint32_t factor) {
  return (uint64_t)vmull_p64(crc, factor);
}

#endif

#ifdef PBW_WITH_CRC

// The instruction takes three cycles but starts every cycle, so three lanes run side by side.
// Multiplying by x^(8n - 33) then moves a lane's checksum past the n bytes that follow it.
static const size_t kLane = 64;
static const uint32_t kPastOneLane = 0x9E4ADDF8;
static const uint32_t kPastTwoLanes = 0x0D3B6092;

// Of at least eight bytes.
PBW_WITH_CRC static uint32_t crc32c_by_instruction(uint32_t start, const char* at, size_t size) {
  // The odd bytes go first, without a branch, as a word padded with zeros: a checksum that starts
  // from 0 passes over those. The real start is added to the first four bytes instead.
  size_t odd = size % 8;
  uint64_t crc =
      add_word(0, (pbw_load64(at) ^ start) << (63 - 8 * odd) << 1) ^ (uint64_t)start >> 8 * odd;
  at += odd;
  size -= odd;
  bool has_lanes = size >= 3 * kLane && PBW_CPU_HAS_CARRYLESS_MULTIPLY;
  for (; has_lanes && size >= 3 * kLane; at += 3 * kLane, size -= 3 * kLane) {
    uint64_t second = 0;
    uint64_t third = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kLane; i += 8) {
      crc = add_word(crc, pbw_load64(at + i));
      second = add_word(second, pbw_load64(at + kLane + i));
      third = add_word(third, pbw_load64(at + 2 * kLane + i));
    }
    crc = add_word(0, multiply(crc, kPastTwoLanes) ^ multiply(second, kPastOneLane)) ^ third;
  }
  for (const char* end = at + size; at != end; at += 8) crc = add_word(crc, pbw_load64(at));
  return ~(uint32_t)crc;
}

PBW_WITH_CRC static uint32_t crc32c_of_word(const char* at) {
  return ~(uint32_t)add_word(UINT32_MAX, pbw_load64(at));
}
#endif

uint32_t pbw_crc32c(const char* data, size_t size) {
#ifdef PBW_WITH_CRC
  if (size >= 8 && PBW_CPU_HAS_CRC) {
    return size == 8 ? crc32c_of_word(data) : crc32c_by_instruction(UINT32_MAX, data, size);
  }
#endif
  return pbw_crc32c_portable(data, size);
}

uint32_t pbw_crc32c_extend(uint32_t crc, const char* data, size_t size) {
#ifdef PBW_WITH_CRC
  if (size >= 8 && PBW_CPU_HAS_CRC) return crc32c_by_instruction(~crc, data, size);
#endif
  return crc32c_by_table(~crc, data, size);
}
