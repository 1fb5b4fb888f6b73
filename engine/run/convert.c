// The job that writes each message in another format or framing.
#include <stdio.h>
#include <stdlib.h>

#include "engine/format/common/readers.h"
#include "engine/records/sniff.h"
#include "engine/run/csv.h"
#include "engine/run/job.h"
#include "engine/run/layout.h"
#include "engine/run/relocate.h"

// What the output lacks, or should have had. Told once, at the end.
typedef struct remarks {
  pbw_losses losses;
  uint64_t message_count;
  uint64_t incomplete_count;
  uint64_t heading_count;  // Of messages in text.
  bool replaces_text;      // The output takes the place of an input in JSON or text.
  bool had_envelopes;
} remarks;

typedef struct conversion {
  pbw_run* run;
  pbw_convert_job job;
  pbw_layout layout;
  pbw_envelope envelope;
  pbw_json_write_options json;
  remarks total;
} conversion;

// ---- One message ----

static pbw_status encode(const conversion* self, pbw_task* task, const pbw_message* message,
                         bool is_alone, const pbw_sink* sink, pbw_error** error) {
  pbw_losses* losses = &((remarks*)task->result)->losses;
  if (pbw_format_is_wire(self->layout.format)) {
    // What was only guessed to be a message may be bytes, which another order would destroy.
    bool is_declared = !pbw_is_inferred(pbw_message_type(message));
    pbw_serialize_options options = {sizeof options, .partial = self->job.partial,
                                     .deterministic = is_declared};
    return pbw_message_serialize(message, &options, sink, error);
  }
  if (self->layout.format == PBW_FORMAT_TEXT) {
    pbw_text_write_options options = {sizeof options, self->job.omit_unknown, losses,
                                      self->job.readable};
    return pbw_message_write_text(message, &options, sink, error);
  }
  pbw_json_write_options options = self->json;
  options.losses = losses;
  if (self->layout.format == PBW_FORMAT_YAML)
    return pbw_message_write_yaml(message, &options, sink, error);
  if (is_alone && self->run->options.to_terminal && !self->job.has_indent) options.indent = 2;
  return pbw_message_write_json(message, &options, sink, error);
}

// Binary that lacks a required field can still be looked at, as with protoc. Text that lacks one
// has a mistake, which the attempt to serialize it names.
static pbw_status check_required(const conversion* self, pbw_task* task, const pbw_message* message,
                                 pbw_error** error) {
  if (self->job.partial || pbw_format_is_wire(self->layout.format)) return PBW_OK;
  bool is_initialized;
  PBW_TRY(pbw_message_is_initialized(message, NULL, &is_initialized, error));
  if (is_initialized) return PBW_OK;
  if (task->part->traits.format != PBW_FORMAT_BINARY)
    return pbw_message_serialize(message, NULL, &(pbw_sink){pbw_buffer_write, task->worker}, error);
  ((remarks*)task->result)->incomplete_count++;
  return PBW_OK;
}

// Text has no framing of its own, so a comment tells its messages apart.
static void write_heading(const conversion* self, pbw_task* task) {
  bool is_record = pbw_stream_framing(task->part) != PBW_FRAMING_SINGLE;
  bool has_many_files = self->run->input_count > 1;
  if (self->layout.framing || (!is_record && !has_many_files) || pbw_run_split(self->run) == 1)
    return;
  ((remarks*)task->result)->heading_count++;
  pbw_out_string(task->out, has_many_files ? "# " : "#");
  for (const char* c = pbw_stream_name(task->part); has_many_files && *c; c++)
    pbw_out_format(task->out, *c >= ' ' && *c <= '~' ? "%c" : "\\%03o", (unsigned char)*c);
  if (is_record) pbw_out_format(task->out, " record %" PRIu64, pbw_stream_record(task->part));
  pbw_out_char(task->out, '\n');
}

