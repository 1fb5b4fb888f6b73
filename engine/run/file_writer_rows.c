// Saving the rows of an Arrow stream as messages.
#include <inttypes.h>

#include "engine/message/document.h"
#include "engine/run/file_writer.h"
#include "engine/table/arrays.h"
#include "engine/table/encoder.h"
#include "engine/tree/encode.h"

typedef struct saver {
  pbw_file_writer* writer;
  const pbw_type* type;
  pbw_encoder encoder;
  pbw_reader reader;
  uint64_t row_count;
} saver;

// The columns' order is not the fields', and a list is not packed yet.
static pbw_status write_canonical(saver* self, pbw_bytes records, pbw_error** error) {
  pbw_view view = pbw_view_of_wire(self->type, records);
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_status status = pbw_encode(&self->reader, &view, &out);
  if (status == PBW_OK) status = pbw_out_finish(&out, error);
  pbw_reader_reset(&self->reader);
  pbw_bytes bytes = pbw_out_bytes(&out);
  pbw_message* message = NULL;
  if (status == PBW_OK)
    status = pbw_message_parse(self->type, bytes.data, bytes.size, NULL, &message, error);
  if (status == PBW_OK) status = pbw_file_writer_write(self->writer, message, error);
  pbw_message_release(message);
  pbw_out_free(&out);
  return status;
}

static pbw_status write_batch(saver* self, const struct ArrowArray* batch, pbw_error** error) {
  enum { kRowsBetweenPolls = 1024 };
  const pbw_poll* poll = &self->writer->poll;
  for (int64_t row = 0; row < batch->length; row++) {
    if (++self->row_count % kRowsBetweenPolls == 0 && poll->should_stop &&
        poll->should_stop(poll->context))
      return pbw_fail(error, PBW_ERROR_CANCELLED, "the writing was cancelled");
    pbw_out records;
    pbw_out_init_memory(&records, NULL);
    pbw_status status = pbw_encode_row(&self->encoder, batch, row, &records, error);
    if (status == PBW_OK) status = write_canonical(self, pbw_out_bytes(&records), error);
    pbw_out_free(&records);
    if (status != PBW_OK) pbw_error_set_record(error, self->row_count);
    PBW_TRY(status);
  }
  return PBW_OK;
}

static pbw_status write_all(saver* self, struct ArrowArrayStream* rows, pbw_error** error) {
  struct ArrowSchema schema;
  int failure = rows->get_schema(rows, &schema);
  if (failure) return pbw_fail_arrow_stream(rows, failure, error);
  pbw_status status = pbw_encoder_init(&self->encoder, self->type, &schema, error);
  schema.release(&schema);
  while (status == PBW_OK) {
    struct ArrowArray batch;
    if ((failure = rows->get_next(rows, &batch)) != 0)
      return pbw_fail_arrow_stream(rows, failure, error);
    if (!batch.release) break;
    status = write_batch(self, &batch, error);
    batch.release(&batch);
  }
  if (status != PBW_OK || !self->encoder.rounded) return status;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_RANGE,
           "numbers were rounded to the type of their field, as in the column \"%s\"",
           self->encoder.rounded);
  return pbw_warn(&self->writer->warnings, warning, error);
}

pbw_status pbw_file_writer_write_rows(pbw_file_writer* writer, const pbw_type* type,
                                      struct ArrowArrayStream* rows, pbw_error** error) {
  saver self = {.writer = writer, .type = type};
  pbw_limits limits;
  pbw_status status = pbw_limits_resolve(NULL, &limits, error);
  pbw_reader_init(&self.reader, &limits, NULL);
  self.reader.error = error;
  if (status == PBW_OK) status = write_all(&self, rows, error);
  pbw_reader_free(&self.reader);
  pbw_encoder_free(&self.encoder);
  rows->release(rows);
  return status;
}
