// A sparse tensor's dense values, from the two tensors that hold its values and their places.
#ifndef ENGINE_TENSOR_SPARSE_H
#define ENGINE_TENSOR_SPARSE_H

#include "engine/tensor/layout.h"

typedef struct pbw_sparse {
  pbw_reader* reader;
  pbw_view tensor;
  pbw_tensor_head head;
  pbw_elements values;
  pbw_elements indices;
  size_t width;    // Numbers in an index: 1, or one for each dimension.
  uint64_t taken;  // Indices.
  uint64_t next;   // The place of the next stored element; head.count if there is none.
  uint64_t at;     // The place of the next element to give.
} pbw_sparse;

// One of the two tensors. An empty one if it is not set.
PBW_MUST_USE pbw_status pbw_sparse_part(pbw_reader* reader, const pbw_view* tensor,
                                        const pbw_field* field, pbw_view* part);

// Checks every index. `self` has its first three members. Close it after a failure too.
PBW_MUST_USE pbw_status pbw_sparse_open(pbw_sparse* self, pbw_arena* arena, const char* model_path);
void pbw_sparse_close(pbw_sparse* self);

// The next `count` values, which are whole elements, as pbw_elements_read gives them.
PBW_MUST_USE pbw_status pbw_sparse_read(pbw_sparse* self, uint64_t* values, size_t count);
PBW_MUST_USE pbw_status pbw_sparse_next_string(pbw_sparse* self, pbw_view* string);

#endif
