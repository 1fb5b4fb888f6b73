#include "engine/report/summary/commonest.h"

#include <stdlib.h>

#include "engine/base/table.h"

enum { kSlotsForEach = 8, kFirstCapacity = 4, kMostCapacity = 2048 };

// ---- Values ----

void pbw_keep_value(pbw_kept_value* kept, const pbw_view* value) {
  kept->view = *value;
  if (!pbw_is_text(value)) return;
  kept->view.data = NULL;
  if (value->size) memcpy(kept->text, value->data, PBW_MIN(value->size, sizeof kept->text));
}

// Wide enough for every integer and float.
static long double number_of(const pbw_view* value) {
  switch (value->kind) {
    case PBW_KIND_UINT:
      return value->unsigned_integer;
    case PBW_KIND_FLOAT:
      return value->single;
    case PBW_KIND_DOUBLE:
      return value->real;
    default:
      return value->integer;
  }
}

int pbw_compare_scalars(const pbw_view* a, const pbw_view* b) {
  if (pbw_is_text(a) != pbw_is_text(b)) return pbw_is_text(a) ? 1 : -1;
  if (pbw_is_text(a)) return pbw_bytes_compare(pbw_view_bytes(a), pbw_view_bytes(b));
  long double x = number_of(a), y = number_of(b);
  if (x == y && a->kind >= PBW_SCALAR_TIMESTAMP && a->kind == b->kind)
    return ((int64_t)a->size > (int64_t)b->size) - ((int64_t)a->size < (int64_t)b->size);
  return (x > y) - (x < y);
}

// ---- Counting ----

// Numbers of one kind never collide, since an odd factor maps them one to one.
PBW_INLINE uint64_t hash_of(const pbw_view* value) {
  if (pbw_is_text(value)) return pbw_hash(value->data, value->size, 0);
  uint64_t bits =
      value->kind == PBW_KIND_FLOAT ? (uint32_t)value->unsigned_integer : value->unsigned_integer;
  if (PBW_UNLIKELY(value->kind >= PBW_SCALAR_TIMESTAMP)) return pbw_hash(&bits, 8, value->size);
  return bits * UINT64_C(0x9E3779B97F4A7C15) + value->kind * UINT64_C(0xD6E8FEB86659FD93);
}

// The slot of the value with that hash, or the empty one where it belongs.
PBW_INLINE uint16_t* slot_of(const pbw_commonest* self, uint64_t hash) {
  size_t mask = (size_t)self->capacity * kSlotsForEach - 1, at = (size_t)(hash >> 50) & mask;
  while (self->slots[at] && self->values[self->slots[at] - 1].hash != hash) at = (at + 1) & mask;
  return &self->slots[at];
}

static void fill_slots(pbw_commonest* self) {
  memset(self->slots, 0, (size_t)self->capacity * kSlotsForEach * sizeof *self->slots);
  for (uint32_t i = 0; i < self->count; i++)
    *slot_of(self, self->values[i].hash) = (uint16_t)(i + 1);
}

static bool grow(pbw_commonest* self, size_t* room) {
  *room -= self->capacity;
  size_t capacity = self->capacity ? 2 * (size_t)self->capacity : kFirstCapacity;
  pbw_counted* values =
      realloc(self->values, capacity * (sizeof *values + kSlotsForEach * sizeof *self->slots));
  if (!values) return false;
  self->values = values;
  self->slots = (uint16_t*)(values + capacity);
  self->capacity = (uint32_t)capacity;
  return true;
}

// Each round takes one from at least half of the counts, so all rounds cost what the counting did.
static void forget_rarest(pbw_commonest* self) {
  while (self->count > self->capacity / 2) {
    self->floor++;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->count; i++) {
      if (self->values[i].count + self->values[i].before <= self->floor) continue;
      if (kept != i) self->values[kept] = self->values[i];
      kept++;
    }
    self->count = kept;
  }
}

static PBW_NOINLINE bool make_room(pbw_commonest* self, size_t* room) {
  if (self->capacity == kMostCapacity || self->capacity > *room) {
    forget_rarest(self);
  } else if (!grow(self, room)) {
    return false;
  }
  fill_slots(self);
  return true;
}

bool pbw_commonest_add(pbw_commonest* self, const pbw_view* value, uint64_t times, size_t* room) {
  if (PBW_UNLIKELY(!self->capacity) && !make_room(self, room)) return false;
  uint64_t hash = hash_of(value);
  uint16_t* slot = slot_of(self, hash);
  if (*slot) {
    self->values[*slot - 1].count += times;
    return true;
  }
  if (PBW_UNLIKELY(self->count == self->capacity)) {
    if (!make_room(self, room)) return false;
    slot = slot_of(self, hash);
  }
  pbw_counted* added = &self->values[self->count++];
  *slot = (uint16_t)self->count;
  added->hash = hash;
  added->count = times;
  added->before = self->floor;
  pbw_keep_value(&added->value, value);
  return true;
}

// Equally common values are in their own order, as far as they are kept.
static int compare_counted(const void* left, const void* right) {
  const pbw_counted *a = left, *b = right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  pbw_view x = pbw_kept_view(&a->value), y = pbw_kept_view(&b->value);
  int order = pbw_compare_scalars(&x, &y);
  return order ? order : (a->hash > b->hash) - (a->hash < b->hash);
}

size_t pbw_commonest_rank(pbw_commonest* self) {
  if (self->count) qsort(self->values, self->count, sizeof *self->values, compare_counted);
  size_t sure = 0;
  while (sure < self->count && self->values[sure].count > self->floor) sure++;
  return sure;
}

void pbw_commonest_free(pbw_commonest* self) {
  free(self->values);
  *self = (pbw_commonest){0};
}
