// Compares numbers and strings: one at a time, in lists, and in tensors.
#include <math.h>

#include "engine/report/diff/walk.h"

// Longer strings and bytes are told by where they differ, and longer lists by their elements.
#define LONG_TEXT 100
#define LONG_BYTES 32
#define LONG_LIST 8
#define BATCH_SIZE 256

// ---- Numbers ----

static bool is_real(const pbw_view* value) {
  return value->kind == PBW_KIND_FLOAT || value->kind == PBW_KIND_DOUBLE;
}

static bool is_string(const pbw_view* value) { return value->kind >= PBW_KIND_STRING; }

static double real_of(const pbw_view* value) {
  if (is_real(value)) return value->kind == PBW_KIND_FLOAT ? value->single : value->real;
  return value->kind == PBW_KIND_UINT ? (double)value->unsigned_integer : (double)value->integer;
}

static __int128 integer_of(const pbw_view* value) {
  return value->kind == PBW_KIND_UINT ? (__int128)value->unsigned_integer : value->integer;
}

// How far apart two numbers are: infinitely if just one is NaN.
static inline double distance(const pbw_view* a, const pbw_view* b) {
  if (!is_real(a) && !is_real(b)) return fabs((double)(integer_of(a) - integer_of(b)));
  double x = real_of(a);
  double y = real_of(b);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  return isnan(x) || isnan(y) ? INFINITY : fabs(x - y);
}

// Without a tolerance, the sign of a zero counts.
static inline bool numbers_differ(const pbw_differ* self, const pbw_view* a, const pbw_view* b,
                                  double apart) {
  if (!is_real(a) && !is_real(b)) return apart > 0;
  double x = real_of(a);
  double y = real_of(b);
  if (apart == 0) return x == 0 && !signbit(x) != !signbit(y) && !pbw_diff_is_fuzzy(self);
  return isinf(apart) || apart > self->options->tolerance +
                                     self->options->relative_tolerance * PBW_MAX(fabs(x), fabs(y));
}

// `apart` is 0 for what is not a quantity.
static inline bool scalars_differ(const pbw_differ* self, const pbw_view* a, const pbw_view* b,
                                  double* apart) {
  *apart = 0;
  if (is_string(a)) return !pbw_bytes_equal(pbw_view_bytes(a), pbw_view_bytes(b));
  if (a->kind == PBW_KIND_ENUM || b->kind == PBW_KIND_ENUM ||
      (a->kind == PBW_KIND_BOOL && b->kind == PBW_KIND_BOOL)) {
    return a->integer != b->integer;
  }
  *apart = distance(a, b);
  return numbers_differ(self, a, b, *apart);
}

// ---- One value ----

static pbw_bytes_change measure_change(pbw_bytes a, pbw_bytes b) {
  pbw_bytes_change change = {0};
  size_t common = PBW_MIN(a.size, b.size);
  while (change.offset < common && a.data[change.offset] == b.data[change.offset]) change.offset++;
  if (a.size == b.size) {
    for (size_t i = change.offset; i < common; i++) change.changed += a.data[i] != b.data[i];
    return change;
  }
  size_t tail = 0;
  while (change.offset + tail < common && a.data[a.size - 1 - tail] == b.data[b.size - 1 - tail])
    tail++;
  change.changed = PBW_MAX(a.size, b.size) - change.offset - tail;
  return change;
}

pbw_status pbw_diff_scalars(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                            const pbw_view* b) {
  double apart;
  if (!scalars_differ(self, a, b, &apart)) return PBW_OK;
  bool is_text = a->kind == PBW_KIND_STRING && b->kind == PBW_KIND_STRING;
  bool is_long = is_string(a) && PBW_MAX(a->size, b->size) > (is_text ? LONG_TEXT : LONG_BYTES);
  if (!is_long || self->options->full || self->is_quiet)
    return pbw_report_values(self, place, a, b);
  pbw_bytes_change change = measure_change(pbw_view_bytes(a), pbw_view_bytes(b));
  return pbw_report_bytes(self, place, a, b, &change);
}

