// One call of pbwalk/build.h. Each first makes the new values aside, where any check may still
// fail, and only then asks for the upb_Message to change.
#ifndef ENGINE_MESSAGE_MUTATION_H
#define ENGINE_MESSAGE_MUTATION_H

#include "engine/message/handle.h"
#include "engine/message/value.h"
#include "engine/tree/tree.h"
#include "engine/view/tree_backend.h"
#include "pbwalk/build.h"
#include "upb/reflection/message.h"

typedef struct pbw_mutation {
  pbw_message* message;
  upb_Arena* arena;
  pbw_access access;
  pbw_removals removals;  // Those that a new value may turn out to be. In the scratch arena.
} pbw_mutation;

static inline pbw_status pbw_mutation_fail_memory(const pbw_mutation* self) {
  return pbw_reader_fail_memory(self->access.reader);
}

// `field` is NULL for an edit of the whole message.
PBW_INLINE pbw_status pbw_mutation_enter(pbw_mutation* self, pbw_message* message,
                                         const pbw_field* field, pbw_cardinality allowed,
                                         pbw_error** error) {
  self->message = message;
  self->removals = (pbw_removals){0};
  pbw_access* access = &self->access;
  if (field) {
    PBW_TRY(pbw_access_field(message, field, allowed, access, error));
  } else {
    access->field = NULL;
    pbw_message_enter_stored(message, &access->message, &access->reader, error);
  }
  if (PBW_LIKELY(!message->is_read_only)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_TYPE,
                  "this \"%s\" lies inside a bytes field, so it is read-only; edit a clone and "
                  "set the field to that",
                  pbw_type_full_name(access->message.type));
}

PBW_INLINE pbw_status pbw_mutation_decode(pbw_mutation* self) {
  pbw_document* document = self->message->document;
  if (PBW_UNLIKELY(!document->arena)) {
    PBW_TRY(pbw_document_make_tree(document));
    self->access.message = self->message->view;
  }
  self->arena = document->arena;
  return PBW_OK;
}

PBW_INLINE pbw_status pbw_mutation_begin_field(pbw_mutation* self, pbw_message* message,
                                               const pbw_field* field, pbw_cardinality allowed,
                                               pbw_error** error) {
  PBW_TRY(pbw_mutation_enter(self, message, field, allowed, error));
  return pbw_mutation_decode(self);
}

static inline void pbw_mutation_note_waste(const pbw_mutation* self) {
  pbw_document_note_waste(self->message->document);
}

// The message to remove something from, or NULL if it is itself not set, and so stays.
static inline upb_Message* pbw_mutation_for_removal(const pbw_mutation* self) {
  self->message->document->generation++;
  pbw_mutation_note_waste(self);
  return (upb_Message*)self->message->view.tree;
}

PBW_INLINE pbw_status pbw_mutation_tree(const pbw_mutation* self, upb_Message** tree) {
  if (PBW_UNLIKELY(!(*tree = (upb_Message*)self->message->view.tree))) {
    return pbw_handle_mutable(self->message, tree);
  }
  self->message->document->generation++;
  return PBW_OK;
}

// Whether to set the singular field would drop a string or a message.
static inline bool pbw_set_displaces(const upb_Message* tree, const pbw_field* field) {
  pbw_view old;
  pbw_tree_get(tree, field, &old);
  return old.kind != PBW_KIND_NULL || pbw_tree_has_rival(tree, field);
}

PBW_INLINE void pbw_note_if_displacing(pbw_document* document, const upb_Message* tree,
                                       const pbw_field* field) {
  if (field->kind >= PBW_KIND_STRING && !pbw_document_has_waste(document) &&
      pbw_set_displaces(tree, field)) {
    pbw_document_begin_waste(document);
  }
}

PBW_INLINE pbw_status pbw_mutation_store(const pbw_mutation* self, const pbw_field* field,
                                         upb_MessageValue value) {
  upb_Message* tree;
  PBW_TRY(pbw_mutation_tree(self, &tree));
  pbw_note_if_displacing(self->message->document, tree, field);
  return pbw_tree_set(tree, field, value, self->arena) ? PBW_OK : pbw_mutation_fail_memory(self);
}

// `name` is NULL for an edit of the whole message.
PBW_MUST_USE pbw_status pbw_mutation_begin(pbw_mutation* self, pbw_message* message,
                                           const char* name, pbw_cardinality allowed,
                                           pbw_error** error);

