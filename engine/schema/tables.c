#include "engine/schema/tables.h"

#include <stdlib.h>

#include "engine/base/quote.h"
#include "engine/base/utf8.h"
#include "engine/schema/pool.h"
#include "engine/schema/reach.h"
#include "engine/wire/wire.h"
#include "google/protobuf/descriptor.upb.h"

// The definitions of all files, in order.
typedef struct definitions {
  pbw_arena arena;
  PBW_VECTOR(const void*) messages, enums, extensions;
  bool failed;
} definitions;

#define ADD(all, vector, def)                                    \
  do {                                                           \
    const void** slot = PBW_PUSH(&(all)->arena, &(all)->vector); \
    if (slot) *slot = (def);                                     \
    (all)->failed |= !slot;                                      \
  } while (0)

static void list_message(definitions* all, const upb_MessageDef* def) {
  ADD(all, messages, def);
  for (int i = 0; i < upb_MessageDef_NestedEnumCount(def); i++) {
    ADD(all, enums, upb_MessageDef_NestedEnum(def, i));
  }
  for (int i = 0; i < upb_MessageDef_NestedExtensionCount(def); i++) {
    ADD(all, extensions, upb_MessageDef_NestedExtension(def, i));
  }
  for (int i = 0; i < upb_MessageDef_NestedMessageCount(def); i++) {
    list_message(all, upb_MessageDef_NestedMessage(def, i));
  }
}

static void list_file(definitions* all, const upb_FileDef* file) {
  for (int i = 0; i < upb_FileDef_TopLevelEnumCount(file); i++) {
    ADD(all, enums, upb_FileDef_TopLevelEnum(file, i));
  }
  for (int i = 0; i < upb_FileDef_TopLevelExtensionCount(file); i++) {
    ADD(all, extensions, upb_FileDef_TopLevelExtension(file, i));
  }
  for (int i = 0; i < upb_FileDef_TopLevelMessageCount(file); i++) {
    list_message(all, upb_FileDef_TopLevelMessage(file, i));
  }
}

// A direct table pays while it stays within a few slots for each entry.
static bool fits_dense_table(uint32_t number, uint32_t entry_count) {
  return number < 32 + (uint64_t)entry_count * 8;
}

// `def` is the address of the pointer, in an object that lives as long as the schema.
static bool register_def(pbw_schema* schema, const void* def, void* ours) {
  pbw_table_entry* entry =
      pbw_table_insert(&schema->by_def, &schema->arena, (pbw_bytes){def, sizeof(void*)});
  if (entry) entry->value = ours;
  return entry != NULL;
}

static bool build_enum(pbw_schema* schema, pbw_enum* enumeration, const upb_EnumDef* def) {
  uint32_t count = (uint32_t)upb_EnumDef_ValueCount(def);
  pbw_enum_value* values = PBW_NEW(&schema->arena, pbw_enum_value, count);
  if (!values) return false;
  uint32_t limit = 0;
  for (int32_t i = 0; i < (int32_t)count; i++) {
    const upb_EnumValueDef* value = upb_EnumDef_Value(def, i);
    const char* name = upb_EnumValueDef_Name(value);
    values[i] =
        (pbw_enum_value){enumeration, name, strlen(name), upb_EnumValueDef_Number(value), i};
    uint32_t number = (uint32_t)values[i].number;
    if (fits_dense_table(number, count)) limit = PBW_MAX(limit, number + 1);
  }
  const pbw_enum_value** by_number = PBW_NEW(&schema->arena, const pbw_enum_value*, limit);
  if (!by_number) return false;
  // Backwards, so that the first of several aliases stays.
  for (uint32_t i = count; i-- > 0;) {
    if ((uint32_t)values[i].number < limit) by_number[values[i].number] = &values[i];
  }
  *enumeration = (pbw_enum){
      .by_number = by_number,
      .dense_limit = limit,
      .value_count = count,
      .values = values,
      .is_closed = upb_EnumDef_IsClosed(def),
      .is_null_value = strcmp(upb_EnumDef_FullName(def), "google.protobuf.NullValue") == 0,
      .full_name = pbw_bytes_of(upb_EnumDef_FullName(def)),
      .schema = schema,
      .def = def,
  };
  return register_def(schema, &enumeration->def, enumeration);
}

