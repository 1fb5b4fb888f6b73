/* The values of a message that hints describe as a tensor, however they are stored.
 *
 * A tensor keeps its message alive and belongs to the same thread. After an edit of the message,
 * the calls that return a status give PBW_ERROR_STALE. */
#ifndef PBWALK_TENSOR_H
#define PBWALK_TENSOR_H

#include "pbwalk/schema.h"

struct pbw_message;

/* Numbered as TensorLayout.Type in the hints' schema, which describes each. */
typedef enum pbw_element_type {
  PBW_ELEMENT_BOOL = 1,
  PBW_ELEMENT_STRING = 2,
  PBW_ELEMENT_INT2 = 3,
  PBW_ELEMENT_INT4 = 4,
  PBW_ELEMENT_INT8 = 5,
  PBW_ELEMENT_INT16 = 6,
  PBW_ELEMENT_INT32 = 7,
  PBW_ELEMENT_INT64 = 8,
  PBW_ELEMENT_UINT2 = 9,
  PBW_ELEMENT_UINT4 = 10,
  PBW_ELEMENT_UINT8 = 11,
  PBW_ELEMENT_UINT16 = 12,
  PBW_ELEMENT_UINT32 = 13,
  PBW_ELEMENT_UINT64 = 14,
  PBW_ELEMENT_FLOAT16 = 15,
  PBW_ELEMENT_FLOAT32 = 16,
  PBW_ELEMENT_FLOAT64 = 17,
  PBW_ELEMENT_COMPLEX64 = 18,
  PBW_ELEMENT_COMPLEX128 = 19,
  PBW_ELEMENT_BFLOAT16 = 20,
  PBW_ELEMENT_FLOAT8_E4M3FN = 21,
  PBW_ELEMENT_FLOAT8_E4M3FNUZ = 22,
  PBW_ELEMENT_FLOAT8_E4M3B11FNUZ = 23,
  PBW_ELEMENT_FLOAT8_E5M2 = 24,
  PBW_ELEMENT_FLOAT8_E5M2FNUZ = 25,
  PBW_ELEMENT_FLOAT8_E8M0FNU = 26,
  PBW_ELEMENT_FLOAT4_E2M1FN = 27,
} pbw_element_type;

/* The name that NumPy or ml_dtypes has for it, such as "float32" or "float8_e5m2"; "string" for
 * strings. NULL for a number that is no element type. */
PBW_API const char* pbw_element_type_name(pbw_element_type type);
/* The type that pbw_tensor_read gives for it: FLOAT32 for narrower floats, INT8 and UINT8 for
 * narrower integers, else the same. No value changes. */
PBW_API pbw_element_type pbw_element_type_widened(pbw_element_type type);
/* The bytes that pbw_tensor_read writes for one element. For a string, sizeof(pbw_bytes). */
PBW_API size_t pbw_element_type_widened_size(pbw_element_type type);

typedef struct pbw_tensor pbw_tensor;

/* Whether the schema's hints say how this type stores a tensor. */
PBW_API bool pbw_type_is_tensor(const pbw_type* type);

/* Checks that the shape and the stored values agree, and decodes none. External data is looked for
 * in the folder of the file that the message came from, and refused if its path or a link leaves
 * that folder, unless the link leads into the `data_root` that the file was opened with. A sparse
 * tensor gives its dense values. PBW_ERROR_TYPE if the message is no tensor or its elements are of
 * no type above. */
PBW_API pbw_status pbw_tensor_open(const struct pbw_message* message, pbw_tensor** tensor,
                                   pbw_error** error);
/* Also ends the life of its shape, and of the bytes that it lent. */
PBW_API void pbw_tensor_free(pbw_tensor* tensor);

/* As stored. pbw_tensor_read gives its widened type. */
PBW_API pbw_element_type pbw_tensor_element_type(const pbw_tensor* tensor);
/* What the schema calls the element type. */
PBW_API const char* pbw_tensor_type_name(const pbw_tensor* tensor);
/* The number of dimensions: 0 for a scalar. */
PBW_API size_t pbw_tensor_rank(const pbw_tensor* tensor);
/* The size of each dimension, outermost first. Borrowed. */
PBW_API const uint64_t* pbw_tensor_shape(const pbw_tensor* tensor);
/* The number of elements: the product of the shape. */
PBW_API uint64_t pbw_tensor_count(const pbw_tensor* tensor);

/* The elements where they lie, if the message holds them as one little-endian array of the element
 * type, a whole number of bytes each; else `data->data` is NULL. They may not be aligned, and live
 * until the tensor is released or the message edited. */
PBW_API pbw_status pbw_tensor_data(const pbw_tensor* tensor, pbw_bytes* data, pbw_error** error);

/* Decodes the next elements, in row-major order, into an array of `capacity` elements of the
 * widened type. `count` is less than `capacity` only at the end. A bool is one byte, a complex
 * number its real then its imaginary part, and a string a pbw_bytes that lives as pbw_tensor_data's
 * do. */
PBW_API pbw_status pbw_tensor_read(pbw_tensor* tensor, void* elements, size_t capacity,
                                   size_t* count, pbw_error** error);

/* Makes a message of a tensor's type, yours to release, from a copy of `size` bytes of elements in
 * row-major order. Each is little-endian, of `element_type` itself; one of fewer than 8 bits has a
 * byte of its own, and a string is a pbw_bytes. PBW_ERROR_TYPE if the type cannot hold them.
 * `limits` may be NULL. */
PBW_API pbw_status pbw_message_new_tensor(const pbw_type* type, pbw_element_type element_type,
                                          const uint64_t* shape, size_t rank, const void* data,
                                          size_t size, const pbw_limits* limits,
                                          struct pbw_message** message, pbw_error** error);

/* Call it before saving the message as `path`. Warns once for each file of external data that a
 * tensor at any depth names, and that in the folder of `path` is missing, too short, or unlike the
 * one beside the message's own file. PBW_ERROR_ARGUMENT if `path` is such a file itself. */
PBW_API pbw_status pbw_message_check_external_data(const struct pbw_message* message,
                                                   const char* path, const pbw_warnings* warnings,
                                                   pbw_error** error);

#endif
