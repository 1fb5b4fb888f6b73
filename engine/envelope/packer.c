#include "engine/envelope/packer.h"

#include "engine/envelope/framer.h"

pbw_packing pbw_packing_for(pbw_format format, pbw_framing framing) {
  // As in RFC 7464, JSON keeps its first separator.
  bool keeps_separator = framing == PBW_FRAMING_SEPARATED && format == PBW_FORMAT_JSON;
  bool has_armor = pbw_armor_of(format) && pbw_framers[framing]->read_header;
  return (pbw_packing){.framing = keeps_separator ? PBW_FRAMING_AUTO : framing,
                       .armor = has_armor ? format : PBW_FORMAT_AUTO};
}

static int pass_on(const pbw_packer* self, const char* data, size_t size) {
  return size ? self->next.write(self->next.context, data, size) : 0;
}

static int write_framed(void* packer, const char* data, size_t size) {
  pbw_packer* self = packer;
  const char* separator =
      size && !self->has_opened ? memchr(data, self->framer->separator, size) : NULL;
  if (!separator) return pass_on(self, data, size);
  self->has_opened = true;
  size_t before = (size_t)(separator - data);
  int failure = pass_on(self, data, before);
  if (!failure) failure = pass_on(self, &self->framer->opening, self->framer->opening != 0);
  return failure ? failure : pass_on(self, separator + 1, size - before - 1);
}

static void add_encoder(pbw_encoder* encoder, const pbw_codec* codec, pbw_spelling spelling,
                        pbw_sink* sink) {
  *encoder = (pbw_encoder){.codec = codec, .sink = *sink, .spelling = spelling};
  if (codec) *sink = (pbw_sink){pbw_encoder_write, encoder};
}

void pbw_packer_start(pbw_packer* packer, const pbw_packing* packing, pbw_sink* sink) {
  const pbw_framer* framer = pbw_framers[packing->framing];
  *packer = (pbw_packer){.framer = framer};
  if (framer->closing) packer->closing = pbw_bytes_of(framer->closing);
  bool is_compressed = packing->compression > PBW_COMPRESSION_NONE;
  add_encoder(&packer->encoders[1], pbw_armor_of(packing->armor), packing->spelling, sink);
  add_encoder(&packer->encoders[0], is_compressed ? pbw_codecs[packing->compression] : NULL,
              packing->spelling, sink);
  packer->next = *sink;
  if (framer->separator) *sink = (pbw_sink){write_framed, packer};
}

int pbw_packer_flush(pbw_packer* packer, pbw_flush flush) {
  int failure = 0;
  if (packer->framer && flush == PBW_FLUSH_FINISH) {
    bool is_empty = packer->framer->empty && !packer->has_opened;
    pbw_bytes ending = is_empty ? pbw_bytes_of(packer->framer->empty) : packer->closing;
    failure = pass_on(packer, ending.data, ending.size);
  }
  for (size_t i = 0; !failure && i < PBW_COUNT(packer->encoders); i++) {
    pbw_encoder* encoder = &packer->encoders[i];
    if (encoder->codec) failure = encoder->codec->encode(encoder, (pbw_bytes){0}, flush);
  }
  return failure;
}

void pbw_packer_free(pbw_packer* packer) {
  for (size_t i = 0; i < PBW_COUNT(packer->encoders); i++) pbw_encoder_free(&packer->encoders[i]);
  *packer = (pbw_packer){0};
}
