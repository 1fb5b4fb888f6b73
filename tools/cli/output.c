// Results: standard output or the file of -o, behind one buffer.
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/internal.h"

typedef struct cli_buffered {
  pbw_sink sink;
  const pbw_sink* target;
  bool is_interactive;
  pbw_display_filter filter;  // Stands before the target if that is a terminal.
  int failure;
  bool failure_was_returned;  // So that the command has reported it.
  size_t size;
  char data[64 << 10];
} cli_buffered;

static int write_standard_output(void* context, const char* data, size_t size) {
  (void)context;
  while (size) {
    ssize_t count = write(STDOUT_FILENO, data, size);
    if (count < 0 && errno != EINTR) return errno;
    if (count < 0) continue;
    data += count;
    size -= (size_t)count;
  }
  return 0;
}

static void send(cli_buffered* buffered, const char* data, size_t size) {
  if (buffered->failure || !size) return;
  buffered->failure = buffered->is_interactive
                          ? pbw_display_filter_write(&buffered->filter, data, size)
                          : buffered->target->write(buffered->target->context, data, size);
}

static void flush(cli_buffered* buffered) {
  send(buffered, buffered->data, buffered->size);
  buffered->size = 0;
}

static int write_buffered(void* context, const char* data, size_t size) {
  cli_buffered* buffered = context;
  bool is_direct = buffered->is_interactive || size >= sizeof buffered->data / 2;
  if (is_direct || size > sizeof buffered->data - buffered->size) flush(buffered);
  if (is_direct) {
    send(buffered, data, size);
  } else if (size) {
    memcpy(buffered->data + buffered->size, data, size);
    buffered->size += size;
  }
  buffered->failure_was_returned = buffered->failure != 0;
  return buffered->failure;
}

static const pbw_sink* open_target(cli* self) {
  static const pbw_sink kStandardOutput = {write_standard_output, NULL};
  if (!self->output_path) return &kStandardOutput;
  pbw_error* error = NULL;
  if (!self->output && pbw_output_open(self->output_path, &self->output, &error) != PBW_OK) {
    cli_report(error);
    return NULL;
  }
  return pbw_output_sink(self->output);
}

static bool names_a_terminal(const char* path) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISCHR(info.st_mode)) return false;
  int fd = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return false;
  bool is_terminal = isatty(fd);
  close(fd);
  return is_terminal;
}

void cli_inspect_output(cli* self) {
  self->to_terminal =
      self->output_path ? names_a_terminal(self->output_path) : isatty(STDOUT_FILENO);
  const char* no_colour = getenv("NO_COLOR");
  const char* terminal = getenv("TERM");
  self->colour = self->to_terminal && !(no_colour && *no_colour) &&
                 !(terminal && strcmp(terminal, "dumb") == 0);
}

const pbw_sink* cli_output(cli* self) {
  if (self->buffered) return &self->buffered->sink;
  const pbw_sink* target = open_target(self);
  if (!target) return NULL;
  cli_buffered* buffered = self->buffered = malloc(sizeof *buffered);
  if (!buffered) {
    cli_fail("out of memory");
    return NULL;
  }
  // Leaves the pages of `data` untouched until they are needed.
  memset(buffered, 0, offsetof(cli_buffered, data));
  buffered->sink = (pbw_sink){write_buffered, buffered};
  buffered->target = target;
  buffered->filter =
      (pbw_display_filter){.struct_size = sizeof buffered->filter, .target = *target};
  buffered->is_interactive = self->to_terminal;
  return &buffered->sink;
}

const pbw_sink* cli_binary_output(cli* self) {
  if (!self->to_terminal) return open_target(self);
  cli_fail("binary is not written to a terminal; use -o FILE, or a pipe");
  return NULL;
}

void cli_flush(cli* self) {
  if (self->buffered) flush(self->buffered);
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
  cli_buffered* buffered = self->buffered;
  cli_flush(self);
  if (buffered && buffered->failure && !(status == CLI_FAILURE && buffered->failure_was_returned)) {
    status = cli_fail("cannot write the output: %s", strerror(buffered->failure));
  }
  free(buffered);
  if (!cli_inputs_are_whole()) status = CLI_FAILURE;
  if (status == CLI_FAILURE || !self->output) {
    pbw_output_discard(self->output);
    return status;
  }
  pbw_error* error = NULL;
  return pbw_output_commit(self->output, &error) == PBW_OK ? status : cli_report(error);
}
