// A query or an edit of a Kinds message. After a NUL may follow the message, in place of the
// sample.
// Checks: lazy against tree, spliced edit against tree edit.
#include <string.h>

#include "tests/fuzz/laws.h"

static pbw_query_options options_of(uint32_t choices, const pbw_limits* limits) {
  bool is_edit = choices & 1;
  static const pbw_argument kArguments[] = {{"s", "text", 4, false},
                                            {"j", "[1,{\"a\":null}]", 14, true}};
  return (pbw_query_options){.struct_size = sizeof(pbw_query_options),
                             .arguments = kArguments,
                             .argument_count = COUNT(kArguments),
                             .limits = limits,
                             .no_hints = (choices & 24) == 24,
                             .is_edit = is_edit,
                             .unset_as_default = (choices >> 7 & 3) == 3,
                             .unwrap = !is_edit && (choices >> 9 & 3) == 3};
}

static pbw_query* compile(pbw_bytes text, uint32_t choices) {
  bool is_typed = choices & 6;
  pbw_query_options options = options_of(choices, &kLimits);
  outcome call = {0};
  pbw_query* query = NULL;
  succeeded(&call, pbw_query_compile(is_typed ? kinds_type() : NULL, text.data, text.size, &options,
                                     &query, &call.error));
  discard(&call);
  return query;
}

static outcome run(const pbw_query* query, const pbw_message* message, pbw_format format) {
  pbw_print_options options = {.struct_size = sizeof options, .format = format};
  outcome out = {0};
  pbw_results* results = NULL;
  if (succeeded(&out, pbw_results_new(query, &results, &out.error)) &&
      succeeded(&out, pbw_results_start(results, message, &out.error))) {
    succeeded(&out, pbw_results_print_all(results, &options, SINK(out), &out.error));
  }
  pbw_results_free(results);
  return out;
}

static void compare(outcome a, outcome b, const char* promise) {
  expect_same(&a, &b, promise);
  discard(&a);
  discard(&b);
}

// The word, and not the middle of "unknown_fields".
static bool reads_clock(pbw_bytes text) {
  for (size_t i = 0; i + 3 <= text.size; i++) {
    if (memcmp(text.data + i, "now", 3) == 0 && (!i || text.data[i - 1] != 'k')) return true;
  }
  return false;
}

// On a stream of the message, an empty one, and the message again. The error counts as output.
static outcome run_on_stream(pbw_bytes text, pbw_bytes message, uint32_t choices,
                             const pbw_limits* limits) {
  outcome records = {0}, out = {0};
  for (size_t i = 0; i < 3; i++) {
    succeeded(&records, pbw_write_record(PBW_FRAMING_DELIMITED, message.data,
                                         i == 1 ? 0 : message.size, SINK(records), &records.error));
  }
  pbw_stream_options reading = {.struct_size = sizeof reading,
                                .type = kinds_type(),
                                .format = PBW_FORMAT_BINARY,
                                .framing = PBW_FRAMING_DELIMITED};
  pbw_query_options options = options_of(choices, limits);
  pbw_run_options running = {.struct_size = sizeof running, .sink = *SINK(out)};
  if (succeeded(&out, pbw_stream_open_memory(records.text.data, records.text.size, NULL, NULL,
                                             &reading, &running.stream, &out.error))) {
    pbw_query_job querying = {sizeof querying, text, .options = &options};
    pbw_edit_job editing = {sizeof editing, text, .options = &options};
    succeeded(&out, options.is_edit ? pbw_run_edit(&running, &editing, NULL, &out.error)
                                    : pbw_run_query(&running, &querying, NULL, &out.error));
  }
  pbw_stream_close(running.stream);
  discard(&records);
  return out;
}

// The tight limits rule out a plan. What ends within them is safe to run under wide ones.
static void check_plan(pbw_bytes text, pbw_bytes message, uint32_t choices) {
  pbw_limits wide = kLimits;
  wide.max_steps = 1 << 30;
  wide.max_memory = 64 << 20;
  outcome unplanned = run_on_stream(text, message, choices, &kLimits), planned = {0};
  if (!gave_up(&unplanned)) {
    planned = run_on_stream(text, message, choices, &wide);
    const char* promise = "a plan changes no result and no error";
    if (planned.status != unplanned.status || planned.text.size != unplanned.text.size ||
        (planned.text.size &&
         memcmp(planned.text.data, unplanned.text.data, planned.text.size) != 0) ||
        (planned.error &&
         strcmp(pbw_error_text(planned.error), pbw_error_text(unplanned.error)) != 0)) {
      broken(promise, &planned, &unplanned);
    }
  }
  discard(&unplanned);
  discard(&planned);
}

void fuzz(pbw_bytes input) {
  uint32_t choices = choices_of(input);
  pbw_bytes text = take_part(&input, (pbw_bytes){"\0", 1});
  if (input.size) check_splice(input, choices);
  pbw_query* query = compile(text, choices);
  if (!query) return;
  if (!input.size) input = kinds_sample();
  if (!reads_clock(text)) check_plan(text, input, choices);
  outcome parsed = {0};
  pbw_message* lazy = parse_binary(kinds_type(), input, PBW_PARSE_LAZY, &parsed);
  pbw_message* tree = parse_binary(kinds_type(), input, PBW_PARSE_TREE, &parsed);
  pbw_format format = choices >> 5 & 3 ? PBW_FORMAT_JSON : PBW_FORMAT_TEXT;
  outcome out = run(query, lazy, format);
  // A tree does not remember how large its bytes were.
  if (tree && !memmem(text.data, text.size, "byte_size", 9) && !reads_clock(text)) {
    compare(out, run(query, tree, format), "a query gives the same on both backends");
    compare(edit_message(lazy, query), edit_message(tree, query),
            "an edit gives the same on both backends");
  } else {
    discard(&out);
  }
  pbw_message_release(lazy);
  pbw_message_release(tree);
  pbw_query_release(query);
  discard(&parsed);
}
