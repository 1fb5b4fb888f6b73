// The summary of a stream: that of its type, and then its columns, from one pass.
#include <stdlib.h>

#include "engine/report/summary/profile.h"
#include "engine/report/summary/summary.h"
#include "pbwalk/message.h"

static const char kColumnsAsJson[] =
    "$summary + ($profile | {rows, columns: [.columns[] | del(.entries)]} | map_values(values))"
    "+ $summary";

static const char kColumnsAsTable[] =
    "def span($least; $most): if $least == $most then $least else \"\\($least) to \\($most)\" end;"
    "def short: if length > 27 and ($full | not) then .[:24] + \"...\" end;"
    "def shown($type): if $type | contains(\"string\") then tojson | short"
    "  elif $type | contains(\"binary\") then tostring | short else tostring end;"
    "def range: .type as $type | ["
    "  (select(.min_length) | \"length \\(span(.min_length; .max_length))\"),"
    "  if .min != null then span(.min | shown($type); .max | shown($type))"
    "  else select(.min_size) | \"\\(span(.min_size; .max_size)) byte\""
    "    + if .min_size == 1 and .max_size == 1 then \"\" else \"s\" end end,"
    "  (.nan | values | \"\\(.) NaN\")] | join(\", \");"
    "def commonest: .type as $type | (.distinct | . != null and . <= 3) as $few"
    "  | [limit(if $full then 10 else 3 end; .commonest[]? | select(.count > 1 or $few))"
    "     | \"\\(.value | shown($type))\\(if .size and $full then \"...\" else \"\" end)"
    " (\\(if .at_most then \"at least \" else \"\" end)\\(.count))\"] as $values"
    "  | [if .approximate then \"many distinct\" else .distinct | values | \"\\(.) distinct\" end,"
    "     ($values | select(length > 0) | join(\", \"))] | join(\": \");"
    "$profile | {rows, columns: [.columns[]"
    "  | [.name, .type, \"\\(.missing) missing\", range, commonest]"
    "  | until(last != \"\"; .[:-1])]}";

// The source's messages on their way to the type's summary.
typedef struct tap {
  const pbw_summary_source* source;
  pbw_profile profile;
  pbw_error* fault;  // That ended the profile, but need not end the summary. Or NULL.
  bool has_ended;
} tap;

static pbw_status take_fault(tap* self, pbw_status status, pbw_error** error) {
  if (status != PBW_ERROR_MEMORY && status != PBW_ERROR_CANCELLED) return PBW_OK;
  pbw_error_append(error, self->fault);
  self->fault = NULL;
  return status;
}

static pbw_status next_tapped(void* context, pbw_message** message, pbw_error** error) {
  tap* self = context;
  const pbw_inputs* inputs = &self->source->inputs;
  pbw_status status = inputs->next(inputs->context, message, error);
  self->has_ended = status == PBW_END;
  if (status != PBW_OK || self->fault) return status;
  status = take_fault(self, pbw_profile_add(&self->profile, *message, &self->fault), error);
  if (status == PBW_OK) return PBW_OK;
  pbw_message_release(*message);
  *message = NULL;
  return status;
}

static pbw_status read_all(tap* self, pbw_error** error) {
  const pbw_inputs* inputs = &self->source->inputs;
  pbw_status status = PBW_OK;
  while (status == PBW_OK) {
    pbw_message* message = NULL;
    status = inputs->next(inputs->context, &message, error);
    if (status == PBW_OK) status = pbw_profile_add(&self->profile, message, error);
    pbw_message_release(message);
  }
  self->has_ended = status == PBW_END;
  return self->has_ended ? PBW_OK : status;
}

static pbw_status warn_of_gaps(tap* self, pbw_error** error) {
  pbw_error* warning = self->fault;
  self->fault = NULL;
  if (warning) {
    pbw_note(&warning, NULL, 0, "so the summary has no columns");
  } else if (self->profile.lacks_keys) {
    pbw_fail(&warning, PBW_ERROR_LIMIT, "the summary has only the first %d columns that were met",
             PBW_MOST_COLUMNS);
    pbw_error_set_file(&warning, self->source->name);
  }
  return pbw_warn(&self->source->warnings, warning, error);
}

// `own` gets the type's summary, and `profile` the columns, if there are any.
static pbw_status read_records(tap* self, const pbw_summary_style* style, pbw_out* own,
                               pbw_out* profile, pbw_error** error) {
  pbw_summary_source source = *self->source;
  const pbw_type_hints* hints = source.type->hints;
  const char* query = hints && !self->fault ? hints->column_summary.data : NULL;
  source.inputs = (pbw_inputs){next_tapped, self};
  source.feed = NULL;
  PBW_TRY(query ? read_all(self, error) : pbw_summarise(&source, style, own, error));
  if (!self->has_ended) return PBW_OK;
  if (!self->fault && self->profile.record_count) {
    PBW_TRY(pbw_profile_finish(&self->profile, error));
    PBW_TRY(pbw_profile_write(&self->profile, profile, error));
  }
  PBW_TRY(warn_of_gaps(self, error));
  if (!query) return PBW_OK;
  pbw_argument argument = {"profile", profile->begin, pbw_out_bytes(profile).size, true};
  return pbw_summarise_from(&source, argument.size ? query : "{records: 0}", &argument,
                            argument.size > 0, style, own, error);
}

static pbw_status write_both(const pbw_summary_source* source, const pbw_summary_style* style,
                             pbw_bytes own, pbw_bytes profile, pbw_out* out, pbw_error** error) {
  if (!style->json) pbw_out_write(out, own.data, own.size);
  if (!style->json && !profile.size) return PBW_OK;
  const char* full = style->full ? "true" : "false";
  pbw_argument arguments[] = {{"summary", own.data, own.size, true},
                              {"profile", profile.data, profile.size, true},
                              {"full", full, strlen(full), true}};
  pbw_summary_style last = *style;
  last.names_source = false;
  if (!style->json)
    return pbw_summarise_from(source, kColumnsAsTable, arguments + 1, 2, &last, out, error);
  return pbw_summarise_from(source, profile.size ? kColumnsAsJson : "$summary", arguments,
                            profile.size ? 2 : 1, &last, out, error);
}

pbw_status pbw_summarise_records(const pbw_summary_source* source, const pbw_summary_style* style,
                                 pbw_out* out, pbw_error** error) {
  tap* self = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  self->source = source;
  pbw_out own, profile;
  pbw_out_init_memory(&own, NULL);
  pbw_out_init_memory(&profile, NULL);
  pbw_summary_style first = *style;
  first.colour &= !style->json;  // That is read again.
  pbw_status status = pbw_profile_init(&self->profile, source->type, source->limits, &self->fault);
  status = take_fault(self, status, error);
  if (status == PBW_OK) status = read_records(self, &first, &own, &profile, error);
  if (status == PBW_OK)
    status = write_both(source, style, pbw_out_bytes(&own), pbw_out_bytes(&profile), out, error);
  pbw_out_free(&own);
  pbw_out_free(&profile);
  pbw_error_free(self->fault);
  pbw_profile_free(&self->profile);
  free(self);
  return status;
}
