// The wire backend's building blocks: walking records, and deciding what each one means. Layers
// above use them only where the stored records are the subject, or on a measured fast path.
#ifndef ENGINE_VIEW_WIRE_BACKEND_H
#define ENGINE_VIEW_WIRE_BACKEND_H

#include "engine/view/accepts.h"
#include "engine/view/prefix.h"
#include "engine/view/view.h"

// The records of a wire view, across its spans.
typedef struct pbw_scan {
  const char* at;
  const char* end;
  const pbw_bytes* more;
  size_t more_count;
} pbw_scan;

PBW_INLINE pbw_scan pbw_scan_of(const pbw_view* view) {
  pbw_scan scan = {NULL, NULL, NULL, 0};
  if (PBW_UNLIKELY(view->backend == PBW_BACKEND_SPANS)) {
    scan.more = view->spans;
    scan.more_count = view->size;
  } else if (view->size) {
    scan.at = view->data;
    scan.end = view->data + view->size;
  }
  return scan;
}

// Whether a record starts at scan->at, after moving on to the next span if need be.
PBW_INLINE bool pbw_scan_has_more(pbw_scan* scan) {
  while (PBW_UNLIKELY(scan->at == scan->end)) {
    if (PBW_LIKELY(!scan->more_count)) return false;
    scan->at = scan->more->data;
    scan->end = scan->at + scan->more->size;
    scan->more++;
    scan->more_count--;
  }
  return true;
}

// For a record that pbw_read_record refused.
PBW_COLD pbw_status pbw_reader_fail_record(pbw_reader* reader, const char* at, const char* end);
PBW_COLD pbw_status pbw_reader_fail_utf8(pbw_reader* reader, const char* data, size_t size);
// For a packed run whose next value, at `at`, cannot be read.
PBW_COLD pbw_status pbw_reader_fail_packed(pbw_reader* reader, const pbw_field* field,
                                           const char* at, const char* end);

PBW_INLINE pbw_status pbw_scan_read(pbw_reader* reader, pbw_scan* scan, pbw_record* record) {
  const char* next = pbw_read_short_record(scan->at, scan->end, record);
  if (PBW_UNLIKELY(!next)) {
    // A copy, so that the caller's record can stay in registers.
    pbw_record any;
    next = pbw_read_any_record(scan->at, scan->end, &any);
    *record = any;
    if (PBW_UNLIKELY(!next)) return pbw_reader_fail_record(reader, scan->at, scan->end);
    if (PBW_UNLIKELY(reader->page_releaser != NULL))
      pbw_release_pages_behind(reader->page_releaser, scan->at);
  }
  scan->at = next;
  return PBW_OK;
}

// Whether the 16 bytes after each record's start may be read, whatever the message holds.
PBW_INLINE bool pbw_may_overread(pbw_bytes readable, const pbw_view* message) {
  return pbw_has_room_for(readable, message->data, message->size + 16);
}

// In such a message: the end of the value at `at`, or NULL if it is a rare one. It may lie past the
// message's end.
PBW_INLINE const char* pbw_skip_usual_value(uint32_t tag, const char* at) {
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_VARINT) {
    // Their lengths vary at random, so a branch for each byte would often be mispredicted.
    uint64_t stops = ~pbw_load64(at) & 0x8080808080808080;
    if (PBW_LIKELY(stops)) return at + ((uint32_t)__builtin_ctzll(stops) >> 3) + 1;
    return at[8] & at[9] & 0x80 ? NULL : at + (at[8] & 0x80 ? 10 : 9);
  }
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_LENGTH) {
    size_t low = (uint8_t)at[0];
    if (PBW_LIKELY(low < 0x80)) return at + 1 + low;
    size_t high = (uint8_t)at[1];
    return high < 0x80 ? at + 2 + (low - 0x80 + (high << 7)) : NULL;
  }
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_FIXED64) return at + 8;
  return PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_FIXED32 ? at + 4 : NULL;
}

// The field that a record belongs to, or NULL if its number or its wire type makes it unknown.
PBW_INLINE const pbw_field* pbw_field_tagged(const pbw_type* type, uint32_t tag) {
  const pbw_field* field = pbw_field_numbered(type, PBW_TAG_NUMBER(tag));
  return PBW_LIKELY(field && (tag == field->tag || tag == field->packed_tag)) ? field : NULL;
}

// Makes a MessageSet item of a known extension the plain record that it stands for, and returns
// that extension. NULL for any other record.
const pbw_field* pbw_unwrap_set_item(const pbw_type* message_set, pbw_record* record);

// As pbw_field_tagged, after unwrapping such an item.
PBW_INLINE const pbw_field* pbw_field_of_record(const pbw_type* type, pbw_record* record) {
  if (PBW_UNLIKELY(type->is_message_set)) {
    pbw_record plain = *record;  // A copy, so that the caller's record can stay in registers.
    const pbw_field* extension = pbw_unwrap_set_item(type, &plain);
    *record = plain;
    if (extension) return extension;
  }
  return pbw_field_tagged(type, record->tag);
}

