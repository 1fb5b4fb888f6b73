// The first few edits of a document, kept beside its bytes so that it need not be decoded.
//
// An override sets one number, string or bytes field of a message that the bytes hold. Only bytes
// in canonical form take overrides, so that a message has one payload and a field one record, and
// splicing gives what encoding the edited tree would. A read of one field looks at the overrides;
// any other use decodes the document, which applies them.
#ifndef ENGINE_MESSAGE_OVERRIDES_H
#define ENGINE_MESSAGE_OVERRIDES_H

#include "engine/message/document.h"

typedef struct pbw_override pbw_override;

typedef struct pbw_overrides {
  pbw_override* first;  // By the address of their message, and then by field number.
  uint32_t made;        // Also those that were replaced.
} pbw_overrides;

// Sets the field of a message whose document is not decoded. PBW_END if an override cannot do that.
PBW_MUST_USE pbw_status pbw_overrides_set(pbw_message* message, const pbw_field* field,
                                          const pbw_value* value);

// If the field of `*message` is overridden, makes that a view from which it reads as it was set.
void pbw_overrides_redirect(const pbw_overrides* overrides, const pbw_field* field,
                            pbw_view* message);

// The stored bytes of a message with the overrides in them, as pieces in the reader's scratch
// arena.
PBW_MUST_USE pbw_status pbw_overrides_splice(const pbw_overrides* overrides, pbw_reader* reader,
                                             pbw_bytes message, pbw_spans* pieces, uint64_t* size);

// Makes them in the tree of the whole document. False if memory ran out.
PBW_MUST_USE bool pbw_overrides_apply(const pbw_overrides* overrides, upb_Message* root,
                                      upb_Arena* arena);

#endif
