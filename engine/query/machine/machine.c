#include "engine/query/machine/machine.h"

#include "engine/query/builtins/builtin.h"
#include "engine/query/machine/choice.h"
#include "engine/value/access.h"
#include "engine/value/assign.h"
#include "engine/value/elements.h"
#include "engine/value/keys.h"
#include "engine/value/unknown.h"
#include "engine/value/well_known.h"

// A function that recurses over a message makes several calls for each of its levels.
enum { kCallsPerLevel = 64 };

// ---- Frames ----

static pbw_cell* new_frame(pbw_machine* machine, const pbw_instruction* enter) {
  pbw_cell* frame = pbw_cell_new(&machine->runtime, enter->slot, enter->slot * sizeof(uint32_t));
  if (!frame) return NULL;
  frame->count = enter->slot;
  memset(frame->items, 0, frame->count * (sizeof(pbw_item) + sizeof(uint32_t)));
  return frame;
}

PBW_INLINE pbw_cell* frame_out(const pbw_machine* machine, uint32_t levels_up) {
  pbw_cell* frame = machine->frame;
  for (; levels_up; levels_up--) frame = frame->items[PBW_SLOT_OUTER].cell;
  return frame;
}

PBW_INLINE void enter_frame(pbw_machine* machine, pbw_cell* frame) {
  if (frame == machine->frame) return;
  frame->references++;
  pbw_cell_release(machine->frame);
  machine->frame = frame;
}

PBW_INLINE pbw_item* slot_of(const pbw_machine* machine, const pbw_instruction* at) {
  return &frame_out(machine, at->levels_up)->items[at->slot];
}

const pbw_item* pbw_machine_variable(const pbw_machine* machine, const pbw_instruction* at) {
  return at->op == PBW_OP_ARGUMENT ? &machine->arguments.cell->items[at->slot]
                                   : slot_of(machine, at);
}

// Moving the value is what lets later instructions change it in place.
PBW_INLINE pbw_item take(pbw_machine* machine, uint32_t slot) {
  pbw_item* item = &machine->frame->items[slot];
  uint32_t height = pbw_frame_heights(machine->frame)[slot] & ~PBW_HEIGHT_OF_INPUT;
  return height == machine->choice_count ? pbw_item_take(item) : pbw_item_copy(item);
}

// An input that was kept under a choice which is gone will not be read again. Left there, it would
// make each change to an accumulator a copy.
static void drop_spent_inputs(pbw_machine* machine) {
  pbw_cell* frame = machine->frame;
  const uint32_t* heights = pbw_frame_heights(frame);
  uint32_t present = (uint32_t)machine->choice_count | PBW_HEIGHT_OF_INPUT;
  for (size_t i = PBW_SLOT_FIRST; i < frame->count; i++) {
    if (heights[i] > present) pbw_item_release(&frame->items[i]);
  }
}

PBW_INLINE pbw_item fetch(pbw_machine* machine, const pbw_instruction* operand) {
  if (operand->op == PBW_OP_CONSTANT) return *operand->constant;
  if (operand->op == PBW_OP_TAKE) return take(machine, operand->slot);
  if (operand->op == PBW_OP_LOAD) return pbw_item_copy(slot_of(machine, operand));
  return pbw_item_copy(&machine->arguments.cell->items[operand->slot]);
}

PBW_INLINE pbw_item fetch_plain(pbw_machine* machine, const pbw_instruction* operand) {
  pbw_item item = fetch(machine, operand);
  pbw_item_unlocate(&item);
  return item;
}

static pbw_item code_item(const pbw_instruction* code, pbw_cell* frame, size_t depth) {
  frame->references++;
  return (pbw_item){{.kind = PBW_ITEM_CODE, .tree = code, .size = depth}, frame};
}

