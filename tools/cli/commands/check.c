// pbwalk check: validates every byte of each file.
#include <inttypes.h>
#include <string.h>

#include "tools/cli/schedule.h"

typedef struct checker {
  uint64_t limit;
  bool is_strict;
  bool is_quiet;
  pbw_check_report file;  // Of the parts collected so far.
  bool has_found_fault;
} checker;

static void print_fault(void* sink, const pbw_error* fault) {
  pbw_error* spelt = pbw_error_spell(fault, &cli_speller);
  cli_print(sink, "%s\n", pbw_error_text(spelt));
  pbw_error_free(spelt);
}

static pbw_status check_part(cli_task* task, pbw_stream* part, pbw_error** error) {
  const checker* self = task->context;
  pbw_check_report* report = task->result;
  // With a limit there is one thread, so all earlier parts have been collected.
  uint64_t left = self->limit;
  if (left != UINT64_MAX) left -= self->file.messages < left ? self->file.messages : left;
  pbw_status status =
      pbw_stream_check(part, left, &(pbw_warnings){print_fault, (void*)task->sink}, report, error);
  return status == PBW_OK && report->messages == left ? PBW_END : status;
}

static bool accept_fault(cli_task* task, const pbw_error* error) {
  if (pbw_error_status(error) != PBW_ERROR_DATA) return false;
  pbw_check_report* report = task->result;
  report->faults++;
  report->messages += pbw_error_record(error) != 0;
  print_fault((void*)task->sink, error);
  return true;
}

static void add_remark(pbw_remark* sum, const pbw_remark* part) {
  if (sum->count) {
    sum->count += part->count;
  } else {
    *sum = *part;
  }
}

static void collect(void* context, const void* result) {
  pbw_check_report* file = &((checker*)context)->file;
  const pbw_check_report* part = result;
  file->messages += part->messages;
  file->faults += part->faults;
  add_remark(&file->unknown, &part->unknown);
  add_remark(&file->not_text, &part->not_text);
  add_remark(&file->lacking, &part->lacking);
}

static const char* plural(uint64_t count) { return count == 1 ? "" : "s"; }

static void print_name(const pbw_sink* sink, const char* name) {
  pbw_write_printable(name, strlen(name), sink, NULL);
  cli_print(sink, ": ");
}

static void print_place(const pbw_sink* sink, const pbw_remark* remark) {
  cli_print(sink, " %s", *remark->path ? remark->path : "the root");
  if (remark->record) cli_print(sink, ", record %" PRIu64, remark->record);
  if (remark->offset >= 0) cli_print(sink, ", byte %" PRId64, remark->offset);
  cli_print(sink, "\n");
}

static void print_remarks(const pbw_sink* sink, const char* name, const pbw_check_report* report) {
  uint64_t count = report->unknown.count;
  if (count) {
    print_name(sink, name);
    cli_print(sink, "%" PRIu64 " unknown field%s number %" PRIu32 " in", count,
              count == 1 ? ":" : "s, the first", report->unknown.number);
    print_place(sink, &report->unknown);
  }
  if ((count = report->not_text.count) != 0) {
    print_name(sink, name);
    cli_print(sink, "%" PRIu64 " string%s not valid UTF-8, which the schema allows%s", count,
              count == 1 ? " is" : "s are", count == 1 ? ":" : "; the first is");
    print_place(sink, &report->not_text);
  }
  if ((count = report->lacking.count) != 0) {
    print_name(sink, name);
    cli_print(sink, "%s is not set, although every real file of this type has it",
              report->lacking.path);
    cli_print(sink, count == 1 ? "\n" : "; nor %s %" PRIu64 " more\n", count == 2 ? "is" : "are",
              count - 1);
  }
}

static void conclude(void* context, const char* name, const pbw_stream* stream, bool has_failed,
                     const pbw_sink* sink) {
  checker* self = context;
  pbw_check_report report = self->file;
  self->file = (pbw_check_report){0};
  if (self->is_strict)
    report.faults += report.unknown.count + report.not_text.count + report.lacking.count;
  self->has_found_fault |= report.faults != 0;
  if (self->is_quiet && !report.faults) return;
  print_remarks(sink, name, &report);
  if (!stream || has_failed || self->is_quiet) return;

  print_name(sink, name);
  if (report.faults) {
    cli_print(sink, "%" PRIu64 " fault%s", report.faults, plural(report.faults));
  } else {
    cli_print(sink, "ok");
  }
  const pbw_type* type = pbw_stream_type(stream);
  cli_print(sink, " (%s", type ? pbw_type_full_name(type) : "checksums only");
  if (pbw_stream_framing(stream) != PBW_FRAMING_SINGLE) {
    cli_print(sink, ", %" PRIu64 " record%s", report.messages, plural(report.messages));
  }
  cli_print(sink, ")\n");
}

static cli_exit run(cli* self) {
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  self->skip_corrupt = false;  // It goes on past bad records anyway, and must count them.
  checker context = {.limit = self->limit,
                     .is_strict = cli_flag(self, "strict"),
                     .is_quiet = cli_flag(self, "quiet")};
  cli_job job = {.context = &context,
                 .is_sequential = self->limit != UINT64_MAX,
                 .may_lack_type = true,
                 .result_size = sizeof(pbw_check_report),
                 .run = check_part,
                 .accept = accept_fault,
                 .collect = collect,
                 .conclude = conclude};
  cli_exit status = cli_schedule(self, 0, &job, sink);
  return status == CLI_SUCCESS && context.has_found_fault ? CLI_NEGATIVE : status;
}

static const cli_option kOptions[] = {
    {"strict", 0, NULL, "Count every remark, such as an unknown field, as a fault"},
    {"quiet", 'q', NULL, "Print faults only"},
    {0},
};

const cli_command cli_command_check = {
    .name = "check",
    .operands = "[FILE...]",
    .summary = "Validate every byte of files",
    .description =
        "Validates the wire format, UTF-8, required fields, checksums, tensors and their\n"
        "external data, and prints a line for each file. A fault is given with its offset\n"
        "and field path; in a stream, every bad record is. Unknown fields are reported,\n"
        "but are no fault. The exit status is 1 if there is a fault, and 2 if a file\n"
        "could not be checked.\n"
        "\n"
        "Examples:\n"
        "  pbwalk check model.onnx\n"
        "  pbwalk check -q train-*.tfrecord\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
