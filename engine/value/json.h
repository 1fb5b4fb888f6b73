// JSON text to values, for arguments and `fromjson`.
#ifndef ENGINE_VALUE_JSON_H
#define ENGINE_VALUE_JSON_H

#include "engine/value/runtime.h"

// One value, whose strings are copies. A fault goes to runtime->error, with its position.
PBW_MUST_USE pbw_status pbw_item_parse_json(pbw_runtime* runtime, const pbw_text* text,
                                            pbw_item* value);

#endif
