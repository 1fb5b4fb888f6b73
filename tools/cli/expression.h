// The expression that `query` and `edit` take first, with its arguments.
#ifndef TOOLS_CLI_EXPRESSION_H
#define TOOLS_CLI_EXPRESSION_H

#include "tools/cli/cli.h"

// For a command's own options.
#define CLI_EXPRESSION_OPTIONS                                                                \
  {"arg", 0, "NAME VALUE", "Set $NAME to a string"},                                          \
      {"argjson", 0, "NAME JSON", "Set $NAME to a JSON value"},                               \
      {"argnpy", 0, "NAME FILE", "Set $NAME to the array in a NumPy .npy file"},              \
      {"args", 0, NULL, "The operands that follow are strings for $ARGS.positional"},         \
      {"jsonargs", 0, NULL, "The same, as JSON values"},                                      \
      {"unset-as-default", 0, NULL, "Read an unset scalar or enum as its default, not null"}, \
      {"from-file", 'f', NULL, "Read the expression from the file EXPR"}

typedef struct cli_expression {
  pbw_bytes text;
  pbw_query_options options;
  pbw_buffer file;
  pbw_buffer* array_files;  // One for each of options.arrays.
} cli_expression;

// False after a failure was reported. Free it either way.
bool cli_expression_read(cli* self, cli_expression* expression);
// As cli_job_end, and says so if a file was given in the expression's place.
cli_exit cli_expression_end_job(const cli* self, const cli_job* job);
void cli_expression_free(cli_expression* expression);

#endif
