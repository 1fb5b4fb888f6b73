#include "engine/run/run.h"

#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/os/thread.h"
#include "engine/run/layout.h"
#include "engine/value/keys.h"

// ---- Reporting ----

static void flush(pbw_run* run) {
  // A failure stays in `out`, for whoever finishes it.
  if (pbw_out_finish(&run->out, NULL) != PBW_OK) return;
}

void pbw_run_report_to(pbw_run* run, const pbw_warnings* listener, const pbw_error* error) {
  flush(run);
  if (listener->report) listener->report(listener->context, error);
}

static void warn(void* run, const pbw_error* warning) {
  pbw_run_report_to(run, &((pbw_run*)run)->options.warnings, warning);
}

static void warn_once(void* context, const pbw_error* warning) {
  pbw_run* run = context;
  uint32_t bit = 1U << pbw_error_status(warning);
  if (!(run->statuses_warned & bit)) warn(run, warning);
  run->statuses_warned |= bit;
}

static int write_log(void* context, const char* data, size_t size) {
  pbw_run* run = context;
  flush(run);
  return run->log.write(run->log.context, data, size);
}

void pbw_run_order_log(pbw_run* run, pbw_sink* log) {
  run->log = *log;
  if (log->write) *log = (pbw_sink){write_log, run};
}

static bool should_stop(const pbw_run* run) {
  const pbw_poll* poll = &run->options.poll;
  return poll->should_stop && poll->should_stop(poll->context);
}

static bool should_stop_waiting(void* run) {
  flush(run);
  return should_stop(run);
}

pbw_status pbw_run_fail(pbw_run* run, pbw_error* failure) {
  pbw_status status = pbw_error_status(failure);
  // A failure of the output would be the same for every other file.
  if (!run->options.failures.report || status == PBW_ERROR_CANCELLED || run->out.failure) {
    pbw_error_append(run->error, failure);
    return status;
  }
  run->report.failure_count++;
  pbw_run_report_to(run, &run->options.failures, failure);
  pbw_error_free(failure);
  return PBW_OK;
}

pbw_status pbw_run_warn(pbw_run* run, const char* file, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pbw_error* warning = NULL;
  pbw_vfail(&warning, PBW_ERROR_DATA, NULL, 0, format, arguments);
  va_end(arguments);
  pbw_error_set_file(&warning, file);
  return pbw_warn(&run->warnings, warning, run->error);
}

pbw_status pbw_run_warn_of_idle(pbw_run* run, const char* reason, const char* option) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_ARGUMENT, "%s", reason);
  pbw_advise(&warning, PBW_ERROR_ARGUMENT, ", so {} has no effect", option, NULL);
  return pbw_warn(&run->warnings, warning, run->error);
}

pbw_status pbw_run_advance(pbw_run* run, const pbw_progress* progress, pbw_error** error) {
  if (run->options.to_terminal) flush(run);
  if (progress && run->options.progress)
    run->options.progress(run->options.progress_context, progress);
  return should_stop(run) ? pbw_fail(error, PBW_ERROR_CANCELLED, "the job was cancelled") : PBW_OK;
}

// ---- Inputs ----

pbw_status pbw_run_keep_open(pbw_run* run) {
  if (run->options.stream) return PBW_OK;
  PBW_TRY(pbw_run_open(run, 0, &run->warnings, &run->wait, &run->kept, run->error));
  run->options.stream = run->kept;
  return PBW_OK;
}

pbw_status pbw_run_require_message(const pbw_run* run) {
  if (run->options.limit) return PBW_OK;
  return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "the limit must be at least 1");
}

void pbw_run_close(const pbw_run* run, pbw_stream* stream) {
  if (stream != run->options.stream) pbw_stream_close(stream);
}

// ---- Output ----

void pbw_run_allow_rewriting(pbw_run* run) {
  if (!run->options.output) return;
  run->options.output->may_rewrite =
      !run->options.has_limit && !pbw_run_subset_option(run) && !pbw_run_split(run);
}

pbw_status pbw_run_protect_inputs(const pbw_run* run) {
  const pbw_run_options* options = &run->options;
  if (!pbw_output_has_target(options->output)) return PBW_OK;
  if (options->output->may_rewrite && !options->output->file.is_direct) return PBW_OK;
  for (size_t i = 0; i < options->path_count; i++) {
    if (pbw_run_input_kind(run, i) == PBW_INPUT_PATH)
      PBW_TRY(pbw_output_protect(options->output, options->paths[i], run->error));
  }
  return PBW_OK;
}

pbw_status pbw_run_start_output(pbw_run* run, pbw_compression compression, bool is_binary) {
  const pbw_run_options* options = &run->options;
  pbw_error** error = run->error;
  PBW_TRY(pbw_run_protect_inputs(run));
  const pbw_sink* sink = options->output ? &options->output->sink : &options->sink;
  if (!sink->write) return pbw_fail(error, PBW_ERROR_ARGUMENT, "this job needs an output");
  if (pbw_run_split(run) && !run->writes_results)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "only results and records can be split into files");
  bool is_compressed = compression > PBW_COMPRESSION_NONE;
  if (options->to_terminal && (is_binary || is_compressed)) {
    pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "binary is not written to a terminal");
    return pbw_advise(error, status, "; use {}, or a pipe", "output", NULL);
  }
  if (options->to_terminal) {
    pbw_out_init_display(&run->out, &run->filter, sink);
    return PBW_OK;
  }
  run->compression = compression;
  pbw_sink layers;
  PBW_TRY(pbw_run_open_layers(run, sink, &layers));
  pbw_out_init_sink(&run->out, &layers);
  return PBW_OK;
}

