// The job that edits files. Each file is a run of its own, with its own output.
#include "engine/base/table.h"
#include "engine/edit/stream.h"
#include "engine/run/job.h"
#include "engine/run/layout.h"

typedef struct editor {
  pbw_run* run;
  pbw_edit_job job;
  pbw_query_options compiling;
} editor;

// One file's edit.
typedef struct edit {
  const editor* shared;
  pbw_run* run;  // On its stream.
  pbw_query* query;
  uint64_t record_count;      // With the corrupt ones that were skipped.
  uint64_t unselected_count;  // Of other types, which are copied.
  uint64_t finding_count;
  pbw_finding_list findings;
  pbw_warnings to_findings;
} edit;

typedef struct edited_part {
  pbw_edit_report report;
  uint64_t last_record;
  uint64_t unselected_count;
  uint64_t finding_count;
} edited_part;

static void add_report(pbw_edit_report* sum, const pbw_edit_report* part) {
  sum->matched += part->matched;
  sum->changed += part->changed;
  sum->dropped += part->dropped;
  sum->kept += part->kept;
}

// ---- Parts ----

// Comments, and messages that did not change, are copied with whatever they hold.
static int write_for_terminal(void* context, const char* data, size_t size) {
  pbw_out* out = context;
  for (const char* end = data + size; data < end;) {
    const char* blank = data;
    while (blank < end && *blank != '\n' && *blank != '\t' && *blank != '\r') blank++;
    pbw_out_printable(out, data, (size_t)(blank - data));
    if (blank < end && *blank != '\r') pbw_out_char(out, *blank);
    data = blank + (blank < end);
  }
  return out->failure;
}

static pbw_status start(void* context, const pbw_type* type, void** results, pbw_error** error) {
  (void)type;
  const edit* self = context;
  return pbw_run_new_results(self->run, self->query, (pbw_results**)results, error);
}

static void stop(void* results) { pbw_results_free(results); }

static void report_finding(void* context, const pbw_error* finding) {
  pbw_task* task = context;
  pbw_task_report(task, &((edit*)task->context)->to_findings, finding);
}

static pbw_status edit_part(pbw_task* task, pbw_error** error) {
  const edit* self = task->context;
  const pbw_run* run = self->run;
  bool is_single = pbw_stream_framing(task->part) == PBW_FRAMING_SINGLE;
  pbw_edit_options options = {.output_path = pbw_run_output_name(run),
                              .warnings = is_single ? task->warnings : task->warnings_once,
                              .drop_comments = self->shared->job.drop_comments,
                              .has_max_records = run->options.has_limit,
                              .no_rules = self->shared->job.no_rules,
                              .keep_unknown = self->shared->job.keep_unknown};
  if (options.has_max_records)
    options.max_records = run->options.limit - run->report.edits.kept - run->report.edits.dropped;
  pbw_results_set_poll(task->worker, task->poll.should_stop, task->poll.context);
  bool is_shown = run->options.to_terminal && !task->part->traits.armor;
  pbw_sink sink = {is_shown ? write_for_terminal : pbw_out_sink_write, task->out};
  edited_part* result = task->result;
  const pbw_edit_report* report = &result->report;
  pbw_finding_list findings = {{report_finding, task}, .is_full = self->shared->job.full};
  PBW_TRY(pbw_edit_stream(task->worker, task->part, &options, &sink, &findings, &result->report,
                          error));
  result->finding_count = findings.count;
  result->last_record = pbw_stream_record(task->part);
  result->unselected_count = task->part->unselected_count;
  task->ends_run = options.has_max_records && report->kept + report->dropped == options.max_records;
  return PBW_OK;
}

static pbw_status collect_part(pbw_task* task, pbw_error** error) {
  (void)error;
  edit* self = task->context;
  const edited_part* result = task->result;
  add_report(&self->run->report.edits, &result->report);
  self->unselected_count += result->unselected_count;
  self->finding_count += result->finding_count;
  self->record_count = task->part ? result->last_record : pbw_stream_record(task->stream);
  return PBW_OK;
}

// ---- One file ----

// Writing the same messages anew can give other bytes, so the output becomes a copy of the input.
static pbw_status copy_input(pbw_run* run, const char* path) {
  pbw_output* output = run->options.output;
  pbw_out_free(&run->out);
  pbw_packer_free(&run->packer);
  pbw_writer_discard(run->compressor);
  run->compressor = NULL;
  int failure = pbw_replacement_copy(&output->file, path);
  return failure ? pbw_fail_errno(run->error, failure, "copy", path) : PBW_OK;
}

