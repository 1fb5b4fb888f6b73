#include "engine/os/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int pbw_map_file(int fd, size_t size, pbw_bytes* mapping) {
  void* start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (start == MAP_FAILED) return errno;
  *mapping = (pbw_bytes){start, size};
  return 0;
}

void pbw_unmap_file(pbw_bytes mapping) { munmap((char*)mapping.data, mapping.size); }

static void advise(pbw_bytes mapped, int advice) {
  size_t before = (uintptr_t)mapped.data % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char*)mapped.data - before, mapped.size + before, advice);
}

void pbw_pages_load(pbw_bytes mapped) {
  enum { kPopulateRead = 22 };  // MADV_POPULATE_READ, which headers before Linux 5.14 lack.
  advise(mapped, kPopulateRead);
}

void pbw_pages_drop(pbw_bytes mapped) { advise(mapped, MADV_DONTNEED); }

void pbw_pages_prepare(char* block, size_t size) {
  // MADV_POPULATE_WRITE, which old headers lack and old kernels refuse.
  enum { kPopulate = 23, kPage = 4096, kLeast = 16 * kPage };
  size_t skipped = -(uintptr_t)block % kPage;
  if (size >= kLeast) madvise(block + skipped, (size - skipped) / kPage * kPage, kPopulate);
}

void pbw_pages_prefer_huge(char* block, size_t size) {
  size_t before = -(uintptr_t)block % PBW_HUGE_PAGE;
  if (size < before + PBW_HUGE_PAGE) return;
  madvise(block + before, (size - before) / PBW_HUGE_PAGE * PBW_HUGE_PAGE, MADV_HUGEPAGE);
}
