// What a query's values need while they are made and read: memory, limits, inputs and a way to
// fail.
//
// A runtime belongs to one thread at a time, must not move, and outlives every item made with it.
#ifndef ENGINE_VALUE_RUNTIME_H
#define ENGINE_VALUE_RUNTIME_H

#include "engine/value/item.h"

// A string or an integer that the expression may look up in a map.
typedef struct pbw_constant_key {
  pbw_view key;
  uint32_t offset;
} pbw_constant_key;

typedef struct pbw_watched_key pbw_watched_key;

// What a query was compiled with. Immutable, and shared by its runtimes.
typedef struct pbw_query_settings {
  pbw_text text;
  const pbw_type* type;  // Or NULL.
  pbw_limits limits;
  pbw_sink log;  // No function if there is none.
  PBW_VECTOR(pbw_constant_key) keys;
  bool use_hints;
  bool is_edit;
  bool unset_as_default;
} pbw_query_settings;

// A message that a query reads, as the layer above gives it.
typedef struct pbw_feed {
  pbw_view view;             // Null if there is none.
  const pbw_origin* origin;  // Or NULL.
  const char* path;          // Of its file, for external data; or NULL.
  const char* data_root;     // As in pbw_reader.
  void* handle;              // Keeps all of these alive.
  void (*release)(void* handle);
  size_t heap_size;  // That the handle holds.
} pbw_feed;

// Each has a reader of its own, so that what was learnt of it goes with it.
typedef struct pbw_feed_state {
  pbw_feed feed;
  pbw_reader reader;
  size_t charged;  // To the reader's budget: the feed's heap, once it outlives its turn.
} pbw_feed_state;

void pbw_feed_state_free(pbw_feed_state* input);

struct pbw_runtime {
  const pbw_query_settings* settings;
  pbw_error** error;  // Set before each call.

  uint64_t steps_left;     // Until the next poll.
  uint64_t steps_to_come;  // After those.
  pbw_poll poll;
  uint64_t matched;  // Places that were assigned or deleted in this run.
  // The fields without presence that it gave their zero. The wire cannot tell that from clearing
  // them, but text can.
  PBW_VECTOR(const pbw_field*) zeroed;

  bool has_halted;  // By `halt` or `halt_error`, in the latest run.
  int halt_status;

  pbw_warnings warnings;
  unsigned warned;       // The pbw_warning_kinds that were given. Each is given once.
  uint32_t call_offset;  // In the expression, of the builtin that is running.
  pbw_watched_key* const* watched_keys;  // One for each key of the settings, or NULL.
  uint64_t long_maps[16];                // Hashes of those that keys.c has looked through lately.

  // An error that `try` can catch, on its way there.
  pbw_item raised;
  bool is_raised;
  bool is_quiet;  // Under "?": nobody will read the text of an error.
  pbw_status memory_status;

  pbw_feed_state root;
  pbw_item latest_input;  // From `inputs`.

  pbw_budget budget;
  pbw_arena arena;                // For what is kept from run to run.
  struct pbw_patterns* patterns;  // Compiled regular expressions, which their builtins own.
  char descriptions[2][160];
  unsigned next_description;
  uint32_t last_stamp;  // That a cell was given.
};

void pbw_runtime_init(pbw_runtime* runtime, const pbw_query_settings* settings, pbw_error** error);
void pbw_runtime_free(pbw_runtime* runtime);

// The input that a view was read from. Bytes that the query made count as the root's.
PBW_INLINE pbw_feed_state* pbw_feed_state_of(pbw_runtime* runtime, const pbw_item* item) {
  pbw_cell* cell = item->cell;
  return cell && cell->role == PBW_CELL_INPUT ? (pbw_feed_state*)(cell + 1) : &runtime->root;
}

// The input that was begun last.
static inline const pbw_feed_state* pbw_runtime_current_input(pbw_runtime* runtime) {
  return pbw_feed_state_of(runtime, &runtime->latest_input);
}

PBW_INLINE pbw_reader* pbw_reader_of(pbw_runtime* runtime, const pbw_item* item) {
  pbw_reader* reader = &pbw_feed_state_of(runtime, item)->reader;
  reader->error = runtime->error;
  return reader;
}

// To mark, use and release.
static inline pbw_arena* pbw_runtime_scratch(pbw_runtime* runtime) {
  return &runtime->root.reader.scratch;
}

