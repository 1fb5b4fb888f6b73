#include "engine/value/keys.h"

#include <stdlib.h>

#include "engine/base/nearest.h"
#include "engine/base/table.h"
#include "engine/os/thread.h"

// Of a map's keys, so many are candidates. A map with more than a few is looked at only once in a
// row, since a loop may search it again and again.
enum { kMostCandidates = 4096, kFewCandidates = 64, kLongestCandidate = 200, kJudgedCount = 512 };

struct pbw_watched_key {
  pbw_key_watch* watch;
  pbw_constant_key constant;
  bool was_found;  // These three are atomic.
  bool was_missed;
  uint64_t judged[kJudgedCount];  // The hashes of some candidates that need no second look.
  size_t distance;                // These are under the watch's lock. SIZE_MAX if none is near.
  size_t nearest_size;
  char nearest[kLongestCandidate];
};

struct pbw_key_watch {
  pbw_lock lock;
  pbw_arena arena;
  pbw_text expression;
  PBW_VECTOR(pbw_watched_key*) keys;
};

pbw_key_watch* pbw_key_watch_new(const pbw_text* expression) {
  pbw_key_watch* self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (pbw_key_watch){.lock = PBW_LOCK_INIT, .expression = *expression};
  pbw_arena_init(&self->arena, NULL);
  const char* name = expression->name;
  if (name) self->expression.name = pbw_arena_copy(&self->arena, name, strlen(name));
  self->expression.data = pbw_arena_copy(&self->arena, expression->data, expression->size);
  if (self->expression.data && (!name || self->expression.name)) return self;
  pbw_key_watch_free(self);
  return NULL;
}

void pbw_key_watch_free(pbw_key_watch* watch) {
  if (watch) pbw_arena_free(&watch->arena);
  free(watch);
}

// ---- Joining ----

// The wire does not tell signed from unsigned, and nor does a query.
static bool is_same_key(const pbw_view* a, const pbw_view* b) {
  if (a->kind != PBW_KIND_STRING) return b->kind != PBW_KIND_STRING && a->integer == b->integer;
  return b->kind == PBW_KIND_STRING && pbw_bytes_equal(pbw_view_bytes(a), pbw_view_bytes(b));
}

// NULL if memory ran out.
static pbw_watched_key* watch_key(pbw_key_watch* self, const pbw_constant_key* constant) {
  for (size_t i = 0; i < self->keys.count; i++) {
    pbw_constant_key* known = &self->keys.items[i]->constant;
    if (!is_same_key(&known->key, &constant->key)) continue;
    known->offset = PBW_MIN(known->offset, constant->offset);
    return self->keys.items[i];
  }
  pbw_watched_key* added = PBW_NEW(&self->arena, pbw_watched_key, 1);
  if (!added) return NULL;
  *added = (pbw_watched_key){self, *constant, .distance = SIZE_MAX};
  pbw_view* key = &added->constant.key;
  if (key->kind == PBW_KIND_STRING &&
      !(key->data = pbw_arena_copy(&self->arena, key->data, key->size)))
    return NULL;
  pbw_watched_key** slot = PBW_PUSH(&self->arena, &self->keys);
  return slot ? *slot = added : NULL;
}

bool pbw_key_watch_add(pbw_key_watch* watch, pbw_runtime* runtime) {
  const pbw_query_settings* settings = runtime->settings;
  pbw_watched_key** keys = PBW_NEW(&runtime->arena, pbw_watched_key*, settings->keys.count);
  bool has_all = keys != NULL;
  pbw_lock_take(&watch->lock);
  for (size_t i = 0; has_all && i < settings->keys.count; i++)
    has_all = (keys[i] = watch_key(watch, &settings->keys.items[i])) != NULL;
  pbw_lock_release(&watch->lock);
  if (has_all) runtime->watched_keys = keys;
  return has_all;
}

// ---- Searches ----

