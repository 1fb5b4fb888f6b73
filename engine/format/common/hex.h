// Bytes as hexadecimal digits: written in lower case, and read in either.
#ifndef ENGINE_FORMAT_COMMON_HEX_H
#define ENGINE_FORMAT_COMMON_HEX_H

#include "engine/base/out.h"

void pbw_out_hex(pbw_out* out, const char* data, size_t size);

// Needs size / 2 bytes of room. Returns their end, or NULL with `*fault` at the first character
// that is no digit, or at the end if one digit is left over.
char* pbw_hex_decode(char* to, const char* data, size_t size, const char** fault);

#endif
