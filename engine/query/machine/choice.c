#include "engine/query/machine/choice.h"

#include "engine/value/access.h"
#include "engine/value/elements.h"
#include "engine/value/number.h"
#include "engine/value/well_known.h"

pbw_status pbw_choices_grow(pbw_machine* machine) {
  // Slots record the height of the stack in 32 bits.
  bool grew =
      machine->choice_count < INT32_MAX &&
      pbw_budget_reserve(&machine->runtime.budget, &machine->choices, &machine->choice_capacity,
                         machine->choice_count + 1, sizeof(pbw_choice));
  return grew ? PBW_OK : pbw_runtime_fail_memory(&machine->runtime);
}

// ---- Locations ----

enum { kValue, kParent, kKey, kLocationItems };

pbw_status pbw_item_locate(pbw_machine* machine, pbw_item* value, const pbw_item* parent,
                           const pbw_item* key) {
  pbw_item located = {0};
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_LOCATED, kLocationItems, &located));
  located.view.integer = parent->view.integer;
  located.view.size = parent->view.kind == PBW_ITEM_LOCATED ? parent->view.size + 1 : 0;
  located.cell->items[kValue] = *value;
  located.cell->items[kParent] = pbw_item_copy(parent);
  located.cell->items[kKey] = pbw_item_copy(key);
  located.cell->count = kLocationItems;
  *value = located;
  return PBW_OK;
}

bool pbw_item_is_unset_field(const pbw_item* value) {
  const pbw_view* view = &pbw_item_plain(value)->view;
  return value->view.kind == PBW_ITEM_LOCATED && !view->kind && (view->flags & PBW_ITEM_UNSET);
}

pbw_status pbw_item_to_path(pbw_machine* machine, pbw_item* value, const pbw_item* root) {
  if (value->view.kind != PBW_ITEM_LOCATED || value->view.integer != root->view.integer) {
    return pbw_raise(&machine->runtime, PBW_ERROR_TYPE,
                     "this must select parts of its input, but it computes %s",
                     pbw_describe_item(&machine->runtime, pbw_item_plain(value)));
  }
  size_t length = value->view.size;
  pbw_item path = {0};
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, length, &path));
  path.cell->count = length;
  size_t depth = 0;
  bool enters_message = false;
  for (const pbw_cell* at = value->cell; length; at = at->items[kParent].cell) {
    // A slice on the way stays in its array.
    depth += !depth || at->items[kKey].view.kind != PBW_ITEM_OBJECT;
    enters_message |= pbw_item_is_message(pbw_item_plain(&at->items[kParent]));
    path.cell->items[--length] = pbw_item_copy(&at->items[kKey]);
  }
  path.view.size = enters_message ? depth : 0;
  pbw_item_set(value, path);
  return PBW_OK;
}

// ---- Containers ----

static void hold_container(pbw_choice* choice, pbw_item container) {
  if (container.view.kind == PBW_ITEM_LOCATED) {
    choice->place = container;
    container = pbw_item_copy(pbw_item_plain(&container));
  }
  choice->item = container;
}

static pbw_status open_container(pbw_machine* machine, pbw_choice* choice) {
  if (choice->item.view.kind == PBW_KIND_LIST) {
    choice->kind = PBW_CHOICE_LIST;
    pbw_cursor_init(&choice->cursor, &choice->item.view);
    if (choice->place.cell || (choice->descends && !choice->routes)) return PBW_OK;
    const pbw_plan* plan = choice->resume[choice->descends ? -2 : -1].plan;
    return plan && choice->item.view.size >= PBW_LONG_LIST ? pbw_loop_start(machine, choice, plan)
                                                           : PBW_OK;
  }
  if (choice->item.view.kind == PBW_ITEM_ELEMENTS) {
    PBW_HELD elements = pbw_item_take(&choice->item);
    choice->item.view.flags = 0;
    choice->kind = PBW_CHOICE_ELEMENTS;
    return pbw_item_open_elements(&machine->runtime, &elements, &choice->item);
  }
  PBW_TRY(pbw_item_expand(&machine->runtime, &choice->item));
  choice->kind = choice->item.view.kind ? PBW_CHOICE_CELL : PBW_CHOICE_CANCELLED;
  return PBW_OK;
}

pbw_status pbw_choose_element(pbw_machine* machine, const pbw_instruction* resume) {
  const pbw_item* value = pbw_item_plain(&machine->value);
  if (value->view.kind == PBW_KIND_NULL) return PBW_OK;
  if (value->view.kind < PBW_KIND_MESSAGE) {
    if (resume[-1].is_optional) return PBW_OK;
    return pbw_raise(&machine->runtime, PBW_ERROR_TYPE, "cannot iterate over %s",
                     pbw_describe_item(&machine->runtime, value));
  }
  pbw_choice* choice = pbw_choice_push(machine, PBW_CHOICE_UNOPENED, resume);
  if (!choice) return machine->runtime.memory_status;
  hold_container(choice, pbw_item_take(&machine->value));
  return open_container(machine, choice);
}