static pbw_status call(pbw_machine* machine, const pbw_instruction* at,
                       const pbw_instruction** next) {
  const pbw_program* program = machine->program;
  const pbw_item* caller = &machine->frame->items[PBW_SLOT_CALLER];
  size_t depth = caller->cell ? caller->view.size : 0;
  if (depth / kCallsPerLevel >= program->settings.limits.max_depth) {
    return pbw_fail_depth(machine->runtime.error, &program->settings.text, at->offset, "calls are",
                          depth);
  }
  PBW_TRY(pbw_runtime_step(&machine->runtime));
  const pbw_item* closure = at->op == PBW_OP_CALL_CLOSURE ? slot_of(machine, at) : NULL;
  const pbw_instruction* enter = closure ? closure->view.tree : &program->code.items[at->target];
  pbw_cell* frame = new_frame(machine, enter);
  if (!frame) return machine->runtime.memory_status;
  frame->items[PBW_SLOT_OUTER] =
      code_item(NULL, closure ? closure->cell : frame_out(machine, at->levels_up), 0);
  frame->items[PBW_SLOT_CALLER] =
      at->is_tail ? pbw_item_copy(caller) : code_item(*next, machine->frame, depth + 1);
  for (uint32_t i = 0; i < at->count; i++) {
    const pbw_instruction* operand = at + 1 + i;
    frame->items[PBW_SLOT_FIRST + i] =
        operand->op == PBW_OP_CLOSURE
            ? code_item(&program->code.items[operand->target], machine->frame, 0)
            : fetch(machine, operand);
  }
  pbw_cell_release(machine->frame);
  machine->frame = frame;
  *next = enter + 1;
  return PBW_OK;
}

// ---- Instructions. PBW_END from one means that it has no result. ----

static pbw_status index_located(pbw_machine* machine, const pbw_item* key) {
  PBW_HELD parent = pbw_item_copy(&machine->value);
  pbw_item_unlocate(&machine->value);
  PBW_TRY(pbw_item_index(&machine->runtime, &machine->value, key));
  return pbw_item_locate(machine, &machine->value, &parent, key);
}

static pbw_status index_by(pbw_machine* machine, const pbw_item* key, bool is_optional) {
  machine->runtime.is_quiet = is_optional;
  pbw_status status = machine->value.view.kind == PBW_ITEM_LOCATED
                          ? index_located(machine, key)
                          : pbw_item_index(&machine->runtime, &machine->value, key);
  machine->runtime.is_quiet = false;
  if (!is_optional || !machine->runtime.is_raised) return status;
  machine->runtime.is_raised = false;
  return PBW_END;
}

PBW_INLINE pbw_status run_field(pbw_machine* machine, const pbw_instruction* at) {
  pbw_view* view = &machine->value.view;
  const pbw_field* field = at->field;
  if (PBW_UNLIKELY(!field || view->kind != PBW_KIND_MESSAGE || view->type != field->parent)) {
    // What `.. | .name?` meets most.
    uint8_t kind = pbw_item_plain(&machine->value)->view.kind;
    if (at->is_optional && kind && (kind < PBW_KIND_MESSAGE || kind == PBW_KIND_LIST))
      return PBW_END;
    return index_by(machine, at->constant, at->is_optional);
  }
  PBW_TRY(pbw_view_get(pbw_reader_of(&machine->runtime, &machine->value), view, field, view));
  if (view->kind == PBW_KIND_NULL) pbw_view_unset(&machine->runtime, field, view);
  return PBW_OK;
}

PBW_INLINE pbw_status run_index(pbw_machine* machine, const pbw_instruction* at) {
  PBW_HELD key = fetch_plain(machine, at + 1);
  pbw_view* view = &machine->value.view;
  if (view->kind == PBW_KIND_LIST && key.view.kind == PBW_KIND_INT && key.view.integer >= 0) {
    return pbw_view_element(pbw_reader_of(&machine->runtime, &machine->value), view,
                            (size_t)key.view.integer, view);
  }
  if (view->kind == PBW_KIND_MAP && key.view.kind == PBW_KIND_STRING &&
      pbw_map_key(view->field)->element_kind == PBW_KIND_STRING) {
    return pbw_search_map(&machine->runtime, pbw_reader_of(&machine->runtime, &machine->value),
                          view, &key.view, view);
  }
  return index_by(machine, &key, at->is_optional);
}

static pbw_status run_descend(pbw_machine* machine, const pbw_instruction* at) {
  const pbw_routes* routes = NULL;
  if (at->count) {
    PBW_HELD name = fetch_plain(machine, at + 1);
    const pbw_type* goal = NULL;
    PBW_TRY(pbw_require_type(&machine->runtime, pbw_item_plain(&machine->value), &name, &goal));
    PBW_TRY(pbw_routes_to(machine, goal, &routes));
  }
  return pbw_choose_descendant(machine, at + 1 + at->count, routes, 0);
}

