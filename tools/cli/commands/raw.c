// pbwalk raw: wire bytes without a schema.
#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  if (self->operands.count > 1) return cli_misuse(self, "raw takes one file");
  if (self->type_name || self->from == PBW_FORMAT_JSON || self->from == PBW_FORMAT_TEXT ||
      self->from == PBW_FORMAT_YAML) {
    return cli_misuse(self, "raw reads binary with no type; for one, use \"convert --to text\"");
  }
  cli_job job;
  if (!cli_job_begin(self, 0, &job)) return CLI_FAILURE;
  pbw_run_raw(&job.options, &job.report, &job.error);
  return cli_job_end(self, &job);
}

const cli_command cli_command_raw = {
    .name = "raw",
    .operands = "[FILE]",
    .summary = "Print binary data by field number, with no schema",
    .description =
        "Examples:\n"
        "  pbwalk raw unknown.bin\n"
        "  pbwalk raw --limit 1 train.tfrecord\n"
        "\n"
        "Prints what `protoc --decode_raw` prints. Bytes that happen to parse as a message\n"
        "are shown as one. Each record of a stream follows a line with its number.\n",
    .shared_options = CLI_INPUT_OPTIONS | CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"from", 0, "FORMAT", "binary (the default), hex or base64"},
            {"type", 't', "NAME", NULL},
            {"ignore-unknown", 0, NULL, NULL},
            {0},
        },
    .run = run,
};