// What reading JSON or text passes over is lost if the output takes that file's place.
static pbw_status check_replaced_text(const conversion* self, pbw_task* task, pbw_error** error) {
  const pbw_output* output = self->run->options.output;
  const pbw_stream_traits* traits = &task->part->traits;
  if (traits->format == PBW_FORMAT_BINARY || !output || !traits->stamp ||
      traits->stamp != __atomic_load_n(&output->source, __ATOMIC_ACQUIRE)) {
    return PBW_OK;
  }
  ((remarks*)task->result)->replaces_text = true;
  pbw_bytes text = task->part->text;
  bool has_comments = (traits->format == PBW_FORMAT_TEXT && pbw_text_has_comments(text)) ||
                      (traits->format == PBW_FORMAT_YAML && pbw_yaml_has_comments(text));
  return has_comments ? pbw_output_refuse_loss(output, "its comments", error) : PBW_OK;
}

static bool takes_one(const conversion* self) {
  return self->layout.framing == PBW_FRAMING_SINGLE && pbw_run_split(self->run) != 1;
}

static pbw_status convert(pbw_task* task, const pbw_message* message, pbw_error** error) {
  const conversion* self = task->context;
  const pbw_layout* layout = &self->layout;
  uint64_t earlier = ((remarks*)task->result)->message_count++;
  if (takes_one(self) && earlier + self->total.message_count) return PBW_END;
  if (task->is_split) PBW_TRY(pbw_task_begin_result(task, error));
  PBW_TRY(check_required(self, task, message, error));
  PBW_TRY(check_replaced_text(self, task, error));
  pbw_framing input = pbw_stream_framing(task->part);
  if (input == PBW_FRAMING_SINGLE) {
    PBW_TRY(pbw_stream_refuse_joining(task->part, self->run->options.output, error));
  }
  if (pbw_relocates(&self->job)) return pbw_relocate(self->run, &self->job, task, message, error);
  if (input == PBW_FRAMING_SINGLE) {
    pbw_message_allow_threads(message, pbw_task_options(task).threads);
    PBW_TRY(pbw_message_check_external_data(message, pbw_run_output_name(self->run),
                                            &task->warnings, error));
  }
  pbw_framing framing = pbw_layout_framing(layout, input);
  bool is_alone = framing == PBW_FRAMING_SINGLE;
  bool is_wrapped = self->envelope.row || pbw_armor_of(layout->format);
  if (!is_wrapped && (is_alone || framing == PBW_FRAMING_LINES)) {
    if (layout->format == PBW_FORMAT_TEXT) write_heading(self, task);
    PBW_TRY(encode(self, task, message, is_alone, &task->sink, error));
    if (layout->format == PBW_FORMAT_JSON) pbw_out_char(task->out, '\n');
    return PBW_OK;
  }
  pbw_buffer* record = task->worker;
  record->size = 0;
  PBW_TRY(encode(self, task, message, false, &(pbw_sink){pbw_buffer_write, record}, error));
  return pbw_write_wrapped(&self->envelope, pbw_message_type(message), layout->format, framing,
                           (pbw_bytes){record->data, record->size}, &task->sink, error);
}

static pbw_status start(void* context, const pbw_type* type, void** record, pbw_error** error) {
  (void)context, (void)type;
  return (*record = calloc(1, sizeof(pbw_buffer))) ? PBW_OK : pbw_fail_memory(error);
}

static void stop(void* record) {
  pbw_buffer_free(record);
  free(record);
}

// ---- Remarks ----

static pbw_status collect(pbw_task* task, pbw_error** error) {
  (void)error;
  remarks* total = &((conversion*)task->context)->total;
  const remarks* part = task->result;
  pbw_losses losses = total->losses.count ? total->losses : part->losses;
  losses.count = total->losses.count + part->losses.count;
  losses.unresolved_count = total->losses.unresolved_count + part->losses.unresolved_count;
  total->losses = losses;
  total->message_count += part->message_count;
  total->incomplete_count += part->incomplete_count;
  total->heading_count += part->heading_count;
  total->replaces_text |= part->replaces_text;
  total->had_envelopes |= task->stream && task->stream->traits.envelope.row;
  return PBW_OK;
}

