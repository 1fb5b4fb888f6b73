// Replacements of stretches of a text, gathered in any order and then applied in one pass.
#ifndef ENGINE_REVISE_PATCHES_H
#define ENGINE_REVISE_PATCHES_H

#include "engine/base/arena.h"
#include "engine/base/out.h"

typedef struct pbw_patch {
  const char* start;  // NULL once it is used up.
  const char* end;
  size_t rank;  // Those with one start apply in the order they were made.
  size_t text_offset;
  size_t text_size;
} pbw_patch;

// Stretches may overlap: what any of them covers is left out. It must not be moved.
typedef struct pbw_patches {
  PBW_VECTOR(pbw_patch) list;
  pbw_arena arena;
  pbw_out texts;  // Write a patch's text here, and then add the patch.
  size_t taken;   // Of `texts`, by the patches so far.
  bool has_failed;
} pbw_patches;

void pbw_patches_init(pbw_patches* patches, pbw_budget* budget);
void pbw_patches_free(pbw_patches* patches);
// Reports that memory ran out since it was made.
PBW_MUST_USE pbw_status pbw_patches_check(pbw_patches* patches, pbw_error** error);

// Its text is what was written since the one before.
void pbw_patches_add(pbw_patches* patches, const char* start, const char* end);
// Uses up the patches from `first` to before `last`, which lie within `text`, and writes the
// result.
void pbw_patches_apply(pbw_patches* patches, size_t first, size_t last, pbw_bytes text,
                       pbw_out* out);

#endif
