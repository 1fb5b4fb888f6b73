// The part of `convert` that moves tensors' values out of a message, or into it.
#ifndef ENGINE_RUN_RELOCATE_H
#define ENGINE_RUN_RELOCATE_H

#include "engine/run/job.h"
#include "engine/run/layout.h"

static inline bool pbw_relocates(const pbw_convert_job* job) {
  return job->external_data || job->inline_data;
}

// Fails if the options contradict that.
PBW_MUST_USE pbw_status pbw_relocate_check(const pbw_run* run, const pbw_convert_job* job,
                                           const pbw_layout* layout);

// Writes the message to the task, and any file of data to an output that is attached to the run's.
// The task has the turn.
PBW_MUST_USE pbw_status pbw_relocate(pbw_run* run, const pbw_convert_job* job, pbw_task* task,
                                     const pbw_message* message, pbw_error** error);

#endif
