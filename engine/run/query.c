// The job that prints a query's results.
#include "engine/query/results/results.h"
#include "engine/records/sniff.h"
#include "engine/run/csv.h"
#include "engine/run/job.h"
#include "engine/run/layout.h"
#include "engine/run/sequence.h"
#include "engine/schema/reach.h"
#include "engine/value/print.h"

// What was printed.
typedef struct tally {
  uint64_t result_count;
  uint64_t unframed_count;  // Of messages in text or binary.
  uint64_t unnamed_count;   // Of results for which the name could not pick the format.
  bool is_last_true;
  bool has_begun;
  const pbw_type* json_type;  // The latest that was held against ProtoJSON.
} tally;

typedef struct printer {
  pbw_run* run;
  pbw_query_job job;
  pbw_query_options compiling;
  pbw_layout layout;
  pbw_envelope envelope;
  pbw_print_options print;    // In the layout's format.
  pbw_print_options unnamed;  // In the one that was asked for.
  bool follows_name;          // And those two differ.
  bool promises_json;
  bool left_inputs_unread;
  tally total;
} printer;

// ---- JSON that reads back otherwise ----

// A field in or below the queued types that queries print otherwise than ProtoJSON has it, or NULL.
static const pbw_field* find_departure(const printer* self, pbw_type_queue* queue) {
  for (const pbw_type* holder; (holder = pbw_type_queue_take(queue));) {
    for (uint32_t i = 0; i < holder->field_count; i++) {
      const pbw_field* field = &holder->fields[i];
      const pbw_hint* hint = self->compiling.no_hints ? NULL : field->hint;
      const pbw_type* type = field->message;
      if (hint && (hint->is_text || hint->message || hint->enumeration || hint->keyed.count))
        return field;
      if (type && type->well_known && type->well_known != kUpb_WellKnown_Any) return field;
      pbw_type_queue_add(queue, type);
    }
  }
  return NULL;
}

static pbw_status warn_of_departure(const printer* self, pbw_task* task, const pbw_type* type,
                                    pbw_error** error) {
  pbw_type_queue queue;
  if (!pbw_type_queue_init(&queue, type->schema)) return pbw_fail_memory(error);
  pbw_type_queue_add(&queue, type);
  const pbw_field* field = find_departure(self, &queue);
  pbw_type_queue_free(&queue);
  if (!field) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA,
           "this is not ProtoJSON, which has another form for %s, and may read back as other data",
           pbw_field_full_name(field));
  pbw_advise(&warning, PBW_ERROR_DATA, "; {} writes that", "job", "convert");
  pbw_error_set_file(&warning, pbw_run_output_name(self->run));
  return pbw_warn(&task->warnings_once, warning, error);
}

// ---- One result ----

static pbw_status print_wrapped(const printer* self, pbw_runtime* runtime, const pbw_item* result,
                                pbw_framing framing, const pbw_sink* sink) {
  pbw_print_options options = self->print;
  options.format = PBW_FORMAT_BINARY;
  pbw_out record;
  pbw_out_init_memory(&record, NULL);
  pbw_status status = pbw_item_print(runtime, &record, result, &options);
  if (status == PBW_OK) status = pbw_out_finish(&record, runtime->error);
  if (status == PBW_OK) {
    status = pbw_write_wrapped(
        &self->envelope, pbw_item_is_message(result) ? result->view.type : NULL, self->print.format,
        framing, pbw_out_bytes(&record), sink, runtime->error);
  }
  pbw_out_free(&record);
  return status;
}

static pbw_status fail_unframed(pbw_error** error) {
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA,
                               "there are several messages, which would read as one; choose one");
  return pbw_advise(error, status, ", or give {}", "to_framing", "delimited");
}

