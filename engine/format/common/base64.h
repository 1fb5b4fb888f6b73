// Base64 as ProtoJSON has it: written padded, and read with or without padding, in either alphabet.
#ifndef ENGINE_FORMAT_COMMON_BASE64_H
#define ENGINE_FORMAT_COMMON_BASE64_H

#include "engine/base/out.h"

// Without quotes.
void pbw_out_base64(pbw_out* out, const char* data, size_t size);

// The room that decoding `size` characters needs.
static inline size_t pbw_base64_room(size_t size) { return size / 4 * 3 + 16; }

// Returns the end of the bytes, or NULL with `*fault` at the first character that cannot be read.
char* pbw_base64_decode(char* to, const char* data, size_t size, const char** fault);

// The same without vector instructions, for tests to compare with. Encoding returns its end.
char* pbw_base64_encode_portable(char* to, const char* data, size_t size);
char* pbw_base64_decode_portable(char* to, const char* data, size_t size, const char** fault);

#endif
