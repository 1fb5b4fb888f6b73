// A bump allocator whose memory can be given back to a mark, like a stack. Marks are released in
// the reverse of their order, and an arena belongs to one thread at a time.
#ifndef ENGINE_BASE_ARENA_H
#define ENGINE_BASE_ARENA_H

#include "engine/base/budget.h"

#if defined(__SANITIZE_ADDRESS__)
#define PBW_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PBW_ASAN 1
#endif
#endif

// Without poisoning, ASan would see a whole block as one valid object.
#ifdef PBW_ASAN
#include <sanitizer/asan_interface.h>
#define PBW_POISON(at, size) __asan_poison_memory_region(at, size)
#define PBW_UNPOISON(at, size) __asan_unpoison_memory_region(at, size)
#else
#define PBW_POISON(at, size) ((void)(at), (void)(size))
#define PBW_UNPOISON(at, size) ((void)(at), (void)(size))
#endif

typedef struct pbw_arena_block pbw_arena_block;

// A zeroed arena is empty and unlimited.
typedef struct pbw_arena {
  char* at;
  char* end;
  pbw_arena_block* block;
  pbw_arena_block* spare;  // The last one released, so that a loop at a boundary never mallocs.
  pbw_budget* budget;
} pbw_arena;

typedef struct pbw_mark {
  pbw_arena_block* block;
  char* at;
} pbw_mark;

static inline void pbw_arena_init(pbw_arena* arena, pbw_budget* budget) {
  memset(arena, 0, sizeof *arena);
  arena->budget = budget;
}

// Frees every block. The arena stays usable.
void pbw_arena_free(pbw_arena* arena);
// Forgets all allocations but keeps a block for the next ones.
void pbw_arena_reset(pbw_arena* arena);

void* pbw_arena_alloc_in_new_block(pbw_arena* arena, size_t size);
void pbw_arena_release_blocks(pbw_arena* arena, pbw_mark mark);

static inline size_t pbw_arena_align(size_t size) { return (size + 7) & ~(size_t)7; }

// Aligned to 8 bytes and not zeroed. NULL only on failure; see pbw_fail_budget.
PBW_INLINE void* pbw_arena_alloc(pbw_arena* arena, size_t size) {
  if (PBW_UNLIKELY(size >= (size_t)(arena->end - arena->at))) {
    return pbw_arena_alloc_in_new_block(arena, size);
  }
  char* memory = arena->at;
  arena->at += pbw_arena_align(size);
  PBW_UNPOISON(memory, size);
  return memory;
}

// Zeroed, with the multiplication checked.
void* pbw_arena_array(pbw_arena* arena, size_t count, size_t element_size);
#define PBW_NEW(arena, type, count) ((type*)pbw_arena_array(arena, count, sizeof(type)))

// A copy followed by a NUL.
char* pbw_arena_copy(pbw_arena* arena, const char* data, size_t size);
char* pbw_arena_format(pbw_arena* arena, const char* format, ...) PBW_PRINTF(2);

// Makes room for `needed` elements in an arena array, doubling; in place if it is the last block.
PBW_MUST_USE bool pbw_arena_reserve(pbw_arena* arena, void* array_pointer, size_t* capacity,
                                    size_t needed, size_t element_size);

// A growing array in an arena. A zeroed one is empty.
#define PBW_VECTOR(type) \
  struct {               \
    type* items;         \
    size_t count;        \
    size_t capacity;     \
  }

// The address of a new last element, not initialised, or NULL.
#define PBW_PUSH(arena, vector)                                                                 \
  (PBW_LIKELY((vector)->count < (vector)->capacity) ||                                          \
           pbw_arena_reserve(arena, &(vector)->items, &(vector)->capacity, (vector)->count + 1, \
                             sizeof *(vector)->items)                                           \
       ? &(vector)->items[(vector)->count++]                                                    \
       : NULL)

PBW_INLINE pbw_mark pbw_arena_mark(const pbw_arena* arena) {
  pbw_mark mark = {arena->block, arena->at};
  return mark;
}

// Gives back everything allocated since the mark.
PBW_INLINE void pbw_arena_release(pbw_arena* arena, pbw_mark mark) {
  if (PBW_UNLIKELY(arena->block != mark.block)) {
    pbw_arena_release_blocks(arena, mark);
    return;
  }
  assert(mark.at <= arena->at);  // No earlier mark was released meanwhile.
  PBW_POISON(mark.at, (size_t)(arena->at - mark.at));
  arena->at = mark.at;
}

#endif
