#include "engine/message/overrides.h"

#include "engine/message/handle.h"
#include "engine/message/value.h"
#include "engine/view/wire_backend.h"
#include "upb/reflection/message.h"

// Every read of a field goes through them, and each keeps its string.
enum { kMostOverrides = 32 };

typedef struct step {
  const pbw_field* field;
  pbw_view key;
} step;

// In the reader's `kept` arena, since strings that were read last as long as the document.
struct pbw_override {
  pbw_override* next;
  const char* message;  // Where its payload starts, which tells it from any other.
  const pbw_field* field;
  pbw_bytes record;  // Empty for a zero without presence.
  pbw_view value;
  size_t depth;
  step path[];  // From the root to the message.
};

// ---- Making one ----

static bool keep_record(pbw_arena* arena, pbw_override* override) {
  const pbw_field* field = override->field;
  pbw_view* value = &override->value;
  char* start = pbw_arena_alloc(arena, (size_t)2 * PBW_VARINT_MAX + value->size);
  if (!start) return false;
  char* at = pbw_write_varint(start, field->tag);
  if (value->kind < PBW_KIND_STRING) {
    at = pbw_write_bits(at, field->tag, pbw_wire_bits(field, pbw_view_bits(value)));
  } else {
    at = pbw_write_varint(at, value->size);
    value->data = memcpy(at, value->data, value->size);
    at += value->size;
  }
  override->record = (pbw_bytes){start, pbw_is_implied(field, value) ? 0 : (size_t)(at - start)};
  return true;
}

static bool keep_path(pbw_arena* arena, const pbw_message* message, pbw_override* override) {
  for (; message->parent; message = message->parent) {
    if (!message->field) continue;
    step* own = &override->path[message->depth - 1];
    *own = (step){message->field, message->key};
    if (own->key.kind != PBW_KIND_STRING) continue;
    if (!(own->key.data = pbw_arena_copy(arena, own->key.data, own->key.size))) return false;
  }
  return true;
}

static bool comes_before(const pbw_override* a, const pbw_override* b) {
  return a->message != b->message ? a->message < b->message : a->field->number < b->field->number;
}

static void insert(pbw_overrides* overrides, pbw_override* override) {
  pbw_override** place = &overrides->first;
  while (*place && comes_before(*place, override)) place = &(*place)->next;
  bool replaces = *place && !comes_before(override, *place);
  override->next = replaces ? (*place)->next : *place;
  *place = override;
  overrides->made++;
}

pbw_status pbw_overrides_set(pbw_message* message, const pbw_field* field, const pbw_value* value) {
  pbw_document* document = message->document;
  pbw_reader* reader = &document->reader;
  if (field->message || document->overrides.made == kMostOverrides ||
      !pbw_message_is_stored(message) || pbw_document_form(document) == PBW_FORM_IRREGULAR) {
    return PBW_END;
  }
  pbw_view view;
  if (field->oneof) {
    // To switch members would take another's record away.
    PBW_TRY(pbw_view_get(reader, &message->view, field, &view));
    if (view.kind == PBW_KIND_NULL) return PBW_END;
  }
  PBW_TRY(pbw_value_to_view(field, field, value, &view, reader->error));
  if (view.kind == PBW_KIND_MESSAGE) return PBW_END;

  pbw_arena* arena = &reader->kept;
  pbw_override* override = pbw_arena_alloc(arena, sizeof *override + message->depth * sizeof(step));
  if (!override) return pbw_reader_fail_memory(reader);
  override->message = message->view.data;
  override->field = field;
  override->value = view;
  override->depth = message->depth;
  if (!keep_record(arena, override) || !keep_path(arena, message, override)) {
    return pbw_reader_fail_memory(reader);
  }
  insert(&document->overrides, override);
  document->generation++;
  return PBW_OK;
}

// ---- Using them ----

void pbw_overrides_redirect(const pbw_overrides* overrides, const pbw_field* field,
                            pbw_view* message) {
  for (const pbw_override* override = overrides->first; override; override = override->next) {
    if (override->message != message->data || override->field->def != field->def) continue;
    *message = pbw_view_of_wire(message->type, override->record);
    return;
  }
}

