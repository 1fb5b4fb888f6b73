// Edits of messages and of whole streams.
#include "engine/edit/stream.h"

#include <inttypes.h>

#include "engine/edit/edit.h"
#include "engine/edit/planned.h"
#include "engine/edit/unified.h"
#include "engine/envelope/framer.h"
#include "engine/format/common/readers.h"
#include "engine/os/memory.h"
#include "engine/query/results/results.h"
#include "engine/records/stream.h"
#include "engine/revise/revise.h"
#include "engine/value/access.h"

// How much of a mapped input is resident at once while it is copied.
enum { kCopyStep = 4 << 20 };
// Larger writes make the page cache ask for huge pages, which can be slow to come by.
enum { kWriteSize = 128 << 10 };

// Free the edit after a failure too.
static pbw_status run(pbw_results* results, const pbw_message* message, pbw_edit* edit,
                      pbw_edit_report* report, pbw_error** error) {
  edit->machine = NULL;
  if (!message) return pbw_fail(error, PBW_ERROR_ARGUMENT, "an edit needs a message");
  PBW_TRY(pbw_results_start(results, message, error));
  results->machine.runtime.error = error;
  return pbw_edit_run(&results->machine, edit, report);
}

// ---- Binary ----

// `mapped` is the part of memory that is a mapping of the input's file, if any is.
static pbw_status write_rope(const pbw_rope* rope, pbw_bytes mapped, const pbw_sink* sink,
                             pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  for (size_t i = 0; i < rope->pieces.count; i++) {
    pbw_bytes piece = rope->pieces.items[i];
    bool is_mapped = (uintptr_t)piece.data - (uintptr_t)mapped.data < mapped.size;
    while (is_mapped && piece.size >= kWriteSize && !out.failure) {
      pbw_bytes part = {piece.data, PBW_MIN(piece.size, (size_t)kCopyStep)};
      pbw_pages_load(part);
      for (size_t at = 0; at < part.size; at += kWriteSize) {
        pbw_out_write(&out, part.data + at, PBW_MIN(part.size - at, (size_t)kWriteSize));
      }
      pbw_pages_drop(part);
      piece = (pbw_bytes){piece.data + part.size, piece.size - part.size};
    }
    pbw_out_write(&out, piece.data, piece.size);
  }
  return pbw_out_close(&out, PBW_OK, error);
}

pbw_status pbw_results_edit(pbw_results* results, const pbw_message* message, const pbw_sink* sink,
                            pbw_edit_report* report, pbw_error** error) {
  pbw_edit edit;
  pbw_status status = run(results, message, &edit, report, error);
  if (status == PBW_OK) status = write_rope(&edit.rope, (pbw_bytes){0}, sink, error);
  pbw_edit_free(&edit);
  return status;
}

pbw_status pbw_results_edit_message(pbw_results* results, const pbw_message* message,
                                    pbw_message** edited, pbw_edit_report* report,
                                    pbw_error** error) {
  *edited = NULL;
  pbw_machine* machine = &results->machine;
  pbw_edit edit;
  pbw_status status = run(results, message, &edit, report, error);
  if (status == PBW_OK && edit.result.view.kind) {
    status = pbw_item_flatten(&machine->runtime, &edit.result);
    if (status == PBW_OK) {
      status = pbw_message_from_view(message, pbw_reader_of(&machine->runtime, &edit.result),
                                     &edit.result.view, edited);
    }
  }
  pbw_edit_free(&edit);
  return status;
}

pbw_status pbw_message_edit(const pbw_message* message, const pbw_query* query,
                            pbw_message** edited, pbw_edit_report* report, pbw_error** error) {
  *edited = NULL;
  pbw_results* results;
  PBW_TRY(pbw_results_new(query, &results, error));
  pbw_status status = pbw_results_edit_message(results, message, edited, report, error);
  pbw_results_free(results);
  return status;
}

// ---- Streams ----

typedef struct rewriter {
  pbw_stream* stream;
  pbw_edit_options options;
  pbw_results* results;
  const pbw_sink* sink;
  pbw_out record;
  pbw_page_releaser page_releaser;  // Its mapping is empty unless the input is one mapped message.
  pbw_planned_edit planned;
  pbw_rules rules;
  // For a diff of binary: gets the input as text, and `record` the result. Or NULL.
  pbw_out* shown;
  bool has_lost_names;
  pbw_error** error;
} rewriter;

