#include "engine/os/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(PBW_MAX_PATH >= PATH_MAX, "realpath needs this much room");

// ---- Paths ----

static int describe(int result, const struct stat* found, pbw_file_info* info) {
  *info = (pbw_file_info){0};
  if (result != 0) return errno;
  *info = (pbw_file_info){
      .is_regular = S_ISREG(found->st_mode),
      .is_folder = S_ISDIR(found->st_mode),
      .size = (uint64_t)found->st_size,
      .device = found->st_dev,
      .inode = found->st_ino,
      .modified = (uint64_t)found->st_mtim.tv_sec * 1000000000 + (uint64_t)found->st_mtim.tv_nsec,
      .permissions = found->st_mode & 0777,
      .link_count = (uint32_t)found->st_nlink,
  };
  return 0;
}

int pbw_path_info(const char* path, pbw_file_info* info) {
  struct stat found;
  return describe(stat(path, &found), &found, info);
}

int pbw_fd_info(int fd, pbw_file_info* info) {
  struct stat found;
  return describe(fstat(fd, &found), &found, info);
}

bool pbw_path_exists(const char* path) { return access(path, F_OK) == 0; }

bool pbw_is_folder(const char* path) {
  pbw_file_info info;
  return pbw_path_info(path, &info) == 0 && info.is_folder;
}

int pbw_working_folder(char path[PBW_MAX_PATH]) { return getcwd(path, PBW_MAX_PATH) ? 0 : errno; }

int pbw_real_path(const char* path, char real[PBW_MAX_PATH]) {
  return realpath(path, real) ? 0 : errno;
}

bool pbw_glob_matches(const char* pattern, const char* name) { return !fnmatch(pattern, name, 0); }

static int compare_names(const FTSENT** a, const FTSENT** b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

int pbw_walk_folder(const char* folder, int (*visit)(void* context, const char* path, int failure),
                    void* context) {
  FTS* walk = fts_open((char*[]){(char*)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                       compare_names);
  if (!walk) return visit(context, folder, errno);
  int result = 0;
  for (FTSENT* entry; !result && (errno = 0, entry = fts_read(walk)) != NULL;) {
    int kind = entry->fts_info;
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
      fts_set(walk, entry, FTS_SKIP);
    } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
      result = visit(context, entry->fts_path, entry->fts_errno);
    } else if (entry->fts_level > 0 && (kind == FTS_F || kind == FTS_SL)) {
      const char* name = entry->fts_path + strlen(folder);
      result = visit(context, name + (*name == '/'), 0);
    }
  }
  if (!result && errno) result = visit(context, folder, errno);
  fts_close(walk);
  return result;
}

// ---- Descriptors ----

enum { kAtOnce = O_RDONLY | O_NONBLOCK | O_NOCTTY };

static int open_in(int folder, const char* path, int flags, int* fd) {
  return (*fd = openat(folder, path, flags | O_CLOEXEC)) < 0 ? errno : 0;
}

int pbw_open_to_read(const char* path, const pbw_poll* poll, int* fd) {
  struct stat info;
  bool would_wait = poll->should_stop && stat(path, &info) == 0 && S_ISFIFO(info.st_mode);
  int failure = open_in(AT_FDCWD, path, O_RDONLY | (would_wait ? O_NONBLOCK : 0), fd);
  if (!failure && would_wait) fcntl(*fd, F_SETFL, 0);
  return failure;
}

int pbw_open_at_once(const char* path, int* fd) { return open_in(AT_FDCWD, path, kAtOnce, fd); }

int pbw_open_without_links(const char* folder, char* relative, int* fd) {
  int failure = open_in(AT_FDCWD, folder, O_PATH | O_DIRECTORY, fd);
  for (char* name; !failure && (name = strsep(&relative, "/")) != NULL;) {
    int parent = *fd;
    failure = open_in(parent, name, (relative ? O_PATH | O_DIRECTORY : kAtOnce) | O_NOFOLLOW, fd);
    close(parent);
  }
  return failure;
}

int pbw_open_scratch(int* fd) {
  const char* folder = secure_getenv("TMPDIR");
  char path[PBW_MAX_PATH];
  snprintf(path, sizeof path, "%s/pbwalk-XXXXXX", folder && *folder ? folder : "/tmp");
  if ((*fd = mkostemp(path, O_CLOEXEC)) < 0) return errno;
  unlink(path);
  return 0;
}

void pbw_fd_rewind(int fd) { lseek(fd, 0, SEEK_SET); }

void pbw_fd_close(int fd) {
  if (fd >= 0) close(fd);
}

bool pbw_fd_is_terminal(int fd) { return isatty(fd); }

int64_t pbw_fd_position(int fd) { return lseek(fd, 0, SEEK_CUR); }

int pbw_fd_read_at(int fd, uint64_t offset, char* data, size_t capacity, size_t* size) {
  *size = 0;
  for (ssize_t count = 1; count && *size < capacity; *size += (size_t)count) {
    count = TEMP_FAILURE_RETRY(pread(fd, data + *size, capacity - *size, (off_t)(offset + *size)));
    if (count < 0) return errno;
  }
  return 0;
}

int pbw_fd_write(void* fd, const char* data, size_t size) {
  for (ssize_t count; size; data += count, size -= (size_t)count) {
    if ((count = TEMP_FAILURE_RETRY(write(*(int*)fd, data, size))) < 0) return errno;
  }
  return 0;
}

// Returns 0 once the file is ready, or has a fault for the read or write to report. Waiting here
// and not in those also notices a signal that came just before, or whose handler restarts calls.
static int wait_for(const pbw_file* file, short event) {
  enum { kMillisecondsBetweenQuestions = 100 };
  if (!file->poll.should_stop || file->has_offset) return 0;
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
  int failure = wait_for(self, POLLIN);
  if (failure) return failure;
  ssize_t count =
      TEMP_FAILURE_RETRY(self->has_offset ? pread(self->fd, data, capacity, (off_t)self->offset)
                                          : read(self->fd, data, capacity));
  if (count < 0) return errno;
  *size = (size_t)count;
  self->offset += *size;
  return 0;
}

int pbw_file_write(void* file, const char* data, size_t size) {
  pbw_file* self = file;
  int failure = 0;
  for (size_t done = 0, step; !failure && done < size; done += step) {
    step = size - done < PIPE_BUF ? size - done : PIPE_BUF;  // A ready pipe takes that at once.
    failure = wait_for(self, POLLOUT);
    if (!failure) failure = pbw_fd_write(&self->fd, data + done, step);
  }
  return failure;
}
