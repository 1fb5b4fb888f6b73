// The inside of a compiled query and of its cursor.
#ifndef ENGINE_QUERY_RESULTS_RESULTS_H
#define ENGINE_QUERY_RESULTS_RESULTS_H

#include "engine/message/document.h"
#include "engine/query/machine/machine.h"

struct pbw_query {
  size_t references;  // Atomic.
  pbw_program program;
};

// Whether its runs cannot be shared among threads. `query` may be NULL.
static inline bool pbw_query_needs_order(const pbw_query* query) {
  return query &&
         (query->program.reads_inputs || query->program.has_effects || query->program.null_input);
}

struct pbw_results {
  pbw_query* query;
  pbw_machine machine;
  pbw_inputs inputs;
  pbw_stream* stream;   // That of pbw_results_set_stream.
  uint64_t generation;  // Of the message that the run began on.
  bool has_result;
  // While pbw_results_read takes a result apart: the containers that it is in, each followed by the
  // position there; and all containers that it has opened, whose strings the caller may hold.
  pbw_item trail;
  pbw_item opened;
};

#endif
