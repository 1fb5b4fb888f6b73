// Pairs the records of two streams by a key, however far apart they lie.
//
// A record waits, as a copy of its bytes, until an equal one comes on the other side, and then both
// are forgotten. So memory grows only with the records that differ or are out of step. Those that
// are left at the end are paired as the elements of a list are.
#include <stdlib.h>

#include "engine/report/diff/walk.h"

typedef struct waiting_record {
  struct waiting_record* next;  // In its bucket.
  size_t index;
  uint64_t hash;
  pbw_fingerprint fingerprint;
  size_t size;
  char bytes[];
} waiting_record;

// The waiting records of one side, by the hash of their content.
typedef struct pbw_waiting_records {
  waiting_record** buckets;
  size_t bucket_count;  // 0, or a power of two.
  size_t count;
  pbw_subject model;  // Of all its records, but for their bytes. Its reader is the one below.
  pbw_reader reader;
} waiting_records;

static waiting_record** bucket_of(const waiting_records* side, uint64_t hash) {
  // The address varies between runs, so input cannot be made to crowd one bucket.
  uint64_t mixed = (hash ^ (uintptr_t)side) * 0x9E3779B97F4A7C15;
  return &side->buckets[(mixed ^ mixed >> 32) & (side->bucket_count - 1)];
}

static void insert(waiting_records* side, waiting_record* record) {
  waiting_record** bucket = bucket_of(side, record->hash);
  record->next = *bucket;
  *bucket = record;
}

static bool make_room(waiting_records* side, pbw_budget* budget) {
  if (side->count < side->bucket_count) return true;
  waiting_record** old = side->buckets;
  size_t old_count = side->bucket_count;
  size_t count = PBW_MAX(2 * old_count, (size_t)64);
  void* buckets = pbw_budget_resize(budget, NULL, 0, count * sizeof(waiting_record*));
  if (!buckets) return false;
  side->buckets = (waiting_record**)memset(buckets, 0, count * sizeof(waiting_record*));
  side->bucket_count = count;
  for (size_t i = 0; i < old_count; i++) {
    for (waiting_record *record = old[i], *next; record; record = next) {
      next = record->next;
      insert(side, record);
    }
  }
  pbw_budget_free(budget, (void*)old, old_count * sizeof(waiting_record*));
  return true;
}

static pbw_subject subject_of(waiting_records* side, const waiting_record* record) {
  pbw_reader_reset(&side->reader);
  pbw_subject subject = side->model;
  subject.view = pbw_view_of_wire(subject.view.type, (pbw_bytes){record->bytes, record->size});
  return subject;
}

static pbw_status keep(pbw_differ* self, int side, const pbw_subject* subject,
                       const waiting_record* head) {
  waiting_records* own = &self->waiting[side];
  pbw_budget* budget = self->arena->budget;
  if (!own->model.reader) {
    pbw_reader_init(&own->reader, &subject->reader->limits, budget);
    own->reader.error = self->error;
    own->model = *subject;
    own->model.reader = &own->reader;
  }
  size_t size = subject->view.size;
  waiting_record* record =
      make_room(own, budget) ? pbw_budget_resize(budget, NULL, 0, sizeof *record + size) : NULL;
  if (!record) return pbw_fail_budget(self->error, budget);
  *record = *head;
  record->size = size;
  if (size) memcpy(record->bytes, subject->view.data, size);
  insert(own, record);
  own->count++;
  return PBW_OK;
}

// Forgets an equal record of the other side, or else makes this one wait.
static pbw_status offer(pbw_differ* self, int side, const pbw_subject* subject,
                        const waiting_record* head) {
  waiting_records* other = &self->waiting[!side];
  waiting_record** link = other->count ? bucket_of(other, head->hash) : NULL;
  while (link && *link && (*link)->hash != head->hash) link = &(*link)->next;
  waiting_record* partner = link ? *link : NULL;
  if (!partner) return keep(self, side, subject, head);
  pbw_subject waited = subject_of(other, partner);
  const pbw_subject* pair[2] = {side ? &waited : subject, side ? subject : &waited};
  bool differ;
  PBW_TRY(pbw_diff_records(self, pair, (size_t[]){0, 0}, &differ));
  if (differ) return keep(self, side, subject, head);
  *link = partner->next;
  other->count--;
  pbw_budget_free(self->arena->budget, partner, sizeof *partner + partner->size);
  return PBW_OK;
}

