#include "engine/base/output.h"

#include <stdlib.h>

#include "engine/base/options.h"
#include "engine/os/libc.h"

typedef struct pbw_admitted {
  struct pbw_admitted* next;
  pbw_stamp* stamp;
} pbw_admitted;

static pbw_status fail_about(const char* file, pbw_status status, pbw_error** error) {
  pbw_error_set_file(error, file);
  return status;
}

// ---- Opening ----

static int open_file(pbw_output* self, const char* path, const pbw_poll* poll) {
  int failure;
  while ((failure = pbw_replacement_open(&self->file, path)) == EINTR && poll->should_stop) {
    if (poll->should_stop(poll->context)) return ECANCELED;
  }
  return failure;
}

static bool have_one_name(const pbw_replacement* a, const pbw_replacement* b) {
  pbw_file_info folders[2];
  pbw_path_info(a->folder, &folders[0]);
  pbw_path_info(b->folder, &folders[1]);
  const char* slashes[] = {strrchr(a->path, '/'), strrchr(b->path, '/')};
  return pbw_is_same_file(&folders[0], &folders[1]) && !a->is_direct &&
         strcmp(slashes[0] ? slashes[0] + 1 : a->path, slashes[1] ? slashes[1] + 1 : b->path) == 0;
}

// A failure discards it.
static pbw_status join(pbw_output* self, pbw_output* other, pbw_error** error) {
  for (;; other = other->next) {
    if (have_one_name(&self->file, &other->file) ||
        (self->file.old.is_regular && pbw_is_same_file(&self->file.old, &other->file.old))) {
      pbw_status status = fail_about(
          self->name, pbw_fail(error, PBW_ERROR_ARGUMENT, "two outputs would be this one file"),
          error);
      pbw_output_discard(self);
      return status;
    }
    if (!other->next) break;
  }
  (self->previous = other)->next = self;
  return PBW_OK;
}

pbw_status pbw_output_open_with(const char* path, const pbw_output_options* options,
                                pbw_output** output, pbw_error** error) {
  *output = NULL;
  pbw_output_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  size_t path_size = strlen(path) + 1;
  pbw_output* self = malloc(sizeof *self + path_size);
  if (!self) return pbw_fail_memory(error);
  // The paths' pages stay untouched.
  memset(self, 0, offsetof(pbw_output, file));
  int failure = open_file(self, path, &own.poll);
  if (failure) {
    pbw_output_discard(self);
    if (failure == ENOMEM) return pbw_fail_memory(error);
    if (failure != ECANCELED) return pbw_fail_errno(error, failure, "write", path);
    return pbw_fail(error, PBW_ERROR_CANCELLED, "the wait for a reader was cancelled");
  }
  if (!self->file.is_descriptor) self->name = memcpy(self + 1, path, path_size);
  self->warnings = own.warnings;
  self->polled = (pbw_file){.fd = self->file.fd, .poll = own.poll};
  bool may_wait = own.poll.should_stop && self->file.is_direct && !self->file.old.is_regular;
  self->sink = may_wait ? (pbw_sink){pbw_file_write, &self->polled}
                        : (pbw_sink){pbw_fd_write, &self->file.fd};
  if (own.beside) PBW_TRY(join(self, own.beside, error));
  *output = self;
  return PBW_OK;
}

pbw_status pbw_output_open(const char* path, pbw_output** output, pbw_error** error) {
  return pbw_output_open_with(path, NULL, output, error);
}

const pbw_sink* pbw_output_sink(pbw_output* output) { return &output->sink; }

bool pbw_output_is_terminal(const pbw_output* output) {
  return output->file.is_direct && pbw_fd_is_terminal(output->file.fd);
}

// ---- Inputs ----

static pbw_status refuse(const char* path, pbw_error** error) {
  return fail_about(path,
                    pbw_fail(error, PBW_ERROR_ARGUMENT,
                             "this file is an input, and writing the output would destroy it"),
                    error);
}

pbw_status pbw_output_protect(const pbw_output* output, const char* path, pbw_error** error) {
  pbw_file_info info;
  if (!pbw_output_has_target(output) || pbw_path_info(path, &info) != 0) return PBW_OK;
  while (output && !(info.is_regular && pbw_is_same_file(&info, &output->file.old)))
    output = output->next;
  return output ? refuse(path, error) : PBW_OK;
}

