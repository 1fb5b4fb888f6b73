// pbwalk infer: a .proto file for messages that came without one.
#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  if (self->type_name) return cli_misuse(self, "infer makes up its own types; leave out --type");
  cli_warn_if_given(self, "ignore-unknown", "since an inferred schema has every field");
  self->ignore_unknown = false;
  cli_job job;
  if (!cli_job_begin(self, 0, &job)) return CLI_FAILURE;
  pbw_run_infer(&job.options, &job.report, &job.error);
  return cli_job_end(self, &job);
}

const cli_command cli_command_infer = {
    .name = "infer",
    .operands = "[FILE...]",
    .summary = "Write a .proto file for messages that have no schema",
    .description =
        "Examples:\n"
        "  pbwalk infer unknown.bin -o guess.proto\n"
        "  pbwalk infer --framing grpc call-*.bin\n"
        "\n"
        "Weighs every occurrence of each field in all the messages. The root is Root, and\n"
        "field 7 is f7. What is in doubt stays bytes, so the schema loses nothing. Other\n"
        "commands do the same on the fly with --no-schema.\n",
    .shared_options = CLI_INPUT_OPTIONS | CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"from", 0, "FORMAT", "binary, text, hex or base64; default: detect"},
            {"type", 't', "NAME", NULL},
            {"ignore-unknown", 0, NULL, NULL},
            {0},
        },
    .run = run,
};
