// Tells in one pass whether wire bytes are already what pbw_encode would write, as most are, or
// would be with their maps in order, as most of the rest are.
#ifndef ENGINE_TREE_CANONICAL_H
#define ENGINE_TREE_CANONICAL_H

#include "engine/view/view.h"

// Gives those bytes: the same ones, or a sorted copy in `arena` if they are at most `most_copied`.
// No data for a fault or anything else that is unusual, where the encoder takes its own look.
pbw_bytes pbw_as_canonical(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth,
                           size_t most_copied, pbw_arena* arena);

typedef enum pbw_form {
  PBW_FORM_UNKNOWN,
  PBW_FORM_CANONICAL,
  PBW_FORM_UNSORTED_MAPS,  // And otherwise canonical. A key may come twice.
  PBW_FORM_IRREGULAR,      // Only these bytes may be invalid.
} pbw_form;

// If they are irregular, every record that ends at or before `*doubt` is valid.
pbw_form pbw_form_of(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth, const char** doubt);

// Validates the rest of such bytes, and reports nothing.
bool pbw_is_valid_from(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                       const char* doubt);

#endif
