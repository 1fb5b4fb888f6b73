// The schema files in some folders: where each is, and what it defines and extends. Nothing in it
// is compiled, and it is immutable once made, so threads may share one.
#ifndef ENGINE_INVENTORY_INVENTORY_H
#define ENGINE_INVENTORY_INVENTORY_H

#include "engine/base/folder.h"
#include "engine/base/table.h"
#include "engine/compiler/compiler.h"
#include "engine/inventory/unpack.h"

typedef enum pbw_role {
  PBW_ROLE_CHOSEN,
  PBW_ROLE_UNBUILT,   // buf leaves it out, so it only serves imports.
  PBW_ROLE_EXCLUDED,  // The same, by the user's wish.
  PBW_ROLE_OUTSIDE,   // It is elsewhere in a revision, and serves only imports that lead there.
} pbw_role;

typedef struct pbw_inventory_file {
  pbw_found_file found;  // First, so that what the compiler hands back leads here.
  pbw_bytes place;       // See pbw_tree_file. It ends in each name that an import may have for it.
  pbw_role role;
  bool is_vendored;
  bool is_duplicate;     // It was generated from source that is here too.
  bool has_needed_word;  // Anywhere in it or its name. Not known after a quick scan.
  uint64_t hash;         // Of its content, if it was skimmed.
  pbw_bytes package;
} pbw_inventory_file;

// The files whose places have one ending are a list, from the last to the first.
typedef struct pbw_namesake {
  const pbw_inventory_file* file;
  const struct pbw_namesake* next;
  size_t count;  // With those that follow.
} pbw_namesake;

// That a file defines or extends something. Those with the same last part are a list.
typedef struct pbw_mention {
  pbw_bytes name;  // Of a definition, in full.
  const pbw_inventory_file* file;
  const struct pbw_mention* next;
} pbw_mention;

typedef struct pbw_inventory_options {
  const pbw_load_options* load;  // For its needed names, its excludes and its output.
  pbw_unpacker unpacker;
  bool wants_source;
  bool wants_descriptors;
  // Only source that may define one of the needed names, or extends something, is skimmed.
  bool is_quick;
  bool is_strict;              // What cannot be read is an error, and not among the faults.
  const char* skipped_folder;  // A real path, or NULL.
  const char* git_folder;      // See pbw_tree_list_revision.
  const char* counterpart;
  bool* is_exclude_used;  // One for each, or NULL.
} pbw_inventory_options;

typedef struct pbw_inventory {
  pbw_budget budget;
  pbw_arena arena;
  PBW_VECTOR(pbw_inventory_file*) files;
  pbw_table namesakes;    // By base name and, where many files share that, by each longer ending.
  pbw_table definitions;  // Of chosen files.
  pbw_table extensions;
  bool has_more;      // There are other files, which may hold descriptors.
  pbw_error* faults;  // What could not be read, and was passed over.
} pbw_inventory;

// Whether it is a folder or a revision.
bool pbw_is_tree(const char* path);

PBW_MUST_USE pbw_status pbw_inventory_new(const pbw_paths* trees,
                                          const pbw_inventory_options* options,
                                          pbw_inventory** inventory, pbw_error** error);
void pbw_inventory_free(pbw_inventory* self);

// Whether an exclude has the path, as itself, as a folder above it or as a pattern.
bool pbw_is_excluded(const pbw_inventory_options* options, const char* path);

// ---- lookup.c ----

// What follows the last dot.
pbw_bytes pbw_last_part(pbw_bytes name);

// The definition after `previous`, which is NULL at first, that is called `name`: in full, or else
// by that ending if `may_be_ending`. NULL after the last.
const pbw_mention* pbw_inventory_next_definition(const pbw_inventory* self, pbw_bytes name,
                                                 bool may_be_ending, const pbw_mention* previous);

// As the functions of pbw_loader_calls.
void pbw_inventory_find_import(const pbw_inventory* self, pbw_import_search* search);
const pbw_found_file* pbw_inventory_next_extender(const pbw_inventory* self, pbw_bytes message,
                                                  const void** cursor);

#endif
