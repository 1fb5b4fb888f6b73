// pbwalk show: whole messages, for reading.
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/cli/inputs.h"

static pbw_status show(const pbw_show_options* shared, const pbw_stream* stream,
                       const pbw_message* message, const pbw_sink* sink, uint64_t* damage_count,
                       pbw_error** error) {
  char record[32] = "";
  if (pbw_stream_framing(stream) != PBW_FRAMING_SINGLE) {
    snprintf(record, sizeof record, ", record %" PRIu64, pbw_stream_record(stream));
  }
  char title[1024];
  snprintf(title, sizeof title, "%.600s%s: %.300s", pbw_stream_name(stream), record,
           pbw_type_full_name(pbw_stream_type(stream)));
  pbw_show_options options = *shared;
  options.title = title;
  return pbw_message_show(message, &options, sink, damage_count, error);
}

static pbw_status show_each(void* options, void* worker, const pbw_stream* stream,
                            pbw_message* message, const pbw_sink* sink, pbw_error** error) {
  (void)worker;
  return show(options, stream, message, sink, NULL, error);
}

// ---- Salvage ----

typedef struct salvager {
  const pbw_show_options* options;
  const pbw_sink* sink;
  pbw_warnings others;
  pbw_buffer marks;  // Of damage to the framing, shown after what is left of the record.
  uint64_t damage_count;
  uint64_t left;
} salvager;

static void mark(salvager* self, const pbw_error* fault) {
  self->damage_count++;
  const pbw_sink marks = {pbw_buffer_write, &self->marks};
  cli_print(&marks, "%s!! damaged", self->options->colour ? "\033[1;31m" : "");
  if (pbw_error_offset(fault) >= 0) cli_print(&marks, " at byte %" PRId64, pbw_error_offset(fault));
  if (pbw_error_line(fault)) cli_print(&marks, " at line %" PRIu64, pbw_error_line(fault));
  if (pbw_error_record(fault)) cli_print(&marks, ", in record %" PRIu64, pbw_error_record(fault));
  pbw_error* spelt = pbw_error_spell(fault, &cli_speller);
  cli_print(&marks, ": %s%s\n", pbw_error_message(spelt), self->options->colour ? "\033[0m" : "");
  pbw_error_free(spelt);
}

static void take_warning(void* context, const pbw_error* warning) {
  salvager* self = context;
  if (pbw_error_status(warning) == PBW_ERROR_DATA &&
      (pbw_error_record(warning) || pbw_error_offset(warning) >= 0)) {
    mark(self, warning);
  } else {
    self->others.report(self->others.context, warning);
  }
}

static bool is_damage(pbw_status status) {
  return status == PBW_ERROR_DATA || status == PBW_ERROR_SYNTAX || status == PBW_ERROR_NOT_FOUND ||
         status == PBW_ERROR_TYPE || status == PBW_ERROR_RANGE;
}

static cli_exit salvage_stream(salvager* self, pbw_stream* stream) {
  for (pbw_status status = PBW_OK; status != PBW_END && self->left;) {
    pbw_message* message;
    pbw_error* error = NULL;
    status = pbw_stream_next(stream, &message, &error);
    if (status == PBW_OK) {
      uint64_t damage_count;
      status = show(self->options, stream, message, self->sink, &damage_count, &error);
      pbw_message_release(message);
      self->damage_count += damage_count;
      self->left--;
    }
    if (error && !is_damage(status)) return cli_report(error);
    if (error) mark(self, error);
    pbw_error_free(error);
    if (self->marks.size) cli_print(self->sink, "%s", self->marks.data);
    self->marks.size = 0;
  }
  return CLI_SUCCESS;
}

static cli_exit salvage(cli* self, const pbw_show_options* options, const pbw_sink* sink) {
  salvager state = {
      .options = options, .sink = sink, .others = self->warnings, .left = self->limit};
  self->warnings = (pbw_warnings){take_warning, &state};
  cli_exit result = CLI_SUCCESS;
  for (size_t i = 0; i == 0 || i < self->operands.count; i++) {
    pbw_stream* stream = cli_open(self, self->operands.count ? self->operands.items[i] : "-");
    if (!stream || salvage_stream(&state, stream) != CLI_SUCCESS) result = CLI_FAILURE;
    pbw_stream_close(stream);
  }
  self->warnings = state.others;
  pbw_buffer_free(&state.marks);
  return result == CLI_SUCCESS && state.damage_count ? CLI_NEGATIVE : result;
}

// ---- The command ----

static cli_exit run(cli* self) {
  struct winsize terminal;
  uint64_t width =
      self->to_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
  if (!cli_count(self, "width", &width)) return CLI_FAILURE;
  pbw_show_options options = {.struct_size = sizeof options,
                              .width = width < UINT32_MAX ? (uint32_t)width : UINT32_MAX,
                              .full = cli_flag(self, "full"),
                              .colour = self->colour,
                              .no_hints = self->no_hints,
                              .salvage = cli_flag(self, "salvage"),
                              .speller = cli_speller};
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  if (options.salvage) return salvage(self, &options, sink);
  return cli_each_message(self, 0, &(cli_work){.context = &options, .each = show_each}, sink);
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
        "Prints every field, with enums by name, tensors decoded, long values shortened\n"
        "and unknown fields marked. With --salvage, each damaged place is marked with\n"
        "\"!!\", and the exit status is 1 if there is one. For text that a program can\n"
        "read back, use convert.\n"
        "\n"
        "Examples:\n"
        "  pbwalk show model.onnx\n"
        "  pbwalk show --limit 1 train.tfrecord\n"
        "  pbwalk show --salvage half-downloaded.onnx\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
