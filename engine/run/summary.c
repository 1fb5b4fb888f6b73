// The job that runs each file's summary query.
#include "engine/report/summary/summary.h"

#include "engine/run/job.h"
#include "engine/run/sequence.h"

typedef struct summaries {
  pbw_run* run;
  pbw_summary_style style;
} summaries;

// A model's summary is of one message, whatever follows it in a stream.
static pbw_status warn_of_the_rest(pbw_sequence* inputs, const char* name, pbw_error** error) {
  pbw_message* next;
  pbw_status status = pbw_sequence_next(inputs, &next, error);
  pbw_message_release(next);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  return pbw_run_warn(inputs->run, name,
                      "the summary leaves out record %" PRIu64 " and any after it", inputs->count);
}

static void feed(void* inputs, pbw_results* results) { pbw_sequence_feed(inputs, results); }

// The text is held back until the query is known to have ended well.
static pbw_status write_summary(const summaries* self, pbw_task* task, pbw_run* file,
                                pbw_out* text) {
  const pbw_stream* stream = task->part;
  const pbw_summary_style* style = &self->style;
  pbw_sequence inputs = {.run = file};
  pbw_summary_source source = {.name = pbw_stream_name(stream),
                               .type = pbw_stream_type(stream),
                               .limits = &file->limits,
                               .inputs = {pbw_sequence_next, &inputs},
                               .feed = feed,
                               .poll = task->poll};
  PBW_TRY(pbw_summarise(&source, style, text, file->error));
  bool was_cut_short = inputs.was_cut_short && pbw_stream_framing(stream) != PBW_FRAMING_SINGLE;
  PBW_TRY(warn_of_the_rest(&inputs, source.name, file->error));
  if (!style->json) {
    if (task->input) pbw_out_char(task->out, '\n');
    pbw_summary_write_title(task->out, &source, style, pbw_stream_size(stream));
    if (was_cut_short) {
      char limit[PBW_NUMBER_MAX];
      *pbw_format_uint(limit, file->options.limit) = '\0';
      pbw_out_advice(task->out, &style->speller, ", stopped at {}", &(pbw_advice){"limit", limit});
    }
    pbw_out_char(task->out, '\n');
  }
  pbw_out_write(task->out, text->begin, pbw_out_bytes(text).size);
  return PBW_OK;
}

static pbw_status summarise(pbw_task* task, pbw_error** error) {
  pbw_run_options options = pbw_task_options(task);
  pbw_run file;
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  pbw_status status = pbw_run_begin(&file, &options, error);
  if (status == PBW_OK) status = write_summary(task->context, task, &file, &text);
  pbw_out_free(&text);
  return pbw_run_end(&file, status, NULL);
}

static pbw_status summarise_all(pbw_run* run, const pbw_summary_job* given) {
  pbw_summary_job job;
  PBW_TRY(PBW_COPY_OPTIONS(&job, given, run->error));
  summaries self = {run,
                    {.json = job.json,
                     .full = job.full,
                     .names_source = run->input_count > 1,
                     .indents = run->options.to_terminal,
                     .colour = run->options.colour,
                     .speller = job.speller}};
  PBW_TRY(pbw_run_start_text(run));
  return pbw_run_job(run, &(pbw_job){.context = &self, .takes_files = true, .work = summarise});
}

pbw_status pbw_run_summary(const pbw_run_options* options, const pbw_summary_job* job,
                           pbw_run_report* report, pbw_error** error) {
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, options, error);
  return pbw_run_end(&run, status == PBW_OK ? summarise_all(&run, job) : status, report);
}
