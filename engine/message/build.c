// Editing a message. Each call first makes the new values aside, where any check may still fail,
// and only then asks for the upb_Message to change.
#include "pbwalk/build.h"
#include "engine/message/handle.h"
#include "engine/message/value.h"
#include "engine/tree/copy.h"
#include "engine/tree/encode.h"
#include "engine/tree/tree.h"
#include "engine/view/tree_backend.h"
#include "engine/view/validate.h"
#include "upb/reflection/message.h"

typedef struct edit {
  pbw_message* message;
  upb_Arena* arena;
  pbw_access access;
  pbw_removals removals;  // Those that a new value may turn out to be. In the scratch arena.
} edit;

static pbw_status fail_memory(const edit* e) { return pbw_reader_fail_memory(e->access.reader); }

// `field` is NULL for an edit of the whole message.
PBW_INLINE pbw_status enter(edit* e, pbw_message* message, const pbw_field* field,
                            pbw_cardinality allowed, pbw_error** error) {
  e->message = message;
  e->removals = (pbw_removals){0};
  pbw_access* access = &e->access;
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

PBW_INLINE pbw_status decode(edit* e) {
  pbw_document* document = e->message->document;
  if (PBW_UNLIKELY(!document->arena)) {
    PBW_TRY(pbw_document_make_tree(document));
    e->access.message = e->message->view;
  }
  e->arena = document->arena;
  return PBW_OK;
}

PBW_INLINE pbw_status begin_field(edit* e, pbw_message* message, const pbw_field* field,
                                  pbw_cardinality allowed, pbw_error** error) {
  PBW_TRY(enter(e, message, field, allowed, error));
  return decode(e);
}

// `name` is NULL for an edit of the whole message.
static pbw_status begin(edit* e, pbw_message* message, const char* name, pbw_cardinality allowed,
                        pbw_error** error) {
  const pbw_field* field = NULL;
  if (name) PBW_TRY(pbw_find_field(message, name, &field, error));
  return begin_field(e, message, field, allowed, error);
}

static void note_waste(const edit* e) { pbw_document_note_waste(e->message->document); }

// The message to remove something from, or NULL if it is itself not set, and so stays.
static upb_Message* for_removal(const edit* e) {
  e->message->document->generation++;
  note_waste(e);
  return (upb_Message*)e->message->view.tree;
}

PBW_INLINE pbw_status mutable_tree(const edit* e, upb_Message** tree) {
  if (PBW_UNLIKELY(!(*tree = (upb_Message*)e->message->view.tree))) {
    return pbw_handle_mutable(e->message, tree);
  }
  e->message->document->generation++;
  return PBW_OK;
}

// The field's submessage, array or map, made if need be.
static pbw_status mutable_field(const edit* e, upb_MutableMessageValue* value) {
  upb_Message* tree;
  PBW_TRY(mutable_tree(e, &tree));
  if (pbw_tree_has_rival(tree, e->access.field)) note_waste(e);
  return pbw_tree_mutable(tree, e->access.field, e->arena, value) ? PBW_OK : fail_memory(e);
}

// Whether to set the singular field would drop a string or a message.
static bool displaces(const upb_Message* tree, const pbw_field* field) {
  pbw_view old;
  pbw_tree_get(tree, field, &old);
  return old.kind != PBW_KIND_NULL || pbw_tree_has_rival(tree, field);
}

PBW_INLINE void note_if_displacing(pbw_document* document, const upb_Message* tree,
                                   const pbw_field* field) {
  if (field->kind >= PBW_KIND_STRING && !pbw_document_has_waste(document) &&
      displaces(tree, field)) {
    pbw_document_begin_waste(document);
  }
}

PBW_INLINE pbw_status store(const edit* e, const pbw_field* field, upb_MessageValue value) {
  upb_Message* tree;
  PBW_TRY(mutable_tree(e, &tree));
  note_if_displacing(e->message->document, tree, field);
  return pbw_tree_set(tree, field, value, e->arena) ? PBW_OK : fail_memory(e);
}

// ---- New values ----

static pbw_status keep_bytes(const edit* e, pbw_bytes bytes, pbw_bytes* kept) {
  *kept = (pbw_bytes){"", 0};
  if (!bytes.size) return PBW_OK;
  char* data = upb_Arena_Malloc(e->arena, bytes.size);
  if (!data) return fail_memory(e);
  *kept = (pbw_bytes){memcpy(data, bytes.data, bytes.size), bytes.size};
  return PBW_OK;
}

// Going through bytes lets the source be of another schema, or a part of the very message edited.
PBW_NOINLINE static pbw_status keep_encoded(const edit* e, const pbw_message* source,
                                            pbw_bytes* kept) {
  pbw_error** error = e->access.reader->error;
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(source, &view, &reader, error));
  pbw_out out;
  pbw_out_init_memory(&out, &e->message->document->budget);
  pbw_status status = pbw_encode(reader, &view, &out);
  if (status == PBW_OK && !out.failure) status = keep_bytes(e, pbw_out_bytes(&out), kept);
  return pbw_out_close(&out, status, error);
}

