// The unknown fields that a writer leaves out.
#ifndef ENGINE_FORMAT_LOSSES_H
#define ENGINE_FORMAT_LOSSES_H

#include "engine/view/view.h"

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
