// From the shared options to those of the library's jobs.
#include <string.h>

#include "tools/cli/internal.h"

static void report_failure(void* self, const pbw_error* failure) {
  cli_flush(self);
  cli_report(pbw_error_spell(failure, NULL));
}

static bool has_standard_input(cli_list paths, size_t first) {
  for (size_t i = first; i < paths.count; i++) {
    if (strcmp(paths.items[i], "-") == 0) return true;
  }
  return false;
}

bool cli_job_begin(cli* self, size_t first_file, cli_job* job) {
  static const char* const kStandardInput[] = {"-"};
  if (has_standard_input(self->schema_paths, 0) &&
      (self->operands.count > first_file ? has_standard_input(self->operands, first_file)
                                         : !cli_flag(self, "null-input"))) {
    return !cli_misuse(self, "standard input has the schema, so name a file of messages");
  }
  const pbw_schema* schema = self->schema_paths.count ? cli_schema(self) : NULL;
  if (self->schema_paths.count && !schema) return false;
  job->reading = (pbw_stream_options){
      .struct_size = sizeof job->reading,
      .type_name = self->type_name,
      .schema = schema,
      .hints = self->hint_paths.items,
      .hint_count = schema ? 0 : self->hint_paths.count,
      .include = self->include.items,
      .include_count = self->include.count,
      .limits = &self->limits,
      .format = self->from,
      .framing = self->framing,
      .no_hints = cli_flag(self, "no-hints"),
      .skip_corrupt = self->skip_corrupt,
      .ignore_unknown = self->ignore_unknown,
      .allow_missing_imports = cli_flag(self, "allow-missing-imports"),
      .no_checksums = cli_flag(self, "no-checksums"),
      .no_schema = cli_flag(self, "no-schema"),
      .envelope = cli_value(self, "envelope"),
      .has_byte_range = cli_flag(self, "byte-range"),
      .data_root = cli_value(self, "data-root"),
  };
  if (!cli_range(self, "byte-range", job->reading.byte_range) ||
      !cli_count(self, "skip", &job->reading.skip) ||
      !cli_fraction(self, "sample", &job->reading.sample) ||
      !cli_count(self, "seed", &job->reading.seed)) {
    return false;
  }
  bool has_files = self->operands.count > first_file;
  job->options = (pbw_run_options){
      .struct_size = sizeof job->options,
      .paths = has_files ? self->operands.items + first_file : kStandardInput,
      .path_count = has_files ? self->operands.count - first_file : 1,
      .reading = &job->reading,
      .output = self->to_terminal ? NULL : self->output,
      .sink = self->display.target,
      .to_terminal = self->to_terminal,
      .colour = self->colour,
      .threads = self->jobs && self->jobs < PBW_ALL_CORES ? (uint32_t)self->jobs : PBW_ALL_CORES,
      .has_limit = self->limit != UINT64_MAX,
      .limit = self->limit,
      .warnings = self->warnings,
      .failures = {report_failure, self},
      .progress = cli_progress_start() ? cli_progress_update : NULL,
  };
  job->report = (pbw_run_report){.struct_size = sizeof job->report};
  job->error = NULL;
  return true;
}

cli_exit cli_job_end(const cli* self, const cli_job* job) {
  if (!job->error) {
    return job->report.failure_count   ? CLI_FAILURE
           : job->report.finding_count ? CLI_NEGATIVE
                                       : CLI_SUCCESS;
  }
  bool is_misuse =
      pbw_error_status(job->error) == PBW_ERROR_ARGUMENT && !*pbw_error_file(job->error);
  cli_report(job->error);
  return is_misuse ? cli_print_usage(self) : CLI_FAILURE;
}
