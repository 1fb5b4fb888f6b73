// The jobs that print messages for reading: with a schema, and without.
#include <stdio.h>

#include "engine/run/job.h"

static pbw_status show(const pbw_show_options* shared, const pbw_stream* stream,
                       const pbw_message* message, const pbw_sink* sink, uint64_t* damage_count,
                       pbw_error** error) {
  char record[32] = "";
  if (pbw_stream_framing(stream) != PBW_FRAMING_SINGLE)
    snprintf(record, sizeof record, ", record %" PRIu64, pbw_stream_record(stream));
  char title[1024];
  snprintf(title, sizeof title, "%.600s%s: %.300s", pbw_stream_name(stream), record,
           pbw_message_type(message)->full_name.data);
  pbw_show_options options = *shared;
  options.title = title;
  return pbw_message_show(message, &options, sink, damage_count, error);
}

static pbw_status show_each(pbw_task* task, const pbw_message* message, pbw_error** error) {
  return show(task->context, task->part, message, &task->sink, NULL, error);
}

// ---- Salvage ----

typedef struct salvager {
  pbw_run* run;
  const pbw_show_options* options;
  pbw_out marks;  // Of damage to the framing, shown after what is left of the record.
  uint64_t left;
} salvager;

static void mark(salvager* self, const pbw_error* fault) {
  pbw_out* out = &self->marks;
  const pbw_show_options* options = self->options;
  self->run->report.finding_count++;
  pbw_out_format(out, "%s!! damaged", options->colour ? "\033[1;31m" : "");
  if (pbw_error_offset(fault) >= 0)
    pbw_out_format(out, " at byte %" PRId64, pbw_error_offset(fault));
  if (pbw_error_line(fault)) pbw_out_format(out, " at line %" PRIu64, pbw_error_line(fault));
  if (pbw_error_record(fault)) pbw_out_format(out, ", in record %" PRIu64, pbw_error_record(fault));
  pbw_error* spelt = pbw_error_spell(fault, options->speller.spell ? &options->speller : NULL);
  if (pbw_error_status(spelt) == PBW_ERROR_MEMORY) out->failure = ENOMEM;
  pbw_out_format(out, ": %s%s\n", pbw_error_message(spelt), options->colour ? "\033[0m" : "");
  pbw_error_free(spelt);
}

static void take_warning(void* context, const pbw_error* warning) {
  salvager* self = context;
  if (pbw_error_status(warning) == PBW_ERROR_DATA &&
      (pbw_error_record(warning) || pbw_error_offset(warning) >= 0)) {
    mark(self, warning);
  } else {
    self->run->warnings.report(self->run, warning);
  }
}

static bool is_damage(pbw_status status) {
  return status == PBW_ERROR_DATA || status == PBW_ERROR_SYNTAX || status == PBW_ERROR_NOT_FOUND ||
         status == PBW_ERROR_TYPE || status == PBW_ERROR_RANGE;
}

static pbw_status salvage_stream(salvager* self, pbw_stream* stream, pbw_error** error) {
  pbw_run* run = self->run;
  for (pbw_status status = PBW_OK; status != PBW_END && self->left;) {
    pbw_message* message;
    if ((status = pbw_stream_next(stream, &message, error)) == PBW_OK) {
      uint64_t damage_count = 0;
      status = show(self->options, stream, message, &(pbw_sink){pbw_out_sink_write, &run->out},
                    &damage_count, error);
      pbw_message_release(message);
      run->report.finding_count += damage_count;
      self->left--;
    }
    if (*error && !is_damage(status)) return status;
    if (*error) mark(self, *error);
    pbw_error_clear(error);
    PBW_TRY(pbw_out_finish(&self->marks, error));
    pbw_out_write(&run->out, self->marks.begin, pbw_out_bytes(&self->marks).size);
    self->marks.at = self->marks.begin;
    PBW_TRY(pbw_run_advance(run, NULL, error));
  }
  return PBW_OK;
}

static pbw_status salvage(pbw_run* run, const pbw_show_options* options) {
  salvager self = {.run = run, .options = options, .left = run->options.limit};
  pbw_out_init_memory(&self.marks, NULL);
  run->reading.salvage = true;
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < run->input_count; i++) {
    pbw_stream* stream;
    pbw_error* failure = NULL;
    if (pbw_run_open(run, i, &(pbw_warnings){take_warning, &self}, &run->wait, &stream, &failure) !=
            PBW_OK ||
        salvage_stream(&self, stream, &failure) != PBW_OK) {
      status = pbw_run_fail(run, failure);
    }
    pbw_run_close(run, stream);
  }
  pbw_out_free(&self.marks);
  return status;
}

static pbw_status show_all(pbw_run* run, const pbw_show_options* given) {
  pbw_show_options options;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, run->error));
  options.struct_size = sizeof options;
  options.colour |= run->options.colour;
  PBW_TRY(pbw_run_start_text(run));
  if (options.salvage) return salvage(run, &options);
  return pbw_run_job(run, &(pbw_job){.context = &options, .each = show_each});
}

pbw_status pbw_run_show(const pbw_run_options* options, const pbw_show_options* job,
                        pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? show_all(&run, job) : status, report);
}

// ---- Without a schema ----

static pbw_status print_records(pbw_task* task, pbw_error** error) {
  pbw_run* run = task->context;
  pbw_stream* part = task->part;
  pbw_raw_options options = {
      .struct_size = sizeof options, .limits = &run->limits, .name = pbw_stream_name(part)};
  while (run->options.limit) {
    pbw_bytes bytes;
    pbw_status status = pbw_stream_next_bytes(part, &bytes, &options.offset, error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    options.record = pbw_stream_framing(part) == PBW_FRAMING_SINGLE ? 0 : pbw_stream_record(part);
    if (options.record) pbw_out_format(task->out, "# record %" PRIu64 "\n", options.record);
    PBW_TRY(pbw_bytes_write_raw(bytes.data, bytes.size, &options, &task->sink, error));
    if (run->options.has_limit) run->options.limit--;
  }
  task->ends_run = true;
  return PBW_OK;
}

pbw_status pbw_run_raw(const pbw_run_options* options, pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  run.reading.no_type = true;
  if (status == PBW_OK) status = pbw_run_start_text(&run);
  if (status == PBW_OK)
    status = pbw_run_job(&run, &(pbw_job){.context = &run, .work = print_records});
  return pbw_run_end(&run, status, report);
}
