// Each message is surveyed on its way to the summary's query. The figures are collected as JSON,
// for another query to add to the summary or to lay out.
#include "engine/report/summary/figures.h"

#include <math.h>

#include "engine/format/json/writer.h"
#include "engine/message/document.h"
#include "engine/records/detect.h"
#include "engine/records/stream.h"
#include "engine/tensor/survey.h"

typedef struct collector {
  const pbw_summary_source* source;
  pbw_survey survey;
  pbw_reader* reader;  // Of the message at hand.
  bool rounds;
  pbw_out list;  // Without its closing bracket.
  pbw_out path;
} collector;

// ---- Collecting ----

static pbw_status write_member(collector* self, const char* key, const pbw_view* value) {
  pbw_out_format(&self->list, "%s\"%s\":", self->list.at[-1] == '{' ? "" : ",", key);
  return pbw_write_typed_json(self->reader, &self->list, value, &(pbw_json_style){0}, 0);
}

static pbw_status write_text(collector* self, const char* key, pbw_bytes text) {
  pbw_view string = {.kind = text.size ? PBW_KIND_STRING : PBW_KIND_NULL,
                     .flags = PBW_VIEW_UNCHECKED,
                     .data = text.data,
                     .size = text.size};
  return write_member(self, key, &string);
}

// To four digits, as the float that prints as those.
static pbw_view round_for_people(pbw_view number) {
  if (number.kind != PBW_KIND_FLOAT && number.kind != PBW_KIND_DOUBLE) return number;
  double value = number.kind == PBW_KIND_FLOAT ? number.single : number.real;
  if (fabs(value) < 1e-37 || fabs(value) > 1e38) return number;
  double unit = pow(10, floor(log10(fabs(value))) - 3);
  pbw_view rounded = {.kind = PBW_KIND_FLOAT};
  rounded.single = (float)(round(value / unit) * unit);
  return rounded;
}

static pbw_status add_tensor(void* context, const pbw_surveyed* found) {
  collector* self = context;
  pbw_out* list = &self->list;
  self->path.at = self->path.begin;
  pbw_trail_write_path(&self->path, found->trail);
  if (!found->trail) pbw_out_char(&self->path, '.');
  PBW_TRY(pbw_out_finish(&self->path, self->reader->error));
  pbw_out_string(list, pbw_out_bytes(list).size > 1 ? ",{" : "{");
  PBW_TRY(pbw_out_finish(list, self->reader->error));
  PBW_TRY(write_text(self, "name", found->name));
  PBW_TRY(write_text(self, "path", pbw_out_bytes(&self->path)));
  pbw_view record = {.kind = PBW_KIND_UINT, .unsigned_integer = self->reader->origin->record};
  if (record.unsigned_integer) PBW_TRY(write_member(self, "record", &record));
  PBW_TRY(write_text(self, "type", pbw_bytes_of(found->head.type_name)));
  pbw_out_string(list, ",\"shape\":[");
  for (size_t i = 0; i < found->head.rank; i++) {
    if (i) pbw_out_char(list, ',');
    pbw_out_uint(list, found->head.shape[i]);
  }
  pbw_out_char(list, ']');
  pbw_view figures[PBW_FIGURE_COUNT];
  pbw_stats_figures(&found->stats, figures);
  for (size_t i = 0; i < PBW_FIGURE_COUNT; i++) {
    if (self->rounds) figures[i] = round_for_people(figures[i]);
    PBW_TRY(write_member(self, pbw_figure_names[i], &figures[i]));
  }
  pbw_out_char(list, '}');
  return PBW_OK;
}

static pbw_status add_message(collector* self, const pbw_message* message, pbw_error** error) {
  pbw_view view;
  PBW_TRY(pbw_message_enter(message, &view, &self->reader, error));
  pbw_pace pace = self->reader->pace;
  self->reader->pace = (pbw_pace){.poll = &self->source->poll};
  pbw_status status =
      pbw_survey_message(&self->survey, self->reader, &view, pbw_message_backing(message)->path);
  self->reader->pace = pace;
  return status;
}

// The records that belong to a folder, such as a model's variables.
static pbw_status add_companions(collector* self, const pbw_stream* owner, pbw_error** error) {
  PBW_TRY(pbw_stream_warn_of_companions(owner, "the figures are incomplete", error));
  const pbw_root* root = owner->traits.folder.size ? pbw_root_of(owner->traits.type) : NULL;
  for (size_t i = 0; root && i < root->companion_count; i++) {
    pbw_stream* records;
    PBW_TRY(pbw_stream_open_companion(owner, &root->companions[i], &records, error));
    pbw_status status = records ? PBW_OK : PBW_END;
    while (status == PBW_OK) {
      pbw_message* record;
      status = pbw_stream_next(records, &record, error);
      if (status == PBW_OK) status = add_message(self, record, error);
      pbw_message_release(record);
    }
    pbw_stream_close(records);
    if (status != PBW_END) return status;
  }
  return PBW_OK;
}

