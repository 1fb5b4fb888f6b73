// Binds a pbwalk.FieldHint.
#include "engine/hints/binder.h"
#include "engine/schema/tables.h"

enum { kName = 1, kEnum = 2, kMessage = 3, kText = 4, kKey = 5, kPath = 6, kHex = 7 };

// A new hint on the field, which starts as a copy of its old one.
static pbw_hint* renew_hint(pbw_binder* self, const pbw_field* field) {
  pbw_hint* hint = PBW_NEW(&self->schema->arena, pbw_hint, 1);
  if (!hint) return NULL;
  if (field->hint) *hint = *field->hint;
  ((pbw_field*)field)->hint = hint;
  return hint;
}

static pbw_status fail_type(pbw_binder* self, pbw_bytes name, const pbw_field* field,
                            const char* needed) {
  return pbw_binder_mismatch(self, name, "this hint needs %s, but %s has type %s", needed,
                             pbw_field_full_name(field), pbw_field_type_name(field->type));
}

// `name` is how the hint spells the field.
static pbw_status bind_meaning(pbw_binder* self, pbw_bytes name, const pbw_field* field,
                               pbw_bytes hint) {
  if (field->kind == PBW_KIND_MAP) field = pbw_map_value(field);
  pbw_record enumeration = pbw_hints_last(hint, kEnum);
  pbw_record message = pbw_hints_last(hint, kMessage);
  pbw_record text = pbw_hints_last(hint, kText);
  pbw_record hex = pbw_hints_last(hint, kHex);
  pbw_hint meaning = {.is_text = text.value != 0, .is_hex = hex.value != 0};
  if (enumeration.tag) {
    // Another revision of the schema may declare the enum itself.
    if (field->element_kind == PBW_KIND_ENUM) return PBW_OK;
    if (field->element_kind != PBW_KIND_INT && field->element_kind != PBW_KIND_UINT) {
      return fail_type(self, name, field, "an integer field");
    }
    if (!(meaning.enumeration = pbw_binder_enum(self, pbw_hints_bytes(enumeration)))) return PBW_OK;
  } else if (!message.tag && !text.tag && !hex.tag) {
    return pbw_binder_mismatch(self, name, "a field hint needs one of enum, message, text and hex");
  } else if (field->element_kind != PBW_KIND_BYTES) {
    bool is_declared_so =
        !hex.tag && field->element_kind == (message.tag ? PBW_KIND_MESSAGE : PBW_KIND_STRING);
    return is_declared_so ? PBW_OK : fail_type(self, name, field, "a bytes field");
  } else if (message.tag && !(meaning.message = pbw_binder_type(self, pbw_hints_bytes(message)))) {
    return PBW_OK;
  }
  pbw_hint* bound = renew_hint(self, field);
  if (!bound) return pbw_fail_memory(self->error);
  *bound = meaning;
  return PBW_OK;
}

// A variant belongs to one place under one key, so one that an earlier hint made is used again.
static const pbw_type* make_variant(pbw_arena* arena, const pbw_type* type) {
  if (type != type->original) return type;
  pbw_type* variant = PBW_NEW(arena, pbw_type, 1);
  pbw_field* fields = PBW_NEW(arena, pbw_field, type->field_count);
  if (!variant || !fields) return NULL;
  *variant = *type;
  variant->fields = fields;
  for (uint32_t i = 0; i < type->field_count; i++) {
    fields[i] = type->fields[i];
    fields[i].parent = variant;
  }
  return pbw_type_index_fields(variant, arena) ? variant : NULL;
}

