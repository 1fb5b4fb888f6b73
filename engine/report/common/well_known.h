// The values that well-known types stand for, as show and diff print them.
#ifndef ENGINE_REPORT_COMMON_WELL_KNOWN_H
#define ENGINE_REPORT_COMMON_WELL_KNOWN_H

#include "engine/view/view.h"

static inline bool pbw_stands_for_value(const pbw_view* value) {
  return value->kind == PBW_KIND_MESSAGE && value->type->well_known &&
         value->type->well_known != kUpb_WellKnown_Any;
}

// Replaces such a message by its value:
//
//   Timestamp, Duration, FieldMask   a STRING, in reader->scratch
//   a wrapper                        its scalar
//   Struct, ListValue                the MAP or LIST of its Values
//   Value                            one of those, or NULL
//
// Any other view stays as it is, and so does a message of which that would hide something: one with
// unknown fields, a time out of range, a Value with no kind.
PBW_MUST_USE pbw_status pbw_unwrap_well_known(pbw_reader* reader, pbw_view* value);

// Whether the field only leads from a Struct, ListValue or Value to the Values inside it. A path
// may leave such a step out.
static inline bool pbw_leads_to_values(const pbw_field* field) {
  uint8_t parent = field->parent ? field->parent->well_known : 0;
  return field->message && (parent == kUpb_WellKnown_Struct || parent == kUpb_WellKnown_ListValue ||
                            parent == kUpb_WellKnown_Value);
}

#endif
