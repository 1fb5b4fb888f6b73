#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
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

int pbw_open_to_read(const char* path, const pbw_poll* poll) {
  struct stat info;
  bool would_wait = poll->should_stop && stat(path, &info) == 0 && S_ISFIFO(info.st_mode);
  int fd = open(path, O_RDONLY | O_CLOEXEC | (would_wait ? O_NONBLOCK : 0));
  if (fd >= 0 && would_wait) fcntl(fd, F_SETFL, 0);
  return fd;
}

// Returns 0 once the file is ready, or has a fault for the read or write to report. Waiting here
// and not in those also notices a signal that came just before, or whose handler restarts calls.
static int wait_for(const pbw_file* file, short event) {
  enum { kMillisecondsBetweenQuestions = 100 };
  if (!file->poll.should_stop) return 0;
  struct pollfd wanted = {.fd = file->fd, .events = event};
  for (int timeout = 0;; timeout = kMillisecondsBetweenQuestions) {
    int ready = poll(&wanted, 1, timeout);
    if (ready > 0) return 0;
    if (ready < 0 && errno != EINTR) return errno;
    if (file->poll.should_stop(file->poll.context)) return ECANCELED;
  }
}

int pbw_file_read(void* file, char* data, size_t capacity, size_t* size) {
  pbw_file* self = file;
  if (!self->has_offset) {
    int failure = wait_for(self, POLLIN);
    return failure ? failure : pbw_fd_read(&self->fd, data, capacity, size);
  }
  ssize_t count;
  while ((count = pread(self->fd, data, capacity, (off_t)self->offset)) < 0) {
    if (errno != EINTR) return errno;
  }
  *size = (size_t)count;
  self->offset += *size;
  return 0;
}

int pbw_file_write(void* file, const char* data, size_t size) {
  pbw_file* self = file;
  int failure = 0;
  for (size_t done = 0, step; !failure && done < size; done += step) {
    step = PBW_MIN(size - done, (size_t)PIPE_BUF);  // What a ready pipe takes without waiting.
    failure = wait_for(self, POLLOUT);
    if (!failure) failure = pbw_fd_write(&self->fd, data + done, step);
  }
  return failure;
}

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
  int fd = file->fd;
  struct stat info;
  if (fstat(fd, &info) != 0) return pbw_fail_errno(error, errno, "read", name);
  size_t size = S_ISREG(info.st_mode) ? (size_t)info.st_size : kFirstReadSize;
  if (may_map && size >= kSmallestMapping && lseek(fd, 0, SEEK_CUR) == 0) {
    void* mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED) return pbw_fail_errno(error, errno, "map the file", name);
    content->bytes = (pbw_bytes){mapping, size};
    return PBW_OK;
  }
  return read_all(content, file, size, name, budget, error);
}

pbw_status pbw_content_load_fd(pbw_content* content, int fd, const char* name, bool may_map,
                               pbw_budget* budget, pbw_error** error) {
  return load(content, &(pbw_file){.fd = fd}, name, may_map, budget, error);
}

pbw_status pbw_content_load(pbw_content* content, const char* path, bool may_map,
                            const pbw_poll* poll, pbw_budget* budget, pbw_error** error) {
  *content = (pbw_content){0};
  pbw_file file = {.poll = poll ? *poll : (pbw_poll){0}};
  file.fd = pbw_open_to_read(path, &file.poll);
  if (file.fd < 0) return pbw_fail_errno(error, errno, "open", path);
  pbw_status status = load(content, &file, path, may_map, budget, error);
  close(file.fd);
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