static pbw_status run_range(pbw_machine* machine, const pbw_instruction* at) {
  pbw_item bounds[3];
  for (size_t i = 0; i < 3; i++) bounds[i] = fetch_plain(machine, at + 1 + i);
  pbw_status status = PBW_OK;
  for (size_t i = 0; i < 3 && status == PBW_OK; i++)
    status = pbw_item_to_operand(&machine->runtime, &bounds[i]);
  if (status == PBW_OK) status = pbw_choose_number(machine, at + 4, bounds);
  for (size_t i = 0; i < 3; i++) pbw_item_release(&bounds[i]);
  return status == PBW_OK ? PBW_END : status;
}

static PBW_NOINLINE pbw_status locate_elements(pbw_machine* machine) {
  PBW_HELD parent = pbw_item_take(&machine->value);
  PBW_HELD tensor = pbw_item_copy(pbw_item_plain(&parent));
  PBW_TRY(pbw_item_open(&machine->runtime, &tensor));
  PBW_TRY(pbw_item_elements_unchecked(&machine->runtime, &tensor, &machine->value));
  pbw_item key = pbw_item_word(PBW_ELEMENTS_KEY);
  return pbw_item_locate(machine, &machine->value, &parent, &key);
}

static pbw_status run_native(pbw_machine* machine, const pbw_instruction* at) {
  if (PBW_UNLIKELY(machine->value.view.kind == PBW_ITEM_LOCATED) &&
      pbw_item_is_message(pbw_item_plain(&machine->value))) {
    if (at->builtin->gives == PBW_GIVES_TENSOR_VALUES) return locate_elements(machine);
    if (at->builtin->gives == PBW_GIVES_UNKNOWN_FIELDS)
      return index_located(machine, &(pbw_item){pbw_item_text(pbw_unknown_fields.name).view, NULL});
  }
  if (PBW_UNLIKELY(at->builtin->gives == PBW_GIVES_REMAINDER) && machine->value.cell &&
      machine->value.cell->references > 1)
    drop_spent_inputs(machine);
  machine->runtime.call_offset = at->offset;
  pbw_call call;
  call.runtime = &machine->runtime;
  call.builtin = at->builtin;
  call.input = &machine->value;
  call.result = pbw_item_null();
  pbw_item_unlocate(call.input);
  for (uint32_t i = 0; i < at->count; i++) call.arguments[i] = fetch_plain(machine, at + 1 + i);
  pbw_status status = pbw_builtin_run(&call);
  for (uint32_t i = 0; i < at->count; i++) pbw_cell_release(call.arguments[i].cell);
  pbw_item_set(&machine->value, call.result);
  return status;
}

static pbw_status run_object(pbw_machine* machine, const pbw_instruction* at) {
  pbw_item_release(&machine->value);
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_OBJECT, at->count, &machine->value));
  for (uint32_t i = 1; i < at->count; i += 2) {
    PBW_HELD key = fetch_plain(machine, at + i);
    PBW_TRY(pbw_item_to_key(&machine->runtime, &key));
    if (key.view.kind != PBW_KIND_STRING) {
      return pbw_raise(&machine->runtime, PBW_ERROR_TYPE,
                       "the key of an object must be a string, not %s",
                       pbw_describe_item(&machine->runtime, &key));
    }
    PBW_TRY(pbw_object_put(&machine->runtime, &machine->value, pbw_item_take(&key),
                           fetch_plain(machine, at + i + 1)));
  }
  return PBW_OK;
}

// Ends the choice of a `try` or `//`. Popping it, where possible, lets values be moved again.
static pbw_status close_choice(pbw_machine* machine, const pbw_instruction* at) {
  size_t number = (size_t)slot_of(machine, at)->view.integer;
  if (number + 1 == machine->choice_count) {
    pbw_choice_pop(machine);
  } else if (at->op == PBW_OP_ALTERNATIVE) {
    machine->choices[number].kind = PBW_CHOICE_CANCELLED;
  } else {
    pbw_choice* choice = pbw_choice_push(machine, PBW_CHOICE_TRY_END, NULL);
    if (!choice) return machine->runtime.memory_status;
    choice->index = number;
  }
  return PBW_OK;
}

