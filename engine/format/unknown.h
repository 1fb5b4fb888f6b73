// The unknown fields that a writer leaves out.
#ifndef ENGINE_FORMAT_UNKNOWN_H
#define ENGINE_FORMAT_UNKNOWN_H

#include "engine/view/view.h"

// Adds the number of the message's own unknown fields to `*count`.
PBW_MUST_USE pbw_status pbw_count_unknown(pbw_reader* reader, const pbw_view* message,
                                          uint64_t* count);

typedef enum pbw_loss {
  PBW_LOSS_JSON,          // Every unknown field, also inside an Any.
  PBW_LOSS_TEXT,          // Every one outside an Any, whose bytes are written as they are.
  PBW_LOSS_INEXACT_TEXT,  // Those of them that would not read back the same.
} pbw_loss;

// Writes the path of the first message, at any depth, that has such a field: "." for the root.
// `path` collects in memory.
PBW_MUST_USE pbw_status pbw_find_unknown(pbw_reader* reader, const pbw_view* message, pbw_loss loss,
                                         pbw_out* path);

#endif
