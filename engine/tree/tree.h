// Making upb trees that hold exactly what the wire backend reads.
//
// `arena` draws on the budget of the reader's scratch arena. `depth` is how far below its root the
// tree will stand. Hints play no part, and required fields are not checked.
#ifndef ENGINE_TREE_TREE_H
#define ENGINE_TREE_TREE_H

#include "engine/view/view.h"

// An empty message, or NULL if memory ran out.
upb_Message* pbw_tree_new(const pbw_type* type, upb_Arena* arena);

// A new tree, whose strings point into `bytes`. Every byte is validated.
PBW_MUST_USE pbw_status pbw_tree_decode(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                        uint64_t depth, upb_Arena* arena, upb_Message** tree);

// Merges a message into a tree of its type that is no part of it. With `alias`, strings point into
// the source instead of being copied. A failure leaves the tree valid, with part of the change.
PBW_MUST_USE pbw_status pbw_tree_merge(pbw_reader* reader, const pbw_view* source, bool alias,
                                       uint64_t depth, upb_Arena* arena, upb_Message* tree);

#endif
