// pbwalk diff: the differences in content between two files.
#include <stdlib.h>

#include "tools/cli/cli.h"

static bool read_tolerance(const cli* self, const char* name, double* value) {
  const char* text = cli_value(self, name);
  if (!text) return true;
  char* end;
  *value = strtod(text, &end);  // The command never leaves the C locale.
  if (end != text && !*end && *value >= 0) return true;
  cli_misuse(self, "--%s takes a number such as 0.001 or 1e-6, not \"%s\"", name, text);
  return false;
}

static cli_exit compare(cli* self, const pbw_diff_options* options) {
  bool is_quiet = cli_flag(self, "quiet");
  if (is_quiet) cli_warn_if_given(self, "to", "beside --quiet");
  if (is_quiet) cli_warn_if_given(self, "full", "beside --quiet");
  if (is_quiet) cli_warn_if_given(self, "summary", "beside --quiet");
  cli_job job;
  if (!cli_job_begin(self, 0, &job)) return CLI_FAILURE;
  pbw_run_diff(&job.options, options, is_quiet, &job.report, &job.error);
  return cli_job_end(self, &job);
}

static cli_exit run(cli* self) {
  static const char* const kForms[] = {"text", "json", NULL};
  pbw_diff_options options = {.struct_size = sizeof options,
                              .limits = &self->limits,
                              .full = cli_flag(self, "full"),
                              .no_hints = self->no_hints,
                              .speller = cli_speller,
                              .summary = cli_flag(self, "summary")};
  int form = 0;
  if (!cli_choice(self, "to", kForms, &form) ||
      !read_tolerance(self, "tolerance", &options.tolerance) ||
      !read_tolerance(self, "relative-tolerance", &options.relative_tolerance)) {
    return CLI_FAILURE;
  }
  options.json = form == 1;
  const char** values = (const char**)calloc(self->setting_count + 1, sizeof *values);
  if (!values) return cli_fail("out of memory");
  options.keys = values;
  options.key_count = cli_values(self, "key", values);
  options.ignore = values + options.key_count;
  options.ignore_count = cli_values(self, "ignore", values + options.key_count);
  cli_exit result = compare(self, &options);
  free((void*)values);
  return result;
}

static const cli_option kOptions[] = {
    {"key", 'k', "FIELD", "Pair elements and records by this field, in any order"},
    {"ignore", 0, "PATH", "Leave out this path; a bare name, at any depth"},
    {"tolerance", 0, "X", "Floats are equal if |a - b| <= X + Y * max(|a|, |b|)"},
    {"relative-tolerance", 0, "Y", "See --tolerance; integers stay exact"},
    {"summary", 0, NULL, "First compare inputs, outputs, operator counts and weights"},
    {"full", 0, NULL, "List every difference of long lists, and whole values"},
    {"to", 0, "FORMAT", "text or json"},
    {"quiet", 'q', NULL, "Print nothing, and stop at the first difference"},
    {0},
};

const cli_command cli_command_diff = {
    .name = "diff",
    .operands = "A B",
    .summary = "Compare the content of two files",
    .description =
        "Examples:\n"
        "  pbwalk diff old.onnx new.onnx\n"
        "  pbwalk diff old.onnx new.onnx --tolerance 1e-6 --ignore doc_string\n"
        "  pbwalk diff graph.pb graph.pbtxt --key name --ignore '.node[].device'\n"
        "\n"
        "Prints a line for each difference, led by its path: in B for what was added,\n"
        "else in A. Formats, the order of maps and the way a tensor is stored do not\n"
        "count. Lists and records are aligned, so one insertion is one difference.\n"
        "--key and --ignore may be repeated. The exit status is 1 if the files differ.\n",
    .json_keys =
        "  An array of objects, each with path and one of these as its kind:\n"
        "    changed, added, removed\n"
        "               old, new; for unknown fields, number\n"
        "    elements   old_count, new_count, changed, added, removed, first,\n"
        "               non_finite (changes by infinity or NaN), max_difference (of the\n"
        "               others); for tensors, old_type and new_type\n"
        "    tensor     For values that cannot be compared one by one: old_type or\n"
        "               old_error, and new_type or new_error\n"
        "    bytes      old_count, new_count, changed, offset, old, new\n"
        "    file       offset; old_count and new_count of bytes, where the file exists\n"
        "    moved      moved, first\n"
        "    summary    old, new; or more, a count\n"
        "    more       changed, added, removed\n"
        "  An object also has file for a SavedModel's variables, and new_path if B has\n"
        "  the value at another index. Values are written as queries print them, so\n"
        "  well-known types have their fields. Unknown fields have the text old_preview\n"
        "  or new_preview instead, and without --full so do values of over 4 KiB.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS | CLI_OUTPUT_OPTION,
    .options = kOptions,
    .run = run,
};
