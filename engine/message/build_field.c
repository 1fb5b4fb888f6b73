// Setting and clearing a field.
#include "engine/message/mutation.h"

PBW_NOINLINE static pbw_status set_any(const pbw_field* field, pbw_message* message,
                                       const pbw_value* value, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_enter(&edit, message, field, PBW_CARDINALITY_SINGULAR, error));
  field = edit.access.field;
  if (!message->document->arena) {
    pbw_status status = pbw_overrides_set(message, field, value);
    if (status != PBW_END) return status;
  }
  PBW_TRY(pbw_mutation_decode(&edit));
  upb_MessageValue made = {.msg_val = field->message ? pbw_mutation_own_tree(&edit, value) : NULL};
  const upb_Message* tree = message->view.tree;
  bool is_there = made.msg_val && tree && upb_Message_HasFieldByDef(tree, field->def) &&
                  upb_Message_GetFieldByDef(tree, field->def).msg_val == made.msg_val;
  if (!is_there) PBW_TRY(pbw_mutation_make_value(&edit, field, value, &made));
  return pbw_mutation_store(&edit, field, made);
}

pbw_status pbw_field_set(const pbw_field* field, pbw_message* message, const pbw_value* value,
                         pbw_error** error) {
  pbw_document* document = message->document;
  upb_Message* tree = field->kind < PBW_KIND_MESSAGE ? pbw_usual_tree(message, field) : NULL;
  upb_MessageValue made;
  if (!tree || !pbw_make_usual(field, value, document->arena, &made)) {
    return set_any(field, message, value, error);
  }
  document->generation++;
  pbw_note_if_displacing(document, tree, field);
  upb_Message_SetBaseField(tree, field->layout, &made);
  return PBW_OK;
}

pbw_status pbw_field_mutable(const pbw_field* field, pbw_message* message, pbw_message** child,
                             pbw_error** error) {
  pbw_mutation edit;
  *child = NULL;
  PBW_TRY(pbw_mutation_begin_field(&edit, message, field, PBW_CARDINALITY_SINGULAR, error));
  PBW_TRY(pbw_mutation_check_room_for_child(&edit, edit.access.field));
  upb_MutableMessageValue value;
  PBW_TRY(pbw_mutation_field(&edit, &value));
  return pbw_mutation_give_child(&edit, edit.access.field->message, value.msg, child);
}

pbw_status pbw_message_clear_field(pbw_message* message, const char* name, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, name, PBW_CARDINALITY_ANY, error));
  upb_Message* tree = pbw_mutation_for_removal(&edit);
  if (tree) upb_Message_ClearFieldByDef(tree, edit.access.field->def);
  return PBW_OK;
}

pbw_status pbw_message_clear_oneof(pbw_message* message, const char* oneof, pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_message_which(message, oneof, &field, error));
  return field ? pbw_message_clear_field(message, field->name.data, error) : PBW_OK;
}
