// Choosing a file's message type from its name and a sample of its content.
#ifndef ENGINE_RECORDS_DETECT_H
#define ENGINE_RECORDS_DETECT_H

#include "engine/records/fit.h"
#include "engine/records/sniff.h"

enum { PBW_SAMPLE_RECORDS = 16 };

typedef struct pbw_sample {
  const pbw_file_name* name;
  pbw_format format;
  pbw_framing framing;
  pbw_bytes records[PBW_SAMPLE_RECORDS];
  size_t count;
} pbw_sample;

typedef struct pbw_candidate {
  const pbw_type* type;  // NULL for none.
  pbw_fit fit;
  int missing;  // Fields that every real message of the type has, and the sample lacks.
  int score;
  bool is_root;
} pbw_candidate;

// The best of the types offered so far. Start from a zeroed one with its sample.
typedef struct pbw_ranking {
  const pbw_sample* sample;
  pbw_candidate best[8];  // In order.
  size_t offered;
  bool has_given_schema;
  pbw_candidate named;  // The best of those whose files are named as this one is.
  pbw_candidate usual;  // The first whose files have this framing and this general ending.
} pbw_ranking;

// NULL unless a hint says that files hold the type.
const pbw_root* pbw_root_of(const pbw_type* type);

pbw_candidate pbw_judge(const pbw_sample* sample, const pbw_type* type);
// Nothing in the sample speaks against the type.
bool pbw_is_flawless(const pbw_candidate* candidate);

// Offers the schema's root types.
void pbw_rank_roots(pbw_ranking* ranking, const pbw_schema* schema);
// For a schema that the user gave. Unless a root of the user's hints is a clear answer, the user's
// own types compete with the built-in roots. Other types that it imports from those come last.
void pbw_rank_schema(pbw_ranking* ranking, const pbw_schema* schema);
// Whether the answer is so plain that more schemas need not be loaded.
bool pbw_ranking_is_clear(const pbw_ranking* ranking);

// Whether any type is worth naming to the user.
bool pbw_ranking_has_candidates(const pbw_ranking* ranking);

// Fails if no type fits, or several do. `warning` is a slot like `error`.
PBW_MUST_USE pbw_status pbw_ranking_choose(const pbw_ranking* ranking, const pbw_type** type,
                                           pbw_error** warning, pbw_error** error);
// Adds a warning if a type fits much better than the one that the user gave.
void pbw_ranking_compare(const pbw_ranking* ranking, const pbw_candidate* given,
                         pbw_error** warning);

#endif
