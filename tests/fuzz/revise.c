// A Kinds message in JSON, YAML or the text format, edited where it stands. The edit comes before a
// line "%%", or else is one of a list.
// Checks: the edited text reads as the same edit on binary.
#include <stdio.h>
#include <string.h>

#include "tests/fuzz/laws.h"

static const char* const kEdits[] = {
    ".i32 = 7 | .name = \"a: \\\"b\\\"\\n\" | .bare_int = 0 | .real = 1e30",
    "del(.name, .child, .ints, .any)",
    "del(.list[0], .ints[-1], .names[0], .by_name.a)",
    ".list |= reverse | .ints |= sort | .names |= reverse",
    ".list += [{name: \"n\", ints: [1, 2], child: {}}] | .ints = [5] + .ints",
    ".list |= (reverse | map(.i32 = 1 | del(.name)))",
    ".by_name.z = {flag: true} | .by_number[\"2\"] = \"\" | .by_flag = {}",
    ".middle = {left: 1} | .group.i32 = 2 | .[\"[f.extra]\"] = 3",
    ".object.k = [1, {a: null}] | .values |= reverse + [\"no\"] | .span = \"2s\" | .boxed = 1",
    ".any = {\"@type\": \"x/f.Kinds\", i32: 1}",
    "{}",
};

static pbw_query* compile(pbw_bytes text) {
  pbw_query_options options = {.struct_size = sizeof options, .limits = &kLimits, .is_edit = true};
  pbw_query* query = NULL;
  outcome call = {0};
  succeeded(&call,
            pbw_query_compile(kinds_type(), text.data, text.size, &options, &query, &call.error));
  discard(&call);
  return query;
}

static const pbw_query* listed_edit(uint32_t choices) {
  static pbw_query* queries[2 * COUNT(kEdits)];
  size_t index = choices % COUNT(queries);
  if (!queries[index]) {
    char text[256];
    int size = snprintf(text, sizeof text, "%s |= (%s)", index % 2 ? "." : "find(\"f.Kinds\")",
                        kEdits[index / 2]);
    queries[index] = compile((pbw_bytes){text, (size_t)size});
    expect(queries[index], "each edit compiles");
  }
  return queries[index];
}

static outcome edit_text(pbw_format format, pbw_bytes text, const pbw_query* query,
                         bool ignores_unknown, pbw_edit_options options) {
  pbw_stream_options reading = {.struct_size = sizeof reading,
                                .type = kinds_type(),
                                .limits = &kLimits,
                                .format = format,
                                .framing = PBW_FRAMING_SINGLE,
                                .compression = PBW_COMPRESSION_NONE,
                                .ignore_unknown = ignores_unknown};
  options.struct_size = sizeof options;
  outcome out = {0};
  pbw_stream* stream;
  if (succeeded(&out, pbw_stream_open_memory(text.data, text.size, NULL, NULL, &reading, &stream,
                                             &out.error)))
    succeeded(&out, pbw_stream_edit(stream, query, &options, SINK(out), NULL, &out.error));
  pbw_stream_close(stream);
  return out;
}

// The same for equal messages, whatever the order of the fields inside an Any.
static outcome spell(const pbw_message* message, pbw_format format) {
  enum { kReadable = 64 };
  return write_message(message, format == PBW_FORMAT_TEXT ? format : PBW_FORMAT_JSON, kReadable,
                       NULL);
}

static void check_result(pbw_format format, const outcome* edited, const pbw_message* wanted,
                         bool keeps_unknown) {
  outcome read = {0}, expected = spell(wanted, format);
  pbw_message* back = parse_written(kinds_type(), format, text_of(edited), keeps_unknown, &read);
  if (back) {
    outcome actual = spell(back, format);
    // An Any with unknown fields is spelt as its bytes, whose order only a diff sees through.
    pbw_diff_options options = {
        .struct_size = sizeof options, .limits = &kLimits, .no_hints = true};
    uint64_t count = 0;
    if (!succeeded(&read,
                   pbw_message_diff(back, wanted, &options, SINK(read), &count, &read.error)) ||
        count)
      expect_same(&actual, &expected, "an edit of text reads as the same edit on binary");
    discard(&actual);
  } else if (!gave_up(&read) && !expected.error) {
    broken("an edit of text can be read", edited, &read);
  }
  pbw_message_release(back);
  discard(&read);
  discard(&expected);
}

static bool has_lone_return(pbw_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n')) return true;
  }
  return false;
}

static void check_edit(pbw_format format, pbw_bytes text, const pbw_query* query,
                       uint32_t choices) {
  bool ignores_unknown = choices >> 8 & 1, keeps_unknown = ignores_unknown && choices >> 9 & 1;
  outcome call = {0};
  pbw_message* before = parse_written(kinds_type(), format, text, ignores_unknown, &call);
  pbw_message* wanted = NULL;
  pbw_edit_report report = {0};
  if (before && succeeded(&call, pbw_message_edit(before, query, &wanted, &report, &call.error)) &&
      wanted) {
    pbw_edit_options options = {.keep_unknown = keeps_unknown};
    outcome edited = edit_text(format, text, query, ignores_unknown, options);
    if (!edited.error) {
      check_result(format, &edited, wanted, keeps_unknown || !report.changed);
    } else if (!gave_up(&edited) && format != PBW_FORMAT_YAML && !keeps_unknown &&
               !has_lone_return(text)) {
      outcome anew = edit_text(format, text, query, ignores_unknown,
                               (pbw_edit_options){.drop_comments = true});
      if (!anew.error)
        broken("what can be printed anew can be edited in its place", &edited, &anew);
      discard(&anew);
    }
    options.diff = true;
    outcome diff = edit_text(format, text, query, ignores_unknown, options);
    expect(gave_up(&diff) || gave_up(&edited) || !diff.error == !edited.error,
           "a diff fails as the edit does");
    discard(&diff);
    discard(&edited);
  }
  pbw_message_release(before);
  pbw_message_release(wanted);
  discard(&call);
}

void fuzz(pbw_bytes input) {
  uint32_t choices = choices_of(input);
  pbw_bytes text = take_part(&input, (pbw_bytes){"\n%%\n", 4});
  // The clock would give another answer each time.
  pbw_query* own = input.size && !memmem(text.data, text.size, "now", 3) ? compile(text) : NULL;
  if (input.size) text = input;
  static const pbw_format kFormats[] = {PBW_FORMAT_TEXT, PBW_FORMAT_JSON, PBW_FORMAT_YAML};
  for (size_t i = 0; i < COUNT(kFormats); i++)
    check_edit(kFormats[i], text, own ? own : listed_edit(choices), choices);
  pbw_query_release(own);
}
