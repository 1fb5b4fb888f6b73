#include "engine/envelope/deflate_block.h"

enum { kStored, kFixed, kDynamic };
enum { kLongestCode = 15, kLongestStored = 65535 };
// The alphabet in which a dynamic block spells the lengths of its codes.
enum { kRepeatLast = 16, kFewZeros, kManyZeros, kLengthSymbols };
enum { kLongestLengthCode = 7 };

typedef struct code {
  uint16_t bits;  // Backwards, as they are written.
  uint16_t length;
} code;

typedef struct codes {
  code symbols[PBW_DEFLATE_SYMBOLS];
  code distances[PBW_DEFLATE_DISTANCE_SYMBOLS];
} codes;

// ---- Bits. At most 56 may be put between two flushes. ----

PBW_INLINE void put(pbw_bit_writer* writer, uint64_t bits, unsigned count) {
  writer->bits |= bits << writer->count;
  writer->count += count;
}

PBW_INLINE void put_code(pbw_bit_writer* writer, code word) { put(writer, word.bits, word.length); }

PBW_INLINE void flush(pbw_bit_writer* writer) {
  memcpy(writer->at, &writer->bits, sizeof writer->bits);
  writer->at += writer->count / 8;
  writer->bits >>= writer->count & ~7U;
  writer->count %= 8;
}

static void pad(pbw_bit_writer* writer) {
  put(writer, 0, -writer->count % 8);
  flush(writer);
}

// ---- Huffman codes ----

// A leaf is a count above a symbol, so that leaves sort by count.
enum { kSymbolBits = 9 };

static void sort_leaves(uint32_t* leaves, size_t count) {
  static const uint8_t kGaps[] = {57, 23, 10, 4, 1};
  for (const uint8_t* gap = kGaps; gap < kGaps + PBW_COUNT(kGaps); gap++) {
    for (size_t i = *gap; i < count; i++) {
      uint32_t leaf = leaves[i];
      size_t at = i;
      for (; at >= *gap && leaves[at - *gap] > leaf; at -= *gap) leaves[at] = leaves[at - *gap];
      leaves[at] = leaf;
    }
  }
}

// How many of the sorted leaves Huffman's tree has at each depth, with the deeper ones at
// `longest`.
static void count_depths(const uint32_t* leaves, size_t count, unsigned longest,
                         unsigned* at_depth) {
  uint32_t weights[2 * PBW_DEFLATE_SYMBOLS];
  uint16_t parents[2 * PBW_DEFLATE_SYMBOLS];
  for (size_t i = 0; i < count; i++) weights[i] = leaves[i] >> kSymbolBits;
  // Nodes are made in rising order of weight, so the lightest is at the front of one of two queues.
  size_t root = 2 * count - 2;
  for (size_t made = count, leaf = 0, node = count; made <= root; made++) {
    weights[made] = 0;
    for (int side = 0; side < 2; side++) {
      bool takes_leaf = leaf < count && (node == made || weights[leaf] <= weights[node]);
      size_t child = takes_leaf ? leaf++ : node++;
      weights[made] += weights[child];
      parents[child] = (uint16_t)made;
    }
  }
  uint32_t* depths = weights;
  depths[root] = 0;
  for (size_t i = root; i--;) {
    depths[i] = depths[parents[i]] + 1;
    if (i < count) at_depth[PBW_MIN(depths[i], longest)]++;
  }
}

// Leaves that were lifted overfill the tree. Each turn pairs one with the deepest leaf above it.
static void make_room(unsigned* at_depth, unsigned longest) {
  uint32_t width = 0;
  for (unsigned depth = 1; depth <= longest; depth++) width += at_depth[depth] << (longest - depth);
  for (; width > 1U << longest; width--) {
    unsigned depth = longest - 1;
    while (!at_depth[depth]) depth--;
    at_depth[longest]--;
    at_depth[depth]--;
    at_depth[depth + 1] += 2;
  }
}

// From the lengths, as section 3.2.2 says.
static void assign_bits(code* words, size_t count) {
  unsigned next[kLongestCode + 2] = {0};
  for (size_t i = 0; i < count; i++) next[words[i].length + 1] += words[i].length != 0;
  for (unsigned length = 2; length <= kLongestCode; length++)
    next[length] = (next[length] + next[length - 1]) << 1;
  for (size_t i = 0; i < count; i++) {
    unsigned forwards = next[words[i].length]++, backwards = 0;
    for (unsigned bit = 0; bit < words[i].length; bit++)
      backwards = backwards << 1 | (forwards >> bit & 1);
    words[i].bits = (uint16_t)backwards;
  }
}

