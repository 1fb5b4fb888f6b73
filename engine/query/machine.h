// Runs a program, one result at a time, without recursion.
#ifndef ENGINE_QUERY_MACHINE_H
#define ENGINE_QUERY_MACHINE_H

#include "engine/query/program.h"

// A message that a query reads, as the layer above gives it.
typedef struct pbw_feed {
  pbw_view view;             // Null if there is none.
  const pbw_origin* origin;  // Or NULL.
  const char* path;          // Of its file, for external data; or NULL.
  void* handle;              // Keeps all of these alive.
  void (*release)(void* handle);
} pbw_feed;

// Each has a reader of its own, so that what was learnt of it goes with it.
typedef struct pbw_reading {
  pbw_feed feed;
  pbw_reader reader;
} pbw_reading;

void pbw_reading_free(pbw_reading* input);

typedef struct pbw_choice pbw_choice;
typedef struct pbw_patterns pbw_patterns;

// Must not move.
struct pbw_machine {
  const pbw_program* program;
  pbw_error** error;  // Set before each call.
  pbw_item value;     // The register; between calls, the current result.
  pbw_cell* frame;
  pbw_cell* main_frame;
  const pbw_instruction* start;  // Until the first result is asked for.
  pbw_choice* choices;
  size_t choice_count;
  size_t choice_capacity;
  uint64_t steps_left;                 // Until the next poll.
  uint64_t steps_to_come;              // After those.
  bool (*should_stop)(void* context);  // May be NULL.
  void* poll_context;
  int64_t last_location;  // Tells the values of one `path(f)` from those of another.
  bool keeps_input;       // Even when the run ends, for a result that is still in use.
  uint64_t matched;       // Places that were assigned or deleted in this run.

  bool has_halted;  // By `halt` or `halt_error`, in the latest run.
  int halt_status;

  pbw_warnings warnings;
  unsigned warned;       // The pbw_warning_kinds that were given. Each is given once.
  uint32_t call_offset;  // In the expression, of the builtin that is running.

  // An error that `try` can catch, on its way there.
  pbw_item raised;
  bool is_raised;
  bool is_quiet;  // Under "?": nobody will read the text of an error.
  pbw_status memory_status;

  pbw_reading root;
  pbw_item latest_input;  // From `inputs`.
  // Gives PBW_END after the last. May be NULL.
  pbw_status (*next_feed)(void* context, pbw_feed* feed, pbw_error** error);
  void* feed_context;

  pbw_item arguments;
  pbw_budget budget;
  pbw_arena arena;  // For what is kept from run to run.
  pbw_table routes;
  pbw_patterns* patterns;
  char descriptions[2][160];
  unsigned next_description;
};

// Free it after a failure too.
PBW_MUST_USE pbw_status pbw_machine_init(pbw_machine* machine, const pbw_program* program,
                                         pbw_error** error);
void pbw_machine_free(pbw_machine* machine);
// A step of pbw_machine_init.
PBW_MUST_USE pbw_status pbw_machine_make_arguments(pbw_machine* machine);

// Ends any run and begins one. Takes over the feed.
void pbw_machine_start(pbw_machine* machine, const pbw_feed* feed);
// Leaves the next result in machine->value. Anything but PBW_OK ends the run.
PBW_MUST_USE pbw_status pbw_machine_next(pbw_machine* machine);
void pbw_machine_stop(pbw_machine* machine);

// The input that a view was read from. Bytes that the query made count as the root's.
PBW_INLINE pbw_reading* pbw_reading_of(pbw_machine* machine, const pbw_item* item) {
  pbw_cell* cell = item->cell;
  return cell && cell->role == PBW_CELL_INPUT ? (pbw_reading*)(cell + 1) : &machine->root;
}

// The input that was begun last.
static inline const pbw_reading* pbw_machine_current_input(pbw_machine* machine) {
  return pbw_reading_of(machine, &machine->latest_input);
}

PBW_INLINE pbw_reader* pbw_reader_of(pbw_machine* machine, const pbw_item* item) {
  pbw_reader* reader = &pbw_reading_of(machine, item)->reader;
  reader->error = machine->error;
  return reader;
}

