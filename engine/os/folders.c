#include "engine/os/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int pbw_visit_folder(const char* folder,
                     int (*visit)(void* context, const char* name, bool is_folder), void* context) {
  DIR* listing = opendir(folder);
  if (!listing) return errno;
  int result = 0;
  for (const struct dirent* entry; !result && (errno = 0, entry = readdir(listing)) != NULL;) {
    if (entry->d_name[0] == '.') continue;
    int kind = entry->d_type;
    struct stat info;
    if (kind == DT_UNKNOWN && !fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW))
      kind = IFTODT(info.st_mode);
    bool is_followed = kind == DT_LNK && !fstatat(dirfd(listing), entry->d_name, &info, 0);
    if (is_followed && !S_ISREG(info.st_mode)) continue;
    if (kind == DT_REG || kind == DT_LNK || kind == DT_DIR)
      result = visit(context, entry->d_name, kind == DT_DIR);
  }
  if (!result) result = errno;
  closedir(listing);
  return result;
}

int pbw_make_folder(const char* path) {
  char part[PBW_MAX_PATH];
  size_t size = strlen(path);
  if (size >= sizeof part) return ENAMETOOLONG;
  for (size_t end = 1; end <= size; end++) {
    if (end < size && path[end] != '/') continue;
    *(char*)mempcpy(part, path, end) = '\0';
    if (!pbw_is_folder(part) && mkdir(part, 0777) != 0) return errno == EEXIST ? ENOTDIR : errno;
  }
  return size ? 0 : ENOENT;
}

static int write_in(int folder, const char* name, pbw_bytes content) {
  char temporary[64];
  snprintf(temporary, sizeof temporary, ".pbwalk-%ld-%p", (long)getpid(), (void*)temporary);
  int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0) return errno;
  int failure = pbw_fd_write(&fd, content.data, content.size);
  if (close(fd) != 0 && !failure) failure = errno;
  if (!failure && renameat(folder, temporary, folder, name) != 0) failure = errno;
  if (failure) unlinkat(folder, temporary, 0);
  return failure;
}

int pbw_write_without_links(const char* folder, char* relative, pbw_bytes content) {
  enum { kFolder = O_PATH | O_DIRECTORY | O_CLOEXEC };
  int fd = open(folder, kFolder);
  int failure = fd < 0 ? errno : 0;
  while (!failure && strchr(relative, '/')) {
    const char* name = strsep(&relative, "/");
    int parent = fd;
    bool is_there = mkdirat(parent, name, 0777) == 0 || errno == EEXIST;
    fd = is_there ? openat(parent, name, kFolder | O_NOFOLLOW) : -1;
    if (fd < 0) failure = errno;
    close(parent);
  }
  if (!failure) failure = write_in(fd, relative, content);
  pbw_fd_close(fd);
  return failure;
}
