// Pairs the elements of two sequences, knowing only hashes of them, in near-linear time.
#ifndef ENGINE_BASE_ALIGN_H
#define ENGINE_BASE_ALIGN_H

#include "engine/base/arena.h"

#define PBW_NO_PARTNER (SIZE_MAX >> 1)
// Added to a partner whose pair crosses others. All the other pairs are in order.
#define PBW_MOVED (PBW_NO_PARTNER + 1)

// Tells how alike two messages are.
typedef struct pbw_fingerprint {
  uint64_t key;        // A hash of the field that it pairs up by, or 0.
  uint8_t fields[16];  // Short hashes of its fields; 0 for those that are unset.
} pbw_fingerprint;

typedef struct pbw_sequence {
  size_t count;
  const uint64_t* hashes;
  const pbw_fingerprint* fingerprints;  // NULL for scalars, which pair up by position if unequal.
  size_t* partners;                     // The result: an index into the other sequence.
} pbw_sequence;

typedef struct pbw_align_options {
  bool finds_anchors;  // Elements that occur once on each side are worth looking for.
  bool finds_moves;
  bool pairs_only_by_key;  // An element with a key pairs with none that has another.
  bool is_fuzzy;           // Elements whose hashes differ may still be equal.
} pbw_align_options;

// Puts the partners, and its working memory, in `arena`. False if that ran out.
PBW_MUST_USE bool pbw_align(pbw_arena* arena, pbw_sequence sides[2],
                            const pbw_align_options* options);

// Steps through an alignment in the order of its sequences. Start from a zeroed one.
typedef struct pbw_pairing {
  size_t index[2];  // PBW_NO_PARTNER on the side that lacks the element.
  bool is_moved;
  size_t next[2];
} pbw_pairing;

bool pbw_pairing_next(const pbw_sequence sides[2], pbw_pairing* pairing);

#endif