// ---- Failing. Limits and faults in the data cannot be caught. ----

PBW_COLD pbw_status pbw_runtime_fail_memory(pbw_runtime* runtime);
PBW_COLD pbw_status pbw_runtime_fail_depth(pbw_runtime* runtime);

PBW_INLINE void pbw_runtime_allow_steps(pbw_runtime* runtime, uint64_t count) {
  runtime->steps_left = PBW_MIN(count, (uint64_t)1 << 18);
  runtime->steps_to_come = count - runtime->steps_left;
}

// Counts steps that were already taken. The next one meets the limit, if they passed it.
PBW_INLINE void pbw_runtime_charge(pbw_runtime* runtime, uint64_t count) {
  uint64_t from_slice = PBW_MIN(count, runtime->steps_left);
  runtime->steps_left -= from_slice;
  runtime->steps_to_come -= PBW_MIN(count - from_slice, runtime->steps_to_come);
}

// Takes one step, unless the limit or the caller forbids it.
PBW_COLD pbw_status pbw_runtime_poll(pbw_runtime* runtime);

PBW_INLINE pbw_status pbw_runtime_step(pbw_runtime* runtime) {
  if (PBW_UNLIKELY(runtime->steps_left == 0)) return pbw_runtime_poll(runtime);
  runtime->steps_left--;
  return PBW_OK;
}

// For each array or object in a recursion over a value; two of them count as one level, as a list
// of messages does. It is a step too, since values can share their parts.
static inline pbw_status pbw_runtime_descend(pbw_runtime* runtime, uint64_t depth) {
  if (depth / 2 > runtime->settings->limits.max_depth) return pbw_runtime_fail_depth(runtime);
  return pbw_runtime_step(runtime);
}

// Raises an error that `try` can catch.
PBW_COLD pbw_status pbw_raise(pbw_runtime* runtime, pbw_status status, const char* format, ...)
    PBW_PRINTF(3);
// Raises the message of a call that failed with `status`, and frees `error`.
PBW_COLD pbw_status pbw_raise_error(pbw_runtime* runtime, pbw_status status, pbw_error* error);
// Turns the raised error, if there is one, into the caller's, at this place in the expression.
PBW_COLD pbw_status pbw_runtime_report(pbw_runtime* runtime, pbw_status status, size_t offset);

// ---- Warnings, where a query does what its writer may not expect ----

typedef enum pbw_warning_kind {
  PBW_WARNING_UNSET = 1,
  PBW_WARNING_FALSE_MESSAGE = 2,
  PBW_WARNING_WIDE_INTEGER = 4
} pbw_warning_kind;

// The kinds that would not be given now.
static inline unsigned pbw_runtime_quiet_warnings(const pbw_runtime* runtime) {
  return runtime->warnings.report ? runtime->warned : ~0U;
}

PBW_COLD pbw_status pbw_warn_of_unset(pbw_runtime* runtime, const pbw_field* field);
// Of a number that becomes a google.protobuf.Value.
PBW_COLD pbw_status pbw_warn_of_wide_integer(pbw_runtime* runtime);
PBW_COLD pbw_status pbw_warn_if_false(pbw_runtime* runtime, const pbw_item* message,
                                      uint32_t offset);

// For two values that are compared or added: is one null in place of a declared default?
PBW_INLINE pbw_status pbw_check_unset(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b) {
  const pbw_view* null = &(a->view.kind ? b : a)->view;
  bool is_default = !null->kind && (null->flags & PBW_ITEM_UNSET) && null->field->has_default;
  return PBW_UNLIKELY(is_default) && (a->view.kind || b->view.kind)
             ? pbw_warn_of_unset(runtime, null->field)
             : PBW_OK;
}

// For a value that is tested: is it a message that is true, being set, but stands for false?
PBW_INLINE pbw_status pbw_check_condition(pbw_runtime* runtime, const pbw_item* value,
                                          uint32_t offset) {
  bool is_well_known = value->view.kind == PBW_KIND_MESSAGE && value->view.type->well_known;
  return PBW_UNLIKELY(is_well_known) ? pbw_warn_if_false(runtime, value, offset) : PBW_OK;
}

// Such as `number (5)`, for an error. The latest two are valid.
const char* pbw_describe_item(pbw_runtime* runtime, const pbw_item* item);

#endif
