// Loads the supplements of a schema: built-in types, the rest of its folders, and itself again with
// other guesses. No warning can be given by then, so what is in doubt is an error.
#include <inttypes.h>
#include <stdlib.h>

#include "descriptors/builtin.h"
#include "engine/compiler/numbers.h"
#include "engine/load/load.h"
#include "engine/schema/any.h"
#include "engine/source/outline.h"
#include "engine/wire/wire.h"

// All of it is in the owner's arena, and only the inventories change.
typedef struct supplier {
  pbw_supplier calls;  // First, so that the schema's pointer leads here.
  pbw_schema* owner;
  pbw_load_options options;
  pbw_limits limits;
  pbw_paths trees;  // By real path, since the working folder may change.
  const char* git_folder;
  bool has_files;                 // The owner has some from outside its folders.
  bool wants_descriptors;         // Source alone was not enough for the owner.
  pbw_inventory* inventories[2];  // Atomic. Of source, and of all files.
  pbw_table guesses;              // From a field's full name to a `guess`.
  struct guess* first_guess;
  size_t guessed_type_count;
} supplier;

typedef struct guess {
  const char* field;
  size_t type;  // Counts the missing types.
  struct guess* next;
} guess;

// A key is the name of a bundle, or starts with a capital for its kind.
static pbw_status add(supplier* self, pbw_bytes key, pbw_schema* made,
                      const pbw_schema** supplement, pbw_error** error) {
  made->supplement_key = (pbw_bytes){pbw_arena_copy(&made->arena, key.data, key.size), key.size};
  if (!made->supplement_key.data) {
    pbw_schema_release(made);
    return pbw_fail_memory(error);
  }
  *supplement = pbw_supplement_add(self->owner, made);
  return PBW_OK;
}

// ---- Built-in types ----

// PBW_END if the library has no file in the folder.
static pbw_status load_library(const supplier* self, pbw_bytes folder, pbw_schema** made,
                               pbw_error** error) {
  enum { kMostFiles = 128 };
  const char* names[kMostFiles];
  size_t count = 0;
  for (size_t i = 0; i < pbw_library_source_count && count < kMostFiles; i++) {
    const char* name = pbw_library_sources[i].name;
    if (strncmp(name, folder.data, folder.size) == 0) names[count++] = name;
  }
  if (!count) return PBW_END;
  pbw_load_options options = {.struct_size = sizeof options,
                              .sources = pbw_library_sources,
                              .source_count = pbw_library_source_count,
                              .no_hints = self->options.no_hints};
  pbw_loader loader;
  pbw_status status = pbw_loader_init(&loader, &options, error);
  loader.job.has_fixed_roots = true;
  loader.files = (pbw_paths){names, count, count};
  if (status == PBW_OK) status = pbw_loader_compile(&loader, made, error);
  pbw_loader_free(&loader);
  return status;
}

// The key is the folder of the first two parts of the name.
static pbw_status supply_library(supplier* self, pbw_bytes name, const pbw_schema** supplement,
                                 pbw_error** error) {
  char key[32] = "L";
  size_t size = 1, dots = 0;
  for (; dots < 2 && size < sizeof key && size <= name.size; size++) {
    key[size] = name.data[size - 1] == '.' ? '/' : name.data[size - 1];
    dots += name.data[size - 1] == '.';
  }
  if (dots < 2 || (*supplement = pbw_supplement_find(self->owner, (pbw_bytes){key, size})))
    return PBW_OK;
  pbw_schema* made;
  pbw_status status = load_library(self, (pbw_bytes){key + 1, size - 1}, &made, error);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  return add(self, (pbw_bytes){key, size}, made, supplement, error);
}

// A bundle is named as its types' outermost package is.
static pbw_status supply_bundle(supplier* self, pbw_bytes name, const pbw_schema** supplement,
                                pbw_error** error) {
  const char* dot = memchr(name.data, '.', name.size);
  pbw_bytes package = {name.data, dot ? (size_t)(dot - name.data) : 0};
  for (const pbw_bundle* each = pbw_bundles; each < pbw_bundles + pbw_bundle_count; each++) {
    if (!pbw_bytes_equal(package, pbw_bytes_of(each->name))) continue;
    if ((*supplement = pbw_supplement_find(self->owner, package))) break;
    pbw_load_options options = {.struct_size = sizeof options, .no_hints = self->options.no_hints};
    pbw_schema* made;
    PBW_TRY(pbw_schema_builtin_with(each->name, &options, &made, error));
    return add(self, package, made, supplement, error);
  }
  return PBW_OK;
}

