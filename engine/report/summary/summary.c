#include "engine/report/summary/summary.h"

#include <stdio.h>

#include "engine/schema/schema.h"
#include "pbwalk/message.h"

// Each follows the summary's query, and turns what is no object into null.
// For each heading a table of integers and strings.
static const char kAsTables[] =
    "\n| def rows: if type == \"array\" then . else [.] end;"
    "  if type != \"object\" then null else"
    "  map_values(.) | if .facts | type == \"object\" then del(.facts) end"
    "  | map_values(values | rows | select(length > 0) | map(rows | map("
    "    if type == \"number\" and (tostring | test(\"^-?[0-9]{1,18}$\")) then tostring | tonumber"
    "    else tostring end))) end";
static const char kWithSource[] =
    "\n| if type != \"object\" then null else {$file, $message_type} + map_values(.) end";

enum { kMostArguments = 3 };

typedef struct summary_query {
  const char* text;
  const pbw_argument* arguments;  // With these, or none of them, its input is null. Or NULL.
  size_t argument_count;
} summary_query;

static pbw_status compile(const pbw_summary_source* source, const summary_query* given,
                          const char* ending, pbw_query** query, pbw_error** error) {
  *query = NULL;
  const char* type_name = pbw_type_full_name(source->type);
  char name[256];
  snprintf(name, sizeof name, "<summary of %.200s>", type_name);
  pbw_argument arguments[2 + kMostArguments] = {
      {"file", source->name, strlen(source->name), false},
      {"message_type", type_name, strlen(type_name), false}};
  size_t count = ending == kWithSource ? 2 : 0;
  assert(given->argument_count <= kMostArguments);
  for (size_t i = 0; i < given->argument_count; i++) arguments[count++] = given->arguments[i];
  pbw_query_options options = {.struct_size = sizeof options,
                               .name = name,
                               .arguments = arguments,
                               .argument_count = count,
                               .null_input = given->arguments != NULL,
                               .limits = source->limits};
  pbw_out whole;
  pbw_out_init_memory(&whole, NULL);
  pbw_out_string(&whole, given->text);
  pbw_out_string(&whole, ending);
  pbw_status status = pbw_out_finish(&whole, error);
  if (status == PBW_OK) {
    // Unlike a user's query, it is about the message that holds plain JSON.
    const pbw_type* type = pbw_is_plain_json(source->type) ? NULL : source->type;
    status =
        pbw_query_compile(type, whole.begin, pbw_out_bytes(&whole).size, &options, query, error);
  }
  pbw_out_free(&whole);
  return status;
}

static pbw_status make_cursor(const pbw_summary_source* source, const summary_query* given,
                              const pbw_summary_style* style, pbw_results** results,
                              pbw_error** error) {
  const char* ending = !style->json ? kAsTables : style->names_source ? kWithSource : "";
  pbw_query* query;
  if (compile(source, given, ending, &query, NULL) != PBW_OK) {
    // On its own, so that an error at its end is not placed in the ending.
    PBW_TRY(compile(source, given, "", &query, error));
    pbw_query_release(query);
    PBW_TRY(compile(source, given, ending, &query, error));
  }
  pbw_status status = pbw_results_new(query, results, error);
  pbw_query_release(query);
  return status;
}

static pbw_status fail_hint(const pbw_summary_source* source, const char* given,
                            pbw_error** error) {
  return pbw_fail(error, PBW_ERROR_QUERY,
                  "the summary hint of %s must give one object, but gives %s",
                  pbw_type_full_name(source->type), given);
}

static pbw_status write_result(const pbw_summary_source* source, const pbw_summary_style* style,
                               pbw_results* results, pbw_out* out, pbw_error** error) {
  pbw_status status = pbw_results_next(results, error);
  if (status != PBW_OK) return status == PBW_END ? fail_hint(source, "nothing", error) : status;
  pbw_kind kind = pbw_results_kind(results);
  if (kind != PBW_KIND_MAP && (kind != PBW_KIND_MESSAGE || !style->json))
    return fail_hint(source, "another kind of value", error);
  pbw_print_options printing = {
      .struct_size = sizeof printing, .indent = style->indents ? 2 : 0, .colour = style->colour};
  PBW_TRY(style->json
              ? pbw_results_print(results, &printing, &(pbw_sink){pbw_out_sink_write, out}, error)
              : pbw_summary_write_tables(results, style, out, error));
  status = pbw_results_next(results, error);
  if (status == PBW_END) return pbw_out_finish(out, error);
  return status == PBW_OK ? fail_hint(source, "several", error) : status;
}

pbw_status pbw_summarise_from(const pbw_summary_source* source, const char* text,
                              const pbw_argument* arguments, size_t count,
                              const pbw_summary_style* style, pbw_out* out, pbw_error** error) {
  pbw_results* results = NULL;
  pbw_status status =
      make_cursor(source, &(summary_query){text, arguments, count}, style, &results, error);
  if (status == PBW_OK) status = pbw_results_start(results, NULL, error);
  if (status == PBW_OK) status = write_result(source, style, results, out, error);
  pbw_results_free(results);
  return status;
}

pbw_status pbw_summarise(const pbw_summary_source* source, const pbw_summary_style* style,
                         pbw_out* out, pbw_error** error) {
  pbw_message* first = NULL;
  pbw_status status = source->inputs.next(source->inputs.context, &first, error);
  if (status > PBW_END) return status;
  pbw_results* results = NULL;
  summary_query query = {.text = first ? pbw_type_summary(source->type) : "{records: 0}"};
  status = make_cursor(source, &query, style, &results, error);
  if (status == PBW_OK) {
    pbw_results_set_inputs(results, &source->inputs);
    if (source->feed) source->feed(source->inputs.context, results);
    pbw_results_set_poll(results, source->poll.should_stop, source->poll.context);
    status = pbw_results_start(results, first, error);
  }
  pbw_message_release(first);
  if (status == PBW_OK) status = write_result(source, style, results, out, error);
  pbw_results_free(results);
  return status;
}
