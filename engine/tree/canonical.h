// Tells in one pass whether wire bytes are already what pbw_encode would write, as most are, or
// would be with their maps in order, as most of the rest are.
#ifndef ENGINE_TREE_CANONICAL_H
#define ENGINE_TREE_CANONICAL_H

#include "engine/view/view.h"

// Gives those bytes: the same ones, or a sorted copy in `arena` if they are at most `most_copied`.
// No data for a fault or anything else that is unusual, where the encoder takes its own look.
pbw_bytes pbw_as_canonical(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth,
                           size_t most_copied, pbw_arena* arena);

#endif
