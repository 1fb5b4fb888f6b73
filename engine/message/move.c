#include "engine/message/move.h"

#include <assert.h>

typedef struct removal {
  uintptr_t address;
  bool is_claimed;
} removal;

static pbw_bytes key_of(const uintptr_t* address) {
  return (pbw_bytes){(const char*)address, sizeof *address};
}

bool pbw_removals_add(pbw_removals* removals, pbw_arena* arena, const upb_Message* tree) {
  removal* added = PBW_NEW(arena, removal, 1);
  if (!added) return false;
  added->address = (uintptr_t)tree;
  pbw_table_entry* entry = pbw_table_insert(&removals->by_address, arena, key_of(&added->address));
  if (entry) entry->value = added;
  return entry != NULL;
}

bool pbw_removals_claim(pbw_removals* removals, const upb_Message* tree) {
  uintptr_t address = (uintptr_t)tree;
  removal* found = pbw_table_find(&removals->by_address, key_of(&address));
  if (!found || found->is_claimed) return false;
  found->is_claimed = true;
  return true;
}

bool pbw_move_is_completed_by(const pbw_pending_move* move, uint64_t generation,
                              const upb_Array* list, size_t index) {
  return move->copy && move->generation == generation && move->list == list &&
         upb_Array_Get(list, index).msg_val == move->original;
}

void pbw_move_complete(pbw_pending_move* move) {
  assert(upb_Array_Get(move->list, move->index).msg_val == move->copy);
  upb_Array_Set(move->list, move->index, (upb_MessageValue){.msg_val = move->original});
  move->copy = NULL;
}
