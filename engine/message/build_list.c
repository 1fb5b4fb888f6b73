// Changing a repeated field.
#include "engine/message/mutation.h"

// NULL if there is none yet.
PBW_INLINE upb_Array* list_of(const pbw_mutation* edit) {
  const upb_Message* tree = edit->message->view.tree;
  const pbw_field* field = edit->access.field;
  if (!tree) return NULL;
  return (upb_Array*)(field->is_extension ? upb_Message_GetFieldByDef(tree, field->def).array_val
                                          : upb_Message_GetArray(tree, field->layout));
}

static size_t list_size(const pbw_mutation* edit) {
  const upb_Array* array = list_of(edit);
  return array ? upb_Array_Size(array) : 0;
}

static pbw_status splice_made(const pbw_mutation* edit, size_t start, size_t removed,
                              const upb_MessageValue* made, size_t count) {
  if (!removed && !count) return PBW_OK;
  if (removed && edit->access.field->element_kind >= PBW_KIND_STRING) pbw_mutation_note_waste(edit);
  upb_MutableMessageValue list;
  PBW_TRY(pbw_mutation_field(edit, &list));
  if (count > removed && !upb_Array_Insert(list.array, start, count - removed, edit->arena)) {
    return pbw_mutation_fail_memory(edit);
  }
  if (count < removed) upb_Array_Delete(list.array, start, removed - count);
  for (size_t i = 0; i < count; i++) upb_Array_Set(list.array, start + i, made[i]);
  return PBW_OK;
}

// An edit of a list of messages that removes at most one and adds at most one, and so may be either
// half of a pbw_pending_move. `value` may be NULL.
static pbw_status splice_one_message(pbw_mutation* edit, size_t index, bool removes,
                                     const pbw_value* value) {
  pbw_document* document = edit->message->document;
  pbw_pending_move* pending = &document->pending_move;
  const upb_Array* list = list_of(edit);
  const upb_Message* removed = removes ? upb_Array_Get(list, index).msg_val : NULL;
  const upb_Message* given = value ? pbw_mutation_own_tree(edit, value) : NULL;
  bool completes = removes && given != removed &&
                   pbw_move_is_completed_by(pending, document->generation, list, index);
  bool is_moved = given && given == (completes ? pending->replaced : removed);
  upb_MessageValue made = {.msg_val = given};
  if (value && !is_moved) PBW_TRY(pbw_mutation_make_value(edit, edit->access.field, value, &made));
  if (completes) pbw_move_complete(pending);
  PBW_TRY(splice_made(edit, index, removes, &made, value != NULL));
  if (given && !is_moved) {
    *pending = (pbw_pending_move){.copy = made.msg_val,
                                  .original = given,
                                  .replaced = completes ? pending->replaced : removed,
                                  .list = list_of(edit),
                                  .index = index,
                                  .generation = document->generation};
  }
  return PBW_OK;
}

// `made` has room for each value.
static pbw_status splice_many(pbw_mutation* edit, size_t start, size_t removed,
                              const pbw_value* values, size_t count, upb_MessageValue* made) {
  const pbw_field* field = edit->access.field;
  if (pbw_mutation_may_move(edit, field, values, count)) {
    for (size_t i = start; i < start + removed; i++) {
      PBW_TRY(pbw_mutation_note_removal(edit, upb_Array_Get(list_of(edit), i).msg_val));
    }
  }
  for (size_t i = 0; i < count; i++)
    PBW_TRY(pbw_mutation_make_or_move(edit, field, &values[i], &made[i]));
  return splice_made(edit, start, removed, made, count);
}

static pbw_status splice(pbw_mutation* edit, size_t start, size_t removed, const pbw_value* values,
                         size_t count) {
  if (edit->access.field->message && removed <= 1 && count <= 1) {
    return splice_one_message(edit, start, removed, count ? values : NULL);
  }
  pbw_arena* scratch = &edit->access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  upb_MessageValue* made = PBW_NEW(scratch, upb_MessageValue, count);
  pbw_status status = made ? splice_many(edit, start, removed, values, count, made)
                           : pbw_mutation_fail_memory(edit);
  pbw_arena_release(scratch, mark);
  return status;
}

// Replaces the element at an index with `count` values.
static pbw_status splice_at(pbw_message* message, const char* name, int64_t index,
                            const pbw_value* values, size_t count, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_LIST, error));
  size_t position;
  PBW_TRY(pbw_access_index(&edit.access, index, list_size(&edit), &position));
  return splice(&edit, position, 1, values, count);
}

pbw_status pbw_message_set_at(pbw_message* message, const char* name, int64_t index,
                              const pbw_value* value, pbw_error** error) {
  return splice_at(message, name, index, value, 1, error);
}