// The first half of a type: what the fields of other types need to know of it.
static bool declare_type(pbw_schema* schema, uint32_t index, const upb_MessageDef* def) {
  pbw_type* type = &schema->types[index];
  *type = (pbw_type){
      .field_count = (uint32_t)upb_MessageDef_FieldCount(def),
      .well_known = (uint8_t)upb_MessageDef_WellKnownType(def),
      .is_map_entry = upb_MessageDef_IsMapEntry(def),
      .is_message_set = upb_MessageDef_IsMessageSet(def),
      .index = index,
      .oneof_count = (uint32_t)upb_MessageDef_RealOneofCount(def),
      .full_name = pbw_bytes_of(upb_MessageDef_FullName(def)),
      .original = type,
      .schema = schema,
      .def = def,
  };
  pbw_oneof* oneofs = PBW_NEW(&schema->arena, pbw_oneof, type->oneof_count);
  if (!(type->oneofs = oneofs)) return false;
  for (uint32_t i = 0; i < type->oneof_count; i++) {
    oneofs[i] = (pbw_oneof){i, type, upb_MessageDef_Oneof(def, (int)i)};
  }
  return register_def(schema, &type->def, type);
}

static const struct {
  uint8_t kind;
  uint8_t wire_type;
} kTypeFacts[] = {
    [PBW_TYPE_DOUBLE] = {PBW_KIND_DOUBLE, PBW_WIRE_FIXED64},
    [PBW_TYPE_FLOAT] = {PBW_KIND_FLOAT, PBW_WIRE_FIXED32},
    [PBW_TYPE_INT64] = {PBW_KIND_INT, PBW_WIRE_VARINT},
    [PBW_TYPE_UINT64] = {PBW_KIND_UINT, PBW_WIRE_VARINT},
    [PBW_TYPE_INT32] = {PBW_KIND_INT, PBW_WIRE_VARINT},
    [PBW_TYPE_FIXED64] = {PBW_KIND_UINT, PBW_WIRE_FIXED64},
    [PBW_TYPE_FIXED32] = {PBW_KIND_UINT, PBW_WIRE_FIXED32},
    [PBW_TYPE_BOOL] = {PBW_KIND_BOOL, PBW_WIRE_VARINT},
    [PBW_TYPE_STRING] = {PBW_KIND_STRING, PBW_WIRE_LENGTH},
    [PBW_TYPE_GROUP] = {PBW_KIND_MESSAGE, PBW_WIRE_GROUP},
    [PBW_TYPE_MESSAGE] = {PBW_KIND_MESSAGE, PBW_WIRE_LENGTH},
    [PBW_TYPE_BYTES] = {PBW_KIND_BYTES, PBW_WIRE_LENGTH},
    [PBW_TYPE_UINT32] = {PBW_KIND_UINT, PBW_WIRE_VARINT},
    [PBW_TYPE_ENUM] = {PBW_KIND_ENUM, PBW_WIRE_VARINT},
    [PBW_TYPE_SFIXED32] = {PBW_KIND_INT, PBW_WIRE_FIXED32},
    [PBW_TYPE_SFIXED64] = {PBW_KIND_INT, PBW_WIRE_FIXED64},
    [PBW_TYPE_SINT32] = {PBW_KIND_INT, PBW_WIRE_VARINT},
    [PBW_TYPE_SINT64] = {PBW_KIND_INT, PBW_WIRE_VARINT},
};

static bool is_message_set_item(const pbw_field* field) {
  return field->is_extension && field->parent->is_message_set && field->message &&
         upb_FieldDef_ExtensionScope(field->def) == field->message->def;
}

static bool keep_label(pbw_arena* arena, pbw_out* out, pbw_bytes* label) {
  label->size = pbw_out_bytes(out).size;
  char* copy = out->failure
                   ? NULL
                   : pbw_arena_array(arena, PBW_MAX(label->size + 1, (size_t)PBW_LABEL_PADDING), 1);
  if (copy) label->data = memcpy(copy, out->begin, label->size);
  out->at = out->begin;
  return copy != NULL;
}

static bool keep_name(pbw_arena* arena, pbw_out* out, const char* name, bool in_brackets,
                      pbw_bytes* label) {
  if (in_brackets) pbw_out_char(out, '[');
  pbw_out_string(out, name);
  if (in_brackets) pbw_out_char(out, ']');
  return keep_label(arena, out, label);
}

static bool keep_key(pbw_arena* arena, pbw_out* out, pbw_bytes name, pbw_bytes* label) {
  pbw_out_json_string(out, name.data, name.size);
  pbw_out_char(out, ':');
  return keep_label(arena, out, label);
}