static void choose_lengths(const uint32_t* counts, size_t count, unsigned longest, code* words) {
  uint32_t leaves[PBW_DEFLATE_SYMBOLS];
  size_t used = 0;
  for (uint32_t i = 0; i < count; i++) {
    words[i] = (code){0};
    if (counts[i]) leaves[used++] = counts[i] << kSymbolBits | i;
  }
  // Some readers want a whole tree, which has two leaves at least.
  for (uint32_t i = 0; used < 2; i++) {
    if (!counts[i]) leaves[used++] = i;
  }
  sort_leaves(leaves, used);
  unsigned at_depth[kLongestCode + 1] = {0};
  count_depths(leaves, used, longest, at_depth);
  make_room(at_depth, longest);
  for (size_t i = 0, depth = longest; i < used; i++, at_depth[depth]--) {
    while (!at_depth[depth]) depth--;
    words[leaves[i] % (1 << kSymbolBits)].length = (uint16_t)depth;
  }
}

static void choose_fixed_lengths(codes* fixed) {
  for (size_t i = 0; i < PBW_DEFLATE_SYMBOLS; i++)
    fixed->symbols[i].length = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : 8;
  for (size_t i = 0; i < PBW_DEFLATE_DISTANCE_SYMBOLS; i++) fixed->distances[i].length = 5;
}

static size_t cost_in_bits(const pbw_deflate_block* block, const codes* chosen) {
  enum { kFirstLongLength = 265, kLongestLength = 285 };
  size_t cost = 0;
  for (size_t i = 0; i < PBW_DEFLATE_SYMBOLS; i++) {
    size_t extra = i >= kFirstLongLength && i < kLongestLength ? (i - kFirstLongLength) / 4 + 1 : 0;
    cost += block->symbol_counts[i] * (chosen->symbols[i].length + extra);
  }
  for (size_t i = 0; i < PBW_DEFLATE_DISTANCE_SYMBOLS; i++)
    cost += block->distance_counts[i] * (chosen->distances[i].length + (i < 2 ? 0 : i / 2 - 1));
  return cost;
}

// ---- The header of a dynamic block ----

typedef struct header {
  size_t symbol_count;
  size_t distance_count;
  size_t item_count;
  struct {
    uint8_t symbol;
    uint8_t extra;
  } items[PBW_DEFLATE_SYMBOLS + PBW_DEFLATE_DISTANCE_SYMBOLS];
  code words[kLengthSymbols];
  size_t word_count;  // In kWordOrder.
  size_t cost;
} header;

static const uint8_t kWordOrder[kLengthSymbols] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                   11, 4,  12, 3, 13, 2, 14, 1, 15};
static const uint8_t kExtraBits[kLengthSymbols] = {[kRepeatLast] = 2, 3, 7};

static void spell_lengths(header* self, const code* words, size_t count, uint32_t* counts) {
  for (size_t i = 0, same; i < count; i += same) {
    uint8_t symbol = (uint8_t)words[i].length;
    size_t most = !symbol ? 138 : i && words[i - 1].length == symbol ? 6 : 1, least = 1;
    for (same = 1; same < most && i + same < count && words[i + same].length == symbol;) same++;
    if (same < 3) {
      same = 1;
    } else {
      symbol = symbol ? kRepeatLast : same < 11 ? kFewZeros : kManyZeros;
      least = symbol == kManyZeros ? 11 : 3;
    }
    counts[symbol]++;
    self->items[self->item_count].symbol = symbol;
    self->items[self->item_count++].extra = (uint8_t)(same - least);
  }
}

static void plan_header(header* self, const codes* chosen) {
  *self = (header){.symbol_count = PBW_DEFLATE_SYMBOLS,
                   .distance_count = PBW_DEFLATE_DISTANCE_SYMBOLS,
                   .word_count = kLengthSymbols};
  while (!chosen->symbols[self->symbol_count - 1].length) self->symbol_count--;
  while (!chosen->distances[self->distance_count - 1].length) self->distance_count--;
  uint32_t counts[kLengthSymbols] = {0};
  spell_lengths(self, chosen->symbols, self->symbol_count, counts);
  spell_lengths(self, chosen->distances, self->distance_count, counts);
  choose_lengths(counts, kLengthSymbols, kLongestLengthCode, self->words);
  assign_bits(self->words, kLengthSymbols);
  while (self->word_count > 4 && !self->words[kWordOrder[self->word_count - 1]].length)
    self->word_count--;
  self->cost = 5 + 5 + 4 + 3 * self->word_count;
  for (size_t i = 0; i < kLengthSymbols; i++)
    self->cost += (size_t)counts[i] * (self->words[i].length + kExtraBits[i]);
}

