// Runs a program, one result at a time, without recursion.
#ifndef ENGINE_QUERY_MACHINE_MACHINE_H
#define ENGINE_QUERY_MACHINE_MACHINE_H

#include "engine/query/compile/program.h"
#include "engine/value/runtime.h"

typedef struct pbw_choice pbw_choice;
typedef struct pbw_loop pbw_loop;

// Where a plan may print results as JSON itself, instead of giving them one by one.
typedef struct pbw_printing {
  const pbw_print_options* options;  // NULL if it may not.
  pbw_out* out;
  uint64_t* count;
  bool* is_last_true;
} pbw_printing;

// Must not move.
typedef struct pbw_machine {
  pbw_runtime runtime;
  const pbw_program* program;

  pbw_item value;  // The register; between calls, the current result.
  pbw_cell* frame;
  pbw_cell* main_frame;
  const pbw_instruction* start;  // Until the first result is asked for.
  pbw_choice* choices;
  size_t choice_count;
  size_t choice_capacity;
  int64_t last_location;  // Tells the values of one `path(f)` from those of another.
  bool keeps_input;       // Even when the run ends, for a result that is still in use.

  // Gives PBW_END after the last. May be NULL.
  pbw_status (*next_feed)(void* context, pbw_feed* feed, pbw_error** error);
  void* feed_context;
  uint64_t input_count;

  // For planned loops. Any of the first three may stay zero.
  pbw_stream* const* stream;  // The one that the feeds come from at the moment, or NULL.
  pbw_printing printing;
  uint32_t threads;
  bool is_sharing;  // A loop has started them.
  pbw_loop* idle_loops;

  pbw_item arguments;
  pbw_table routes;
} pbw_machine;

// Free it after a failure too.
PBW_MUST_USE pbw_status pbw_machine_init(pbw_machine* machine, const pbw_program* program,
                                         pbw_error** error);
void pbw_machine_free(pbw_machine* machine);
// A step of pbw_machine_init.
PBW_MUST_USE pbw_status pbw_machine_make_arguments(pbw_machine* machine);

// Ends any run and begins one. Takes over the feed.
void pbw_machine_start(pbw_machine* machine, const pbw_feed* feed);
// The same, with a run on each of the inputs in turn. It needs a plan of the whole query.
PBW_MUST_USE pbw_status pbw_machine_start_each(pbw_machine* machine);
// Leaves the next result in machine->value. Anything but PBW_OK ends the run.
PBW_MUST_USE pbw_status pbw_machine_next(pbw_machine* machine);
void pbw_machine_stop(pbw_machine* machine);

#endif
