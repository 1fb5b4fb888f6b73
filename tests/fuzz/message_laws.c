#include <string.h>

#include "tests/fuzz/laws.h"

pbw_message* parse_binary(const pbw_type* type, pbw_bytes bytes, pbw_parse_mode mode,
                          outcome* result) {
  pbw_parse_options options = {
      .struct_size = sizeof options, .mode = mode, .partial = true, .limits = &kLimits};
  pbw_message* message = NULL;
  succeeded(result,
            pbw_message_parse(type, bytes.data, bytes.size, &options, &message, &result->error));
  return message;
}

pbw_message* parse_written(const pbw_type* type, pbw_format format, pbw_bytes text,
                           bool ignore_unknown, outcome* result) {
  if (format == PBW_FORMAT_BINARY) return parse_binary(type, text, PBW_PARSE_CHECKED, result);
  pbw_text_parse_options options = {sizeof options, "input", &kLimits, ignore_unknown,
                                    .partial = true};
  pbw_message* message = NULL;
  succeeded(result, (format == PBW_FORMAT_JSON   ? pbw_message_parse_json
                     : format == PBW_FORMAT_YAML ? pbw_message_parse_yaml
                                                 : pbw_message_parse_text)(
                        type, text.data, text.size, &options, &message, &result->error));
  return message;
}

outcome write_message(const pbw_message* message, pbw_format format, uint32_t choices,
                      pbw_losses* losses) {
  outcome out = {0};
  if (format == PBW_FORMAT_JSON || format == PBW_FORMAT_YAML) {
    pbw_json_write_options options = {.struct_size = sizeof options,
                                      .indent = choices & 1,
                                      .schema_names = choices & 2,
                                      .defaults = (choices & 12) == 12,
                                      .enums_as_numbers = choices & 16,
                                      .losses = losses};
    succeeded(&out, (format == PBW_FORMAT_JSON ? pbw_message_write_json : pbw_message_write_yaml)(
                        message, &options, SINK(out), &out.error));
  } else if (format == PBW_FORMAT_TEXT) {
    pbw_text_write_options options = {
        .struct_size = sizeof options, .losses = losses, .readable = choices & 64};
    succeeded(&out, pbw_message_write_text(message, &options, SINK(out), &out.error));
  } else {
    pbw_serialize_options options = {sizeof options, .partial = true, .deterministic = true};
    succeeded(&out, pbw_message_serialize(message, &options, SINK(out), &out.error));
  }
  return out;
}

// Printed forms are compared, since no text keeps the payload of a NaN.
static void check_reads_back(const pbw_type* type, pbw_format format, uint32_t choices,
                             const outcome* printed) {
  outcome read = {0};
  pbw_message* back = parse_written(type, format, text_of(printed), false, &read);
  if (!back && !gave_up(&read)) broken("what was printed can be read", printed, &read);
  if (back) {
    outcome again = write_message(back, format, choices, NULL);
    expect_same(printed, &again, "what was printed reads back the same");
    discard(&again);
  }
  pbw_message_release(back);
  discard(&read);
}

static void check_format(const pbw_message* lazy, const pbw_message* tree, pbw_format format,
                         uint32_t choices) {
  pbw_losses losses = {0};
  bool is_like_json = format == PBW_FORMAT_JSON || format == PBW_FORMAT_YAML;
  outcome a = write_message(lazy, format, choices, &losses);
  outcome b = write_message(tree, format, choices, NULL);
  expect_same(&a, &b, "both backends print the same");
  if (!a.error) {
    // JSON leaves its losses out. Text shows them, in a form that may be refused.
    if (is_like_json || !losses.count) {
      check_reads_back(pbw_message_type(lazy), format, choices, &a);
    }
  } else if (!is_like_json && !gave_up(&a)) {
    broken("a valid message can be written", &a, NULL);
  }
  discard(&a);
  discard(&b);
}

static void check_alike(const pbw_message* lazy, const pbw_message* tree, uint32_t choices) {
  outcome call = {0};
  bool equal;
  if (expect_success(&call, pbw_message_equals(lazy, tree, &equal, &call.error), "equals works")) {
    expect(equal, "a message equals its tree");
  }
  discard(&call);
  uint64_t a, b;
  if (expect_success(&call, pbw_message_hash(lazy, &a, &call.error), "hash works") &&
      expect_success(&call, pbw_message_hash(tree, &b, &call.error), "hash works on a tree")) {
    expect(a == b, "both backends hash the same");
  }
  discard(&call);
  pbw_diff_options options = {
      .struct_size = sizeof options, .limits = &kLimits, .no_hints = choices & 32};
  uint64_t count;
  if (expect_success(&call, pbw_message_diff(lazy, tree, &options, SINK(call), &count, &call.error),
                     "valid messages can be compared") &&
      count) {
    broken("a message does not differ from its tree", &call, NULL);
  }
  discard(&call);
}

