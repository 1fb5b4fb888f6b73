// Maps. On the wire a map is a list of entries, of which the last for a key counts.
#include "engine/view/map.h"

#include "engine/view/memo.h"
#include "engine/view/wire_backend.h"
#include "upb/message/map.h"

int pbw_view_compare_keys(const pbw_view* a, const pbw_view* b) {
  if (a->kind == PBW_KIND_STRING) return pbw_bytes_compare(pbw_view_bytes(a), pbw_view_bytes(b));
  if (a->kind == PBW_KIND_UINT) {
    return (a->unsigned_integer > b->unsigned_integer) -
           (a->unsigned_integer < b->unsigned_integer);
  }
  return (a->integer > b->integer) - (a->integer < b->integer);
}

// The records of an entry's key and value. A missing one reads as zero, which a map's default is.
typedef struct entry_records {
  pbw_record key;
  pbw_record value;
  size_t value_count;
} entry_records;

PBW_INLINE pbw_status split_entry(pbw_reader* reader, const pbw_field* map, const pbw_record* entry,
                                  entry_records* parts) {
  uint32_t key_tag = pbw_map_key(map)->tag;
  uint32_t value_tag = pbw_map_value(map)->tag;
  *parts = (entry_records){.key.payload = entry->payload, .value.payload = entry->payload};
  for (pbw_scan scan = {entry->payload, entry->payload + entry->value, NULL, 0};
       scan.at != scan.end;) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    if (record.tag == key_tag) {
      parts->key = record;
    } else if (record.tag == value_tag) {
      parts->value = record;
      parts->value_count++;
    }
  }
  return PBW_OK;
}

static pbw_status read_entry(pbw_reader* reader, const pbw_field* map, const pbw_record* record,
                             pbw_entry* entry) {
  entry_records parts;
  PBW_TRY(split_entry(reader, map, record, &parts));
  PBW_TRY(pbw_view_of_record(reader, pbw_map_key(map), &parts.key, &entry->key));
  const pbw_field* value = pbw_map_value(map);
  if (parts.value_count > 1 && value->kind == PBW_KIND_MESSAGE) {
    pbw_view whole = pbw_view_of_wire(map->message, (pbw_bytes){record->payload, record->value});
    return pbw_wire_get(reader, &whole, value, &entry->value);
  }
  return pbw_view_of_record(reader, value, &parts.value, &entry->value);
}

static void apply_hints(const pbw_field* map, const pbw_view* key, pbw_view* value) {
  const pbw_field* field = pbw_map_value(map);
  const pbw_type* variant = map->hint ? pbw_hinted_entry(map->hint, pbw_view_bytes(key)) : NULL;
  if (variant) field = &variant->fields[1];
  if (field->message) value->type = field->message;
  pbw_view_apply_hint(field, value);
}

static void insertion_sort(pbw_entry* items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    pbw_entry moving = items[i];
    size_t at = i;
    for (; at && pbw_view_compare_keys(&items[at - 1].key, &moving.key) > 0; at--) {
      items[at] = items[at - 1];
    }
    items[at] = moving;
  }
}

enum { kLongestInsertionSort = 12 };

// Stable, so that the last entry for a key stays last. `spare` has room for half the items.
static void merge_sort(pbw_entry* items, size_t count, pbw_entry* spare) {
  if (count <= kLongestInsertionSort) {
    insertion_sort(items, count);
    return;
  }
  size_t half = count / 2;
  merge_sort(items, half, spare);
  merge_sort(items + half, count - half, spare);
  memcpy(spare, items, half * sizeof *items);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool take_right =
        right < count && pbw_view_compare_keys(&items[right].key, &spare[left].key) < 0;
    items[to] = take_right ? items[right++] : spare[left++];
  }
}

