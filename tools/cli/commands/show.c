// pbwalk show: whole messages, for reading.
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  struct winsize terminal;
  uint64_t width =
      self->to_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
  cli_job job;
  if (!cli_count(self, "width", &width) || !cli_job_begin(self, 0, &job)) return CLI_FAILURE;
  pbw_show_options options = {.struct_size = sizeof options,
                              .width = width < UINT32_MAX ? (uint32_t)width : UINT32_MAX,
                              .full = cli_flag(self, "full"),
                              .no_hints = self->no_hints,
                              .salvage = cli_flag(self, "salvage"),
                              .speller = cli_speller};
  pbw_run_show(&job.options, &options, &job.report, &job.error);
  return cli_job_end(self, &job);
}

static const cli_option kOptions[] = {
    {"full", 0, NULL, "Shorten no list, string or tensor"},
    {"salvage", 0, NULL, "Show what can be read of a damaged file"},
    {"width", 0, "N", "Columns in a line (the terminal's, or 100)"},
    {0},
};

const cli_command cli_command_show = {
    .name = "show",
    .operands = "[FILE...]",
    .summary = "Print whole messages for reading",
    .description =
        "Examples:\n"
        "  pbwalk show model.onnx\n"
        "  pbwalk show --limit 1 train.tfrecord\n"
        "  pbwalk show --salvage half-downloaded.onnx\n"
        "\n"
        "Prints every field, with enums by name, tensors decoded, long values shortened\n"
        "and unknown fields marked. With --salvage, each damaged place is marked with\n"
        "\"!!\", and the exit status is 1 if there is one. For text that a program can\n"
        "read back, use convert.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
