// One call of a job: its inputs, its output, and what it reports. It belongs to the calling thread,
// except where a function says otherwise, and must not move.
#ifndef ENGINE_RUN_RUN_H
#define ENGINE_RUN_RUN_H

#include <inttypes.h>

#include "engine/base/options.h"
#include "engine/base/out.h"
#include "engine/base/output.h"
#include "engine/records/stream.h"

typedef struct pbw_run_slot pbw_run_slot;

// What reads the caller's sources, since that must happen on the calling thread.
typedef struct pbw_relay {
  int (*read)(void* context, size_t input, char* data, size_t capacity, size_t* size);
  void* context;
} pbw_relay;

typedef struct pbw_run {
  pbw_run_options options;  // With `threads` and `limit` resolved.
  pbw_stream_options reading;
  pbw_limits limits;
  pbw_catalog catalog;
  size_t input_count;
  uint64_t skip_left;  // Over all the files. Atomic.
  bool counts_files_apart;
  // These two first show what was written so far. `wait` is for a read that has to wait.
  pbw_warnings warnings;
  pbw_poll wait;
  pbw_warnings warnings_once;  // Of those with one status, reports only the first.
  uint32_t statuses_warned;
  pbw_sink log;
  pbw_stream* kept;     // Opened by pbw_run_keep_open.
  pbw_run_slot* slots;  // One for each input, or NULL.
  pbw_relay relay;      // Zero while no other thread opens inputs.
  // Of pbw_run_sample. The type's schema is retained.
  const pbw_type* sample_type;
  bool sample_has_records;
  // Of pbw_run_infer_type: a copy of each input that has a chunk here, and the type. Or NULL.
  pbw_input* spools;
  const pbw_type* inferred;
  pbw_out out;
  pbw_display_filter filter;
  pbw_packing packing;
  pbw_packer packer;
  pbw_compression compression;
  pbw_writer* compressor;           // Or NULL.
  bool writes_results;              // So its output can be split.
  pbw_buffer heading;               // Of each file.
  struct pbw_key_watch* key_watch;  // Or NULL. Atomic.
  bool has_read_records;            // Atomic.
  unsigned formats_read;            // A bit for each. Atomic.
  pbw_run_report report;
  pbw_error** error;
} pbw_run;

// End it after a failure too.
PBW_MUST_USE pbw_status pbw_run_begin(pbw_run* run, const pbw_run_options* options,
                                      pbw_error** error);
// Finishes the output, fills in `report`, which may be NULL, and returns the first failure.
PBW_MUST_USE pbw_status pbw_run_end(pbw_run* run, pbw_status status, pbw_run_report* report);

// ---- Inputs ----

typedef enum pbw_input_kind {
  PBW_INPUT_PATH,
  PBW_INPUT_STANDARD,
  PBW_INPUT_SOURCE,
  PBW_INPUT_MESSAGE,
} pbw_input_kind;

// Of one of the paths.
pbw_input_kind pbw_run_input_kind(const pbw_run* run, size_t index);

// These two are a part of beginning and ending.
PBW_MUST_USE pbw_status pbw_run_take_inputs(pbw_run* run);
void pbw_run_free_inputs(pbw_run* run);

// Before the job: opens the first input that is not empty, which pbw_run_open will then hand out.
// Empty inputs take after it.
PBW_MUST_USE pbw_status pbw_run_sample(pbw_run* run, const pbw_stream** sample);

// Any thread. An input that is the caller's stream is given as it is.
PBW_MUST_USE pbw_status pbw_run_open(pbw_run* run, size_t index, const pbw_warnings* warnings,
                                     const pbw_poll* poll, pbw_stream** stream, pbw_error** error);
// Opens the only input now. From then on it is as if the caller had given that stream.
PBW_MUST_USE pbw_status pbw_run_keep_open(pbw_run* run);
void pbw_run_close(const pbw_run* run, pbw_stream* stream);
static inline bool pbw_is_standard_input(const char* path) { return strcmp(path, "-") == 0; }
const char* pbw_run_input_name(const pbw_run* run, size_t index);