static pbw_status warn_of_lost_names(rewriter* self) {
  if (self->has_lost_names) return PBW_OK;
  self->has_lost_names = true;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "the edit deletes what");
  pbw_advise(&warning, PBW_ERROR_DATA, " {} skipped", "ignore_unknown", "true");
  return pbw_stream_warn_to(self->stream, &self->options.warnings, warning, self->error);
}

// What reading skipped is missing from a message that is printed anew. Reading it again, strictly,
// tells whether anything was.
static pbw_status reprint(rewriter* self, const pbw_edit* edit, pbw_out* out) {
  const pbw_stream* stream = self->stream;
  const pbw_stream_traits* traits = &stream->traits;
  PBW_TRY(pbw_edit_reprint(edit, traits->format, stream->text, out));
  if (!traits->ignore_unknown || self->has_lost_names) return PBW_OK;
  pbw_text text = {.data = stream->text.data, .size = stream->text.size};
  pbw_read_options strict = pbw_stream_read_options(stream);
  strict.ignore_unknown = false;
  pbw_out wire;
  pbw_out_init_memory(&wire, &edit->machine->runtime.budget);
  pbw_status status = pbw_formats[traits->format].read(&text, traits->type, &strict, &wire, NULL);
  pbw_out_free(&wire);
  if (status == PBW_OK) return PBW_OK;
  return pbw_is_fault_of_record(status) ? warn_of_lost_names(self)
                                        : pbw_runtime_fail_memory(&edit->machine->runtime);
}

static pbw_status revise(rewriter* self, const pbw_edit* edit, pbw_out* out) {
  const pbw_stream* stream = self->stream;
  pbw_runtime* runtime = &edit->machine->runtime;
  pbw_revision revision = {.format = stream->traits.format,
                           .text = {stream->traits.name, stream->text.data, stream->text.size,
                                    stream->latest.frame.position.lines},
                           .reading = pbw_stream_read_options(stream),
                           .keeps_unknown = self->options.keep_unknown,
                           .old_message = edit->input.view,
                           .pieces = edit->rope.pieces.items,
                           .piece_count = edit->rope.pieces.count,
                           .zeroed = runtime->zeroed.items,
                           .zeroed_count = runtime->zeroed.count};
  pbw_reader* reader = pbw_reader_of(runtime, &edit->input);
  bool has_lost_names = false;
  reader->use_hints = false;
  pbw_status status = pbw_revise(reader, &revision, out, &has_lost_names);
  reader->use_hints = runtime->settings->use_hints;
  return status == PBW_OK && has_lost_names ? warn_of_lost_names(self) : status;
}

static pbw_status encode(rewriter* self, const pbw_edit* edit, pbw_out* out) {
  const pbw_stream* stream = self->stream;
  if (stream->traits.format != PBW_FORMAT_BINARY) {
    if (edit->has_changed) return (self->options.drop_comments ? reprint : revise)(self, edit, out);
    pbw_out_write(out, stream->text.data, stream->text.size);
    return PBW_OK;
  }
  for (size_t i = 0; i < edit->rope.pieces.count; i++) {
    pbw_out_write(out, edit->rope.pieces.items[i].data, edit->rope.pieces.items[i].size);
  }
  return PBW_OK;
}

// Only the messages that change are shown.
static pbw_status show(rewriter* self, const pbw_edit* edit) {
  if (edit->result.view.kind && !edit->has_changed) return PBW_OK;
  for (int is_result = 0; is_result <= (edit->result.view.kind != 0); is_result++) {
    pbw_out* out = is_result ? &self->record : self->shown;
    if (pbw_stream_framing(self->stream) != PBW_FRAMING_SINGLE)
      pbw_out_format(out, "# record %" PRIu64 "\n", pbw_stream_record(self->stream));
    PBW_TRY(pbw_edit_show(edit, is_result ? &edit->result : &edit->input, out));
    PBW_TRY(pbw_out_finish(out, self->error));
  }
  return PBW_OK;
}

static pbw_status write_record(rewriter* self, const pbw_edit* edit) {
  if (self->shown) return show(self, edit);
  if (!edit->result.view.kind) return PBW_OK;
  self->record.at = self->record.begin;
  PBW_TRY(encode(self, edit, &self->record));
  PBW_TRY(pbw_out_finish(&self->record, self->error));
  return pbw_stream_rewrap(self->stream, pbw_out_bytes(&self->record), self->sink, self->error);
}

