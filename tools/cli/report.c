// Everything that goes to standard error.
#include <stdarg.h>
#include <stdio.h>

#include "tools/cli/commands.h"
#include "tools/cli/internal.h"

static void print_line(const char* prefix, const char* format, va_list arguments) {
  char text[8192];
  int size = vsnprintf(text, sizeof text, format, arguments);
  pbw_buffer line = {0};
  pbw_sink sink = {pbw_buffer_write, &line};
  pbw_write_printable(text, size < (int)sizeof text ? (size_t)size : sizeof text - 1, &sink, NULL);
  cli_progress_hide();
  fprintf(stderr, "%s%s\n", prefix, line.data ? line.data : "out of memory");
  pbw_buffer_free(&line);
}

// ---- Advice ----

static const cli_command* running_command;

void cli_report_for(const cli_command* command) { running_command = command; }

static void write_value(const pbw_sink* words, const char* value) {
  static const char kBare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:/";
  if (*value && !value[strspn(value, kBare)]) {
    cli_print(words, " %s", value);
    return;
  }
  cli_print(words, " \"");
  for (; *value; value++) cli_print(words, strchr("\"$`\\", *value) ? "\\%c" : "%c", *value);
  cli_print(words, "\"");
}

// Advice to use an option that this command lacks is left out.
static bool spell_flag(void* context, const pbw_advice* advice, const pbw_sink* words) {
  (void)context;
  if (strcmp(advice->option, "job") == 0) {
    cli_print(words, "\"pbwalk %s\"", advice->value);
    return true;
  }
  bool is_root = strcmp(advice->option, "include") == 0;
  const char* name = is_root                                 ? "proto_path"
                     : strcmp(advice->option, "format") == 0 ? "from"
                                                             : advice->option;
  const cli_option* option = cli_command_option_named(running_command, name, strlen(name));
  if (!option) return false;
  cli_print(words, is_root ? "-I" : "--%s", option->name);
  if (option->operands && advice->value) write_value(words, advice->value);
  return true;
}

const pbw_speller cli_speller = {spell_flag, NULL};

// ---- Printing ----

cli_exit cli_report(pbw_error* error) {
  pbw_error* spelt = pbw_error_spell(error, &cli_speller);
  cli_progress_hide();
  // FILE:LINE:COLUMN starts its line, where editors look for it.
  fprintf(stderr, "%s%s\n", pbw_error_line(spelt) ? "" : "pbwalk: ", pbw_error_text(spelt));
  pbw_error_free(spelt);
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

cli_exit cli_print_usage(const cli* self) {
  const cli_command* command = self->command;
  fprintf(stderr, "usage: pbwalk %s %s (see pbwalk %s --help)\n", command->name, command->operands,
          command->name);
  return CLI_FAILURE;
}

cli_exit cli_misuse(const cli* self, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("pbwalk: ", format, arguments);
  va_end(arguments);
  return cli_print_usage(self);
}

void cli_warn_if_given(const cli* self, const char* name, const char* when) {
  if (cli_flag(self, name)) fprintf(stderr, "pbwalk: warning: --%s has no effect %s\n", name, when);
}

void cli_report_warning(void* context, const pbw_error* warning) {
  pbw_error* spelt = pbw_error_spell(warning, &cli_speller);
  cli_flush(context);
  cli_progress_hide();
  fprintf(stderr, "pbwalk: warning: %s\n", pbw_error_text(spelt));
  pbw_error_free(spelt);
}
