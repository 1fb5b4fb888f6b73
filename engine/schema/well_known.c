#include "engine/schema/well_known.h"

#include <stdint.h>

// The types of the fields numbered from 1, ended by a zero.
static const uint8_t kFieldTypes[][7] = {
    [kUpb_WellKnown_Any] = {kUpb_FieldType_String, kUpb_FieldType_Bytes},
    [kUpb_WellKnown_FieldMask] = {kUpb_FieldType_String},
    [kUpb_WellKnown_Duration] = {kUpb_FieldType_Int64, kUpb_FieldType_Int32},
    [kUpb_WellKnown_Timestamp] = {kUpb_FieldType_Int64, kUpb_FieldType_Int32},
    [kUpb_WellKnown_DoubleValue] = {kUpb_FieldType_Double},
    [kUpb_WellKnown_FloatValue] = {kUpb_FieldType_Float},
    [kUpb_WellKnown_Int64Value] = {kUpb_FieldType_Int64},
    [kUpb_WellKnown_UInt64Value] = {kUpb_FieldType_UInt64},
    [kUpb_WellKnown_Int32Value] = {kUpb_FieldType_Int32},
    [kUpb_WellKnown_UInt32Value] = {kUpb_FieldType_UInt32},
    [kUpb_WellKnown_StringValue] = {kUpb_FieldType_String},
    [kUpb_WellKnown_BytesValue] = {kUpb_FieldType_Bytes},
    [kUpb_WellKnown_BoolValue] = {kUpb_FieldType_Bool},
    [kUpb_WellKnown_Value] = {kUpb_FieldType_Enum, kUpb_FieldType_Double, kUpb_FieldType_String,
                              kUpb_FieldType_Bool, kUpb_FieldType_Message, kUpb_FieldType_Message},
    [kUpb_WellKnown_ListValue] = {kUpb_FieldType_Message},
    [kUpb_WellKnown_Struct] = {kUpb_FieldType_Message},
};

upb_WellKnown pbw_well_known_kind(const upb_MessageDef* def) {
  upb_WellKnown kind = upb_MessageDef_WellKnownType(def);
  if (!kind || upb_MessageDef_ExtensionRangeCount(def)) return kUpb_WellKnown_Unspecified;
  bool is_struct = kind == kUpb_WellKnown_Struct;
  bool is_repeated =
      is_struct || kind == kUpb_WellKnown_FieldMask || kind == kUpb_WellKnown_ListValue;
  int count = 0;
  for (; kFieldTypes[kind][count]; count++) {
    const upb_FieldDef* field = upb_MessageDef_FindFieldByNumber(def, (uint32_t)count + 1);
    if (!field || upb_FieldDef_Type(field) != kFieldTypes[kind][count] ||
        upb_FieldDef_IsRepeated(field) != is_repeated || upb_FieldDef_IsMap(field) != is_struct ||
        !upb_FieldDef_RealContainingOneof(field) == (kind == kUpb_WellKnown_Value)) {
      return kUpb_WellKnown_Unspecified;
    }
  }
  return count == upb_MessageDef_FieldCount(def) ? kind : kUpb_WellKnown_Unspecified;
}
