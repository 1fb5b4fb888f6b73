// Jobs, and their steps for reading and writing.
#include "bindings/node/core/job.h"

#include <stdlib.h>

// A step ends after about this much, which JavaScript reads in a millisecond or two.
enum { kStepSize = 32 << 10, kStepMemory = 1 << 20 };

// ---- Making and closing ----

void close_job(job* self) {
  pbw_batches_free(self->batches);
  pbw_file_writer_discard(self->writer);
  pbw_query_release(self->query);
  pbw_message_release(self->message);
  for (size_t i = 0; i < self->run.path_count; i++) {
    pbw_message_release((pbw_message*)self->run.inputs[i].message);
    pbw_buffer_free(&self->inlets[i].chunk);
  }
  pbw_schema_release(self->schemas[0]);
  pbw_schema_release(self->schemas[1]);
  pbw_buffer_free(&self->written);
  free_tape(&self->out);
  free_blocks(self->memory);
  memset(self, 0, offsetof(job, running));
  self->is_closed = true;
}

static void free_job(void* pointer) {
  job* self = pointer;
  close_job(self);
  pthread_mutex_destroy(&self->lock);
  pthread_cond_destroy(&self->was_fed);
  free(self);
}

static bool should_stop(void* self) { return ((job*)self)->should_stop; }

static void set_reading(call* c, job* self, napi_value options) {
  napi_value range = member(c, options, "byteRange");
  pbw_stream_options* own = &self->reading;
  *own = (pbw_stream_options){
      .struct_size = sizeof *own,
      .type = POINTER("type"),
      .type_name = TEXT("typeName"),
      .schema = POINTER("schema"),
      .limits = LIMITS(),
      .warnings = self->run.warnings,
      .format = CHOICE(format),
      .framing = CHOICE(framing),
      .compression = CHOICE(compression),
      .no_hints = FLAG("noHints"),
      .skip_corrupt = FLAG("skipCorrupt"),
      .ignore_unknown = FLAG("ignoreUnknown"),
      .no_mapping = FLAG("noMapping"),
      .strict_hints = true,
      .no_checksums = FLAG("noChecksums"),
      .envelope = TEXT("envelope"),
      .no_schema = FLAG("noSchema"),
      .allow_missing_imports = FLAG("allowMissingImports"),
      .byte_range = {as_count(c, element(c, range, 0)), as_count(c, element(c, range, 1))},
      .has_byte_range = length_of(c, range) > 0,
      .skip = COUNT("skip"),
      .sample = NUMBER("sample"),
      .seed = COUNT("seed"),
      .data_root = TEXT("dataRoot"),
  };
  own->hints = TEXTS("hints", &own->hint_count);
  own->include = TEXTS("include", &own->include_count);
  // A catalog serves one set of hints.
  if (!own->hint_count && !own->no_hints) own->catalog = instance_of(c->env)->catalog;
  if (own->schema) self->schemas[0] = pbw_schema_retain(own->schema);
  if (own->type) self->schemas[1] = pbw_schema_retain(pbw_type_schema(own->type));
  self->run.reading = own;
  self->run.threads = (uint32_t)COUNT("jobs");
  self->run.limit = COUNT("limit");
  self->run.has_limit = self->run.limit > 0;
}

// Beside each name is a message, true for a stream, or nothing for a path.
static void set_inputs(call* c, job* self, napi_value names, napi_value contents) {
  size_t count;
  self->run.paths = as_texts(c, names, &count);
  pbw_run_input* inputs = allocate(c, count, sizeof *inputs);
  self->inlets = allocate(c, count, sizeof *self->inlets);
  if (c->out.is_broken) return;
  self->run.inputs = inputs;
  self->run.path_count = count;
  for (size_t i = 0; i < count; i++) {
    napi_value content = element(c, contents, i);
    const pbw_message* message = as_pointer(c, content);
    pbw_message* clone;
    if (message && OK(c, pbw_message_clone(message, &clone, &c->error))) inputs[i].message = clone;
    self->inlets[i].owner = self;
    if (as_flag(c, content)) inputs[i].source = (pbw_source){read_inlet, &self->inlets[i]};
  }
}

