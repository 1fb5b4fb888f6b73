// The file is written without a name, so that even a killed process leaves nothing behind. It gets
// a temporary name only for the rename, or from the start on a file system without O_TMPFILE.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/file.h"

struct pbw_output {
  int fd;
  pbw_sink sink;
  bool is_direct;
  pbw_file polled;  // The sink's context, if it has a poll.
  char path[PATH_MAX];
  char folder[PATH_MAX];
  char temporary[PATH_MAX + 64];  // Empty while the file has no name.
};

enum { kNameAttempts = 1000, kMostLinks = 40 };

static void set_folder(pbw_output* output) {
  const char* slash = strrchr(output->path, '/');
  snprintf(output->folder, sizeof output->folder, "%.*s",
           slash ? (int)(slash - output->path + 1) : 2, slash ? output->path : "./");
}

// Unlike realpath, also follows a link to a file that does not exist yet.
static int follow_links(pbw_output* output) {
  for (int i = 0; i < kMostLinks; i++) {
    set_folder(output);
    char target[PATH_MAX];
    ssize_t size = readlink(output->path, target, sizeof target);
    if (size < 0) return 0;
    if (snprintf(output->path, sizeof output->path, "%s%.*s", *target == '/' ? "" : output->folder,
                 (int)size, target) >= PATH_MAX) {
      return ENAMETOOLONG;
    }
  }
  return ELOOP;
}

// Creates the file under a temporary name or, if it is already open, links it there.
static int take_temporary_name(pbw_output* output) {
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", output->fd);
  for (int attempt = 0; attempt < kNameAttempts; attempt++) {
    snprintf(output->temporary, sizeof output->temporary, "%s.pbwalk-%ld-%d", output->folder,
             (long)getpid(), attempt);
    if (output->fd >= 0) {
      if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0) return 0;
    } else {
      output->fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (output->fd >= 0) return 0;
    }
    if (errno != EEXIST) break;
  }
  *output->temporary = '\0';
  return errno;
}

static int create(pbw_output* output, const char* path) {
  if (snprintf(output->path, sizeof output->path, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    output->is_direct = true;
    output->fd = open(path, O_WRONLY | O_CLOEXEC);
    return output->fd < 0 ? errno : 0;
  }
  // A rename would replace a read-only file without asking.
  if (exists && access(path, W_OK) != 0) return errno;

  int failure = follow_links(output);
  if (failure) return failure;
  if (access("/proc/self/fd", X_OK) == 0) {
    output->fd = open(output->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (output->fd < 0 && (failure = take_temporary_name(output)) != 0) return failure;
  if (!exists) return 0;
  // Only root may give a file away; for anyone else the new file is their own.
  if (fchown(output->fd, old.st_uid, old.st_gid) != 0) old.st_mode &= ~(mode_t)(S_ISUID | S_ISGID);
  return fchmod(output->fd, old.st_mode & 07777) != 0 ? errno : 0;
}

pbw_status pbw_output_open(const char* path, pbw_output** result, pbw_error** error) {
  *result = NULL;
  pbw_output* output = calloc(1, sizeof *output);
  if (!output) return pbw_fail_memory(error);
  output->fd = -1;
  output->sink = (pbw_sink){pbw_fd_write, &output->fd};
  int failure = create(output, path);
  if (failure) {
    pbw_output_discard(output);
    return pbw_fail_errno(error, failure, "write", path);
  }
  *result = output;
  return PBW_OK;
}

void pbw_output_set_poll(pbw_output* output, const pbw_poll* poll) {
  struct stat info;
  if (fstat(output->fd, &info) == 0 && S_ISREG(info.st_mode)) return;
  output->polled = (pbw_file){.fd = output->fd, .poll = *poll};
  output->sink = (pbw_sink){pbw_file_write, &output->polled};
}

const pbw_sink* pbw_output_sink(pbw_output* output) { return &output->sink; }

static int put_in_place(pbw_output* output) {
  int failure = output->is_direct || *output->temporary ? 0 : take_temporary_name(output);
  if (close(output->fd) != 0 && !failure) failure = errno;
  output->fd = -1;
  if (failure || output->is_direct) return failure;
  if (rename(output->temporary, output->path) != 0) return errno;
  *output->temporary = '\0';
  return 0;
}

pbw_status pbw_output_commit(pbw_output* output, pbw_error** error) {
  int failure = put_in_place(output);
  pbw_status status = failure ? pbw_fail_errno(error, failure, "write", output->path) : PBW_OK;
  pbw_output_discard(output);
  return status;
}

void pbw_output_discard(pbw_output* output) {
  if (!output) return;
  if (output->fd >= 0) close(output->fd);
  if (*output->temporary) unlink(output->temporary);
  free(output);
}
