// Which element of a list, or entry of a map, became which. The result reads the same whatever the
// answer; the answer decides which text and comments each element gets.
#ifndef ENGINE_REVISE_PAIRING_H
#define ENGINE_REVISE_PAIRING_H

#include "engine/base/align.h"
#include "engine/view/view.h"

// Where the bytes of a new message were copied from: it is `pieces`, joined at `joined`.
typedef struct pbw_ancestry {
  const pbw_bytes* pieces;
  const size_t* offsets;  // Of each piece.
  size_t count;
  pbw_bytes joined;
  size_t latest;  // The piece that was looked at last.
} pbw_ancestry;

// The stretch of a list between the elements that stay as they are at its start and at its end. A
// map is the list of its entries as they are stored, which is their order in the text.
typedef struct pbw_window {
  size_t first;      // The index of its first element.
  size_t counts[2];  // In each of these, the old side and then the new.
  pbw_view* elements[2];
  size_t* partners[2];  // As pbw_align gives them.
} pbw_window;

// Of two scalars, or of the bytes of two messages.
static inline bool pbw_views_are_identical(const pbw_view* a, const pbw_view* b) {
  if (a->kind != b->kind) return false;
  if (a->kind <= PBW_KIND_ENUM) return !a->kind || pbw_view_bits(a) == pbw_view_bits(b);
  return pbw_view_has_payload(a) && pbw_view_has_payload(b) &&
         pbw_bytes_equal(pbw_view_bytes(a), pbw_view_bytes(b));
}

// The field's value, or its default.
PBW_MUST_USE pbw_status pbw_view_get_or_default(pbw_reader* reader, const pbw_view* message,
                                                const pbw_field* field, pbw_view* value);

// The window is empty on both sides if the lists are the same.
PBW_MUST_USE pbw_status pbw_pair_elements(pbw_reader* reader, pbw_arena* arena,
                                          pbw_ancestry* ancestry, const pbw_view* old_list,
                                          const pbw_view* new_list, pbw_window* window);

#endif
