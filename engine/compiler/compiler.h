// The .proto compiler: sources and descriptor sets in, one checked descriptor set out.
#ifndef ENGINE_COMPILER_COMPILER_H
#define ENGINE_COMPILER_COMPILER_H

#include "engine/base/error.h"
#include "pbwalk/load.h"

typedef struct pbw_compilation {
  const char* const* paths;
  size_t path_count;
  // For a schema to use, rather than for protoc's output: a path may be a descriptor set, all of
  // whose files are wanted.
  bool is_load;
  const pbw_bytes* set;  // One more descriptor set to load, or NULL.
  pbw_compile_options flags;
  // The last place to look for an import. Standard options need descriptor.proto to be there.
  const pbw_memory_file* builtin;
  size_t builtin_count;
  // The import roots are guesses, as when none is given, so a file may be reached by two names.
  bool roots_overlap;
  // Told of each import that is found on disk. The function may be NULL.
  struct {
    void (*call)(void* context, const char* name, const char* path);
    void* context;
  } on_import;
} pbw_compilation;

// Hands the serialized FileDescriptorSet, each file after its imports, to the sink in one write.
PBW_MUST_USE pbw_status pbw_compilation_run(const pbw_compilation* job, const pbw_sink* sink,
                                            pbw_error** error);

#endif
