#include "engine/tree/tree.h"

#include "upb/mini_descriptor/decode.h"
#include "upb/reflection/message.h"
#include "upb/wire/decode.h"

upb_Message* pbw_tree_new(const pbw_type* type, upb_Arena* arena) {
  return upb_Message_New(upb_MessageDef_MiniTable(type->def), arena);
}

static uint64_t failures(const pbw_reader* reader) {
  return reader->scratch.budget ? reader->scratch.budget->failures : 0;
}

static upb_DecodeStatus run_upb(const pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                uint64_t max_depth, upb_Arena* arena, upb_Message* tree) {
  if (!bytes.size) return kUpb_DecodeStatus_Ok;
  uint64_t failures_before = failures(reader);
  uint32_t options =
      upb_DecodeOptions_MaxDepth((uint16_t)max_depth) | kUpb_DecodeOption_AliasString;
  upb_DecodeStatus status =
      upb_Decode(bytes.data, bytes.size, tree, upb_MessageDef_MiniTable(type->def),
                 upb_DefPool_ExtensionRegistry(type->schema->pool), (int)options, arena);
  return failures(reader) == failures_before ? status : kUpb_DecodeStatus_OutOfMemory;
}

static pbw_status fail_upb(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                           upb_DecodeStatus status) {
  if (status == kUpb_DecodeStatus_OutOfMemory) return pbw_reader_fail_memory(reader);
  return pbw_reader_fail(reader, PBW_ERROR_DATA, bytes.data, "cannot decode \"%s\": %s",
                         pbw_type_full_name(type), upb_DecodeStatus_String(status));
}

// For bytes whose depth was checked. upb counts a map's entry as a level of its own.
static pbw_status decode_valid(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                               upb_Arena* arena, upb_Message* tree) {
  upb_DecodeStatus status =
      run_upb(reader, type, bytes, 2 * reader->limits.max_depth + 2, arena, tree);
  return status == kUpb_DecodeStatus_Ok ? PBW_OK : fail_upb(reader, type, bytes, status);
}

// ---- From a view. upb's own clone and merge ignore both our depth and a failed allocation. ----

typedef struct merger {
  pbw_reader* reader;
  upb_Arena* arena;
  uint64_t depth;
} merger;

static pbw_status merge_message(merger* m, const pbw_view* source, upb_Message* tree);

static pbw_status copy_value(merger* m, const pbw_field* field, const pbw_view* value,
                             upb_MessageValue* copy) {
  if (value->kind == PBW_KIND_MESSAGE) {
    upb_Message* child = pbw_tree_new(field->message, m->arena);
    copy->msg_val = child;
    return child ? merge_message(m, value, child) : pbw_reader_fail_memory(m->reader);
  }
  *copy = pbw_view_to_upb(field, value);
  return PBW_OK;
}

PBW_NOINLINE static pbw_status merge_list(merger* m, const pbw_member* list, upb_Array* array) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &list->value);
  pbw_view element;
  pbw_status status;
  while ((status = pbw_cursor_next(m->reader, &cursor, &element)) == PBW_OK) {
    upb_MessageValue copy;
    PBW_TRY(copy_value(m, list->field, &element, &copy));
    if (!upb_Array_Append(array, copy, m->arena)) return pbw_reader_fail_memory(m->reader);
  }
  return status == PBW_END ? PBW_OK : status;
}

PBW_NOINLINE static pbw_status merge_map(merger* m, const pbw_member* source, upb_Map* map) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(m->reader, &m->reader->scratch, &source->value, &entries));
  for (size_t i = 0; i < entries.count; i++) {
    upb_MessageValue copy;
    PBW_TRY(copy_value(m, pbw_map_value(source->field), &entries.items[i].value, &copy));
    upb_MessageValue key = pbw_view_to_upb(pbw_map_key(source->field), &entries.items[i].key);
    if (!upb_Map_Set(map, key, copy, m->arena)) return pbw_reader_fail_memory(m->reader);
  }
  return PBW_OK;
}

