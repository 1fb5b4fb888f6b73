#include "engine/envelope/framing.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/base/limits.h"
#include "engine/base/utf8.h"
#include "engine/envelope/crc32c.h"
#include "engine/wire/wire.h"

enum { kGrpcHeaderSize = 5, kChecksumSize = 4 };

// Where a record lies, counted from the start of the window.
typedef struct extent {
  size_t header;
  uint64_t size;
  size_t trailer;
} extent;

typedef enum outcome {
  kWhole,
  kNothing,  // The input has ended.
  kCutHeader,
  kCutRecord,
  kBadHeader,
  kTooLarge,
} outcome;

bool pbw_is_tfrecord_header(const char header[PBW_TFRECORD_HEADER_SIZE]) {
  return pbw_masked_crc32c(header, 8) == pbw_load32(header + 8);
}

PBW_INLINE size_t total_size(const extent* found) {
  return found->header + found->size + found->trailer;
}

PBW_INLINE bool matches_checksum(const char* data, size_t size) {
  return pbw_masked_crc32c(data, size) == pbw_load32(data + size);
}

// ---- Finding a record. Each widens the window as far as needed, and consumes no record. ----

static outcome measure_varint(pbw_input* input, extent* found) {
  const char* after;
  while (!(after = pbw_read_varint(input->at, input->end, &found->size))) {
    size_t size = pbw_input_window(input).size;
    if (size >= PBW_VARINT_MAX) return kBadHeader;
    if (!pbw_input_fill(input, size + 1)) return kCutHeader;
  }
  found->header = (size_t)(after - input->at);
  // A tenth byte has room for one bit.
  return found->header == PBW_VARINT_MAX && after[-1] > 1 ? kBadHeader : kWhole;
}

PBW_INLINE outcome measure_prefixed(pbw_frames* frames, extent* found) {
  pbw_input* input = &frames->input;
  if (!pbw_input_fill(input, 1)) return kNothing;
  if (frames->framing == PBW_FRAMING_TFRECORD) {
    if (!pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE)) return kCutHeader;
    if (!pbw_is_tfrecord_header(input->at)) return kBadHeader;
    *found = (extent){PBW_TFRECORD_HEADER_SIZE, pbw_load64(input->at), kChecksumSize};
  } else if (frames->framing == PBW_FRAMING_GRPC) {
    if ((uint8_t)input->at[0] > 1) return kBadHeader;
    if (!pbw_input_fill(input, kGrpcHeaderSize)) return kCutHeader;
    *found = (extent){kGrpcHeaderSize, __builtin_bswap32(pbw_load32(input->at + 1)), 0};
  } else {
    outcome length = measure_varint(input, found);
    if (length != kWhole) return length;
  }
  if (found->size > PBW_MIN(frames->max_record_size, (uint64_t)INT64_MAX)) return kTooLarge;
  return pbw_input_fill(input, total_size(found)) ? kWhole : kCutRecord;
}

static bool is_blank(const char* at, const char* end) {
  if (end - at >= 3 && memcmp(at, PBW_UTF8_BOM, 3) == 0) at += 3;
  while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
  return at == end;
}

// Consumes the blank lines before it.
static outcome measure_line(pbw_frames* frames, extent* found) {
  pbw_input* input = &frames->input;
  while (pbw_input_fill(input, 1)) {
    const char* newline = NULL;
    size_t size = 0;
    while (!newline && size <= frames->max_record_size && pbw_input_fill(input, size + 1)) {
      newline = memchr(input->at + size, frames->ends_lines_with_cr ? '\r' : '\n',
                       pbw_input_window(input).size - size);
      size = (size_t)((newline ? newline : input->end) - input->at);
    }
    *found = (extent){0, size, newline != NULL};
    if (size > frames->max_record_size) return kTooLarge;
    if (!newline && input->failure) return kCutRecord;
    if (!is_blank(input->at, input->at + size)) return kWhole;
    input->at += size + found->trailer;
    frames->lines++;
  }
  return kNothing;
}

static outcome measure_whole(pbw_input* input, extent* found) {
  pbw_input_fill(input, UINT64_MAX);
  found->size = pbw_input_window(input).size;
  return input->failure ? kCutRecord : kWhole;
}

