#include "engine/tensor/external.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// ---- What the tensor says ----

static pbw_status read_entries(pbw_reader* reader, const pbw_view* tensor,
                               const pbw_external_layout* layout, pbw_view* parts) {
  pbw_view list;
  PBW_TRY(pbw_layout_get(reader, tensor, layout->entries, &list));
  if (list.kind == PBW_KIND_MAP) {
    for (size_t part = 0; part < PBW_EXTERNAL_PARTS; part++) {
      pbw_view key = {.kind = PBW_KIND_STRING,
                      .data = layout->keys[part].data,
                      .size = layout->keys[part].size};
      if (key.size) PBW_TRY(pbw_view_lookup(reader, &list, &key, &parts[part]));
    }
    return PBW_OK;
  }
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &list);
  pbw_view entry;
  pbw_status status;
  while ((status = pbw_cursor_next(reader, &cursor, &entry)) == PBW_OK) {
    pbw_view key;
    PBW_TRY(pbw_layout_get(reader, &entry, &entry.type->fields[0], &key));
    for (size_t part = 0; key.kind && key.size && part < PBW_EXTERNAL_PARTS; part++) {
      if (!pbw_bytes_equal(pbw_view_bytes(&key), layout->keys[part])) continue;
      PBW_TRY(pbw_layout_get(reader, &entry, &entry.type->fields[1], &parts[part]));
    }
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status read_count(pbw_reader* reader, const pbw_view* tensor, const pbw_view* value,
                             const char* what, uint64_t* count) {
  *count = 0;
  if (value->kind == PBW_KIND_NULL) return PBW_OK;
  if (value->kind == PBW_KIND_INT || value->kind == PBW_KIND_UINT) {
    *count = value->unsigned_integer;
    if (value->integer >= 0) return PBW_OK;
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "the %s of the external data is out of range", what);
  }
  bool is_count = value->size > 0 && value->size <= 18;
  for (size_t i = 0; is_count && i < value->size; i++) {
    unsigned digit = (unsigned)(value->data[i] - '0');
    is_count = digit < 10;
    *count = *count * 10 + digit;
  }
  if (is_count) return PBW_OK;
  return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                            "the %s of the external data, \"%.*s\", is not a number of bytes", what,
                            PBW_QUOTE(pbw_view_bytes(value)));
}

pbw_status pbw_external_describe(pbw_reader* reader, const pbw_view* tensor,
                                 pbw_external* external) {
  *external = (pbw_external){0};
  const pbw_external_layout* layout = pbw_tensor_layout_of(tensor->type)->external;
  if (!layout) return PBW_OK;
  if (layout->flag) {
    pbw_view flag;
    PBW_TRY(pbw_layout_get(reader, tensor, layout->flag, &flag));
    if (!flag.kind) pbw_view_default(reader, layout->flag, &flag);
    if (flag.integer != layout->flag_number) return PBW_OK;
  }

  pbw_view parts[PBW_EXTERNAL_PARTS];
  for (size_t part = 0; part < PBW_EXTERNAL_PARTS; part++) {
    PBW_TRY(pbw_layout_get(reader, tensor, layout->fields[part], &parts[part]));
  }
  if (layout->entries) PBW_TRY(read_entries(reader, tensor, layout, parts));
  const pbw_view* location = &parts[PBW_EXTERNAL_LOCATION];
  if (!location->kind || !location->size) {
    if (!layout->flag) return PBW_OK;
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "the tensor's data is external, but has no location");
  }
  external->location = pbw_view_bytes(location);
  PBW_TRY(read_count(reader, tensor, &parts[PBW_EXTERNAL_OFFSET], "offset", &external->offset));
  return read_count(reader, tensor, &parts[PBW_EXTERNAL_LENGTH], "length", &external->length);
}

// ---- Finding the file ----

// Beside the values of errno.
enum { LEAVES_BY_PATH = -1, LEAVES_BY_LINK = -2, NOT_A_FILE = -3 };

// Decided from the spelling alone, so that the answer tells nothing of what is outside.
static bool climbs_out(pbw_bytes location) {
  if (location.data[0] == '/') return true;
  size_t depth = 0;
  for (size_t start = 0; start < location.size;) {
    const char* slash = memchr(location.data + start, '/', location.size - start);
    pbw_bytes name = {location.data + start,
                      (slash ? (size_t)(slash - location.data) : location.size) - start};
    if (pbw_bytes_equal(name, pbw_bytes_of(".."))) {
      if (depth-- == 0) return true;
    } else if (name.size && !pbw_bytes_equal(name, pbw_bytes_of("."))) {
      depth++;
    }
    start += name.size + 1;
  }
  return false;
}

