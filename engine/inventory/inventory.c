#include "engine/inventory/inventory.h"

#include <stdlib.h>

#include "engine/base/file.h"
#include "engine/base/pace.h"
#include "engine/compiler/numbers.h"
#include "engine/inventory/buf.h"
#include "engine/inventory/skim.h"
#include "engine/inventory/tree.h"
#include "engine/wire/wire.h"

enum { kMostFaults = 20 };

typedef struct scanner {
  pbw_inventory* inventory;
  pbw_arena* arena;
  const pbw_inventory_options* options;
  pbw_table configs;    // Of the current tree, by folder.
  pbw_table originals;  // Files, by their base name and what they first define.
  char* buffer;         // Every file is read into this one, since fresh memory costs as much again.
  size_t capacity;
  unsigned fault_count;
  pbw_error** error;
} scanner;

static pbw_status out_of_memory(const scanner* self) {
  return pbw_fail_budget(self->error, self->arena->budget);
}

// Passes over a file that had this failure, unless all must be read.
static pbw_status settle(scanner* self, pbw_status status, pbw_error* fault, bool is_vital) {
  if (status == PBW_OK) return PBW_OK;
  if (is_vital || self->options->is_strict || !pbw_is_fault_of_file(fault)) {
    pbw_error_append(self->error, fault);
    return status;
  }
  pbw_error_append(self->fault_count++ < kMostFaults ? &self->inventory->faults : NULL, fault);
  return PBW_OK;
}

// Reads at most `most` bytes. They are valid until the next call.
static pbw_status read_file(scanner* self, const pbw_tree_file* file, size_t most, pbw_bytes* bytes,
                            pbw_error** error) {
  enum { kStep = 64 << 10 };
  if ((*bytes = file->content).data) return PBW_OK;
  pbw_file opened = {0};
  int failure = pbw_open_at_once(file->path, &opened.fd);
  size_t size = 0;
  // A regular file gives less than was asked for only at its end, so most take one call.
  for (size_t wanted = 0, count = 0; !failure && count == wanted && size < most; size += count) {
    if (!pbw_budget_reserve(self->arena->budget, &self->buffer, &self->capacity, size + kStep, 1)) {
      pbw_fd_close(opened.fd);
      return pbw_fail_budget(error, self->arena->budget);
    }
    wanted = PBW_MIN(self->capacity, most) - size;
    failure = pbw_file_read(&opened, self->buffer + size, wanted, &count);
  }
  pbw_fd_close(opened.fd);
  *bytes = (pbw_bytes){self->buffer, size};
  return failure ? pbw_fail_errno(error, failure, "read", file->path) : PBW_OK;
}

// ---- Roots and roles ----

static pbw_status add_config(scanner* self, const pbw_tree_file* file, pbw_error** error) {
  const char* name = pbw_base_name(file->relative);
  pbw_bytes content;
  PBW_TRY(read_file(self, file, SIZE_MAX, &content, error));
  pbw_buf_config* config = PBW_NEW(self->arena, pbw_buf_config, 1);
  if (!config) return pbw_fail_budget(error, self->arena->budget);
  PBW_TRY(pbw_buf_read(&(pbw_text){file->path, content.data, content.size, 0},
                       strcmp(name, "buf.work.yaml") == 0, self->arena, config, error));
  pbw_table_entry* entry = pbw_table_insert(
      &self->configs, self->arena, (pbw_bytes){file->relative, (size_t)(name - file->relative)});
  if (!entry) return pbw_fail_budget(error, self->arena->budget);
  if (!entry->value || config->is_workspace) entry->value = config;
  return PBW_OK;
}

