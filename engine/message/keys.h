// The least key of a upb_Map, in logarithmic time however the map changes between the questions.
//
// A map that was asked once has a binary heap of its keys. Deleted keys stay there until they come
// to the top. Only a merge adds keys unrecorded, and it deletes none, so a heap that knows the
// size of its map lacks no key; any other is built again.
#ifndef ENGINE_MESSAGE_KEYS_H
#define ENGINE_MESSAGE_KEYS_H

#include "engine/base/table.h"
#include "engine/view/view.h"

typedef struct pbw_key_heaps {
  pbw_arena arena;  // Holds everything, and the keys that it gives.
  pbw_table by_map;
} pbw_key_heaps;

// `map` is a MAP view of a tree, and not empty. False if memory ran out.
PBW_MUST_USE bool pbw_least_key(pbw_key_heaps* heaps, const pbw_view* map, pbw_view* key);

// Each is told of one key that the map gained or lost.
void pbw_note_key_added(pbw_key_heaps* heaps, const upb_Map* map, upb_MessageValue key);
void pbw_note_key_deleted(pbw_key_heaps* heaps, const upb_Map* map);

#endif
