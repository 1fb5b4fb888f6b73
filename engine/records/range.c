// Byte ranges of a TFRecord file. A record belongs to the range in which it starts.
//
// Both ends of a range move on to the next record by one function of the file and the offset, so
// ranges that tile the file share out its records. Only a walk from the start of the file knows for
// certain where a record starts, since the data of one may hold frames with sound checksums. That
// walk is taken where it is short. Further on, the next sound header is believed if sound records
// follow it for kMargin bytes, or up to the end of the file: frames inside a record stop short of
// its checksum. If they do not, the walk is taken after all.
//
// So only more than kMargin bytes of frames in one record, far into a file of smaller records, can
// mislead it. The range in which that record starts then ends inside it, and fails.
#include <inttypes.h>

#include "engine/records/stream.h"

enum { kMargin = 16 << 20 };

// A reader that can move about in the stream's file.
typedef struct finder {
  pbw_frames frames;
  const pbw_stream* stream;
  pbw_file file;  // What it reads, unless all of the input is in memory.
  pbw_error** error;
} finder;

static pbw_status read_at(void* file, char* data, size_t capacity, size_t* size,
                          pbw_error** error) {
  int failure = pbw_file_read(file, data, capacity, size);
  return failure ? pbw_fail_read(error, failure, NULL) : PBW_OK;
}

static void move_to(finder* self, uint64_t offset) {
  pbw_input* input = &self->frames.input;
  self->frames.is_done = false;
  uint64_t now = pbw_input_offset(input);
  offset = PBW_MIN(offset, self->stream->size);
  if (!self->stream->source.read || (offset >= now && offset <= input->end_offset)) {
    input->at = input->end - (input->end_offset - offset);
    pbw_input_trim(input);
  } else if (!input->failure) {
    pbw_input_free(input);
    pbw_input_init_supplied(input, &(pbw_supply){read_at, &self->file}, NULL,
                            self->stream->traits.limits.max_memory);
    input->end_offset = self->file.offset = offset;
  }
}

static uint64_t offset_of(const finder* self) { return pbw_input_offset(&self->frames.input); }

// Passes a record as reading does, or the damage that is there instead.
static pbw_status pass_record(finder* self, bool* is_sound) {
  pbw_frame frame;
  pbw_error* failure = NULL;
  pbw_status status = pbw_frames_next(&self->frames, &frame, &failure);
  *is_sound = status == PBW_OK;
  if (status == PBW_OK) return PBW_OK;
  // A length over the limit is for the range that has it to report.
  bool is_fault = status == PBW_END || status == PBW_ERROR_DATA || status == PBW_ERROR_LIMIT;
  if (failure) pbw_error_append(is_fault ? NULL : self->error, failure);
  return is_fault ? PBW_OK : status;
}

// The size of the frame whose header is next, or 0.
static uint64_t claimed_size(finder* self) {
  pbw_input* input = &self->frames.input;
  if (!pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE) ||
      !(self->frames.no_checksums || pbw_is_tfrecord_header(input->at)))
    return 0;
  uint64_t size = pbw_load64(input->at);
  return size < self->stream->size ? PBW_TFRECORD_HEADER_SIZE + size + sizeof(uint32_t) : 0;
}

// From the record that is next to the first at `offset` or after, or until it has passed `budget`
// bytes. Only headers are read while each leads to another, so the largest records cost nothing.
static pbw_status walk(finder* self, uint64_t offset, uint64_t budget) {
  for (uint64_t at, spent = 0; (at = offset_of(self)) < offset && spent <= budget;) {
    uint64_t size = claimed_size(self);
    move_to(self, at + size);
    if (at + size != self->stream->size && !claimed_size(self)) {
      move_to(self, at);
      bool is_sound;
      PBW_TRY(pass_record(self, &is_sound));
      if (self->frames.is_done) move_to(self, UINT64_MAX);
    }
    PBW_TRY(pbw_input_take_failure(&self->frames.input, self->error));
    if (size < kMargin) spent += offset_of(self) - at;
  }
  return PBW_OK;
}