// Of fields with one JSON name, it goes to the one that is also called so, or else to the first.
static bool loses_json_name(const upb_FieldDef* def) {
  const upb_MessageDef* parent = upb_FieldDef_ContainingType(def);
  // upb loads no clash without this option, which pool.c sets when it must.
  if (!google_protobuf_MessageOptions_deprecated_legacy_json_field_conflicts(
          upb_MessageDef_Options(parent))) {
    return false;
  }
  const char* json_name = upb_FieldDef_JsonName(def);
  const upb_FieldDef* find_same_name = upb_MessageDef_FindFieldByName(parent, json_name);
  return (find_same_name && strcmp(upb_FieldDef_JsonName(find_same_name), json_name) == 0) ||
         upb_MessageDef_FindByJsonName(parent, json_name) != def;
}

static bool name_field(pbw_arena* arena, pbw_out* out, pbw_field* field) {
  const upb_FieldDef* def = field->def;
  bool bracketed = field->is_extension;
  const char* name = bracketed ? upb_FieldDef_FullName(def) : upb_FieldDef_Name(def);
  if (!keep_name(arena, out, name, bracketed, &field->name)) return false;
  if (!keep_key(arena, out, field->name, &field->name_key)) return false;

  // protoc allows a JSON name that is not UTF-8, which no JSON could spell.
  pbw_bytes given = pbw_bytes_of(upb_FieldDef_JsonName(def));
  field->json_name = bracketed || !pbw_utf8_is_valid(given.data, given.size) ? field->name : given;
  field->json_key = field->name_key;
  field->yields_json_name = !pbw_bytes_equal(field->json_name, field->name) && loses_json_name(def);
  if (!pbw_bytes_equal(field->json_name, field->name) && !field->yields_json_name &&
      !keep_key(arena, out, field->json_name, &field->json_key)) {
    return false;
  }

  field->text_name = field->name;
  if (is_message_set_item(field)) {
    return keep_name(arena, out, field->message->full_name.data, true, &field->text_name);
  }
  if (!bracketed && _upb_FieldDef_IsGroupLike(def)) {
    return keep_name(arena, out, upb_MessageDef_Name(field->message->def), false,
                     &field->text_name);
  }
  return true;
}

bool pbw_field_rename(pbw_schema* schema, const pbw_field* field, const char* name) {
  pbw_field* renamed = (pbw_field*)field;
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  bool is_kept = keep_name(&schema->arena, &out, name, false, &renamed->name) &&
                 keep_key(&schema->arena, &out, field->name, &renamed->name_key);
  renamed->json_name = renamed->text_name = field->name;
  renamed->json_key = field->name_key;
  pbw_out_free(&out);
  return is_kept;
}

static bool holds_closed_enum(const upb_FieldDef* def) {
  if (upb_FieldDef_IsMap(def)) {
    def = upb_MessageDef_FindFieldByNumber(upb_FieldDef_MessageSubDef(def), 2);
  }
  return upb_FieldDef_IsEnum(def) && upb_EnumDef_IsClosed(upb_FieldDef_EnumSubDef(def));
}

static void describe_field(const pbw_type* parent, pbw_field* field) {
  const upb_FieldDef* def = field->def;
  field->parent = parent;
  field->layout = upb_FieldDef_MiniTable(def);
  field->type = (uint8_t)upb_FieldDef_Type(def);
  field->kind = field->element_kind = kTypeFacts[field->type].kind;
  field->tag = field->packed_tag = PBW_TAG(field->number, kTypeFacts[field->type].wire_type);
  if (upb_FieldDef_IsRepeated(def)) {
    field->kind = upb_FieldDef_IsMap(def) ? PBW_KIND_MAP : PBW_KIND_LIST;
    if (field->element_kind < PBW_KIND_STRING) {
      field->packed_tag = PBW_TAG(field->number, PBW_WIRE_LENGTH);
    }
  }
  field->has_presence = upb_FieldDef_HasPresence(def);
  field->checks_utf8 = field->type == PBW_TYPE_STRING && _upb_FieldDef_ValidateUtf8(def);
  field->is_packed = upb_FieldDef_IsPacked(def);
  field->is_required = pbw_pool_is_required(def);
  field->has_default = upb_FieldDef_HasDefault(def);
  field->is_extension = upb_FieldDef_IsExtension(def);
  field->checks_enum = holds_closed_enum(def);
  if (field->element_kind == PBW_KIND_MESSAGE) {
    field->message = pbw_schema_type_of(parent->schema, upb_FieldDef_MessageSubDef(def));
  } else if (field->element_kind == PBW_KIND_ENUM) {
    field->enumeration = pbw_schema_enum_of(parent->schema, upb_FieldDef_EnumSubDef(def));
    field->is_closed_enum = field->enumeration->is_closed;
  }
  const upb_OneofDef* oneof = upb_FieldDef_RealContainingOneof(def);
  if (oneof) field->oneof = &parent->oneofs[upb_OneofDef_Index(oneof)];
}