pbw_status pbw_choose_descendant(pbw_machine* machine, const pbw_instruction* resume,
                                 const pbw_routes* routes, uint64_t depth) {
  const pbw_item* value = pbw_item_plain(&machine->value);
  if (value->view.kind < PBW_KIND_MESSAGE) return routes ? PBW_END : PBW_OK;
  bool is_message = pbw_item_is_message(value);
  if (is_message && depth > machine->program->settings.limits.max_depth) {
    return value->view.kind == PBW_ITEM_PATCH
               ? pbw_runtime_fail_depth(&machine->runtime)
               : pbw_reader_fail_depth(pbw_reader_of(&machine->runtime, value), &value->view);
  }
  pbw_choice* choice = pbw_choice_push(machine, PBW_CHOICE_UNOPENED, resume);
  if (!choice) return machine->runtime.memory_status;
  hold_container(choice, pbw_item_copy(&machine->value));
  choice->descends = true;
  choice->routes = routes;
  choice->depth = depth + is_message;
  if (!routes) return PBW_OK;
  if (!is_message) return PBW_END;
  PBW_HELD content = {0};
  PBW_TRY(pbw_item_unpack(&machine->runtime, value, &content));
  pbw_bytes goal = routes->goal->full_name;
  bool is_goal = pbw_bytes_equal(value->view.type->full_name, goal) ||
                 (content.view.kind && pbw_bytes_equal(content.view.type->full_name, goal));
  return is_goal ? PBW_OK : PBW_END;
}

pbw_status pbw_choice_descend(pbw_machine* machine, const pbw_choice* choice, bool is_last) {
  pbw_item* value = (pbw_item*)pbw_item_plain(&machine->value);
  if (value->view.kind == PBW_KIND_ENUM || pbw_item_well_known(value))
    value->view.flags |= PBW_ITEM_UNNAMED;
  const pbw_instruction* resume = choice->resume;
  const pbw_routes* routes = choice->routes;
  uint64_t depth = choice->depth;
  if (is_last) pbw_choice_pop(machine);
  return pbw_choose_descendant(machine, resume, routes, depth);
}

pbw_status pbw_routes_to(pbw_machine* machine, const pbw_type* goal, const pbw_routes** routes) {
  *routes = pbw_table_find(&machine->routes, (pbw_bytes){(const char*)&goal, sizeof goal});
  if (*routes) return PBW_OK;
  pbw_arena* arena = &machine->runtime.arena;
  pbw_routes* made = pbw_routes_new(arena, goal, machine->program->settings.use_hints);
  pbw_table_entry* entry =
      made ? pbw_table_insert(&machine->routes, arena,
                              (pbw_bytes){(const char*)&made->goal, sizeof goal})
           : NULL;
  if (!entry) return pbw_runtime_fail_memory(&machine->runtime);
  // The address is a key only while no other type can have it.
  pbw_schema_retain(goal->schema);
  *routes = entry->value = made;
  return PBW_OK;
}

static pbw_status advance_container(pbw_machine* machine, pbw_choice* choice) {
  pbw_item key = pbw_item_int((int64_t)choice->index);
  bool is_last = false;
  if (choice->kind == PBW_CHOICE_LIST) {
    pbw_view element;
    pbw_status status =
        pbw_cursor_next(pbw_reader_of(&machine->runtime, &choice->item), &choice->cursor, &element);
    if (status == PBW_END) pbw_choice_pop(machine);
    PBW_TRY(status);
    machine->value = pbw_item_within(&choice->item, &element);
    choice->index++;
  } else if (choice->kind == PBW_CHOICE_ELEMENTS) {
    pbw_status status = pbw_cursor_next_element(&machine->runtime, &choice->item, &machine->value);
    if (status == PBW_END) pbw_choice_pop(machine);
    PBW_TRY(status);
    choice->index++;
  } else {
    const pbw_cell* cell = choice->item.cell;
    if (cell->count == 0) {
      pbw_choice_pop(machine);
      return PBW_END;
    }
    if (choice->item.view.kind == PBW_ITEM_OBJECT) key = cell->items[choice->index++];
    machine->value = pbw_item_copy(&cell->items[choice->index++]);
    is_last = choice->index == cell->count;
  }
  if (choice->place.cell) PBW_TRY(pbw_item_locate(machine, &machine->value, &choice->place, &key));
  if (choice->descends) return pbw_choice_descend(machine, choice, is_last);
  if (is_last) pbw_choice_pop(machine);
  return PBW_OK;
}

