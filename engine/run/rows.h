// The rows of a table as one thread comes to them: messages, or the results of a query on them.
#ifndef ENGINE_RUN_ROWS_H
#define ENGINE_RUN_ROWS_H

#include "engine/query/results/results.h"
#include "engine/run/sequence.h"

typedef struct pbw_row_taker {
  // The row is borrowed. One that fails may be offered again, and then has its place in the input.
  pbw_status (*take)(void* context, pbw_runtime* runtime, const pbw_item* row, bool* is_full);
  void* context;
} pbw_row_taker;

// Must not move.
typedef struct pbw_rows {
  const pbw_type* type;  // That all inputs must have. NULL if there is none.
  pbw_results* results;  // Or NULL.
  pbw_query_settings settings;
  pbw_runtime runtime;  // For messages, and for rows that are held.
  pbw_sequence* sequence;
  pbw_stream* part;
  pbw_bytes readable;  // Around the row that is being given, if that is known.
  bool is_running;
  bool is_planned;
  bool is_over;
  bool is_last_false;  // The latest row that was given is false or null.
  pbw_item held;       // An array of rows that come before the rest, or null.
  size_t next_held;
} pbw_rows;

// `query` may be NULL. Free it after a failure too.
PBW_MUST_USE pbw_status pbw_rows_init(pbw_rows* self, pbw_run* run, const pbw_type* type,
                                      const pbw_query* query, pbw_error** error);
void pbw_rows_free(pbw_rows* self);

// Each says what to read next. `has_records` tells whether the inputs are binary streams.
void pbw_rows_read_sequence(pbw_rows* self, pbw_sequence* sequence, bool has_records);
void pbw_rows_read_part(pbw_rows* self, pbw_stream* part);

// Goes on until the taker is full. PBW_END after the last row.
PBW_MUST_USE pbw_status pbw_rows_give(pbw_rows* self, const pbw_row_taker* taker,
                                      pbw_error** error);

// For a taker: keeps a copy of the row, to be given again after pbw_rows_replay.
PBW_MUST_USE pbw_status pbw_rows_hold(pbw_rows* self, pbw_runtime* runtime, const pbw_item* row);
static inline void pbw_rows_replay(pbw_rows* self) { self->next_held = 0; }

#endif
