// Writes gzip as members in a row, which libdeflate compresses on the encoder's threads. Members
// are cut by size and by flushes alone, so the output is the same for any number of threads.
#ifndef ENGINE_ENVELOPE_GZIP_WRITER_H
#define ENGINE_ENVELOPE_GZIP_WRITER_H

#include "engine/envelope/codec.h"

// For the codec's row. What comes whole, in one call that also finishes, makes one member.
int pbw_gzip_encode(pbw_encoder* encoder, pbw_bytes bytes, pbw_flush flush);
void pbw_gzip_free_encoder(void* state);

#endif
