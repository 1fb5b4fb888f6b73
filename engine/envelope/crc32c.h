// CRC-32C (Castagnoli), the checksum of the tfrecord framing.
#ifndef ENGINE_ENVELOPE_CRC32C_H
#define ENGINE_ENVELOPE_CRC32C_H

#include "engine/base/port.h"

uint32_t pbw_crc32c(const char* data, size_t size);
// The same without special instructions, for tests to compare with.
uint32_t pbw_crc32c_portable(const char* data, size_t size);

// The form that is stored, chosen so that a checksum of stored checksums stays strong.
static inline uint32_t pbw_masked_crc32c(const char* data, size_t size) {
  uint32_t crc = pbw_crc32c(data, size);
  return (crc >> 15 | crc << 17) + 0xA282EAD8;
}

#endif
