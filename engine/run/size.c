// The job that measures a file. Threads measure parts apart, and the results are added in order.
//
// Which keys of a map get rows of their own depends on all that came before. So once a map has too
// many, the parts are measured by the calling thread.
#include "engine/report/size/size.h"

#include "engine/run/job.h"

typedef struct measurement {
  pbw_run* run;
  pbw_measure_options options;
  pbw_sizes* whole;
  bool needs_order;  // Atomic.
} measurement;

typedef struct measured_part {
  pbw_sizes* sizes;  // NULL if it was not measured apart.
  pbw_frames start;
} measured_part;

static pbw_status measure_part(pbw_task* task, pbw_error** error) {
  measurement* self = task->context;
  measured_part* result = task->result;
  if (task->has_turn) return PBW_OK;
  if (__atomic_load_n(&self->needs_order, __ATOMIC_RELAXED)) return PBW_OK;
  result->start = task->part->frames;
  PBW_TRY(pbw_sizes_new_for_stream(task->part, &self->options, &result->sizes, error));
  return pbw_sizes_add_stream(result->sizes, task->part, &self->options, error);
}

static pbw_status collect(pbw_task* task, pbw_error** error) {
  measurement* self = task->context;
  measured_part* result = task->result;
  pbw_stream* part = task->part;
  if (!part) return PBW_OK;
  if (result->sizes && pbw_sizes_can_merge(self->whole, result->sizes))
    return pbw_sizes_merge(self->whole, result->sizes, error);
  part->warnings = self->run->warnings;
  part->warnings_once = self->run->warnings_once;
  if (result->sizes) {
    __atomic_store_n(&self->needs_order, true, __ATOMIC_RELAXED);
    part->frames = result->start;
    part->warnings = (pbw_warnings){0};  // They were given the first time.
  }
  PBW_TRY(pbw_sizes_add_stream(self->whole, part, &self->options, error));
  task->ends_run = self->whole->is_partial;
  return PBW_OK;
}

static void free_part(void* result) { pbw_sizes_free(((measured_part*)result)->sizes); }

static pbw_status measure_stream(measurement* self, pbw_stream* stream) {
  pbw_run* run = self->run;
  PBW_TRY(pbw_sizes_new_for_stream(stream, &self->options, &self->whole, run->error));
  PBW_TRY(pbw_run_job(run, &(pbw_job){.context = self,
                                      .result_size = sizeof(measured_part),
                                      .keeps_parts = true,
                                      .work = measure_part,
                                      .collect = collect,
                                      .free_result = free_part}));
  return pbw_sizes_finish_stream(self->whole, stream, run->error);
}

static pbw_status measure(pbw_run* run, measurement* self, const pbw_measure_options* given) {
  PBW_TRY(PBW_COPY_OPTIONS(&self->options, given, run->error));
  if (run->input_count != 1) return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "size takes one file");
  PBW_TRY(pbw_run_require_message(run));
  self->options.max_records = run->options.limit;
  run->options.failures = (pbw_warnings){0};
  PBW_TRY(pbw_run_keep_open(run));
  return measure_stream(self, run->options.stream);
}

pbw_status pbw_run_size(const pbw_run_options* options, const pbw_measure_options* job,
                        pbw_sizes** sizes, pbw_error** error) {
  pbw_run run;
  measurement self = {.run = &run};
  pbw_status status = pbw_run_begin(&run, options, error);
  status = pbw_run_end(&run, status == PBW_OK ? measure(&run, &self, job) : status, NULL);
  if (status != PBW_OK) pbw_sizes_free(self.whole);
  *sizes = status == PBW_OK ? self.whole : NULL;
  return status;
}
