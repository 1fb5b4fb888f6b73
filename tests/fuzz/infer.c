// Messages without a schema, in binary or in text.
// Checks: what is inferred loads, and reads the input with no unknown field but those that it
// warned of.
#include "tests/fuzz/harness.h"

static void note_warning(void* has_warned, const pbw_error* warning) {
  kWarnings.report(kWarnings.context, warning);
  *(bool*)has_warned = true;
}

static void check(pbw_bytes input, pbw_format format) {
  bool has_warned = false;
  pbw_stream_options options = {.struct_size = sizeof options,
                                .limits = &kLimits,
                                .warnings = {note_warning, &has_warned},
                                .format = format,
                                .framing = PBW_FRAMING_SINGLE,
                                .no_schema = true};
  outcome result = {0};
  pbw_stream* stream;
  if (succeeded(&result, pbw_stream_open_memory(input.data, input.size, NULL, NULL, &options,
                                                &stream, &result.error))) {
    pbw_check_report report = {0};
    if (succeeded(&result, pbw_stream_check(stream, 1, &kWarnings, &report, &result.error)) &&
        format == PBW_FORMAT_BINARY) {
      expect(!report.faults && !report.not_text.count, "the inferred schema reads its data");
      expect(has_warned || !report.unknown.count, "an unknown field is warned of");
    }
    pbw_stream_close(stream);
  } else {
    expect(!result.error || pbw_error_status(result.error) != PBW_ERROR_SCHEMA,
           "the inferred schema loads");
  }
  discard(&result);
}

void fuzz(pbw_bytes input) {
  check(input, PBW_FORMAT_BINARY);
  check(input, PBW_FORMAT_TEXT);
}
