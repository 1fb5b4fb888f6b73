// Mapped files, and advice to the kernel on pages. Advice changes no content, and may be ignored.
#ifndef ENGINE_OS_MEMORY_H
#define ENGINE_OS_MEMORY_H

#include "pbwalk/base.h"

#define PBW_HUGE_PAGE (2 << 20)

// Maps the first `size` bytes of a file, read-only. Returns 0, or an errno value.
int pbw_map_file(int fd, size_t size, pbw_bytes* mapping);
void pbw_unmap_file(pbw_bytes mapping);

// For any part of a mapped file. Dropping pages of other memory would zero them.
void pbw_pages_load(pbw_bytes mapped);
void pbw_pages_drop(pbw_bytes mapped);

// For a heap block that is about to be written: takes its page faults at once, if it is large.
void pbw_pages_prepare(char* block, size_t size);
// Asks for huge pages for as much of a heap block as they can cover.
void pbw_pages_prefer_huge(char* block, size_t size);

#endif
