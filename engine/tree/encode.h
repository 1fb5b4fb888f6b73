// The canonical binary form of any view, as C++ writes deterministically: fields and extensions by
// number, maps by key, numbers packed as the schema says, and then the unknown fields.
//
// These calls read without hints, take linear time, and stream: their memory does not grow with the
// output, but for up to 64 MiB of a tree's. They refuse a field of 2 GiB or more, and find any
// fault before they write. A failure of `out` itself is left for pbw_out_finish to report.
#ifndef ENGINE_TREE_ENCODE_H
#define ENGINE_TREE_ENCODE_H

#include "engine/view/view.h"

PBW_MUST_USE pbw_status pbw_encode(pbw_reader* reader, const pbw_view* message, pbw_out* out);
PBW_MUST_USE pbw_status pbw_encoded_size(pbw_reader* reader, const pbw_view* message,
                                         uint64_t* size);

#endif