static pbw_status warn_of_dropped(conversion* self) {
  const pbw_losses* losses = &self->total.losses;
  char record[48] = "";
  if (losses->first_record)
    snprintf(record, sizeof record, " of record %" PRIu64, losses->first_record);
  bool is_one = losses->count == 1;
  char no_place[48];
  snprintf(no_place, sizeof no_place, "dropped, as %s has no place for %s",
           self->layout.format == PBW_FORMAT_YAML ? "YAML" : "JSON", is_one ? "it" : "them");
  const char* fate = pbw_format_is_like_json(self->layout.format) ? no_place
                     : self->job.omit_unknown ? "dropped"
                                              : "written in a form that reads back as other bytes";
  const char* path = losses->first_path;
  return pbw_run_warn(self->run, NULL, "%" PRIu64 " unknown field%s %s; %s in %s%s", losses->count,
                      is_one ? " was" : "s were", fate, is_one ? "it is" : "the first is",
                      strcmp(path, ".") == 0 ? "the root message (.)" : path, record);
}

static pbw_status warn_of_remarks(conversion* self) {
  pbw_run* run = self->run;
  if (self->total.losses.count) PBW_TRY(warn_of_dropped(self));
  pbw_losses others = {.unresolved_count = self->total.losses.unresolved_count};
  PBW_TRY(pbw_losses_warn(&others, &run->warnings, run->error));
  uint64_t count = self->total.incomplete_count;
  if (!count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_INCOMPLETE, "%" PRIu64 " message%s a required field", count,
           count == 1 ? " lacks" : "s lack");
  pbw_advise(&warning, PBW_ERROR_INCOMPLETE, "; {} names it", "job", "check");
  return pbw_warn(&run->warnings, warning, run->error);
}

static pbw_status conclude(conversion* self) {
  pbw_run* run = self->run;
  const remarks* total = &self->total;
  PBW_TRY(warn_of_remarks(self));
  if (run->report.failure_count) return PBW_OK;
  if (self->layout.framing == PBW_FRAMING_SINGLE &&
      (takes_one(self) ? total->message_count != 1 : !total->message_count)) {
    if (!total->message_count)
      return pbw_fail(run->error, PBW_ERROR_DATA, "the input holds no message");
    pbw_status status =
        pbw_fail(run->error, PBW_ERROR_DATA, "the framing \"single\" holds one message");
    return pbw_advise(run->error, status, "; {} takes the first", "limit", "1");
  }
  if (total->losses.count && !self->job.omit_unknown)
    PBW_TRY(pbw_output_refuse_loss(run->options.output, "its unknown fields", run->error));
  if (total->replaces_text && run->reading.ignore_unknown) {
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_DATA, "replacing the input deletes whatever");
    pbw_advise(&warning, PBW_ERROR_DATA, " {} skipped", "ignore_unknown", "true");
    PBW_TRY(pbw_warn(&run->warnings, warning, run->error));
  }
  if (total->had_envelopes)
    PBW_TRY(pbw_output_refuse_loss(run->options.output, "its envelopes", run->error));
  PBW_TRY(pbw_output_refuse_passed_over(run->options.output, run->error));
  if (total->heading_count < 2 || !pbw_run_output_name(run)) return PBW_OK;
  PBW_TRY(pbw_output_refuse_loss(run->options.output, "the bounds of its messages", run->error));
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "the file's %" PRIu64 " messages would read back as one",
           total->heading_count);
  pbw_advise(&warning, PBW_ERROR_DATA, "; {} keeps them apart", "to_framing", "separated");
  return pbw_warn(&run->warnings, warning, run->error);
}

// ---- The job ----

static pbw_status refuse_unless(pbw_error** error, const char* option, const char* format) {
  pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "the output has another format");
  status = pbw_advise(error, status, ", and {}", option, NULL);
  return pbw_advise(error, status, " needs {}", "to", format);
}

static const char* option_for_json(const pbw_convert_job* job, const pbw_json_write_options* json) {
  return job->has_indent || json->indent ? "indent"
         : json->schema_names            ? "schema_names"
         : json->defaults                ? "defaults"
         : json->enums_as_numbers        ? "enums_as_numbers"
                                         : NULL;
}

