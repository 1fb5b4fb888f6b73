// Reading all the fields of a message in one pass, and the unknown ones.
#include "engine/view/tree_backend.h"
#include "upb/message/map.h"
#include "upb/message/message.h"

// On a member whose message came in several records, until they are merged.
enum { kSplit = 0x80 };

static bool is_empty_in_tree(const pbw_view* value) {
  if (value->kind < PBW_KIND_LIST) return value->kind == PBW_KIND_NULL;
  if (!value->tree) return true;
  return (value->kind == PBW_KIND_MAP ? upb_Map_Size(value->tree) : upb_Array_Size(value->tree)) ==
         0;
}

// Most fields of most messages are unset, and this finds that out soonest.
PBW_INLINE bool is_plainly_unset(const upb_Message* tree, const pbw_field* field) {
  if (field->is_extension) return false;
  if (field->kind == PBW_KIND_LIST) return !upb_Message_GetArray(tree, field->layout);
  return field->has_presence && !upb_Message_HasBaseField(tree, field->layout);
}

static PBW_NOINLINE void tree_members(const pbw_type* type, const upb_Message* tree,
                                      pbw_members* members) {
  if (!tree) return;
  pbw_member* next = members->items;
  for (const pbw_field *field = type->fields, *end = field + type->field_count; field < end;
       field++) {
    if (is_plainly_unset(tree, field)) continue;
    next->field = field;
    pbw_tree_get(tree, field, &next->value);
    next += !is_empty_in_tree(&next->value);
  }
  members->count = (size_t)(next - members->items);
  members->has_unknown = upb_Message_HasUnknown(tree);
}

