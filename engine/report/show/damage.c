#include "engine/report/show/damage.h"

#include "engine/view/wire_backend.h"

// How much of a packed run is whole values.
static size_t whole_values(const pbw_field* field, pbw_bytes run) {
  const char* at = run.data;
  uint64_t value;
  for (const char* next; (next = pbw_read_packed(field, at, run.data + run.size, &value));)
    at = next;
  return (size_t)(at - run.data);
}

static bool is_sound_entry(const pbw_type* type, pbw_bytes entry) {
  for (pbw_record record; pbw_next_record(&entry, &record);) {
    const pbw_field* field = pbw_field_tagged(type, record.tag);
    if (field && !pbw_accepts_string(field, record.payload, record.value)) return false;
  }
  return !entry.size;
}

// What is wrong inside a record whose extent is known, or NULL.
static const char* find_fault(const pbw_field* field, const pbw_record* record) {
  if (!field || PBW_TAG_WIRE_TYPE(record->tag) != PBW_WIRE_LENGTH) return NULL;
  pbw_bytes payload = {record->payload, record->value};
  if (record->tag != field->tag) {
    return whole_values(field, payload) < payload.size ? "the packed values end in a broken one"
                                                       : NULL;
  }
  if (field->kind == PBW_KIND_MAP)
    return is_sound_entry(field->message, payload) ? NULL : "the map entry is malformed";
  return pbw_accepts_string(field, payload.data, payload.size) ? NULL
                                                               : "the string is not valid UTF-8";
}

static void find_remains(const pbw_reader* reader, uint32_t tag, pbw_bytes payload,
                         pbw_damage* damage) {
  const pbw_field* field = damage->field;
  if (!field || !payload.size) return;
  const pbw_hint* hint = reader->use_hints ? field->hint : NULL;
  const pbw_type* type = hint && hint->message ? hint->message : field->message;
  if (type) {
    damage->remains = pbw_view_of_wire(type, payload);
  } else if (tag != field->tag) {
    damage->run = (pbw_bytes){payload.data, whole_values(field, payload)};
  } else {
    damage->remains =
        (pbw_view){.kind = hint && hint->is_text ? PBW_KIND_STRING : field->element_kind,
                   .flags = PBW_VIEW_UNCHECKED,
                   .data = payload.data,
                   .size = payload.size};
  }
}

static bool keep(pbw_reader* reader, pbw_spans* sound, const char* start, const char* end) {
  if (start == end) return true;
  pbw_bytes* span = PBW_PUSH(&reader->kept, sound);
  if (span) *span = (pbw_bytes){start, (size_t)(end - start)};
  return span;
}

// The record at `at` does not end inside the span.
static bool describe_break(pbw_reader* reader, const pbw_type* type, const char* at,
                           const char* end, pbw_damage* damage) {
  pbw_wire_fault fault;
  pbw_diagnose_record(at, end, &fault);
  *damage = (pbw_damage){.at = fault.at, .lost = (size_t)(end - at)};
  const pbw_origin* origin = reader->origin;
  if (fault.is_cut && origin && end == origin->bytes.data + origin->bytes.size) {
    *damage =
        (pbw_damage){.at = end, .lost = damage->lost, .is_cut = true, .missing = fault.missing};
  }
  damage->reason = pbw_arena_copy(&reader->scratch, fault.reason, strlen(fault.reason));
  uint64_t tag;
  const char* after_tag = pbw_read_varint(at, end, &tag);
  if (!after_tag || tag > UINT32_MAX) return damage->reason;
  damage->field = pbw_field_tagged(type, (uint32_t)tag);
  const char* payload = PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP ? after_tag : fault.payload;
  pbw_bytes remains = {payload, payload ? (size_t)(end - payload) : 0};
  find_remains(reader, (uint32_t)tag, remains, damage);
  return damage->reason;
}

static bool classify_span(pbw_reader* reader, const pbw_type* type, pbw_bytes span,
                          pbw_spans* sound, pbw_damages* damages) {
  if (!span.size) return true;
  const char* start = span.data;
  const char* end = span.data + span.size;
  for (const char *at = start, *next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    const pbw_field* field = next ? pbw_field_tagged(type, record.tag) : NULL;
    const char* reason = find_fault(field, &record);
    if (next && !reason) continue;
    pbw_damage* damage = PBW_PUSH(&reader->scratch, damages);
    if (!damage || !keep(reader, sound, start, at)) return false;
    if (!next) return describe_break(reader, type, at, end, damage);
    *damage = (pbw_damage){.at = at, .field = field, .reason = reason};
    find_remains(reader, record.tag, (pbw_bytes){record.payload, record.value}, damage);
    start = next;
  }
  // A message that is sound throughout needs no list of spans.
  return (!sound->capacity && !damages->count) || keep(reader, sound, start, end);
}

pbw_status pbw_set_damage_aside(pbw_reader* reader, pbw_view* message, pbw_damages* damages) {
  size_t count = pbw_view_span_count(message);
  pbw_spans sound = {0};
  bool fits = count < 2 || pbw_arena_reserve(&reader->kept, &sound.items, &sound.capacity,
                                             count + 1, sizeof *sound.items);
  for (size_t i = 0; fits && i < count; i++)
    fits = classify_span(reader, message->type, pbw_view_span(message, i), &sound, damages);
  if (!fits) return pbw_reader_fail_memory(reader);
  if (count && damages->count)
    *message = pbw_view_of_spans(message->type, sound.items, sound.count);
  return PBW_OK;
}
