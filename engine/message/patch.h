// The first few edits of a document, kept beside its bytes so that it need not be decoded.
//
// A patch sets one number, string or bytes field of a message that the bytes hold. Only bytes in
// canonical form take patches, so that a message has one payload and a field one record, and
// splicing gives what encoding the edited tree would. A read of one field looks at the patches; any
// other use decodes the document, which applies them.
#ifndef ENGINE_MESSAGE_PATCH_H
#define ENGINE_MESSAGE_PATCH_H

#include "engine/message/document.h"

typedef struct pbw_field_patch pbw_field_patch;

typedef struct pbw_field_patches {
  pbw_field_patch* first;  // By the address of their message, and then by field number.
  uint32_t made;           // Also those that were replaced.
} pbw_field_patches;

// Sets the field of a message whose document is not decoded. PBW_END if a patch cannot do that.
PBW_MUST_USE pbw_status pbw_patches_set(pbw_message* message, const pbw_field* field,
                                        const pbw_value* value);

// If the field of `*message` is patched, makes that a view from which it reads as it was set.
void pbw_patches_redirect(const pbw_field_patches* patches, const pbw_field* field,
                          pbw_view* message);

// The stored bytes of a message with the patches in them, as pieces in the reader's scratch arena.
PBW_MUST_USE pbw_status pbw_patches_splice(const pbw_field_patches* patches, pbw_reader* reader,
                                           pbw_bytes message, pbw_spans* pieces, uint64_t* size);

// Makes them in the tree of the whole document. False if memory ran out.
PBW_MUST_USE bool pbw_patches_apply(const pbw_field_patches* patches, upb_Message* root,
                                    upb_Arena* arena);

#endif
