// What a job gives the schedule, and what it gets for its work on one part of one file.
//
// A job's context is shared by the threads, and only `collect` may change it, unless the job is
// sequential. Whatever a task writes or reports reaches the caller in the order of the input.
#ifndef ENGINE_RUN_JOB_H
#define ENGINE_RUN_JOB_H

#include "engine/run/run.h"

typedef struct pbw_task {
  void* context;
  void* worker;  // What `start` made for this thread and the part's type.
  void* result;  // Zeroed, of the job's `result_size`.
  pbw_out* out;
  pbw_sink sink;  // Writes to `out`.
  pbw_warnings warnings;
  pbw_warnings warnings_once;  // Of those with one status, the run reports only the first.
  pbw_poll poll;
  pbw_stream* part;  // Closed after `collect` if the job keeps parts, and else after the work.
  bool has_turn;     // It runs on the calling thread, and all before it have been collected.
  bool ends_run;     // May be set by a task that has the turn.
  bool is_split;     // The run's output is.
  // For `collect`.
  size_t input;
  const pbw_stream* stream;  // NULL if the file did not open.
  bool is_last;              // Of its file.
  bool has_failed;
} pbw_task;

// `work` or `each` is required.
typedef struct pbw_job {
  void* context;
  size_t result_size;
  bool is_sequential;  // Every task must have the turn.
  bool is_pulled;      // No task may have it, since the caller takes the output piece by piece.
  bool takes_files;    // A part is a whole file, as it is anyway if that holds one message.
  bool keeps_parts;
  size_t part_size;  // 0 for the usual.
  pbw_status (*start)(void* context, const pbw_type* type, void** worker, pbw_error** error);
  void (*stop)(void* worker);
  // A failure ends the file, and PBW_END ends it quietly.
  pbw_status (*work)(pbw_task* task, pbw_error** error);
  // The same for each message of the part, as far as the run's limit.
  pbw_status (*each)(pbw_task* task, const pbw_message* message, pbw_error** error);
  // Whether the job takes over a failure of opening or of framing, and the file goes on.
  bool (*accept)(pbw_task* task, pbw_error* failure);
  // On the calling thread, in order. A failure ends the run.
  pbw_status (*collect)(pbw_task* task, pbw_error** error);
  void (*free_result)(void* result);
  // For a pulled job, whose output holds pointers: each gets only whole writes to `out->sink`.
  pbw_sink take_output;
  void (*free_output)(pbw_bytes output);  // What will never be delivered.
} pbw_job;

PBW_MUST_USE pbw_status pbw_run_job(pbw_run* run, const pbw_job* job);

// What the schedule does for a job without `work`.
PBW_MUST_USE pbw_status pbw_task_each(pbw_task* task, pbw_error** error);

// As pbw_run_begin_result, at this point of the task's output. Only if `is_split`.
PBW_MUST_USE pbw_status pbw_task_begin_result(pbw_task* task, pbw_error** error);

// For a task without the turn: waits until the caller has all its output. False if none is wanted.
bool pbw_task_wait_for_delivery(pbw_task* task);

// Tells `listener` of an error at this point of the task's output.
void pbw_task_report(pbw_task* task, const pbw_warnings* listener, const pbw_error* error);

// Points a cursor's warnings and poll at the task.
static inline void pbw_task_attend(pbw_task* task, pbw_results* results) {
  pbw_results_set_warnings(results, &task->warnings_once);
  pbw_results_set_poll(results, task->poll.should_stop, task->poll.context);
}

// The options of a run within a task that takes a file: on its part, into its output, and with its
// share of the threads.
pbw_run_options pbw_task_options(pbw_task* task);

#endif