pbw_status pbw_differ_take_by_key(pbw_differ* self, pbw_record_run runs[2]) {
  if (!self->waiting && !(self->waiting = PBW_NEW(self->arena, waiting_records, 2)))
    return pbw_fail_budget(self->error, self->arena->budget);
  const pbw_subject* records[2];
  for (int side = 0; side < 2; side++) {
    runs[side].done = runs[side].count != 0;
    records[side] = runs[side].count ? runs[side].records : NULL;
  }
  bool has_both = records[0] && records[1];
  bool are_copies = has_both && pbw_bytes_equal(pbw_view_bytes(&records[0]->view),
                                                pbw_view_bytes(&records[1]->view));
  bool differ = true;
  if (are_copies) PBW_TRY(pbw_diff_records(self, records, (size_t[]){0, 0}, &differ));
  if (!differ) return PBW_OK;
  waiting_record a = {.index = runs[0].first};
  waiting_record b = {.index = runs[1].first};
  waiting_record* const heads[2] = {&a, &b};
  for (int side = 0; side < 2; side++) {
    if (records[side])
      PBW_TRY(
          pbw_diff_hash_record(self, records[side], &heads[side]->hash, &heads[side]->fingerprint));
  }
  // Records may be equal although their hashes are not, as within a tolerance.
  if (has_both && a.fingerprint.key == b.fingerprint.key)
    PBW_TRY(pbw_diff_records(self, records, (size_t[]){0, 0}, &differ));
  for (int side = 0; side < 2 && differ; side++) {
    if (records[side]) PBW_TRY(offer(self, side, records[side], heads[side]));
  }
  return PBW_OK;
}

// ---- Those that are left ----

static int compare_indexes(const void* left, const void* right) {
  size_t a = (*(const waiting_record* const*)left)->index;
  size_t b = (*(const waiting_record* const*)right)->index;
  return (a > b) - (a < b);
}

// In the order of their stream. NULL if memory ran out.
static const waiting_record** line_up(const waiting_records* side, pbw_arena* arena,
                                      pbw_sequence* sequence) {
  const waiting_record** records = PBW_NEW(arena, const waiting_record*, side->count);
  uint64_t* hashes = PBW_NEW(arena, uint64_t, side->count);
  pbw_fingerprint* fingerprints = PBW_NEW(arena, pbw_fingerprint, side->count);
  if (!records || !hashes || !fingerprints) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < side->bucket_count; i++) {
    for (const waiting_record* record = side->buckets[i]; record; record = record->next)
      records[count++] = record;
  }
  qsort((void*)records, count, sizeof(waiting_record*), compare_indexes);
  for (size_t i = 0; i < count; i++) {
    hashes[i] = records[i]->hash;
    fingerprints[i] = records[i]->fingerprint;
  }
  *sequence = (pbw_sequence){count, hashes, fingerprints, NULL};
  return records;
}

pbw_status pbw_differ_compare_waiting(pbw_differ* self) {
  if (!self->waiting) return PBW_OK;
  pbw_sequence sequences[2];
  const waiting_record** records[2];
  for (int side = 0; side < 2; side++)
    records[side] = line_up(&self->waiting[side], self->arena, &sequences[side]);
  pbw_align_options options = {.finds_anchors = true,
                               .finds_moves = true,
                               .pairs_only_by_key = true,
                               .is_fuzzy = pbw_diff_is_fuzzy(self)};
  if (!records[0] || !records[1] || !pbw_align(self->arena, sequences, &options))
    return pbw_fail_budget(self->error, self->arena->budget);
  for (pbw_pairing pairing = {0}; pbw_pairing_next(sequences, &pairing);) {
    pbw_subject subjects[2];
    const pbw_subject* pair[2] = {NULL, NULL};
    size_t index[2] = {PBW_NO_PARTNER, PBW_NO_PARTNER};
    for (int side = 0; side < 2; side++) {
      if (pairing.index[side] == PBW_NO_PARTNER) continue;
      const waiting_record* record = records[side][pairing.index[side]];
      subjects[side] = subject_of(&self->waiting[side], record);
      pair[side] = &subjects[side];
      index[side] = record->index;
    }
    PBW_TRY(pbw_diff_records(self, pair, index, NULL));
  }
  return PBW_OK;
}

void pbw_differ_free(pbw_differ* self) {
  for (int side = 0; self && self->waiting && side < 2; side++) {
    waiting_records* own = &self->waiting[side];
    for (size_t i = 0; i < own->bucket_count; i++) {
      for (waiting_record *record = own->buckets[i], *next; record; record = next) {
        next = record->next;
        pbw_budget_free(self->arena->budget, record, sizeof *record + record->size);
      }
    }
    pbw_budget_free(self->arena->budget, (void*)own->buckets,
                    own->bucket_count * sizeof(waiting_record*));
    pbw_reader_free(&own->reader);
  }
}
