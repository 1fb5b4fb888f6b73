// Opening a table, and handing it to Arrow's readers.
#include "engine/run/table.h"

#include <stdlib.h>

#include "engine/table/arrow_schema.h"

// ---- The query ----

static pbw_status compile(pbw_arrow* self, pbw_bytes text, pbw_error** error) {
  pbw_query_release(self->query);
  PBW_TRY(pbw_query_compile(self->type, text.data, text.size, self->options.query_options,
                            &self->query, error));
  self->shape = self->query->program.result_shape;
  return PBW_OK;
}

// Messages whose hint has a query for their rows go through it, also when they are results.
static pbw_status make_rows(pbw_arrow* self, pbw_error** error) {
  pbw_bytes given = self->options.query;
  self->shape = (pbw_shape){PBW_SHAPE_MESSAGE, 0, self->type};
  if (given.data) PBW_TRY(compile(self, given, error));
  const pbw_type* type =
      self->shape.kind == PBW_SHAPE_MESSAGE && !self->shape.arrays ? self->shape.of : NULL;
  const pbw_flat* flat = type && type->hints && self->settings.use_hints ? type->hints->flat : NULL;
  if (!flat || !flat->rows.size) return PBW_OK;
  self->settings.usual_types = flat->types;
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  if (given.data) pbw_out_format(&text, "%.*s\n| ", (int)given.size, given.data);
  pbw_out_write(&text, flat->rows.data, flat->rows.size);
  pbw_status status = text.failure ? PBW_OK : compile(self, pbw_out_bytes(&text), error);
  return pbw_out_close(&text, status, error);
}

// ---- The inputs ----

static bool can_be_read_again(const pbw_arrow* self) {
  const pbw_run_options* inputs = &self->inputs;
  for (size_t i = 0; !self->options.messages && i < inputs->path_count; i++) {
    const pbw_run_input* given = inputs->inputs ? &inputs->inputs[i] : NULL;
    pbw_file_info info;
    if (given && (given->message || given->source.read)) {
      if (given->message || !self->options.rewind) return false;
    } else if (pbw_is_standard_input(inputs->paths[i]) ||
               (pbw_path_info(inputs->paths[i], &info) == 0 && !info.is_regular &&
                !info.is_folder)) {
      return false;
    }
  }
  return !inputs->stream;
}

static pbw_status take_inputs(pbw_arrow* self, const pbw_run_options* given, pbw_error** error) {
  static const char* const kArrayName[] = {"<array>"};
  pbw_run_options* inputs = &self->inputs;
  pbw_stream_options* reading = &self->reading;
  if (self->options.messages)
    PBW_TRY(pbw_serialized_take(&self->messages, self->options.messages, error));
  PBW_TRY(PBW_COPY_OPTIONS(inputs, given, error));
  PBW_TRY(PBW_COPY_OPTIONS(reading, inputs->reading, error));
  inputs->struct_size = sizeof *inputs;
  inputs->reading = reading;
  inputs->failures = (pbw_warnings){0};
  reading->struct_size = sizeof *reading;
  if (!reading->catalog) reading->catalog = &self->catalog;
  if (self->options.messages) {
    if (inputs->path_count || inputs->stream || reading->framing || reading->compression)
      return pbw_fail(error, PBW_ERROR_ARGUMENT,
                      "an array of messages has no path, framing or compression");
    inputs->paths = kArrayName;
    inputs->path_count = 1;
    reading->framing = PBW_SERIALIZED_FRAMING;
    reading->compression = PBW_COMPRESSION_NONE;
    reading->no_checksums = true;
    if (!reading->format) reading->format = PBW_FORMAT_BINARY;
  }
  self->is_repeatable = can_be_read_again(self);
  return PBW_OK;
}

static pbw_status find_type(pbw_arrow* self, pbw_run* run) {
  const pbw_type* type = run->reading.type;
  if (self->query && self->query->program.null_input && !self->query->program.reads_inputs) {
    // Any type tells the query which schema `decode` and `find` mean.
    if (!type && run->reading.schema) type = pbw_schema_type(run->reading.schema, 0);
  } else {
    const pbw_stream* sample;
    PBW_TRY(pbw_run_sample(run, &sample));
    if (!(type = pbw_stream_type(sample)))
      return pbw_fail(run->error, PBW_ERROR_ARGUMENT,
                      "a stream opened with no type gives only bytes");
    self->has_records = pbw_stream_framing(sample) != PBW_FRAMING_SINGLE &&
                        pbw_stream_format(sample) == PBW_FORMAT_BINARY;
  }
  if (type) pbw_schema_retain((self->type = type)->schema);
  // A second inference would take as long, and make another type.
  if (self->reading.no_schema) self->reading.type = type;
  self->reading.no_schema = false;
  return PBW_OK;
}

// ---- Opening ----

static pbw_status take_settings(pbw_arrow* self, bool is_for_text, pbw_error** error) {
  const pbw_arrow_options* options = &self->options;
  pbw_query_options compiling;
  PBW_TRY(PBW_COPY_OPTIONS(&compiling, options->query_options, error));
  if (options->time_unit > PBW_TIME_SECONDS)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "no such unit of time");
  self->settings = (pbw_table_settings){
      .names = options->columns,
      .schema = options->schema,
      .time_unit = options->time_unit,
      .recursion = options->recursion ? options->recursion : PBW_USUAL_RECURSION,
      .is_for_text = is_for_text,
      .use_hints = !compiling.no_hints && !self->reading.no_hints};
  // Without a type first, so that a fault in the expression is told before any file is opened.
  if (options->query.data) PBW_TRY(compile(self, options->query, error));
  return PBW_OK;
}

