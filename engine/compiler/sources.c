// Finds files: in descriptor sets, in memory, by the importer or the loader, on disk, or built in.
#include <errno.h>
#include <stdlib.h>

#include "engine/base/folder.h"
#include "engine/base/nearest.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/stages.h"
#include "engine/lex/chars.h"

static const pbw_bytes kNothing = {"", 0};

static pbw_bytes terminated(pbw_compiler* c, pbw_bytes text) {
  return pbw_ir_join(c, text, "", kNothing);
}

// `label` is what errors call it.
static pbw_ir_file* new_file(pbw_compiler* c, pbw_bytes name, const char* label, pbw_bytes text) {
  pbw_ir_file* file = PBW_IR_NEW(c, pbw_ir_file);
  file->node = (pbw_ir_node){.kind = PBW_IR_FILE, .name = terminated(c, name), .file = file};
  file->text = (pbw_text){.name = label ? label : file->node.name.data,
                          .data = text.size ? text.data : "",
                          .size = text.size};
  return file;
}

static pbw_ir_file* add_file(pbw_compiler* c, pbw_bytes name, const char* label, pbw_bytes text) {
  pbw_ir_file* file = new_file(c, name, label, text);
  pbw_ir_insert(c, &c->pool->files, &c->arena, file->node.name)->value = file;
  return file;
}

static pbw_ir_file* add_failed_file(pbw_compiler* c, pbw_bytes name) {
  pbw_ir_file* file = add_file(c, name, NULL, kNothing);
  file->state = PBW_IR_FAILED;
  return file;
}

static bool read_file(pbw_compiler* c, const char* path, pbw_bytes* bytes) {
  pbw_content* content = PBW_IR_PUSH(c, &c->arena, &c->contents);
  *content = (pbw_content){0};  // It is freed even if it is never loaded.
  pbw_status status = pbw_output_protect(c->options.output, path, c->error);
  if (status == PBW_OK)
    status = pbw_content_load(content, path, false, &c->options.poll, &c->budget, c->error);
  *bytes = content->bytes;
  return status == PBW_OK || pbw_ir_failed(c, status);
}

static void request(pbw_compiler* c, pbw_ir_file* file, bool is_optional) {
  file->is_optional = is_optional && (file->is_optional || !file->is_requested);
  file->is_requested = true;
  *PBW_IR_PUSH(c, &c->arena, &c->requested) = file;
}

// ---- Descriptor sets ----

static void fail_set(pbw_compiler* c, const char* label, size_t offset, const char* reason) {
  pbw_status status = pbw_fail(c->error, PBW_ERROR_DATA, "not a descriptor set: %s", reason);
  pbw_error_set_file(c->error, label);
  pbw_error_set_offset(c->error, offset);
  pbw_ir_failed(c, status);
}

// Of two files with one name, the first stays, as when sets that share imports are given together.
static void add_set(pbw_compiler* c, const char* label, pbw_bytes set, bool is_requested,
                    bool is_unpacked) {
  if (set.size > INT32_MAX) {
    fail_set(c, label, 0, "it is larger than 2 GiB");
    return;
  }
  size_t count = 0;
  pbw_bytes rest = set;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag != PBW_LENGTH_TAG(PBW_D_SET_FILE)) continue;
    pbw_bytes descriptor = pbw_record_payload(&record);
    pbw_bytes name = pbw_string_in(descriptor, PBW_D_NAME);
    if (!name.size || memchr(name.data, '\0', name.size)) {
      fail_set(c, label, (size_t)(descriptor.data - set.data), "a file in it has no valid name");
      return;
    }
    pbw_ir_file* file = pbw_table_find(&c->pool->files, name);
    if (!file) {
      file = add_file(c, name, label, set);
      file->descriptor = descriptor;
      file->is_on_disk = label != NULL;
      file->is_unpacked = is_unpacked;
      file->node.at = (uint32_t)(descriptor.data - set.data);
    } else if (is_unpacked && file->text.data == set.data &&
               !pbw_bytes_equal(file->descriptor, descriptor) &&
               !pbw_path_below(file->node.name.data, "google/protobuf")) {
      // Libraries often bring their own versions of protobuf's files, which is no news.
      pbw_error** warning = pbw_ir_new_warning(c);
      pbw_fail(warning, PBW_ERROR_SCHEMA, "it holds \"%.*s\" in two forms, and the first is read",
               PBW_QUOTE(name));
      pbw_error_set_file(warning, label);
    }
    if (is_requested) request(c, file, c->job->forgives_sets);
    count++;
  }
  if (rest.size) {
    pbw_wire_fault fault;
    pbw_diagnose_record(rest.data, rest.data + rest.size, &fault);
    fail_set(c, label, (size_t)(fault.at - set.data), fault.reason);
  } else if (!count && is_requested) {
    fail_set(c, label, 0, "it holds no file");
  }
}

