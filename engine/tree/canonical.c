#include "engine/tree/canonical.h"

#include <stdlib.h>

#include "engine/base/plain.h"
#include "engine/view/validate.h"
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
  bool allows_disorder;  // Of a map's entries, which then stay as they are.
  bool has_disorder;
  const char* doubt;  // The innermost record of a message that was not passed.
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

// ---- Packed varints, sixteen bytes at a time and without a branch for each value ----

typedef pbw_signed_lanes lanes;

PBW_INLINE lanes load_lanes(const char* at) {
  lanes loaded;
  memcpy(&loaded, at, sizeof loaded);
  return loaded;
}

// Sets the high bit of each byte at `at` that is padding, or that follows `most` bytes which go on.
// The tenth byte of a varint may, if it is 1.
PBW_INLINE lanes find_doubts(const char* at, int most) {
  lanes here = load_lanes(at), before = load_lanes(at - 1), all_go_on = before;
#pragma GCC unroll 8
  for (int i = 2; i <= most; i++) all_go_on &= load_lanes(at - i);
  if (most == PBW_VARINT_MAX - 1) all_go_on &= here != 1;
  return all_go_on | (before & (here == 0));
}

// True only if every varint is shortest, and has at most `most` bytes or, for 9, at most 64 bits.
// The run is not empty.
PBW_INLINE bool has_plain_varints(const char* at, size_t size, int most) {
  enum { kWidth = sizeof(lanes) };
  // The start has nothing before it to look back at, so it goes through a copy.
  char start[2 * kWidth];
  memset(start, 1, sizeof start);
  memcpy(start + kWidth, at, PBW_MIN(size, (size_t)kWidth));
  lanes doubts = find_doubts(start + kWidth, most);
  if (size >= 2 * (size_t)kWidth) {
    for (size_t i = kWidth; i + kWidth < size; i += kWidth) doubts |= find_doubts(at + i, most);
    doubts |= find_doubts(at + size - kWidth, most);
  } else if (size > kWidth) {
    memset(start, 1, sizeof start);
    memcpy(start, at, size);
    doubts |= find_doubts(start + kWidth, most);
  }
  uint64_t halves[2];
  memcpy(halves, &doubts, sizeof halves);
  return !((halves[0] | halves[1] | (uint8_t)at[size - 1]) & 0x8080808080808080);
}

static bool is_canonical_run(const pbw_field* field, const char* at, size_t size) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  if (wire_type != PBW_WIRE_VARINT) return size % (wire_type == PBW_WIRE_FIXED32 ? 4 : 8) == 0;
  const char* end = at + size;
  enum { kShortRun = 8, kBytesOf28Bits = 4 };
  if (size >= kShortRun && field->type != PBW_TYPE_BOOL && !field->is_closed_enum) {
    bool is_wide = field->type == PBW_TYPE_INT64 || field->type == PBW_TYPE_UINT64 ||
                   field->type == PBW_TYPE_SINT64;
    if (is_wide) return has_plain_varints(at, size, PBW_VARINT_MAX - 1);
    if (has_plain_varints(at, size, kBytesOf28Bits)) return true;
  }
  for (const char* next; at < end; at = next) {
    uint64_t bits;
    next = pbw_read_varint(at, end, &bits);
    if (!next || !is_shortest(at, next) || !is_canonical_varint(field, bits)) return false;
  }
  return true;
}

// ---- Records ----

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
    if (!kept && (self->may_sort || !(is_ordered || self->allows_disorder))) return NULL;
  }
  self->has_disorder |= !is_ordered;
  if (self->allows_disorder) return at;
  size_t count = self->entries.count - first;
  self->entries.count = first;
  pbw_bytes records = {start, (size_t)(at - start)};
  return is_ordered ||
                 reorder(self, self->entries.items + first, count, records, self->moved != moved)
             ? at
             : NULL;
}

// ---- Messages ----

static bool stop_at(checker* self, const char* record) {
  if (!self->doubt) self->doubt = record;
  return false;
}

static bool is_canonical(checker* self, const pbw_type* type, const char* at, const char* end,
                         uint64_t levels_left) {
  if (PBW_UNLIKELY(type->is_message_set)) return stop_at(self, at);
  const pbw_field* field = NULL;
  uint32_t repeated_tag = 0;  // Of the last field, if more of its records may follow.
  uint64_t oneofs_set = 0;
  for (const char* next; at < end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record)) || !is_compact(at, next, &record))
      return stop_at(self, at);
    if (!field || record.tag != repeated_tag) {
      const pbw_field* last = field;
      field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
      if (!field || (last && field <= last) ||
          record.tag != (field->is_packed ? field->packed_tag : field->tag)) {
        return stop_at(self, at);
      }
      bool is_repeated = field->kind >= PBW_KIND_LIST;
      if (!record.value && !field->has_presence && !is_repeated) return stop_at(self, at);
      if (field->oneof) {
        uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
        if (oneofs_set & bit) return stop_at(self, at);
        oneofs_set |= bit;
      }
      repeated_tag = is_repeated && !field->is_packed ? record.tag : 0;
    }
    if (PBW_UNLIKELY(field->kind == PBW_KIND_MAP)) {
      if (!(next = pass_map(self, field, at, end, levels_left))) return stop_at(self, at);
    } else if (!is_canonical_value(self, field, &record, levels_left)) {
      return stop_at(self, at);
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

pbw_form pbw_form_of(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth,
                     const char** doubt) {
  checker self = {.bytes = bytes, .allows_disorder = true};
  bool is_regular = !type->is_map_entry &&
                    is_canonical(&self, type, bytes.data, bytes.data + bytes.size, max_depth);
  *doubt = self.doubt ? self.doubt : bytes.data;
  if (!is_regular) return PBW_FORM_IRREGULAR;
  return self.has_disorder ? PBW_FORM_UNSORTED_MAPS : PBW_FORM_CANONICAL;
}

bool pbw_is_valid_from(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                       const char* doubt) {
  pbw_error** error = reader->error;
  uint64_t max_depth = reader->limits.max_depth;
  reader->error = NULL;
  bool is_valid = true;
  // Each turn goes down to the message that the doubt lies in, and validates what follows that.
  for (; is_valid && type; reader->limits.max_depth--) {
    const char *at = bytes.data, *end = at + bytes.size, *next = NULL;
    pbw_record record = {0};
    while (at < doubt && (next = pbw_read_record(at, end, &record)) && next <= doubt) at = next;
    const pbw_field* field = at < doubt && next ? pbw_field_tagged(type, record.tag) : NULL;
    bool goes_down = field && field->message && field->kind != PBW_KIND_MAP;
    if (goes_down) at = next;
    pbw_findings unused;
    is_valid = pbw_validate(reader, type, (pbw_bytes){at, (size_t)(end - at)}, &unused) == PBW_OK;
    type = goes_down ? field->message : NULL;
    bytes = pbw_record_payload(&record);
  }
  reader->limits.max_depth = max_depth;
  reader->error = error;
  return is_valid;
}
