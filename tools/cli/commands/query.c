// pbwalk query: prints what an expression selects.
#include <unistd.h>

#include "tools/cli/expression.h"
#include "tools/cli/inputs.h"

typedef struct query_job {
  cli* command;
  cli_expression expression;
  pbw_print_options print;
  pbw_framing framing;  // Of binary messages, if it was given.
  bool sets_status;
  bool has_effects;
  int halt_status;
  // These change only when one thread does all the work.
  bool is_last_true;
  bool has_written_message;  // Without a framing.
  bool has_merged_messages;
} query_job;

// ---- One run ----

static pbw_status print_framed(const query_job* job, pbw_results* results, pbw_framing framing,
                               const pbw_sink* sink, pbw_error** error) {
  pbw_buffer record = {0};
  pbw_status status =
      pbw_results_print(results, &job->print, &(pbw_sink){pbw_buffer_write, &record}, error);
  if (status == PBW_OK) status = pbw_write_record(framing, record.data, record.size, sink, error);
  pbw_buffer_free(&record);
  return status;
}

// Messages in binary keep the framing of their input, and in text a blank line parts them.
static pbw_status print_apart(query_job* job, pbw_results* results, pbw_framing input,
                              const pbw_sink* sink, pbw_error** error) {
  bool is_message = pbw_results_kind(results) == PBW_KIND_MESSAGE;
  pbw_framing framing = job->framing ? job->framing : is_message ? input : PBW_FRAMING_SINGLE;
  if (job->print.format == PBW_FORMAT_BINARY && framing != PBW_FRAMING_SINGLE) {
    return print_framed(
        job, results, framing == PBW_FRAMING_LINES ? PBW_FRAMING_DELIMITED : framing, sink, error);
  }
  if (is_message && job->has_written_message) {
    if (job->print.format == PBW_FORMAT_TEXT) cli_print(sink, "\n");
    if (job->print.format == PBW_FORMAT_BINARY) {
      job->has_merged_messages = true;
      return PBW_OK;
    }
  }
  job->has_written_message |= is_message;
  return pbw_results_print(results, &job->print, sink, error);
}

// Whether the results need more than to be printed one after another.
static bool needs_order(const query_job* job) {
  return job->sets_status || job->has_effects || job->print.format > PBW_FORMAT_AUTO;
}

static pbw_status run_query(query_job* job, pbw_results* results, const pbw_message* message,
                            pbw_framing input, const pbw_sink* sink, pbw_error** error) {
  pbw_status status = pbw_results_start(results, message, error);
  if (status != PBW_OK) return status;
  if (!needs_order(job)) return pbw_results_print_all(results, &job->print, sink, error);
  while (status == PBW_OK && (status = pbw_results_next(results, error)) == PBW_OK) {
    job->is_last_true = pbw_results_is_true(results);
    status = print_apart(job, results, input, sink, error);
  }
  if (status != PBW_END) return status;
  return pbw_results_has_halted(results, &job->halt_status) ? PBW_END : PBW_OK;
}

// ---- Each message on its own, perhaps in parallel ----

static pbw_status start(void* context, const pbw_type* type, void** worker, pbw_error** error) {
  const query_job* job = context;
  pbw_query* query;
  pbw_results* results = NULL;
  pbw_status status = cli_expression_compile(&job->expression, type, &query, error);
  if (status == PBW_OK) status = pbw_results_new(query, &results, error);
  pbw_query_release(query);
  if (results) pbw_results_set_warnings(results, &job->command->warnings);
  *worker = results;
  return status;
}

static pbw_status each(void* context, void* worker, const pbw_stream* stream, pbw_message* message,
                       const pbw_sink* sink, pbw_error** error) {
  return run_query(context, worker, message, pbw_stream_framing(stream), sink, error);
}

static void stop(void* context, void* worker) {
  (void)context;
  pbw_results_free(worker);
}

// ---- With `inputs`: all files as one sequence, which the query draws on too ----

