// pbwalk check: validates every byte of each file.
#include <inttypes.h>
#include <string.h>

#include "tools/cli/cli.h"

typedef struct printer {
  cli* command;
  uint64_t findings_shown;  // Of the current file.
} printer;

static void print_fault(void* self, const pbw_error* fault) {
  pbw_error* spelt = pbw_error_spell(fault, &cli_speller);
  cli_print(cli_output(self), "%s\n", pbw_error_text(spelt));
  pbw_error_free(spelt);
}

static void print_finding(void* context, const pbw_error* finding) {
  printer* self = context;
  self->findings_shown++;
  print_fault(self->command, finding);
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

static void print_verdict(void* context, const pbw_verdict* verdict) {
  printer* state = context;
  cli* self = state->command;
  const pbw_sink* sink = cli_output(self);
  const pbw_check_report* report = &verdict->report;
  bool is_quiet = cli_flag(self, "quiet");
  uint64_t unshown = verdict->finding_count - state->findings_shown;
  if (unshown && state->findings_shown) {
    print_name(sink, verdict->name);
    cli_print(sink, "%" PRIu64 " more finding%s; --full lists them\n", unshown, plural(unshown));
  }
  state->findings_shown = 0;
  if (!is_quiet || report->faults) print_remarks(sink, verdict->name, report);
  if (is_quiet || !verdict->is_complete) return;
  print_name(sink, verdict->name);
  if (report->faults) {
    cli_print(sink, "%" PRIu64 " fault%s", report->faults, plural(report->faults));
  } else {
    cli_print(sink, "ok");
  }
  cli_print(sink, " (%s", verdict->type ? pbw_type_full_name(verdict->type) : "checksums only");
  // A file's one message may have been skipped.
  if (verdict->framing != PBW_FRAMING_SINGLE || !(report->messages || report->faults))
    cli_print(sink, ", %" PRIu64 " record%s", report->messages, plural(report->messages));
  cli_print(sink, ")\n");
}

static cli_exit run(cli* self) {
  int as_json = 0;
  cli_job job;
  if (!cli_choice(self, "to", (const char*[]){"text", "json", NULL}, &as_json) ||
      !cli_job_begin(self, 0, &job)) {
    return CLI_FAILURE;
  }
  if (as_json) cli_warn_if_given(self, "quiet", "on JSON");
  cli_warn_if_given(self, "skip-corrupt", "since check goes on past bad records anyway");
  printer state = {.command = self};
  pbw_check_job check = {.struct_size = sizeof check,
                         .strict = cli_flag(self, "strict"),
                         .faults = {print_fault, self},
                         .conclude = print_verdict,
                         .context = &state,
                         .json = as_json,
                         .speller = cli_speller,
                         .findings = {print_finding, &state},
                         .full = cli_flag(self, "full"),
                         .no_rules = cli_flag(self, "no-rules"),
                         .finite = cli_flag(self, "finite")};
  if (check.no_rules) cli_warn_if_given(self, "full", "beside --no-rules");
  if (cli_flag(self, "quiet") && !check.strict && !as_json) {
    cli_warn_if_given(self, "full", "beside --quiet, unless --strict is given");
    check.no_rules = true;
  }
  if (!as_json) cli_output(self);  // So that even an empty one is compressed, if its name says so.
  pbw_run_check(&job.options, &check, &job.report, &job.error);
  return cli_job_end(self, &job);
}

static const cli_option kOptions[] = {
    {"strict", 0, NULL, "Count each remark and finding of the rules as a fault"},
    {"no-rules", 0, NULL, "Skip the rules of the hints"},
    {"full", 0, NULL, "List every finding of the rules, not the first 20"},
    {"finite", 0, NULL, "Count a tensor that holds a NaN or an infinity as a fault"},
    {"quiet", 'q', NULL, "Print faults only"},
    {"to", 0, "FORMAT", "text, or json: a line for each file"},
    {0},
};

const cli_command cli_command_check = {
    .name = "check",
    .operands = "[FILE...]",
    .summary = "Validate every byte of files",
    .description =
        "Examples:\n"
        "  pbwalk check model.onnx\n"
        "  pbwalk check -q train-*.tfrecord\n"
        "\n"
        "Validates the wire format, UTF-8, required fields, checksums, tensors and their\n"
        "external data. Unknown fields, and findings such as a node's input that nothing\n"
        "defines, are reported but are no fault. The exit status is 1 if there is a\n"
        "fault, and 2 if a file could not be checked.\n",
    .json_keys =
        "  A line for each file, with file, ok, message_type, records, and:\n"
        "    faults, findings   Lists of {status, message, path, record, offset, line,\n"
        "                       column}\n"
        "    finding_count      Also counts the findings that are not listed\n"
        "    unknown, not_text, lacking\n"
        "                       Null, or a count and the place of the first\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
