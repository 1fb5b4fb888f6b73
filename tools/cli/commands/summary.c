// pbwalk summary: runs the type's summary query, and lays its result out as headings and tables.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/inputs.h"
#include "tools/cli/progress.h"

// Each follows the summary's query, and turns what is no object into null.

// For each heading a table of integers and strings.
static const char kAsTables[] =
    "\n| def rows: if type == \"array\" then . else [.] end;"
    "  if type != \"object\" then null else"
    "  map_values(values | rows | select(length > 0) | map(rows | map("
    "    if type == \"number\" and (tostring | test(\"^-?[0-9]{1,18}$\")) then tostring | tonumber"
    "    else tostring end))) end";

static const char kWithSource[] =
    "\n| if type != \"object\" then null else {$file, $message_type} + map_values(.) end";

enum {
  kMostRows = 12,
  kMostColumns = 8,
  kHeadingWidth = 16,
  kWidestPadded = 48,
  kLongestCell = 120
};

typedef struct cell {
  pbw_buffer text;
  size_t width;
  bool is_number;
} cell;

typedef struct row {
  cell cells[kMostColumns];
  size_t count;
} row;

typedef struct summary {
  cli* self;
  bool as_json;
  pbw_buffer text;       // Held back until the query is known to have ended well.
  const pbw_sink* sink;  // Writes to `text`.
  pbw_stream* stream;
  pbw_results* results;
  cli_position position;
  cli_progress progress;
  pbw_error* error;
} summary;

static int hold_back(void* text, const char* data, size_t size) {
  if (pbw_buffer_write(text, data, size)) exit(cli_fail("out of memory"));
  return 0;
}

static void group_digits(int64_t number, char text[32]) {
  char digits[24];
  int count = snprintf(digits, sizeof digits, "%" PRId64, number);
  for (int i = 0; i < count; i++) {
    *text++ = digits[i];
    if (number > 9999 && i + 1 < count && (count - i) % 3 == 1) *text++ = ',';
  }
  *text = '\0';
}

static pbw_status read_value(summary* job, pbw_value* value) {
  pbw_message* never;
  return pbw_results_read(job->results, value, &never, &job->error);
}

// Adds the next value to the cell's text.
static pbw_status read_cell(summary* job, cell* into) {
  pbw_value value;
  pbw_status status = read_value(job, &value);
  if (status != PBW_OK) return status;
  char number[32];
  into->is_number = value.kind == PBW_KIND_INT && !into->text.size;
  if (value.kind == PBW_KIND_INT) {
    group_digits(value.integer, number);
    value.data = number;
    value.size = strlen(number);
  }
  pbw_sink sink = {pbw_buffer_write, &into->text};
  if (into->text.size) cli_print(&sink, "  ");
  size_t size = value.size;
  if (size > kLongestCell && !cli_flag(job->self, "full")) {
    for (size = kLongestCell; size && (value.data[size] & 0xC0) == 0x80;) size--;
  }
  status = pbw_write_printable(value.data, size, &sink, &job->error);
  if (size < value.size) cli_print(&sink, "...");
  into->width = 0;
  for (size_t i = 0; i < into->text.size; i++) into->width += (into->text.data[i] & 0xC0) != 0x80;
  return status;
}

// Cells past the last column join that one.
static pbw_status read_row(summary* job, row* into) {
  pbw_value list;
  pbw_status status = read_value(job, &list);
  for (size_t i = 0; status == PBW_OK && i < list.size; i++) {
    if (into->count < kMostColumns) into->count++;
    status = read_cell(job, &into->cells[into->count - 1]);
  }
  return status;
}

static void free_row(row* done) {
  for (size_t i = 0; i < done->count; i++) pbw_buffer_free(&done->cells[i].text);
}

static const char* text_of(const cell* each) { return each->text.data ? each->text.data : ""; }

static void print_heading(const summary* job, const cell* heading) {
  bool colour = job->self->colour;
  int padding = heading->width < kHeadingWidth ? (int)(kHeadingWidth - heading->width) : 0;
  cli_print(job->sink, "  %s%s%s%*s", colour ? "\x1b[36m" : "", text_of(heading),
            colour ? "\x1b[0m" : "", padding, "");
}

static void print_rows(const summary* job, const row* rows, size_t count) {
  size_t widths[kMostColumns] = {0};
  for (const row* each = rows; each < rows + count; each++) {
    for (size_t i = 0; i < each->count; i++) {
      size_t width = each->cells[i].width;
      if (width > widths[i] && width <= kWidestPadded) widths[i] = width;
    }
  }
  for (const row* each = rows; each < rows + count; each++) {
    if (each > rows) cli_print(job->sink, "  %*s", kHeadingWidth, "");
    for (size_t i = 0; i < each->count; i++) {
      const cell* shown = &each->cells[i];
      int padding = shown->width < widths[i] ? (int)(widths[i] - shown->width) : 0;
      cli_print(job->sink, "%s%*s%s%*s", i ? "  " : " ", shown->is_number ? padding : 0, "",
                text_of(shown), shown->is_number || i + 1 == each->count ? 0 : padding, "");
    }
    cli_print(job->sink, "\n");
  }
}

