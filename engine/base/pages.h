// Gives back the pages of a mapped file behind a scan. The kernel may map 2 MiB for each byte that
// is touched, so even a scan that skips nearly everything would make most of a file resident.
#ifndef ENGINE_BASE_PAGES_H
#define ENGINE_BASE_PAGES_H

#include "engine/base/port.h"

typedef struct pbw_page_releaser {
  pbw_bytes mapping;
  size_t offset;      // Where the scan was when pages were last given back.
  size_t times_left;  // Enough for a few scans. Work that keeps coming back is better off resident.
} pbw_page_releaser;

// `mapping` is part of a read-only mapping of a file, or empty.
pbw_page_releaser pbw_page_releaser_of(pbw_bytes mapping);
// Tells it where reading has come to. An address outside the mapping is ignored.
void pbw_release_pages_behind(pbw_page_releaser* page_releaser, const char* at);

#endif
