// A stream in each kind of wrapper. An edit of what reads must write the same wrapper back.
// Checks: an edit writes what reads back in the same wrapper.
#include <string.h>

#include "tests/fuzz/harness.h"

typedef struct wrapper {
  pbw_format format;
  pbw_framing framing;
  const char* envelope;
} wrapper;

static const wrapper kWrappers[] = {
    {PBW_FORMAT_AUTO, PBW_FRAMING_AUTO, NULL},
    {PBW_FORMAT_HEX, PBW_FRAMING_SINGLE, NULL},
    {PBW_FORMAT_BASE64, PBW_FRAMING_AUTO, NULL},
    {PBW_FORMAT_BASE64, PBW_FRAMING_LINES, "confluent"},
    {PBW_FORMAT_BASE64, PBW_FRAMING_GRPC, "none"},
    {PBW_FORMAT_BINARY, PBW_FRAMING_GRPC, "none"},
    {PBW_FORMAT_BINARY, PBW_FRAMING_U32BE, "confluent"},
    {PBW_FORMAT_BINARY, PBW_FRAMING_SINGLE, "k8s"},
    {PBW_FORMAT_JSON, PBW_FRAMING_CONCATENATED, NULL},
    {PBW_FORMAT_JSON, PBW_FRAMING_ARRAY, NULL},
    {PBW_FORMAT_TEXT, PBW_FRAMING_SEPARATED, NULL},
};

static bool open_bytes(pbw_bytes bytes, const pbw_stream_options* options, pbw_stream** stream,
                       outcome* result) {
  return succeeded(result, pbw_stream_open_memory(bytes.data, bytes.size, NULL, NULL, options,
                                                  stream, &result->error));
}

static void edit(pbw_stream* stream, const char* text, outcome* result) {
  pbw_query_options options = {.struct_size = sizeof options, .limits = &kLimits, .is_edit = true};
  pbw_query* query;
  expect(pbw_query_compile(kinds_type(), text, strlen(text), &options, &query, NULL) == PBW_OK,
         "the edit compiles");
  succeeded(result, pbw_stream_edit(stream, query, NULL, SINK(*result), NULL, &result->error));
  pbw_query_release(query);
}

static uint64_t count_records(pbw_stream* stream, outcome* result) {
  uint64_t count = 0;
  pbw_bytes bytes;
  while (succeeded(result, pbw_stream_next_bytes(stream, &bytes, NULL, &result->error))) count++;
  return count;
}

static void check(pbw_bytes input, const wrapper* chosen, const char* expression) {
  pbw_stream_options options = {.struct_size = sizeof options,
                                .type = kinds_type(),
                                .limits = &kLimits,
                                .warnings = kWarnings,
                                .format = chosen->format,
                                .framing = chosen->framing,
                                .envelope = chosen->envelope};
  outcome read = {0}, edited = {0}, back = {0};
  pbw_stream *first = NULL, *second = NULL, *third = NULL;
  uint64_t count = open_bytes(input, &options, &first, &read) ? count_records(first, &read) : 0;
  if (read.status == PBW_END && chosen->format && open_bytes(input, &options, &second, &edited)) {
    edit(second, expression, &edited);
    options.compression = pbw_stream_compression(second);
    options.framing = pbw_stream_framing(second);
    if (edited.status == PBW_OK && open_bytes(text_of(&edited), &options, &third, &back)) {
      bool is_same = count_records(third, &back) == count && back.status == PBW_END;
      if (!is_same && !gave_up(&back)) broken("an edit keeps the wrapper", &edited, &back);
    }
  }
  pbw_stream_close(first);
  pbw_stream_close(second);
  pbw_stream_close(third);
  discard(&read);
  discard(&edited);
  discard(&back);
}

void fuzz(pbw_bytes input) {
  for (size_t i = 0; i < COUNT(kWrappers); i++)
    check(input, &kWrappers[i], choices_of(input) & 1 ? "." : "del(.[])");
}