pbw_watched_key* pbw_find_watched_key(const pbw_runtime* runtime, const pbw_view* key) {
  for (size_t i = 0; runtime->watched_keys && i < runtime->settings->keys.count; i++) {
    pbw_watched_key* watched = runtime->watched_keys[i];
    if (!__atomic_load_n(&watched->was_found, __ATOMIC_RELAXED) &&
        is_same_key(&watched->constant.key, key))
      return watched;
  }
  return NULL;
}

// Of equally near ones, the first in the alphabet stays.
static void offer(void* context, pbw_bytes candidate) {
  pbw_watched_key* self = context;
  if (candidate.size > kLongestCandidate) return;
  uint64_t hash = pbw_hash(candidate.data, candidate.size, 0);
  uint64_t* judged = &self->judged[hash % kJudgedCount];
  if (__atomic_load_n(judged, __ATOMIC_RELAXED) == hash) return;
  __atomic_store_n(judged, hash, __ATOMIC_RELAXED);
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, pbw_view_bytes(&self->constant.key));
  pbw_nearest_offer(&nearest, candidate);
  if (!nearest.best.data) return;
  pbw_lock_take(&self->watch->lock);
  if (nearest.distance < self->distance ||
      (nearest.distance == self->distance &&
       pbw_bytes_compare(candidate, (pbw_bytes){self->nearest, self->nearest_size}) < 0)) {
    self->distance = nearest.distance;
    memcpy(self->nearest, candidate.data, self->nearest_size = candidate.size);
  }
  pbw_lock_release(&self->watch->lock);
}

pbw_watched_key* pbw_note_search(pbw_runtime* runtime, pbw_watched_key* key, const pbw_view* map,
                                 bool is_found) {
  bool* fact = is_found ? &key->was_found : &key->was_missed;
  // A store would take the line from the other cores' caches each time.
  if (!__atomic_load_n(fact, __ATOMIC_RELAXED)) __atomic_store_n(fact, true, __ATOMIC_RELAXED);
  if (is_found) return NULL;
  uint64_t place[] = {(uintptr_t)key, (uintptr_t)map->data, map->size};
  uint64_t hash = pbw_hash(place, sizeof place, 0);
  uint64_t* latest = &runtime->long_maps[hash % PBW_COUNT(runtime->long_maps)];
  if (key->constant.key.kind == PBW_KIND_STRING && *latest != hash &&
      pbw_view_visit_keys(map, kMostCandidates, offer, key) > kFewCandidates)
    *latest = hash;
  return key;
}

// ---- Warning ----

static pbw_status warn_of(const pbw_watched_key* self, const pbw_warnings* warnings,
                          pbw_error** error) {
  const pbw_view* key = &self->constant.key;
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  if (key->kind == PBW_KIND_STRING) {
    pbw_out_format(&text, "\"%.*s\"", PBW_QUOTE(pbw_view_bytes(key)));
  } else {
    pbw_out_int(&text, key->integer);
  }
  pbw_nearest nearest = {.best = {self->nearest_size ? self->nearest : NULL, self->nearest_size}};
  pbw_error* warning = NULL;
  pbw_fail_at(&warning, PBW_ERROR_NOT_FOUND, &self->watch->expression, self->constant.offset,
              "no record had the key %.*s where this looked%s", (int)pbw_out_bytes(&text).size,
              text.begin, pbw_nearest_suggestion(&nearest));
  pbw_out_free(&text);
  return pbw_warn(warnings, warning, error);
}

static int compare_places(const void* left, const void* right) {
  uint32_t a = (*(pbw_watched_key* const*)left)->constant.offset;
  uint32_t b = (*(pbw_watched_key* const*)right)->constant.offset;
  return (a > b) - (a < b);
}

pbw_status pbw_key_watch_warn(pbw_key_watch* watch, bool needs_near_key,
                              const pbw_warnings* warnings, pbw_error** error) {
  qsort((void*)watch->keys.items, watch->keys.count, sizeof *watch->keys.items, compare_places);
  for (size_t i = 0; i < watch->keys.count; i++) {
    const pbw_watched_key* key = watch->keys.items[i];
    if (key->was_missed && !key->was_found && (key->nearest_size || !needs_near_key))
      PBW_TRY(warn_of(key, warnings, error));
  }
  return PBW_OK;
}
