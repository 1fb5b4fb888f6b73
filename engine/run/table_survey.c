// Looking at a table's rows before they are read, for the columns that the schema does not give.
#include <stdlib.h>

#include "engine/run/table.h"
#include "engine/table/survey.h"

typedef struct surveyor {
  pbw_columns* columns;
  pbw_rows* holder;  // Or NULL.
  uint64_t row_count;
  size_t batch_rows, batch_bytes;
} surveyor;

static pbw_status look_at(void* context, pbw_runtime* runtime, const pbw_item* row, bool* is_full) {
  surveyor* self = context;
  PBW_TRY(pbw_survey_row(self->columns, runtime, row));
  if (self->holder) PBW_TRY(pbw_rows_hold(self->holder, runtime, row));
  self->row_count++;
  self->batch_bytes += row->view.kind == PBW_KIND_MESSAGE ? row->view.size : 0;
  *is_full = ++self->batch_rows == PBW_BATCH_ROWS || self->batch_bytes >= PBW_BATCH_BYTES ||
             (self->holder && self->holder->runtime.budget.used >= 4 * PBW_BATCH_BYTES);
  return PBW_OK;
}

static pbw_status look_at_batch(surveyor* self, pbw_rows* rows, pbw_error** error) {
  self->batch_rows = self->batch_bytes = 0;
  return pbw_rows_give(rows, &(pbw_row_taker){look_at, self}, error);
}

static pbw_status look_at_part(surveyor* self, pbw_rows* rows, pbw_stream* part,
                               pbw_error** error) {
  pbw_rows_read_part(rows, part);
  pbw_status status;
  while ((status = look_at_batch(self, rows, error)) == PBW_OK) continue;
  return status == PBW_END ? PBW_OK : status;
}

// ---- On several threads ----
//
// Each has columns of its own. A part that changes them is read again for the table's, in its turn.
// So those learn all that any thread has met, and a misfit is found at its row.

typedef struct worker {
  pbw_columns columns;
  pbw_rows rows;
} worker;

typedef struct shared {
  const pbw_arrow* table;
  pbw_run* run;
  surveyor* all;
  pbw_rows rows;
} shared;

typedef struct outcome {
  uint64_t row_count;
  bool has_news;
} outcome;

static void stop(void* context) {
  worker* self = context;
  pbw_rows_free(&self->rows);
  pbw_columns_free(&self->columns);
  free(self);
}

static pbw_status start(void* context, const pbw_type* type, void** made, pbw_error** error) {
  (void)type;
  const pbw_arrow* table = ((shared*)context)->table;
  worker* self = *made = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  pbw_status status =
      pbw_rows_init(&self->rows, ((shared*)context)->run, table->type, table->query, error);
  if (status == PBW_OK)
    status = pbw_columns_init(&self->columns, &table->settings, table->shape, error);
  if (status != PBW_OK) stop(self);
  return status;
}

static pbw_status work(pbw_task* task, pbw_error** error) {
  (void)error;
  worker* self = task->worker;
  outcome* result = task->result;
  pbw_stream* part = task->part;
  // Only a part that was split off can be read twice.
  if ((result->has_news = part == task->stream)) return PBW_OK;
  if (self->rows.results) pbw_task_attend(task, self->rows.results);
  part->warnings = part->warnings_once = (pbw_warnings){0};
  pbw_frames at_start = part->frames;
  surveyor own = {.columns = &self->columns};
  uint64_t revision = self->columns.revision;
  result->has_news =
      look_at_part(&own, &self->rows, part, NULL) != PBW_OK || self->columns.revision != revision;
  result->row_count = own.row_count;
  part->frames = at_start;
  return PBW_OK;
}

static pbw_status collect(pbw_task* task, pbw_error** error) {
  shared* self = task->context;
  const outcome* result = task->result;
  if (result->has_news) return look_at_part(self->all, &self->rows, task->part, error);
  self->all->row_count += result->row_count;
  return PBW_OK;
}

static pbw_status look_at_all(pbw_arrow* table, surveyor* all, pbw_error** error) {
  shared self = {.table = table, .all = all};
  pbw_table_reader* reader = NULL;
  all->row_count = 0;
  pbw_status status = pbw_table_reader_new(table, true, &reader, error);
  if (status == PBW_OK)
    status = pbw_rows_init(&self.rows, self.run = &reader->run, table->type, table->query, error);
  if (status == PBW_OK) status = pbw_run_sample(&reader->run, &(const pbw_stream*){NULL});
  if (status == PBW_OK) {
    status = pbw_run_job(&reader->run, &(pbw_job){.context = &self,
                                                  .result_size = sizeof(outcome),
                                                  .keeps_parts = true,
                                                  .part_size = PBW_TABLE_PART_SIZE,
                                                  .start = start,
                                                  .stop = stop,
                                                  .work = work,
                                                  .collect = collect});
  }
  pbw_rows_free(&self.rows);
  pbw_table_reader_free(reader);
  return status == PBW_OK ? PBW_END : status;
}

// ---- The whole ----

pbw_status pbw_table_survey(pbw_arrow* table, pbw_table_reader* reader, bool holds,
                            pbw_error** error) {
  pbw_columns* columns = &table->columns;
  surveyor self = {.columns = columns, .holder = holds ? &reader->rows : NULL};
  pbw_status status = PBW_OK;
  bool goes_on = pbw_columns_need_survey(columns);
  if (goes_on) PBW_TRY(pbw_table_reader_start_rows(reader, error));
  while (goes_on && (status = look_at_batch(&self, &reader->rows, error)) == PBW_OK) {
    goes_on = !holds && (pbw_columns_may_grow(columns) || pbw_columns_lack_type(columns));
    PBW_TRY(pbw_run_advance(&reader->run, NULL, error));
    if (!goes_on || !pbw_columns_may_grow(columns) || reader->run.options.threads == 1) continue;
    status = look_at_all(table, &self, error);
    break;
  }
  if (status > PBW_END) return pbw_note_row(status, self.row_count, error);
  pbw_rows_replay(&reader->rows);
  columns->error = error;
  return pbw_columns_settle(columns, status == PBW_END);
}
