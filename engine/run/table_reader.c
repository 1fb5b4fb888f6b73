// One pass over a table's rows, a batch at a time.
#include <stdlib.h>

#include "engine/os/thread.h"
#include "engine/run/table.h"

// As the output of a task.
typedef struct parcel {
  struct ArrowArray array;
  pbw_table_losses losses;
  bool is_last_false;
} parcel;

typedef struct filling {
  const pbw_rows* rows;
  pbw_filler* filler;
} filling;

static pbw_status add_row(void* context, pbw_runtime* runtime, const pbw_item* row, bool* is_full) {
  pbw_filler* filler = ((filling*)context)->filler;
  filler->readable = ((filling*)context)->rows->readable;
  pbw_status status = pbw_filler_add(filler, runtime, row);
  *is_full = pbw_filler_is_full(filler);
  return status;
}

// The parcel has the rows before any failure, and no array if there are none.
static pbw_status fill(pbw_rows* rows, pbw_filler* filler, parcel* made, pbw_error** error) {
  *made = (parcel){0};
  pbw_status status =
      pbw_rows_give(rows, &(pbw_row_taker){add_row, &(filling){rows, filler}}, error);
  if (!filler->row_count) return status;
  made->is_last_false = rows->is_last_false;
  pbw_status taken =
      pbw_filler_take(filler, &made->array, &made->losses, status > PBW_END ? NULL : error);
  return status > PBW_END || taken == PBW_OK ? status : taken;
}

static void free_parcels(pbw_bytes parcels) {
  for (size_t at = 0; at < parcels.size; at += sizeof(parcel)) {
    parcel each;
    memcpy(&each, parcels.data + at, sizeof each);
    each.array.release(&each.array);
  }
}

static int keep_parcels(void* ready, const char* data, size_t size) {
  int failure = pbw_buffer_write(ready, data, size);
  if (failure) free_parcels((pbw_bytes){data, size});
  return failure;
}

// ---- On several threads ----

typedef struct worker {
  pbw_rows rows;
  pbw_filler filler;
} worker;

static void stop(void* context) {
  worker* self = context;
  pbw_filler_free(&self->filler);
  pbw_rows_free(&self->rows);
  free(self);
}

static pbw_status start(void* context, const pbw_type* type, void** made, pbw_error** error) {
  (void)type;
  pbw_table_reader* reader = context;
  const pbw_arrow* table = reader->table;
  worker* self = *made = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  pbw_status status = pbw_rows_init(&self->rows, &reader->run, table->type, table->query, error);
  if (status == PBW_OK && !pbw_filler_init(&self->filler, &table->columns))
    status = pbw_fail_memory(error);
  if (status != PBW_OK) stop(self);
  return status;
}

static pbw_status work(pbw_task* task, pbw_error** error) {
  worker* self = task->worker;
  const pbw_sink* sink = &task->out->sink;
  pbw_rows_read_part(&self->rows, task->part);
  if (self->rows.results) pbw_task_attend(task, self->rows.results);
  for (;;) {
    parcel made;
    pbw_status status = fill(&self->rows, &self->filler, &made, error);
    if (made.array.release && sink->write(sink->context, (char*)&made, sizeof made) != 0) {
      made.array.release(&made.array);
      if (status <= PBW_END) status = pbw_fail_memory(error);
    }
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    // The schedule sees only the parcel's own size, and would let any number pile up.
    if (pbw_task_wait_for_delivery(task)) continue;
    if (self->rows.results) pbw_machine_stop(&self->rows.results->machine);
    return PBW_END;
  }
}

static pbw_status start_threads(pbw_table_reader* self) {
  self->job = (pbw_job){.context = self,
                        .is_pulled = true,
                        .keeps_parts = true,
                        .part_size = PBW_TABLE_PART_SIZE,
                        .start = start,
                        .stop = stop,
                        .work = work,
                        .take_output = {keep_parcels, &self->ready},
                        .free_output = free_parcels};
  return pbw_schedule_new(&self->run, &self->job, &self->schedule);
}

// ---- Its life ----

