// Each record follows a byte of flags, and a big-endian length in four.
#include "engine/envelope/framer.h"

enum { kHeaderSize = 5, kCompressed = 1, kConnectStatus = 2, kWebStatus = 0x80 };

PBW_INLINE pbw_outcome read_header(const pbw_frames* frames, pbw_bytes bytes, pbw_extent* found) {
  (void)frames;
  unsigned kind = (uint8_t)*bytes.data & ~(unsigned)kCompressed;
  if (kind && kind != kConnectStatus && kind != kWebStatus) return PBW_BAD_HEADER;
  if (bytes.size < kHeaderSize) return PBW_CUT_HEADER;
  *found = (pbw_extent){.header = kHeaderSize,
                        .size = __builtin_bswap32(pbw_load32(bytes.data + 1)),
                        .is_compressed = *bytes.data & kCompressed,
                        .is_marker = kind};
  return PBW_WHOLE;
}

static size_t take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size) {
  return pbw_take_prefixed(frames, records, count, size, read_header, NULL);
}

static pbw_status fail_header(pbw_frames* frames, const pbw_extent* found, pbw_error** error) {
  (void)found;
  return pbw_fail(error, PBW_ERROR_DATA, "a gRPC frame starts with 0 or 1, not with 0x%02X",
                  (uint8_t)*frames->input.at);
}

static pbw_status check(pbw_bytes record, pbw_error** error) {
  if (record.size <= UINT32_MAX) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_LIMIT, "a gRPC frame cannot hold 4 GiB or more");
}

static size_t write_header(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  header[0] = 0;
  memcpy(header + 1, &(uint32_t){__builtin_bswap32((uint32_t)record.size)}, sizeof(uint32_t));
  return kHeaderSize;
}

const pbw_framer pbw_grpc_framer = {.name = "grpc",
                                    .format = PBW_FORMAT_BINARY,
                                    .read_header = read_header,
                                    .take = take,
                                    .fail_header = fail_header,
                                    .check = check,
                                    .write_header = write_header};
