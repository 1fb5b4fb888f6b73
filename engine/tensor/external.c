#include "engine/tensor/external.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/folder.h"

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
  if (parts[PBW_EXTERNAL_CHECKSUM].kind)
    external->checksum = pbw_view_bytes(&parts[PBW_EXTERNAL_CHECKSUM]);
  external->has_length = parts[PBW_EXTERNAL_LENGTH].kind;
  PBW_TRY(read_count(reader, tensor, &parts[PBW_EXTERNAL_OFFSET], "offset", &external->offset));
  return read_count(reader, tensor, &parts[PBW_EXTERNAL_LENGTH], "length", &external->length);
}

// ---- Finding the file ----

// Beside the values of errno.
enum { LEAVES_BY_PATH = -1, LEAVES_BY_LINK = -2, NOT_A_FILE = -3, LFS_POINTER = -4 };

bool pbw_location_climbs_out(pbw_bytes location) {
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

PBW_NOINLINE int pbw_open_beside(const char* model_path, const char* data_root, pbw_bytes location,
                                 int* fd, pbw_file_info* info) {
  if (memchr(location.data, '\0', location.size)) return EINVAL;
  if (pbw_location_climbs_out(location)) return LEAVES_BY_PATH;
  const char* slash = strrchr(model_path, '/');
  size_t prefix = slash ? (size_t)(slash - model_path) + 1 : 0;
  char path[PBW_MAX_PATH];
  char folder[PBW_MAX_PATH];
  char file[PBW_MAX_PATH];
  if (prefix + location.size >= sizeof path) return ENAMETOOLONG;
  memcpy(path, model_path, prefix);
  memcpy(path + prefix, ".", 2);
  int failure = pbw_real_path(path, folder);
  if (failure) return failure;
  memcpy(path + prefix, location.data, location.size);
  path[prefix + location.size] = '\0';
  if ((failure = pbw_real_path(path, file))) return failure;

  const char* root = data_root && !pbw_path_below(file, folder) ? data_root : folder;
  const char* below = pbw_path_below(file, root);
  if (!below) return LEAVES_BY_LINK;
  if (!*below) return NOT_A_FILE;
  // A link may have appeared since the path was resolved.
  if ((failure = pbw_open_without_links(root, (char*)below, fd))) return failure;
  if (pbw_fd_info(*fd, info) == 0 && info->is_regular) return 0;
  pbw_fd_close(*fd);
  return NOT_A_FILE;
}

bool pbw_link_leads_out(const char* model_path, const char* data_root, pbw_bytes location) {
  int fd;
  pbw_file_info info;
  int failure = pbw_open_beside(model_path, data_root, location, &fd, &info);
  if (!failure) pbw_fd_close(fd);
  return failure == LEAVES_BY_LINK;
}

static bool is_lfs_pointer(int fd, uint64_t size) {
  enum { kLargestPointer = 1024 };
  static const char kMark[] = "version https://git-lfs";
  char start[sizeof kMark - 1];
  size_t got;
  return size <= kLargestPointer && pbw_fd_read_at(fd, 0, start, sizeof start, &got) == 0 &&
         got == sizeof start && memcmp(start, kMark, sizeof start) == 0;
}

static PBW_COLD pbw_status fail_file(pbw_reader* reader, const pbw_view* tensor, pbw_bytes location,
                                     int failure) {
  if (failure == ENOMEM) return pbw_fail_memory(reader->error);
  char text[128];
  const char* reason =
      failure == LEAVES_BY_PATH   ? "its path leaves the model's folder"
      : failure == LEAVES_BY_LINK ? "a link leads it out of the model's folder"
      : failure == NOT_A_FILE     ? "it is not a regular file"
      : failure == LFS_POINTER
          ? "it is a Git LFS pointer, not the file itself; fetch that with \"git lfs pull\""
      : failure == ENOENT ? "the model's folder has no such file"
                          : pbw_errno_text(failure, text, sizeof text);
  pbw_status status =
      pbw_reader_fail_in(reader, failure < 0 ? PBW_ERROR_DATA : PBW_ERROR_IO, tensor,
                         "cannot read external data \"%.*s\": %s", PBW_QUOTE(location), reason);
  if (failure != LEAVES_BY_LINK) return status;
  return pbw_advise(reader->error, status, "; {} names a folder that links may lead into",
                    "data_root", NULL);
}

pbw_status pbw_external_open(pbw_reader* reader, const pbw_view* tensor, const char* model_path,
                             pbw_external* external, int* fd) {
  if (!model_path) {
    return pbw_reader_fail_in(reader, PBW_ERROR_IO, tensor,
                              "cannot read external data \"%.*s\": the model was not read from a "
                              "file, so it has no folder",
                              PBW_QUOTE(external->location));
  }
  pbw_file_info info = {0};
  int opened = -1;
  int failure = pbw_open_beside(model_path, reader->data_root, external->location, &opened, &info);
  uint64_t size = info.size;
  if (!failure && is_lfs_pointer(opened, size)) {
    pbw_fd_close(opened);
    failure = LFS_POINTER;
  }
  if (failure) return fail_file(reader, tensor, external->location, failure);
  if (external->offset + external->length > size) {
    pbw_fd_close(opened);
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "external data \"%.*s\" has %" PRIu64
                              " byte%s, but the tensor needs it to have %" PRIu64,
                              PBW_QUOTE(external->location), size, size == 1 ? "" : "s",
                              external->offset + external->length);
  }
  if (!external->length) external->length = size - external->offset;
  *fd = opened;
  return PBW_OK;
}

pbw_status pbw_external_read(pbw_reader* reader, const pbw_view* tensor, pbw_bytes location, int fd,
                             uint64_t offset, char* data, size_t size) {
  size_t got;
  int failure = pbw_fd_read_at(fd, offset, data, size, &got);
  if (failure) return fail_file(reader, tensor, location, failure);
  if (got == size) return PBW_OK;
  return pbw_reader_fail_in(reader, PBW_ERROR_IO, tensor,
                            "external data \"%.*s\" was cut short while it was being read",
                            PBW_QUOTE(location));
}