typedef struct sequence {
  cli* command;
  size_t next_operand;
  pbw_stream* stream;  // NULL after the last.
  uint64_t left;
  bool has_failed;  // A file did not open, and that was reported.
} sequence;

static void open_next(sequence* self) {
  const cli_list* operands = &self->command->operands;
  pbw_stream_close(self->stream);
  self->stream = NULL;
  while (!self->stream && self->next_operand < (operands->count > 1 ? operands->count : 2)) {
    size_t number = self->next_operand++;
    self->stream =
        cli_open(self->command, number < operands->count ? operands->items[number] : "-");
    self->has_failed |= !self->stream;
  }
}

static pbw_status next_message(void* context, pbw_message** message, pbw_error** error) {
  sequence* self = context;
  for (; self->stream && self->left; open_next(self)) {
    pbw_status status = pbw_stream_next(self->stream, message, error);
    self->left -= status == PBW_OK;
    if (status != PBW_END) return status;
  }
  return PBW_END;
}

static pbw_status run_on_sequence(query_job* job, sequence* inputs, pbw_results* results,
                                  const pbw_sink* sink, pbw_error** error) {
  pbw_framing framing = inputs->stream ? pbw_stream_framing(inputs->stream) : PBW_FRAMING_SINGLE;
  pbw_results_set_inputs(results, &(pbw_inputs){next_message, inputs});
  if (job->expression.options.null_input)
    return run_query(job, results, NULL, framing, sink, error);
  pbw_message* message;
  pbw_status status = PBW_OK;
  while (status == PBW_OK && (status = next_message(inputs, &message, error)) == PBW_OK) {
    status = run_query(job, results, message, framing, sink, error);
    pbw_message_release(message);
  }
  return status == PBW_END ? PBW_OK : status;
}

static cli_exit run_in_sequence(query_job* job, bool reads_files, const pbw_sink* sink) {
  cli* self = job->command;
  sequence inputs = {.command = self, .next_operand = 1, .left = self->limit};
  const pbw_type* type = NULL;
  if (reads_files) {
    open_next(&inputs);
    if (!inputs.stream) return CLI_FAILURE;
    type = pbw_stream_type(inputs.stream);
  } else if (self->schema_paths.count || self->type_name) {
    // Any type tells the query which schema `decode` and `find` mean.
    const pbw_schema* schema = cli_schema(self);
    if (!schema) return CLI_FAILURE;
    type = pbw_schema_type(schema, 0);
  }
  pbw_error* error = NULL;
  void* results;
  pbw_status status = start(job, type, &results, &error);
  if (status == PBW_OK) status = run_on_sequence(job, &inputs, results, sink, &error);
  pbw_results_free(results);
  pbw_stream_close(inputs.stream);
  return status > PBW_END ? cli_report(error) : inputs.has_failed ? CLI_FAILURE : CLI_SUCCESS;
}

// ---- The command ----

static bool read_options(cli* self, query_job* job) {
  pbw_print_options* print = &job->print;
  bool joins = cli_flag(self, "join-output"), uses_tabs = cli_flag(self, "tab");
  *print = (pbw_print_options){.struct_size = sizeof *print,
                               .use_tabs = uses_tabs,
                               .sort_keys = cli_flag(self, "sort-keys"),
                               .colour = self->colour,
                               .raw = joins || cli_flag(self, "raw-output"),
                               .printable = self->to_terminal,
                               .no_newline = joins};
  uint64_t indent = uses_tabs ? 1 : self->to_terminal ? 2 : 0;
  if (!cli_count(self, "indent", &indent) ||
      !cli_named(self, "to", pbw_format_name, &print->format) ||
      !cli_named(self, "to-framing", pbw_framing_name, &job->framing)) {
    return false;
  }
  if (indent > 16) return !cli_misuse(self, "--indent takes at most 16");
  if (job->framing && print->format != PBW_FORMAT_BINARY) {
    return !cli_misuse(self, "--to-framing needs --to binary");
  }
  if (print->format == PBW_FORMAT_JSON) print->format = PBW_FORMAT_AUTO;
  print->indent = cli_flag(self, "compact-output") ? 0 : (uint32_t)indent;
  job->sets_status = cli_flag(self, "exit-status");
  job->expression.options.slurp = cli_flag(self, "slurp");
  job->expression.options.unwrap = cli_flag(self, "unwrap");
  job->expression.options.null_input = cli_flag(self, "null-input") || cli_flag(self, "slurp");
  return true;
}

