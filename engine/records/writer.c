// Writing streams: framing, and compression.
#include <errno.h>

#include "engine/base/limits.h"
#include "engine/records/stream.h"

struct pbw_writer {
  pbw_writer_options options;
  pbw_out out;
  pbw_sink sink;  // Writes to `out`.
  pbw_envelope envelope;
  pbw_packer packer;
  pbw_encoder encoder;  // With no codec if the output is not compressed.
  pbw_buffer encoded;   // The latest message.
  bool has_written;
};

pbw_status pbw_check_write(int failure, pbw_error** error) {
  if (failure == ENOMEM) return pbw_fail_memory(error);
  return failure ? pbw_fail_errno(error, failure, "write the output", NULL) : PBW_OK;
}

static int send(const pbw_sink* sink, const char* data, size_t size) {
  return size ? sink->write(sink->context, data, size) : 0;
}

pbw_status pbw_write_record(pbw_framing framing, const char* data, size_t size,
                            const pbw_sink* sink, pbw_error** error) {
  if (!pbw_framing_name(framing)) return pbw_fail(error, PBW_ERROR_ARGUMENT, "no such framing");
  const pbw_framer* framer = pbw_framers[framing];
  pbw_bytes record = {data, size};
  if (framer->check) PBW_TRY(framer->check(record, error));
  char header[PBW_FRAME_HEADER_MAX];
  char trailer[PBW_FRAME_TRAILER_MAX];
  int failure = send(sink, header, framer->write_header ? framer->write_header(record, header) : 0);
  if (!failure) failure = send(sink, data, size);
  if (!failure && framer->write_trailer)
    failure = send(sink, trailer, framer->write_trailer(record, trailer));
  return pbw_check_write(failure, error);
}

pbw_status pbw_writer_open(const pbw_sink* sink, const pbw_writer_options* options,
                           pbw_writer** writer, pbw_error** error) {
  *writer = NULL;
  pbw_writer_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  PBW_TRY(pbw_check_layout(own.format, own.framing, own.compression, error));
  if (!own.framing) own.framing = PBW_FRAMING_SINGLE;
  if (!own.format) own.format = pbw_framers[own.framing]->format;
  if (!own.format) own.format = PBW_FORMAT_BINARY;
  pbw_envelope envelope;
  PBW_TRY(pbw_choose_envelope(own.envelope, own.format, own.framing, &envelope, error));
  pbw_writer* made = pbw_budget_resize(NULL, NULL, 0, sizeof *made);
  if (!made) return pbw_fail_memory(error);
  *made =
      (pbw_writer){.options = own, .sink = {pbw_out_sink_write, &made->out}, .envelope = envelope};
  pbw_sink target = *sink;
  if (own.compression > PBW_COMPRESSION_NONE) {
    made->encoder = (pbw_encoder){.codec = pbw_codecs[own.compression], .sink = *sink};
    target = (pbw_sink){pbw_encoder_write, &made->encoder};
  }
  pbw_packing packing = pbw_packing_for(own.format, own.framing);
  pbw_packer_start(&made->packer, &packing, &target);
  pbw_out_init_sink(&made->out, &target);
  *writer = made;
  return PBW_OK;
}

static pbw_status check_room(const pbw_writer* writer, pbw_error** error) {
  if (!writer->has_written || writer->options.framing != PBW_FRAMING_SINGLE) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "a second message needs a framing, or the two would read as one");
}

static pbw_status write_encoded(pbw_writer* writer, const pbw_type* type, pbw_bytes message,
                                pbw_error** error) {
  writer->has_written = true;
  return pbw_write_wrapped(&writer->envelope, type, writer->options.format, writer->options.framing,
                           message, &writer->sink, error);
}

pbw_status pbw_writer_write_bytes(pbw_writer* writer, const char* data, size_t size,
                                  pbw_error** error) {
  PBW_TRY(check_room(writer, error));
  return write_encoded(writer, NULL, (pbw_bytes){data, size}, error);
}

static pbw_status encode(const pbw_writer_options* options, const pbw_message* message,
                         const pbw_sink* sink, pbw_error** error) {
  if (pbw_format_is_wire(options->format)) {
    return pbw_message_serialize(message, options->binary, sink, error);
  }
  pbw_losses untold = {0};
  pbw_losses* losses = options->losses ? options->losses : &untold;
  PBW_TRY(pbw_message_write_as(message, options->format, NULL, losses, sink, error));
  if (!untold.count) return PBW_OK;
  return pbw_fail(
      error, PBW_ERROR_DATA,
      "this format cannot carry the unknown fields in %s; `losses` allows it to drop them",
      *untold.first_path ? untold.first_path : ".");
}

pbw_status pbw_writer_write(pbw_writer* writer, const pbw_message* message, pbw_error** error) {
  PBW_TRY(check_room(writer, error));
  if (writer->options.framing == PBW_FRAMING_SINGLE && !writer->envelope.row &&
      !pbw_armor_of(writer->options.format)) {
    writer->has_written = true;
    return encode(&writer->options, message, &writer->sink, error);
  }
  writer->encoded.size = 0;
  PBW_TRY(
      encode(&writer->options, message, &(pbw_sink){pbw_buffer_write, &writer->encoded}, error));
  return write_encoded(writer, pbw_message_type(message),
                       (pbw_bytes){writer->encoded.data, writer->encoded.size}, error);
}

void pbw_writer_allow_threads(pbw_writer* writer, size_t threads) {
  writer->encoder.threads = threads;
}

const pbw_sink* pbw_writer_sink(pbw_writer* writer) { return &writer->sink; }

static pbw_status drain(pbw_writer* writer, pbw_flush flush, pbw_error** error) {
  PBW_TRY(pbw_out_finish(&writer->out, error));
  PBW_TRY(pbw_check_write(pbw_packer_flush(&writer->packer, flush), error));
  const pbw_codec* codec = writer->encoder.codec;
  return codec ? pbw_check_write(codec->encode(&writer->encoder, (pbw_bytes){0}, flush), error)
               : PBW_OK;
}

pbw_status pbw_writer_flush(pbw_writer* writer, pbw_error** error) {
  return drain(writer, PBW_FLUSH_SYNC, error);
}

pbw_status pbw_writer_finish(pbw_writer* writer, pbw_error** error) {
  pbw_status status = drain(writer, PBW_FLUSH_FINISH, error);
  pbw_writer_discard(writer);
  return status;
}

void pbw_writer_discard(pbw_writer* writer) {
  if (!writer) return;
  pbw_packer_free(&writer->packer);
  pbw_encoder_free(&writer->encoder);
  pbw_out_free(&writer->out);
  pbw_buffer_free(&writer->encoded);
  pbw_budget_free(NULL, writer, sizeof *writer);
}