static bool sort_and_drop_replaced(pbw_arena* arena, pbw_entries* entries) {
  pbw_entry* items = entries->items;
  size_t ordered = 1;
  while (ordered < entries->count &&
         pbw_view_compare_keys(&items[ordered - 1].key, &items[ordered].key) < 0) {
    ordered++;
  }
  if (ordered >= entries->count) return true;

  pbw_mark mark = pbw_arena_mark(arena);
  pbw_entry* spare = pbw_arena_alloc(arena, entries->count / 2 * sizeof *spare);
  if (!spare) return false;
  merge_sort(items, entries->count, spare);
  pbw_arena_release(arena, mark);
  size_t kept = 0;
  for (size_t i = 0; i < entries->count; i++) {
    bool is_replaced =
        i + 1 < entries->count && pbw_view_compare_keys(&items[i].key, &items[i + 1].key) == 0;
    if (!is_replaced) items[kept++] = items[i];
  }
  entries->count = kept;
  return true;
}

static pbw_status collect_from_tree(pbw_reader* reader, pbw_arena* arena, const pbw_view* map,
                                    pbw_entries* entries) {
  if (!map->tree) return PBW_OK;
  if (!(entries->items = PBW_NEW(arena, pbw_entry, upb_Map_Size(map->tree)))) {
    return pbw_reader_fail_memory(reader);
  }
  upb_MessageValue key;
  upb_MessageValue value;
  for (size_t at = kUpb_Map_Begin; upb_Map_Next(map->tree, &key, &value, &at); entries->count++) {
    pbw_view_from_upb(pbw_map_key(map->field), key, &entries->items[entries->count].key);
    pbw_view_from_upb(pbw_map_value(map->field), value, &entries->items[entries->count].value);
  }
  return PBW_OK;
}

static pbw_status collect_from_wire(pbw_reader* reader, pbw_arena* arena, const pbw_view* map,
                                    pbw_entries* entries) {
  PBW_VECTOR(pbw_entry) all = {0};
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, map);
  pbw_record record;
  pbw_status status;
  while ((status = pbw_cursor_step(reader, &cursor, &record)) == PBW_OK) {
    pbw_entry* entry = PBW_PUSH(arena, &all);
    if (!entry) return pbw_reader_fail_memory(reader);
    PBW_TRY(read_entry(reader, map->field, &record, entry));
  }
  *entries = (pbw_entries){all.items, all.count};
  return status == PBW_END ? PBW_OK : status;
}

// Without hints.
static pbw_status collect(pbw_reader* reader, pbw_arena* arena, const pbw_view* map,
                          pbw_entries* entries) {
  *entries = (pbw_entries){0};
  PBW_TRY(map->backend == PBW_BACKEND_TREE ? collect_from_tree(reader, arena, map, entries)
                                           : collect_from_wire(reader, arena, map, entries));
  return sort_and_drop_replaced(arena, entries) ? PBW_OK : pbw_reader_fail_memory(reader);
}

static bool wants_hints(const pbw_reader* reader, const pbw_field* map) {
  return reader->use_hints && (map->hint || pbw_map_value(map)->hint);
}

pbw_status pbw_view_entries(pbw_reader* reader, pbw_arena* arena, const pbw_view* map,
                            pbw_entries* entries) {
  PBW_TRY(collect(reader, arena, map, entries));
  for (size_t i = 0; wants_hints(reader, map->field) && i < entries->count; i++) {
    apply_hints(map->field, &entries->items[i].key, &entries->items[i].value);
  }
  return PBW_OK;
}

// A long map is scanned for the first question, and sorted for the second.
typedef struct map_note {
  bool is_sorted;
  pbw_entries entries;
} map_note;

// The sorted entries, from the second lookup in a long map on; else NULL.
static pbw_status recall(pbw_reader* reader, const pbw_view* map, const pbw_entries** entries) {
  map_note* note = pbw_is_long(map) ? pbw_memo_find(reader, map, map->field) : NULL;
  *entries = note ? &note->entries : NULL;
  if (!note || note->is_sorted) return PBW_OK;
  PBW_TRY(collect(reader, &reader->kept, map, &note->entries));
  note->is_sorted = true;
  return PBW_OK;
}