// ---- Ranges ----

pbw_status pbw_choose_number(pbw_machine* machine, const pbw_instruction* resume,
                             const pbw_item bounds[3]) {
  for (size_t i = 0; i < 3; i++) {
    if (pbw_item_class(&bounds[i]) != PBW_CLASS_NUMBER) {
      return pbw_raise(&machine->runtime, PBW_ERROR_TYPE, "range needs numbers, not %s",
                       pbw_describe_item(&machine->runtime, &bounds[i]));
    }
  }
  pbw_choice* choice = pbw_choice_push(machine, PBW_CHOICE_RANGE, resume);
  if (!choice) return machine->runtime.memory_status;
  choice->item.view = bounds[0].view;
  choice->range.end = bounds[1].view;
  choice->range.step = bounds[2].view;
  return PBW_OK;
}

static pbw_status advance_range(pbw_machine* machine, pbw_choice* choice) {
  pbw_item* at = &choice->item;
  const pbw_item end = {.view = choice->range.end}, step = {.view = choice->range.step};
  double stride = pbw_item_double(&step);
  int order = pbw_number_compare(at, &end);
  if (!(stride > 0 ? order < 0 : stride < 0 && order > 0)) {
    pbw_choice_pop(machine);
    return PBW_END;
  }
  machine->value = *at;
  *at = pbw_item_is_integer(at) && pbw_item_is_integer(&step)
            ? pbw_item_wide(pbw_item_integer(at) + pbw_item_integer(&step))
            : pbw_item_real(pbw_item_double(at) + stride);
  return PBW_OK;
}

// ---- Inputs ----

// The record at hand is the stream's. One that the query still holds when the next comes is its
// own.
static pbw_status charge_if_kept(pbw_runtime* runtime, const pbw_item* record) {
  if (!record->cell || record->cell->references == 1) return PBW_OK;
  pbw_feed_state* input = pbw_feed_state_of(runtime, record);
  if (!pbw_budget_charge(&runtime->budget, input->feed.heap_size))
    return pbw_runtime_fail_memory(runtime);
  input->charged = input->feed.heap_size;
  return PBW_OK;
}

pbw_status pbw_machine_take_input(pbw_machine* machine, pbw_item* item) {
  if (!machine->next_feed) return PBW_END;
  pbw_feed feed;
  PBW_TRY(machine->next_feed(machine->feed_context, &feed, machine->runtime.error));
  machine->input_count++;
  pbw_cell* cell = pbw_cell_new(&machine->runtime, 0, sizeof(pbw_feed_state));
  if (!cell) {
    feed.release(feed.handle);
    return machine->runtime.memory_status;
  }
  cell->role = PBW_CELL_INPUT;
  pbw_feed_state* input = (pbw_feed_state*)(cell + 1);
  input->feed = feed;
  input->charged = 0;
  pbw_reader_init(&input->reader, &machine->program->settings.limits, &machine->runtime.budget);
  input->reader.origin = feed.origin;
  input->reader.use_hints = machine->program->settings.use_hints;
  *item = (pbw_item){feed.view, cell};
  PBW_TRY(charge_if_kept(&machine->runtime, &machine->runtime.latest_input));
  pbw_item_set(&machine->runtime.latest_input, pbw_item_copy(item));
  pbw_runtime_allow_steps(&machine->runtime, machine->program->settings.limits.max_steps);
  return PBW_OK;
}

pbw_status pbw_choice_advance(pbw_machine* machine, pbw_choice* choice) {
  switch (choice->kind) {
    case PBW_CHOICE_FORK:
      machine->value = pbw_item_take(&choice->item);
      pbw_choice_pop(machine);
      return PBW_OK;
    case PBW_CHOICE_UNOPENED:
      if (choice->routes && pbw_item_is_message(&choice->item)) {
        PBW_TRY(pbw_routes_follow(&machine->runtime, choice->routes, &choice->item));
      }
      PBW_TRY(open_container(machine, choice));
      return PBW_END;
    case PBW_CHOICE_LIST:
    case PBW_CHOICE_CELL:
    case PBW_CHOICE_ELEMENTS:
      return advance_container(machine, choice);
    case PBW_CHOICE_RANGE:
      return advance_range(machine, choice);
    case PBW_CHOICE_INPUTS: {
      pbw_status status = pbw_machine_take_input(machine, &machine->value);
      if (status == PBW_END) pbw_choice_pop(machine);
      return status;
    }
    default:
      pbw_choice_pop(machine);
      return PBW_END;
  }
}
