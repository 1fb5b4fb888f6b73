// An array that is collected only to be counted, added up, grouped or ranked need not be held.
//
// A digest takes the place of the array's first elements: it has just those that can matter, or for
// each group its first element and its aggregates. Only a plan adds to it, and only until the
// machine has appended an element itself. So it always stands for a prefix that raised no error,
// and the machine finishes the job on the digest and the rest, in the order of the input.
#ifndef ENGINE_QUERY_COMPILE_DIGEST_H
#define ENGINE_QUERY_COMPILE_DIGEST_H

#include "engine/base/port.h"

typedef enum pbw_digest_kind {
  PBW_DIGEST_ALL,       // Every element, after the `map`s that follow the array.
  PBW_DIGEST_DISTINCT,  // The first for each key.
  PBW_DIGEST_LOWEST,    // The first `kept` of a stable sort by the key.
  PBW_DIGEST_HIGHEST,   // The last of them.
  PBW_DIGEST_GROUPS,    // An array for each key, or one for all: see pbw_aggregate_index.
} pbw_digest_kind;

typedef enum pbw_aggregate_kind {
  PBW_AGGREGATE_COUNT,
  PBW_AGGREGATE_ADD,
  PBW_AGGREGATE_MIN,
  PBW_AGGREGATE_MAX,
} pbw_aggregate_kind;

// Its slots, from that of the array.
enum { PBW_DIGEST_REST, PBW_DIGEST_DONE, PBW_DIGEST_INDEX, PBW_DIGEST_KEYS, PBW_DIGEST_SLOTS };

enum { PBW_DIGEST_MAX_KEPT = 1024, PBW_DIGEST_MAX_AGGREGATES = 32 };

typedef struct pbw_digest {
  pbw_digest_kind kind;
  uint32_t kept;
  // Code that is planned but never run. From an element of the array it makes the digest's, and
  // leaves arrays of its keys and of the values of each aggregate in slots.
  uint32_t begin;
  uint32_t end;
  uint32_t key;  // Or 0.
  uint32_t aggregate_count;
  struct {
    pbw_aggregate_kind kind;
    uint32_t slot;
  } aggregates[PBW_DIGEST_MAX_AGGREGATES];
} pbw_digest;

// A group has its first element, a null, and for each aggregate whether it had a value and what
// came of those. An element of the rest joins them as an array of one, or without a key as it is,
// since the one group then comes first.
static inline size_t pbw_aggregate_index(uint32_t aggregate) { return 2 + 2 * (size_t)aggregate; }

#endif
