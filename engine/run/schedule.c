#include "engine/run/schedule.h"

#include <stdlib.h>

#include "engine/os/thread.h"
#include "engine/records/lookahead.h"

// How far work may run ahead of the output, for each thread.
enum { kFilesAhead = 4, kTasksAhead = 512, kBytesAhead = 2 << 20 };

typedef struct input input;

// What to do once `offset` bytes of its task's output are written: report an error, or without one
// begin a result.
typedef struct note {
  uint64_t offset;
  const pbw_warnings* listener;
  pbw_error* error;
} note;

typedef struct task {
  pbw_task base;
  pbw_schedule* owner;
  input* file;
  struct task* next;
  pbw_progress progress;
  pbw_buffer output;
  pbw_buffer notes;
  uint64_t collected;  // How much output it has had in all, and how much of that came before
  uint64_t delivered;  // `output`.
  pbw_bytes overflow;  // Follows `output`. Its helper waits until both are delivered.
  size_t held_size;    // Of all this, and of a part that is kept.
  pbw_error* failure;
  size_t error_count;
  bool lost_note;
  bool is_waiting;
  bool is_done;
} task;

// A read of the caller's source, which a helper waits for the calling thread to make.
typedef struct request {
  char* data;
  size_t capacity;
  size_t size;
  int failure;
} request;

struct input {
  pbw_stream* stream;
  task* reader;  // The task that is opening or splitting the stream now.
  task* first;
  task* last;
  request* request;
  bool has_more_ready;  // Its source last filled all the room, so a read is unlikely to block.
  bool is_exhausted;
  bool is_closed;  // Its last task was delivered, and later ones are dropped. Atomic.
};

// One thread's own.
typedef struct worker {
  void* state;
  const pbw_type* type;  // Its schema is retained, so that no other type can take its address.
  task* task;
  pbw_out* out;
} worker;

struct pbw_schedule {
  pbw_run* run;
  const pbw_job* job;
  size_t most_helpers;
  // The calling thread's.
  worker caller;
  uint64_t messages_left;
  pbw_warnings lent_warnings;  // What the caller's stream had.
  pbw_poll lent_poll;

  pbw_lock lock;  // Over all that follows, and over `inputs` but for their streams.
  pbw_condition work_changed;
  pbw_condition output_changed;
  size_t head;  // The first input whose output is not complete.
  size_t tasks_ahead;
  size_t bytes_ahead;
  bool is_over;  // Atomic. Only the calling thread sets it, since it may be reading an `overflow`.
  bool lacks_memory;
  size_t helper_count;
  pbw_thread* helpers;
  input inputs[];
};

// ---- What a task writes and reports ----

static bool is_unwanted(const task* self) {
  return __atomic_load_n(&self->owner->is_over, __ATOMIC_RELAXED) ||
         __atomic_load_n(&self->file->is_closed, __ATOMIC_RELAXED);
}

// Rather than collect without bound, waits until the calling thread has taken it all.
static bool hand_over(task* self, pbw_bytes overflow) {
  pbw_schedule* owner = self->owner;
  pbw_lock_take(&owner->lock);
  self->overflow = overflow;
  self->is_waiting = true;
  pbw_condition_wake_all(&owner->output_changed);
  while (self->is_waiting && !is_unwanted(self))
    pbw_condition_wait(&owner->work_changed, &owner->lock);
  bool was_taken = !self->is_waiting;
  self->is_waiting = false;
  self->overflow = (pbw_bytes){0};
  pbw_lock_release(&owner->lock);
  return was_taken;
}

bool pbw_task_wait_for_delivery(pbw_task* base) { return hand_over((task*)base, (pbw_bytes){0}); }

static int collect_output(void* context, const char* data, size_t size) {
  task* self = ((worker*)context)->task;
  self->collected += size;
  if (self->output.size + size <= kBytesAhead) return pbw_buffer_write(&self->output, data, size);
  return hand_over(self, (pbw_bytes){data, size}) ? 0 : ECANCELED;
}