// Each file is then skipped into and sampled as if it were the only one.
static inline void pbw_run_count_files_apart(pbw_run* run) {
  run->counts_files_apart = true;
  run->skip_left = 0;
}

// The name of an option that leaves records out, other than the limit, or NULL.
static inline const char* pbw_run_subset_option(const pbw_run* run) {
  const pbw_stream* stream = run->options.stream;
  return stream ? stream->subset.option : pbw_subset_option(&run->reading);
}

// Replaces `no_schema` in the options for reading by the type that all the inputs bear out.
PBW_MUST_USE pbw_status pbw_run_infer_type(pbw_run* run);

// For a job to which a limit of 0 would mean nothing.
PBW_MUST_USE pbw_status pbw_run_require_message(const pbw_run* run);

// ---- Output ----

// Opening asks too, but a job may end before it opens all its inputs.
PBW_MUST_USE pbw_status pbw_run_protect_inputs(const pbw_run* run);

// Makes `out` write to the caller's output or sink.
PBW_MUST_USE pbw_status pbw_run_start_output(pbw_run* run, pbw_compression compression,
                                             bool is_binary);

// After that: passes what `out` gets through the packer.
static inline void pbw_run_pack_output(pbw_run* run, pbw_packing packing) {
  run->packing = packing;
  pbw_packer_start(&run->packer, &packing, &run->out.sink);
}

// After that: writes what begins every file of the output, such as the names of columns.
PBW_MUST_USE pbw_status pbw_run_write_heading(pbw_run* run, pbw_bytes heading, pbw_error** error);

// How many results each file of the output gets, or 0 if it is not split. Any thread.
static inline uint64_t pbw_run_split(const pbw_run* run) {
  return run->options.output ? run->options.output->split : 0;
}

// A job that sets `writes_results` calls this, or pbw_task_begin_result, before it writes each. It
// may start the next file.
PBW_MUST_USE pbw_status pbw_run_begin_result(pbw_run* run, pbw_error** error);

// For run.c: the compressor before a file, and the end of that and of the packer.
PBW_MUST_USE pbw_status pbw_run_open_layers(pbw_run* run, const pbw_sink* file, pbw_sink* sink);
PBW_MUST_USE pbw_status pbw_run_close_layers(pbw_run* run, pbw_status status);

// The same for a report, which is compressed if the output's name says so.
PBW_MUST_USE pbw_status pbw_run_start_text(pbw_run* run);

// Lets the output replace an input, if the job reads all of that.
void pbw_run_allow_rewriting(pbw_run* run);

static inline const char* pbw_run_output_name(const pbw_run* run) {
  return run->options.output ? run->options.output->name : NULL;
}

// ---- Reporting ----

// Tells `listener`, after what was written so far.
void pbw_run_report_to(pbw_run* run, const pbw_warnings* listener, const pbw_error* error);
// Makes a query's log follow what was written so far. Only the calling thread may then write it.
void pbw_run_order_log(pbw_run* run, pbw_sink* log);
// Takes over a failure that ended a file. PBW_OK if the job goes on with the next.
PBW_MUST_USE pbw_status pbw_run_fail(pbw_run* run, pbw_error* failure);
// `file` may be NULL.
PBW_MUST_USE pbw_status pbw_run_warn(pbw_run* run, const char* file, const char* format, ...)
    PBW_PRINTF(3);
// Tells the progress, and fails if the caller wants the job to stop.
PBW_MUST_USE pbw_status pbw_run_advance(pbw_run* run, const pbw_progress* progress,
                                        pbw_error** error);

// As pbw_results_new, for a cursor that notes what it finds of its constant map keys. Any thread.
PBW_MUST_USE pbw_status pbw_run_new_results(pbw_run* run, const pbw_query* query,
                                            pbw_results** results, pbw_error** error);
// Once those cursors have read all the inputs: warns of the keys that no record had.
PBW_MUST_USE pbw_status pbw_run_warn_of_keys(pbw_run* run, pbw_error** error);

// Of an option that has no effect, for that reason.
PBW_MUST_USE pbw_status pbw_run_warn_of_idle(pbw_run* run, const char* reason, const char* option);

static inline const char* pbw_plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif
