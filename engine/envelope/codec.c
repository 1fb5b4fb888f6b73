#include "engine/envelope/codec.h"

#include <inttypes.h>

#include "engine/base/limits.h"

const pbw_codec* const pbw_codecs[] = {
    [PBW_COMPRESSION_AUTO] = &(const pbw_codec){.name = "auto"},
    [PBW_COMPRESSION_NONE] = &(const pbw_codec){.name = "none"},
    [PBW_COMPRESSION_GZIP] = &pbw_gzip_codec,
    [PBW_COMPRESSION_ZLIB] = &pbw_zlib_codec,
};

const char* pbw_compression_name(int compression) {
  return (size_t)compression < PBW_COUNT(pbw_codecs) ? pbw_codecs[compression]->name : NULL;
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
  pbw_input_init_supplied(input, &(pbw_supply){read_decoded, decoder}, parent, max_memory);
}

void pbw_decoder_free(pbw_decoder* decoder) {
  if (decoder->state) decoder->codec->free_decoder(decoder->state);
  pbw_input_free(&decoder->packed);
}

pbw_status pbw_decode_whole(const pbw_codec* codec, pbw_bytes packed, uint64_t max_expansion,
                            pbw_out* out, pbw_error** error) {
  pbw_decoder decoder = {.codec = codec, .expansion = &(pbw_expansion){.limit = max_expansion}};
  pbw_input_init_whole(&decoder.packed, NULL, packed);
  pbw_status status = PBW_OK;
  for (size_t size = 1; status == PBW_OK && size && !out->failure; out->at += size) {
    char* room = pbw_out_reserve(out, PBW_OUT_RESERVE_MAX);
    status = read_decoded(&decoder, room, (size_t)(out->end - room), &size, error);
  }
  pbw_decoder_free(&decoder);
  return status;
}

int pbw_encoder_write(void* encoder, const char* data, size_t size) {
  return ((pbw_encoder*)encoder)->codec->encode(encoder, (pbw_bytes){data, size}, PBW_FLUSH_NONE);
}