// Takes over the error, if there is one.
static void add_note(task* self, const pbw_warnings* listener, pbw_error* error) {
  enum { kMostErrors = 4096 };
  pbw_out* out = self->base.out;
  bool is_full = error ? ++self->error_count % kMostErrors == 0 : self->notes.size >= kBytesAhead;
  if (((error || is_full) && pbw_out_finish(out, NULL) != PBW_OK) ||
      (is_full && !hand_over(self, (pbw_bytes){0}))) {
    pbw_error_free(error);
    return;
  }
  note added = {self->collected + (uint64_t)(out->at - out->begin), listener, error};
  if (pbw_buffer_write(&self->notes, (char*)&added, sizeof added) == 0) return;
  pbw_error_free(error);
  self->lost_note = true;
}

void pbw_task_report(pbw_task* base, const pbw_warnings* listener, const pbw_error* error) {
  task* self = (task*)base;
  if (base->has_turn) {
    pbw_run_report_to(self->owner->run, listener, error);
    return;
  }
  pbw_error* copy = pbw_error_spell(error, NULL);
  if (pbw_error_status(copy) == pbw_error_status(error)) {
    add_note(self, listener, copy);
  } else {
    pbw_error_free(copy);
    self->lost_note = true;
  }
}

pbw_status pbw_task_begin_result(pbw_task* base, pbw_error** error) {
  task* self = (task*)base;
  if (base->has_turn) return pbw_run_begin_result(self->owner->run, error);
  add_note(self, NULL, NULL);
  return PBW_OK;
}

static void warn(void* self, const pbw_error* warning) {
  pbw_task_report(self, &((task*)self)->owner->run->options.warnings, warning);
}

static void warn_once(void* self, const pbw_error* warning) {
  pbw_task_report(self, &((task*)self)->owner->run->warnings_once, warning);
}

static bool should_stop(void* self) { return is_unwanted(self); }

// A stream outlives the task that opened it.
static void warn_for_input(void* file, const pbw_error* warning) {
  warn(((input*)file)->reader, warning);
}

static bool should_stop_waiting(void* file) {
  task* reader = ((input*)file)->reader;
  const pbw_poll* wait = &reader->owner->run->wait;
  return reader->base.has_turn ? wait->should_stop(wait->context) : is_unwanted(reader);
}

static int read_directly(const pbw_schedule* self, size_t index, request* read) {
  const pbw_source* source = &self->run->options.inputs[index].source;
  return source->read(source->context, read->data, read->capacity, &read->size);
}

static int relay_read(void* context, size_t index, char* data, size_t capacity, size_t* size) {
  pbw_schedule* self = context;
  input* file = &self->inputs[index];
  request read = {data, capacity, 0, ECANCELED};
  if (file->reader->base.has_turn) {
    read.failure = read_directly(self, index, &read);
  } else {
    pbw_lock_take(&self->lock);
    file->request = &read;
    pbw_condition_wake_all(&self->output_changed);
    while (file->request && !is_unwanted(file->reader))
      pbw_condition_wait(&self->work_changed, &self->lock);
    file->request = NULL;
    pbw_lock_release(&self->lock);
  }
  *size = read.size;
  return read.failure;
}

pbw_run_options pbw_task_options(pbw_task* base) {
  const pbw_run* run = ((task*)base)->owner->run;
  return (pbw_run_options){
      .struct_size = sizeof(pbw_run_options),
      .stream = base->part,
      .sink = base->sink,
      .threads = (uint32_t)(run->options.threads / run->input_count),
      .has_limit = run->options.has_limit,
      .limit = run->options.limit,
      .warnings = base->warnings,
      .progress = base->has_turn && run->input_count == 1 ? run->options.progress : NULL,
      .progress_context = run->options.progress_context,
      .poll = base->poll,
  };
}

// ---- Taking a task, with the lock held ----

// `may_come` tells whether there can be more later.
static input* find_input(pbw_schedule* self, bool* may_come) {
  size_t threads = self->run->options.threads, count = self->run->input_count;
  bool is_far_ahead =
      self->tasks_ahead >= kTasksAhead * threads || self->bytes_ahead >= kBytesAhead * threads;
  size_t end = self->head + kFilesAhead * threads;
  *may_come = end < count;
  for (size_t i = self->head; i < end && i < count; i++) {
    input* file = &self->inputs[i];
    if (file->is_exhausted) continue;
    *may_come = true;
    // A helper would only wait for its turn to read.
    if (i > self->head && pbw_run_input_kind(self->run, i) == PBW_INPUT_SOURCE) continue;
    // Where a file starts depends on how much of the skip the earlier ones take.
    if (i > self->head && __atomic_load_n(&self->run->skip_left, __ATOMIC_RELAXED)) break;
    if (!file->reader && (!is_far_ahead || (i == self->head && !file->first))) return file;
  }
  return NULL;
}

