// The values of messages that hints describe as tensors. Opening one checks its shape against what
// is stored, and decodes nothing; the elements then come a batch at a time, in row-major order.
#ifndef ENGINE_TENSOR_TENSOR_H
#define ENGINE_TENSOR_TENSOR_H

#include "engine/view/view.h"
#include "pbwalk/tensor.h"

// Binds a binary pbwalk.TensorLayout to the type, in schema->arena. If `strict`, a name that is
// missing or of the wrong type is an error. Else it is skipped, and `bound` is NULL if the layout
// cannot work without it.
PBW_MUST_USE pbw_status pbw_tensor_layout_bind(pbw_schema* schema, const pbw_type* type,
                                               pbw_bytes layout, bool strict,
                                               const pbw_tensor_layout** bound, pbw_error** error);

// Or NULL.
static inline const pbw_tensor_layout* pbw_tensor_layout_of(const pbw_type* type) {
  return type->hints ? type->hints->tensor : NULL;
}

bool pbw_type_is_dense_tensor(const pbw_type* type);

// The number of elements; UINT64_MAX if it is beyond that.
uint64_t pbw_shape_product(const uint64_t* shape, size_t rank);

// What a tensor says of itself.
typedef struct pbw_tensor_head {
  const char* type_name;  // As the schema calls it.
  uint8_t element_type;   // A pbw_element_type.
  uint8_t kind;           // The pbw_kind of each value: BOOL, INT, UINT, FLOAT, DOUBLE or BYTES.
  uint8_t parts;  // Values for each element: 2 if it is complex, the real part first; else 1.
  size_t rank;
  const uint64_t* shape;
  uint64_t count;            // Of elements.
  pbw_bytes location;        // The file that holds the values; no data if the message does.
  const pbw_field* storage;  // The field that holds them, or NULL.
  const pbw_tensor_layout* layout;
} pbw_tensor_head;

// What a field of a tensor is for.
typedef enum pbw_tensor_role {
  PBW_TENSOR_OTHER,
  PBW_TENSOR_TYPE,
  PBW_TENSOR_SHAPE,
  PBW_TENSOR_VALUES,
  PBW_TENSOR_PLACE,  // It tells whether and where the values are external.
} pbw_tensor_role;

pbw_tensor_role pbw_tensor_role_of(const pbw_tensor_head* head, const pbw_field* field);

// Reads neither the values nor another file. The shape is put in `arena`. PBW_ERROR_TYPE if the
// message is no tensor, or its elements are of a type that the hints do not describe.
PBW_MUST_USE pbw_status pbw_tensor_describe(pbw_reader* reader, pbw_arena* arena,
                                            const pbw_view* message, pbw_tensor_head* head);

// A position in a tensor's values, of which there are head.count * head.parts.
typedef struct pbw_elements {
  pbw_tensor_head head;
  // Of an array of whole-byte elements that lies in the message as it would in memory; else no
  // data.
  pbw_bytes array;
  uint64_t stored;                     // Elements. Those after them are all the same.
  bool is_packed;                      // Narrow values share a byte.
  struct pbw_elements* sparse_values;  // Of a sparse tensor: those that it stores. Else NULL.
  struct pbw_elements_state* state;
} pbw_elements;

// A tensor that is no message.
typedef struct pbw_array {
  pbw_element_type type;
  size_t rank;
  const uint64_t* shape;
  uint64_t count;
  pbw_bytes data;  // The elements, each in whole bytes of its own; for a string, a pbw_bytes.
  bool is_text;    // The strings are UTF-8.
} pbw_array;

// Checks the stored values against the shape and limits.max_elements, and opens external data in
// the folder of `model_path`, which may be NULL. The state is put in `arena`. After a success, call
// pbw_elements_close.
PBW_MUST_USE pbw_status pbw_elements_open(pbw_reader* reader, pbw_arena* arena,
                                          const pbw_view* message, const char* model_path,
                                          pbw_elements* elements);
// The same for a reader of only the first few values: a long run of varints is not counted if its
// size could suit the shape.
PBW_MUST_USE pbw_status pbw_elements_peek(pbw_reader* reader, pbw_arena* arena,
                                          const pbw_view* message, const char* model_path,
                                          pbw_elements* elements);
// The same as if the layout's raw field held `raw`, which is BYTES.
PBW_MUST_USE pbw_status pbw_elements_open_with(pbw_reader* reader, pbw_arena* arena,
                                               const pbw_view* message, const pbw_view* raw,
                                               const char* model_path, pbw_elements* elements);
// The head has no layout. The array must outlive `elements`.
PBW_MUST_USE pbw_status pbw_elements_open_array(pbw_reader* reader, pbw_arena* arena,
                                                const pbw_array* array, pbw_elements* elements);
void pbw_elements_close(pbw_elements* elements);

// Passes the first `count` values, which it must have, before any is read. That takes no time if
// they are stored as bytes.
PBW_MUST_USE pbw_status pbw_elements_skip(pbw_elements* elements, uint64_t count);

// Of a dense tensor of numbers or bools, before any other read: the next `count` stored values,
// laid out as in a raw field, and valid until the next call. `count` is 0 after the last; the other
// calls then give the values that are only implied.
PBW_MUST_USE pbw_status pbw_elements_read_units(pbw_elements* elements, pbw_bytes* units,
                                                size_t* count);

// The next value, in row-major order; PBW_END after the last. A string is BYTES, or what its
// field's hint makes of it. The view outlives `elements`.
PBW_MUST_USE pbw_status pbw_elements_next(pbw_elements* elements, pbw_view* value);

// Of a tensor of numbers or bools: the next values, each as the 64 bits of its view (a FLOAT in the
// low half). `count` is less than `capacity` only at the end.
PBW_MUST_USE pbw_status pbw_elements_read(pbw_elements* elements, uint64_t* values, size_t capacity,
                                          size_t* count);

// Fails as pbw_elements_open does, and with PBW_ERROR_DATA for what a reader can overlook but the
// tensor's format forbids.
PBW_MUST_USE pbw_status pbw_tensor_check(pbw_reader* reader, pbw_arena* arena,
                                         const pbw_view* message, const char* model_path);

// As pbw_message_check_external_data, for a message of the file `from`, which may be NULL.
PBW_MUST_USE pbw_status pbw_tensor_check_external(pbw_reader* reader, const pbw_view* message,
                                                  const char* from, const char* to,
                                                  const pbw_warnings* warnings);

// Whether a tensor in or below the message has external data.
PBW_MUST_USE pbw_status pbw_tensor_has_external(pbw_reader* reader, const pbw_view* message,
                                                bool* has);

#endif
