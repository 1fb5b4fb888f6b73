// What code generators make of an enum value's name. Two values of one enum may not share that.
#ifndef ENGINE_COMPILER_VALUE_NAME_H
#define ENGINE_COMPILER_VALUE_NAME_H

#include "engine/base/port.h"

// Without the enum's name, and in PascalCase. `room` takes as many bytes as `name` has.
pbw_bytes pbw_generated_value_name(pbw_bytes name, pbw_bytes enum_name, char* room);

#endif