static void apply_configs(const scanner* self, const char* relative, pbw_inventory_file* file) {
  for (const char* rest = relative; self->configs.count && rest;) {
    const pbw_buf_config* config =
        pbw_table_find(&self->configs, (pbw_bytes){relative, (size_t)(rest - relative)});
    const pbw_buf_module* module = config ? pbw_buf_module_of(config, rest) : NULL;
    if (module) {
      file->found.name = pbw_path_below(rest, module->root);
      file->found.is_name_guessed = false;
    } else if (config) {
      file->role = PBW_ROLE_UNBUILT;
    }
    if (config && !(module && config->is_workspace)) return;
    if ((rest = strchr(rest, '/')) != NULL) rest++;
  }
}

bool pbw_is_excluded(const pbw_inventory_options* options, const char* path) {
  bool is_excluded = false;
  for (size_t i = 0; i < options->load->exclude_count; i++) {
    const char* exclude = options->load->exclude[i];
    if (!pbw_path_below(path, exclude) && !pbw_glob_matches(exclude, path)) continue;
    if (options->is_exclude_used) options->is_exclude_used[i] = true;
    is_excluded = true;
  }
  return is_excluded;
}

static bool is_vendored(const char* relative) {
  static const char* const kFolders[] = {"third_party", "third-party", "vendor", "node_modules"};
  for (const char* rest = relative; rest; rest = (rest = strchr(rest, '/')) ? rest + 1 : NULL) {
    for (size_t i = 0; i < PBW_COUNT(kFolders); i++) {
      if (*rest == *kFolders[i] && pbw_path_below(rest, kFolders[i])) return true;
    }
  }
  return false;
}

// ---- Tables ----

// Puts an item at the head of a list in a table. `next` is its link.
static bool prepend(scanner* self, pbw_table* table, pbw_bytes key, void* item, const void* next) {
  pbw_table_entry* entry = pbw_table_insert(table, self->arena, key);
  if (!entry) return false;
  memcpy((void*)next, (const void*)&entry->value, sizeof entry->value);
  entry->value = item;
  return true;
}

static bool add_namesake(scanner* self, const pbw_inventory_file* file, const char* ending) {
  pbw_namesake* made = PBW_NEW(self->arena, pbw_namesake, 1);
  if (!made || !prepend(self, &self->inventory->namesakes, pbw_bytes_of(ending), made,
                        (const void*)&made->next)) {
    return false;
  }
  made->file = file;
  made->count = 1 + (made->next ? made->next->count : 0);
  return true;
}

// So that an import of "a/v1/types.proto" does not look at every types.proto.
static pbw_status add_longer_endings(scanner* self) {
  enum { kMostSearched = 32 };
  const pbw_inventory* inventory = self->inventory;
  for (size_t i = 0; i < inventory->files.count; i++) {
    const pbw_inventory_file* file = inventory->files.items[i];
    const char* base = pbw_base_name(file->place.data);
    const pbw_namesake* all = pbw_table_find(&inventory->namesakes, pbw_bytes_of(base));
    for (const char* at = file->place.data; all->count > kMostSearched && at + 1 < base; at++) {
      if (*at == '/' && !add_namesake(self, file, at + 1)) return out_of_memory(self);
    }
  }
  return PBW_OK;
}

static pbw_inventory_file* add_file(scanner* self, const pbw_tree_file* from, pbw_found_file found,
                                    const char* place) {
  pbw_inventory* inventory = self->inventory;
  pbw_inventory_file* file = PBW_NEW(self->arena, pbw_inventory_file, 1);
  pbw_inventory_file** slot = file && place ? PBW_PUSH(self->arena, &inventory->files) : NULL;
  if (!slot) return NULL;
  *file = (pbw_inventory_file){.found = found, .place = pbw_bytes_of(place)};
  *slot = file;
  if (from->relative) {
    if (!found.is_descriptor) apply_configs(self, from->relative, file);
    if (pbw_is_excluded(self->options, from->relative)) file->role = PBW_ROLE_EXCLUDED;
    file->is_vendored = is_vendored(from->relative);
  } else {
    file->role = PBW_ROLE_OUTSIDE;
  }
  return add_namesake(self, file, pbw_base_name(place)) ? file : NULL;
}

