// A file or a stream of records, perhaps compressed. It is always opened with a type or a schema,
// so no header in it can name a file to load.
// Checks: whole against piecemeal reading and byte ranges, writing against reading.
#include <string.h>

#include "tests/fuzz/laws.h"

enum { kMostRecords = 64 };

typedef struct trickle {
  pbw_bytes rest;
  size_t step;
} trickle;

static int read_trickle(void* context, char* data, size_t capacity, size_t* size) {
  trickle* self = context;
  *size = self->rest.size < self->step ? self->rest.size : self->step;
  if (*size > capacity) *size = capacity;
  memcpy(data, self->rest.data, *size);
  self->rest = (pbw_bytes){self->rest.data + *size, self->rest.size - *size};
  return 0;
}

static pbw_stream* open_bytes(pbw_bytes bytes, const pbw_stream_options* options, outcome* result) {
  pbw_stream* stream = NULL;
  succeeded(result, pbw_stream_open_memory(bytes.data, bytes.size, NULL, NULL, options, &stream,
                                           &result->error));
  return stream;
}

// Collects the good records, each after its length, and closes the stream.
static void read_records(pbw_stream* stream, outcome* records) {
  for (int i = 0; stream && i < kMostRecords && !gave_up(records); i++) {
    outcome call = {0};
    pbw_bytes bytes;
    if (succeeded(&call, pbw_stream_next_bytes(stream, &bytes, NULL, &call.error))) {
      succeeded(records, pbw_write_record(PBW_FRAMING_DELIMITED, bytes.data, bytes.size,
                                          SINK(*records), &records->error));
    }
    if (gave_up(&call)) records->status = call.status;
    pbw_error_free(call.error);
    if (call.status == PBW_END) break;
  }
  pbw_stream_close(stream);
}

static void check_rewritten(const outcome* records, uint32_t choices) {
  pbw_stream_options options = {.struct_size = sizeof options,
                                .limits = &kLimits,
                                .format = PBW_FORMAT_BINARY,
                                .framing = PBW_FRAMING_DELIMITED,
                                .compression = PBW_COMPRESSION_NONE,
                                .no_type = true,
                                .envelope = "none"};
  static const pbw_framing kFramings[] = {PBW_FRAMING_DELIMITED, PBW_FRAMING_TFRECORD,
                                          PBW_FRAMING_GRPC, PBW_FRAMING_U32BE, PBW_FRAMING_U64LE};
  static const pbw_format kFormats[] = {PBW_FORMAT_BINARY, PBW_FORMAT_HEX, PBW_FORMAT_BASE64};
  pbw_writer_options shape = {sizeof shape, kFormats[choices / 20 % 3], kFramings[choices % 5],
                              .compression = PBW_COMPRESSION_NONE + choices / 5 % 4};
  outcome file = {0}, back = {0};
  pbw_stream* stream = open_bytes(text_of(records), &options, &file);
  if (stream) {
    const pbw_sink* sink = SINK(file);
    pbw_writer* writer;
    expect(pbw_writer_open(sink, &shape, &writer, NULL) == PBW_OK, "a writer opens");
    for (pbw_bytes bytes; pbw_stream_next_bytes(stream, &bytes, NULL, NULL) == PBW_OK;) {
      pbw_writer_write_bytes(writer, bytes.data, bytes.size, NULL);
    }
    pbw_stream_close(stream);
    if (expect_success(&file, pbw_writer_finish(writer, &file.error), "records can be written")) {
      options.format = shape.format;
      options.framing = shape.framing;
      options.compression = shape.compression;
      read_records(open_bytes(text_of(&file), &options, &back), &back);
      expect_same(records, &back, "written records read back the same");
    }
  }
  discard(&file);
  discard(&back);
}

static void check_records(pbw_bytes input, const pbw_stream_options* options, uint32_t choices) {
  outcome whole = {0}, pieces = {0};
  pbw_stream* stream = open_bytes(input, options, &whole);
  // What a source has not yet given cannot count in detection, so it is told what was found.
  if (stream) {
    pbw_stream_options found = *options;
    found.format = pbw_stream_format(stream);
    found.framing = pbw_stream_framing(stream);
    found.compression = pbw_stream_compression(stream);
    read_records(stream, &whole);
    trickle source = {input, 1 + choices % 61};
    stream = NULL;
    succeeded(&pieces, pbw_stream_open_source(&(pbw_source){read_trickle, &source}, &found, &stream,
                                              &pieces.error));
    // The first few bytes may look like a wrapper that the rest would rule out.
    bool is_refused = pieces.status == PBW_ERROR_DATA;
    read_records(stream, &pieces);
    if (!is_refused) expect_same(&whole, &pieces, "records do not depend on how the bytes arrive");
    if (!gave_up(&whole) && whole.text.size) check_rewritten(&whole, choices);
  }
  discard(&whole);
  discard(&pieces);
}

static void check_in_parts(pbw_stream* stream) {
  pbw_check_report report = {0};
  for (int i = 0; stream && i < 4; i++) {
    outcome call = {0};
    pbw_stream* part;
    if (succeeded(&call, pbw_stream_split(stream, &kWarnings, &part, &call.error))) {
      succeeded(&call, pbw_stream_check(part, kMostRecords, &kWarnings, &report, &call.error));
      pbw_stream_close(part);
    }
    discard(&call);
  }
  pbw_stream_close(stream);
}

static void check_ranges(pbw_bytes input, uint32_t choices) {
  pbw_stream_options options = {.struct_size = sizeof options,
                                .limits = &kLimits,
                                .framing = PBW_FRAMING_TFRECORD,
                                .compression = PBW_COMPRESSION_NONE,
                                .no_type = true,
                                .envelope = "none"};
  outcome whole = {0}, parts = {0};
  // Records that are passed over at the end of the whole would be read in a range.
  if (input.size < (size_t)kMostRecords * 12)
    read_records(open_bytes(input, &options, &whole), &whole);
  uint64_t ends[] = {0, choices % (input.size + 1), input.size};
  options.has_byte_range = true;
  for (size_t i = 0; i < 2 && whole.text.size && !gave_up(&whole); i++) {
    memcpy(options.byte_range, ends + i, sizeof options.byte_range);
    read_records(open_bytes(input, &options, &parts), &parts);
  }
  if (whole.text.size) expect_same(&whole, &parts, "two byte ranges have the records of the whole");
  discard(&whole);
  discard(&parts);
}

void fuzz(pbw_bytes input) {
  uint32_t choices = choices_of(input);
  pbw_stream_options options = {.struct_size = sizeof options,
                                .schema = builtin_schema(),
                                .limits = &kLimits,
                                .warnings = kWarnings,
                                .skip_corrupt = choices & 1,
                                .salvage = (choices & 7) == 6};
  outcome detected = {0};
  if (choices >> 3 & 1) check_in_parts(open_bytes(input, &options, &detected));
  discard(&detected);

  options.schema = NULL;
  options.type = kinds_type();
  if (choices >> 4 & 1)
    options.framing = PBW_FRAMING_SINGLE + (choices >> 5) % PBW_FRAMING_SEPARATED;
  check_records(input, &options, choices >> 10);
  check_ranges(input, choices >> 10);
}
