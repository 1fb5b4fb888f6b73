// From a frame to the message in it.
#include <inttypes.h>

#include "engine/records/stream.h"

// Replaces the enclosure's record by what it decodes to.
static pbw_status decode(pbw_stream* stream, pbw_decoder* decoder, const pbw_codec* codec,
                         pbw_wrapping* wrapping, pbw_error** error) {
  const pbw_limits* limits = &stream->traits.limits;
  if (decoder->codec != codec) {
    pbw_decoder_free(decoder);
    *decoder = (pbw_decoder){.codec = codec, .expansion = &stream->traits.counts->expansion};
  }
  decoder->is_nested = stream->traits.has_decoder || wrapping->chunk;
  decoder->position = wrapping->frame.position;
  pbw_input plain;
  pbw_input_init_whole(&plain, NULL, wrapping->enclosure.record);
  pbw_decoder_start(decoder, &plain, stream->traits.names, limits->max_memory);
  plain.least_capacity = 1024;
  pbw_status status;
  if (pbw_input_fill(&plain, PBW_MIN(limits->max_record_size, UINT64_MAX - 1) + 1)) {
    status =
        pbw_fail(error, PBW_ERROR_LIMIT, "a record inflates past the limit of %" PRIu64 " bytes",
                 limits->max_record_size);
    status = pbw_advise_limit(error, status, "max_record_size");
  } else {
    status = pbw_input_take_failure(&plain, error);
  }
  if (status == PBW_OK) {
    wrapping->enclosure.record = pbw_input_window(&plain);
    pbw_chunk_release(wrapping->chunk);
    wrapping->chunk = pbw_chunk_retain(plain.chunk);
  }
  pbw_input_free(&plain);
  return status;
}

// A gRPC frame says that it is compressed, but not how. A line says neither.
static pbw_status inflate(pbw_stream* stream, pbw_wrapping* wrapping, pbw_error** error) {
  pbw_bytes record = wrapping->enclosure.record;
  pbw_input input;
  pbw_input_init_whole(&input, NULL, record);
  pbw_compression compression;
  PBW_TRY(pbw_sniff_codec(&input, &compression, error));
  if (compression == PBW_COMPRESSION_NONE) {
    if (!wrapping->frame.is_compressed) return PBW_OK;
    PBW_TRY(pbw_refuse_foreign_codec(record, error));
    compression = PBW_COMPRESSION_GZIP;  // Which will say what is wrong.
  }
  wrapping->compression = compression;
  return decode(stream, &stream->record_decoder, pbw_codecs[compression], wrapping, error);
}

pbw_status pbw_stream_unwrap(pbw_stream* stream, pbw_wrapping* wrapping, pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  const pbw_frame* frame = &wrapping->frame;
  *wrapping = (pbw_wrapping){.frame = *frame, .enclosure.record = frame->bytes};
  bool has_armor = pbw_stream_has_armored_lines(stream);
  if (has_armor) {
    PBW_TRY(decode(stream, &stream->line_decoder, pbw_armor_of(traits->armor), wrapping, error));
    wrapping->spelling = stream->line_decoder.spelling;
  }
  if (has_armor || frame->is_compressed) PBW_TRY(inflate(stream, wrapping, error));
  pbw_enclosure* enclosure = &wrapping->enclosure;
  if (frame->is_marker) {
    enclosure->message = enclosure->record;
    return PBW_OK;
  }
  pbw_status status = pbw_envelope_open(&traits->envelope, enclosure->record, enclosure, error);
  if (status != PBW_OK && has_armor) pbw_error_set_line(error, frame->position.lines + 1, 1);
  if (status != PBW_OK) pbw_error_set_offset(error, frame->offset);
  return status;
}
