// Reading one field of a message.
#include "engine/schema/any.h"
#include "engine/view/memo.h"
#include "engine/view/tree_backend.h"
#include "upb/reflection/message.h"

// The member of a oneof that a record sets, or NULL.
PBW_INLINE const pbw_field* member_set_by(const pbw_type* type, const pbw_oneof* oneof,
                                          const pbw_record* record) {
  const pbw_field* field = pbw_field_tagged(type, record->tag);
  if (!field || field->oneof != oneof) return NULL;
  return pbw_accepts_enum_number(field, record->value) ? field : NULL;
}

typedef struct occurrences {
  pbw_record last;
  size_t count;  // Since the oneof last switched.
  size_t scanned;
} occurrences;

// A scan cannot stop early, since the last record wins. With `is_plain` the loop only compares
// tags. If `spans` is given, it receives the payloads of the last `capacity` occurrences.
PBW_INLINE pbw_status find_occurrences(pbw_reader* reader, const pbw_view* message,
                                       const pbw_field* field, bool is_plain, pbw_bytes* spans,
                                       size_t capacity, occurrences* found) {
  *found = (occurrences){0};
  uint32_t tag = field->tag;
  for (pbw_scan scan = pbw_scan_of(message); pbw_scan_has_more(&scan); found->scanned++) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    bool is_in_set = !is_plain && message->type->is_message_set;
    if (is_in_set ? pbw_field_of_record(message->type, &record) == field : record.tag == tag) {
      if (!is_plain && !pbw_accepts_enum_number(field, record.value)) continue;
      if (found->count < capacity) spans[found->count] = (pbw_bytes){record.payload, record.value};
      found->last = record;
      found->count++;
    } else if (!is_plain && field->oneof && member_set_by(message->type, field->oneof, &record)) {
      found->count = 0;
    }
  }
  return PBW_OK;
}

static void remember(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                     const pbw_view* value) {
  pbw_view* note = pbw_memo_add(reader, message, field, sizeof *note);
  if (note) *note = *value;
}

static bool recall(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                   pbw_view* value) {
  const pbw_view* note = pbw_memo_find(reader, message, field);
  if (note) *value = *note;
  return note != NULL;
}

// A message that came in several records is the concatenation of their payloads.
static PBW_NOINLINE pbw_status merge(pbw_reader* reader, pbw_view message, const pbw_field* field,
                                     size_t count, pbw_view* value) {
  if (recall(reader, &message, field, value)) return PBW_OK;
  pbw_bytes* spans = PBW_NEW(&reader->kept, pbw_bytes, count);
  if (!spans) return pbw_reader_fail_memory(reader);
  occurrences found;
  PBW_TRY(find_occurrences(reader, &message, field, false, spans, count, &found));
  *value = (pbw_view){.kind = PBW_KIND_MESSAGE,
                      .backend = PBW_BACKEND_SPANS,
                      .type = field->message,
                      .spans = spans,
                      .size = count};
  remember(reader, &message, field, value);
  return PBW_OK;
}

// What was learnt of a long message that is asked for field after field.
typedef struct census {
  size_t scan_count;   // For one field each.
  occurrences* found;  // For each field. NULL until those scans have cost as much as this one.
} census;

static pbw_status take_census(pbw_reader* reader, const pbw_view* message, census* note) {
  const pbw_type* type = message->type;
  occurrences* found = PBW_NEW(&reader->kept, occurrences, type->field_count);
  occurrences** set_members = PBW_NEW(&reader->kept, occurrences*, type->oneof_count + 1);
  if (!found || !set_members) return pbw_reader_fail_memory(reader);
  for (pbw_scan scan = pbw_scan_of(message); pbw_scan_has_more(&scan);) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    const pbw_field* field = pbw_field_of_record(type, &record);
    if (!field || !pbw_accepts_enum_number(field, record.value)) continue;
    occurrences* own = &found[field->index];
    if (field->oneof) {
      occurrences** member = &set_members[field->oneof->index];
      if (*member && *member != own) (*member)->count = 0;
      *member = own;
    }
    own->last = record;
    own->count++;
  }
  note->found = found;
  return PBW_OK;
}

// After a long scan for one field.
static PBW_NOINLINE pbw_status note_scan(pbw_reader* reader, pbw_view message,
                                         const pbw_field* field, const pbw_view* value,
                                         size_t scanned) {
  enum { kScansBeforeCensus = 8 };
  remember(reader, &message, field, value);
  census* note = pbw_memo_find(reader, &message, message.type->def);
  if (!note) note = pbw_memo_add(reader, &message, message.type->def, sizeof *note);
  // A census of a type with many fields, of which few are set, is large beside its message.
  size_t due = kScansBeforeCensus + message.type->field_count / scanned;
  return note && ++note->scan_count == due ? take_census(reader, &message, note) : PBW_OK;
}

PBW_INLINE pbw_status get(pbw_reader* reader, const pbw_view* shared, const pbw_field* field,
                          bool is_plain, pbw_view* value) {
  const pbw_view message = *shared;  // `value` may be the same object.
  bool is_long = pbw_is_long(&message);
  if (PBW_UNLIKELY(is_long) && recall(reader, shared, field, value)) return PBW_OK;
  const census* note = is_long ? pbw_memo_find(reader, shared, message.type->def) : NULL;
  occurrences found;
  if (PBW_UNLIKELY(note && note->found)) {
    found = note->found[field->index];
  } else {
    PBW_TRY(find_occurrences(reader, &message, field, is_plain, NULL, 0, &found));
  }
  if (PBW_UNLIKELY(found.count > 1) && field->kind == PBW_KIND_MESSAGE) {
    return merge(reader, message, field, found.count, value);
  }
  if (found.count) PBW_TRY(pbw_view_of_record(reader, field, &found.last, value));
  if (!found.count || pbw_is_implied(field, value)) *value = (pbw_view){0};
  bool was_long_scan = PBW_UNLIKELY(is_long) && found.scanned >= PBW_MEMO_MIN_RECORDS;
  return was_long_scan ? note_scan(reader, message, field, value, found.scanned) : PBW_OK;
}

