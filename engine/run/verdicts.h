// What a check finds as JSON: an object on a line for each input, written as the findings come.
#ifndef ENGINE_RUN_VERDICTS_H
#define ENGINE_RUN_VERDICTS_H

#include "engine/run/run.h"

typedef struct pbw_verdict_writer {
  pbw_run* run;
  pbw_speller speller;
  size_t input;
  uint64_t fault_count;  // Written for that input.
  pbw_out findings;      // They come between its faults, and are written after those.
} pbw_verdict_writer;

// Starts the run's output, and takes the place of the job's callbacks. Free `findings` at the end.
PBW_MUST_USE pbw_status pbw_verdict_writer_start(pbw_verdict_writer* self, pbw_run* run,
                                                 pbw_check_job* job);

#endif
