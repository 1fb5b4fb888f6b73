// Recognises wire bytes that encoding would only copy, which is far quicker than encoding them.
#ifndef ENGINE_TREE_CANONICAL_H
#define ENGINE_TREE_CANONICAL_H

#include "engine/view/view.h"

// True only if the bytes are valid and pbw_encode would write exactly them. It may be false for
// some that are, such as those with unknown fields or groups.
bool pbw_is_canonical(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth);

#endif
