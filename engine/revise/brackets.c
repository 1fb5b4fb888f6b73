#include "engine/revise/brackets.h"

#include "engine/base/plain.h"

enum { kBlock = 64 };

const char* pbw_quoted_end(const char* at, const char* end) {
  char quote = *at++;
  while ((at = pbw_skip_plain(at, end, quote)) < end) {
    if (*at == quote) return at + 1;
    at += *at == '\\' && end - at > 1 ? 2 : 1;
  }
  return end;
}

// A bit for each byte of a block.
typedef struct marks {
  uint64_t quotes, openers, closers;
  uint64_t unusual;  // What changes the meaning of those.
} marks;

PBW_INLINE marks find_marks(const char* at) {
  marks found = {0};
#pragma GCC unroll 4
  for (int i = 0; i < kBlock; i += 16) {
    pbw_lanes bytes = (pbw_lanes)pbw_load_halves(at + i);
    pbw_lanes folded = bytes | 0x20;  // Square brackets become braces.
    found.quotes |= (uint64_t)pbw_set_bits((pbw_halves)(bytes == '"')) << i;
    found.openers |= (uint64_t)pbw_set_bits((pbw_halves)((folded == '{') | (bytes == '<'))) << i;
    found.closers |= (uint64_t)pbw_set_bits((pbw_halves)((folded == '}') | (bytes == '>'))) << i;
    found.unusual |= (uint64_t)pbw_set_bits((pbw_halves)((bytes == '\\') | ((bytes | 4) == '\'')))
                     << i;  // "#".
  }
  return found;
}

// The bytes from each opening quote up to its closing one.
PBW_INLINE uint64_t within_quotes(uint64_t quotes) {
  for (int shift = 1; shift < kBlock; shift *= 2) quotes ^= quotes << shift;
  return quotes;
}

// Passes one token that starts with a mark, or else one byte.
static const char* step(const char* at, const char* end, size_t* depth) {
  if (*at == '"' || *at == '\'') return pbw_quoted_end(at, end);
  if (*at == '#') {
    const char* newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
  }
  *depth += *at == '{' || *at == '[' || *at == '<';
  *depth -= *at == '}' || *at == ']' || *at == '>';
  return at + 1;
}

const char* pbw_bracketed_end(const char* at, const char* end) {
  size_t depth = 0;
  // Each block starts outside a string, and counts up to the first thing that needs a closer look.
  while (end - at >= kBlock) {
    marks found = find_marks(at);
    uint64_t inside = within_quotes(found.quotes);
    int size = found.unusual ? __builtin_ctzll(found.unusual) : kBlock;
    uint64_t counted = size == kBlock ? UINT64_MAX : (UINT64_C(1) << size) - 1;
    for (uint64_t rest = (found.openers | found.closers) & ~inside & counted; rest;
         rest &= rest - 1) {
      int place = __builtin_ctzll(rest);
      depth += (found.openers >> place & 1) * 2 - 1;
      if (!depth) return at + place + 1;
    }
    if (size && inside >> (size - 1) & 1) {
      at = pbw_quoted_end(at + 63 - __builtin_clzll(found.quotes & counted), end);
    } else {
      at = size == kBlock ? at + kBlock : step(at + size, end, &depth);
    }
  }
  while (at < end) {
    at = step(at, end, &depth);
    if (!depth) break;
  }
  return at;
}
