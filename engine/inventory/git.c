// Reads a revision with three runs of git, and checks nothing out.
#include <stdlib.h>

#include "engine/base/out.h"
#include "engine/inventory/tree.h"
#include "engine/inventory/unpack.h"
#include "engine/os/process.h"

static const char kScheme[] = "git:";

typedef struct revision {
  pbw_tree* tree;
  const char* folder;
  const char* ref;
  const char* path;  // From the top of the repository.
  pbw_error** error;
} revision;

bool pbw_is_git_revision(const char* path) {
  return strncmp(path, kScheme, strlen(kScheme)) == 0 && !pbw_path_exists(path);
}

static pbw_status out_of_memory(const revision* self) {
  return pbw_fail_budget(self->error, self->tree->arena->budget);
}

// The answer is put in the arena, and may be written to. `words` has room for five.
static pbw_status ask_git(const revision* self, const char* const words[5], pbw_bytes input,
                          pbw_bytes* answer) {
  const char* arguments[] = {"git",    "-C",     self->folder, words[0], words[1],
                             words[2], words[3], words[4],     NULL};
  pbw_out output, complaints;
  pbw_out_init_memory(&output, self->tree->arena->budget);
  pbw_out_init_memory(&complaints, self->tree->arena->budget);
  bool has_succeeded;
  int failure = pbw_run_program(arguments, input, &(pbw_sink){pbw_out_sink_write, &output},
                                &(pbw_sink){pbw_out_sink_write, &complaints}, &has_succeeded);
  pbw_status status = PBW_OK;
  *answer = pbw_out_bytes(&output);
  answer->data = pbw_arena_copy(self->tree->arena, answer->data, answer->size);
  if (!answer->data || output.failure || complaints.failure || failure == ENOMEM) {
    status = out_of_memory(self);
  } else if (failure) {
    status = pbw_fail_errno(self->error, failure, "run git", NULL);
  } else if (!has_succeeded) {
    pbw_bytes said = pbw_out_bytes(&complaints);
    const char* newline = memchr(said.data, '\n', said.size);
    if (newline) said.size = (size_t)(newline - said.data);
    status = pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "git says: %.*s", PBW_QUOTE(said));
  }
  pbw_out_free(&output);
  pbw_out_free(&complaints);
  return status;
}

// Takes what precedes the separator off `rest`, and ends it with a NUL in the separator's place.
static char* take_until(pbw_bytes* rest, char separator) {
  char* start = (char*)rest->data;
  char* end = memchr(start, separator, rest->size);
  size_t size = end ? (size_t)(end + 1 - start) : rest->size;
  if (end) *end = '\0';
  *rest = (pbw_bytes){start + size, rest->size - size};
  return start;
}

static pbw_status choose_path(revision* self, const char* given, const char* counterpart) {
  pbw_arena* arena = self->tree->arena;
  pbw_bytes answer;
  PBW_TRY(ask_git(self, (const char* [5]){"rev-parse", "--show-toplevel", "--show-prefix"},
                  (pbw_bytes){0}, &answer));
  const char* top = take_until(&answer, '\n');
  const char* here = take_until(&answer, '\n');
  char real[PBW_MAX_PATH];
  if (!given && counterpart && !pbw_real_path(counterpart, real) &&
      !(given = pbw_path_below(real, top))) {
    return pbw_fail(self->error, PBW_ERROR_NOT_FOUND,
                    "\"%s\" is outside the repository; git:REF:PATH names what to compare it with",
                    counterpart);
  }
  bool is_from_here = !given || pbw_path_below(given, ".") || pbw_path_below(given, "..");
  const char* start = pbw_clean_path(arena, is_from_here ? here : "");
  const char* rest = pbw_clean_path(arena, given ? given : "");
  if (!start || !rest) return out_of_memory(self);
  size_t size = strlen(start);
  for (; size && pbw_path_below(rest, ".."); rest = pbw_path_below(rest, "..")) {
    const char* slash = memrchr(start, '/', size);
    size = slash ? (size_t)(slash - start) : 0;
  }
  self->path = *rest ? pbw_join_path(arena, (pbw_bytes){start, size}, rest)
                     : pbw_arena_copy(arena, start, size);
  return self->path ? PBW_OK : out_of_memory(self);
}

