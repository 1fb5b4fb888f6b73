// Many fields of many messages, from one scan of each.
//
// A scan notes where the wanted fields lie, and reading one then takes no search. Only the usual
// cases are handled here. Any other is left for pbw_view_get, which also explains faults.
#ifndef ENGINE_VIEW_PROJECTION_H
#define ENGINE_VIEW_PROJECTION_H

#include "engine/view/view.h"

// The kind of a view that these calls left unread.
enum { PBW_KIND_UNREAD = 0xFF };

// The first and the last record of a field or of a oneof, as offsets from 1. Zeroes if none.
typedef struct pbw_place {
  uint32_t first;
  uint32_t last;
} pbw_place;

// The wanted fields of a type. Start from a zeroed one with its `type`, which is no MessageSet.
typedef struct pbw_projection {
  const pbw_type* type;
  PBW_VECTOR(const pbw_field*) fields;
  // Set by pbw_projection_finish.
  uint32_t place_count;  // For each message.
  uint32_t tag_limit;
  uint16_t* place_of_tag;    // For those below the limit.
  uint16_t* place_of_field;  // By its index.
} pbw_projection;

// Each is false if memory ran out. At most PBW_PROJECTION_MAX fields may be added.
enum { PBW_PROJECTION_MAX = 1 << 15 };
PBW_MUST_USE bool pbw_projection_add(pbw_projection* self, pbw_arena* arena,
                                     const pbw_field* field);
PBW_MUST_USE bool pbw_projection_finish(pbw_projection* self, pbw_arena* arena);

// Any views, and `place_count` places for each.
typedef struct pbw_projected {
  const pbw_projection* projection;
  const pbw_view* messages;
  pbw_place* places;
} pbw_projected;

// Fills the places. All of `readable` may be read, which makes messages inside it quicker to scan.
void pbw_project(const pbw_projected* self, size_t count, pbw_bytes readable);

// As pbw_view_get without hints, for the messages with those numbers, or for the first `count` if
// `numbers` is NULL. A field that is not set gives `unset`. Returns how many are unread.
size_t pbw_projected_get(const pbw_projected* self, const pbw_field* field, const uint32_t* numbers,
                         size_t count, const pbw_view* unset, pbw_view* values);

#endif
