// pbwalk edit: applies assignments and deletions, and keeps every other byte.
#include <string.h>

#include "tools/cli/expression.h"
#include "tools/cli/inputs.h"

static void remark(const pbw_stream* stream, const pbw_edit_report* report) {
  if (report->changed || report->dropped) return;
  const char* name = pbw_stream_name(stream);
  cli_warn("%s%sthe edit %s", name, *name ? ": " : "",
           report->matched ? "changed nothing" : "matched nothing, so nothing changed");
}

static cli_exit edit_stream(cli* self, pbw_stream* stream, const pbw_query* query) {
  bool is_in_place = cli_flag(self, "in-place");
  pbw_edit_options options = {
      .struct_size = sizeof options,
      .output_path = is_in_place ? pbw_stream_path(stream) : self->output_path,
      .warnings = self->warnings,
      .drop_comments = cli_flag(self, "drop-comments"),
      .has_limit = self->limit != UINT64_MAX,
      .limit = self->limit};
  pbw_error* error = NULL;
  pbw_output* replacement = NULL;
  if (is_in_place && pbw_output_open(options.output_path, &replacement, &error) != PBW_OK) {
    return cli_report(error);
  }
  bool is_binary = pbw_stream_format(stream) == PBW_FORMAT_BINARY ||
                   pbw_stream_framing(stream) > PBW_FRAMING_SINGLE ||
                   pbw_stream_compression(stream) != PBW_COMPRESSION_NONE;
  const pbw_sink* sink = is_in_place ? pbw_output_sink(replacement)
                         : is_binary ? cli_binary_output(self)
                                     : cli_output(self);
  if (!sink) return CLI_FAILURE;
  pbw_edit_report report = {0};
  pbw_status status = pbw_stream_edit(stream, query, &options, sink, &report, &error);
  if (status == PBW_OK) remark(stream, &report);
  if (status == PBW_OK && replacement && (report.changed || report.dropped)) {
    status = pbw_output_commit(replacement, &error);
  } else {
    pbw_output_discard(replacement);
  }
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

static cli_exit edit_file(cli* self, const cli_expression* expression, const char* path) {
  pbw_stream* stream = cli_open(self, path);
  if (!stream) return CLI_FAILURE;
  pbw_query* query;
  pbw_error* error = NULL;
  cli_exit status =
      cli_expression_compile(expression, pbw_stream_type(stream), &query, &error) == PBW_OK
          ? edit_stream(self, stream, query)
          : cli_report(error);
  pbw_query_release(query);
  pbw_stream_close(stream);
  return status;
}

static cli_exit edit_in_place(cli* self, const cli_expression* expression) {
  const cli_list* operands = &self->operands;
  if (self->output_path) return cli_misuse(self, "give -o or --in-place, not both");
  if (self->limit != UINT64_MAX) {
    return cli_misuse(self, "--limit with --in-place would cut the file short; use -o");
  }
  bool reads_standard_input = operands->count == 1;
  for (size_t i = 1; i < operands->count; i++) {
    reads_standard_input |= strcmp(operands->items[i], "-") == 0;
  }
  if (reads_standard_input) return cli_misuse(self, "--in-place needs a file");
  cli_exit status = CLI_SUCCESS;
  for (size_t i = 1; i < operands->count; i++) {
    if (edit_file(self, expression, operands->items[i]) != CLI_SUCCESS) status = CLI_FAILURE;
  }
  return status;
}

static cli_exit edit_to_output(cli* self, const cli_expression* expression) {
  if (!cli_flag(self, "output")) {
    return cli_misuse(self, "say where the result goes: -o FILE, -o - or --in-place");
  }
  if (self->operands.count > 2) {
    return cli_misuse(self, "-o takes the edit of one file; edit several with --in-place");
  }
  return edit_file(self, expression, self->operands.count == 2 ? self->operands.items[1] : "-");
}

static cli_exit run(cli* self) {
  cli_expression expression;
  cli_exit status = CLI_FAILURE;
  if (cli_expression_read(self, &expression)) {
    expression.options.is_edit = true;
    status = (cli_flag(self, "in-place") ? edit_in_place : edit_to_output)(self, &expression);
  }
  cli_expression_free(&expression);
  return status;
}

static const cli_option kOptions[] = {
    {"in-place", 'i', NULL, "Replace each file with its edit"},
    {"drop-comments", 0, NULL, "Rewrite a text file even though its comments are lost"},
    CLI_EXPRESSION_OPTIONS,
    {0},
};

const cli_command cli_command_edit = {
    .name = "edit",
    .operands = "EXPR FILE...",
    .summary = "Apply assignments and deletions, and keep every other byte",
    .description =
        "Applies =, |=, += and del(...), joined by |, to each message, and writes the\n"
        "input's format and framing to -o or, with --in-place, over the file. Values are\n"
        "checked against the schema. The output appears whole or not at all. In a stream,\n"
        "a record for which the expression gives nothing is dropped.\n"
        "\n"
        "Examples:\n"
        "  pbwalk edit '.graph.name = \"net\"' model.onnx -o renamed.onnx\n"
        "  pbwalk edit 'del(.. | .doc_string?)' model.onnx --in-place\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS | CLI_OUTPUT_OPTION,
    .options = kOptions,
    .run = run,
};