// A map with few entries can still be costly to find among the other fields of a huge message.
static void note_question(pbw_reader* reader, const pbw_view* map, size_t entry_count) {
  enum { kHugeMessage = 16 << 10 };
  if (pbw_is_long(map) && (entry_count >= PBW_MEMO_MIN_RECORDS || map->size >= kHugeMessage ||
                           map->backend == PBW_BACKEND_SPANS)) {
    pbw_memo_add(reader, map, map->field, sizeof(map_note));
  }
}

pbw_status pbw_map_count(pbw_reader* reader, const pbw_view* map, size_t* count) {
  if (map->backend == PBW_BACKEND_TREE) {
    *count = map->tree ? upb_Map_Size(map->tree) : 0;
    return PBW_OK;
  }
  const pbw_entries* sorted;
  PBW_TRY(recall(reader, map, &sorted));
  if (sorted) {
    *count = sorted->count;
    return PBW_OK;
  }
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_entries entries;
  pbw_status status = collect(reader, &reader->scratch, map, &entries);
  pbw_arena_release(&reader->scratch, mark);
  *count = entries.count;
  note_question(reader, map, entries.count);
  return status;
}

static void search(const pbw_entries* entries, const pbw_view* key, pbw_view* value) {
  for (size_t low = 0, high = entries->count; low < high;) {
    size_t middle = (low + high) / 2;
    int order = pbw_view_compare_keys(&entries->items[middle].key, key);
    if (order == 0) {
      *value = entries->items[middle].value;
      return;
    }
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
}

// A length of one or two bytes, of which there are two. Returns its end, or NULL if it is longer.
PBW_INLINE const char* read_short_length(const char* at, size_t* size) {
  *size = (uint8_t)at[0];
  if (*size < 0x80) return at + 1;
  *size += ((size_t)(uint8_t)at[1] - 1) << 7;
  return (uint8_t)at[1] < 0x80 ? at + 2 : NULL;
}

// Reads an entry as all writers emit a short one: a string key, then a value that has a length.
// Returns its end, or NULL for any other record.
PBW_INLINE const char* read_usual_entry(const char* at, const char* end, uint32_t tag,
                                        pbw_bytes* key, pbw_bytes* value) {
  enum {
    kKeyTag = PBW_TAG(1, PBW_WIRE_LENGTH),
    kValueTag = PBW_TAG(2, PBW_WIRE_LENGTH),
    kLeast = 5
  };
  size_t size;
  if (end - at < 3 || (uint8_t)at[0] != tag || !(at = read_short_length(at + 1, &size)))
    return NULL;
  if (size > (size_t)(end - at) || size < kLeast || at[0] != kKeyTag) return NULL;
  end = at + size;
  *key = (pbw_bytes){at + 2, (uint8_t)at[1]};
  if (key->size >= 0x80 || key->size > size - kLeast || key->data[key->size] != kValueTag)
    return NULL;
  value->data = read_short_length(key->data + key->size + 1, &value->size);
  return value->data && (size_t)(end - value->data) == value->size ? end : NULL;
}

// The common case of scan_for, which is false if the map is not all usual entries.
static bool scan_usual_for(const pbw_view* map, pbw_bytes wanted, pbw_bytes* match, size_t* count) {
  const char* end = map->data + map->size;
  uint32_t tag = map->field->tag;
  size_t entry_count = 0;
  for (const char* at = map->data; at != end; entry_count++) {
    pbw_bytes key;
    pbw_bytes value;
    if (!(at = read_usual_entry(at, end, tag, &key, &value))) return false;
    // Most keys of the same size differ in their last byte, which saves a call.
    if (key.size == wanted.size &&
        (!key.size || key.data[key.size - 1] == wanted.data[key.size - 1]) &&
        pbw_bytes_equal(key, wanted)) {
      *match = value;
    }
  }
  *count = entry_count;
  return true;
}

static pbw_status scan_for(pbw_reader* reader, const pbw_view* map, const pbw_view* key,
                           pbw_view* value) {
  const pbw_field* field = map->field;
  pbw_record match = {0};
  size_t entry_count = 0;
  pbw_bytes usual = {0};
  if (map->backend == PBW_BACKEND_WIRE && map->size && key->kind == PBW_KIND_STRING &&
      field->tag < 0x80 && pbw_map_value(field)->element_kind >= PBW_KIND_STRING &&
      scan_usual_for(map, pbw_view_bytes(key), &usual, &entry_count)) {
    note_question(reader, map, entry_count);
    if (!usual.data) return PBW_OK;
    return pbw_view_of_record(reader, pbw_map_value(field),
                              &(pbw_record){0, usual.size, usual.data}, value);
  }
  for (pbw_scan scan = pbw_scan_of(map); pbw_scan_has_more(&scan);) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    if (record.tag != field->tag) continue;
    entry_count++;
    entry_records parts;
    PBW_TRY(split_entry(reader, field, &record, &parts));
    bool is_equal =
        key->kind == PBW_KIND_STRING
            ? pbw_bytes_equal((pbw_bytes){parts.key.payload, parts.key.value}, pbw_view_bytes(key))
            : pbw_widen(pbw_map_key(field), parts.key.value) == key->unsigned_integer;
    if (is_equal &&
        (!field->checks_enum || pbw_classify_enum_record(field, &record) == PBW_HOLDS_KNOWN)) {
      match = record;
    }
  }
  note_question(reader, map, entry_count);
  if (!match.tag) return PBW_OK;
  pbw_entry entry;
  PBW_TRY(read_entry(reader, field, &match, &entry));
  *value = entry.value;
  return PBW_OK;
}

