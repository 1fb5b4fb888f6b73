// Compares lists of messages, and runs of records, by aligning them.
#include "engine/report/diff/walk.h"

// ---- Lists ----

// What is left of two lists after their equal start.
typedef struct remainder {
  size_t first;
  struct {
    pbw_view* items;
    size_t count;
  } elements[2];
  pbw_sequence sequences[2];
  bool is_unordered;
} remainder;

// An element that is ignored may have been inserted or removed, so it is left for the alignment.
static pbw_status probe_elements(pbw_differ* self, const pbw_place* list, size_t a_index,
                                 const pbw_view* a, size_t b_index, const pbw_view* b,
                                 bool* differ) {
  pbw_place place = {.index = {a_index, b_index}};
  *differ = true;
  return pbw_diff_descend(self, list, &place) ? pbw_diff_probe(self, &place, a, b, differ) : PBW_OK;
}

static pbw_status advance(pbw_reader* reader, pbw_cursor* cursor, pbw_view* element) {
  pbw_status status = pbw_cursor_next(reader, cursor, element);
  if (status != PBW_END) return status;
  element->kind = PBW_KIND_NULL;
  return PBW_OK;
}

// Hashes cannot tell that elements are equal within a tolerance, or stored in different ways, so
// the ends are compared in full. Lists whose order does not count have no such ends.
static PBW_NOINLINE pbw_status read_remainder(pbw_differ* self, const pbw_place* place,
                                              const pbw_view* a, const pbw_view* b,
                                              remainder* rest) {
  pbw_cursor cursors[2];
  pbw_cursor_init(&cursors[0], a);
  pbw_cursor_init(&cursors[1], b);
  pbw_view next[2];
  for (;; rest->first++) {
    for (int side = 0; side < 2; side++)
      PBW_TRY(advance(self->readers[side], &cursors[side], &next[side]));
    bool differ = !next[0].kind || !next[1].kind || rest->is_unordered;
    if (!differ)
      PBW_TRY(probe_elements(self, place, rest->first, &next[0], rest->first, &next[1], &differ));
    if (differ) break;
  }
  if (self->is_quiet && !rest->is_unordered && !pbw_diff_ignores_indexes(self, place))
    return next[0].kind || next[1].kind ? PBW_END : PBW_OK;

  for (int side = 0; side < 2; side++) {
    pbw_reader* reader = self->readers[side];
    if (!next[side].kind) continue;
    size_t count;
    PBW_TRY(pbw_view_count(reader, side ? b : a, &count));
    count -= rest->first;
    pbw_view* items = pbw_arena_alloc(&reader->scratch, count * sizeof *items);
    if (!items) return pbw_reader_fail_memory(reader);
    items[0] = next[side];
    for (size_t i = 1; i < count; i++) PBW_TRY(advance(reader, &cursors[side], &items[i]));
    rest->elements[side].items = items;
    rest->elements[side].count = count;
  }
  while (rest->elements[0].count && rest->elements[1].count && !rest->is_unordered) {
    size_t i = rest->elements[0].count - 1;
    size_t j = rest->elements[1].count - 1;
    bool differ;
    PBW_TRY(probe_elements(self, place, rest->first + i, &rest->elements[0].items[i],
                           rest->first + j, &rest->elements[1].items[j], &differ));
    if (differ) break;
    rest->elements[0].count--;
    rest->elements[1].count--;
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status align_remainder(pbw_differ* self, const pbw_place* list,
                                               remainder* rest) {
  bool has_both = rest->elements[0].count && rest->elements[1].count;
  for (int side = 0; side < 2; side++) {
    pbw_reader* reader = self->readers[side];
    size_t count = rest->elements[side].count;
    uint64_t* hashes = PBW_NEW(&reader->scratch, uint64_t, count);
    pbw_fingerprint* fingerprints = PBW_NEW(&reader->scratch, pbw_fingerprint, count);
    if (!hashes || !fingerprints) return pbw_reader_fail_memory(reader);
    rest->sequences[side] = (pbw_sequence){count, hashes, fingerprints, NULL};
    for (size_t i = 0; i < count && has_both; i++) {
      pbw_place place = {.index = {rest->first + i, rest->first + i}};
      pbw_diff_descend(self, list, &place);
      PBW_TRY(pbw_diff_hash(self, reader, &place, &rest->elements[side].items[i], &hashes[i],
                            &fingerprints[i]));
    }
  }
  pbw_align_options options = {.finds_anchors = true,
                               .finds_moves = true,
                               .pairs_only_by_key = rest->is_unordered,
                               .is_fuzzy = pbw_diff_is_fuzzy(self)};
  return pbw_align(&self->readers[0]->scratch, rest->sequences, &options)
             ? PBW_OK
             : pbw_reader_fail_memory(self->readers[0]);
}

static PBW_NOINLINE pbw_status report_moves(pbw_differ* self, const pbw_place* place,
                                            const remainder* rest) {
  pbw_tally moves = {0};
  for (pbw_pairing pairing = {0}; pbw_pairing_next(rest->sequences, &pairing);) {
    pbw_place element = {.index = {rest->first + pairing.index[0], rest->first + pairing.index[1]}};
    if (!pairing.is_moved || !pbw_diff_descend(self, place, &element)) continue;
    moves.changed++;
    if (moves.sample_count < PBW_SAMPLE_COUNT) {
      memcpy(moves.samples[moves.sample_count++].index, element.index, sizeof element.index);
    }
  }
  if (!moves.changed) return PBW_OK;
  return self->is_quiet ? PBW_END : pbw_report_moves(self, place, &moves);
}

static PBW_NOINLINE pbw_status compare_pairs(pbw_differ* self, const pbw_place* list,
                                             const remainder* rest) {
  pbw_difference_counts counts = {0};
  for (pbw_pairing pairing = {0}; pbw_pairing_next(rest->sequences, &pairing);) {
    pbw_place place = {0};
    for (int side = 0; side < 2; side++) {
      size_t index = pairing.index[side];
      place.index[side] = index == PBW_NO_PARTNER ? index : rest->first + index;
      place.element[side] = index == PBW_NO_PARTNER ? NULL : &rest->elements[side].items[index];
    }
    if (!pbw_diff_descend(self, list, &place)) continue;
    PBW_TRY(pbw_diff_elements(self, &place, place.element[0], place.element[1], &counts));
  }
  return pbw_report_unshown(self, list, &counts);
}

pbw_status pbw_diff_message_lists(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                                  const pbw_view* b) {
  remainder rest = {0};
  const pbw_field* field = a->field;
  rest.is_unordered =
      pbw_differ_use_key(self, field->message ? field->message : field->hint->message);
  PBW_TRY(read_remainder(self, place, a, b, &rest));
  if (!rest.elements[0].count && !rest.elements[1].count) return PBW_OK;
  PBW_TRY(align_remainder(self, place, &rest));
  PBW_TRY(compare_pairs(self, place, &rest));
  return rest.is_unordered ? PBW_OK : report_moves(self, place, &rest);
}

// ---- Records ----

pbw_status pbw_diff_records(pbw_differ* self, const pbw_subject* const records[2],
                            const size_t index[2], bool* differ) {
  pbw_place place = {
      .index = {index[0], index[1]}, .is_record = true, .ignores = self->root_ignores};
  for (int side = 0; side < 2; side++)
    place.element[side] = records[side] ? &records[side]->view : NULL;
  PBW_TRY(pbw_diff_enter(self, records[!records[0]], records[records[1] != NULL]));
  return differ
             ? pbw_diff_probe(self, &place, place.element[0], place.element[1], differ)
             : pbw_diff_elements(self, &place, place.element[0], place.element[1], &self->records);
}

// The indexes count from the start of the runs.
static pbw_status compare_records(pbw_differ* self, const pbw_record_run runs[2],
                                  const size_t in_run[2], bool* differ) {
  const pbw_subject* records[2];
  size_t index[2];
  for (int side = 0; side < 2; side++) {
    bool is_there = in_run[side] != PBW_NO_PARTNER;
    index[side] = is_there ? runs[side].first + in_run[side] : PBW_NO_PARTNER;
    records[side] = is_there ? &runs[side].records[in_run[side]] : NULL;
  }
  return pbw_diff_records(self, records, index, differ);
}

static pbw_status align_records(pbw_differ* self, const pbw_record_run runs[2],
                                pbw_sequence sequences[2]) {
  for (int side = 0; side < 2; side++) {
    size_t count = runs[side].count;
    uint64_t* hashes = PBW_NEW(self->arena, uint64_t, count);
    pbw_fingerprint* fingerprints = PBW_NEW(self->arena, pbw_fingerprint, count);
    if (!hashes || !fingerprints) return pbw_fail_budget(self->error, self->arena->budget);
    sequences[side] = (pbw_sequence){count, hashes, fingerprints, NULL};
    for (size_t i = 0; i < count && runs[!side].count; i++) {
      PBW_TRY(pbw_diff_hash_record(self, &runs[side].records[i], &hashes[i], &fingerprints[i]));
    }
  }
  pbw_align_options options = {.finds_anchors = true, .is_fuzzy = pbw_diff_is_fuzzy(self)};
  return pbw_align(self->arena, sequences, &options)
             ? PBW_OK
             : pbw_fail_budget(self->error, self->arena->budget);
}

static pbw_status compare_aligned(pbw_differ* self, pbw_record_run runs[2],
                                  const pbw_sequence sequences[2]) {
  pbw_pairing pairing = {0};
  while (pbw_pairing_next(sequences, &pairing)) {
    PBW_TRY(compare_records(self, runs, pairing.index, NULL));
    // The partners of the later records may not have been read yet.
    bool is_paired = pairing.index[0] != PBW_NO_PARTNER && pairing.index[1] != PBW_NO_PARTNER;
    bool is_far = false;
    for (int side = 0; side < 2; side++) {
      runs[side].done = pairing.next[side];
      if (runs[side].is_last) continue;
      is_far |= runs[side].done == runs[side].count ||
                (is_paired && runs[side].done * 2 >= runs[side].count);
    }
    if (is_far) break;
  }
  return PBW_OK;
}

pbw_status pbw_differ_skip_equal(pbw_differ* self, pbw_record_run runs[2]) {
  size_t equal = 0;
  for (; equal < PBW_MIN(runs[0].count, runs[1].count); equal++) {
    bool differ;
    PBW_TRY(compare_records(self, runs, (size_t[]){equal, equal}, &differ));
    if (differ) break;
  }
  runs[0].done = runs[1].done = equal;
  return PBW_OK;
}

pbw_status pbw_differ_compare_records(pbw_differ* self, pbw_record_run runs[2]) {
  pbw_mark mark = pbw_arena_mark(self->arena);
  pbw_sequence sequences[2];
  pbw_status status = align_records(self, runs, sequences);
  if (status == PBW_OK) status = compare_aligned(self, runs, sequences);
  pbw_arena_release(self->arena, mark);
  return status;
}
