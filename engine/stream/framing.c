#include "engine/stream/framing.h"

#include <inttypes.h>

#include "engine/base/utf8.h"
#include "engine/stream/crc32c.h"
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
  return pbw_input_fill(input, found->header + found->size + found->trailer) ? kWhole : kCutRecord;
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

static void search_for_header(pbw_frames* frames) {
  pbw_input* input = &frames->input;
  frames->is_lost = false;
  for (; pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE); input->at++) {
    // No real length needs its top two bytes, which makes most places quick to rule out.
    if ((input->at[6] | input->at[7]) == 0 && pbw_is_tfrecord_header(input->at)) return;
    pbw_input_trim(input);
  }
  input->at = input->end;
}

PBW_INLINE outcome measure(pbw_frames* frames, extent* found) {
  *found = (extent){0};
  if (PBW_UNLIKELY(frames->is_done)) return kNothing;
  if (PBW_UNLIKELY(frames->is_lost)) search_for_header(frames);
  if (frames->framing == PBW_FRAMING_SINGLE) return measure_whole(&frames->input, found);
  if (frames->framing == PBW_FRAMING_LINES) return measure_line(frames, found);
  return measure_prefixed(frames, found);
}

PBW_INLINE void consume(pbw_frames* frames, const extent* found) {
  frames->input.at += found->header + found->size + found->trailer;
  frames->record++;
  frames->lines += frames->framing == PBW_FRAMING_LINES;
  frames->is_done = frames->framing == PBW_FRAMING_SINGLE;
}

// ---- Faults ----

static pbw_status locate(const pbw_frames* frames, pbw_status status, uint64_t offset,
                         pbw_error** error) {
  if (frames->framing == PBW_FRAMING_SINGLE) return status;
  pbw_error_set_offset(error, offset);
  pbw_error_set_record(error, frames->record);
  return status;
}

static pbw_status fail_header(pbw_frames* frames, pbw_error** error) {
  if (frames->framing == PBW_FRAMING_GRPC) {
    return pbw_fail(error, PBW_ERROR_DATA, "a gRPC frame starts with 0 or 1, not with 0x%02X",
                    (uint8_t)frames->input.at[0]);
  }
  if (frames->framing == PBW_FRAMING_DELIMITED) {
    return pbw_fail(error, PBW_ERROR_DATA, "the record's length is not a valid varint");
  }
  frames->is_done = false;
  frames->is_lost = true;
  return pbw_fail(error, PBW_ERROR_DATA, "the record's length does not match its checksum");
}

static pbw_status fail_cut(const pbw_frames* frames, const extent* found, pbw_error** error) {
  uint64_t missing =
      found->header + found->size + found->trailer - pbw_input_window(&frames->input).size;
  return pbw_fail(error, PBW_ERROR_DATA,
                  "the file is cut inside a record of %" PRIu64 " bytes: %" PRIu64 " %s missing",
                  found->size, missing, missing == 1 ? "byte is" : "bytes are");
}

PBW_COLD static pbw_status stop(pbw_frames* frames, outcome why, const extent* found,
                                pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  bool is_clean_end = frames->is_done || (why == kNothing && !input->failure);
  frames->is_done = true;
  *frame = (pbw_frame){0};
  if (is_clean_end) return PBW_END;

  frames->record++;
  uint64_t offset = pbw_input_offset(input);
  if (why == kCutRecord) {
    size_t present = pbw_input_window(input).size - found->header;
    *frame = (pbw_frame){.bytes = {input->at + found->header, PBW_MIN(present, found->size)},
                         .offset = offset + found->header,
                         .is_cut = true};
  }
  pbw_status status;
  if (why == kBadHeader) {
    status = fail_header(frames, error);
  } else if (why == kTooLarge) {
    status = pbw_fail(error, PBW_ERROR_LIMIT,
                      "a record of %s%" PRIu64 " bytes is over the limit of %" PRIu64
                      "; --max-record-size raises it",
                      frames->framing == PBW_FRAMING_LINES ? "at least " : "", found->size,
                      frames->max_record_size);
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
  *frame = (pbw_frame){
      .bytes = {data, found.size},
      .offset = pbw_input_offset(input) + found.header,
      .lines_before = frames->lines,
      .is_compressed = frames->framing == PBW_FRAMING_GRPC && input->at[0],
  };
  consume(frames, &found);
  if (frames->framing == PBW_FRAMING_TFRECORD &&
      PBW_UNLIKELY(pbw_masked_crc32c(data, found.size) != pbw_load32(data + found.size))) {
    pbw_status status =
        pbw_fail(error, PBW_ERROR_DATA,
                 "the record's %" PRIu64 " bytes do not match their checksum", found.size);
    return locate(frames, status, frame->offset - found.header, error);
  }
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
  size_t fetched = 0;
  for (extent found = {0}; taken < size && measure_prefixed(&ahead, &found) == kWhole;
       frames->record++) {
    taken += found.header + found.size + found.trailer;
    ahead.input.at = window.data + taken;
    // Each header tells where the next is, so left alone they would wait for memory in turn.
    size_t wanted = PBW_MIN(taken + kLookAhead, window.size);
    for (fetched = PBW_MAX(fetched, taken); fetched < wanted; fetched += kCacheLine) {
      __builtin_prefetch(window.data + fetched);
    }
  }
  frames->input.at += taken;
}

pbw_status pbw_frames_split(pbw_frames* frames, size_t size, pbw_frames* part, pbw_frame* frame,
                            pbw_error** error) {
  pbw_input_trim(&frames->input);
  extent found;
  outcome result = measure(frames, &found);
  if (result != kWhole) return stop(frames, result, &found, frame, error);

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
