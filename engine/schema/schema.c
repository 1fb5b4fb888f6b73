// A schema's life, and finding its types and enums.
#include "engine/schema/schema.h"

#include <stdlib.h>

#include "engine/base/nearest.h"
#include "engine/base/out.h"
#include "engine/schema/any.h"
#include "engine/schema/pool.h"
#include "engine/schema/tables.h"

pbw_status pbw_schema_build(pbw_bytes descriptor_set, const pbw_warnings* warnings,
                            pbw_schema** result, pbw_error** error) {
  *result = NULL;
  pbw_schema* schema = calloc(1, sizeof *schema);
  if (!schema) return pbw_fail_memory(error);
  schema->references = 1;
  schema->owner = schema;
  pbw_status status = pbw_schema_load_pool(schema, descriptor_set, warnings, error);
  if (status == PBW_OK && !pbw_schema_build_tables(schema)) status = pbw_fail_memory(error);
  if (status == PBW_OK) {
    *result = schema;
  } else {
    pbw_schema_release(schema);
  }
  return status;
}

pbw_schema* pbw_schema_retain(const pbw_schema* shared) {
  pbw_schema* schema = (pbw_schema*)shared;
  __atomic_add_fetch(&schema->owner->references, 1, __ATOMIC_RELAXED);
  return schema;
}

static void free_schema(pbw_schema* schema) {
  if (schema->supplier) schema->supplier->free(schema->supplier);
  if (schema->pool) upb_DefPool_Free(schema->pool);
  pbw_arena_free(&schema->arena);
  free(schema);
}

void pbw_schema_release(pbw_schema* schema) {
  if (!schema) return;
  pbw_schema* owner = schema->owner;
  assert(__atomic_load_n(&owner->references, __ATOMIC_RELAXED) > 0);
  if (__atomic_sub_fetch(&owner->references, 1, __ATOMIC_ACQ_REL) != 0) return;
  for (pbw_schema *each = owner->supplements, *next; each; each = next) {
    next = each->next_supplement;
    free_schema(each);
  }
  free_schema(owner);
}

pbw_status pbw_require_real_numbers(const pbw_type* type, pbw_error** error) {
  if (PBW_LIKELY(type->schema->provenance != PBW_INFERRED_FROM_TEXT)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_TYPE,
                  "text does not tell its fields' numbers, so binary needs the real schema");
}

static void* find_def(const pbw_schema* schema, const void* def) {
  return def ? pbw_table_find(&schema->by_def, (pbw_bytes){(const char*)&def, sizeof def}) : NULL;
}

const pbw_type* pbw_schema_type_of(const pbw_schema* schema, const upb_MessageDef* def) {
  return find_def(schema, def);
}

const pbw_enum* pbw_schema_enum_of(const pbw_schema* schema, const upb_EnumDef* def) {
  return find_def(schema, def);
}

const pbw_field* pbw_schema_field_of(const pbw_schema* schema, const upb_FieldDef* def) {
  const pbw_type* parent = pbw_schema_type_of(schema, upb_FieldDef_ContainingType(def));
  return pbw_field_numbered(parent, upb_FieldDef_Number(def));
}

const pbw_type* pbw_schema_type_named(const pbw_schema* schema, pbw_bytes name) {
  if (!name.size) return NULL;
  return find_def(schema,
                  upb_DefPool_FindMessageByNameWithSize(schema->pool, name.data, name.size));
}

const pbw_enum* pbw_schema_enum_named(const pbw_schema* schema, pbw_bytes name) {
  if (!name.size) return NULL;
  return find_def(schema, upb_DefPool_FindEnumByNameWithSize(schema->pool, name.data, name.size));
}

size_t pbw_schema_type_count(const pbw_schema* schema) { return schema->type_count; }
size_t pbw_schema_enum_count(const pbw_schema* schema) { return schema->enum_count; }

const pbw_type* pbw_schema_type(const pbw_schema* schema, size_t index) {
  return index < schema->type_count ? &schema->types[index] : NULL;
}

const pbw_enum* pbw_schema_enum(const pbw_schema* schema, size_t index) {
  return index < schema->enum_count ? &schema->enums[index] : NULL;
}

// The message types or the enums of a schema, as a list of names.
typedef struct symbols {
  const pbw_schema* schema;
  bool are_enums;
} symbols;

static size_t symbol_count(symbols list) {
  return list.are_enums ? list.schema->enum_count : list.schema->type_count;
}

static pbw_bytes symbol_name(symbols list, size_t index) {
  return list.are_enums ? list.schema->enums[index].full_name : list.schema->types[index].full_name;
}

// The last parts of `full_name`, as many as `name` has.
static pbw_bytes ending_like(pbw_bytes full_name, pbw_bytes name) {
  size_t dots = 0;
  for (size_t i = 0; i < name.size; i++) dots += name.data[i] == '.';
  size_t start = full_name.size;
  while (start && (full_name.data[start - 1] != '.' || dots--)) start--;
  return (pbw_bytes){full_name.data + start, full_name.size - start};
}