// Opens a path that has no links, and fails if one has appeared since it was resolved.
static int open_without_links(const char* folder, char* relative, int* fd) {
  int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (parent < 0) return errno;
  for (char* name = relative;;) {
    char* slash = strchr(name, '/');
    if (slash) *slash = '\0';
    // O_NONBLOCK, or opening a named pipe would wait for a writer.
    int flags = slash ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
    *fd = openat(parent, name, flags | O_NOFOLLOW | O_CLOEXEC);
    int failure = *fd < 0 ? errno : 0;
    close(parent);
    if (failure || !slash) return failure;
    parent = *fd;
    name = slash + 1;
  }
}

// Returns 0, an errno value or one of the reasons above.
static PBW_NOINLINE int open_beside(const char* model_path, pbw_bytes location, int* fd,
                                    uint64_t* size) {
  if (memchr(location.data, '\0', location.size)) return EINVAL;
  if (climbs_out(location)) return LEAVES_BY_PATH;
  const char* slash = strrchr(model_path, '/');
  size_t prefix = slash ? (size_t)(slash - model_path) + 1 : 0;
  char path[PATH_MAX];
  char folder[PATH_MAX];
  char file[PATH_MAX];
  if (prefix + location.size >= sizeof path) return ENAMETOOLONG;
  memcpy(path, model_path, prefix);
  memcpy(path + prefix, ".", 2);
  if (!realpath(path, folder)) return errno;
  memcpy(path + prefix, location.data, location.size);
  path[prefix + location.size] = '\0';
  if (!realpath(path, file)) return errno;

  if (strcmp(file, folder) == 0) return NOT_A_FILE;
  size_t shared = folder[1] ? strlen(folder) : 0;
  if (strncmp(file, folder, shared) != 0 || file[shared] != '/') return LEAVES_BY_LINK;
  int failure = open_without_links(folder, file + shared + 1, fd);
  if (failure) return failure;
  struct stat facts;
  if (fstat(*fd, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    close(*fd);
    return NOT_A_FILE;
  }
  *size = (uint64_t)facts.st_size;
  return 0;
}

static PBW_COLD pbw_status fail_file(pbw_reader* reader, const pbw_view* tensor, pbw_bytes location,
                                     int failure) {
  if (failure == ENOMEM) return pbw_fail_memory(reader->error);
  char text[128];
  const char* reason = failure == LEAVES_BY_PATH   ? "its path leaves the model's folder"
                       : failure == LEAVES_BY_LINK ? "a link leads it out of the model's folder"
                       : failure == NOT_A_FILE     ? "it is not a regular file"
                       : failure == ENOENT         ? "the model's folder has no such file"
                                                   : strerror_r(failure, text, sizeof text);
  return pbw_reader_fail_in(reader, failure < 0 ? PBW_ERROR_DATA : PBW_ERROR_IO, tensor,
                            "cannot read external data \"%.*s\": %s", PBW_QUOTE(location), reason);
}

pbw_status pbw_external_open(pbw_reader* reader, const pbw_view* tensor, const char* model_path,
                             pbw_external* external, int* fd) {
  if (!model_path) {
    return pbw_reader_fail_in(reader, PBW_ERROR_IO, tensor,
                              "cannot read external data \"%.*s\": the model was not read from a "
                              "file, so it has no folder",
                              PBW_QUOTE(external->location));
  }
  uint64_t size = 0;
  int opened = -1;
  int failure = open_beside(model_path, external->location, &opened, &size);
  if (failure) return fail_file(reader, tensor, external->location, failure);
  if (external->offset + external->length > size) {
    close(opened);
    return pbw_reader_fail_in(
        reader, PBW_ERROR_DATA, tensor,
        "external data \"%.*s\" has %" PRIu64 " bytes, but the tensor needs it to have %" PRIu64,
        PBW_QUOTE(external->location), size, external->offset + external->length);
  }
  if (!external->length) external->length = size - external->offset;
  *fd = opened;
  return PBW_OK;
}

pbw_status pbw_external_read(pbw_reader* reader, const pbw_view* tensor, pbw_bytes location, int fd,
                             uint64_t offset, char* data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));
    if (got < 0 && errno != EINTR) return fail_file(reader, tensor, location, errno);
    if (got == 0) {
      return pbw_reader_fail_in(reader, PBW_ERROR_IO, tensor,
                                "external data \"%.*s\" was cut short while it was being read",
                                PBW_QUOTE(location));
    }
    if (got > 0) done += (size_t)got;
  }
  return PBW_OK;
}

// ---- Looking through a message ----

typedef struct checker {
  pbw_reader* reader;
  const char*
      path;  // Where the files should be. If NULL, the first one ends the walk with PBW_END.
  const pbw_warnings* warnings;
  pbw_arena arena;
  bool* leads;  // By type index: whether a message of the type can hold external data.
  pbw_table seen;
} checker;