size_t pbw_view_visit_keys(const pbw_view* map, size_t most,
                           void (*visit)(void* context, pbw_bytes key), void* context) {
  if (map->backend == PBW_BACKEND_TREE) return 0;
  pbw_reader quiet = {0};
  size_t count = 0;
  for (pbw_scan scan = pbw_scan_of(map); count < most && pbw_scan_has_more(&scan);) {
    pbw_record record;
    entry_records parts;
    if (pbw_scan_read(&quiet, &scan, &record) != PBW_OK) break;
    if (record.tag != map->field->tag) continue;
    if (split_entry(&quiet, map->field, &record, &parts) != PBW_OK) break;
    visit(context, (pbw_bytes){parts.key.payload, parts.key.value});
    count++;
  }
  return count;
}

// upb would cut a key that is too wide for the map down to another key.
static bool fits_key(const pbw_field* field, const pbw_view* key) {
  pbw_view narrowed;
  pbw_view_from_upb(field, pbw_view_to_upb(field, key), &narrowed);
  return pbw_view_compare_keys(key, &narrowed) == 0;
}

pbw_status pbw_view_lookup(pbw_reader* reader, const pbw_view* map, const pbw_view* key,
                           pbw_view* value) {
  const pbw_field* field = map->field;
  pbw_view found = {0};
  if (map->backend == PBW_BACKEND_TREE) {
    upb_MessageValue held;
    if (map->tree && fits_key(pbw_map_key(field), key) &&
        upb_Map_Get(map->tree, pbw_view_to_upb(pbw_map_key(field), key), &held)) {
      pbw_view_from_upb(pbw_map_value(field), held, &found);
    }
  } else {
    const pbw_entries* sorted;
    PBW_TRY(recall(reader, map, &sorted));
    if (sorted) {
      search(sorted, key, &found);
    } else {
      PBW_TRY(scan_for(reader, map, key, &found));
    }
  }
  if (found.kind != PBW_KIND_NULL && wants_hints(reader, field)) apply_hints(field, key, &found);
  *value = found;
  return PBW_OK;
}