static void write_header(pbw_bit_writer* writer, const header* self) {
  put(writer, self->symbol_count - 257, 5);
  put(writer, self->distance_count - 1, 5);
  put(writer, self->word_count - 4, 4);
  for (size_t i = 0; i < self->word_count; i++) {
    put(writer, self->words[kWordOrder[i]].length, 3);
    flush(writer);
  }
  for (size_t i = 0; i < self->item_count; i++) {
    put_code(writer, self->words[self->items[i].symbol]);
    put(writer, self->items[i].extra, kExtraBits[self->items[i].symbol]);
    flush(writer);
  }
}

// ---- Blocks ----

PBW_INLINE void put_literals(pbw_bit_writer* writer, const code* words, const uint8_t* at,
                             const uint8_t* end) {
  for (; end - at >= 3; at += 3) {
    put_code(writer, words[at[0]]);
    put_code(writer, words[at[1]]);
    put_code(writer, words[at[2]]);
    flush(writer);
  }
  for (; at < end; at++) put_code(writer, words[*at]);
  flush(writer);
}

static void write_coded(pbw_bit_writer* shared, const pbw_deflate_block* block, codes* chosen) {
  assign_bits(chosen->symbols, PBW_DEFLATE_SYMBOLS);
  assign_bits(chosen->distances, PBW_DEFLATE_DISTANCE_SYMBOLS);
  pbw_bit_writer writer = *shared;  // A copy can stay in registers.
  const uint8_t* at = block->start;
  for (const pbw_deflate_run *run = block->runs, *end = run + block->run_count; run < end; run++) {
    unsigned length = run->length, distance = run->distance;
    put_literals(&writer, chosen->symbols, at, at + run->literal_count);
    at += run->literal_count + length;
    unsigned extra = pbw_length_extra_bits(length);
    put_code(&writer, chosen->symbols[pbw_length_symbol(length)]);
    put(&writer, (length - PBW_DEFLATE_MIN_MATCH) & ((1U << extra) - 1), extra);
    extra = pbw_distance_extra_bits(distance);
    put_code(&writer, chosen->distances[pbw_distance_symbol(distance)]);
    put(&writer, (distance - 1) & ((1U << extra) - 1), extra);
    flush(&writer);
  }
  put_literals(&writer, chosen->symbols, at, block->end);
  put_code(&writer, chosen->symbols[PBW_DEFLATE_END_SYMBOL]);
  flush(&writer);
  *shared = writer;
}

static void write_stored(pbw_bit_writer* writer, const uint8_t* data, size_t size, bool is_last) {
  do {
    size_t part = PBW_MIN(size, (size_t)kLongestStored);
    size -= part;
    put(writer, (is_last && !size) | kStored << 1, 3);
    pad(writer);
    put(writer, part | (part ^ 0xFFFF) << 16, 32);
    flush(writer);
    writer->at = mempcpy(writer->at, data, part);
    data += part;
  } while (size);
}

void pbw_deflate_write_block(pbw_bit_writer* writer, pbw_deflate_block* block, bool is_last) {
  block->symbol_counts[PBW_DEFLATE_END_SYMBOL] = 1;
  codes fixed, own;
  header spelt;
  choose_fixed_lengths(&fixed);
  choose_lengths(block->symbol_counts, PBW_DEFLATE_SYMBOLS, kLongestCode, own.symbols);
  choose_lengths(block->distance_counts, PBW_DEFLATE_DISTANCE_SYMBOLS, kLongestCode, own.distances);
  plan_header(&spelt, &own);
  size_t size = (size_t)(block->end - block->start);
  size_t fixed_cost = cost_in_bits(block, &fixed),
         own_cost = spelt.cost + cost_in_bits(block, &own);
  if (8 * (size + 4) < PBW_MIN(fixed_cost, own_cost)) {
    write_stored(writer, block->start, size, is_last);
    return;
  }
  bool is_fixed = fixed_cost <= own_cost;
  put(writer, is_last | (is_fixed ? kFixed : kDynamic) << 1, 3);
  if (!is_fixed) write_header(writer, &spelt);
  write_coded(writer, block, is_fixed ? &fixed : &own);
}

void pbw_deflate_align(pbw_bit_writer* writer, bool is_last) {
  if (!is_last) write_stored(writer, (const uint8_t*)"", 0, false);
  pad(writer);
}
