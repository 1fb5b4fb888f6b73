// From a message to its record: in the layers that it was read from, or in new ones.
#include "engine/records/stream.h"

// The bytes so far, and room for the layers that are added around them.
typedef struct layers {
  pbw_bytes bytes;
  pbw_out rooms[3];
  size_t count;
} layers;

static pbw_out* begin_layer(layers* self) {
  pbw_out_init_memory(&self->rooms[self->count], NULL);
  return &self->rooms[self->count++];
}

static void end_layer(layers* self) { self->bytes = pbw_out_bytes(&self->rooms[self->count - 1]); }

// A line without its line feed. A blank one would be passed over, so an empty message has a
// spelling of its own.
static void add_line_armor(layers* self, pbw_format armor, pbw_spelling spelling, bool has_cr) {
  pbw_out* line = begin_layer(self);
  if (self->bytes.size) {
    pbw_encode_whole(pbw_armor_of(armor), spelling, self->bytes, line);
    line->at -= !line->failure;
  } else {
    pbw_out_string(line, armor == PBW_FORMAT_HEX ? "0x" : "====");
  }
  if (has_cr) pbw_out_char(line, '\r');
  end_layer(self);
}

static pbw_status check_layers(layers* self, pbw_error** error) {
  for (size_t i = 0; i < self->count; i++) PBW_TRY(pbw_out_finish(&self->rooms[i], error));
  return PBW_OK;
}

static void free_layers(layers* self) {
  while (self->count) pbw_out_free(&self->rooms[--self->count]);
}

// ---- As the input was ----

pbw_packing pbw_stream_packing(const pbw_stream* stream) {
  pbw_packing packing = stream->traits.packing;
  // Other framings need nothing but what each record came with.
  if (stream->frames.framing == PBW_FRAMING_ARRAY) packing.framing = PBW_FRAMING_ARRAY;
  return packing;
}

void pbw_stream_copy_closing(const pbw_stream* stream, pbw_packer* packer) {
  if (stream->frames.has_closing) {
    packer->closing = (pbw_bytes){stream->frames.input.at, stream->frames.closing_size};
  } else if (stream->frames.framing == PBW_FRAMING_CONCATENATED) {
    packer->closing = pbw_bytes_of("\n");
  }
}

// Writes a record after what preceded the latest one: its flags, or its separator and white space.
static pbw_status write_as_latest(const pbw_stream* stream, pbw_bytes record, const pbw_sink* sink,
                                  pbw_error** error) {
  const pbw_frame* frame = &stream->latest.frame;
  pbw_framing framing = stream->frames.framing;
  const pbw_framer* framer = pbw_framers[framing];
  bool has_flags = frame->is_compressed || frame->is_marker;
  if (!has_flags && !framer->formats)
    return pbw_write_record(framing, record.data, record.size, sink, error);
  if (framer->check) PBW_TRY(framer->check(record, error));
  const char* header = frame->bytes.data - frame->header_size;
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  if (framing == PBW_FRAMING_LINES || frame->is_marker) {
    pbw_out_write(&out, header, frame->header_size);
  } else if (has_flags) {
    char flagged[PBW_FRAME_HEADER_MAX];
    size_t size = framer->write_header(record, flagged);
    *flagged = *header;
    pbw_out_write(&out, flagged, size);
  } else {
    for (const char* at = header; at < frame->bytes.data; at++)
      pbw_out_char(&out, *(*at == framer->opening ? &framer->separator : at));
    if (!record.size && frame->bytes.size) record = pbw_bytes_of("\n");
  }
  pbw_out_write(&out, record.data, record.size);
  if (framing == PBW_FRAMING_LINES)
    pbw_out_write(&out, frame->bytes.data + frame->bytes.size, frame->has_trailer);
  return pbw_out_close(&out, PBW_OK, error);
}

pbw_status pbw_stream_copy_frame(const pbw_stream* stream, const pbw_sink* sink,
                                 pbw_error** error) {
  return write_as_latest(stream, stream->latest.frame.bytes, sink, error);
}

pbw_status pbw_stream_rewrap(const pbw_stream* stream, pbw_bytes message, const pbw_sink* sink,
                             pbw_error** error) {
  const pbw_wrapping* latest = &stream->latest;
  if (!pbw_stream_is_wrapped(stream)) return write_as_latest(stream, message, sink, error);
  if (pbw_bytes_equal(message, latest->enclosure.message))
    return pbw_stream_copy_frame(stream, sink, error);
  layers self;
  self.count = 0;
  pbw_envelope_refill(&stream->traits.envelope, &latest->enclosure, message, begin_layer(&self));
  end_layer(&self);
  if (latest->compression) {
    pbw_encode_whole(pbw_codecs[latest->compression], latest->spelling, self.bytes,
                     begin_layer(&self));
    end_layer(&self);
  }
  if (pbw_stream_has_armored_lines(stream)) {
    pbw_bytes old = latest->frame.bytes;
    add_line_armor(&self, stream->traits.armor, latest->spelling, old.data[old.size - 1] == '\r');
  }
  pbw_status status = check_layers(&self, error);
  if (status == PBW_OK) status = write_as_latest(stream, self.bytes, sink, error);
  free_layers(&self);
  return status;
}

// ---- Anew ----

pbw_status pbw_choose_envelope(const char* text, pbw_format format, pbw_framing framing,
                               pbw_envelope* envelope, pbw_error** error) {
  if (framing == PBW_FRAMING_SSTABLE) return pbw_sstable_framer.check((pbw_bytes){0}, error);
  PBW_TRY(pbw_check_framing(format, framing, "written", error));
  PBW_TRY(pbw_envelope_parse(text, true, envelope, error));
  if (!envelope->row || pbw_format_is_wire(format)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "an envelope holds binary, not %s",
                  pbw_format_name(format));
}

pbw_status pbw_write_wrapped(const pbw_envelope* envelope, const pbw_type* type, pbw_format format,
                             pbw_framing framing, pbw_bytes message, const pbw_sink* sink,
                             pbw_error** error) {
  if (envelope->row && !type)
    return pbw_fail(error, PBW_ERROR_TYPE, "an envelope names a type, so it needs a message");
  layers self;
  self.bytes = message;
  self.count = 0;
  if (envelope->row) {
    envelope->row->enclose(envelope, type, message, begin_layer(&self));
    end_layer(&self);
  }
  if (pbw_armor_of(format) && !pbw_framers[framing]->read_header) {
    add_line_armor(&self, format, (pbw_spelling){0}, false);
    framing = PBW_FRAMING_LINES;
  }
  pbw_status status = check_layers(&self, error);
  if (status == PBW_OK)
    status = pbw_write_record(framing, self.bytes.data, self.bytes.size, sink, error);
  free_layers(&self);
  return status;
}
