#include "engine/wire/wire.h"

#include <inttypes.h>
#include <stdio.h>

enum { kLongestTag = 5 };

PBW_INLINE const char* read_tag(const char* at, const char* end, uint32_t* tag) {
  uint64_t value;
  const char* next = pbw_read_varint(at, end, &value);
  *tag = (uint32_t)value;
  return next && next - at <= kLongestTag && value >= 8 && value <= UINT32_MAX ? next : NULL;
}

// Everything but the inside of a group, whose start and end tags have no value.
PBW_INLINE const char* read_flat(const char* at, const char* end, pbw_record* record) {
  record->value = 0;
  if (!(at = record->payload = read_tag(at, end, &record->tag))) return NULL;
  switch (PBW_TAG_WIRE_TYPE(record->tag)) {
    case PBW_WIRE_LENGTH:
      at = record->payload = pbw_read_varint(at, end, &record->value);
      return at && record->value <= (uint64_t)(end - at) ? at + record->value : NULL;
    case PBW_WIRE_VARINT:
      return pbw_read_varint(at, end, &record->value);
    case PBW_WIRE_FIXED32:
      if (end - at < 4) return NULL;
      record->value = pbw_load32(at);
      return at + 4;
    case PBW_WIRE_FIXED64:
      if (end - at < 8) return NULL;
      record->value = pbw_load64(at);
      return at + 8;
    case PBW_WIRE_GROUP:
    case PBW_WIRE_GROUP_END:
      return at;
  }
  return NULL;
}

// Finds the end tag of the group whose content starts at `at`, by counting, so that depth costs no
// stack. Returns the end of that tag, or NULL; `last` is where it starts, or where reading stopped.
static const char* find_group_end(const char* at, const char* end, const char** last,
                                  uint32_t* tag) {
  for (size_t depth = 1; depth;) {
    pbw_record record;
    *last = at;
    if (!(at = read_flat(at, end, &record))) return NULL;
    *tag = record.tag;
    depth += PBW_TAG_WIRE_TYPE(*tag) == PBW_WIRE_GROUP;
    depth -= PBW_TAG_WIRE_TYPE(*tag) == PBW_WIRE_GROUP_END;
  }
  return at;
}

static PBW_NOINLINE const char* read_group(const char* end, pbw_record* record) {
  const char* last;
  uint32_t end_tag;
  const char* next = find_group_end(record->payload, end, &last, &end_tag);
  record->value = (uint64_t)(last - record->payload);
  return next && PBW_TAG_NUMBER(end_tag) == PBW_TAG_NUMBER(record->tag) ? next : NULL;
}

static PBW_NOINLINE const char* read_rare_record(const char* at, const char* end,
                                                 pbw_record* record) {
  at = read_flat(at, end, record);
  if (PBW_UNLIKELY(!at || PBW_TAG_WIRE_TYPE(record->tag) == PBW_WIRE_GROUP_END)) return NULL;
  return PBW_UNLIKELY(PBW_TAG_WIRE_TYPE(record->tag) == PBW_WIRE_GROUP) ? read_group(end, record)
                                                                        : at;
}

const char* pbw_read_any_record(const char* at, const char* end, pbw_record* record) {
  // The next most common after pbw_read_record's own case: a length of two bytes.
  uint32_t start = end - at >= 4 ? pbw_load32(at) : 0;
  if ((start & 0x808087) != (0x8000 | PBW_WIRE_LENGTH) || (start & 0xFF) < 8) {
    return read_rare_record(at, end, record);
  }
  *record = (pbw_record){start & 0xFF, (start >> 8 & 0x7F) | (start >> 9 & 0x3F80), at + 3};
  return record->value <= (uint64_t)(end - at - 3) ? at + 3 + record->value : NULL;
}

bool pbw_is_whole_records(pbw_bytes bytes) {
  for (pbw_record record; pbw_next_record(&bytes, &record);) continue;
  return !bytes.size;
}

static bool find_last_record(pbw_bytes message, uint32_t tag, pbw_record* record) {
  *record = (pbw_record){0};
  for (pbw_record each; pbw_next_record(&message, &each);) {
    if (each.tag == tag) *record = each;
  }
  return record->tag != 0;
}

int64_t pbw_number_in(pbw_bytes message, uint32_t number, int64_t absent) {
  pbw_record record;
  bool is_set = find_last_record(message, PBW_TAG(number, PBW_WIRE_VARINT), &record);
  return is_set ? (int64_t)record.value : absent;
}

pbw_bytes pbw_string_in(pbw_bytes message, uint32_t number) {
  pbw_record record;
  find_last_record(message, PBW_LENGTH_TAG(number), &record);
  return pbw_record_payload(&record);
}