// Adds the file that one entry of a listing names, if it is wanted, and a line that asks for it.
static pbw_status add_entry(revision* self, pbw_bytes entry, pbw_out* requests) {
  pbw_tree* tree = self->tree;
  const char* mode = take_until(&entry, ' ');
  const char* kind = take_until(&entry, ' ');
  const char* object = take_until(&entry, '\t');
  const char* path = entry.data;
  const char* relative = pbw_path_below(path, self->path);
  if (strcmp(kind, "blob") != 0 || strchr(path, '\n')) return PBW_OK;
  if (relative && !*relative) {
    tree->is_one_file = true;
    relative = pbw_base_name(path);
  } else if (relative ? *relative == '.' || strstr(relative, "/.")
                      : !pbw_has_ending(path, ".proto")) {
    return PBW_OK;
  } else if (!pbw_is_source_or_config(path) && !(tree->wants_all && pbw_is_generated_code(path))) {
    tree->has_more |= pbw_is_generated_code(path);
    return PBW_OK;
  }
  pbw_tree_file file = {relative,
                        pbw_arena_format(tree->arena, "git:%s:%s", self->ref, path),
                        pbw_arena_format(tree->arena, "/%s", path),
                        {0}};
  pbw_tree_file* slot = file.path && file.place ? PBW_PUSH(tree->arena, &tree->files) : NULL;
  if (!slot) return out_of_memory(self);
  *slot = file;
  bool is_link = strcmp(mode, "120000") == 0;
  pbw_out_format(requests, "%s\n", is_link ? file.path + strlen(kScheme) : object);
  return PBW_OK;
}

// Each answer is a line that ends in a size, then that many bytes and a newline.
static pbw_status take_contents(revision* self, pbw_bytes rest) {
  size_t kept = 0;
  for (size_t i = 0; i < self->tree->files.count; i++) {
    pbw_tree_file file = self->tree->files.items[i];
    const char* line = take_until(&rest, '\n');
    const char* last = strrchr(line, ' ');
    char* end = NULL;
    size_t size = last ? strtoull(last + 1, &end, 10) : 0;
    if (!end || *end || size >= rest.size)
      return pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "git cannot read %s", file.path);
    file.content = (pbw_bytes){rest.data, size};
    rest = (pbw_bytes){rest.data + size + 1, rest.size - size - 1};
    // Or else it is a link that leads out of the revision.
    if (strstr(line, " blob ")) self->tree->files.items[kept++] = file;
  }
  self->tree->files.count = kept;
  return PBW_OK;
}

static pbw_status read_files(revision* self, pbw_out* requests) {
  pbw_bytes rest;
  PBW_TRY(ask_git(self, (const char* [5]){"ls-tree", "-rz", "--full-tree", self->ref},
                  (pbw_bytes){0}, &rest));
  bool has_path = false;
  while (rest.size) {
    pbw_bytes entry = pbw_bytes_of(take_until(&rest, '\0'));
    const char* tab = strchr(entry.data, '\t');
    has_path |= tab && pbw_path_below(tab + 1, self->path);
    PBW_TRY(add_entry(self, entry, requests));
  }
  if (!has_path) {
    return pbw_fail(self->error, PBW_ERROR_NOT_FOUND,
                    "the revision has no \"%s\"; git:REF:PATH names another path", self->path);
  }
  PBW_TRY(pbw_out_finish(requests, self->error));
  PBW_TRY(ask_git(self, (const char* [5]){"cat-file", "--batch", "--follow-symlinks"},
                  pbw_out_bytes(requests), &rest));
  return take_contents(self, rest);
}

pbw_status pbw_tree_list_revision(pbw_tree* tree, const char* name, const char* folder,
                                  const char* counterpart, pbw_error** error) {
  revision self = {.tree = tree, .folder = folder, .error = error};
  const char* ref = name + strlen(kScheme);
  const char* colon = strchr(ref, ':');
  self.ref = pbw_arena_copy(tree->arena, ref, colon ? (size_t)(colon - ref) : strlen(ref));
  if (!self.ref) return out_of_memory(&self);
  pbw_out requests;
  pbw_out_init_memory(&requests, tree->arena->budget);
  // git would take it for an option.
  pbw_status status =
      *self.ref && *self.ref != '-' && !strchr(self.ref, '\n')
          ? choose_path(&self, colon ? colon + 1 : NULL, counterpart)
          : pbw_fail(error, PBW_ERROR_NOT_FOUND, "expected git:REF or git:REF:PATH");
  if (status == PBW_OK) status = read_files(&self, &requests);
  if (status != PBW_OK) pbw_error_set_file(error, name);
  pbw_out_free(&requests);
  return status;
}
