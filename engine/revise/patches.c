#include "engine/revise/patches.h"

#include <stdlib.h>

#include "engine/lex/chars.h"

void pbw_patches_init(pbw_patches* self, pbw_budget* budget) {
  memset(&self->list, 0, sizeof self->list);
  pbw_arena_init(&self->arena, budget);
  pbw_out_init_memory(&self->texts, budget);
  self->taken = 0;
  self->has_failed = false;
}

void pbw_patches_free(pbw_patches* self) {
  pbw_arena_free(&self->arena);
  pbw_out_free(&self->texts);
}

pbw_status pbw_patches_check(pbw_patches* self, pbw_error** error) {
  return self->has_failed ? pbw_fail_budget(error, self->arena.budget)
                          : pbw_out_finish(&self->texts, error);
}

void pbw_patches_add(pbw_patches* self, const char* start, const char* end) {
  assert(start <= end);
  pbw_patch* patch = self->texts.failure ? NULL : PBW_PUSH(&self->arena, &self->list);
  self->has_failed |= !patch;
  if (!patch) return;
  size_t size = pbw_out_bytes(&self->texts).size;
  *patch = (pbw_patch){start, end, self->list.count, self->taken, size - self->taken};
  self->taken = size;
}

static int compare(const void* first, const void* second) {
  const pbw_patch *a = first, *b = second;
  if (a->start != b->start) return (uintptr_t)a->start < (uintptr_t)b->start ? -1 : 1;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

// Two words that a patch brings together must not become one.
static void join(pbw_out* out, char* last, const char* data, size_t size) {
  if (!size) return;
  if ((pbw_is_word(*last) || *last == '.') && pbw_is_word(*data)) pbw_out_char(out, ' ');
  pbw_out_write(out, data, size);
  *last = data[size - 1];
}

void pbw_patches_apply(pbw_patches* self, size_t first, size_t last, pbw_bytes text, pbw_out* out) {
  if (self->has_failed || self->texts.failure) return;
  if (last - first > 1) qsort(self->list.items + first, last - first, sizeof(pbw_patch), compare);
  const char* at = text.data;
  const char* end = at + text.size;
  char previous = ' ';
  for (size_t i = first; i < last; i++) {
    pbw_patch* patch = &self->list.items[i];
    if (!patch->start) continue;
    if (patch->start > at) join(out, &previous, at, (size_t)(PBW_MIN(patch->start, end) - at));
    join(out, &previous, self->texts.begin + patch->text_offset, patch->text_size);
    at = PBW_MIN(PBW_MAX(at, patch->end), end);
    patch->start = NULL;
  }
  join(out, &previous, at, (size_t)(end - at));
}