static void cut(pbw_machine* machine, size_t count) {
  while (machine->choice_count > count) pbw_choice_pop(machine);
}

// Leaves a choice, to be gone back to at once, of the inputs or of the register alone.
static pbw_status choose_loop(pbw_machine* machine, const pbw_instruction* at,
                              pbw_choice_kind kind) {
  pbw_choice* choice = pbw_choice_push(machine, kind, at + 1);
  if (!choice) return machine->runtime.memory_status;
  if (kind == PBW_CHOICE_FORK) choice->item = pbw_item_take(&machine->value);
  if (at->plan) PBW_TRY(pbw_loop_start(machine, choice, at->plan));
  return PBW_END;
}

static bool takes_shortcut(const pbw_machine* machine, const pbw_instruction* at) {
  const pbw_view* list = &machine->value.view;
  if (!at->slot) return list->kind == PBW_KIND_LIST && list->size >= PBW_LONG_LIST;
  const pbw_cell* digest = slot_of(machine, at)->cell;
  return digest && digest->count;
}

// The less common instructions, which all go on with the next one.
static pbw_status run_other(pbw_machine* machine, const pbw_instruction* at) {
  pbw_item* value = &machine->value;
  switch (at->op) {
    case PBW_OP_NEW_ARRAY:
      for (size_t i = 0; i < (at->is_optional ? PBW_DIGEST_SLOTS : 1); i++)
        pbw_item_release(slot_of(machine, at) + i);
      return pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, 2, slot_of(machine, at));
    case PBW_OP_OBJECT:
      return run_object(machine, at);
    case PBW_OP_DESCEND:
      return run_descend(machine, at);
    case PBW_OP_RANGE:
      return run_range(machine, at);
    case PBW_OP_INPUTS:
      return choose_loop(machine, at, PBW_CHOICE_INPUTS);
    case PBW_OP_ENTER:
      return choose_loop(machine, at, PBW_CHOICE_FORK);
    case PBW_OP_DIGEST:
      return PBW_OK;
    case PBW_OP_MARK:
      pbw_machine_store(machine, at->slot, pbw_item_int((int64_t)machine->choice_count));
      return PBW_OK;
    case PBW_OP_CUT:
      cut(machine, (size_t)slot_of(machine, at)->view.integer);
      return PBW_OK;
    case PBW_OP_ALTERNATIVE:
      return pbw_item_is_true(pbw_item_plain(value)) ? close_choice(machine, at) : PBW_END;
    case PBW_OP_TRY_END:
      return close_choice(machine, at);
    case PBW_OP_LOCATE:
      pbw_item_unlocate(value);
      pbw_machine_store(machine, at->slot, pbw_item_int(++machine->last_location));
      return pbw_item_locate(machine, value, slot_of(machine, at), slot_of(machine, at));
    case PBW_OP_PATH:
      if (at->is_optional && pbw_item_is_unset_field(value)) return PBW_END;
      return pbw_item_to_path(machine, value, slot_of(machine, at));
    case PBW_OP_ORDER:
      drop_spent_inputs(machine);
      pbw_paths_order(slot_of(machine, at));
      return PBW_OK;
    case PBW_OP_FETCH:
      pbw_item_release(value);
      pbw_item_unlocate(slot_of(machine, at));
      return pbw_update_fetch(&machine->runtime, slot_of(machine, at), value);
    default:
      pbw_item_unlocate(value);
      pbw_item_unlocate(slot_of(machine, at) + PBW_UPDATE_ADDED);
      return pbw_update_put(&machine->runtime, slot_of(machine, at), value,
                            at->op == PBW_OP_EXTEND);
  }
}

// ---- Running ----