// ---- Lists ----

// Counts a difference, and gives the sample to fill in if it is one of the first.
static inline pbw_sample* count_difference(pbw_tally* tally, size_t a_index, size_t b_index,
                                           double apart) {
  ++*(a_index == PBW_NO_PARTNER   ? &tally->added
      : b_index == PBW_NO_PARTNER ? &tally->removed
                                  : &tally->changed);
  tally->non_finite += isinf(apart) != 0;
  if (!isinf(apart)) tally->max_difference = PBW_MAX(tally->max_difference, apart);
  if (tally->sample_count == PBW_SAMPLE_COUNT) return NULL;
  pbw_sample* sample = &tally->samples[tally->sample_count++];
  *sample = (pbw_sample){.index = {a_index, b_index}};
  return sample;
}

typedef struct list_pair {
  const pbw_place* place;
  pbw_cursor cursors[2];
  size_t first;  // The index that the cursors are at, after the equal start.
  pbw_tally tally;
} list_pair;

static pbw_status report_sample(pbw_differ* self, const pbw_place* list, const pbw_sample* sample) {
  pbw_place place = {.parent = list, .index = {sample->index[0], sample->index[1]}};
  return pbw_diff_values(self, &place, sample->values[0][0].kind ? sample->values[0] : NULL,
                         sample->values[1][0].kind ? sample->values[1] : NULL);
}

// Reads the next element of each side that has one at these indexes, which count from `first`.
static pbw_status compare_next(pbw_differ* self, list_pair* lists, const size_t relative[2]) {
  PBW_TRY(pbw_reader_step(self->readers[0]));
  pbw_view values[2];
  size_t index[2];
  for (int side = 0; side < 2; side++) {
    values[side].kind = PBW_KIND_NULL;
    index[side] = relative[side] == PBW_NO_PARTNER ? PBW_NO_PARTNER : lists->first + relative[side];
    if (index[side] != PBW_NO_PARTNER)
      PBW_TRY(pbw_cursor_next(self->readers[side], &lists->cursors[side], &values[side]));
  }
  double apart = 0;
  if (values[0].kind && values[1].kind && !scalars_differ(self, &values[0], &values[1], &apart))
    return PBW_OK;
  if (self->ignores.count &&
      !pbw_diff_descend(self, lists->place, &(pbw_place){.index = {index[0], index[1]}}))
    return PBW_OK;
  if (self->is_quiet) return PBW_END;
  if (self->options->full) lists->tally.sample_count = 0;
  pbw_sample* sample = count_difference(&lists->tally, index[0], index[1], apart);
  if (!sample) return PBW_OK;
  for (int side = 0; side < 2; side++) {
    if (values[side].kind) sample->values[side][0] = values[side];
  }
  return self->options->full ? report_sample(self, lists->place, sample) : PBW_OK;
}

static pbw_status skip_equal_start(pbw_differ* self, list_pair* lists) {
  for (; lists->first < PBW_MIN(lists->tally.counts[0], lists->tally.counts[1]); lists->first++) {
    pbw_cursor ahead[2] = {lists->cursors[0], lists->cursors[1]};
    pbw_view values[2];
    for (int side = 0; side < 2; side++)
      PBW_TRY(pbw_cursor_next(self->readers[side], &ahead[side], &values[side]));
    double apart;
    if (scalars_differ(self, &values[0], &values[1], &apart)) break;
    memcpy(lists->cursors, ahead, sizeof ahead);
  }
  return PBW_OK;
}

