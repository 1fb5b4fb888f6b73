// The table of codecs, which turn one stream of bytes into another. Each is a row, which a file of
// its own fills in. Decoders chain, since each reads a pbw_input and supplies one.
#ifndef ENGINE_ENVELOPE_CODEC_H
#define ENGINE_ENVELOPE_CODEC_H

#include "engine/base/out.h"
#include "engine/envelope/input.h"
#include "pbwalk/stream.h"

// The limit that all the decoders of one file share, on any threads. The counts are atomic.
typedef struct pbw_expansion {
  uint64_t limit;
  uint64_t consumed;  // Of the file's own bytes.
  uint64_t produced;  // By every decoder.
} pbw_expansion;

// A zeroed one may be freed.
typedef struct pbw_decoder {
  const struct pbw_codec* codec;
  pbw_expansion* expansion;
  bool is_nested;  // What it reads came out of another decoder.
  pbw_input packed;
  enum { PBW_BEFORE_MEMBER, PBW_IN_MEMBER, PBW_AFTER_MEMBER } place;
  void* state;  // The codec's, made at its first step.
} pbw_decoder;

typedef struct pbw_encoder {
  const struct pbw_codec* codec;
  pbw_sink sink;
  void* state;  // Likewise.
} pbw_encoder;

typedef enum pbw_flush { PBW_FLUSH_NONE, PBW_FLUSH_SYNC, PBW_FLUSH_FINISH } pbw_flush;

typedef struct pbw_codec {
  const char* name;
  const char* endings;  // Of the files that have it, parted by spaces.
  // Whether the input starts with it. Widens the window only as far as it must.
  pbw_status (*sniff)(pbw_input* input, bool* answer, pbw_error** error);
  // One step, which may yield nothing. PBW_END where the input ends cleanly.
  pbw_status (*decode)(pbw_decoder* decoder, char* data, size_t capacity, size_t* size,
                       pbw_error** error);
  void (*free_decoder)(void* state);
  int (*encode)(pbw_encoder* encoder, pbw_bytes bytes, pbw_flush flush);  // 0 or an errno value.
  void (*free_encoder)(void* state);
} pbw_codec;

extern const pbw_codec pbw_gzip_codec, pbw_zlib_codec;
// Indexed by pbw_compression, as far as pbw_compression_name knows it. AUTO and NONE have only
// names.
extern const pbw_codec* const pbw_codecs[];

// Hands the input to the decoder, which must then not move, and replaces it by what that decodes. A
// decoder that was used before keeps its state, to spare making it again.
void pbw_decoder_start(pbw_decoder* decoder, pbw_input* input, pbw_chunk* parent,
                       uint64_t max_memory);
void pbw_decoder_free(pbw_decoder* decoder);

// Appends all that the bytes decode to. A failure of `out` is left for pbw_out_finish.
PBW_MUST_USE pbw_status pbw_decode_whole(const pbw_codec* codec, pbw_bytes packed,
                                         uint64_t max_expansion, pbw_out* out, pbw_error** error);

// A sink's function.
int pbw_encoder_write(void* encoder, const char* data, size_t size);

#endif
