#include "tools/cli/expression.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_file(const char* path, pbw_buffer* content) {
  FILE* file = fopen(path, "rbe");
  int failure = file ? 0 : errno;
  while (!failure && !feof(file)) {
    char block[4096];
    size_t size = fread(block, 1, sizeof block, file);
    failure = ferror(file) ? errno : pbw_buffer_write(content, block, size);
  }
  if (file) fclose(file);
  if (failure) cli_fail("%s: cannot read: %s", path, strerror(failure));
  return !failure;
}

bool cli_expression_read(cli* self, cli_expression* expression) {
  *expression = (cli_expression){0};
  if (self->operands.count == 0) {
    cli_misuse(self, "an expression is needed");
    return false;
  }
  pbw_argument* arguments = calloc(self->setting_count + 1, sizeof *arguments);
  if (!arguments) exit(cli_fail("out of memory"));
  pbw_query_options* options = &expression->options;
  *options = (pbw_query_options){sizeof *options, .arguments = arguments, .limits = &self->limits,
                                 .no_hints = self->no_hints};
  for (size_t i = 0; i < self->setting_count; i++) {
    const cli_setting* setting = &self->settings[i];
    bool is_json = strcmp(setting->option->name, "argjson") == 0;
    if (!is_json && strcmp(setting->option->name, "arg") != 0) continue;
    arguments[options->argument_count++] =
        (pbw_argument){setting->values[0], setting->values[1], strlen(setting->values[1]), is_json};
  }
  const char* operand = self->operands.items[0];
  expression->text = (pbw_bytes){operand, strlen(operand)};
  if (!cli_flag(self, "from-file")) return true;
  if (!read_file(operand, &expression->file)) return false;
  expression->text = (pbw_bytes){expression->file.data, expression->file.size};
  options->name = operand;
  return true;
}

void cli_expression_free(cli_expression* expression) {
  free((void*)expression->options.arguments);
  pbw_buffer_free(&expression->file);
}