static pbw_status supply_builtin(supplier* self, pbw_bytes name, bool is_for_any,
                                 const pbw_schema** supplement, pbw_error** error) {
  PBW_TRY(supply_library(self, name, supplement, error));
  if (!*supplement && is_for_any) PBW_TRY(supply_bundle(self, name, supplement, error));
  if (*supplement && !pbw_schema_type_named(*supplement, name) &&
      !pbw_schema_enum_named(*supplement, name)) {
    *supplement = NULL;
  }
  return PBW_OK;
}

// ---- Folders ----

// Threads that race each make one, and the first to finish wins.
static pbw_status inventory_of(supplier* self, bool wants_descriptors, const pbw_inventory** result,
                               pbw_error** error) {
  pbw_inventory** slot = &self->inventories[wants_descriptors];
  pbw_inventory* kept = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  if ((*result = kept) != NULL) return PBW_OK;
  pbw_loader loader;
  pbw_inventory* made = NULL;
  pbw_status status = pbw_loader_init(&loader, &self->options, error);
  loader.scanning.wants_descriptors = wants_descriptors;
  loader.scanning.git_folder = self->git_folder;
  if (status == PBW_OK) status = pbw_inventory_new(&self->trees, &loader.scanning, &made, error);
  pbw_loader_free(&loader);
  PBW_TRY(status);
  bool has_won =
      __atomic_compare_exchange_n(slot, &kept, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  if (!has_won) pbw_inventory_free(made);
  *result = has_won ? made : kept;
  return PBW_OK;
}

// A query repeats the first message alone, at a place of its own, so that must name the file.
static pbw_status fail_in_file(pbw_bytes name, pbw_error* fault, pbw_error** error) {
  pbw_status status = pbw_error_status(fault);
  if (status == PBW_ERROR_SCHEMA && pbw_error_file(fault) && pbw_error_line(fault)) {
    // Only the fault's own advice can be spelt for the caller.
    bool has_advice = pbw_error_advice(fault, 0);
    status = pbw_fail(error, status, "cannot load \"%.*s\" because of %s:%" PRIu64 "%s%s",
                      PBW_QUOTE(name), pbw_error_file(fault), pbw_error_line(fault),
                      has_advice ? "" : ": ", has_advice ? "" : pbw_error_message(fault));
    if (!has_advice) pbw_error_clear(&fault);
  }
  if (fault) pbw_error_append(error, fault);
  return status;
}

static pbw_status supply_file(supplier* self, const pbw_inventory* inventory, pbw_bytes* name,
                              bool is_for_any, const pbw_schema** supplement, pbw_error** error) {
  const pbw_mention* definition;
  PBW_TRY(pbw_choose_definition(inventory, *name, !is_for_any, &definition, error));
  if (!definition) return PBW_OK;
  *name = definition->name;
  char bytes[1 + sizeof(void*)] = "F";
  memcpy(bytes + 1, (const void*)&definition->file, sizeof(void*));
  pbw_bytes key = {bytes, sizeof bytes};
  if ((*supplement = pbw_supplement_find(self->owner, key))) return PBW_OK;
  pbw_loader loader;
  pbw_schema* made = NULL;
  pbw_status status = pbw_loader_init(&loader, &self->options, error);
  loader.inventory = inventory;
  loader.job.refuses_doubt = true;
  loader.job.spare_set = self->has_files ? &self->owner->descriptor_set : NULL;
  if (status == PBW_OK) status = pbw_loader_want(&loader, definition->file, false, error);
  if (status == PBW_OK) status = pbw_loader_want_hinted(&loader, error);
  pbw_error* fault = NULL;
  if (status == PBW_OK) status = pbw_loader_compile(&loader, &made, &fault);
  if (fault) status = fail_in_file(*name, fault, error);
  pbw_loader_free(&loader);
  return status == PBW_OK ? add(self, key, made, supplement, error) : status;
}

// The dearest place comes last, and protobuf's own types need no folder to be read.
static pbw_status supply(pbw_supplier* calls, pbw_bytes* name, bool is_for_any,
                         const pbw_schema** supplement, pbw_error** error) {
  static const char kStandard[] = "google.protobuf.";
  supplier* self = (supplier*)calls;
  *supplement = NULL;
  bool is_standard =
      name->size > strlen(kStandard) && !memcmp(name->data, kStandard, strlen(kStandard));
  if (!self->trees.count || (is_standard && is_for_any))
    return supply_builtin(self, *name, is_for_any, supplement, error);
  const pbw_inventory* inventory;
  PBW_TRY(inventory_of(self, self->wants_descriptors, &inventory, error));
  PBW_TRY(supply_file(self, inventory, name, is_for_any, supplement, error));
  if (!*supplement) PBW_TRY(supply_builtin(self, *name, is_for_any, supplement, error));
  if (*supplement || self->wants_descriptors || !inventory->has_more) return PBW_OK;
  PBW_TRY(inventory_of(self, true, &inventory, error));
  return supply_file(self, inventory, name, is_for_any, supplement, error);
}

// ---- Guesses ----

// Marks the missing types that a field holds as a number. A fault is left for the reader to find.
static void find_numbers(const supplier* self, const pbw_type* type, pbw_bytes rest, uint64_t depth,
                         char* is_number) {
  for (pbw_record record; depth && pbw_next_record(&rest, &record);) {
    const pbw_field* field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
    if (!field) continue;
    if (field->message && record.tag == field->tag)
      find_numbers(self, field->message, pbw_record_payload(&record), depth - 1, is_number);
    if (field->type != PBW_TYPE_BYTES || PBW_TAG_WIRE_TYPE(record.tag) != PBW_WIRE_VARINT) continue;
    const guess* made = pbw_table_find(&self->guesses, pbw_bytes_of(pbw_field_full_name(field)));
    if (made) is_number[made->type] = true;
  }
}

// In a copy of the owner's set. Both types take one byte.
static void retype_as_number(const pbw_outline* outline, const char* field, char* set) {
  const pbw_symbol* symbol = pbw_table_find(&outline->by_name, pbw_bytes_of(field));
  pbw_bytes rest = symbol ? symbol->descriptor : (pbw_bytes){0};
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag == PBW_TAG(PBW_D_FIELD_TYPE, PBW_WIRE_VARINT))
      set[rest.data - 1 - outline->schema->descriptor_set.data] = PBW_TYPE_INT32;
  }
}

