#include "engine/base/budget.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/os/memory.h"

// upb does not pass the size of every block it frees, so each starts with its own.
typedef union upb_block {
  size_t size;
  max_align_t alignment;
} upb_block;

// Page faults are half the cost of building a large tree, so its arena grows by a quarter at a
// time, in huge pages. Near the limit it does not, so that the limit stays exact.
enum { kLargeTree = 8 * PBW_HUGE_PAGE, kLargestBlock = 32 * PBW_HUGE_PAGE };

static size_t generous_size(const pbw_budget* budget, size_t size) {
  size_t generous = PBW_MIN(budget->used / 4 + 2 * PBW_HUGE_PAGE, (uint64_t)kLargestBlock);
  bool suits = budget->used >= kLargeTree && generous <= (budget->limit - budget->used) / 4;
  return suits ? PBW_MAX(size, generous) : size;
}

static void* allocate_for_upb(upb_alloc* alloc, void* pointer, size_t old_size, size_t size,
                              size_t* actual_size) {
  (void)old_size;
  pbw_budget* budget = (pbw_budget*)alloc;
  upb_block* block = pointer ? (upb_block*)pointer - 1 : NULL;
  size_t held = block ? block->size : 0;
  if (size == 0) {
    pbw_budget_free(budget, block, held);
    return NULL;
  }
  size = PBW_MIN(size, SIZE_MAX - sizeof *block) + sizeof *block;
  if (actual_size) size = generous_size(budget, size);
  if (!(block = pbw_budget_resize(budget, block, held, size))) return NULL;
  pbw_pages_prefer_huge((char*)block, size);
  block->size = size;
  if (actual_size) *actual_size = size - sizeof *block;
  return block + 1;
}

void pbw_budget_init(pbw_budget* budget, uint64_t limit) {
  *budget = (pbw_budget){.upb = {allocate_for_upb}, .limit = limit};
}

void* pbw_budget_resize(pbw_budget* budget, void* block, size_t old_size, size_t size) {
  if (!budget) return realloc(block, size);
  bool over_limit = size > old_size && size - old_size > budget->limit - budget->used;
  void* resized = over_limit ? NULL : realloc(block, size);
  if (!resized) {
    budget->over_limit = over_limit;
    budget->failures++;
    return NULL;
  }
  budget->used = budget->used - old_size + size;
  return resized;
}

bool pbw_budget_charge(pbw_budget* budget, size_t size) {
  if (size > budget->limit - budget->used) {
    budget->over_limit = true;
    budget->failures++;
    return false;
  }
  budget->used += size;
  return true;
}

void pbw_budget_free(pbw_budget* budget, void* block, size_t size) {
  assert(!budget || !block || size <= budget->used);  // It goes back to the budget that gave it.
  if (budget && block) budget->used -= size;
  free(block);
}

bool pbw_budget_reserve(pbw_budget* budget, void* array_pointer, size_t* capacity, size_t needed,
                        size_t element_size) {
  if (needed <= *capacity) return true;
  size_t grown = PBW_MAX(PBW_MAX(needed, *capacity * 2), (size_t)8);
  size_t size;
  if (__builtin_mul_overflow(grown, element_size, &size)) size = PTRDIFF_MAX;
  void* array;
  memcpy(&array, array_pointer, sizeof array);
  if (!(array = pbw_budget_resize(budget, array, *capacity * element_size, size))) return false;
  memcpy(array_pointer, &array, sizeof array);
  *capacity = grown;
  return true;
}

upb_Arena* pbw_budget_new_upb_arena(pbw_budget* budget) {
  return upb_Arena_Init(NULL, 0, budget ? &budget->upb : &upb_alloc_global);
}

pbw_status pbw_fail_budget(pbw_error** error, const pbw_budget* budget) {
  if (!budget || !budget->over_limit) return pbw_fail_memory(error);
  pbw_status status = pbw_fail(error, PBW_ERROR_LIMIT,
                               "this needs more than %" PRIu64 " bytes of memory", budget->limit);
  return pbw_advise_limit(error, status, "max_memory");
}