static pbw_status make_message(const edit* e, const pbw_field* field, pbw_bytes bytes,
                               upb_MessageValue* made) {
  upb_Message* tree;
  PBW_TRY(pbw_tree_decode(e->access.reader, field->message, bytes, e->message->depth + 1, e->arena,
                          &tree));
  made->msg_val = tree;
  return PBW_OK;
}

// PBW_END unless the source is a tree of the same schema, which need not go through bytes.
static pbw_status copy_tree(const edit* e, const pbw_field* field, const pbw_message* source,
                            upb_MessageValue* made) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(source, &view, &reader, e->access.reader->error));
  if (view.type->def != field->message->def) return PBW_END;
  upb_Message* tree;
  PBW_TRY(pbw_tree_copy(e->access.reader, &view, e->message->depth + 1, e->arena, &tree));
  made->msg_val = tree;
  return PBW_OK;
}

static pbw_status check_room_for_child(const edit* e, const pbw_field* field);
static pbw_status make_value(const edit* e, const pbw_field* field, const pbw_value* value,
                             upb_MessageValue* made);

// A message for `field`, whose field `inner` has the value.
static pbw_status make_wrapped(const edit* e, const pbw_field* field, const pbw_field* inner,
                               const pbw_value* value, upb_MessageValue* made) {
  PBW_TRY(check_room_for_child(e, field));
  upb_MessageValue content = upb_MessageValue_Zero();
  if (value->kind != PBW_KIND_NULL) PBW_TRY(make_value(e, inner, value, &content));
  upb_Message* tree = pbw_tree_new(field->message, e->arena);
  if (!tree) return fail_memory(e);
  upb_Message_SetBaseField(tree, inner->layout, &content);
  made->msg_val = tree;
  return PBW_OK;
}

// `field` is the edit's own, or its map's value.
static pbw_status make_value(const edit* e, const pbw_field* field, const pbw_value* value,
                             upb_MessageValue* made) {
  if (field->message && value->kind != PBW_KIND_MESSAGE) {
    const pbw_field* inner;
    PBW_TRY(
        pbw_find_wrapping_field(e->access.field, field, value, &inner, e->access.reader->error));
    if (inner) return make_wrapped(e, field, inner, value, made);
  }
  pbw_view view;
  PBW_TRY(pbw_value_to_view(e->access.field, field, value, &view, e->access.reader->error));
  if (view.kind < PBW_KIND_STRING) {
    *made = pbw_view_to_upb(field, &view);
    return PBW_OK;
  }
  pbw_status status = field->message ? copy_tree(e, field, value->message, made) : PBW_END;
  if (status != PBW_END) return status;
  pbw_bytes bytes;
  PBW_TRY(view.kind == PBW_KIND_MESSAGE ? keep_encoded(e, value->message, &bytes)
                                        : keep_bytes(e, pbw_view_bytes(&view), &bytes));
  if (field->message) return make_message(e, field, bytes, made);
  made->str_val = upb_StringView_FromDataAndSize(bytes.data, bytes.size);
  return PBW_OK;
}

// The upb_Message that a value is, if that belongs to the document being edited; else NULL.
static const upb_Message* own_tree(const edit* e, const pbw_value* value) {
  const pbw_message* source = value->kind == PBW_KIND_MESSAGE ? value->message : NULL;
  if (!source || source->document != e->message->document || source->is_read_only) return NULL;
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(source, &view, &reader, e->access.reader->error);
  return view.tree;
}

