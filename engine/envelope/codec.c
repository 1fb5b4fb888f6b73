#include "engine/envelope/codec.h"

#include <inttypes.h>

#include "engine/base/limits.h"
#include "engine/wire/wire.h"

const pbw_codec* const pbw_codecs[] = {
    [PBW_COMPRESSION_AUTO] = &(const pbw_codec){.name = "auto"},
    [PBW_COMPRESSION_NONE] = &(const pbw_codec){.name = "none"},
    [PBW_COMPRESSION_GZIP] = &pbw_gzip_codec,
    [PBW_COMPRESSION_ZLIB] = &pbw_zlib_codec,
    [PBW_COMPRESSION_ZSTD] = &pbw_zstd_codec,
};

const char* pbw_compression_name(int compression) {
  return (size_t)compression < PBW_COUNT(pbw_codecs) ? pbw_codecs[compression]->name : NULL;
}

pbw_status pbw_sniff_codec(pbw_input* input, pbw_compression* compression, pbw_error** error) {
  *compression = PBW_COMPRESSION_NONE;
  bool is_it = false;
  for (int i = PBW_COMPRESSION_NONE + 1; !is_it && pbw_compression_name(i); i++) {
    PBW_TRY(pbw_codecs[i]->sniff(input, &is_it, error));
    if (is_it) *compression = (pbw_compression)i;
  }
  return PBW_OK;
}

// ---- Decoding ----

pbw_status pbw_find_member(pbw_input* packed, bool (*may_start)(char byte), pbw_error** error) {
  while (pbw_input_fill(packed, 1) && *packed->at == 0) packed->at++;  // Tape formats pad.
  if (packed->at == packed->end)
    return packed->failure ? pbw_input_take_failure(packed, error) : PBW_END;
  if (may_start(*packed->at)) return PBW_OK;
  const char* filler = pbw_name_filler(pbw_input_window(packed));
  return pbw_fail(error, PBW_ERROR_DATA,
                  "the compressed data is whole, but %s follows its %" PRIu64 " bytes",
                  filler ? filler : "something else", pbw_input_offset(packed));
}

pbw_status pbw_await_packed(pbw_input* packed, pbw_error** error) {
  if (pbw_input_fill(packed, pbw_input_window(packed).size + 1)) return PBW_OK;
  PBW_TRY(pbw_input_take_failure(packed, error));
  return pbw_fail(error, PBW_ERROR_DATA, "the compressed data is cut after %" PRIu64 " bytes",
                  packed->end_offset);
}

pbw_status pbw_fail_packed(const pbw_input* packed, const char* reason, pbw_error** error) {
  return pbw_fail(error, PBW_ERROR_DATA,
                  "the compressed data is corrupt within its first %" PRIu64 " bytes: %s",
                  pbw_input_offset(packed), reason);
}

static pbw_status count_expansion(pbw_expansion* expansion, uint64_t consumed, uint64_t produced,
                                  pbw_error** error) {
  // Every input counts as this much longer. A file of zeros inflates 1,030 times, so at the default
  // limit it passes up to about 2 GiB, the size of the largest usual message.
  enum { kHeadStart = 2 << 20 };
  consumed = __atomic_add_fetch(&expansion->consumed, consumed, __ATOMIC_RELAXED);
  produced = __atomic_add_fetch(&expansion->produced, produced, __ATOMIC_RELAXED);
  if (produced / expansion->limit <= consumed + kHeadStart) return PBW_OK;
  pbw_status status =
      pbw_fail(error, PBW_ERROR_LIMIT, "the compressed data inflates more than %" PRIu64 " times",
               expansion->limit);
  return pbw_advise_limit(error, status, "max_expansion");
}

static pbw_status read_decoded(void* decoder, char* data, size_t capacity, size_t* size,
                               pbw_error** error) {
  pbw_decoder* self = decoder;
  for (*size = 0; *size == 0;) {
    uint64_t start = pbw_input_offset(&self->packed);
    pbw_status status = self->codec->decode(self, data, capacity, size, error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    pbw_input_trim(&self->packed);
    uint64_t consumed = self->is_nested ? 0 : pbw_input_offset(&self->packed) - start;
    PBW_TRY(count_expansion(self->expansion, consumed, *size, error));
  }
  return PBW_OK;
}

void pbw_decoder_start(pbw_decoder* decoder, pbw_input* input, pbw_chunk* parent,
                       uint64_t max_memory) {
  decoder->packed = *input;
  decoder->place = PBW_BEFORE_MEMBER;
  decoder->max_memory = max_memory;
  pbw_input_init_supplied(input, &(pbw_supply){read_decoded, decoder}, parent, max_memory);
}

void pbw_decoder_free(pbw_decoder* decoder) {
  if (decoder->state) decoder->codec->free_decoder(decoder->state);
  pbw_input_free(&decoder->packed);
}

static pbw_status decode_all(pbw_decoder decoder, pbw_bytes packed, pbw_out* out,
                             pbw_error** error) {
  decoder.max_memory = out->budget ? out->budget->limit : UINT64_MAX;
  pbw_input_init_whole(&decoder.packed, NULL, packed);
  pbw_status status = PBW_OK;
  for (size_t size = 1; status == PBW_OK && size && !out->failure; out->at += size) {
    char* room = pbw_out_reserve(out, PBW_OUT_RESERVE_MAX);
    status = read_decoded(&decoder, room, (size_t)(out->end - room), &size, error);
  }
  pbw_decoder_free(&decoder);
  return status;
}

pbw_status pbw_decode_whole(const pbw_codec* codec, pbw_bytes packed, uint64_t max_expansion,
                            pbw_out* out, pbw_error** error) {
  pbw_expansion expansion = {.limit = max_expansion};
  return decode_all((pbw_decoder){.codec = codec, .expansion = &expansion}, packed, out, error);
}

pbw_status pbw_decode_armor(pbw_format armor, bool has_pieces, pbw_bytes text, pbw_out* out,
                            pbw_error** error) {
  pbw_expansion expansion = {.limit = 1};
  pbw_decoder decoder = {pbw_armor_of(armor), &expansion, .has_pieces = has_pieces};
  return decode_all(decoder, text, out, error);
}

// ---- Encoding ----

int pbw_encoder_write(void* encoder, const char* data, size_t size) {
  return ((pbw_encoder*)encoder)->codec->encode(encoder, (pbw_bytes){data, size}, PBW_FLUSH_NONE);
}

void pbw_encoder_free(pbw_encoder* encoder) {
  if (encoder->state) encoder->codec->free_encoder(encoder->state);
}

void pbw_encode_whole(const pbw_codec* codec, pbw_spelling spelling, pbw_bytes bytes,
                      pbw_out* out) {
  pbw_encoder encoder = {.codec = codec, .sink = {pbw_out_sink_write, out}, .spelling = spelling};
  int failure = codec->encode(&encoder, bytes, PBW_FLUSH_FINISH);
  if (!out->failure) out->failure = failure;
  pbw_encoder_free(&encoder);
}
