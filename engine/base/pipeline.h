// Pieces of work that one thread hands out and takes back in order, while other threads help to do
// them. Each lives in a slot, which starts zeroed and keeps its content when it is used again.
//
// Every call is its owner's. No helper starts until two pieces wait, and where none can start, the
// owner does all the work.
#ifndef ENGINE_BASE_PIPELINE_H
#define ENGINE_BASE_PIPELINE_H

#include "engine/base/port.h"

typedef struct pbw_pipeline pbw_pipeline;

typedef struct pbw_pipeline_options {
  size_t threads;  // With the owner's. 0 counts as 1.
  size_t stack_size;
  size_t slot_size;
  void (*work)(void* slot);  // On any thread.
  void (*free_slot)(void* slot);
} pbw_pipeline_options;

// NULL if memory ran out.
pbw_pipeline* pbw_pipeline_new(const pbw_pipeline_options* options);
// Waits for the work that has begun, and drops the rest. Takes NULL.
void pbw_pipeline_free(pbw_pipeline* pipeline);

// The slot to fill next, or NULL if one must be taken back first.
void* pbw_pipeline_vacant(pbw_pipeline* pipeline);
// Hands that slot out.
void pbw_pipeline_submit(pbw_pipeline* pipeline);
// Takes back the oldest slot, working or waiting until it is done. NULL if none is out.
void* pbw_pipeline_take(pbw_pipeline* pipeline);

#endif
