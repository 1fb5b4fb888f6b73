// A frozen upb_DefPool, and flat tables derived from it once so that readers never ask upb.
// Only its loader writes to a schema; once shared, all but the members marked atomic is immutable.
// The lookups are the public ones of pbwalk/schema.h.
#ifndef ENGINE_SCHEMA_SCHEMA_H
#define ENGINE_SCHEMA_SCHEMA_H

#include "engine/base/arena.h"
#include "engine/base/table.h"
#include "engine/schema/hints.h"
#include "engine/wire/emit.h"
#include "pbwalk/schema.h"
#include "upb/reflection/def.h"

// This many bytes can be read from the start of any label, so a short one is copied with one move.
#define PBW_LABEL_PADDING 32

struct pbw_field {
  uint32_t number;
  uint32_t tag;          // Of one value on its own.
  uint32_t packed_tag;   // Of a packed run; equal to `tag` where packing is impossible.
  uint8_t type;          // A pbw_field_type.
  uint8_t kind;          // A pbw_kind: PBW_KIND_LIST or PBW_KIND_MAP if repeated.
  uint8_t element_kind;  // The pbw_kind of one value.
  bool has_presence;
  bool checks_utf8;
  bool is_closed_enum;
  // Whether a record with the right tag can still be an unknown field: a closed enum, or a map of
  // one.
  bool checks_enum;
  bool is_packed;
  bool is_required;
  bool is_extension;
  bool has_default;  // One that the schema declares.
  // Another field has the same JSON name, as proto2 allows, and is the one that it stands for. JSON
  // then has this one under its own name.
  bool yields_json_name;
  uint32_t index;               // In parent->fields.
  const pbw_type* message;      // Of a message, a group or a map (its entry), else NULL.
  const pbw_enum* enumeration;  // Or NULL.
  const pbw_oneof* oneof;       // Never a synthetic one.
  const pbw_hint* hint;         // Or NULL.
  const pbw_type* parent;
  const upb_FieldDef* def;
  const upb_MiniTableField* layout;  // Where a upb_Message holds it.
  // Each followed by a NUL. For an extension all three are "[full.name]".
  pbw_bytes name;
  pbw_bytes json_name;
  pbw_bytes text_name;  // Differs for groups and MessageSet items. A label.
  // Labels: the name, and the key in canonical JSON, as an escaped JSON string, then a colon.
  pbw_bytes name_key;
  pbw_bytes json_key;
};

struct pbw_oneof {
  uint32_t index;
  const pbw_type* parent;
  const upb_OneofDef* def;
};

struct pbw_type {
  const pbw_field* const* by_number;  // NULL where there is none; for numbers below dense_limit.
  uint32_t dense_limit;
  uint32_t field_count;     // With the extensions.
  const pbw_field* fields;  // By number, with the extensions.
  uint8_t well_known;       // A upb_WellKnown.
  bool is_map_entry;
  bool is_message_set;
  bool has_required;
  bool reaches_required;   // In it, or at any depth below.
  bool reaches_upb_quirk;  // Something that upb_Decode may misread: see pbw_findings.
  bool reaches_tensor;     // These three as hints say. A variant has them only in its original.
  bool reaches_external;
  bool reaches_rules;
  bool is_tensor;        // As `hints` says, one load away for the validator.
  bool may_be_external;  // A tensor whose elements may lie in another file.
  uint32_t index;        // In schema->types. A variant has its original's.
  uint32_t oneof_count;
  uint32_t extension_count;
  const pbw_oneof* oneofs;
  const pbw_field* const* extensions;
  pbw_bytes full_name;
  // A hint that depends on a map key gives that entry's value a variant: a copy of its type in
  // which the hint is plain. Compare types by `def`, and give users the `original`, which is never
  // NULL.
  const pbw_type* original;
  const pbw_type_hints* hints;  // Or NULL.
  const pbw_schema* schema;
  const upb_MessageDef* def;
};

struct pbw_enum {
  const pbw_enum_value* const* by_number;  // NULL where there is none; for 0 to dense_limit - 1.
  uint32_t dense_limit;
  uint32_t value_count;
  const pbw_enum_value* values;  // In declared order.
  bool is_closed;
  bool is_null_value;  // google.protobuf.NullValue
  pbw_bytes full_name;
  const pbw_schema* schema;
  const upb_EnumDef* def;
};

typedef struct pbw_supplier pbw_supplier;

typedef enum pbw_provenance {
  PBW_DECLARED,
  PBW_INFERRED_FROM_WIRE,  // A field that is singular here may be repeated in truth.
  PBW_INFERRED_FROM_TEXT,  // And its number is made up.
  PBW_PLAIN_JSON,          // Its Struct only holds JSON or YAML that came without a schema.
} pbw_provenance;

