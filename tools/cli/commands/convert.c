// pbwalk convert: between binary, JSON and text, and between framings.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/inputs.h"

// What the output lacks, or should have had. Told once, at the end.
typedef struct remarks {
  pbw_losses losses;
  uint64_t incomplete_count;
  uint64_t heading_count;  // Of messages in text.
} remarks;

typedef struct conversion {
  const cli* command;
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
  pbw_json_write_options json;
  bool has_indent;  // Was given. Otherwise only a lone message on a terminal is indented.
  bool omit_unknown;
  bool partial;
  bool has_many_files;
  uint64_t written;  // Counted only for the framing "single", which has one worker.
  pthread_mutex_t lock;
  remarks total;
} conversion;

typedef struct worker {
  pbw_buffer record;
  remarks remarks;
} worker;

// ---- One message ----

static pbw_framing framing_for(const conversion* job, const pbw_stream* stream) {
  if (job->framing) return job->framing;
  if (job->format != PBW_FORMAT_BINARY) return PBW_FRAMING_SINGLE;
  pbw_framing framing = pbw_stream_framing(stream);
  return framing == PBW_FRAMING_LINES ? PBW_FRAMING_DELIMITED : framing;
}

static pbw_status encode(const conversion* job, worker* self, const pbw_message* message,
                         bool is_alone, const pbw_sink* sink, pbw_error** error) {
  if (job->format == PBW_FORMAT_BINARY) {
    pbw_serialize_options options = {sizeof options, .partial = job->partial,
                                     .deterministic = true};
    return pbw_message_serialize(message, &options, sink, error);
  }
  if (job->format == PBW_FORMAT_TEXT) {
    pbw_text_write_options options = {sizeof options, job->omit_unknown, &self->remarks.losses};
    return pbw_message_write_text(message, &options, sink, error);
  }
  pbw_json_write_options options = job->json;
  options.losses = &self->remarks.losses;
  if (!is_alone && !job->has_indent) options.indent = 0;
  return pbw_message_write_json(message, &options, sink, error);
}

// Binary that lacks a required field can still be looked at, as with protoc. Text that lacks one
// has a mistake, which the attempt to serialize it names.
static pbw_status check_required(const conversion* job, worker* self, const pbw_stream* stream,
                                 const pbw_message* message, pbw_error** error) {
  if (job->partial || job->format == PBW_FORMAT_BINARY) return PBW_OK;
  bool is_initialized;
  pbw_status status = pbw_message_is_initialized(message, NULL, &is_initialized, error);
  if (status != PBW_OK || is_initialized) return status;
  if (pbw_stream_format(stream) != PBW_FORMAT_BINARY) {
    return pbw_message_serialize(message, NULL, &(pbw_sink){pbw_buffer_write, &self->record},
                                 error);
  }
  self->remarks.incomplete_count++;
  return PBW_OK;
}

// Text has no framing of its own, so a comment tells its messages apart.
static void write_heading(const conversion* job, worker* self, const pbw_stream* stream,
                          const pbw_sink* sink) {
  bool is_record = pbw_stream_framing(stream) != PBW_FRAMING_SINGLE;
  if (job->framing || (!is_record && !job->has_many_files)) return;
  self->remarks.heading_count++;
  cli_print(sink, "#");
  if (job->has_many_files) {
    cli_print(sink, " ");
    for (const char* c = pbw_stream_name(stream); *c; c++) {
      cli_print(sink, *c >= ' ' && *c <= '~' ? "%c" : "\\%03o", (unsigned char)*c);
    }
  }
  if (is_record) cli_print(sink, " record %" PRIu64, pbw_stream_record(stream));
  cli_print(sink, "\n");
}

static pbw_status convert(void* context, void* own, const pbw_stream* stream, pbw_message* message,
                          const pbw_sink* sink, pbw_error** error) {
  conversion* job = context;
  worker* self = own;
  if (job->framing == PBW_FRAMING_SINGLE && job->written++) return PBW_END;
  pbw_status status = check_required(job, self, stream, message, error);
  if (status == PBW_OK && job->command->output_path &&
      pbw_stream_framing(stream) == PBW_FRAMING_SINGLE) {
    status = pbw_message_check_external_data(message, job->command->output_path,
                                             &job->command->warnings, error);
  }
  if (status != PBW_OK) return status;
  pbw_framing framing = framing_for(job, stream);
  if (framing != PBW_FRAMING_SINGLE) {
    self->record.size = 0;
    status = encode(job, self, message, false, &(pbw_sink){pbw_buffer_write, &self->record}, error);
    if (status != PBW_OK) return status;
    return pbw_write_record(framing, self->record.data, self->record.size, sink, error);
  }
  if (job->format == PBW_FORMAT_TEXT) write_heading(job, self, stream, sink);
  bool is_alone = job->framing || pbw_stream_framing(stream) == PBW_FRAMING_SINGLE;
  status = encode(job, self, message, is_alone, sink, error);
  if (status != PBW_OK || job->format != PBW_FORMAT_JSON) return status;
  return pbw_write_record(PBW_FRAMING_SINGLE, "\n", 1, sink, error);
}

