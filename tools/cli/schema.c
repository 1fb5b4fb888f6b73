// The schema that the options name.
#include "tools/cli/cli.h"

pbw_load_options cli_load_options(const cli* self) {
  return (pbw_load_options){.struct_size = sizeof(pbw_load_options),
                            .include = self->include.items,
                            .include_count = self->include.count,
                            .limits = &self->limits,
                            .hints = self->hint_paths.items,
                            .hint_count = self->hint_paths.count,
                            // Even a command that applies no hints needs their root types.
                            .no_hints = cli_flag(self, "no-hints"),
                            .warnings = self->warnings,
                            .output = self->output,
                            .allow_missing_imports = cli_flag(self, "allow-missing-imports")};
}

static const pbw_schema* load(cli* self, const char* const* needed, size_t count) {
  if (self->schema) return self->schema;
  pbw_load_options options = cli_load_options(self);
  options.needed = needed;
  options.needed_count = count;
  if (!self->schema_paths.count) {
    cli_warn_if_given(self, "proto_path", "without --schema");
    cli_warn_if_given(self, "allow-missing-imports", "without --schema");
  }
  pbw_error* error = NULL;
  pbw_status status = self->schema_paths.count
                          ? pbw_schema_load(self->schema_paths.items, self->schema_paths.count,
                                            &options, &self->schema, &error)
                          : pbw_schema_builtin_with(NULL, &options, &self->schema, &error);
  if (status != PBW_OK) cli_report(error);
  return self->schema;
}

const pbw_schema* cli_schema(cli* self) {
  return load(self, &self->type_name, self->type_name != NULL);
}

const pbw_schema* cli_schema_for(cli* self, size_t name_count) {
  return load(self, self->operands.items, name_count);
}