// Goes back to the latest choice that has a value. PBW_END if there is none.
PBW_INLINE pbw_status backtrack(pbw_machine* machine, const pbw_instruction** next) {
  for (;;) {
    pbw_item_release(&machine->value);
    if (machine->choice_count == 0) return PBW_END;
    PBW_TRY(pbw_runtime_step(&machine->runtime));
    pbw_choice* choice = &machine->choices[machine->choice_count - 1];
    enter_frame(machine, choice->frame);
    *next = choice->resume;
    pbw_status status;
    if (choice->kind == PBW_CHOICE_LIST && !choice->descends && !choice->place.cell) {
      status = pbw_cursor_next(pbw_reader_of(&machine->runtime, &choice->item), &choice->cursor,
                               &machine->value.view);
      if (PBW_LIKELY(status == PBW_OK)) {
        if ((machine->value.cell = choice->item.cell)) machine->value.cell->references++;
        return PBW_OK;
      }
      pbw_choice_pop(machine);
    } else if (choice->kind == PBW_CHOICE_LOOP) {
      // A copy, so that the caller's can stay in a register.
      const pbw_instruction* resume = *next;
      status = pbw_loop_advance(machine, choice, &resume);
      *next = resume;
    } else {
      status = pbw_choice_advance(machine, choice);
    }
    if (status != PBW_END) return status;
  }
}

// The handler of the innermost `try` around the raised error, or NULL.
static const pbw_instruction* catch_error(pbw_machine* machine) {
  while (machine->runtime.is_raised && machine->choice_count) {
    const pbw_choice* choice = &machine->choices[machine->choice_count - 1];
    if (choice->kind == PBW_CHOICE_TRY) {
      const pbw_instruction* handler = choice->resume;
      enter_frame(machine, choice->frame);
      pbw_choice_pop(machine);
      pbw_item_set(&machine->value, pbw_item_take(&machine->runtime.raised));
      machine->runtime.is_raised = false;
      return handler;
    }
    cut(machine, choice->kind == PBW_CHOICE_TRY_END ? choice->index : machine->choice_count - 1);
  }
  return NULL;
}

pbw_status pbw_machine_next(pbw_machine* machine) {
  const pbw_instruction* const code = machine->program->code.items;
  const pbw_instruction* next = machine->start;
  const pbw_instruction* at = code;
  pbw_item* const value = &machine->value;
  pbw_status status = next ? PBW_OK : PBW_END;
  machine->start = NULL;
  for (;;) {
    if (status != PBW_OK) {
      if (status == PBW_END) status = backtrack(machine, &next);
      if (PBW_UNLIKELY(status != PBW_OK) && !(next = catch_error(machine))) break;
      status = PBW_OK;
    }
    at = next;
    next = at + 1 + at->count;
    switch (at->op) {
      case PBW_OP_CONSTANT:
      case PBW_OP_ARGUMENT:
      case PBW_OP_LOAD:
      case PBW_OP_TAKE:
        pbw_item_set(value, fetch(machine, at));
        break;
      case PBW_OP_DRAIN:
        pbw_item_set(value, pbw_item_take(slot_of(machine, at)));
        break;
      case PBW_OP_SAVE:
        pbw_machine_store(machine, at->slot, pbw_item_copy(value));
        // One with a target stores the state of a loop.
        if (!at->target) pbw_frame_heights(machine->frame)[at->slot] |= PBW_HEIGHT_OF_INPUT;
        break;
      case PBW_OP_MOVE:
        pbw_machine_store(machine, at->slot, pbw_item_take(value));
        break;
      case PBW_OP_FIELD:
        status = run_field(machine, at);
        break;
      case PBW_OP_INDEX:
        status = run_index(machine, at);
        break;
      case PBW_OP_ITERATE:
        status = pbw_choose_element(machine, next);
        if (status == PBW_OK) status = PBW_END;
        break;
      case PBW_OP_NATIVE:
        status = run_native(machine, at);
        break;
      case PBW_OP_APPEND:
        pbw_item_unlocate(value);
        status = pbw_container_push(&machine->runtime, slot_of(machine, at), pbw_item_take(value));
        if (status == PBW_OK) status = PBW_END;
        break;
      case PBW_OP_JUMP:
        next = code + at->target;
        break;
      case PBW_OP_SHORTCUT:
        if (!takes_shortcut(machine, at)) next = code + at->target;
        break;
      case PBW_OP_BRANCH:
        status = pbw_check_condition(&machine->runtime, pbw_item_plain(value), at->offset);
        if (!pbw_item_is_true(pbw_item_plain(value))) next = code + at->target;
        pbw_item_set(value, take(machine, at->slot));
        break;
      case PBW_OP_FORK:
      case PBW_OP_AFTER:
      case PBW_OP_TRY: {
        pbw_choice* choice = pbw_choice_push(
            machine, at->op == PBW_OP_TRY ? PBW_CHOICE_TRY : PBW_CHOICE_FORK, code + at->target);
        if (!choice) {
          status = machine->runtime.memory_status;
        } else if (at->op == PBW_OP_FORK) {
          choice->item = pbw_item_copy(value);
        }
        break;
      }
      case PBW_OP_BACKTRACK:
        status = PBW_END;
        break;
      case PBW_OP_CALL:
      case PBW_OP_CALL_CLOSURE: {
        // A copy, so that `next` can stay in a register.
        const pbw_instruction* entry = next;
        status = call(machine, at, &entry);
        next = entry;
        break;
      }
      case PBW_OP_RETURN: {
        const pbw_item* caller = &machine->frame->items[PBW_SLOT_CALLER];
        next = caller->view.tree;
        enter_frame(machine, caller->cell);
        break;
      }
      case PBW_OP_YIELD:
        return PBW_OK;
      default:
        status = run_other(machine, at);
    }
  }
  if (status == PBW_ERROR_CANCELLED && machine->runtime.has_halted) status = PBW_END;
  if (status != PBW_END) status = pbw_runtime_report(&machine->runtime, status, at->offset);
  pbw_machine_stop(machine);
  return status;
}

