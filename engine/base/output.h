// What the engine knows of a pbw_output beyond the public calls.
#ifndef ENGINE_BASE_OUTPUT_H
#define ENGINE_BASE_OUTPUT_H

#include "engine/base/port.h"

// The descriptor behind the sink of a pbw_output, for copying inside the kernel; else -1.
int pbw_sink_fd(const pbw_sink* sink);

#endif
