// Finds files: in descriptor sets, in memory, by the importer, on disk, or built in.
#include <errno.h>
#include <stdlib.h>

#include "engine/base/nearest.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/stages.h"
#include "engine/lex/chars.h"

static const pbw_bytes kNothing = {"", 0};

static pbw_bytes terminated(pbw_compiler* c, pbw_bytes text) {
  return pbw_ir_join(c, text, "", kNothing);
}

// `label` is what errors call it.
static pbw_ir_file* add_file(pbw_compiler* c, pbw_bytes name, const char* label, pbw_bytes text) {
  pbw_ir_file* file = PBW_IR_NEW(c, pbw_ir_file);
  file->node = (pbw_ir_node){.kind = PBW_IR_FILE, .name = terminated(c, name), .file = file};
  file->text = (pbw_text){.name = label ? label : file->node.name.data,
                          .data = text.size ? text.data : "",
                          .size = text.size};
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

static void request(pbw_compiler* c, pbw_ir_file* file) {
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
static void add_set(pbw_compiler* c, const char* label, pbw_bytes set, bool is_requested) {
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
      file->node.at = (uint32_t)(descriptor.data - set.data);
    }
    if (is_requested) request(c, file);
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

// Every descriptor set that defines anything has a control character among its first tags.
static bool looks_binary(pbw_bytes content) {
  for (size_t i = 0; i < content.size; i++) {
    if ((uint8_t)content.data[i] < ' ' && !pbw_is_space(content.data[i])) return true;
  }
  return content.size == 0;
}

// ---- Paths ----

// Without empty parts and "." parts.
static pbw_bytes clean_path(pbw_compiler* c, pbw_bytes path) {
  char* clean = pbw_ir_alloc(c, path.size + 1);
  size_t size = 0;
  if (path.size && path.data[0] == '/') clean[size++] = '/';
  for (size_t from = 0, to; from < path.size; from = to + 1) {
    for (to = from; to < path.size && path.data[to] != '/';) to++;
    pbw_bytes part = {path.data + from, to - from};
    if (!part.size || pbw_ir_is(part, ".")) continue;
    if (size && clean[size - 1] != '/') clean[size++] = '/';
    memcpy(clean + size, part.data, part.size);
    size += part.size;
  }
  clean[size] = '\0';
  return (pbw_bytes){clean, size};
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
    add_root(c, (pbw_bytes){root, equals ? (size_t)(equals - root) : 0},
             pbw_bytes_of(equals ? equals + 1 : root));
  }
  if (c->options.include_count) return;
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

// Where roots overlap, a file can be reached by two names. It keeps the first.
static pbw_ir_file* add_disk_file(pbw_compiler* c, pbw_bytes name, const char* path,
                                  const pbw_file_info* info, pbw_bytes text) {
  pbw_ir_file* file = pbw_ir_find_pair(&c->files_by_inode, info->device, info->inode);
  if (file) return file;
  if (!text.data && !read_file(c, path, &text)) return add_failed_file(c, name);
  file = add_file(c, name, path, text);
  if (roots_overlap(c)) {
    pbw_ir_insert_pair(c, &c->files_by_inode, &c->arena, info->device, info->inode)->value = file;
  }
  return file;
}

// ---- By name ----

pbw_ir_file* pbw_find_builtin(pbw_compiler* c, pbw_bytes name) {
  for (size_t i = 0; i < c->job->builtin_count; i++) {
    if (!pbw_ir_is(name, c->job->builtin[i].name)) continue;
    pbw_ir_file* file = add_file(c, name, NULL, c->job->builtin[i].content);
    file->is_builtin = true;
    return file;
  }
  return NULL;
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
  if (!roots_overlap(c) || !memchr(name.data, '/', name.size)) return NULL;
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

static pbw_ir_file* find_by_name(pbw_compiler* c, pbw_bytes name) {
  pbw_ir_file* file = pbw_table_find(&c->pool->files, name);
  if (file) return file;
  const pbw_memory_file* given = pbw_table_find(&c->memory_files, name);
  if (given) return add_file(c, name, NULL, given->content);
  if (!is_plain_name(name)) return NULL;
  if ((file = ask_importer(c, name))) return file;
  pbw_file_info info;
  const char* path = locate(c, name, &info);
  if (path && c->job->on_import.call)
    c->job->on_import.call(c->job->on_import.context, terminated(c, name).data, path);
  if (path) return add_disk_file(c, name, path, &info, (pbw_bytes){0});
  return (file = find_among_inputs(c, name)) ? file : pbw_find_builtin(c, name);
}

static PBW_COLD void fail_import(pbw_compiler* c, const pbw_ir_node* import) {
  pbw_nearest* nearest = PBW_IR_NEW(c, pbw_nearest);
  pbw_nearest_init(nearest, import->name);
  for (size_t i = 0; i < c->job->builtin_count; i++) {
    pbw_nearest_offer(nearest, pbw_bytes_of(c->job->builtin[i].name));
  }
  const char* remark = pbw_nearest_suggestion(nearest);
  const char* clause = NULL;
  if (!is_plain_name(import->name)) {
    remark = "; an import is a relative path without \".\", \"..\", \"//\" or backslashes";
  } else if (import->file->descriptor.data) {
    remark = "; make the descriptor set with its imports included";
    clause = ", or add the import's root with {}";
  } else if (!*remark || nearest->distance > 2) {
    remark = "";
    clause = "; add the folder that it is under with {}";
  }
  pbw_ir_fail(c, import, "cannot find the import \"%.*s\"%s", PBW_QUOTE(import->name), remark);
  if (clause) c->status = pbw_advise(c->error, c->status, clause, "include", NULL);
}

pbw_ir_file* pbw_find_import(pbw_compiler* c, const pbw_ir_import* import) {
  pbw_ir_file* file = find_by_name(c, import->node.name);
  if (!file) fail_import(c, &import->node);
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
    if (!read_file(c, given, &text)) return;
    if (looks_binary(text)) {
      add_set(c, given, text, true);
      return;
    }
  }
  pbw_bytes path = clean_path(c, pbw_bytes_of(given));
  pbw_bytes name = name_for_path(c, path);
  pbw_file_info other;
  const char* found = locate(c, name.data ? name : path, &other);
  bool is_shadowed = found && !pbw_is_same_file(&other, info);
  bool is_lenient = c->job->is_load || !c->options.include_count;
  if (!name.data && found) {
    request(c, find_by_name(c, path));
  } else if ((!name.data || is_shadowed) && !is_lenient) {
    fail_input(c, given,
               is_shadowed ? "an earlier import root hides it with " : "it is under no import root",
               is_shadowed ? found : "");
  } else {
    if (!name.data || is_shadowed) name = path;
    pbw_ir_file* file = pbw_table_find(&c->pool->files, name);
    request(c, file ? file : add_disk_file(c, name, given, info, text));
  }
}

static void request_path(pbw_compiler* c, const char* path) {
  pbw_bytes name = pbw_bytes_of(path);
  const pbw_ir_file* known = pbw_table_find(&c->pool->files, name);
  pbw_file_info info;
  bool is_given = (known && known->descriptor.data) || pbw_table_find(&c->memory_files, name);
  int reason = is_given ? ENOENT : check_file(path, &info);
  if (!reason) {
    request_disk_file(c, path, &info);
    return;
  }
  pbw_ir_file* file = find_by_name(c, name);
  if (file) {
    request(c, file);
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
    if (read_file(c, path, &set)) add_set(c, path, set, false);
  }
  if (job->set) add_set(c, NULL, *job->set, true);
  for (size_t i = 0; i < job->path_count; i++) request_path(c, job->paths[i]);
}
