// Each record follows its length as a varint. Those of a sorted table are supplied so too.
#include "engine/envelope/framer.h"
#include "engine/wire/wire.h"

PBW_INLINE pbw_outcome read_header(const pbw_frames* frames, pbw_bytes bytes, pbw_extent* found) {
  (void)frames;
  const char* after = pbw_read_varint(bytes.data, bytes.data + bytes.size, &found->size);
  if (!after) return bytes.size < PBW_VARINT_MAX ? PBW_CUT_HEADER : PBW_BAD_HEADER;
  found->header = (size_t)(after - bytes.data);
  // A tenth byte has room for one bit.
  return found->header == PBW_VARINT_MAX && after[-1] > 1 ? PBW_BAD_HEADER : PBW_WHOLE;
}

static size_t take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size) {
  return pbw_take_prefixed(frames, records, count, size, read_header, NULL);
}

static pbw_status fail_header(pbw_frames* frames, const pbw_extent* found, pbw_error** error) {
  (void)frames, (void)found;
  return pbw_fail(error, PBW_ERROR_DATA, "the record's length is not a valid varint");
}

static size_t write_header(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  return (size_t)(pbw_write_varint(header, record.size) - header);
}

const pbw_framer pbw_delimited_framer = {.name = "delimited",
                                         .format = PBW_FORMAT_BINARY,
                                         .read_header = read_header,
                                         .take = take,
                                         .fail_header = fail_header,
                                         .write_header = write_header};

static pbw_status refuse_writing(pbw_bytes record, pbw_error** error) {
  (void)record;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "a sorted table can be read, but not written");
}

const pbw_framer pbw_sstable_framer = {.name = "sstable",
                                       .format = PBW_FORMAT_BINARY,
                                       .read_header = read_header,
                                       .take = take,
                                       .fail_header = fail_header,
                                       .check = refuse_writing};
