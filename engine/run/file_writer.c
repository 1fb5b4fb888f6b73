// Saving messages that a program holds.
#include "engine/run/file_writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/options.h"
#include "engine/base/output.h"
#include "engine/format/common/readers.h"
#include "engine/message/document.h"
#include "engine/run/layout.h"
#include "engine/run/relocate.h"

static pbw_status check_relocation(const pbw_file_writer* self, pbw_error** error) {
  if (!self->relocation.external_data || (self->output && !self->output->file.is_direct))
    return PBW_OK;
  pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "the output is not a file in a folder");
  return pbw_advise(error, status, ", so {} cannot work", "external_data", NULL);
}

static pbw_status open_writer(pbw_file_writer* self, pbw_error** error) {
  if (self->output) self->paced.target = self->output->sink;
  if (pbw_relocates(&self->relocation)) return check_relocation(self, error);
  return pbw_writer_open(&(pbw_sink){pbw_paced_sink_write, &self->paced}, &self->options,
                         &self->writer, error);
}

pbw_status pbw_file_writer_open(const char* path, const pbw_file_writer_options* options,
                                pbw_file_writer** writer, pbw_error** error) {
  *writer = NULL;
  pbw_file_writer_options own;
  pbw_writer_options writing;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  PBW_TRY(PBW_COPY_OPTIONS(&writing, own.writing, error));
  if (own.split && own.sink.write)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "only what goes to a path can be split into files");
  if (!writing.format && pbw_table_format_of_name(path)) {
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_ARGUMENT,
             "it holds records, not the table that its name promises");
    pbw_error_set_file(&warning, path);
    PBW_TRY(pbw_warn(&own.warnings, warning, error));
  }
  pbw_layout layout =
      pbw_layout_for(path, (pbw_layout){writing.format, writing.framing, writing.compression});
  writing.struct_size = sizeof writing;
  writing.format = layout.format;
  writing.framing = pbw_layout_framing(&layout, own.usual_framing);
  writing.compression = layout.compression;

  pbw_file_writer* self = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  self->options = writing;
  self->relocation = (pbw_convert_job){.struct_size = sizeof self->relocation,
                                       .format = writing.format,
                                       .framing = writing.framing,
                                       .compression = writing.compression,
                                       .envelope = writing.envelope,
                                       .external_data = own.external_data,
                                       .inline_data = own.inline_data};
  self->warnings = own.warnings;
  self->poll = own.poll;
  self->pace.poll = &self->poll;
  self->paced = (pbw_paced_sink){&self->pace, own.sink};
  self->losses_before = writing.losses ? writing.losses->count : 0;
  pbw_output_options opening = {sizeof opening, own.warnings, .poll = own.poll, .split = own.split};
  pbw_status status =
      own.sink.write ? PBW_OK : pbw_output_open_with(path, &opening, &self->output, error);
  if (status == PBW_OK) status = open_writer(self, error);
  if (status == PBW_OK) {
    *writer = self;
  } else {
    pbw_file_writer_discard(self);
  }
  return status;
}

static pbw_status check_type(pbw_file_writer* self, const pbw_type* type, pbw_error** error) {
  self->count++;
  if (!self->type) pbw_schema_retain((self->type = type)->schema);
  if (type == self->type || pbw_bytes_equal(type->full_name, self->type->full_name)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_TYPE,
                  "record %" PRIu64 " is of type \"%s\", but the first is of \"%s\"", self->count,
                  type->full_name.data, self->type->full_name.data);
}

// A tensor that cannot be read is no reason to refuse the message.
static pbw_status check_external_data(pbw_file_writer* self, const pbw_message* message,
                                      pbw_error** error) {
  pbw_error* failure = NULL;
  pbw_status status = pbw_message_check_external_data(message, self->output->name,
                                                      &self->output->warnings, &failure);
  bool is_refused = status == PBW_ERROR_ARGUMENT || status == PBW_ERROR_MEMORY;
  pbw_error_append(is_refused ? error : NULL, failure);
  return is_refused ? status : PBW_OK;
}

// A descriptor set that describes itself may be replaced as any other source of the messages.
static pbw_status protect_schema(const pbw_file_writer* self, pbw_error** error) {
  if (!pbw_output_has_target(self->output) || self->output->source) return PBW_OK;
  const pbw_table* origins = &self->type->schema->owner->origins;
  for (size_t i = 0; i < origins->capacity; i++) {
    const pbw_file_origin* origin = origins->entries[i].key ? origins->entries[i].value : NULL;
    if (origin && origin->path) PBW_TRY(pbw_output_protect(self->output, origin->path, error));
  }
  return PBW_OK;
}

// A message does not carry them, and one that is known by its mark may never have been noticed.
static pbw_status protect_wrappers(const pbw_file_writer* self, pbw_error** error) {
  const pbw_stamp* source = self->output->source;
  PBW_TRY(pbw_output_refuse_passed_over(self->output, error));
  if (!source || !source->has_envelopes || self->options.envelope) return PBW_OK;
  pbw_status status = pbw_output_refuse_loss(self->output, "its envelopes", error);
  pbw_note(error, NULL, 0, "name the envelope to write, which may be \"none\"");
  return status;
}