// Whether any of the values could be moved into `field`.
static bool may_move(const edit* e, const pbw_field* field, const pbw_value* values, size_t count) {
  for (size_t i = 0; field->message && i < count; i++) {
    if (own_tree(e, &values[i])) return true;
  }
  return false;
}

static pbw_status note_removal(edit* e, const upb_Message* tree) {
  return pbw_removals_add(&e->removals, &e->access.reader->scratch, tree) ? PBW_OK : fail_memory(e);
}

// As make_value, but a message that the edit removes is not copied.
static pbw_status make_or_move(edit* e, const pbw_field* field, const pbw_value* value,
                               upb_MessageValue* made) {
  made->msg_val = own_tree(e, value);
  if (made->msg_val && pbw_removals_claim(&e->removals, made->msg_val)) return PBW_OK;
  return make_value(e, field, value, made);
}

// upb copies a key that it keeps.
static pbw_status make_key(const edit* e, const pbw_value* key, upb_MessageValue* made) {
  const pbw_field* field = pbw_map_key(e->access.field);
  pbw_view view;
  PBW_TRY(pbw_value_to_view(e->access.field, field, key, &view, e->access.reader->error));
  *made = pbw_view_to_upb(field, &view);
  return PBW_OK;
}

// Fails unless `field` can be given a submessage.
static pbw_status check_room_for_child(const edit* e, const pbw_field* field) {
  pbw_reader* reader = e->access.reader;
  if (!field->message) {
    return pbw_fail(reader->error, PBW_ERROR_TYPE, "field \"%s\" holds %s, not a message",
                    pbw_field_full_name(e->access.field), pbw_field_type_name(field->type));
  }
  if (e->message->depth < reader->limits.max_depth) return PBW_OK;
  return pbw_reader_fail_depth(reader, &e->access.message);
}

static pbw_status give_child(const edit* e, const pbw_type* type, const upb_Message* tree,
                             pbw_message** child) {
  pbw_view view = pbw_view_of_tree(type, tree);
  return pbw_handle_new(e->message, e->access.field, NULL, &view, child);
}

// ---- The usual edit, which a binding's loop repeats: one plain value, into a tree ----

// The message's tree, if it has one already and the field is one of its own; else NULL.
PBW_INLINE upb_Message* usual_tree(const pbw_message* message, const pbw_field* field) {
  bool is_usual = message->document->arena && !message->is_read_only && !field->is_extension &&
                  field->parent->def == message->view.type->def;
  return is_usual ? (upb_Message*)message->view.tree : NULL;
}

// As make_value, if the value is of the field's own kind and suits it.
PBW_INLINE bool make_usual(const pbw_field* field, const pbw_value* value, upb_Arena* arena,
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

// ---- Fields ----

PBW_NOINLINE static pbw_status set_any(const pbw_field* field, pbw_message* message,
                                       const pbw_value* value, pbw_error** error) {
  edit e;
  PBW_TRY(enter(&e, message, field, PBW_CARDINALITY_SINGULAR, error));
  field = e.access.field;
  if (!message->document->arena) {
    pbw_status status = pbw_overrides_set(message, field, value);
    if (status != PBW_END) return status;
  }
  PBW_TRY(decode(&e));
  upb_MessageValue made = {.msg_val = field->message ? own_tree(&e, value) : NULL};
  const upb_Message* tree = message->view.tree;
  bool is_there = made.msg_val && tree && upb_Message_HasFieldByDef(tree, field->def) &&
                  upb_Message_GetFieldByDef(tree, field->def).msg_val == made.msg_val;
  if (!is_there) PBW_TRY(make_value(&e, field, value, &made));
  return store(&e, field, made);
}

pbw_status pbw_field_set(const pbw_field* field, pbw_message* message, const pbw_value* value,
                         pbw_error** error) {
  pbw_document* document = message->document;
  upb_Message* tree = field->kind < PBW_KIND_MESSAGE ? usual_tree(message, field) : NULL;
  upb_MessageValue made;
  if (!tree || !make_usual(field, value, document->arena, &made)) {
    return set_any(field, message, value, error);
  }
  document->generation++;
  note_if_displacing(document, tree, field);
  upb_Message_SetBaseField(tree, field->layout, &made);
  return PBW_OK;
}

pbw_status pbw_field_mutable(const pbw_field* field, pbw_message* message, pbw_message** child,
                             pbw_error** error) {
  edit e;
  *child = NULL;
  PBW_TRY(begin_field(&e, message, field, PBW_CARDINALITY_SINGULAR, error));
  PBW_TRY(check_room_for_child(&e, e.access.field));
  upb_MutableMessageValue value;
  PBW_TRY(mutable_field(&e, &value));
  return give_child(&e, e.access.field->message, value.msg, child);
}

pbw_status pbw_message_clear_field(pbw_message* message, const char* name, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_ANY, error));
  upb_Message* tree = for_removal(&e);
  if (tree) upb_Message_ClearFieldByDef(tree, e.access.field->def);
  return PBW_OK;
}

