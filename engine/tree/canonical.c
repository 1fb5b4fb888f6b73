#include "engine/tree/canonical.h"

#include "engine/view/wire_backend.h"

PBW_INLINE bool is_canonical_varint(const pbw_field* field, uint64_t bits) {
  if (!pbw_accepts_enum_number(field, bits)) return false;
  if (bits <= 1 || field->type == PBW_TYPE_SINT64) return true;
  return field->type == PBW_TYPE_SINT32 ? bits <= UINT32_MAX : pbw_widen(field, bits) == bits;
}

// A varint is padded if it ends in a zero, and overfull if its tenth byte is above 1.
PBW_INLINE bool is_shortest(const char* start, const char* end) {
  return end - start == 1 || (end[-1] && (end - start < PBW_VARINT_MAX || end[-1] == 1));
}

// Any 64 bits will do, so the bytes can be checked without a branch for each value.
static bool is_canonical_wide_run(const char* at, const char* end) {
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

// Moves `*last_key` on to the key of an entry that is itself canonical, if it has both its parts.
PBW_NOINLINE static bool follows(const pbw_field* map, const pbw_record* entry,
                                 pbw_view* last_key) {
  const pbw_field* field = pbw_map_key(map);
  const char* end = entry->payload + entry->value;
  pbw_record record;
  const char* next = entry->value ? pbw_read_record(entry->payload, end, &record) : end;
  if (!next || next == end) return false;
  pbw_view key = {.kind = field->element_kind};
  if (key.kind == PBW_KIND_STRING) {
    key.data = record.payload;
    key.size = record.value;
  } else {
    key.unsigned_integer = pbw_widen(field, record.value);
  }
  bool is_later = last_key->kind == PBW_KIND_NULL || pbw_view_compare_keys(last_key, &key) < 0;
  *last_key = key;
  return is_later;
}

static bool is_canonical(const pbw_type* type, const char* at, const char* end,
                         uint64_t levels_left);

PBW_INLINE bool is_canonical_value(const pbw_field* field, const pbw_record* record,
                                   uint64_t levels_left) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  if (wire_type == PBW_WIRE_VARINT) return is_canonical_varint(field, record->value);
  if (wire_type != PBW_WIRE_LENGTH) return wire_type != PBW_WIRE_GROUP;
  if (PBW_UNLIKELY(record->value > PBW_MAX_WIRE_SIZE)) return false;
  if (field->message) {
    return levels_left && is_canonical(field->message, record->payload,
                                       record->payload + record->value, levels_left - 1);
  }
  if (field->is_packed)
    return record->value && is_canonical_run(field, record->payload, record->value);
  return pbw_accepts_string(field, record->payload, record->value);
}

static bool is_canonical(const pbw_type* type, const char* at, const char* end,
                         uint64_t levels_left) {
  if (PBW_UNLIKELY(type->is_message_set)) return false;
  const pbw_field* field = NULL;
  uint32_t repeated_tag = 0;  // Of the last field, if more of its records may follow.
  uint64_t oneofs_set = 0;
  pbw_view last_key;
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
      if (!record.value && !field->has_presence && !is_repeated && !type->is_map_entry)
        return false;
      if (field->oneof) {
        uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
        if (oneofs_set & bit) return false;
        oneofs_set |= bit;
      }
      repeated_tag = is_repeated && !field->is_packed ? record.tag : 0;
      last_key.kind = PBW_KIND_NULL;
    }
    if (!is_canonical_value(field, &record, levels_left)) return false;
    if (field->kind == PBW_KIND_MAP && !follows(field, &record, &last_key)) return false;
  }
  return true;
}

bool pbw_is_canonical(const pbw_type* type, pbw_bytes bytes, uint64_t max_depth) {
  return !bytes.size || (!type->is_map_entry &&
                         is_canonical(type, bytes.data, bytes.data + bytes.size, max_depth));
}