static pbw_status merge_member(merger* m, const pbw_member* member, upb_Message* tree) {
  const pbw_field* field = member->field;
  if (field->kind < PBW_KIND_MESSAGE) {
    upb_MessageValue copy;
    PBW_TRY(copy_value(m, field, &member->value, &copy));
    bool is_set = upb_Message_SetFieldByDef(tree, field->def, copy, m->arena);
    return is_set ? PBW_OK : pbw_reader_fail_memory(m->reader);
  }
  upb_MutableMessageValue target;
  if (!pbw_tree_mutable(tree, field, m->arena, &target)) return pbw_reader_fail_memory(m->reader);
  if (field->kind == PBW_KIND_LIST) return merge_list(m, member, target.array);
  if (field->kind == PBW_KIND_MAP) return merge_map(m, member, target.map);
  return merge_message(m, &member->value, target.msg);
}

// upb has no public way to add an unknown field but to decode it.
PBW_NOINLINE static pbw_status merge_unknown(merger* m, const pbw_view* source, upb_Message* tree) {
  pbw_spans unknown = {0};
  PBW_TRY(pbw_view_unknown(m->reader, &m->reader->scratch, source, &unknown));
  // Decoded as a type without fields, since upb rewrites some records that it half knows. That is
  // built on the stack, because upb would not survive a failed allocation there.
  char room[1024];
  const upb_MiniTable* no_fields =
      upb_MiniTable_Build("", 0, upb_Arena_Init(room, sizeof room, NULL), NULL);
  int options = (int)upb_DecodeOptions_MaxDepth((uint16_t)(m->reader->limits.max_depth + 1));
  for (const pbw_bytes* run = unknown.items; run < unknown.items + unknown.count; run++) {
    upb_DecodeStatus status =
        upb_Decode(run->data, run->size, tree, no_fields, NULL, options, m->arena);
    if (status != kUpb_DecodeStatus_Ok) return fail_upb(m->reader, source->type, *run, status);
  }
  return PBW_OK;
}

static pbw_status merge_message(merger* m, const pbw_view* source, upb_Message* tree) {
  if (m->depth++ > m->reader->limits.max_depth) return pbw_reader_fail_depth(m->reader, source);
  pbw_mark mark = pbw_arena_mark(&m->reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(m->reader, &m->reader->scratch, source, &members));
  for (size_t i = 0; i < members.count; i++) PBW_TRY(merge_member(m, &members.items[i], tree));
  if (members.has_unknown) PBW_TRY(merge_unknown(m, source, tree));
  pbw_arena_release(&m->reader->scratch, mark);
  m->depth--;
  return PBW_OK;
}

// Strings point into the source. A failure leaves the tree valid, with part of the change.
static pbw_status merge_view(pbw_reader* reader, const pbw_view* source, upb_Arena* arena,
                             upb_Message* tree) {
  bool use_hints = reader->use_hints;
  reader->use_hints = false;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = merge_message(&(merger){reader, arena, 0}, source, tree);
  pbw_arena_release(&reader->scratch, mark);
  reader->use_hints = use_hints;
  return status;
}