pbw_status pbw_message_clear_oneof(pbw_message* message, const char* oneof, pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_message_which(message, oneof, &field, error));
  return field ? pbw_message_clear_field(message, field->name.data, error) : PBW_OK;
}

// ---- Lists ----

// NULL if there is none yet.
PBW_INLINE upb_Array* list_of(const edit* e) {
  const upb_Message* tree = e->message->view.tree;
  const pbw_field* field = e->access.field;
  if (!tree) return NULL;
  return (upb_Array*)(field->is_extension ? upb_Message_GetFieldByDef(tree, field->def).array_val
                                          : upb_Message_GetArray(tree, field->layout));
}

static size_t list_size(const edit* e) {
  const upb_Array* array = list_of(e);
  return array ? upb_Array_Size(array) : 0;
}

static pbw_status splice_made(const edit* e, size_t start, size_t removed,
                              const upb_MessageValue* made, size_t count) {
  if (!removed && !count) return PBW_OK;
  if (removed && e->access.field->element_kind >= PBW_KIND_STRING) note_waste(e);
  upb_MutableMessageValue list;
  PBW_TRY(mutable_field(e, &list));
  if (count > removed && !upb_Array_Insert(list.array, start, count - removed, e->arena)) {
    return fail_memory(e);
  }
  if (count < removed) upb_Array_Delete(list.array, start, removed - count);
  for (size_t i = 0; i < count; i++) upb_Array_Set(list.array, start + i, made[i]);
  return PBW_OK;
}

// An edit of a list of messages that removes at most one and adds at most one, and so may be either
// half of a pbw_pending_move. `value` may be NULL.
static pbw_status splice_one_message(edit* e, size_t index, bool removes, const pbw_value* value) {
  pbw_document* document = e->message->document;
  pbw_pending_move* pending = &document->pending_move;
  const upb_Array* list = list_of(e);
  const upb_Message* removed = removes ? upb_Array_Get(list, index).msg_val : NULL;
  const upb_Message* given = value ? own_tree(e, value) : NULL;
  bool completes = removes && given != removed &&
                   pbw_move_is_completed_by(pending, document->generation, list, index);
  bool is_moved = given && given == (completes ? pending->replaced : removed);
  upb_MessageValue made = {.msg_val = given};
  if (value && !is_moved) PBW_TRY(make_value(e, e->access.field, value, &made));
  if (completes) pbw_move_complete(pending);
  PBW_TRY(splice_made(e, index, removes, &made, value != NULL));
  if (given && !is_moved) {
    *pending = (pbw_pending_move){.copy = made.msg_val,
                                  .original = given,
                                  .replaced = completes ? pending->replaced : removed,
                                  .list = list_of(e),
                                  .index = index,
                                  .generation = document->generation};
  }
  return PBW_OK;
}

// `made` has room for each value.
static pbw_status splice_many(edit* e, size_t start, size_t removed, const pbw_value* values,
                              size_t count, upb_MessageValue* made) {
  const pbw_field* field = e->access.field;
  if (may_move(e, field, values, count)) {
    for (size_t i = start; i < start + removed; i++) {
      PBW_TRY(note_removal(e, upb_Array_Get(list_of(e), i).msg_val));
    }
  }
  for (size_t i = 0; i < count; i++) PBW_TRY(make_or_move(e, field, &values[i], &made[i]));
  return splice_made(e, start, removed, made, count);
}

static pbw_status splice(edit* e, size_t start, size_t removed, const pbw_value* values,
                         size_t count) {
  if (e->access.field->message && removed <= 1 && count <= 1) {
    return splice_one_message(e, start, removed, count ? values : NULL);
  }
  pbw_arena* scratch = &e->access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  upb_MessageValue* made = PBW_NEW(scratch, upb_MessageValue, count);
  pbw_status status = made ? splice_many(e, start, removed, values, count, made) : fail_memory(e);
  pbw_arena_release(scratch, mark);
  return status;
}

