#include "engine/base/output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/options.h"
#include "engine/base/series.h"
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

// Close the file after a failure too.
static pbw_status open_file(pbw_output* self, const char* path, pbw_error** error) {
  const pbw_poll* poll = &self->polled.poll;
  int failure;
  while ((failure = pbw_replacement_open(&self->file, path)) == EINTR && poll->should_stop) {
    if (poll->should_stop(poll->context))
      return pbw_fail(error, PBW_ERROR_CANCELLED, "the wait for a reader was cancelled");
  }
  if (failure == ENOMEM) return pbw_fail_memory(error);
  if (failure) return pbw_fail_errno(error, failure, "write", path);
  self->polled.fd = self->file.fd;
  bool may_wait = poll->should_stop && self->file.is_direct && !self->file.old.is_regular;
  self->sink = may_wait ? (pbw_sink){pbw_file_write, &self->polled}
                        : (pbw_sink){pbw_fd_write, &self->file.fd};
  return PBW_OK;
}

static pbw_status name_file(const char* pattern, uint64_t number, char name[PBW_MAX_PATH],
                            pbw_error** error) {
  if (pbw_series_name(pattern, number, name)) return PBW_OK;
  return pbw_fail_errno(error, ENAMETOOLONG, "write", pattern);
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
  char first[PBW_MAX_PATH];
  if (own.split) PBW_TRY(pbw_series_check(path, error));
  if (own.split) PBW_TRY(name_file(path, 0, first, error));
  size_t path_size = strlen(path) + 1;
  pbw_output* self = malloc(sizeof *self + path_size);
  if (!self) return pbw_fail_memory(error);
  // The paths' pages stay untouched.
  memset(self, 0, offsetof(pbw_output, file));
  self->polled.poll = own.poll;
  pbw_status status = open_file(self, own.split ? first : path, error);
  if (status != PBW_OK) {
    pbw_output_discard(self);
    return status;
  }
  if (own.split || !self->file.is_descriptor) self->name = memcpy(self + 1, path, path_size);
  self->warnings = own.warnings;
  self->split = own.split;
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
  for (; output && info.is_regular; output = output->next) {
    if (output->split ? pbw_series_has(output->name, path)
                      : pbw_is_same_file(&info, &output->file.old))
      return refuse(path, error);
  }
  return PBW_OK;
}

// By name, since the file may have been replaced, and its inode given to another.
void pbw_output_note_source(pbw_output* output, pbw_stamp* input) {
  char read[PBW_MAX_PATH], written[PBW_MAX_PATH];
  pbw_stamp* none = NULL;
  if (!output->split && output->file.old.is_regular && !output->file.is_direct &&
      pbw_real_path(input->path, read) == 0 && pbw_real_path(output->file.path, written) == 0 &&
      strcmp(read, written) == 0 &&
      __atomic_compare_exchange_n(&output->source, &none, input, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE)) {
    pbw_stamp_retain(input);
  }
}

pbw_status pbw_output_admit(pbw_output* output, pbw_stamp* input, pbw_error** error) {
  if (output->split) {
    if (pbw_series_has(output->name, input->path)) return refuse(input->given, error);
  } else if (output->may_rewrite && !output->file.is_direct) {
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
  const char* name = self->split ? self->file.path : self->name;
  if (is_so) fail_about(name, pbw_fail(&warning, PBW_ERROR_IO, "%s", text), &warning);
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

// A link may lead from any name to an input.
static pbw_status protect_admitted(const pbw_output* self, pbw_error** error) {
  const pbw_admitted* each = __atomic_load_n(&self->inputs, __ATOMIC_ACQUIRE);
  for (; each && self->split && self->file.old.is_regular; each = each->next) {
    if (pbw_is_same_file(&each->stamp->info, &self->file.old))
      return refuse(each->stamp->given, error);
  }
  return PBW_OK;
}

pbw_status pbw_output_start_next(pbw_output* output, pbw_error** error) {
  char name[PBW_MAX_PATH];
  PBW_TRY(protect_admitted(output, error));
  PBW_TRY(put_in_place(output, error));
  PBW_TRY(name_file(output->name, ++output->file_number, name, error));
  return open_file(output, name, error);
}

void pbw_output_note_finished(const pbw_output* output, pbw_error** error) {
  if (!output || !output->file_number) return;
  if (output->file_number == 1) {
    pbw_note(error, NULL, 0, "file 0 of \"%s\" was complete, and is in place", output->name);
  } else {
    pbw_note(error, NULL, 0, "files 0 to %" PRIu64 " of \"%s\" were complete, and are in place",
             output->file_number - 1, output->name);
  }
}

// Whoever reads the files by a wildcard would get that one too.
static void warn_of_older_file(const pbw_output* self) {
  char name[PBW_MAX_PATH];
  pbw_file_info info;
  if (!pbw_series_name(self->name, self->file_number + 1, name) ||
      pbw_path_info(name, &info) != 0 || !info.is_regular)
    return;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_IO, "this file was there before, and is no part of the output");
  pbw_error_set_file(&warning, name);
  pbw_status unused = pbw_warn(&self->warnings, warning, NULL);
  (void)unused;
}

// The attached file goes first, since the other refers to it.
static PBW_NOINLINE pbw_status put_both_in_place(pbw_output* self, pbw_error** error) {
  pbw_output* attached = self->attached;
  char aside[sizeof attached->file.temporary];
  int failure = pbw_replacement_set_aside(&attached->file, aside);
  if (failure) return pbw_fail_errno(error, failure, "write", attached->name);
  pbw_status status = put_in_place(attached, error);
  if (status == PBW_OK) status = put_in_place(self, error);
  pbw_replacement_settle(&attached->file, aside, status != PBW_OK);
  return status;
}

pbw_status pbw_output_commit(pbw_output* output, pbw_error** error) {
  pbw_status status = check_inputs(output, error);
  if (status == PBW_OK) status = protect_admitted(output, error);
  if (status == PBW_OK && !output->is_unneeded)
    status = (output->attached ? put_both_in_place : put_in_place)(output, error);
  if (status == PBW_OK && output->split) warn_of_older_file(output);
  if (status != PBW_OK) pbw_output_note_finished(output, error);
  pbw_output_discard(output);
  return status;
}

void pbw_output_discard(pbw_output* output) {
  if (!output) return;
  pbw_output_discard(output->attached);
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