// Takes the names of the inputs, their contents and the options for reading them, or nothing.
static napi_value new_job(call* c) {
  job* self = calloc(1, sizeof *self);
  c->out.is_broken = !self;
  if (!self) return NULL;
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->was_fed, NULL);
  self->run = (pbw_run_options){sizeof self->run, .warnings = warnings_to(&self->out),
                                .poll = {should_stop, self}};
  if (type_of(c, c->argv[0]) == napi_object) {
    set_inputs(c, self, c->argv[0], c->argv[1]);
    set_reading(c, self, c->argv[2]);
  }
  keep_memory(c, &self->memory);
  return make_handle(c->env, (handle){self, free_job, self, .size = sizeof *self});
}

// ---- Reading ----

// Gives the one message of the bytes that follow, or else of the job's path.
static napi_value load(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  pbw_bytes data = as_bytes(c, c->argv[1]);
  pbw_stream* stream;
  pbw_status status = data.data
                          ? pbw_stream_open_memory(data.data, data.size, NULL, NULL, &self->reading,
                                                   &stream, &c->error)
                          : pbw_stream_open(self->run.paths[0], &self->reading, &stream, &c->error);
  pbw_value only = {.kind = PBW_KIND_MESSAGE};
  if (status == PBW_OK) status = pbw_stream_only(stream, &only.message, &c->error);
  pbw_stream_close(stream);
  if (status == PBW_OK) put_value(&self->out, &only);
  return deliver(c->env, &self->out, false);
}

// Gives the type and the framing.
static pbw_status step_open(job* self, pbw_error** error) {
  const pbw_stream* sample;
  pbw_status status = pbw_batches_open(&self->run, NULL, NULL, &self->batches, error);
  if (status == PBW_OK) status = pbw_batches_sample(self->batches, &sample, error);
  if (status != PBW_OK || !sample) return status;
  self->has_records = pbw_stream_framing(sample) != PBW_FRAMING_SINGLE;
  put_type(&self->out, pbw_stream_type(sample));
  put_text(&self->out, pbw_framing_name((int)pbw_stream_framing(sample)));
  return PBW_OK;
}

// A query follows, and then the message to run it on, if the job has no inputs.
static napi_value set_query(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  const pbw_message* message = as_pointer(c, c->argv[2]);
  self->query = pbw_query_retain(as_pointer(c, c->argv[1]));
  if (message) self->message = pbw_message_retain(message);
  return NULL;
}

static pbw_status give_query(job* self, pbw_error** error) {
  if (!self->query || self->has_given_query) return PBW_OK;
  self->has_given_query = true;
  return self->batches
             ? pbw_batches_set_query(self->batches, self->query, error)
             : pbw_batches_open(&self->run, self->query, self->message, &self->batches, error);
}

static void put_written(job* self) {
  if (self->written.size) put_bytes(&self->out, TAG_OUTPUT, self->written.data, self->written.size);
  self->written.size = 0;
}

// Moves a batch to the writer, if there is one, or else to the tape. Adds to `memory` what the
// messages on the tape hold.
static pbw_status take_batch(job* self, size_t* memory, pbw_error** error) {
  size_t count;
  pbw_status status = pbw_batches_next(self->batches, &count, error);
  for (const pbw_value* value; status == PBW_OK && (value = pbw_batches_read(self->batches));) {
    if (self->writer) {
      status = pbw_file_writer_write(self->writer, value->message, error);
      pbw_message_release(value->message);
    } else {
      if (value->kind == PBW_KIND_MESSAGE) *memory += pbw_message_native_size(value->message);
      put_value(&self->out, value);
    }
  }
  return status;
}

