// The steps of an invocation, for main.c.
#ifndef TOOLS_CLI_INTERNAL_H
#define TOOLS_CLI_INTERNAL_H

#include "tools/cli/cli.h"

// Fills `self` from the arguments other than the command's name. False after a failure was
// reported.
bool cli_parse(cli* self, char** arguments, size_t count);
void cli_free_arguments(cli* self);

void cli_print_overview(void);
void cli_print_help(const cli_command* command);

// Decides `to_terminal` and `colour`.
void cli_inspect_output(cli* self);
// Flushes the results and, unless `status` is a failure, puts their file in place.
cli_exit cli_finish_output(cli* self, cli_exit status);

// Advice names only the options of this command from now on.
void cli_report_for(const cli_command* command);
void cli_report_warning(void* context, const pbw_error* warning);

// Of `count` names, the one that `word` is a likely misspelling of, or NULL.
const char* cli_nearest(const char* word, const char* const* names, size_t count);

#endif
