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

// Also decides `to_terminal` and `colour`. False after a failure was reported.
bool cli_open_output(cli* self);
void cli_flush(cli* self);
// Flushes the results and, unless `status` is a failure, puts their file in place.
cli_exit cli_finish_output(cli* self, cli_exit status);

// Advice names only the options of this command from now on.
void cli_report_for(const cli_command* command);
// The context is the cli.
void cli_report_warning(void* context, const pbw_error* warning);
// Returns CLI_FAILURE.
cli_exit cli_print_usage(const cli* self);

// Whether anyone would see it. It shows once the work has lasted a while.
bool cli_progress_start(void);
void cli_progress_update(void* context, const pbw_progress* progress);
// Needed before anything else is written to the terminal.
void cli_progress_hide(void);

// Of `count` names, the one that `word` is a likely misspelling of, or NULL.
const char* cli_nearest(const char* word, const char* const* names, size_t count);

#endif