void check_bytes(const pbw_type* type, pbw_bytes bytes, uint32_t choices) {
  outcome checked = {0}, decoded = {0};
  pbw_message* lazy = parse_binary(type, bytes, PBW_PARSE_CHECKED, &checked);
  pbw_message* tree = parse_binary(type, bytes, PBW_PARSE_TREE, &decoded);
  expect_same(&checked, &decoded, "both backends accept the same bytes");
  if (lazy && tree) {
    check_format(lazy, tree, PBW_FORMAT_BINARY, choices);
    check_format(lazy, tree, PBW_FORMAT_TEXT, choices);
    check_format(lazy, tree, PBW_FORMAT_JSON, choices);
    check_format(lazy, tree, PBW_FORMAT_YAML, choices);
    check_alike(lazy, tree, choices);
  }
  pbw_message_release(lazy);
  pbw_message_release(tree);
  discard(&checked);
  discard(&decoded);
}

void check_reader(pbw_format format, pbw_bytes text) {
  uint32_t choices = choices_of(text);
  outcome read = {0};
  pbw_message* message = parse_written(kinds_type(), format, text, choices >> 8 & 1, &read);
  if (message) {
    pbw_serialize_options options = {.struct_size = sizeof options, .partial = true};
    if (expect_success(&read, pbw_message_serialize(message, &options, SINK(read), &read.error),
                       "a reader gives a valid message")) {
      check_bytes(kinds_type(), text_of(&read), choices);
    }
  } else if (!gave_up(&read) && !pbw_error_line(read.error) &&
             !strstr(pbw_error_message(read.error), "save it as UTF-8")) {
    broken("a fault in text has a position", &read, NULL);
  }
  pbw_message_release(message);
  discard(&read);
}

// ---- Inspecting ----

static void read_tensor(const pbw_message* message, size_t capacity) {
  outcome call = {0};
  pbw_tensor* tensor;
  if (succeeded(&call, pbw_tensor_open(message, &tensor, &call.error))) {
    pbw_bytes elements[8];  // No element is wider.
    uint64_t total = 0;
    size_t count = capacity;
    while (count == capacity &&
           succeeded(&call, pbw_tensor_read(tensor, elements, capacity, &count, &call.error))) {
      total += count;
    }
    expect(call.error || total == pbw_tensor_count(tensor), "a tensor has what its shape says");
    pbw_tensor_free(tensor);
  }
  discard(&call);
}

static void read_tensors(const pbw_message* message, const char* list, size_t capacity) {
  pbw_iterator* iterator;
  if (pbw_message_iterate(message, list, &iterator, NULL) != PBW_OK) return;
  for (pbw_value value; pbw_iterator_next(iterator, NULL, &value, NULL) == PBW_OK;) {
    read_tensor(value.message, capacity);
    pbw_message_release(value.message);
  }
  pbw_iterator_free(iterator);
}

void inspect_message(const pbw_message* message, uint32_t choices) {
  outcome call = {0};
  pbw_show_options show = {.struct_size = sizeof show,
                           .width = choices & 64 ? 20 : 0,
                           .full = choices & 128,
                           .salvage = choices & 256};
  succeeded(&call, pbw_message_show(message, &show, SINK(call), NULL, &call.error));
  expect_printable(&call, "show writes no control characters");
  discard(&call);

  pbw_measure_options measure = {.struct_size = sizeof measure, .limits = &kLimits};
  pbw_sizes* sizes;
  if (succeeded(&call, pbw_message_measure(message, &measure, &sizes, &call.error))) {
    pbw_sizes_write_options write = {.struct_size = sizeof write, .form = (choices >> 9) % 3};
    expect_success(&call, pbw_sizes_write(sizes, &write, SINK(call), &call.error), "sizes print");
    expect_printable(&call, "size writes no control characters");
    pbw_sizes_free(sizes);
  }
  discard(&call);

  size_t capacity = 1 + (choices >> 12) % 8;
  read_tensor(message, capacity);
  read_tensors(message, "grids", capacity);
  read_tensors(message, "sparse", capacity);
}