static bool has_ending(symbols list, size_t index, pbw_bytes name) {
  return pbw_bytes_equal(ending_like(symbol_name(list, index), name), name);
}

static size_t count_endings(symbols list, pbw_bytes name, size_t* last) {
  size_t matches = 0;
  for (size_t i = 0; i < symbol_count(list); i++) {
    if (!has_ending(list, i, name)) continue;
    *last = i;
    matches++;
  }
  return matches;
}

static pbw_status fail_ambiguous(symbols list, pbw_bytes name, size_t matches, pbw_error** error) {
  enum { kMostListed = 8 };
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  for (size_t i = 0, listed = 0; i < symbol_count(list) && listed < kMostListed; i++) {
    if (has_ending(list, i, name)) {
      pbw_out_format(&out, "%s%s", listed++ ? ", " : "", symbol_name(list, i).data);
    }
  }
  if (matches > kMostListed) pbw_out_format(&out, " and %zu more", matches - kMostListed);
  pbw_status status = pbw_fail(error, PBW_ERROR_NOT_FOUND, "\"%.*s\" could be any of %.*s",
                               PBW_QUOTE(name), (int)pbw_out_bytes(&out).size, out.begin);
  pbw_out_free(&out);
  return status;
}

static pbw_status fail_missing(symbols list, pbw_bytes name, pbw_error** error) {
  symbols others = {list.schema, !list.are_enums};
  size_t other;
  if (count_endings(others, name, &other) == 1) {
    return pbw_fail(error, PBW_ERROR_NOT_FOUND, "%s is %s", symbol_name(others, other).data,
                    list.are_enums ? "a message type, not an enum" : "an enum, not a message type");
  }
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (size_t i = 0; i < symbol_count(list); i++) {
    pbw_nearest_offer_as(&nearest, ending_like(symbol_name(list, i), name), symbol_name(list, i));
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "the schema has no %s \"%.*s\"%s",
                  list.are_enums ? "enum" : "message type", PBW_QUOTE(name),
                  pbw_nearest_suggestion(&nearest));
}

bool pbw_type_is_root(const pbw_type* type) {
  const pbw_schema_hints* hints = &type->schema->hints;
  for (size_t i = 0; i < hints->root_count; i++) {
    if (hints->roots[i].type == type) return true;
  }
  return false;
}

// The only root type that has the ending, or NULL.
static const pbw_type* find_root(const pbw_schema* schema, pbw_bytes name) {
  const pbw_type* found = NULL;
  for (size_t i = 0; i < schema->hints.root_count; i++) {
    const pbw_type* type = schema->hints.roots[i].type;
    if (type == found || !pbw_bytes_equal(ending_like(type->full_name, name), name)) continue;
    if (found) return NULL;
    found = type;
  }
  return found;
}

static const void* symbol_named(symbols list, pbw_bytes name) {
  return list.are_enums ? (const void*)pbw_schema_enum_named(list.schema, name)
                        : (const void*)pbw_schema_type_named(list.schema, name);
}

static pbw_status find_symbol(symbols list, pbw_bytes name, const void** found, pbw_error** error) {
  if ((*found = symbol_named(list, name)) != NULL) return PBW_OK;
  size_t index = 0;
  size_t matches = count_endings(list, name, &index);
  pbw_schema* owner = list.schema->owner;
  if (matches == 1) {
    *found = symbol_named(list, symbol_name(list, index));
  } else if (matches) {
    *found = list.are_enums ? NULL : find_root(list.schema, name);
  } else if (list.schema != owner) {
    return find_symbol((symbols){owner, list.are_enums}, name, found, error);
  } else if (owner->supplier && name.size) {
    symbols more = list;
    pbw_bytes full_name = name;
    PBW_TRY(owner->supplier->supply(owner->supplier, &full_name, false, &more.schema, error));
    if (more.schema) *found = symbol_named(more, full_name);
  }
  if (*found) return PBW_OK;
  if (!error) return PBW_ERROR_NOT_FOUND;
  return matches ? fail_ambiguous(list, name, matches, error) : fail_missing(list, name, error);
}

// Descriptors write a full name with a dot in front.
static pbw_bytes without_leading_dot(const char* name, size_t size) {
  return size && *name == '.' ? (pbw_bytes){name + 1, size - 1} : (pbw_bytes){name, size};
}

pbw_status pbw_schema_find_type(const pbw_schema* schema, const char* name, size_t size,
                                const pbw_type** type, pbw_error** error) {
  const void* found;
  pbw_status status =
      find_symbol((symbols){schema, false}, without_leading_dot(name, size), &found, error);
  *type = found;
  return status;
}

pbw_status pbw_schema_find_enum(const pbw_schema* schema, const char* name, size_t size,
                                const pbw_enum** enumeration, pbw_error** error) {
  const void* found;
  pbw_status status =
      find_symbol((symbols){schema, true}, without_leading_dot(name, size), &found, error);
  *enumeration = found;
  return status;
}