static pbw_status warn_of_no_change(pbw_run* run, const pbw_stream* stream) {
  return pbw_run_warn(
      run, pbw_stream_name(stream), "the edit %s",
      run->report.edits.matched ? "changed nothing" : "matched nothing, so nothing changed");
}

static pbw_status conclude_unchanged(pbw_run* run, const pbw_stream* stream) {
  PBW_TRY(warn_of_no_change(run, stream));
  pbw_output* output = run->options.output;
  if (!output || output->file.is_direct) return PBW_OK;
  output->is_unneeded = output->source != NULL;
  bool is_packaged = pbw_stream_framing(stream) != PBW_FRAMING_SINGLE ||
                     pbw_stream_compression(stream) != PBW_COMPRESSION_NONE || stream->traits.armor;
  bool is_whole = !run->options.has_limit && !stream->traits.skip_corrupt && !stream->subset.option;
  const char* path = stream->traits.stamp ? stream->traits.path : NULL;
  return !output->is_unneeded && is_packaged && is_whole && path ? copy_input(run, path) : PBW_OK;
}

static pbw_status conclude(edit* self, const pbw_stream* stream, pbw_layout layout) {
  pbw_run* run = self->run;
  const pbw_edit_report* report = &run->report.edits;
  uint64_t total = self->record_count - self->unselected_count, dropped = total - report->kept;
  self->findings.count = self->finding_count;
  PBW_TRY(pbw_finding_list_conclude(&self->findings, pbw_stream_name(stream), run->error));
  PBW_TRY(pbw_run_warn_of_keys(run, run->error));
  if (dropped && !report->kept && !self->unselected_count)
    PBW_TRY(pbw_output_refuse_loss(run->options.output, "every record", run->error));
  if (report->changed) PBW_TRY(pbw_stream_refuse_joining(stream, run->options.output, run->error));
  if (dropped) {
    PBW_TRY(pbw_run_warn(run, pbw_stream_name(stream),
                         "dropped %" PRIu64 " of %" PRIu64 " record%s", dropped, total,
                         pbw_plural(total)));
  } else if (!report->changed) {
    PBW_TRY(conclude_unchanged(run, stream));
  }
  const char* name = pbw_run_output_name(run);
  const char* broken = pbw_layout_broken_promise(name, pbw_stream_path(stream), layout);
  if (!broken) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "%s has the input's %s, not the one that its name suggests",
           name, broken);
  pbw_advise(&warning, PBW_ERROR_DATA, "; {} changes it", "job", "convert");
  return pbw_warn(&run->warnings, warning, run->error);
}

static pbw_status edit_stream(const editor* shared, pbw_run* run) {
  const pbw_stream* stream = run->options.stream;
  pbw_output* output = run->options.output;
  edit self = {.shared = shared,
               .run = run,
               .findings = {run->warnings, .is_full = shared->job.full},
               .to_findings = {pbw_finding_list_add, &self.findings}};
  pbw_layout layout = {pbw_stream_format(stream), pbw_stream_framing(stream),
                       pbw_stream_compression(stream)};
  // A new file is as private as the input.
  const pbw_stamp* stamp = stream->traits.stamp;
  int failure =
      output && stamp ? pbw_replacement_restrict(&output->file, stamp->info.permissions) : 0;
  if (failure) return pbw_fail_errno(run->error, failure, "write", output->name);
  pbw_bytes text = shared->job.text;
  PBW_TRY(pbw_query_compile(pbw_stream_type(stream), text.data, text.size, &shared->compiling,
                            &self.query, run->error));
  pbw_status status = pbw_run_start_output(run, layout.compression, pbw_layout_is_binary(&layout));
  pbw_job job = {.context = &self,
                 .result_size = sizeof(edited_part),
                 .is_sequential = pbw_query_has_effects(self.query),
                 .start = start,
                 .stop = stop,
                 .work = edit_part,
                 .collect = collect_part};
  if (status == PBW_OK) {
    pbw_run_pack_output(run, pbw_stream_packing(stream));
    status = pbw_run_job(run, &job);
    pbw_stream_copy_closing(stream, &run->packer);
  }
  pbw_query_release(self.query);
  return status == PBW_OK ? conclude(&self, stream, layout) : status;
}