// Where a file of a schema came from.
typedef struct pbw_file_origin {
  const char* path;  // NULL if it is built in, or stands in for a missing import.
  bool is_descriptor;
  bool is_excluded;
} pbw_file_origin;

struct pbw_schema {
  size_t references;  // Atomic. Those of a supplement are counted in its owner.
  upb_DefPool* pool;
  pbw_arena arena;  // Holds the tables, and what loaders add before they share the schema.
  PBW_VECTOR(const upb_FileDef*) files;  // Imports first.
  pbw_type* types;
  size_t type_count;
  pbw_enum* enums;
  size_t enum_count;
  pbw_table by_def;          // From the address of a upb message or enum definition to ours.
  pbw_bytes descriptor_set;  // Its files, with comments if they are known. Set by the loader.
  pbw_schema_hints hints;
  pbw_provenance provenance;
  pbw_table origins;  // By file name. Set by the loader, unless the schema is built in.
  // For the types that are asked for and that the schema lacks: see any.h.
  pbw_supplier* supplier;   // Or NULL. Set by the loader.
  pbw_schema* supplements;  // Atomic. A list that only grows, at its head.
  pbw_schema* owner;        // The schema itself, unless it is a supplement.
  pbw_schema* next_supplement;
  pbw_bytes supplement_key;
};

// Builds a schema from a serialized FileDescriptorSet that is known to be valid, with each file
// after its imports. The bytes are not kept. The caller may add to the schema until it shares it.
// `warnings` may be NULL.
PBW_MUST_USE pbw_status pbw_schema_build(pbw_bytes descriptor_set, const pbw_warnings* warnings,
                                         pbw_schema** schema, pbw_error** error);

// Fails if the type's numbers are made up, so that its wire bytes would mean nothing to anyone.
PBW_MUST_USE pbw_status pbw_require_real_numbers(const pbw_type* type, pbw_error** error);

const pbw_type* pbw_schema_type_of(const pbw_schema* schema, const upb_MessageDef* def);
const pbw_enum* pbw_schema_enum_of(const pbw_schema* schema, const upb_EnumDef* def);
const pbw_field* pbw_schema_field_of(const pbw_schema* schema, const upb_FieldDef* def);
// Whether a hint says that files hold the type.
bool pbw_type_is_root(const pbw_type* type);
// By exact full name, or NULL.
const pbw_type* pbw_schema_type_named(const pbw_schema* schema, pbw_bytes full_name);
const pbw_enum* pbw_schema_enum_named(const pbw_schema* schema, pbw_bytes full_name);

PBW_INLINE const pbw_field* pbw_field_numbered(const pbw_type* type, uint32_t number) {
  if (PBW_LIKELY(number < type->dense_limit)) return type->by_number[number];
  return pbw_type_field_by_number(type, number);
}

PBW_INLINE const pbw_enum_value* pbw_enum_numbered(const pbw_enum* enumeration, int32_t number) {
  if (PBW_LIKELY((uint32_t)number < enumeration->dense_limit))
    return enumeration->by_number[number];
  return pbw_enum_for_number(enumeration, number);
}

// Of a record of a string, bytes or message field.
PBW_INLINE pbw_delimiter pbw_field_delimiter(const pbw_field* field) {
  bool is_set_item = PBW_UNLIKELY(field->is_extension) && field->parent->is_message_set;
  return (pbw_delimiter){field->tag, is_set_item ? field->number : 0};
}

// From the bits of a number's view to those that the wire holds for it.
PBW_INLINE uint64_t pbw_wire_bits(const pbw_field* field, uint64_t bits) {
  return field->type >= PBW_TYPE_SINT32 ? pbw_zigzag((int64_t)bits) : bits;
}

static inline bool pbw_field_is_hex(const pbw_field* field) {
  return field->hint && field->hint->is_hex;
}

static inline const pbw_field* pbw_map_key(const pbw_field* map) {
  return &map->message->fields[0];
}
static inline const pbw_field* pbw_map_value(const pbw_field* map) {
  return &map->message->fields[1];
}

static inline bool pbw_is_inferred(const pbw_type* type) {
  pbw_provenance provenance = type->schema->provenance;
  return provenance == PBW_INFERRED_FROM_WIRE || provenance == PBW_INFERRED_FROM_TEXT;
}

// The type may be NULL.
static inline bool pbw_is_plain_json(const pbw_type* type) {
  return type && type->schema->provenance == PBW_PLAIN_JSON;
}

#endif
