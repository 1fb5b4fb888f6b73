// Making a schema of what the compiler gives.
#ifndef ENGINE_LOAD_LOAD_H
#define ENGINE_LOAD_LOAD_H

#include "engine/inventory/inventory.h"
#include "engine/schema/schema.h"

typedef struct pbw_named_origin {
  pbw_bytes name;
  pbw_file_origin origin;
} pbw_named_origin;

// A field that was given bytes, though its missing type may be an enum.
typedef struct pbw_guess {
  const char* field;  // In full.
  const char* type;   // As it is written.
} pbw_guess;

// The loading of one schema. It must not be moved. Between pbw_loader_init and loading, its user
// may change the options, the job and how folders are scanned.
typedef struct pbw_loader {
  pbw_load_options options;
  pbw_compilation job;
  pbw_inventory_options scanning;
  pbw_limits limits;
  pbw_budget budget;
  pbw_arena arena;
  pbw_paths files;
  pbw_paths trees;
  const pbw_memory_file* hints;  // One for each of the options', read once.
  const pbw_inventory* inventory;
  pbw_inventory* own_inventory;
  PBW_VECTOR(pbw_wanted_file) wanted;
  // What the compiler has told of.
  PBW_VECTOR(pbw_named_origin) origins;
  PBW_VECTOR(pbw_guess) guesses;
  bool has_missed_import;
} pbw_loader;

// ---- loader.c ----

// Free it after a failure too.
PBW_MUST_USE pbw_status pbw_loader_init(pbw_loader* self, const pbw_load_options* options,
                                        pbw_error** error);
void pbw_loader_free(pbw_loader* self);

// As pbw_schema_load.
PBW_MUST_USE pbw_status pbw_loader_load(pbw_loader* self, const char* const* paths, size_t count,
                                        pbw_schema** schema, pbw_error** error);
// Compiles its files and those that are wanted. The schema has no supplier.
PBW_MUST_USE pbw_status pbw_loader_compile(pbw_loader* self, pbw_schema** schema,
                                           pbw_error** error);
// Makes a schema of a valid set, with the loader's hints and no supplier.
PBW_MUST_USE pbw_status pbw_loader_make(const pbw_loader* self, pbw_bytes set, pbw_schema** schema,
                                        pbw_error** error);

// ---- select.c: choosing among the files of the inventory ----

PBW_MUST_USE pbw_status pbw_loader_want(pbw_loader* self, const pbw_inventory_file* file,
                                        bool is_optional, pbw_error** error);
PBW_MUST_USE pbw_status pbw_loader_want_all(pbw_loader* self, pbw_error** error);
// `is_complete` is false if some name is not defined there.
PBW_MUST_USE pbw_status pbw_loader_want_needed(pbw_loader* self, bool* is_complete,
                                               pbw_error** error);
// For the names that are not: the files that have the word, since it may name a member or a file,
// and the one with the nearest name, which whoever looks it up will then offer.
PBW_MUST_USE pbw_status pbw_loader_want_likely(pbw_loader* self, pbw_error** error);
PBW_MUST_USE pbw_status pbw_loader_want_hinted(pbw_loader* self, pbw_error** error);
// The one definition that a name means, or NULL if there is none. Fails if it could mean several.
PBW_MUST_USE pbw_status pbw_choose_definition(const pbw_inventory* inventory, pbw_bytes name,
                                              bool may_be_ending, const pbw_mention** chosen,
                                              pbw_error** error);

// ---- supplier.c ----

// Gives the schema its supplier: of the built-in types, and of the rest of the loader's folders.
// `loader` is NULL for a schema that is built in.
PBW_MUST_USE pbw_status pbw_schema_add_supplier(pbw_schema* schema, const pbw_loader* loader,
                                                bool no_hints, pbw_error** error);

// Source does not say whether a missing type is a message or an enum, but data does. Replaces the
// type by one whose fields of missing types are numbers, where these messages have numbers.
PBW_MUST_USE pbw_status pbw_settle_guesses(const pbw_type** type, const pbw_bytes* messages,
                                           size_t count, pbw_error** error);

// ---- load.c ----

// As pbw_compilation_run, with the built-in files.
PBW_MUST_USE pbw_status pbw_run_compiler(pbw_compilation job, const pbw_sink* sink,
                                         pbw_error** error);

#endif
