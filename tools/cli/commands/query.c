// pbwalk query: prints what an expression selects.
#include <string.h>
#include <unistd.h>

#include "tools/cli/expression.h"

static bool read_print_options(const cli* self, pbw_print_options* print) {
  bool joins = cli_flag(self, "join-output"), uses_tabs = cli_flag(self, "tab");
  *print = (pbw_print_options){.struct_size = sizeof *print,
                               .indent = uses_tabs           ? 1
                                         : self->to_terminal ? 2
                                                             : 0,
                               .use_tabs = uses_tabs,
                               .sort_keys = cli_flag(self, "sort-keys"),
                               .raw = joins || cli_flag(self, "raw-output"),
                               .no_newline = joins};
  static const cli_format kOthers[] = {CLI_TABLE_FORMATS, {"npy", PBW_FORMAT_NPY}, {0}};
  if (!cli_indent(self, &print->indent) || !cli_output_format(self, kOthers, &print->format))
    return false;
  if (!cli_flag(self, "compact-output")) return true;
  if (print->format && print->format != PBW_FORMAT_JSON && !cli_flag(self, "explain"))
    cli_warn_if_given(self, "compact-output", "since the results are not JSON");
  cli_warn_if_given(self, "indent", "beside --compact-output");
  cli_warn_if_given(self, "tab", "beside --compact-output");
  print->indent = 0;
  return true;
}

static void warn_of_printing(const cli* self) {
  static const char* const kNames[] = {
      "raw-output", "join-output", "compact-output", "indent",  "tab",       "sort-keys",
      "to",         "to-framing",  "to-envelope",    "columns", "raw-cells", NULL};
  for (const char* const* name = kNames; *name; name++)
    cli_warn_if_given(self, *name, "beside --explain");
}

// In jq, -s takes no value. Here it then takes the expression, and a file stands in its place.
static bool has_slurping_s(const cli* self) {
  if (self->schema_paths.count != 1 || cli_flag(self, "from-file")) return false;
  const char* schema = self->schema_paths.items[0];
  const char* expression = self->operands.items[0];
  bool is_schema = strcmp(schema, "-") == 0 || strncmp(schema, "git:", 4) == 0 ||
                   strstr(schema, ".proto") || access(schema, F_OK) == 0;
  return !is_schema && expression[strspn(expression, ".")] && access(expression, F_OK) == 0;
}

static cli_exit query(cli* self, cli_expression* expression) {
  if (has_slurping_s(self))
    return cli_misuse(self, "-s means --schema; for jq's -s, write --slurp");
  if (cli_flag(self, "explain")) warn_of_printing(self);
  pbw_query_options* options = &expression->options;
  options->slurp = cli_flag(self, "slurp");
  options->unwrap = cli_flag(self, "unwrap");
  options->null_input = cli_flag(self, "null-input");
  if (options->slurp) cli_warn_if_given(self, "null-input", "beside --slurp");
  pbw_print_options print;
  pbw_query_job querying = {sizeof querying,
                            expression->text,
                            options,
                            .print = &print,
                            .explain = cli_flag(self, "explain"),
                            .envelope = cli_value(self, "to-envelope"),
                            .columns = cli_value(self, "columns"),
                            .raw_cells = cli_flag(self, "raw-cells")};
  cli_job job;
  if (!read_print_options(self, &print) ||
      !cli_named(self, "to-framing", pbw_framing_name, &querying.framing) ||
      !cli_job_begin(self, 1, &job)) {
    return CLI_FAILURE;
  }
  // With no file to detect it in, a type's name means one of the built-in schemas.
  if (options->null_input && self->type_name && self->operands.count == 1 && !job.reading.schema &&
      !(job.reading.schema = cli_schema(self))) {
    return CLI_FAILURE;
  }
  job.reading.hint_count = job.reading.schema ? 0 : job.reading.hint_count;
  pbw_run_query(&job.options, &querying, &job.report, &job.error);
  cli_exit status = cli_expression_end_job(self, &job);
  if (job.report.halt_status) {
    self->has_halted = true;
    return (cli_exit)job.report.halt_status;
  }
  bool is_false = cli_flag(self, "exit-status") && !job.report.is_last_true;
  return status == CLI_SUCCESS && is_false ? CLI_NEGATIVE : status;
}

static cli_exit run(cli* self) {
  cli_expression expression;
  cli_exit status = cli_expression_read(self, &expression) ? query(self, &expression) : CLI_FAILURE;
  cli_expression_free(&expression);
  return status;
}

static const cli_option kOptions[] = {
    {"raw-output", 'r', NULL, "Print strings without quotes"},
    {"join-output", 0, NULL, "As -r, with no newline after each result"},
    {"compact-output", 'c', NULL, "One line a result, even on a terminal"},
    {"indent", 0, "N", "Indent by N spaces, even in a pipe"},
    {"tab", 0, NULL, "Indent by tabs"},
    {"sort-keys", 'S', NULL, "Print the keys of objects in order"},
    {"to", 0, "FORMAT", "{}; also csv, tsv or npy"},
    {"to-framing", 0, "FRAMING", "Frame binary results, as in convert"},
    {"to-envelope", 0, "KIND", "Around each binary result, as in convert"},
    CLI_TABLE_OPTIONS,
    CLI_SPLIT_OPTION,
    {"null-input", 'n', NULL, "Run once, on null; read messages with inputs"},
    {"explain", 0, NULL, "Print the plan instead of running it"},
    {"slurp", 0, NULL, "Run once, on an array of all messages"},
    {"unwrap", 0, NULL, "Print well-known types, such as Timestamp, as their JSON values"},
    {"exit-status", 'e', NULL, "Exit with 1 if the last result is false, null or missing"},
    CLI_EXPRESSION_OPTIONS,
    {0},
};

const cli_command cli_command_query = {
    .name = "query",
    .operands = "EXPR [FILE...]",
    .summary = "Print what a jq expression selects",
    .description =
        "Examples:\n"
        "  pbwalk query -r '.graph.node[].op_type' model.onnx\n"
        "  pbwalk query -s protos/ -t Order 'select(.cents > 1000) | {id}' order.binpb\n"
        "  pbwalk query -s protos/ --framing u32be --envelope confluent .id orders.kafka\n"
        "  pbwalk query -n 'reduce inputs as $record (0; . + 1)' train-*.tfrecord\n"
        "\n"
        "Runs the expression on each message, and reads only what it needs. The language\n"
        "is jq's, with values typed by the schema, and with find(TYPE), which(ONEOF),\n"
        "decode(TYPE), text, elements, stats, byte_size, type_name and unknown_fields.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
