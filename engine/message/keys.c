#include "engine/message/keys.h"

#include "upb/message/map.h"

typedef struct key_heap {
  uintptr_t map_address;
  const pbw_field* key_field;
  size_t map_size;  // As far as it was told.
  PBW_VECTOR(pbw_view) keys;
} key_heap;

// ---- One heap ----

static bool is_less(const pbw_view* a, const pbw_view* b) {
  return pbw_view_compare_keys(a, b) < 0;
}

static bool push(key_heap* heap, pbw_arena* arena, const pbw_view* key) {
  const pbw_view* last = PBW_PUSH(arena, &heap->keys);
  if (!last) return false;
  pbw_view* keys = heap->keys.items;
  size_t at = (size_t)(last - keys);
  for (; at && is_less(key, &keys[(at - 1) / 2]); at = (at - 1) / 2) keys[at] = keys[(at - 1) / 2];
  keys[at] = *key;
  heap->map_size++;
  return true;
}

static void drop_top(key_heap* heap) {
  pbw_view* keys = heap->keys.items;
  size_t count = --heap->keys.count;
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && is_less(&keys[child + 1], &keys[child])) child++;
    if (!is_less(&keys[child], &keys[count])) break;
    keys[at] = keys[child];
  }
  keys[at] = keys[count];
}

// The strings of the keys stay in upb's arena, even after they are deleted.
static bool build(key_heap* heap, pbw_arena* arena, const upb_Map* map) {
  heap->keys.count = heap->map_size = 0;
  upb_MessageValue key;
  upb_MessageValue value;
  for (size_t at = kUpb_Map_Begin; upb_Map_Next(map, &key, &value, &at);) {
    pbw_view view;
    pbw_view_from_upb(heap->key_field, key, &view);
    if (!push(heap, arena, &view)) return false;
  }
  return true;
}

// ---- The heaps of a document ----

static pbw_bytes key_of(const uintptr_t* address) {
  return (pbw_bytes){(const char*)address, sizeof *address};
}

static key_heap* find(const pbw_key_heaps* heaps, const upb_Map* map) {
  uintptr_t address = (uintptr_t)map;
  return heaps->by_map.count ? pbw_table_find(&heaps->by_map, key_of(&address)) : NULL;
}

static key_heap* add(pbw_key_heaps* heaps, const pbw_view* map) {
  pbw_arena* arena = &heaps->arena;
  key_heap* heap = PBW_NEW(arena, key_heap, 1);
  if (!heap) return NULL;
  heap->map_address = (uintptr_t)map->tree;
  heap->key_field = pbw_map_key(map->field);
  pbw_table_entry* entry = pbw_table_insert(&heaps->by_map, arena, key_of(&heap->map_address));
  if (entry) entry->value = heap;
  return entry ? heap : NULL;
}

bool pbw_least_key(pbw_key_heaps* heaps, const pbw_view* map, pbw_view* key) {
  key_heap* heap = find(heaps, map->tree);
  if (!heap && !(heap = add(heaps, map))) return false;
  if (heap->map_size != upb_Map_Size(map->tree) && !build(heap, &heaps->arena, map->tree))
    return false;
  for (;; drop_top(heap)) {
    *key = heap->keys.items[0];
    if (upb_Map_Get(map->tree, pbw_view_to_upb(heap->key_field, key), NULL)) return true;
  }
}

// If memory runs out, the heap falls behind its map, and so is built again.
void pbw_note_key_added(pbw_key_heaps* heaps, const upb_Map* map, upb_MessageValue key) {
  key_heap* heap = find(heaps, map);
  if (!heap) return;
  pbw_view view;
  pbw_view_from_upb(heap->key_field, key, &view);
  if (view.kind == PBW_KIND_STRING) {
    view.data = pbw_arena_copy(&heaps->arena, view.data, view.size);
    if (!view.data) return;
  }
  push(heap, &heaps->arena, &view);
}

void pbw_note_key_deleted(pbw_key_heaps* heaps, const upb_Map* map) {
  key_heap* heap = find(heaps, map);
  if (heap) heap->map_size--;
}
