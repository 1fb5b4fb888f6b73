// The wire bytes of a message that may be patched: the original's records, with only those of the
// changed fields written anew.
#ifndef ENGINE_VALUE_SPLICE_H
#define ENGINE_VALUE_SPLICE_H

#include "engine/value/runtime.h"

// Pieces in order. Those that were copied point into what the message was made from. A
// piece may be empty.
typedef struct pbw_rope {
  pbw_spans pieces;
  uint64_t size;
  pbw_arena arena;
  char* room;  // For new bytes.
  size_t room_size;
} pbw_rope;

// Free the rope after a failure too. It is valid while the message is held.
PBW_MUST_USE pbw_status pbw_splice(pbw_runtime* runtime, const pbw_item* message, pbw_rope* rope);
static inline void pbw_rope_free(pbw_rope* rope) { pbw_arena_free(&rope->arena); }

// The same, joined into one STRING.
PBW_MUST_USE pbw_status pbw_splice_to_string(pbw_runtime* runtime, const pbw_item* message,
                                             pbw_item* bytes);

#endif