#define EXPLAIN(fault, ...) snprintf((fault)->reason, sizeof(fault)->reason, __VA_ARGS__)

static void diagnose_tag(const char* at, const char* end, pbw_wire_fault* fault) {
  uint64_t value;
  const char* next = pbw_read_varint(at, end, &value);
  fault->tag = 0;
  fault->is_cut = !next && end - at < kLongestTag;
  if (fault->is_cut) {
    EXPLAIN(fault, "the message ends inside a tag");
  } else if (next && value < 8) {
    EXPLAIN(fault, "a tag has field number 0, which no message can have");
  } else {
    EXPLAIN(fault, "a tag is longer than 32 bits");
  }
}

static void diagnose_number(const char* at, const char* end, const char* what,
                            pbw_wire_fault* fault) {
  uint32_t number = PBW_TAG_NUMBER(fault->tag);
  fault->is_cut = end - at < PBW_VARINT_MAX;
  if (fault->is_cut) {
    EXPLAIN(fault, "the message ends inside the %s of field %" PRIu32, what, number);
  } else {
    EXPLAIN(fault, "the %s of field %" PRIu32 " is a varint of more than 10 bytes", what, number);
  }
}

static void diagnose_size(uint64_t needed, const char* at, const char* end, pbw_wire_fault* fault) {
  fault->is_cut = true;
  fault->missing = needed - (uint64_t)(end - at);
  EXPLAIN(fault, "field %" PRIu32 " needs %" PRIu64 " byte%s, but its message has only %td left",
          PBW_TAG_NUMBER(fault->tag), needed, needed == 1 ? "" : "s", end - at);
}

static void diagnose_group(const char* at, const char* end, pbw_wire_fault* fault) {
  const char* last;
  uint32_t end_tag;
  uint32_t number = PBW_TAG_NUMBER(fault->tag);
  if (find_group_end(at, end, &last, &end_tag)) {
    fault->at = last;
    EXPLAIN(fault, "group %" PRIu32 " is closed as group %" PRIu32, number,
            PBW_TAG_NUMBER(end_tag));
  } else if (last == end) {
    fault->is_cut = true;
    fault->payload = at;
    EXPLAIN(fault, "the message ends before group %" PRIu32 " is closed", number);
  } else {
    // Not a group tag, since those never fail: this goes one level deep.
    pbw_diagnose_record(last, end, fault);
  }
}

void pbw_diagnose_record(const char* at, const char* end, pbw_wire_fault* fault) {
  *fault = (pbw_wire_fault){.at = at};
  const char* value = read_tag(at, end, &fault->tag);
  if (!value) {
    diagnose_tag(at, end, fault);
    return;
  }
  uint64_t size;
  switch (PBW_TAG_WIRE_TYPE(fault->tag)) {
    case PBW_WIRE_VARINT:
      diagnose_number(value, end, "value", fault);
      break;
    case PBW_WIRE_LENGTH:
      if ((fault->payload = pbw_read_varint(value, end, &size)) != NULL) {
        diagnose_size(size, fault->payload, end, fault);
      } else {
        diagnose_number(value, end, "length", fault);
      }
      break;
    case PBW_WIRE_FIXED32:
      diagnose_size(4, value, end, fault);
      break;
    case PBW_WIRE_FIXED64:
      diagnose_size(8, value, end, fault);
      break;
    case PBW_WIRE_GROUP:
      diagnose_group(value, end, fault);
      break;
    case PBW_WIRE_GROUP_END:
      EXPLAIN(fault, "group %" PRIu32 " is closed but was not opened", PBW_TAG_NUMBER(fault->tag));
      break;
    default:
      EXPLAIN(fault, "field %" PRIu32 " has wire type %" PRIu32 ", which does not exist",
              PBW_TAG_NUMBER(fault->tag), fault->tag & 7);
      fault->tag = 0;
  }
}

const char* pbw_name_filler(pbw_bytes bytes) {
  if (pbw_bytes_equal(bytes, pbw_bytes_of("\n")) || pbw_bytes_equal(bytes, pbw_bytes_of("\r\n")))
    return "a final newline";
  size_t zeros = 0;
  while (zeros < bytes.size && !bytes.data[zeros]) zeros++;
  return zeros && zeros == bytes.size ? "zero padding" : NULL;
}

const char* pbw_find_early_fault(pbw_bytes bytes) {
  pbw_record record;
  for (int count = 0; count < 64; count++) {
    if (!pbw_next_record(&bytes, &record)) return bytes.size ? bytes.data : NULL;
  }
  return NULL;
}
