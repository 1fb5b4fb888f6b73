// Changing a map.
#include "engine/message/mutation.h"

// upb copies a key that it keeps.
static pbw_status make_key(const pbw_mutation* edit, const pbw_value* key, upb_MessageValue* made) {
  const pbw_field* field = pbw_map_key(edit->access.field);
  pbw_view view;
  PBW_TRY(pbw_value_to_view(edit->access.field, field, key, &view, edit->access.reader->error));
  *made = pbw_view_to_upb(field, &view);
  return PBW_OK;
}

// NULL if there is none yet.
static upb_Map* map_of(const pbw_mutation* edit) {
  const upb_Message* tree = edit->message->view.tree;
  return tree ? (upb_Map*)upb_Message_GetFieldByDef(tree, edit->access.field->def).map_val : NULL;
}

static pbw_status put_made(const pbw_mutation* edit, upb_Map* map, upb_MessageValue key,
                           upb_MessageValue value) {
  upb_MapInsertStatus outcome = upb_Map_Insert(map, key, value, edit->arena);
  if (outcome == kUpb_MapInsertStatus_Replaced) pbw_mutation_note_waste(edit);
  if (outcome == kUpb_MapInsertStatus_Inserted) {
    pbw_note_key_added(&edit->message->document->key_heaps, map, key);
  }
  return outcome == kUpb_MapInsertStatus_OutOfMemory ? pbw_mutation_fail_memory(edit) : PBW_OK;
}

// Whether the key was there.
static bool delete_made(const pbw_mutation* edit, upb_MessageValue key) {
  upb_Map* map = pbw_mutation_for_removal(edit) ? map_of(edit) : NULL;
  if (!map || !upb_Map_Delete(map, key, NULL)) return false;
  pbw_note_key_deleted(&edit->message->document->key_heaps, map);
  return true;
}

static pbw_status note_replaced_values(pbw_mutation* edit, const upb_MessageValue* keys,
                                       size_t count, bool replaces_all) {
  const upb_Map* map = map_of(edit);
  if (!map) return PBW_OK;
  upb_MessageValue key;
  upb_MessageValue value;
  if (replaces_all) {
    for (size_t at = kUpb_Map_Begin; upb_Map_Next(map, &key, &value, &at);) {
      PBW_TRY(pbw_mutation_note_removal(edit, value.msg_val));
    }
    return PBW_OK;
  }
  for (size_t i = 0; i < count; i++) {
    if (upb_Map_Get(map, keys[i], &value)) PBW_TRY(pbw_mutation_note_removal(edit, value.msg_val));
  }
  return PBW_OK;
}

// `made` has room for the keys, and after them for the values.
static pbw_status put_all(pbw_mutation* edit, const pbw_value* keys, const pbw_value* values,
                          size_t count, bool replace, upb_MessageValue* made) {
  const pbw_field* field = pbw_map_value(edit->access.field);
  for (size_t i = 0; i < count; i++) PBW_TRY(make_key(edit, &keys[i], &made[i]));
  if (pbw_mutation_may_move(edit, field, values, count))
    PBW_TRY(note_replaced_values(edit, made, count, replace));
  for (size_t i = 0; i < count; i++)
    PBW_TRY(pbw_mutation_make_or_move(edit, field, &values[i], &made[count + i]));
  edit->message->document->generation++;
  if (replace && map_of(edit))
    upb_Message_ClearFieldByDef(pbw_mutation_for_removal(edit), edit->access.field->def);
  if (!count) return PBW_OK;
  upb_MutableMessageValue map;
  PBW_TRY(pbw_mutation_field(edit, &map));
  for (size_t i = 0; i < count; i++) PBW_TRY(put_made(edit, map.map, made[i], made[count + i]));
  return PBW_OK;
}

pbw_status pbw_message_put_all(pbw_message* message, const char* name, const pbw_value* keys,
                               const pbw_value* values, size_t count, bool replace,
                               pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_MAP, error));
  pbw_arena* scratch = &edit.access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  upb_MessageValue* made = pbw_arena_array(scratch, count, 2 * sizeof *made);
  pbw_status status =
      made ? put_all(&edit, keys, values, count, replace, made) : pbw_mutation_fail_memory(&edit);
  pbw_arena_release(scratch, mark);
  return status;
}

pbw_status pbw_field_put(const pbw_field* field, pbw_message* message, const pbw_value* key,
                         const pbw_value* value, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin_field(&edit, message, field, PBW_CARDINALITY_MAP, error));
  pbw_mark mark = pbw_arena_mark(&edit.access.reader->scratch);
  upb_MessageValue made[2];
  pbw_status status = put_all(&edit, key, value, 1, false, made);
  pbw_arena_release(&edit.access.reader->scratch, mark);
  return status;
}

pbw_status pbw_message_put_message(pbw_message* message, const char* name, const pbw_value* key,
                                   pbw_message** child, pbw_error** error) {
  pbw_mutation edit;
  *child = NULL;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_MAP, error));
  const pbw_field* field = pbw_map_value(edit.access.field);
  PBW_TRY(pbw_mutation_check_room_for_child(&edit, field));
  upb_MessageValue made_key;
  PBW_TRY(make_key(&edit, key, &made_key));
  upb_MutableMessageValue map;
  PBW_TRY(pbw_mutation_field(&edit, &map));
  upb_MessageValue value;
  if (!upb_Map_Get(map.map, made_key, &value)) {
    value.msg_val = pbw_tree_new(field->message, edit.arena);
    if (!value.msg_val) return pbw_mutation_fail_memory(&edit);
    PBW_TRY(put_made(&edit, map.map, made_key, value));
  }
  // Read back, since a hint may give the value under this key a type of its own.
  pbw_value found;
  PBW_TRY(pbw_message_lookup(message, name, key, &found, error));
  *child = found.message;
  return PBW_OK;
}

pbw_status pbw_message_delete(pbw_message* message, const char* name, const pbw_value* key,
                              bool* was_present, pbw_error** error) {
  pbw_mutation edit;
  if (was_present) *was_present = false;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_MAP, error));
  upb_MessageValue made_key;
  PBW_TRY(make_key(&edit, key, &made_key));
  if (delete_made(&edit, made_key) && was_present) *was_present = true;
  return PBW_OK;
}

pbw_status pbw_message_pop(pbw_message* message, const char* name, pbw_value* key, pbw_value* value,
                           pbw_error** error) {
  pbw_mutation edit;
  *key = *value = (pbw_value){0};
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_MAP, error));
  if (!map_of(&edit) || !upb_Map_Size(map_of(&edit))) return PBW_END;
  pbw_reader* reader = edit.access.reader;
  pbw_view map;
  pbw_entry least;
  PBW_TRY(pbw_view_get(reader, &edit.access.message, edit.access.field, &map));
  if (!pbw_least_key(&message->document->key_heaps, &map, &least.key)) {
    return pbw_mutation_fail_memory(&edit);
  }
  PBW_TRY(pbw_view_lookup(reader, &map, &least.key, &least.value));
  PBW_TRY(pbw_give_value(message, edit.access.field, &least.key, &least.value, value));
  pbw_value_from_view(&least.key, key);
  delete_made(&edit, pbw_view_to_upb(pbw_map_key(edit.access.field), &least.key));
  return PBW_OK;
}
