// The machine's stack of choices: the generators that have more to give.
#ifndef ENGINE_QUERY_MACHINE_CHOICE_H
#define ENGINE_QUERY_MACHINE_CHOICE_H

#include "engine/query/machine/loop.h"

typedef enum pbw_choice_kind {
  PBW_CHOICE_FORK,
  PBW_CHOICE_CANCELLED,
  PBW_CHOICE_TRY,
  PBW_CHOICE_TRY_END,   // Errors from above pass all choices down to number `index`.
  PBW_CHOICE_UNOPENED,  // A container that `..` has not looked into yet.
  PBW_CHOICE_LIST,
  PBW_CHOICE_CELL,      // An ARRAY or an OBJECT.
  PBW_CHOICE_ELEMENTS,  // Its item is a cursor over them.
  PBW_CHOICE_RANGE,
  PBW_CHOICE_INPUTS,
  PBW_CHOICE_LOOP,
} pbw_choice_kind;

struct pbw_choice {
  uint8_t kind;
  bool descends;  // It gives what lies below each element, too.
  const pbw_instruction* resume;
  pbw_cell* frame;
  pbw_item item;
  pbw_item place;  // The LOCATED item that `item` was in, or null.
  size_t index;
  uint64_t depth;            // In messages, when it descends.
  const pbw_routes* routes;  // For `find`.
  union {
    pbw_cursor cursor;
    pbw_loop* loop;
    struct {
      pbw_view end;
      pbw_view step;
    } range;
  };
};

PBW_MUST_USE pbw_status pbw_choices_grow(pbw_machine* machine);

// NULL after a failure was reported.
PBW_INLINE pbw_choice* pbw_choice_push(pbw_machine* machine, pbw_choice_kind kind,
                                       const pbw_instruction* resume) {
  if (PBW_UNLIKELY(machine->choice_count == machine->choice_capacity) &&
      pbw_choices_grow(machine) != PBW_OK) {
    return NULL;
  }
  pbw_choice* choice = &machine->choices[machine->choice_count++];
  choice->kind = kind;
  choice->descends = false;
  choice->resume = resume;
  choice->frame = machine->frame;
  machine->frame->references++;
  choice->item.cell = choice->place.cell = NULL;
  choice->item.view.kind = choice->place.view.kind = PBW_KIND_NULL;
  choice->item.view.flags = 0;
  choice->index = 0;
  return choice;
}

PBW_INLINE void pbw_choice_pop(pbw_machine* machine) {
  pbw_choice* choice = &machine->choices[--machine->choice_count];
  if (PBW_UNLIKELY(choice->kind == PBW_CHOICE_LOOP)) pbw_loop_end(machine, choice->loop);
  pbw_cell_release(choice->item.cell);
  pbw_cell_release(choice->place.cell);
  pbw_cell_release(choice->frame);
}

// Each takes the register and leaves a choice, to be gone back to at once.
PBW_MUST_USE pbw_status pbw_choose_element(pbw_machine* machine, const pbw_instruction* resume);
PBW_MUST_USE pbw_status pbw_choose_number(pbw_machine* machine, const pbw_instruction* resume,
                                          const pbw_item bounds[3]);
// Leaves a choice to go below the register. PBW_END if the register itself is not wanted.
PBW_MUST_USE pbw_status pbw_choose_descendant(pbw_machine* machine, const pbw_instruction* resume,
                                              const pbw_routes* routes, uint64_t depth);

// Puts the next value of the latest choice in the register, which is null. PBW_END if it gave none
// this time; it pops itself when it has no more.
PBW_MUST_USE pbw_status pbw_choice_advance(pbw_machine* machine, pbw_choice* choice);

// For a choice that descends and has put one of its elements in the register.
PBW_MUST_USE pbw_status pbw_choice_descend(pbw_machine* machine, const pbw_choice* choice,
                                           bool is_last);

// Makes the next input the latest. PBW_END after the last.
PBW_MUST_USE pbw_status pbw_machine_take_input(pbw_machine* machine, pbw_item* input);
// Worked out once for each type, and kept with the machine.
PBW_MUST_USE pbw_status pbw_routes_to(pbw_machine* machine, const pbw_type* goal,
                                      const pbw_routes** routes);

// ---- Frames ----

// After its slots, a frame has the height of the stack of choices at which each was written, and
// this bit if the slot only keeps the input of a part of the query for the part after it.
#define PBW_HEIGHT_OF_INPUT ((uint32_t)1 << 31)

PBW_INLINE uint32_t* pbw_frame_heights(const pbw_cell* frame) {
  return (uint32_t*)(frame->items + frame->capacity);
}

PBW_INLINE void pbw_machine_store(pbw_machine* machine, uint32_t slot, pbw_item value) {
  pbw_item_set(&machine->frame->items[slot], value);
  pbw_frame_heights(machine->frame)[slot] = (uint32_t)machine->choice_count;
}

// What an ARGUMENT, or any instruction on a slot, refers to.
const pbw_item* pbw_machine_variable(const pbw_machine* machine, const pbw_instruction* at);

// ---- Locations ----

// The value, whether or not it is LOCATED.
PBW_INLINE const pbw_item* pbw_item_plain(const pbw_item* item) {
  return PBW_UNLIKELY(item->view.kind == PBW_ITEM_LOCATED) ? &item->cell->items[0] : item;
}

PBW_INLINE void pbw_item_unlocate(pbw_item* item) {
  if (PBW_UNLIKELY(item->view.kind == PBW_ITEM_LOCATED)) {
    pbw_item_set(item, pbw_item_copy(&item->cell->items[0]));
  }
}

// Wraps the value. `parent` is LOCATED, or else an INT that identifies a new root.
PBW_MUST_USE pbw_status pbw_item_locate(pbw_machine* machine, pbw_item* value,
                                        const pbw_item* parent, const pbw_item* key);
// Whether it is LOCATED, at a singular field that its message does not set.
bool pbw_item_is_unset_field(const pbw_item* value);
// Replaces a value that was located below that root with its path.
PBW_MUST_USE pbw_status pbw_item_to_path(pbw_machine* machine, pbw_item* value,
                                         const pbw_item* root);

#endif
