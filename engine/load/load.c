// The public calls that load and compile.
#include "engine/load/load.h"

#include "descriptors/builtin.h"
#include "engine/base/limits.h"
#include "engine/base/nearest.h"
#include "engine/load/hints.h"

pbw_status pbw_run_compiler(pbw_compilation job, const pbw_sink* sink, pbw_error** error) {
  job.builtin = pbw_builtin_sources;
  job.builtin_count = pbw_builtin_source_count;
  job.library = pbw_library_sources;
  job.library_count = job.is_load ? pbw_library_source_count : 0;
  return pbw_compilation_run(&job, sink, error);
}

static pbw_status load(const char* const* paths, size_t count, const pbw_bytes* set,
                       const pbw_load_options* options, pbw_schema** schema, pbw_error** error) {
  *schema = NULL;
  pbw_loader loader;
  pbw_status status = pbw_loader_init(&loader, options, error);
  loader.job.set = set;
  if (status == PBW_OK) status = pbw_loader_load(&loader, paths, count, schema, error);
  pbw_loader_free(&loader);
  return status;
}

pbw_status pbw_schema_load(const char* const* paths, size_t count, const pbw_load_options* options,
                           pbw_schema** schema, pbw_error** error) {
  return load(paths, count, NULL, options, schema, error);
}

pbw_status pbw_schema_load_set(const char* data, size_t size, const pbw_load_options* options,
                               pbw_schema** schema, pbw_error** error) {
  return load(NULL, 0, &(pbw_bytes){data, size}, options, schema, error);
}

static pbw_status load_bundle(const pbw_bundle* bundle, const pbw_load_options* given,
                              pbw_schema** schema, pbw_error** error) {
  pbw_load_options options;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, error));
  PBW_TRY(pbw_schema_build(bundle->set, &options.warnings, schema, error));
  (*schema)->descriptor_set = bundle->commented_set;
  pbw_status status = pbw_schema_add_hints(*schema, bundle->hints, &options, error);
  if (status == PBW_OK) status = pbw_schema_add_supplier(*schema, NULL, options.no_hints, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_release(*schema);
  *schema = NULL;
  return status;
}

pbw_status pbw_schema_builtin(const char* bundle, pbw_schema** schema, pbw_error** error) {
  return pbw_schema_builtin_with(bundle, NULL, schema, error);
}

pbw_status pbw_schema_builtin_with(const char* bundle, const pbw_load_options* options,
                                   pbw_schema** schema, pbw_error** error) {
  *schema = NULL;
  if (!bundle) return load_bundle(&pbw_all_bundles, options, schema, error);
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, pbw_bytes_of(bundle));
  for (const pbw_bundle* each = pbw_bundles; each < pbw_bundles + pbw_bundle_count; each++) {
    if (strcmp(each->name, bundle) == 0) return load_bundle(each, options, schema, error);
    pbw_nearest_offer(&nearest, pbw_bytes_of(each->name));
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "there is no built-in schema \"%.*s\"%s",
                  PBW_QUOTE(nearest.word), pbw_nearest_suggestion(&nearest));
}

const char* pbw_schema_builtin_name(size_t index) {
  return index < pbw_bundle_count ? pbw_bundles[index].name : NULL;
}

pbw_status pbw_compile(const char* const* paths, size_t count, const pbw_compile_options* options,
                       const pbw_sink* sink, pbw_error** error) {
  pbw_compilation job = {.paths = paths, .path_count = count};
  PBW_TRY(PBW_COPY_OPTIONS(&job.flags, options, error));
  return pbw_run_compiler(job, sink, error);
}