// Replaces the element at an index with `count` values.
static pbw_status splice_at(pbw_message* message, const char* name, int64_t index,
                            const pbw_value* values, size_t count, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_LIST, error));
  size_t position;
  PBW_TRY(pbw_access_index(&e.access, index, list_size(&e), &position));
  return splice(&e, position, 1, values, count);
}

pbw_status pbw_message_set_at(pbw_message* message, const char* name, int64_t index,
                              const pbw_value* value, pbw_error** error) {
  return splice_at(message, name, index, value, 1, error);
}

pbw_status pbw_message_remove(pbw_message* message, const char* name, int64_t index,
                              pbw_error** error) {
  return splice_at(message, name, index, NULL, 0, error);
}

static pbw_status append_made(const edit* e, upb_MessageValue made) {
  upb_MutableMessageValue list = {.array = list_of(e)};
  if (list.array) {
    e->message->document->generation++;
  } else {
    PBW_TRY(mutable_field(e, &list));
  }
  return upb_Array_Append(list.array, made, e->arena) ? PBW_OK : fail_memory(e);
}

PBW_NOINLINE static pbw_status add_any(const pbw_field* field, pbw_message* message,
                                       const pbw_value* value, pbw_error** error) {
  edit e;
  PBW_TRY(begin_field(&e, message, field, PBW_CARDINALITY_LIST, error));
  field = e.access.field;
  if (own_tree(&e, value) && field->message) {
    return splice_one_message(&e, list_size(&e), false, value);
  }
  upb_MessageValue made;
  PBW_TRY(make_value(&e, field, value, &made));
  return append_made(&e, made);
}

pbw_status pbw_field_add(const pbw_field* field, pbw_message* message, const pbw_value* value,
                         pbw_error** error) {
  pbw_document* document = message->document;
  upb_Message* tree = field->kind == PBW_KIND_LIST ? usual_tree(message, field) : NULL;
  upb_Array* list = tree ? upb_Message_GetMutableArray(tree, field->layout) : NULL;
  upb_MessageValue made = upb_MessageValue_Zero();
  if (!list || !make_usual(field, value, document->arena, &made)) {
    return add_any(field, message, value, error);
  }
  document->generation++;
  return upb_Array_Append(list, made, document->arena) ? PBW_OK
                                                       : pbw_fail_budget(error, &document->budget);
}

pbw_status pbw_message_add_all(pbw_message* message, const char* name, const pbw_value* values,
                               size_t count, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_LIST, error));
  return splice(&e, list_size(&e), 0, values, count);
}

pbw_status pbw_message_splice(pbw_message* message, const char* name, size_t start, size_t removed,
                              const pbw_value* values, size_t count, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_LIST, error));
  size_t size = list_size(&e);
  if (start != size) {
    PBW_TRY(pbw_access_index(&e.access, (int64_t)PBW_MIN(start, (size_t)INT64_MAX), size, &start));
  }
  return splice(&e, start, PBW_MIN(removed, size - start), values, count);
}

pbw_status pbw_message_add_numbers(pbw_message* message, const char* name, const void* array,
                                   pbw_field_type element_type, size_t count, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_LIST, error));
  PBW_TRY(pbw_access_numbers(&e.access, element_type));
  const pbw_field* field = e.access.field;
  size_t element_size = pbw_field_number_size(field);
  const char* numbers = array;
  for (size_t i = 0; field->is_closed_enum && i < count; i++) {
    upb_MessageValue unused;
    PBW_TRY(make_value(&e, field, PBW_INT((int32_t)pbw_load32(numbers + 4 * i)), &unused));
  }
  if (!count) return PBW_OK;
  size_t size = list_size(&e);
  upb_MutableMessageValue list;
  PBW_TRY(mutable_field(&e, &list));
  if (!upb_Array_Resize(list.array, size + count, e.arena)) return fail_memory(&e);
  char* added = (char*)upb_Array_MutableDataPtr(list.array) + size * element_size;
  memcpy(added, numbers, count * element_size);
  for (size_t i = 0; field->type == PBW_TYPE_BOOL && i < count; i++) added[i] = (char)!!added[i];
  return PBW_OK;
}

