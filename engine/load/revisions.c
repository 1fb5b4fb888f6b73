// pbw_schema_load_revisions: two revisions of a schema, each with the imports of its own tree.
#include <stdlib.h>

#include "descriptors/builtin.h"
#include "engine/base/folder.h"
#include "engine/base/limits.h"
#include "engine/base/table.h"
#include "engine/inventory/tree.h"
#include "engine/load/load.h"

// A file that a revision read from disk.
typedef struct source {
  const char* name;  // From its root.
  const char* path;
  const char* root;
  // The root's real path, then the name. A link in each tree to one file is two places, since it
  // shares that file on purpose.
  pbw_bytes place;
} source;

typedef struct revision {
  pbw_arena* arena;
  const char* path;
  bool is_folder;
  bool is_in_git;
  const char* folder;       // The path, or the folder that holds it.
  const char* real_folder;  // NULL if there is none: then the path is a name under some root.
  pbw_paths roots;
  pbw_table input_places;
  pbw_table import_places;
  PBW_VECTOR(source) imports;
  bool is_out_of_memory;  // The functions below carry on without what they could not allocate.
} revision;

static void* checked(revision* self, void* memory) {
  self->is_out_of_memory |= !memory;
  return memory;
}

static void add_path(revision* self, pbw_paths* paths, const char* path) {
  const char** slot =
      path ? (const char**)checked(self, (void*)PBW_PUSH(self->arena, paths)) : NULL;
  if (slot) *slot = path;
}

static const char* copy_of(revision* self, const char* text, size_t size) {
  return checked(self, pbw_arena_copy(self->arena, text, size));
}

static const char* joined(revision* self, const char* folder, const char* name) {
  return folder ? checked(self, pbw_join_path(self->arena, pbw_bytes_of(folder), name)) : NULL;
}

// NULL if there is no such folder.
static const char* real_path_of(revision* self, const char* folder) {
  char real[PBW_MAX_PATH];
  return folder && !pbw_real_path(folder, real) ? copy_of(self, real, strlen(real)) : NULL;
}

// Of real paths. A folder contains itself.
static bool contains(const char* outer, const char* inner) {
  size_t size = outer[1] ? strlen(outer) : 0;
  return inner && strncmp(outer, inner, size) == 0 && (inner[size] == '/' || !inner[size]);
}

static const char* parent_of(revision* self, const char* path) {
  return path ? checked(self, (void*)pbw_parent_path(self->arena, path)) : NULL;
}

static void locate(revision* self) {
  if ((self->is_in_git = pbw_is_git_revision(self->path))) return;
  self->is_folder = pbw_is_folder(self->path);
  self->folder = self->is_folder ? self->path : parent_of(self, self->path);
  self->real_folder = real_path_of(self, self->folder);
}

// ---- What to load, and from where ----

static bool is_top_of_tree(revision* self, const char* folder) {
  const char* real = real_path_of(self, folder);
  const char* mark = joined(self, folder, ".git");
  return !real || !real[1] || !mark || pbw_path_exists(mark);
}

// An import's name may start from any folder above its importer. Those that do not also hold the
// other revision are this one's own, and come before the libraries. Beside a revision in git, they
// are those of the working tree.
static void choose_roots(revision* self, const revision* other, const pbw_load_options* options) {
  const char* above = self->real_folder ? self->folder : NULL;
  add_path(self, &self->roots, above);
  while (other->is_in_git && above && !is_top_of_tree(self, above))
    add_path(self, &self->roots, above = parent_of(self, above));
  for (const char* real = self->real_folder;
       real && real[1] && other->real_folder && !contains(real, other->real_folder);) {
    above = parent_of(self, above);
    real = real_path_of(self, above);
    if (real && !contains(real, other->real_folder)) add_path(self, &self->roots, above);
  }
  for (size_t i = 0; i < options->include_count; i++)
    add_path(self, &self->roots, options->include[i]);
  add_path(self, &self->roots, above);
  if (!options->include_count && !self->is_in_git) add_path(self, &self->roots, ".");
}