static pbw_status print_table(summary* job) {
  pbw_value table;
  pbw_status status = read_value(job, &table);
  if (status != PBW_OK) return status;
  bool is_cut = table.size > kMostRows && !cli_flag(job->self, "full");
  size_t shown = is_cut ? kMostRows - 1 : table.size;
  row* rows = calloc(shown, sizeof *rows);
  if (!rows) exit(cli_fail("out of memory"));
  for (size_t i = 0; status == PBW_OK && i < table.size; i++) {
    row hidden = {0};
    status = read_row(job, i < shown ? &rows[i] : &hidden);
    free_row(&hidden);
  }
  if (status == PBW_OK) print_rows(job, rows, shown);
  if (status == PBW_OK && is_cut) {
    cli_print(job->sink, "  %*s ... and %zu more\n", kHeadingWidth, "", table.size - shown);
  }
  for (size_t i = 0; i < shown; i++) free_row(&rows[i]);
  free(rows);
  return status;
}

static pbw_status print_sections(summary* job) {
  pbw_value sections;
  pbw_status status = read_value(job, &sections);
  for (size_t i = 0; status == PBW_OK && i < sections.size; i++) {
    cell heading = {0};
    if ((status = read_cell(job, &heading)) == PBW_OK) {
      print_heading(job, &heading);
      status = print_table(job);
    }
    pbw_buffer_free(&heading.text);
  }
  return status;
}

static void print_title(const summary* job) {
  const char* name = pbw_stream_name(job->stream);
  bool colour = job->self->colour;
  cli_print(job->sink, "%s", colour ? "\x1b[1m" : "");
  pbw_write_printable(name, strlen(name), job->sink, NULL);
  cli_print(job->sink, "%s: %s", colour ? "\x1b[0m" : "",
            pbw_type_full_name(pbw_stream_type(job->stream)));
  uint64_t size = pbw_stream_size(job->stream);
  char digits[32];
  group_digits((int64_t)size, digits);
  if (size) cli_print(job->sink, ", %s byte%s", digits, size == 1 ? "" : "s");
  if (job->position.records > job->self->limit &&
      pbw_stream_framing(job->stream) != PBW_FRAMING_SINGLE) {
    cli_print(job->sink, ", stopped at --limit %" PRIu64, job->self->limit);
  }
  cli_print(job->sink, "\n");
}

static pbw_status next_message(void* context, pbw_message** message, pbw_error** error) {
  summary* job = context;
  *message = NULL;
  if (job->position.records++ >= job->self->limit) return PBW_END;
  job->position.bytes = pbw_stream_position(job->stream);
  job->position.size = pbw_stream_size(job->stream);
  cli_progress_update(&job->progress, &job->position);
  return pbw_stream_next(job->stream, message, error);
}

static pbw_status compile_text(const summary* job, const char* text, const char* ending,
                               pbw_query** query, pbw_error** error) {
  const pbw_type* type = pbw_stream_type(job->stream);
  const char* type_name = pbw_type_full_name(type);
  const char* file = pbw_stream_name(job->stream);
  char name[256];
  snprintf(name, sizeof name, "<summary of %.200s>", type_name);
  pbw_argument arguments[] = {{"file", file, strlen(file), false},
                              {"message_type", type_name, strlen(type_name), false}};
  pbw_query_options options = {.struct_size = sizeof options,
                               .name = name,
                               .arguments = arguments,
                               .argument_count = ending == kWithSource ? 2 : 0,
                               .limits = &job->self->limits};
  pbw_buffer whole = {0};
  cli_print(&(pbw_sink){pbw_buffer_write, &whole}, "%s%s", text, ending);
  pbw_status status = pbw_query_compile(type, whole.data, whole.size, &options, query, error);
  pbw_buffer_free(&whole);
  return status;
}

static pbw_status compile(summary* job, const char* text) {
  const char* ending = !job->as_json ? kAsTables : job->self->operands.count > 1 ? kWithSource : "";
  pbw_query* query;
  pbw_status status = compile_text(job, text, ending, &query, NULL);
  if (status != PBW_OK) {
    // On its own, so that an error at its end is not placed in the ending.
    status = compile_text(job, text, "", &query, &job->error);
    pbw_query_release(query);
    if (status != PBW_OK) return status;
    status = compile_text(job, text, ending, &query, &job->error);
  }
  if (status == PBW_OK) status = pbw_results_new(query, &job->results, &job->error);
  pbw_query_release(query);
  return status;
}

