// Finds matches by hash chains, and puts one off if a better one starts at the next byte. Matches
// of three bytes are not looked for: they cost a quarter of the time, and seldom save a bit.
#include "engine/envelope/deflate.h"

enum {
  kSearchDepth = 32,
  kLiteralsForEachSkip = 16,
  kMostSkipped = 4,
  kLongestPutOff = 16,
  kBlockSymbols = 32768,
  kHashedBytes = 4,
};

typedef struct match {
  unsigned length;
  unsigned distance;
} match;

PBW_INLINE uint32_t* latest_like(pbw_deflater* self, const uint8_t* bytes) {
  return &self->latest[pbw_load32(bytes) * 0x9E3779B1 >> (32 - PBW_DEFLATE_HASH_BITS) &
                       self->hash_mask];
}

// Gives the distance to the latest position with the same hash, or a whole window if there is none.
PBW_INLINE unsigned insert(pbw_deflater* self, const uint8_t* data, size_t position) {
  uint32_t* latest = latest_like(self, data + position);
  uint32_t kept = (uint32_t)position + PBW_DEFLATE_WINDOW;
  unsigned distance = PBW_MIN(kept - *latest, (unsigned)PBW_DEFLATE_WINDOW);
  self->gaps[position % PBW_DEFLATE_WINDOW] = (uint16_t)distance;
  *latest = kept;
  return distance;
}

// Their first four bytes are equal.
PBW_INLINE unsigned common_length(const uint8_t* a, const uint8_t* b, unsigned most) {
  unsigned length = kHashedBytes;
  for (; length + 8 <= most; length += 8) {
    uint64_t difference = pbw_load64(a + length) ^ pbw_load64(b + length);
    if (difference) return length + (unsigned)__builtin_ctzll(difference) / 8;
  }
  while (length < most && a[length] == b[length]) length++;
  return length;
}

// Inserts the position, and gives a match that is longer than `to_beat`, or else no distance.
PBW_INLINE match search(pbw_deflater* self, const uint8_t* data, size_t size, size_t position,
                        unsigned to_beat, unsigned depth) {
  const uint8_t* here = data + position;
  unsigned distance = insert(self, data, position);
  __builtin_prefetch(latest_like(self, data + PBW_MIN(position + 2, size - kHashedBytes)));
  uint32_t word = pbw_load32(here);
  match best = {to_beat, 0};
  // Most candidates are too far or share only a hash, at random. So one branch sorts out them all.
  bool is_near = distance < PBW_DEFLATE_WINDOW;
  unsigned second = distance + self->gaps[(position - distance) % PBW_DEFLATE_WINDOW];
  bool may_match = (is_near & (pbw_load32(here - (distance & -(unsigned)is_near)) == word)) |
                   (second < PBW_DEFLATE_WINDOW);
  if (!may_match) return best;
  unsigned most = (unsigned)PBW_MIN(size - position, (size_t)PBW_DEFLATE_MAX_MATCH);
  if (best.length >= most) return best;
  // A longer match has the four bytes that end just after the best one.
  unsigned tail = best.length - 3;
  for (;;) {
    const uint8_t* there = here - distance;
    if (pbw_load32(there + tail) == pbw_load32(here + tail) && pbw_load32(there) == word) {
      unsigned length = common_length(here, there, most);
      if (length > best.length) {
        best = (match){length, distance};
        if (length == most) return best;
        tail = length - 3;
      }
    }
    distance += self->gaps[(position - distance) % PBW_DEFLATE_WINDOW];
    if (distance >= PBW_DEFLATE_WINDOW || !--depth) return best;
  }
}

// A byte of length saves about four bits, and a literal costs about as many more.
PBW_INLINE bool is_worth_a_literal(match later, match now) {
  int saved = 4 * (int)(later.length - now.length) + __builtin_clz(later.distance) -
              __builtin_clz(now.distance);
  return saved > 2;
}

// Fills the block from `position` on, and returns where it ends.
static size_t fill_block(pbw_deflater* self, const uint8_t* data, size_t size, size_t position) {
  pbw_deflate_block* block = &self->block;
  memset(block, 0, offsetof(pbw_deflate_block, runs));
  block->start = data + position;
  size_t hashable = size < kHashedBytes ? 0 : size - kHashedBytes + 1;
  size_t literals = position, run_count = 0;
  size_t full = position + kBlockSymbols;  // Moves on with each match, which is one symbol.
  while (position < PBW_MIN(hashable, full) && run_count < PBW_DEFLATE_BLOCK_MATCHES) {
    match best = search(self, data, size, position, kHashedBytes - 1, kSearchDepth);
    if (!best.distance) {
      block->symbol_counts[data[position++]]++;
      // Where nothing has matched for a while, some places are entered without a search.
      size_t skipped = PBW_MIN((position - literals) / kLiteralsForEachSkip, (size_t)kMostSkipped);
      for (size_t end = PBW_MIN(position + skipped, hashable); position < end; position++) {
        insert(self, data, position);
        block->symbol_counts[data[position]]++;
      }
      continue;
    }
    size_t inserted = position + 1;
    while (best.length < kLongestPutOff && inserted < hashable) {
      match later = search(self, data, size, inserted++, best.length - 1, kSearchDepth / 2);
      if (!later.distance || !is_worth_a_literal(later, best)) break;
      block->symbol_counts[data[position++]]++;
      best = later;
    }
    // It may have begun among the literals.
    while (position > literals && position > best.distance && best.length < PBW_DEFLATE_MAX_MATCH &&
           data[position - 1] == data[position - 1 - best.distance]) {
      block->symbol_counts[data[--position]]--;
      best.length++;
    }
    block->runs[run_count++] = (pbw_deflate_run){(uint32_t)(position - literals),
                                                 (uint16_t)best.length, (uint16_t)best.distance};
    block->symbol_counts[pbw_length_symbol(best.length)]++;
    block->distance_counts[pbw_distance_symbol(best.distance)]++;
    literals = position += best.length;
    full += best.length - 1;
    for (size_t end = PBW_MIN(position, hashable); inserted < end;) insert(self, data, inserted++);
  }
  while (position >= hashable && position < size) block->symbol_counts[data[position++]]++;
  block->run_count = run_count;
  block->end = data + position;
  return position;
}

char* pbw_deflate(pbw_deflater* self, pbw_bytes bytes, size_t history_size, bool is_last,
                  char* to) {
  const uint8_t* data = (const uint8_t*)(bytes.size ? bytes.data : "");
  size_t slots = PBW_COUNT(self->latest);
  while (slots > 4 * bytes.size + 1) slots /= 2;
  self->hash_mask = (uint32_t)slots - 1;
  memset(self->latest, 0, slots * sizeof *self->latest);
  for (size_t i = 0; i < history_size && i + kHashedBytes <= bytes.size; i++) insert(self, data, i);
  pbw_bit_writer writer = {.at = to};
  size_t position = history_size;
  do {
    position = fill_block(self, data, bytes.size, position);
    pbw_deflate_write_block(&writer, &self->block, is_last && position == bytes.size);
  } while (position < bytes.size);
  pbw_deflate_align(&writer, is_last);
  return writer.at;
}