bool pbw_overrides_apply(const pbw_overrides* overrides, upb_Message* root, upb_Arena* arena) {
  for (const pbw_override* override = overrides->first; override; override = override->next) {
    const upb_Message* tree = root;
    for (size_t i = 0; i < override->depth; i++) {
      tree = pbw_follow_step(tree, override->path[i].field, &override->path[i].key);
    }
    upb_MessageValue value = pbw_view_to_upb(override->field, &override->value);
    if (!upb_Message_SetFieldByDef((upb_Message*)tree, override->field->def, value, arena)) {
      return false;
    }
  }
  return true;
}

// ---- Splicing ----

typedef struct splicer {
  pbw_reader* reader;
  pbw_spans* pieces;
  const pbw_override* next;  // The first whose message has not been entered.
  const char* taken;         // The stored bytes before this are dealt with.
  uint64_t growth;           // Wraps if the bytes have shrunk.
} splicer;

// Puts `added` in place of the stored bytes from `start` to `end`, as the last piece.
static pbw_status replace(splicer* s, const char* start, const char* end, pbw_bytes added) {
  pbw_bytes parts[] = {{s->taken, (size_t)(start - s->taken)}, added};
  for (size_t i = 0; i < PBW_COUNT(parts); i++) {
    pbw_bytes* piece = PBW_PUSH(&s->reader->scratch, s->pieces);
    if (!piece) return pbw_reader_fail_memory(s->reader);
    *piece = parts[i];
  }
  s->taken = end;
  s->growth += added.size - (size_t)(end - start);
  return PBW_OK;
}

static pbw_status splice_records(splicer* s, const char* at, const char* end);

// For a record that has an override at some depth inside. Its length is known only afterwards.
static pbw_status splice_payload(splicer* s, const pbw_record* record) {
  const char* payload = record->payload;
  char* length = pbw_arena_alloc(&s->reader->scratch, PBW_VARINT_MAX);
  if (!length) return pbw_reader_fail_memory(s->reader);
  PBW_TRY(replace(s, payload - pbw_varint_size(record->value), payload, (pbw_bytes){length, 0}));
  size_t index = s->pieces->count - 1;
  uint64_t before = s->growth;
  PBW_TRY(splice_records(s, payload, payload + record->value));
  size_t size = (size_t)(pbw_write_varint(length, record->value + s->growth - before) - length);
  s->pieces->items[index].size = size;
  s->growth += size;
  return PBW_OK;
}

static pbw_status splice_records(splicer* s, const char* at, const char* end) {
  const pbw_override* own = s->next;
  while (s->next && s->next->message == at) s->next = s->next->next;
  const pbw_override* own_end = s->next;
  for (const char* next; at < end; at = next) {
    if (own == own_end && !(s->next && s->next->message <= end)) break;
    pbw_record record;
    pbw_prefetch_ahead(at);
    if (!(next = pbw_read_record(at, end, &record))) {
      return pbw_reader_fail_record(s->reader, at, end);
    }
    uint32_t number = PBW_TAG_NUMBER(record.tag);
    for (; own != own_end && own->field->number <= number; own = own->next) {
      PBW_TRY(replace(s, at, own->field->number == number ? next : at, own->record));
    }
    if (s->next && s->next->message <= next) PBW_TRY(splice_payload(s, &record));
  }
  for (; own != own_end; own = own->next) PBW_TRY(replace(s, end, end, own->record));
  return PBW_OK;
}

pbw_status pbw_overrides_splice(const pbw_overrides* overrides, pbw_reader* reader,
                                pbw_bytes message, pbw_spans* pieces, uint64_t* size) {
  splicer s = {reader, pieces, overrides->first, message.data, 0};
  while (s.next && s.next->message < message.data) s.next = s.next->next;
  const char* end = message.data + message.size;
  PBW_TRY(splice_records(&s, message.data, end));
  *size = message.size + s.growth;
  return replace(&s, end, end, pbw_bytes_of(""));
}
