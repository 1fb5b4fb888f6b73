// Everything that goes to standard error.
#include <stdarg.h>
#include <stdio.h>

#include "tools/cli/internal.h"

static void print_line(const char* prefix, const char* format, va_list arguments) {
  char text[8192];
  int size = vsnprintf(text, sizeof text, format, arguments);
  pbw_buffer line = {0};
  pbw_sink sink = {pbw_buffer_write, &line};
  pbw_write_printable(text, size < (int)sizeof text ? (size_t)size : sizeof text - 1, &sink, NULL);
  fprintf(stderr, "%s%s\n", prefix, line.data ? line.data : "out of memory");
  pbw_buffer_free(&line);
}

cli_exit cli_report(pbw_error* error) {
  // FILE:LINE:COLUMN starts its line, where editors look for it.
  fprintf(stderr, "%s%s\n", pbw_error_line(error) ? "" : "pbwalk: ", pbw_error_text(error));
  pbw_error_free(error);
  return CLI_FAILURE;
}

cli_exit cli_fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("pbwalk: ", format, arguments);
  va_end(arguments);
  return CLI_FAILURE;
}

cli_exit cli_misuse(const cli* self, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("pbwalk: ", format, arguments);
  va_end(arguments);
  const cli_command* command = self->command;
  fprintf(stderr, "usage: pbwalk %s %s (see pbwalk %s --help)\n", command->name, command->operands,
          command->name);
  return CLI_FAILURE;
}

void cli_warn(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("pbwalk: warning: ", format, arguments);
  va_end(arguments);
}

void cli_report_warning(void* context, const pbw_error* warning) {
  (void)context;
  fprintf(stderr, "pbwalk: warning: %s\n", pbw_error_text(warning));
}
