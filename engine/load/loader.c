// Takes the inputs of one schema through the inventory and the compiler.
#include "descriptors/builtin.h"
#include "engine/base/limits.h"
#include "engine/format/common/readers.h"
#include "engine/load/hints.h"
#include "engine/load/load.h"

// ---- Descriptor sets in JSON ----

static pbw_status parse_set(const pbw_loader* self, const pbw_schema* schema, const pbw_text* text,
                            pbw_out* set, pbw_error** error) {
  const pbw_type* type =
      pbw_schema_type_named(schema, pbw_bytes_of("google.protobuf.FileDescriptorSet"));
  if (!type) return PBW_OK;
  // An image has fields of buf's own.
  pbw_read_options options = {.max_depth = self->limits.max_depth, .ignore_unknown = true};
  set->at = set->begin;
  return pbw_read_json(text, type, &options, set, error);
}

// Custom options are written by name, and only the set itself defines them. So it is read twice.
static pbw_status read_json(void* context, const pbw_text* text, pbw_out* set, pbw_error** error) {
  const pbw_loader* self = context;
  pbw_load_options quiet = {.struct_size = sizeof quiet,
                            .include = self->options.include,
                            .include_count = self->options.include_count,
                            .limits = &self->limits,
                            .no_hints = true,
                            .allow_missing_imports = true};
  pbw_schema* schema;
  PBW_TRY(pbw_schema_builtin_with("google", &quiet, &schema, error));
  pbw_status status = parse_set(self, schema, text, set, error);
  pbw_schema_release(schema);
  pbw_bytes plain = pbw_out_bytes(set);
  if (status != PBW_OK || !plain.size || !memmem(text->data, text->size, "\"[", 2)) return status;
  // The compiler will report a fault again.
  status = pbw_schema_load_set(plain.data, plain.size, &quiet, &schema, NULL);
  if (status != PBW_OK) return status == PBW_ERROR_MEMORY ? pbw_fail_memory(error) : PBW_OK;
  status = parse_set(self, schema, text, set, error);
  pbw_schema_release(schema);
  return status;
}

// ---- What the compiler asks ----

static void find_import(void* context, pbw_import_search* search) {
  pbw_loader* self = context;
  pbw_inventory_find_import(self->inventory, search);
  self->has_missed_import |= !search->file;
}

static const pbw_found_file* next_extender(void* context, pbw_bytes message, const void** cursor) {
  return pbw_inventory_next_extender(((pbw_loader*)context)->inventory, message, cursor);
}

static pbw_status unpack(void* context, const char* path, pbw_bytes content, pbw_bytes* set,
                         pbw_error** error) {
  pbw_loader* self = context;
  return pbw_unpack(&self->scanning.unpacker, path, content, &self->arena, set, error);
}

static const char* copy(pbw_arena* arena, const char* text) {
  return text ? pbw_arena_copy(arena, text, strlen(text)) : NULL;
}

static bool note_file(void* context, const char* name, const char* path, bool is_descriptor,
                      const pbw_found_file* found) {
  pbw_loader* self = context;
  const pbw_inventory_file* file = (const pbw_inventory_file*)found;
  bool is_excluded =
      pbw_is_excluded(&self->scanning, name) || (file && file->role == PBW_ROLE_EXCLUDED);
  bool is_in_revision = found && found->content.data && !is_descriptor;
  pbw_named_origin* slot = PBW_PUSH(&self->arena, &self->origins);
  const char* kept_name = copy(&self->arena, name);
  const char* kept_path = copy(&self->arena, is_in_revision ? file->place.data + 1 : path);
  if (!slot || !kept_name || (path && !kept_path)) return false;
  *slot = (pbw_named_origin){pbw_bytes_of(kept_name), {kept_path, is_descriptor, is_excluded}};
  return true;
}

static bool note_guess(void* context, const char* field, pbw_bytes type) {
  pbw_loader* self = context;
  pbw_guess made = {copy(&self->arena, field), pbw_arena_copy(&self->arena, type.data, type.size)};
  pbw_guess* slot = made.field && made.type ? PBW_PUSH(&self->arena, &self->guesses) : NULL;
  if (slot) *slot = made;
  return slot != NULL;
}

// ---- Compiling ----

