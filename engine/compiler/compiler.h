// The .proto compiler: sources and descriptor sets in, one checked descriptor set out.
#ifndef ENGINE_COMPILER_COMPILER_H
#define ENGINE_COMPILER_COMPILER_H

#include "engine/base/error.h"
#include "pbwalk/load.h"

// A file of a folder, which is known by where it is and not by a name under some root.
typedef struct pbw_found_file {
  const char* name;  // If `is_name_guessed`, the first import that leads to it has a better one.
  const char* path;
  pbw_bytes content;  // No data if it is to be read from `path`.
  bool is_name_guessed;
  bool is_descriptor;  // A FileDescriptorProto, and not source.
} pbw_found_file;

typedef struct pbw_wanted_file {
  const pbw_found_file* file;
  bool is_optional;  // If it is broken, that is a warning.
} pbw_wanted_file;

typedef struct pbw_import_search {
  pbw_bytes name;
  const pbw_found_file* importer;  // Or NULL.
  pbw_bytes importer_name;         // Empty while it is only guessed.
  pbw_bytes importer_package;
  const char* located;  // The file of that name under an import root, or NULL.
  // The answer.
  const pbw_found_file* file;   // Or NULL.
  const pbw_found_file* rival;  // One that fits as well, or NULL.
  bool is_importers_own;        // Its root is one that the importer is under.
} pbw_import_search;

// What the compiler asks of a loader. Each function may be NULL.
typedef struct pbw_loader_calls {
  void* context;
  void (*find_import)(void* context, pbw_import_search* search);
  // The next file that may extend the message, or NULL. `cursor` is NULL at first.
  const pbw_found_file* (*next_extender)(void* context, pbw_bytes message, const void** cursor);
  // The descriptor set that an input is or holds, which must outlive the compilation. No data if
  // the input is source.
  pbw_status (*unpack)(void* context, const char* path, pbw_bytes content, pbw_bytes* set,
                       pbw_error** error);
  // Told of each file of the result. `path` is NULL if it is built in or missing. These two return
  // false if memory ran out.
  bool (*note_file)(void* context, const char* name, const char* path, bool is_descriptor,
                    const pbw_found_file* found);
  // Told of each field that was given bytes, though its missing type may be an enum.
  bool (*note_guess)(void* context, const char* field_name, pbw_bytes type_name);
} pbw_loader_calls;

typedef struct pbw_compilation {
  const char* const* paths;
  size_t path_count;
  // For a schema to use, rather than for protoc's output: a path may be a descriptor set, all of
  // whose files are wanted.
  bool is_load;
  const pbw_bytes* set;        // One more descriptor set to load, or NULL.
  const pbw_bytes* spare_set;  // One that only serves imports, or NULL.
  const pbw_wanted_file* wanted;
  size_t wanted_count;
  bool forgives_sets;  // Each file of a descriptor set is optional.
  // Nobody hears warnings, so a broken extending file and an import that fits two files are errors.
  bool refuses_doubt;
  pbw_loader_calls loader;
  pbw_compile_options flags;
  // Imports are looked for here after the roots. Standard options need descriptor.proto to be
  // there.
  const pbw_memory_file* builtin;
  size_t builtin_count;
  // And last of all here.
  const pbw_memory_file* library;
  size_t library_count;
  // No root is added to those of the options, and no import is looked for above its importer.
  bool has_fixed_roots;
  // The import roots are guesses, as when none is given, so a file may be reached by two names.
  bool roots_overlap;
  // Told of each import that is found on disk. The function may be NULL.
  struct {
    void (*call)(void* context, const char* name, const char* path);
    void* context;
  } on_import;
} pbw_compilation;

// Whether an error says that a file is broken, gone or forbidden, and not that the machine failed.
// Only such a file may be passed over.
bool pbw_is_fault_of_file(const pbw_error* error);

// Hands the serialized FileDescriptorSet, each file after its imports, to the sink in one write.
PBW_MUST_USE pbw_status pbw_compilation_run(const pbw_compilation* job, const pbw_sink* sink,
                                            pbw_error** error);

#endif
