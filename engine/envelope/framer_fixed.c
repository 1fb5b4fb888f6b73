// Each record follows its length in four or eight bytes, in either order.
#include "engine/envelope/framer.h"

PBW_INLINE pbw_outcome read_header(const pbw_frames* frames, pbw_bytes bytes, pbw_extent* found) {
  pbw_framing framing = frames->framing;
  bool is_wide = framing == PBW_FRAMING_U64BE || framing == PBW_FRAMING_U64LE;
  found->header = is_wide ? 8 : 4;
  if (bytes.size < found->header) return PBW_CUT_HEADER;
  found->size = is_wide ? pbw_load64(bytes.data) : pbw_load32(bytes.data);
  if (framing == PBW_FRAMING_U32BE || framing == PBW_FRAMING_U64BE)
    found->size = __builtin_bswap64(found->size) >> (is_wide ? 0 : 32);
  if (PBW_UNLIKELY(framing == PBW_FRAMING_U32BE && found->size == UINT32_MAX))
    *found = (pbw_extent){.header = 4, .is_marker = true};
  return PBW_WHOLE;
}

static size_t take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size) {
  return pbw_take_prefixed(frames, records, count, size, read_header, NULL);
}

static pbw_status check_narrow(pbw_bytes record, pbw_error** error) {
  if (record.size < UINT32_MAX) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_LIMIT, "a length of four bytes cannot say 4 GiB or more");
}

static size_t store(char* header, uint64_t bits, size_t width) {
  memcpy(header, &bits, width);
  return width;
}

static size_t write_u32be(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  return store(header, __builtin_bswap32((uint32_t)record.size), 4);
}

static size_t write_u32le(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  return store(header, record.size, 4);
}

static size_t write_u64be(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  return store(header, __builtin_bswap64(record.size), 8);
}

static size_t write_u64le(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  return store(header, record.size, 8);
}

#define FIXED_WIDTH .format = PBW_FORMAT_BINARY, .read_header = read_header, .take = take

const pbw_framer pbw_u32be_framer = {"u32be", FIXED_WIDTH, .check = check_narrow,
                                     .write_header = write_u32be};
const pbw_framer pbw_u32le_framer = {"u32le", FIXED_WIDTH, .check = check_narrow,
                                     .write_header = write_u32le};
const pbw_framer pbw_u64be_framer = {"u64be", FIXED_WIDTH, .write_header = write_u64be};
const pbw_framer pbw_u64le_framer = {"u64le", FIXED_WIDTH, .write_header = write_u64le};