// Copies the types from a map's entry down to the hinted field, and hints that copy.
static pbw_status bind_under(pbw_binder* self, pbw_bytes name, const pbw_type** entry,
                             pbw_bytes hint) {
  pbw_arena* arena = &self->schema->arena;
  if (!(*entry = make_variant(arena, *entry))) return pbw_fail_memory(self->error);
  pbw_field* field = (pbw_field*)&(*entry)->fields[1];
  for (pbw_bytes path = pbw_hints_bytes(pbw_hints_last(hint, kPath)); path.size;) {
    if (!field->message || field->kind == PBW_KIND_MAP) {
      return fail_type(self, name, field, "a path through message fields");
    }
    const char* dot = memchr(path.data, '.', path.size);
    name = (pbw_bytes){path.data, dot ? (size_t)(dot - path.data) : path.size};
    path = dot ? (pbw_bytes){dot + 1, path.size - name.size - 1} : (pbw_bytes){0};
    if (!(field->message = make_variant(arena, field->message)))
      return pbw_fail_memory(self->error);
    if (!(field = (pbw_field*)pbw_binder_field(self, field->message, name))) return PBW_OK;
  }
  // The entry type of a map at the end is shared, and must not take the hint itself.
  if (field->kind == PBW_KIND_MAP && !(field->message = make_variant(arena, field->message))) {
    return pbw_fail_memory(self->error);
  }
  return bind_meaning(self, name, field, hint);
}

static bool has_string_keys(const pbw_field* field) {
  return field->kind == PBW_KIND_MAP && pbw_map_key(field)->kind == PBW_KIND_STRING;
}

static pbw_status bind_keys(pbw_binder* self, pbw_bytes name, const pbw_field* map,
                            pbw_bytes hint) {
  pbw_record key;
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kKey, &key);) {
    pbw_arena* arena = &self->schema->arena;
    char* copy = pbw_arena_copy(arena, key.payload, key.value);
    pbw_table* keyed = &((pbw_hint*)map->hint)->keyed;
    pbw_table_entry* entry =
        copy ? pbw_table_insert(keyed, arena, (pbw_bytes){copy, key.value}) : NULL;
    if (!entry) return pbw_fail_memory(self->error);
    const pbw_type* variant = entry->value ? entry->value : map->message;
    PBW_TRY(bind_under(self, name, &variant, hint));
    entry->value = (void*)variant;
  }
  return PBW_OK;
}

// Gives the map its hint in the first round, so that copies of its parent share it.
static pbw_status prepare_keys(pbw_binder* self, pbw_bytes name, const pbw_field* map) {
  if (!has_string_keys(map)) return fail_type(self, name, map, "a map with string keys");
  return map->hint || renew_hint(self, map) ? PBW_OK : pbw_fail_memory(self->error);
}

pbw_status pbw_bind_field_hint(pbw_binder* self, pbw_bytes hint, bool keyed_round) {
  bool is_keyed = pbw_hints_last(hint, kKey).tag != 0;
  if (keyed_round && !is_keyed) return PBW_OK;
  pbw_bytes path = pbw_hints_bytes(pbw_hints_last(hint, kPath));
  if (path.size && !is_keyed) return pbw_binder_mismatch(self, path, "a path needs a key");
  if (is_keyed && pbw_hints_last(hint, kHex).tag) {
    // A JSON reader meets a map's value without knowing its variant.
    return pbw_binder_mismatch(self, pbw_hints_bytes(pbw_hints_last(hint, kKey)),
                               "hex cannot depend on a key");
  }
  if (!pbw_hints_last(hint, kName).tag) {
    pbw_record held = pbw_hints_last(hint, pbw_hints_last(hint, kEnum).tag ? kEnum : kMessage);
    return pbw_binder_mismatch(self, pbw_hints_bytes(held), "a field hint needs a name");
  }

  pbw_record record;
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kName, &record);) {
    pbw_bytes name = pbw_hints_bytes(record);
    // A missing name was reported in the first round.
    pbw_binder quiet = {.schema = self->schema, .file = self->file};
    const pbw_field* field = pbw_binder_full_field(keyed_round ? &quiet : self, name);
    if (!field) continue;
    if (!keyed_round) {
      PBW_TRY(is_keyed ? prepare_keys(self, name, field) : bind_meaning(self, name, field, hint));
    } else if (has_string_keys(field)) {
      PBW_TRY(bind_keys(self, name, field, hint));
    }
  }
  return PBW_OK;
}
