// Buffered output, to a sink or to growing memory. Writing never fails on the spot: the first
// failure is kept, later output is dropped, and pbw_out_finish reports it.
#ifndef ENGINE_BASE_OUT_H
#define ENGINE_BASE_OUT_H

#include "engine/base/budget.h"
#include "engine/base/number.h"

// The most that pbw_out_reserve may be asked for.
#define PBW_OUT_RESERVE_MAX 1024

// Starts in its own storage, so it must not be moved.
typedef struct pbw_out {
  char* at;
  char* end;
  char* begin;
  pbw_sink sink;     // No write function: collect in memory.
  uint64_t flushed;  // Bytes handed to the sink.
  int failure;       // An errno value. Long loops should stop once it is set.
  pbw_budget* budget;
  char storage[PBW_OUT_RESERVE_MAX];
} pbw_out;

void pbw_out_init_sink(pbw_out* out, const pbw_sink* sink);
// For lines that people read: to the sink, through a filter that must outlive `out`.
void pbw_out_init_display(pbw_out* out, pbw_display_filter* filter, const pbw_sink* sink);
void pbw_out_init_memory(pbw_out* out, pbw_budget* budget);
// Frees the buffer without flushing it.
void pbw_out_free(pbw_out* out);

// Hands buffered bytes to the sink, if there is one, and reports the first failure so far.
PBW_MUST_USE pbw_status pbw_out_finish(pbw_out* out, pbw_error** error);
// Finishes if `status` is PBW_OK, and frees. Returns the first failure of the two.
pbw_status pbw_out_close(pbw_out* out, pbw_status status, pbw_error** error);

// The same inside a sink's function. Returns 0 or an errno value.
int pbw_out_close_to_errno(pbw_out* out);

// In memory: what was written so far.
static inline pbw_bytes pbw_out_bytes(const pbw_out* out) {
  pbw_bytes bytes = {out->begin, (size_t)(out->at - out->begin)};
  return bytes;
}
// In memory: frees `out` and returns its content as a malloc'ed C string, or NULL on failure.
char* pbw_out_take_string(pbw_out* out);

void pbw_out_make_room(pbw_out* out, size_t size);
void pbw_out_write_large(pbw_out* out, const char* data, size_t size);

// Room for `size` bytes at the result. Afterwards set out->at to the end of what was written.
PBW_INLINE char* pbw_out_reserve(pbw_out* out, size_t size) {
  if (PBW_UNLIKELY((size_t)(out->end - out->at) < size)) pbw_out_make_room(out, size);
  return out->at;
}

PBW_INLINE void pbw_out_write(pbw_out* out, const char* data, size_t size) {
  if (PBW_UNLIKELY((size_t)(out->end - out->at) < size)) {
    pbw_out_write_large(out, data, size);
  } else if (size) {
    memcpy(out->at, data, size);
    out->at += size;
  }
}

PBW_INLINE void pbw_out_char(pbw_out* out, char c) {
  *pbw_out_reserve(out, 1) = c;
  out->at++;
}

PBW_INLINE void pbw_out_string(pbw_out* out, const char* string) {
  pbw_out_write(out, string, strlen(string));
}

static inline void pbw_out_uint(pbw_out* out, uint64_t value) {
  out->at = pbw_format_uint(pbw_out_reserve(out, PBW_NUMBER_MAX), value);
}

static inline void pbw_out_int(pbw_out* out, int64_t value) {
  out->at = pbw_format_int(pbw_out_reserve(out, PBW_NUMBER_MAX), value);
}

// Where something starts that should be written whole or not at all.
typedef struct pbw_out_mark {
  uint64_t flushed;
  size_t size;
} pbw_out_mark;

// Leaves room for 32 KiB, so that what can be taken back does not depend on what came before.
PBW_INLINE pbw_out_mark pbw_out_begin_whole(pbw_out* out) {
  if (PBW_UNLIKELY(out->at - out->begin > 32 << 10) && out->sink.write) pbw_out_make_room(out, 0);
  pbw_out_mark mark = {out->flushed, (size_t)(out->at - out->begin)};
  return mark;
}

// Does nothing once a part has gone to the sink.
static inline void pbw_out_take_back(pbw_out* out, pbw_out_mark mark) {
  if (out->flushed == mark.flushed) out->at = out->begin + mark.size;
}

// A sink's function whose context is a pbw_out.
int pbw_out_sink_write(void* out, const char* data, size_t size);

void pbw_out_fill(pbw_out* out, char c, size_t count);
// Not for floats, which printf writes by the locale.
void pbw_out_format(pbw_out* out, const char* format, ...) PBW_PRINTF(2);
// As pbw_write_printable.
void pbw_out_printable(pbw_out* out, const char* data, size_t size);

#endif
