#include "engine/base/pages.h"

#include "engine/os/memory.h"

enum { kStride = 32 << 20, kScans = 16 };

pbw_page_releaser pbw_page_releaser_of(pbw_bytes mapping) {
  return (pbw_page_releaser){.mapping = mapping, .times_left = kScans * (mapping.size / kStride)};
}

void pbw_release_pages_behind(pbw_page_releaser* page_releaser, const char* at) {
  size_t offset = (uintptr_t)at - (uintptr_t)page_releaser->mapping.data;
  if (offset >= page_releaser->mapping.size || !page_releaser->times_left) return;
  if (PBW_MAX(offset, page_releaser->offset) - PBW_MIN(offset, page_releaser->offset) < kStride)
    return;
  pbw_pages_drop(page_releaser->mapping);
  page_releaser->offset = offset;
  page_releaser->times_left--;
}