static bool has_proto_extension(const char* path) {
  const char* dot = strrchr(path, '.');
  return dot && pbw_equals_folded(pbw_bytes_of(dot), ".proto");
}

// Whether the input is dealt with, and so is not to be taken for source.
static bool request_unless_source(pbw_compiler* c, const char* label, pbw_bytes content) {
  const pbw_loader_calls* loader = &c->job->loader;
  pbw_bytes set;
  pbw_status status = loader->unpack(loader->context, label, content, &set, c->error);
  if (status != PBW_OK) return !pbw_ir_failed(c, status);
  if (set.data) add_set(c, label, set, true, set.data != content.data);
  return set.data != NULL;
}

// ---- Paths ----

static pbw_bytes clean_path(pbw_compiler* c, pbw_bytes path) {
  return pbw_bytes_of(pbw_ir_check(c, pbw_clean_path(&c->arena, terminated(c, path).data)));
}

// Whether a name stays under the root that it is joined to, and has only one spelling.
static bool is_plain_name(pbw_bytes name) {
  if (memchr(name.data, '\\', name.size) || memchr(name.data, '\0', name.size)) return false;
  for (size_t from = 0, to; from <= name.size; from = to + 1) {
    for (to = from; to < name.size && name.data[to] != '/';) to++;
    pbw_bytes part = {name.data + from, to - from};
    if (!part.size || pbw_ir_is(part, ".") || pbw_ir_is(part, "..")) return false;
  }
  return true;
}

static pbw_bytes join_path(pbw_compiler* c, pbw_bytes folder, pbw_bytes rest) {
  bool needs_slash = folder.size && rest.size && folder.data[folder.size - 1] != '/';
  return pbw_ir_join(c, folder, needs_slash ? "/" : "", rest);
}

// Replaces the folder `from` at the start of a path by `to`. No data if the path is not under it.
static pbw_bytes move_path(pbw_compiler* c, pbw_bytes path, pbw_bytes from, pbw_bytes to) {
  if (path.size < from.size || memcmp(path.data, from.data, from.size) != 0) return (pbw_bytes){0};
  if (path.size == from.size) return to.size ? to : (pbw_bytes){0};
  size_t skipped = from.size;
  if (from.size && from.data[from.size - 1] != '/' && path.data[skipped++] != '/') {
    return (pbw_bytes){0};
  }
  pbw_bytes rest = {path.data + skipped, path.size - skipped};
  return is_plain_name(rest) ? join_path(c, to, rest) : (pbw_bytes){0};
}

static void add_root(pbw_compiler* c, pbw_bytes prefix, pbw_bytes folder) {
  folder = clean_path(c, folder);
  for (size_t i = 0; i < c->roots.count; i++) {
    const pbw_import_root* root = &c->roots.items[i];
    if (pbw_bytes_equal(root->prefix, prefix) && pbw_bytes_equal(root->folder, folder)) return;
  }
  *PBW_IR_PUSH(c, &c->arena, &c->roots) = (pbw_import_root){terminated(c, prefix), folder};
}