// Where the field is among the members, or belongs.
static size_t position_of(const pbw_members* members, const pbw_field* field) {
  size_t low = 0;
  for (size_t high = members->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (members->items[middle].field < field) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void remove_member(pbw_members* members, size_t index) {
  pbw_member* member = &members->items[index];
  memmove(member, member + 1, (--members->count - index) * sizeof *member);
}

static void drop_rest_of_oneof(pbw_members* members, const pbw_field* field) {
  for (size_t i = 0; i < members->count; i++) {
    const pbw_field* other = members->items[i].field;
    if (other->oneof == field->oneof && other != field) {
      remove_member(members, i);
      return;
    }
  }
}

// Applies one record by the full rules of merging. `bytes` is the whole record.
static pbw_status merge_record(pbw_reader* reader, const pbw_view* message, pbw_record record,
                               pbw_bytes bytes, pbw_members* members) {
  const pbw_field* field = pbw_field_of_record(message->type, &record);
  unsigned holds = !field               ? PBW_HOLDS_UNKNOWN
                   : field->checks_enum ? pbw_classify_enum_record(field, &record)
                                        : PBW_HOLDS_KNOWN;
  members->has_unknown |= (holds & PBW_HOLDS_UNKNOWN) != 0;
  if (!(holds & PBW_HOLDS_KNOWN) || (record.tag != field->tag && !record.value)) return PBW_OK;

  if (field->oneof) drop_rest_of_oneof(members, field);
  size_t index = position_of(members, field);
  pbw_member* member = &members->items[index];
  bool is_new = index == members->count || member->field != field;
  if (is_new) {
    memmove(member + 1, member, (members->count++ - index) * sizeof *member);
    member->field = field;
  }
  pbw_view* value = &member->value;
  if (field->kind < PBW_KIND_LIST) {
    PBW_TRY(pbw_view_of_record(reader, field, &record, value));
    if (!is_new && field->kind == PBW_KIND_MESSAGE) value->flags = kSplit;
    if (pbw_is_implied(field, value)) remove_member(members, index);
  } else if (message->backend == PBW_BACKEND_SPANS) {
    PBW_TRY(pbw_view_get(reader, message, field, value));
  } else {
    if (is_new) *value = (pbw_view){.kind = field->kind, .field = field, .data = bytes.data};
    value->size = (size_t)(bytes.data + bytes.size - value->data);
  }
  return PBW_OK;
}

// Goes on from where the records stopped being regular.
static PBW_NOINLINE pbw_status merge_rest(pbw_reader* reader, const pbw_view* message,
                                          pbw_scan scan, pbw_members* members) {
  while (pbw_scan_has_more(&scan)) {
    const char* start = scan.at;
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    pbw_bytes bytes = {start, (size_t)(scan.at - start)};
    PBW_TRY(merge_record(reader, message, record, bytes, members));
  }
  for (pbw_member* member = members->items; member < members->items + members->count; member++) {
    if (member->value.flags & kSplit) {
      PBW_TRY(pbw_wire_get(reader, message, member->field, &member->value));
    }
  }
  return PBW_OK;
}

// Nearly all writers emit known fields by number, each once. That needs no merging.
PBW_INLINE pbw_status wire_members(pbw_reader* reader, const pbw_view* message,
                                   pbw_members* members) {
  pbw_scan scan = pbw_scan_of(message);
  const pbw_type* type = message->type;
  pbw_member* next = members->items;
  uint32_t last_number = 0;
  uint32_t list_tag = 0;  // Of the last member, if more records can simply extend it.
  uint64_t oneofs_set = 0;
  while (scan.at != scan.end) {
    pbw_record record;
    const char* after = pbw_read_record(scan.at, scan.end, &record);
    if (PBW_UNLIKELY(!after)) break;
    if (record.tag == list_tag) {
      pbw_prefetch_ahead(after);
      next[-1].value.size = (size_t)(after - next[-1].value.data);
      scan.at = after;
      continue;
    }
    const pbw_field* field = pbw_field_tagged(type, record.tag);
    if (PBW_UNLIKELY(!field || field->number <= last_number)) break;
    if (field->checks_enum && pbw_classify_enum_record(field, &record) != PBW_HOLDS_KNOWN) break;
    if (field->kind >= PBW_KIND_LIST) {
      if (PBW_UNLIKELY(record.tag != field->tag && !record.value)) break;
      next->value = (pbw_view){
          .kind = field->kind, .field = field, .data = scan.at, .size = (size_t)(after - scan.at)};
      next++->field = field;
      list_tag = field->checks_enum ? 0 : field->tag;
    } else {
      if (field->oneof) {
        uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
        if (PBW_UNLIKELY(oneofs_set & bit)) break;
        oneofs_set |= bit;
      }
      PBW_TRY(pbw_view_of_record(reader, field, &record, &next->value));
      next->field = field;
      next += !pbw_is_implied(field, &next->value);
      list_tag = 0;
    }
    last_number = field->number;
    scan.at = after;
  }
  members->count = (size_t)(next - members->items);
  if (PBW_LIKELY(scan.at == scan.end && !scan.more_count)) return PBW_OK;
  return merge_rest(reader, message, scan, members);
}

pbw_status pbw_view_members(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                            pbw_members* members) {
  PBW_TRY(pbw_reader_step(reader));
  size_t capacity = message->type->field_count;
  if (message->backend == PBW_BACKEND_WIRE) capacity = PBW_MIN(capacity, message->size / 2);
  *members = (pbw_members){.items = pbw_arena_alloc(arena, capacity * sizeof(pbw_member))};
  if (PBW_UNLIKELY(!members->items)) return pbw_reader_fail_memory(reader);
  if (message->backend == PBW_BACKEND_TREE) {
    tree_members(message->type, message->tree, members);
  } else {
    PBW_TRY(wire_members(reader, message, members));
  }
  if (reader->use_hints) {
    for (pbw_member* member = members->items; member < members->items + members->count; member++) {
      pbw_hint_if_wanted(reader, member->field, &member->value);
    }
  }
  return PBW_OK;
}

static bool add_span(pbw_arena* arena, pbw_spans* spans, const char* data, size_t size) {
  pbw_bytes* last = spans->count ? &spans->items[spans->count - 1] : NULL;
  if (last && last->data + last->size == data) {
    last->size += size;
    return true;
  }
  if (!(last = PBW_PUSH(arena, spans))) return false;
  *last = (pbw_bytes){data, size};
  return true;
}

// Each undeclared number in a packed run becomes a record of its own.
static bool add_undeclared(pbw_arena* arena, pbw_spans* spans, const pbw_field* field,
                           const pbw_record* run) {
  const char* end = run->payload + run->value;
  uint64_t bits;
  for (const char* at = run->payload; (at = pbw_read_varint(at, end, &bits)) != NULL;) {
    if (pbw_accepts_enum_number(field, bits)) continue;
    char record[2 * PBW_VARINT_MAX];
    size_t size = (size_t)(pbw_write_varint(pbw_write_varint(record, field->tag), bits) - record);
    const char* copy = pbw_arena_copy(arena, record, size);
    if (!copy || !add_span(arena, spans, copy, size)) return false;
  }
  return true;
}

static pbw_status tree_unknown(pbw_reader* reader, pbw_arena* arena, const upb_Message* tree,
                               pbw_spans* unknown) {
  upb_StringView chunk;
  uintptr_t position = kUpb_Message_UnknownBegin;
  while (tree && upb_Message_NextUnknown(tree, &chunk, &position)) {
    if (!add_span(arena, unknown, chunk.data, chunk.size)) return pbw_reader_fail_memory(reader);
  }
  return PBW_OK;
}

pbw_status pbw_view_unknown(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                            pbw_spans* unknown) {
  *unknown = (pbw_spans){0};
  if (message->backend == PBW_BACKEND_TREE)
    return tree_unknown(reader, arena, message->tree, unknown);
  for (pbw_scan scan = pbw_scan_of(message); pbw_scan_has_more(&scan);) {
    const char* start = scan.at;
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    const pbw_field* field = pbw_field_of_record(message->type, &record);
    if (field &&
        !(field->checks_enum && (pbw_classify_enum_record(field, &record) & PBW_HOLDS_UNKNOWN))) {
      continue;
    }
    bool added = field && record.tag != field->tag
                     ? add_undeclared(arena, unknown, field, &record)
                     : add_span(arena, unknown, start, (size_t)(scan.at - start));
    if (!added) return pbw_reader_fail_memory(reader);
  }
  return PBW_OK;
}

pbw_status pbw_count_unknown(pbw_reader* reader, const pbw_view* message, uint64_t* count) {
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_spans unknown = {0};
  pbw_status status = pbw_view_unknown(reader, &reader->scratch, message, &unknown);
  for (size_t i = 0; status == PBW_OK && i < unknown.count; i++) {
    for (pbw_record record; pbw_next_record(&unknown.items[i], &record);) ++*count;
  }
  pbw_arena_release(&reader->scratch, mark);
  return status;
}
