// Field paths, written as queries: .graph.node[3].attr["key"].["[pkg.extension]"]
#ifndef ENGINE_VIEW_PATH_H
#define ENGINE_VIEW_PATH_H

#include "engine/view/view.h"

// Each adds one step. A path that starts with an index or a key needs its "." from the caller.
void pbw_path_field(pbw_out* out, const pbw_field* field);
void pbw_path_index(pbw_out* out, size_t index);
void pbw_path_key(pbw_out* out, const pbw_view* key);

// The path to the innermost field whose record holds the address `at`, found by scanning from the
// root.
void pbw_path_to_address(pbw_out* out, const pbw_origin* origin, const char* at,
                         uint64_t max_depth);

#endif
