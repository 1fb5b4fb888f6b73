// The layers between an input's bytes and its messages: each as the options say, or by its mark.
#include "engine/base/utf8.h"
#include "engine/records/sstable.h"

#define TEXT(start, description) {0, {start, sizeof(start) - 1}, true, description},
#define BINARY(offset, bytes, description) {offset, {bytes, sizeof(bytes) - 1}, false, description},
static const pbw_signature kForeignFiles[] = {
#include "descriptors/foreign/signatures.inc"
};

enum { kOuterCompression, kArmor, kInnerCompression };  // Places among a stream's decoders.

pbw_status pbw_check_input(pbw_input* input, pbw_error** error) {
  bool can_wait = input->failure && pbw_error_status(input->failure) == PBW_ERROR_DATA &&
                  input->at < input->end;
  return can_wait ? PBW_OK : pbw_input_take_failure(input, error);
}

static void start_decoder(pbw_stream* stream, size_t place, const pbw_codec* codec) {
  pbw_stream_traits* traits = &stream->traits;
  pbw_decoder* decoder = &stream->decoders[place];
  *decoder = (pbw_decoder){.codec = codec,
                           .expansion = &traits->counts->expansion,
                           .is_nested = traits->has_decoder,
                           .has_pieces = pbw_framers[stream->frames.framing]->read_header != NULL};
  traits->has_decoder = true;
  pbw_decoder_start(decoder, &stream->frames.input, traits->names, traits->limits.max_memory);
  stream->frames.input.poll = &stream->file.poll;
}

static pbw_status undo_compression(pbw_stream* stream, size_t place, pbw_compression* compression,
                                   pbw_error** error) {
  if (!*compression) PBW_TRY(pbw_sniff_compression(&stream->frames.input, compression, error));
  if (*compression != PBW_COMPRESSION_NONE) start_decoder(stream, place, pbw_codecs[*compression]);
  return PBW_OK;
}

// Refuses other encodings than UTF-8 by name.
static pbw_status check_encoding(pbw_stream* stream, pbw_error** error) {
  pbw_bytes text = pbw_input_window(&stream->frames.input);
  size_t start;
  return pbw_text_start(&(pbw_text){stream->traits.name, text.data, text.size, 0}, &start, error);
}

static pbw_status undo_armor(pbw_stream* stream, pbw_error** error) {
  pbw_stream_traits* traits = &stream->traits;
  pbw_input_fill(&stream->frames.input, 2);
  PBW_TRY(check_encoding(stream, error));
  if (stream->frames.framing == PBW_FRAMING_LINES) return PBW_OK;
  if (!stream->frames.framing) PBW_TRY(pbw_stream_check_armor(stream, error));
  traits->packing.armor = traits->armor;
  start_decoder(stream, kArmor, pbw_armor_of(traits->armor));
  return undo_compression(stream, kInnerCompression, &traits->packing.compression, error);
}

// What is wrong with the first record is left for reading to report.
static pbw_status find_envelope(pbw_stream* stream, pbw_error** error) {
  pbw_frames frames = pbw_frames_preview(&stream->frames);
  pbw_wrapping first = {0};
  pbw_status status = pbw_frames_next(&frames, &first.frame, NULL);
  if (status == PBW_OK || first.frame.is_cut) status = pbw_stream_unwrap(stream, &first, NULL);
  if (status == PBW_OK) stream->traits.envelope.row = pbw_envelope_marked(first.enclosure.record);
  pbw_chunk_release(first.chunk);
  return status == PBW_ERROR_MEMORY ? pbw_fail_memory(error) : PBW_OK;
}

static pbw_status warn_of_no_checksums(const pbw_stream* stream, pbw_error** error) {
  if (!stream->frames.no_checksums || stream->frames.framing == PBW_FRAMING_TFRECORD) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_ARGUMENT, "only TFRecord has checksums to skip");
  pbw_advise(&warning, PBW_ERROR_ARGUMENT, ", so {} has no effect", "no_checksums", NULL);
  return pbw_stream_warn(stream, warning, error);
}

static pbw_status find_framing(pbw_stream* stream, pbw_file_name name, pbw_error** error) {
  pbw_stream_traits* traits = &stream->traits;
  pbw_frames* frames = &stream->frames;
  pbw_input* input = &frames->input;
  pbw_input_fill(input, 1);
  if (frames->no_checksums && !name.framing) name.framing = PBW_FRAMING_TFRECORD;
  if (traits->envelope.row && !traits->format) traits->format = PBW_FORMAT_BINARY;
  bool is_given = frames->framing;
  pbw_sniff_layout(input, &name, &traits->format, &frames->framing);
  if (!is_given) pbw_sniff_sstable(stream, &name);
  PBW_TRY(pbw_check_input(input, error));
  frames->ends_lines_with_cr =
      frames->framing == PBW_FRAMING_LINES && pbw_sniff_cr_lines(input, traits->armor);
  if (traits->envelope.row) return PBW_OK;  // Its bytes may be any.
  const char* foreign =
      pbw_sniff_foreign(input, frames->framing, kForeignFiles, PBW_COUNT(kForeignFiles));
  if (foreign) return pbw_fail(error, PBW_ERROR_DATA, "this is %s", foreign);
  bool is_text = traits->format != PBW_FORMAT_BINARY && !pbw_framers[frames->framing]->read_header;
  return is_text ? check_encoding(stream, error) : PBW_OK;
}

pbw_status pbw_stream_find_layout(pbw_stream* stream, const pbw_stream_options* options,
                                  const pbw_file_name* name, pbw_error** error) {
  pbw_stream_traits* traits = &stream->traits;
  PBW_TRY(undo_compression(stream, kOuterCompression, &traits->compression, error));
  if (traits->armor) PBW_TRY(undo_armor(stream, error));
  PBW_TRY(find_framing(stream, *name, error));
  if (stream->frames.framing == PBW_FRAMING_SSTABLE) {
    PBW_TRY(pbw_sstable_begin(stream, !options->no_type, error));
    return warn_of_no_checksums(stream, error);
  }
  if (!options->envelope && traits->format == PBW_FORMAT_BINARY)
    PBW_TRY(find_envelope(stream, error));
  if (traits->stamp) traits->stamp->has_envelopes = traits->envelope.row != NULL;
  PBW_TRY(pbw_stream_explain(stream, options, name, error));
  PBW_TRY(pbw_check_framing(pbw_stream_format(stream), stream->frames.framing, "read", error));
  traits->packing.spelling = stream->decoders[kArmor].spelling;
  PBW_TRY(warn_of_no_checksums(stream, error));
  return pbw_check_input(&stream->frames.input, error);
}
