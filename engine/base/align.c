// Three passes, each inside the gaps that the one before leaves: elements that are unique on both
// sides, then a shortest edit script over the hashes, then the best likeness among what remains.
#include "engine/base/align.h"

// The edits that one round of the search for a script looks through.
#define ROUND_EDITS 256
// The search stops after this much work, which only unrelated sequences need.
#define BASE_EFFORT ((size_t)1 << 22)
#define EFFORT_PER_ELEMENT 16
// The elements of each side among which the best likeness is sought at once.
#define WINDOW 32

typedef struct aligner {
  pbw_arena* arena;
  pbw_sequence* a;
  pbw_sequence* b;
  pbw_align_options options;
  size_t start;  // Of what is left after the common ends.
  size_t end[2];
  ptrdiff_t* reach;
  size_t effort_left;
} aligner;

// The unpaired elements of both sides between two pairs.
typedef struct gap {
  const size_t* a;
  size_t a_count;
  const size_t* b;
  size_t b_count;
} gap;

static void pair(aligner* self, size_t a, size_t b) {
  self->a->partners[a] = b;
  self->b->partners[b] = a;
}

static void* allocate(aligner* self, size_t count, size_t size) {
  return pbw_arena_alloc(self->arena, count * size);
}

// ---- Pairing by identity ----

typedef struct slot {
  uint64_t identity;  // 0 if it is free.
  size_t first;       // The first element of A with it that is still unpaired.
  uint8_t counts[2];  // Up to 2.
} slot;

static uint64_t identity_of(const aligner* self, const pbw_sequence* side, size_t index,
                            bool by_key) {
  if (side->partners[index] != PBW_NO_PARTNER) return 0;
  uint64_t key = side->fingerprints ? side->fingerprints[index].key : 0;
  return by_key || (self->options.pairs_only_by_key && !key) ? key : side->hashes[index] | 1;
}

static slot* find_slot(slot* slots, size_t mask, uint64_t identity) {
  // The address varies between runs, so input cannot be made to crowd one part of the table.
  uint64_t mixed = (identity ^ (uintptr_t)slots) * 0x9E3779B97F4A7C15;
  size_t at = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 >> 24 & mask;
  while (slots[at].identity && slots[at].identity != identity) at = (at + 1) & mask;
  return &slots[at];
}

// Repeated identities pair up in order if only keys count, and otherwise not at all.
static bool pair_identical(aligner* self, bool by_key) {
  size_t count = 0;
  for (size_t i = self->start; i < self->end[0]; i++)
    count += identity_of(self, self->a, i, by_key) != 0;
  if (!count) return true;
  size_t mask = 7;
  while (mask < count + count / 2) mask = mask * 2 + 1;
  pbw_mark mark = pbw_arena_mark(self->arena);
  slot* slots = PBW_NEW(self->arena, slot, mask + 1);
  size_t* next = allocate(self, self->end[0], sizeof *next);
  if (!slots || !next) return false;

  for (size_t i = self->end[0]; i-- > self->start;) {
    uint64_t identity = identity_of(self, self->a, i, by_key);
    if (!identity) continue;
    slot* found = find_slot(slots, mask, identity);
    next[i] = found->identity ? found->first : PBW_NO_PARTNER;
    *found = (slot){identity, i, {found->identity ? 2 : 1, 0}};
  }
  for (size_t j = self->start; j < self->end[1]; j++) {
    uint64_t identity = identity_of(self, self->b, j, by_key);
    slot* found = identity ? find_slot(slots, mask, identity) : NULL;
    if (!found || !found->identity || found->first == PBW_NO_PARTNER) continue;
    size_t i = found->first;
    if (self->options.pairs_only_by_key) {
      pair(self, i, j);
      found->first = next[i];
    } else if (found->counts[0] == 1 && found->counts[1]++ == 0) {
      pair(self, i, j);
    } else if (found->counts[0] == 1) {
      self->b->partners[self->a->partners[i]] = PBW_NO_PARTNER;
      self->a->partners[i] = found->first = PBW_NO_PARTNER;
    }
  }
  pbw_arena_release(self->arena, mark);
  return true;
}

