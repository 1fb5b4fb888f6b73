// A table: its inputs, its columns, and the readers that go through its rows.
#ifndef ENGINE_RUN_TABLE_H
#define ENGINE_RUN_TABLE_H

#include "engine/run/rows.h"
#include "engine/run/schedule.h"
#include "engine/table/filler.h"
#include "engine/table/serialized.h"

typedef struct pbw_table_reader pbw_table_reader;

// Once it is open, only what is marked atomic changes.
struct pbw_arrow {
  size_t references;  // Atomic.
  pbw_run_options inputs;
  pbw_stream_options reading;
  pbw_catalog catalog;
  pbw_arrow_options options;
  pbw_serialized messages;
  bool is_repeatable;
  bool has_records;  // In binary.

  const pbw_type* type;  // Its schema is retained. NULL if a query reads no input.
  pbw_query* query;      // Or NULL.
  pbw_shape shape;       // Of the rows.
  pbw_table_settings settings;
  pbw_columns columns;

  pbw_table_reader* first_reader;  // Atomic. One that has begun, for the first who asks.
  uint64_t rewind_count;           // Atomic.
};

// One pass over the rows. It belongs to one thread at a time, and the table must outlive it.
struct pbw_table_reader {
  pbw_arrow* table;
  pbw_run run;
  pbw_serialized_cursor cursor;
  pbw_run_input input;
  uint64_t rewind_count;
  long process;
  // On one thread.
  pbw_sequence sequence;
  pbw_rows rows;
  pbw_filler filler;
  // On several.
  pbw_job job;
  pbw_schedule* schedule;
  pbw_buffer ready;
  size_t next_ready;

  bool has_begun;
  bool is_over;
  bool is_concluded;
  pbw_error* failure;  // What follows the batches that are ready, or NULL.
  uint64_t row_count;
  bool is_last_true;  // Of the rows so far, as a query's condition is.
  bool* has_value;    // Whether each column has had one.
  pbw_table_losses losses;
};

// As pbw_arrow_open. Columns for text can be written as CSV.
PBW_MUST_USE pbw_status pbw_table_open(const pbw_run_options* inputs,
                                       const pbw_arrow_options* options, bool is_for_text,
                                       pbw_arrow** table, pbw_error** error);

// ---- Reading ----

// The reader that has begun, if nobody has taken it, or else a new one.
PBW_MUST_USE pbw_status pbw_table_read(pbw_arrow* table, pbw_table_reader** reader,
                                       pbw_error** error);
// The next batch, which is not empty, or PBW_END. A failure comes after the rows before it.
PBW_MUST_USE pbw_status pbw_table_reader_next(pbw_table_reader* self, struct ArrowArray* batch,
                                              pbw_error** error);
void pbw_table_reader_free(pbw_table_reader* self);

// ---- For opening ----

// A new reader, with only its run begun. A quiet one gives no warning. Free it after a failure too.
PBW_MUST_USE pbw_status pbw_table_reader_new(pbw_arrow* table, bool is_quiet,
                                             pbw_table_reader** reader, pbw_error** error);
// Gives it `rows`, which read on the calling thread.
PBW_MUST_USE pbw_status pbw_table_reader_start_rows(pbw_table_reader* self, pbw_error** error);

// Settles the columns, from the reader's rows if need be. With `holds` it then has all of them yet.
PBW_MUST_USE pbw_status pbw_table_survey(pbw_arrow* table, pbw_table_reader* reader, bool holds,
                                         pbw_error** error);

// Says which row failed, if the failure is a row's, and returns `status`.
pbw_status pbw_note_row(pbw_status status, uint64_t rows_before, pbw_error** error);

// Large enough for a batch that Arrow's readers handle well.
enum { PBW_TABLE_PART_SIZE = 1 << 20 };

#endif
