#include "engine/view/projection.h"

#include "engine/view/prefix.h"
#include "engine/view/wire_backend.h"

// Two places come before those of the fields. In the second, `last` is set if the scan is of no
// use, and `first` if the message may not be read past its end.
enum { kUnwanted, kMarks, kFirstPlace };
enum { kOneByteTags = 1 << 7, kTwoByteTags = 1 << 14 };

// ---- Tables ----

bool pbw_projection_add(pbw_projection* self, pbw_arena* arena, const pbw_field* field) {
  const pbw_field** added = PBW_PUSH(arena, &self->fields);
  if (added) *added = field;
  return added != NULL;
}

// The members of a oneof share a place, since each replaces the others.
static void assign_place(pbw_projection* self, const pbw_field* field) {
  if (self->place_of_field[field->index]) return;
  const pbw_type* type = self->type;
  uint16_t place = self->place_of_field[field->index] = (uint16_t)self->place_count++;
  for (uint32_t i = 0; field->oneof && i < type->field_count; i++) {
    if (type->fields[i].oneof == field->oneof) self->place_of_field[i] = place;
  }
}

bool pbw_projection_finish(pbw_projection* self, pbw_arena* arena) {
  const pbw_type* type = self->type;
  if (!(self->place_of_field = PBW_NEW(arena, uint16_t, type->field_count + 1))) return false;
  self->place_count = kFirstPlace;
  for (size_t i = 0; i < self->fields.count; i++) assign_place(self, self->fields.items[i]);
  self->tag_limit = kOneByteTags;
  for (uint32_t i = 0; i < type->field_count; i++) {
    uint32_t limit = type->fields[i].tag | 7;
    if (self->place_of_field[i] && limit < kTwoByteTags && limit >= self->tag_limit)
      self->tag_limit = limit + 1;
  }
  if (!(self->place_of_tag = PBW_NEW(arena, uint16_t, self->tag_limit))) return false;
  for (uint32_t tag = 0; tag < self->tag_limit; tag++) {
    const pbw_field* field = pbw_field_tagged(type, tag);
    if (field) self->place_of_tag[tag] = self->place_of_field[field->index];
    if (!PBW_TAG_NUMBER(tag)) self->place_of_tag[tag] = kMarks;
  }
  return true;
}

// ---- Scanning ----

PBW_INLINE void note(pbw_place* place, uint32_t offset) {
  place->first = place->first ? place->first : offset;
  place->last = offset;
}

// Notes a record of any form, and returns its end. After a fault that is the message's end.
static PBW_NOINLINE const char* scan_any(const pbw_projection* self, const char* data,
                                         const char* at, const char* end, pbw_place* places) {
  pbw_record record;
  const char* next = pbw_read_record(at, end, &record);
  const pbw_field* field = next ? pbw_field_tagged(self->type, record.tag) : NULL;
  size_t place = field ? self->place_of_field[field->index] : next ? kUnwanted : kMarks;
  note(&places[place], (uint32_t)(at - data) + 1);
  return next ? next : end;
}

// A message that is being scanned.
typedef struct lane {
  const char* data;
  const char* at;
  const char* end;
  pbw_place* places;
} lane;

PBW_INLINE void scan_record(const pbw_projection* self, const uint16_t* place_of_tag,
                            lane* message) {
  const char *at = message->at, *next;
  uint32_t tag = (uint8_t)at[0];
  size_t place;
  if (PBW_LIKELY(tag < kOneByteTags)) {
    place = place_of_tag[tag];
    next = pbw_skip_usual_value(tag, at + 1);
  } else {
    uint32_t high = (uint8_t)at[1];
    tag += (high - 1) << 7;
    place = tag < self->tag_limit ? place_of_tag[tag] : kUnwanted;
    next = PBW_LIKELY(high < 0x80) ? pbw_skip_usual_value(tag, at + 2) : NULL;
  }
  if (PBW_UNLIKELY(!next)) {
    next = scan_any(self, message->data, at, message->end, message->places);
  } else if (place != kUnwanted) {
    note(&message->places[place], (uint32_t)(at - message->data) + 1);
  }
  message->at = next;
}

