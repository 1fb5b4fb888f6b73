// What the parts of a comparison share. Of each pair of things, the first is A's and the second
// B's.
//
// A comparison can be quiet: it then writes nothing, and gives PBW_END at the first difference.
#ifndef ENGINE_REPORT_DIFF_WALK_H
#define ENGINE_REPORT_DIFF_WALK_H

#include "engine/base/align.h"
#include "engine/report/common/printer.h"
#include "engine/report/diff/diff.h"
#include "engine/report/diff/ignore.h"
#include "engine/view/unknown.h"

// A step on the way to the values being compared. It lives on the stack.
typedef struct pbw_place {
  const struct pbw_place* parent;  // NULL at a root.
  const pbw_field* field;          // The step is into a field,
  const pbw_view* key;             // or else to a map's key,
  size_t index[2];                 // or else to an element or a record. PBW_NO_PARTNER if lacking.
  const pbw_view* element[2];      // Of a list of messages, for naming it by its key.
  bool is_record;
  uint32_t depth;
  pbw_ignore_state ignores;
} pbw_place;

// The differences of a list or a map, of which only the first are written.
typedef struct pbw_difference_counts {
  uint64_t shown;
  uint64_t changed;
  uint64_t added;
  uint64_t removed;
} pbw_difference_counts;

typedef struct pbw_diff_key {
  const pbw_type* type;  // Or NULL for any.
  pbw_bytes name;
  bool is_usable;  // The schema has a list for it.
  bool was_used;
} pbw_diff_key;

struct pbw_differ {
  const pbw_diff_options* options;
  pbw_arena* arena;
  pbw_error** error;
  pbw_printer printer;
  pbw_diff_key* keys;
  pbw_ignores ignores;
  pbw_ignore_state root_ignores;
  pbw_reader* readers[2];
  const char* paths[2];
  bool trusts_bytes;  // Equal bytes mean equal content: no external data is in two folders.
  bool is_quiet;
  bool has_warned;
  bool has_equal_summaries;  // Which the first line is to say.
  const char* companion;     // The file whose records are compared, unless it is an input. Or NULL.
  uint64_t count;
  pbw_difference_counts records;
  struct pbw_waiting_records* waiting;  // For each side, once records are paired by key.
};

// Fills in the rest of a step below `parent`. False if it is to be ignored.
static inline bool pbw_diff_descend(const pbw_differ* self, const pbw_place* parent,
                                    pbw_place* place) {
  place->parent = parent;
  place->depth = parent->depth + (place->field != NULL);
  if (!self->ignores.count) return true;
  pbw_diff_step edge = {place->field, place->key, place->index[place->index[0] == PBW_NO_PARTNER]};
  return !pbw_ignores_follow(&self->ignores, &parent->ignores, &edge, &place->ignores);
}

// Whether whole elements of the list may be ignored, so that only an alignment tells if it differs.
static inline bool pbw_diff_ignores_indexes(const pbw_differ* self, const pbw_place* list) {
  return pbw_ignores_end_in_index(&self->ignores, &list->ignores);
}

typedef struct pbw_marks {
  pbw_mark of[2];
} pbw_marks;

static inline pbw_marks pbw_diff_mark(const pbw_differ* self) {
  return (pbw_marks){
      {pbw_arena_mark(&self->readers[0]->scratch), pbw_arena_mark(&self->readers[1]->scratch)}};
}

static inline void pbw_diff_release(const pbw_differ* self, const pbw_marks* marks) {
  pbw_arena_release(&self->readers[0]->scratch, marks->of[0]);
  pbw_arena_release(&self->readers[1]->scratch, marks->of[1]);
}

static inline bool pbw_diff_is_fuzzy(const pbw_differ* self) {
  return self->options->tolerance > 0 || self->options->relative_tolerance > 0;
}

// ---- diff.c ----

// Either value may be NULL.
PBW_MUST_USE pbw_status pbw_diff_values(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                                        const pbw_view* b);
// The same, quietly.
PBW_MUST_USE pbw_status pbw_diff_probe(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                                       const pbw_view* b, bool* differ);
// The same for one of many elements: once enough have been shown, it only counts.
PBW_MUST_USE pbw_status pbw_diff_elements(pbw_differ* self, const pbw_place* place,
                                          const pbw_view* a, const pbw_view* b,
                                          pbw_difference_counts* counts);

// Sets the readers and paths.
PBW_MUST_USE pbw_status pbw_diff_enter(pbw_differ* self, const pbw_subject* a,
                                       const pbw_subject* b);

// ---- diff_options.c ----

// Fills in `keys`, `ignores` and `root_ignores`.
PBW_MUST_USE pbw_status pbw_diff_read_options(pbw_differ* self, const pbw_type* type);
// The field that lists of the type pair up by, or NULL. `is_given` if it is not a hint's.
const pbw_field* pbw_diff_key_of(const pbw_differ* self, const pbw_type* type, bool* is_given);

