// A view carries no path. When a read fails, the path to the faulty address is found by scanning
// again from the root.
#include "engine/view/path.h"

#include "engine/base/quote.h"
#include "engine/view/wire_backend.h"

void pbw_path_field(pbw_out* out, const pbw_field* field) {
  pbw_out_string(out, field->is_extension ? ".[\"" : ".");
  pbw_out_write(out, field->name.data, field->name.size);
  if (field->is_extension) pbw_out_string(out, "\"]");
}

void pbw_path_index(pbw_out* out, size_t index) {
  pbw_out_char(out, '[');
  pbw_out_uint(out, index);
  pbw_out_char(out, ']');
}

// A map reads as an object, whose keys are strings whatever their type.
void pbw_path_key(pbw_out* out, const pbw_view* key) {
  pbw_out_char(out, '[');
  if (key->kind == PBW_KIND_STRING) {
    pbw_out_json_string(out, key->data, key->size);
  } else {
    pbw_out_char(out, '"');
    if (key->kind == PBW_KIND_BOOL) {
      pbw_out_string(out, key->integer ? "true" : "false");
    } else if (key->kind == PBW_KIND_UINT) {
      pbw_out_uint(out, key->unsigned_integer);
    } else {
      pbw_out_int(out, key->integer);
    }
    pbw_out_char(out, '"');
  }
  pbw_out_char(out, ']');
}

// The record that holds an address. Its payload is what there is of it, if it is cut.
typedef struct holder {
  const char* start;
  pbw_record record;
  bool has_payload;
} holder;

static bool find_holder(const pbw_type* type, pbw_bytes bytes, const char* target, holder* found) {
  const char* end = bytes.data + bytes.size;
  for (const char* at = bytes.data; at < end && at <= target;) {
    found->start = at;
    if (!(at = pbw_read_record(at, end, &found->record))) {
      pbw_wire_fault fault;
      pbw_diagnose_record(found->start, end, &fault);
      uint64_t tag;
      const char* after_tag = pbw_read_varint(found->start, end, &tag);
      const char* payload = PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP ? after_tag : fault.payload;
      found->record = (pbw_record){(uint32_t)tag, payload ? (uint64_t)(end - payload) : 0, payload};
      found->has_payload = payload != NULL;
      return after_tag != NULL;
    }
    // A field that is cut inside a whole record is placed at the very end of the input.
    if (target < at || (target == end && at == end)) {
      if (type->is_message_set) pbw_unwrap_set_item(type, &found->record);
      found->has_payload = pbw_tag_has_payload(found->record.tag);
      return true;
    }
  }
  return false;
}

// False if the entry has no key, or is damaged before it.
static bool write_key(pbw_out* out, pbw_reader* reader, const pbw_field* map, pbw_bytes entry) {
  const pbw_field* field = pbw_map_key(map);
  pbw_view key = {0};
  pbw_record record;
  const char* end = entry.data + entry.size;
  for (const char* at = entry.data; at < end && (at = pbw_read_record(at, end, &record)) != NULL;) {
    if (record.tag == field->tag && pbw_view_of_record(reader, field, &record, &key) != PBW_OK)
      break;
  }
  if (key.kind) pbw_path_key(out, &key);
  return key.kind;
}

// Takes one step from the message whose records, up to the target's, are `spans`, and leaves there
// those of the message that it leads to. Earlier spans matter because they hold earlier elements.
static const pbw_type* descend(pbw_out* out, pbw_reader* reader, const pbw_type* type,
                               pbw_spans* spans, const char* target) {
  pbw_bytes* last = &spans->items[spans->count - 1];
  holder found;
  if (!find_holder(type, *last, target, &found)) return NULL;
  const pbw_field* field = pbw_field_tagged(type, found.record.tag);
  if (!field) return NULL;
  bool is_in_entry = type->is_map_entry && type != reader->origin->type;
  if (!is_in_entry) pbw_path_field(out, field);

  last->size = (size_t)(found.start - last->data);
  pbw_view before = {.kind = field->kind,
                     .backend = PBW_BACKEND_SPANS,
                     .spans = spans->items,
                     .size = spans->count};
  pbw_bytes payload = {found.record.payload, found.has_payload ? found.record.value : 0};
  pbw_view earlier = {0};
  size_t index;
  if (field->kind == PBW_KIND_MAP) {
    if (found.has_payload && !write_key(out, reader, field, payload)) return NULL;
  } else if (field->kind == PBW_KIND_LIST && found.record.tag == field->tag) {
    before.field = field;
    if (pbw_view_count(reader, &before, &index) == PBW_OK) pbw_path_index(out, index);
  } else if (field->kind == PBW_KIND_MESSAGE) {
    before.type = type;
    if (pbw_wire_get(reader, &before, field, &earlier) != PBW_OK) return NULL;
  }
  if (!field->message || !found.has_payload || target < payload.data) return NULL;

  size_t count =
      earlier.backend == PBW_BACKEND_SPANS ? earlier.size : earlier.kind != PBW_KIND_NULL;
  pbw_bytes* items = PBW_NEW(&reader->kept, pbw_bytes, count + 1);
  if (!items) return NULL;
  for (size_t i = 0; i < count; i++) {
    items[i] = earlier.backend == PBW_BACKEND_SPANS ? earlier.spans[i] : pbw_view_bytes(&earlier);
  }
  items[count] = payload;
  *spans = (pbw_spans){items, count + 1, count + 1};
  return field->message;
}

void pbw_path_to_address(pbw_out* out, const pbw_origin* origin, const char* at,
                         uint64_t max_depth) {
  pbw_limits limits = pbw_default_limits();
  pbw_reader reader;  // Without an error slot, so that a fault met here does not start over.
  pbw_reader_init(&reader, &limits, NULL);
  reader.origin = origin;
  pbw_bytes root = origin->bytes;
  pbw_spans spans = {&root, 1, 1};
  const pbw_type* type = root.size ? origin->type : NULL;
  for (uint64_t depth = 0; type && depth <= max_depth; depth++) {
    type = descend(out, &reader, type, &spans, at);
  }
  pbw_reader_free(&reader);
}
