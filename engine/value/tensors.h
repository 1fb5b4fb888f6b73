// A query's values going into a tensor, or out as an .npy file. An array of arrays has a shape.
#ifndef ENGINE_VALUE_TENSORS_H
#define ENGINE_VALUE_TENSORS_H

#include "engine/value/runtime.h"

// Stores an array as the tensor's values, in its own element type, and clears any other storage. A
// flat array must fit the tensor's shape; any other sets it.
PBW_MUST_USE pbw_status pbw_tensor_assign(pbw_runtime* runtime, pbw_item* tensor,
                                          const pbw_item* array);

// Changes one value, in constant time after the first. PBW_END, having changed no value, unless
// the tensor has that index and can keep its values as raw numbers.
PBW_MUST_USE pbw_status pbw_tensor_assign_one(pbw_runtime* runtime, pbw_item* tensor, int64_t index,
                                              const pbw_item* value);

// A tensor, an array of numbers or of bools, or one of those.
PBW_MUST_USE pbw_status pbw_item_print_npy(pbw_runtime* runtime, pbw_out* out,
                                           const pbw_item* item);

#endif
