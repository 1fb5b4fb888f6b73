// A thread takes the next part of the earliest file that no other is reading from. The earliest
// task of all writes straight to the output; the others collect theirs until it is their turn.
#include "tools/cli/schedule.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/opening.h"
#include "tools/cli/progress.h"

// How far work may run ahead of the output.
enum {
  kMostThreads = 256,
  kFilesPerThread = 4,
  kWaitingTasksPerThread = 512,
  kWaitingBytesPerThread = 2 << 20,
};

typedef struct schedule schedule;
typedef struct input input;

typedef struct task {
  cli_task base;
  schedule* owner;
  input* input;
  struct task* next;
  pbw_sink collector;
  pbw_buffer output;
  pbw_buffer notes;  // For standard error: each the size of `output` at its time, and a string.
  cli_position position;
  bool has_turn;  // Nothing comes before it, so it need not collect.
  bool is_done;
  bool is_last;  // Of its file.
  bool has_failed;
  bool lost_output;
} task;

struct input {
  const char* path;
  pbw_stream* stream;
  task* reader;  // The task that is opening or splitting the stream now.
  task* first;
  task* last;
  bool is_exhausted;
  bool is_closed;  // An earlier task ended it: what later ones wrote is dropped.
  bool has_failed;
};

struct schedule {
  cli* command;
  const cli_job* job;
  const pbw_sink* sink;
  pbw_stream_options options;
  size_t most_threads;

  pthread_mutex_t lock;  // Over all that follows, and over `inputs` but for their streams.
  pthread_cond_t changed;
  input* inputs;
  size_t count;
  size_t head;  // The first input whose output is not complete.
  size_t waiting_tasks;
  size_t waiting_bytes;
  bool is_over;
  bool has_failed;
  cli_progress progress;  // Belongs to the task that has the turn, as the sink does.
  pthread_t helpers[kMostThreads];
  size_t helper_count;
};

// ---- Output, by whoever has the turn ----

static int write_output(void* context, const char* data, size_t size) {
  schedule* self = context;
  if (self->command->to_terminal) cli_progress_hide(&self->progress);
  return size ? self->sink->write(self->sink->context, data, size) : 0;
}

static void write_note(schedule* self, const char* prefix, const char* text) {
  cli_progress_hide(&self->progress);
  cli_flush(self->command);
  fprintf(stderr, "%s%s\n", prefix, text);
}

static int write_collected(task* work) {
  schedule* self = work->owner;
  const char* output = work->output.size ? work->output.data : "";
  size_t written = 0;
  int failure = work->lost_output ? ENOMEM : 0;
  for (size_t at = 0; at < work->notes.size && !failure;) {
    size_t before;
    memcpy(&before, work->notes.data + at, sizeof before);
    const char* text = work->notes.data + at + sizeof before;
    failure = write_output(self, output + written, before - written);
    write_note(self, "", text);
    written = before;
    at += sizeof before + strlen(text) + 1;
  }
  if (!failure) failure = write_output(self, output + written, work->output.size - written);
  pbw_buffer_free(&work->output);
  pbw_buffer_free(&work->notes);
  return failure;
}

// ---- A task's output ----

static bool is_next(const task* work) {
  return work->input == &work->owner->inputs[work->owner->head] && work->input->first == work;
}

// Rather than collect without bound, waits for the turn.
static int take_turn(task* work) {
  schedule* self = work->owner;
  pthread_mutex_lock(&self->lock);
  while (!is_next(work) && !self->is_over) pthread_cond_wait(&self->changed, &self->lock);
  work->has_turn = !self->is_over && !work->input->is_closed;
  pthread_mutex_unlock(&self->lock);
  return work->has_turn ? write_collected(work) : ECANCELED;
}

static int make_room(task* work, size_t size) {
  bool fits = work->output.size + work->notes.size + size <= kWaitingBytesPerThread;
  return work->has_turn || fits ? 0 : take_turn(work);
}

static int collect_output(void* context, const char* data, size_t size) {
  task* work = context;
  int failure = make_room(work, size);
  if (failure) return failure;
  if (work->has_turn) return write_output(work->owner, data, size);
  failure = pbw_buffer_write(&work->output, data, size);
  work->lost_output |= failure != 0;
  return failure;
}

static void note_text(task* work, const char* prefix, const char* text) {
  if (make_room(work, strlen(text)) == ECANCELED) return;
  if (work->has_turn) {
    write_note(work->owner, prefix, text);
    return;
  }
  work->lost_output |=
      pbw_buffer_write(&work->notes, (char*)&work->output.size, sizeof work->output.size) ||
      pbw_buffer_write(&work->notes, prefix, strlen(prefix)) ||
      pbw_buffer_write(&work->notes, text, strlen(text) + 1);
}