static pbw_status compare_aligned(pbw_differ* self, list_pair* lists, bool holds_strings) {
  PBW_TRY(skip_equal_start(self, lists));
  if (lists->first == PBW_MAX(lists->tally.counts[0], lists->tally.counts[1])) return PBW_OK;
  pbw_sequence sequences[2];
  for (int side = 0; side < 2; side++) {
    pbw_reader* reader = self->readers[side];
    size_t count = lists->tally.counts[side] - lists->first;
    uint64_t* hashes = pbw_arena_alloc(&reader->scratch, count * sizeof *hashes);
    if (!hashes) return pbw_reader_fail_memory(reader);
    pbw_cursor cursor = lists->cursors[side];
    for (size_t i = 0; i < count; i++) {
      pbw_view value;
      PBW_TRY(pbw_cursor_next(reader, &cursor, &value));
      hashes[i] = pbw_diff_hash_scalar(&value);
    }
    sequences[side] = (pbw_sequence){count, hashes, NULL, NULL};
  }
  pbw_align_options options = {.finds_anchors = holds_strings,
                               .is_fuzzy = pbw_diff_is_fuzzy(self) && !holds_strings};
  if (!pbw_align(&self->readers[0]->scratch, sequences, &options))
    return pbw_reader_fail_memory(self->readers[0]);
  for (pbw_pairing pairing = {0}; pbw_pairing_next(sequences, &pairing);)
    PBW_TRY(compare_next(self, lists, pairing.index));
  return PBW_OK;
}

pbw_status pbw_diff_scalar_lists(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                                 const pbw_view* b) {
  list_pair lists;
  lists.place = place;
  lists.first = 0;
  pbw_tally* tally = &lists.tally;
  memset(tally, 0, offsetof(pbw_tally, samples));
  for (int side = 0; side < 2; side++) {
    size_t count;
    PBW_TRY(pbw_view_count(self->readers[side], side ? b : a, &count));
    tally->counts[side] = count;
    pbw_cursor_init(&lists.cursors[side], side ? b : a);
  }
  bool is_same_size = tally->counts[0] == tally->counts[1];
  bool stops_early = self->is_quiet && !pbw_diff_ignores_indexes(self, place);
  if (stops_early && !is_same_size) return PBW_END;
  // As many numbers on both sides are coordinates more often than they are a shifted sequence.
  bool holds_strings = a->field->element_kind >= PBW_KIND_STRING;
  if (is_same_size && (!holds_strings || stops_early)) {
    for (size_t i = 0; i < tally->counts[0]; i++)
      PBW_TRY(compare_next(self, &lists, (size_t[]){i, i}));
  } else {
    PBW_TRY(compare_aligned(self, &lists, holds_strings));
  }

  uint64_t total = tally->changed + tally->added + tally->removed;
  if (!total || self->options->full) return PBW_OK;
  if (total > 1 && PBW_MAX(tally->counts[0], tally->counts[1]) <= LONG_LIST)
    return pbw_report_values(self, place, a, b);
  if (total > PBW_SAMPLE_COUNT) return pbw_report_tally(self, place, tally, NULL);
  for (size_t i = 0; i < total; i++) PBW_TRY(report_sample(self, place, &tally->samples[i]));
  return PBW_OK;
}

// ---- Tensors ----

// The C library's would bring in libm, which nothing else needs.
static double hypotenuse(double x, double y) {
  double large = PBW_MAX(x, y);
  if (x == 0 || y == 0 || isinf(large)) return large;
  double ratio = PBW_MIN(x, y) / large;
  double square = 1 + ratio * ratio;
  double root = (1 + square) / 2;
  for (int i = 0; i < 4; i++) root = (root + square / root) / 2;
  return large * root;
}

static inline pbw_status tally_element(pbw_differ* self, pbw_tally* tally, size_t index,
                                       pbw_view values[2][2], unsigned parts) {
  double apart;
  bool differ = scalars_differ(self, &values[0][0], &values[1][0], &apart);
  if (parts == 2) {
    double imaginary;
    differ |= scalars_differ(self, &values[0][1], &values[1][1], &imaginary);
    apart = hypotenuse(apart, imaginary);
  }
  if (!differ) return PBW_OK;
  pbw_sample* sample = count_difference(tally, index, index, apart);
  for (unsigned i = 0; sample && i < 2 * parts; i++)
    sample->values[i & 1][i / 2] = values[i & 1][i / 2];
  return self->is_quiet ? PBW_END : PBW_OK;
}

