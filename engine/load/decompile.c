// pbw_decompile: descriptors back to .proto files.
#include "engine/compiler/numbers.h"
#include "engine/load/load.h"
#include "engine/os/folders.h"
#include "engine/source/outline.h"
#include "engine/wire/wire.h"

typedef struct decompiler {
  pbw_loader loader;
  pbw_schema* schema;
  PBW_VECTOR(pbw_memory_file) files;
  pbw_paths names;
  // See write_relaxed_rules. Each is tried in turn, until the texts compile.
  enum { kInNoFile, kInFilesWithFeatures, kInAllFiles } relaxes_rules;
  pbw_error** error;
} decompiler;

static pbw_status out_of_memory(const decompiler* self) {
  return pbw_fail_budget(self->error, &self->loader.budget);
}

static pbw_status warn(const decompiler* self, const char* name, const char* words) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_SCHEMA, "\"%s\" %s", name, words);
  return pbw_warn(&self->loader.options.warnings, warning, self->error);
}

// ---- Texts ----

// A descriptor is untrusted, and must not name a file outside the folder, or one that other
// programs would act on.
static bool is_safe_name(const char* name) {
  if (!pbw_has_ending(name, ".proto") || strchr(name, '\\')) return false;
  for (const char* at = name; *at; at++) {
    bool starts_part = at == name || at[-1] == '/';
    if ((uint8_t)*at < ' ' || (starts_part && (*at == '.' || *at == '/'))) return false;
  }
  return true;
}

// Compilers strip the two features that only govern source. Where a file had them off, its text
// compiles only if they are off again, and they are then stripped again.
// An empty set of features stays behind, so only in a file that has one is the descriptor the same.
static void write_relaxed_rules(const decompiler* self, pbw_out* out, const pbw_symbol* file) {
  enum { kFeatures = 50 };  // In FileOptions.
  static const char* const kRules[][2] = {{"enforce_naming_style", "STYLE_LEGACY"},
                                          {"default_symbol_visibility", "EXPORT_ALL"}};
  if (file->syntax[0] == 'p' || strcmp(file->syntax, "2023") == 0) return;
  pbw_bytes options = pbw_string_in(file->descriptor, PBW_D_FILE_OPTIONS);
  if (self->relaxes_rules != kInAllFiles && !pbw_string_in(options, kFeatures).data) return;
  pbw_out_char(out, '\n');
  for (size_t i = 0; i < PBW_COUNT(kRules); i++) {
    pbw_bytes text = pbw_out_bytes(out);
    if (!memmem(text.data, text.size, kRules[i][0], strlen(kRules[i][0])))
      pbw_out_format(out, "option features.%s = %s;\n", kRules[i][0], kRules[i][1]);
  }
}

static pbw_status add_text(decompiler* self, const pbw_symbol* file) {
  pbw_arena* arena = &self->loader.arena;
  pbw_out out;
  pbw_out_init_memory(&out, &self->loader.budget);
  pbw_status status = pbw_symbol_write(file, &(pbw_sink){pbw_out_sink_write, &out}, NULL);
  if (self->relaxes_rules) write_relaxed_rules(self, &out, file);
  pbw_bytes text = pbw_out_bytes(&out);
  text.data = status == PBW_OK && !out.failure ? pbw_arena_copy(arena, text.data, text.size) : NULL;
  pbw_out_free(&out);
  const char* name = pbw_arena_copy(arena, file->name, strlen(file->name));
  pbw_memory_file* slot = PBW_PUSH(arena, &self->files);
  const char** listed = PBW_PUSH(arena, &self->names);
  if (!text.data || !name || !slot || !listed) return out_of_memory(self);
  *slot = (pbw_memory_file){*listed = name, text};
  return PBW_OK;
}

// Built-in imports are written too, unless protoc has them, so that the folder compiles by itself.
static pbw_status add_texts(decompiler* self, const pbw_outline* outline) {
  bool has_descriptor = false;
  for (const pbw_symbol* file = outline->first_file; file; file = file->next) {
    const pbw_file_origin* origin =
        pbw_table_find(&self->schema->origins, pbw_bytes_of(file->name));
    if (!origin->is_descriptor && (origin->path || pbw_path_below(file->name, "google/protobuf")))
      continue;
    bool is_safe = is_safe_name(file->name);
    has_descriptor |= origin->is_descriptor && is_safe;
    if (!is_safe && self->relaxes_rules) continue;  // It has had its warning.
    PBW_TRY(is_safe
                ? add_text(self, file)
                : warn(self, file->name,
                       "is not written: a name must be a plain relative path that ends in .proto"));
  }
  if (has_descriptor) return PBW_OK;
  return pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "there is no compiled descriptor to write");
}

static pbw_status describe(decompiler* self) {
  self->files.count = self->names.count = 0;
  pbw_outline outline = {.schema = self->schema};
  PBW_TRY(pbw_schema_builtin("google", &outline.standard, self->error));
  pbw_status status =
      pbw_outline_build(&outline) ? add_texts(self, &outline) : pbw_fail_memory(self->error);
  pbw_schema_release(outline.standard);
  pbw_arena_free(&outline.arena);
  return status;
}

