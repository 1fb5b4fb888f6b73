// What a reader remembers of long scans, so that asking again in a loop is not quadratic.
#ifndef ENGINE_VIEW_MEMO_H
#define ENGINE_VIEW_MEMO_H

#include "engine/view/view.h"

// Scanning fewer bytes or records than these costs about as much as remembering the result.
enum { PBW_MEMO_MIN_BYTES = 512, PBW_MEMO_MIN_RECORDS = 64 };

static inline bool pbw_is_long(const pbw_view* view) {
  return view->size >= PBW_MEMO_MIN_BYTES || view->backend == PBW_BACKEND_SPANS;
}

// The note on `topic` (a field or a oneof) in the records of `view`, or NULL.
void* pbw_memo_find(const pbw_reader* reader, const pbw_view* view, const void* topic);

// A new zeroed note. NULL if the bytes might change under the reader or memory ran out, and then
// the caller just does without.
void* pbw_memo_add(pbw_reader* reader, const pbw_view* view, const void* topic, size_t size);

// A note about no view, which starts zeroed and lasts until the reader is reset. Or NULL.
void* pbw_memo_of_reader(pbw_reader* reader, const char* topic, size_t size);

// The origin whose bytes hold or end at `at`, or NULL.
const pbw_origin* pbw_reader_origin_of(const pbw_reader* reader, const char* at);

#endif