// The first sound header at `offset` or after, or the end of the file.
static pbw_status search(finder* self, uint64_t offset, uint64_t* found, bool* is_borne_out) {
  move_to(self, offset);
  pbw_skip_to_tfrecord_header(&self->frames.input);
  PBW_TRY(pbw_input_take_failure(&self->frames.input, self->error));
  *found = offset_of(self);
  uint64_t enough = PBW_MIN(*found + kMargin, self->stream->size);
  for (*is_borne_out = true; *is_borne_out && offset_of(self) < enough;)
    PBW_TRY(pass_record(self, is_borne_out));
  return PBW_OK;
}

static pbw_status find_record(finder* self, uint64_t offset, uint64_t* found) {
  *found = self->stream->size;
  if (offset >= self->stream->size) return PBW_OK;
  move_to(self, 0);
  // A file whose checksums are wrong can only be walked.
  pbw_input* input = &self->frames.input;
  bool has_checksums =
      !self->frames.no_checksums ||
      (pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE) && pbw_is_tfrecord_header(input->at));
  PBW_TRY(walk(self, offset, has_checksums ? kMargin : UINT64_MAX));
  uint64_t walked = offset_of(self);
  if (walked < offset) {
    bool is_borne_out;
    PBW_TRY(search(self, offset, found, &is_borne_out));
    if (is_borne_out) return PBW_OK;
    move_to(self, walked);
    PBW_TRY(walk(self, offset, UINT64_MAX));
  }
  *found = offset_of(self);
  return PBW_OK;
}

static pbw_status find_ends(const pbw_stream* stream, uint64_t ends[2], pbw_error** error) {
  finder self = {.frames = pbw_frames_borrow(&stream->frames),
                 .stream = stream,
                 .file = stream->file,
                 .error = error};
  pbw_input* input = &self.frames.input;
  if (stream->source.read) {
    pbw_input_init_supplied(input, &(pbw_supply){read_at, &self.file}, NULL,
                            stream->traits.limits.max_memory);
    self.file.offset = 0;
  } else {
    pbw_chunk_retain(input->chunk);
    input->resident = stream->frames.input.resident;
  }
  pbw_status status = find_record(&self, ends[0], &ends[0]);
  if (status == PBW_OK) status = find_record(&self, ends[1], &ends[1]);
  pbw_input_free(input);
  return status;
}

// ---- Reading the range ----

static pbw_status read_range(void* context, char* data, size_t capacity, size_t* size,
                             pbw_error** error) {
  pbw_stream* stream = context;
  uint64_t end = stream->subset.range_end ? stream->subset.range_end : stream->size;
  capacity = (size_t)PBW_MIN((uint64_t)capacity, end - stream->file.offset);
  return capacity ? read_at(&stream->file, data, capacity, size, error) : PBW_OK;
}

static pbw_status check_divisible(pbw_stream* stream, pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  bool is_whole_file = traits->stamp && stream->size == traits->stamp->info.size;
  const char* obstacle = traits->has_decoder                              ? "compressed or encoded"
                         : stream->frames.framing != PBW_FRAMING_TFRECORD ? "not TFRecord"
                         : stream->source.read && !is_whole_file          ? "not a regular file"
                                                                          : NULL;
  if (!obstacle) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "only an uncompressed TFRecord file has byte ranges, and this is %s", obstacle);
}

pbw_status pbw_stream_narrow(pbw_stream* stream, uint64_t start, uint64_t end, pbw_error** error) {
  PBW_TRY(check_divisible(stream, error));
  stream->file.has_offset = true;
  uint64_t ends[] = {start, end};
  PBW_TRY(find_ends(stream, ends, error));
  start = ends[0];
  end = PBW_MAX(start, ends[1]);
  stream->frames.is_done = start == end;
  stream->subset.range_end = end < stream->size ? end : 0;
  pbw_input* input = &stream->frames.input;
  if (stream->source.read) {
    pbw_input_free(input);
    pbw_input_init_supplied(input, &(pbw_supply){read_range, stream}, stream->traits.names,
                            stream->traits.limits.max_memory);
    input->end_offset = stream->file.offset = start;
  } else {
    input->end -= input->end_offset - end;
    input->at = input->end - (end - start);
    input->end_offset = end;
  }
  return PBW_OK;
}
