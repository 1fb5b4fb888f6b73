// Reflection on message types, their fields and their oneofs.
#include "engine/base/nearest.h"
#include "engine/schema/schema.h"

const pbw_schema* pbw_type_schema(const pbw_type* type) { return type->schema; }
const char* pbw_type_name(const pbw_type* type) { return upb_MessageDef_Name(type->def); }
const char* pbw_type_full_name(const pbw_type* type) { return type->full_name.data; }
bool pbw_type_is_map_entry(const pbw_type* type) { return type->is_map_entry; }
size_t pbw_type_field_count(const pbw_type* type) {
  return type->field_count - type->extension_count;
}
size_t pbw_type_extension_count(const pbw_type* type) { return type->extension_count; }
size_t pbw_type_oneof_count(const pbw_type* type) { return type->oneof_count; }

static const pbw_field* field_of(const pbw_type* type, const upb_FieldDef* def) {
  return def ? pbw_field_numbered(type, upb_FieldDef_Number(def)) : NULL;
}

const pbw_field* pbw_type_field(const pbw_type* type, size_t index) {
  if (index >= pbw_type_field_count(type)) return NULL;
  return field_of(type, upb_MessageDef_Field(type->def, (int)index));
}

const pbw_field* pbw_type_extension(const pbw_type* type, size_t index) {
  return index < type->extension_count ? type->extensions[index] : NULL;
}

const pbw_oneof* pbw_type_oneof(const pbw_type* type, size_t index) {
  return index < type->oneof_count ? &type->oneofs[index] : NULL;
}

const pbw_field* pbw_type_field_by_number(const pbw_type* type, uint32_t number) {
  size_t low = 0;
  for (size_t high = type->field_count; low < high;) {
    size_t middle = (low + high) / 2;
    if (type->fields[middle].number < number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < type->field_count && type->fields[low].number == number ? &type->fields[low] : NULL;
}

const pbw_field* pbw_type_field_by_name(const pbw_type* type, const char* name, size_t size) {
  if (!size) return NULL;
  if (size < 3 || name[0] != '[' || name[size - 1] != ']') {
    return field_of(type, upb_MessageDef_FindFieldByNameWithSize(type->def, name, size));
  }
  for (uint32_t i = 0; type->schema->provenance && i < type->field_count; i++) {
    if (pbw_bytes_equal(type->fields[i].name, (pbw_bytes){name, size})) return &type->fields[i];
  }
  const upb_FieldDef* def =
      upb_DefPool_FindExtensionByNameWithSize(type->schema->pool, name + 1, size - 2);
  return def && upb_FieldDef_ContainingType(def) == type->def ? field_of(type, def) : NULL;
}

const pbw_field* pbw_type_field_by_json_name(const pbw_type* type, const char* name, size_t size) {
  const pbw_field* field =
      field_of(type, upb_MessageDef_FindByJsonNameWithSize(type->def, size ? name : "", size));
  if (field && field->yields_json_name) field = pbw_type_field_by_name(type, name, size);
  // upb also accepts the schema's spelling.
  return field && pbw_bytes_equal(field->json_name, (pbw_bytes){name, size}) ? field : NULL;
}

static const pbw_oneof* oneof_named(const pbw_type* type, pbw_bytes name) {
  if (!name.size) return NULL;
  const upb_OneofDef* def = upb_MessageDef_FindOneofByNameWithSize(type->def, name.data, name.size);
  return def ? pbw_type_oneof(type, upb_OneofDef_Index(def)) : NULL;
}

pbw_status pbw_type_find_field(const pbw_type* type, const char* name, size_t size,
                               const pbw_field** field, pbw_error** error) {
  *field = pbw_type_field_by_name(type, name, size);
  if (!*field) *field = pbw_type_field_by_json_name(type, name, size);
  if (*field) return PBW_OK;
  if (!error) return PBW_ERROR_NOT_FOUND;

  pbw_bytes wanted = {name, size};
  const pbw_oneof* oneof = oneof_named(type, wanted);
  if (oneof) {
    return pbw_fail(error, PBW_ERROR_NOT_FOUND,
                    "\"%.*s\" is a oneof of %s, not a field; name a member such as \"%s\"",
                    PBW_QUOTE(wanted), type->full_name.data, pbw_oneof_field(oneof, 0)->name.data);
  }
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, wanted);
  for (uint32_t i = 0; i < type->field_count; i++)
    pbw_nearest_offer(&nearest, type->fields[i].name);
  // Only someone who writes in camel case is offered the JSON spelling.
  bool has_capital = false;
  for (size_t i = 0; i < size; i++) has_capital |= name[i] >= 'A' && name[i] <= 'Z';
  for (uint32_t i = 0; i < type->field_count; i++) {
    const pbw_field* each = &type->fields[i];
    pbw_nearest_offer_as(&nearest, each->json_name, has_capital ? each->json_name : each->name);
  }
  bool is_unseen = type->schema->provenance == PBW_INFERRED_FROM_TEXT && !nearest.best.data;
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "%s has no field \"%.*s\"%s", type->full_name.data,
                  PBW_QUOTE(wanted),
                  is_unseen ? "; one that the input lacks here needs the real schema"
                            : pbw_nearest_suggestion(&nearest));
}

