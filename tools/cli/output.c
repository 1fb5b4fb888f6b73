// Results: standard output or the file of -o.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/internal.h"

static int write_to_terminal(void* output, const char* data, size_t size) {
  const pbw_sink* sink = pbw_output_sink(output);
  cli_progress_hide();
  return sink->write(sink->context, data, size);
}

bool cli_open_output(cli* self) {
  pbw_output_options options = {
      .struct_size = sizeof options, .warnings = self->warnings, .split = self->split};
  const char* path = self->output_path ? self->output_path : "/dev/stdout";
  pbw_error* error = NULL;
  if (pbw_output_open_with(path, &options, &self->output, &error) != PBW_OK)
    return !cli_report(error);
  self->to_terminal = pbw_output_is_terminal(self->output);
  const char* no_colour = getenv("NO_COLOR");
  const char* terminal = getenv("TERM");
  self->colour = self->to_terminal && !(no_colour && *no_colour) &&
                 !(terminal && strcmp(terminal, "dumb") == 0);
  self->display = (pbw_display_filter){.struct_size = sizeof self->display,
                                       .target = {write_to_terminal, self->output}};
  self->display_sink = (pbw_sink){pbw_display_filter_write, &self->display};
  return true;
}

const pbw_sink* cli_output(cli* self) {
  if (self->to_terminal) return &self->display_sink;
  pbw_writer_options named = {0};
  if (self->output_path) pbw_writer_options_follow_name(&named, self->output_path);
  pbw_writer_options options = {.struct_size = sizeof options, .compression = named.compression};
  pbw_error* error = NULL;
  if (!self->writer &&
      pbw_writer_open(pbw_output_sink(self->output), &options, &self->writer, &error) != PBW_OK) {
    exit(cli_report(error));
  }
  return pbw_writer_sink(self->writer);
}

void cli_flush(cli* self) {
  // A failure stays in the writer, and is reported at the end.
  if (self->writer) pbw_writer_flush(self->writer, NULL);
}

void cli_print(const pbw_sink* sink, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text;
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) exit(cli_fail("out of memory"));
  sink->write(sink->context, text, (size_t)size);
  free(text);
}

cli_exit cli_finish_output(cli* self, cli_exit status) {
  pbw_error* error = NULL;
  cli_progress_hide();
  if (status == CLI_FAILURE || self->has_halted) {
    cli_flush(self);
    pbw_writer_discard(self->writer);
  } else if (!self->writer || pbw_writer_finish(self->writer, &error) == PBW_OK) {
    return pbw_output_commit(self->output, &error) == PBW_OK ? status : cli_report(error);
  }
  pbw_output_discard(self->output);
  return error ? cli_report(error) : status;
}
