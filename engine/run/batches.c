// A query's results as values, a batch at a time.
//
// A batch is a tape of entries, each followed by its string. One thread writes it on demand;
// several write it as the output of their tasks.
#include <stdlib.h>

#include "engine/os/thread.h"
#include "engine/query/results/results.h"
#include "engine/run/schedule.h"
#include "engine/run/sequence.h"

// Large enough to make a call rare, small enough to stay in the cache.
enum { kBatchSize = 128 << 10 };

// It owns its message or failure.
typedef struct entry {
  pbw_value value;
  pbw_error* failure;
  bool starts_result;
} entry;

struct pbw_batches {
  pbw_run run;
  pbw_query* query;  // Or NULL.
  pbw_buffer tape;
  size_t next;  // The offsets of the entry to read, and of the end of the batch.
  size_t end;
  pbw_error* failure;  // What follows the tape, or NULL.
  bool has_begun;
  bool is_over;
  // For one thread.
  pbw_sequence inputs;
  pbw_results* results;
  bool is_started;
  bool is_between_runs;
  // For several.
  bool wants_threads;
  pbw_job job;
  pbw_schedule* schedule;
  long process;
};

// ---- The tape ----

static size_t string_size(const pbw_value* value) {
  return value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES ? value->size : 0;
}

static size_t entry_size(const entry* self) {
  return sizeof *self + pbw_arena_align(string_size(&self->value));
}

static void free_entry(entry* self) {
  pbw_message_release(self->value.message);
  pbw_error_free(self->failure);
}

static void free_tape(pbw_bytes tape) {
  for (size_t at = 0; at < tape.size; at += entry_size((entry*)(tape.data + at)))
    free_entry((entry*)(tape.data + at));
}

static void cut_tape(pbw_buffer* tape, size_t size) {
  if (size < tape->size) free_tape((pbw_bytes){tape->data + size, tape->size - size});
  tape->size = size;
}

static pbw_status append(pbw_buffer* tape, entry* added, pbw_error** error) {
  size_t size = entry_size(added), text_size = string_size(&added->value);
  if (!pbw_budget_reserve(NULL, &tape->data, &tape->capacity, tape->size + size, 1)) {
    free_entry(added);
    return pbw_fail_memory(error);
  }
  char* room = memcpy(tape->data + tape->size, added, sizeof *added);
  if (text_size) memcpy(room + sizeof *added, added->value.data, text_size);
  tape->size += size;
  return PBW_OK;
}

static pbw_status append_result(pbw_buffer* tape, pbw_results* results, pbw_error** error) {
  size_t start = tape->size;
  for (;;) {
    entry part = {.starts_result = tape->size == start};
    pbw_message* message;
    pbw_status status = pbw_results_read(results, &part.value, &message, error);
    part.value.message = message;
    if (status == PBW_OK) status = append(tape, &part, error);
    if (status == PBW_END) return PBW_OK;
    if (status == PBW_OK) continue;
    cut_tape(tape, start);
    return status;
  }
}

// A message, or the failure of reading one if reading can go on after that.
static pbw_status append_read(pbw_buffer* tape, pbw_status status, pbw_message* message,
                              pbw_error** error) {
  if (status != PBW_OK && !pbw_is_fault_of_record(status)) return status;
  entry read = {{.kind = PBW_KIND_MESSAGE, .message = message}, *error, true};
  *error = NULL;
  return append(tape, &read, error);
}

// ---- On one thread ----

// Moves to the next result, of this message or a later one.
static pbw_status advance(pbw_batches* self, pbw_error** error) {
  for (;;) {
    pbw_status status = self->is_started ? pbw_results_next(self->results, error) : PBW_END;
    if (status != PBW_END || self->results->machine.runtime.has_halted) return status;
    const pbw_program* program = &self->query->program;
    if (self->is_started && program->null_input) return PBW_END;
    pbw_message* message = NULL;
    self->is_between_runs = true;
    if (!program->null_input) PBW_TRY(pbw_sequence_next(&self->inputs, &message, error));
    self->is_between_runs = false;
    status = pbw_results_start(self->results, message, error);
    pbw_message_release(message);
    PBW_TRY(status);
    self->is_started = true;
  }
}

