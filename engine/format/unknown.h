// The unknown fields that a writer leaves out.
#ifndef ENGINE_FORMAT_UNKNOWN_H
#define ENGINE_FORMAT_UNKNOWN_H

#include "engine/view/view.h"

// Adds the number of the message's own unknown fields to `*count`.
PBW_MUST_USE pbw_status pbw_count_unknown(pbw_reader* reader, const pbw_view* message,
                                          uint64_t* count);

// Writes the path of the first message, at any depth, that has an unknown field: "." for the root.
// `path` collects in memory.
PBW_MUST_USE pbw_status pbw_find_unknown(pbw_reader* reader, const pbw_view* message,
                                         pbw_out* path);

#endif
