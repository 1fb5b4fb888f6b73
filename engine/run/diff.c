// The job that compares two files.
#include "engine/run/run.h"

static void take_type_of_message(pbw_run* run) {
  pbw_stream_options* reading = &run->reading;
  if (reading->type || reading->type_name || reading->schema || reading->no_schema ||
      reading->hint_count || reading->include_count)
    return;
  for (size_t i = 0; i < run->input_count; i++) {
    if (pbw_run_input_kind(run, i) == PBW_INPUT_MESSAGE)
      reading->type = pbw_message_type(run->options.inputs[i].message);
  }
}

static pbw_status compare(pbw_run* run, const pbw_diff_options* given, bool is_quiet) {
  pbw_diff_options options;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, run->error));
  if (run->input_count != 2)
    return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "diff takes two files");
  if (pbw_run_input_kind(run, 0) == PBW_INPUT_STANDARD &&
      pbw_run_input_kind(run, 1) == PBW_INPUT_STANDARD)
    return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "only one of the files can be standard input");
  PBW_TRY(pbw_run_require_message(run));
  pbw_run_count_files_apart(run);
  take_type_of_message(run);
  options.struct_size = sizeof options;
  options.max_records = run->options.limit;
  options.warnings = run->warnings;
  options.colour |= run->options.colour;
  PBW_TRY(is_quiet ? pbw_run_protect_inputs(run) : pbw_run_start_text(run));
  pbw_stream* sides[2] = {0};
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < 2; i++)
    status = pbw_run_open(run, i, &run->warnings, &run->wait, &sides[i], run->error);
  if (status == PBW_OK) {
    status = pbw_stream_diff(sides[0], sides[1], &options,
                             is_quiet ? NULL : &(pbw_sink){pbw_out_sink_write, &run->out},
                             &run->report.finding_count, run->error);
  }
  pbw_stream_close(sides[0]);
  pbw_stream_close(sides[1]);
  return status;
}

pbw_status pbw_run_diff(const pbw_run_options* options, const pbw_diff_options* job, bool quiet,
                        pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? compare(&run, job, quiet) : status, report);
}
