// pbwalk summary: what a file is, on one screen.
#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  int as_json = 0;
  cli_job job;
  if (!cli_choice(self, "to", (const char*[]){"text", "json", NULL}, &as_json) ||
      !cli_job_begin(self, 0, &job)) {
    return CLI_FAILURE;
  }
  if (as_json) cli_warn_if_given(self, "full", "on JSON, which is always whole");
  pbw_summary_job summary = {sizeof summary,
                             as_json,
                             cli_flag(self, "full"),
                             cli_speller,
                             .total = cli_flag(self, "total"),
                             .stats = cli_flag(self, "stats")};
  pbw_run_summary(&job.options, &summary, &job.report, &job.error);
  return cli_job_end(self, &job);
}

const cli_command cli_command_summary = {
    .name = "summary",
    .operands = "[FILE...]",
    .summary = "Say on one screen what a file is",
    .description =
        "Examples:\n"
        "  pbwalk summary model.onnx\n"
        "  pbwalk summary saved_model/ train.tfrecord.gz\n"
        "  pbwalk summary --total train-*.tfrecord\n"
        "\n"
        "For a model: its producer, inputs, outputs, operators and largest tensors. For\n"
        "records: how many there are and what they hold. Hints define each type's summary\n"
        "as a query; any other type gets one that lists its fields.\n",
    .json_keys =
        "  An object for each file; with several, it has file and message_type.\n"
        "  Its facts have:\n"
        "    inputs, outputs  {name, type, shape}, also in each of signatures. A\n"
        "                     dimension is a number, a name or null.\n"
        "    ir_version, opsets, functions\n"
        "                     What an ONNX model declares\n"
        "    nodes, parameters, training_parameters, constants\n"
        "                     Counts\n"
        "    operators        A count for each operator\n"
        "    weight_bytes     A count for each type, which includes constants\n"
        "    weights          {name, type, shape, elements, bytes}\n"
        "    records; features, tags or fields\n"
        "                     For streams and other types: how often each occurs\n"
        "  Each of its columns has:\n"
        "    name, type, nan, missing (the rows where it is null)\n"
        "    min, max         Of numbers, times, and strings of up to 64 bytes\n"
        "    min_size, max_size      Of strings and bytes\n"
        "    min_length, max_length  Of lists and maps\n"
        "    distinct         A count; approximate takes its place if there are too many\n"
        "    commonest        Up to 10 of {value, count}; not for lists of several\n"
        "                     floats. A value of over 64 bytes is cut, and has its size.\n"
        "                     A count that comes with at_most is a lower bound.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options =
        (const cli_option[]){
            {"full", 0, NULL, "List every row, not 12, and shorten no text"},
            {"stats", 0, NULL, "Add the statistics of each tensor"},
            {"total", 0, NULL, "One summary of all the files, which must hold one type"},
            {"to", 0, "FORMAT", "text (the default) or json"},
            {0}},
    .run = run,
};
