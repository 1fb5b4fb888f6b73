#include "engine/tensor/external_crc.h"

#include <inttypes.h>

#include "engine/base/crc32c.h"

enum { kChecksumSize = 4 };

static const pbw_field* checksum_field(const pbw_view* tensor) {
  return pbw_tensor_layout_of(tensor->type)->external->crc32c;
}

static pbw_status compare(pbw_reader* reader, const pbw_view* tensor, const pbw_external* external,
                          uint32_t crc) {
  pbw_view stated;
  PBW_TRY(pbw_layout_get(reader, tensor, checksum_field(tensor), &stated));
  if (!checksum_field(tensor) ||
      pbw_crc32c_mask(crc) == (stated.kind ? (uint32_t)stated.integer : 0))
    return PBW_OK;
  return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                            "the tensor's %" PRIu64 " bytes at byte %" PRIu64
                            " of \"%.*s\" do not match their checksum",
                            external->length, external->offset, PBW_QUOTE(external->location));
}

pbw_status pbw_external_verify(pbw_reader* reader, const pbw_view* tensor,
                               const pbw_external* external, int fd, char* buffer,
                               size_t capacity) {
  if (!checksum_field(tensor)) return PBW_OK;
  uint32_t crc = 0;
  for (uint64_t done = 0, size; done < external->length; done += size) {
    size = PBW_MIN(external->length - done, capacity);
    PBW_TRY(pbw_external_read(reader, tensor, external->location, fd, external->offset + done,
                              buffer, size));
    crc = pbw_crc32c_extend(crc, buffer, size);
    PBW_TRY(pbw_pace_pass(&reader->pace, size, reader->error));
  }
  return compare(reader, tensor, external, crc);
}

pbw_status pbw_external_read_strings(pbw_reader* reader, const pbw_view* tensor,
                                     const pbw_external* external, int fd, uint64_t count,
                                     pbw_bytes* lengths, pbw_bytes* content) {
  char* data = pbw_arena_alloc(&reader->kept, external->length);
  if (!data) return pbw_reader_fail_memory(reader);
  PBW_TRY(pbw_external_read(reader, tensor, external->location, fd, external->offset, data,
                            external->length));
  const char *at = data, *end = data + external->length;
  uint64_t sum = 0;
  uint32_t crc = 0;
  for (uint64_t i = 0, length; at && i < count; i++) {
    at = pbw_read_varint(at, end, &length);
    if (!at || __builtin_add_overflow(sum, length, &sum)) at = NULL;
    if (at) crc = pbw_crc32c_extend(crc, (const char*)&length, length >> 32 ? 8 : 4);
  }
  size_t gap = checksum_field(tensor) ? kChecksumSize : 0;
  if (!at || (size_t)(end - at) < gap || sum != (size_t)(end - at) - gap) {
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "\"%.*s\" does not hold the %" PRIu64
                              " strings of the tensor's shape at byte %" PRIu64,
                              PBW_QUOTE(external->location), count, external->offset);
  }
  *lengths = (pbw_bytes){data, (size_t)(at - data)};
  *content = (pbw_bytes){at + gap, sum};
  return compare(reader, tensor, external, pbw_crc32c_extend(crc, at, (size_t)(end - at)));
}
