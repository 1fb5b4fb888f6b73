// The messages that an edit moves instead of copying, so that handles to them stay in their root.
//
// A upb_Message has at most one place in a tree. So it can be given a place only by the edit that
// takes it out of its own, and then only once.
#ifndef ENGINE_MESSAGE_MOVE_H
#define ENGINE_MESSAGE_MOVE_H

#include "engine/base/table.h"
#include "upb/message/array.h"
#include "upb/message/message.h"

// The messages that one edit takes out of a field. A zeroed one is empty.
typedef struct pbw_removals {
  pbw_table by_address;
} pbw_removals;

// False if memory ran out.
PBW_MUST_USE bool pbw_removals_add(pbw_removals* removals, pbw_arena* arena,
                                   const upb_Message* tree);
// Whether the message is among them and was not claimed before.
bool pbw_removals_claim(pbw_removals* removals, const upb_Message* tree);

// Swapping or shifting elements takes two edits: one copies a message to its new place, and the
// next overwrites the old. This is the first. If the second follows, the original replaces its
// copy, which nobody can tell so long as neither was edited and the copy has no handle.
typedef struct pbw_pending_move {
  const upb_Message* copy;  // NULL if there is none, and then the rest is undefined.
  const upb_Message* original;
  // What this edit, or the first of an unbroken run of moves, took out of the list; or NULL. A swap
  // or a rotation puts it where the original was.
  const upb_Message* replaced;
  upb_Array* list;
  size_t index;         // Of the copy.
  uint64_t generation;  // The document's, just after the edit.
} pbw_pending_move;

// Whether to remove the element at `index` now would be the second edit.
bool pbw_move_is_completed_by(const pbw_pending_move* move, uint64_t generation,
                              const upb_Array* list, size_t index);
void pbw_move_complete(pbw_pending_move* move);

#endif
