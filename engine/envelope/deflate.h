// Compresses one piece of a deflate stream, from nothing but its bytes and those before it. So
// threads can do pieces at once, and the pieces, joined, are one stream for any reader.
//
// zlib's compressor takes three times as long for the same size. libdeflate's is as quick, but
// cannot continue a stream, and many readers stop after the first of several.
#ifndef ENGINE_ENVELOPE_DEFLATE_H
#define ENGINE_ENVELOPE_DEFLATE_H

#include "engine/envelope/deflate_block.h"

enum { PBW_DEFLATE_HASH_BITS = 16 };

// Room to work in, which needs no clearing.
typedef struct pbw_deflater {
  uint32_t hash_mask;  // A small piece uses, and clears, only the start of the table.
  // The latest position with each hash of four bytes. Kept as a window more than it is,
  // so that 0 is too far from any.
  uint32_t latest[1 << PBW_DEFLATE_HASH_BITS];
  uint16_t gaps[PBW_DEFLATE_WINDOW];  // From each position to the one before with its hash.
  pbw_deflate_block block;
} pbw_deflater;

// The room that pbw_deflate needs.
static inline size_t pbw_deflate_bound(size_t size) { return size + size / 1024 + 64; }

// The first `history_size` bytes are the end of what came before. Returns the end of what it wrote,
// which is a whole number of bytes.
char* pbw_deflate(pbw_deflater* deflater, pbw_bytes bytes, size_t history_size, bool is_last,
                  char* to);

#endif
