#include "engine/base/file.h"

#include "engine/base/limits.h"

#include "engine/os/memory.h"

// Below this, one read costs less than a mapping and its page faults.
enum { kSmallestMapping = 128 << 10, kFirstReadSize = 16 << 10 };

pbw_status pbw_fail_read(pbw_error** error, int failure, const char* name) {
  if (failure != ECANCELED) return pbw_fail_errno(error, failure, "read", name);
  pbw_status status = pbw_fail(error, PBW_ERROR_CANCELLED, "the wait for input was stopped");
  pbw_error_set_file(error, name);
  return status;
}

static pbw_status read_all(pbw_content* content, pbw_file* file, size_t expected_size,
                           const char* name, pbw_budget* budget, pbw_error** error) {
  char* data = NULL;
  size_t size = 0;
  size_t capacity = 0;
  pbw_status status = PBW_OK;
  for (size_t count = 1; count && status == PBW_OK; size += count) {
    count = 0;
    if (!pbw_budget_reserve(budget, &data, &capacity, PBW_MAX(size, expected_size) + 1, 1)) {
      status = pbw_fail_budget(error, budget);
      pbw_error_set_file(error, name);
    } else {
      int failure = pbw_file_read(file, data + size, capacity - size, &count);
      if (failure) status = pbw_fail_read(error, failure, name);
    }
  }
  *content = (pbw_content){{data, size}, capacity, budget};
  if (status != PBW_OK) pbw_content_free(content);
  return status;
}

static pbw_status load(pbw_content* content, pbw_file* file, const char* name, bool may_map,
                       pbw_budget* budget, pbw_error** error) {
  *content = (pbw_content){0};
  pbw_file_info info;
  int failure = pbw_fd_info(file->fd, &info);
  if (failure) return pbw_fail_errno(error, failure, "read", name);
  size_t size = info.is_regular ? info.size : kFirstReadSize;
  if (!may_map || size < kSmallestMapping || pbw_fd_position(file->fd) != 0)
    return read_all(content, file, size, name, budget, error);
  failure = pbw_map_file(file->fd, size, &content->bytes);
  return failure ? pbw_fail_errno(error, failure, "map the file", name) : PBW_OK;
}

pbw_status pbw_content_load_fd(pbw_content* content, int fd, const char* name, bool may_map,
                               pbw_budget* budget, pbw_error** error) {
  return load(content, &(pbw_file){.fd = fd}, name, may_map, budget, error);
}

pbw_status pbw_content_load(pbw_content* content, const char* path, bool may_map,
                            const pbw_poll* poll, pbw_budget* budget, pbw_error** error) {
  *content = (pbw_content){0};
  pbw_file file = {.poll = poll ? *poll : (pbw_poll){0}};
  int failure = pbw_open_to_read(path, &file.poll, &file.fd);
  if (failure) return pbw_fail_errno(error, failure, "open", path);
  pbw_status status = load(content, &file, path, may_map, budget, error);
  pbw_fd_close(file.fd);
  return status;
}

pbw_status pbw_buffer_read_file(pbw_buffer* buffer, const char* path, const pbw_limits* limits,
                                pbw_error** error) {
  pbw_limits own;
  PBW_TRY(pbw_limits_resolve(limits, &own, error));
  pbw_budget budget;
  pbw_budget_init(&budget, own.max_memory);
  pbw_content content;
  PBW_TRY(pbw_content_load(&content, path, false, &(pbw_poll){0}, &budget, error));
  int failure = pbw_buffer_write(buffer, content.bytes.data, content.bytes.size);
  pbw_content_free(&content);
  return failure ? pbw_fail_memory(error) : PBW_OK;
}

void pbw_content_free(pbw_content* content) {
  if (content->heap_capacity) {
    pbw_budget_free(content->budget, (char*)content->bytes.data, content->heap_capacity);
  } else if (content->bytes.data) {
    pbw_unmap_file(content->bytes);
  }
  *content = (pbw_content){0};
}
