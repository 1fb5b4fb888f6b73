// pbwalk edit: applies assignments and deletions, and keeps every other byte.
#include <string.h>

#include "tools/cli/expression.h"

static cli_exit edit(cli* self, const cli_expression* expression) {
  bool is_in_place = cli_flag(self, "in-place");
  if (is_in_place && cli_flag(self, "output"))
    return cli_misuse(self, "give -o or --in-place, not both");
  bool is_diff = cli_flag(self, "diff");
  const char* output = cli_value(self, "output");
  if (is_diff && output && strcmp(output, "-") != 0)
    return cli_misuse(self, "--diff prints the change and writes no file; leave out -o");
  if (!is_in_place && !is_diff && !output)
    return cli_misuse(self, "say where the result goes: -o FILE, -o - or --in-place");
  cli_job job;
  if (!cli_job_begin(self, 1, &job)) return CLI_FAILURE;
  pbw_edit_job editing = {.struct_size = sizeof editing,
                          .text = expression->text,
                          .options = &expression->options,
                          .in_place = is_in_place,
                          .drop_comments = cli_flag(self, "drop-comments"),
                          .keep_unknown = cli_flag(self, "keep-unknown"),
                          .diff = is_diff,
                          .no_rules = cli_flag(self, "no-rules"),
                          .full = cli_flag(self, "full")};
  if (editing.no_rules) cli_warn_if_given(self, "full", "beside --no-rules");
  pbw_run_edit(&job.options, &editing, &job.report, &job.error);
  return cli_expression_end_job(self, &job);
}

static cli_exit run(cli* self) {
  cli_expression expression;
  cli_exit status = cli_expression_read(self, &expression) ? edit(self, &expression) : CLI_FAILURE;
  cli_expression_free(&expression);
  return status;
}

static const cli_option kOptions[] = {
    {"in-place", 'i', NULL, "Replace each file with its edit"},
    {"diff", 0, NULL, "Print the change as a unified diff, and write nothing"},
    {"keep-unknown", 0, NULL, "Leave in place the keys that the schema lacks"},
    {"drop-comments", 0, NULL, "Print a text, JSON or YAML file anew"},
    {"no-rules", 0, NULL, "Do not look for what the edit has broken"},
    {"full", 0, NULL, "Warn of all that the edit has broken, not the first 20"},
    CLI_EXPRESSION_OPTIONS,
    {0},
};

const cli_command cli_command_edit = {
    .name = "edit",
    .operands = "EXPR FILE...",
    .summary = "Apply assignments and deletions, and keep every other byte",
    .description =
        "Examples:\n"
        "  pbwalk edit '.graph.name = \"net\"' model.onnx -o renamed.onnx\n"
        "  pbwalk edit 'del(.. | .doc_string?)' model.onnx --in-place\n"
        "  pbwalk edit '.max_batch_size = 16' config.pbtxt --no-schema --diff\n"
        "\n"
        "Applies =, |=, += and del(...) to each message, and writes the input's format\n"
        "to -o or, with --in-place, over the file. Values are checked against the schema.\n"
        "A record for which the expression gives nothing is dropped, and counted. Text,\n"
        "JSON and YAML keep their comments and layout.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
