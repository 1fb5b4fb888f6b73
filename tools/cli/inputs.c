#include "tools/cli/inputs.h"

#include <stdlib.h>

#include "tools/cli/schedule.h"

typedef struct each_message {
  const cli_work* work;
  bool is_limited;
  uint64_t left;
} each_message;

// A thread's worker, and the type that it was made for.
typedef struct typed_worker {
  const pbw_type* type;  // Its schema is retained, so that no other type can take its address.
  void* worker;
} typed_worker;

static void stop_worker(const cli_work* work, typed_worker* slot) {
  if (!slot->type) return;
  if (work->stop) work->stop(work->context, slot->worker);
  pbw_schema_release((pbw_schema*)pbw_type_schema(slot->type));
  *slot = (typed_worker){0};
}

static void stop(void* context, void* slot) {
  stop_worker(((each_message*)context)->work, slot);
  free(slot);
}

static pbw_status start_worker(const cli_work* work, typed_worker* slot, const pbw_type* type,
                               pbw_error** error) {
  if (slot->type == type) return PBW_OK;
  stop_worker(work, slot);
  pbw_status status = work->start ? work->start(work->context, type, &slot->worker, error) : PBW_OK;
  if (status != PBW_OK) return status;
  slot->type = type;
  pbw_schema_retain(pbw_type_schema(type));
  return PBW_OK;
}

static pbw_status run(cli_task* task, pbw_stream* part, pbw_error** error) {
  each_message* self = task->context;
  const cli_work* work = self->work;
  if (!*task->worker && !(*task->worker = calloc(1, sizeof(typed_worker))))
    exit(cli_fail("out of memory"));
  typed_worker* slot = *task->worker;
  pbw_status status = start_worker(work, slot, pbw_stream_type(part), error);
  while (status == PBW_OK && self->left) {
    pbw_message* message;
    status = pbw_stream_next(part, &message, error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    status = work->each(work->context, slot->worker, part, message, task->sink, error);
    pbw_message_release(message);
    if (self->is_limited) self->left--;
  }
  task->ends_run = !self->left;
  return status;
}

cli_exit cli_each_message(cli* self, size_t first_file, const cli_work* work,
                          const pbw_sink* sink) {
  each_message context = {work, self->limit != UINT64_MAX, self->limit};
  cli_job job = {.context = &context,
                 .is_sequential = work->is_sequential || context.is_limited,
                 .run = run,
                 .stop = stop};
  return cli_schedule(self, first_file, &job, sink);
}
