#include "engine/records/infer.h"

#include <stdlib.h>

#include "engine/base/table.h"

// ---- Spooling ----

static pbw_status copy_source(const pbw_source* source, int fd, pbw_error** error) {
  enum { kBlockSize = 128 << 10 };
  char* block = malloc(kBlockSize);
  pbw_status status = block ? PBW_OK : pbw_fail_memory(error);
  for (size_t size = 1; status == PBW_OK && size;) {
    int failure = source->read(source->context, block, kBlockSize, &size);
    if (failure) {
      status = pbw_fail_read(error, failure, NULL);
    } else if ((failure = pbw_fd_write(&fd, block, size)) != 0) {
      status = pbw_fail_errno(error, failure, "copy the input to $TMPDIR", NULL);
    }
  }
  free(block);
  return status;
}

pbw_status pbw_spool(const pbw_source* source, pbw_chunk* parent, pbw_input* whole,
                     pbw_error** error) {
  pbw_chunk* chunk = pbw_chunk_new(parent, 0);
  if (!chunk) return pbw_fail_memory(error);
  int fd;
  int failure = pbw_open_scratch(&fd);
  pbw_status status = failure ? pbw_fail_errno(error, failure, "copy the input to $TMPDIR", NULL)
                              : copy_source(source, fd, error);
  pbw_fd_rewind(fd);
  if (status == PBW_OK) status = pbw_content_load_fd(&chunk->content, fd, NULL, true, NULL, error);
  pbw_fd_close(fd);
  pbw_input_init_whole(whole, chunk, chunk->content.bytes);
  return status;
}

// ---- Evidence ----

pbw_status pbw_prepare_inference(pbw_stream_options* options, pbw_error** error) {
  if (options->schema || options->type || options->type_name || options->hint_count) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT,
                    "a schema that is inferred goes with no other schema, type or hints");
  }
  options->struct_size = sizeof *options;
  options->no_type = options->no_schema = true;
  return PBW_OK;
}

typedef struct gathering {
  pbw_stream* stream;
  pbw_inference* inference;
  const pbw_evidence_options* options;
  uint64_t message_count;
  uint64_t first_label;  // A hash.
  bool has_mixed_types;
  pbw_pace pace;
} gathering;

static pbw_status compare_label(gathering* self, pbw_error** error) {
  const pbw_stream* stream = self->stream;
  pbw_bytes label = stream->latest.enclosure.label;
  if (!label.data || self->has_mixed_types) return PBW_OK;
  if (self->message_count == 1) self->first_label = pbw_hash(label.data, label.size, 0);
  if (!(self->has_mixed_types = pbw_hash(label.data, label.size, 0) != self->first_label))
    return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_TYPE,
           "the envelope names another type than the first, but one is inferred for both");
  pbw_error_set_record(&warning, pbw_stream_record(stream));
  return pbw_stream_warn_to(stream, &self->options->warnings, warning, error);
}

static pbw_status add_record(gathering* self, pbw_error** error) {
  pbw_stream* stream = self->stream;
  pbw_origin origin;
  pbw_chunk* chunk;
  PBW_TRY(pbw_stream_read(stream, &origin, &chunk, error));
  self->message_count++;
  pbw_status status = compare_label(self, error);
  if (status == PBW_OK && stream->traits.format == PBW_FORMAT_BINARY) {
    bool salvage = self->options->is_lenient && !stream->traits.skip_corrupt;
    status = pbw_infer_from_wire(self->inference, &origin, salvage, &self->options->poll, error);
  } else if (status == PBW_OK) {
    pbw_text_position start = stream->latest.frame.position;
    pbw_text text = {origin.name, origin.bytes.data, origin.bytes.size, start.lines};
    status = pbw_infer_from_text(self->inference, &text, &self->options->poll, error);
    if (status != PBW_OK) pbw_error_shift_columns(error, start);
  }
  pbw_chunk_release(chunk);
  return status == PBW_OK ? pbw_pace_pass(&self->pace, origin.bytes.size, error) : status;
}

// Takes over the failure, and gives PBW_OK if reading goes on.
static pbw_status forgive(const gathering* self, pbw_status status, pbw_error* failure,
                          pbw_error** error) {
  const pbw_stream* stream = self->stream;
  bool is_record = stream->frames.framing != PBW_FRAMING_SINGLE;
  bool is_skipped = is_record && stream->traits.skip_corrupt;
  bool is_left = self->options->is_lenient &&
                 (is_skipped || stream->traits.salvage || (is_record && self->message_count));
  if (pbw_is_fault_of_record(status) && (is_left || is_skipped))
    return pbw_stream_warn(stream, failure, error);
  if (failure) pbw_error_append(error, failure);
  return status;
}

pbw_status pbw_stream_add_evidence(pbw_stream* stream, pbw_inference* inference,
                                   pbw_evidence_options* options, pbw_error** error) {
  pbw_format format = stream->traits.format;
  pbw_status status = PBW_OK;
  if (pbw_format_is_like_json(format)) {
    status = pbw_fail(error, PBW_ERROR_TYPE,
                      "a schema is inferred from binary or the text format, not from %s",
                      format == PBW_FORMAT_JSON ? "JSON" : "YAML");
  } else if (!pbw_inference_takes(inference, format)) {
    status = pbw_fail(error, PBW_ERROR_TYPE,
                      "binary has only numbers and text only names, so no schema fits both");
  }
  gathering self = {stream, inference, options, .pace.poll = &options->poll};
  while (status == PBW_OK && options->records_left) {
    pbw_error* failure = NULL;
    status = add_record(&self, &failure);
    options->records_left -= status == PBW_OK;
    if (PBW_UNLIKELY(status != PBW_OK)) status = forgive(&self, status, failure, error);
  }
  if (status > PBW_END) pbw_error_set_file(error, stream->traits.name);
  return status == PBW_END ? PBW_OK : status;
}
