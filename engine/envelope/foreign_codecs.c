// Compressions that are not read, but are named when they are the cause of a failure.
#include "engine/envelope/codec.h"
#include "engine/wire/wire.h"

// Snappy's plain form has no mark. It is its length, and then literals and copies that add up to
// it.
static bool is_snappy_block(pbw_bytes bytes) {
  const char* end = bytes.data + bytes.size;
  uint64_t length;
  const char* at = pbw_read_varint(bytes.data, end, &length);
  uint64_t produced = 0;
  while (at && at < end && produced < length) {
    unsigned kind = *at & 3;
    uint64_t size = ((uint8_t)*at++ >> 2) + 1;
    size_t width = kind ? (size_t)1 << (kind - 1) : size > 60 ? size - 60 : 0;
    uint64_t operand = 0;
    if (width > (size_t)(end - at)) return false;
    memcpy(&operand, at, width);
    at += width;
    if (kind == 0) {
      if (width) size = operand + 1;
      if (size > (uint64_t)(end - at)) return false;
      at += size;
    } else {
      if (kind == 1) operand |= (size - 1) >> 3 << 8;
      if (kind == 1) size = 4 + ((size - 1) & 7);
      if (!operand || operand > produced) return false;
    }
    produced += size;
  }
  return at == end && length && produced == length;
}

const char* pbw_name_foreign_codec(pbw_bytes bytes) {
  static const struct {
    const char* name;
    pbw_bytes mark;
  } kMarks[] = {
      {"snappy", {"\xFF\x06\0\0sNaPpY", 10}},
      {"snappy", {"\x82SNAPPY\0", 8}},  // As Java and Kafka write it.
      {"lz4", {"\x04\x22\x4D\x18", 4}},
      {"lz4", {"\x02\x21\x4C\x18", 4}},
      {"lz4", {"LZ4Block", 8}},
  };
  for (size_t i = 0; i < PBW_COUNT(kMarks); i++) {
    pbw_bytes start = {bytes.data, PBW_MIN(bytes.size, kMarks[i].mark.size)};
    if (pbw_bytes_equal(start, kMarks[i].mark)) return kMarks[i].name;
  }
  return bytes.size && is_snappy_block(bytes) ? "snappy" : NULL;
}

pbw_status pbw_refuse_foreign_codec(pbw_bytes bytes, pbw_error** error) {
  const char* name = pbw_name_foreign_codec(bytes);
  if (!name) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_DATA,
                  "this is compressed with %s, which cannot be read; decompress it first", name);
}
