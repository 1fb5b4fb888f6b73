// JSON text to values, for arguments and `fromjson`.
#ifndef ENGINE_QUERY_JSON_H
#define ENGINE_QUERY_JSON_H

#include "engine/query/machine.h"

// One value, whose strings are copies. A fault goes to machine->error, with its position.
PBW_MUST_USE pbw_status pbw_item_parse_json(pbw_machine* machine, const pbw_text* text,
                                            pbw_item* value);

#endif
