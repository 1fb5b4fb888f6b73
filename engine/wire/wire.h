// The wire format, one record at a time, with 64-bit lengths and no schema. A record here is a tag
// and its value, as in protobuf's own documents, and not a message of a stream. It points into the
// input, and is only made once its whole extent is known to lie there.
#ifndef ENGINE_WIRE_WIRE_H
#define ENGINE_WIRE_WIRE_H

#include "engine/base/out.h"

typedef enum pbw_wire_type {
  PBW_WIRE_VARINT = 0,
  PBW_WIRE_FIXED64 = 1,
  PBW_WIRE_LENGTH = 2,
  PBW_WIRE_GROUP = 3,
  PBW_WIRE_GROUP_END = 4,
  PBW_WIRE_FIXED32 = 5,
} pbw_wire_type;

#define PBW_VARINT_MAX 10
#define PBW_TAG(number, wire_type) ((uint32_t)(number) << 3 | (uint32_t)(wire_type))
#define PBW_LENGTH_TAG(number) PBW_TAG(number, PBW_WIRE_LENGTH)
#define PBW_TAG_NUMBER(tag) ((tag) >> 3)
#define PBW_TAG_WIRE_TYPE(tag) ((pbw_wire_type)((tag) & 7))

// A tag and its value. A group is one record, from its start tag through its end tag.
typedef struct pbw_record {
  uint32_t tag;
  uint64_t value;       // The bits of a number, or the size of the payload.
  const char* payload;  // Of a length-prefixed record or a group.
} pbw_record;

static inline bool pbw_tag_has_payload(uint32_t tag) {
  return PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_LENGTH || PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP;
}

static inline pbw_bytes pbw_record_payload(const pbw_record* record) {
  return (pbw_bytes){record->payload, (size_t)record->value};
}

// Returns the end of the varint, or NULL if it is cut or longer than ten bytes.
PBW_INLINE const char* pbw_read_varint(const char* at, const char* end, uint64_t* value) {
  if (PBW_LIKELY(at < end && *(const int8_t*)at >= 0)) {
    *value = (uint8_t)*at;
    return at + 1;
  }
  uint64_t bits = 0;
  for (unsigned shift = 0; at < end && shift < 7 * PBW_VARINT_MAX; shift += 7) {
    uint8_t byte = (uint8_t)*at++;
    bits |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) {
      *value = bits;
      return at;
    }
  }
  *value = 0;
  return NULL;
}

const char* pbw_read_any_record(const char* at, const char* end, pbw_record* record);

// Nearly every record is a one-byte tag before a one-byte length or number. Reads such a record and
// returns its end; NULL for any other.
PBW_INLINE const char* pbw_read_short_record(const char* at, const char* end, pbw_record* record) {
  if (PBW_UNLIKELY(end - at < 2)) return NULL;
  uint32_t tag = (uint8_t)at[0];
  ptrdiff_t value = (uint8_t)at[1];
  if (PBW_UNLIKELY((tag & 0x85) || tag < 8 || value >= 0x80)) return NULL;
  record->tag = tag;
  record->value = (uint64_t)value;
  record->payload = at += 2;
  if (!(tag & PBW_WIRE_LENGTH)) return at;
  return PBW_LIKELY(value <= end - at) ? at + value : NULL;
}

// Reads the record at `at`, which is before `end`, and returns its end. NULL if it is malformed:
// pbw_diagnose_record then says how. Groups inside a group are only matched when it is entered.
PBW_INLINE const char* pbw_read_record(const char* at, const char* end, pbw_record* record) {
  const char* next = pbw_read_short_record(at, end, record);
  if (PBW_LIKELY(next != NULL)) return next;
  // A copy, so that the caller's record can stay in registers.
  pbw_record any;
  next = pbw_read_any_record(at, end, &any);
  *record = any;
  return next;
}

// Takes the next record off `rest`. False at its end, or at a malformed record, which stays.
static inline bool pbw_next_record(pbw_bytes* rest, pbw_record* record) {
  if (!rest->size) return false;
  const char* end = rest->data + rest->size;
  const char* next = pbw_read_record(rest->data, end, record);
  if (next) *rest = (pbw_bytes){next, (size_t)(end - next)};
  return next != NULL;
}

bool pbw_is_whole_records(pbw_bytes bytes);

// Singular fields of a message whose schema is not loaded, such as a descriptor: the last record
// with the tag, a varint or else `absent`, and a string or else no data.
int64_t pbw_number_in(pbw_bytes message, uint32_t number, int64_t absent);
pbw_bytes pbw_string_in(pbw_bytes message, uint32_t number);

// For a loop over many records. Each length leads to the next, so every cache miss would stall it,
// and the processor's own prefetching stops at each page.
PBW_INLINE void pbw_prefetch_ahead(const char* at) {
  enum { kDistance = 2048, kCacheLine = 64 };
  __builtin_prefetch(at + kDistance);
  __builtin_prefetch(at + kDistance + kCacheLine);
}

typedef struct pbw_wire_fault {
  const char* at;       // The start of the record at fault, which may be inside a group.
  uint32_t tag;         // 0 if it could not be read.
  bool is_cut;          // More bytes would have been needed.
  uint64_t missing;     // How many, where that is known.
  const char* payload;  // What is left of a cut length-prefixed record or group, else NULL.
  char reason[160];
} pbw_wire_fault;

// Explains why pbw_read_record failed at `at`.
PBW_COLD void pbw_diagnose_record(const char* at, const char* end, pbw_wire_fault* fault);

static inline size_t pbw_varint_size(uint64_t value) {
  return (size_t)(64 - __builtin_clzll(value | 1) + 6) / 7;
}

// Needs PBW_VARINT_MAX bytes of room, and returns the end.
PBW_INLINE char* pbw_write_varint(char* at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (char)(value | 0x80);
  *at++ = (char)value;
  return at;
}

static inline void pbw_out_varint(pbw_out* out, uint64_t value) {
  out->at = pbw_write_varint(pbw_out_reserve(out, PBW_VARINT_MAX), value);
}

static inline uint64_t pbw_zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t pbw_unzigzag(uint64_t bits) {
  return (int64_t)(bits >> 1 ^ (0 - (bits & 1)));
}

// "a final newline" or "zero padding", if that is all there is to the bytes. Else NULL.
const char* pbw_name_filler(pbw_bytes bytes);

// The first malformed one among a message's first records, or NULL.
const char* pbw_find_early_fault(pbw_bytes bytes);

#endif