pbw_status pbw_field_add_message(const pbw_field* field, pbw_message* message, pbw_message** child,
                                 pbw_error** error) {
  edit e;
  *child = NULL;
  PBW_TRY(begin_field(&e, message, field, PBW_CARDINALITY_LIST, error));
  PBW_TRY(check_room_for_child(&e, e.access.field));
  upb_MessageValue made = {.msg_val = pbw_tree_new(e.access.field->message, e.arena)};
  if (!made.msg_val) return fail_memory(&e);
  PBW_TRY(append_made(&e, made));
  return give_child(&e, e.access.field->message, made.msg_val, child);
}

// ---- Maps ----

// NULL if there is none yet.
static upb_Map* map_of(const edit* e) {
  const upb_Message* tree = e->message->view.tree;
  return tree ? (upb_Map*)upb_Message_GetFieldByDef(tree, e->access.field->def).map_val : NULL;
}

static pbw_status put_made(const edit* e, upb_Map* map, upb_MessageValue key,
                           upb_MessageValue value) {
  upb_MapInsertStatus outcome = upb_Map_Insert(map, key, value, e->arena);
  if (outcome == kUpb_MapInsertStatus_Replaced) note_waste(e);
  if (outcome == kUpb_MapInsertStatus_Inserted) {
    pbw_note_key_added(&e->message->document->key_heaps, map, key);
  }
  return outcome == kUpb_MapInsertStatus_OutOfMemory ? fail_memory(e) : PBW_OK;
}

// Whether the key was there.
static bool delete_made(const edit* e, upb_MessageValue key) {
  upb_Map* map = for_removal(e) ? map_of(e) : NULL;
  if (!map || !upb_Map_Delete(map, key, NULL)) return false;
  pbw_note_key_deleted(&e->message->document->key_heaps, map);
  return true;
}

static pbw_status note_replaced_values(edit* e, const upb_MessageValue* keys, size_t count,
                                       bool replaces_all) {
  const upb_Map* map = map_of(e);
  if (!map) return PBW_OK;
  upb_MessageValue key;
  upb_MessageValue value;
  if (replaces_all) {
    for (size_t at = kUpb_Map_Begin; upb_Map_Next(map, &key, &value, &at);) {
      PBW_TRY(note_removal(e, value.msg_val));
    }
    return PBW_OK;
  }
  for (size_t i = 0; i < count; i++) {
    if (upb_Map_Get(map, keys[i], &value)) PBW_TRY(note_removal(e, value.msg_val));
  }
  return PBW_OK;
}

// `made` has room for the keys, and after them for the values.
static pbw_status put_all(edit* e, const pbw_value* keys, const pbw_value* values, size_t count,
                          bool replace, upb_MessageValue* made) {
  const pbw_field* field = pbw_map_value(e->access.field);
  for (size_t i = 0; i < count; i++) PBW_TRY(make_key(e, &keys[i], &made[i]));
  if (may_move(e, field, values, count)) PBW_TRY(note_replaced_values(e, made, count, replace));
  for (size_t i = 0; i < count; i++) PBW_TRY(make_or_move(e, field, &values[i], &made[count + i]));
  e->message->document->generation++;
  if (replace && map_of(e)) upb_Message_ClearFieldByDef(for_removal(e), e->access.field->def);
  if (!count) return PBW_OK;
  upb_MutableMessageValue map;
  PBW_TRY(mutable_field(e, &map));
  for (size_t i = 0; i < count; i++) PBW_TRY(put_made(e, map.map, made[i], made[count + i]));
  return PBW_OK;
}

pbw_status pbw_message_put_all(pbw_message* message, const char* name, const pbw_value* keys,
                               const pbw_value* values, size_t count, bool replace,
                               pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_MAP, error));
  pbw_arena* scratch = &e.access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  upb_MessageValue* made = pbw_arena_array(scratch, count, 2 * sizeof *made);
  pbw_status status = made ? put_all(&e, keys, values, count, replace, made) : fail_memory(&e);
  pbw_arena_release(scratch, mark);
  return status;
}

pbw_status pbw_field_put(const pbw_field* field, pbw_message* message, const pbw_value* key,
                         const pbw_value* value, pbw_error** error) {
  edit e;
  PBW_TRY(begin_field(&e, message, field, PBW_CARDINALITY_MAP, error));
  pbw_mark mark = pbw_arena_mark(&e.access.reader->scratch);
  upb_MessageValue made[2];
  pbw_status status = put_all(&e, key, value, 1, false, made);
  pbw_arena_release(&e.access.reader->scratch, mark);
  return status;
}