static pbw_status write_whole(rewriter* self, const pbw_edit* edit) {
  const pbw_stream* stream = self->stream;
  if (!edit->result.view.kind) {
    return pbw_fail_at(self->error, PBW_ERROR_QUERY, &edit->machine->program->settings.text, 0,
                       "the edit gives no message, and only a stream of records can lose one");
  }
  if (self->shown) return show(self, edit);
  if (self->options.output_path) {
    PBW_TRY(pbw_edit_check_external(edit, pbw_stream_path(stream), self->options.output_path,
                                    &self->options.warnings));
  }
  if (pbw_stream_is_wrapped(stream)) return write_record(self, edit);
  const pbw_sink* sink = self->sink;
  if (stream->traits.format == PBW_FORMAT_BINARY) {
    return write_rope(&edit->rope, self->page_releaser.mapping, sink, self->error);
  }
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  return pbw_out_close(&out, encode(self, edit, &out), self->error);
}

static pbw_status rewrite_messages(rewriter* self, pbw_edit_report* report) {
  bool is_single = pbw_stream_framing(self->stream) == PBW_FRAMING_SINGLE;
  for (uint64_t count = 0; !self->options.has_max_records || count < self->options.max_records;
       count++) {
    if (!self->options.has_max_records && !self->shown)
      PBW_TRY(pbw_planned_edit_run(&self->planned, self->error));
    pbw_message* message;
    pbw_status status = pbw_stream_next(self->stream, &message, self->error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    pbw_edit edit;
    status = run(self->results, message, &edit, report, self->error);
    if (status == PBW_OK && self->planned.is_checked && edit.has_changed && edit.result.view.kind)
      status =
          pbw_rules_check_edit(&self->rules, &edit.machine->runtime, &edit.input, &edit.result);
    if (status == PBW_OK) status = is_single ? write_whole(self, &edit) : write_record(self, &edit);
    pbw_edit_free(&edit);
    pbw_message_release(message);
    PBW_TRY(status);
  }
  return PBW_OK;
}

// With `shown`, the sink gets the results as text, once all are known.
static pbw_status edit_messages(pbw_results* results, pbw_stream* stream,
                                const pbw_edit_options* options, const pbw_sink* sink,
                                pbw_out* shown, pbw_finding_list* findings, pbw_edit_report* report,
                                pbw_error** error) {
  rewriter self = {.stream = stream,
                   .options = *options,
                   .results = results,
                   .sink = sink,
                   .shown = shown,
                   .error = error};
  if (stream->frames.framing == PBW_FRAMING_SSTABLE)
    return pbw_sstable_framer.check((pbw_bytes){0}, error);
  pbw_runtime* runtime = &results->machine.runtime;
  pbw_results_set_warnings(results, &options->warnings);
  pbw_out_init_memory(&self.record, &runtime->budget);
  const pbw_input* input = &stream->frames.input;
  if (input->resident && pbw_stream_framing(stream) == PBW_FRAMING_SINGLE) {
    self.page_releaser = pbw_page_releaser_of(pbw_input_window(input));
    runtime->root.reader.page_releaser = &self.page_releaser;
  }
  stream->bypass = shown ? NULL : sink;
  stream->can_keep_unknown = !options->drop_comments;
  self.planned = (pbw_planned_edit){&results->machine, stream, sink, .report = report};
  const pbw_type* type = pbw_stream_type(stream);
  self.planned.is_checked =
      !options->no_rules && runtime->settings->use_hints && type && pbw_type_has_edit_checks(type);
  self.rules = (pbw_rules){runtime->settings->limits, runtime->poll, *findings,
                           .warnings = options->warnings};
  pbw_status status = rewrite_messages(&self, report);
  *findings = self.rules.findings;
  pbw_rules_free(&self.rules);
  if (status == PBW_OK && shown)
    status = pbw_check_write(
        sink->write(sink->context, self.record.begin, pbw_out_bytes(&self.record).size), error);
  pbw_planned_edit_free(&self.planned);
  stream->bypass = NULL;
  stream->can_keep_unknown = false;
  runtime->root.reader.page_releaser = NULL;
  pbw_out_free(&self.record);
  return status;
}

pbw_status pbw_edit_stream(pbw_results* results, pbw_stream* stream,
                           const pbw_edit_options* options, const pbw_sink* sink,
                           pbw_finding_list* findings, pbw_edit_report* report, pbw_error** error) {
  return edit_messages(results, stream, options, sink, NULL, findings, report, error);
}

static pbw_status edit_whole_stream(pbw_results* results, pbw_stream* stream,
                                    const pbw_edit_options* options, const pbw_sink* sink,
                                    pbw_out* shown, pbw_edit_report* report, pbw_error** error) {
  pbw_finding_list findings = {options->warnings, .is_full = options->full};
  PBW_TRY(edit_messages(results, stream, options, sink, shown, &findings, report, error));
  return pbw_finding_list_conclude(&findings, stream->traits.name, error);
}

static pbw_status edit_and_pack(pbw_results* results, pbw_stream* stream,
                                const pbw_edit_options* options, pbw_sink sink,
                                pbw_edit_report* report, pbw_error** error) {
  pbw_packer packer;
  pbw_packing packing = pbw_stream_packing(stream);
  pbw_packer_start(&packer, &packing, &sink);
  pbw_status status = edit_whole_stream(results, stream, options, &sink, NULL, report, error);
  pbw_stream_copy_closing(stream, &packer);
  if (status == PBW_OK)
    status = pbw_check_write(pbw_packer_flush(&packer, PBW_FLUSH_FINISH), error);
  pbw_packer_free(&packer);
  return status;
}

pbw_status pbw_edit_preview(pbw_results* results, pbw_stream* stream,
                            const pbw_edit_options* options, const pbw_sink* sink,
                            pbw_edit_report* report, pbw_error** error) {
  pbw_budget* budget = &results->machine.runtime.budget;
  pbw_out shown, after, diff;
  pbw_out_init_memory(&shown, budget);
  pbw_out_init_memory(&after, budget);
  pbw_out_init_sink(&diff, sink);
  pbw_sink collector = {pbw_out_sink_write, &after};
  pbw_input* input = &stream->frames.input;
  bool is_text = stream->traits.format != PBW_FORMAT_BINARY &&
                 !pbw_framers[stream->frames.framing]->read_header;
  if (is_text) pbw_input_fill(input, UINT64_MAX);
  pbw_chunk* holder = is_text ? pbw_chunk_retain(input->chunk) : NULL;
  pbw_bytes before = pbw_input_window(input);
  uint64_t changes_before = report->changed + report->dropped;
  pbw_status status =
      is_text ? edit_and_pack(results, stream, options, collector, report, error)
              : edit_whole_stream(results, stream, options, &collector, &shown, report, error);
  if (status == PBW_OK && report->changed + report->dropped > changes_before) {
    status = pbw_write_unified_diff(&diff, pbw_stream_name(stream),
                                    is_text ? before : pbw_out_bytes(&shown), pbw_out_bytes(&after),
                                    budget, error);
  }
  pbw_chunk_release(holder);
  pbw_out_free(&shown);
  pbw_out_free(&after);
  return pbw_out_close(&diff, status, error);
}

pbw_status pbw_check_edit_options(bool drop_comments, bool keep_unknown, pbw_error** error) {
  if (!drop_comments || !keep_unknown) return PBW_OK;
  pbw_status status =
      pbw_fail(error, PBW_ERROR_ARGUMENT, "what the schema lacks cannot be printed anew");
  status = pbw_advise(error, status, ", so {}", "keep_unknown", NULL);
  return pbw_advise(error, status, " does not go with {}", "drop_comments", NULL);
}

static pbw_status edit_and_compress(pbw_results* results, pbw_stream* stream,
                                    const pbw_edit_options* options, const pbw_sink* sink,
                                    pbw_edit_report* report, pbw_error** error) {
  pbw_writer_options writing = {sizeof writing, .compression = pbw_stream_compression(stream)};
  pbw_writer* writer;
  PBW_TRY(pbw_writer_open(sink, &writing, &writer, error));
  pbw_status status =
      edit_and_pack(results, stream, options, *pbw_writer_sink(writer), report, error);
  if (status == PBW_OK) return pbw_writer_finish(writer, error);
  pbw_writer_discard(writer);
  return status;
}

pbw_status pbw_stream_edit(pbw_stream* stream, const pbw_query* query,
                           const pbw_edit_options* options, const pbw_sink* sink,
                           pbw_edit_report* report, pbw_error** error) {
  pbw_edit_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  PBW_TRY(pbw_check_edit_options(own.drop_comments, own.keep_unknown, error));
  pbw_results* results;
  PBW_TRY(pbw_results_new(query, &results, error));
  pbw_edit_report unasked = {0};
  pbw_status status = (own.diff ? pbw_edit_preview : edit_and_compress)(
      results, stream, &own, sink, report ? report : &unasked, error);
  pbw_results_free(results);
  return status;
}