// The varint that starts a word, without a branch for each byte: their lengths vary at random in
// real data. Returns its size, or 0 if it is longer than the word.
PBW_INLINE size_t pbw_read_varint_word(uint64_t word, uint64_t* value) {
  uint64_t stops = ~word & 0x8080808080808080;
  if (PBW_UNLIKELY(!stops)) return 0;
  word &= (stops ^ (stops - 1)) & 0x7F7F7F7F7F7F7F7F;
  word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
  word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
  *value = (word & 0x000000000FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4;
  return ((uint32_t)__builtin_ctzll(stops) >> 3) + 1;
}

// The next value of a packed run and its end, or NULL if it is malformed.
PBW_INLINE const char* pbw_read_packed(const pbw_field* field, const char* at, const char* end,
                                       uint64_t* bits) {
  switch (PBW_TAG_WIRE_TYPE(field->tag)) {
    case PBW_WIRE_FIXED32:
      *bits = end - at < 4 ? 0 : pbw_load32(at);
      return end - at < 4 ? NULL : at + 4;
    case PBW_WIRE_FIXED64:
      *bits = end - at < 8 ? 0 : pbw_load64(at);
      return end - at < 8 ? NULL : at + 8;
    default:
      return pbw_read_varint(at, end, bits);
  }
}

enum { PBW_HOLDS_KNOWN = 1, PBW_HOLDS_UNKNOWN = 2 };

unsigned pbw_classify_enum_payload(const pbw_field* field, const char* payload, size_t size);

// For a field with checks_enum: which of the two a record holds. A packed run may hold both, or
// neither. What is malformed counts as known, so that reading it reports the fault.
PBW_INLINE unsigned pbw_classify_enum_record(const pbw_field* field, const pbw_record* record) {
  if (PBW_TAG_WIRE_TYPE(record->tag) != PBW_WIRE_VARINT) {
    return pbw_classify_enum_payload(field, record->payload, record->value);
  }
  return pbw_accepts_enum_number(field, record->value) ? PBW_HOLDS_KNOWN : PBW_HOLDS_UNKNOWN;
}

// From the bits on the wire to those of a view.
PBW_INLINE uint64_t pbw_widen(const pbw_field* field, uint64_t bits) {
  switch (field->type) {
    case PBW_TYPE_INT32:
    case PBW_TYPE_SFIXED32:
    case PBW_TYPE_ENUM:
      return (uint64_t)(int64_t)(int32_t)bits;
    case PBW_TYPE_UINT32:
      return (uint32_t)bits;
    case PBW_TYPE_SINT32:
      return (uint64_t)pbw_unzigzag((uint32_t)bits);
    case PBW_TYPE_SINT64:
      return (uint64_t)pbw_unzigzag(bits);
    case PBW_TYPE_BOOL:
      return bits != 0;
    default:
      return bits;
  }
}

// One value of the field, without hints, from a record that is known to be valid.
PBW_INLINE void pbw_view_of_sound_record(const pbw_field* field, bool is_number,
                                         const pbw_record* record, pbw_view* view) {
  uint8_t kind = field->element_kind;
  view->kind = kind;
  view->backend = PBW_BACKEND_WIRE;
  view->flags = 0;
  if (is_number) {
    view->enumeration = field->enumeration;
    view->unsigned_integer = pbw_widen(field, record->value);
    view->size = 0;
    return;
  }
  view->type = field->message;
  view->data = record->payload;
  view->size = record->value;
  if (!field->checks_utf8 && kind == PBW_KIND_STRING) view->flags = PBW_VIEW_UNCHECKED;
}

// The same for any record of the field.
PBW_INLINE pbw_status pbw_view_of_record(pbw_reader* reader, const pbw_field* field,
                                         const pbw_record* record, pbw_view* view) {
  bool is_number = field->element_kind < PBW_KIND_STRING;
  pbw_view_of_sound_record(field, is_number, record, view);
  if (is_number || PBW_LIKELY(pbw_accepts_string(field, record->payload, record->value)))
    return PBW_OK;
  return pbw_reader_fail_utf8(reader, record->payload, record->value);
}

// Whether a singular value counts as not set: a zero in a field without presence. -0.0 is no zero.
PBW_INLINE bool pbw_is_implied(const pbw_field* field, const pbw_view* value) {
  if (field->has_presence) return false;
  return value->kind < PBW_KIND_STRING ? value->unsigned_integer == 0 : value->size == 0;
}

PBW_INLINE void pbw_hint_if_wanted(const pbw_reader* reader, const pbw_field* field,
                                   pbw_view* value) {
  if (PBW_UNLIKELY(field->hint != NULL) && reader->use_hints) pbw_view_apply_hint(field, value);
}

// As pbw_view_get for a singular field on the wire, without hints.
PBW_MUST_USE pbw_status pbw_wire_get(pbw_reader* reader, const pbw_view* message,
                                     const pbw_field* field, pbw_view* value);

// The next value of a wire list or entry of a wire map, as a record. PBW_END after the last.
PBW_MUST_USE pbw_status pbw_cursor_step(pbw_reader* reader, pbw_cursor* cursor, pbw_record* record);

#endif
