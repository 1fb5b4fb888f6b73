// pbwalk/inspect.h: measuring.
#include "engine/report/size/size.h"

#include "engine/message/document.h"
#include "engine/records/stream.h"
#include "engine/tree/encode.h"

// Bytes that were never edited are measured as they are, and anything else as it would be written.
static pbw_status add_message(pbw_sizes* sizes, const pbw_message* message, bool use_hints,
                              pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  if (pbw_view_has_payload(&view)) {
    reader->use_hints = use_hints;
    return pbw_sizes_add(sizes, reader, pbw_view_bytes(&view));
  }
  pbw_out encoded;
  pbw_out_init_memory(&encoded, &sizes->budget);
  pbw_status status = pbw_encode(reader, &view, &encoded);
  if (status == PBW_OK) status = pbw_out_finish(&encoded, error);
  reader->use_hints = use_hints;
  if (status == PBW_OK) status = pbw_sizes_add(sizes, reader, pbw_out_bytes(&encoded));
  pbw_out_free(&encoded);
  return status;
}

static pbw_status conclude(pbw_sizes** sizes, pbw_status status) {
  if (status == PBW_OK) return PBW_OK;
  pbw_sizes_free(*sizes);
  *sizes = NULL;
  return status;
}

pbw_status pbw_message_measure(const pbw_message* message, const pbw_measure_options* options,
                               pbw_sizes** sizes, pbw_error** error) {
  *sizes = NULL;
  pbw_measure_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  const char* name = pbw_message_backing(message)->origin.name;
  PBW_TRY(pbw_sizes_new(view.type, name ? name : "", &own, sizes, error));
  pbw_status status = add_message(*sizes, message, !own.no_hints, error);
  return conclude(sizes, status == PBW_OK ? pbw_sizes_finish(*sizes, 0, error) : status);
}

static const char* storage_of(const pbw_stream* stream) {
  if (pbw_stream_compression(stream) != PBW_COMPRESSION_NONE) return "compressed";
  if (pbw_stream_format(stream) == PBW_FORMAT_BINARY) return NULL;
  if (pbw_stream_format(stream) == PBW_FORMAT_HEX) return "as hex";
  if (pbw_stream_format(stream) == PBW_FORMAT_BASE64) return "as base64";
  if (pbw_stream_format(stream) == PBW_FORMAT_YAML) return "as YAML";
  return pbw_stream_format(stream) == PBW_FORMAT_JSON ? "as JSON" : "as text";
}

pbw_status pbw_sizes_new_for_stream(const pbw_stream* stream, const pbw_measure_options* options,
                                    pbw_sizes** sizes, pbw_error** error) {
  if (!pbw_stream_type(stream))
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a stream opened with no type cannot be measured");
  PBW_TRY(pbw_sizes_new(pbw_stream_type(stream), pbw_stream_name(stream), options, sizes, error));
  (*sizes)->is_stream = pbw_stream_framing(stream) != PBW_FRAMING_SINGLE;
  return PBW_OK;
}

pbw_status pbw_sizes_add_stream(pbw_sizes* sizes, pbw_stream* stream,
                                const pbw_measure_options* options, pbw_error** error) {
  uint64_t trailer = pbw_stream_framing(stream) == PBW_FRAMING_TFRECORD ? sizeof(uint32_t) : 0;
  while (!sizes->is_partial) {
    pbw_message* message;
    pbw_status status = pbw_stream_next(stream, &message, error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    const pbw_origin* origin = &pbw_message_backing(message)->origin;
    sizes->has_derived |= origin->is_derived;
    sizes->end = origin->offset + origin->bytes.size + trailer;
    pbw_message_set_poll(message, &stream->file.poll);
    status = add_message(sizes, message, !options->no_hints, error);
    pbw_message_release(message);
    PBW_TRY(status);
    sizes->is_partial = sizes->is_stream && sizes->root.count == options->max_records;
  }
  return PBW_OK;
}

pbw_status pbw_sizes_finish_stream(pbw_sizes* sizes, const pbw_stream* stream, pbw_error** error) {
  uint64_t total = sizes->has_derived ? 0 : sizes->end;  // Of the plain binary that was read.
  sizes->stored = storage_of(stream);
  if (sizes->has_derived && !sizes->stored) sizes->stored = "compressed";
  if (stream->subset.option) {
    total = 0;  // The file's size says nothing of these records.
  } else if (!sizes->is_partial) {
    *(sizes->stored ? &sizes->stored_bytes : &total) =
        PBW_MAX(pbw_stream_position(stream), pbw_stream_size(stream));
  }
  return pbw_sizes_finish(sizes, total, error);
}

pbw_status pbw_stream_measure(pbw_stream* stream, const pbw_measure_options* options,
                              pbw_sizes** sizes, pbw_error** error) {
  *sizes = NULL;
  pbw_measure_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  PBW_TRY(pbw_sizes_new_for_stream(stream, &own, sizes, error));
  pbw_status status = pbw_sizes_add_stream(*sizes, stream, &own, error);
  return conclude(sizes,
                  status == PBW_OK ? pbw_sizes_finish_stream(*sizes, stream, error) : status);
}

pbw_status pbw_sizes_write(const pbw_sizes* sizes, const pbw_sizes_write_options* options,
                           const pbw_sink* sink, pbw_error** error) {
  pbw_sizes_write_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  if ((unsigned)own.form > PBW_SIZES_SVG)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "sizes have no form %d", (int)own.form);
  pbw_out out;
  pbw_display_filter filter;
  if (own.form == PBW_SIZES_JSON) {
    pbw_out_init_sink(&out, sink);
  } else {
    pbw_out_init_display(&out, &filter, sink);
  }
  if (own.form == PBW_SIZES_TABLE) pbw_sizes_write_table(sizes, own.depth, own.colour, &out);
  if (own.form == PBW_SIZES_JSON) pbw_sizes_write_json(sizes, own.depth, &out);
  if (own.form == PBW_SIZES_SVG) pbw_sizes_write_svg(sizes, own.depth, &out);
  return pbw_out_close(&out, PBW_OK, error);
}