static bool add_mention(scanner* self, pbw_table* table, const pbw_inventory_file* file,
                        pbw_bytes scope, pbw_bytes name) {
  if (scope.size) {
    name.data = pbw_arena_format(self->arena, "%s.%s", scope.data, name.data);
    if (name.data) name.size = strlen(name.data);
  }
  pbw_mention* mention = name.data ? PBW_NEW(self->arena, pbw_mention, 1) : NULL;
  if (mention) *mention = (pbw_mention){name, file, NULL};
  return mention && prepend(self, table, pbw_last_part(name), mention, (const void*)&mention->next);
}

// A file usually lies in the folders that its package names.
static void guess_name(pbw_inventory_file* file) {
  const char* base = pbw_base_name(file->place.data);
  pbw_bytes package = file->package;
  if (!package.size || (size_t)(base - file->place.data) < package.size + 2) return;
  const char* name = base - package.size - 1;
  for (size_t i = 0; i < package.size; i++) {
    if (name[i] != (package.data[i] == '.' ? '/' : package.data[i])) return;
  }
  if (name[-1] == '/') file->found.name = name;
}

// Whether an earlier file is its source, or is the same file as another kind of compiler stored it.
// Two of one kind that differ are both kept, so that their clash is reported.
static bool note_duplicate(scanner* self, pbw_inventory_file* file, const pbw_skim* skim) {
  const char* key = pbw_arena_format(
      self->arena, "%s %.*s %s", pbw_base_name(file->place.data), PBW_QUOTE(skim->package),
      skim->definitions.count ? skim->definitions.items[0].data : "");
  pbw_table_entry* entry =
      key ? pbw_table_insert(&self->originals, self->arena, pbw_bytes_of(key)) : NULL;
  if (!entry) return false;
  const pbw_inventory_file* first = entry->value;
  if (!first) entry->value = file;
  file->is_duplicate =
      first && file->found.is_descriptor &&
      (!first->found.is_descriptor || first->hash == file->hash ||
       pbw_is_generated_code(first->found.path) != pbw_is_generated_code(file->found.path));
  return true;
}

static pbw_status add_mentions(scanner* self, pbw_inventory_file* file, const pbw_skim* skim) {
  pbw_inventory* inventory = self->inventory;
  if (skim->is_out_of_memory ||
      (self->options->wants_descriptors && !note_duplicate(self, file, skim)))
    return out_of_memory(self);
  if (file->is_duplicate) return PBW_OK;
  file->package = skim->package;
  if (file->found.is_name_guessed) guess_name(file);
  bool ok = true;
  for (size_t i = 0; ok && i < skim->definitions.count; i++)
    ok =
        add_mention(self, &inventory->definitions, file, skim->package, skim->definitions.items[i]);
  for (size_t i = 0; ok && i < skim->extended.count; i++)
    ok = add_mention(self, &inventory->extensions, file, (pbw_bytes){0}, skim->extended.items[i]);
  return ok ? PBW_OK : out_of_memory(self);
}

// ---- Source ----

static bool is_worth_skimming(const pbw_inventory_options* options, pbw_bytes text) {
  for (size_t i = 0; options->is_quick && i < options->load->needed_count; i++) {
    if (pbw_may_define(text, pbw_last_part(pbw_bytes_of(options->load->needed[i])))) return true;
  }
  return !options->is_quick || pbw_may_extend(text);
}

static void note_content(const pbw_inventory_options* options, pbw_inventory_file* file,
                         pbw_bytes content) {
  file->hash = pbw_hash(content.data, content.size, 0);
  for (size_t i = 0; !options->is_quick && i < options->load->needed_count; i++) {
    const char* base = pbw_base_name(options->load->needed[i]);
    pbw_bytes word = pbw_last_part(pbw_bytes_of(base));
    file->has_needed_word |= pbw_has_ending(base, ".proto")
                                 ? strcmp(base, pbw_base_name(file->place.data)) == 0
                                 : memmem(content.data, content.size, word.data, word.size) != NULL;
  }
}

