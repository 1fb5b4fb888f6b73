// The job that runs each file's summary query.
#include "engine/report/summary/summary.h"

#include <stdio.h>

#include "engine/report/summary/figures.h"
#include "engine/run/job.h"
#include "engine/run/sequence.h"

typedef struct summaries {
  pbw_run* run;
  pbw_summary_style style;
} summaries;

// What one summary is of.
typedef struct subject {
  pbw_sequence inputs;
  const pbw_type* type;  // Of the first file that is not empty.
  bool has_records;
} subject;

static pbw_status next_message(void* context, pbw_message** message, pbw_error** error) {
  subject* self = context;
  PBW_TRY(pbw_sequence_next(&self->inputs, message, error));
  const pbw_type* type = pbw_message_type(*message);
  if (PBW_LIKELY(type == self->type) || pbw_bytes_equal(type->full_name, self->type->full_name))
    return PBW_OK;
  pbw_status status = pbw_fail(error, PBW_ERROR_TYPE,
                               "a total is of one type, but this file holds \"%s\" after \"%s\"",
                               type->full_name.data, self->type->full_name.data);
  pbw_error_set_file(error, pbw_stream_name(self->inputs.stream));
  pbw_message_release(*message);
  *message = NULL;
  return status;
}

static void feed(void* context, pbw_results* results) {
  pbw_sequence_feed(&((subject*)context)->inputs, results);
  pbw_results_set_inputs(results, &(pbw_inputs){next_message, context});
}

// A model's summary is of one message, whatever follows it in a stream.
static pbw_status warn_of_the_rest(pbw_sequence* inputs, pbw_error** error) {
  pbw_message* next;
  pbw_status status = pbw_sequence_next(inputs, &next, error);
  pbw_message_release(next);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  const pbw_stream* stream = inputs->stream;
  if (pbw_stream_framing(stream) == PBW_FRAMING_SINGLE) {
    return pbw_run_warn(inputs->run, pbw_stream_name(stream),
                        "the summary leaves out this file and any after it");
  }
  return pbw_run_warn(inputs->run, pbw_stream_name(stream),
                      "the summary leaves out record %" PRIu64 " and any after it",
                      pbw_stream_record(stream));
}

// The text is held back until the query is known to have ended well.
static pbw_status write_summary(const pbw_summary_style* style, subject* of, bool follows_another,
                                pbw_out* text, pbw_out* out) {
  pbw_run* run = of->inputs.run;
  char name[PBW_MAX_PATH];
  if (run->input_count == 1) {
    snprintf(name, sizeof name, "%s", pbw_stream_name(of->inputs.stream));
  } else {
    snprintf(name, sizeof name, "%zu files", run->input_count);
  }
  pbw_summary_source source = {.name = name,
                               .type = of->type,
                               .limits = &run->limits,
                               .inputs = {next_message, of},
                               .has_records = of->has_records,
                               .feed = feed,
                               .poll = run->options.poll,
                               .warnings = run->warnings,
                               .stream = &of->inputs.stream};
  if (style->stats) {
    PBW_TRY(pbw_summarise_with_figures(&source, style, &run->warnings, text, run->error));
  } else if (of->has_records) {
    PBW_TRY(pbw_summarise_records(&source, style, text, run->error));
  } else {
    PBW_TRY(pbw_summarise(&source, style, text, run->error));
  }
  bool was_cut_short = of->inputs.was_cut_short && of->has_records;
  PBW_TRY(warn_of_the_rest(&of->inputs, run->error));
  if (run->report.failure_count) return PBW_OK;  // It would be no total.
  if (!style->json) {
    if (follows_another) pbw_out_char(out, '\n');
    pbw_summary_write_title(out, &source, style, of->inputs.size);
    if (pbw_run_subset_option(run)) pbw_out_string(out, ", read in part");
    if (was_cut_short) {
      char limit[PBW_NUMBER_MAX];
      *pbw_format_uint(limit, run->options.limit) = '\0';
      pbw_out_advice(out, &style->speller, ", stopped at {}", &(pbw_advice){"limit", limit});
    }
    pbw_out_char(out, '\n');
  }
  pbw_out_write(out, text->begin, pbw_out_bytes(text).size);
  return PBW_OK;
}

// Of all the run's inputs.
static pbw_status summarise_inputs(pbw_run* run, const pbw_summary_style* style,
                                   bool follows_another, pbw_out* out) {
  subject of = {.inputs.run = run};
  const pbw_stream* sample;
  PBW_TRY(pbw_run_sample(run, &sample));
  of.type = pbw_stream_type(sample);
  of.has_records = run->input_count > 1 || pbw_stream_framing(sample) != PBW_FRAMING_SINGLE;
  pbw_status status = pbw_sequence_open_next(&of.inputs, run->error);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  status = write_summary(style, &of, follows_another, &text, out);
  pbw_out_free(&text);
  pbw_sequence_close(&of.inputs);
  return status;
}

static pbw_status summarise(pbw_task* task, pbw_error** error) {
  pbw_run_options options = pbw_task_options(task);
  pbw_run file;
  const summaries* self = task->context;
  pbw_status status = pbw_run_begin(&file, &options, error);
  if (status == PBW_OK) status = summarise_inputs(&file, &self->style, task->input, task->out);
  return pbw_run_end(&file, status, NULL);
}

static pbw_status summarise_all(pbw_run* run, const pbw_summary_job* given) {
  pbw_summary_job job;
  PBW_TRY(PBW_COPY_OPTIONS(&job, given, run->error));
  summaries self = {run,
                    {.json = job.json,
                     .full = job.full,
                     .stats = job.stats,
                     .names_source = (job.names_files || run->input_count > 1) && !job.total,
                     .indents = run->options.to_terminal,
                     .colour = run->options.colour,
                     .speller = job.speller}};
  PBW_TRY(pbw_run_start_text(run));
  if (job.total) return summarise_inputs(run, &self.style, false, &run->out);
  pbw_run_count_files_apart(run);
  return pbw_run_job(run, &(pbw_job){.context = &self, .takes_files = true, .work = summarise});
}

pbw_status pbw_run_summary(const pbw_run_options* options, const pbw_summary_job* job,
                           pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? summarise_all(&run, job) : status, report);
}
