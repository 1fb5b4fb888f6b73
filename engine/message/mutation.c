#include "engine/message/mutation.h"

#include "engine/tree/copy.h"
#include "engine/tree/encode.h"

pbw_status pbw_mutation_field(const pbw_mutation* self, upb_MutableMessageValue* value) {
  upb_Message* tree;
  PBW_TRY(pbw_mutation_tree(self, &tree));
  if (pbw_tree_has_rival(tree, self->access.field)) pbw_mutation_note_waste(self);
  return pbw_tree_mutable(tree, self->access.field, self->arena, value)
             ? PBW_OK
             : pbw_mutation_fail_memory(self);
}

pbw_status pbw_mutation_begin(pbw_mutation* self, pbw_message* message, const char* name,
                              pbw_cardinality allowed, pbw_error** error) {
  const pbw_field* field = NULL;
  if (name) PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_mutation_begin_field(self, message, field, allowed, error);
}

pbw_status pbw_mutation_keep_bytes(const pbw_mutation* self, pbw_bytes bytes, pbw_bytes* kept) {
  *kept = (pbw_bytes){"", 0};
  if (!bytes.size) return PBW_OK;
  char* data = upb_Arena_Malloc(self->arena, bytes.size);
  if (!data) return pbw_mutation_fail_memory(self);
  *kept = (pbw_bytes){memcpy(data, bytes.data, bytes.size), bytes.size};
  return PBW_OK;
}

PBW_NOINLINE pbw_status pbw_mutation_keep_encoded(const pbw_mutation* self,
                                                  const pbw_message* source, pbw_bytes* kept) {
  pbw_error** error = self->access.reader->error;
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(source, &view, &reader, error));
  pbw_out out;
  pbw_out_init_memory(&out, &self->message->document->budget);
  pbw_status status = pbw_encode(reader, &view, &out);
  if (status == PBW_OK && !out.failure)
    status = pbw_mutation_keep_bytes(self, pbw_out_bytes(&out), kept);
  return pbw_out_close(&out, status, error);
}

static pbw_status make_message(const pbw_mutation* self, const pbw_field* field, pbw_bytes bytes,
                               upb_MessageValue* made) {
  upb_Message* tree;
  PBW_TRY(pbw_tree_decode(self->access.reader, field->message, bytes, self->message->depth + 1,
                          self->arena, &tree));
  made->msg_val = tree;
  return PBW_OK;
}

// PBW_END unless the source is a tree of the same schema, which need not go through bytes.
static pbw_status copy_tree(const pbw_mutation* self, const pbw_field* field,
                            const pbw_message* source, upb_MessageValue* made) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(source, &view, &reader, self->access.reader->error));
  if (view.type->def != field->message->def) return PBW_END;
  upb_Message* tree;
  PBW_TRY(pbw_tree_copy(self->access.reader, &view, self->message->depth + 1, self->arena, &tree));
  made->msg_val = tree;
  return PBW_OK;
}

// A message for `field`, whose field `inner` has the value.
static pbw_status make_wrapped(const pbw_mutation* self, const pbw_field* field,
                               const pbw_field* inner, const pbw_value* value,
                               upb_MessageValue* made) {
  PBW_TRY(pbw_mutation_check_room_for_child(self, field));
  upb_MessageValue content = upb_MessageValue_Zero();
  if (value->kind != PBW_KIND_NULL) PBW_TRY(pbw_mutation_make_value(self, inner, value, &content));
  upb_Message* tree = pbw_tree_new(field->message, self->arena);
  if (!tree) return pbw_mutation_fail_memory(self);
  upb_Message_SetBaseField(tree, inner->layout, &content);
  made->msg_val = tree;
  return PBW_OK;
}

pbw_status pbw_mutation_make_value(const pbw_mutation* self, const pbw_field* field,
                                   const pbw_value* value, upb_MessageValue* made) {
  if (field->message && value->kind != PBW_KIND_MESSAGE) {
    const pbw_field* inner;
    PBW_TRY(pbw_find_wrapping_field(self->access.field, field, value, &inner,
                                    self->access.reader->error));
    if (inner) return make_wrapped(self, field, inner, value, made);
  }
  pbw_view view;
  PBW_TRY(pbw_value_to_view(self->access.field, field, value, &view, self->access.reader->error));
  if (view.kind < PBW_KIND_STRING) {
    *made = pbw_view_to_upb(field, &view);
    return PBW_OK;
  }
  pbw_status status = field->message ? copy_tree(self, field, value->message, made) : PBW_END;
  if (status != PBW_END) return status;
  pbw_bytes bytes;
  PBW_TRY(view.kind == PBW_KIND_MESSAGE
              ? pbw_mutation_keep_encoded(self, value->message, &bytes)
              : pbw_mutation_keep_bytes(self, pbw_view_bytes(&view), &bytes));
  if (field->message) return make_message(self, field, bytes, made);
  made->str_val = upb_StringView_FromDataAndSize(bytes.data, bytes.size);
  return PBW_OK;
}

bool pbw_mutation_may_move(const pbw_mutation* self, const pbw_field* field,
                           const pbw_value* values, size_t count) {
  for (size_t i = 0; field->message && i < count; i++) {
    if (pbw_mutation_own_tree(self, &values[i])) return true;
  }
  return false;
}

pbw_status pbw_mutation_note_removal(pbw_mutation* self, const upb_Message* tree) {
  return pbw_removals_add(&self->removals, &self->access.reader->scratch, tree)
             ? PBW_OK
             : pbw_mutation_fail_memory(self);
}

pbw_status pbw_mutation_make_or_move(pbw_mutation* self, const pbw_field* field,
                                     const pbw_value* value, upb_MessageValue* made) {
  made->msg_val = pbw_mutation_own_tree(self, value);
  if (made->msg_val && pbw_removals_claim(&self->removals, made->msg_val)) return PBW_OK;
  return pbw_mutation_make_value(self, field, value, made);
}