// NULL if memory ran out.
static task* claim(pbw_schedule* self, input* file, worker* own) {
  task* made = calloc(1, sizeof *made + self->job->result_size);
  if (!made) return NULL;
  bool has_turn = own == &self->caller;
  made->base = (pbw_task){
      .context = self->job->context,
      .result = made + 1,
      .out = own->out,
      .sink = {pbw_out_sink_write, own->out},
      .warnings = {warn, made},
      .warnings_once = {warn_once, made},
      .poll = has_turn ? self->run->options.poll : (pbw_poll){should_stop, made},
      .has_turn = has_turn,
      .is_split = pbw_run_split(self->run) != 0,
      .input = (size_t)(file - self->inputs),
  };
  made->owner = self;
  made->file = file;
  *(file->first ? &file->last->next : &file->first) = made;
  return own->task = file->last = file->reader = made;
}

static void* help(void* context);

// With fewer threads the work is only slower.
static void add_helper(pbw_schedule* self) {
  bool may_come;
  if (self->helper_count == self->most_helpers || self->is_over || !find_input(self, &may_come))
    return;
  self->helper_count += !pbw_thread_start(&self->helpers[self->helper_count],
                                          pbw_stack_size(&self->run->limits), help, self);
}

// ---- Doing it, without the lock ----

static void stop_worker(const pbw_job* job, worker* self) {
  if (!self->type) return;
  job->stop(self->state);
  pbw_schema_release((pbw_schema*)self->type->schema);
  self->type = NULL;
}

static pbw_status start_worker(const pbw_job* job, worker* self, const pbw_type* type,
                               pbw_error** error) {
  if (!job->start || self->type == type) return PBW_OK;
  stop_worker(job, self);
  PBW_TRY(job->start(job->context, type, &self->state, error));
  self->type = type;
  pbw_schema_retain(type->schema);
  return PBW_OK;
}

static pbw_status read_part(pbw_schedule* self, task* work) {
  input* file = work->file;
  pbw_task* base = &work->base;
  work->progress = (pbw_progress){.file = base->input, .file_count = self->run->input_count};
  base->is_last = true;
  if (!file->stream) {
    PBW_TRY(pbw_run_open(self->run, base->input, &(pbw_warnings){warn_for_input, file},
                         &(pbw_poll){should_stop_waiting, file}, &file->stream, &work->failure));
  }
  pbw_stream* stream = file->stream;
  base->stream = stream;
  if (self->job->takes_files || pbw_stream_framing(stream) == PBW_FRAMING_SINGLE) {
    base->part = stream;
    return PBW_OK;
  }
  base->is_last = false;
  stream->is_in_job = true;
  if ((stream->part_size = self->job->part_size) != 0) pbw_stream_prefer_mapping(stream);
  pbw_status status = pbw_stream_split(stream, &base->warnings, &base->part, &work->failure);
  if (base->part) {
    base->part->file.poll = base->poll;
    base->part->warnings_once = base->warnings_once;
  }
  work->progress.records = pbw_stream_record(stream);
  work->progress.bytes = pbw_stream_position(stream);
  work->progress.size = pbw_stream_size(stream);
  return status;
}