// ---- In place ----

static pbw_status replace_file(pbw_task* task, pbw_error** error) {
  pbw_run_options options = pbw_task_options(task);
  const char* path = pbw_stream_path(task->part);
  if (!path || !task->part->traits.stamp) {
    pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "only a file can be edited in place");
    pbw_error_set_file(error, pbw_stream_name(task->part));
    return status;
  }
  pbw_output_options opening = {.struct_size = sizeof opening, .warnings = task->warnings};
  PBW_TRY(pbw_output_open_with(path, &opening, &options.output, error));
  pbw_run file;
  pbw_status status = pbw_run_begin(&file, &options, error);
  pbw_run_allow_rewriting(&file);
  if (status == PBW_OK) status = edit_stream(task->context, &file);
  *(pbw_edit_report*)task->result = file.report.edits;
  if ((status = pbw_run_end(&file, status, NULL)) == PBW_OK)
    return pbw_output_commit(options.output, error);
  pbw_output_discard(options.output);
  return status;
}

static pbw_status collect_file(pbw_task* task, pbw_error** error) {
  (void)error;
  add_report(&((editor*)task->context)->run->report.edits, task->result);
  return PBW_OK;
}

// A file that is named twice is edited twice. False if memory ran out.
static bool names_each_once(const pbw_run_options* options) {
  pbw_arena arena;
  pbw_arena_init(&arena, NULL);
  pbw_table seen = {0};
  bool is_new = true;
  for (size_t i = 0; is_new && i < options->path_count; i++) {
    pbw_file_info info;
    if (pbw_path_info(options->paths[i], &info) != 0) continue;
    uint64_t identity[] = {info.device, info.inode};
    pbw_bytes key = {pbw_arena_copy(&arena, (char*)identity, sizeof identity), sizeof identity};
    size_t before = seen.count;
    is_new = key.data && pbw_table_insert(&seen, &arena, key) && seen.count > before;
  }
  pbw_arena_free(&arena);
  return is_new;
}

static pbw_status edit_in_place(editor* self) {
  pbw_run* run = self->run;
  if (run->options.has_limit || pbw_run_subset_option(run)) {
    pbw_status status =
        pbw_fail(run->error, PBW_ERROR_ARGUMENT, "%s",
                 run->options.has_limit ? "a limit would cut the file short"
                                        : "the file would lose the records that are left out");
    return pbw_advise(run->error, status, "; write to another with {} instead", "output", NULL);
  }
  for (size_t i = 0; i < run->options.path_count; i++) {
    if (pbw_run_input_kind(run, i) != PBW_INPUT_PATH)
      return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "an edit in place needs a file");
  }
  run->options.output = run->reading.output = NULL;
  // Whatever the type, so that a fault in the expression is told once.
  pbw_query* query;
  PBW_TRY(pbw_query_compile(NULL, self->job.text.data, self->job.text.size, &self->compiling,
                            &query, run->error));
  bool has_effects = pbw_query_has_effects(query);
  pbw_query_release(query);
  // If a failure ends the job, no later file may have been replaced by then.
  bool needs_order = has_effects || !run->options.failures.report;
  pbw_job job = {
      .context = self,
      .result_size = sizeof(pbw_edit_report),
      .is_sequential = needs_order || (run->options.threads > 1 && !names_each_once(&run->options)),
      .takes_files = true,
      .work = replace_file,
      .collect = collect_file};
  return pbw_run_job(run, &job);
}

// ---- As a diff ----

static pbw_status preview(const editor* shared, pbw_run* run, const pbw_sink* sink) {
  pbw_stream* stream = run->options.stream;
  pbw_edit_options options = {.warnings = run->warnings,
                              .no_rules = shared->job.no_rules,
                              .full = shared->job.full,
                              .drop_comments = shared->job.drop_comments,
                              .has_max_records = run->options.has_limit,
                              .max_records = run->options.limit,
                              .keep_unknown = shared->job.keep_unknown};
  pbw_query* query;
  PBW_TRY(pbw_query_compile(pbw_stream_type(stream), shared->job.text.data, shared->job.text.size,
                            &shared->compiling, &query, run->error));
  pbw_results* results;
  pbw_edit_report* report = &run->report.edits;
  pbw_status status = pbw_results_new(query, &results, run->error);
  if (status == PBW_OK) {
    pbw_results_set_poll(results, run->options.poll.should_stop, run->options.poll.context);
    status = pbw_edit_preview(results, stream, &options, sink, report, run->error);
    pbw_results_free(results);
  }
  pbw_query_release(query);
  bool is_idle = status == PBW_OK && !report->changed && !report->dropped;
  return is_idle ? warn_of_no_change(run, stream) : status;
}

