// Compares the facts of two summaries, before the content that they are of.
#include "engine/records/stream.h"
#include "engine/report/diff/walk.h"
#include "engine/report/summary/summary.h"

// Gives the path, and the two values as JSON, for each fact that differs. Objects that have a name
// pair up by it. A fourth value counts what is left out of a list that is too long.
static const char kChanges[] =
    "def step: if test(\"^[A-Za-z_][A-Za-z0-9_]*\\\\z\") then \".\" + . else \"[\\(tojson)]\" end;"
    "def is_named: type == \"array\" and all(type == \"object\" and has(\"name\"));"
    "def by_name: [foreach .[] as $each ({}; .[$each.name | tostring] += 1;"
    "  .[$each.name | tostring] as $count | {value: ($each | del(.name)),"
    "    key: \"\\($each.name)\\(if $count > 1 then \"#\\($count)\" else \"\" end)\"})] | "
    "from_entries;"
    "def changes($path; $a; $b):"
    "  if $a == $b then empty"
    "  elif ($a | is_named) and ($b | is_named) then changes($path; $a | by_name; $b | by_name)"
    "  elif [$a, $b | type] == [\"object\", \"object\"] then"
    "    ($a + $b | keys_unsorted[]) as $key | changes($path + ($key | step); $a[$key]; $b[$key])"
    "  else [$path, ($a, $b | if . != null then tojson else \"\" end), 0] end;"
    "def facts: if .facts | type == \"object\" then .facts end;"
    "($old | facts) as $a | ($new | facts) as $b | ($a + $b | keys_unsorted[]) as $key"
    "| ($key | step) as $path | [changes($path; $a[$key]; $b[$key])]"
    "| if $full or length <= 20 then .[] else .[:20][], [$path, \"\", \"\", length - 20] end";

static pbw_status give_once(void* context, pbw_message** message, pbw_error** error) {
  (void)error;
  const pbw_message** only = context;
  *message = *only ? pbw_message_retain(*only) : NULL;
  *only = NULL;
  return *message ? PBW_OK : PBW_END;
}

static pbw_status summarise(pbw_differ* self, const pbw_type* type, pbw_inputs inputs,
                            const pbw_poll* poll, pbw_out* json) {
  pbw_summary_source source = {
      .name = "", .type = type, .limits = self->options->limits, .inputs = inputs, .poll = *poll};
  return pbw_summarise(&source, &(pbw_summary_style){.json = true}, json, self->error);
}