pbw_status pbw_table_reader_new(pbw_arrow* table, bool is_quiet, pbw_table_reader** reader,
                                pbw_error** error) {
  pbw_table_reader* self = *reader = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  self->table = table;
  self->process = pbw_process_id();
  self->sequence.run = &self->run;
  pbw_run_options inputs = table->inputs;
  if (is_quiet) inputs.warnings = (pbw_warnings){0};
  if (table->options.messages) {
    self->cursor.messages = &table->messages;
    self->input.source = (pbw_source){pbw_serialized_read, &self->cursor};
    inputs.inputs = &self->input;
  }
  int failure = 0;
  if (table->options.rewind) {
    self->rewind_count = __atomic_add_fetch(&table->rewind_count, 1, __ATOMIC_RELAXED);
    if (self->rewind_count > 1) failure = table->options.rewind(table->options.context);
  }
  PBW_TRY(pbw_run_begin(&self->run, &inputs, error));
  return failure ? pbw_fail_read(error, failure, NULL) : PBW_OK;
}

pbw_status pbw_table_reader_start_rows(pbw_table_reader* self, pbw_error** error) {
  const pbw_arrow* table = self->table;
  PBW_TRY(pbw_rows_init(&self->rows, &self->run, table->type, table->query, error));
  pbw_rows_read_sequence(&self->rows, &self->sequence, table->has_records);
  return PBW_OK;
}

pbw_status pbw_table_read(pbw_arrow* table, pbw_table_reader** reader, pbw_error** error) {
  if ((*reader = __atomic_exchange_n(&table->first_reader, NULL, __ATOMIC_ACQ_REL)) != NULL)
    return PBW_OK;
  if (!table->is_repeatable)
    return pbw_fail(error, PBW_ERROR_STALE,
                    "the table's input is a stream, and has been read already");
  pbw_status status = pbw_table_reader_new(table, false, reader, error);
  bool reads_inputs =
      !table->query || !table->query->program.null_input || table->query->program.reads_inputs;
  if (status == PBW_OK && reads_inputs)
    status = pbw_run_sample(&(*reader)->run, &(const pbw_stream*){NULL});
  if (status == PBW_OK) return PBW_OK;
  pbw_table_reader_free(*reader);
  *reader = NULL;
  return status;
}

static bool is_forked(const pbw_table_reader* self) {
  return self->run.options.threads > 1 && (self->has_begun || self->rows.sequence) &&
         self->process != pbw_process_id();
}

void pbw_table_reader_free(pbw_table_reader* self) {
  // In the child of a fork, its locks may be held by threads that are gone.
  if (!self || is_forked(self)) return;
  pbw_schedule_free(self->schedule);
  if (self->ready.size)
    free_parcels(
        (pbw_bytes){self->ready.data + self->next_ready, self->ready.size - self->next_ready});
  pbw_buffer_free(&self->ready);
  free(self->has_value);
  pbw_filler_free(&self->filler);
  pbw_rows_free(&self->rows);
  pbw_sequence_close(&self->sequence);
  pbw_buffer_free(&self->cursor.record);
  self->run.error = NULL;
  pbw_status status = self->is_over && !self->failure ? PBW_OK : PBW_END;
  if (pbw_run_end(&self->run, status, NULL) != PBW_OK) pbw_error_free(self->failure);
  free(self);
}

// ---- Batches ----

pbw_status pbw_note_row(pbw_status status, uint64_t rows_before, pbw_error** error) {
  if (status == PBW_ERROR_TYPE || status == PBW_ERROR_RANGE)
    pbw_note(error, NULL, 0, "this is row %" PRIu64 " of the table", rows_before + 1);
  return status;
}

static pbw_status begin(pbw_table_reader* self, pbw_error** error) {
  const pbw_arrow* table = self->table;
  pbw_run* run = &self->run;
  self->has_begun = true;
  if (!(self->has_value = calloc(table->columns.root.children.count + 1, sizeof(bool))))
    return pbw_fail_memory(error);
  bool is_one_message = run->input_count == 1 && !run->options.stream && !run->sample_has_records;
  if (!self->rows.sequence) {
    self->process = pbw_process_id();
    if (run->options.threads > 1 && !pbw_query_needs_order(table->query) && !is_one_message)
      return start_threads(self);
    PBW_TRY(pbw_table_reader_start_rows(self, error));
  }
  return pbw_filler_init(&self->filler, &table->columns) ? PBW_OK : pbw_fail_memory(error);
}

static pbw_status advance(pbw_table_reader* self, pbw_error** error) {
  if (!self->has_begun) PBW_TRY(begin(self, error));
  if (self->rewind_count != __atomic_load_n(&self->table->rewind_count, __ATOMIC_RELAXED))
    return pbw_fail(error, PBW_ERROR_STALE,
                    "a later stream of this table has taken over its input");
  if (self->schedule) return pbw_schedule_step(self->schedule);
  PBW_TRY(pbw_run_advance(&self->run, NULL, error));
  parcel made;
  pbw_status status = fill(&self->rows, &self->filler, &made, error);
  bool is_lost = made.array.release && keep_parcels(&self->ready, (char*)&made, sizeof made) != 0;
  return is_lost && status <= PBW_END ? pbw_fail_memory(error) : status;
}

// A name with a type needs no survey, so nothing else would tell that it is misspelt.
static pbw_status warn_of_empty_columns(pbw_table_reader* self) {
  const pbw_column* root = &self->table->columns.root;
  if (!self->row_count || self->table->reading.has_byte_range) return PBW_OK;
  for (size_t i = 0; i < root->children.count; i++) {
    const pbw_column* column = root->children.items[i];
    if (column->is_guess && !column->was_met && !self->has_value[i])
      PBW_TRY(pbw_run_warn(&self->run, NULL, "no row has a value for \"%.*s\"",
                           PBW_QUOTE(column->name)));
  }
  return PBW_OK;
}

static pbw_status conclude(pbw_table_reader* self) {
  if (self->is_concluded) return PBW_OK;
  self->is_concluded = true;
  if (self->schedule || pbw_sequence_has_ended(&self->sequence))
    PBW_TRY(pbw_run_warn_of_keys(&self->run, &self->failure));
  PBW_TRY(warn_of_empty_columns(self));
  uint64_t count = self->losses.unknown_count;
  if (count) {
    PBW_TRY(pbw_run_warn(&self->run, NULL,
                         "%" PRIu64 " unknown field%s left out, as no column is for %s", count,
                         count == 1 ? " was" : "s were", count == 1 ? "it" : "them"));
  }
  if (!(count = self->losses.rounded_count)) return PBW_OK;
  return pbw_run_warn(&self->run, NULL, "%" PRIu64 " time%s cut to the unit of the column", count,
                      count == 1 ? " was" : "s were");
}

pbw_status pbw_table_reader_next(pbw_table_reader* self, struct ArrowArray* batch,
                                 pbw_error** error) {
  if (is_forked(self))
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "the threads that read ahead are another process's");
  self->run.error = &self->failure;
  if (self->next_ready == self->ready.size) self->next_ready = self->ready.size = 0;
  while (!self->ready.size && !self->is_over && !self->failure)
    self->is_over = advance(self, &self->failure) == PBW_END;
  if (self->ready.size) {
    parcel next;
    memcpy(&next, self->ready.data + self->next_ready, sizeof next);
    self->next_ready += sizeof next;
    *batch = next.array;
    self->row_count += (uint64_t)batch->length;
    self->is_last_true = !next.is_last_false;
    for (int64_t i = 0; i < batch->n_children; i++)
      self->has_value[i] |= batch->children[i]->null_count < batch->length;
    self->losses.unknown_count += next.losses.unknown_count;
    self->losses.rounded_count += next.losses.rounded_count;
    return PBW_OK;
  }
  if (!self->failure && conclude(self) == PBW_OK) return PBW_END;
  pbw_status status = pbw_error_status(self->failure);
  pbw_error_append(error, pbw_error_spell(self->failure, NULL));
  return pbw_note_row(status, self->row_count, error);
}