PBW_INLINE outcome measure(pbw_frames* frames, extent* found) {
  *found = (extent){0};
  if (PBW_UNLIKELY(frames->is_done)) return kNothing;
  if (frames->framing == PBW_FRAMING_SINGLE) return measure_whole(&frames->input, found);
  if (frames->framing == PBW_FRAMING_LINES) return measure_line(frames, found);
  return measure_prefixed(frames, found);
}

PBW_INLINE void consume(pbw_frames* frames, const extent* found) {
  frames->input.at += total_size(found);
  frames->record++;
  frames->lines += frames->framing == PBW_FRAMING_LINES;
  frames->is_done = frames->framing == PBW_FRAMING_SINGLE;
}

// ---- Finding the next TFRecord after damage. Positions count from the start of the window. ----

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

static bool skip_to_header(pbw_input* input) {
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

// For a record that fails its checksum: where it was cut, or 0 if its length is to be believed.
static size_t find_cut(pbw_frames* frames, size_t end) {
  // What a record claims is read again, so without a bound a made-up file takes quadratic time.
  enum { kMostOverlaps = 16 };
  pbw_input* input = &frames->input;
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

// ---- Faults ----

static const char* plural(uint64_t count) { return count == 1 ? "" : "s"; }

static pbw_status locate(const pbw_frames* frames, pbw_status status, uint64_t offset,
                         pbw_error** error) {
  if (frames->framing == PBW_FRAMING_SINGLE) {
    if (status == PBW_ERROR_DATA) pbw_error_set_offset(error, frames->input.end_offset);
    return status;
  }
  pbw_error_set_offset(error, offset);
  pbw_error_set_record(error, frames->record);
  return status;
}

// The stretch from `start` to the window is given up.
static pbw_status fail_stretch(const pbw_input* input, const char* cause, uint64_t start,
                               pbw_error** error) {
  uint64_t end = pbw_input_offset(input);
  char sequel[64] = "no record follows";
  if (input->at < input->end)
    snprintf(sequel, sizeof sequel, "the next record starts at byte %" PRIu64, end);
  return pbw_fail(error, PBW_ERROR_DATA, "%s; %" PRIu64 " bytes are lost, and %s", cause,
                  end - start, sequel);
}

static pbw_status fail_header(pbw_frames* frames, pbw_error** error) {
  pbw_input* input = &frames->input;
  if (frames->framing == PBW_FRAMING_GRPC) {
    return pbw_fail(error, PBW_ERROR_DATA, "a gRPC frame starts with 0 or 1, not with 0x%02X",
                    (uint8_t)input->at[0]);
  }
  if (frames->framing == PBW_FRAMING_DELIMITED) {
    return pbw_fail(error, PBW_ERROR_DATA, "the record's length is not a valid varint");
  }
  uint64_t start = pbw_input_offset(input);
  frames->is_done = !skip_to_header(input) && !input->failure;
  return fail_stretch(input, "the record's length does not match its checksum", start, error);
}

static pbw_status fail_cut(const pbw_frames* frames, const extent* found, pbw_error** error) {
  uint64_t missing = total_size(found) - pbw_input_window(&frames->input).size;
  return pbw_fail(error, PBW_ERROR_DATA,
                  "the file is cut inside a record of %" PRIu64 " byte%s: %" PRIu64 " %s missing",
                  found->size, plural(found->size), missing,
                  missing == 1 ? "byte is" : "bytes are");
}

// What there is of a record before the position `end`.
static pbw_frame frame_before(const pbw_input* input, const extent* found, size_t end) {
  return (pbw_frame){
      .bytes = {input->at + found->header, PBW_MIN(end - found->header, found->size)},
      .offset = pbw_input_offset(input) + found->header,
      .is_cut = end < total_size(found)};
}

// Consumes a TFRecord up to `cut`, where another starts.
static pbw_status fail_interrupted(pbw_frames* frames, const extent* found, size_t cut,
                                   pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  uint64_t start = pbw_input_offset(input);
  *frame = frame_before(input, found, cut);
  input->at += cut;
  frames->record++;
  pbw_status status = fail_stretch(input, "the record is cut short by another", start, error);
  return locate(frames, status, start, error);
}

// Consumes the TFRecord.
PBW_COLD static pbw_status fail_checksum(pbw_frames* frames, const extent* found, pbw_frame* frame,
                                         pbw_error** error) {
  size_t cut = find_cut(frames, total_size(found));
  if (cut) return fail_interrupted(frames, found, cut, frame, error);
  *frame = frame_before(&frames->input, found, total_size(found));
  consume(frames, found);
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA,
                               "the record of %" PRIu64 " byte%s does not match its checksum",
                               found->size, plural(found->size));
  return locate(frames, status, frame->offset - found->header, error);
}

PBW_COLD static pbw_status stop(pbw_frames* frames, outcome why, const extent* found,
                                pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  if (input->failure && pbw_error_status(input->failure) == PBW_ERROR_CANCELLED) {
    *frame = (pbw_frame){.is_no_record = true};
    return pbw_input_take_failure(input, error);
  }
  size_t present = pbw_input_window(input).size;
  if (why == kCutRecord && frames->framing == PBW_FRAMING_TFRECORD &&
      (!input->failure || pbw_error_status(input->failure) == PBW_ERROR_DATA)) {
    size_t cut = find_claimed_header(input, present);
    if (cut) return fail_interrupted(frames, found, cut, frame, error);
  }
  bool is_clean_end = frames->is_done || (why == kNothing && !input->failure);
  frames->is_done = true;
  *frame = (pbw_frame){.is_no_record = why == kNothing};
  if (is_clean_end) return PBW_END;

  uint64_t offset = pbw_input_offset(input);
  pbw_status status;
  if (why == kNothing) {
    status = pbw_input_take_failure(input, error);
    pbw_error_set_offset(error, offset);
    return status;
  }
  frames->record++;
  if (why == kCutRecord) {
    *frame = frame_before(input, found, present);
    frame->is_cut = true;
  }
  if (why == kBadHeader) {
    status = fail_header(frames, error);
  } else if (why == kTooLarge) {
    status = pbw_fail(error, PBW_ERROR_LIMIT,
                      "a record of %s%" PRIu64 " bytes is over the limit of %" PRIu64,
                      frames->framing == PBW_FRAMING_LINES ? "at least " : "", found->size,
                      frames->max_record_size);
    status = pbw_advise_limit(error, status, "max_record_size");
  } else if (input->failure) {
    status = pbw_input_take_failure(input, error);
  } else if (why == kCutHeader) {
    status = pbw_fail(error, PBW_ERROR_DATA, "the file is cut inside a record's header");
  } else {
    status = fail_cut(frames, found, error);
  }
  return locate(frames, status, offset, error);
}

// ---- Reading ----

pbw_status pbw_frames_next(pbw_frames* frames, pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  pbw_input_trim(input);
  extent found;
  outcome result = measure(frames, &found);
  if (PBW_UNLIKELY(result != kWhole)) return stop(frames, result, &found, frame, error);

  const char* data = input->at + found.header;
  if (frames->framing == PBW_FRAMING_TFRECORD && PBW_UNLIKELY(!matches_checksum(data, found.size)))
    return fail_checksum(frames, &found, frame, error);
  *frame = (pbw_frame){
      .bytes = {data, found.size},
      .offset = pbw_input_offset(input) + found.header,
      .lines_before = frames->lines,
      .is_compressed = frames->framing == PBW_FRAMING_GRPC && input->at[0],
  };
  consume(frames, &found);
  return PBW_OK;
}

// A copy that never reads, frees or reports anything on the original's behalf.
static pbw_frames borrow_window(const pbw_frames* frames) {
  pbw_frames copy = *frames;
  copy.input.supply.read = NULL;
  copy.input.failure = NULL;
  copy.input.resident = NULL;
  return copy;
}

// A part must not end inside a record, as it would after a TFRecord that was cut.
static bool may_end_elsewhere(const pbw_frames* frames, size_t claimed_end) {
  return frames->framing == PBW_FRAMING_TFRECORD && !is_known_boundary(&frames->input, claimed_end);
}

// Each consumes the sound records that are whole in the window, until it has passed `size` bytes.

static void take_lines(pbw_frames* frames, size_t size) {
  const char* start = frames->input.at;
  pbw_frames ahead = borrow_window(frames);
  // A line that ends with the window may go on after it.
  for (extent found; (size_t)(frames->input.at - start) < size &&
                     measure_line(&ahead, &found) == kWhole && found.trailer;) {
    consume(&ahead, &found);
    frames->input.at = ahead.input.at;
    frames->record = ahead.record;
    frames->lines = ahead.lines;
  }
}

static void take_prefixed(pbw_frames* frames, size_t size) {
  enum { kCacheLine = 64, kLookAhead = 4096 };
  pbw_frames ahead = borrow_window(frames);
  pbw_bytes window = pbw_input_window(&ahead.input);
  size_t taken = 0;
  size_t last = 0;
  size_t fetched = 0;
  for (extent found = {0}; taken < size && measure_prefixed(&ahead, &found) == kWhole;
       frames->record++) {
    last = taken;
    taken += total_size(&found);
    ahead.input.at = window.data + taken;
    // Each header tells where the next is, so left alone they would wait for memory in turn.
    size_t wanted = PBW_MIN(taken + kLookAhead, window.size);
    for (fetched = PBW_MAX(fetched, taken); fetched < wanted; fetched += kCacheLine) {
      __builtin_prefetch(window.data + fetched);
    }
  }
  if (taken && may_end_elsewhere(frames, taken)) {
    taken = last;
    frames->record--;
  }
  frames->input.at += taken;
}

pbw_status pbw_frames_split(pbw_frames* frames, size_t size, pbw_frames* part, pbw_frame* frame,
                            pbw_error** error) {
  pbw_input_trim(&frames->input);
  extent found;
  outcome result = measure(frames, &found);
  if (result != kWhole) return stop(frames, result, &found, frame, error);
  if (may_end_elsewhere(frames, total_size(&found)) &&
      !matches_checksum(frames->input.at + found.header, found.size)) {
    return fail_checksum(frames, &found, frame, error);
  }

  *part = borrow_window(frames);
  consume(frames, &found);
  if (frames->framing == PBW_FRAMING_LINES) {
    take_lines(frames, size);
  } else if (frames->framing != PBW_FRAMING_SINGLE) {
    take_prefixed(frames, size);
  }
  part->input.end = frames->input.at;
  part->input.end_offset = pbw_input_offset(&frames->input);
  return PBW_OK;
}

pbw_frames pbw_frames_preview(pbw_frames* frames) {
  enum { kSearchSize = 128 << 10 };
  extent found;
  if (measure(frames, &found) == kBadHeader) pbw_input_fill(&frames->input, kSearchSize);
  return borrow_window(frames);
}

pbw_frames pbw_frames_of(pbw_bytes bytes, pbw_framing framing) {
  pbw_frames frames = {.framing = framing, .max_record_size = UINT64_MAX};
  pbw_input_init_whole(&frames.input, NULL, bytes);
  return frames;
}

// ---- Writing ----

static size_t store32(char* at, uint32_t word) {
  memcpy(at, &word, sizeof word);
  return sizeof word;
}

size_t pbw_frame_header(pbw_framing framing, pbw_bytes record, char* header) {
  uint64_t size = record.size;
  switch (framing) {
    case PBW_FRAMING_DELIMITED:
      return (size_t)(pbw_write_varint(header, size) - header);
    case PBW_FRAMING_TFRECORD:
      memcpy(header, &size, sizeof size);
      return sizeof size + store32(header + sizeof size, pbw_masked_crc32c(header, sizeof size));
    case PBW_FRAMING_GRPC:
      header[0] = 0;
      return 1 + store32(header + 1, __builtin_bswap32((uint32_t)size));
    default:
      return 0;
  }
}

size_t pbw_frame_trailer(pbw_framing framing, pbw_bytes record, char* trailer) {
  if (framing == PBW_FRAMING_TFRECORD)
    return store32(trailer, pbw_masked_crc32c(record.data, record.size));
  trailer[0] = '\n';
  return framing == PBW_FRAMING_LINES;
}