static pbw_status tally_strings(pbw_differ* self, pbw_elements tensors[2], size_t first, size_t end,
                                pbw_tally* tally) {
  for (size_t i = first; i < end; i++) {
    pbw_view values[2][2];
    for (int side = 0; side < 2; side++) {
      PBW_TRY(pbw_elements_next(&tensors[side], values[side]));
      if (values[side][0].kind == PBW_KIND_MESSAGE)
        values[side][0] = pbw_view_as_bytes(values[side]);
    }
    PBW_TRY(tally_element(self, tally, i, values, 1));
  }
  return PBW_OK;
}

static pbw_status tally_numbers(pbw_differ* self, pbw_elements tensors[2], size_t first, size_t end,
                                pbw_tally* tally) {
  const unsigned parts = tensors[0].head.parts;
  const uint8_t a_kind = tensors[0].head.kind;
  const uint8_t b_kind = tensors[1].head.kind;
  pbw_view values[2][2] = {{{.kind = a_kind}, {.kind = a_kind}},
                           {{.kind = b_kind}, {.kind = b_kind}}};
  uint64_t bits[2][BATCH_SIZE];
  for (size_t count = 0; first < end; first += count / parts) {
    PBW_TRY(pbw_pace_pass(&self->readers[0]->pace, sizeof bits, self->error));
    size_t wanted = PBW_MIN((end - first) * parts, BATCH_SIZE);
    for (int side = 0; side < 2; side++)
      PBW_TRY(pbw_elements_read(&tensors[side], bits[side], wanted, &count));
    if (a_kind == b_kind && memcmp(bits[0], bits[1], count * sizeof bits[0][0]) == 0) continue;
    for (size_t at = 0, index = first; at < count; index++) {
      for (unsigned part = 0; part < parts; part++, at++) {
        values[0][part].unsigned_integer = bits[0][at];
        values[1][part].unsigned_integer = bits[1][at];
      }
      PBW_TRY(tally_element(self, tally, index, values, parts));
    }
  }
  return PBW_OK;
}

pbw_status pbw_diff_tensors(pbw_differ* self, const pbw_place* place, pbw_elements tensors[2]) {
  const pbw_tensor_head* a = &tensors[0].head;
  const pbw_tensor_head* b = &tensors[1].head;
  bool holds_strings = a->kind == PBW_KIND_BYTES;
  if (a->count != b->count || a->parts != b->parts ||
      holds_strings != (b->kind == PBW_KIND_BYTES)) {
    return pbw_report_tensors(self, place, tensors, NULL);
  }
  if (a->element_type == b->element_type && tensors[0].array.data &&
      pbw_bytes_equal(tensors[0].array, tensors[1].array)) {
    return PBW_OK;
  }
  pbw_tally tally = {.counts = {a->count, b->count}};
  // Past what either stores, one element stands for all the rest.
  size_t varied =
      PBW_MIN(PBW_MAX(tensors[0].stored, tensors[1].stored) + PBW_SAMPLE_COUNT, a->count);
  PBW_TRY((holds_strings ? tally_strings : tally_numbers)(self, tensors, 0, varied, &tally));
  if (varied < a->count) {
    pbw_tally before = tally;
    PBW_TRY(
        (holds_strings ? tally_strings : tally_numbers)(self, tensors, varied, varied + 1, &tally));
    tally.changed += (tally.changed - before.changed) * (a->count - varied - 1);
    tally.non_finite += (tally.non_finite - before.non_finite) * (a->count - varied - 1);
  }
  return tally.changed ? pbw_report_tally(self, place, &tally, tensors) : PBW_OK;
}
