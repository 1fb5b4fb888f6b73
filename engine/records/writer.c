// Writing streams: framing, and compression.
#include <errno.h>

#include "engine/base/limits.h"
#include "engine/base/out.h"
#include "engine/envelope/compression.h"
#include "engine/envelope/framing.h"
#include "pbwalk/format.h"
#include "pbwalk/message.h"

struct pbw_writer {
  pbw_writer_options options;
  pbw_out out;
  pbw_sink sink;  // Writes to `out`.
  pbw_deflater deflater;
  pbw_buffer encoded;  // The latest message.
  bool has_written;
};

static pbw_status check_write(int failure, pbw_error** error) {
  if (failure == ENOMEM) return pbw_fail_memory(error);
  return failure ? pbw_fail_errno(error, failure, "write the output", NULL) : PBW_OK;
}

static int send(const pbw_sink* sink, const char* data, size_t size) {
  return size ? sink->write(sink->context, data, size) : 0;
}

pbw_status pbw_write_record(pbw_framing framing, const char* data, size_t size,
                            const pbw_sink* sink, pbw_error** error) {
  if ((unsigned)framing > PBW_FRAMING_LINES)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "no such framing");
  if (framing == PBW_FRAMING_GRPC && size > UINT32_MAX) {
    return pbw_fail(error, PBW_ERROR_LIMIT, "a gRPC frame cannot hold 4 GiB or more");
  }
  if (framing == PBW_FRAMING_LINES && (size == 0 || memchr(data, '\n', size))) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT,
                    "a record of the framing \"lines\" must be one line");
  }
  pbw_bytes record = {data, size};
  char header[PBW_FRAME_HEADER_MAX];
  char trailer[PBW_FRAME_TRAILER_MAX];
  int failure = send(sink, header, pbw_frame_header(framing, record, header));
  if (!failure) failure = send(sink, data, size);
  if (!failure) failure = send(sink, trailer, pbw_frame_trailer(framing, record, trailer));
  return check_write(failure, error);
}

static bool is_compressed(const pbw_writer* writer) {
  return writer->options.compression > PBW_COMPRESSION_NONE;
}

pbw_status pbw_writer_open(const pbw_sink* sink, const pbw_writer_options* options,
                           pbw_writer** writer, pbw_error** error) {
  *writer = NULL;
  pbw_writer_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  if ((unsigned)own.format > PBW_FORMAT_TEXT || (unsigned)own.framing > PBW_FRAMING_LINES ||
      (unsigned)own.compression > PBW_COMPRESSION_ZLIB) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "no such format, framing or compression");
  }
  if (!own.framing) own.framing = PBW_FRAMING_SINGLE;
  if (!own.format)
    own.format = own.framing == PBW_FRAMING_LINES ? PBW_FORMAT_JSON : PBW_FORMAT_BINARY;
  if (own.framing == PBW_FRAMING_LINES && own.format != PBW_FORMAT_JSON) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "only JSON can be written as lines");
  }
  pbw_writer* made = pbw_budget_resize(NULL, NULL, 0, sizeof *made);
  if (!made) return pbw_fail_memory(error);
  *made = (pbw_writer){.options = own, .sink = {pbw_out_sink_write, &made->out}};
  pbw_sink deflating = {pbw_deflater_write, &made->deflater};
  pbw_out_init_sink(&made->out, is_compressed(made) ? &deflating : sink);
  pbw_status status = is_compressed(made)
                          ? pbw_deflater_init(&made->deflater, own.compression, sink, error)
                          : PBW_OK;
  if (status == PBW_OK) {
    *writer = made;
  } else {
    pbw_writer_discard(made);
  }
  return status;
}

static pbw_status check_room(const pbw_writer* writer, pbw_error** error) {
  if (!writer->has_written || writer->options.framing != PBW_FRAMING_SINGLE) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "a second message needs a framing, or the two would read as one");
}

pbw_status pbw_writer_write_bytes(pbw_writer* writer, const char* data, size_t size,
                                  pbw_error** error) {
  PBW_TRY(check_room(writer, error));
  writer->has_written = true;
  return pbw_write_record(writer->options.framing, data, size, &writer->sink, error);
}

static pbw_status encode(const pbw_writer_options* options, const pbw_message* message,
                         const pbw_sink* sink, pbw_error** error) {
  if (options->format == PBW_FORMAT_BINARY) {
    return pbw_message_serialize(message, options->binary, sink, error);
  }
  pbw_losses untold = {0};
  pbw_losses* losses = options->losses ? options->losses : &untold;
  pbw_json_write_options json = {.struct_size = sizeof json, .losses = losses};
  pbw_text_write_options text = {.struct_size = sizeof text, .losses = losses};
  PBW_TRY(options->format == PBW_FORMAT_JSON ? pbw_message_write_json(message, &json, sink, error)
                                             : pbw_message_write_text(message, &text, sink, error));
  if (!untold.count) return PBW_OK;
  return pbw_fail(
      error, PBW_ERROR_DATA,
      "this format cannot carry the unknown fields in %s; `losses` allows it to drop them",
      *untold.first_path ? untold.first_path : ".");
}

pbw_status pbw_writer_write(pbw_writer* writer, const pbw_message* message, pbw_error** error) {
  PBW_TRY(check_room(writer, error));
  if (writer->options.framing == PBW_FRAMING_SINGLE) {
    writer->has_written = true;
    return encode(&writer->options, message, &writer->sink, error);
  }
  writer->encoded.size = 0;
  PBW_TRY(
      encode(&writer->options, message, &(pbw_sink){pbw_buffer_write, &writer->encoded}, error));
  return pbw_writer_write_bytes(writer, writer->encoded.data, writer->encoded.size, error);
}

const pbw_sink* pbw_writer_sink(pbw_writer* writer) { return &writer->sink; }

pbw_status pbw_writer_flush(pbw_writer* writer, pbw_error** error) {
  PBW_TRY(pbw_out_finish(&writer->out, error));
  return is_compressed(writer) ? check_write(pbw_deflater_flush(&writer->deflater), error) : PBW_OK;
}

pbw_status pbw_writer_finish(pbw_writer* writer, pbw_error** error) {
  pbw_status status = pbw_out_finish(&writer->out, error);
  if (status == PBW_OK && is_compressed(writer))
    status = check_write(pbw_deflater_finish(&writer->deflater), error);
  pbw_writer_discard(writer);
  return status;
}

void pbw_writer_discard(pbw_writer* writer) {
  if (!writer) return;
  pbw_deflater_free(&writer->deflater);
  pbw_out_free(&writer->out);
  pbw_buffer_free(&writer->encoded);
  pbw_budget_free(NULL, writer, sizeof *writer);
}
