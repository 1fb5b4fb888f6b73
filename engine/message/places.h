// Where the first fields of a short message lie in its bytes. A program that reads one field tends
// to read others, so a handle's second read finds them all in one scan.
#ifndef ENGINE_MESSAGE_PLACES_H
#define ENGINE_MESSAGE_PLACES_H

#include "engine/view/wire_backend.h"

enum { PBW_PLACE_COUNT = 31, PBW_PLACE_ABSENT = UINT16_MAX, PBW_PLACE_UNCLEAR = UINT16_MAX - 1 };

typedef struct pbw_places {
  uint16_t reads;                     // Up to 2, and then the offsets are defined.
  uint16_t offsets[PBW_PLACE_COUNT];  // Of each singular field's one record, by the field's index.
} pbw_places;

void pbw_places_find(pbw_places* places, const pbw_view* message);

// As pbw_view_get. `places` belongs to this very message.
PBW_MUST_USE PBW_INLINE pbw_status pbw_places_get(pbw_places* places, pbw_reader* reader,
                                                  const pbw_view* message, const pbw_field* field,
                                                  pbw_view* value) {
  if (!pbw_view_has_payload(message) || field->kind >= PBW_KIND_LIST ||
      field->index >= PBW_PLACE_COUNT || field->hint) {
    return pbw_view_get(reader, message, field, value);
  }
  if (places->reads < 2) {
    if (!places->reads++) return pbw_view_get(reader, message, field, value);
    pbw_places_find(places, message);
  }
  uint16_t offset = places->offsets[field->index];
  pbw_record record;
  if (offset == PBW_PLACE_ABSENT) {
    *value = (pbw_view){0};
    return PBW_OK;
  }
  if (offset == PBW_PLACE_UNCLEAR ||
      !pbw_read_record(message->data + offset, message->data + message->size, &record)) {
    return pbw_view_get(reader, message, field, value);
  }
  PBW_TRY(pbw_view_of_record(reader, field, &record, value));
  if (pbw_is_implied(field, value)) *value = (pbw_view){0};
  return PBW_OK;
}

#endif
