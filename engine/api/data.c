// Reports as values. Each is written as JSON and read back, so that the two cannot differ.
#include "pbwalk/data.h"

#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/base/options.h"
#include "engine/base/out.h"
#include "engine/format/json/lexer.h"

// A third of the size of a pbw_value.
typedef struct entry {
  pbw_kind kind;
  size_t size;
  union {
    uint64_t bits;  // Of a bool or an integer.
    double real;
    const char* data;
  };
} entry;

struct pbw_data {
  pbw_budget budget;
  pbw_out json;  // Most strings point into it, and the others into the arena.
  pbw_sink sink;
  pbw_arena arena;
  entry* entries;
  size_t count;
  size_t capacity;
  size_t next;
  pbw_value latest;
};

// ---- From JSON. Its writers have bounded the depth. ----

static pbw_status append(pbw_data* self, entry added, pbw_error** error) {
  if (!pbw_budget_reserve(&self->budget, &self->entries, &self->capacity, self->count + 1,
                          sizeof added)) {
    return pbw_fail_budget(error, &self->budget);
  }
  self->entries[self->count++] = added;
  return PBW_OK;
}

static entry number_entry(pbw_bytes text) {
  const char* end = text.data + text.size;
  bool is_negative = *text.data == '-';
  const char* at = text.data + is_negative;
  while (at < end && *at >= '0' && *at <= '9') at++;
  uint64_t magnitude;
  if (at == end && pbw_json_integer(text, &magnitude) == PBW_OK) {
    if (!is_negative)
      return (entry){magnitude > INT64_MAX ? PBW_KIND_UINT : PBW_KIND_INT, .bits = magnitude};
    if (magnitude && magnitude - 1 <= INT64_MAX) return (entry){PBW_KIND_INT, .bits = -magnitude};
  }
  entry real = {.kind = PBW_KIND_DOUBLE};
  pbw_parse_double(text.data, end, &real.real);
  return real;
}

static pbw_status append_string(pbw_data* self, pbw_bytes text, pbw_error** error) {
  return append(self, (entry){PBW_KIND_STRING, text.size, .data = text.data}, error);
}

static pbw_status read_value(pbw_data* self, pbw_json_lexer* lexer);

static pbw_status read_container(pbw_data* self, pbw_json_lexer* lexer) {
  bool is_list = *lexer->at++ == '[';
  size_t head = self->count;
  PBW_TRY(append(self, (entry){.kind = is_list ? PBW_KIND_LIST : PBW_KIND_MAP}, lexer->error));
  for (;; self->entries[head].size++) {
    pbw_status status = pbw_json_next(lexer, is_list ? ']' : '}', !self->entries[head].size);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (!is_list) {
      pbw_bytes key;
      PBW_TRY(pbw_json_read_key(lexer, &key));
      PBW_TRY(append_string(self, key, lexer->error));
    }
    PBW_TRY(read_value(self, lexer));
  }
}

static pbw_status read_value(pbw_data* self, pbw_json_lexer* lexer) {
  int first = pbw_json_peek(lexer);
  pbw_bytes text;
  if (first == '[' || first == '{') return read_container(self, lexer);
  if (first == '"') {
    PBW_TRY(pbw_json_read_string(lexer, &text));
    return append_string(self, text, lexer->error);
  }
  if (pbw_json_take_word(lexer, "null")) return append(self, (entry){0}, lexer->error);
  if (pbw_json_take_word(lexer, "true") || pbw_json_take_word(lexer, "false"))
    return append(self, (entry){PBW_KIND_BOOL, .bits = first == 't'}, lexer->error);
  PBW_TRY(pbw_json_read_number(lexer, &text));
  return append(self, number_entry(text), lexer->error);
}

typedef enum shape { kOneValue, kValuesInARow } shape;

static pbw_status read_json(pbw_data* self, shape written, pbw_error** error) {
  pbw_text text = {"<report>", self->json.begin, pbw_out_bytes(&self->json).size, 0};
  pbw_json_lexer lexer;
  PBW_TRY(pbw_json_lexer_init(&lexer, &text, &self->arena, error));
  if (written == kOneValue) return read_value(self, &lexer);
  PBW_TRY(append(self, (entry){.kind = PBW_KIND_LIST}, error));
  for (; pbw_json_peek(&lexer) != PBW_JSON_END; self->entries->size++)
    PBW_TRY(read_value(self, &lexer));
  return PBW_OK;
}

// ---- Its life ----

static pbw_status begin(const pbw_limits* given, pbw_data** data, pbw_error** error) {
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(given, &limits, error));
  pbw_data* self = *data = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  pbw_budget_init(&self->budget, limits.max_memory);
  pbw_out_init_memory(&self->json, &self->budget);
  pbw_arena_init(&self->arena, &self->budget);
  self->sink = (pbw_sink){pbw_out_sink_write, &self->json};
  return PBW_OK;
}

