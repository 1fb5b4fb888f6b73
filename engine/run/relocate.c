#include "engine/run/relocate.h"

#include "engine/base/folder.h"
#include "engine/base/utf8.h"
#include "engine/tensor/relocate.h"
#include "engine/tree/required.h"

typedef struct relocator {
  pbw_run* run;
  pbw_output* model;  // Or NULL.
  pbw_output* data;   // Or NULL.
  pbw_arena arena;
  pbw_relocation plan;
  pbw_error** error;
} relocator;

static const char* option_of(const pbw_convert_job* job) {
  return job->external_data ? "external_data" : "inline_data";
}

static pbw_status refuse(pbw_error** error, const pbw_convert_job* job, const char* reason) {
  pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "%s", reason);
  return pbw_advise(error, status, ", so {} cannot work", option_of(job), NULL);
}

pbw_status pbw_relocate_check(const pbw_run* run, const pbw_convert_job* job,
                              const pbw_layout* layout) {
  const pbw_output* output = run->options.output;
  const char* reason = job->external_data && job->inline_data ? "the data is to be inlined"
                       : run->input_count > 1                 ? "there are several inputs"
                       : layout->format != PBW_FORMAT_BINARY  ? "the output is not binary"
                       : layout->framing > PBW_FRAMING_SINGLE || job->envelope || pbw_run_split(run)
                           ? "the output is not one plain message"
                           : NULL;
  if (reason) return refuse(run->error, job, reason);
  if (!job->external_data || (output && output->name && !output->file.is_direct)) return PBW_OK;
  pbw_status status =
      pbw_fail(run->error, PBW_ERROR_ARGUMENT, "external data needs a model's folder to be in");
  return pbw_advise(run->error, status, "; name the model's file with {}", "output", NULL);
}

// ---- The file of data ----

// The path from `folder` of a file that need not exist, if it is in or below that; else NULL.
static pbw_status find_below(relocator* self, const char* path, const char* folder,
                             const char** location) {
  char real[PBW_MAX_PATH];
  *location = NULL;
  const char* name = pbw_base_name(path);
  const char* parent = pbw_arena_format(&self->arena, "%.*s.", (int)(name - path), path);
  int failure = parent ? pbw_real_path(parent, real) : ENOMEM;
  if (failure == ENOMEM) return pbw_fail_memory(self->error);
  const char* rest = failure ? NULL : pbw_path_below(real, folder);
  if (!rest || !*name) return PBW_OK;
  *location = pbw_join_path(&self->arena, pbw_bytes_of(rest), name);
  return *location ? PBW_OK : pbw_fail_memory(self->error);
}

static pbw_status refuse_file(const relocator* self, const char* file, const char* reason) {
  pbw_status status = pbw_fail(self->error, PBW_ERROR_ARGUMENT, "%s", reason);
  pbw_error_set_file(self->error, file);
  return status;
}

// A name that leads elsewhere from the working folder is taken from the model's.
static PBW_NOINLINE pbw_status open_data(relocator* self, const char* given, const char* input) {
  const char* model = self->model->name;
  int prefix = (int)(pbw_base_name(model) - model);
  char folder[PBW_MAX_PATH];
  const char* here = pbw_arena_format(&self->arena, "%.*s.", prefix, model);
  const char* beside = pbw_arena_format(&self->arena, "%.*s%s", prefix, model, given);
  int failure = here && beside ? pbw_real_path(here, folder) : ENOMEM;
  if (failure == ENOMEM) return pbw_fail_memory(self->error);
  if (failure) return pbw_fail_errno(self->error, failure, "write", model);
  const char *path = given, *location;
  PBW_TRY(find_below(self, path, folder, &location));
  if (!location && *given != '/') PBW_TRY(find_below(self, path = beside, folder, &location));
  if (!location) {
    return refuse_file(self, given,
                       "external data must be a file in the model's folder, or in one that "
                       "exists below it");
  }
  if (!pbw_utf8_is_valid(location, strlen(location)))
    return refuse_file(self, given, "the name of external data must be valid UTF-8");
  pbw_file_info old;
  if (pbw_path_info(path, &old) == 0 && !old.is_regular)
    return refuse_file(self, path, "external data must be a regular file");
  self->plan.location = pbw_bytes_of(location);
  pbw_output_options options = {sizeof options, self->model->warnings, .beside = self->model};
  PBW_TRY(pbw_output_open_with(path, &options, &self->data, self->error));
  if (strcmp(self->data->file.path, path) != 0)
    return refuse_file(self, path, "this is a link, and other models may share what it leads to");
  return input ? pbw_output_protect(self->data, input, self->error) : PBW_OK;
}

