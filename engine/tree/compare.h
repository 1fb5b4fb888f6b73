// Equality and a hash that agrees with it, whatever the encoding or the backend. Both read without
// hints. Floats count by their bits; unknown fields count, but not the order among their numbers.
#ifndef ENGINE_TREE_COMPARE_H
#define ENGINE_TREE_COMPARE_H

#include "engine/view/view.h"

// Views of any kind. Across schemas, types match by full name and fields by number. The readers may
// be the same.
PBW_MUST_USE pbw_status pbw_views_equal(pbw_reader* a_reader, const pbw_view* a,
                                        pbw_reader* b_reader, const pbw_view* b, bool* equal);

// The same in every process.
PBW_MUST_USE pbw_status pbw_view_hash(pbw_reader* reader, const pbw_view* view, uint64_t* hash);

#endif
