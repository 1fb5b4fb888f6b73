#include <stdlib.h>

#include "engine/message/value.h"
#include "engine/os/libc.h"
#include "engine/source/outline.h"
#include "pbwalk/load.h"

void pbw_schema_descriptor_set(const pbw_schema* schema, pbw_bytes* set) {
  *set = schema->descriptor_set;
}

void pbw_field_default(const pbw_field* field, pbw_value* value) {
  *value = (pbw_value){0};
  if (field->message || field->kind == PBW_KIND_LIST) return;
  pbw_view view;
  pbw_view_from_upb(field, upb_FieldDef_Default(field->def), &view);
  pbw_value_from_view(&view, value);
}

pbw_status pbw_outline_new(const pbw_schema* schema, pbw_outline** result, pbw_error** error) {
  pbw_outline* outline = *result = calloc(1, sizeof *outline);
  if (!outline) return pbw_fail_memory(error);
  outline->references = 1;
  outline->schema = pbw_schema_retain(schema);
  pbw_status status = pbw_schema_builtin("google", &outline->standard, error);
  if (status == PBW_OK && !pbw_outline_build(outline)) status = pbw_fail_memory(error);
  if (status == PBW_OK) return PBW_OK;
  pbw_outline_release(outline);
  *result = NULL;
  return status;
}

pbw_outline* pbw_outline_retain(const pbw_outline* shared) {
  pbw_outline* outline = (pbw_outline*)shared;
  __atomic_add_fetch(&outline->references, 1, __ATOMIC_RELAXED);
  return outline;
}

void pbw_outline_release(pbw_outline* outline) {
  if (!outline || __atomic_sub_fetch(&outline->references, 1, __ATOMIC_ACQ_REL) != 0) return;
  pbw_schema_release(outline->schema);
  pbw_schema_release(outline->standard);
  pbw_arena_free(&outline->arena);
  free(outline);
}

// That of the type or enum which has the name or holds it, and which may be compiled only now.
static pbw_status find_schema(const pbw_schema** schema, const char* name, size_t size,
                              pbw_error** error) {
  for (const char* end = name + size; end; end = memrchr(name, '.', size)) {
    const pbw_type* type;
    const pbw_enum* enumeration;
    size = (size_t)(end - name);
    pbw_status status = pbw_schema_find_type(*schema, name, size, &type, NULL);
    if (status == PBW_OK) {
      *schema = pbw_type_schema(type);
    } else if (status != PBW_ERROR_MEMORY &&
               (status = pbw_schema_find_enum(*schema, name, size, &enumeration, NULL)) == PBW_OK) {
      *schema = pbw_enum_schema(enumeration);
    }
    if (status == PBW_ERROR_MEMORY) return pbw_fail_memory(error);
    if (status == PBW_OK) break;
  }
  return PBW_OK;
}

pbw_status pbw_outline_reach(const pbw_outline* outline, const char* name, size_t size,
                             pbw_outline** holder, const pbw_symbol** symbol, pbw_error** error) {
  *holder = NULL;
  const pbw_schema* schema = outline->schema;
  if (pbw_outline_find(outline, name, size, symbol, NULL) != PBW_OK)
    PBW_TRY(find_schema(&schema, name, size, error));
  if (schema == outline->schema) *holder = pbw_outline_retain(outline);
  if (!*holder) PBW_TRY(pbw_outline_new(schema, holder, error));
  pbw_status status = pbw_outline_find(*holder, name, size, symbol, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_outline_release(*holder);
  *holder = NULL;
  return status;
}

pbw_status pbw_symbol_options(const pbw_symbol* symbol, pbw_message** options, pbw_error** error) {
  pbw_bytes bytes;
  const pbw_type* type = pbw_symbol_option_bytes(symbol, &bytes);
  *options = NULL;
  if (!type) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a symbol of the kind \"%s\" has no options",
                    pbw_symbol_kind_name(symbol->kind));
  }
  pbw_parse_options parse = {.struct_size = sizeof parse, .partial = true};
  return pbw_message_parse(type, bytes.size ? bytes.data : "", bytes.size, &parse, options, error);
}
