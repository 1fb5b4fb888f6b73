// On the wire, merging is concatenation, so a message that came in several records is a list of
// spans. Entering a message scans one level. Known fields in order, each once, are the fast path;
// anything else takes the general one, which has these rules:
//
//   Scalar            The last record wins, so a scan cannot stop early. A zero without presence is
//                     unset.
//   Singular message  Its records add up.
//   Oneof             Switching member drops what came before.
//   Closed enum       An undeclared number is an unknown field, also in a packed run or map entry.
//   Wrong wire type   An unknown field.
//   List              Runs, packed or not, which may lie among other fields.
//   Map               The last entry for a key wins.
//   MessageSet        An item reads as the extension that it holds.
#include "engine/view/wire_backend.h"

const pbw_field* pbw_unwrap_set_item(const pbw_type* message_set, pbw_record* record) {
  pbw_record message;
  const pbw_field* field = pbw_field_numbered(message_set, pbw_read_set_item(record, &message));
  if (field) *record = (pbw_record){field->tag, message.value, message.payload};
  return field;
}

pbw_view pbw_view_of_spans(const pbw_type* type, const pbw_bytes* spans, size_t count) {
  if (count < 2) return pbw_view_of_wire(type, count ? spans[0] : pbw_bytes_of(""));
  return (pbw_view){PBW_KIND_MESSAGE, PBW_BACKEND_SPANS, .type = type, .spans = spans,
                    .size = count};
}

static unsigned classify_map_entry(const pbw_field* value, const char* at, const char* end) {
  bool is_declared = true;
  while (at < end) {
    pbw_record record;
    if (!(at = pbw_read_record(at, end, &record))) return PBW_HOLDS_KNOWN;
    if (record.tag == value->tag) is_declared = pbw_accepts_enum_number(value, record.value);
  }
  return is_declared ? PBW_HOLDS_KNOWN : PBW_HOLDS_UNKNOWN;
}

unsigned pbw_classify_enum_payload(const pbw_field* field, const char* payload, size_t size) {
  const char* end = payload + size;
  if (field->kind == PBW_KIND_MAP) return classify_map_entry(pbw_map_value(field), payload, end);
  unsigned holds = 0;
  while (payload < end) {
    uint64_t bits;
    if (!(payload = pbw_read_varint(payload, end, &bits))) return holds | PBW_HOLDS_KNOWN;
    holds |= pbw_accepts_enum_number(field, bits) ? PBW_HOLDS_KNOWN : PBW_HOLDS_UNKNOWN;
  }
  return holds;
}
