// What a file defines and extends, found without compiling it. Skimming never finds fault: a broken
// file gives the names that can be made out.
#ifndef ENGINE_INVENTORY_SKIM_H
#define ENGINE_INVENTORY_SKIM_H

#include "engine/base/arena.h"

// Start from a zeroed one with its arena, where all that it holds is put.
typedef struct pbw_skim {
  pbw_arena* arena;
  pbw_bytes package;
  PBW_VECTOR(pbw_bytes) definitions;  // Messages, enums and services, by name within the package.
  PBW_VECTOR(pbw_bytes) extended;     // As they are written.
  bool is_out_of_memory;
} pbw_skim;

void pbw_skim_source(pbw_skim* self, pbw_bytes text);
void pbw_skim_descriptor(pbw_skim* self, pbw_bytes descriptor);

// Whether source may define something called `word`, which has no dots; and whether it may extend
// a message. Both are many times faster than skimming.
bool pbw_may_define(pbw_bytes text, pbw_bytes word);
bool pbw_may_extend(pbw_bytes text);

#endif