static void add_input(revision* self, const char* place) {
  pbw_table_entry* entry =
      place ? checked(self, pbw_table_insert(&self->input_places, self->arena, pbw_bytes_of(place)))
            : NULL;
  if (entry) entry->value = self;
}

static void note_inputs(revision* self, const pbw_inventory* inventory) {
  if (!inventory) add_input(self, joined(self, self->real_folder, pbw_base_name(self->path)));
  for (size_t i = 0; inventory && i < inventory->files.count; i++) {
    pbw_bytes place = inventory->files.items[i]->place;
    add_input(self, copy_of(self, place.data, place.size));
  }
}

// An exclude may be typed from the working folder, and is needed from each revision's own.
static const char* exclude_within(revision both[2], const char* given) {
  const char* exclude = checked(both, pbw_clean_path(both->arena, given));
  for (int side = 2; exclude && side--;) {
    const char* folder = checked(both, pbw_clean_path(both->arena, both[side].path));
    const char* rest = folder && both[side].is_folder ? pbw_path_below(exclude, folder) : NULL;
    const char* inside = rest && *rest ? joined(both, folder, exclude) : NULL;
    if (inside && !pbw_path_exists(inside)) return rest;
  }
  return exclude;
}

static void note_import(void* context, const char* name, const char* path) {
  revision* self = context;
  size_t name_size = strlen(name);
  size_t path_size = strlen(path);
  // A root that serves a prefix is one of the libraries.
  if (path_size < name_size || strcmp(path + path_size - name_size, name) != 0) return;
  size_t root_size = path_size - name_size;
  const char* root = root_size ? copy_of(self, path, root_size - (root_size > 1)) : ".";
  const char* place = joined(self, real_path_of(self, root), name);
  if (!place) return;
  pbw_table_entry* entry =
      checked(self, pbw_table_insert(&self->import_places, self->arena, pbw_bytes_of(place)));
  source* added =
      entry && !entry->value ? checked(self, PBW_PUSH(self->arena, &self->imports)) : NULL;
  if (!added) return;
  entry->value = self;
  *added = (source){copy_of(self, name, name_size), copy_of(self, path, path_size), root,
                    pbw_bytes_of(place)};
}

// ---- Files that both read ----

static bool is_same_file(const char* a, const char* b) {
  pbw_file_info first, second;
  return a && !pbw_path_info(a, &first) && !pbw_path_info(b, &second) &&
         pbw_is_same_file(&first, &second);
}

static bool is_shared_on_purpose(revision* self, const source* file,
                                 const pbw_load_options* options) {
  for (size_t i = 0; i < pbw_builtin_source_count; i++) {
    if (strcmp(pbw_builtin_sources[i].name, file->name) == 0) return true;
  }
  for (size_t i = 0; i < pbw_library_source_count; i++) {
    if (strcmp(pbw_library_sources[i].name, file->name) == 0) return true;
  }
  for (size_t i = 0; i < options->include_count; i++) {
    const char* root = options->include[i];
    const char* name = file->name;
    const char* equals = pbw_is_folder(root) ? NULL : strchr(root, '=');
    size_t prefix = equals ? (size_t)(equals - root) : 0;
    if (strncmp(name, root, prefix) != 0) continue;
    name += prefix + (name[prefix] == '/');
    root = equals ? equals + 1 : root;
    if (is_same_file(*name ? joined(self, root, name) : root, file->path)) return true;
  }
  return false;
}

static pbw_status check_own_imports(revision* self, const revision* other,
                                    const pbw_load_options* options, pbw_error** error) {
  for (size_t i = 0; i < self->imports.count; i++) {
    const source* file = &self->imports.items[i];
    if (pbw_table_find(&self->input_places, file->place) ||
        !(pbw_table_find(&other->input_places, file->place) ||
          pbw_table_find(&other->import_places, file->place)) ||
        is_shared_on_purpose(self, file, options)) {
      continue;
    }
    pbw_status status = pbw_fail(
        error, PBW_ERROR_NOT_FOUND,
        "both revisions would read this one file as \"%s\", so a change to it would go unseen; "
        "give each its own copy",
        file->name);
    pbw_error_set_file(error, file->path);
    return pbw_advise(error, status, ", or share it on purpose with {}", "include", file->root);
  }
  return PBW_OK;
}

