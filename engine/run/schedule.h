// Works through files part by part on several threads, and puts the output back in order.
//
// The calling thread does the work until there is more than one task to do. From then on helpers
// do it, each taking the next part of the earliest file that no other is reading from, and the
// calling thread delivers what they collect. Work runs ahead of that by a bounded amount.
#ifndef ENGINE_RUN_SCHEDULE_H
#define ENGINE_RUN_SCHEDULE_H

#include "engine/run/job.h"

typedef struct pbw_schedule pbw_schedule;

// The run and the job must outlive it.
PBW_MUST_USE pbw_status pbw_schedule_new(pbw_run* run, const pbw_job* job, pbw_schedule** schedule);
// Works or waits, and delivers one piece of output. PBW_END after the last.
PBW_MUST_USE pbw_status pbw_schedule_step(pbw_schedule* schedule);
// Stops the helpers, and drops what was not delivered.
void pbw_schedule_free(pbw_schedule* schedule);

#endif
