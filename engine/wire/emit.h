// How a record is written. Every encoder keeps its own kind of buffer, and fills it with these:
// each writes at `at`, where the caller has made room, and returns the end of what it wrote.
#ifndef ENGINE_WIRE_EMIT_H
#define ENGINE_WIRE_EMIT_H

#include "engine/wire/message_set.h"

// A number with no tag, as in a packed run. Needs PBW_VARINT_MAX bytes of room.
PBW_INLINE char* pbw_write_bits(char* at, uint32_t tag, uint64_t bits) {
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_VARINT) {
    if (bits >> 28) return pbw_write_varint(at, bits);
    // Up to four bytes, without a branch for each.
    size_t size = pbw_varint_size(bits);
    bits = (bits & 0x3FFF) | (bits & 0xFFFC000) << 2;
    bits = (bits & 0x007F007F) | (bits & 0x3F803F80) << 1 | UINT64_C(0x808080) >> (32 - 8 * size);
    memcpy(at, &bits, 4);
    return at + size;
  }
  memcpy(at, &bits, sizeof bits);
  return at + (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_FIXED32 ? 4 : 8);
}

// Puts the length of the bytes from `payload` to `end` in the one byte kept before them. A length
// that needs more moves them up. Returns their new end.
PBW_INLINE char* pbw_write_length_before(char* payload, char* end) {
  size_t size = (size_t)(end - payload);
  size_t extra = 0;
  if (PBW_UNLIKELY(size >= 0x80)) {
    extra = pbw_varint_size(size) - 1;
    memmove(payload + extra, payload, size);
  }
  pbw_write_varint(payload - 1, size);
  return end + extra;
}

// What marks the extent of a payload: a length, a group's two tags, or a MessageSet item.
typedef struct pbw_delimiter {
  uint32_t tag;       // Of the field.
  uint32_t set_item;  // The extension's number if the record is such an item, else 0.
} pbw_delimiter;

#define PBW_OPENING_MAX 8

// What comes before the length, if there is one, and the payload.
PBW_INLINE char* pbw_write_opening(char* at, pbw_delimiter delimiter) {
  if (PBW_LIKELY(!delimiter.set_item)) return pbw_write_varint(at, delimiter.tag);
  *at++ = PBW_SET_ITEM_TAG;
  *at++ = PBW_SET_ITEM_NUMBER_TAG;
  at = pbw_write_varint(at, delimiter.set_item);
  *at++ = PBW_SET_ITEM_MESSAGE_TAG;
  return at;
}

PBW_INLINE bool pbw_has_length(pbw_delimiter delimiter) {
  return PBW_TAG_WIRE_TYPE(delimiter.tag) == PBW_WIRE_LENGTH || delimiter.set_item;
}

// The tag that follows the payload, or 0.
PBW_INLINE uint32_t pbw_closing_tag(pbw_delimiter delimiter) {
  uint32_t tag = delimiter.set_item ? (uint32_t)PBW_SET_ITEM_TAG : delimiter.tag;
  bool is_group = PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP;
  return PBW_UNLIKELY(is_group) ? PBW_TAG(PBW_TAG_NUMBER(tag), PBW_WIRE_GROUP_END) : 0;
}

#endif
