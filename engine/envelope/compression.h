// gzip and zlib, in both directions.
#ifndef ENGINE_ENVELOPE_COMPRESSION_H
#define ENGINE_ENVELOPE_COMPRESSION_H

#define ZLIB_CONST
#include <zlib.h>

#include "engine/base/out.h"
#include "engine/envelope/input.h"
#include "pbwalk/stream.h"

// Inflates one member after another. It must not be moved, and a zeroed one may be freed.
typedef struct pbw_inflater {
  z_stream zlib;
  pbw_input* packed;
  uint64_t consumed;
  uint64_t produced;
  uint64_t max_expansion;
  bool is_between_members;
} pbw_inflater;

PBW_MUST_USE pbw_status pbw_inflater_init(pbw_inflater* inflater, pbw_input* packed,
                                          uint64_t max_expansion, pbw_error** error);
// Turns to another input. The limit on expansion covers all of them together.
void pbw_inflater_restart(pbw_inflater* inflater, pbw_input* packed);
void pbw_inflater_free(pbw_inflater* inflater);
// A pbw_supply's function.
pbw_status pbw_inflater_read(void* inflater, char* data, size_t capacity, size_t* size,
                             pbw_error** error);

// Appends all that the bytes inflate to. A failure of `out` is left for pbw_out_finish.
PBW_MUST_USE pbw_status pbw_inflate_whole(pbw_bytes packed, uint64_t max_expansion, pbw_out* out,
                                          pbw_error** error);

// Whether the input starts as a zlib stream does. Its two-byte header is also a valid field, so a
// little of it is inflated on trial.
PBW_MUST_USE pbw_status pbw_starts_as_zlib(pbw_input* input, bool* answer, pbw_error** error);

// It must not be moved, and a zeroed one may be freed.
typedef struct pbw_deflater {
  z_stream zlib;
  pbw_sink sink;
} pbw_deflater;

PBW_MUST_USE pbw_status pbw_deflater_init(pbw_deflater* deflater, pbw_compression compression,
                                          const pbw_sink* sink, pbw_error** error);
void pbw_deflater_free(pbw_deflater* deflater);
// A sink's function. Both return 0 or an errno value.
int pbw_deflater_write(void* deflater, const char* data, size_t size);
int pbw_deflater_flush(pbw_deflater* deflater);
int pbw_deflater_finish(pbw_deflater* deflater);

#endif