static pbw_status next_message(void* context, pbw_message** message, pbw_error** error) {
  collector* self = context;
  const pbw_summary_source* source = self->source;
  PBW_TRY(source->inputs.next(source->inputs.context, message, error));
  const pbw_stream* stream = source->stream ? *source->stream : NULL;
  pbw_status status =
      stream && pbw_stream_record(stream) <= 1 ? add_companions(self, stream, error) : PBW_OK;
  if (status == PBW_OK) status = add_message(self, *message, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_message_release(*message);
  *message = NULL;
  return status;
}

// ---- Writing ----

static const char kAsJson[] = "$summary + {$stats}";

// The first two columns are to the left. The heading is in line with those of tables.c.
static const char kAsLines[] =
    "[$stats[] | ["
    "  (.name // if .record then \"record \\(.record) \\(.path)\" else .path end),"
    "  \"\\(.type)\\(.shape)\", .nan, .inf, .zeros, .min, .max, .mean, .std"
    "  | . // \"-\" | tostring]]"
    "| select(length > 0)"
    "| [[\"tensor\", \"type\", \"nan\", \"inf\", \"zeros\", \"min\", \"max\", \"mean\", \"std\"]] "
    "+ ."
    "| [range(9) as $i | [.[][$i] | length | select(. <= 60)] | max] as $widths"
    "| to_entries[] | (if .key == 0 then \"\" else \" \" * 18 end) + ([.value | to_entries[]"
    "  | (\" \" * ($widths[.key] - (.value | length)) // \"\") as $gap"
    "  | if .key < 2 then .value + $gap else $gap + .value end] | \" \" + join(\"  \"))";

static pbw_status write_lines(pbw_results* results, const pbw_summary_style* style, pbw_out* out,
                              pbw_error** error) {
  pbw_status status;
  for (bool is_first = true; (status = pbw_results_next(results, error)) == PBW_OK;
       is_first = false) {
    pbw_value line;
    pbw_message* never;
    PBW_TRY(pbw_results_read(results, &line, &never, error));
    if (is_first)
      pbw_out_format(out, style->colour ? "  \x1b[36m%-16s\x1b[0m" : "  %-16s", "stats");
    pbw_out_printable(out, line.data, line.size);
    pbw_out_char(out, '\n');
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status write_figures(const collector* self, const pbw_summary_style* style,
                                pbw_bytes summary, pbw_out* out, pbw_error** error) {
  const pbw_argument arguments[] = {
      {"stats", self->list.begin, pbw_out_bytes(&self->list).size, true},
      {"summary", summary.data, summary.size, true}};
  pbw_query_options options = {.struct_size = sizeof options,
                               .arguments = arguments,
                               .argument_count = style->json ? 2 : 1,
                               .limits = self->source->limits};
  const char* text = style->json ? kAsJson : kAsLines;
  pbw_query* query;
  PBW_TRY(pbw_query_compile(NULL, text, strlen(text), &options, &query, error));
  pbw_results* results;
  pbw_status status = pbw_results_new(query, &results, error);
  pbw_query_release(query);
  if (status == PBW_OK) status = pbw_results_start(results, NULL, error);
  pbw_print_options printing = {sizeof printing, .indent = style->indents ? 2 : 0,
                                .colour = style->colour};
  if (status == PBW_OK) {
    status = style->json ? pbw_results_print_all(results, &printing,
                                                 &(pbw_sink){pbw_out_sink_write, out}, error)
                         : write_lines(results, style, out, error);
  }
  pbw_results_free(results);
  return status;
}

static pbw_status summarise(collector* self, const pbw_summary_style* style, pbw_out* json,
                            pbw_out* out, pbw_error** error) {
  pbw_summary_source source = *self->source;
  source.inputs = (pbw_inputs){next_message, self};
  source.feed = NULL;
  pbw_summary_style plain = *style;
  plain.indents = plain.colour = false;
  pbw_out_char(&self->list, '[');
  PBW_TRY((source.has_records ? pbw_summarise_records : pbw_summarise)(
      &source, style->json ? &plain : style, style->json ? json : out, error));
  pbw_out_char(&self->list, ']');
  PBW_TRY(pbw_out_finish(&self->list, error));
  PBW_TRY(write_figures(self, style, pbw_out_bytes(json), out, error));
  return pbw_out_finish(out, error);
}

pbw_status pbw_summarise_with_figures(const pbw_summary_source* source,
                                      const pbw_summary_style* style, const pbw_warnings* warnings,
                                      pbw_out* out, pbw_error** error) {
  collector self = {.source = source, .rounds = !style->json && !style->full};
  self.survey = (pbw_survey){.visit = add_tensor, .context = &self};
  pbw_out json;
  pbw_out_init_memory(&json, NULL);
  pbw_out_init_memory(&self.list, NULL);
  pbw_out_init_memory(&self.path, NULL);
  pbw_status status = summarise(&self, style, &json, out, error);
  if (status == PBW_OK)
    status = pbw_survey_warn_if_idle(&self.survey, source->type, "stats", warnings, error);
  if (status == PBW_OK)
    status =
        pbw_survey_warn(&self.survey, source->name, "the figures are incomplete", warnings, error);
  pbw_out_free(&json);
  pbw_out_free(&self.list);
  pbw_out_free(&self.path);
  return status;
}
