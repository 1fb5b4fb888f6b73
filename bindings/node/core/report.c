// What the command reports, as values.
#include "bindings/node/core/job.h"

// Frees the data. Its integers are counts and sizes, so only the few that must are bigints.
static pbw_status put_data(tape* out, pbw_status status, pbw_data* data) {
  const int64_t kSafest = (INT64_C(1) << 53) - 1;
  for (const pbw_value* value; status == PBW_OK && (value = pbw_data_read(data));) {
    if (value->kind == PBW_KIND_INT && value->integer >= -kSafest && value->integer <= kSafest) {
      put(out, TAG_NUMBER, (double)value->integer);
    } else {
      put_value(out, value);
    }
  }
  pbw_data_free(data);
  return status;
}

// ---- Of a job's inputs ----

typedef struct report {
  pbw_summary_job summary;
  pbw_check_job check;
  pbw_diff_options diff;
  pbw_measure_options size;
  uint32_t depth;
} report;

// Takes a job and the options of its report.
static napi_value set_report(call* c) {
  job* self = as_pointer(c, c->argv[0]);
  napi_value options = c->argv[1];
  const pbw_stream_options* reading = &self->reading;
  report* own = allocate(c, 1, sizeof *own);
  if (!own) return NULL;
  *own = (report){
      {sizeof own->summary, .speller = speller, .total = FLAG("total"),
       .names_files = FLAG("namesFiles"), .stats = FLAG("stats")},
      {sizeof own->check, FLAG("strict"), .speller = speller, .full = FLAG("full"),
       .no_rules = FLAG("noRules"), .finite = FLAG("finite")},
      {sizeof own->diff, .tolerance = NUMBER("tolerance"),
       .relative_tolerance = NUMBER("relativeTolerance"), .limits = reading->limits,
       .full = FLAG("full"), .no_hints = reading->no_hints, .speller = speller,
       .summary = FLAG("summary")},
      {sizeof own->size, (uint32_t)COUNT("top"), .limits = reading->limits,
       .no_hints = reading->no_hints},
      (uint32_t)COUNT("depth"),
  };
  own->diff.keys = TEXTS("key", &own->diff.key_count);
  own->diff.ignore = TEXTS("ignore", &own->diff.ignore_count);
  self->report = own;
  keep_memory(c, &self->memory);
  return NULL;
}

pbw_status step_summary(job* self, pbw_error** error) {
  pbw_data* data;
  pbw_status status = pbw_data_summary(&self->run, &self->report->summary, &data, error);
  return put_data(&self->out, status, data);
}

pbw_status step_check(job* self, pbw_error** error) {
  pbw_data* data;
  pbw_status status = pbw_data_check(&self->run, &self->report->check, &data, error);
  return put_data(&self->out, status, data);
}

pbw_status step_diff(job* self, pbw_error** error) {
  pbw_data* data;
  pbw_status status = pbw_data_diff(&self->run, &self->report->diff, &data, error);
  return put_data(&self->out, status, data);
}

pbw_status step_size(job* self, pbw_error** error) {
  const report* own = self->report;
  pbw_data* data;
  pbw_status status = pbw_data_size(&self->run, &own->size, own->depth, &data, error);
  return put_data(&self->out, status, data);
}

pbw_status step_infer(job* self, pbw_error** error) {
  self->run.sink = (pbw_sink){pbw_buffer_write, &self->written};
  pbw_status status = pbw_run_infer(&self->run, NULL, error);
  put_bytes(&self->out, TAG_STRING, self->written.data, self->written.size);
  return status;
}

// ---- Of schemas ----

// Takes two paths and options, and gives two schemas.
static napi_value load_revisions(call* c) {
  pbw_load_options options = as_load_options(c, c->argv[2]);
  const char* paths[] = {as_text(c, c->argv[0]), as_text(c, c->argv[1])};
  pbw_schema* both[2];
  if (!OK(c, pbw_schema_load_revisions(paths[0], paths[1], &options, both, both + 1, &c->error)))
    return NULL;
  put(&c->out, TAG_LIST, 2);
  for (int i = 0; i < 2; i++) {
    put_schema(&c->out, both[i]);
    pbw_schema_release(both[i]);
  }
  return NULL;
}

// Takes two schemas and options.
static napi_value compat(call* c) {
  napi_value options = c->argv[2];
  pbw_compare_options own = {sizeof own, LIMITS(), .breaking_only = FLAG("breakingOnly"),
                             .warnings = warnings_to(&c->out)};
  own.allow = TEXTS("allow", &own.allow_count);
  const char* breaks = TEXT("failOn");
  if (breaks && !OK(c, pbw_breaks_parse(breaks, &own.fail_on, &c->error))) return NULL;
  pbw_schema_changes* changes;
  if (!OK(c, pbw_schema_compare_with(as_pointer(c, c->argv[0]), as_pointer(c, c->argv[1]), &own,
                                     &changes, &c->error)))
    return NULL;
  pbw_data* data;
  pbw_status status = pbw_data_changes(changes, &data, &c->error);
  put_data(&c->out, status, data);
  pbw_schema_changes_free(changes);
  return NULL;
}

// Takes a schema, and a name or nothing.
static napi_value describe(call* c) {
  const char* name = as_text(c, c->argv[1]);
  pbw_outline* outline;
  if (!OK(c, pbw_outline_new(as_pointer(c, c->argv[0]), &outline, &c->error))) return NULL;
  pbw_data* data;
  pbw_status status = pbw_data_describe(outline, name, &data, &c->error);
  put_data(&c->out, status, data);
  pbw_outline_release(outline);
  return NULL;
}

const function kReportFunctions[] = {
    {"setReport", set_report},
    {"loadRevisions", load_revisions},
    {"compat", compat},
    {"describe", describe},
    {0},
};
