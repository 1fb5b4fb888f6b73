// Copying a tree to another arena, with its strings. upb's own clone ignores both our depth and a
// failed allocation.
#ifndef ENGINE_TREE_COPY_H
#define ENGINE_TREE_COPY_H

#include "engine/view/view.h"

// A copy that will stand `depth` levels below its root. PBW_END if it might pass the limit there,
// which decoding its bytes will settle.
PBW_MUST_USE pbw_status pbw_tree_copy(pbw_reader* reader, const pbw_view* source, uint64_t depth,
                                      upb_Arena* arena, upb_Message** copy);

// Where the messages and lists that are watched went, when their trees moved to another arena.
typedef struct pbw_tree_moves {
  pbw_bytes shared;  // Strings in these bytes stay there.
  pbw_table by_address;
} pbw_tree_moves;

// False if memory ran out.
PBW_MUST_USE bool pbw_tree_moves_watch(pbw_tree_moves* moves, pbw_arena* arena,
                                       const void* original);
// NULL if it is not watched, or has not moved.
void* pbw_tree_moves_find(const pbw_tree_moves* moves, const void* original);

// Copies a tree that is within the limit on depth, and notes what is watched in it.
PBW_MUST_USE pbw_status pbw_tree_move(pbw_reader* reader, const pbw_view* source, upb_Arena* arena,
                                      pbw_tree_moves* moves);

#endif