pbw_status pbw_message_remove(pbw_message* message, const char* name, int64_t index,
                              pbw_error** error) {
  return splice_at(message, name, index, NULL, 0, error);
}

static pbw_status append_made(const pbw_mutation* edit, upb_MessageValue made) {
  upb_MutableMessageValue list = {.array = list_of(edit)};
  if (list.array) {
    edit->message->document->generation++;
  } else {
    PBW_TRY(pbw_mutation_field(edit, &list));
  }
  return upb_Array_Append(list.array, made, edit->arena) ? PBW_OK : pbw_mutation_fail_memory(edit);
}

PBW_NOINLINE static pbw_status add_any(const pbw_field* field, pbw_message* message,
                                       const pbw_value* value, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin_field(&edit, message, field, PBW_CARDINALITY_LIST, error));
  field = edit.access.field;
  if (pbw_mutation_own_tree(&edit, value) && field->message) {
    return splice_one_message(&edit, list_size(&edit), false, value);
  }
  upb_MessageValue made;
  PBW_TRY(pbw_mutation_make_value(&edit, field, value, &made));
  return append_made(&edit, made);
}

pbw_status pbw_field_add(const pbw_field* field, pbw_message* message, const pbw_value* value,
                         pbw_error** error) {
  pbw_document* document = message->document;
  upb_Message* tree = field->kind == PBW_KIND_LIST ? pbw_usual_tree(message, field) : NULL;
  upb_Array* list = tree ? upb_Message_GetMutableArray(tree, field->layout) : NULL;
  upb_MessageValue made = upb_MessageValue_Zero();
  if (!list || !pbw_make_usual(field, value, document->arena, &made)) {
    return add_any(field, message, value, error);
  }
  document->generation++;
  return upb_Array_Append(list, made, document->arena) ? PBW_OK
                                                       : pbw_fail_budget(error, &document->budget);
}

pbw_status pbw_message_add_all(pbw_message* message, const char* name, const pbw_value* values,
                               size_t count, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_LIST, error));
  return splice(&edit, list_size(&edit), 0, values, count);
}

pbw_status pbw_message_splice(pbw_message* message, const char* name, size_t start, size_t removed,
                              const pbw_value* values, size_t count, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_LIST, error));
  size_t size = list_size(&edit);
  if (start != size) {
    PBW_TRY(
        pbw_access_index(&edit.access, (int64_t)PBW_MIN(start, (size_t)INT64_MAX), size, &start));
  }
  return splice(&edit, start, PBW_MIN(removed, size - start), values, count);
}

pbw_status pbw_message_add_numbers(pbw_message* message, const char* name, const void* array,
                                   pbw_field_type element_type, size_t count, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_LIST, error));
  PBW_TRY(pbw_access_numbers(&edit.access, element_type));
  const pbw_field* field = edit.access.field;
  size_t element_size = pbw_field_number_size(field);
  const char* numbers = array;
  for (size_t i = 0; field->is_closed_enum && i < count; i++) {
    upb_MessageValue unused;
    PBW_TRY(pbw_mutation_make_value(&edit, field, PBW_INT((int32_t)pbw_load32(numbers + 4 * i)),
                                    &unused));
  }
  if (!count) return PBW_OK;
  size_t size = list_size(&edit);
  upb_MutableMessageValue list;
  PBW_TRY(pbw_mutation_field(&edit, &list));
  if (!upb_Array_Resize(list.array, size + count, edit.arena))
    return pbw_mutation_fail_memory(&edit);
  char* added = (char*)upb_Array_MutableDataPtr(list.array) + size * element_size;
  memcpy(added, numbers, count * element_size);
  for (size_t i = 0; field->type == PBW_TYPE_BOOL && i < count; i++) added[i] = (char)!!added[i];
  return PBW_OK;
}

pbw_status pbw_field_add_message(const pbw_field* field, pbw_message* message, pbw_message** child,
                                 pbw_error** error) {
  pbw_mutation edit;
  *child = NULL;
  PBW_TRY(pbw_mutation_begin_field(&edit, message, field, PBW_CARDINALITY_LIST, error));
  PBW_TRY(pbw_mutation_check_room_for_child(&edit, edit.access.field));
  upb_MessageValue made = {.msg_val = pbw_tree_new(edit.access.field->message, edit.arena)};
  if (!made.msg_val) return pbw_mutation_fail_memory(&edit);
  PBW_TRY(append_made(&edit, made));
  return pbw_mutation_give_child(&edit, edit.access.field->message, made.msg_val, child);
}