static pbw_status check_options(conversion* self, pbw_error** error) {
  const pbw_json_write_options* json = &self->json;
  const pbw_layout* layout = &self->layout;
  PBW_TRY(pbw_check_layout(layout->format, layout->framing, layout->compression, error));
  if (!layout->format) {
    pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "nothing says which format to write");
    return pbw_advise(error, status, "; name it with {}", "to", NULL);
  }
  PBW_TRY(pbw_refuse_table_options(self->job.columns, self->job.raw_cells, error));
  const char* for_json = option_for_json(&self->job, json);
  if (for_json && !pbw_format_is_like_json(layout->format))
    return refuse_unless(error, for_json, "json");
  if (layout->format == PBW_FORMAT_YAML && self->job.has_indent && !json->indent)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "YAML is indented by at least one space");
  if (self->job.readable && layout->format != PBW_FORMAT_TEXT)
    return refuse_unless(error, "readable", "text");
  if (self->job.omit_unknown && layout->format != PBW_FORMAT_TEXT)
    return refuse_unless(error, "omit_unknown", "text");
  PBW_TRY(pbw_choose_envelope(self->job.envelope, layout->format, layout->framing, &self->envelope,
                              error));
  if (layout->framing == PBW_FRAMING_LINES && json->indent) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT,
                    "the framing \"lines\" holds only JSON that is not indented");
  }
  if (self->run->input_count < 2 || layout->format != PBW_FORMAT_BINARY ||
      layout->framing > PBW_FRAMING_SINGLE || pbw_run_split(self->run) == 1) {
    return PBW_OK;
  }
  pbw_status status =
      pbw_fail(error, PBW_ERROR_ARGUMENT, "several files in binary would read as one message");
  return pbw_advise(error, status, "; use {}", "to_framing", "delimited");
}

static pbw_status convert_all(pbw_run* run, const pbw_convert_job* given) {
  conversion self = {.run = run};
  PBW_TRY(PBW_COPY_OPTIONS(&self.job, given, run->error));
  PBW_TRY(PBW_COPY_OPTIONS(&self.json, self.job.json, run->error));
  self.json.struct_size = sizeof self.json;
  self.json.colour |= run->options.colour;
  self.layout =
      pbw_layout_for(pbw_run_output_name(run),
                     (pbw_layout){self.job.format, self.job.framing, self.job.compression});
  bool relocates = pbw_relocates(&self.job);
  if ((self.job.envelope || relocates) && !self.layout.format)
    self.layout.format = PBW_FORMAT_BINARY;
  if (relocates) PBW_TRY(pbw_relocate_check(run, &self.job, &self.layout));
  if (self.layout.format == PBW_FORMAT_YAML && !self.layout.framing && run->input_count > 1)
    self.layout.framing = PBW_FRAMING_DOCUMENTS;
  PBW_TRY(check_options(&self, run->error));
  pbw_run_allow_rewriting(run);
  run->writes_results = true;
  PBW_TRY(pbw_run_start_output(run, self.layout.compression, pbw_layout_is_binary(&self.layout)));
  pbw_run_pack_output(run, pbw_packing_for(self.layout.format, self.layout.framing));
  PBW_TRY(pbw_run_job(run, &(pbw_job){.context = &self,
                                      .result_size = sizeof(remarks),
                                      .is_sequential = takes_one(&self) || relocates,
                                      .start = start,
                                      .stop = stop,
                                      .each = convert,
                                      .collect = collect}));
  return conclude(&self);
}

// The format is AUTO if it is no table, or if the job is at fault.
static pbw_csv_job plan_table(const pbw_run_options* options, const pbw_convert_job* given) {
  pbw_convert_job job;
  pbw_json_write_options json;
  if (PBW_COPY_OPTIONS(&job, given, NULL) != PBW_OK ||
      PBW_COPY_OPTIONS(&json, job.json, NULL) != PBW_OK)
    return (pbw_csv_job){0};
  return (pbw_csv_job){.format = pbw_table_format(options, job.format),
                       .compression = job.compression,
                       .columns = job.columns,
                       .raw_cells = job.raw_cells,
                       .other_option = job.framing         ? "to_framing"
                                       : job.envelope      ? "to_envelope"
                                       : job.omit_unknown  ? "omit_unknown"
                                       : job.readable      ? "readable"
                                       : job.external_data ? "external_data"
                                       : job.inline_data   ? "inline_data"
                                       : job.partial       ? "partial"
                                                           : option_for_json(&job, &json)};
}

pbw_status pbw_run_convert(const pbw_run_options* options, const pbw_convert_job* job,
                           pbw_run_report* report, pbw_error** error) {
  pbw_csv_job table = plan_table(options, job);
  if (table.format) return pbw_run_csv(options, &table, report, error);
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? convert_all(&run, job) : status, report);
}
