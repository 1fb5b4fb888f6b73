#include "engine/base/arena.h"

#include <stdio.h>

struct pbw_arena_block {
  pbw_arena_block* previous;
  size_t size;  // With this header.
};

// The tests of failing allocations make this 1.
#ifndef PBW_ARENA_BLOCK_SIZE
#define PBW_ARENA_BLOCK_SIZE (1 << 20)
#endif

enum { kLargestUsualBlockSize = PBW_ARENA_BLOCK_SIZE, kFirstBlockSize = PBW_ARENA_BLOCK_SIZE >> 8 };

static char* block_end(pbw_arena_block* block) { return block ? (char*)block + block->size : NULL; }

static void free_block(pbw_arena* arena, pbw_arena_block* block) {
  if (!block) return;
  PBW_UNPOISON(block, block->size);
  pbw_budget_free(arena->budget, block, block->size);
}

void* pbw_arena_alloc_in_new_block(pbw_arena* arena, size_t size) {
  size = PBW_MIN(size, (size_t)PTRDIFF_MAX / 2);
  size_t needed = sizeof(pbw_arena_block) + pbw_arena_align(size);
  pbw_arena_block* block = arena->spare;
  if (block && block->size >= needed) {
    arena->spare = NULL;
  } else {
    size_t usual = arena->block ? arena->block->size * 2 : kFirstBlockSize;
    size_t block_size = PBW_MAX(needed, PBW_MIN(usual, (size_t)kLargestUsualBlockSize));
    if (!(block = pbw_budget_resize(arena->budget, NULL, 0, block_size))) return NULL;
    block->size = block_size;
  }
  block->previous = arena->block;
  arena->block = block;
  arena->at = (char*)block + needed;
  arena->end = block_end(block);
  PBW_POISON(block + 1, block->size - sizeof *block);
  PBW_UNPOISON(block + 1, size);
  return block + 1;
}

void pbw_arena_release_blocks(pbw_arena* arena, pbw_mark mark) {
  while (arena->block != mark.block) {
    pbw_arena_block* block = arena->block;
    assert(block);  // The mark is this arena's, and no earlier one was released meanwhile.
    arena->block = block->previous;
    if (block->size <= kLargestUsualBlockSize &&
        (!arena->spare || block->size > arena->spare->size)) {
      free_block(arena, arena->spare);
      arena->spare = block;
      PBW_POISON(block + 1, block->size - sizeof *block);
    } else {
      free_block(arena, block);
    }
  }
  arena->at = mark.at;
  arena->end = block_end(mark.block);
  PBW_POISON(arena->at, (size_t)(arena->end - arena->at));
}

void pbw_arena_reset(pbw_arena* arena) {
  if (arena->block) pbw_arena_release_blocks(arena, (pbw_mark){NULL, NULL});
}

void pbw_arena_free(pbw_arena* arena) {
  pbw_arena_reset(arena);
  free_block(arena, arena->spare);
  arena->spare = NULL;
}

static size_t array_size(size_t count, size_t element_size) {
  size_t size;
  return __builtin_mul_overflow(count, element_size, &size) ? SIZE_MAX : size;
}

void* pbw_arena_array(pbw_arena* arena, size_t count, size_t element_size) {
  size_t size = array_size(count, element_size);
  void* array = pbw_arena_alloc(arena, size);
  return array ? memset(array, 0, count * element_size) : NULL;
}

char* pbw_arena_copy(pbw_arena* arena, const char* data, size_t size) {
  char* copy = pbw_arena_alloc(arena, size + 1);
  if (!copy) return NULL;
  if (size) memcpy(copy, data, size);
  copy[size] = '\0';
  return copy;
}

char* pbw_arena_format(pbw_arena* arena, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char* text = size ? pbw_arena_alloc(arena, size) : NULL;
  if (!text) return NULL;
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

bool pbw_arena_reserve(pbw_arena* arena, void* array_pointer, size_t* capacity, size_t needed,
                       size_t element_size) {
  if (needed <= *capacity) return true;
  char* array;
  memcpy(&array, array_pointer, sizeof array);
  size_t grown = PBW_MAX(PBW_MAX(needed, *capacity * 2), (size_t)4);
  size_t old_size = *capacity * element_size;
  size_t size = array_size(grown, element_size);
  bool is_last = array && array + pbw_arena_align(old_size) == arena->at;
  if (is_last && size < (size_t)(arena->end - array)) {
    arena->at = array + pbw_arena_align(size);
    PBW_UNPOISON(array, size);
  } else {
    char* moved = pbw_arena_alloc(arena, size);
    if (!moved) return false;
    if (old_size) memcpy(moved, array, old_size);
    memcpy(array_pointer, &moved, sizeof moved);
  }
  *capacity = grown;
  return true;
}