pbw_status pbw_loader_init(pbw_loader* self, const pbw_load_options* options, pbw_error** error) {
  *self = (pbw_loader){
      .job = {.is_load = true,
              .forgives_sets = true,
              .loader = {self, .unpack = unpack, .note_file = note_file, .note_guess = note_guess},
              .flags = {.load = &self->options,
                        .include_imports = true,
                        .include_source_info = true,
                        .retain_options = true}},
      .scanning = {&self->options, {&self->limits, read_json, self}, .wants_source = true}};
  PBW_TRY(PBW_COPY_OPTIONS(&self->options, options, error));
  PBW_TRY(pbw_limits_resolve(self->options.limits, &self->limits, error));
  self->options.struct_size = sizeof self->options;
  pbw_budget_init(&self->budget, self->limits.max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  return pbw_read_hints_files(&self->options, &self->arena, &self->hints, error);
}

void pbw_loader_free(pbw_loader* self) {
  pbw_inventory_free(self->own_inventory);
  pbw_arena_free(&self->arena);
}

static bool keep_sources(const pbw_loader* self, pbw_bytes set, pbw_schema* schema) {
  pbw_arena* arena = &schema->arena;
  schema->descriptor_set = (pbw_bytes){pbw_arena_copy(arena, set.data, set.size), set.size};
  for (size_t i = 0; i < self->origins.count; i++) {
    const pbw_named_origin* given = &self->origins.items[i];
    pbw_bytes name = {copy(arena, given->name.data), given->name.size};
    pbw_file_origin* origin = name.data ? PBW_NEW(arena, pbw_file_origin, 1) : NULL;
    pbw_table_entry* entry = origin ? pbw_table_insert(&schema->origins, arena, name) : NULL;
    if (!entry) return false;
    *origin = given->origin;
    if (origin->path && !(origin->path = copy(arena, origin->path))) return false;
    entry->value = origin;
  }
  return schema->descriptor_set.data != NULL;
}

pbw_status pbw_loader_make(const pbw_loader* self, pbw_bytes set, pbw_schema** schema,
                           pbw_error** error) {
  pbw_load_options options = self->options;
  options.sources = self->hints;
  options.source_count = options.hint_count;
  PBW_TRY(pbw_schema_build(set, &options.warnings, schema, error));
  pbw_status status = keep_sources(self, set, *schema)
                          ? pbw_schema_add_hints(*schema, pbw_all_bundles.hints, &options, error)
                          : pbw_fail_memory(error);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_release(*schema);
  *schema = NULL;
  return status;
}

typedef struct receiver {
  const pbw_loader* loader;
  pbw_schema** schema;
  pbw_error** error;
  pbw_status status;
} receiver;

// The compiler writes its whole result at once.
static int receive_set(void* context, const char* data, size_t size) {
  receiver* self = context;
  self->status = pbw_loader_make(self->loader, (pbw_bytes){data, size}, self->schema, self->error);
  return 0;
}

pbw_status pbw_loader_compile(pbw_loader* self, pbw_schema** schema, pbw_error** error) {
  pbw_compilation job = self->job;
  job.paths = self->files.items;
  job.path_count = self->files.count;
  job.wanted = self->wanted.items;
  job.wanted_count = self->wanted.count;
  job.loader.find_import = self->inventory ? find_import : NULL;
  job.loader.next_extender = self->inventory ? next_extender : NULL;
  self->origins.count = self->guesses.count = 0;
  receiver result = {self, schema, error, PBW_OK};
  PBW_TRY(pbw_run_compiler(job, &(pbw_sink){receive_set, &result}, error));
  return result.status;
}

// ---- Folders ----

static pbw_status scan(pbw_loader* self, bool* is_complete, pbw_error** error) {
  pbw_inventory_free(self->own_inventory);
  pbw_status status = pbw_inventory_new(&self->trees, &self->scanning, &self->own_inventory, error);
  self->inventory = self->own_inventory;
  self->wanted.count = 0;
  PBW_TRY(status);
  if (self->options.needed_count) return pbw_loader_want_needed(self, is_complete, error);
  PBW_TRY(pbw_loader_want_all(self, error));
  *is_complete = self->wanted.count > 0;
  return PBW_OK;
}

static void widen_scan(pbw_loader* self) {
  self->scanning.is_quick = false;
  self->scanning.wants_descriptors = true;
}

static bool may_hold_more(const pbw_loader* self) {
  return !self->scanning.wants_descriptors && self->inventory->has_more;
}

static bool has_chosen_file(const pbw_inventory* inventory) {
  for (size_t i = 0; i < inventory->files.count; i++) {
    if (inventory->files.items[i]->role == PBW_ROLE_CHOSEN) return true;
  }
  return false;
}

static pbw_status fail_empty(const pbw_loader* self, pbw_error** error) {
  pbw_status status = pbw_fail(error, PBW_ERROR_NOT_FOUND, "the folder has no %s",
                               !self->scanning.wants_source ? "compiled descriptors"
                               : self->inventory->files.count
                                   ? "schema that is not excluded"
                                   : ".proto files, and nothing else that holds a schema");
  pbw_error_set_file(error, self->trees.items[0]);
  return status;
}

static pbw_status choose_files(pbw_loader* self, pbw_error** error) {
  bool is_complete;
  PBW_TRY(scan(self, &is_complete, error));
  if (!is_complete && (self->scanning.is_quick || may_hold_more(self))) {
    widen_scan(self);
    PBW_TRY(scan(self, &is_complete, error));
  }
  if (self->files.count || is_complete) return pbw_loader_want_hinted(self, error);
  if (!has_chosen_file(self->inventory)) return fail_empty(self, error);
  PBW_TRY(pbw_loader_want_likely(self, error));
  return pbw_loader_want_hinted(self, error);
}

static pbw_status report_faults(pbw_loader* self, pbw_error** error) {
  pbw_error* faults = self->own_inventory ? self->own_inventory->faults : NULL;
  if (faults) self->own_inventory->faults = NULL;
  return pbw_warn(&self->options.warnings, faults, error);
}

// Reading every file for descriptors is slow, so source is tried alone where it may be enough.
static pbw_status load_trees(pbw_loader* self, pbw_schema** schema, pbw_error** error) {
  enum { kMostSearchedNames = 4 };
  const pbw_load_options* options = &self->options;
  self->scanning.is_quick =
      !options->hint_count && options->needed_count && options->needed_count <= kMostSearchedNames;
  bool is_strict = self->scanning.is_strict;
  // Nor could a second attempt read a pipe again, or tell that the first lacked an import.
  if (!is_strict && (!options->needed_count || self->files.count || options->allow_missing_imports))
    widen_scan(self);
  pbw_error* fault = NULL;
  pbw_status status = choose_files(self, &fault);
  if (status == PBW_OK) status = pbw_loader_compile(self, schema, &fault);
  if (status == PBW_ERROR_SCHEMA && !is_strict && self->has_missed_import && may_hold_more(self)) {
    pbw_error_clear(&fault);
    widen_scan(self);
    status = choose_files(self, &fault);
    if (status == PBW_OK) status = pbw_loader_compile(self, schema, &fault);
  }
  if (fault) pbw_error_append(error, fault);
  pbw_status reported = report_faults(self, error);
  return reported == PBW_OK ? status : reported;
}

static bool is_in_memory(const pbw_load_options* options, const char* path) {
  for (size_t i = 0; i < options->source_count; i++) {
    if (strcmp(options->sources[i].name, path) == 0) return true;
  }
  return false;
}

pbw_status pbw_loader_load(pbw_loader* self, const char* const* paths, size_t count,
                           pbw_schema** schema, pbw_error** error) {
  *schema = NULL;
  for (size_t i = 0; i < count; i++) {
    bool is_tree = pbw_is_tree(paths[i]) && !is_in_memory(&self->options, paths[i]);
    const char** slot = PBW_PUSH(&self->arena, is_tree ? &self->trees : &self->files);
    if (!slot) return pbw_fail_budget(error, &self->budget);
    *slot = paths[i];
  }
  pbw_status status =
      self->trees.count ? load_trees(self, schema, error) : pbw_loader_compile(self, schema, error);
  if (status == PBW_OK)
    status = pbw_schema_add_supplier(*schema, self, self->options.no_hints, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_release(*schema);
  *schema = NULL;
  return status;
}
