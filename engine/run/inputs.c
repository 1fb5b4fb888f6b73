// A run's inputs: files, standard input, and the caller's sources and messages.
#include <stdlib.h>

#include "engine/base/table.h"
#include "engine/records/infer.h"
#include "engine/run/run.h"

// What is kept for one input, if any of them needs it.
struct pbw_run_slot {
  pbw_run* run;
  pbw_message* message;  // A copy, which another thread may read.
  pbw_stream* stream;    // Opened before the job came to it.
};

static pbw_status make_slots(pbw_run* run) {
  if (run->slots || !run->input_count) return PBW_OK;
  if (!(run->slots = calloc(run->input_count, sizeof *run->slots)))
    return pbw_fail_memory(run->error);
  for (size_t i = 0; i < run->input_count; i++) run->slots[i].run = run;
  return PBW_OK;
}

static const char* option_for_files(const pbw_stream_options* reading) {
  return reading->type_name               ? "type"
         : reading->schema                ? "schema"
         : reading->no_schema             ? "no_schema"
         : reading->hint_count            ? "hints"
         : reading->include_count         ? "include"
         : reading->allow_missing_imports ? "allow_missing_imports"
         : reading->format                ? "format"
         : reading->framing               ? "framing"
         : reading->compression           ? "compression"
         : reading->envelope              ? "envelope"
         : reading->no_checksums          ? "no_checksums"
         : reading->skip_corrupt          ? "skip_corrupt"
         : reading->ignore_unknown        ? "ignore_unknown"
         : reading->data_root             ? "data_root"
                                          : pbw_subset_option(reading);
}

static pbw_status refuse_idle_options(const pbw_run* run) {
  const char* option = option_for_files(&run->reading);
  for (size_t i = 0; i < run->input_count; i++) {
    const pbw_message* message = run->options.inputs[i].message;
    if (!message) return PBW_OK;
    if (run->reading.type && run->reading.type != pbw_message_type(message)) option = "type";
  }
  if (!option) return PBW_OK;
  pbw_status status = pbw_fail(run->error, PBW_ERROR_ARGUMENT, "a message is not read from a file");
  return pbw_advise(run->error, status, ", so {} has no effect", option, NULL);
}

pbw_status pbw_run_take_inputs(pbw_run* run) {
  if (!run->options.path_count) run->options.inputs = NULL;
  if (!run->options.inputs) return PBW_OK;
  PBW_TRY(refuse_idle_options(run));
  PBW_TRY(make_slots(run));
  for (size_t i = 0; i < run->input_count; i++) {
    const pbw_run_input* given = &run->options.inputs[i];
    if (!given->message) continue;
    if (given->source.read)
      return pbw_fail(run->error, PBW_ERROR_ARGUMENT,
                      "an input is a source or a message, not both");
    pbw_view view;
    pbw_reader* reader;
    PBW_TRY(pbw_message_enter(given->message, &view, &reader, run->error));
    PBW_TRY(pbw_message_from_view(given->message, reader, &view, &run->slots[i].message));
  }
  return PBW_OK;
}

void pbw_run_free_inputs(pbw_run* run) {
  for (size_t i = 0; run->slots && i < run->input_count; i++) {
    pbw_message_release(run->slots[i].message);
    pbw_stream_close(run->slots[i].stream);
  }
  free(run->slots);
}

// ---- What each is ----

pbw_input_kind pbw_run_input_kind(const pbw_run* run, size_t index) {
  const pbw_run_input* given = run->options.inputs ? &run->options.inputs[index] : NULL;
  if (given && given->message) return PBW_INPUT_MESSAGE;
  if (given && given->source.read) return PBW_INPUT_SOURCE;
  return pbw_is_standard_input(run->options.paths[index]) ? PBW_INPUT_STANDARD : PBW_INPUT_PATH;
}

const char* pbw_run_input_name(const pbw_run* run, size_t index) {
  if (run->options.stream) return pbw_stream_name(run->options.stream);
  pbw_input_kind kind = pbw_run_input_kind(run, index);
  const char* name = run->options.paths[index];
  if (kind == PBW_INPUT_MESSAGE && !*name) {
    const char* own = pbw_message_backing(run->slots[index].message)->origin.name;
    if (own) return own;
  }
  return kind == PBW_INPUT_STANDARD ? "<stdin>" : name;
}

// ---- Opening ----

static int read_source(void* context, char* data, size_t capacity, size_t* size) {
  const pbw_run_slot* slot = context;
  const pbw_run* run = slot->run;
  size_t index = (size_t)(slot - run->slots);
  if (run->relay.read) return run->relay.read(run->relay.context, index, data, capacity, size);
  const pbw_source* source = &run->options.inputs[index].source;
  return source->read(source->context, data, capacity, size);
}

