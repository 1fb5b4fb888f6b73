// External values that have a masked CRC-32C of their own, and external strings.
#ifndef ENGINE_TENSOR_EXTERNAL_CRC_H
#define ENGINE_TENSOR_EXTERNAL_CRC_H

#include "engine/tensor/external.h"

// Both take what pbw_external_open gave.

// Reads all the values through `buffer`, if the layout has a checksum for them.
PBW_MUST_USE pbw_status pbw_external_verify(pbw_reader* reader, const pbw_view* tensor,
                                            const pbw_external* external, int fd, char* buffer,
                                            size_t capacity);

// Reads and verifies `count` strings: their lengths as varints, and their bytes. Both stay valid
// until the reader is reset.
PBW_MUST_USE pbw_status pbw_external_read_strings(pbw_reader* reader, const pbw_view* tensor,
                                                  const pbw_external* external, int fd,
                                                  uint64_t count, pbw_bytes* lengths,
                                                  pbw_bytes* content);

#endif