// A message does not carry those either. A file that cannot be read now fails the commit.
static pbw_status warn_of_comments(const pbw_file_writer* self, pbw_error** error) {
  pbw_format format = self->options.format;
  if ((format != PBW_FORMAT_TEXT && format != PBW_FORMAT_YAML) ||
      self->options.compression > PBW_COMPRESSION_NONE)
    return PBW_OK;
  pbw_buffer old = {0};
  pbw_status status = pbw_buffer_read_file(&old, self->output->source->path, NULL, NULL);
  bool has_comments = status == PBW_OK && old.size &&
                      (format == PBW_FORMAT_TEXT ? pbw_text_has_comments : pbw_yaml_has_comments)(
                          (pbw_bytes){old.data, old.size});
  pbw_buffer_free(&old);
  if (status == PBW_ERROR_MEMORY) return pbw_fail_memory(error);
  if (!has_comments) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA,
           "saving deletes its comments, which the command \"pbwalk edit\" would keep");
  pbw_error_set_file(&warning, self->output->name);
  return pbw_warn(&self->warnings, warning, error);
}

static pbw_status note_source(pbw_file_writer* self, pbw_stamp* stamp, pbw_error** error) {
  if (!stamp || stamp == self->stamp) return PBW_OK;
  if (self->output->split) PBW_TRY(pbw_output_protect(self->output, stamp->path, error));
  bool had_source = self->output->source != NULL;
  pbw_stamp_release(self->stamp);
  pbw_output_note_source(self->output, self->stamp = pbw_stamp_retain(stamp));
  return self->output->source && !had_source ? warn_of_comments(self, error) : PBW_OK;
}

static pbw_status relocate(pbw_file_writer* self, const pbw_message* message, pbw_error** error) {
  if (self->count > 1)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "tensors are moved only for a file of one message");
  pbw_run_options options = {.struct_size = sizeof options,
                             .paths = (const char*[]){""},
                             .path_count = 1,
                             .output = self->output,
                             .sink = {pbw_paced_sink_write, &self->paced},
                             .warnings = self->warnings,
                             .poll = self->poll,
                             .inputs = &(pbw_run_input){.message = message}};
  return pbw_run_convert(&options, &self->relocation, NULL, error);
}

static pbw_status start_next_file(pbw_file_writer* self, pbw_error** error) {
  pbw_status status = pbw_writer_finish(self->writer, error);
  self->writer = NULL;
  if (status == PBW_OK) status = protect_schema(self, error);
  if (status == PBW_OK) status = pbw_output_start_next(self->output, error);
  if (status == PBW_OK) status = open_writer(self, error);
  if (status != PBW_OK) pbw_output_note_finished(self->output, error);
  return status;
}

static pbw_status check_open(const pbw_file_writer* self, pbw_error** error) {
  if (self->writer || pbw_relocates(&self->relocation)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_IO, "the next file could not be started");
}

pbw_status pbw_file_writer_write(pbw_file_writer* self, const pbw_message* message,
                                 pbw_error** error) {
  PBW_TRY(check_open(self, error));
  PBW_TRY(check_type(self, pbw_message_type(message), error));
  if (self->output) PBW_TRY(note_source(self, pbw_message_backing(message)->stamp, error));
  if (!self->writer) return relocate(self, message, error);
  if (!self->output) return pbw_writer_write(self->writer, message, error);
  if (self->options.framing == PBW_FRAMING_SINGLE)
    PBW_TRY(check_external_data(self, message, error));
  if (pbw_output_count_result(self->output)) PBW_TRY(start_next_file(self, error));
  return pbw_writer_write(self->writer, message, error);
}

pbw_status pbw_file_writer_commit(pbw_file_writer* self, pbw_error** error) {
  pbw_status status = check_open(self, error);
  if (self->writer) status = pbw_writer_finish(self->writer, error);
  self->writer = NULL;
  if (!self->output) {
    pbw_file_writer_discard(self);
    return status;
  }
  if (status == PBW_OK && self->type) status = protect_schema(self, error);
  if (status == PBW_OK) status = protect_wrappers(self, error);
  if (status == PBW_OK && self->options.losses && self->options.losses->count > self->losses_before)
    status = pbw_output_refuse_loss(self->output, "its unknown fields", error);
  if (status == PBW_OK) {
    status = pbw_output_commit(self->output, error);
    self->output = NULL;
  }
  pbw_file_writer_discard(self);
  return status;
}

void pbw_file_writer_discard(pbw_file_writer* self) {
  if (!self) return;
  pbw_writer_discard(self->writer);
  pbw_output_discard(self->output);
  if (self->type) pbw_schema_release((pbw_schema*)self->type->schema);
  pbw_stamp_release(self->stamp);
  free(self);
}
