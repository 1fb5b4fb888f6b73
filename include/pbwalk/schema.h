/* Schemas, message types, fields, oneofs and enums.
 *
 * All are immutable, may be used from any thread, and live as long as their schema. Names end in a
 * NUL. A call that takes an index returns NULL past the last one. */
#ifndef PBWALK_SCHEMA_H
#define PBWALK_SCHEMA_H

#include "pbwalk/base.h"

typedef struct pbw_schema pbw_schema;
typedef struct pbw_type pbw_type; /* A message type. */
typedef struct pbw_field pbw_field;
typedef struct pbw_oneof pbw_oneof;
typedef struct pbw_enum pbw_enum;

/* A field's type as declared, numbered as in descriptor.proto. */
typedef enum pbw_field_type {
  PBW_TYPE_DOUBLE = 1,
  PBW_TYPE_FLOAT = 2,
  PBW_TYPE_INT64 = 3,
  PBW_TYPE_UINT64 = 4,
  PBW_TYPE_INT32 = 5,
  PBW_TYPE_FIXED64 = 6,
  PBW_TYPE_FIXED32 = 7,
  PBW_TYPE_BOOL = 8,
  PBW_TYPE_STRING = 9,
  PBW_TYPE_GROUP = 10, /* Also a message field with delimited encoding. */
  PBW_TYPE_MESSAGE = 11,
  PBW_TYPE_BYTES = 12,
  PBW_TYPE_UINT32 = 13,
  PBW_TYPE_ENUM = 14,
  PBW_TYPE_SFIXED32 = 15,
  PBW_TYPE_SFIXED64 = 16,
  PBW_TYPE_SINT32 = 17,
  PBW_TYPE_SINT64 = 18,
} pbw_field_type;

/* "int32", "bytes", "message" and so on. */
PBW_API const char* pbw_field_type_name(pbw_field_type type);

/* What a value is, however it was encoded. */
typedef enum pbw_kind {
  PBW_KIND_NULL = 0,
  PBW_KIND_BOOL = 1,
  PBW_KIND_INT = 2,
  PBW_KIND_UINT = 3,
  PBW_KIND_FLOAT = 4,
  PBW_KIND_DOUBLE = 5,
  PBW_KIND_ENUM = 6,
  PBW_KIND_STRING = 7,
  PBW_KIND_BYTES = 8,
  PBW_KIND_MESSAGE = 9,
  PBW_KIND_LIST = 10,
  PBW_KIND_MAP = 11,
} pbw_kind;

/* ---- Schemas ---- */

/* Adds a reference and returns the schema. */
PBW_API pbw_schema* pbw_schema_retain(const pbw_schema* schema);
/* Messages, queries and streams hold references of their own; types, fields and enums do not. */
PBW_API void pbw_schema_release(pbw_schema* schema);

/* Each finds by full name, or by an ending that only one has, such as "Outer.Inner". Otherwise
 * PBW_ERROR_NOT_FOUND, whose message gives the nearest name or the candidates. */
PBW_API pbw_status pbw_schema_find_type(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_type** type, pbw_error** error);
PBW_API pbw_status pbw_schema_find_enum(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_enum** enumeration, pbw_error** error);

/* Every message type and enum, nested ones too, in the order of their files. */
PBW_API size_t pbw_schema_type_count(const pbw_schema* schema);
PBW_API const pbw_type* pbw_schema_type(const pbw_schema* schema, size_t index);
PBW_API size_t pbw_schema_enum_count(const pbw_schema* schema);
PBW_API const pbw_enum* pbw_schema_enum(const pbw_schema* schema, size_t index);

/* ---- Message types ---- */

/* Borrowed. Retain it to keep the type alive. */
PBW_API const pbw_schema* pbw_type_schema(const pbw_type* type);
PBW_API const char* pbw_type_name(const pbw_type* type);
PBW_API const char* pbw_type_full_name(const pbw_type* type);
PBW_API bool pbw_type_is_map_entry(const pbw_type* type);

/* In declared order, without extensions. */
PBW_API size_t pbw_type_field_count(const pbw_type* type);
PBW_API const pbw_field* pbw_type_field(const pbw_type* type, size_t index);
/* The extensions of this type that the schema knows, by number. */
PBW_API size_t pbw_type_extension_count(const pbw_type* type);
PBW_API const pbw_field* pbw_type_extension(const pbw_type* type, size_t index);

/* Finds by the schema's spelling, the JSON name, or "[full.name]" for an extension. Otherwise
 * PBW_ERROR_NOT_FOUND, whose message gives the nearest name. */
PBW_API pbw_status pbw_type_find_field(const pbw_type* type, const char* name, size_t size,
                                       const pbw_field** field, pbw_error** error);
