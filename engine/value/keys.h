// Watching a query's constant keys over a whole job, to warn of those that no map had.
//
// What is known of a key only grows, and does not depend on the order in which maps are searched.
// So any thread may add to it, also from a batch whose work is then thrown away.
#ifndef ENGINE_VALUE_KEYS_H
#define ENGINE_VALUE_KEYS_H

#include "engine/value/runtime.h"

// Shared by the runtimes of one expression, which may be compiled for several types.
typedef struct pbw_key_watch pbw_key_watch;

// NULL if memory ran out.
pbw_key_watch* pbw_key_watch_new(const pbw_text* expression);
void pbw_key_watch_free(pbw_key_watch* watch);

// From now on the runtime tells the watch, which must outlive its runs. Any thread. False if memory
// ran out.
PBW_MUST_USE bool pbw_key_watch_add(pbw_key_watch* watch, pbw_runtime* runtime);

// Once no query runs. With `needs_near_key`, a key is passed over unless it looks misspelt.
PBW_MUST_USE pbw_status pbw_key_watch_warn(pbw_key_watch* watch, bool needs_near_key,
                                           const pbw_warnings* warnings, pbw_error** error);

// What a search for `key` is to be told to. NULL if it is no constant, or was found before.
pbw_watched_key* pbw_find_watched_key(const pbw_runtime* runtime, const pbw_view* key);
// Returns what the next search for that key is to be told to.
pbw_watched_key* pbw_note_search(pbw_runtime* runtime, pbw_watched_key* key, const pbw_view* map,
                                 bool is_found);

// As pbw_view_lookup, for a query. `value` may be `map`.
PBW_INLINE pbw_status pbw_search_map(pbw_runtime* runtime, pbw_reader* reader, const pbw_view* map,
                                     const pbw_view* key, pbw_view* value) {
  pbw_watched_key* watched = runtime->watched_keys ? pbw_find_watched_key(runtime, key) : NULL;
  if (PBW_LIKELY(!watched)) return pbw_view_lookup(reader, map, key, value);
  pbw_view searched = *map;
  PBW_TRY(pbw_view_lookup(reader, &searched, key, value));
  pbw_note_search(runtime, watched, &searched, value->kind != PBW_KIND_NULL);
  return PBW_OK;
}

#endif