// ---- Loading ----

static pbw_status load(revision* self, const revision* other, pbw_load_options options,
                       bool* is_exclude_used, pbw_schema** schema, pbw_error** error) {
  choose_roots(self, other, &options);
  if (self->is_out_of_memory || other->is_out_of_memory)
    return pbw_fail_budget(error, self->arena->budget);
  options.include = self->roots.items;
  options.include_count = self->roots.count;
  options.needed_count = 0;
  pbw_loader loader;
  pbw_status status = pbw_loader_init(&loader, &options, error);
  loader.job.roots_overlap = loader.job.has_fixed_roots = true;
  loader.job.forgives_sets = false;
  loader.job.on_import.call = note_import;
  loader.job.on_import.context = self;
  loader.scanning.is_strict = true;
  loader.scanning.is_exclude_used = is_exclude_used;
  loader.scanning.skipped_folder = other->is_folder ? other->real_folder : NULL;
  bool has_counterpart = other->is_folder || pbw_has_ending(other->path, ".proto");
  loader.scanning.counterpart = has_counterpart ? other->path : NULL;
  if (status == PBW_OK) status = pbw_loader_load(&loader, &self->path, 1, schema, error);
  if (status == PBW_OK) note_inputs(self, loader.inventory);
  pbw_loader_free(&loader);
  return self->is_out_of_memory ? pbw_fail_budget(error, self->arena->budget) : status;
}

static pbw_status load_both(revision both[2], const pbw_load_options* options,
                            pbw_schema** const schemas[2], pbw_error** error) {
  for (int side = 0; side < 2; side++) locate(&both[side]);
  pbw_load_options own = *options;
  const char** excludes =
      checked(both, (void*)PBW_NEW(both->arena, const char*, own.exclude_count));
  bool* is_used = checked(both, PBW_NEW(both->arena, bool, own.exclude_count));
  for (size_t i = 0; excludes && i < own.exclude_count; i++)
    excludes[i] = exclude_within(both, options->exclude[i]);
  own.exclude = excludes;
  // One on disk goes first, since its errors can say more.
  for (int turn = 0, side = both[0].is_in_git; turn < 2; turn++, side = !side)
    PBW_TRY(load(&both[side], &both[!side], own, is_used, schemas[side], error));
  for (size_t i = 0; i < own.exclude_count; i++) {
    pbw_error* warning = NULL;
    if (!is_used[i])
      pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "there is no \"%s\" to exclude", options->exclude[i]);
    PBW_TRY(pbw_warn(&options->warnings, warning, error));
  }
  bool is_one_revision = both[0].real_folder && both[1].real_folder &&
                         strcmp(both[0].real_folder, both[1].real_folder) == 0 &&
                         is_same_file(both[0].path, both[1].path);
  for (int side = 0; side < 2 && !is_one_revision; side++)
    PBW_TRY(check_own_imports(&both[side], &both[!side], options, error));
  return PBW_OK;
}

pbw_status pbw_schema_load_revisions(const char* old_path, const char* new_path,
                                     const pbw_load_options* given, pbw_schema** old_schema,
                                     pbw_schema** new_schema, pbw_error** error) {
  *old_schema = *new_schema = NULL;
  pbw_load_options options;
  pbw_limits limits;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, error));
  PBW_TRY(pbw_limits_resolve(options.limits, &limits, error));
  pbw_budget budget;
  pbw_budget_init(&budget, limits.max_memory);
  pbw_arena arena;
  pbw_arena_init(&arena, &budget);
  revision both[2] = {{.arena = &arena, .path = old_path}, {.arena = &arena, .path = new_path}};
  pbw_status status = load_both(both, &options, (pbw_schema * *[]){old_schema, new_schema}, error);
  pbw_arena_free(&arena);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_release(*old_schema);
  pbw_schema_release(*new_schema);
  *old_schema = *new_schema = NULL;
  return status;
}
