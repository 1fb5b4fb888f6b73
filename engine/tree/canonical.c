#include "engine/tree/canonical.h"

#include <stdlib.h>

#include "engine/view/wire_backend.h"

// An entry of a map.
typedef struct entry {
  uint64_t rank;  // Orders keys as a number; strings only by their first eight bytes.
  pbw_bytes key;  // Empty unless it is a string.
  pbw_bytes record;
} entry;

typedef struct checker {
  pbw_bytes bytes;
  bool may_sort;
  pbw_arena* arena;
  PBW_VECTOR(entry) entries;  // Of the maps that are open, outermost first.
  PBW_VECTOR(char) spare;
  char* copy;      // Made at the first map that is out of order. Sorting moves nothing else.
  uint64_t moved;  // Bytes so far.
} checker;

PBW_INLINE bool is_canonical_varint(const pbw_field* field, uint64_t bits) {
  if (!pbw_accepts_enum_number(field, bits)) return false;
  if (bits <= 1 || field->type == PBW_TYPE_SINT64) return true;
  return field->type == PBW_TYPE_SINT32 ? bits <= UINT32_MAX : pbw_widen(field, bits) == bits;
}

// A varint is padded if it ends in a zero, and overfull if its tenth byte is above 1.
PBW_INLINE bool is_shortest(const char* start, const char* end) {
  return end - start == 1 || (end[-1] && (end - start < PBW_VARINT_MAX || end[-1] == 1));
}

// True only if no varint of the run is padded or longer than nine bytes. It has eight bytes or
// more.
static bool has_only_short_varints(const char* at, const char* end) {
  const uint64_t kHigh = 0x8080808080808080;
  uint64_t doubts = (uint8_t)end[-1] & 0x80;
  // Words overlap by a byte, and nine bytes that go on have five in one word.
  for (;; at += 7) {
    uint64_t word = pbw_load64(end - at < 8 ? end - 8 : at), goes_on = word & kHigh;
    uint64_t is_zero = ~(((word & ~kHigh) + ~kHigh) | word), twice = goes_on & goes_on >> 8;
    doubts |= (is_zero & goes_on << 8) | (twice & twice >> 16 & goes_on >> 32);
    if (end - at <= 8) return !doubts;
  }
}

// Any 64 bits will do, so the bytes can be checked without a branch for each value.
static bool is_canonical_wide_run(const char* at, const char* end) {
  if (end - at >= 8 && has_only_short_varints(at, end)) return true;
  unsigned length = 0;  // Of the varint so far.
  bool is_faulty = false;
  for (; at < end; at++) {
    uint8_t byte = (uint8_t)*at;
    is_faulty |= ((length != 0) & (byte == 0)) | ((length == PBW_VARINT_MAX - 1) & (byte != 1));
    length = (length + 1) & (0U - (byte >> 7));
  }
  return !is_faulty && !length;
}

static bool is_canonical_run(const pbw_field* field, const char* at, size_t size) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  if (wire_type != PBW_WIRE_VARINT) return size % (wire_type == PBW_WIRE_FIXED32 ? 4 : 8) == 0;
  const char* end = at + size;
  if (field->type == PBW_TYPE_INT64 || field->type == PBW_TYPE_UINT64) {
    return is_canonical_wide_run(at, end);
  }
  for (const char* next; at < end; at = next) {
    uint64_t bits;
    next = pbw_read_varint(at, end, &bits);
    if (!next || !is_shortest(at, next) || !is_canonical_varint(field, bits)) return false;
  }
  return true;
}

// Whether the tag, and the varint that follows it, have no padding.
PBW_INLINE bool is_compact(const char* at, const char* next, const pbw_record* record) {
  if (PBW_LIKELY(!((at[0] | at[1]) & 0x80))) return true;
  const char* value = at + pbw_varint_size(record->tag);
  if (value[-1] & 0x80) return false;
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  if (wire_type == PBW_WIRE_LENGTH) return is_shortest(value, record->payload);
  return wire_type != PBW_WIRE_VARINT || is_shortest(value, next);
}

static bool is_canonical(checker* self, const pbw_type* type, const char* at, const char* end,
                         uint64_t levels_left);

PBW_INLINE bool is_canonical_value(checker* self, const pbw_field* field, const pbw_record* record,
                                   uint64_t levels_left) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  if (wire_type == PBW_WIRE_VARINT) return is_canonical_varint(field, record->value);
  if (wire_type != PBW_WIRE_LENGTH) return wire_type != PBW_WIRE_GROUP;
  if (PBW_UNLIKELY(record->value > PBW_MAX_WIRE_SIZE)) return false;
  if (field->message) {
    return levels_left && is_canonical(self, field->message, record->payload,
                                       record->payload + record->value, levels_left - 1);
  }
  if (field->is_packed)
    return record->value && is_canonical_run(field, record->payload, record->value);
  return pbw_accepts_string(field, record->payload, record->value);
}

// ---- Maps ----

// Returns the end of an entry's key or value, or NULL.
PBW_INLINE const char* pass_part(checker* self, const pbw_field* field, const char* at,
                                 const char* end, uint64_t levels_left, pbw_record* record) {
  const char* next = at < end ? pbw_read_record(at, end, record) : NULL;
  bool is_sound = next && record->tag == field->tag && is_compact(at, next, record) &&
                  is_canonical_value(self, field, record, levels_left);
  return is_sound ? next : NULL;
}

PBW_INLINE int compare_entries(const void* left, const void* right) {
  const entry *a = left, *b = right;
  if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
  return pbw_bytes_compare(a->key, b->key);
}