static cli_exit run_job(cli* self, query_job* job) {
  // Without a type first, so that a fault in the expression is told before any file is opened.
  pbw_query* query;
  pbw_error* error = NULL;
  if (cli_expression_compile(&job->expression, NULL, &query, &error) != PBW_OK) {
    const char* first = self->operands.items[0];
    bool is_file = !job->expression.options.name && access(first, F_OK) == 0;
    cli_report(error);
    return is_file ? cli_misuse(self, "\"%s\" is a file; the expression comes first", first)
                   : CLI_FAILURE;
  }
  bool reads_inputs = pbw_query_reads_inputs(query);
  job->has_effects = pbw_query_has_effects(query);
  pbw_query_release(query);
  if (job->print.format == PBW_FORMAT_BINARY && !cli_binary_output(self)) return CLI_FAILURE;
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  cli_work work = {job, needs_order(job), start, each, stop};
  cli_exit status = reads_inputs || job->expression.options.null_input
                        ? run_in_sequence(job, reads_inputs, sink)
                        : cli_each_message(self, 1, &work, sink);
  if (job->has_merged_messages) {
    return cli_fail(
        "there are several messages, which would read as one; choose one, or give --to-framing");
  }
  if (job->halt_status) return (cli_exit)job->halt_status;
  return status == CLI_SUCCESS && job->sets_status && !job->is_last_true ? CLI_NEGATIVE : status;
}

static cli_exit run(cli* self) {
  query_job job = {.command = self};
  bool is_ready = cli_expression_read(self, &job.expression) && read_options(self, &job);
  cli_exit status = is_ready ? run_job(self, &job) : CLI_FAILURE;
  cli_expression_free(&job.expression);
  return status;
}

static const cli_option kOptions[] = {
    {"raw-output", 'r', NULL, "Print strings without quotes"},
    {"join-output", 0, NULL, "The same, and no newline after each result"},
    {"compact-output", 'c', NULL, "One line a result, even on a terminal"},
    {"indent", 0, "N", "Indent by N spaces, even in a pipe"},
    {"tab", 0, NULL, "Indent by tabs"},
    {"sort-keys", 'S', NULL, "Print the keys of objects in order"},
    {"to", 0, "FORMAT", "Print results as json, text or binary"},
    {"to-framing", 0, "FRAMING", "Frame binary results: delimited, tfrecord or grpc"},
    {"null-input", 'n', NULL, "Run once, on null; read messages with inputs"},
    {"slurp", 0, NULL, "Run once, on an array of all messages"},
    {"unwrap", 0, NULL, "Print well-known types, such as Timestamp, as their JSON values"},
    {"exit-status", 'e', NULL, "Exit with 1 if the last result is false, null or missing"},
    CLI_EXPRESSION_OPTIONS,
    {0},
};

const cli_command cli_command_query = {
    .name = "query",
    .operands = "EXPR [FILE...]",
    .summary = "Print what a jq expression selects",
    .description =
        "Runs the expression on each message, and reads only what it needs. The language\n"
        "is jq's, with values typed by the schema, and with find(TYPE), which(ONEOF),\n"
        "decode(TYPE), text, elements, byte_size, type_name and unknown_fields.\n"
        "\n"
        "Examples:\n"
        "  pbwalk query -r '.graph.node[].op_type' model.onnx\n"
        "  pbwalk query '.graph.input[] | {name, type: .type.tensor_type.elem_type}' \\\n"
        "      model.onnx\n"
        "  pbwalk query -n 'reduce inputs as $record (0; . + 1)' train-*.tfrecord\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
