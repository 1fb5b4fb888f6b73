#include "engine/tensor/survey.h"

#include <inttypes.h>

#include "engine/tensor/sparse.h"

typedef struct surveyor {
  pbw_survey* survey;
  pbw_reader* reader;
  const char* model_path;
} surveyor;

// ---- Names ----

static const pbw_field* name_field(const pbw_type* type) {
  const pbw_field* key = type->hints ? type->hints->key : NULL;
  return key && key->kind == PBW_KIND_STRING ? key : NULL;
}

static pbw_status read_name(pbw_reader* reader, const pbw_view* message, pbw_bytes* name) {
  pbw_view key;
  PBW_TRY(pbw_layout_get(reader, message, name_field(message->type), &key));
  *name = key.kind ? pbw_view_bytes(&key) : pbw_bytes_of("");
  return PBW_OK;
}

// A constant has none of its own, and goes by the two nearest, as in "node/attribute".
static pbw_status find_name(pbw_reader* reader, pbw_surveyed* found) {
  pbw_view named = *found->tensor;
  const pbw_field* values = found->head.layout->sparse_values;
  if (values) PBW_TRY(pbw_sparse_part(reader, found->tensor, values, &named));
  PBW_TRY(read_name(reader, &named, &found->name));
  pbw_bytes names[2];
  size_t count = 0;
  for (const pbw_trail* at = found->trail; at && count < 2 && !found->name.size; at = at->outer) {
    if (!name_field(at->message->type)) continue;
    PBW_TRY(read_name(reader, at->message, &names[count]));
    if (!names[count++].size) return PBW_OK;
  }
  if (count) found->name = names[0];
  if (count < 2) return PBW_OK;
  const char* both =
      pbw_arena_format(&reader->scratch, "%.*s/%.*s", PBW_QUOTE(names[1]), PBW_QUOTE(names[0]));
  if (!both) return pbw_reader_fail_memory(reader);
  found->name = pbw_bytes_of(both);
  return PBW_OK;
}

// ---- Tensors ----

// PBW_END if it is not wanted.
static pbw_status open_if_wanted(const surveyor* self, pbw_surveyed* found,
                                 pbw_elements* elements) {
  pbw_reader* reader = self->reader;
  PBW_TRY(pbw_tensor_describe(reader, &reader->scratch, found->tensor, &found->head));
  uint8_t kind = found->head.kind;
  bool is_float = kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE;
  if (kind == PBW_KIND_BYTES || (self->survey->wants_stored_floats && !is_float)) return PBW_END;
  return pbw_elements_open(reader, &reader->scratch, found->tensor, self->model_path, elements);
}

// An error gets its place only if it counts, since finding that scans the input.
static pbw_status try_opening(const surveyor* self, pbw_surveyed* found, pbw_elements* elements) {
  pbw_reader* reader = self->reader;
  pbw_error **error = reader->error, *reason = NULL;
  const pbw_origin* origin = reader->origin;
  uint64_t max_elements = reader->limits.max_elements;
  reader->error = &reason;
  reader->origin = NULL;
  reader->limits.max_elements = UINT64_MAX;
  pbw_status status = open_if_wanted(self, found, elements);
  reader->error = error;
  reader->origin = origin;
  reader->limits.max_elements = max_elements;
  self->survey->undecoded_count += status == PBW_ERROR_TYPE;
  if (status == PBW_ERROR_TYPE) status = PBW_END;
  if (status > PBW_END)
    status = pbw_reader_place(reader, pbw_fail_from(error, status, NULL, 0, reason), found->tensor);
  pbw_error_free(reason);
  return status;
}

static pbw_status visit(void* context, const pbw_view* tensor, const pbw_trail* trail) {
  const surveyor* self = context;
  pbw_reader* reader = self->reader;
  const pbw_type* holder = trail ? trail->message->type : NULL;
  bool is_part = holder && pbw_type_is_tensor(holder) && !pbw_type_is_dense_tensor(holder);
  if (self->survey->wants_stored_floats ? !pbw_type_is_dense_tensor(tensor->type) : is_part)
    return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_surveyed found = {.tensor = tensor, .trail = trail};
  pbw_elements elements = {0};
  pbw_status status = try_opening(self, &found, &elements);
  if (status == PBW_OK) status = pbw_stats_add_elements(&found.stats, &elements);
  pbw_elements_close(&elements);
  if (status == PBW_OK) status = find_name(reader, &found);
  if (status == PBW_OK) status = self->survey->visit(self->survey->context, &found);
  pbw_arena_release(&reader->scratch, mark);
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_survey_message(pbw_survey* self, pbw_reader* reader, const pbw_view* message,
                              const char* model_path) {
  self->has_begun = true;
  return pbw_trace_tensors(reader, message, visit, &(surveyor){self, reader, model_path});
}

pbw_status pbw_survey_warn(const pbw_survey* self, const char* file, const char* loss,
                           const pbw_warnings* warnings, pbw_error** error) {
  if (!self->undecoded_count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_TYPE, "%" PRIu64 " tensor%s cannot be decoded, so %s",
           self->undecoded_count, self->undecoded_count == 1 ? "" : "s", loss);
  pbw_error_set_file(&warning, file);
  return pbw_warn(warnings, warning, error);
}

pbw_status pbw_survey_warn_if_idle(const pbw_survey* self, const pbw_type* type, const char* option,
                                   const pbw_warnings* warnings, pbw_error** error) {
  if (!self->has_begun || type->original->reaches_tensor) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_ARGUMENT, "no hint describes a tensor in \"%s\"",
           type->full_name.data);
  pbw_advise(&warning, PBW_ERROR_ARGUMENT, ", so {} has no effect", option, NULL);
  return pbw_warn(warnings, warning, error);
}
