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

/* Finds by full name, or by an ending that only one has, such as "Outer.Inner", or only one
 * root type. A schema from a folder may compile more of it. Otherwise PBW_ERROR_NOT_FOUND, whose
 * message gives the nearest name or the candidates. */
PBW_API pbw_status pbw_schema_find_type(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_type** type, pbw_error** error);
/* The same for an enum. */
PBW_API pbw_status pbw_schema_find_enum(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_enum** enumeration, pbw_error** error);

/* How many message types it has, nested ones too. */
PBW_API size_t pbw_schema_type_count(const pbw_schema* schema);
/* One of those, in the order of their files. */
PBW_API const pbw_type* pbw_schema_type(const pbw_schema* schema, size_t index);
/* How many enums it has, nested ones too. */
PBW_API size_t pbw_schema_enum_count(const pbw_schema* schema);
/* One of those, in the order of their files. */
PBW_API const pbw_enum* pbw_schema_enum(const pbw_schema* schema, size_t index);

/* ---- Message types ---- */

/* Borrowed. Retain it to keep the type alive. */
PBW_API const pbw_schema* pbw_type_schema(const pbw_type* type);
/* Without its package and the types around it. */
PBW_API const char* pbw_type_name(const pbw_type* type);
/* With them, as in "shop.Order.Item". */
PBW_API const char* pbw_type_full_name(const pbw_type* type);
/* Whether it is the pair of key and value that a map field implies. */
PBW_API bool pbw_type_is_map_entry(const pbw_type* type);

/* How many fields it declares, without extensions. */
PBW_API size_t pbw_type_field_count(const pbw_type* type);
/* One of those, in declared order. */
PBW_API const pbw_field* pbw_type_field(const pbw_type* type, size_t index);
/* How many extensions of this type the schema knows. */
PBW_API size_t pbw_type_extension_count(const pbw_type* type);
/* One of those, in order of number. */
PBW_API const pbw_field* pbw_type_extension(const pbw_type* type, size_t index);

/* Finds by the schema's spelling, the JSON name, or "[full.name]" for an extension. Otherwise
 * PBW_ERROR_NOT_FOUND, whose message gives the nearest name. */
PBW_API pbw_status pbw_type_find_field(const pbw_type* type, const char* name, size_t size,
                                       const pbw_field** field, pbw_error** error);
/* By the schema's spelling alone, or NULL. */
PBW_API const pbw_field* pbw_type_field_by_name(const pbw_type* type, const char* name,
                                                size_t size);
/* By its JSON name alone, or NULL. */
PBW_API const pbw_field* pbw_type_field_by_json_name(const pbw_type* type, const char* name,
                                                     size_t size);
/* By its number, which may be an extension's, or NULL. */
PBW_API const pbw_field* pbw_type_field_by_number(const pbw_type* type, uint32_t number);

/* How many oneofs are written in it: those that stand behind proto3's `optional` are left out. */
PBW_API size_t pbw_type_oneof_count(const pbw_type* type);
/* One of those, in declared order. */
PBW_API const pbw_oneof* pbw_type_oneof(const pbw_type* type, size_t index);
/* PBW_ERROR_NOT_FOUND on a miss. */
PBW_API pbw_status pbw_type_find_oneof(const pbw_type* type, const char* name, size_t size,
                                       const pbw_oneof** oneof, pbw_error** error);

/* ---- Fields ---- */

/* As the schema spells it. */
PBW_API const char* pbw_field_name(const pbw_field* field);
/* With the package and the types that it is declared in. */
PBW_API const char* pbw_field_full_name(const pbw_field* field);
/* Its json_name option, or else its name in lower camel case. */
PBW_API const char* pbw_field_json_name(const pbw_field* field);
/* The number that stands for it on the wire. */
PBW_API uint32_t pbw_field_number(const pbw_field* field);
/* Of one value. A map's is PBW_TYPE_MESSAGE. */
PBW_API pbw_field_type pbw_field_declared_type(const pbw_field* field);
/* The kind of the whole field: PBW_KIND_LIST or PBW_KIND_MAP if it is repeated. */
PBW_API pbw_kind pbw_field_kind(const pbw_field* field);
/* The kind of one value. A map's are messages, with the key as field 1 and the value as field 2. */
PBW_API pbw_kind pbw_field_element_kind(const pbw_field* field);
/* Whether being unset differs from holding the default. */
PBW_API bool pbw_field_has_presence(const pbw_field* field);
/* Whether a message without it is incomplete. */
PBW_API bool pbw_field_is_required(const pbw_field* field);
/* Whether its values are written as one run. Either form is read. */
PBW_API bool pbw_field_is_packed(const pbw_field* field);
/* Whether an `extend` block declares it. */
PBW_API bool pbw_field_is_extension(const pbw_field* field);
/* The type that has the field, or that the extension extends. */
PBW_API const pbw_type* pbw_field_parent(const pbw_field* field);
/* The type of its messages, or of a map's entries; or NULL. */
PBW_API const pbw_type* pbw_field_message_type(const pbw_field* field);
/* The enum of its values, or NULL. */
PBW_API const pbw_enum* pbw_field_enum(const pbw_field* field);
/* The oneof that it is written in, or NULL. */
PBW_API const pbw_oneof* pbw_field_oneof(const pbw_field* field);

/* ---- Oneofs ---- */

/* As the schema spells it. */
PBW_API const char* pbw_oneof_name(const pbw_oneof* oneof);
/* The type that has it. */
PBW_API const pbw_type* pbw_oneof_parent(const pbw_oneof* oneof);
/* How many members it has. */
PBW_API size_t pbw_oneof_field_count(const pbw_oneof* oneof);
/* One of those, in declared order. */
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
/* Without its package and the types around it. */
PBW_API const char* pbw_enum_name(const pbw_enum* enumeration);
/* With them, as in "shop.Order.State". */
PBW_API const char* pbw_enum_full_name(const pbw_enum* enumeration);
/* Whether a field of this enum can hold only declared numbers, as in proto2. */
PBW_API bool pbw_enum_is_closed(const pbw_enum* enumeration);

/* How many values it declares, aliases too. */
PBW_API size_t pbw_enum_value_count(const pbw_enum* enumeration);
/* One of those, in declared order. */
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
