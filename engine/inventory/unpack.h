// Tells what kind of file holds a schema, and makes a descriptor set of any that is not source.
#ifndef ENGINE_INVENTORY_UNPACK_H
#define ENGINE_INVENTORY_UNPACK_H

#include "engine/base/arena.h"
#include "engine/base/out.h"

typedef struct pbw_unpacker {
  const pbw_limits* limits;  // Resolved.
  // Appends a FileDescriptorSet that is written in JSON. That takes a schema, so a loader does it.
  pbw_status (*read_json)(void* context, const pbw_text* text, pbw_out* set, pbw_error** error);
  void* context;
} pbw_unpacker;

// `set` is the content itself, is put in `arena`, or has no data if the content is source. What is
// binary and of no known kind is taken for a set, for the compiler to say what is wrong with it.
// PBW_ERROR_NOT_FOUND for a program or generated code that holds no descriptor.
PBW_MUST_USE pbw_status pbw_unpack(const pbw_unpacker* self, const char* path, pbw_bytes content,
                                   pbw_arena* arena, pbw_bytes* set, pbw_error** error);

// Whether the name ends so, in any case. `ending` is in lower case.
bool pbw_has_ending(const char* path, const char* ending);
// Whether it is named as protoc's plugins name their output.
bool pbw_is_generated_code(const char* path);

// Whether a file that starts so is worth unpacking.
enum { PBW_HEAD_SIZE = 1024 };
PBW_MUST_USE pbw_status pbw_may_hold_descriptors(pbw_bytes head, bool* answer, pbw_error** error);

#endif
