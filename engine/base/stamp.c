#include "engine/base/stamp.h"

#include <stdlib.h>

#include "engine/os/libc.h"

pbw_stamp* pbw_stamp_new(const char* path, const pbw_file_info* info) {
  char folder[PBW_MAX_PATH];
  size_t folder_size = *path != '/' && pbw_working_folder(folder) == 0 ? strlen(folder) : 0;
  if (folder_size) folder[folder_size++] = '/';
  pbw_stamp* stamp = malloc(sizeof *stamp + folder_size + strlen(path) + 1);
  if (!stamp) return NULL;
  *stamp = (pbw_stamp){1, pbw_file_version(info), *info, .given = stamp->path + folder_size};
  stpcpy(mempcpy(stamp->path, folder, folder_size), path);
  return stamp;
}

pbw_stamp* pbw_stamp_retain(pbw_stamp* stamp) {
  if (stamp) __atomic_fetch_add(&stamp->references, 1, __ATOMIC_RELAXED);
  return stamp;
}

void pbw_stamp_release(void* stamp) {
  pbw_stamp* self = stamp;
  if (self && __atomic_sub_fetch(&self->references, 1, __ATOMIC_ACQ_REL) == 0) free(self);
}
