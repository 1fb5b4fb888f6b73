// A tensor's values as an array that is not built. It reads as one anywhere, but only what needs
// all the values at once expands it. They also are a part of their message, which a path can name.
#ifndef ENGINE_VALUE_ELEMENTS_H
#define ENGINE_VALUE_ELEMENTS_H

#include "engine/tensor/tensor.h"
#include "engine/value/runtime.h"

// Their key in a path.
#define PBW_ELEMENTS_KEY "@elements"

static inline bool pbw_is_elements_key(pbw_bytes key) {
  return pbw_bytes_equal(key, pbw_bytes_of(PBW_ELEMENTS_KEY));
}

// ---- Making ----

// ELEMENTS, or an ARRAY if they are few. Being no tensor is an error that `try` can catch; a fault
// in the data is not.
PBW_MUST_USE pbw_status pbw_item_elements(pbw_runtime* runtime, const pbw_item* tensor,
                                          pbw_item* elements);
// The same for a path, which may be about to replace values that do not fit: only reading them
// fails.
PBW_MUST_USE pbw_status pbw_item_elements_unchecked(pbw_runtime* runtime, const pbw_item* tensor,
                                                    pbw_item* elements);
// ELEMENTS of an .npy file, which outlives the runtime.
PBW_MUST_USE pbw_status pbw_item_parse_npy(pbw_runtime* runtime, const pbw_text* file,
                                           pbw_item* elements);

// The array that they were made of, which has a shape of its own; or NULL for any other value.
static inline const pbw_array* pbw_item_shaped_array(const pbw_item* item) {
  return item->view.kind == PBW_ITEM_ELEMENTS ? (const pbw_array*)item->view.tree : NULL;
}

// ---- Reading ----

// Opens ELEMENTS or a tensor, to be read for as long as `cursor` is held.
PBW_MUST_USE pbw_status pbw_item_open_elements(pbw_runtime* runtime, const pbw_item* item,
                                               pbw_item* cursor);
// Its position, which reports to the runtime's present caller.
pbw_elements* pbw_cursor_elements(pbw_runtime* runtime, const pbw_item* cursor);
// PBW_END after the last.
PBW_MUST_USE pbw_status pbw_cursor_next_element(pbw_runtime* runtime, const pbw_item* cursor,
                                                pbw_item* value);
// For a cell whose role is PBW_CELL_CURSOR.
void pbw_cursor_cell_close(pbw_cell* cell);

// An ARRAY of those from `from` up to `to`. Once asking has cost as much as all of them would, they
// are expanded and kept, so a loop over their indices is linear.
PBW_MUST_USE pbw_status pbw_elements_slice(pbw_runtime* runtime, const pbw_item* elements,
                                           size_t from, size_t to, pbw_item* array);

// Visits the values of an array of any kind, without expanding it.
PBW_MUST_USE pbw_status pbw_each_element(pbw_runtime* runtime, const pbw_item* array,
                                         pbw_status (*visit)(void* context, const pbw_item* value),
                                         void* context);

#endif
