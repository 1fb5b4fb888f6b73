// Enum names and numbers, from the descriptors.
#include "engine/base/nearest.h"
#include "engine/schema/schema.h"

const pbw_schema* pbw_enum_schema(const pbw_enum* enumeration) { return enumeration->schema; }
const char* pbw_enum_name(const pbw_enum* enumeration) {
  return upb_EnumDef_Name(enumeration->def);
}
const char* pbw_enum_full_name(const pbw_enum* enumeration) { return enumeration->full_name.data; }
bool pbw_enum_is_closed(const pbw_enum* enumeration) { return enumeration->is_closed; }
size_t pbw_enum_value_count(const pbw_enum* enumeration) { return enumeration->value_count; }

const pbw_enum_value* pbw_enum_value_at(const pbw_enum* enumeration, size_t index) {
  return index < enumeration->value_count ? &enumeration->values[index] : NULL;
}

static const pbw_enum_value* value_of(const pbw_enum* enumeration, const upb_EnumValueDef* def) {
  return def ? &enumeration->values[upb_EnumValueDef_Index(def)] : NULL;
}

const pbw_enum_value* pbw_enum_from_name(const pbw_enum* enumeration, const char* name,
                                         size_t size) {
  if (!size) return NULL;
  return value_of(enumeration, upb_EnumDef_FindValueByNameWithSize(enumeration->def, name, size));
}

pbw_status pbw_enum_find_value(const pbw_enum* enumeration, const char* name, size_t size,
                               const pbw_enum_value** value, pbw_error** error) {
  if ((*value = pbw_enum_from_name(enumeration, name, size)) != NULL) return PBW_OK;
  if (!error) return PBW_ERROR_NOT_FOUND;
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, (pbw_bytes){name, size});
  for (uint32_t i = 0; i < enumeration->value_count; i++) {
    pbw_nearest_offer(&nearest, pbw_bytes_of(enumeration->values[i].name));
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "%s has no value \"%.*s\"%s",
                  enumeration->full_name.data, PBW_QUOTE(nearest.word),
                  pbw_nearest_suggestion(&nearest));
}

const pbw_enum_value* pbw_enum_for_number(const pbw_enum* enumeration, int32_t number) {
  if ((uint32_t)number < enumeration->dense_limit) return enumeration->by_number[number];
  return value_of(enumeration, upb_EnumDef_FindValueByNumber(enumeration->def, number));
}

void pbw_enum_from_value(const pbw_enum* enumeration, int32_t number, pbw_enum_value* value) {
  const pbw_enum_value* declared = pbw_enum_for_number(enumeration, number);
  *value = declared ? *declared : (pbw_enum_value){enumeration, NULL, 0, number, -1};
}
