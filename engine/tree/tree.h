// Making upb trees that hold exactly what the wire backend reads.
//
// `arena` draws on the budget of the reader's scratch arena. `depth` is how far below its root the
// tree will stand. Hints play no part, and required fields are not checked.
#ifndef ENGINE_TREE_TREE_H
#define ENGINE_TREE_TREE_H

#include "engine/view/validate.h"
#include "upb/message/accessors.h"
#include "upb/reflection/message.h"

// An empty message, or NULL if memory ran out.
upb_Message* pbw_tree_new(const pbw_type* type, upb_Arena* arena);

// The submessage, array or map in a field, which is made if it is not there. False if memory ran
// out.
PBW_MUST_USE bool pbw_tree_mutable(upb_Message* tree, const pbw_field* field, upb_Arena* arena,
                                   upb_MutableMessageValue* value);

// A new tree, whose strings point into `bytes`. Every byte is validated.
PBW_MUST_USE pbw_status pbw_tree_decode(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                        uint64_t depth, upb_Arena* arena, upb_Message** tree);

// The same in two steps, for a tree with content that a fault in the bytes must leave as it was.
PBW_MUST_USE pbw_status pbw_tree_validate(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                          uint64_t depth, pbw_findings* findings);
PBW_MUST_USE pbw_status pbw_tree_merge_valid(pbw_reader* reader, const pbw_type* type,
                                             pbw_bytes bytes, const pbw_findings* findings,
                                             upb_Arena* arena, upb_Message* tree);

// Sets a singular field. False if memory ran out.
PBW_MUST_USE PBW_INLINE bool pbw_tree_set(upb_Message* tree, const pbw_field* field,
                                          upb_MessageValue value, upb_Arena* arena) {
  if (PBW_UNLIKELY(field->is_extension)) {
    return upb_Message_SetFieldByDef(tree, field->def, value, arena);
  }
  upb_Message_SetBaseField(tree, field->layout, &value);
  return true;
}

// Whether another member of the field's oneof is set.
bool pbw_tree_has_rival(const upb_Message* tree, const pbw_field* field);

// Adds the unknown fields of any view to a tree, as copies.
PBW_MUST_USE pbw_status pbw_tree_add_unknown(pbw_reader* reader, const pbw_view* source,
                                             upb_Arena* arena, upb_Message* tree);

#endif
