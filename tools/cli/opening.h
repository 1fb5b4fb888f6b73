// Opening an operand as the shared options say.
#ifndef TOOLS_CLI_OPENING_H
#define TOOLS_CLI_OPENING_H

#include "tools/cli/cli.h"

// Loads the schema of -s, if there is one. False after a failure was reported.
bool cli_stream_options(cli* self, pbw_stream_options* options);

// For "-" or a path. Any thread.
pbw_status cli_open_stream(const char* path, const pbw_stream_options* options, pbw_stream** stream,
                           pbw_error** error);
const char* cli_input_name(const char* path);

#endif
