#include "engine/os/replace.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { kNameAttempts = 1000, kMostLinks = 40 };

// ---- Where it goes ----

static void set_folder(pbw_replacement* self) {
  const char* slash = strrchr(self->path, '/');
  snprintf(self->folder, sizeof self->folder, "%.*s", slash ? (int)(slash - self->path + 1) : 2,
           slash ? self->path : "./");
}

// The descriptor that the path names, or -1.
static int named_descriptor(const char* path) {
  static const char* const kFolders[] = {"/dev/fd/", "/proc/self/fd/"};
  if (strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
  if (strcmp(path, "/dev/stderr") == 0) return STDERR_FILENO;
  for (size_t i = 0; i < sizeof kFolders / sizeof *kFolders; i++) {
    size_t size = strlen(kFolders[i]);
    if (strncmp(path, kFolders[i], size) != 0) continue;
    // Not strtoul, which the headers of glibc 2.38 rename to a symbol that older ones lack.
    const char* end = path + size;
    int64_t number = 0;
    while (*end >= '0' && *end <= '9' && number <= INT_MAX) number = number * 10 + (*end++ - '0');
    if (end > path + size && !*end && number <= INT_MAX) return (int)number;
  }
  return -1;
}

// Unlike realpath, also follows a link to a file that does not exist yet.
static int follow_links(pbw_replacement* self) {
  for (int i = 0; i < kMostLinks; i++) {
    set_folder(self);
    char target[PBW_MAX_PATH];
    ssize_t size =
        named_descriptor(self->path) < 0 ? readlink(self->path, target, sizeof target) : -1;
    if (size < 0) return 0;
    if (snprintf(self->path, sizeof self->path, "%s%.*s", *target == '/' ? "" : self->folder,
                 (int)size, target) >= PBW_MAX_PATH) {
      return ENAMETOOLONG;
    }
  }
  return ELOOP;
}

// Creates the file under a temporary name or, if it is already open, links it there.
static int take_temporary_name(pbw_replacement* self) {
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", self->fd);
  for (int attempt = 0; attempt < kNameAttempts; attempt++) {
    snprintf(self->temporary, sizeof self->temporary, "%s.pbwalk-%ld-%d", self->folder,
             (long)getpid(), attempt);
    if (self->fd >= 0) {
      if (linkat(AT_FDCWD, unnamed, AT_FDCWD, self->temporary, AT_SYMLINK_FOLLOW) == 0) return 0;
    } else {
      mode_t mode = self->old.is_regular ? 0600 : 0666;
      self->fd = open(self->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (self->fd >= 0) return 0;
    }
    if (errno != EEXIST) break;
  }
  *self->temporary = '\0';
  return errno;
}

// ---- What it inherits ----

// An ACL is one of them.
static int copy_attributes(pbw_replacement* self) {
  fremovexattr(self->fd, "system.posix_acl_access");  // The folder may have given it one.
  if (listxattr(self->path, NULL, 0) <= 0) return 0;
  char* names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
  if (!names) return ENOMEM;
  char* value = names + XATTR_LIST_MAX;
  ssize_t size = listxattr(self->path, names, XATTR_LIST_MAX);
  for (const char* name = names; name - names < size; name += strlen(name) + 1) {
    ssize_t value_size = getxattr(self->path, name, value, XATTR_SIZE_MAX);
    self->lost_attributes |=
        value_size < 0 || fsetxattr(self->fd, name, value, (size_t)value_size, 0) != 0;
  }
  free(names);
  return 0;
}

static int inherit(pbw_replacement* self) {
  struct stat old;
  if (stat(self->path, &old) != 0) return errno;
  mode_t mode = old.st_mode & 07777;
  if (fchown(self->fd, old.st_uid, old.st_gid) != 0) {
    self->lost_owner = true;
    mode &= ~(mode_t)(S_ISUID | S_ISGID);
    // Another group gets no more than everyone had.
    if (fchown(self->fd, (uid_t)-1, old.st_gid) != 0) mode &= ~(mode_t)S_IRWXG | mode << 3;
  }
  int failure = copy_attributes(self);
  return failure ? failure : fchmod(self->fd, mode) != 0 ? errno : 0;
}

// ---- Its life ----

int pbw_replacement_open(pbw_replacement* self, const char* path) {
  memset(self, 0, offsetof(pbw_replacement, path));
  self->fd = -1;
  *self->temporary = '\0';
  if (snprintf(self->path, sizeof self->path, "%s", path) >= PBW_MAX_PATH) return ENAMETOOLONG;
  int failure = follow_links(self);
  if (failure) return failure;
  int named = named_descriptor(self->path);
  bool exists =
      (named >= 0 ? pbw_fd_info(named, &self->old) : pbw_path_info(path, &self->old)) == 0;
  if (named >= 0 || (exists && !self->old.is_regular)) {
    self->is_direct = true;
    self->is_descriptor = named >= 0;
    self->fd = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                          : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return self->fd < 0 ? errno : 0;
  }
  // A rename would replace a read-only file without asking.
  if (exists && access(path, W_OK) != 0) return errno;
  if (access("/proc/self/fd", X_OK) == 0) {
    self->fd = open(self->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (self->fd < 0 && (failure = take_temporary_name(self)) != 0) return failure;
  return exists ? inherit(self) : 0;
}

int pbw_replacement_restrict(const pbw_replacement* self, uint32_t permissions) {
  struct stat now;
  if (self->is_direct || self->old.is_regular) return 0;
  if (fstat(self->fd, &now) != 0) return errno;
  mode_t mode = now.st_mode & (permissions | S_IRWXU) & 0777;
  return mode == (now.st_mode & 0777) || fchmod(self->fd, mode) == 0 ? 0 : errno;
}

int pbw_replacement_copy(pbw_replacement* self, const char* path) {
  if (ftruncate(self->fd, 0) != 0 || lseek(self->fd, 0, SEEK_SET) != 0) return errno;
  int source;
  int failure = pbw_open_at_once(path, &source);
  for (ssize_t count = 1; !failure && count;) {
    if ((count = sendfile(self->fd, source, NULL, 1 << 30)) < 0 && errno != EINTR) failure = errno;
  }
  pbw_fd_close(source);
  return failure;
}

// The lock is on the old file. Whoever waited for it then finds a new one under the name. Where
// there are no locks, the test alone leaves a gap of microseconds.
static int rename_if_unchanged(const pbw_replacement* self, uint64_t* version, uint64_t next) {
  int lock;
  if (pbw_open_at_once(self->path, &lock) == 0) {
    // Another program may hold such a lock for as long as this one runs, as flock(1) does.
    for (int i = 0; i < 100 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
      usleep(10000);
  }
  pbw_file_info now;
  bool has_changed = pbw_path_info(self->path, &now) == 0 &&
                     pbw_file_version(&now) != __atomic_load_n(version, __ATOMIC_ACQUIRE);
  int failure = has_changed ? ESTALE : rename(self->temporary, self->path) != 0 ? errno : 0;
  if (!failure) __atomic_store_n(version, next, __ATOMIC_RELEASE);
  pbw_fd_close(lock);
  return failure;
}

int pbw_replacement_commit(pbw_replacement* self, uint64_t* version) {
  int failure = self->is_direct || *self->temporary ? 0 : take_temporary_name(self);
  if (close(self->fd) != 0 && !failure) failure = errno;
  self->fd = -1;
  if (failure || self->is_direct) return failure;
  pbw_file_info written;
  if (!version) {
    failure = rename(self->temporary, self->path) != 0 ? errno : 0;
  } else if (!(failure = pbw_path_info(self->temporary, &written))) {
    failure = rename_if_unchanged(self, version, pbw_file_version(&written));
  }
  if (!failure) *self->temporary = '\0';
  return failure;
}

int pbw_replacement_set_aside(const pbw_replacement* self, char aside[PBW_MAX_PATH + 64]) {
  int failure = EEXIST;
  for (int attempt = 0; attempt < kNameAttempts && failure == EEXIST; attempt++) {
    snprintf(aside, PBW_MAX_PATH + 64, "%s.pbwalk-old-%ld-%d", self->folder, (long)getpid(),
             attempt);
    failure = link(self->path, aside) == 0 ? 0 : errno;
  }
  // Some file systems have no links.
  if (failure && failure != ENOENT && failure != EEXIST)
    failure = rename(self->path, aside) == 0 ? 0 : errno;
  if (failure) *aside = '\0';
  return failure == ENOENT ? 0 : failure;
}

void pbw_replacement_settle(const pbw_replacement* self, const char* aside, bool undo) {
  if (undo && !*aside) unlink(self->path);
  if (*aside && (!undo || rename(aside, self->path) == 0)) unlink(aside);
}

void pbw_replacement_close(pbw_replacement* self) {
  pbw_fd_close(self->fd);
  if (*self->temporary) unlink(self->temporary);
}
