// The table of commands, and the options that they share.
#ifndef TOOLS_CLI_COMMANDS_H
#define TOOLS_CLI_COMMANDS_H

#include "tools/cli/cli.h"

// In the order that --help lists them. Ends in NULL.
extern const cli_command* const cli_commands[];

// The options that a command accepts: its own, then the shared ones. NULL past the last.
const cli_option* cli_command_option(const cli_command* command, size_t index);
// Or NULL.
const cli_option* cli_command_option_named(const cli_command* command, const char* name,
                                           size_t size);

#endif
