// Each record follows its length in eight bytes. A checksum follows each of the two.
#include "engine/base/crc32c.h"
#include "engine/envelope/framer.h"

enum { kChecksumSize = 4 };

bool pbw_is_tfrecord_header(const char header[PBW_TFRECORD_HEADER_SIZE]) {
  return pbw_masked_crc32c(header, 8) == pbw_load32(header + 8);
}

PBW_INLINE pbw_outcome read_header(const pbw_frames* frames, pbw_bytes bytes, pbw_extent* found) {
  if (bytes.size < PBW_TFRECORD_HEADER_SIZE) return PBW_CUT_HEADER;
  if (!frames->no_checksums && !pbw_is_tfrecord_header(bytes.data)) return PBW_BAD_HEADER;
  *found = (pbw_extent){
      .header = PBW_TFRECORD_HEADER_SIZE, .size = pbw_load64(bytes.data), .trailer = kChecksumSize};
  return PBW_WHOLE;
}

PBW_INLINE bool verify(const pbw_frames* frames, pbw_bytes record) {
  return frames->no_checksums ||
         pbw_masked_crc32c(record.data, record.size) == pbw_load32(record.data + record.size);
}

// ---- Finding the next record after damage. Positions count from the start of the window. ----

static bool has_header_at(const pbw_input* input, uint64_t position) {
  size_t size = pbw_input_window(input).size;
  if (position > size || size - position < PBW_TFRECORD_HEADER_SIZE) return false;
  // No real length needs its top two bytes, which makes most places quick to rule out.
  const char* at = input->at + position;
  return (at[6] | at[7]) == 0 && pbw_is_tfrecord_header(at);
}

static bool is_known_boundary(const pbw_input* input, size_t position) {
  return has_header_at(input, position) ||
         (position == pbw_input_window(input).size && !input->supply.read);
}

bool pbw_skip_to_tfrecord_header(pbw_input* input) {
  for (; pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE); input->at++) {
    if (has_header_at(input, 0)) return true;
    pbw_input_trim(input);
  }
  input->at = input->end;
  return false;
}

// A record that was cut, in a file that then went on, claims the records after it as its own. Gives
// the first header before `end`, or 0.
static size_t find_claimed_header(const pbw_input* input, size_t end) {
  for (size_t position = PBW_TFRECORD_HEADER_SIZE; position < end; position++) {
    if (has_header_at(input, position)) return position;
  }
  return 0;
}

static bool records_lead_to(const pbw_input* input, uint64_t position, size_t end) {
  while (position < end && has_header_at(input, position))
    position += PBW_TFRECORD_HEADER_SIZE + pbw_load64(input->at + position) + kChecksumSize;
  return position == end;
}

static size_t find_cut(pbw_frames* frames, size_t end, bool is_whole) {
  // What a record claims is read again, so without a bound a made-up file takes quadratic time.
  enum { kMostOverlaps = 16 };
  pbw_input* input = &frames->input;
  if (!is_whole) return find_claimed_header(input, pbw_input_window(input).size);
  uint64_t offset = pbw_input_offset(input);
  if (offset >= frames->doubted_end) frames->doubt_count = 0;
  frames->doubted_end = PBW_MAX(frames->doubted_end, offset + end);
  if (frames->doubt_count == kMostOverlaps) return 0;
  frames->doubt_count++;

  pbw_input_fill(input, end + PBW_TFRECORD_HEADER_SIZE);
  size_t cut = find_claimed_header(input, end);
  // A record may hold a file of records as its data. Those stop short of its checksum.
  return cut && is_known_boundary(input, end) && !records_lead_to(input, cut, end) ? 0 : cut;
}

static pbw_status fail_header(pbw_frames* frames, const pbw_extent* found, pbw_error** error) {
  (void)found;
  pbw_input* input = &frames->input;
  uint64_t start = pbw_input_offset(input);
  frames->is_done = !pbw_skip_to_tfrecord_header(input) && !input->failure;
  return pbw_fail_stretch(input, "the record's length does not match its checksum", start, error);
}

// ---- The row ----

// Unverified records must not end inside another, as they would after one that was cut. So the last
// is left, unless a header or the end of the input bears out its length.
static size_t take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size) {
  if (records) return pbw_take_prefixed(frames, records, count, size, read_header, verify);
  const char* at = frames->input.at;
  size_t taken = pbw_take_prefixed(frames, NULL, count, size, read_header, NULL);
  if (!taken || frames->no_checksums || is_known_boundary(&frames->input, 0)) return taken;
  for (size_t i = 1; i < taken; i++)
    at += PBW_TFRECORD_HEADER_SIZE + pbw_load64(at) + kChecksumSize;
  frames->input.at = at;
  frames->record--;
  return taken - 1;
}

static size_t write_trailer(pbw_bytes record, char trailer[PBW_FRAME_TRAILER_MAX]) {
  memcpy(trailer, &(uint32_t){pbw_masked_crc32c(record.data, record.size)}, kChecksumSize);
  return kChecksumSize;
}

static size_t write_header(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  memcpy(header, &(uint64_t){record.size}, 8);
  return 8 + write_trailer((pbw_bytes){header, 8}, header + 8);
}

const pbw_framer pbw_tfrecord_framer = {.name = "tfrecord",
                                        .endings = ".tfrecord .tfrecords .tfrec",
                                        .format = PBW_FORMAT_BINARY,
                                        .read_header = read_header,
                                        .take = take,
                                        .fail_header = fail_header,
                                        .verify = verify,
                                        .find_cut = find_cut,
                                        .write_header = write_header,
                                        .write_trailer = write_trailer};
