// pbwalk edit: applies assignments and deletions, and keeps every other byte.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli/expression.h"
#include "tools/cli/inputs.h"

// One input's edit.
typedef struct job {
  pbw_stream* stream;
  const char* path;     // Of the output, or NULL for standard output.
  pbw_output* output;   // Until it is put in place.
  bool is_in_place;     // -o may name the input too.
  bool may_be_copied;   // The input can be read again, and the output begun again.
  mode_t private_bits;  // What the input denies to other users.
  pbw_edit_report report;
} job;

// ---- The output ----

static void inspect_files(job* self) {
  const char* source = pbw_stream_path(self->stream);
  struct stat input, output;
  if (!source || !self->path || stat(source, &input) != 0 || !S_ISREG(input.st_mode)) return;
  bool exists = stat(self->path, &output) == 0;
  self->is_in_place |= exists && input.st_dev == output.st_dev && input.st_ino == output.st_ino;
  self->may_be_copied = !exists || S_ISREG(output.st_mode);
  self->private_bits = ~input.st_mode & (S_IRWXG | S_IRWXO);
}

// A new file is as private as the input.
static bool open_output(job* self) {
  mode_t usual = umask(0);
  umask(usual | self->private_bits);
  pbw_error* error = NULL;
  pbw_status status = pbw_output_open(self->path, &self->output, &error);
  umask(usual);
  return status == PBW_OK || !cli_report(error);
}

// Makes the output a copy of the input.
static bool copy_input(job* self) {
  pbw_output_discard(self->output);
  if (!open_output(self)) return false;
  const pbw_sink* sink = pbw_output_sink(self->output);
  const char* source = pbw_stream_path(self->stream);
  FILE* file = fopen(source, "rbe");
  int failure = file ? 0 : errno;
  char buffer[64 << 10];
  while (file && !failure && !feof(file)) {
    size_t size = fread(buffer, 1, sizeof buffer, file);
    failure = ferror(file) ? errno : sink->write(sink->context, buffer, size);
  }
  if (file) fclose(file);
  return !failure || !cli_fail("cannot copy %s to %s: %s", source, self->path, strerror(failure));
}

static pbw_writer_options promise_of(const char* path) {
  pbw_writer_options promise = {.struct_size = sizeof promise};
  if (path) pbw_writer_options_follow_name(&promise, path);
  if (promise.format && !promise.compression) promise.compression = PBW_COMPRESSION_NONE;
  return promise;
}

// A promise that the input's name broke too is not news.
static bool is_broken(unsigned promised, unsigned promised_before, unsigned actual) {
  return promised && promised != promised_before && promised != actual;
}

static void check_name(const job* self) {
  const pbw_stream* stream = self->stream;
  pbw_writer_options now = promise_of(self->path), before = promise_of(pbw_stream_path(stream));
  const char* broken = NULL;
  if (is_broken(now.format, before.format, pbw_stream_format(stream))) {
    broken = "format";
  } else if (is_broken(now.framing, before.framing, pbw_stream_framing(stream))) {
    broken = "framing";
  } else if (is_broken(now.compression, before.compression, pbw_stream_compression(stream))) {
    broken = "compression";
  }
  if (!broken) return;
  cli_warn("%s has the input's %s, not the one that its name suggests; `pbwalk convert` changes it",
           self->path, broken);
}

// ---- Editing ----

// Whether writing the same messages anew can give other bytes.
static bool is_packaged(const pbw_stream* stream) {
  return pbw_stream_framing(stream) > PBW_FRAMING_SINGLE ||
         pbw_stream_compression(stream) != PBW_COMPRESSION_NONE;
}

