// pbwalk size: where a file's bytes are.
#include <string.h>

#include "tools/cli/cli.h"

static bool read_positive(const cli* self, const char* name, uint32_t* value) {
  uint64_t number = *value;
  if (!cli_positive(self, name, &number)) return false;
  *value = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
  return true;
}

// Commits or discards the picture, which may be NULL.
static cli_exit measure(cli* self, const pbw_measure_options* measuring,
                        const pbw_sizes_write_options* writing, pbw_output* picture) {
  cli_job job;
  if (!cli_job_begin(self, 0, &job)) {
    pbw_output_discard(picture);
    return CLI_FAILURE;
  }
  job.options.output = self->output;
  pbw_sizes* sizes;
  pbw_sizes_write_options drawing = {sizeof drawing, PBW_SIZES_SVG, .depth = writing->depth};
  if (pbw_run_size(&job.options, measuring, &sizes, &job.error) == PBW_OK && picture &&
      pbw_sizes_write(sizes, &drawing, pbw_output_sink(picture), &job.error) == PBW_OK) {
    pbw_output_commit(picture, &job.error);
  } else {
    pbw_output_discard(picture);
  }
  if (!job.error) pbw_sizes_write(sizes, writing, cli_output(self), &job.error);
  pbw_sizes_free(sizes);
  return cli_job_end(self, &job);
}

static cli_exit run(cli* self) {
  static const char* const kForms[] = {"text", "json", NULL};
  pbw_measure_options measuring = {
      .struct_size = sizeof measuring, .limits = &self->limits, .no_hints = self->no_hints};
  pbw_sizes_write_options writing = {.struct_size = sizeof writing, .colour = self->colour};
  int form = 0;
  if (!cli_choice(self, "to", kForms, &form) || !read_positive(self, "depth", &writing.depth) ||
      !read_positive(self, "top", &measuring.largest_count)) {
    return CLI_FAILURE;
  }
  writing.form = form ? PBW_SIZES_JSON : PBW_SIZES_TABLE;
  const char* path = cli_value(self, "svg");
  if (path && strcmp(path, "-") == 0) {
    cli_warn_if_given(self, "to", "beside --svg -");
    writing.form = PBW_SIZES_SVG;
    path = NULL;
  }
  pbw_output_options beside = {sizeof beside, self->warnings, .beside = self->output};
  pbw_output* picture = NULL;
  pbw_error* error = NULL;
  if (path && pbw_output_open_with(path, &beside, &picture, &error) != PBW_OK)
    return cli_report(error);
  return measure(self, &measuring, &writing, picture);
}

static const cli_option kOptions[] = {
    {"depth", 'd', "N", "List every path of up to N steps"},
    {"top", 0, "N", "How many of the largest elements to list (10), up to 1000"},
    {"to", 0, "FORMAT", "text or json"},
    {"svg", 0, "FILE", "Also draw a picture, to open in a browser"},
    {0},
};

const cli_command cli_command_size = {
    .name = "size",
    .operands = "[FILE]",
    .summary = "Show where a file's bytes are",
    .description =
        "Examples:\n"
        "  pbwalk size model.onnx\n"
        "  pbwalk size --depth 3 train.tfrecord\n"
        "  pbwalk size saved_model/ --svg sizes.svg\n"
        "\n"
        "Prints a tree of field paths, in which each row's parts add up to it, and the\n"
        "largest single elements. Without --depth, rows under 5% stay closed and rows\n"
        "under 1% are folded together. JSON, text and compressed files are measured as\n"
        "plain binary, and external data is not counted.\n",
    .json_keys =
        "  An object with file, type, bytes, largest, and a tree of {path, kind, bytes,\n"
        "  count, children}.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