static void set_moved(aligner* self, size_t i) {
  size_t j = self->a->partners[i];
  self->a->partners[i] = self->options.finds_moves ? j + PBW_MOVED : PBW_NO_PARTNER;
  self->b->partners[j] = self->options.finds_moves ? i + PBW_MOVED : PBW_NO_PARTNER;
}

// Keeps in place a longest run of pairs that do not cross.
static bool drop_crossing_pairs(aligner* self) {
  const size_t* partners = self->a->partners;
  pbw_mark mark = pbw_arena_mark(self->arena);
  size_t* tails =
      allocate(self, self->end[0], sizeof *tails);  // The best end of a run of each length.
  size_t* before = allocate(self, self->end[0], sizeof *before);
  if (!tails || !before) return false;
  size_t length = 0;
  for (size_t i = self->start; i < self->end[0] && !self->options.pairs_only_by_key; i++) {
    if (partners[i] == PBW_NO_PARTNER) continue;
    size_t low = length && partners[tails[length - 1]] < partners[i] ? length : 0;
    for (size_t high = length; low < high;) {
      size_t middle = low + (high - low) / 2;
      if (partners[tails[middle]] < partners[i]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    before[i] = low ? tails[low - 1] : PBW_NO_PARTNER;
    tails[low] = i;
    length += low == length;
  }
  size_t kept = length ? tails[length - 1] : PBW_NO_PARTNER;
  for (size_t i = self->end[0]; i-- > self->start;) {
    if (i == kept) {
      kept = before[i];
    } else if (partners[i] != PBW_NO_PARTNER) {
      set_moved(self, i);
    }
  }
  pbw_arena_release(self->arena, mark);
  return true;
}

// ---- A shortest edit script, after Myers ----

// How far along A a script of `edits` edits gets on a diagonal (a - b), or -1.
static ptrdiff_t* reach_of(const aligner* self, ptrdiff_t edits, ptrdiff_t diagonal) {
  return &self->reach[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
}

// Where the last edit of that script ends, or -1, and which diagonal it came from.
static ptrdiff_t last_edit(const aligner* self, const gap* rest, ptrdiff_t edits,
                           ptrdiff_t diagonal, ptrdiff_t* from) {
  *from = 0;
  if (!edits) return 0;
  ptrdiff_t added = diagonal < edits ? *reach_of(self, edits - 1, diagonal + 1) : -1;
  ptrdiff_t removed = diagonal > -edits ? *reach_of(self, edits - 1, diagonal - 1) : -1;
  if (added - diagonal > (ptrdiff_t)rest->b_count) added = -1;
  removed = removed >= 0 && removed < (ptrdiff_t)rest->a_count ? removed + 1 : -1;
  *from = removed > added ? diagonal - 1 : diagonal + 1;
  return PBW_MAX(added, removed);
}

// Pairs along the script that gets furthest in one round, and steps past it.
static void follow_round(aligner* self, gap* rest) {
  const ptrdiff_t a_count = (ptrdiff_t)rest->a_count;
  const ptrdiff_t b_count = (ptrdiff_t)rest->b_count;
  ptrdiff_t best = -1;
  ptrdiff_t best_edits = 0;
  ptrdiff_t best_diagonal = 0;
  ptrdiff_t from;
  size_t effort = 0;
  for (ptrdiff_t edits = 0;
       edits <= ROUND_EDITS && best < a_count + b_count && effort < self->effort_left; edits++) {
    for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
      ptrdiff_t x = last_edit(self, rest, edits, diagonal, &from);
      for (effort++; x >= 0 && x < a_count && x - diagonal < b_count &&
                     self->a->hashes[rest->a[x]] == self->b->hashes[rest->b[x - diagonal]];
           x++) {
        effort++;
      }
      *reach_of(self, edits, diagonal) = x;
      ptrdiff_t progress = x < 0 ? -1 : 2 * x - diagonal;
      if (progress > best || (progress == best && edits == best_edits && diagonal <= 0)) {
        best = progress;
        best_edits = edits;
        best_diagonal = diagonal;
      }
    }
  }
  self->effort_left -= PBW_MIN(effort, self->effort_left);

  size_t a_done = (size_t)*reach_of(self, best_edits, best_diagonal);
  size_t b_done = (size_t)best - a_done;
  for (ptrdiff_t edits = best_edits, diagonal = best_diagonal; edits >= 0;
       edits--, diagonal = from) {
    ptrdiff_t x = last_edit(self, rest, edits, diagonal, &from);
    for (; x < *reach_of(self, edits, diagonal); x++) pair(self, rest->a[x], rest->b[x - diagonal]);
  }
  *rest = (gap){rest->a + a_done, rest->a_count - a_done, rest->b + b_done, rest->b_count - b_done};
}

// ---- Likeness ----

// 0 if they should not be paired.
static unsigned likeness(const pbw_fingerprint* a, const pbw_fingerprint* b, bool is_eager) {
  unsigned same = 0;
  unsigned set = 0;
  for (size_t i = 0; i < sizeof a->fields; i++) {
    same += (a->fields[i] == b->fields[i]) & (a->fields[i] != 0);
    set += (a->fields[i] | b->fields[i]) != 0;
  }
  bool is_renamed = a->key && b->key && a->key != b->key;
  bool suits = is_renamed ? same * 2 >= set : is_eager || set <= 2 || same * 3 >= set;
  return suits ? 1 + 64 * same * same / PBW_MAX(set * set, 1U) : 0;
}

// Finds the best pairs in the next window of each side, and keeps those of its first half.
static void follow_window(aligner* self, gap* rest, bool is_eager) {
  size_t a_count = PBW_MIN(rest->a_count, WINDOW);
  size_t b_count = PBW_MIN(rest->b_count, WINDOW);
  uint16_t best[WINDOW + 1][WINDOW + 1];  // The score of what follows each pair of positions.
  uint8_t scores[WINDOW][WINDOW];
  memset(best[a_count], 0, sizeof best[a_count]);
  for (size_t i = a_count; i-- > 0;) {
    best[i][b_count] = 0;
    for (size_t j = b_count; j-- > 0;) {
      scores[i][j] = (uint8_t)likeness(&self->a->fingerprints[rest->a[i]],
                                       &self->b->fingerprints[rest->b[j]], is_eager);
      int skipping = PBW_MAX(best[i + 1][j], best[i][j + 1]);
      best[i][j] = (uint16_t)PBW_MAX(skipping, best[i + 1][j + 1] + scores[i][j]);
    }
  }
  size_t stop = rest->a_count > WINDOW || rest->b_count > WINDOW ? WINDOW / 2 : WINDOW;
  size_t i = 0;
  size_t j = 0;
  while (i < PBW_MIN(a_count, stop) && j < PBW_MIN(b_count, stop)) {
    if (scores[i][j] && best[i][j] == best[i + 1][j + 1] + scores[i][j]) {
      pair(self, rest->a[i++], rest->b[j++]);
    } else if (best[i + 1][j] == best[i][j + 1] ? rest->a_count - i >= rest->b_count - j
                                                : best[i + 1][j] > best[i][j + 1]) {
      i++;
    } else {
      j++;
    }
  }
  *rest = (gap){rest->a + i, rest->a_count - i, rest->b + j, rest->b_count - j};
}

static void pair_unequal(aligner* self, gap rest) {
  if (self->a->fingerprints) {
    bool is_eager = self->options.is_fuzzy || rest.a_count == rest.b_count;
    while (rest.a_count && rest.b_count) follow_window(self, &rest, is_eager);
    return;
  }
  // Fuzzy scalars come with their equal starts removed, so an insertion is at the front.
  size_t count = PBW_MIN(rest.a_count, rest.b_count);
  size_t a_skip = self->options.is_fuzzy ? rest.a_count - count : 0;
  size_t b_skip = self->options.is_fuzzy ? rest.b_count - count : 0;
  for (size_t i = 0; i < count; i++) pair(self, rest.a[a_skip + i], rest.b[b_skip + i]);
}

// ---- Gaps ----

static bool fill_gap(aligner* self, gap whole) {
  if (!whole.a_count || !whole.b_count) return true;
  if (!self->reach) {
    size_t edits = PBW_MIN(self->end[0] + self->end[1] - 2 * self->start, ROUND_EDITS);
    self->reach = allocate(self, (edits + 1) * (edits + 2) / 2, sizeof *self->reach);
    if (!self->reach) return false;
  }
  for (gap rest = whole; rest.a_count && rest.b_count && self->effort_left;)
    follow_round(self, &rest);

  for (size_t i = 0, j = 0; i < whole.a_count && j < whole.b_count; i++, j++) {
    gap part = {whole.a + i, 0, whole.b + j, 0};
    for (; i < whole.a_count && self->a->partners[whole.a[i]] == PBW_NO_PARTNER; i++)
      part.a_count++;
    for (; j < whole.b_count && self->b->partners[whole.b[j]] == PBW_NO_PARTNER; j++)
      part.b_count++;
    pair_unequal(self, part);
  }
  return true;
}

// Lists the elements that may still be paired, up to the next pair in place, and steps past that.
static size_t list_free(const aligner* self, const pbw_sequence* side, size_t* at, size_t end,
                        size_t* indexes) {
  size_t count = 0;
  for (; *at < end && side->partners[*at] >= PBW_NO_PARTNER; ++*at) {
    bool is_reserved = self->options.pairs_only_by_key && side->fingerprints[*at].key;
    if (side->partners[*at] == PBW_NO_PARTNER && !is_reserved) indexes[count++] = *at;
  }
  ++*at;
  return count;
}

static bool fill_gaps(aligner* self) {
  size_t* a = allocate(self, self->end[0] - self->start, sizeof *a);
  size_t* b = allocate(self, self->end[1] - self->start, sizeof *b);
  if (!a || !b) return false;
  for (size_t i = self->start, j = self->start; i < self->end[0] && j < self->end[1];) {
    gap next = {a, list_free(self, self->a, &i, self->end[0], a), b,
                list_free(self, self->b, &j, self->end[1], b)};
    if (!fill_gap(self, next)) return false;
  }
  return true;
}

bool pbw_align(pbw_arena* arena, pbw_sequence sides[2], const pbw_align_options* options) {
  aligner self = {arena,     &sides[0],
                  &sides[1], *options,
                  0,         {sides[0].count, sides[1].count},
                  NULL,      BASE_EFFORT + EFFORT_PER_ELEMENT * (sides[0].count + sides[1].count)};
  for (pbw_sequence* side = sides; side < sides + 2; side++) {
    side->partners = allocate(&self, side->count, sizeof(size_t));
    if (!side->partners) return false;
    for (size_t i = 0; i < side->count; i++) side->partners[i] = PBW_NO_PARTNER;
  }
  const uint64_t* a = self.a->hashes;
  const uint64_t* b = self.b->hashes;
  for (; self.start < PBW_MIN(self.end[0], self.end[1]) && a[self.start] == b[self.start];
       self.start++) {
    pair(&self, self.start, self.start);
  }
  while (self.start < PBW_MIN(self.end[0], self.end[1]) &&
         a[self.end[0] - 1] == b[self.end[1] - 1]) {
    pair(&self, --self.end[0], --self.end[1]);
  }
  if (self.start == PBW_MIN(self.end[0], self.end[1])) return true;

  pbw_mark mark = pbw_arena_mark(arena);
  bool key_first = !options->pairs_only_by_key;
  bool fits = (!options->finds_anchors ||
               (pair_identical(&self, key_first) && pair_identical(&self, !key_first) &&
                drop_crossing_pairs(&self))) &&
              fill_gaps(&self);
  pbw_arena_release(arena, mark);
  return fits;
}

bool pbw_pairing_next(const pbw_sequence sides[2], pbw_pairing* pairing) {
  size_t* next = pairing->next;
  while (next[1] < sides[1].count && sides[1].partners[next[1]] >= PBW_MOVED) next[1]++;
  bool has_a = next[0] < sides[0].count;
  bool has_b = next[1] < sides[1].count;
  if (!has_a && !has_b) return false;
  size_t partner = has_a ? sides[0].partners[next[0]] : 0;
  pairing->is_moved = partner >= PBW_MOVED;
  if (partner >= PBW_NO_PARTNER) {
    pairing->index[0] = next[0]++;
    pairing->index[1] = partner & PBW_NO_PARTNER;
  } else {
    pairing->index[0] = sides[1].partners[next[1]] == PBW_NO_PARTNER ? PBW_NO_PARTNER : next[0]++;
    pairing->index[1] = next[1]++;
  }
  return true;
}
