// Arrow arrays of serialized messages, read as a file of records.
#ifndef ENGINE_TABLE_SERIALIZED_H
#define ENGINE_TABLE_SERIALIZED_H

#include "engine/base/port.h"
#include "pbwalk/table.h"

// In any other, empty messages at the end would be taken for padding.
#define PBW_SERIALIZED_FRAMING PBW_FRAMING_TFRECORD

// Start from a zeroed one.
typedef struct pbw_serialized {
  struct ArrowArray* arrays;
  size_t count;
  size_t capacity;
  size_t width;
  bool is_in_struct;  // Of one column, as a table's batches are.
} pbw_serialized;

// Takes all the arrays, and releases the stream. Free them after a failure too.
PBW_MUST_USE pbw_status pbw_serialized_take(pbw_serialized* self, struct ArrowArrayStream* stream,
                                            pbw_error** error);
void pbw_serialized_free(pbw_serialized* self);

// Start from a zeroed one with `messages`, and free its `record`.
typedef struct pbw_serialized_cursor {
  const pbw_serialized* messages;
  size_t array;
  int64_t index;
  pbw_buffer record;
  size_t offset;  // In that.
} pbw_serialized_cursor;

// The function of a pbw_source whose context is such a cursor.
int pbw_serialized_read(void* cursor, char* data, size_t capacity, size_t* size);

#endif
