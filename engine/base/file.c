#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Below this, one read costs less than a mapping and its page faults.
enum { kSmallestMapping = 128 << 10, kFirstReadSize = 16 << 10 };

int pbw_fd_read(void* fd, char* data, size_t capacity, size_t* size) {
  ssize_t count;
  while ((count = read(*(int*)fd, data, capacity)) < 0) {
    if (errno != EINTR) return errno;
  }
  *size = (size_t)count;
  return 0;
}

int pbw_fd_write(void* fd, const char* data, size_t size) {
  while (size) {
    ssize_t count = write(*(int*)fd, data, size);
    if (count < 0 && errno != EINTR) return errno;
    if (count < 0) continue;
    data += count;
    size -= (size_t)count;
  }
  return 0;
}

static pbw_status read_all(pbw_content* content, int fd, size_t expected_size, const char* name,
                           pbw_budget* budget, pbw_error** error) {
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
      int failure = pbw_fd_read(&fd, data + size, capacity - size, &count);
      if (failure) status = pbw_fail_errno(error, failure, "read", name);
    }
  }
  *content = (pbw_content){{data, size}, capacity, budget};
  if (status != PBW_OK) pbw_content_free(content);
  return status;
}

pbw_status pbw_content_load_fd(pbw_content* content, int fd, const char* name, bool may_map,
                               pbw_budget* budget, pbw_error** error) {
  *content = (pbw_content){0};
  struct stat info;
  if (fstat(fd, &info) != 0) return pbw_fail_errno(error, errno, "read", name);
  size_t size = S_ISREG(info.st_mode) ? (size_t)info.st_size : kFirstReadSize;
  if (may_map && size >= kSmallestMapping && lseek(fd, 0, SEEK_CUR) == 0) {
    void* mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED) return pbw_fail_errno(error, errno, "map the file", name);
    content->bytes = (pbw_bytes){mapping, size};
    return PBW_OK;
  }
  return read_all(content, fd, size, name, budget, error);
}

pbw_status pbw_content_load(pbw_content* content, const char* path, bool may_map,
                            pbw_budget* budget, pbw_error** error) {
  *content = (pbw_content){0};
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return pbw_fail_errno(error, errno, "open", path);
  pbw_status status = pbw_content_load_fd(content, fd, path, may_map, budget, error);
  close(fd);
  return status;
}

void pbw_content_free(pbw_content* content) {
  if (content->heap_capacity) {
    pbw_budget_free(content->budget, (char*)content->bytes.data, content->heap_capacity);
  } else if (content->bytes.data) {
    munmap((char*)content->bytes.data, content->bytes.size);
  }
  *content = (pbw_content){0};
}
