// The job that validates every byte of each file.
#include "engine/report/check/check.h"

#include "engine/run/job.h"
#include "engine/run/verdicts.h"

typedef struct checker {
  pbw_run* run;
  pbw_check_job job;
  // Of the file's parts that were collected so far.
  pbw_check_report file;
  uint64_t finding_count;
  pbw_finding_list findings;
  pbw_warnings to_findings;
} checker;

typedef struct checked_part {
  pbw_check_report report;
  uint64_t finding_count;
} checked_part;

static void report_fault(void* context, const pbw_error* fault) {
  pbw_task* task = context;
  pbw_task_report(task, &((checker*)task->context)->job.faults, fault);
}

static void report_finding(void* context, const pbw_error* finding) {
  pbw_task* task = context;
  pbw_task_report(task, &((checker*)task->context)->to_findings, finding);
}

static pbw_status check_part(pbw_task* task, pbw_error** error) {
  const checker* self = task->context;
  checked_part* result = task->result;
  pbw_check_report* report = &result->report;
  uint64_t left = self->run->options.limit;
  if (self->run->options.has_limit) left -= PBW_MIN(self->file.messages, left);
  bool is_single = pbw_stream_framing(task->part) == PBW_FRAMING_SINGLE;
  pbw_rules rules = {.limits = self->run->limits,
                     .poll = task->poll,
                     .findings = {{report_finding, task}, .is_full = self->job.full},
                     .warnings = is_single ? task->warnings : task->warnings_once,
                     .is_strict = self->job.strict};
  pbw_finite_check finite = {.faults = {report_fault, task}, .warnings = rules.warnings};
  pbw_status status = pbw_check_stream(task->part, left, &(pbw_warnings){report_fault, task},
                                       self->job.no_rules ? NULL : &rules,
                                       self->job.finite ? &finite : NULL, report, error);
  report->faults += finite.fault_count;
  result->finding_count = rules.findings.count;
  pbw_rules_free(&rules);
  PBW_TRY(status);
  return report->messages == left ? PBW_END : PBW_OK;
}

static bool accept_fault(pbw_task* task, pbw_error* failure) {
  if (pbw_error_status(failure) != PBW_ERROR_DATA) return false;
  pbw_check_report* report = &((checked_part*)task->result)->report;
  report->faults++;
  report->messages += pbw_error_record(failure) != 0;
  report_fault(task, failure);
  pbw_error_free(failure);
  return true;
}

static void add_remark(pbw_remark* sum, const pbw_remark* part) {
  if (sum->count) {
    sum->count += part->count;
  } else {
    *sum = *part;
  }
}

static pbw_status collect(pbw_task* task, pbw_error** error) {
  (void)error;
  checker* self = task->context;
  pbw_check_report* file = &self->file;
  const checked_part* result = task->result;
  const pbw_check_report* part = &result->report;
  self->finding_count += result->finding_count;
  file->messages += part->messages;
  file->faults += part->faults;
  add_remark(&file->unknown, &part->unknown);
  add_remark(&file->not_text, &part->not_text);
  add_remark(&file->lacking, &part->lacking);
  if (!task->is_last) return PBW_OK;

  if (self->job.strict) {
    file->faults +=
        file->unknown.count + file->not_text.count + file->lacking.count + self->finding_count;
  }
  self->run->report.finding_count += file->faults;
  const pbw_stream* stream = task->stream;
  pbw_verdict verdict = {
      .name = stream ? pbw_stream_name(stream) : pbw_run_input_name(self->run, task->input),
      .is_complete = stream && !task->has_failed,
      .type = stream ? pbw_stream_type(stream) : NULL,
      .framing = stream ? pbw_stream_framing(stream) : PBW_FRAMING_AUTO,
      .report = *file,
      .finding_count = self->finding_count,
  };
  if (self->job.conclude) self->job.conclude(self->job.context, &verdict);
  *file = (pbw_check_report){0};
  self->finding_count = self->findings.count = 0;
  return PBW_OK;
}

static pbw_status check_all(pbw_run* run, const pbw_check_job* given) {
  checker self = {.run = run};
  PBW_TRY(PBW_COPY_OPTIONS(&self.job, given, run->error));
  pbw_run_count_files_apart(run);
  run->reading.may_lack_type = true;
  run->reading.skip_corrupt = false;  // It goes on past bad records anyway, and must count them.
  pbw_verdict_writer writer;
  PBW_TRY(self.job.json ? pbw_verdict_writer_start(&writer, run, &self.job)
                        : pbw_run_protect_inputs(run));
  self.job.no_rules |= run->reading.no_hints;
  self.findings = (pbw_finding_list){self.job.findings, .is_full = self.job.full};
  self.to_findings = (pbw_warnings){pbw_finding_list_add, &self.findings};
  pbw_status status = pbw_run_job(run, &(pbw_job){.context = &self,
                                                  .result_size = sizeof(checked_part),
                                                  .work = check_part,
                                                  .accept = accept_fault,
                                                  .collect = collect});
  if (self.job.json) pbw_out_free(&writer.findings);
  return status;
}

pbw_status pbw_run_check(const pbw_run_options* options, const pbw_check_job* job,
                         pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? check_all(&run, job) : status, report);
}
