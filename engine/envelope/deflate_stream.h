// Writes gzip and zlib: one member, compressed in pieces on the encoder's threads. Pieces are cut
// by size alone, so the output is the same for any number of threads.
#ifndef ENGINE_ENVELOPE_DEFLATE_STREAM_H
#define ENGINE_ENVELOPE_DEFLATE_STREAM_H

#include "engine/envelope/codec.h"

// For the rows of those two codecs.
int pbw_deflate_encode(pbw_encoder* encoder, pbw_bytes bytes, pbw_flush flush);
void pbw_deflate_free_encoder(void* state);

#endif