static void note(task* work, const char* prefix, const pbw_error* error) {
  pbw_error* spelt = pbw_error_spell(error, &cli_speller);
  note_text(work, prefix, pbw_error_text(spelt));
  pbw_error_free(spelt);
}

static void warn_for_task(void* work, const pbw_error* warning) {
  note(work, "pbwalk: warning: ", warning);
}

static void warn_for_input(void* context, const pbw_error* warning) {
  warn_for_task(((input*)context)->reader, warning);
}

// ---- Passing on finished work, with the lock held ----

static void free_task(task* work) {
  pbw_buffer_free(&work->output);
  pbw_buffer_free(&work->notes);
  free(work);
}

static void deliver(schedule* self, task* work) {
  input* file = work->input;
  int failure = write_collected(work);
  if (failure) {
    cli_progress_hide(&self->progress);
    cli_fail("cannot write the output: %s", strerror(failure));
  }
  if (self->job->collect) self->job->collect(self->job->context, work->base.result);
  file->is_closed = work->is_last;
  file->has_failed = work->has_failed;
  self->has_failed |= work->has_failed || failure;
  self->is_over = work->base.ends_run || failure;
  // The size of a pipe is not known, and more may be long in coming.
  if (!work->position.size) cli_flush(self->command);
  if (!work->is_last || self->head + 1 < self->count)
    cli_progress_update(&self->progress, &work->position);
}

static void conclude(schedule* self, input* file) {
  if (self->job->conclude) {
    const char* name = file->stream ? pbw_stream_name(file->stream) : cli_input_name(file->path);
    self->job->conclude(self->job->context, name, file->stream, file->has_failed,
                        &(pbw_sink){write_output, self});
  }
  pbw_stream_close(file->stream);
  file->stream = NULL;
}

static void advance(schedule* self) {
  while (self->head < self->count && !self->is_over) {
    input* file = &self->inputs[self->head];
    task* work = file->first;
    if (work && work->is_done) {
      file->first = work->next;
      self->waiting_tasks--;
      self->waiting_bytes -= work->output.capacity + work->notes.capacity;
      if (!file->is_closed) deliver(self, work);
      free_task(work);
    } else if (!work && file->is_exhausted) {
      conclude(self, file);
      self->head++;
    } else {
      break;
    }
  }
  pthread_cond_broadcast(&self->changed);
}

// ---- Taking work, with the lock held ----

// `may_come` tells whether there can be more later.
static input* find_input(schedule* self, bool* may_come) {
  bool is_far_ahead = self->waiting_tasks >= kWaitingTasksPerThread * self->most_threads ||
                      self->waiting_bytes >= kWaitingBytesPerThread * self->most_threads;
  size_t end = self->head + kFilesPerThread * self->most_threads;
  *may_come = end < self->count;
  for (size_t i = self->head; i < end && i < self->count; i++) {
    input* file = &self->inputs[i];
    if (file->is_exhausted) continue;
    *may_come = true;
    if (!file->reader && (!is_far_ahead || (i == self->head && !file->first))) return file;
  }
  return NULL;
}

static task* claim(schedule* self) {
  input* file = NULL;
  bool may_come = true;
  while (!self->is_over && !(file = find_input(self, &may_come)) && may_come) {
    pthread_cond_wait(&self->changed, &self->lock);
  }
  if (!file) return NULL;
  task* work = calloc(1, sizeof *work + self->job->result_size);
  if (!work) {
    self->is_over = self->has_failed = cli_fail("out of memory");
    pthread_cond_broadcast(&self->changed);
    return NULL;
  }
  *work = (task){.base = {.context = self->job->context, .result = work + 1},
                 .owner = self,
                 .input = file,
                 .collector = {collect_output, work}};
  *(file->first ? &file->last->next : &file->first) = work;
  file->last = file->reader = work;
  work->has_turn = is_next(work);
  // The sink itself, where that is safe, since a writer may know a faster way to its file.
  work->base.sink = work->has_turn && !self->command->to_terminal ? self->sink : &work->collector;
  return work;
}

static void* help(void* context);

static void add_helper(schedule* self) {
  bool may_come;
  if (self->helper_count + 1 >= self->most_threads || self->is_over || !find_input(self, &may_come))
    return;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, cli_stack_size(self->command));
  // With fewer threads the work is only slower.
  if (pthread_create(&self->helpers[self->helper_count], &attributes, help, self) == 0)
    self->helper_count++;
  pthread_attr_destroy(&attributes);
}

// ---- Doing it, without the lock ----