PBW_INLINE void scan_rest(const pbw_projection* self, const uint16_t* place_of_tag, lane* message) {
  while (message->at < message->end) scan_record(self, place_of_tag, message);
  if (PBW_UNLIKELY(message->at != message->end)) message->places[kMarks].last = 1;
}

static PBW_NOINLINE void scan_carefully(const pbw_projection* self, const pbw_view* message,
                                        pbw_place* places) {
  if (message->kind != PBW_KIND_MESSAGE || message->type != self->type ||
      message->backend != PBW_BACKEND_WIRE || message->size >= UINT32_MAX) {
    places[kMarks].last = 1;
  } else if (message->size) {
    places[kMarks].first = 1;
    const char *data = message->data, *end = data + message->size;
    for (const char* at = data; at < end;) at = scan_any(self, data, at, end, places);
  }
}

// One with nothing left to scan, unless the message is a usual one.
PBW_INLINE lane open_lane(const pbw_projection* self, const pbw_view* message, pbw_place* places,
                          pbw_bytes readable) {
  if (PBW_LIKELY(message->kind == PBW_KIND_MESSAGE && message->type == self->type &&
                 message->backend == PBW_BACKEND_WIRE && message->size < UINT32_MAX &&
                 pbw_may_overread(readable, message))) {
    return (lane){message->data, message->data, message->data + message->size, places};
  }
  scan_carefully(self, message, places);
  return (lane){.places = places};
}

void pbw_project(const pbw_projected* self, size_t count, pbw_bytes readable) {
  const pbw_projection* projection = self->projection;
  const uint16_t* place_of_tag = projection->place_of_tag;
  size_t place_count = projection->place_count;
  const pbw_view* messages = self->messages;
  pbw_place* places = memset(self->places, 0, count * place_count * sizeof *places);
  // Each record's start waits for the length of the one before it, so two messages go side by side.
  for (; count >= 2; count -= 2, messages += 2, places += 2 * place_count) {
    lane a = open_lane(projection, messages, places, readable);
    lane b = open_lane(projection, messages + 1, places + place_count, readable);
    while (a.at < a.end && b.at < b.end) {
      scan_record(projection, place_of_tag, &a);
      scan_record(projection, place_of_tag, &b);
    }
    scan_rest(projection, place_of_tag, &a);
    scan_rest(projection, place_of_tag, &b);
  }
  if (!count) return;
  lane last = open_lane(projection, messages, places, readable);
  scan_rest(projection, place_of_tag, &last);
}

// ---- Reading ----

// What a field's records look like, so that each loop is compiled for one kind.
typedef enum form { kInt64, kVarint, kFixed, kPayload, kRepeated } form;

// What stays the same for all the messages. It is a copy, which no store can be taken to change.
typedef struct reading {
  pbw_field field;
  size_t tag_size;
  uint32_t tag_mask;
  uint32_t tag_bytes;  // Matches nothing if the records are of a rare form.
} reading;

// The usual record of the field, in a message that may be read past its end. Returns its end, or
// NULL for any other record.
PBW_INLINE const char* read_usual(const reading* self, form how, const char* at,
                                  pbw_record* record) {
  if (PBW_UNLIKELY((pbw_load32(at) & self->tag_mask) != self->tag_bytes)) return NULL;
  at += self->tag_size;
  uint64_t word = pbw_load64(at);
  if (how == kFixed) {
    record->value = PBW_TAG_WIRE_TYPE(self->field.tag) == PBW_WIRE_FIXED32 ? (uint32_t)word : word;
    return at;
  }
  size_t size = 1;
  record->value = (uint8_t)word;
  if (how < kFixed || PBW_UNLIKELY(word & 0x80)) size = pbw_read_varint_word(word, &record->value);
  record->payload = at + size;
  return PBW_LIKELY(size) ? record->payload + (how >= kPayload ? record->value : 0) : NULL;
}

