#include "tools/cli/expression.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/internal.h"

static int write_log(void* context, const char* data, size_t size) {
  (void)context;
  cli_progress_hide();
  return fwrite(data, 1, size, stderr) == size ? 0 : EIO;
}

// Takes the operands after --args or --jsonargs out of the list of files.
static void take_positional(cli* self, pbw_argument* arguments, size_t* count) {
  size_t file_count = 1;
  for (size_t i = 1; i < self->operands.count; i++) {
    const char* operand = self->operands.items[i];
    const char* kind = NULL;
    for (const cli_setting* each = self->settings; each < self->settings + self->setting_count;
         each++) {
      const char* name = each->option->name;
      if (each->operands_before <= i &&
          (strcmp(name, "args") == 0 || strcmp(name, "jsonargs") == 0))
        kind = name;
    }
    if (kind) arguments[(*count)++] = (pbw_argument){NULL, operand, strlen(operand), *kind == 'j'};
    if (!kind) self->operands.items[file_count++] = operand;
  }
  self->operands.count = file_count;
}

static bool read_file(const cli* self, const char* path, pbw_buffer* content) {
  pbw_error* error = NULL;
  return (pbw_output_protect(self->output, path, &error) == PBW_OK &&
          pbw_buffer_read_file(content, path, &self->limits, &error) == PBW_OK) ||
         !cli_report(error);
}

static bool read_arrays(const cli* self, cli_expression* expression) {
  pbw_argument* arrays = calloc(self->setting_count + 1, sizeof *arrays);
  expression->options.arrays = arrays;
  expression->array_files = calloc(self->setting_count + 1, sizeof(pbw_buffer));
  if (!arrays || !expression->array_files) exit(cli_fail("out of memory"));
  for (size_t i = 0; i < self->setting_count; i++) {
    const cli_setting* setting = &self->settings[i];
    if (strcmp(setting->option->name, "argnpy") != 0) continue;
    pbw_buffer* file = &expression->array_files[expression->options.array_count++];
    if (!read_file(self, setting->values[1], file)) return false;
    *arrays++ = (pbw_argument){setting->values[0], file->data, file->size, false};
  }
  return true;
}

bool cli_expression_read(cli* self, cli_expression* expression) {
  *expression = (cli_expression){0};
  if (self->operands.count == 0) {
    cli_misuse(self, "an expression is needed");
    return false;
  }
  pbw_argument* arguments = calloc(self->setting_count + self->operands.count, sizeof *arguments);
  if (!arguments) exit(cli_fail("out of memory"));
  pbw_query_options* options = &expression->options;
  *options = (pbw_query_options){sizeof *options,
                                 .arguments = arguments,
                                 .limits = &self->limits,
                                 .no_hints = self->no_hints,
                                 .environment = (const char* const*)environ,
                                 .log = {write_log, NULL},
                                 .unset_as_default = cli_flag(self, "unset-as-default")};
  for (size_t i = 0; i < self->setting_count; i++) {
    const cli_setting* setting = &self->settings[i];
    bool is_json = strcmp(setting->option->name, "argjson") == 0;
    if (!is_json && strcmp(setting->option->name, "arg") != 0) continue;
    arguments[options->argument_count++] =
        (pbw_argument){setting->values[0], setting->values[1], strlen(setting->values[1]), is_json};
  }
  take_positional(self, arguments, &options->argument_count);
  const char* operand = self->operands.items[0];
  expression->text = (pbw_bytes){operand, strlen(operand)};
  if (!read_arrays(self, expression)) return false;
  if (!cli_flag(self, "from-file")) return true;
  if (!read_file(self, operand, &expression->file)) return false;
  expression->text = (pbw_bytes){expression->file.data, expression->file.size};
  options->name = operand;
  return true;
}

cli_exit cli_expression_end_job(const cli* self, const cli_job* job) {
  const char* first = self->operands.items[0];
  const char* last = self->operands.items[self->operands.count - 1];
  // Either the file fails as an expression, or the expression fails as a file.
  bool may_be_swapped = (job->error && pbw_error_line(job->error)) ||
                        (strcmp(last, "-") != 0 && access(last, F_OK) != 0);
  cli_exit status = cli_job_end(self, job);
  if (status != CLI_FAILURE || !may_be_swapped || cli_flag(self, "from-file")) return status;
  if (!first[strspn(first, ".")] || access(first, F_OK) != 0) return status;
  return cli_misuse(self, "\"%s\" is a file; the expression comes first", first);
}

void cli_expression_free(cli_expression* expression) {
  free((void*)expression->options.arguments);
  pbw_buffer_free(&expression->file);
  for (size_t i = 0; i < expression->options.array_count; i++)
    pbw_buffer_free(&expression->array_files[i]);
  free((void*)expression->options.arrays);
  free(expression->array_files);
}
