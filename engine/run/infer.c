// One schema from all of a run's inputs: to write it, or to read them with it.
#include <stdlib.h>

#include "engine/records/infer.h"
#include "engine/run/run.h"

// ---- The job ----

// Or YAML. Those need no schema to be read without one.
static bool has_read_only_json(const pbw_run* run) {
  return run->formats_read &&
         !(run->formats_read & ~(1U << PBW_FORMAT_JSON | 1U << PBW_FORMAT_YAML));
}

static pbw_status add_input(pbw_run* run, size_t index, pbw_inference* inference,
                            pbw_evidence_options* options, pbw_error** error) {
  pbw_stream* stream;
  pbw_warnings warnings = options->is_lenient ? (pbw_warnings){0} : run->warnings;
  PBW_TRY(pbw_run_open(run, index, &warnings, &run->wait, &stream, error));
  bool is_needless = options->is_lenient && has_read_only_json(run);
  pbw_status status =
      is_needless ? PBW_OK : pbw_stream_add_evidence(stream, inference, options, error);
  pbw_run_close(run, stream);
  return status;
}

static pbw_status write_schema(pbw_run* run, pbw_inference* inference) {
  if (run->options.stream)
    return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "this job reads paths, not a stream");
  PBW_TRY(pbw_run_require_message(run));
  PBW_TRY(pbw_prepare_inference(&run->reading, run->error));
  PBW_TRY(pbw_run_start_text(run));
  pbw_evidence_options options = {run->options.limit, false, run->warnings, run->options.poll};
  for (size_t i = 0; i < run->input_count && options.records_left; i++)
    PBW_TRY(add_input(run, i, inference, &options, run->error));
  // Not through the run, which would put each in the middle of the file's text.
  return pbw_inference_write(inference, &run->out, &run->options.warnings, run->error);
}

pbw_status pbw_run_infer(const pbw_run_options* options, pbw_run_report* report,
                         pbw_error** error) {
  pbw_run run;
  pbw_inference* inference = NULL;
  pbw_status status = pbw_run_begin(&run, options, error);
  if (status == PBW_OK) status = pbw_inference_new(&run.limits, &inference, error);
  if (status == PBW_OK) status = write_schema(&run, inference);
  pbw_inference_free(inference);
  return pbw_run_end(&run, status, report);
}

// ---- For other jobs ----

// If it cannot be opened twice. What cannot be opened at all is left for the job to report.
static pbw_status spool_input(pbw_run* run, size_t index) {
  const char* path = run->options.paths[index];
  pbw_file file = {.poll = run->wait};
  pbw_file_info info;
  pbw_input_kind kind = pbw_run_input_kind(run, index);
  if (kind == PBW_INPUT_MESSAGE) return PBW_OK;
  bool is_named = kind == PBW_INPUT_PATH;
  if (is_named && (pbw_path_info(path, &info) != 0 || info.is_regular || info.is_folder ||
                   pbw_open_to_read(path, &file.poll, &file.fd) != 0))
    return PBW_OK;
  pbw_source source = kind == PBW_INPUT_SOURCE ? run->options.inputs[index].source
                                               : (pbw_source){pbw_file_read, &file};
  pbw_status status = pbw_spool(&source, NULL, &run->spools[index], run->error);
  if (status != PBW_OK) pbw_error_set_file(run->error, pbw_run_input_name(run, index));
  if (is_named) pbw_fd_close(file.fd);
  return status;
}

static pbw_status add_inputs(pbw_run* run, pbw_inference* inference) {
  pbw_evidence_options options = {UINT64_MAX, true, run->warnings, run->options.poll};
  for (size_t i = 0; i < run->input_count; i++) {
    PBW_TRY(spool_input(run, i));
    pbw_error* failure = NULL;
    pbw_status status = add_input(run, i, inference, &options, &failure);
    // The job will meet these again, and fail for that file alone.
    bool can_wait =
        status == PBW_ERROR_IO || status == PBW_ERROR_DATA || status == PBW_ERROR_SYNTAX;
    if (failure) pbw_error_append(can_wait ? NULL : run->error, failure);
    if (!can_wait) PBW_TRY(status);
  }
  return PBW_OK;
}

pbw_status pbw_run_infer_type(pbw_run* run) {
  pbw_stream_options reading = run->reading;
  PBW_TRY(pbw_prepare_inference(&run->reading, run->error));
  run->reading.output = NULL;
  pbw_subset_clear(&run->reading);
  if (!(run->spools = calloc(run->input_count, sizeof *run->spools)))
    return pbw_fail_memory(run->error);
  pbw_inference* inference;
  PBW_TRY(pbw_inference_new(&run->limits, &inference, run->error));
  pbw_status status = add_inputs(run, inference);
  reading.no_schema = false;
  if (status == PBW_OK) status = pbw_inference_expect(inference, reading.expression, run->error);
  if (status == PBW_OK) {
    status = has_read_only_json(run)
                 ? pbw_load_plain_json(&run->inferred, run->error)
                 : pbw_inference_load(inference, &run->warnings, &run->inferred, run->error);
  }
  pbw_inference_free(inference);
  reading.type = run->inferred;
  run->reading = reading;
  return status;
}
