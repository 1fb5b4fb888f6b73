// One block of a deflate stream (RFC 1951): its matches and literals, and their Huffman coding.
#ifndef ENGINE_ENVELOPE_DEFLATE_BLOCK_H
#define ENGINE_ENVELOPE_DEFLATE_BLOCK_H

#include "engine/base/port.h"

enum {
  PBW_DEFLATE_WINDOW = 32768,
  PBW_DEFLATE_MIN_MATCH = 3,
  PBW_DEFLATE_MAX_MATCH = 258,
  PBW_DEFLATE_END_SYMBOL = 256,  // Literals come before it, and lengths after.
  PBW_DEFLATE_SYMBOLS = 288,
  PBW_DEFLATE_DISTANCE_SYMBOLS = 32,
  PBW_DEFLATE_BLOCK_MATCHES = 12288,
};

// Some literals, and then a match.
typedef struct pbw_deflate_run {
  uint32_t literal_count;
  uint16_t length;
  uint16_t distance;
} pbw_deflate_run;

typedef struct pbw_deflate_block {
  const uint8_t* start;  // Of the bytes that it stands for. Those after the last run are literals.
  const uint8_t* end;
  size_t run_count;
  uint32_t symbol_counts[PBW_DEFLATE_SYMBOLS];
  uint32_t distance_counts[PBW_DEFLATE_DISTANCE_SYMBOLS];
  pbw_deflate_run runs[PBW_DEFLATE_BLOCK_MATCHES];
} pbw_deflate_block;

// Writes eight bytes at a time, so that many may be written over after `at`.
typedef struct pbw_bit_writer {
  char* at;
  uint64_t bits;
  unsigned count;
} pbw_bit_writer;

// The symbols of lengths and of distances stand for ranges that double in size: every four symbols
// for the first, and every two for the second. These give how many bits choose within the range.
PBW_INLINE unsigned pbw_length_extra_bits(unsigned length) {
  if (length == PBW_DEFLATE_MAX_MATCH) return 0;
  return 29 - (unsigned)__builtin_clz((length - PBW_DEFLATE_MIN_MATCH) | 4);
}

PBW_INLINE unsigned pbw_distance_extra_bits(unsigned distance) {
  return 30 - (unsigned)__builtin_clz((distance - 1) | 2);
}

PBW_INLINE unsigned pbw_length_symbol(unsigned length) {
  if (length == PBW_DEFLATE_MAX_MATCH) return 285;
  unsigned extra = pbw_length_extra_bits(length);
  return PBW_DEFLATE_END_SYMBOL + 1 + 4 * extra + ((length - PBW_DEFLATE_MIN_MATCH) >> extra);
}

PBW_INLINE unsigned pbw_distance_symbol(unsigned distance) {
  unsigned extra = pbw_distance_extra_bits(distance);
  return 2 * extra + ((distance - 1) >> extra);
}

// In the shortest of the three forms, which is at most 6 bytes longer for each 65,535 of its own.
void pbw_deflate_write_block(pbw_bit_writer* writer, pbw_deflate_block* block, bool is_last);
// Reaches the end of a byte: by an empty block, unless the last one was written.
void pbw_deflate_align(pbw_bit_writer* writer, bool is_last);

#endif
