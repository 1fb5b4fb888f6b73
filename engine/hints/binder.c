#include "engine/hints/binder.h"

#include "engine/schema/reach.h"

#include <inttypes.h>

enum { kFormatVersion = 1, kTypeHints = 2, kFieldHints = 3 };

bool pbw_hints_next(pbw_bytes* rest, uint32_t number, pbw_record* record) {
  while (pbw_next_record(rest, record)) {
    if (PBW_TAG_NUMBER(record->tag) == number) return true;
  }
  return false;
}

pbw_record pbw_hints_last(pbw_bytes message, uint32_t number) {
  pbw_record last = {0};
  for (pbw_record record; pbw_hints_next(&message, number, &record);) last = record;
  return last;
}

static bool is_name_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

// The binary form has no positions, so look for the name as a whole word in quotes.
static size_t offset_of(const pbw_text* text, pbw_bytes name) {
  const char* end = text->data + text->size;
  for (const char* at = text->data;
       name.size && (at = memmem(at, (size_t)(end - at), name.data, name.size)) != NULL; at++) {
    bool starts = at > text->data && (at[-1] == '"' || at[-1] == '\'' || at[-1] == '.');
    if (starts && (at + name.size == end || !is_name_character(at[name.size]))) {
      return (size_t)(at - text->data);
    }
  }
  return 0;
}

pbw_status pbw_binder_mismatch(pbw_binder* self, pbw_bytes name, const char* format, ...) {
  const pbw_text* source = self->file->source;
  if (!source) return PBW_OK;
  va_list arguments;
  va_start(arguments, format);
  pbw_status status =
      pbw_vfail(self->error, PBW_ERROR_SCHEMA, source, offset_of(source, name), format, arguments);
  va_end(arguments);
  return status;
}

static void report(pbw_binder* self, pbw_error* warning) {
  self->had_effect = true;
  self->warnings->report(self->warnings->context, warning);
  pbw_error_free(warning);
}

// Finding a name's place, and the nearest that the schema has, takes a search through each. So only
// the first warnings have them.
static bool wants_details(const pbw_binder* self) {
  enum { kMostDetailed = 20 };
  return self->skipped_count < kMostDetailed;
}

// Passes on, with its place, why a lookup missed.
static void warn(pbw_binder* self, pbw_bytes name, pbw_error* miss) {
  pbw_error* warning = NULL;
  const pbw_text* source = self->file->source;
  if (!wants_details(self)) {
    pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "hint skipped: \"%.*s\" was not found",
             PBW_QUOTE(name));
    pbw_error_set_file(&warning, source->name);
  } else if (miss) {
    pbw_fail_at(&warning, PBW_ERROR_NOT_FOUND, source, offset_of(source, name), "hint skipped: %s",
                pbw_error_message(miss));
  } else {
    pbw_fail_at(&warning, PBW_ERROR_NOT_FOUND, source, offset_of(source, name),
                "hint skipped: \"%.*s\" is not a full name", PBW_QUOTE(name));
  }
  self->skipped_count++;
  report(self, warning);
  pbw_error_free(miss);
}

static bool wants_warnings(const pbw_binder* self) {
  return self->file->source && self->warnings && self->warnings->report;
}

static bool add_name_part(pbw_binder* self, const char* start, const char* end) {
  pbw_table_entry* entry = pbw_table_insert(&self->name_parts, &self->scratch,
                                            (pbw_bytes){start, (size_t)(end - start)});
  if (entry) entry->value = self;
  return entry != NULL;
}

static bool list_name_parts(pbw_binder* self) {
  for (size_t i = 0; i < self->schema->type_count; i++) {
    pbw_bytes name = self->schema->types[i].full_name;
    const char* dot = strchr(name.data, '.');
    if (dot && !add_name_part(self, name.data, dot + 1)) return false;
    for (; dot; dot = strchr(dot + 1, '.')) {
      if (!add_name_part(self, dot + 1, name.data + name.size)) return false;
    }
  }
  return self->has_name_parts = true;
}

// One file may hold hints for several schemas. A name from another package is no mistake.
static bool is_meant_for_schema(pbw_binder* self, pbw_bytes name) {
  if (name.size && *name.data == '.') {
    name = (pbw_bytes){name.data + 1, name.size - 1};
    if (pbw_schema_type_named(self->schema, name)) return true;
  }
  const char* dot = name.size ? memchr(name.data, '.', name.size) : NULL;
  if (!dot || (!self->has_name_parts && !list_name_parts(self))) return true;
  return pbw_table_find(&self->name_parts, name) ||
         pbw_table_find(&self->name_parts, (pbw_bytes){name.data, (size_t)(dot - name.data) + 1});
}

const pbw_type* pbw_binder_type(pbw_binder* self, pbw_bytes name) {
  const pbw_type* type = pbw_schema_type_named(self->schema, name);
  self->had_effect |= type != NULL;
  if (type || !wants_warnings(self) || !is_meant_for_schema(self, name)) return type;
  pbw_error* miss = NULL;
  if (wants_details(self)) pbw_schema_find_type(self->schema, name.data, name.size, &type, &miss);
  warn(self, name, miss);
  return NULL;
}