static pbw_status preview_file(pbw_task* task, pbw_error** error) {
  const editor* shared = task->context;
  pbw_run_options options = pbw_task_options(task);
  pbw_sink sink = {shared->run->options.to_terminal ? write_for_terminal : pbw_out_sink_write,
                   task->out};
  pbw_run file;
  pbw_status status = pbw_run_begin(&file, &options, error);
  if (status == PBW_OK) status = preview(shared, &file, &sink);
  *(pbw_edit_report*)task->result = file.report.edits;
  return pbw_run_end(&file, status, NULL);
}

static pbw_status preview_all(editor* self) {
  PBW_TRY(pbw_run_start_text(self->run));
  return pbw_run_job(self->run, &(pbw_job){.context = self,
                                           .result_size = sizeof(pbw_edit_report),
                                           .is_sequential = true,
                                           .takes_files = true,
                                           .work = preview_file,
                                           .collect = collect_file});
}

// ---- The job ----

// Keys that stay in place are passed over like those that go.
static pbw_status allow_unknown(pbw_run* run) {
  if (!run->reading.ignore_unknown) {
    run->reading.ignore_unknown = true;
    return PBW_OK;
  }
  pbw_status status =
      pbw_fail(run->error, PBW_ERROR_ARGUMENT, "unknown keys cannot be both kept and deleted");
  status = pbw_advise(run->error, status, "; give {}", "keep_unknown", NULL);
  return pbw_advise(run->error, status, " or {}", "ignore_unknown", NULL);
}

static pbw_status edit_to_output(const editor* self) {
  pbw_run* run = self->run;
  if (run->input_count != 1) {
    pbw_status status =
        pbw_fail(run->error, PBW_ERROR_ARGUMENT, "an output takes the edit of one file");
    return pbw_advise(run->error, status, "; edit several with {} instead", "in_place", "true");
  }
  run->options.failures = (pbw_warnings){0};
  pbw_run_allow_rewriting(run);
  PBW_TRY(pbw_run_keep_open(run));
  return edit_stream(self, run);
}

static pbw_status edit_all(pbw_run* run, const pbw_edit_job* given) {
  editor self = {.run = run};
  PBW_TRY(PBW_COPY_OPTIONS(&self.job, given, run->error));
  PBW_TRY(PBW_COPY_OPTIONS(&self.compiling, self.job.options, run->error));
  self.compiling.struct_size = sizeof self.compiling;
  self.compiling.is_edit = true;
  pbw_run_order_log(run, &self.compiling.log);
  PBW_TRY(pbw_check_edit_options(self.job.drop_comments, self.job.keep_unknown, run->error));
  if (self.job.keep_unknown) PBW_TRY(allow_unknown(run));
  PBW_TRY(self.job.diff       ? preview_all(&self)
          : self.job.in_place ? edit_in_place(&self)
                              : edit_to_output(&self));
  if (self.job.keep_unknown) run->reading.ignore_unknown = false;
  if (run->formats_read != 1U << PBW_FORMAT_BINARY) return PBW_OK;
  if (self.job.keep_unknown)
    return pbw_run_warn_of_idle(run, "binary keeps its unknown fields", "keep_unknown");
  return self.job.drop_comments
             ? pbw_run_warn_of_idle(run, "binary has no comments", "drop_comments")
             : PBW_OK;
}

pbw_status pbw_run_edit(const pbw_run_options* options, const pbw_edit_job* job,
                        pbw_run_report* report, pbw_error** error) {
  // Several inputs get their inferred schema as the run begins. A faulty struct is told of there.
  pbw_run_options own;
  pbw_stream_options reading;
  if (job && PBW_COPY_OPTIONS(&own, options, NULL) == PBW_OK &&
      PBW_COPY_OPTIONS(&reading, own.reading, NULL) == PBW_OK) {
    own.struct_size = sizeof own;
    reading.struct_size = sizeof reading;
    reading.expression = job->text;
    own.reading = &reading;
    options = &own;
  }
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? edit_all(&run, job) : status, report);
}