// Messages in binary keep the framing of their input, and in text a blank line parts them.
PBW_NOINLINE static pbw_status print_apart(const printer* self, pbw_task* task,
                                           pbw_machine* machine, pbw_framing input) {
  tally* counts = task->result;
  pbw_runtime* runtime = &machine->runtime;
  const pbw_item* result = &machine->value;
  if (self->print.format == PBW_FORMAT_NPY) {
    if (pbw_run_split(self->run) == 1 || !(counts->unframed_count++ + self->total.unframed_count))
      return pbw_item_print(runtime, task->out, result, &self->print);
    pbw_status status =
        pbw_fail(runtime->error, PBW_ERROR_DATA,
                 "there are several results, and an .npy file holds one array; choose one");
    return pbw_advise(runtime->error, status, ", or number the files with {}", "split", "1");
  }
  bool is_message = pbw_item_is_message(result);
  if (self->promises_json && is_message && result->view.type != counts->json_type) {
    counts->json_type = result->view.type;
    PBW_TRY(warn_of_departure(self, task, counts->json_type, runtime->error));
  }
  if (self->follows_name && pbw_item_class(result) != PBW_CLASS_OBJECT) {
    counts->unnamed_count++;
    return pbw_item_print(runtime, task->out, result, &self->unnamed);
  }
  pbw_format format = self->print.format;
  pbw_framing framing = pbw_layout_framing(&self->layout, is_message ? input : PBW_FRAMING_SINGLE);
  if (pbw_armor_of(format) || (format == PBW_FORMAT_BINARY && framing != PBW_FRAMING_SINGLE))
    return print_wrapped(self, runtime, result, framing, &task->sink);
  if (is_message && !pbw_format_is_like_json(format) && pbw_run_split(self->run) != 1 &&
      counts->unframed_count++ + self->total.unframed_count) {
    if (format == PBW_FORMAT_BINARY) return task->is_split ? fail_unframed(runtime->error) : PBW_OK;
    if (!task->is_split || self->run->options.output->result_count > 1)
      pbw_out_char(task->out, '\n');
  }
  if (self->envelope.row) return print_wrapped(self, runtime, result, framing, &task->sink);
  return pbw_item_print(runtime, task->out, result, &self->print);
}

// ---- One run of the query ----

static bool is_plain(const printer* self) {
  return self->print.format == PBW_FORMAT_JSON && !self->promises_json;
}

static void attend(pbw_task* task) {
  const printer* self = task->context;
  tally* counts = task->result;
  pbw_results* results = task->worker;
  pbw_task_attend(task, results);
  counts->has_begun = true;
  bool may_print = is_plain(self) && !self->print.printable && !task->is_split;
  results->machine.printing = (pbw_printing){may_print ? &self->print : NULL, task->out,
                                             &counts->result_count, &counts->is_last_true};
}

// Of a run that was started.
static pbw_status print_results(pbw_task* task, pbw_framing input, pbw_error** error) {
  const printer* self = task->context;
  tally* counts = task->result;
  pbw_machine* machine = &((pbw_results*)task->worker)->machine;
  pbw_out* out = task->out;
  machine->runtime.error = error;
  pbw_status status = PBW_OK;
  while (!out->failure && (status = pbw_machine_next(machine)) == PBW_OK) {
    if (task->is_split) {
      status = task->stream ? pbw_task_begin_result(task, error)
                            : pbw_run_begin_result(self->run, error);
      if (status != PBW_OK) break;
    }
    pbw_out_mark mark = pbw_out_begin_whole(out);
    counts->result_count++;
    counts->is_last_true = pbw_item_is_true(&machine->value);
    status = is_plain(self) ? pbw_item_print(&machine->runtime, out, &machine->value, &self->print)
                            : print_apart(self, task, machine, input);
    if (status != PBW_OK) pbw_out_take_back(out, mark);
    if (status == PBW_ERROR_TYPE && self->follows_name)
      pbw_advise(error, status, "; {} prints them all", "to", "json");
    if (status == PBW_OK && self->print.printable) status = pbw_out_finish(out, error);
    if (status != PBW_OK) break;
  }
  if (status != PBW_END) pbw_machine_stop(machine);
  if (status > PBW_END) return status;
  if (!machine->runtime.has_halted) return PBW_OK;
  self->run->report.halt_status = machine->runtime.halt_status;
  ((printer*)task->context)->left_inputs_unread = true;
  task->ends_run = true;
  return PBW_END;
}

static pbw_status run_on(pbw_task* task, const pbw_message* message, pbw_framing input,
                         pbw_error** error) {
  if (!((tally*)task->result)->has_begun) attend(task);
  PBW_TRY(pbw_results_start(task->worker, message, error));
  return print_results(task, input, error);
}

static pbw_status start(void* context, const pbw_type* type, void** worker, pbw_error** error) {
  const printer* self = context;
  pbw_query* query;
  PBW_TRY(pbw_query_compile(type, self->job.text.data, self->job.text.size, &self->compiling,
                            &query, error));
  pbw_status status = pbw_run_new_results(self->run, query, (pbw_results**)worker, error);
  pbw_query_release(query);
  return status;
}

static void stop(void* results) { pbw_results_free(results); }