static pbw_status find_columns(pbw_arrow* self, pbw_error** error) {
  // A query that logs, or that draws on all its inputs at once, is not run just to be looked at.
  bool holds = !self->is_repeatable || pbw_query_needs_order(self->query);
  PBW_TRY(pbw_table_reader_new(self, !holds, &self->first_reader, error));
  pbw_table_reader* reader = self->first_reader;
  PBW_TRY(find_type(self, &reader->run));
  PBW_TRY(make_rows(self, error));
  self->settings.max_depth = reader->run.limits.max_depth;
  PBW_TRY(pbw_columns_init(&self->columns, &self->settings, self->shape, error));
  PBW_TRY(pbw_table_survey(self, reader, holds, error));
  if (holds) return PBW_OK;
  pbw_table_reader_free(reader);
  self->first_reader = NULL;
  return PBW_OK;
}

pbw_status pbw_table_open(const pbw_run_options* inputs, const pbw_arrow_options* options,
                          bool is_for_text, pbw_arrow** table, pbw_error** error) {
  *table = NULL;
  pbw_arrow_options own;
  pbw_status status = PBW_COPY_OPTIONS(&own, options, error);
  pbw_arrow* self = status == PBW_OK ? calloc(1, sizeof *self) : NULL;
  if (!self) {
    if (own.messages) own.messages->release(own.messages);
    if (own.release) own.release(own.context);
    return status == PBW_OK ? pbw_fail_memory(error) : status;
  }
  self->references = 1;
  self->options = own;
  pbw_catalog_init(&self->catalog);
  status = take_inputs(self, inputs, error);
  if (status == PBW_OK) status = take_settings(self, is_for_text, error);
  if (status == PBW_OK) status = find_columns(self, error);
  if (status == PBW_OK) *table = self;
  if (status != PBW_OK) pbw_arrow_release(self);
  return status;
}

pbw_status pbw_arrow_open(const pbw_run_options* inputs, const pbw_arrow_options* options,
                          pbw_arrow** table, pbw_error** error) {
  return pbw_table_open(inputs, options, false, table, error);
}

void pbw_arrow_release(pbw_arrow* self) {
  if (!self || __atomic_sub_fetch(&self->references, 1, __ATOMIC_ACQ_REL) != 0) return;
  pbw_table_reader_free(self->first_reader);
  pbw_columns_free(&self->columns);
  pbw_query_release(self->query);
  if (self->type) pbw_schema_release((pbw_schema*)self->type->schema);
  pbw_catalog_clear(&self->catalog);
  pbw_serialized_free(&self->messages);
  if (self->options.release) self->options.release(self->options.context);
  free(self);
}

pbw_status pbw_arrow_schema(const pbw_arrow* self, struct ArrowSchema* schema, pbw_error** error) {
  return pbw_column_to_arrow(&self->columns.root, schema) ? PBW_OK : pbw_fail_memory(error);
}

// ---- Arrow's stream ----

typedef struct exported {
  pbw_arrow* table;
  pbw_table_reader* reader;  // Made late, since some readers take a stream only for its schema.
  pbw_error* failure;
} exported;

static int errno_of(const pbw_error* failure) {
  pbw_status status = pbw_error_status(failure);
  return status == PBW_ERROR_MEMORY      ? ENOMEM
         : status == PBW_ERROR_IO        ? EIO
         : status == PBW_ERROR_CANCELLED ? ECANCELED
                                         : EINVAL;
}

static int keep_failure(exported* self, pbw_error* failure) {
  const pbw_speller* speller = &self->table->options.speller;
  if (failure) {
    pbw_error_free(self->failure);
    self->failure = pbw_error_spell(failure, speller->spell ? speller : NULL);
    pbw_error_free(failure);
  }
  return failure ? errno_of(self->failure) : 0;
}

static int get_schema(struct ArrowArrayStream* stream, struct ArrowSchema* schema) {
  exported* self = stream->private_data;
  pbw_error* failure = NULL;
  return pbw_arrow_schema(self->table, schema, &failure) == PBW_OK ? 0
                                                                   : keep_failure(self, failure);
}

static int get_next(struct ArrowArrayStream* stream, struct ArrowArray* batch) {
  exported* self = stream->private_data;
  batch->release = NULL;
  if (self->failure) return errno_of(self->failure);
  pbw_error* failure = NULL;
  pbw_status status = self->reader ? PBW_OK : pbw_table_read(self->table, &self->reader, &failure);
  if (status == PBW_OK) status = pbw_table_reader_next(self->reader, batch, &failure);
  return status > PBW_END ? keep_failure(self, failure) : 0;
}

static const char* get_last_error(struct ArrowArrayStream* stream) {
  const exported* self = stream->private_data;
  return self->failure ? pbw_error_text(self->failure) : NULL;
}

static void release_stream(struct ArrowArrayStream* stream) {
  exported* self = stream->private_data;
  pbw_table_reader_free(self->reader);
  pbw_error_free(self->failure);
  pbw_arrow_release(self->table);
  free(self);
  stream->release = NULL;
}

pbw_status pbw_arrow_stream(pbw_arrow* table, struct ArrowArrayStream* stream, pbw_error** error) {
  exported* self = calloc(1, sizeof *self);
  *stream = (struct ArrowArrayStream){0};
  if (!self) return pbw_fail_memory(error);
  __atomic_fetch_add(&table->references, 1, __ATOMIC_RELAXED);
  self->table = table;
  *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
  return PBW_OK;
}
