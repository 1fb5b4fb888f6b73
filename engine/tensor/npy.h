// NumPy's file of one array: a header that spells a Python dict, and then the elements.
#ifndef ENGINE_TENSOR_NPY_H
#define ENGINE_TENSOR_NPY_H

#include "engine/tensor/tensor.h"

// The most dimensions that NumPy allows.
#define PBW_NPY_RANK_MAX 64

// The array points into the file, or into `arena` if its order had to change. An error names the
// file as `name`.
PBW_MUST_USE pbw_status pbw_npy_parse(pbw_bytes file, const char* name, pbw_arena* arena,
                                      pbw_array* array, pbw_error** error);

// `type` is one that NumPy has. `width` is the size of each string, and else ignored.
void pbw_npy_write_header(pbw_out* out, pbw_element_type type, size_t width, const uint64_t* shape,
                          size_t rank);

// For strings, which NumPy pads to one size: reads them all, to find it.
PBW_MUST_USE pbw_status pbw_npy_measure_strings(pbw_elements* elements, size_t* width,
                                                pbw_error** error);

// Writes all the elements, of which none was read yet. Those of a type that NumPy lacks are
// widened.
PBW_MUST_USE pbw_status pbw_npy_write(pbw_out* out, pbw_elements* elements, size_t width);

#endif