bool pbw_type_index_fields(pbw_type* type, pbw_arena* arena) {
  type->dense_limit = 0;
  for (uint32_t i = 0; i < type->field_count; i++) {
    uint32_t number = type->fields[i].number;
    if (fits_dense_table(number, type->field_count)) type->dense_limit = number + 1;
  }
  const pbw_field** by_number =
      PBW_NEW(arena, const pbw_field*, type->dense_limit + type->extension_count);
  if (!by_number) return false;
  const pbw_field** extension = by_number + type->dense_limit;
  type->by_number = by_number;
  type->extensions = extension;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (field->number < type->dense_limit) by_number[field->number] = field;
    if (field->is_extension) *extension++ = field;
  }
  return true;
}

static int compare_numbers(const void* a, const void* b) {
  uint32_t x = upb_FieldDef_Number(*(const upb_FieldDef* const*)a);
  uint32_t y = upb_FieldDef_Number(*(const upb_FieldDef* const*)b);
  return (x > y) - (x < y);
}

typedef PBW_VECTOR(const upb_FieldDef*) def_vector;

// `defs` comes holding the type's extensions.
static bool define_type(pbw_type* type, def_vector* defs, pbw_arena* scratch, pbw_arena* arena,
                        pbw_out* out) {
  type->extension_count = (uint32_t)defs->count;
  for (uint32_t i = 0; i < type->field_count; i++) {
    const upb_FieldDef** slot = PBW_PUSH(scratch, defs);
    if (!slot) return false;
    *slot = upb_MessageDef_Field(type->def, (int)i);
  }
  type->field_count = (uint32_t)defs->count;
  if (defs->count) qsort(defs->items, defs->count, sizeof *defs->items, compare_numbers);

  pbw_field* fields = PBW_NEW(arena, pbw_field, type->field_count);
  if (!(type->fields = fields)) return false;
  for (uint32_t i = 0; i < type->field_count; i++) {
    fields[i].def = defs->items[i];
    fields[i].number = upb_FieldDef_Number(fields[i].def);
    fields[i].index = i;
    describe_field(type, &fields[i]);
    if (!name_field(arena, out, &fields[i])) return false;
    type->has_required |= fields[i].is_required;
  }
  return pbw_type_index_fields(type, arena);
}

static bool build(pbw_schema* schema, definitions* all, pbw_out* out) {
  for (size_t i = 0; i < schema->files.count; i++) list_file(all, schema->files.items[i]);
  schema->type_count = all->messages.count;
  schema->enum_count = all->enums.count;
  schema->types = PBW_NEW(&schema->arena, pbw_type, schema->type_count);
  schema->enums = PBW_NEW(&schema->arena, pbw_enum, schema->enum_count);
  def_vector* fields_of = PBW_NEW(&all->arena, def_vector, schema->type_count);
  if (all->failed || !schema->types || !schema->enums || !fields_of ||
      !pbw_table_reserve(&schema->by_def, &schema->arena,
                         schema->type_count + schema->enum_count)) {
    return false;
  }
  for (size_t i = 0; i < schema->enum_count; i++) {
    if (!build_enum(schema, &schema->enums[i], all->enums.items[i])) return false;
  }
  for (uint32_t i = 0; i < schema->type_count; i++) {
    if (!declare_type(schema, i, all->messages.items[i])) return false;
  }
  for (size_t i = 0; i < all->extensions.count; i++) {
    const upb_FieldDef* extension = all->extensions.items[i];
    const pbw_type* extended = pbw_schema_type_of(schema, upb_FieldDef_ContainingType(extension));
    const upb_FieldDef** slot = PBW_PUSH(&all->arena, &fields_of[extended->index]);
    if (!slot) return false;
    *slot = extension;
  }
  for (size_t i = 0; i < schema->type_count; i++) {
    pbw_mark mark = pbw_arena_mark(&all->arena);
    if (!define_type(&schema->types[i], &fields_of[i], &all->arena, &schema->arena, out))
      return false;
    pbw_arena_release(&all->arena, mark);
  }
  return pbw_schema_mark_reach(schema, &all->arena);
}

bool pbw_schema_build_tables(pbw_schema* schema) {
  definitions all = {0};
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  bool built = build(schema, &all, &out);
  pbw_out_free(&out);
  pbw_arena_free(&all.arena);
  return built;
}