static pbw_status load_with_numbers(supplier* self, const char* is_number, pbw_schema** made,
                                    pbw_error** error) {
  pbw_bytes set = self->owner->descriptor_set;
  pbw_outline outline = {.schema = self->owner};
  char* copy =
      pbw_outline_build(&outline) ? pbw_arena_copy(&outline.arena, set.data, set.size) : NULL;
  for (const guess* each = self->first_guess; copy && each; each = each->next) {
    if (is_number[each->type]) retype_as_number(&outline, each->field, copy);
  }
  pbw_loader loader;
  pbw_status status = pbw_loader_init(&loader, &self->options, error);
  if (status == PBW_OK) {
    status = copy ? pbw_loader_make(&loader, (pbw_bytes){copy, set.size}, made, error)
                  : pbw_fail_memory(error);
  }
  pbw_loader_free(&loader);
  pbw_arena_free(&outline.arena);
  return status;
}

pbw_status pbw_settle_guesses(const pbw_type** type, const pbw_bytes* messages, size_t count,
                              pbw_error** error) {
  supplier* self = (supplier*)(*type)->schema->owner->supplier;
  if (!self || !self->guessed_type_count || (*type)->schema != self->owner) return PBW_OK;
  char* bytes = calloc(1 + self->guessed_type_count, 1);
  if (!bytes) return pbw_fail_memory(error);
  pbw_bytes key = {bytes, 1 + self->guessed_type_count};
  *bytes = 'N';
  for (size_t i = 0; i < count; i++)
    find_numbers(self, *type, messages[i], self->limits.max_depth, bytes + 1);
  const pbw_schema* settled =
      memchr(bytes, true, key.size) ? pbw_supplement_find(self->owner, key) : self->owner;
  pbw_schema* made = NULL;
  pbw_status status = settled ? PBW_OK : load_with_numbers(self, bytes + 1, &made, error);
  if (status == PBW_OK && made) status = add(self, key, made, &settled, error);
  free(bytes);
  if (status == PBW_OK) *type = pbw_schema_type_named(settled, (*type)->full_name);
  return status;
}

// ---- Keeping what a later load needs. Each returns false if memory ran out. ----