// ---- Whether they compile to the same ----

// Without comments, and with the fields of each option in order.
static pbw_status compile_plainly(const decompiler* self, pbw_compilation job, pbw_out* set,
                                  pbw_error** error) {
  pbw_load_options options = self->loader.options;
  options.warnings = (pbw_warnings){0};
  options.sources = self->files.items;
  options.source_count = self->files.count;
  job.is_load = true;
  job.flags = (pbw_compile_options){.load = &options, .include_imports = true};
  pbw_status status = pbw_run_compiler(job, &(pbw_sink){pbw_out_sink_write, set}, error);
  return set->failure ? PBW_ERROR_MEMORY : status;
}

static pbw_status compare(decompiler* self, pbw_bytes original, pbw_bytes again) {
  pbw_table unchanged = {0};
  for (pbw_record file; pbw_next_record(&original, &file);) {
    pbw_table_entry* entry =
        pbw_table_insert(&unchanged, &self->loader.arena, pbw_record_payload(&file));
    if (!entry) return out_of_memory(self);
    entry->value = self;
  }
  for (pbw_record file; pbw_next_record(&again, &file);) {
    if (pbw_table_find(&unchanged, pbw_record_payload(&file))) continue;
    pbw_bytes name = pbw_string_in(pbw_record_payload(&file), PBW_D_NAME);
    const char* text = pbw_arena_copy(&self->loader.arena, name.data, name.size);
    PBW_TRY(text ? warn(self, text,
                        "compiles to another descriptor than it came from, as when an option is "
                        "set that nothing defines")
                 : out_of_memory(self));
  }
  return PBW_OK;
}

// PBW_END if they do not compile, and relaxed rules are still to be tried.
static pbw_status verify(decompiler* self) {
  pbw_out original, again;
  pbw_out_init_memory(&original, &self->loader.budget);
  pbw_out_init_memory(&again, &self->loader.budget);
  pbw_error* fault = NULL;
  pbw_compilation from_set = {.set = &self->schema->descriptor_set};
  pbw_compilation from_text = {.paths = self->names.items, .path_count = self->names.count};
  pbw_status status = compile_plainly(self, from_set, &original, &fault);
  if (status == PBW_OK) status = compile_plainly(self, from_text, &again, &fault);
  if (status == PBW_OK) {
    status = compare(self, pbw_out_bytes(&original), pbw_out_bytes(&again));
  } else if (status == PBW_ERROR_MEMORY) {
    pbw_error_free(fault);
    status = out_of_memory(self);
  } else if (self->relaxes_rules != kInAllFiles) {
    pbw_error_free(fault);
    status = PBW_END;
  } else {
    pbw_note(&fault, NULL, 0, "so the files are written, but do not compile as they are");
    status = pbw_warn(&self->loader.options.warnings, fault, self->error);
  }
  pbw_out_free(&original);
  pbw_out_free(&again);
  return status;
}

// ---- Writing ----

static pbw_status write_files(decompiler* self, const char* folder, pbw_out* listing) {
  int failure = pbw_make_folder(folder);
  if (failure) return pbw_fail_errno(self->error, failure, "make the folder", folder);
  for (size_t i = 0; i < self->files.count; i++) {
    const pbw_memory_file* file = &self->files.items[i];
    char* path = pbw_join_path(&self->loader.arena, pbw_bytes_of(folder), file->name);
    char* name = pbw_arena_copy(&self->loader.arena, file->name, strlen(file->name));
    if (!path || !name) return out_of_memory(self);
    if ((failure = pbw_write_without_links(folder, name, file->content)) != 0) {
      pbw_status status = pbw_fail_errno(self->error, failure, "write", path);
      if (failure == ENOTDIR)
        pbw_note(self->error, NULL, 0, "links below %s are not followed", folder);
      return status;
    }
    if (!listing) continue;
    pbw_out_printable(listing, file->name, strlen(file->name));
    pbw_out_char(listing, '\n');
  }
  return PBW_OK;
}

pbw_status pbw_decompile(const char* const* paths, size_t count, const pbw_load_options* options,
                         const char* folder, const pbw_sink* listing, pbw_error** error) {
  decompiler self = {.error = error};
  pbw_status status = pbw_loader_init(&self.loader, options, error);
  self.loader.options.needed_count = 0;
  self.loader.scanning.wants_source = false;
  if (status == PBW_OK) status = pbw_loader_load(&self.loader, paths, count, &self.schema, error);
  if (status == PBW_OK) status = describe(&self);
  if (status == PBW_OK) status = verify(&self);
  while (status == PBW_END) {
    self.relaxes_rules++;
    status = describe(&self);
    if (status == PBW_OK) status = verify(&self);
  }
  if (status == PBW_OK) {
    pbw_out out;
    pbw_out_init_sink(&out, listing ? listing : &(pbw_sink){0});
    status = pbw_out_close(&out, write_files(&self, folder, listing ? &out : NULL), error);
  }
  pbw_schema_release(self.schema);
  pbw_loader_free(&self.loader);
  return status;
}