static pbw_status add_source(scanner* self, const pbw_tree_file* from) {
  pbw_found_file found = {.name = from->relative ? from->relative : from->place + 1,
                          .path = from->path,
                          .content = from->content,
                          .is_name_guessed = true};
  pbw_inventory_file* file = add_file(self, from, found, from->place);
  if (!file) return out_of_memory(self);
  if (file->role != PBW_ROLE_CHOSEN) return PBW_OK;
  pbw_bytes text;
  pbw_error* fault = NULL;
  pbw_status status = read_file(self, from, SIZE_MAX, &text, &fault);
  if (status != PBW_OK) file->role = PBW_ROLE_UNBUILT;
  if (status != PBW_OK || !is_worth_skimming(self->options, text))
    return settle(self, status, fault, false);
  pbw_skim skim = {.arena = self->arena};
  pbw_skim_source(&skim, text);
  note_content(self->options, file, text);
  return add_mentions(self, file, &skim);
}

// ---- Descriptors ----

static pbw_status add_set(scanner* self, const pbw_tree_file* from, pbw_bytes rest) {
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag != PBW_LENGTH_TAG(PBW_D_SET_FILE)) continue;
    pbw_bytes descriptor = pbw_record_payload(&record);
    pbw_bytes name = pbw_string_in(descriptor, PBW_D_NAME);
    if (!name.size || memchr(name.data, '\0', name.size)) continue;
    pbw_found_file found = {pbw_arena_copy(self->arena, name.data, name.size), from->path,
                            descriptor, .is_descriptor = true};
    // Beside what holds it, so that the nearest of several serves an import.
    const char* place =
        found.name ? pbw_arena_format(self->arena, "%s/%s", from->place, found.name) : NULL;
    pbw_inventory_file* file = add_file(self, from, found, place);
    if (!file) return out_of_memory(self);
    if (file->role != PBW_ROLE_CHOSEN) continue;
    pbw_skim skim = {.arena = self->arena};
    pbw_skim_descriptor(&skim, descriptor);
    note_content(self->options, file, descriptor);
    PBW_TRY(add_mentions(self, file, &skim));
  }
  return PBW_OK;
}

static pbw_status unpack(scanner* self, const pbw_tree_file* from, pbw_bytes* set,
                         pbw_error** error) {
  pbw_content content = {0};
  if (!from->content.data) {
    PBW_TRY(pbw_content_load(&content, from->path, true, NULL, self->arena->budget, error));
  }
  pbw_bytes bytes = from->content.data ? from->content : content.bytes;
  pbw_status status =
      pbw_unpack(&self->options->unpacker, from->path, bytes, self->arena, set, error);
  if (status == PBW_OK && set->data && set->data == content.bytes.data &&
      !(set->data = pbw_arena_copy(self->arena, set->data, set->size))) {
    status = pbw_fail_budget(error, self->arena->budget);
  }
  pbw_content_free(&content);
  pbw_bytes rest = status == PBW_OK ? *set : (pbw_bytes){0};
  for (pbw_record record; pbw_next_record(&rest, &record);) continue;
  if (!rest.size) return status;
  status = pbw_fail(error, PBW_ERROR_DATA, "the descriptor set is cut or corrupt");
  pbw_error_set_file(error, from->path);
  return status;
}