static void add_roots(pbw_compiler* c) {
  const pbw_compilation* job = c->job;
  for (size_t i = 0; i < c->options.include_count; i++) {
    const char* root = c->options.include[i];
    const char* equals = pbw_path_exists(root) ? NULL : strchr(root, '=');
    pbw_error** warning =
        job->is_load || pbw_path_exists(equals ? equals + 1 : root) ? NULL : pbw_ir_new_warning(c);
    pbw_fail(warning, PBW_ERROR_NOT_FOUND, "this import root does not exist");
    pbw_error_set_file(warning, root);
    add_root(c, (pbw_bytes){root, equals ? (size_t)(equals - root) : 0},
             pbw_bytes_of(equals ? equals + 1 : root));
  }
  if (c->options.include_count || job->has_fixed_roots) return;
  // protoc names its inputs from the working folder, and a descriptor set shows those names.
  if (!job->is_load) add_root(c, kNothing, kNothing);
  for (size_t i = 0; i < job->path_count; i++) {
    const char* path = job->paths[i];
    const char* slash = strrchr(path, '/');
    if (!slash || pbw_table_find(&c->memory_files, pbw_bytes_of(path))) continue;
    add_root(c, kNothing, (pbw_bytes){path, (size_t)(slash + 1 - path)});
  }
  add_root(c, kNothing, kNothing);
}

// 0 if the path names a file, else the errno value that says why not.
static int check_file(const char* path, pbw_file_info* info) {
  int failure = pbw_path_info(path, info);
  return info->is_folder ? EISDIR : failure;
}

// The first root's file of that name, or NULL.
static const char* locate(pbw_compiler* c, pbw_bytes name, pbw_file_info* info) {
  for (size_t i = 0; i < c->roots.count; i++) {
    pbw_bytes path = move_path(c, name, c->roots.items[i].prefix, c->roots.items[i].folder);
    if (path.data && check_file(path.data, info) == 0) return path.data;
  }
  return NULL;
}

static bool roots_overlap(const pbw_compiler* c) {
  return !c->options.include_count || c->job->roots_overlap;
}

// A folder may hold copies of one file, or be reached by an import root too. Returns the first file
// that had this text and base name, or else the new one.
static pbw_ir_file* first_copy_of(pbw_compiler* c, pbw_ir_file* file) {
  if (!c->job->loader.find_import) return file;
  pbw_table_entry* entry =
      pbw_ir_insert(c, &c->files_by_text, &c->arena, (pbw_bytes){file->text.data, file->text.size});
  if (!entry->value) entry->value = file;
  pbw_ir_file* first = entry->value;
  bool is_copy =
      strcmp(pbw_base_name(first->node.name.data), pbw_base_name(file->node.name.data)) == 0;
  return is_copy ? first : file;
}

// Enters an unnamed file in the pool: under `name` if that is free, and else under its path.
static void give_name(pbw_compiler* c, pbw_ir_file* file, pbw_bytes name) {
  if (!file->is_unnamed) return;
  file->is_unnamed = false;
  if (pbw_table_find(&c->pool->files, name)) name = pbw_bytes_of(file->text.name);
  while (pbw_table_find(&c->pool->files, name)) name = pbw_ir_join(c, name, ":", file->node.name);
  file->node.name = terminated(c, name);
  pbw_ir_insert(c, &c->pool->files, &c->arena, file->node.name)->value = file;
}

void pbw_settle_name(pbw_compiler* c, pbw_ir_file* file) { give_name(c, file, file->node.name); }

pbw_ir_file* pbw_add_found_file(pbw_compiler* c, const pbw_found_file* found) {
  pbw_ir_file* file = pbw_ir_find_pair(&c->found_files, (uintptr_t)found, 0);
  if (file) return file;
  pbw_bytes text = found->content;
  bool is_read = text.data || read_file(c, found->path, &text);
  file = new_file(c, pbw_bytes_of(found->name), found->path, text);
  file->found = found;
  file->is_unnamed = true;
  file->is_on_disk = !found->content.data;
  if ((file->is_unpacked = found->is_descriptor)) file->descriptor = text;
  if (!is_read) file->state = PBW_IR_FAILED;
  if (is_read) file = first_copy_of(c, file);
  pbw_ir_insert_pair(c, &c->found_files, &c->arena, (uintptr_t)found, 0)->value = file;
  return file;
}

// Where roots overlap, a file can be reached by two names. It keeps the first.
static pbw_ir_file* add_disk_file(pbw_compiler* c, pbw_bytes name, const char* path,
                                  const pbw_file_info* info, pbw_bytes text) {
  pbw_ir_file* file = pbw_ir_find_pair(&c->files_by_inode, info->device, info->inode);
  if (file) return file;
  if (!text.data && !read_file(c, path, &text)) return add_failed_file(c, name);
  file = new_file(c, name, path, text);
  file->is_on_disk = file->is_unnamed = true;
  file = first_copy_of(c, file);
  give_name(c, file, name);
  if (roots_overlap(c) || c->job->is_load) {
    pbw_ir_insert_pair(c, &c->files_by_inode, &c->arena, info->device, info->inode)->value = file;
  }
  return file;
}

