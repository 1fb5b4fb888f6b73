#include "engine/tree/copy.h"

#include "engine/tree/tree.h"
#include "engine/view/tree_backend.h"
#include "upb/reflection/message.h"

// ---- What is watched ----

typedef struct watched {
  uintptr_t original;
  void* copy;
} watched;

static pbw_bytes key_of(const uintptr_t* address) {
  return (pbw_bytes){(const char*)address, sizeof *address};
}

static watched* find_watched(const pbw_tree_moves* moves, const void* original) {
  uintptr_t address = (uintptr_t)original;
  return pbw_table_find(&moves->by_address, key_of(&address));
}

bool pbw_tree_moves_watch(pbw_tree_moves* moves, pbw_arena* arena, const void* original) {
  watched* added = PBW_NEW(arena, watched, 1);
  if (!added) return false;
  added->original = (uintptr_t)original;
  pbw_table_entry* entry = pbw_table_insert(&moves->by_address, arena, key_of(&added->original));
  if (entry) entry->value = added;
  return entry != NULL;
}

void* pbw_tree_moves_find(const pbw_tree_moves* moves, const void* original) {
  const watched* found = find_watched(moves, original);
  return found ? found->copy : NULL;
}

// ---- Copying ----

typedef struct copier {
  pbw_reader* reader;
  upb_Arena* arena;
  pbw_bytes shared;
  pbw_tree_moves* moves;  // Or NULL.
  uint64_t depth;
} copier;

static pbw_status copy_message(copier* c, const pbw_type* type, const upb_Message** tree);

static void note_copy(const copier* c, const void* original, void* copy) {
  watched* found = c->moves ? find_watched(c->moves, original) : NULL;
  if (found) found->copy = copy;
}

// Each of these replaces what it is given with the copy.

static pbw_status copy_string(const copier* c, upb_StringView* string) {
  if (!string->size) {
    string->data = "";
  } else if ((uintptr_t)string->data - (uintptr_t)c->shared.data >= c->shared.size) {
    char* data = upb_Arena_Malloc(c->arena, string->size);
    if (!data) return pbw_reader_fail_memory(c->reader);
    string->data = memcpy(data, string->data, string->size);
  }
  return PBW_OK;
}

PBW_INLINE pbw_status copy_value(copier* c, const pbw_field* field, upb_MessageValue* value) {
  if (field->message) return copy_message(c, field->message, &value->msg_val);
  return field->element_kind >= PBW_KIND_STRING ? copy_string(c, &value->str_val) : PBW_OK;
}

PBW_NOINLINE static pbw_status copy_list(copier* c, const pbw_field* field, const upb_Array* source,
                                         upb_Array* list) {
  size_t count = upb_Array_Size(source);
  if (!upb_Array_Resize(list, count, c->arena)) return pbw_reader_fail_memory(c->reader);
  note_copy(c, source, list);
  if (field->element_kind < PBW_KIND_STRING) {
    size_t size = field->type == PBW_TYPE_BOOL ? 1 : 8;
    upb_CType type = upb_FieldDef_CType(field->def);
    if (type >= kUpb_CType_Float && type <= kUpb_CType_Enum) size = 4;
    memcpy(upb_Array_MutableDataPtr(list), upb_Array_DataPtr(source), count * size);
    return PBW_OK;
  }
  for (size_t i = 0; i < count; i++) {
    upb_MessageValue value = upb_Array_Get(source, i);
    PBW_TRY(copy_value(c, field, &value));
    upb_Array_Set(list, i, value);
  }
  return PBW_OK;
}

PBW_NOINLINE static pbw_status copy_map(copier* c, const pbw_field* field, const upb_Map* source,
                                        upb_Map* map) {
  upb_MessageValue key;
  upb_MessageValue value;
  for (size_t at = kUpb_Map_Begin; upb_Map_Next(source, &key, &value, &at);) {
    PBW_TRY(copy_value(c, pbw_map_value(field), &value));
    if (!upb_Map_Set(map, key, value, c->arena)) return pbw_reader_fail_memory(c->reader);
  }
  return PBW_OK;
}

static pbw_status copy_field(copier* c, const pbw_field* field, const upb_Message* source,
                             upb_Message* tree) {
  pbw_view view;
  pbw_tree_get(source, field, &view);
  if (view.kind == PBW_KIND_NULL) return PBW_OK;
  if (view.kind >= PBW_KIND_LIST) {
    bool is_list = view.kind == PBW_KIND_LIST;
    if (!view.tree || !(is_list ? upb_Array_Size(view.tree) : upb_Map_Size(view.tree))) {
      return PBW_OK;
    }
    upb_MutableMessageValue made;
    if (!pbw_tree_mutable(tree, field, c->arena, &made)) return pbw_reader_fail_memory(c->reader);
    return is_list ? copy_list(c, field, view.tree, made.array)
                   : copy_map(c, field, view.tree, made.map);
  }
  upb_MessageValue value = pbw_view_to_upb(field, &view);
  PBW_TRY(copy_value(c, field, &value));
  return pbw_tree_set(tree, field, value, c->arena) ? PBW_OK : pbw_reader_fail_memory(c->reader);
}

// Most fields are not set, and for most that takes one load to tell.
PBW_INLINE bool may_be_set(const upb_Message* tree, const pbw_field* field) {
  if (field->is_extension) return true;
  if (field->kind == PBW_KIND_LIST) return upb_Message_GetArray(tree, field->layout) != NULL;
  return !field->has_presence || upb_Message_HasBaseField(tree, field->layout);
}

static pbw_status copy_message(copier* c, const pbw_type* type, const upb_Message** tree) {
  const upb_Message* source = *tree;
  bool has_unknown = source && upb_Message_HasUnknown(source);
  // Unknown groups count as levels too.
  if (!c->moves && (c->depth > c->reader->limits.max_depth || has_unknown)) return PBW_END;
  upb_Message* copy = pbw_tree_new(type, c->arena);
  if (!copy) return pbw_reader_fail_memory(c->reader);
  *tree = copy;
  if (!source) return PBW_OK;
  note_copy(c, source, copy);
  c->depth++;
  for (const pbw_field *field = type->fields, *end = field + type->field_count; field < end;
       field++) {
    if (may_be_set(source, field)) PBW_TRY(copy_field(c, field, source, copy));
  }
  c->depth--;
  if (!has_unknown) return PBW_OK;
  pbw_view view = pbw_view_of_tree(type, source);
  return pbw_tree_add_unknown(c->reader, &view, c->arena, copy);
}

pbw_status pbw_tree_copy(pbw_reader* reader, const pbw_view* source, uint64_t depth,
                         upb_Arena* arena, upb_Message** copy) {
  if (source->backend != PBW_BACKEND_TREE) return PBW_END;
  const upb_Message* tree = source->tree;
  PBW_TRY(copy_message(&(copier){reader, arena, .depth = depth}, source->type, &tree));
  *copy = (upb_Message*)tree;
  return PBW_OK;
}

pbw_status pbw_tree_move(pbw_reader* reader, const pbw_view* source, upb_Arena* arena,
                         pbw_tree_moves* moves) {
  assert(source->backend == PBW_BACKEND_TREE);
  const upb_Message* tree = source->tree;
  return copy_message(&(copier){reader, arena, moves->shared, moves, 0}, source->type, &tree);
}