static pbw_status open_standard_input(const pbw_stream_options* options, pbw_stream** stream,
                                      pbw_error** error) {
  pbw_error* warning = NULL;
  if (pbw_fd_is_terminal(0)) {
    pbw_fail(&warning, PBW_ERROR_IO, "reading from the terminal; end with Ctrl-D, or name a file");
  }
  PBW_TRY(pbw_warn(&options->warnings, warning, error));
  return pbw_stream_open_fd(0, options, stream, error);
}

static pbw_status open_input(pbw_run* run, size_t index, pbw_stream_options* options,
                             pbw_stream** stream, pbw_error** error) {
  pbw_input_kind kind = pbw_run_input_kind(run, index);
  const char* name = pbw_run_input_name(run, index);
  const pbw_input* spool = run->spools && run->spools[index].chunk ? &run->spools[index] : NULL;
  if (!spool && kind == PBW_INPUT_PATH) return pbw_stream_open(name, options, stream, error);
  options->name = *name ? name : NULL;
  if (spool) return pbw_stream_open_again(spool, options, stream, error);
  if (kind == PBW_INPUT_STANDARD) return open_standard_input(options, stream, error);
  pbw_run_slot* slot = &run->slots[index];
  return slot->message
             ? pbw_stream_open_message(slot->message, options, stream, error)
             : pbw_stream_open_source(&(pbw_source){read_source, slot}, options, stream, error);
}

// Of a stream that was just opened.
static bool is_empty(const pbw_stream* stream) {
  return !pbw_input_window(&stream->frames.input).size;
}

static bool is_empty_file(const pbw_run* run, size_t index) {
  pbw_file_info info;
  return pbw_run_input_kind(run, index) == PBW_INPUT_PATH &&
         pbw_path_info(run->options.paths[index], &info) == 0 && info.is_regular && !info.size;
}

// By itself, an input without a byte may read as one empty message.
static void follow_sample(const pbw_run* run, pbw_stream* stream) {
  if (is_empty(stream) && stream->frames.framing == PBW_FRAMING_SINGLE && run->sample_has_records)
    stream->frames.framing = PBW_FRAMING_DELIMITED;
}

// Files must not all give the same record numbers, and one warning of an idle seed is enough.
static uint64_t seed_of(const pbw_run* run, uint64_t index) {
  uint64_t seed = run->reading.seed;
  if (index && run->reading.sample == 0) return 0;
  return index && !run->counts_files_apart ? pbw_hash(&index, sizeof index, seed) : seed;
}

pbw_status pbw_run_open(pbw_run* run, size_t index, const pbw_warnings* warnings,
                        const pbw_poll* poll, pbw_stream** stream, pbw_error** error) {
  if ((*stream = run->options.stream) != NULL) {
    pbw_output* output = run->options.output;
    if (run->kept || !output || !(*stream)->traits.stamp) return PBW_OK;
    PBW_TRY(pbw_output_admit(output, (*stream)->traits.stamp, error));
    return pbw_stream_protect(*stream, output, error);
  }
  if (run->slots && (*stream = run->slots[index].stream) != NULL) {
    run->slots[index].stream = NULL;
    (*stream)->warnings = *warnings;
    (*stream)->file.poll = *poll;
  } else {
    pbw_stream_options options = run->reading;
    options.warnings = *warnings;
    options.poll = *poll;
    if (run->sample_type && is_empty_file(run, index)) {
      options.type = run->sample_type;
      options.hint_count = options.include_count = 0;
      options.no_schema = false;
      if (run->sample_has_records && !options.framing && !options.format)
        options.framing = PBW_FRAMING_TFRECORD;
    }
    options.seed = seed_of(run, index);
    PBW_TRY(open_input(run, index, &options, stream, error));
    if (options.skip && !run->counts_files_apart) (*stream)->subset.skip_left = &run->skip_left;
  }
  follow_sample(run, *stream);
  if (pbw_stream_framing(*stream) != PBW_FRAMING_SINGLE)
    __atomic_store_n(&run->has_read_records, true, __ATOMIC_RELAXED);
  __atomic_fetch_or(&run->formats_read, 1U << (*stream)->traits.format, __ATOMIC_RELAXED);
  return PBW_OK;
}

pbw_status pbw_run_sample(pbw_run* run, const pbw_stream** sample) {
  if ((*sample = run->options.stream) != NULL) return PBW_OK;
  if (!run->input_count) return pbw_fail(run->error, PBW_ERROR_ARGUMENT, "there is no input");
  PBW_TRY(make_slots(run));
  for (size_t i = 0; i < run->input_count && (!*sample || is_empty(*sample)); i++) {
    if (is_empty_file(run, i) && (*sample || i + 1 < run->input_count)) continue;
    pbw_stream* stream;
    PBW_TRY(pbw_run_open(run, i, &run->warnings, &run->wait, &stream, run->error));
    *sample = run->slots[i].stream = stream;
  }
  if (run->sample_type || !(run->sample_type = pbw_stream_type(*sample))) return PBW_OK;
  pbw_schema_retain(run->sample_type->schema);
  run->sample_has_records = pbw_stream_framing(*sample) != PBW_FRAMING_SINGLE;
  return PBW_OK;
}
