// Work that is cut off a source in order, done by several threads, and used in order by one.
//
// The work lies in numbered places that the caller owns. The using thread works too whenever the
// place that it wants is not ready, so no thread is idle while there is work.
#ifndef ENGINE_QUERY_MACHINE_RING_H
#define ENGINE_QUERY_MACHINE_RING_H

#include "engine/base/port.h"

typedef struct pbw_ring pbw_ring;

typedef struct pbw_ring_job {
  void* context;
  // By one thread at a time. False if the source is dry.
  bool (*fill)(void* context, size_t place);
  void (*work)(void* context, size_t place);
} pbw_ring_job;

// Starts the helpers, or as many as it can. NULL if memory ran out.
pbw_ring* pbw_ring_new(const pbw_ring_job* job, size_t place_count, size_t helper_count,
                       size_t stack_size);
// Stops them.
void pbw_ring_free(pbw_ring* ring);

// Gives up the place that it gave last. False if the source is dry and all work was used. No thread
// then touches the source or a place until the next call.
bool pbw_ring_next(pbw_ring* ring, size_t* place);

#endif
