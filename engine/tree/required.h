// Required fields that are not set.
#ifndef ENGINE_TREE_REQUIRED_H
#define ENGINE_TREE_REQUIRED_H

#include "engine/view/view.h"

// Counts them at every depth, and writes the paths of the first `max_paths`, each followed by
// `separator`. `paths` may be NULL if `max_paths` is 0.
PBW_MUST_USE pbw_status pbw_find_missing(pbw_reader* reader, const pbw_view* message,
                                         pbw_out* paths, const char* separator, uint64_t max_paths,
                                         uint64_t* count);

// PBW_ERROR_INCOMPLETE, naming the first few, if there are any.
PBW_MUST_USE pbw_status pbw_check_required(pbw_reader* reader, const pbw_view* message);

// Validates wire bytes, and looks for required fields unless `partial`.
PBW_MUST_USE pbw_status pbw_check_wire(pbw_reader* reader, const pbw_view* message, bool partial);

#endif