// ---- Workers ----

static pbw_status start(void* context, const pbw_type* type, void** own, pbw_error** error) {
  (void)context, (void)type, (void)error;
  if (!(*own = calloc(1, sizeof(worker)))) exit(cli_fail("out of memory"));
  return PBW_OK;
}

// Workers end in any order, so the loss to name is chosen by what it says.
static bool comes_before(const pbw_losses* a, const pbw_losses* b) {
  if (!a->count || !b->count) return a->count;
  if (a->first_record != b->first_record) return a->first_record < b->first_record;
  return strcmp(a->first_path, b->first_path) < 0;
}

static void stop(void* context, void* own) {
  conversion* job = context;
  worker* self = own;
  pthread_mutex_lock(&job->lock);
  pbw_losses* total = &job->total.losses;
  uint64_t count = total->count + self->remarks.losses.count;
  uint64_t unresolved_count = total->unresolved_count + self->remarks.losses.unresolved_count;
  if (comes_before(&self->remarks.losses, total)) *total = self->remarks.losses;
  total->count = count;
  total->unresolved_count = unresolved_count;
  job->total.incomplete_count += self->remarks.incomplete_count;
  job->total.heading_count += self->remarks.heading_count;
  pthread_mutex_unlock(&job->lock);
  pbw_buffer_free(&self->record);
  free(self);
}

static void report_remarks(const conversion* job) {
  const pbw_losses* losses = &job->total.losses;
  if (losses->count) {
    char record[48] = "";
    if (losses->first_record) {
      snprintf(record, sizeof record, " of record %" PRIu64, losses->first_record);
    }
    bool is_one = losses->count == 1;
    const char* no_place =
        is_one ? "dropped, as JSON has no place for it" : "dropped, as JSON has no place for them";
    const char* fate = job->format == PBW_FORMAT_JSON ? no_place
                       : job->omit_unknown ? "dropped"
                                           : "written in a form that reads back as other bytes";
    cli_warn("%" PRIu64 " unknown field%s %s; %s in %s%s", losses->count,
             is_one ? " was" : "s were", fate, is_one ? "it is" : "the first is",
             strcmp(losses->first_path, ".") == 0 ? "the root message (.)" : losses->first_path,
             record);
  }
  if (losses->unresolved_count) {
    cli_warn("the schema lacks the type of %" PRIu64
             " Any message%s, whose bytes are under \"@value\", which only pbwalk reads; add the "
             "type's file with --schema",
             losses->unresolved_count, losses->unresolved_count == 1 ? "" : "s");
  }
  uint64_t incomplete = job->total.incomplete_count;
  if (incomplete) {
    cli_warn("%" PRIu64 " message%s a required field; \"pbwalk check\" names it", incomplete,
             incomplete == 1 ? " lacks" : "s lack");
  }
}

// ---- Options ----

static void follow_output_name(const char* path, conversion* job) {
  pbw_writer_options named = {
      .format = job->format, .framing = job->framing, .compression = job->compression};
  pbw_writer_options_follow_name(&named, path);
  job->format = named.format;
  job->framing = named.framing;
  job->compression = named.compression;
}

static bool read_options(cli* self, conversion* job) {
  uint64_t indent = self->to_terminal ? 2 : 0;
  if (!cli_named(self, "to", pbw_format_name, &job->format) ||
      !cli_named(self, "to-framing", pbw_framing_name, &job->framing) ||
      !cli_named(self, "compression", pbw_compression_name, &job->compression) ||
      !cli_count(self, "indent", &indent)) {
    return false;
  }
  if (self->output_path) follow_output_name(self->output_path, job);
  if (!job->format && job->framing > PBW_FRAMING_SINGLE) {
    job->format = job->framing == PBW_FRAMING_LINES ? PBW_FORMAT_JSON : PBW_FORMAT_BINARY;
  }
  job->json =
      (pbw_json_write_options){.struct_size = sizeof job->json,
                               .indent = indent > UINT32_MAX ? UINT32_MAX : (uint32_t)indent,
                               .colour = self->colour,
                               .schema_names = cli_flag(self, "schema-names"),
                               .defaults = cli_flag(self, "defaults"),
                               .enums_as_numbers = cli_flag(self, "enums-as-numbers")};
  job->has_indent = cli_flag(self, "indent");
  job->omit_unknown = cli_flag(self, "omit-unknown");
  job->partial = cli_flag(self, "partial");
  job->has_many_files = self->operands.count > 1;
  return true;
}

