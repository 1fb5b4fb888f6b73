#include "tools/cli/opening.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/inputs.h"

static bool is_standard_input(const char* path) { return strcmp(path, "-") == 0; }

const char* cli_input_name(const char* path) { return is_standard_input(path) ? "<stdin>" : path; }

static pbw_stream_options options_without_schema(const cli* self) {
  return (pbw_stream_options){
      .struct_size = sizeof(pbw_stream_options),
      .hints = self->hint_paths.items,
      .hint_count = self->hint_paths.count,
      .include = self->include.items,
      .include_count = self->include.count,
      .limits = &self->limits,
      .warnings = self->warnings,
      .format = self->from,
      .framing = self->framing,
      .no_hints = cli_flag(self, "no-hints"),
      .skip_corrupt = self->skip_corrupt,
      .ignore_unknown = self->ignore_unknown,
      .salvage = cli_flag(self, "salvage"),
  };
}

bool cli_stream_options(cli* self, pbw_stream_options* options) {
  *options = options_without_schema(self);
  options->type_name = self->type_name;
  pbw_error* error = NULL;
  if (!self->schema_paths.count) {
    if (!self->catalog && pbw_catalog_new(&self->catalog, &error) != PBW_OK)
      return !cli_report(error);
    options->catalog = self->catalog;
    return true;
  }
  if (!(options->schema = cli_schema(self))) return false;
  // Once here, so that a wrong name is not reported for every file.
  const char* name = self->type_name;
  return !name ||
         pbw_schema_find_type(options->schema, name, strlen(name), &options->type, &error) ==
             PBW_OK ||
         !cli_report(error);
}

// The files opened since they were last looked at, by any thread.
typedef struct opened {
  struct opened* next;
  ino_t inode;
  uint64_t size;
  char path[];
} opened;

static _Atomic(opened*) opened_files;

static bool look_at(const char* path, struct stat* info) {
  return (is_standard_input(path) ? fstat(STDIN_FILENO, info) : stat(path, info)) == 0;
}

static void remember(const char* path, uint64_t size) {
  struct stat info;
  if (!size || !look_at(path, &info)) return;
  size_t path_size = strlen(path) + 1;
  opened* file = malloc(sizeof *file + path_size);
  if (!file) exit(cli_fail("out of memory"));
  file->next = opened_files;
  file->inode = info.st_ino;
  file->size = size;
  memcpy(file->path, path, path_size);
  while (!atomic_compare_exchange_weak(&opened_files, &file->next, file)) continue;
}

bool cli_inputs_are_whole(void) {
  bool are_whole = true;
  for (opened *file = atomic_exchange(&opened_files, NULL), *next; file; file = next) {
    struct stat now;
    if (look_at(file->path, &now) && now.st_ino == file->inode &&
        (uint64_t)now.st_size < file->size) {
      cli_fail("%s: the file was cut short while it was being read", cli_input_name(file->path));
      are_whole = false;
    }
    next = file->next;
    free(file);
  }
  return are_whole;
}

pbw_status cli_open_stream(const char* path, const pbw_stream_options* options, pbw_stream** stream,
                           pbw_error** error) {
  pbw_status status;
  if (is_standard_input(path)) {
    if (isatty(STDIN_FILENO))
      cli_warn("reading from the terminal; end with Ctrl-D, or name a file");
    pbw_stream_options named = *options;
    named.name = cli_input_name(path);
    status = pbw_stream_open_fd(STDIN_FILENO, &named, stream, error);
  } else if ((status = pbw_stream_open(path, options, stream, error)) == PBW_OK) {
    path = pbw_stream_path(*stream);
  }
  if (status == PBW_OK) remember(path, pbw_stream_size(*stream));
  return status;
}

static pbw_stream* open_or_report(const char* path, const pbw_stream_options* options) {
  pbw_stream* stream;
  pbw_error* error = NULL;
  if (cli_open_stream(path, options, &stream, &error) != PBW_OK) cli_report(error);
  return stream;
}

pbw_stream* cli_open(cli* self, const char* path) {
  pbw_stream_options options;
  return cli_stream_options(self, &options) ? open_or_report(path, &options) : NULL;
}

pbw_stream* cli_open_raw(cli* self, const char* path) {
  pbw_stream_options options = options_without_schema(self);
  options.no_type = true;
  return open_or_report(path, &options);
}
