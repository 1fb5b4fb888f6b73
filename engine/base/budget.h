// Heap memory counted against pbw_limits.max_memory. A NULL budget is unlimited.
#ifndef ENGINE_BASE_BUDGET_H
#define ENGINE_BASE_BUDGET_H

#include "engine/base/error.h"
#include "upb/mem/alloc.h"
#include "upb/mem/arena.h"

// Belongs to one thread at a time, and must outlive what was allocated from it.
typedef struct pbw_budget {
  upb_alloc upb;  // First, so that upb's callback finds the rest.
  uint64_t limit;
  uint64_t used;
  bool over_limit;  // The latest refusal came from the limit, not from malloc.
  // Counts refusals. Parts of upb carry on after one, so compare it across such calls.
  uint64_t failures;
} pbw_budget;

void pbw_budget_init(pbw_budget* budget, uint64_t limit);

// As realloc, with the old size. `block` may be NULL; `size` may not be 0.
PBW_MUST_USE void* pbw_budget_resize(pbw_budget* budget, void* block, size_t old_size, size_t size);
void pbw_budget_free(pbw_budget* budget, void* block, size_t size);

// Counts memory that came from elsewhere, until it is refunded.
PBW_MUST_USE bool pbw_budget_charge(pbw_budget* budget, size_t size);
static inline void pbw_budget_refund(pbw_budget* budget, size_t size) { budget->used -= size; }

// Makes room for `needed` elements in a heap array, doubling. Free it with pbw_budget_free.
PBW_MUST_USE bool pbw_budget_reserve(pbw_budget* budget, void* array_pointer, size_t* capacity,
                                     size_t needed, size_t element_size);

// A upb arena that draws on the budget, or NULL.
upb_Arena* pbw_budget_new_upb_arena(pbw_budget* budget);

// The error for a refused allocation: the limit, or plain exhaustion.
PBW_COLD pbw_status pbw_fail_budget(pbw_error** error, const pbw_budget* budget);

#endif