// The field's submessage, array or map, made if need be.
PBW_MUST_USE pbw_status pbw_mutation_field(const pbw_mutation* self,
                                           upb_MutableMessageValue* value);

// ---- New values ----

PBW_MUST_USE pbw_status pbw_mutation_keep_bytes(const pbw_mutation* self, pbw_bytes bytes,
                                                pbw_bytes* kept);
// Going through bytes lets the source be of another schema, or a part of the very message edited.
PBW_MUST_USE pbw_status pbw_mutation_keep_encoded(const pbw_mutation* self,
                                                  const pbw_message* source, pbw_bytes* kept);

// `field` is the edit's own, or its map's value.
PBW_MUST_USE pbw_status pbw_mutation_make_value(const pbw_mutation* self, const pbw_field* field,
                                                const pbw_value* value, upb_MessageValue* made);

// Whether any of the values could be moved into `field`.
bool pbw_mutation_may_move(const pbw_mutation* self, const pbw_field* field,
                           const pbw_value* values, size_t count);
PBW_MUST_USE pbw_status pbw_mutation_note_removal(pbw_mutation* self, const upb_Message* tree);

// As pbw_mutation_make_value, but a message that the edit removes is not copied.
PBW_MUST_USE pbw_status pbw_mutation_make_or_move(pbw_mutation* self, const pbw_field* field,
                                                  const pbw_value* value, upb_MessageValue* made);

// The upb_Message that a value is, if that belongs to the document being edited; else NULL.
static inline const upb_Message* pbw_mutation_own_tree(const pbw_mutation* self,
                                                       const pbw_value* value) {
  const pbw_message* source = value->kind == PBW_KIND_MESSAGE ? value->message : NULL;
  if (!source || source->document != self->message->document || source->is_read_only) return NULL;
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(source, &view, &reader, self->access.reader->error);
  return view.tree;
}

// Fails unless `field` can be given a submessage.
static inline pbw_status pbw_mutation_check_room_for_child(const pbw_mutation* self,
                                                           const pbw_field* field) {
  pbw_reader* reader = self->access.reader;
  if (!field->message) {
    return pbw_fail(reader->error, PBW_ERROR_TYPE, "field \"%s\" holds %s, not a message",
                    pbw_field_full_name(self->access.field), pbw_field_type_name(field->type));
  }
  if (self->message->depth < reader->limits.max_depth) return PBW_OK;
  return pbw_reader_fail_depth(reader, &self->access.message);
}

static inline pbw_status pbw_mutation_give_child(const pbw_mutation* self, const pbw_type* type,
                                                 const upb_Message* tree, pbw_message** child) {
  pbw_view view = pbw_view_of_tree(type, tree);
  return pbw_handle_new(self->message, self->access.field, NULL, &view, child);
}

// ---- The usual edit, which a binding's loop repeats: one plain value, into a tree ----

// The message's tree, if it has one already and the field is one of its own; else NULL.
PBW_INLINE upb_Message* pbw_usual_tree(const pbw_message* message, const pbw_field* field) {
  bool is_usual = message->document->arena && !message->is_read_only && !field->is_extension &&
                  field->parent->def == message->view.type->def;
  return is_usual ? (upb_Message*)message->view.tree : NULL;
}

// As pbw_mutation_make_value, if the value is of the field's own kind and suits it.
PBW_INLINE bool pbw_make_usual(const pbw_field* field, const pbw_value* value, upb_Arena* arena,
                               upb_MessageValue* made) {
  if (value->kind != field->element_kind) return false;
  switch (value->kind) {
    case PBW_KIND_INT:
      made->int64_val = value->integer;
      return value->integer == (int32_t)value->integer ||
             pbw_largest_integer(field->type) == INT64_MAX;
    case PBW_KIND_DOUBLE:
      made->double_val = value->real;
      return true;
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES: {
      if (value->kind == PBW_KIND_STRING && !pbw_utf8_is_valid(value->data, value->size)) {
        return false;
      }
      char* data = value->size ? upb_Arena_Malloc(arena, value->size) : NULL;
      if (!data) return false;
      made->str_val = (upb_StringView){memcpy(data, value->data, value->size), value->size};
      return true;
    }
    default:
      return false;
  }
}

#endif
