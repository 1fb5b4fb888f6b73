#include "engine/message/places.h"

// False if any of protobuf's rules on repeated, rival or undeclared values comes into play.
static bool find_plain(pbw_places* places, const pbw_view* message) {
  const pbw_type* type = message->type;
  if (message->size >= PBW_PLACE_UNCLEAR || type->is_message_set) return false;
  uint64_t oneofs_set = 0;
  const char* end = message->data + message->size;
  for (const char *at = message->data, *next; at != end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record))) return false;
    const pbw_field* field = pbw_field_tagged(type, record.tag);
    if (!field || field->kind >= PBW_KIND_LIST) continue;
    if (!pbw_accepts_enum_number(field, record.value)) return false;
    if (field->oneof) {
      uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
      if (oneofs_set & bit) return false;
      oneofs_set |= bit;
    }
    if (field->index >= PBW_PLACE_COUNT) continue;
    if (places->offsets[field->index] != PBW_PLACE_ABSENT) return false;
    places->offsets[field->index] = (uint16_t)(at - message->data);
  }
  return true;
}

static void fill(pbw_places* places, uint16_t offset) {
  for (size_t i = 0; i < PBW_PLACE_COUNT; i++) places->offsets[i] = offset;
}

void pbw_places_find(pbw_places* places, const pbw_view* message) {
  fill(places, PBW_PLACE_ABSENT);
  if (!find_plain(places, message)) fill(places, PBW_PLACE_UNCLEAR);
}
