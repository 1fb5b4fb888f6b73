// The built-in schemas, each loaded when a file first needs it.
#include "engine/records/stream.h"

void pbw_catalog_init(pbw_catalog* catalog) { *catalog = (pbw_catalog){0}; }

void pbw_catalog_clear(pbw_catalog* catalog) {
  for (size_t i = 0; i <= PBW_CATALOG_BUNDLES; i++) {
    pbw_schema_release(catalog->schemas[false][i]);
    pbw_schema_release(catalog->schemas[true][i]);
  }
}

pbw_status pbw_catalog_new(pbw_catalog** catalog, pbw_error** error) {
  if (!(*catalog = pbw_budget_resize(NULL, NULL, 0, sizeof **catalog)))
    return pbw_fail_memory(error);
  pbw_catalog_init(*catalog);
  return PBW_OK;
}

void pbw_catalog_free(pbw_catalog* catalog) {
  if (!catalog) return;
  pbw_catalog_clear(catalog);
  pbw_budget_free(NULL, catalog, sizeof *catalog);
}

pbw_load_options pbw_load_options_of(const pbw_stream_options* options) {
  return (pbw_load_options){.struct_size = sizeof(pbw_load_options),
                            .limits = options->limits,
                            .hints = options->hints,
                            .hint_count = options->hint_count,
                            .no_hints = options->no_hints,
                            .warnings = options->warnings,
                            .poll = options->poll,
                            .output = options->output,
                            .allow_missing_imports = options->allow_missing_imports};
}

// Threads that race each load the schema, and the first to finish wins. A lock would stay held in
// the child of a fork.
static pbw_status load(const pbw_stream_options* options, const char* bundle, size_t index,
                       const pbw_schema** schema, pbw_error** error) {
  pbw_schema** slot = &options->catalog->schemas[!options->no_hints][index];
  pbw_schema* kept = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  *schema = kept;
  if (kept) return PBW_OK;
  pbw_load_options loading = pbw_load_options_of(options);
  pbw_schema* loaded;
  PBW_TRY(pbw_schema_builtin_with(bundle, &loading, &loaded, error));
  bool has_won =
      __atomic_compare_exchange_n(slot, &kept, loaded, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  if (!has_won) pbw_schema_release(loaded);
  *schema = has_won ? loaded : kept;
  return PBW_OK;
}

pbw_status pbw_catalog_whole(const pbw_stream_options* options, const pbw_schema** schema,
                             pbw_error** error) {
  return load(options, NULL, PBW_CATALOG_BUNDLES, schema, error);
}

pbw_status pbw_catalog_bundle(const pbw_stream_options* options, size_t index,
                              const pbw_schema** schema, pbw_error** error) {
  // A user's hints may name types of any bundle.
  if (options->hint_count || pbw_schema_builtin_name(PBW_CATALOG_BUNDLES)) {
    return index ? PBW_END : pbw_catalog_whole(options, schema, error);
  }
  const char* bundle = pbw_schema_builtin_name(index);
  return bundle ? load(options, bundle, index, schema, error) : PBW_END;
}