static pbw_status print_each(pbw_task* task, const pbw_message* message, pbw_error** error) {
  return run_on(task, message, pbw_stream_framing(task->part), error);
}

static pbw_status print_part(pbw_task* task, pbw_error** error) {
  const pbw_run* run = ((const printer*)task->context)->run;
  pbw_results* results = task->worker;
  pbw_machine* machine = &results->machine;
  pbw_framing framing = pbw_stream_framing(task->part);
  bool is_single = framing == PBW_FRAMING_SINGLE;
  machine->threads = is_single ? pbw_task_options(task).threads : 0;
  if (is_single || run->options.has_limit || !machine->program->code.items->plan ||
      pbw_stream_format(task->part) != PBW_FORMAT_BINARY) {
    return pbw_task_each(task, error);
  }
  attend(task);
  pbw_results_set_stream(results, task->part);
  machine->runtime.error = error;
  PBW_TRY(pbw_machine_start_each(machine));
  return print_results(task, framing, error);
}

static pbw_status collect(pbw_task* task, pbw_error** error) {
  (void)error;
  tally* total = &((printer*)task->context)->total;
  const tally* part = task->result;
  total->result_count += part->result_count;
  total->unframed_count += part->unframed_count;
  total->unnamed_count += part->unnamed_count;
  if (part->result_count) total->is_last_true = part->is_last_true;
  return PBW_OK;
}

// ---- With `inputs`: all files as one sequence, which the query draws on too ----

static pbw_status run_on_sequence(printer* self, pbw_sequence* inputs, pbw_task* task) {
  pbw_error** error = self->run->error;
  pbw_framing framing = inputs->stream ? pbw_stream_framing(inputs->stream) : PBW_FRAMING_SINGLE;
  pbw_sequence_feed(inputs, task->worker);
  pbw_status status = PBW_OK;
  if (self->compiling.null_input) status = run_on(task, NULL, framing, error);
  while (!self->compiling.null_input && status == PBW_OK) {
    pbw_message* message;
    status = pbw_sequence_next(inputs, &message, error);
    if (status == PBW_OK) status = run_on(task, message, framing, error);
    pbw_message_release(message);
  }
  return status > PBW_END ? status : collect(task, error);
}

static pbw_status run_in_sequence(printer* self, bool reads_inputs) {
  pbw_run* run = self->run;
  pbw_sequence inputs = {.run = run};
  // Any type tells the query which schema `decode` and `find` mean.
  const pbw_type* type = run->reading.type;
  if (!type && run->reading.schema) type = pbw_schema_type(run->reading.schema, 0);
  if (reads_inputs) {
    pbw_status status = pbw_sequence_open_next(&inputs, run->error);
    if (status > PBW_END || (status == PBW_END && run->input_count))
      return status == PBW_END ? PBW_OK : status;
    if (inputs.stream) type = pbw_stream_type(inputs.stream);
  } else if (run->options.path_count && !pbw_is_standard_input(run->options.paths[0])) {
    PBW_TRY(
        pbw_run_warn(run, NULL, "no file is read: the input is null, and `inputs` is not used"));
  }
  const char* idle = run->options.has_limit        ? "limit"
                     : run->reading.format         ? "from"
                     : run->reading.framing        ? "framing"
                     : run->reading.skip_corrupt   ? "skip_corrupt"
                     : run->reading.ignore_unknown ? "ignore_unknown"
                                                   : pbw_run_subset_option(run);
  if (idle && !reads_inputs) PBW_TRY(pbw_run_warn_of_idle(run, "no message is read", idle));
  tally counts = {0};
  pbw_task task = {.context = self,
                   .result = &counts,
                   .out = &run->out,
                   .sink = {pbw_out_sink_write, &run->out},
                   .warnings_once = run->warnings_once,
                   .poll = run->options.poll,
                   .has_turn = true,
                   .is_split = pbw_run_split(run) != 0};
  pbw_status status = start(self, type, &task.worker, run->error);
  if (status == PBW_OK && self->job.explain) {
    status = pbw_query_explain(((pbw_results*)task.worker)->query, &task.sink, run->error);
  } else if (status == PBW_OK) {
    status = run_on_sequence(self, &inputs, &task);
    self->left_inputs_unread |= !pbw_sequence_has_ended(&inputs);
  }
  pbw_results_free(task.worker);
  pbw_sequence_close(&inputs);
  return status;
}

// ---- The job ----

