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

// How hex or base64 is written. A zeroed one is the usual way.
typedef struct pbw_spelling {
  bool is_upper;
  bool is_url;
  bool is_unpadded;
} pbw_spelling;

// A zeroed one may be freed.
typedef struct pbw_decoder {
  const struct pbw_codec* codec;
  pbw_expansion* expansion;
  bool is_nested;  // What it reads came out of another decoder.
  pbw_input packed;
  enum { PBW_BEFORE_MEMBER, PBW_IN_MEMBER, PBW_AFTER_MEMBER } place;
  uint64_t max_memory;
  void* state;  // The codec's, made at its first step.
  // For armor.
  bool has_pieces;  // Base64 may go on after its padding.
  pbw_text_position position;
  pbw_spelling spelling;  // Of what was read so far.
} pbw_decoder;

typedef struct pbw_encoder {
  const struct pbw_codec* codec;
  pbw_sink sink;
  pbw_spelling spelling;
  void* state;     // Likewise.
  size_t threads;  // That it may work on. The output is the same for any number, or 0.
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

extern const pbw_codec pbw_gzip_codec, pbw_zlib_codec, pbw_zstd_codec;
// Indexed by pbw_compression, as far as pbw_compression_name knows it. AUTO and NONE have only
// names.
extern const pbw_codec* const pbw_codecs[];

// The codec of a format that is binary written as text, or NULL.
const pbw_codec* pbw_armor_of(pbw_format format);

// The compression that the input starts with, or NONE.
PBW_MUST_USE pbw_status pbw_sniff_codec(pbw_input* input, pbw_compression* compression,
                                        pbw_error** error);
// "snappy" or "lz4" if all of the bytes are compressed so, which no row reads. Else NULL.
const char* pbw_name_foreign_codec(pbw_bytes bytes);
// Fails if they are.
pbw_status pbw_refuse_foreign_codec(pbw_bytes bytes, pbw_error** error);

// Hands the input to the decoder, which must then not move, and replaces it by what that decodes. A
// decoder that was used before keeps its state, to spare making it again.
void pbw_decoder_start(pbw_decoder* decoder, pbw_input* input, pbw_chunk* parent,
                       uint64_t max_memory);
void pbw_decoder_free(pbw_decoder* decoder);

// Each appends all that the bytes decode to. A failure of `out` is left for pbw_out_finish.
PBW_MUST_USE pbw_status pbw_decode_whole(const pbw_codec* codec, pbw_bytes packed,
                                         uint64_t max_expansion, pbw_out* out, pbw_error** error);
PBW_MUST_USE pbw_status pbw_decode_armor(pbw_format armor, bool has_pieces, pbw_bytes text,
                                         pbw_out* out, pbw_error** error);

// A sink's function.
int pbw_encoder_write(void* encoder, const char* data, size_t size);
void pbw_encoder_free(pbw_encoder* encoder);
// Writes all the bytes as one member, or one line. A failure is left in `out`.
void pbw_encode_whole(const pbw_codec* codec, pbw_spelling spelling, pbw_bytes bytes, pbw_out* out);

// ---- For the files of compressions ----

// Moves to the next member, past any zeros. PBW_END if there is none.
PBW_MUST_USE pbw_status pbw_find_member(pbw_input* packed, bool (*may_start)(char byte),
                                        pbw_error** error);
// After a step that made no progress: waits for more of the member.
PBW_MUST_USE pbw_status pbw_await_packed(pbw_input* packed, pbw_error** error);
PBW_COLD pbw_status pbw_fail_packed(const pbw_input* packed, const char* reason, pbw_error** error);

#endif
