// The tree backend's building blocks: values as upb stores them, read without a call.
#ifndef ENGINE_VIEW_TREE_BACKEND_H
#define ENGINE_VIEW_TREE_BACKEND_H

#include "engine/view/wire_backend.h"
#include "upb/message/accessors.h"
#include "upb/message/array.h"

// The value at `index` in an array of the field's values. A upb_MessageValue is an array of one.
PBW_INLINE void pbw_view_of_slot(const pbw_field* field, const void* slots, size_t index,
                                 pbw_view* view) {
  *view = (pbw_view){.kind = field->element_kind};
  switch (field->type) {
    case PBW_TYPE_MESSAGE:
    case PBW_TYPE_GROUP:
      *view = pbw_view_of_tree(field->message, ((const upb_Message* const*)slots)[index]);
      break;
    case PBW_TYPE_STRING:
    case PBW_TYPE_BYTES: {
      upb_StringView string = ((const upb_StringView*)slots)[index];
      view->flags = field->type == PBW_TYPE_STRING && !field->checks_utf8 ? PBW_VIEW_UNCHECKED : 0;
      view->data = string.data ? string.data : "";
      view->size = string.size;
      break;
    }
    case PBW_TYPE_BOOL:
      view->integer = ((const bool*)slots)[index];
      break;
    case PBW_TYPE_ENUM:
    case PBW_TYPE_INT32:
    case PBW_TYPE_SINT32:
    case PBW_TYPE_SFIXED32:
      view->enumeration = field->enumeration;
      view->integer = (int32_t)pbw_load32((const char*)slots + 4 * index);
      break;
    case PBW_TYPE_FLOAT:
    case PBW_TYPE_UINT32:
    case PBW_TYPE_FIXED32:
      view->unsigned_integer = pbw_load32((const char*)slots + 4 * index);
      break;
    default:
      view->unsigned_integer = pbw_load64((const char*)slots + 8 * index);
  }
}

// Whether a singular field with presence is set.
PBW_INLINE bool pbw_tree_has(const upb_Message* tree, const pbw_field* field) {
  return PBW_UNLIKELY(field->is_extension)
             ? upb_Message_HasExtension(tree, (const upb_MiniTableExtension*)field->layout)
             : upb_Message_HasBaseField(tree, field->layout);
}

// As pbw_view_get, without hints. `tree` may be NULL.
PBW_INLINE void pbw_tree_get(const upb_Message* tree, const pbw_field* field, pbw_view* value) {
  // upb's accessors for a known kind are plain loads, so the usual kinds get theirs.
  if (PBW_LIKELY(tree && !field->is_extension)) {
    if (field->kind == PBW_KIND_LIST) {
      *value = (pbw_view){.kind = PBW_KIND_LIST,
                          .backend = PBW_BACKEND_TREE,
                          .field = field,
                          .tree = upb_Message_GetArray(tree, field->layout)};
      return;
    }
    if (field->kind == PBW_KIND_MESSAGE && upb_Message_HasBaseField(tree, field->layout)) {
      *value = pbw_view_of_tree(field->message, upb_Message_GetMessage(tree, field->layout));
      return;
    }
  }
  bool may_be_set = tree && (!field->has_presence || pbw_tree_has(tree, field));
  upb_MessageValue slot = upb_MessageValue_Zero();
  if (may_be_set) slot = upb_Message_GetField(tree, field->layout, slot);
  if (field->kind >= PBW_KIND_LIST) {
    *value = (pbw_view){
        .kind = field->kind, .backend = PBW_BACKEND_TREE, .field = field, .tree = slot.array_val};
    return;
  }
  if (may_be_set) pbw_view_of_slot(field, &slot, 0, value);
  if (!may_be_set || pbw_is_implied(field, value)) *value = (pbw_view){0};
}

#endif