// ---- diff_hash.c ----

// A hash for aligning, which leaves out what is ignored. It may be equal for values that differ,
// and differ for equal ones. `fingerprint` may be NULL.
PBW_MUST_USE pbw_status pbw_diff_hash(const pbw_differ* self, pbw_reader* reader,
                                      const pbw_place* place, const pbw_view* value, uint64_t* hash,
                                      pbw_fingerprint* fingerprint);
PBW_MUST_USE pbw_status pbw_diff_hash_record(const pbw_differ* self, const pbw_subject* record,
                                             uint64_t* hash, pbw_fingerprint* fingerprint);
uint64_t pbw_diff_hash_scalar(const pbw_view* value);

// ---- diff_lists.c ----

PBW_MUST_USE pbw_status pbw_diff_message_lists(pbw_differ* self, const pbw_place* place,
                                               const pbw_view* a, const pbw_view* b);

// Two records and their indexes. One may be NULL, with PBW_NO_PARTNER. With `differ`, quietly.
PBW_MUST_USE pbw_status pbw_diff_records(pbw_differ* self, const pbw_subject* const records[2],
                                         const size_t index[2], bool* differ);

// ---- diff_scalars.c ----

PBW_MUST_USE pbw_status pbw_diff_scalars(pbw_differ* self, const pbw_place* place,
                                         const pbw_view* a, const pbw_view* b);
PBW_MUST_USE pbw_status pbw_diff_scalar_lists(pbw_differ* self, const pbw_place* place,
                                              const pbw_view* a, const pbw_view* b);
PBW_MUST_USE pbw_status pbw_diff_tensors(pbw_differ* self, const pbw_place* place,
                                         pbw_elements tensors[2]);

// ---- diff_report.c ----

#define PBW_SAMPLE_COUNT 3

typedef struct pbw_sample {
  size_t index[2];
  pbw_view values[2][2];  // A side's value, and its imaginary part if it has one.
} pbw_sample;

// Many differences, to be told in one line.
typedef struct pbw_tally {
  uint64_t counts[2];  // Of elements.
  uint64_t changed;
  uint64_t added;
  uint64_t removed;
  uint64_t non_finite;    // Of the changes, those by infinity or NaN.
  double max_difference;  // Of the others. 0 if they are not numbers.
  size_t sample_count;
  pbw_sample samples[PBW_SAMPLE_COUNT];
} pbw_tally;

// Long bytes or strings that differ.
typedef struct pbw_bytes_change {
  size_t offset;   // Of the first difference.
  size_t changed;  // Bytes that differ, or if the sizes do, the longer stretch between equal ends.
} pbw_bytes_change;

// A file that only one folder has, or whose bytes differ.
typedef struct pbw_file_change {
  const char* name;  // From the folder.
  bool exists[2];
  uint64_t sizes[2];
  uint64_t offset;  // Of the first difference.
} pbw_file_change;

// A fact of two summaries.
typedef struct pbw_fact_change {
  pbw_bytes path;
  pbw_bytes values[2];  // As JSON. Empty where it is lacking.
  uint64_t unshown;     // If not 0, it only counts more changes below the path.
} pbw_fact_change;

// Each writes one difference. Either value may be NULL.
PBW_MUST_USE pbw_status pbw_report_values(pbw_differ* self, const pbw_place* place,
                                          const pbw_view* a, const pbw_view* b);
PBW_MUST_USE pbw_status pbw_report_bytes(pbw_differ* self, const pbw_place* place,
                                         const pbw_view* a, const pbw_view* b,
                                         const pbw_bytes_change* change);
// `tensors` is NULL for a list.
PBW_MUST_USE pbw_status pbw_report_tally(pbw_differ* self, const pbw_place* place,
                                         const pbw_tally* tally, const pbw_elements* tensors);
// Tensors whose values cannot be set side by side. `reasons` tells why one is not open, or is NULL.
PBW_MUST_USE pbw_status pbw_report_tensors(pbw_differ* self, const pbw_place* place,
                                           const pbw_elements tensors[2],
                                           pbw_error* const reasons[2]);
// `changed` counts the moves, and the samples have only indexes.
PBW_MUST_USE pbw_status pbw_report_moves(pbw_differ* self, const pbw_place* place,
                                         const pbw_tally* moves);
// Writes nothing if all were shown.
PBW_MUST_USE pbw_status pbw_report_unshown(pbw_differ* self, const pbw_place* place,
                                           const pbw_difference_counts* counts);
PBW_MUST_USE pbw_status pbw_report_fact(pbw_differ* self, const pbw_fact_change* change);
PBW_MUST_USE pbw_status pbw_report_file(pbw_differ* self, const pbw_file_change* change);
PBW_MUST_USE pbw_status pbw_report_unknown(pbw_differ* self, const pbw_place* place,
                                           uint32_t number, const pbw_unknowns runs[2]);

#endif
