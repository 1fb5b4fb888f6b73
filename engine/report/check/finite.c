#include "engine/report/check/finite.h"

#include <inttypes.h>
#include <math.h>

// Such as "[2,5] (element 85)". The number is the value's place among `elements`.
static void write_index(pbw_out* out, const pbw_tensor_head* head, uint64_t place) {
  uint64_t rest = place / head->parts, stride = head->count;
  pbw_out_char(out, '[');
  for (size_t i = 0; i < head->rank; i++, rest %= stride) {
    stride /= head->shape[i];
    pbw_out_format(out, "%s%" PRIu64, i ? "," : "", rest / stride);
  }
  pbw_out_char(out, ']');
  if (head->rank > 1 || head->parts > 1) pbw_out_format(out, " (element %" PRIu64 ")", place);
}

static void write_fault(pbw_out* out, const pbw_surveyed* found) {
  const pbw_stats* stats = &found->stats;
  pbw_out_format(out, found->name.size ? "the tensor \"%.*s\"" : "the tensor",
                 PBW_QUOTE(found->name));
  pbw_out_format(out, " has %s at index ",
                 isnan(stats->odd) ? "NaN"
                 : stats->odd < 0  ? "-Infinity"
                                   : "Infinity");
  write_index(out, &found->head, stats->first_odd);
  if (stats->nan + stats->inf == 1) return;
  pbw_out_format(out, "; of its %" PRIu64 " values, %" PRIu64 " %s NaN and %" PRIu64 " infinite",
                 stats->count, stats->nan, stats->nan == 1 ? "is" : "are", stats->inf);
}

static pbw_status report(void* context, const pbw_surveyed* found) {
  pbw_finite_check* self = context;
  if (!found->stats.nan && !found->stats.inf) return PBW_OK;
  self->fault_count++;
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  write_fault(&text, found);
  size_t size = pbw_out_bytes(&text).size;
  pbw_trail_write_path(&text, found->trail);
  pbw_error* fault = NULL;
  if (!text.failure) {
    pbw_fail(&fault, PBW_ERROR_DATA, "%.*s", (int)size, text.begin);
    pbw_error_set_path(&fault, (pbw_bytes){text.begin + size, pbw_out_bytes(&text).size - size});
    pbw_error_set_file(&fault, self->reader->origin->name);
    pbw_error_set_record(&fault, self->reader->origin->record);
  }
  PBW_TRY(pbw_out_close(&text, PBW_OK, self->reader->error));
  return pbw_warn(&self->faults, fault, self->reader->error);
}

pbw_status pbw_finite_check_message(pbw_finite_check* self, pbw_reader* reader,
                                    const pbw_view* message, const char* path) {
  pbw_survey* survey = &self->survey;
  self->reader = reader;
  survey->visit = report;
  survey->context = self;
  survey->wants_stored_floats = true;
  survey->undecoded_count = 0;
  bool is_first = !survey->has_begun;
  PBW_TRY(pbw_survey_message(survey, reader, message, path));
  if (is_first)
    PBW_TRY(
        pbw_survey_warn_if_idle(survey, message->type, "finite", &self->warnings, reader->error));
  return pbw_survey_warn(survey, reader->origin->name, "a NaN there would go unnoticed",
                         &self->warnings, reader->error);
}