// False unless the entry is a key and then a value.
PBW_INLINE bool read_entry(checker* self, const pbw_field* map, const char* at, const char* end,
                           uint64_t levels_left, entry* found) {
  const pbw_field* field = pbw_map_key(map);
  pbw_record record, value;
  if (!(at = pass_part(self, field, at, end, levels_left, &record)) ||
      pass_part(self, pbw_map_value(map), at, end, levels_left, &value) != end) {
    return false;
  }
  if (field->element_kind != PBW_KIND_STRING) {
    found->key = (pbw_bytes){0};
    found->rank = pbw_widen(field, record.value) ^ (uint64_t)(field->kind == PBW_KIND_INT) << 63;
    return true;
  }
  found->key = pbw_record_payload(&record);
  uint64_t start = 0;
  if (end - record.payload >= 8) {
    start = pbw_load64(record.payload);
    if (record.value < 8) start &= (UINT64_C(1) << 8 * record.value) - 1;
  } else {
    for (size_t i = record.value; i--;) start = start << 8 | (uint8_t)record.payload[i];
  }
  found->rank = __builtin_bswap64(start);
  return true;
}

static void sort_entries(entry* entries, size_t count) {
  enum { kLongestInsertionSort = 32 };
  if (count > kLongestInsertionSort) {
    qsort(entries, count, sizeof *entries, compare_entries);
    return;
  }
  for (size_t i = 1; i < count; i++) {
    entry moving = entries[i];
    size_t at = i;
    for (; at && compare_entries(&entries[at - 1], &moving) > 0; at--)
      entries[at] = entries[at - 1];
    entries[at] = moving;
  }
}

// Writes the entries, which are all of `records`, in order over their place in the copy. They come
// from there too if a map inside one was sorted.
static bool reorder(checker* self, entry* entries, size_t count, pbw_bytes records,
                    bool has_changed_inside) {
  enum { kMostMoves = 8 };  // Of each byte, which moves once for each map that it is in.
  if ((self->moved += records.size) / kMostMoves > self->bytes.size) return false;
  if (!self->copy &&
      !(self->copy = pbw_arena_copy(self->arena, self->bytes.data, self->bytes.size)))
    return false;
  char* to = self->copy + (records.data - self->bytes.data);
  const char* source = records.data;
  if (has_changed_inside) {
    if (!pbw_arena_reserve(self->arena, &self->spare.items, &self->spare.capacity, records.size, 1))
      return false;
    source = memcpy(self->spare.items, to, records.size);
  }
  sort_entries(entries, count);
  for (const entry* each = entries; each < entries + count; each++) {
    if (each > entries && compare_entries(each - 1, each) == 0) return false;
    to = mempcpy(to, source + (each->record.data - records.data), each->record.size);
  }
  return true;
}

// Returns the end of the entries that start at `start`, or NULL.
PBW_NOINLINE static const char* pass_map(checker* self, const pbw_field* map, const char* start,
                                         const char* end, uint64_t levels_left) {
  size_t first = self->entries.count;
  uint64_t moved = self->moved;
  bool is_ordered = true;
  entry last = {0};
  const char* at = start;
  for (const char* next; at < end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record))) return NULL;
    if (record.tag != map->tag) break;
    entry found = {.record = {at, (size_t)(next - at)}};
    if (!levels_left || !is_compact(at, next, &record) || record.value > PBW_MAX_WIRE_SIZE ||
        !read_entry(self, map, record.payload, next, levels_left - 1, &found)) {
      return NULL;
    }
    is_ordered &= at == start || compare_entries(&last, &found) < 0;
    last = found;
    entry* kept = self->may_sort ? PBW_PUSH(self->arena, &self->entries) : NULL;
    if (kept) *kept = found;
    if (!kept && (self->may_sort || !is_ordered)) return NULL;
  }
  size_t count = self->entries.count - first;
  self->entries.count = first;
  pbw_bytes records = {start, (size_t)(at - start)};
  return is_ordered ||
                 reorder(self, self->entries.items + first, count, records, self->moved != moved)
             ? at
             : NULL;
}

// ---- Messages ----

static bool is_canonical(checker* self, const pbw_type* type, const char* at, const char* end,
                         uint64_t levels_left) {
  if (PBW_UNLIKELY(type->is_message_set)) return false;
  const pbw_field* field = NULL;
  uint32_t repeated_tag = 0;  // Of the last field, if more of its records may follow.
  uint64_t oneofs_set = 0;
  for (const char* next; at < end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record)) || !is_compact(at, next, &record)) return false;
    if (!field || record.tag != repeated_tag) {
      const pbw_field* last = field;
      field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
      if (!field || (last && field <= last) ||
          record.tag != (field->is_packed ? field->packed_tag : field->tag)) {
        return false;
      }
      bool is_repeated = field->kind >= PBW_KIND_LIST;
      if (!record.value && !field->has_presence && !is_repeated) return false;
      if (field->oneof) {
        uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
        if (oneofs_set & bit) return false;
        oneofs_set |= bit;
      }
      repeated_tag = is_repeated && !field->is_packed ? record.tag : 0;
    }
    if (PBW_UNLIKELY(field->kind == PBW_KIND_MAP)) {
      if (!(next = pass_map(self, field, at, end, levels_left))) return false;
    } else if (!is_canonical_value(self, field, &record, levels_left)) {
      return false;
    }
  }
  return true;
}

pbw_bytes pbw_as_canonical(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth,
                           size_t most_copied, pbw_arena* arena) {
  if (!bytes.size) return pbw_bytes_of("");
  checker self = {.bytes = bytes, .may_sort = bytes.size <= most_copied, .arena = arena};
  if (type->is_map_entry ||
      !is_canonical(&self, type, bytes.data, bytes.data + bytes.size, max_depth)) {
    return (pbw_bytes){0};
  }
  return (pbw_bytes){self.copy ? self.copy : bytes.data, bytes.size};
}