// The old data may be replaced only together with the old model.
static pbw_status admit_source(void* context, const pbw_file_info* file) {
  const relocator* self = context;
  const pbw_output* lost = NULL;
  if (self->data && pbw_is_same_file(file, &self->data->file.old) && !self->model->source)
    lost = self->data;
  if (self->model && pbw_is_same_file(file, &self->model->file.old)) lost = self->model;
  if (!lost) return PBW_OK;
  return refuse_file(self, lost->name,
                     "this file holds the input's external data, which writing it would destroy");
}

static pbw_status write_data(relocator* self) {
  pbw_out out;
  pbw_out_init_sink(&out, pbw_output_sink(self->data));
  pbw_status status =
      pbw_out_close(&out, pbw_relocation_write_data(&self->plan, &out), self->error);
  if (status != PBW_OK) pbw_error_set_file(self->error, self->data->name);
  return status;
}

// ---- The message ----

static pbw_status check_plan(relocator* self, const pbw_convert_job* job) {
  const pbw_relocation* plan = &self->plan;
  if (plan->size > PBW_MAX_WIRE_SIZE) {
    return pbw_reader_fail(plan->reader, PBW_ERROR_LIMIT, NULL,
                           "the model would have %" PRIu64
                           " bytes, and other protobuf readers cannot open one of 2 GiB or more",
                           plan->size);
  }
  if (job->inline_data)
    return plan->moved_count
               ? PBW_OK
               : pbw_run_warn_of_idle(self->run, "no data is external", "inline_data");
  if (plan->outside.count) return PBW_OK;
  return plan->moved_count
             ? pbw_run_warn(self->run, self->data->name,
                            "it is not written, since no tensor that can be moved has 1 KiB")
             : pbw_run_warn_of_idle(self->run, "no tensor that can be moved has 1 KiB",
                                    "external_data");
}

static pbw_status relocate(relocator* self, const pbw_convert_job* job, const pbw_view* message,
                           pbw_out* out) {
  pbw_relocation* plan = &self->plan;
  if (job->external_data) PBW_TRY(open_data(self, job->external_data, plan->model_path));
  PBW_TRY(pbw_relocation_plan(plan, message));
  if (!job->partial && message->type->reaches_required)
    PBW_TRY(pbw_check_required(plan->reader, message));
  PBW_TRY(check_plan(self, job));
  if (plan->outside.count) PBW_TRY(write_data(self));
  PBW_TRY(pbw_relocation_write_message(plan, out));
  if (!plan->outside.count) return PBW_OK;
  pbw_output_attach(self->model, self->data);
  self->data = NULL;
  return PBW_OK;
}

static pbw_bytes mapping_of(const pbw_stream* stream, pbw_bytes message) {
  const pbw_input* input = &stream->frames.input;
  pbw_bytes file = input->resident ? input->chunk->content.bytes : (pbw_bytes){0};
  return (uintptr_t)message.data - (uintptr_t)file.data < file.size ? message : (pbw_bytes){0};
}

pbw_status pbw_relocate(pbw_run* run, const pbw_convert_job* job, pbw_task* task,
                        const pbw_message* message, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  if (pbw_stream_framing(task->part) != PBW_FRAMING_SINGLE)
    return refuse(error, job, "the input is a stream of records");
  if (!pbw_schema_has_external_data(view.type->schema))
    return refuse(error, job, "no hint lets a tensor of this schema be external");
  PBW_TRY(pbw_require_real_numbers(view.type, error));
  relocator self = {.run = run, .model = run->options.output, .error = error};
  self.plan = (pbw_relocation){.reader = reader,
                               .model_path = pbw_message_backing(message)->path,
                               .mapping = mapping_of(task->part, pbw_view_bytes(&view)),
                               .poll = task->poll,
                               .sources = {admit_source, &self}};
  pbw_status status = relocate(&self, job, &view, task->out);
  pbw_relocation_free(&self.plan);
  pbw_output_discard(self.data);
  pbw_arena_free(&self.arena);
  return status;
}
