// Running another program to its end.
#ifndef ENGINE_OS_PROCESS_H
#define ENGINE_OS_PROCESS_H

#include "pbwalk/base.h"

// Looks for arguments[0] on the PATH, with no shell. `arguments` ends in NULL. Returns 0 or an
// errno value, which may be a sink's.
int pbw_run_program(const char* const* arguments, pbw_bytes input, const pbw_sink* output,
                    const pbw_sink* complaints, bool* has_succeeded);

#endif
