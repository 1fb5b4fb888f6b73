// Edits of messages and of whole streams.
#include "engine/edit/stream.h"

#include "engine/edit/edit.h"

#include "engine/edit/planned.h"
#include "engine/format/common/readers.h"
#include "engine/os/memory.h"
#include "engine/query/results/results.h"
#include "engine/records/stream.h"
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
  bool has_lost_names;
  pbw_error** error;
} rewriter;

// What was skipped while reading is missing from a message that is printed anew. Reading it again,
// strictly, tells whether anything was.
static pbw_status warn_of_lost_names(rewriter* self, const pbw_edit* edit) {
  const pbw_stream* stream = self->stream;
  const pbw_stream_traits* traits = &stream->traits;
  if (!traits->ignore_unknown || traits->format == PBW_FORMAT_BINARY || self->has_lost_names ||
      !edit->result.view.kind) {
    return PBW_OK;
  }
  if (stream->text.data) {
    if (!edit->has_changed) return PBW_OK;
    pbw_text text = {.data = stream->text.data, .size = stream->text.size};
    pbw_read_options strict = {.max_depth = traits->limits.max_depth};
    pbw_out wire;
    pbw_out_init_memory(&wire, &self->results->machine.runtime.budget);
    pbw_status status = (traits->format == PBW_FORMAT_JSON ? pbw_read_json : pbw_read_text)(
        &text, traits->type, &strict, &wire, NULL);
    pbw_out_free(&wire);
    if (status == PBW_OK) return PBW_OK;
    if (!pbw_is_fault_of_record(status)) return pbw_runtime_fail_memory(&edit->machine->runtime);
  }
  self->has_lost_names = true;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "the edit deletes what");
  pbw_advise(&warning, PBW_ERROR_DATA, " {} skipped", "ignore_unknown", "true");
  return pbw_stream_warn_to(stream, &self->options.warnings, warning, self->error);
}

static pbw_status encode(const rewriter* self, const pbw_edit* edit, pbw_out* out) {
  const pbw_stream* stream = self->stream;
  if (stream->traits.format == PBW_FORMAT_JSON) {
    return pbw_edit_write_json(edit, stream->text, out);
  }
  if (stream->traits.format == PBW_FORMAT_TEXT) {
    return pbw_edit_write_text(edit, stream->text, self->options.drop_comments, out);
  }
  for (size_t i = 0; i < edit->rope.pieces.count; i++) {
    pbw_out_write(out, edit->rope.pieces.items[i].data, edit->rope.pieces.items[i].size);
  }
  return PBW_OK;
}

static pbw_status write_record(rewriter* self, const pbw_edit* edit) {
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
    if (!self->options.has_max_records) PBW_TRY(pbw_planned_edit_run(&self->planned, self->error));
    pbw_message* message;
    pbw_status status = pbw_stream_next(self->stream, &message, self->error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    pbw_edit edit;
    status = run(self->results, message, &edit, report, self->error);
    if (status == PBW_OK) status = warn_of_lost_names(self, &edit);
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

pbw_status pbw_edit_stream(pbw_results* results, pbw_stream* stream,
                           const pbw_edit_options* options, const pbw_sink* sink,
                           pbw_finding_list* findings, pbw_edit_report* report, pbw_error** error) {
  rewriter self = {
      .stream = stream, .options = *options, .results = results, .sink = sink, .error = error};
  pbw_runtime* runtime = &results->machine.runtime;
  pbw_results_set_warnings(results, &options->warnings);
  pbw_out_init_memory(&self.record, &runtime->budget);
  const pbw_input* input = &stream->frames.input;
  if (input->resident && pbw_stream_framing(stream) == PBW_FRAMING_SINGLE) {
    self.page_releaser = pbw_page_releaser_of(pbw_input_window(input));
    runtime->root.reader.page_releaser = &self.page_releaser;
  }
  stream->bypass = sink;
  self.planned = (pbw_planned_edit){&results->machine, stream, sink, .report = report};
  const pbw_type* type = pbw_stream_type(stream);
  self.planned.is_checked =
      !options->no_rules && runtime->settings->use_hints && type && pbw_type_has_edit_checks(type);
  self.rules = (pbw_rules){runtime->settings->limits, runtime->poll, *findings,
                           .warnings = options->warnings};
  pbw_status status = rewrite_messages(&self, report);
  *findings = self.rules.findings;
  pbw_rules_free(&self.rules);
  pbw_planned_edit_free(&self.planned);
  stream->bypass = NULL;
  runtime->root.reader.page_releaser = NULL;
  pbw_out_free(&self.record);
  return status;
}

pbw_status pbw_stream_edit(pbw_stream* stream, const pbw_query* query,
                           const pbw_edit_options* options, const pbw_sink* sink,
                           pbw_edit_report* report, pbw_error** error) {
  pbw_edit_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  pbw_writer_options writing = {sizeof writing, .compression = pbw_stream_compression(stream)};
  pbw_writer* writer;
  PBW_TRY(pbw_writer_open(sink, &writing, &writer, error));
  pbw_results* results;
  pbw_status status = pbw_results_new(query, &results, error);
  pbw_packer packer;
  pbw_packing packing = pbw_stream_packing(stream);
  pbw_sink packed = *pbw_writer_sink(writer);
  pbw_packer_start(&packer, &packing, &packed);
  pbw_finding_list findings = {own.warnings, .is_full = own.full};
  if (status == PBW_OK)
    status = pbw_edit_stream(results, stream, &own, &packed, &findings, report, error);
  if (status == PBW_OK) status = pbw_finding_list_conclude(&findings, stream->traits.name, error);
  pbw_stream_copy_closing(stream, &packer);
  if (status == PBW_OK)
    status = pbw_check_write(pbw_packer_flush(&packer, PBW_FLUSH_FINISH), error);
  pbw_packer_free(&packer);
  pbw_results_free(results);
  if (status == PBW_OK) return pbw_writer_finish(writer, error);
  pbw_writer_discard(writer);
  return status;
}
