// The part of map reading that other files of this layer call.
#ifndef ENGINE_VIEW_MAP_H
#define ENGINE_VIEW_MAP_H

#include "engine/view/view.h"

PBW_MUST_USE pbw_status pbw_map_count(pbw_reader* reader, const pbw_view* map, size_t* count);

#endif
