// Works through files part by part on several threads, and puts the output back in order.
#ifndef TOOLS_CLI_SCHEDULE_H
#define TOOLS_CLI_SCHEDULE_H

#include "tools/cli/cli.h"

// The work on one part of one file.
typedef struct cli_task {
  void* context;  // The job's.
  void** worker;  // The thread's own, at first NULL.
  const pbw_sink* sink;
  void* result;   // Zeroed, of the job's `result_size`.
  bool ends_run;  // May be set by a sequential job that needs no more files.
} cli_task;

// Only `run` is required.
typedef struct cli_job {
  void* context;
  bool is_sequential;
  bool may_lack_type;  // As in pbw_stream_options.
  size_t result_size;
  // A failure is reported and ends the file. PBW_END ends it quietly.
  pbw_status (*run)(cli_task* task, pbw_stream* part, pbw_error** error);
  // Whether the job takes a failure of opening or of framing as a result, and the file goes on.
  bool (*accept)(cli_task* task, const pbw_error* error);
  void (*stop)(void* context, void* worker);

  // These are called in the order of the input, and never two at once.
  void (*collect)(void* context, const void* result);
  // After a file's last part. `stream` is NULL if it did not open.
  void (*conclude)(void* context, const char* name, const pbw_stream* stream, bool has_failed,
                   const pbw_sink* sink);
} cli_job;

// Runs the job over the operands from `first_file` on, or standard input if there are none.
cli_exit cli_schedule(cli* command, size_t first_file, const cli_job* job, const pbw_sink* sink);

#endif
