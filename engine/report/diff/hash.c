// Hashes of values, as far as they count for a comparison.
#include "engine/report/diff/walk.h"

// Of longer bytes only the ends are hashed: they are read in full when they are compared.
#define HASHED_END 2048

typedef struct hasher {
  const pbw_differ* differ;
  pbw_reader* reader;
} hasher;

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return (hash ^ hash >> 29) * 0xD6E8FEB86659FD93 + 1;
}

uint64_t pbw_diff_hash_scalar(const pbw_view* value) {
  if (value->kind == PBW_KIND_FLOAT) return pbw_load32(&value->single);
  if (value->kind < PBW_KIND_STRING) return value->unsigned_integer;
  if (value->size <= (size_t)2 * HASHED_END) return pbw_hash(value->data, value->size, 0);
  return pbw_hash(value->data + value->size - HASHED_END, HASHED_END,
                  pbw_hash(value->data, HASHED_END, value->size));
}

static pbw_status hash_value(const hasher* self, const pbw_place* place, const pbw_view* value,
                             uint64_t* hash, pbw_fingerprint* fingerprint);

static pbw_status hash_message(const hasher* self, const pbw_place* place, const pbw_view* message,
                               uint64_t* hash, pbw_fingerprint* fingerprint) {
  pbw_reader* reader = self->reader;
  if (place->depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  bool is_given;
  const pbw_field* key =
      fingerprint ? pbw_diff_key_of(self->differ, message->type, &is_given) : NULL;
  for (const pbw_member* member = members.items; members.count--; member++) {
    pbw_place inner = {.field = member->field};
    bool counts = pbw_diff_descend(self->differ, place, &inner);
    // A key that the user gave pairs elements even if it is ignored.
    bool is_key = member->field == key && (counts || is_given);
    if (!counts && !is_key) continue;
    uint64_t part;
    PBW_TRY(hash_value(self, &inner, &member->value, &part, NULL));
    part = mix(member->field->number, part);
    *hash = mix(*hash, part);
    if (!fingerprint) continue;
    if (is_key) fingerprint->key = part | 1;
    uint8_t* slot = &fingerprint->fields[member->field->index % sizeof fingerprint->fields];
    *slot = (uint8_t)(1 + (*slot + (part >> 32)) % 255);
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status hash_list(const hasher* self, const pbw_place* place,
                                         const pbw_view* list, uint64_t* hash) {
  bool is_unordered = false;
  if (list->field->message && self->differ->options->key_count)
    pbw_diff_key_of(self->differ, list->field->message, &is_unordered);
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_view element;
  pbw_status status;
  for (size_t i = 0; (status = pbw_cursor_next(self->reader, &cursor, &element)) == PBW_OK; i++) {
    pbw_place inner = {.index = {i, i}};
    if (!pbw_diff_descend(self->differ, place, &inner)) continue;
    uint64_t part;
    PBW_TRY(hash_value(self, &inner, &element, &part, NULL));
    *hash = is_unordered ? *hash + part : mix(*hash, part);
  }
  return status == PBW_END ? PBW_OK : status;
}

static PBW_NOINLINE pbw_status hash_map(const hasher* self, const pbw_place* place,
                                        const pbw_view* map, uint64_t* hash) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  for (const pbw_entry* entry = entries.items; entries.count--; entry++) {
    pbw_place inner = {.key = &entry->key};
    if (!pbw_diff_descend(self->differ, place, &inner)) continue;
    uint64_t part;
    PBW_TRY(hash_value(self, &inner, &entry->value, &part, NULL));
    *hash = mix(mix(*hash, pbw_diff_hash_scalar(&entry->key)), part);
  }
  return PBW_OK;
}

static pbw_status hash_value(const hasher* self, const pbw_place* place, const pbw_view* value,
                             uint64_t* hash, pbw_fingerprint* fingerprint) {
  pbw_view settled = *value;
  PBW_TRY(pbw_settle_hint(self->reader, &settled));
  if (settled.kind < PBW_KIND_MESSAGE) {
    *hash = pbw_diff_hash_scalar(&settled);
    return PBW_OK;
  }
  *hash = 0;
  pbw_mark mark = pbw_arena_mark(&self->reader->scratch);
  pbw_status status = settled.kind == PBW_KIND_MESSAGE
                          ? hash_message(self, place, value, hash, fingerprint)
                      : settled.kind == PBW_KIND_LIST ? hash_list(self, place, value, hash)
                                                      : hash_map(self, place, value, hash);
  pbw_arena_release(&self->reader->scratch, mark);
  return status;
}

pbw_status pbw_diff_hash(const pbw_differ* self, pbw_reader* reader, const pbw_place* place,
                         const pbw_view* value, uint64_t* hash, pbw_fingerprint* fingerprint) {
  return hash_value(&(hasher){self, reader}, place, value, hash, fingerprint);
}

pbw_status pbw_diff_hash_record(const pbw_differ* self, const pbw_subject* record, uint64_t* hash,
                                pbw_fingerprint* fingerprint) {
  record->reader->use_hints = !self->options->no_hints;
  return pbw_diff_hash(self, record->reader, &(pbw_place){.ignores = self->root_ignores},
                       &record->view, hash, fingerprint);
}