static pbw_status fill(pbw_batches* self, pbw_error** error) {
  if (!self->query) {
    pbw_message* message;
    pbw_status status = pbw_sequence_next(&self->inputs, &message, error);
    return append_read(&self->tape, status, message, error);
  }
  while (self->tape.size < kBatchSize) {
    PBW_TRY(advance(self, error));
    PBW_TRY(append_result(&self->tape, self->results, error));
  }
  return PBW_OK;
}

// ---- On several ----

// In one write, so that no piece of output ends inside a result.
static pbw_status send(pbw_task* task, pbw_buffer* tape, pbw_error** error) {
  const pbw_sink* sink = &task->out->sink;
  int failure = tape->size ? sink->write(sink->context, tape->data, tape->size) : 0;
  if (failure) cut_tape(tape, 0);
  tape->size = 0;
  return failure ? pbw_fail_memory(error) : PBW_OK;
}

static pbw_status append_next(pbw_task* task, pbw_buffer* tape, pbw_error** error) {
  pbw_results* results = task->worker;
  pbw_message* message;
  pbw_status status = pbw_stream_next(task->part, &message, error);
  if (!results) return append_read(tape, status, message, error);
  if (status == PBW_OK) status = pbw_results_start(results, message, error);
  pbw_message_release(message);
  PBW_TRY(status);
  while ((status = pbw_results_next(results, error)) == PBW_OK) {
    PBW_TRY(append_result(tape, results, error));
    if (tape->size >= kBatchSize) PBW_TRY(send(task, tape, error));
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status work(pbw_task* task, pbw_error** error) {
  if (task->worker) pbw_task_attend(task, task->worker);
  pbw_buffer tape = {0};
  pbw_status status;
  while ((status = append_next(task, &tape, error)) == PBW_OK) continue;
  pbw_status sent = send(task, &tape, status == PBW_END ? error : NULL);
  pbw_buffer_free(&tape);
  return status == PBW_END ? sent : status;
}

static bool accept_fault(pbw_task* task, pbw_error* failure) {
  if (!task->stream || !pbw_is_fault_of_record(pbw_error_status(failure))) return false;
  const pbw_sink* sink = &task->out->sink;
  entry fault = {.failure = failure};
  return sink->write(sink->context, (char*)&fault, sizeof fault) == 0;
}

static pbw_status start(void* context, const pbw_type* type, void** results, pbw_error** error) {
  (void)type;
  pbw_batches* self = context;
  return pbw_run_new_results(&self->run, self->query, (pbw_results**)results, error);
}

static void stop(void* results) { pbw_results_free(results); }

static int take_output(void* context, const char* data, size_t size) {
  pbw_buffer* tape = context;
  int failure = pbw_buffer_write(tape, data, size);
  if (failure) free_tape((pbw_bytes){data, size});
  return failure;
}

static pbw_status start_threads(pbw_batches* self) {
  self->job = (pbw_job){.context = self,
                        .is_pulled = true,
                        .start = self->query ? start : NULL,
                        .stop = stop,
                        .work = work,
                        .accept = self->query ? NULL : accept_fault,
                        .take_output = {take_output, &self->tape},
                        .free_output = free_tape};
  self->process = pbw_process_id();
  return pbw_schedule_new(&self->run, &self->job, &self->schedule);
}

// ---- The public calls ----

static pbw_status begin(pbw_batches* self, const pbw_message* message, pbw_error** error) {
  pbw_run* run = &self->run;
  const pbw_program* program = self->query ? &self->query->program : NULL;
  if (message && (!program || run->input_count))
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a message takes a query, and no other input");
  self->inputs.run = run;
  self->wants_threads = run->options.threads > 1 && !message && !pbw_query_needs_order(self->query);
  if (self->wants_threads) return PBW_OK;
  if (!program) return PBW_OK;
  PBW_TRY(message ? pbw_results_new(self->query, &self->results, error)
                  : pbw_run_new_results(run, self->query, &self->results, error));
  pbw_results_set_warnings(self->results, &run->options.warnings);
  pbw_results_set_poll(self->results, run->options.poll.should_stop, run->options.poll.context);
  pbw_sequence_feed(&self->inputs, self->results);
  // A loop's threads would stay between batches, where a fork may come.
  self->results->machine.threads = 1;
  self->is_started = message != NULL;
  return message ? pbw_results_start(self->results, message, error) : PBW_OK;
}

pbw_status pbw_batches_open(const pbw_run_options* options, const pbw_query* query,
                            const pbw_message* message, pbw_batches** batches, pbw_error** error) {
  pbw_batches* self = *batches = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  self->query = pbw_query_retain(query);
  pbw_status status = pbw_run_begin(&self->run, options, error);
  if (status == PBW_OK) status = begin(self, message, error);
  self->run.error = &self->failure;
  if (status == PBW_OK) return PBW_OK;
  pbw_batches_free(self);
  *batches = NULL;
  return status;
}

pbw_status pbw_batches_sample(pbw_batches* self, const pbw_stream** sample, pbw_error** error) {
  *sample = NULL;
  if (self->has_begun) return pbw_fail(error, PBW_ERROR_ARGUMENT, "the batches have begun");
  self->run.error = error;
  pbw_status status = pbw_run_sample(&self->run, sample);
  self->run.error = &self->failure;
  if (status != PBW_OK) *sample = NULL;
  return status;
}

pbw_status pbw_batches_set_query(pbw_batches* self, const pbw_query* query, pbw_error** error) {
  if (self->query) return pbw_fail(error, PBW_ERROR_ARGUMENT, "the batches have a query already");
  if (self->schedule) return pbw_fail(error, PBW_ERROR_ARGUMENT, "threads have read ahead");
  self->query = pbw_query_retain(query);
  pbw_status status = begin(self, NULL, error);
  self->is_over |= status != PBW_OK;
  return status;
}

static bool awaits_record(const pbw_batches* self) {
  const pbw_stream* stream = self->inputs.stream;
  return (!self->query || self->is_between_runs) && stream &&
         pbw_stream_framing(stream) != PBW_FRAMING_SINGLE;
}

static bool is_forked(const pbw_batches* self) {
  return self->schedule && self->process != pbw_process_id();
}

static pbw_status give_failure(pbw_error** failure, pbw_error** error) {
  pbw_status status = pbw_error_status(*failure);
  pbw_error_append(error, *failure);
  *failure = NULL;
  return status;
}

pbw_status pbw_batches_next(pbw_batches* self, size_t* count, pbw_error** error) {
  *count = 0;
  if (is_forked(self))
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "the threads that read ahead are another process's");
  for (const pbw_value* unread; (unread = pbw_batches_read(self)) != NULL;)
    pbw_message_release(unread->message);
  self->has_begun = true;
  if (self->wants_threads && !self->schedule && start_threads(self) != PBW_OK)
    return give_failure(&self->failure, error);
  pbw_buffer* tape = &self->tape;
  if (self->end == tape->size) tape->size = self->next = self->end = 0;
  while (!tape->size && !self->is_over) {
    if (self->failure) return give_failure(&self->failure, error);
    pbw_status status =
        self->schedule ? pbw_schedule_step(self->schedule) : fill(self, &self->failure);
    if (status == PBW_END && (self->schedule || pbw_sequence_has_ended(&self->inputs)) &&
        pbw_run_warn_of_keys(&self->run, &self->failure) != PBW_OK)
      status = PBW_ERROR_MEMORY;
    // A wait for a record that was cancelled can be taken up again.
    bool may_go_on = status == PBW_ERROR_CANCELLED && (self->schedule || awaits_record(self));
    self->is_over = status != PBW_OK && !may_go_on;
  }
  while (self->end < tape->size) {
    entry* next = (entry*)(tape->data + self->end);
    if (next->failure && *count) break;
    self->end += entry_size(next);
    if (next->failure) {
      self->next = self->end;
      return give_failure(&next->failure, error);
    }
    *count += next->starts_result;
  }
  return *count ? PBW_OK : self->failure ? give_failure(&self->failure, error) : PBW_END;
}

const pbw_value* pbw_batches_read(pbw_batches* self) {
  if (self->next == self->end) return NULL;
  entry* next = (entry*)(self->tape.data + self->next);
  self->next += entry_size(next);
  pbw_value* value = &next->value;
  if (value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES)
    value->data = (char*)(next + 1);
  return value;
}

void pbw_batches_free(pbw_batches* self) {
  // In the child of a fork, its locks may be held by threads that are gone.
  if (!self || is_forked(self)) return;
  pbw_schedule_free(self->schedule);
  cut_tape(&self->tape, self->next);
  pbw_buffer_free(&self->tape);
  pbw_results_free(self->results);
  if (self->inputs.run) pbw_sequence_close(&self->inputs);
  pbw_query_release(self->query);
  self->run.error = NULL;
  if (pbw_run_end(&self->run, PBW_END, NULL) == PBW_END) pbw_error_free(self->failure);
  free(self);
}
