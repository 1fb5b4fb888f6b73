#include "engine/load/load.h"

#include "descriptors/builtin.h"
#include "engine/base/limits.h"
#include "engine/base/nearest.h"
#include "engine/load/hints.h"
#include "engine/schema/any.h"

// ---- The built-in types, for an Any that names one ----

// A bundle is named as its types' outermost package is.
static const char* locate_bundle(const pbw_supplier* self, pbw_bytes type_name) {
  (void)self;
  const char* dot = memchr(type_name.data, '.', type_name.size);
  pbw_bytes package = {type_name.data, dot ? (size_t)(dot - type_name.data) : 0};
  for (const pbw_bundle* each = pbw_bundles; each < pbw_bundles + pbw_bundle_count; each++) {
    if (pbw_bytes_equal(package, pbw_bytes_of(each->name))) return each->name;
  }
  return NULL;
}

static pbw_status load_bundle(const pbw_supplier* self, const char* name, pbw_schema** bundle,
                              pbw_error** error);

static const pbw_supplier kHintedBundles = {locate_bundle, load_bundle};
static const pbw_supplier kPlainBundles = {locate_bundle, load_bundle};

static pbw_status load_bundle(const pbw_supplier* self, const char* name, pbw_schema** bundle,
                              pbw_error** error) {
  pbw_load_options options = {.struct_size = sizeof options, .no_hints = self == &kPlainBundles};
  return pbw_schema_builtin_with(name, &options, bundle, error);
}

// ---- Loading ----

// Every schema is made here. `bundle` is NULL unless it is built in.
static pbw_status make_schema(pbw_bytes set, const pbw_bundle* bundle,
                              const pbw_load_options* given, pbw_schema** schema,
                              pbw_error** error) {
  pbw_load_options options;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, error));
  PBW_TRY(pbw_schema_build(set, &options.warnings, schema, error));
  if (bundle != &pbw_all_bundles)
    (*schema)->supplier = options.no_hints ? &kPlainBundles : &kHintedBundles;
  (*schema)->descriptor_set = bundle ? bundle->commented_set : set;
  if (!bundle)
    (*schema)->descriptor_set.data = pbw_arena_copy(&(*schema)->arena, set.data, set.size);
  pbw_bytes hints = (bundle ? bundle : &pbw_all_bundles)->hints;
  pbw_status status = (*schema)->descriptor_set.data
                          ? pbw_schema_add_hints(*schema, hints, &options, error)
                          : pbw_fail_memory(error);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_release(*schema);
  *schema = NULL;
  return status;
}

static pbw_status run(pbw_compilation* job, const pbw_sink* sink, pbw_error** error) {
  job->builtin = pbw_builtin_sources;
  job->builtin_count = pbw_builtin_source_count;
  return pbw_compilation_run(job, sink, error);
}

typedef struct loading {
  const pbw_load_options* options;
  pbw_schema** schema;
  pbw_error** error;
  pbw_status status;
} loading;

// The compiler writes its whole result at once.
static int receive_set(void* context, const char* data, size_t size) {
  loading* self = context;
  self->status =
      make_schema((pbw_bytes){data, size}, NULL, self->options, self->schema, self->error);
  return 0;
}

pbw_status pbw_schema_load_job(pbw_compilation job, const pbw_load_options* options,
                               pbw_schema** schema, pbw_error** error) {
  *schema = NULL;
  job.is_load = true;
  job.flags = (pbw_compile_options){.load = options,
                                    .include_imports = true,
                                    .include_source_info = true,
                                    .retain_options = true};
  loading result = {options, schema, error, PBW_OK};
  PBW_TRY(run(&job, &(pbw_sink){receive_set, &result}, error));
  return result.status;
}

pbw_status pbw_schema_load(const char* const* paths, size_t count, const pbw_load_options* options,
                           pbw_schema** schema, pbw_error** error) {
  return pbw_schema_load_job((pbw_compilation){.paths = paths, .path_count = count}, options,
                             schema, error);
}

pbw_status pbw_schema_load_set(const char* data, size_t size, const pbw_load_options* options,
                               pbw_schema** schema, pbw_error** error) {
  return pbw_schema_load_job((pbw_compilation){.set = &(pbw_bytes){data, size}}, options, schema,
                             error);
}

pbw_status pbw_schema_builtin(const char* bundle, pbw_schema** schema, pbw_error** error) {
  return pbw_schema_builtin_with(bundle, NULL, schema, error);
}

pbw_status pbw_schema_builtin_with(const char* bundle, const pbw_load_options* options,
                                   pbw_schema** schema, pbw_error** error) {
  *schema = NULL;
  if (!bundle) return make_schema(pbw_all_bundles.set, &pbw_all_bundles, options, schema, error);
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, pbw_bytes_of(bundle));
  for (const pbw_bundle* each = pbw_bundles; each < pbw_bundles + pbw_bundle_count; each++) {
    if (strcmp(each->name, bundle) == 0)
      return make_schema(each->set, each, options, schema, error);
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
  return run(&job, sink, error);
}