// By name, since the file may have been replaced, and its inode given to another.
void pbw_output_note_source(pbw_output* output, pbw_stamp* input) {
  char read[PBW_MAX_PATH], written[PBW_MAX_PATH];
  pbw_stamp* none = NULL;
  if (output->file.old.is_regular && !output->file.is_direct &&
      pbw_real_path(input->path, read) == 0 && pbw_real_path(output->file.path, written) == 0 &&
      strcmp(read, written) == 0 &&
      __atomic_compare_exchange_n(&output->source, &none, input, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE)) {
    pbw_stamp_retain(input);
  }
}

pbw_status pbw_output_admit(pbw_output* output, pbw_stamp* input, pbw_error** error) {
  if (output->may_rewrite && !output->file.is_direct) {
    pbw_output_note_source(output, input);
  } else if (pbw_is_same_file(&input->info, &output->file.old)) {
    return refuse(input->given, error);
  }
  PBW_TRY(pbw_output_protect(output->next, input->given, error));
  pbw_admitted* added = malloc(sizeof *added);
  if (!added) return pbw_fail_memory(error);
  *added = (pbw_admitted){NULL, pbw_stamp_retain(input)};
  while (!__atomic_compare_exchange_n(&output->inputs, &added->next, added, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED)) {
  }
  return PBW_OK;
}

pbw_status pbw_output_refuse_loss(const pbw_output* output, const char* loss, pbw_error** error) {
  if (!output || !output->source) return PBW_OK;
  return fail_about(output->name,
                    pbw_fail(error, PBW_ERROR_DATA,
                             "replacing the input would lose %s, so it was left as it was", loss),
                    error);
}

pbw_status pbw_output_refuse_passed_over(const pbw_output* output, pbw_error** error) {
  if (!output || !output->source) return PBW_OK;
  const char* loss = __atomic_load_n(&output->source->passed_over, __ATOMIC_RELAXED);
  return loss ? pbw_output_refuse_loss(output, loss, error) : PBW_OK;
}

// Reading the last page of a shortened file's mapping gives zeros instead of failing.
static pbw_status check_inputs(const pbw_output* self, pbw_error** error) {
  for (const pbw_admitted* each = self->inputs; each; each = each->next) {
    const pbw_stamp* read = each->stamp;
    pbw_file_info now;
    if (pbw_path_info(read->path, &now) == 0 && pbw_is_same_file(&now, &read->info) &&
        now.size < read->info.size) {
      return fail_about(
          read->given,
          pbw_fail(error, PBW_ERROR_IO, "the file was cut short while it was being read"), error);
    }
  }
  return PBW_OK;
}

// ---- Ending ----

static pbw_status warn_if(bool is_so, const pbw_output* self, const char* text, pbw_error** error) {
  pbw_error* warning = NULL;
  if (is_so) fail_about(self->name, pbw_fail(&warning, PBW_ERROR_IO, "%s", text), &warning);
  return pbw_warn(&self->warnings, warning, error);
}

static pbw_status put_in_place(pbw_output* self, pbw_error** error) {
  pbw_replacement* file = &self->file;
  int failure = pbw_replacement_commit(file, self->source ? &self->source->version : NULL);
  if (failure == ESTALE && self->source) {
    return fail_about(self->name,
                      pbw_fail(error, PBW_ERROR_STALE,
                               "the file has changed since it was read, so it was not replaced"),
                      error);
  }
  if (failure) return pbw_fail_errno(error, failure, "write", file->path);
  // The file is replaced by now, so a warning that cannot be made is no failure.
  (void)warn_if(!file->is_direct && file->old.link_count > 1, self,
                "the file's other hard links still have the old content", NULL);
  (void)warn_if(file->lost_owner, self, "the file could not keep its owner or group", NULL);
  (void)warn_if(file->lost_attributes, self, "the file could not keep all its attributes", NULL);
  return PBW_OK;
}

pbw_status pbw_output_commit(pbw_output* output, pbw_error** error) {
  pbw_status status = check_inputs(output, error);
  if (status == PBW_OK && !output->is_unneeded) status = put_in_place(output, error);
  pbw_output_discard(output);
  return status;
}

void pbw_output_discard(pbw_output* output) {
  if (!output) return;
  for (pbw_admitted *each = output->inputs, *next; each; each = next) {
    next = each->next;
    pbw_stamp_release(each->stamp);
    free(each);
  }
  if (output->previous) output->previous->next = output->next;
  if (output->next) output->next->previous = output->previous;
  pbw_stamp_release(output->source);
  pbw_replacement_close(&output->file);
  free(output);
}