pbw_status pbw_run_start_text(pbw_run* run) {
  pbw_layout promised = pbw_layout_for(pbw_run_output_name(run), (pbw_layout){0});
  return pbw_run_start_output(run, promised.compression, false);
}

// ---- Beginning and ending ----

static size_t count_threads(const pbw_run_options* options) {
  enum { kMostThreads = 256 };
  size_t standard_inputs = 0;
  for (size_t i = 0; i < options->path_count; i++)
    standard_inputs += pbw_is_standard_input(options->paths[i]);
  if (standard_inputs > 1 || options->has_limit || !options->threads) return 1;
  size_t count = options->threads == PBW_ALL_CORES ? pbw_core_count() : options->threads;
  return PBW_MIN(count, (size_t)kMostThreads);
}

pbw_status pbw_run_begin(pbw_run* run, const pbw_run_options* options, pbw_error** error) {
  run->error = error;
  run->warnings = (pbw_warnings){warn, run};
  run->wait = (pbw_poll){should_stop_waiting, run};
  run->warnings_once = (pbw_warnings){warn_once, run};
  run->statuses_warned = 0;
  run->kept = NULL;
  run->slots = NULL;
  run->relay = (pbw_relay){0};
  run->sample_type = NULL;
  run->sample_has_records = false;
  run->spools = NULL;
  run->inferred = NULL;
  run->packer = (pbw_packer){0};
  run->packing = (pbw_packing){0};
  run->compressor = NULL;
  run->writes_results = run->counts_files_apart = false;
  run->heading = (pbw_buffer){0};
  run->key_watch = NULL;
  run->has_read_records = false;
  run->formats_read = 0;
  run->report = (pbw_run_report){0};
  pbw_out_init_memory(&run->out, NULL);
  pbw_catalog_init(&run->catalog);
  pbw_run_options* own = &run->options;
  pbw_stream_options* reading = &run->reading;
  PBW_TRY(PBW_COPY_OPTIONS(own, options, error));
  PBW_TRY(PBW_COPY_OPTIONS(reading, own->reading, error));
  PBW_TRY(pbw_limits_resolve(reading->limits, &run->limits, error));
  PBW_TRY(pbw_subset_check(reading, error));
  run->skip_left = own->stream ? 0 : reading->skip;
  // A later file of the output would be put in place without what a failure left out.
  if (pbw_run_split(run)) own->failures = (pbw_warnings){0};
  if (own->stream && own->path_count)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a job reads paths or a stream, but not both");
  run->input_count = own->stream ? 1 : own->path_count;
  own->threads = (uint32_t)count_threads(own);
  if (!own->has_limit) own->limit = UINT64_MAX;
  if (own->stream) {
    run->limits = own->stream->traits.limits;
    run->has_read_records = pbw_stream_framing(own->stream) != PBW_FRAMING_SINGLE;
    if (!own->warnings.report) own->warnings = own->stream->warnings;
    if (!own->poll.should_stop) own->poll = own->stream->file.poll;
  }
  reading->struct_size = sizeof *reading;
  reading->output = own->output;
  if (!reading->catalog) reading->catalog = &run->catalog;
  PBW_TRY(pbw_run_take_inputs(run));
  // One input is left to its stream, so that a job which reads nothing waits for nothing.
  if (reading->no_schema && own->path_count > 1) PBW_TRY(pbw_run_infer_type(run));
  // Once here, so that a wrong name is not reported for every file.
  const char* name = reading->type_name;
  if (!name || !reading->schema || reading->type) return PBW_OK;
  return pbw_schema_find_type(reading->schema, name, strlen(name), &reading->type, error);
}

pbw_status pbw_run_end(pbw_run* run, pbw_status status, pbw_run_report* report) {
  if (status == PBW_OK && run->formats_read == 1U << PBW_FORMAT_BINARY &&
      run->reading.ignore_unknown)
    status = pbw_run_warn_of_idle(run, "binary keeps its unknown fields", "ignore_unknown");
  bool reads_no_source = !run->reading.schema && !run->reading.type && run->formats_read &&
                         !(run->formats_read & 1U << PBW_FORMAT_TEXT);
  if (status == PBW_OK && reads_no_source && run->reading.include_count)
    status = pbw_run_warn_of_idle(run, "no .proto file is read", "include");
  if (status == PBW_OK && reads_no_source && run->reading.allow_missing_imports)
    status = pbw_run_warn_of_idle(run, "no .proto file is read", "allow_missing_imports");
  // What came before a failure is still written, but a compressed stream is then left unfinished.
  pbw_status written = pbw_out_close(&run->out, PBW_OK, status == PBW_OK ? run->error : NULL);
  if (status == PBW_OK) status = written;
  status = pbw_run_close_layers(run, status);
  if (status != PBW_OK && run->writes_results)
    pbw_output_note_finished(run->options.output, run->error);
  pbw_buffer_free(&run->heading);
  pbw_key_watch_free(run->key_watch);
  pbw_stream_close(run->kept);
  pbw_run_free_inputs(run);
  if (run->sample_type) pbw_schema_release((pbw_schema*)run->sample_type->schema);
  for (size_t i = 0; run->spools && i < run->input_count; i++) pbw_input_free(&run->spools[i]);
  free(run->spools);
  if (run->inferred) pbw_schema_release((pbw_schema*)run->inferred->schema);
  pbw_catalog_clear(&run->catalog);
  if (report) {
    run->report.struct_size = report->struct_size;
    // Left unfilled, a report without a size would say that all is well.
    size_t first_size = offsetof(pbw_run_report, is_last_true) + sizeof report->is_last_true;
    size_t size = report->struct_size ? report->struct_size : first_size;
    memcpy(report, &run->report, PBW_MIN(size, sizeof *report));
  }
  return status;
}
