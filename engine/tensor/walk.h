// Finding the tensors in a message.
#ifndef ENGINE_TENSOR_WALK_H
#define ENGINE_TENSOR_WALK_H

#include "engine/view/validate.h"

// Visits each tensor in or below the message whose type `is_wanted`. It enters only fields that can
// lead to one, and stops at the first visit that does not give PBW_OK.
PBW_MUST_USE pbw_status pbw_walk_tensors(pbw_reader* reader, const pbw_view* message,
                                         bool (*is_wanted)(const pbw_type* type),
                                         const pbw_tensor_visitor* visitor);

#endif
