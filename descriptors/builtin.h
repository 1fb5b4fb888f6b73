// The schemas that are built in. They are plain data, written at build time by embed.c.
#ifndef DESCRIPTORS_BUILTIN_H
#define DESCRIPTORS_BUILTIN_H

#include "pbwalk/load.h"

// Related files and all that they import, as serialized FileDescriptorSets.
typedef struct pbw_bundle {
  const char* name;
  pbw_bytes set;
  pbw_bytes commented_set;  // With source info: several times larger, and seldom touched.
  pbw_bytes hints;          // A binary pbwalk.Hints.
} pbw_bundle;

extern const pbw_bundle pbw_bundles[];
extern const size_t pbw_bundle_count;
// Every file of every bundle. It has no name.
extern const pbw_bundle pbw_all_bundles;

// The sources of those files, which serve the imports of other schemas.
extern const pbw_memory_file pbw_builtin_sources[];
extern const size_t pbw_builtin_source_count;

// Sources that are in no bundle, and so cost nothing until an import or an Any names one. Each lies
// in the folder that its package names.
extern const pbw_memory_file pbw_library_sources[];
extern const size_t pbw_library_source_count;

#endif