pbw_status pbw_task_each(pbw_task* base, pbw_error** error) {
  pbw_schedule* self = ((task*)base)->owner;
  bool is_limited = self->run->options.has_limit;  // And then this is the calling thread.
  pbw_status status = PBW_OK;
  while (status == PBW_OK && !base->out->failure && (!is_limited || self->messages_left)) {
    pbw_message* message;
    status = pbw_stream_next(base->part, &message, error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    status = self->job->each(base, message, error);
    pbw_message_release(message);
    if (is_limited) self->messages_left--;
  }
  base->ends_run |= is_limited && !self->messages_left;
  return status;
}

// Starts and ends with the lock held.
static void perform(pbw_schedule* self, task* work, worker* own) {
  const pbw_job* job = self->job;
  pbw_task* base = &work->base;
  input* file = work->file;
  if (!base->has_turn) add_helper(self);
  pbw_lock_release(&self->lock);
  pbw_status status = read_part(self, work);
  if (work->failure && job->accept && job->accept(base, work->failure)) {
    work->failure = NULL;
    status = PBW_OK;
  }
  base->is_last |= status != PBW_OK;

  pbw_lock_take(&self->lock);
  bool is_whole = base->part && base->part == file->stream;
  if (!is_whole) file->reader = NULL;
  file->is_exhausted |= base->is_last;
  // Not before the first file is open, since warnings about hints belong to it.
  bool is_near_end = work->progress.bytes == work->progress.size && self->run->input_count == 1;
  if (!is_near_end) add_helper(self);
  pbw_condition_wake_all(&self->work_changed);
  pbw_lock_release(&self->lock);

  if (base->part) {
    if (job->keeps_parts) work->held_size = pbw_input_window(&base->part->frames.input).size;
    status = start_worker(job, own, pbw_stream_type(base->part), &work->failure);
    base->worker = own->state;
    if (status == PBW_OK) status = (job->work ? job->work : pbw_task_each)(base, &work->failure);
    if (!is_whole && !job->keeps_parts) pbw_stream_close(base->part);
  }
  if (!base->has_turn) {
    pbw_status written = pbw_out_finish(own->out, work->failure ? NULL : &work->failure);
    own->out->failure = 0;
    if (status == PBW_OK) status = written;
  }
  base->is_last |= status != PBW_OK;

  pbw_lock_take(&self->lock);
  file->is_exhausted |= base->is_last;
  work->is_done = true;
  self->tasks_ahead++;
  self->bytes_ahead += work->held_size += work->output.capacity + work->notes.capacity;
  pbw_condition_wake_all(&self->output_changed);
}

static void* help(void* context) {
  pbw_schedule* self = context;
  pbw_out out;
  worker own = {.out = &out};
  pbw_out_init_sink(&out, &(pbw_sink){collect_output, &own});
  pbw_lock_take(&self->lock);
  for (bool may_come = true; may_come && !self->is_over;) {
    input* file = find_input(self, &may_come);
    task* work = file ? claim(self, file, &own) : NULL;
    if (work) {
      perform(self, work, &own);
    } else if (file) {
      self->lacks_memory = true;
      pbw_condition_wake_all(&self->output_changed);
      break;
    } else if (may_come) {
      pbw_condition_wait(&self->work_changed, &self->lock);
    }
  }
  pbw_lock_release(&self->lock);
  stop_worker(self->job, &own);
  pbw_out_free(&out);
  return NULL;
}

// ---- Delivering, on the calling thread ----

static void write_output(const pbw_schedule* self, const char* data, size_t size) {
  const pbw_sink* taker = &self->job->take_output;
  if (!taker->write) {
    pbw_out_write(&self->run->out, data, size);
  } else if (size && taker->write(taker->context, data, size)) {
    self->run->out.failure = ENOMEM;
  }
}

// Writes the task's output and its overflow as far as `end`, from `*written` on.
static void write_up_to(const task* work, size_t* written, size_t end) {
  size_t size = work->output.size, middle = PBW_MAX(*written, PBW_MIN(end, size));
  if (middle > *written) write_output(work->owner, work->output.data + *written, middle - *written);
  if (end > middle) write_output(work->owner, work->overflow.data + (middle - size), end - middle);
  *written = end;
}

// A result's note may lie past what has come so far, and then waits for the next time.
static pbw_status write_collected(pbw_run* run, task* work) {
  note* notes = (note*)work->notes.data;
  size_t size = work->output.size + work->overflow.size, count = work->notes.size / sizeof *notes;
  size_t written = 0, done = 0;
  pbw_status status = PBW_OK;
  for (; done < count && notes[done].offset - work->delivered <= size; done++) {
    const note* next = &notes[done];
    write_up_to(work, &written, (size_t)(next->offset - work->delivered));
    if (status == PBW_OK && !next->error) status = pbw_run_begin_result(run, run->error);
    if (status == PBW_OK && next->error) pbw_run_report_to(run, next->listener, next->error);
    pbw_error_free(next->error);
  }
  write_up_to(work, &written, size);
  work->delivered += size;
  work->output.size = 0;
  work->notes.size -= done * sizeof *notes;
  if (work->notes.size) memmove(notes, notes + done, work->notes.size);
  return status;
}

static void free_task(const pbw_job* job, task* work) {
  for (size_t i = 0; i < work->notes.size / sizeof(note); i++)
    pbw_error_free(((note*)work->notes.data)[i].error);
  if (job->free_output) job->free_output((pbw_bytes){work->output.data, work->output.size});
  if (job->free_result) job->free_result(work->base.result);
  if (job->keeps_parts && work->base.part != work->base.stream) pbw_stream_close(work->base.part);
  pbw_error_free(work->failure);
  pbw_buffer_free(&work->output);
  pbw_buffer_free(&work->notes);
  free(work);
}

static pbw_status deliver(pbw_schedule* self, task* work) {
  pbw_run* run = self->run;
  PBW_TRY(write_collected(run, work));
  if (work->lost_note) return pbw_fail_memory(run->error);
  if (run->out.failure) return pbw_out_finish(&run->out, run->error);
  pbw_error* failure = work->failure;
  work->failure = NULL;
  work->base.has_failed = failure != NULL;
  if (failure) PBW_TRY(pbw_run_fail(run, failure));
  if (self->job->collect) PBW_TRY(self->job->collect(&work->base, run->error));
  // No helper reads a stream that has ended, and there is none if a limit ends the run.
  const pbw_stream* stream = work->base.stream;
  if (!failure && (work->base.is_last || work->base.ends_run) && stream && stream->is_in_job)
    PBW_TRY(pbw_stream_conclude(stream, &run->warnings, run->error));
  if (work->base.ends_run) return PBW_END;
  bool is_end = work->base.is_last && work->base.input + 1 == run->input_count;
  return pbw_run_advance(run, is_end ? NULL : &work->progress, run->error);
}

// Each of these starts and ends with the lock held.

static pbw_status take_overflow(pbw_schedule* self, task* work) {
  pbw_run* run = self->run;
  pbw_lock_release(&self->lock);
  pbw_status status = write_collected(run, work);
  if (status == PBW_OK) {
    status = run->out.failure ? pbw_out_finish(&run->out, run->error)
                              : pbw_run_advance(run, NULL, run->error);
  }
  pbw_lock_take(&self->lock);
  work->is_waiting = false;
  return status;
}

static pbw_status take_task(pbw_schedule* self, task* work) {
  input* file = work->file;
  file->first = work->next;
  self->tasks_ahead--;
  self->bytes_ahead -= work->held_size;
  pbw_condition_wake_all(&self->work_changed);
  bool is_dropped = file->is_closed, closes = is_dropped || work->base.is_last;
  pbw_lock_release(&self->lock);
  pbw_status status = is_dropped ? PBW_OK : deliver(self, work);
  free_task(self->job, work);
  pbw_lock_take(&self->lock);
  __atomic_store_n(&file->is_closed, closes, __ATOMIC_RELAXED);
  return status;
}

// A read that may block comes after all the output before it, which a live peer may be waiting for.
static bool may_serve(const input* file) {
  return file->request && !file->is_closed && (file->first == file->reader || file->has_more_ready);
}

// A read that is cancelled stays asked for, so that the schedule can go on.
static pbw_status serve_request(pbw_schedule* self, input* file) {
  pbw_run* run = self->run;
  size_t index = (size_t)(file - self->inputs);
  request* read = file->request;
  pbw_lock_release(&self->lock);
  pbw_status status = pbw_out_finish(&run->out, run->error);
  if (status == PBW_OK) status = pbw_run_advance(run, NULL, run->error);
  int failure = status == PBW_OK ? read_directly(self, index, read) : 0;
  if (failure == ECANCELED)
    status = pbw_fail_read(run->error, failure, pbw_run_input_name(run, index));
  pbw_lock_take(&self->lock);
  if (status != PBW_OK) return status;
  read->failure = failure;
  file->has_more_ready = read->size == read->capacity;
  file->request = NULL;
  pbw_condition_wake_all(&self->work_changed);
  return PBW_OK;
}

static pbw_status wait_for_output(pbw_schedule* self, bool* has_flushed) {
  pbw_run* run = self->run;
  if (may_serve(&self->inputs[self->head])) return serve_request(self, &self->inputs[self->head]);
  if (*has_flushed) pbw_condition_wait_briefly(&self->output_changed, &self->lock);
  *has_flushed = true;
  pbw_lock_release(&self->lock);
  pbw_status status = pbw_out_finish(&run->out, run->error);
  if (status == PBW_OK) status = pbw_run_advance(run, NULL, run->error);
  pbw_lock_take(&self->lock);
  return status;
}

static pbw_status step(pbw_schedule* self) {
  pbw_run* run = self->run;
  for (bool has_flushed = false; self->head < run->input_count;) {
    if (self->lacks_memory) return pbw_fail_memory(run->error);
    input* file = &self->inputs[self->head];
    task* work = file->first;
    if (work && work->is_done) return take_task(self, work);
    if (work && work->is_waiting && !file->is_closed) return take_overflow(self, work);
    if (!work && file->is_exhausted) {
      pbw_run_close(run, file->stream);
      self->head++;
      pbw_condition_wake_all(&self->work_changed);
    } else if (self->helper_count) {
      PBW_TRY(wait_for_output(self, &has_flushed));
    } else if (self->job->is_pulled) {
      add_helper(self);
      if (!self->helper_count)
        return pbw_fail(run->error, PBW_ERROR_MEMORY, "cannot start a thread");
    } else {
      if (!(work = claim(self, file, &self->caller))) return pbw_fail_memory(run->error);
      perform(self, work, &self->caller);
    }
  }
  return PBW_END;
}

pbw_status pbw_schedule_step(pbw_schedule* self) {
  pbw_lock_take(&self->lock);
  pbw_status status = step(self);
  pbw_condition_wake_all(&self->work_changed);
  pbw_lock_release(&self->lock);
  return status;
}

// ---- Its life ----

pbw_status pbw_schedule_new(pbw_run* run, const pbw_job* job, pbw_schedule** schedule) {
  size_t threads = job->is_sequential ? 1 : run->options.threads;
  size_t inputs_size = run->input_count * sizeof(input);
  pbw_schedule* self = *schedule =
      calloc(1, sizeof *self + inputs_size + threads * sizeof(pbw_thread));
  if (!self) return pbw_fail_memory(run->error);
  *self = (pbw_schedule){.run = run,
                         .job = job,
                         .most_helpers = threads > 1 ? threads : 0,
                         .caller.out = &run->out,
                         .messages_left = run->options.limit,
                         .lock = PBW_LOCK_INIT,
                         .work_changed = PBW_CONDITION_INIT,
                         .output_changed = PBW_CONDITION_INIT,
                         .helpers = (pbw_thread*)(self->inputs + run->input_count)};
  run->relay = (pbw_relay){relay_read, self};
  pbw_stream* lent = run->options.stream;
  if (!lent) return PBW_OK;
  self->lent_warnings = lent->warnings;
  self->lent_poll = lent->file.poll;
  lent->warnings = (pbw_warnings){warn_for_input, self->inputs};
  lent->file.poll = (pbw_poll){should_stop_waiting, self->inputs};
  return PBW_OK;
}

void pbw_schedule_free(pbw_schedule* self) {
  if (!self) return;
  pbw_run* run = self->run;
  pbw_lock_take(&self->lock);
  __atomic_store_n(&self->is_over, true, __ATOMIC_RELAXED);  // So no helper adds another.
  pbw_condition_wake_all(&self->work_changed);
  pbw_lock_release(&self->lock);
  for (size_t i = 0; i < self->helper_count; i++) pbw_thread_join(self->helpers[i]);
  run->relay = (pbw_relay){0};
  stop_worker(self->job, &self->caller);
  for (input* file = self->inputs + self->head; file < self->inputs + run->input_count; file++) {
    for (task *work = file->first, *next; work; work = next) {
      next = work->next;
      free_task(self->job, work);
    }
    pbw_run_close(run, file->stream);
  }
  if (run->options.stream) {
    run->options.stream->is_in_job = false;
    run->options.stream->warnings = self->lent_warnings;
    run->options.stream->file.poll = self->lent_poll;
  }
  free(self);
}

pbw_status pbw_run_job(pbw_run* run, const pbw_job* job) {
  pbw_schedule* schedule;
  pbw_status status = pbw_schedule_new(run, job, &schedule);
  while (status == PBW_OK) status = pbw_schedule_step(schedule);
  pbw_schedule_free(schedule);
  return status == PBW_END ? PBW_OK : status;
}