static bool has_external_layout(const pbw_type* type) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(type);
  return layout && layout->external;
}

static void find_leads(const pbw_schema* schema, bool* leads) {
  bool grew = false;
  for (size_t i = 0; i < schema->type_count; i++)
    grew |= leads[i] = has_external_layout(&schema->types[i]);
  while (grew) {
    grew = false;
    for (size_t i = 0; i < schema->type_count; i++) {
      const pbw_type* type = &schema->types[i];
      for (size_t j = 0; !leads[i] && j < type->field_count; j++) {
        const pbw_type* inner = type->fields[j].message;
        if (inner && leads[inner->index]) grew = leads[i] = true;
      }
    }
  }
}

static PBW_NOINLINE pbw_status check_tensor(checker* self, const pbw_view* tensor) {
  pbw_reader* reader = self->reader;
  // A tensor that names no usable file has none that could be left behind.
  pbw_external external;
  pbw_error** error = reader->error;
  reader->error = NULL;
  pbw_status status = pbw_external_describe(reader, tensor, &external);
  reader->error = error;
  if (status != PBW_OK && status != PBW_ERROR_DATA) return pbw_reader_fail_memory(reader);
  if (!external.location.data) return PBW_OK;
  if (!self->path) return PBW_END;
  if (climbs_out(external.location)) return PBW_OK;  // It is refused in any folder.

  pbw_table_entry* entry = pbw_table_insert(&self->seen, &self->arena, external.location);
  if (!entry) return pbw_reader_fail_memory(reader);
  if (entry->value) return PBW_OK;
  entry->value = self;
  int fd = -1;
  uint64_t size;
  if (open_beside(self->path, external.location, &fd, &size) == 0) {
    close(fd);
    return PBW_OK;
  }
  pbw_error* warning = NULL;
  status = pbw_fail(
      &warning, PBW_ERROR_NOT_FOUND,
      "its tensors keep their data in \"%.*s\", which is not in its folder; copy that file there",
      PBW_QUOTE(external.location));
  pbw_error_set_file(&warning, self->path);
  if (status == PBW_ERROR_NOT_FOUND) self->warnings->report(self->warnings->context, warning);
  pbw_error_free(warning);
  return status == PBW_ERROR_NOT_FOUND ? PBW_OK : pbw_fail_memory(error);
}

static pbw_status check_value(checker* self, const pbw_view* value, uint64_t depth) {
  pbw_reader* reader = self->reader;
  pbw_view inner;
  if (value->kind == PBW_KIND_MESSAGE) {
    if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, value);
    if (has_external_layout(value->type)) PBW_TRY(check_tensor(self, value));
    for (size_t i = 0; i < value->type->field_count; i++) {
      const pbw_field* field = &value->type->fields[i];
      if (!field->message || !self->leads[field->message->index]) continue;
      PBW_TRY(pbw_view_get(reader, value, field, &inner));
      PBW_TRY(check_value(self, &inner, depth + 1));
    }
  } else if (value->kind == PBW_KIND_LIST) {
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, value);
    pbw_status status;
    while ((status = pbw_cursor_next(reader, &cursor, &inner)) == PBW_OK) {
      PBW_TRY(check_value(self, &inner, depth));
    }
    if (status != PBW_END) return status;
  } else if (value->kind == PBW_KIND_MAP) {
    pbw_mark mark = pbw_arena_mark(&reader->scratch);
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(reader, &reader->scratch, value, &entries));
    for (size_t i = 0; i < entries.count; i++)
      PBW_TRY(check_value(self, &entries.items[i].value, depth));
    pbw_arena_release(&reader->scratch, mark);
  }
  return PBW_OK;
}

static pbw_status check_root(checker* self, const pbw_view* message) {
  pbw_reader* reader = self->reader;
  const pbw_schema* schema = message->type->schema;
  pbw_arena_init(&self->arena, reader->scratch.budget);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  self->leads = PBW_NEW(&reader->scratch, bool, schema->type_count);
  if (!self->leads) return pbw_reader_fail_memory(reader);
  find_leads(schema, self->leads);
  pbw_status status = check_value(self, message, 0);
  pbw_arena_release(&reader->scratch, mark);
  pbw_arena_free(&self->arena);
  return status;
}

pbw_status pbw_tensor_check_external(pbw_reader* reader, const pbw_view* message, const char* path,
                                     const pbw_warnings* warnings) {
  if (!path || !warnings || !warnings->report) return PBW_OK;
  return check_root(&(checker){.reader = reader, .path = path, .warnings = warnings}, message);
}

pbw_status pbw_tensor_has_external(pbw_reader* reader, const pbw_view* message, bool* has) {
  pbw_status status = check_root(&(checker){.reader = reader}, message);
  *has = status == PBW_END;
  return *has ? PBW_OK : status;
}