static void settle(task* work, pbw_status status, pbw_error* error) {
  work->is_last |= status != PBW_OK;
  if (!error) return;
  // FILE:LINE:COLUMN starts its line, where editors look for it.
  note(work, pbw_error_line(error) ? "" : "pbwalk: ", error);
  work->has_failed = true;
  // What failed is not an input but the output, as it would for every other file.
  work->base.ends_run |= status == PBW_ERROR_IO && !*pbw_error_file(error);
  pbw_error_free(error);
}

static pbw_stream* read_part(schedule* self, task* work) {
  input* file = work->input;
  pbw_error* error = NULL;
  pbw_status status = PBW_OK;
  if (!file->stream) {
    pbw_stream_options options = self->options;
    options.warnings = (pbw_warnings){warn_for_input, file};
    status = cli_open_stream(file->path, &options, &file->stream, &error);
  }
  pbw_stream* part = NULL;
  work->position = (cli_position){.file = (size_t)(file - self->inputs), .file_count = self->count};
  if (status == PBW_OK) {
    status = pbw_stream_split(file->stream, &(pbw_warnings){warn_for_task, work}, &part, &error);
    work->position.records = pbw_stream_record(file->stream);
    work->position.bytes = pbw_stream_position(file->stream);
    work->position.size = pbw_stream_size(file->stream);
  }
  work->is_last = !file->stream || pbw_stream_framing(file->stream) == PBW_FRAMING_SINGLE;
  if (error && self->job->accept && self->job->accept(&work->base, error)) {
    pbw_error_free(error);
  } else {
    settle(work, status, error);
  }
  return part;
}

static void* help(void* context) {
  schedule* self = context;
  void* worker = NULL;
  pthread_mutex_lock(&self->lock);
  for (task* work; (work = claim(self)) != NULL;) {
    input* file = work->input;
    work->base.worker = &worker;
    // Warnings about hints belong to the first file, so it must be the one to load them.
    if (self->count > 1 && !self->options.hint_count) add_helper(self);
    pthread_mutex_unlock(&self->lock);

    pbw_stream* part = read_part(self, work);

    pthread_mutex_lock(&self->lock);
    file->reader = NULL;
    file->is_exhausted |= work->is_last;
    if (self->count > 1 || work->position.bytes != work->position.size) add_helper(self);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);

    if (part) {
      pbw_error* error = NULL;
      pbw_status status = self->job->run(&work->base, part, &error);
      settle(work, status, error);
      pbw_stream_close(part);
    }

    pthread_mutex_lock(&self->lock);
    file->is_exhausted |= work->is_last;
    work->is_done = true;
    self->waiting_tasks++;
    self->waiting_bytes += work->output.capacity + work->notes.capacity;
    advance(self);
  }
  if (worker && self->job->stop) self->job->stop(self->job->context, worker);
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

// ---- The whole run ----

static size_t count_threads(const cli* command, const cli_job* job) {
  if (job->is_sequential) return 1;
  uint64_t count = command->jobs;
  cpu_set_t cores;
  if (!count)
    count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
  return count < kMostThreads ? count : kMostThreads;
}

static void discard_inputs(schedule* self) {
  for (input* file = self->inputs + self->head; file < self->inputs + self->count; file++) {
    for (task *work = file->first, *next; work; work = next) {
      next = work->next;
      free_task(work);
    }
    pbw_stream_close(file->stream);
  }
  free(self->inputs);
}

cli_exit cli_schedule(cli* command, size_t first_file, const cli_job* job, const pbw_sink* sink) {
  bool has_files = command->operands.count > first_file;
  schedule self = {.command = command,
                   .job = job,
                   .sink = sink,
                   .most_threads = count_threads(command, job),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .count = has_files ? command->operands.count - first_file : 1};
  if (!cli_stream_options(command, &self.options)) return CLI_FAILURE;
  self.options.may_lack_type = job->may_lack_type;
  if (!(self.inputs = calloc(self.count, sizeof *self.inputs))) return cli_fail("out of memory");
  size_t standard_inputs = 0;
  for (size_t i = 0; i < self.count; i++) {
    self.inputs[i].path = has_files ? command->operands.items[first_file + i] : "-";
    standard_inputs += strcmp(self.inputs[i].path, "-") == 0;
  }
  if (standard_inputs > 1) self.most_threads = 1;

  cli_progress_start(&self.progress);
  help(&self);
  // No work is left to take, so no helper will add another.
  for (size_t i = 0; i < self.helper_count; i++) pthread_join(self.helpers[i], NULL);
  cli_progress_hide(&self.progress);
  discard_inputs(&self);
  return self.has_failed ? CLI_FAILURE : CLI_SUCCESS;
}
