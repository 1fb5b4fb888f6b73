// Steps on threads of their own, and the streams that feed them. libuv's pool will not do: steps
// that wait for their streams could fill it, while those streams wait for the pool.
#include <errno.h>
#include <time.h>

#include "bindings/node/core/job.h"

// ---- On the step's thread ----

void put_off_pause(job* self) {
  enum { kPatience = 10000000, kSecond = 1000000000 };
  struct timespec* time = &self->pause_time;
  clock_gettime(CLOCK_REALTIME, time);
  time->tv_sec += (time->tv_nsec + kPatience) / kSecond;
  time->tv_nsec = (time->tv_nsec + kPatience) % kSecond;
}

static bool is_dry(const inlet* self) { return self->used == self->chunk.size && !self->has_ended; }

// With the lock held. False if it was given up.
static bool await_chunk(inlet* self) {
  job* owner = self->owner;
  while (is_dry(self) && !owner->should_stop) {
    if (!self->is_asked &&
        napi_call_threadsafe_function(owner->port, self, napi_tsfn_nonblocking) != napi_ok) {
      owner->port = NULL;  // The worker is ending, and the failed call has released the port.
      owner->should_stop = true;
      break;
    }
    self->is_asked = true;
    if (!owner->may_pause || owner->is_waiting) {
      pthread_cond_wait(&owner->was_fed, &owner->lock);
    } else if (pthread_cond_timedwait(&owner->was_fed, &owner->lock, &owner->pause_time)) {
      owner->is_waiting = owner->has_paused = true;
      return false;
    }
  }
  if (owner->is_waiting) put_off_pause(owner);
  owner->is_waiting = false;
  return !owner->should_stop;
}

int read_inlet(void* context, char* data, size_t capacity, size_t* size) {
  inlet* self = context;
  pthread_mutex_lock(&self->owner->lock);
  bool is_ready = await_chunk(self);
  size_t left = is_ready ? self->chunk.size - self->used : 0;
  *size = left < capacity ? left : capacity;
  if (*size) memcpy(data, self->chunk.data + self->used, *size);
  self->used += *size;
  pthread_mutex_unlock(&self->owner->lock);
  return is_ready ? 0 : ECANCELED;
}

static void* work(void* context) {
  job* self = context;
  run_step(self, self->running);
  self->is_done = true;
  if (self->port) napi_release_threadsafe_function(self->port, napi_tsfn_release);
  return NULL;
}

// ---- On JavaScript's ----

static void interrupt(job* self) {
  pthread_mutex_lock(&self->lock);
  self->should_stop = true;
  pthread_cond_signal(&self->was_fed);
  pthread_mutex_unlock(&self->lock);
}

static void ask_for_chunk(napi_env env, napi_value pull, void* context, void* asking) {
  if (!env) return;  // The job may be gone too.
  napi_value index;
  if (napi_create_int64(env, (inlet*)asking - ((job*)context)->inlets, &index) == napi_ok)
    napi_call_function(env, pull, pull, 1, &index, NULL);
}

// The port's finalizer, which Node calls when the step is done, or earlier if the worker is ending.
static void finish(napi_env env, void* context, void* hint) {
  (void)hint;
  job* self = context;
  if (self->running) {
    if (!self->is_done) interrupt(self);
    pthread_join(self->thread, NULL);
    self->running = NULL;
  }
  napi_deferred promise = self->promise;
  napi_ref reference = self->self_reference;
  napi_value batch = deliver(env, &self->out, true), thrown;
  if (self->is_closed) close_job(self);
  if (batch) {
    napi_resolve_deferred(env, promise, batch);
  } else if (napi_get_and_clear_last_exception(env, &thrown) == napi_ok) {
    napi_reject_deferred(env, promise, thrown);
  }
  napi_delete_reference(env, reference);
}

static bool start_thread(job* self) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return false;
  // Enough for any depth that lib/options.js allows, whether the job's, a query's or a message's.
  pbw_limits deepest = {sizeof deepest, .max_depth = kDeepest};
  bool is_started = !pthread_attr_setstacksize(&attributes, pbw_stack_size(&deepest)) &&
                    !pthread_create(&self->thread, &attributes, work, self);
  pthread_attr_destroy(&attributes);
  return is_started;
}

// Takes a job, a step's name, and a function that feeds the input of an index. Gives a promise.
static napi_value step_aside(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  step wanted = find_step(as_text(c, c->argv[1]));
  napi_value promise;
  if (!wanted || napi_create_promise(c->env, &self->promise, &promise) != napi_ok ||
      napi_create_threadsafe_function(c->env, c->argv[2], NULL, c->argv[1], 0, 1, self, finish,
                                      self, ask_for_chunk, &self->port) != napi_ok) {
    c->out.is_broken = true;
    return NULL;
  }
  napi_create_reference(c->env, c->argv[0], 1, &self->self_reference);
  self->running = wanted;
  self->is_done = false;
  if (start_thread(self)) return promise;
  self->running = NULL;
  put_refusal(&self->out, PBW_ERROR_MEMORY, "no thread could be started");
  napi_release_threadsafe_function(self->port, napi_tsfn_release);
  return promise;
}

// Takes a job, the index of an input that asked, and its next bytes, or nothing at its end.
static napi_value feed(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  if (self->is_closed) return NULL;
  inlet* fed = &self->inlets[as_count(c, c->argv[1])];
  pbw_bytes chunk = as_bytes(c, c->argv[2]);
  pthread_mutex_lock(&self->lock);
  fed->used = fed->chunk.size = 0;
  fed->has_ended = !chunk.data;
  fed->is_asked = false;
  if (chunk.size) c->out.is_broken = pbw_buffer_write(&fed->chunk, chunk.data, chunk.size) != 0;
  if (!c->out.is_broken) pthread_cond_signal(&self->was_fed);
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

// Stops any step, and frees what the job holds as soon as that has ended.
static napi_value close_soon(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  self->is_closed = true;
  self->running ? interrupt(self) : close_job(self);
  return NULL;
}

const function kThreadFunctions[] = {
    {"stepAside", step_aside}, {"feed", feed}, {"close", close_soon}, {0}};