// A model's summary is of one message, whatever follows it in a stream.
static pbw_status warn_of_the_rest(summary* job) {
  uint64_t taken = job->position.records;
  pbw_message* next;
  pbw_status status = next_message(job, &next, &job->error);
  pbw_message_release(next);
  if (status == PBW_OK) {
    cli_progress_hide(&job->progress);
    cli_warn("%s: the summary leaves out record %" PRIu64 " and any after it",
             pbw_stream_name(job->stream), taken + 1);
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status print_result(summary* job) {
  if (!job->as_json) {
    print_title(job);
    return print_sections(job);
  }
  pbw_print_options options = {.struct_size = sizeof options,
                               .indent = job->self->to_terminal ? 2 : 0,
                               .colour = job->self->colour};
  return pbw_results_print(job->results, &options, job->sink, &job->error);
}

static cli_exit report(summary* job) {
  cli_progress_hide(&job->progress);
  return cli_report(job->error);
}

static cli_exit fail_hint(summary* job, const char* given) {
  cli_progress_hide(&job->progress);
  return cli_fail("the summary hint of %s must give one object, but gives %s",
                  pbw_type_full_name(pbw_stream_type(job->stream)), given);
}

static cli_exit take_result(summary* job, bool has_records) {
  pbw_status status = pbw_results_next(job->results, &job->error);
  if (status != PBW_OK) return status == PBW_END ? fail_hint(job, "nothing") : report(job);
  pbw_kind kind = pbw_results_kind(job->results);
  if (kind != PBW_KIND_MAP && (kind != PBW_KIND_MESSAGE || !job->as_json))
    return fail_hint(job, "another kind of value");
  if (print_result(job) != PBW_OK) return report(job);
  status = pbw_results_next(job->results, &job->error);
  if (status != PBW_END) return status == PBW_OK ? fail_hint(job, "several") : report(job);
  return !has_records || warn_of_the_rest(job) == PBW_OK ? CLI_SUCCESS : report(job);
}

static cli_exit summarise(summary* job) {
  pbw_message* first;
  pbw_status status = next_message(job, &first, &job->error);
  bool has_records = status == PBW_OK;
  if (status == PBW_OK || status == PBW_END) {
    const pbw_type* type = pbw_stream_type(job->stream);
    status = compile(job, has_records ? pbw_type_summary(type) : "{records: 0}");
  }
  if (status == PBW_OK) {
    pbw_results_set_inputs(job->results, &(pbw_inputs){next_message, job});
    status = pbw_results_start(job->results, first, &job->error);
  }
  pbw_message_release(first);
  return status == PBW_OK ? take_result(job, has_records) : report(job);
}

static cli_exit run(cli* self) {
  int as_json = 0;
  if (!cli_choice(self, "to", (const char*[]){"text", "json", NULL}, &as_json)) return CLI_FAILURE;
  const pbw_sink* sink = cli_output(self);
  if (!sink) return CLI_FAILURE;
  cli_exit outcome = CLI_SUCCESS;
  for (size_t i = 0; i < self->operands.count || i == 0; i++) {
    summary job = {.self = self, .as_json = as_json, .position.file_count = 1};
    job.sink = &(pbw_sink){hold_back, &job.text};
    cli_progress_start(&job.progress);
    job.stream = cli_open(self, self->operands.count ? self->operands.items[i] : "-");
    if (job.stream && summarise(&job) == CLI_SUCCESS) {
      cli_progress_hide(&job.progress);
      if (i && !as_json) cli_print(sink, "\n");
      sink->write(sink->context, job.text.data, job.text.size);
    } else {
      outcome = CLI_FAILURE;
    }
    pbw_buffer_free(&job.text);
    pbw_results_free(job.results);
    pbw_stream_close(job.stream);
  }
  return outcome;
}

const cli_command cli_command_summary = {
    .name = "summary",
    .operands = "[FILE...]",
    .summary = "Say on one screen what a file is",
    .description =
        "For a model: its producer, inputs, outputs, operators and largest tensors. For\n"
        "records: how many there are and what they hold. Hints define each type's summary\n"
        "as a query; any other type gets one that lists its fields.\n"
        "\n"
        "  pbwalk summary model.onnx\n"
        "  pbwalk summary saved_model/ train.tfrecord.gz",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS | CLI_OUTPUT_OPTION,
    .options = (const cli_option[]){{"full", 0, NULL, "List every row, and shorten no text"},
                                    {"to", 0, "FORMAT", "text (the default) or json"},
                                    {0}},
    .run = run,
};
