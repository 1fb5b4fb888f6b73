// Asking a caller's poll now and then during long work, so that the caller can end it.
#ifndef ENGINE_BASE_PACE_H
#define ENGINE_BASE_PACE_H

#include "engine/base/error.h"

// A step is about the work of one small message, so this many take milliseconds.
enum { PBW_STEPS_BETWEEN_POLLS = 1 << 15 };

// A zeroed one never stops. Once it has stopped, every further step fails.
typedef struct pbw_pace {
  const pbw_poll* poll;  // Borrowed, or NULL.
  uint32_t steps;        // Since it was asked.
  bool has_stopped;
} pbw_pace;

// Asks now, and gives PBW_ERROR_CANCELLED if the work is to stop. `poll` may be NULL.
PBW_MUST_USE pbw_status pbw_poll_ask(const pbw_poll* poll, pbw_error** error);

PBW_COLD pbw_status pbw_pace_ask(pbw_pace* pace, pbw_error** error);

PBW_INLINE pbw_status pbw_pace_step(pbw_pace* pace, pbw_error** error) {
  return PBW_LIKELY(++pace->steps < PBW_STEPS_BETWEEN_POLLS) ? PBW_OK : pbw_pace_ask(pace, error);
}

// For work that is in proportion to so many bytes.
static inline pbw_status pbw_pace_pass(pbw_pace* pace, size_t size, pbw_error** error) {
  pace->steps += (uint32_t)PBW_MIN(size / 256, (size_t)PBW_STEPS_BETWEEN_POLLS);
  return pbw_pace_step(pace, error);
}

// Passes output on to `target` at that pace, and refuses it with ECANCELED once that has stopped.
typedef struct pbw_paced_sink {
  pbw_pace* pace;
  pbw_sink target;
} pbw_paced_sink;

int pbw_paced_sink_write(void* paced, const char* data, size_t size);

// The outcome of the work. A part that only tries something may have taken a stop for a "no".
PBW_MUST_USE pbw_status pbw_pace_conclude(const pbw_pace* pace, pbw_status status,
                                          pbw_error** error);

#endif
