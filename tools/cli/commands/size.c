// pbwalk size: where a file's bytes are.
#include <string.h>
#include <sys/stat.h>

#include "tools/cli/inputs.h"

static bool read_positive(const cli* self, const char* name, uint32_t* value) {
  uint64_t number = 1;
  if (!cli_count(self, name, &number)) return false;
  if (number == 0) cli_misuse(self, "--%s must be at least 1", name);
  if (cli_flag(self, name)) *value = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
  return number != 0;
}

static bool is_same_file(const char* a, const char* b) {
  struct stat first;
  struct stat second;
  return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static pbw_status write_picture(const pbw_sizes* sizes, const pbw_sizes_write_options* options,
                                const char* path, pbw_error** error) {
  pbw_output* output;
  pbw_status status = pbw_output_open(path, &output, error);
  if (status != PBW_OK) return status;
  status = pbw_sizes_write(sizes, options, pbw_output_sink(output), error);
  if (status == PBW_OK) return pbw_output_commit(output, error);
  pbw_output_discard(output);
  return status;
}

static cli_exit measure(cli* self, pbw_stream* stream, const pbw_measure_options* measuring,
                        pbw_sizes_write_options* writing) {
  const char* picture = cli_value(self, "svg");
  if (is_same_file(picture, pbw_stream_path(stream)))
    return cli_misuse(self, "--svg would overwrite the input");
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  pbw_sizes* sizes;
  pbw_error* error = NULL;
  pbw_status status = pbw_stream_measure(stream, measuring, &sizes, &error);
  pbw_sizes_write_options drawing = *writing;
  drawing.form = PBW_SIZES_SVG;
  if (picture && strcmp(picture, "-") == 0) {
    *writing = drawing;
  } else if (picture && status == PBW_OK) {
    status = write_picture(sizes, &drawing, picture, &error);
  }
  if (status == PBW_OK) status = pbw_sizes_write(sizes, writing, sink, &error);
  pbw_sizes_free(sizes);
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

static cli_exit run(cli* self) {
  static const char* const kForms[] = {"text", "json", NULL};
  if (self->operands.count > 1) return cli_misuse(self, "size takes one file");
  if (self->limit == 0) return cli_misuse(self, "--limit must be at least 1");
  pbw_measure_options measuring = {.struct_size = sizeof measuring,
                                   .max_records = self->limit,
                                   .limits = &self->limits,
                                   .no_hints = self->no_hints};
  pbw_sizes_write_options writing = {.struct_size = sizeof writing, .colour = self->colour};
  int form = 0;
  if (!cli_choice(self, "to", kForms, &form) || !read_positive(self, "depth", &writing.depth) ||
      !read_positive(self, "top", &measuring.largest_count)) {
    return CLI_FAILURE;
  }
  writing.form = form ? PBW_SIZES_JSON : PBW_SIZES_TABLE;
  pbw_stream* stream = cli_open(self, self->operands.count ? self->operands.items[0] : "-");
  if (!stream) return CLI_FAILURE;
  cli_exit result = measure(self, stream, &measuring, &writing);
  pbw_stream_close(stream);
  return result;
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
        "Prints a tree of field paths, in which each row's parts add up to it, and the\n"
        "largest single elements. Without --depth, small parts are folded together. JSON,\n"
        "text and compressed files are measured as plain binary.\n"
        "\n"
        "Examples:\n"
        "  pbwalk size model.onnx\n"
        "  pbwalk size --depth 3 train.tfrecord\n"
        "  pbwalk size saved_model/ --svg sizes.svg\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS | CLI_OUTPUT_OPTION,
    .options = kOptions,
    .run = run,
};