PBW_INLINE bool read_value(const reading* self, form how, bool may_overread,
                           const pbw_record* record, const pbw_view* unset, pbw_view* value) {
  const pbw_field* field = &self->field;
  if (how == kInt64) {
    pbw_view_set_scalar(value, field->element_kind, record->value);
    return true;
  }
  if (how != kPayload) {
    if (PBW_UNLIKELY(!pbw_accepts_enum_number(field, record->value))) return false;
  } else if (field->checks_utf8 &&
             !(may_overread && pbw_is_short_ascii(record->payload, record->value)) &&
             !pbw_accepts_string(field, record->payload, record->value)) {
    return false;
  }
  pbw_view_of_sound_record(field, how != kPayload, record, value);
  if (how == kPayload && PBW_UNLIKELY(!record->value) && !field->has_presence) *value = *unset;
  return true;
}

// For a field that has a place. False if it is left unread.
static PBW_NOINLINE bool read_any(const reading* self, const pbw_view* message, pbw_place place,
                                  const pbw_view* unset, pbw_view* value) {
  const pbw_field* field = &self->field;
  pbw_record record;
  const char* end =
      pbw_read_record(message->data + place.last - 1, message->data + message->size, &record);
  if (field->kind >= PBW_KIND_LIST) {
    *value = *unset;
    value->data = message->data + place.first - 1;
    value->size = (size_t)(end - value->data);
    return true;
  }
  if (place.first != place.last && (field->oneof || field->kind == PBW_KIND_MESSAGE)) return false;
  if (record.tag == field->tag)
    return read_value(self, field->kind < PBW_KIND_STRING ? kVarint : kPayload, false, &record,
                      unset, value);
  *value = *unset;
  return true;
}

PBW_INLINE size_t get_each(const pbw_projected* self, const reading* shared, form how,
                           const uint32_t* numbers, size_t count, const pbw_view* unset,
                           pbw_view* value) {
  const reading own = *shared;
  const pbw_view* messages = self->messages;
  const pbw_place* all_places = self->places;
  size_t place_count = self->projection->place_count;
  size_t own_place = self->projection->place_of_field[own.field.index];
  size_t unread = 0;
  for (size_t i = 0; i < count; i++, value++) {
    size_t number = numbers ? numbers[i] : i;
    const pbw_place* places = all_places + number * place_count;
    pbw_place place = places[own_place], marks = places[kMarks];
    const char* data = messages[number].data;
    if (PBW_LIKELY(!(marks.first | marks.last) && place.last) &&
        (how == kRepeated || PBW_LIKELY(place.first == place.last))) {
      pbw_record record;
      const char* end = read_usual(&own, how, data + place.last - 1, &record);
      if (how == kRepeated && PBW_LIKELY(end)) {
        *value = *unset;
        value->data = data += place.first - 1;
        value->size = (size_t)(end - data);
        continue;
      }
      if (PBW_LIKELY(end) && read_value(&own, how, true, &record, unset, value)) continue;
    }
    if (!marks.last && !place.last) {
      *value = *unset;
    } else if (marks.last || !read_any(shared, &messages[number], place, unset, value)) {
      value->kind = PBW_KIND_UNREAD;
      unread++;
    }
  }
  return unread;
}

size_t pbw_projected_get(const pbw_projected* self, const pbw_field* field, const uint32_t* numbers,
                         size_t count, const pbw_view* unset, pbw_view* values) {
  uint32_t tag = field->packed_tag;
  if (field->kind < PBW_KIND_LIST) tag = field->tag;
  char bytes[PBW_VARINT_MAX] = {0};
  size_t size = (size_t)(pbw_write_varint(bytes, tag) - bytes);
  reading how = {*field, size, size == 1 ? 0xFF : 0xFFFF, pbw_load32(bytes)};
  if (size > 2 || PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP) how.tag_bytes = UINT32_MAX;
  if (field->kind >= PBW_KIND_LIST)
    return get_each(self, &how, kRepeated, numbers, count, unset, values);
  if (field->kind >= PBW_KIND_STRING)
    return get_each(self, &how, kPayload, numbers, count, unset, values);
  if (field->type == PBW_TYPE_INT64 || field->type == PBW_TYPE_UINT64)
    return get_each(self, &how, kInt64, numbers, count, unset, values);
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_VARINT)
    return get_each(self, &how, kVarint, numbers, count, unset, values);
  return get_each(self, &how, kFixed, numbers, count, unset, values);
}