pbw_status pbw_message_put_message(pbw_message* message, const char* name, const pbw_value* key,
                                   pbw_message** child, pbw_error** error) {
  edit e;
  *child = NULL;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_MAP, error));
  const pbw_field* field = pbw_map_value(e.access.field);
  PBW_TRY(check_room_for_child(&e, field));
  upb_MessageValue made_key;
  PBW_TRY(make_key(&e, key, &made_key));
  upb_MutableMessageValue map;
  PBW_TRY(mutable_field(&e, &map));
  upb_MessageValue value;
  if (!upb_Map_Get(map.map, made_key, &value)) {
    value.msg_val = pbw_tree_new(field->message, e.arena);
    if (!value.msg_val) return fail_memory(&e);
    PBW_TRY(put_made(&e, map.map, made_key, value));
  }
  // Read back, since a hint may give the value under this key a type of its own.
  pbw_value found;
  PBW_TRY(pbw_message_lookup(message, name, key, &found, error));
  *child = found.message;
  return PBW_OK;
}

pbw_status pbw_message_delete(pbw_message* message, const char* name, const pbw_value* key,
                              bool* was_present, pbw_error** error) {
  edit e;
  if (was_present) *was_present = false;
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_MAP, error));
  upb_MessageValue made_key;
  PBW_TRY(make_key(&e, key, &made_key));
  if (delete_made(&e, made_key) && was_present) *was_present = true;
  return PBW_OK;
}

pbw_status pbw_message_pop(pbw_message* message, const char* name, pbw_value* key, pbw_value* value,
                           pbw_error** error) {
  edit e;
  *key = *value = (pbw_value){0};
  PBW_TRY(begin(&e, message, name, PBW_CARDINALITY_MAP, error));
  if (!map_of(&e) || !upb_Map_Size(map_of(&e))) return PBW_END;
  pbw_reader* reader = e.access.reader;
  pbw_view map;
  pbw_entry least;
  PBW_TRY(pbw_view_get(reader, &e.access.message, e.access.field, &map));
  if (!pbw_least_key(&message->document->key_heaps, &map, &least.key)) {
    return fail_memory(&e);
  }
  PBW_TRY(pbw_view_lookup(reader, &map, &least.key, &least.value));
  PBW_TRY(pbw_give_value(message, e.access.field, &least.key, &least.value, value));
  pbw_value_from_view(&least.key, key);
  delete_made(&e, pbw_view_to_upb(pbw_map_key(e.access.field), &least.key));
  return PBW_OK;
}

// ---- Whole messages ----

pbw_status pbw_message_clear(pbw_message* message, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, NULL, 0, error));
  upb_Message* tree = for_removal(&e);
  if (tree) upb_Message_ClearByDef(tree, message->view.type->def);
  return PBW_OK;
}

typedef enum merge_kind { kMergeFields, kMergeUnknown, kReplaceUnknown } merge_kind;

static void drop_own_unknown(upb_Message* tree, upb_Arena* arena) {
  uintptr_t position = kUpb_Message_UnknownBegin;
  upb_StringView chunk;
  bool has_more = upb_Message_NextUnknown(tree, &chunk, &position);
  while (has_more) {
    has_more =
        upb_Message_DeleteUnknown(tree, &chunk, &position, arena) == kUpb_DeleteUnknown_IterUpdated;
  }
}

// Each record on its own, since a later one could hide it.
static pbw_status check_all_unknown(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes) {
  for (const char *at = bytes.data, *end = at + bytes.size, *next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    pbw_view view = pbw_view_of_wire(type, (pbw_bytes){at, (size_t)(next - at)});
    pbw_members members;
    PBW_TRY(pbw_view_members(reader, &reader->scratch, &view, &members));
    if (members.count || !members.has_unknown) {
      return pbw_reader_fail(reader, PBW_ERROR_TYPE, at, "\"%s\" knows this field",
                             pbw_type_full_name(type));
    }
    pbw_arena_reset(&reader->scratch);
  }
  return PBW_OK;
}