// ---- By name ----

static pbw_ir_file* find_builtin_among(pbw_compiler* c, const pbw_memory_file* files, size_t count,
                                       pbw_bytes name) {
  for (size_t i = 0; i < count; i++) {
    if (!pbw_ir_is(name, files[i].name)) continue;
    pbw_ir_file* file = add_file(c, name, NULL, files[i].content);
    file->is_builtin = true;
    return file;
  }
  return NULL;
}

pbw_ir_file* pbw_find_builtin(pbw_compiler* c, pbw_bytes name) {
  return find_builtin_among(c, c->job->builtin, c->job->builtin_count, name);
}

static pbw_ir_file* ask_importer(pbw_compiler* c, pbw_bytes name) {
  const pbw_importer* importer = &c->options.importer;
  if (!importer->find) return NULL;
  pbw_bytes text = {0};
  const char* label = terminated(c, name).data;
  int failure = importer->find(importer->context, label, &text);
  if (failure == ENOENT) return NULL;
  if (!failure) return add_file(c, name, NULL, terminated(c, text));
  pbw_ir_failed(c, pbw_fail_errno(c->error, failure, "import", label));
  return add_failed_file(c, name);
}

// Where roots overlap, an input may be imported by a longer name than its folder gives it.
static pbw_ir_file* find_among_inputs(pbw_compiler* c, pbw_bytes name) {
  if (!roots_overlap(c) || c->job->wanted_count || !memchr(name.data, '/', name.size)) return NULL;
  for (size_t i = 0; i < c->requested.count; i++) {
    pbw_ir_file* file = c->requested.items[i];
    pbw_bytes path = pbw_bytes_of(file->text.name);
    if (file->state != PBW_IR_BUILDING && !file->descriptor.data && path.size > name.size &&
        path.data[path.size - name.size - 1] == '/' &&
        memcmp(path.data + path.size - name.size, name.data, name.size) == 0) {
      return file;
    }
  }
  return NULL;
}

static void warn_of_rival(pbw_compiler* c, const pbw_ir_node* import,
                          const pbw_import_search* search) {
  if (pbw_add_found_file(c, search->rival) == pbw_add_found_file(c, search->file)) return;
  if (c->job->refuses_doubt) {
    pbw_ir_fail(c, import, "\"%.*s\" could be %s or %s", PBW_QUOTE(import->name),
                search->file->path, search->rival->path);
    return;
  }
  pbw_error** warning = pbw_ir_new_warning(c);
  const pbw_text* text = import->file->descriptor.data ? NULL : &import->file->text;
  pbw_fail_at(warning, PBW_ERROR_SCHEMA, text, import->at,
              "\"%.*s\" is read from %s, but could as well be %s", PBW_QUOTE(import->name),
              search->file->path, search->rival->path);
}

// Among the files of the loader's folders. `known` is the file that already has the name, or NULL.
static pbw_ir_file* ask_loader(pbw_compiler* c, const pbw_ir_node* import, const char* located,
                               pbw_ir_file* known) {
  const pbw_loader_calls* loader = &c->job->loader;
  if (!import || !loader->find_import) return known;
  const pbw_ir_file* importer = import->file;
  bool is_guessed = importer->is_unnamed && importer->found->is_name_guessed;
  pbw_import_search search = {.name = import->name,
                              .importer = importer->found,
                              .importer_name = is_guessed ? kNothing : importer->node.name,
                              .importer_package = importer->package_name.name,
                              .located = located};
  loader->find_import(loader->context, &search);
  // Two trees in one folder may each have a file of their own under one name.
  if (!search.file || (known && !(known->found && search.is_importers_own))) return known;
  if (search.rival && !known) warn_of_rival(c, import, &search);
  pbw_ir_file* file = pbw_add_found_file(c, search.file);
  give_name(c, file, import->name);
  return file;
}

