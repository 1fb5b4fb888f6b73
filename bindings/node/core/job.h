// Work on files, streams and messages. It is done in steps, each on JavaScript's thread or its own.
#ifndef PBWALK_NODE_JOB_H
#define PBWALK_NODE_JOB_H

#include <pthread.h>
#include <stdatomic.h>

#include "bindings/node/core/core.h"

typedef struct job job;

// Writes its results to the job's tape.
typedef pbw_status (*step)(job* self, pbw_error** error);

// An input that JavaScript feeds. The job's lock guards it.
typedef struct inlet {
  job* owner;
  pbw_buffer chunk;
  size_t used;
  bool is_asked;
  bool has_ended;
} inlet;

struct job {
  block* memory;  // Of the options.
  pbw_stream_options reading;
  pbw_run_options run;
  inlet* inlets;           // One for each path.
  pbw_schema* schemas[2];  // Held for the options.
  tape out;

  pbw_query* query;
  pbw_message* message;  // What the query runs on, if not the inputs.
  pbw_batches* batches;
  bool has_given_query;
  bool has_records;

  pbw_file_writer* writer;
  pbw_losses losses;
  pbw_buffer written;  // For a stream of JavaScript's.

  const struct report* report;  // The options of one.

  // A step on a thread of its own has all the above to itself.
  step running;
  pthread_t thread;
  napi_threadsafe_function port;
  napi_deferred promise;
  napi_ref self_reference;
  pthread_mutex_t lock;
  pthread_cond_t was_fed;
  atomic_bool should_stop;
  atomic_bool is_done;
  bool is_closed;

  // A wait for a live stream is given up once, so that the results so far go out.
  bool may_pause;
  bool is_waiting;  // It was given up, and nothing came since.
  bool has_paused;  // The library has yet to report that.
  struct timespec pause_time;
};

// The step that a name stands for.
step find_step(const char* name);
void run_step(job* self, step work);
// Frees all that the job holds. Its handle stays valid.
void close_job(job* self);

int read_inlet(void* context, char* data, size_t capacity, size_t* size);
void put_off_pause(job* self);

pbw_status step_summary(job* self, pbw_error** error);
pbw_status step_check(job* self, pbw_error** error);
pbw_status step_diff(job* self, pbw_error** error);
pbw_status step_size(job* self, pbw_error** error);
pbw_status step_infer(job* self, pbw_error** error);

#endif
