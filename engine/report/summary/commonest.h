// The commonest values of a sequence, in bounded memory.
//
// It counts distinct values exactly while it has room. When one more comes, the rarer half is
// forgotten, as in Misra and Gries's method, and `floor` rises. No value that is not kept has come
// more than `floor` times, and that is at most the number of values over half the room.
#ifndef ENGINE_REPORT_SUMMARY_COMMONEST_H
#define ENGINE_REPORT_SUMMARY_COMMONEST_H

#include "engine/view/view.h"

// Two more kinds of scalar: `integer` has the seconds, and `size` the nanoseconds.
enum { PBW_SCALAR_TIMESTAMP = 32, PBW_SCALAR_DURATION };

static inline bool pbw_is_text(const pbw_view* value) {
  return value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES;
}

// A scalar that owns the start of its text.
typedef struct pbw_kept_value {
  pbw_view view;  // Of text, its `data` is not set.
  char text[64];
} pbw_kept_value;

void pbw_keep_value(pbw_kept_value* kept, const pbw_view* value);

// Of text, as much as was kept.
static inline pbw_view pbw_kept_view(const pbw_kept_value* kept) {
  pbw_view view = kept->view;
  if (!pbw_is_text(&view)) return view;
  view.data = kept->text;
  view.size = PBW_MIN(view.size, sizeof kept->text);
  return view;
}

// Numbers by their values, before any text. NaN is equal to every number.
int pbw_compare_scalars(const pbw_view* a, const pbw_view* b);

typedef struct pbw_counted {
  uint64_t hash;    // It stands for the value.
  uint64_t count;   // Since it was last taken in.
  uint64_t before;  // It came at most so often before that.
  pbw_kept_value value;
} pbw_counted;

// Start from a zeroed one.
typedef struct pbw_commonest {
  pbw_counted* values;
  uint16_t* slots;  // By hash: a place among the values plus one, or 0.
  uint32_t count;
  uint32_t capacity;
  uint64_t floor;  // 0 while every count is exact.
} pbw_commonest;

// It grows to 2,048 values, as far as `room` allows, which many share. False if memory ran out.
PBW_MUST_USE bool pbw_commonest_add(pbw_commonest* self, const pbw_view* value, uint64_t times,
                                    size_t* room);
// Puts the commonest first, and returns how many surely came more often than any that was
// forgotten. Nothing can be added afterwards.
size_t pbw_commonest_rank(pbw_commonest* self);
void pbw_commonest_free(pbw_commonest* self);

#endif
