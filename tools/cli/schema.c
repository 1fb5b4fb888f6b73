// The schema that the options name.
#include "tools/cli/cli.h"

const pbw_schema* cli_schema(cli* self) {
  if (self->schema) return self->schema;
  pbw_load_options options = {.struct_size = sizeof options,
                              .include = self->include.items,
                              .include_count = self->include.count,
                              .limits = &self->limits,
                              .hints = self->hint_paths.items,
                              .hint_count = self->hint_paths.count,
                              // Even a command that applies no hints needs their root types.
                              .no_hints = cli_flag(self, "no-hints"),
                              .warnings = self->warnings,
                              .output = self->output};
  if (!self->schema_paths.count) cli_warn_if_given(self, "proto_path", "without --schema");
  pbw_error* error = NULL;
  pbw_status status = self->schema_paths.count
                          ? pbw_schema_load(self->schema_paths.items, self->schema_paths.count,
                                            &options, &self->schema, &error)
                          : pbw_schema_builtin_with(NULL, &options, &self->schema, &error);
  if (status != PBW_OK) cli_report(error);
  return self->schema;
}
