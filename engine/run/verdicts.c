#include "engine/run/verdicts.h"

#include "engine/base/quote.h"

static void write_text(pbw_out* out, const char* key, const char* text) {
  pbw_out_format(out, ",\"%s\":", key);
  if (text && *text) {
    pbw_out_json_string(out, text, strlen(text));
  } else {
    pbw_out_string(out, "null");
  }
}

// Null if it is less than `least`.
static void write_number(pbw_out* out, const char* key, int64_t number, int64_t least) {
  if (number >= least) pbw_out_format(out, ",\"%s\":%" PRId64, key, number);
  if (number < least) write_text(out, key, NULL);
}

static void begin_verdict(const pbw_verdict_writer* self) {
  pbw_out* out = &self->run->out;
  const char* name = pbw_run_input_name(self->run, self->input);
  pbw_out_string(out, "{\"file\":");
  pbw_out_json_string(out, name, strlen(name));
  pbw_out_string(out, ",\"faults\":[");
}

static void write_error(const pbw_verdict_writer* self, pbw_out* out, const pbw_error* given) {
  pbw_error* error = pbw_error_spell(given, self->speller.spell ? &self->speller : NULL);
  if (pbw_error_status(error) != pbw_error_status(given) && !out->failure) out->failure = ENOMEM;
  pbw_out_format(out, "{\"status\":\"%s\"", pbw_status_name(pbw_error_status(error)));
  write_text(out, "message", pbw_error_message(error));
  write_text(out, "path", pbw_error_path(error));
  write_number(out, "record", (int64_t)pbw_error_record(error), 1);
  write_number(out, "offset", pbw_error_offset(error), 0);
  write_number(out, "line", (int64_t)pbw_error_line(error), 1);
  write_number(out, "column", (int64_t)pbw_error_column(error), 1);
  pbw_out_char(out, '}');
  pbw_error_free(error);
}

static void write_fault(void* context, const pbw_error* fault) {
  pbw_verdict_writer* self = context;
  if (self->fault_count++) {
    pbw_out_char(&self->run->out, ',');
  } else {
    begin_verdict(self);
  }
  write_error(self, &self->run->out, fault);
}

static void keep_finding(void* context, const pbw_error* finding) {
  pbw_verdict_writer* self = context;
  if (pbw_out_bytes(&self->findings).size) pbw_out_char(&self->findings, ',');
  write_error(self, &self->findings, finding);
}

static void write_findings(pbw_verdict_writer* self, uint64_t count) {
  pbw_out* out = &self->run->out;
  pbw_out_format(out, ",\"finding_count\":%" PRIu64 ",\"findings\":[", count);
  pbw_out_write(out, self->findings.begin, pbw_out_bytes(&self->findings).size);
  pbw_out_char(out, ']');
  if (!out->failure) out->failure = self->findings.failure;
  self->findings.at = self->findings.begin;
}

static void write_remark(pbw_out* out, const char* key, const pbw_remark* remark) {
  if (!remark->count) {
    write_text(out, key, NULL);
    return;
  }
  pbw_out_format(out, ",\"%s\":{\"count\":%" PRIu64, key, remark->count);
  write_text(out, "path", *remark->path ? remark->path : ".");
  write_number(out, "number", remark->number, 1);
  write_number(out, "record", (int64_t)remark->record, 1);
  write_number(out, "offset", remark->offset, 0);
  pbw_out_char(out, '}');
}

static void write_verdict(void* context, const pbw_verdict* verdict) {
  pbw_verdict_writer* self = context;
  pbw_out* out = &self->run->out;
  const pbw_check_report* report = &verdict->report;
  if (!self->fault_count) begin_verdict(self);
  pbw_out_format(out, "],\"ok\":%s", verdict->is_complete && !report->faults ? "true" : "false");
  write_text(out, "message_type", verdict->type ? pbw_type_full_name(verdict->type) : NULL);
  write_number(out, "records", (int64_t)report->messages, 0);
  write_remark(out, "unknown", &report->unknown);
  write_remark(out, "not_text", &report->not_text);
  write_remark(out, "lacking", &report->lacking);
  write_findings(self, verdict->finding_count);
  pbw_out_string(out, "}\n");
  self->input++;
  self->fault_count = 0;
}

pbw_status pbw_verdict_writer_start(pbw_verdict_writer* self, pbw_run* run, pbw_check_job* job) {
  *self = (pbw_verdict_writer){.run = run, .speller = job->speller};
  job->faults = (pbw_warnings){write_fault, self};
  pbw_out_init_memory(&self->findings, NULL);
  job->findings = (pbw_warnings){keep_finding, self};
  job->conclude = write_verdict;
  job->context = self;
  return pbw_run_start_text(run);
}
