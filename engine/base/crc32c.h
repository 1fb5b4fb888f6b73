// CRC-32C (Castagnoli), the checksum of TFRecord files and sorted tables.
#ifndef ENGINE_BASE_CRC32C_H
#define ENGINE_BASE_CRC32C_H

#include "engine/base/port.h"

uint32_t pbw_crc32c(const char* data, size_t size);
// Of the bytes that had the checksum `crc`, and then these.
uint32_t pbw_crc32c_extend(uint32_t crc, const char* data, size_t size);
// The first without special instructions, for tests to compare with.
uint32_t pbw_crc32c_portable(const char* data, size_t size);

// The form that is stored, chosen so that a checksum of stored checksums stays strong.
static inline uint32_t pbw_crc32c_mask(uint32_t crc) {
  return (crc >> 15 | crc << 17) + 0xA282EAD8;
}

static inline uint32_t pbw_masked_crc32c(const char* data, size_t size) {
  return pbw_crc32c_mask(pbw_crc32c(data, size));
}

#endif
