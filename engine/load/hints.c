#include "engine/load/hints.h"

#include "engine/base/file.h"
#include "engine/format/common/readers.h"
#include "engine/hints/hints.h"

typedef struct loader {
  pbw_load_options options;
  pbw_limits limits;
  pbw_budget budget;
  pbw_arena arena;
  pbw_schema* hints_schema;
  pbw_error** error;
} loader;

static pbw_status find_text(const pbw_load_options* options, const char* name, pbw_arena* arena,
                            pbw_bytes* text, pbw_error** error) {
  for (size_t i = 0; i < options->source_count; i++) {
    *text = options->sources[i].content;
    if (strcmp(options->sources[i].name, name) == 0) return PBW_OK;
  }
  PBW_TRY(pbw_output_protect(options->output, name, error));
  pbw_content content;
  PBW_TRY(pbw_content_load(&content, name, false, &options->poll, arena->budget, error));
  pbw_bytes bytes = content.bytes;
  *text = (pbw_bytes){pbw_arena_copy(arena, bytes.data, bytes.size), bytes.size};
  pbw_content_free(&content);
  return text->data ? PBW_OK : pbw_fail_budget(error, arena->budget);
}

pbw_status pbw_read_hints_files(const pbw_load_options* options, pbw_arena* arena,
                                const pbw_memory_file** result, pbw_error** error) {
  if (!options->hint_count) return PBW_OK;
  pbw_memory_file* files = PBW_NEW(arena, pbw_memory_file, options->hint_count);
  if (!(*result = files)) return pbw_fail_budget(error, arena->budget);
  for (size_t i = 0; i < options->hint_count; i++) {
    files[i].name = options->hints[i];
    PBW_TRY(find_text(options, files[i].name, arena, &files[i].content, error));
  }
  return PBW_OK;
}

static pbw_status encode(loader* self, const pbw_text* text, bool ignore_unknown,
                         pbw_bytes* encoded, pbw_error** error) {
  const pbw_type* type = pbw_schema_type_named(self->hints_schema, pbw_bytes_of("pbwalk.Hints"));
  pbw_read_options options = {.max_depth = self->limits.max_depth,
                              .ignore_unknown = ignore_unknown};
  pbw_out wire;
  pbw_out_init_memory(&wire, &self->budget);
  pbw_status status = pbw_read_text(text, type, &options, &wire, error);
  *encoded = pbw_out_bytes(&wire);
  if (status == PBW_OK &&
      !(encoded->data = pbw_arena_copy(&self->arena, encoded->data, encoded->size))) {
    status = pbw_fail_budget(error, &self->budget);
  }
  return pbw_out_close(&wire, status, error);
}

static pbw_status read_file(loader* self, const char* name, pbw_hints_file* file) {
  pbw_text* text = PBW_NEW(&self->arena, pbw_text, 1);
  if (!(file->source = text)) return pbw_fail_budget(self->error, &self->budget);
  pbw_bytes bytes;
  PBW_TRY(find_text(&self->options, name, &self->arena, &bytes, self->error));
  *text = (pbw_text){name, bytes.data, bytes.size, 0};
  // A newer format has names that this one lacks: then the version is the error to give.
  if (encode(self, text, true, &file->encoded, NULL) == PBW_OK &&
      pbw_hints_are_newer(file->encoded)) {
    return PBW_OK;
  }
  return encode(self, text, false, &file->encoded, self->error);
}

static pbw_status add_hints(loader* self, pbw_schema* schema, pbw_bytes builtin) {
  size_t count = self->options.hint_count;
  pbw_hints_file* files = PBW_NEW(&self->arena, pbw_hints_file, count + 1);
  if (!files) return pbw_fail_budget(self->error, &self->budget);
  if (!self->options.no_hints) files[0].encoded = builtin;
  if (count) PBW_TRY(pbw_schema_builtin("pbwalk", &self->hints_schema, self->error));
  for (size_t i = 0; i < count; i++)
    PBW_TRY(read_file(self, self->options.hints[i], &files[i + 1]));
  return pbw_hints_bind(schema, files, count + 1, &self->options.warnings, self->error);
}

pbw_status pbw_schema_add_hints(pbw_schema* schema, pbw_bytes builtin,
                                const pbw_load_options* options, pbw_error** error) {
  loader self = {.error = error};
  PBW_TRY(PBW_COPY_OPTIONS(&self.options, options, error));
  PBW_TRY(pbw_limits_resolve(self.options.limits, &self.limits, error));
  pbw_budget_init(&self.budget, self.limits.max_memory);
  pbw_arena_init(&self.arena, &self.budget);
  pbw_status status = add_hints(&self, schema, builtin);
  pbw_schema_release(self.hints_schema);
  pbw_arena_free(&self.arena);
  return status;
}