/* Each gives NULL on a miss. The number may be an extension's. */
PBW_API const pbw_field* pbw_type_field_by_name(const pbw_type* type, const char* name,
                                                size_t size);
PBW_API const pbw_field* pbw_type_field_by_json_name(const pbw_type* type, const char* name,
                                                     size_t size);
PBW_API const pbw_field* pbw_type_field_by_number(const pbw_type* type, uint32_t number);

/* The oneofs as written: those that stand behind proto3's `optional` are left out. */
PBW_API size_t pbw_type_oneof_count(const pbw_type* type);
PBW_API const pbw_oneof* pbw_type_oneof(const pbw_type* type, size_t index);
/* PBW_ERROR_NOT_FOUND on a miss. */
PBW_API pbw_status pbw_type_find_oneof(const pbw_type* type, const char* name, size_t size,
                                       const pbw_oneof** oneof, pbw_error** error);

/* ---- Fields ---- */

PBW_API const char* pbw_field_name(const pbw_field* field);
PBW_API const char* pbw_field_full_name(const pbw_field* field);
PBW_API const char* pbw_field_json_name(const pbw_field* field);
PBW_API uint32_t pbw_field_number(const pbw_field* field);
PBW_API pbw_field_type pbw_field_declared_type(const pbw_field* field);
/* The kind of the whole field: PBW_KIND_LIST or PBW_KIND_MAP if it is repeated. */
PBW_API pbw_kind pbw_field_kind(const pbw_field* field);
/* The kind of one value. A map's are messages, with the key as field 1 and the value as field 2. */
PBW_API pbw_kind pbw_field_element_kind(const pbw_field* field);
/* Whether being unset differs from holding the default. */
PBW_API bool pbw_field_has_presence(const pbw_field* field);
PBW_API bool pbw_field_is_required(const pbw_field* field);
PBW_API bool pbw_field_is_packed(const pbw_field* field);
PBW_API bool pbw_field_is_extension(const pbw_field* field);
/* The type that has the field, or that the extension extends. */
PBW_API const pbw_type* pbw_field_parent(const pbw_field* field);
/* Each is NULL where it does not apply. */
PBW_API const pbw_type* pbw_field_message_type(const pbw_field* field);
PBW_API const pbw_enum* pbw_field_enum(const pbw_field* field);
PBW_API const pbw_oneof* pbw_field_oneof(const pbw_field* field);

/* ---- Oneofs ---- */

PBW_API const char* pbw_oneof_name(const pbw_oneof* oneof);
PBW_API const pbw_type* pbw_oneof_parent(const pbw_oneof* oneof);
PBW_API size_t pbw_oneof_field_count(const pbw_oneof* oneof);
PBW_API const pbw_field* pbw_oneof_field(const pbw_oneof* oneof, size_t index);

/* ---- Enums ---- */

typedef struct pbw_enum_value {
  const pbw_enum* enumeration;
  const char* name; /* NULL if the number is unrecognised. */
  size_t name_size;
  int32_t number;
  int32_t index; /* In declared order; -1 if the number is unrecognised. */
} pbw_enum_value;

/* Borrowed. Retain it to keep the enum alive. */
PBW_API const pbw_schema* pbw_enum_schema(const pbw_enum* enumeration);
PBW_API const char* pbw_enum_name(const pbw_enum* enumeration);
PBW_API const char* pbw_enum_full_name(const pbw_enum* enumeration);
/* Whether a field of this enum can hold only declared numbers, as in proto2. */
PBW_API bool pbw_enum_is_closed(const pbw_enum* enumeration);

/* In declared order, aliases too. */
PBW_API size_t pbw_enum_value_count(const pbw_enum* enumeration);
PBW_API const pbw_enum_value* pbw_enum_value_at(const pbw_enum* enumeration, size_t index);
/* The value of exactly this spelling, or NULL. */
PBW_API const pbw_enum_value* pbw_enum_from_name(const pbw_enum* enumeration, const char* name,
                                                 size_t size);
/* As pbw_enum_from_name, but a miss is PBW_ERROR_NOT_FOUND, with the nearest name. */
PBW_API pbw_status pbw_enum_find_value(const pbw_enum* enumeration, const char* name, size_t size,
                                       const pbw_enum_value** value, pbw_error** error);
/* The first value declared with this number, or NULL. */
PBW_API const pbw_enum_value* pbw_enum_for_number(const pbw_enum* enumeration, int32_t number);
/* Never misses: an undeclared number comes back unrecognised, and keeps its number. */
PBW_API void pbw_enum_from_value(const pbw_enum* enumeration, int32_t number,
                                 pbw_enum_value* value);

#endif