pbw_status pbw_type_find_oneof(const pbw_type* type, const char* name, size_t size,
                               const pbw_oneof** oneof, pbw_error** error) {
  pbw_bytes wanted = {name, size};
  if ((*oneof = oneof_named(type, wanted)) != NULL) return PBW_OK;
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, wanted);
  for (uint32_t i = 0; i < type->oneof_count; i++) {
    pbw_nearest_offer(&nearest, pbw_bytes_of(pbw_oneof_name(&type->oneofs[i])));
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "%s has no oneof \"%.*s\"%s", type->full_name.data,
                  PBW_QUOTE(wanted), pbw_nearest_suggestion(&nearest));
}

const char* pbw_field_name(const pbw_field* field) { return upb_FieldDef_Name(field->def); }
const char* pbw_field_full_name(const pbw_field* field) {
  return upb_FieldDef_FullName(field->def);
}
const char* pbw_field_json_name(const pbw_field* field) { return field->json_name.data; }
uint32_t pbw_field_number(const pbw_field* field) { return field->number; }
pbw_field_type pbw_field_declared_type(const pbw_field* field) { return field->type; }
pbw_kind pbw_field_kind(const pbw_field* field) { return field->kind; }
pbw_kind pbw_field_element_kind(const pbw_field* field) { return field->element_kind; }
bool pbw_field_has_presence(const pbw_field* field) { return field->has_presence; }
bool pbw_field_is_required(const pbw_field* field) { return field->is_required; }
bool pbw_field_is_packed(const pbw_field* field) { return field->is_packed; }
bool pbw_field_is_extension(const pbw_field* field) { return field->is_extension; }
const pbw_type* pbw_field_parent(const pbw_field* field) { return field->parent->original; }
const pbw_enum* pbw_field_enum(const pbw_field* field) { return field->enumeration; }
const pbw_oneof* pbw_field_oneof(const pbw_field* field) { return field->oneof; }

const pbw_type* pbw_field_message_type(const pbw_field* field) {
  return field->message ? field->message->original : NULL;
}

const char* pbw_field_type_name(pbw_field_type type) {
  static const char kNames[][9] = {"",         "double",   "float",   "int64",  "uint64",
                                   "int32",    "fixed64",  "fixed32", "bool",   "string",
                                   "group",    "message",  "bytes",   "uint32", "enum",
                                   "sfixed32", "sfixed64", "sint32",  "sint64"};
  return kNames[(size_t)type < PBW_COUNT(kNames) ? type : 0];
}

const char* pbw_oneof_name(const pbw_oneof* oneof) { return upb_OneofDef_Name(oneof->def); }
const pbw_type* pbw_oneof_parent(const pbw_oneof* oneof) { return oneof->parent; }

size_t pbw_oneof_field_count(const pbw_oneof* oneof) {
  return (size_t)upb_OneofDef_FieldCount(oneof->def);
}

const pbw_field* pbw_oneof_field(const pbw_oneof* oneof, size_t index) {
  if (index >= pbw_oneof_field_count(oneof)) return NULL;
  return field_of(oneof->parent, upb_OneofDef_Field(oneof->def, (int)index));
}
