// A Kinds message in binary.
// Checks: lazy against tree, print against parse, spliced edit against tree edit.
#include <string.h>

#include "tests/fuzz/laws.h"

static void check_validation(const pbw_message* lazy, pbw_bytes input) {
  outcome parsed = {0}, checked = {0};
  pbw_parse_options options = {.struct_size = sizeof options, .limits = &kLimits};
  pbw_message* message = NULL;
  succeeded(&parsed, pbw_message_parse(kinds_type(), input.data, input.size, &options, &message,
                                       &parsed.error));
  succeeded(&checked, pbw_message_check(lazy, &(pbw_check_report){0}, &checked.error));
  const char* path = checked.error ? pbw_error_path(checked.error) : "";
  bool is_in_tensor = strstr(path, ".grids") || strstr(path, ".sparse");
  if (parsed.error || !is_in_tensor) {
    expect_same(&parsed, &checked, "check accepts what parsing accepts, but for misshapen tensors");
  }
  pbw_message_release(message);
  discard(&parsed);
  discard(&checked);
}

// Against the sample, so that there are differences to align and print.
static void diff_with_sample(const pbw_message* message, uint32_t choices) {
  outcome call = {0};
  pbw_message* sample = parse_binary(kinds_type(), kinds_sample(), PBW_PARSE_LAZY, &call);
  pbw_diff_options options = {
      .struct_size = sizeof options, .limits = &kLimits, .json = choices & 1, .full = choices & 2};
  uint64_t count;
  succeeded(&call, pbw_message_diff(sample, message, &options, SINK(call), &count, &call.error));
  expect_printable(&call, "diff writes no control characters");
  pbw_message_release(sample);
  discard(&call);
}

void fuzz(pbw_bytes input) {
  uint32_t choices = choices_of(input);
  check_bytes(kinds_type(), input, choices);
  check_splice(input, choices);

  // These read bytes that nothing has validated.
  outcome call = {0};
  pbw_message* lazy = parse_binary(kinds_type(), input, PBW_PARSE_LAZY, &call);
  expect(lazy, "a lazy parse reads nothing");
  check_validation(lazy, input);
  inspect_message(lazy, choices);
  if (choices >> 16 & 1) diff_with_sample(lazy, choices);
  call = write_message(lazy, choices >> 17 & 1 ? PBW_FORMAT_JSON : PBW_FORMAT_TEXT, choices, NULL);
  discard(&call);
  pbw_message_release(lazy);

  pbw_raw_options raw = {.struct_size = sizeof raw, .limits = &kLimits};
  succeeded(&call, pbw_bytes_write_raw(input.data, input.size, &raw, SINK(call), &call.error));
  expect_printable(&call, "raw writes no control characters");
  discard(&call);
}