pbw_status pbw_tree_add_unknown(pbw_reader* reader, const pbw_view* source, upb_Arena* arena,
                                upb_Message* tree) {
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = merge_unknown(&(merger){reader, arena, 0}, source, tree);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

bool pbw_tree_has_rival(const upb_Message* tree, const pbw_field* field) {
  const upb_FieldDef* member =
      field->oneof ? upb_Message_WhichOneofByDef(tree, field->oneof->def) : NULL;
  return member && member != field->def;
}

bool pbw_tree_mutable(upb_Message* tree, const pbw_field* field, upb_Arena* arena,
                      upb_MutableMessageValue* value) {
  *value = upb_Message_Mutable(tree, field->def, NULL);
  if (value->msg) return true;
  // Given an arena, upb would store the NULL of a failed allocation in the field.
  upb_MessageValue made;
  if (field->kind == PBW_KIND_MAP) {
    made.map_val = value->map = upb_Map_New(arena, upb_FieldDef_CType(pbw_map_key(field)->def),
                                            upb_FieldDef_CType(pbw_map_value(field)->def));
  } else if (field->kind == PBW_KIND_LIST) {
    made.array_val = value->array = upb_Array_New(arena, upb_FieldDef_CType(field->def));
  } else {
    made.msg_val = value->msg = pbw_tree_new(field->message, arena);
  }
  return value->msg && upb_Message_SetFieldByDef(tree, field->def, made, arena);
}

// ---- From bytes ----

pbw_status pbw_tree_validate(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                             uint64_t depth, pbw_findings* findings) {
  pbw_view view = pbw_view_of_wire(type, bytes);
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, &view);
  if (!depth) return pbw_validate(reader, type, bytes, findings);

  // An error from the lowered limit would state a number that the user never chose.
  pbw_error** error = reader->error;
  reader->error = NULL;
  reader->limits.max_depth -= depth;
  pbw_status status = pbw_validate(reader, type, bytes, findings);
  reader->limits.max_depth += depth;
  reader->error = error;
  if (status == PBW_OK) return PBW_OK;
  PBW_TRY(pbw_validate(reader, type, bytes, findings));
  return status == PBW_ERROR_LIMIT ? pbw_reader_fail_depth(reader, &view)
                                   : pbw_reader_fail_memory(reader);
}

// Record by record, since a view of them all would hide the zeros and the switches of a oneof that
// must replace what the tree holds.
static pbw_status merge_records(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                upb_Arena* arena, upb_Message* tree) {
  for (const char *at = bytes.data, *end = at + bytes.size, *next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    pbw_view view = pbw_view_of_wire(type, (pbw_bytes){at, (size_t)(next - at)});
    const pbw_field* field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
    if (field && field->kind == PBW_KIND_MESSAGE && record.tag == field->tag) {
      upb_MutableMessageValue child;
      if (!pbw_tree_mutable(tree, field, arena, &child)) return pbw_reader_fail_memory(reader);
      pbw_bytes payload = {record.payload, record.value};
      PBW_TRY(merge_records(reader, field->message, payload, arena, child.msg));
    } else if (field && !field->message && !field->is_closed_enum &&
               view.size <= PBW_MAX_WIRE_SIZE) {
      PBW_TRY(decode_valid(reader, type, pbw_view_bytes(&view), arena, tree));
    } else {
      PBW_TRY(merge_view(reader, &view, arena, tree));
    }
  }
  return PBW_OK;
}

pbw_status pbw_tree_merge_valid(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                const pbw_findings* findings, upb_Arena* arena, upb_Message* tree) {
  // upb refuses a length of 2 GiB.
  if (bytes.size <= PBW_MAX_WIRE_SIZE && !findings->has_upb_quirk) {
    return decode_valid(reader, type, bytes, arena, tree);
  }
  return merge_records(reader, type, bytes, arena, tree);
}

pbw_status pbw_tree_decode(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                           uint64_t depth, upb_Arena* arena, upb_Message** tree) {
  if (!(*tree = pbw_tree_new(type, arena))) return pbw_reader_fail_memory(reader);
  // For most types, upb accepts nothing that we would refuse or read otherwise: one pass will do.
  if (!type->reaches_upb_quirk && depth < reader->limits.max_depth) {
    upb_DecodeStatus status =
        run_upb(reader, type, bytes, reader->limits.max_depth - depth, arena, *tree);
    if (status == kUpb_DecodeStatus_Ok) return PBW_OK;
    if (status == kUpb_DecodeStatus_OutOfMemory) return pbw_reader_fail_memory(reader);
    upb_Message_ClearByDef(*tree, type->def);
  }
  pbw_findings findings = {0};
  PBW_TRY(pbw_tree_validate(reader, type, bytes, depth, &findings));
  return pbw_tree_merge_valid(reader, type, bytes, &findings, arena, *tree);
}