// `own` receives the options, made to write to the data.
static pbw_status begin_job(const pbw_run_options* options, pbw_run_options* own, pbw_data** data,
                            pbw_error** error) {
  *data = NULL;
  pbw_stream_options reading;
  PBW_TRY(PBW_COPY_OPTIONS(own, options, error));
  PBW_TRY(PBW_COPY_OPTIONS(&reading, own->reading, error));
  PBW_TRY(begin(reading.limits, data, error));
  own->struct_size = sizeof *own;
  own->output = NULL;
  own->sink = (*data)->sink;
  own->to_terminal = own->colour = false;
  own->failures = (pbw_warnings){0};
  return PBW_OK;
}

static pbw_status finish(pbw_data** data, pbw_status status, shape written, pbw_error** error) {
  pbw_data* self = *data;
  if (self && self->json.failure) {
    pbw_error_clear(error);  // The writer knows only that its sink failed.
    status = pbw_out_finish(&self->json, error);
  }
  if (self && status == PBW_OK) status = read_json(self, written, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_data_free(self);
  *data = NULL;
  return status;
}

const pbw_value* pbw_data_read(pbw_data* self) {
  if (self->next == self->count) return NULL;
  const entry* next = &self->entries[self->next++];
  pbw_value* value = &self->latest;
  *value = (pbw_value){.kind = next->kind, .size = next->size};
  if (next->kind == PBW_KIND_BOOL || next->kind == PBW_KIND_INT)
    value->integer = (int64_t)next->bits;
  if (next->kind == PBW_KIND_UINT) value->unsigned_integer = next->bits;
  if (next->kind == PBW_KIND_DOUBLE) value->real = next->real;
  if (next->kind == PBW_KIND_STRING) value->data = next->data;
  return value;
}

void pbw_data_free(pbw_data* self) {
  if (!self) return;
  pbw_budget_free(&self->budget, self->entries, self->capacity * sizeof *self->entries);
  pbw_arena_free(&self->arena);
  pbw_out_free(&self->json);
  free(self);
}

// ---- The reports ----

pbw_status pbw_data_summary(const pbw_run_options* options, const pbw_summary_job* given,
                            pbw_data** data, pbw_error** error) {
  pbw_run_options own;
  pbw_summary_job job;
  PBW_TRY(begin_job(options, &own, data, error));
  pbw_status status = PBW_COPY_OPTIONS(&job, given, error);
  job.struct_size = sizeof job;
  job.json = true;
  if (status == PBW_OK) status = pbw_run_summary(&own, &job, NULL, error);
  return finish(data, status, kValuesInARow, error);
}

pbw_status pbw_data_check(const pbw_run_options* options, const pbw_check_job* given,
                          pbw_data** data, pbw_error** error) {
  pbw_run_options own;
  pbw_check_job job;
  PBW_TRY(begin_job(options, &own, data, error));
  pbw_status status = PBW_COPY_OPTIONS(&job, given, error);
  job.struct_size = sizeof job;
  job.json = true;
  if (status == PBW_OK) status = pbw_run_check(&own, &job, NULL, error);
  return finish(data, status, kValuesInARow, error);
}

pbw_status pbw_data_diff(const pbw_run_options* options, const pbw_diff_options* given,
                         pbw_data** data, pbw_error** error) {
  pbw_run_options own;
  pbw_diff_options job;
  PBW_TRY(begin_job(options, &own, data, error));
  pbw_status status = PBW_COPY_OPTIONS(&job, given, error);
  job.struct_size = sizeof job;
  job.json = true;
  if (status == PBW_OK) status = pbw_run_diff(&own, &job, false, NULL, error);
  return finish(data, status, kOneValue, error);
}

pbw_status pbw_data_size(const pbw_run_options* options, const pbw_measure_options* job,
                         uint32_t depth, pbw_data** data, pbw_error** error) {
  pbw_run_options own;
  PBW_TRY(begin_job(options, &own, data, error));
  pbw_sizes* sizes;
  pbw_sizes_write_options writing = {sizeof writing, PBW_SIZES_JSON, .depth = depth};
  pbw_status status = pbw_run_size(&own, job, &sizes, error);
  if (status == PBW_OK) status = pbw_sizes_write(sizes, &writing, &own.sink, error);
  pbw_sizes_free(sizes);
  return finish(data, status, kOneValue, error);
}

pbw_status pbw_data_changes(const pbw_schema_changes* changes, pbw_data** data, pbw_error** error) {
  *data = NULL;
  PBW_TRY(begin(NULL, data, error));
  pbw_status status = pbw_schema_changes_write(changes, true, &(*data)->sink, error);
  return finish(data, status, kOneValue, error);
}

pbw_status pbw_data_describe(const pbw_outline* outline, const char* name, pbw_data** data,
                             pbw_error** error) {
  *data = NULL;
  PBW_TRY(begin(NULL, data, error));
  pbw_outline* holder = NULL;
  const pbw_symbol* symbol = pbw_outline_first_file(outline);
  pbw_status status =
      name ? pbw_outline_reach(outline, name, strlen(name), &holder, &symbol, error) : PBW_OK;
  for (; status == PBW_OK && symbol; symbol = name ? NULL : symbol->next)
    status = pbw_symbol_write_json(symbol, &(*data)->sink, error);
  pbw_outline_release(holder);
  return finish(data, status, name ? kOneValue : kValuesInARow, error);
}
