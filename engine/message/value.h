// Checking that a pbw_value suits a field.
#ifndef ENGINE_MESSAGE_VALUE_H
#define ENGINE_MESSAGE_VALUE_H

#include "engine/message/document.h"

// The value as a view of the kind that `field` holds, which points into what the value points to.
// For a MESSAGE, only the kind is set. `owner` is the field that errors name: `field`, or the map
// whose key or value it is.
PBW_MUST_USE pbw_status pbw_value_to_view(const pbw_field* owner, const pbw_field* field,
                                          const pbw_value* value, pbw_view* view,
                                          pbw_error** error);

// For a value that is no message, given to a field that holds one: the field of a wrapper or of a
// google.protobuf.Value that is to hold it, or NULL.
PBW_MUST_USE pbw_status pbw_find_wrapping_field(const pbw_field* owner, const pbw_field* field,
                                                const pbw_value* value, const pbw_field** inner,
                                                pbw_error** error);

#endif