static PBW_NOINLINE pbw_status get_with_rules(pbw_reader* reader, const pbw_view* message,
                                              const pbw_field* field, pbw_view* value) {
  return get(reader, message, field, false, value);
}

static PBW_NOINLINE pbw_status get_plain(pbw_reader* reader, const pbw_view* message,
                                         const pbw_field* field, pbw_view* value) {
  return get(reader, message, field, true, value);
}

static pbw_status get_anywhere(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                               pbw_view* value) {
  bool has_rules = field->oneof || field->is_closed_enum || field->is_extension;
  return (has_rules ? get_with_rules : get_plain)(reader, message, field, value);
}

// The usual case makes no call, and so needs no stack: a small message of short records, which has
// the field at most once, and nothing after it that could switch a oneof.
PBW_INLINE pbw_status wire_get(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                               pbw_view* value) {
  if (PBW_UNLIKELY(pbw_is_long(message) || field->is_closed_enum || field->is_extension)) {
    return get_anywhere(reader, message, field, value);
  }
  const char* end = message->size ? message->data + message->size : message->data;
  const char* found = NULL;
  pbw_record record;
  for (const char *at = message->data, *next; at != end; at = next) {
    if (PBW_UNLIKELY(!(next = pbw_read_short_record(at, end, &record)))) {
      return get_anywhere(reader, message, field, value);
    }
    if (record.tag != field->tag) continue;
    if (PBW_UNLIKELY(found || (field->oneof && next != end))) {
      return get_anywhere(reader, message, field, value);
    }
    found = at;
  }
  if (found) {
    record = (pbw_record){field->tag, (uint8_t)found[1], found + 2};
    PBW_TRY(pbw_view_of_record(reader, field, &record, value));
  }
  if (!found || pbw_is_implied(field, value)) *value = (pbw_view){0};
  return PBW_OK;
}

pbw_status pbw_wire_get(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                        pbw_view* value) {
  return wire_get(reader, message, field, value);
}

static PBW_NOINLINE pbw_status get_and_hint(pbw_reader* reader, const pbw_view* message,
                                            const pbw_field* field, pbw_view* value) {
  if (message->backend == PBW_BACKEND_TREE) {
    pbw_tree_get(message->tree, field, value);
  } else {
    PBW_TRY(pbw_wire_get(reader, message, field, value));
  }
  pbw_hint_if_wanted(reader, field, value);
  return PBW_OK;
}

pbw_status pbw_view_get(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                        pbw_view* value) {
  assert(message->kind == PBW_KIND_MESSAGE && field->parent->def == message->type->def);
  if (PBW_UNLIKELY(message->backend == PBW_BACKEND_TREE))
    return get_and_hint(reader, message, field, value);
  if (field->kind < PBW_KIND_LIST) {
    return PBW_LIKELY(!field->hint) ? wire_get(reader, message, field, value)
                                    : get_and_hint(reader, message, field, value);
  }
  *value = (pbw_view){.kind = field->kind,
                      .backend = message->backend,
                      .field = field,
                      .data = message->data,
                      .size = message->size};
  return PBW_OK;
}

pbw_status pbw_view_which(pbw_reader* reader, const pbw_view* message, const pbw_oneof* oneof,
                          const pbw_field** field) {
  *field = NULL;
  if (message->backend == PBW_BACKEND_TREE) {
    const upb_FieldDef* def =
        message->tree ? upb_Message_WhichOneofByDef(message->tree, oneof->def) : NULL;
    if (def) *field = pbw_field_numbered(message->type, upb_FieldDef_Number(def));
    return PBW_OK;
  }
  // A number, because variants of a type share their oneofs but not their fields.
  uint32_t* note = pbw_is_long(message) ? pbw_memo_find(reader, message, oneof) : NULL;
  if (note) {
    *field = pbw_field_numbered(message->type, *note);
    return PBW_OK;
  }
  size_t scanned = 0;
  for (pbw_scan scan = pbw_scan_of(message); pbw_scan_has_more(&scan); scanned++) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    const pbw_field* member = member_set_by(message->type, oneof, &record);
    if (member) *field = member;
  }
  if (scanned >= PBW_MEMO_MIN_RECORDS && pbw_is_long(message) &&
      (note = pbw_memo_add(reader, message, oneof, sizeof *note)) != NULL) {
    *note = *field ? (*field)->number : 0;
  }
  return PBW_OK;
}

static pbw_status get_bytes(pbw_reader* reader, const pbw_view* any, size_t index,
                            pbw_bytes* bytes) {
  pbw_view value;
  PBW_TRY(pbw_view_get(reader, any, &any->type->fields[index], &value));
  *bytes = value.kind == PBW_KIND_NULL ? pbw_bytes_of("") : pbw_view_bytes(&value);
  return PBW_OK;
}

pbw_status pbw_view_unpack_any(pbw_reader* reader, const pbw_view* any, pbw_view* content,
                               pbw_bytes* type_url) {
  pbw_bytes url;
  pbw_bytes payload;
  PBW_TRY(get_bytes(reader, any, 0, &url));
  PBW_TRY(get_bytes(reader, any, 1, &payload));
  if (type_url) *type_url = url;
  const pbw_type* type;
  PBW_TRY(pbw_any_find_type(any->type, url, &type, reader->error));
  *content = type ? pbw_view_of_wire(type, payload) : (pbw_view){0};
  return PBW_OK;
}