static cli_exit conclude(const cli* self, job* edit) {
  const pbw_edit_report* report = &edit->report;
  const char* name = pbw_stream_name(edit->stream);
  // Corrupt records that were skipped count too.
  uint64_t total = pbw_stream_record(edit->stream);
  uint64_t dropped = total - report->kept;
  if (dropped && !report->kept && edit->is_in_place) {
    return cli_fail("%s: the edit would drop every record, so the file was left as it was", name);
  }
  if (dropped) {
    cli_warn("%s: dropped %" PRIu64 " of %" PRIu64 " record%s", name, dropped, total,
             total == 1 ? "" : "s");
  } else if (!report->changed) {
    cli_warn("%s: the edit %s", name,
             report->matched ? "changed nothing" : "matched nothing, so nothing changed");
    if (edit->is_in_place && self->limit == UINT64_MAX) return CLI_SUCCESS;
    bool is_whole = self->limit == UINT64_MAX && !self->skip_corrupt;
    if (is_whole && edit->may_be_copied && is_packaged(edit->stream) && !copy_input(edit)) {
      return CLI_FAILURE;
    }
  }
  if (!edit->output) return CLI_SUCCESS;
  if (!cli_inputs_are_whole()) return CLI_FAILURE;
  check_name(edit);
  pbw_error* error = NULL;
  pbw_status status = pbw_output_commit(edit->output, &error);
  edit->output = NULL;
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

// Comments, and messages that did not change, are copied with whatever they hold.
static int write_for_terminal(void* target, const char* data, size_t size) {
  const pbw_sink* sink = target;
  for (const char* end = data + size; data < end;) {
    const char* blank = data;
    while (blank < end && *blank != '\n' && *blank != '\t' && *blank != '\r') blank++;
    if (pbw_write_printable(data, (size_t)(blank - data), sink, NULL) != PBW_OK) return EIO;
    if (blank == end) break;
    if (*blank != '\r') cli_print(sink, "%c", *blank);
    data = blank + 1;
  }
  return 0;
}

static const pbw_sink* open_sink(cli* self, job* edit) {
  if (edit->path) return open_output(edit) ? pbw_output_sink(edit->output) : NULL;
  bool is_binary =
      pbw_stream_format(edit->stream) == PBW_FORMAT_BINARY || is_packaged(edit->stream);
  return is_binary ? cli_binary_output(self) : cli_output(self);
}

static cli_exit edit_stream(cli* self, pbw_stream* stream, const pbw_query* query) {
  job edit = {.stream = stream, .is_in_place = cli_flag(self, "in-place")};
  edit.path = edit.is_in_place    ? pbw_stream_path(stream)
              : self->to_terminal ? NULL
                                  : self->output_path;
  inspect_files(&edit);
  const pbw_sink* sink = open_sink(self, &edit);
  if (!sink) return CLI_FAILURE;
  const pbw_sink printable = {write_for_terminal, (void*)sink};
  if (self->to_terminal && !edit.path) sink = &printable;
  pbw_edit_options options = {.struct_size = sizeof options,
                              .output_path = edit.path,
                              .warnings = self->warnings,
                              .drop_comments = cli_flag(self, "drop-comments"),
                              .has_max_records = self->limit != UINT64_MAX,
                              .max_records = self->limit};
  pbw_error* error = NULL;
  cli_exit status = pbw_stream_edit(stream, query, &options, sink, &edit.report, &error) == PBW_OK
                        ? conclude(self, &edit)
                        : cli_report(error);
  pbw_output_discard(edit.output);
  return status;
}

static cli_exit edit_file(cli* self, const cli_expression* expression, const char* path) {
  pbw_stream* stream = cli_open(self, path);
  if (!stream) return CLI_FAILURE;
  pbw_query* query;
  pbw_error* error = NULL;
  cli_exit status =
      cli_expression_compile(expression, pbw_stream_type(stream), &query, &error) == PBW_OK
          ? edit_stream(self, stream, query)
          : cli_report(error);
  pbw_query_release(query);
  pbw_stream_close(stream);
  return status;
}

static cli_exit edit_in_place(cli* self, const cli_expression* expression) {
  const cli_list* operands = &self->operands;
  if (self->output_path) return cli_misuse(self, "give -o or --in-place, not both");
  if (self->limit != UINT64_MAX) {
    return cli_misuse(self, "--limit with --in-place would cut the file short; use -o");
  }
  bool reads_standard_input = operands->count == 1;
  for (size_t i = 1; i < operands->count; i++) {
    reads_standard_input |= strcmp(operands->items[i], "-") == 0;
  }
  if (reads_standard_input) return cli_misuse(self, "--in-place needs a file");
  cli_exit status = CLI_SUCCESS;
  for (size_t i = 1; i < operands->count; i++) {
    if (edit_file(self, expression, operands->items[i]) != CLI_SUCCESS) status = CLI_FAILURE;
  }
  return status;
}

static cli_exit edit_to_output(cli* self, const cli_expression* expression) {
  if (!cli_flag(self, "output")) {
    return cli_misuse(self, "say where the result goes: -o FILE, -o - or --in-place");
  }
  if (self->operands.count > 2) {
    return cli_misuse(self, "-o takes the edit of one file; edit several with --in-place");
  }
  return edit_file(self, expression, self->operands.count == 2 ? self->operands.items[1] : "-");
}

static cli_exit run(cli* self) {
  cli_expression expression;
  cli_exit status = CLI_FAILURE;
  if (cli_expression_read(self, &expression)) {
    expression.options.is_edit = true;
    status = (cli_flag(self, "in-place") ? edit_in_place : edit_to_output)(self, &expression);
  }
  cli_expression_free(&expression);
  return status;
}

static const cli_option kOptions[] = {
    {"in-place", 'i', NULL, "Replace each file with its edit"},
    {"drop-comments", 0, NULL, "Rewrite a text file even though its comments are lost"},
    CLI_EXPRESSION_OPTIONS,
    {0},
};

const cli_command cli_command_edit = {
    .name = "edit",
    .operands = "EXPR FILE...",
    .summary = "Apply assignments and deletions, and keep every other byte",
    .description =
        "Applies =, |=, += and del(...), joined by |, to each message, and writes the\n"
        "input's format and framing to -o or, with --in-place, over the file. Values are\n"
        "checked against the schema. The output appears whole or not at all. In a stream,\n"
        "a record for which the expression gives nothing is dropped, and counted.\n"
        "\n"
        "Examples:\n"
        "  pbwalk edit '.graph.name = \"net\"' model.onnx -o renamed.onnx\n"
        "  pbwalk edit 'del(.. | .doc_string?)' model.onnx --in-place\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS | CLI_OUTPUT_OPTION,
    .options = kOptions,
    .run = run,
};