// NULL if the options agree.
static const char* find_conflict(const conversion* job) {
  const pbw_json_write_options* json = &job->json;
  if (!job->format) return "name the format with --to binary, json or text";
  if (job->format != PBW_FORMAT_JSON &&
      (job->has_indent || json->schema_names || json->defaults || json->enums_as_numbers)) {
    return "--indent, --schema-names, --defaults and --enums-as-numbers need --to json";
  }
  if (json->indent > 16) return "--indent is at most 16";
  if (job->omit_unknown && job->format != PBW_FORMAT_TEXT) return "--omit-unknown needs --to text";
  if (job->framing == PBW_FRAMING_LINES &&
      (job->format != PBW_FORMAT_JSON || (job->has_indent && json->indent))) {
    return "the framing \"lines\" holds only JSON that is not indented";
  }
  if (job->has_many_files && job->format == PBW_FORMAT_BINARY &&
      job->framing <= PBW_FRAMING_SINGLE) {
    return "several files in binary would read as one message; use --to-framing delimited";
  }
  return NULL;
}

// ---- The command ----

static cli_exit convert_all(cli* self, conversion* job, const pbw_sink* sink) {
  cli_work work = {job, job->framing == PBW_FRAMING_SINGLE, start, convert, stop};
  cli_exit status = cli_each_message(self, 0, &work, sink);
  cli_flush(self);
  report_remarks(job);
  if (status == CLI_SUCCESS && self->output_path && job->total.heading_count > 1) {
    cli_warn("the file's %" PRIu64 " messages would read back as one; JSON lines keep them apart",
             job->total.heading_count);
  }
  if (status != CLI_SUCCESS || !work.is_sequential || job->written == 1) return status;
  return cli_fail(job->written
                      ? "the framing \"single\" holds one message; --limit 1 takes the first"
                      : "the input holds no message");
}

static cli_exit compress_all(cli* self, conversion* job, const pbw_sink* sink) {
  pbw_writer_options options = {.struct_size = sizeof options, .compression = job->compression};
  pbw_writer* writer;
  pbw_error* error = NULL;
  if (pbw_writer_open(sink, &options, &writer, &error) != PBW_OK) return cli_report(error);
  if (convert_all(self, job, pbw_writer_sink(writer)) != CLI_SUCCESS) {
    pbw_writer_discard(writer);
    return CLI_FAILURE;
  }
  return pbw_writer_finish(writer, &error) == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

static cli_exit run(cli* self) {
  conversion job = {.command = self, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (!read_options(self, &job)) return CLI_FAILURE;
  const char* conflict = find_conflict(&job);
  if (conflict) return cli_misuse(self, "%s", conflict);
  bool is_compressed = job.compression > PBW_COMPRESSION_NONE;
  bool is_binary = is_compressed || job.format == PBW_FORMAT_BINARY ||
                   (job.framing > PBW_FRAMING_SINGLE && job.framing != PBW_FRAMING_LINES);
  if (is_binary && !cli_binary_output(self)) return CLI_FAILURE;
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  return is_compressed ? compress_all(self, &job, sink) : convert_all(self, &job, sink);
}

static const cli_option kOptions[] = {
    {"to", 0, "FORMAT", "{}; with none, from the name after -o"},
    {"to-framing", 0, "FRAMING", "{}"},
    {"compression", 0, "METHOD", "{}; gzip if the name after -o ends in .gz"},
    {"indent", 0, "N", "JSON: spaces a level; 0 writes one line"},
    {"schema-names", 0, NULL, "JSON: spell fields as the schema does, not in camel case"},
    {"defaults", 0, NULL, "JSON: also write the unset fields that have no presence"},
    {"enums-as-numbers", 0, NULL, "JSON: write enums as numbers"},
    {"omit-unknown", 0, NULL, "text: leave out the fields that the schema lacks"},
    {"partial", 0, NULL, "Let required fields be missing"},
    {0},
};

const cli_command cli_command_convert = {
    .name = "convert",
    .operands = "[FILE...]",
    .summary = "Convert between binary, JSON and text",
    .description =
        "JSON is canonical ProtoJSON, text is what `protoc --decode` prints, and binary\n"
        "has its fields by number and its maps by key. A stream keeps its framing in\n"
        "binary, and becomes one line a record in JSON. Hints change no value: they\n"
        "serve to detect the type and to find external data.\n"
        "\n"
        "  pbwalk convert model.onnx --to json --indent 2\n"
        "  pbwalk convert model.textproto --to binary -o model.onnx\n"
        "  pbwalk convert train.tfrecord -o train.jsonl.gz\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