// To mark, use and release.
static inline pbw_arena* pbw_machine_scratch(pbw_machine* machine) {
  return &machine->root.reader.scratch;
}

// ---- Failing. Limits and faults in the data cannot be caught. ----

PBW_COLD pbw_status pbw_machine_fail_memory(pbw_machine* machine);
PBW_COLD pbw_status pbw_machine_fail_depth(pbw_machine* machine);

PBW_INLINE void pbw_machine_allow_steps(pbw_machine* machine, uint64_t count) {
  machine->steps_left = PBW_MIN(count, (uint64_t)1 << 18);
  machine->steps_to_come = count - machine->steps_left;
}

// Counts steps that were already taken. The next one meets the limit, if they passed it.
PBW_INLINE void pbw_machine_charge(pbw_machine* machine, uint64_t count) {
  uint64_t from_slice = PBW_MIN(count, machine->steps_left);
  machine->steps_left -= from_slice;
  machine->steps_to_come -= PBW_MIN(count - from_slice, machine->steps_to_come);
}

// Takes one step, unless the limit or the caller forbids it.
PBW_COLD pbw_status pbw_machine_poll(pbw_machine* machine);

PBW_INLINE pbw_status pbw_machine_step(pbw_machine* machine) {
  if (PBW_UNLIKELY(machine->steps_left == 0)) return pbw_machine_poll(machine);
  machine->steps_left--;
  return PBW_OK;
}

// For each array or object in a recursion over a value; two of them count as one level, as a list
// of messages does. It is a step too, since values can share their parts.
static inline pbw_status pbw_machine_descend(pbw_machine* machine, uint64_t depth) {
  if (depth / 2 > machine->program->limits.max_depth) return pbw_machine_fail_depth(machine);
  return pbw_machine_step(machine);
}

// Raises an error that `try` can catch.
PBW_COLD pbw_status pbw_raise(pbw_machine* machine, pbw_status status, const char* format, ...)
    PBW_PRINTF(3);
// Raises the message of a call that failed with `status`, and frees `error`.
PBW_COLD pbw_status pbw_raise_error(pbw_machine* machine, pbw_status status, pbw_error* error);
// Turns the raised error, if there is one, into the caller's, at this place in the expression.
PBW_COLD pbw_status pbw_machine_report(pbw_machine* machine, pbw_status status, size_t offset);

// ---- Warnings, where a query does what its writer may not expect ----

typedef enum pbw_warning_kind {
  PBW_WARNING_UNSET = 1,
  PBW_WARNING_FALSE_MESSAGE = 2
} pbw_warning_kind;

PBW_COLD pbw_status pbw_warn_of_unset(pbw_machine* machine, const pbw_field* field);
PBW_COLD pbw_status pbw_warn_if_false(pbw_machine* machine, const pbw_item* message,
                                      uint32_t offset);

// For two values that are compared or added: is one null in place of a declared default?
PBW_INLINE pbw_status pbw_check_unset(pbw_machine* machine, const pbw_item* a, const pbw_item* b) {
  const pbw_view* null = &(a->view.kind ? b : a)->view;
  bool is_default = !null->kind && (null->flags & PBW_ITEM_UNSET) && null->field->has_default;
  return PBW_UNLIKELY(is_default) && (a->view.kind || b->view.kind)
             ? pbw_warn_of_unset(machine, null->field)
             : PBW_OK;
}

// For a value that is tested: is it a message that is true, being set, but stands for false?
PBW_INLINE pbw_status pbw_check_condition(pbw_machine* machine, const pbw_item* value,
                                          uint32_t offset) {
  bool is_well_known = value->view.kind == PBW_KIND_MESSAGE && value->view.type->well_known;
  return PBW_UNLIKELY(is_well_known) ? pbw_warn_if_false(machine, value, offset) : PBW_OK;
}

// Such as `number (5)`, for an error. The latest two are valid.
const char* pbw_describe_item(pbw_machine* machine, const pbw_item* item);

#endif
