// The well-known types as the values that they stand for.
//
// Such a message stays a message, with its fields and its printing. It is replaced by its value
// only where a message would make no sense: beside a scalar, or where one is needed.
#ifndef ENGINE_VALUE_WELL_KNOWN_H
#define ENGINE_VALUE_WELL_KNOWN_H

#include "engine/format/common/clock.h"
#include "engine/value/runtime.h"

// A upb_WellKnown, which is 0 for any other value.
static inline int pbw_item_well_known(const pbw_item* item) {
  return pbw_item_is_message(item) ? item->view.type->well_known : 0;
}
static inline bool pbw_is_wrapper(int well_known) {
  return well_known >= kUpb_WellKnown_DoubleValue && well_known <= kUpb_WellKnown_BoolValue;
}
static inline bool pbw_item_is_time(const pbw_item* item) {
  int type = pbw_item_well_known(item);
  return type == kUpb_WellKnown_Timestamp || type == kUpb_WellKnown_Duration;
}

// ---- From a message to its value, in place. Each leaves other values alone. ----

// A wrapper, Timestamp, Duration or FieldMask, a Value that holds a scalar, or an Any of these.
PBW_MUST_USE pbw_status pbw_item_to_scalar(pbw_runtime* runtime, pbw_item* item);
// The same, but a time stays a message.
PBW_MUST_USE pbw_status pbw_item_to_operand(pbw_runtime* runtime, pbw_item* item);
// Every one at any depth, also a Struct or a ListValue. `depth` is 0 for a whole value.
PBW_MUST_USE pbw_status pbw_item_unwrap(pbw_runtime* runtime, pbw_item* item, uint64_t depth);

// Replaces two values with ones that compare as these should, or gives PBW_END if they are to be
// compared as they are. With `is_strict`, a string beside a time must spell one.
PBW_MUST_USE pbw_status pbw_unwrap_compared(pbw_runtime* runtime, pbw_item* a, pbw_item* b,
                                            bool is_strict);

// ---- Times ----

PBW_MUST_USE pbw_status pbw_item_time(pbw_runtime* runtime, const pbw_item* message,
                                      pbw_time* time);
// The seconds of a Timestamp or a Duration, in place.
PBW_MUST_USE pbw_status pbw_time_to_number(pbw_runtime* runtime, pbw_item* item);
// `a + b` or `a - b`, where one is a time and the other a time or a string that spells one. PBW_END
// for any other pair.
PBW_MUST_USE pbw_status pbw_times_add(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b,
                                      bool subtracts, pbw_item* result);

// ---- Struct, ListValue and Value as JSON ----

// Whether the key, which no field of the message has as its name, is one of that JSON's.
bool pbw_is_json_key(const pbw_item* message, const pbw_item* key);
// Replaces such a message with its map, its list or its scalar.
PBW_MUST_USE pbw_status pbw_item_to_json_container(pbw_runtime* runtime, pbw_item* message);
// `.[key]` for such a key, as a plain value.
PBW_MUST_USE pbw_status pbw_index_json(pbw_runtime* runtime, const pbw_item* message,
                                       const pbw_item* key, pbw_item* value, bool* is_there);

// ---- From a value to a message, in place ----

// PBW_END if the value is not one that the well-known type stands for, as an object of its fields
// is not.
PBW_MUST_USE pbw_status pbw_wrap(pbw_runtime* runtime, const pbw_type* type, pbw_item* value,
                                 uint64_t depth);
// The same for a Timestamp or a Duration, from a string or a number of seconds.
PBW_MUST_USE pbw_status pbw_wrap_time(pbw_runtime* runtime, const pbw_type* type, pbw_item* value);
// Any value as a google.protobuf.Value. An object becomes a Struct, whatever its keys are.
PBW_MUST_USE pbw_status pbw_wrap_json(pbw_runtime* runtime, const pbw_type* value_type,
                                      pbw_item* value, uint64_t depth);

// The members of a Value, in the order of their numbers.
enum {
  PBW_VALUE_NULL,
  PBW_VALUE_NUMBER,
  PBW_VALUE_STRING,
  PBW_VALUE_BOOL,
  PBW_VALUE_STRUCT,
  PBW_VALUE_LIST,
};

#endif