// It is no format of messages, so the layout has it as binary.
static pbw_status choose_npy(printer* self, pbw_compression compression) {
  self->print.format = PBW_FORMAT_NPY;
  self->layout = (pbw_layout){PBW_FORMAT_BINARY, PBW_FRAMING_SINGLE, compression};
  if (!self->job.framing && !self->job.envelope) return PBW_OK;
  return pbw_fail(self->run->error, PBW_ERROR_ARGUMENT, "an .npy file has no framing or envelope");
}

static pbw_status choose_layout(printer* self) {
  pbw_error** error = self->run->error;
  pbw_print_options* print = &self->print;
  print->struct_size = sizeof *print;
  print->colour |= self->run->options.colour;
  print->printable |= self->run->options.to_terminal;
  const char* name = pbw_run_output_name(self->run);
  if (print->format == PBW_FORMAT_NPY || (!print->format && !print->raw && pbw_names_npy(name)))
    return choose_npy(self, pbw_layout_for(name, (pbw_layout){0}).compression);
  pbw_layout asked = {.format = print->format, .framing = self->job.framing};
  if (print->raw && !asked.format) asked.format = PBW_FORMAT_JSON;
  self->layout = pbw_layout_for_results(name, asked);
  PBW_TRY(pbw_check_layout(asked.format, asked.framing, PBW_COMPRESSION_AUTO, error));
  self->promises_json = !asked.format && pbw_format_is_like_json(self->layout.format);
  if (!self->layout.format) self->layout.format = PBW_FORMAT_JSON;
  self->follows_name = !asked.format && !pbw_format_is_like_json(self->layout.format);
  self->unnamed = *print;
  print->format = self->layout.format;
  if (!asked.framing || pbw_format_is_wire(print->format))
    return pbw_choose_envelope(self->job.envelope, print->format, asked.framing, &self->envelope,
                               error);
  pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "only binary results have a framing");
  return pbw_advise(error, status, "; ask for those with {}", "to", "binary");
}

static const char* name_of_raw(const pbw_print_options* print) {
  return print->no_newline ? "join_output" : "raw_output";
}

static pbw_status warn_of_idle_options(printer* self) {
  const pbw_print_options* print = &self->print;
  if (print->format == PBW_FORMAT_JSON) return PBW_OK;
  if (print->format == PBW_FORMAT_YAML && !print->use_tabs) return PBW_OK;
  bool is_indented = print->indent && !self->run->options.to_terminal;
  const char* idle = print->sort_keys  ? "sort_keys"
                     : print->use_tabs ? "tab"
                     : is_indented     ? "indent"
                                       : NULL;
  if (print->raw && pbw_format_is_wire(self->layout.format)) idle = name_of_raw(print);
  return idle ? pbw_run_warn_of_idle(self->run, "the results are not JSON", idle) : PBW_OK;
}

static pbw_status conclude(printer* self) {
  pbw_run* run = self->run;
  const tally* total = &self->total;
  run->report.is_last_true = total->is_last_true;
  if (!self->left_inputs_unread) PBW_TRY(pbw_run_warn_of_keys(run, run->error));
  if (self->print.format == PBW_FORMAT_BINARY && total->unframed_count > 1)
    return fail_unframed(run->error);
  if (self->print.format == PBW_FORMAT_NPY && !total->result_count && !run->report.failure_count)
    return pbw_fail(run->error, PBW_ERROR_DATA, "there is no result to write as an .npy file");
  const char* name = pbw_run_output_name(run);
  if (self->follows_name && total->unframed_count > 1) {
    PBW_TRY(
        pbw_run_warn(run, name, "its messages would read back as one; JSON lines keep them apart"));
  }
  if (self->promises_json && self->layout.framing == PBW_FRAMING_LINES &&
      (self->print.indent || self->print.use_tabs)) {
    PBW_TRY(pbw_run_warn(run, name, "indented results are not one a line, as the name promises"));
  }
  if (!total->unnamed_count) return warn_of_idle_options(self);
  if (total->unnamed_count == total->result_count)
    return pbw_run_warn(run, name,
                        "the results are no messages, so it holds JSON despite its name");
  pbw_status status = pbw_fail(run->error, PBW_ERROR_TYPE,
                               "only some results are messages, as the name \"%s\" promises", name);
  return pbw_advise(run->error, status, "; {} prints them all", "to", "json");
}

