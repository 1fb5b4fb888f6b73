// One thread's batch of rows, in buffers that become Arrow's.
//
// A value is written straight to the place of its row. The buffers start as zeros, which stand for
// null or for a default, so a field that is not set costs nothing. A column with sizes keeps each
// row's own, and they become offsets when the batch is taken.
#ifndef ENGINE_TABLE_FILLER_H
#define ENGINE_TABLE_FILLER_H

#include "engine/base/plain.h"
#include "engine/format/common/clock.h"
#include "engine/table/columns.h"

typedef struct pbw_cells pbw_cells;

// What a scan does with the usual record of one field number.
typedef struct pbw_scan_slot {
  uint32_t tag;
  uint32_t action;
  pbw_cells* cells;
  const pbw_column* column;
} pbw_scan_slot;

struct pbw_cells {
  size_t length;  // The latest row that was written, plus one.
  size_t capacity;
  uint8_t* valid;
  char* values;  // Sizes start at the second place.
  size_t size;   // The sum of the sizes: of `data`, or of the child's rows.
  size_t data_capacity;
  char* data;
  // Of a struct that was scanned.
  pbw_scan_slot* slots;
  size_t slot_count;
  // Of a spread column.
  pbw_shortcut shortcut;
  pbw_column* usual_next;
  // What the last batch came to.
  size_t usual_length, usual_size;
  // Of an enum: the names after the declared ones.
  PBW_VECTOR(pbw_bytes) more_names;
  pbw_table index_of_name;
};

// What rows had and the table lacks.
typedef struct pbw_table_losses {
  uint64_t unknown_count;
  uint64_t rounded_count;  // Of times that are finer than their unit.
} pbw_table_losses;

typedef struct pbw_filler {
  const pbw_columns* columns;
  pbw_cells* cells;  // By the column's number.
  pbw_runtime* runtime;
  pbw_bytes readable;  // Memory around the row, in which it is quicker to scan. May be empty.
  size_t row_count;
  size_t most_rows;
  size_t weight;  // Roughly the batch's bytes.
  bool is_canonical;
  pbw_table_losses losses;
  pbw_arena arena;  // For one batch.
} pbw_filler;

enum { PBW_BATCH_ROWS = 1 << 16, PBW_BATCH_BYTES = 16 << 20 };

// The columns must be settled. False if memory ran out; free it either way.
PBW_MUST_USE bool pbw_filler_init(pbw_filler* self, const pbw_columns* columns);
void pbw_filler_free(pbw_filler* self);

// Adds a row whole, or not at all. Reports to the runtime's error.
PBW_MUST_USE pbw_status pbw_filler_add(pbw_filler* self, pbw_runtime* runtime, const pbw_item* row);

static inline bool pbw_filler_is_full(const pbw_filler* self) {
  return self->row_count >= self->most_rows || self->weight >= PBW_BATCH_BYTES;
}

// Moves the rows into a struct array. After a failure they are lost.
PBW_MUST_USE pbw_status pbw_filler_take(pbw_filler* self, struct ArrowArray* batch,
                                        pbw_table_losses* losses, pbw_error** error);

// ---- For append.c and scan.c, which report to self->runtime ----

PBW_MUST_USE pbw_status pbw_append(pbw_filler* self, const pbw_column* column, size_t row,
                                   const pbw_item* value);
// A message of the struct's own type.
PBW_MUST_USE pbw_status pbw_append_message(pbw_filler* self, const pbw_column* column, size_t row,
                                           const pbw_item* message);
PBW_MUST_USE pbw_status pbw_append_looked_up(pbw_filler* self, const pbw_column* column, size_t row,
                                             const pbw_item* parent);
// These two are for a row that was claimed.
PBW_MUST_USE pbw_status pbw_put_name(pbw_filler* self, const pbw_column* column, size_t row,
                                     pbw_bytes name);
PBW_MUST_USE pbw_status pbw_put_time(pbw_filler* self, const pbw_column* column, size_t row,
                                     pbw_time time);

// Forgets the column's rows from that one on.
void pbw_cut_rows(pbw_filler* self, const pbw_column* column, size_t row);

PBW_MUST_USE pbw_status pbw_grow_rows(pbw_filler* self, const pbw_column* column, size_t count);
PBW_MUST_USE pbw_status pbw_grow_data(pbw_filler* self, pbw_cells* cells, size_t more);

PBW_INLINE uint32_t* pbw_sizes_of(const pbw_cells* cells) { return (uint32_t*)cells->values + 1; }

// Makes the row the latest, and not null.
PBW_INLINE pbw_status pbw_claim_row(pbw_filler* self, const pbw_column* column, pbw_cells* cells,
                                    size_t row) {
  if (PBW_UNLIKELY(row >= cells->capacity)) PBW_TRY(pbw_grow_rows(self, column, row + 1));
  cells->length = row + 1;
  cells->valid[row >> 3] |= (uint8_t)(1U << (row & 7));
  return PBW_OK;
}

PBW_INLINE pbw_status pbw_put_bytes(pbw_filler* self, pbw_cells* cells, size_t row,
                                    pbw_bytes bytes) {
  enum { kShort = 64 };
  if (PBW_UNLIKELY(bytes.size >= cells->data_capacity - cells->size))
    PBW_TRY(pbw_grow_data(self, cells, bytes.size));
  char* at = cells->data + cells->size;
  cells->size += bytes.size;
  pbw_sizes_of(cells)[row] = (uint32_t)bytes.size;
  if (PBW_LIKELY(bytes.size <= kShort)) {
    pbw_copy_short(at, bytes.data, bytes.size);
  } else {
    memcpy(at, bytes.data, bytes.size);
  }
  return PBW_OK;
}

// The child's row for a new last element of a list or a map.
PBW_INLINE size_t pbw_add_element(pbw_cells* list, size_t row) {
  pbw_sizes_of(list)[row]++;
  return list->size++;
}

#endif