static bool keep_text(pbw_arena* arena, const char** text) {
  return (*text = pbw_arena_copy(arena, *text, strlen(*text))) != NULL;
}

static bool keep_list(pbw_arena* arena, const char* const* given, size_t count, bool are_places,
                      const char* const** kept) {
  const char** list = PBW_NEW(arena, const char*, count);
  *kept = list;
  for (size_t i = 0; list && i < count; i++) {
    char real[PBW_MAX_PATH];
    list[i] = are_places && !pbw_real_path(given[i], real) ? real : given[i];
    if (!keep_text(arena, &list[i])) return false;
  }
  return list != NULL;
}

static bool keep_options(supplier* self, const pbw_loader* loader) {
  pbw_arena* arena = &self->owner->arena;
  const pbw_load_options* given = &loader->options;
  pbw_load_options* own = &self->options;
  self->limits = loader->limits;
  self->limits.struct_size = sizeof self->limits;
  own->limits = &self->limits;
  own->allow_missing_imports = given->allow_missing_imports;
  own->include_count = given->include_count;
  own->exclude_count = given->exclude_count;
  own->hint_count = own->source_count = given->hint_count;
  pbw_memory_file* hints = PBW_NEW(arena, pbw_memory_file, own->hint_count);
  if (!(own->sources = hints) ||
      !keep_list(arena, given->include, given->include_count, true, &own->include) ||
      !keep_list(arena, given->exclude, given->exclude_count, false, &own->exclude) ||
      !keep_list(arena, given->hints, given->hint_count, false, &own->hints)) {
    return false;
  }
  for (size_t i = 0; i < own->hint_count; i++) {
    pbw_bytes text = loader->hints[i].content;
    hints[i] =
        (pbw_memory_file){own->hints[i], {pbw_arena_copy(arena, text.data, text.size), text.size}};
    if (!hints[i].content.data) return false;
  }
  return true;
}

static bool keep_trees(supplier* self, const pbw_loader* loader) {
  pbw_arena* arena = &self->owner->arena;
  char here[PBW_MAX_PATH];
  self->git_folder = pbw_working_folder(here) ? "." : here;
  self->has_files = loader->files.count;
  self->wants_descriptors = loader->scanning.wants_descriptors;
  self->trees.count = loader->trees.count;
  return keep_text(arena, &self->git_folder) &&
         keep_list(arena, loader->trees.items, loader->trees.count, true,
                   (const char* const**)&self->trees.items);
}

static bool keep_guesses(supplier* self, const pbw_loader* loader) {
  pbw_arena* arena = &self->owner->arena;
  pbw_table by_type = {0};
  for (size_t i = 0; i < loader->guesses.count; i++) {
    const pbw_guess* given = &loader->guesses.items[i];
    guess* made = PBW_NEW(arena, guess, 1);
    pbw_table_entry* entry =
        made ? pbw_table_insert(&by_type, arena, pbw_bytes_of(given->type)) : NULL;
    if (!entry) return false;
    const guess* alike = entry->value;
    *made =
        (guess){given->field, alike ? alike->type : self->guessed_type_count++, self->first_guess};
    entry->value = self->first_guess = made;
    if (!keep_text(arena, &made->field) ||
        !(entry = pbw_table_insert(&self->guesses, arena, pbw_bytes_of(made->field)))) {
      return false;
    }
    entry->value = made;
  }
  return true;
}

static void free_supplier(pbw_supplier* calls) {
  supplier* self = (supplier*)calls;
  for (size_t i = 0; i < PBW_COUNT(self->inventories); i++)
    pbw_inventory_free(self->inventories[i]);
}

pbw_status pbw_schema_add_supplier(pbw_schema* schema, const pbw_loader* loader, bool no_hints,
                                   pbw_error** error) {
  supplier* self = PBW_NEW(&schema->arena, supplier, 1);
  if (!self) return pbw_fail_memory(error);
  *self = (supplier){
      {supply, free_supplier}, schema, .options = {sizeof self->options, .no_hints = no_hints}};
  schema->supplier = &self->calls;
  // A revision is loaded whole.
  if (!loader || loader->scanning.is_strict || !(loader->trees.count || loader->guesses.count))
    return PBW_OK;
  bool is_kept =
      keep_options(self, loader) && keep_trees(self, loader) && keep_guesses(self, loader);
  return is_kept ? PBW_OK : pbw_fail_memory(error);
}
