// A hints file for schema/kinds.proto. After a NUL may follow a message to read through it, in
// place of the sample.
// Checks: tensors fit their shapes; no message differs from itself.
#include <string.h>

#include "tests/fuzz/laws.h"

static void summarise(const pbw_message* message) {
  const pbw_type* type = pbw_message_type(message);
  const char* text = pbw_type_summary(type);
  pbw_query_options options = {.struct_size = sizeof options, .limits = &kLimits};
  outcome call = {0};
  pbw_query* query = NULL;
  pbw_results* results = NULL;
  // The generic summary is long, and no hint changes it.
  if (strlen(text) < 200 &&
      succeeded(&call,
                pbw_query_compile(type, text, strlen(text), &options, &query, &call.error)) &&
      succeeded(&call, pbw_results_new(query, &results, &call.error)) &&
      succeeded(&call, pbw_results_start(results, message, &call.error))) {
    succeeded(&call, pbw_results_print_all(results, NULL, SINK(call), &call.error));
  }
  pbw_results_free(results);
  pbw_query_release(query);
  discard(&call);
}

static void read_through(const pbw_type* type, pbw_bytes bytes, uint32_t choices) {
  outcome call = {0};
  pbw_message* message = parse_binary(type, bytes, PBW_PARSE_LAZY, &call);
  pbw_message* sample = parse_binary(type, kinds_sample(), PBW_PARSE_TREE, &call);
  expect(message && sample, "hints do not change what parses");
  inspect_message(message, choices);
  summarise(message);
  pbw_diff_options options = {.struct_size = sizeof options, .limits = &kLimits};
  uint64_t count;
  if (succeeded(&call,
                pbw_message_diff(sample, message, &options, SINK(call), &count, &call.error)) &&
      count && bytes.data == kinds_sample().data) {
    broken("no hints make a message differ from itself", &call, NULL);
  }
  pbw_message_release(message);
  pbw_message_release(sample);
  discard(&call);
}

// Detection goes by the roots that the hints name.
static void detect(const pbw_schema* schema, pbw_bytes bytes) {
  pbw_stream_options options = {.struct_size = sizeof options,
                                .schema = schema,
                                .name = "sample.kinds",
                                .limits = &kLimits,
                                .warnings = kWarnings};
  outcome call = {0};
  pbw_stream* stream = NULL;
  succeeded(&call, pbw_stream_open_memory(bytes.data, bytes.size, NULL, NULL, &options, &stream,
                                          &call.error));
  pbw_stream_close(stream);
  discard(&call);
}

void fuzz(pbw_bytes input) {
  uint32_t choices = choices_of(input);
  pbw_schema* schema = load_kinds(take_part(&input, (pbw_bytes){"\0", 1}));
  if (!schema) return;
  const pbw_type* type;
  expect(pbw_schema_find_type(schema, "Kinds", 5, &type, NULL) == PBW_OK, "hints hide no type");
  if (!input.size) input = kinds_sample();
  read_through(type, input, choices);
  detect(schema, input);
  pbw_schema_release(schema);
}
