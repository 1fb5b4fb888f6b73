// Writing the fields of a dense tensor as its layout has them, as wire bytes in memory.
#ifndef ENGINE_TENSOR_STORE_H
#define ENGINE_TENSOR_STORE_H

#include "engine/tensor/element.h"
#include "engine/tensor/layout.h"
#include "engine/wire/builder.h"

// The layout's first element of that type, or NULL.
const pbw_element_layout* pbw_layout_element(const pbw_tensor_layout* layout,
                                             pbw_element_type type);

// Where new values go: the raw field if it suits, else that of their type. Or NULL.
const pbw_field* pbw_layout_storage(const pbw_tensor_layout* layout,
                                    const pbw_element_layout* element);

// Whether the field can hold values, or tell where else they are.
bool pbw_layout_stores_in(const pbw_tensor_layout* layout, const pbw_field* field);

// Whether its fields can tell that shape.
bool pbw_layout_has_room(const pbw_tensor_layout* layout, const uint64_t* shape, size_t rank);

// It must not move. A failure to allocate is kept for pbw_store_finish.
typedef struct pbw_store {
  pbw_out out;
  pbw_builder builder;
  const pbw_tensor_layout* layout;
  const pbw_element_layout* element;
  const pbw_element_traits* traits;
  const pbw_field* field;
  pbw_opening opening;  // Of a packed list, or of raw strings,
  pbw_out strings;      // whose bytes follow all their lengths.
  uint8_t unit;         // Narrow values that wait for the rest of their byte.
  unsigned unit_bits;
} pbw_store;

// Writes the type and the shape, and expects `count` values. The layout has storage for them, and
// room for the shape.
void pbw_store_begin(pbw_store* self, pbw_budget* budget, const pbw_tensor_layout* layout,
                     const pbw_element_layout* element, const uint64_t* shape, size_t rank,
                     uint64_t count);
// A pattern from pbw_element_encode.
void pbw_store_number(pbw_store* self, uint64_t pattern);
void pbw_store_string(pbw_store* self, pbw_bytes string);
// All the values of a dense tensor of the same element type, of which none was read yet.
PBW_MUST_USE pbw_status pbw_store_elements(pbw_store* self, pbw_elements* elements);
// Leaves the message in `out`, which the caller frees either way. Returns the first failure.
PBW_MUST_USE pbw_status pbw_store_finish(pbw_store* self, pbw_status status, pbw_error** error);

#endif