// `import` is NULL for a name that the job gives.
static pbw_ir_file* find_by_name(pbw_compiler* c, pbw_bytes name, const pbw_ir_node* import) {
  const pbw_compilation* job = c->job;
  bool is_from_folder = import && import->file->found;
  pbw_ir_file* file = pbw_table_find(&c->pool->files, name);
  if (file) return is_from_folder && file->found ? ask_loader(c, import, NULL, file) : file;
  const pbw_memory_file* given = pbw_table_find(&c->memory_files, name);
  if (given) return add_file(c, name, NULL, given->content);
  if (!is_plain_name(name)) return NULL;
  if ((file = ask_importer(c, name))) return file;
  pbw_file_info info;
  const char* path = locate(c, name, &info);
  // A root that the user gave comes before a folder's own files, unless revisions share it.
  bool is_final = path && !job->roots_overlap && (c->options.include_count || !is_from_folder);
  if (!is_final && (file = ask_loader(c, import, path, NULL))) return file;
  if (!path && ((file = find_among_inputs(c, name)) || (file = pbw_find_builtin(c, name))))
    return file;
  if (!path && import && job->is_load && !job->has_fixed_roots)
    path = pbw_find_above(c, import, &info);
  if (!path) return find_builtin_among(c, job->library, job->library_count, name);
  if (job->on_import.call)
    job->on_import.call(job->on_import.context, terminated(c, name).data, path);
  return add_disk_file(c, name, path, &info, (pbw_bytes){0});
}

static PBW_COLD void fail_import(pbw_compiler* c, const pbw_ir_node* import) {
  pbw_nearest* nearest = PBW_IR_NEW(c, pbw_nearest);
  pbw_nearest_init(nearest, import->name);
  for (size_t i = 0; i < c->job->builtin_count; i++)
    pbw_nearest_offer(nearest, pbw_bytes_of(c->job->builtin[i].name));
  for (size_t i = 0; i < c->job->library_count; i++)
    pbw_nearest_offer(nearest, pbw_bytes_of(c->job->library[i].name));
  const char* remark = pbw_nearest_suggestion(nearest);
  const char* clause = NULL;
  bool is_plain = is_plain_name(import->name);
  const char* root = is_plain && !c->is_terse ? pbw_find_root_nearby(c, import) : NULL;
  if (!is_plain) {
    remark = "; an import is a relative path without \".\", \"..\", \"//\" or backslashes";
  } else if (import->file->descriptor.data && !import->file->is_unpacked) {
    remark = "; make the descriptor set with its imports included";
    clause = ", or add the import's root with {}";
  } else if (root || !*remark || nearest->distance > 2) {
    remark = "";
    clause = "; add the folder that it is under with {}";
  }
  pbw_ir_fail(c, import, "cannot find the import \"%.*s\"%s", PBW_QUOTE(import->name), remark);
  if (!clause) return;
  c->status = pbw_advise(c->error, c->status, clause, "include", root);
  if (!c->job->is_load) return;
  c->status = pbw_advise(c->error, c->status, ", or read on without it with {}",
                         "allow_missing_imports", "true");
}

pbw_ir_file* pbw_find_import(pbw_compiler* c, const pbw_ir_import* import) {
  pbw_ir_file* file = find_by_name(c, import->node.name, &import->node);
  if (file) return file;
  if (!c->job->is_load || !c->options.allow_missing_imports || !is_plain_name(import->node.name)) {
    fail_import(c, &import->node);
    return add_failed_file(c, import->node.name);  // So that it is reported once.
  }
  file = *PBW_IR_PUSH(c, &c->arena, &c->missing) = add_file(c, import->node.name, NULL, kNothing);
  file->is_missing = true;
  return file;
}

// ---- What the job names ----

static void fail_input(pbw_compiler* c, const char* path, const char* reason, const char* other) {
  pbw_status status = pbw_fail(c->error, PBW_ERROR_NOT_FOUND, "%s%s", reason, other);
  pbw_error_set_file(c->error, path);
  pbw_ir_failed(c, status);
}

