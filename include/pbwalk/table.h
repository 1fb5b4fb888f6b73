/* Messages and results as tables, through Arrow's C data interface. Include <pbwalk.h>. */
#ifndef PBWALK_TABLE_H
#define PBWALK_TABLE_H

#include "pbwalk/run.h"

/* ---- The structs that Arrow's specification has each library declare, under its guards ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif

/* ---- Reading ---- */

/* Inputs and their columns. Any number of threads may use one at once. */
typedef struct pbw_arrow pbw_arrow;

typedef enum pbw_time_unit {
  PBW_TIME_NANOSECONDS = 0,
  PBW_TIME_MICROSECONDS = 1,
  PBW_TIME_MILLISECONDS = 2,
  PBW_TIME_SECONDS = 3,
} pbw_time_unit;

/* Borrowed for the call, but for `columns` and the contexts, which must last until `release`. */
typedef struct pbw_arrow_options {
  size_t struct_size;
  pbw_bytes query; /* Each result is a row. Without it, each message is, or as its hint says. */
  const pbw_query_options* query_options;
  /* Which columns to have: NAME or NAME:TYPE, parted by commas, with "*" for all the others. A
   * backslash takes the next character as it is. Default: all. */
  const char* columns;
  const struct ArrowSchema* schema; /* Or else a struct that has the names and the types. */
  pbw_time_unit time_unit;
  uint32_t recursion; /* How many messages of recursive types nest as structs. Default 3. */
  /* Instead of paths or a stream: binary arrays of serialized messages. It is taken over, also if
   * the call fails. */
  struct ArrowArrayStream* messages;
  /* Has all the sources among the inputs start again, and returns 0 or an errno value. With it
   * they count as files, but a stream that begins ends the one before it. May be NULL. */
  int (*rewind)(void* context);
  /* Called once, on any thread, when the table and its streams are gone or the call has failed. */
  void (*release)(void* context);
  void* context;
  pbw_speller speller; /* For the text of a stream's errors. */
} pbw_arrow_options;

/* Finds the columns. Where the schema does not give them, it reads files ahead, and of a pipe it
 * keeps the first batch. All that `inputs` points to must last until `release`; its callbacks are
 * made on the thread that asks a stream for a batch. The first failure ends a stream. */
PBW_API pbw_status pbw_arrow_open(const pbw_run_options* inputs, const pbw_arrow_options* options,
                                  pbw_arrow** table, pbw_error** error);

/* Makes a struct of its columns, which is yours to release. */
PBW_API pbw_status pbw_arrow_schema(const pbw_arrow* table, struct ArrowSchema* schema,
                                    pbw_error** error);

/* Makes a stream of all its rows, which is yours to release and keeps the table alive. Its batches
 * may outlive it. Of a pipe or a pbw_stream, only the first that is asked for a batch gets any. */
PBW_API pbw_status pbw_arrow_stream(pbw_arrow* table, struct ArrowArrayStream* stream,
                                    pbw_error** error);

/* Gives up the reference that pbw_arrow_open made. */
PBW_API void pbw_arrow_release(pbw_arrow* table);

/* ---- Writing ---- */

/* Writes each row as a message of the type. A column goes to the field of its name, or to a key of
 * a map that the type's hint spreads. It takes over the stream, also if it fails. The writer's
 * warnings hear of numbers that were rounded, and its poll is asked between rows. */
PBW_API pbw_status pbw_file_writer_write_rows(pbw_file_writer* writer, const pbw_type* type,
                                              struct ArrowArrayStream* rows, pbw_error** error);

#endif