static pbw_status merge_with_reader(const edit* e, pbw_reader* reader, pbw_bytes bytes,
                                    merge_kind kind) {
  const pbw_type* type = e->message->view.type;
  pbw_findings findings = {0};
  PBW_TRY(pbw_tree_validate(reader, type, bytes, e->message->depth, &findings));
  if (kind != kMergeFields) PBW_TRY(check_all_unknown(reader, type, bytes));
  upb_Message* tree;
  PBW_TRY(pbw_handle_mutable(e->message, &tree));
  if (kind == kReplaceUnknown) drop_own_unknown(tree, e->arena);
  return pbw_tree_merge_valid(reader, type, bytes, &findings, e->arena, tree);
}

// The bytes live in the arena. They get a reader of their own, so that a fault has its offset.
static pbw_status merge_kept(const edit* e, pbw_bytes bytes, merge_kind kind) {
  note_waste(e);
  pbw_reader reader;
  pbw_reader_init(&reader, &e->access.reader->limits, &e->message->document->budget);
  pbw_origin origin = {.type = e->message->view.type, .bytes = bytes};
  reader.origin = &origin;
  reader.error = e->access.reader->error;
  pbw_status status = merge_with_reader(e, &reader, bytes, kind);
  pbw_reader_free(&reader);
  return status;
}

static pbw_status merge_bytes(pbw_message* message, pbw_bytes bytes, merge_kind kind,
                              pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, NULL, 0, error));
  PBW_TRY(keep_bytes(&e, bytes, &bytes));
  return merge_kept(&e, bytes, kind);
}

pbw_status pbw_message_merge(pbw_message* message, const pbw_message* other, pbw_error** error) {
  const pbw_type* type = pbw_message_type(message);
  if (!pbw_bytes_equal(type->full_name, pbw_message_type(other)->full_name)) {
    return pbw_fail(error, PBW_ERROR_TYPE, "cannot merge \"%s\" into \"%s\"",
                    pbw_type_full_name(pbw_message_type(other)), pbw_type_full_name(type));
  }
  edit e;
  PBW_TRY(begin(&e, message, NULL, 0, error));
  pbw_bytes bytes;
  PBW_TRY(keep_encoded(&e, other, &bytes));
  return merge_kept(&e, bytes, kMergeFields);
}

pbw_status pbw_message_merge_bytes(pbw_message* message, const char* data, size_t size,
                                   pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kMergeFields, error);
}

pbw_status pbw_message_set_unknown(pbw_message* message, const char* data, size_t size,
                                   pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kReplaceUnknown, error);
}

pbw_status pbw_message_merge_unknown(pbw_message* message, const char* data, size_t size,
                                     pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kMergeUnknown, error);
}

pbw_status pbw_message_discard_unknown(pbw_message* message, pbw_error** error) {
  edit e;
  PBW_TRY(begin(&e, message, NULL, 0, error));
  const pbw_type* type = message->view.type;
  upb_Message* tree = for_removal(&e);
  // No edit lets a tree pass the limit, so upb's own count of depth need not apply.
  if (tree) upb_Message_DiscardUnknown(tree, type->def, type->schema->pool, INT32_MAX);
  return PBW_OK;
}

pbw_status pbw_message_pack(pbw_message* any, const pbw_message* content, const char* url_prefix,
                            pbw_error** error) {
  const pbw_type* type = any->view.type;
  PBW_TRY(pbw_check_is_any(type, error));
  edit e;
  PBW_TRY(begin(&e, any, NULL, 0, error));
  pbw_bytes value;
  PBW_TRY(keep_encoded(&e, content, &value));

  pbw_bytes prefix = pbw_bytes_of(url_prefix ? url_prefix : "type.googleapis.com");
  if (prefix.size && prefix.data[prefix.size - 1] == '/') prefix.size--;
  pbw_arena* scratch = &e.access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  const char* text = pbw_arena_format(scratch, "%.*s/%s", (int)prefix.size, prefix.data,
                                      pbw_type_full_name(pbw_message_type(content)));
  e.access.field = &type->fields[0];
  upb_MessageValue url;
  pbw_status status =
      text ? make_value(&e, e.access.field, PBW_STRING(text), &url) : fail_memory(&e);
  pbw_arena_release(scratch, mark);
  PBW_TRY(status);
  PBW_TRY(store(&e, &type->fields[0], url));
  return store(&e, &type->fields[1], (upb_MessageValue){.str_val = {value.data, value.size}});
}