// The name that imports would use for a file on disk. No data if it is under no root.
static pbw_bytes name_for_path(pbw_compiler* c, pbw_bytes path) {
  for (size_t i = 0; i < c->roots.count; i++) {
    pbw_bytes name = move_path(c, path, c->roots.items[i].folder, c->roots.items[i].prefix);
    if (name.data) return name;
  }
  // One of the two may be relative, or lead through a link.
  char* real = pbw_ir_alloc(c, 2 * (size_t)PBW_MAX_PATH);
  char* real_root = real + PBW_MAX_PATH;
  if (pbw_real_path(path.data, real)) return (pbw_bytes){0};
  for (size_t i = 0; i < c->roots.count; i++) {
    const pbw_import_root* root = &c->roots.items[i];
    if (pbw_real_path(root->folder.size ? root->folder.data : ".", real_root)) continue;
    pbw_bytes name = move_path(c, pbw_bytes_of(real), pbw_bytes_of(real_root), root->prefix);
    if (name.data) return name;
  }
  return (pbw_bytes){0};
}

static void request_disk_file(pbw_compiler* c, const char* given, const pbw_file_info* info) {
  pbw_bytes text = {0};
  if (c->job->is_load && !has_proto_extension(given)) {
    if (!read_file(c, given, &text) || request_unless_source(c, given, text)) return;
  }
  pbw_bytes path = clean_path(c, pbw_bytes_of(given));
  pbw_bytes name = name_for_path(c, path);
  pbw_file_info other;
  const char* found = locate(c, name.data ? name : path, &other);
  bool is_shadowed = found && !pbw_is_same_file(&other, info);
  bool is_lenient = c->job->is_load || !c->options.include_count;
  if (!name.data && found) {
    request(c, find_by_name(c, path, NULL), false);
  } else if ((!name.data || is_shadowed) && !is_lenient) {
    fail_input(c, given,
               is_shadowed ? "an earlier import root hides it with " : "it is under no import root",
               is_shadowed ? found : "");
  } else {
    if (!name.data || is_shadowed) name = path;
    pbw_ir_file* file = pbw_table_find(&c->pool->files, name);
    request(c, file ? file : add_disk_file(c, name, given, info, text), false);
  }
}

static void request_standard_input(pbw_compiler* c) {
  static const char kLabel[] = "<stdin>";
  pbw_content* content = PBW_IR_PUSH(c, &c->arena, &c->contents);
  pbw_status status = pbw_content_load_fd(content, 0, kLabel, false, &c->budget, c->error);
  if (status != PBW_OK) {
    pbw_ir_failed(c, status);
  } else if (!request_unless_source(c, kLabel, content->bytes)) {
    request(c, add_file(c, pbw_bytes_of("stdin.proto"), kLabel, content->bytes), false);
  }
}

static void request_path(pbw_compiler* c, const char* path) {
  pbw_bytes name = pbw_bytes_of(path);
  const pbw_ir_file* known = pbw_table_find(&c->pool->files, name);
  pbw_file_info info;
  bool is_given = (known && known->descriptor.data) || pbw_table_find(&c->memory_files, name);
  if (!is_given && c->job->is_load && strcmp(path, "-") == 0) {
    request_standard_input(c);
    return;
  }
  int reason = is_given ? ENOENT : check_file(path, &info);
  if (!reason) {
    request_disk_file(c, path, &info);
    return;
  }
  pbw_ir_file* file = find_by_name(c, name, NULL);
  if (file) {
    request(c, file, false);
  } else {
    pbw_ir_failed(c, pbw_fail_errno(c->error, reason, "open", path));
  }
}

void pbw_find_requested(pbw_compiler* c) {
  const pbw_compilation* job = c->job;
  for (size_t i = c->options.source_count; i--;) {
    const pbw_memory_file* given = &c->options.sources[i];
    pbw_ir_insert(c, &c->memory_files, &c->arena, pbw_bytes_of(given->name))->value = (void*)given;
  }
  add_roots(c);
  for (size_t i = 0; i < job->flags.descriptor_set_in_count; i++) {
    const char* path = job->flags.descriptor_set_in[i];
    pbw_bytes set;
    if (read_file(c, path, &set)) add_set(c, path, set, false, false);
  }
  if (job->set) add_set(c, NULL, *job->set, true, false);
  if (job->spare_set) add_set(c, NULL, *job->spare_set, false, true);
  for (size_t i = 0; i < job->path_count; i++) request_path(c, job->paths[i]);
  for (size_t i = 0; i < job->wanted_count; i++)
    request(c, pbw_add_found_file(c, job->wanted[i].file), job->wanted[i].is_optional);
}