// ---- Life cycle ----

pbw_status pbw_machine_init(pbw_machine* machine, const pbw_program* program, pbw_error** error) {
  memset(machine, 0, sizeof *machine);
  machine->program = program;
  pbw_runtime_init(&machine->runtime, &program->settings, error);
  if (!(machine->main_frame = new_frame(machine, program->code.items))) {
    return machine->runtime.memory_status;
  }
  enter_frame(machine, machine->main_frame);
  return pbw_machine_make_arguments(machine);
}

void pbw_machine_stop(pbw_machine* machine) {
  cut(machine, 0);
  machine->start = NULL;
  pbw_item_release(&machine->value);
  pbw_item_release(&machine->runtime.latest_input);
  pbw_cell* frame = machine->main_frame;
  enter_frame(machine, frame);
  for (size_t i = PBW_SLOT_FIRST; i < frame->count; i++) pbw_item_release(&frame->items[i]);
  pbw_feed* feed = &machine->runtime.root.feed;
  if (!feed->view.kind || machine->keeps_input) return;
  pbw_reader_reset(&machine->runtime.root.reader);
  feed->release(feed->handle);
  *feed = (pbw_feed){0};
  machine->runtime.root.reader.origin = NULL;
}

void pbw_machine_start(pbw_machine* machine, const pbw_feed* feed) {
  pbw_machine_stop(machine);
  machine->runtime.root.feed = *feed;
  machine->runtime.root.reader.origin = feed->origin;
  machine->value.view = feed->view;
  const pbw_instruction* enter = machine->program->code.items;
  // A longer message is for the loops inside the query.
  bool is_planned =
      enter->plan && enter->plan->helps_one && feed->view.kind && feed->view.size < 1 << 16;
  machine->start = enter + !is_planned;
  pbw_runtime_allow_steps(&machine->runtime, machine->program->settings.limits.max_steps);
  machine->runtime.matched = machine->runtime.zeroed.count = 0;
  machine->runtime.has_halted = false;
}

pbw_status pbw_machine_start_each(pbw_machine* machine) {
  pbw_machine_start(machine, &(pbw_feed){0});
  machine->start = NULL;
  pbw_status status = choose_loop(machine, machine->program->code.items, PBW_CHOICE_INPUTS);
  return status == PBW_END ? PBW_OK : status;
}

void pbw_machine_free(pbw_machine* machine) {
  if (machine->main_frame) pbw_machine_stop(machine);
  pbw_loops_free(machine);
  pbw_cell_release(machine->frame);
  pbw_cell_release(machine->main_frame);
  pbw_item_release(&machine->arguments);
  pbw_patterns_free(&machine->runtime);
  for (size_t i = 0; i < machine->routes.capacity; i++) {
    const pbw_routes* routes = machine->routes.entries[i].value;
    if (routes) pbw_schema_release((pbw_schema*)routes->goal->schema);
  }
  pbw_budget_free(&machine->runtime.budget, machine->choices,
                  machine->choice_capacity * sizeof(pbw_choice));
  pbw_runtime_free(&machine->runtime);
}
