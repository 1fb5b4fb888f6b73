#include "engine/base/pace.h"

#include <errno.h>

static bool should_stop(const pbw_poll* poll) {
  return poll && poll->should_stop && poll->should_stop(poll->context);
}

static pbw_status fail_stopped(pbw_error** error) {
  return pbw_fail(error, PBW_ERROR_CANCELLED, "the call was cancelled");
}

pbw_status pbw_poll_ask(const pbw_poll* poll, pbw_error** error) {
  return should_stop(poll) ? fail_stopped(error) : PBW_OK;
}

pbw_status pbw_pace_ask(pbw_pace* pace, pbw_error** error) {
  if (!pace->has_stopped) pace->has_stopped = should_stop(pace->poll);
  pace->steps = pace->has_stopped ? PBW_STEPS_BETWEEN_POLLS : 0;
  return pace->has_stopped ? fail_stopped(error) : PBW_OK;
}

int pbw_paced_sink_write(void* paced, const char* data, size_t size) {
  const pbw_paced_sink* self = paced;
  if (pbw_pace_pass(self->pace, size, NULL) != PBW_OK) return ECANCELED;
  return self->target.write(self->target.context, data, size);
}

pbw_status pbw_pace_conclude(const pbw_pace* pace, pbw_status status, pbw_error** error) {
  if (!pace->has_stopped) return status;
  pbw_error_clear(error);
  return fail_stopped(error);
}