static pbw_status step_next(job* self, pbw_error** error) {
  pbw_status status = give_query(self, error);
  // Only the wait for a record can be taken up again, not that for a file or within a query's run.
  self->may_pause = self->has_records && self->run.path_count == 1 && self->run.threads <= 1 &&
                    !(self->query && pbw_query_reads_inputs(self->query));
  put_off_pause(self);
  size_t memory = 0;
  while (status == PBW_OK && !self->out.is_broken) {
    status = take_batch(self, &memory, error);
    bool is_pause = status == PBW_ERROR_CANCELLED && self->has_paused && !self->should_stop;
    if (is_pause) {
      pbw_error_free(*error);
      *error = NULL;
      status = PBW_OK;
      self->has_paused = false;
    }
    bool is_due = is_pause || self->query || self->run.threads > 1;
    if (is_due && (self->out.bytes.size || self->written.size)) break;
    if (self->out.bytes.size >= kStepSize || memory + self->written.size >= kStepMemory) break;
  }
  put_written(self);
  return status;
}

// ---- Writing ----

// A name and options follow.
static napi_value open_writer(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  napi_value options = c->argv[2];
  pbw_writer_options layout = {sizeof layout,       CHOICE(format), CHOICE(framing),
                               CHOICE(compression), &self->losses,  .envelope = TEXT("envelope")};
  pbw_file_writer_options own = {
      .struct_size = sizeof own,
      .writing = &layout,
      .usual_framing = FLAG("isOne") ? PBW_FRAMING_SINGLE : PBW_FRAMING_TFRECORD,
      .warnings = self->run.warnings,
      .poll = self->run.poll,
      .sink = {FLAG("isStream") ? pbw_buffer_write : NULL, &self->written},
      .split = COUNT("split"),
      .external_data = TEXT("externalData"),
      .inline_data = FLAG("inlineData")};
  const char* name = as_text(c, c->argv[1]);
  if (OK(c, pbw_file_writer_open(name, &own, &self->writer, &c->error)))
    keep_memory(c, &self->memory);
  return NULL;
}

// A message follows. Gives the bytes that are ready for a stream, if any.
static napi_value write_message(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  if (!OK(c, pbw_file_writer_write(self->writer, as_pointer(c, c->argv[1]), &c->error)))
    return NULL;
  put_written(self);
  return self->out.bytes.size ? deliver(c->env, &self->out, false) : NULL;
}

static pbw_status step_commit(job* self, pbw_error** error) {
  pbw_status status = pbw_file_writer_commit(self->writer, error);
  self->writer = NULL;
  if (status == PBW_OK) put_losses(&self->out, &self->losses);
  put_written(self);
  return status;
}

// ---- Steps ----

step find_step(const char* name) {
  static const struct {
    const char* name;
    step work;
  } kSteps[] = {{"open", step_open},       {"next", step_next},   {"commit", step_commit},
                {"summary", step_summary}, {"check", step_check}, {"diff", step_diff},
                {"size", step_size},       {"infer", step_infer}};
  for (size_t i = 0; i < sizeof kSteps / sizeof *kSteps; i++) {
    if (strcmp(kSteps[i].name, name) == 0) return kSteps[i].work;
  }
  return NULL;
}

void run_step(job* self, step work) {
  pbw_error* error = NULL;
  if (work(self, &error) == PBW_END) put(&self->out, TAG_END, 0);
  if (error) put_error(&self->out, error);
}

// A step's name follows.
static napi_value step_here(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  step work = find_step(as_text(c, c->argv[1]));
  if (!work) return NULL;
  run_step(self, work);
  return deliver(c->env, &self->out, true);
}

const function kJobFunctions[] = {
    {"newJob", new_job},
    {"load", load},
    {"setQuery", set_query},
    {"openWriter", open_writer},
    {"write", write_message},
    {"stepHere", step_here},
    {0},
};
