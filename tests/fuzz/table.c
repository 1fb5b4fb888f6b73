// A query, a NUL, columns, a NUL, and a message of schema/kinds.proto or else the sample. With an
// odd number of bytes, two of its maps are spread.
// Checks: odd encodings give the rows of canonical ones.
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/harness.h"

static const pbw_type* spread_type(void) {
  static const char kHints[] =
      "format_version: 1 field {name: 'f.Kinds.blobs' text: true} "
      "type {name: 'f.Kinds' flat {spread: ['blobs', 'by_name']}}";
  static const pbw_type* type;
  if (type) return type;
  const pbw_schema* schema = load_kinds((pbw_bytes){kHints, sizeof kHints - 1});
  expect(schema && pbw_schema_find_type(schema, "Kinds", 5, &type, NULL) == PBW_OK, "it loads");
  return type;
}

// Three records, so that some are read without a handle.
static pbw_stream* open_records(const pbw_type* type, pbw_bytes message) {
  pbw_buffer records = {0};
  for (int i = 0; i < 3; i++) {
    pbw_write_record(PBW_FRAMING_TFRECORD, message.data, message.size,
                     &(pbw_sink){pbw_buffer_write, &records}, NULL);
  }
  pbw_stream_options options = {sizeof options,
                                type,
                                .limits = &kLimits,
                                .warnings = kWarnings,
                                .format = PBW_FORMAT_BINARY,
                                .framing = PBW_FRAMING_TFRECORD};
  pbw_stream* stream = NULL;
  pbw_stream_open_memory(records.data, records.size, NULL, NULL, &options, &stream, NULL);
  pbw_buffer_free(&records);
  return stream;
}

// The table's rows as messages again.
static outcome write_back(const pbw_type* type, pbw_bytes message,
                          const pbw_arrow_options* options) {
  outcome call = {0};
  pbw_run_options inputs = {sizeof inputs, .stream = open_records(type, message)};
  pbw_file_writer_options writing = {sizeof writing, .usual_framing = PBW_FRAMING_DELIMITED,
                                     .sink = *SINK(call)};
  pbw_arrow* table = NULL;
  pbw_file_writer* writer = NULL;
  struct ArrowArrayStream rows;
  call.status = PBW_ERROR_LIMIT;
  if (inputs.stream && succeeded(&call, pbw_arrow_open(&inputs, options, &table, &call.error)) &&
      succeeded(&call, pbw_file_writer_open("rows", &writing, &writer, &call.error)) &&
      succeeded(&call, pbw_arrow_stream(table, &rows, &call.error)) &&
      succeeded(&call, pbw_file_writer_write_rows(writer, type, &rows, &call.error))) {
    succeeded(&call, pbw_file_writer_commit(writer, &call.error));
    writer = NULL;
  }
  pbw_file_writer_discard(writer);
  pbw_arrow_release(table);
  pbw_stream_close(inputs.stream);
  return call;
}

static void write_csv(const pbw_type* type, pbw_bytes message, const pbw_arrow_options* options) {
  outcome call = {0};
  pbw_run_options inputs = {sizeof inputs, .stream = open_records(type, message),
                            .sink = *SINK(call)};
  pbw_print_options print = {sizeof print, .format = PBW_FORMAT_CSV};
  pbw_query_job job = {sizeof job, options->query, options->query_options, &print,
                       .columns = options->columns};
  if (inputs.stream) succeeded(&call, pbw_run_query(&inputs, &job, NULL, &call.error));
  pbw_stream_close(inputs.stream);
  discard(&call);
}

// What a message holds does not depend on how it was encoded.
static void compare_encodings(const pbw_type* type, pbw_bytes message,
                              const pbw_arrow_options* options) {
  outcome canonical = {0}, stored = write_back(type, message, options);
  pbw_parse_options parsing = {sizeof parsing, .partial = true, .limits = &kLimits};
  pbw_serialize_options serializing = {sizeof serializing, .partial = true, .deterministic = true};
  pbw_message* parsed = NULL;
  if (!options->query.data && stored.status == PBW_OK &&
      pbw_message_parse(type, message.data, message.size, &parsing, &parsed, NULL) == PBW_OK &&
      pbw_message_serialize(parsed, &serializing, SINK(canonical), NULL) == PBW_OK) {
    outcome again = write_back(type, text_of(&canonical), options);
    // A survey also sees the entries of a map that later ones replace.
    if (type == kinds_type())
      expect_same(&stored, &again, "odd bytes give the rows of canonical ones");
    discard(&again);
  }
  pbw_message_release(parsed);
  discard(&canonical);
  discard(&stored);
}

void fuzz(pbw_bytes input) {
  const pbw_type* type = input.size % 2 ? spread_type() : kinds_type();
  pbw_bytes query = take_part(&input, (pbw_bytes){"\0", 1});
  pbw_bytes columns = take_part(&input, (pbw_bytes){"\0", 1});
  char* names = columns.size ? strndup(columns.data, columns.size) : NULL;
  pbw_query_options compiling = {sizeof compiling, .limits = &kLimits};
  pbw_arrow_options options = {sizeof options, query.size ? query : (pbw_bytes){0}, &compiling,
                               names,          .time_unit = PBW_TIME_MICROSECONDS,  .recursion = 2};
  if (!input.size) input = kinds_sample();
  compare_encodings(type, input, &options);
  write_csv(type, input, &options);
  free(names);
}