static pbw_status report_changes(pbw_differ* self, pbw_results* results) {
  pbw_status status = pbw_results_start(results, NULL, self->error);
  while (status == PBW_OK && (status = pbw_results_next(results, self->error)) == PBW_OK) {
    pbw_value row[5];  // The array, and its elements.
    pbw_message* never;
    for (size_t i = 0; i < PBW_COUNT(row); i++)
      PBW_TRY(pbw_results_read(results, &row[i], &never, self->error));
    PBW_TRY(pbw_report_fact(
        self, &(pbw_fact_change){{row[1].data, row[1].size},
                                 {{row[2].data, row[2].size}, {row[3].data, row[3].size}},
                                 (uint64_t)row[4].integer}));
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status compare_json(pbw_differ* self, const pbw_out json[2]) {
  const char* full = self->options->full ? "true" : "false";
  pbw_argument arguments[] = {{"old", json[0].begin, pbw_out_bytes(&json[0]).size, true},
                              {"new", json[1].begin, pbw_out_bytes(&json[1]).size, true},
                              {"full", full, strlen(full), true}};
  pbw_query_options options = {.struct_size = sizeof options,
                               .name = "<comparison of summaries>",
                               .arguments = arguments,
                               .argument_count = PBW_COUNT(arguments),
                               .limits = self->options->limits};
  pbw_query* query;
  PBW_TRY(pbw_query_compile(NULL, kChanges, strlen(kChanges), &options, &query, self->error));
  pbw_results* results;
  uint64_t count = self->count;
  pbw_status status = pbw_results_new(query, &results, self->error);
  if (status == PBW_OK) status = report_changes(self, results);
  self->has_equal_summaries = self->count == count;
  pbw_results_free(results);
  pbw_query_release(query);
  return status;
}

static pbw_status compare(pbw_differ* self, const pbw_type* const types[2],
                          const pbw_inputs inputs[2], const pbw_poll* poll) {
  pbw_out* json = PBW_NEW(self->arena, pbw_out, 2);
  if (!json) return pbw_fail_budget(self->error, self->arena->budget);
  pbw_status status = PBW_OK;
  for (int side = 0; side < 2; side++) {
    pbw_out_init_memory(&json[side], self->arena->budget);
    if (status == PBW_OK) status = summarise(self, types[side], inputs[side], poll, &json[side]);
  }
  if (status == PBW_OK) status = compare_json(self, json);
  for (int side = 0; side < 2; side++) pbw_out_free(&json[side]);
  return status;
}

pbw_status pbw_differ_compare_summaries(pbw_differ* self, const pbw_message* a,
                                        const pbw_message* b, const pbw_poll* poll) {
  if (!self->options->summary || !self->printer.out) return PBW_OK;
  const pbw_type* const types[] = {pbw_message_type(a), pbw_message_type(b)};
  return compare(self, types, (pbw_inputs[]){{give_once, (void*)&a}, {give_once, (void*)&b}}, poll);
}

// ---- Streams ----

typedef struct second_pass {
  pbw_stream* stream;
  uint64_t left;
} second_pass;

static pbw_status give_next(void* context, pbw_message** message, pbw_error** error) {
  second_pass* self = context;
  *message = NULL;
  if (!self->left) return PBW_END;
  self->left--;
  return pbw_stream_next(self->stream, message, error);
}

static bool can_reopen(const pbw_stream* stream) {
  return stream->traits.path && stream->traits.stamp && !stream->frames.record &&
         !stream->traits.envelope.row && !stream->subset.option;
}

// Its warnings come when the first stream is read.
static pbw_status reopen(const pbw_stream* stream, pbw_stream** again, pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  pbw_stream_options options = {.struct_size = sizeof options,
                                .type = traits->type,
                                .limits = &traits->limits,
                                .format = pbw_stream_format(stream),
                                .framing = pbw_stream_framing(stream),
                                .skip_corrupt = traits->skip_corrupt,
                                .ignore_unknown = traits->ignore_unknown,
                                .no_mapping = true,
                                .poll = stream->file.poll,
                                .no_checksums = stream->frames.no_checksums,
                                .data_root = traits->data_root};
  return pbw_stream_open(traits->path, &options, again, error);
}

pbw_status pbw_differ_compare_stream_summaries(pbw_differ* self, const pbw_stream* a,
                                               const pbw_stream* b) {
  if (!self->options->summary || !self->printer.out) return PBW_OK;
  if (!can_reopen(a) || !can_reopen(b)) {
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_ARGUMENT,
             "records are read twice for a summary, which needs whole files without envelopes");
    pbw_advise(&warning, PBW_ERROR_ARGUMENT, ", so {} has no effect", "summary", NULL);
    return pbw_warn(&self->options->warnings, warning, self->error);
  }
  uint64_t most = self->options->max_records ? self->options->max_records : UINT64_MAX;
  second_pass passes[] = {{NULL, most}, {NULL, most}};
  pbw_status status = reopen(a, &passes[0].stream, self->error);
  if (status == PBW_OK) status = reopen(b, &passes[1].stream, self->error);
  if (status == PBW_OK) {
    status =
        compare(self, (const pbw_type* const[]){a->traits.type, b->traits.type},
                (pbw_inputs[]){{give_next, &passes[0]}, {give_next, &passes[1]}}, &a->file.poll);
  }
  for (int side = 0; side < 2; side++) pbw_stream_close(passes[side].stream);
  return status;
}
