// Finds serialized FileDescriptorProtos inside other things, all of which are untrusted. What is
// found only has the outline of a descriptor: the compiler checks the rest. Time and memory grow
// with the input, and with what it inflates to under the limits.
#ifndef ENGINE_INVENTORY_EMBEDDED_H
#define ENGINE_INVENTORY_EMBEDDED_H

#include "engine/base/out.h"

// For one input. Start from a zeroed one with its first three members, and free it.
typedef struct pbw_finder {
  pbw_out* set;        // Receives each descriptor as a file of a FileDescriptorSet.
  uint64_t allowance;  // Bytes that may still be inflated.
  pbw_error** error;
  uint64_t work;  // Bytes and records examined, beyond one pass over the input.
  void* inflater;
} pbw_finder;

void pbw_finder_free(pbw_finder* self);

static inline bool pbw_is_gzip(pbw_bytes bytes) {
  return bytes.size > 3 && memcmp(bytes.data, "\x1F\x8B\x08", 3) == 0;
}

// Takes one gzip member off `packed` and appends what it holds, stopping soon after `most` bytes.
// PBW_END if it stopped; PBW_ERROR_DATA, with no error made, if the member is corrupt.
PBW_MUST_USE pbw_status pbw_finder_inflate(pbw_finder* self, pbw_bytes* packed, size_t most,
                                           pbw_out* out);

// Whether they start with the name of a .proto file, as field 1.
bool pbw_starts_as_descriptor(pbw_bytes bytes);
// Whether all of them are one descriptor, whatever its name is.
bool pbw_is_one_descriptor(pbw_bytes bytes);
void pbw_finder_add(pbw_finder* self, pbw_bytes descriptor);

// Those that lie anywhere in the bytes, plain or gzipped.
PBW_MUST_USE pbw_status pbw_find_in_program(pbw_finder* self, pbw_bytes program);
// literals.c: those that generated Python or Go has as strings or lists of bytes.
PBW_MUST_USE pbw_status pbw_find_in_code(pbw_finder* self, const pbw_text* code);

#endif
