// Names that protobuf derives from other names.
#ifndef ENGINE_COMPILER_NAMES_H
#define ENGINE_COMPILER_NAMES_H

#include "engine/compiler/context.h"

// foo_bar gives fooBar.
pbw_bytes pbw_default_json_name(pbw_compiler* c, pbw_bytes name);
// foo_bar gives FooBarEntry.
pbw_bytes pbw_map_entry_name(pbw_compiler* c, pbw_bytes name);
pbw_bytes pbw_lower_name(pbw_compiler* c, pbw_bytes name);

// Letters, digits and underscores. In a descriptor, a digit may come first.
bool pbw_is_identifier(pbw_bytes name);

// Takes what precedes the first dot off `rest`, which has no data once the last part is taken.
pbw_bytes pbw_take_name_part(pbw_bytes* rest);

#endif
