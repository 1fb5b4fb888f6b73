// pbw_schema_load_revisions: two revisions of a schema, each with the imports of its own tree.
#include <stdlib.h>

#include "descriptors/builtin.h"
#include "engine/base/folder.h"
#include "engine/base/limits.h"
#include "engine/base/table.h"
#include "engine/lex/chars.h"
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
  const char* folder;       // The path, or the folder that holds it.
  const char* real_folder;  // NULL if there is none: then the path is a name under some root.
  pbw_paths inputs;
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

// By its spelling as far as that goes, so that errors name files as the user would.
static const char* parent_of(revision* self, const char* path) {
  size_t end = strlen(path);
  while (end > 1 && path[end - 1] == '/') end--;
  size_t start = end;
  while (start && path[start - 1] != '/') start--;
  pbw_bytes last = {path + start, end - start};
  if (pbw_bytes_equal(last, pbw_bytes_of(".")) || pbw_bytes_equal(last, pbw_bytes_of("..")))
    return joined(self, path, "..");
  return start ? copy_of(self, path, start > 1 ? start - 1 : 1) : ".";
}

static void locate(revision* self) {
  self->is_folder = pbw_is_folder(self->path);
  self->folder = self->is_folder ? self->path : parent_of(self, self->path);
  self->real_folder = real_path_of(self, self->folder);
}

// ---- What to load, and from where ----

// An import's name may start from any folder above its importer. Those that do not also hold the
// other revision are this one's own, and come before the libraries.
static void choose_roots(revision* self, const revision* other, const pbw_load_options* options) {
  const char* above = self->real_folder ? self->folder : NULL;
  add_path(self, &self->roots, above);
  for (const char* real = self->real_folder;
       real && real[1] && other->real_folder && !contains(real, other->real_folder);) {
    above = parent_of(self, above);
    real = real_path_of(self, above);
    if (real && !contains(real, other->real_folder)) add_path(self, &self->roots, above);
  }
  for (size_t i = 0; i < options->include_count; i++)
    add_path(self, &self->roots, options->include[i]);
  add_path(self, &self->roots, above);
  if (!options->include_count) add_path(self, &self->roots, ".");
}

static void add_input(revision* self, const char* path, const char* place) {
  add_path(self, &self->inputs, path);
  pbw_table_entry* entry =
      place ? checked(self, pbw_table_insert(&self->input_places, self->arena, pbw_bytes_of(place)))
            : NULL;
  if (entry) entry->value = self;
}

static pbw_status choose_inputs(revision* self, const revision* other, pbw_error** error) {
  if (!self->is_folder) {
    const char* slash = strrchr(self->path, '/');
    add_input(self, self->path, joined(self, self->real_folder, slash ? slash + 1 : self->path));
    return PBW_OK;
  }
  pbw_paths names = {0};
  PBW_TRY(pbw_list_files(self->path, self->arena, &names, error));
  bool holds_other = other->is_folder && self->real_folder && other->real_folder &&
                     !contains(other->real_folder, self->real_folder);
  for (size_t i = 0; i < names.count; i++) {
    const char* dot = strrchr(names.items[i], '.');
    if (!dot || !pbw_equals_folded(pbw_bytes_of(dot), ".proto")) continue;
    const char* place = joined(self, self->real_folder, names.items[i]);
    if (holds_other && contains(other->real_folder, place)) continue;
    add_input(self, joined(self, self->path, names.items[i]), place);
  }
  if (self->inputs.count || self->is_out_of_memory) return PBW_OK;
  pbw_status status = pbw_fail(error, PBW_ERROR_NOT_FOUND, "the folder has no .proto files");
  pbw_error_set_file(error, self->path);
  return status;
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
                       pbw_schema** schema, pbw_error** error) {
  choose_roots(self, other, &options);
  PBW_TRY(choose_inputs(self, other, error));
  if (self->is_out_of_memory || other->is_out_of_memory)
    return pbw_fail_budget(error, self->arena->budget);
  options.include = self->roots.items;
  options.include_count = self->roots.count;
  pbw_compilation job = {.paths = self->inputs.items,
                         .path_count = self->inputs.count,
                         .roots_overlap = true,
                         .on_import = {note_import, self}};
  PBW_TRY(pbw_schema_load_job(job, &options, schema, error));
  return self->is_out_of_memory ? pbw_fail_budget(error, self->arena->budget) : PBW_OK;
}

static pbw_status load_both(revision both[2], const pbw_load_options* options,
                            pbw_schema** const schemas[2], pbw_error** error) {
  for (int side = 0; side < 2; side++) locate(&both[side]);
  for (int side = 0; side < 2; side++)
    PBW_TRY(load(&both[side], &both[!side], *options, schemas[side], error));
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