const pbw_enum* pbw_binder_enum(pbw_binder* self, pbw_bytes name) {
  const pbw_enum* enumeration = pbw_schema_enum_named(self->schema, name);
  if (enumeration || !wants_warnings(self)) return enumeration;
  pbw_error* miss = NULL;
  if (wants_details(self))
    pbw_schema_find_enum(self->schema, name.data, name.size, &enumeration, &miss);
  warn(self, name, miss);
  return NULL;
}

const pbw_field* pbw_binder_field(pbw_binder* self, const pbw_type* type, pbw_bytes name) {
  const pbw_field* field;
  pbw_error* miss = NULL;
  bool warns = wants_warnings(self);
  pbw_type_find_field(type, name.data, name.size, &field,
                      warns && wants_details(self) ? &miss : NULL);
  if (!field && warns) warn(self, name, miss);
  return field;
}

const pbw_field* pbw_binder_full_field(pbw_binder* self, pbw_bytes name) {
  if (!name.size) return NULL;
  const upb_FieldDef* extension =
      upb_DefPool_FindExtensionByNameWithSize(self->schema->pool, name.data, name.size);
  self->had_effect |= extension != NULL;
  if (extension) return pbw_schema_field_of(self->schema, extension);
  const char* dot = memrchr(name.data, '.', name.size);
  if (!dot) {
    if (wants_warnings(self)) warn(self, name, NULL);
    return NULL;
  }
  size_t type_size = (size_t)(dot - name.data);
  const pbw_type* type = pbw_binder_type(self, (pbw_bytes){name.data, type_size});
  return type ? pbw_binder_field(self, type, (pbw_bytes){dot + 1, name.size - type_size - 1})
              : NULL;
}

bool pbw_hints_are_newer(pbw_bytes encoded) {
  return pbw_hints_last(encoded, kFormatVersion).value > PBW_HINTS_FORMAT_VERSION;
}

static pbw_status check_version(pbw_binder* self) {
  const pbw_text* source = self->file->source;
  uint64_t version = pbw_hints_last(self->file->encoded, kFormatVersion).value;
  if (!source || version == PBW_HINTS_FORMAT_VERSION) return PBW_OK;
  if (!version) {
    return pbw_fail_at(self->error, PBW_ERROR_SCHEMA, source, 0,
                       "a hints file needs the line \"format_version: %d\"",
                       PBW_HINTS_FORMAT_VERSION);
  }
  const char* at = memmem(source->data, source->size, "format_version", strlen("format_version"));
  return pbw_fail_at(self->error, PBW_ERROR_SCHEMA, source, at ? (size_t)(at - source->data) : 0,
                     "these hints have format version %" PRIu64 ", and this pbwalk reads up to %d",
                     version, PBW_HINTS_FORMAT_VERSION);
}

static void warn_of_no_effect(pbw_binder* self) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "these hints name nothing that the schema has");
  pbw_error_set_file(&warning, self->file->source->name);
  report(self, warning);
}

static pbw_status bind_file(pbw_binder* self, bool keyed_round) {
  pbw_record hint;
  if (!keyed_round) {
    self->had_effect = false;
    PBW_TRY(check_version(self));
    for (pbw_bytes rest = self->file->encoded; pbw_hints_next(&rest, kTypeHints, &hint);) {
      PBW_TRY(pbw_bind_type_hint(self, pbw_hints_bytes(hint)));
    }
  }
  for (pbw_bytes rest = self->file->encoded; pbw_hints_next(&rest, kFieldHints, &hint);) {
    PBW_TRY(pbw_bind_field_hint(self, pbw_hints_bytes(hint), keyed_round));
  }
  if (!keyed_round && !self->had_effect && wants_warnings(self)) warn_of_no_effect(self);
  return PBW_OK;
}

pbw_status pbw_hints_bind(pbw_schema* schema, const pbw_hints_file* files, size_t count,
                          const pbw_warnings* warnings, pbw_error** error) {
  assert(schema->references == 1);  // Only its loader has it: a shared schema is immutable.
  pbw_binder self = {.schema = schema, .warnings = warnings, .error = error};
  pbw_arena_init(&self.scratch, NULL);
  self.types = PBW_NEW(&self.scratch, pbw_bound_type, schema->type_count + 1);
  pbw_status status = self.types ? PBW_OK : pbw_fail_memory(error);
  for (size_t i = 0; status == PBW_OK && i < 2 * count; i++) {
    self.file = &files[i % count];
    status = bind_file(&self, i >= count);
  }
  if (status == PBW_OK) status = pbw_bind_summaries(&self);
  if (status == PBW_OK && !pbw_schema_mark_reach(schema, &self.scratch))
    status = pbw_fail_memory(error);
  schema->hints.roots = self.roots.items;
  schema->hints.root_count = self.roots.count;
  pbw_arena_free(&self.scratch);
  return status;
}