static pbw_status add_descriptors(scanner* self, const pbw_tree_file* from, bool is_named) {
  bool is_likely = is_named || pbw_is_generated_code(from->path);
  pbw_bytes bytes;
  // Most files are none of our business, and neither are their faults.
  pbw_error* fault = NULL;
  pbw_status status = is_likely ? PBW_END : read_file(self, from, PBW_HEAD_SIZE, &bytes, &fault);
  if (fault && !pbw_is_fault_of_file(fault)) return settle(self, status, fault, true);
  pbw_error_clear(&fault);
  if (status == PBW_OK) PBW_TRY(pbw_may_hold_descriptors(bytes, &is_likely, self->error));
  if (!is_likely) return PBW_OK;
  status = unpack(self, from, &bytes, &fault);
  if (status == PBW_OK && bytes.data)
    PBW_TRY(pbw_output_protect(self->options->load->output, from->path, self->error));
  if (status == PBW_OK) return add_set(self, from, bytes);
  if (status != PBW_ERROR_NOT_FOUND || is_named) return settle(self, status, fault, is_named);
  pbw_error_free(fault);
  return PBW_OK;
}

// ---- Trees ----

static pbw_status list(scanner* self, const char* path, pbw_tree* tree) {
  const pbw_inventory_options* options = self->options;
  if (pbw_is_git_revision(path)) {
    return pbw_tree_list_revision(tree, path, options->git_folder ? options->git_folder : ".",
                                  options->counterpart, self->error);
  }
  pbw_error* faults = NULL;
  pbw_status status =
      pbw_tree_list_folder(tree, path, options->skipped_folder, &faults, self->error);
  if (status == PBW_OK)
    return settle(self, faults ? pbw_error_status(faults) : PBW_OK, faults, false);
  pbw_error_free(faults);
  return status;
}

static pbw_status add_tree(scanner* self, const char* path) {
  const pbw_inventory_options* options = self->options;
  pbw_tree tree = {.arena = self->arena, .wants_all = options->wants_descriptors};
  PBW_TRY(list(self, path, &tree));
  self->inventory->has_more |= tree.has_more;
  self->configs = (pbw_table){0};
  enum { kConfigs, kSources, kOthers };
  for (int round = options->wants_source ? kConfigs : kOthers; round <= kOthers; round++) {
    for (size_t i = 0; i < tree.files.count; i++) {
      const pbw_tree_file* file = &tree.files.items[i];
      int kind = pbw_has_ending(file->path, ".proto")   ? kSources
                 : pbw_is_source_or_config(file->place) ? kConfigs
                                                        : kOthers;
      if (kind != round) continue;
      PBW_TRY(pbw_poll_ask(&options->load->poll, self->error));
      if (kind == kSources) PBW_TRY(add_source(self, file));
      if (kind == kOthers) PBW_TRY(add_descriptors(self, file, tree.is_one_file));
      if (kind != kConfigs) continue;
      pbw_error* fault = NULL;
      pbw_status status = add_config(self, file, &fault);
      PBW_TRY(settle(self, status, fault, !strchr(file->relative, '/')));
    }
  }
  return PBW_OK;
}

bool pbw_is_tree(const char* path) { return pbw_is_folder(path) || pbw_is_git_revision(path); }

pbw_status pbw_inventory_new(const pbw_paths* trees, const pbw_inventory_options* options,
                             pbw_inventory** result, pbw_error** error) {
  pbw_inventory* inventory = *result = calloc(1, sizeof *inventory);
  if (!inventory) return pbw_fail_memory(error);
  pbw_budget_init(&inventory->budget, options->unpacker.limits->max_memory);
  pbw_arena_init(&inventory->arena, &inventory->budget);
  scanner self = {inventory, &inventory->arena, options, .error = error};
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < trees->count; i++)
    status = add_tree(&self, trees->items[i]);
  if (status == PBW_OK) status = add_longer_endings(&self);
  pbw_budget_free(&inventory->budget, self.buffer, self.capacity);
  if (status == PBW_OK) return PBW_OK;
  pbw_inventory_free(inventory);
  *result = NULL;
  return status;
}

void pbw_inventory_free(pbw_inventory* self) {
  if (!self) return;
  pbw_error_free(self->faults);
  pbw_arena_free(&self->arena);
  free(self);
}
