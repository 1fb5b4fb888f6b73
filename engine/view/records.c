#include "engine/view/records.h"

enum {
  kItemTag = PBW_TAG(1, PBW_WIRE_GROUP),
  kItemTypeTag = PBW_TAG(2, PBW_WIRE_VARINT),
  kItemMessageTag = PBW_TAG(3, PBW_WIRE_LENGTH),
};

pbw_record pbw_unwrap_item(const pbw_type* message_set, pbw_record record) {
  if (record.tag != kItemTag) return record;
  // Of repeated parts the first counts, unlike anywhere else in protobuf.
  pbw_record type_id = {0};
  pbw_record message = {0};
  const char* end = record.payload + record.value;
  for (const char* at = record.payload; at < end;) {
    pbw_record part;
    if (!(at = pbw_read_record(at, end, &part))) return record;
    if (part.tag == kItemTypeTag && !type_id.tag) type_id = part;
    if (part.tag == kItemMessageTag && !message.tag) message = part;
  }
  const pbw_field* field = pbw_field_numbered(message_set, (uint32_t)type_id.value);
  if (!field || !message.tag) return record;
  message.tag = field->tag;
  return message;
}

static unsigned sort_map_entry(const pbw_field* value, const char* at, const char* end) {
  bool is_declared = true;
  while (at < end) {
    pbw_record record;
    if (!(at = pbw_read_record(at, end, &record))) return PBW_HOLDS_KNOWN;
    if (record.tag == value->tag) is_declared = pbw_is_declared(value, record.value);
  }
  return is_declared ? PBW_HOLDS_KNOWN : PBW_HOLDS_UNKNOWN;
}

unsigned pbw_sort_enum_payload(const pbw_field* field, const char* payload, size_t size) {
  const char* end = payload + size;
  if (field->kind == PBW_KIND_MAP) return sort_map_entry(pbw_map_value(field), payload, end);
  unsigned holds = 0;
  while (payload < end) {
    uint64_t bits;
    if (!(payload = pbw_read_varint(payload, end, &bits))) return holds | PBW_HOLDS_KNOWN;
    holds |= pbw_is_declared(field, bits) ? PBW_HOLDS_KNOWN : PBW_HOLDS_UNKNOWN;
  }
  return holds;
}