static pbw_status warn_of_no_batches(pbw_run* run, const char* option) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_ARGUMENT, "records are read one at a time");
  pbw_advise(&warning, PBW_ERROR_ARGUMENT, " under {}, whatever the plan says", option, NULL);
  return pbw_warn(&run->warnings, warning, run->error);
}

static pbw_status print_all(pbw_run* run, const pbw_query_job* given) {
  printer self = {.run = run};
  PBW_TRY(PBW_COPY_OPTIONS(&self.job, given, run->error));
  PBW_TRY(PBW_COPY_OPTIONS(&self.compiling, self.job.options, run->error));
  PBW_TRY(PBW_COPY_OPTIONS(&self.print, self.job.print, run->error));
  self.compiling.struct_size = sizeof self.compiling;
  self.compiling.null_input |= self.compiling.slurp;
  pbw_run_order_log(run, &self.compiling.log);
  // Without a type first, so that a fault in the expression is told before any file is opened.
  pbw_query* query;
  PBW_TRY(pbw_query_compile(NULL, self.job.text.data, self.job.text.size, &self.compiling, &query,
                            run->error));
  bool reads_inputs = pbw_query_reads_inputs(query), has_effects = pbw_query_has_effects(query);
  pbw_query_release(query);

  if (self.job.explain) {
    const char* hindrance = run->options.has_limit      ? "limit"
                            : run->reading.skip_corrupt ? "skip_corrupt"
                            : run->reading.sample > 0   ? "sample"
                                                        : NULL;
    if (hindrance) PBW_TRY(warn_of_no_batches(run, hindrance));
    PBW_TRY(pbw_run_start_text(run));
    return run_in_sequence(&self, reads_inputs || !self.compiling.null_input);
  }
  PBW_TRY(choose_layout(&self));
  const pbw_layout* layout = &self.layout;
  run->writes_results = true;
  PBW_TRY(pbw_run_start_output(run, layout->compression, layout->format == PBW_FORMAT_BINARY));
  pbw_run_pack_output(run, pbw_packing_for(layout->format, layout->framing));
  bool is_framed = pbw_format_is_like_json(layout->format) || layout->framing > PBW_FRAMING_SINGLE;
  pbw_job job = {.context = &self,
                 .result_size = sizeof(tally),
                 .is_sequential = has_effects || !is_framed,
                 .start = start,
                 .stop = stop,
                 .work = print_part,
                 .each = print_each,
                 .collect = collect};
  PBW_TRY(reads_inputs || self.compiling.null_input ? run_in_sequence(&self, reads_inputs)
                                                    : pbw_run_job(run, &job));
  return conclude(&self);
}

// The format is AUTO if it is no table.
static pbw_status plan_table(const pbw_run_options* options, const pbw_query_job* given,
                             pbw_csv_job* table, pbw_error** error) {
  pbw_query_job job;
  pbw_print_options print;
  PBW_TRY(PBW_COPY_OPTIONS(&job, given, error));
  PBW_TRY(PBW_COPY_OPTIONS(&print, job.print, error));
  // Raw strings are lines of the query's own making, whatever the name says.
  bool is_other = job.explain || (print.raw && !print.format);
  bool is_indented = print.indent && !(options && options->to_terminal);
  *table =
      (pbw_csv_job){.format = is_other ? PBW_FORMAT_AUTO : pbw_table_format(options, print.format),
                    .query = job.text.data ? job.text : pbw_bytes_of(""),
                    .query_options = job.options,
                    .columns = job.columns,
                    .raw_cells = job.raw_cells,
                    .other_option = print.raw         ? name_of_raw(&print)
                                    : print.sort_keys ? "sort_keys"
                                    : print.use_tabs  ? "tab"
                                    : is_indented     ? "indent"
                                    : job.framing     ? "to_framing"
                                    : job.envelope    ? "to_envelope"
                                                      : NULL};
  return table->format || job.explain ? PBW_OK
                                      : pbw_refuse_table_options(job.columns, job.raw_cells, error);
}

pbw_status pbw_run_query(const pbw_run_options* options, const pbw_query_job* job,
                         pbw_run_report* report, pbw_error** error) {
  pbw_csv_job table;
  pbw_status status = plan_table(options, job, &table, error);
  if (status == PBW_OK && table.format) return pbw_run_csv(options, &table, report, error);
  pbw_run run;
  pbw_status begun = pbw_run_begin(&run, status == PBW_OK ? options : NULL, error);
  if (status == PBW_OK) status = begun;
  return pbw_run_end(&run, status == PBW_OK ? print_all(&run, job) : status, report);
}
