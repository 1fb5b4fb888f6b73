#include "engine/base/shed.h"

#include <sys/mman.h>
#include <unistd.h>

enum { kStride = 32 << 20, kScans = 16 };

void pbw_madvise(pbw_bytes mapped, int advice) {
  size_t before = (uintptr_t)mapped.data % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char*)mapped.data - before, mapped.size + before, advice);
}

pbw_shedder pbw_shedder_of(pbw_bytes mapping) {
  return (pbw_shedder){.mapping = mapping, .times_left = kScans * (mapping.size / kStride)};
}

void pbw_shed_behind(pbw_shedder* shedder, const char* at) {
  size_t offset = (uintptr_t)at - (uintptr_t)shedder->mapping.data;
  if (offset >= shedder->mapping.size || !shedder->times_left) return;
  if (PBW_MAX(offset, shedder->offset) - PBW_MIN(offset, shedder->offset) < kStride) return;
  pbw_madvise(shedder->mapping, MADV_DONTNEED);
  shedder->offset = offset;
  shedder->times_left--;
}
