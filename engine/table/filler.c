// The buffers of a batch: growing them, cutting them back, and handing them over as Arrow's.
#include "engine/table/filler.h"

#include <stdlib.h>

#include "engine/os/memory.h"

bool pbw_filler_init(pbw_filler* self, const pbw_columns* columns) {
  // Every column gets room for every row, however few have a value.
  enum { kMostCells = 2 << 20 };
  *self = (pbw_filler){.columns = columns,
                       .cells = calloc(columns->count, sizeof(pbw_cells)),
                       .most_rows = PBW_MIN(kMostCells / columns->count, (size_t)PBW_BATCH_ROWS)};
  return self->cells != NULL;
}

static void empty(pbw_filler* self) {
  for (size_t i = 0; self->cells && i < self->columns->count; i++) {
    pbw_cells* cells = &self->cells[i];
    free(cells->valid);
    free(cells->values);
    free(cells->data);
    *cells = (pbw_cells){.slots = cells->slots,
                         .slot_count = cells->slot_count,
                         .shortcut = cells->shortcut,
                         .usual_next = cells->usual_next,
                         .usual_length = cells->usual_length,
                         .usual_size = cells->usual_size};
  }
  pbw_arena_free(&self->arena);
  self->row_count = self->weight = 0;
  self->losses = (pbw_table_losses){0};
}

void pbw_filler_free(pbw_filler* self) {
  empty(self);
  for (size_t i = 0; self->cells && i < self->columns->count; i++) free(self->cells[i].slots);
  free(self->cells);
  self->cells = NULL;
}

// ---- Growing and cutting ----

static bool extend_with_zeros(void* pointer, size_t old_size, size_t size) {
  char** block = pointer;
  char* grown = *block ? realloc(*block, size) : calloc(size, 1);
  if (grown && *block) memset(grown + old_size, 0, size - old_size);
  if (grown && !*block) pbw_pages_prepare(grown, size);
  if (grown) *block = grown;
  return grown != NULL;
}

static bool resize(pbw_cells* cells, const pbw_column* column, size_t count) {
  size_t old = cells->capacity, width = pbw_column_kinds[column->kind].width;
  count = (count + 63) & ~(size_t)63;
  // One place more, for the first offset, and so that no buffer is NULL.
  if (!extend_with_zeros((void*)&cells->valid, old / 8 + 1, count / 8 + 1) ||
      !extend_with_zeros((void*)&cells->values, old * width + 8, count * width + 8)) {
    return false;
  }
  cells->capacity = count;
  return true;
}

// A batch is likely to be like the last, so it starts with that much room and a little more.
static size_t next_capacity(size_t capacity, size_t usual, size_t needed) {
  return PBW_MAX(capacity ? 2 * capacity : usual + usual / 16, needed);
}

pbw_status pbw_grow_rows(pbw_filler* self, const pbw_column* column, size_t count) {
  pbw_cells* cells = &self->cells[column->number];
  return resize(cells, column, next_capacity(cells->capacity, cells->usual_length, count))
             ? PBW_OK
             : pbw_fail_memory(self->runtime->error);
}

static pbw_status fail_too_large(pbw_error** error) {
  return pbw_fail(error, PBW_ERROR_LIMIT, "a row has 2 GiB or more in one column");
}

pbw_status pbw_grow_data(pbw_filler* self, pbw_cells* cells, size_t more) {
  if (more >= INT32_MAX - cells->size) return fail_too_large(self->runtime->error);
  size_t capacity = next_capacity(cells->data_capacity, cells->usual_size, cells->size + more + 64);
  capacity = PBW_MIN(capacity, (size_t)INT32_MAX);
  char* grown = realloc(cells->data, capacity);
  if (!grown) return pbw_fail_memory(self->runtime->error);
  if (!cells->data) pbw_pages_prepare(grown, capacity);
  cells->data = grown;
  cells->data_capacity = capacity;
  return PBW_OK;
}

void pbw_cut_rows(pbw_filler* self, const pbw_column* column, size_t row) {
  pbw_cells* cells = &self->cells[column->number];
  if (cells->length <= row) return;
  bool has_sizes = pbw_column_has_sizes(column);
  for (size_t i = row; i < cells->length; i++) {
    cells->valid[i >> 3] &= (uint8_t)~(1U << (i & 7));
    if (has_sizes) cells->size -= pbw_sizes_of(cells)[i];
  }
  size_t width = pbw_column_kinds[column->kind].width;
  memset(cells->values + (row + has_sizes) * width, 0, (cells->length - row) * width);
  cells->length = row;
  for (size_t i = 0; i < column->children.count; i++)
    pbw_cut_rows(self, column->children.items[i], has_sizes ? cells->size : row);
}

// ---- To Arrow. A reader may move a child out, so each node owns its memory. ----

typedef struct node {
  void* buffers[3];
  struct ArrowArray dictionary;
  struct ArrowArray children[];  // And then pointers to them.
} node;

static void release_array(struct ArrowArray* array) {
  node* owned = array->private_data;
  for (int64_t i = 0; i < array->n_children; i++) {
    if (owned->children[i].release) owned->children[i].release(&owned->children[i]);
  }
  if (owned->dictionary.release) owned->dictionary.release(&owned->dictionary);
  for (size_t i = 0; i < PBW_COUNT(owned->buffers); i++) free(owned->buffers[i]);
  free(owned);
  array->release = NULL;
}

// NULL if memory ran out.
static node* start_array(struct ArrowArray* array, size_t length, size_t child_count) {
  node* made = calloc(1, sizeof *made + child_count * (sizeof *array + sizeof(void*)));
  if (!made) return NULL;
  struct ArrowArray** children = (struct ArrowArray**)(made->children + child_count);
  for (size_t i = 0; i < child_count; i++) children[i] = &made->children[i];
  *array = (struct ArrowArray){.length = (int64_t)length,
                               .n_children = (int64_t)child_count,
                               .buffers = (const void**)made->buffers,
                               .children = children,
                               .release = release_array,
                               .private_data = made};
  return made;
}

static pbw_bytes name_at(const pbw_column* column, const pbw_cells* cells, size_t index) {
  size_t declared = column->enumeration ? column->enumeration->value_count : 0;
  if (index >= declared) return cells->more_names.items[index - declared];
  const pbw_enum_value* value = &column->enumeration->values[index];
  return (pbw_bytes){value->name, value->name_size};
}

static pbw_bytes name_of_row(const pbw_column* column, const pbw_cells* cells, size_t row) {
  if (!(cells->valid[row / 8] >> row % 8 & 1)) return pbw_bytes_of("");
  return name_at(column, cells, ((const uint32_t*)cells->values)[row]);
}

// Gives the array the offsets and the data of `count` strings.
static pbw_status take_names(const pbw_column* column, const pbw_cells* cells, size_t count,
                             pbw_bytes (*get)(const pbw_column*, const pbw_cells*, size_t),
                             struct ArrowArray* array, pbw_error** error) {
  node* made = array->private_data;
  size_t size = 0;
  for (size_t i = 0; i < count; i++) size += get(column, cells, i).size;
  if (size > INT32_MAX) return fail_too_large(error);
  int32_t* offsets = made->buffers[1] = calloc(count + 1, sizeof *offsets);
  char* data = made->buffers[2] = malloc(size + 1);
  if (!offsets || !data) return pbw_fail_memory(error);
  array->n_buffers = 3;
  for (size_t i = 0; i < count; i++) {
    pbw_bytes name = get(column, cells, i);
    memcpy(data + offsets[i], name.data, name.size);
    offsets[i + 1] = offsets[i] + (int32_t)name.size;
  }
  return PBW_OK;
}

static pbw_status take_dictionary(const pbw_column* column, const pbw_cells* cells,
                                  struct ArrowArray* array, pbw_error** error) {
  size_t count =
      (column->enumeration ? column->enumeration->value_count : 0) + cells->more_names.count;
  if (!start_array(array, count, 0)) return pbw_fail_memory(error);
  return take_names(column, cells, count, name_at, array, error);
}

// DuckDB 1.5 fails on lists of a dictionary's values that are all empty and at offset 0. So a value
// that belongs to no list is put before the others. The first list is empty.
static bool start_at_one(pbw_cells* list, pbw_cells* cells, const pbw_column* element) {
  size_t count = list->size++;
  if (count >= cells->capacity && !resize(cells, element, count + 1)) return false;
  memmove(cells->values + sizeof(int32_t), cells->values, count * sizeof(int32_t));
  uint32_t* ends = pbw_sizes_of(list);
  ends[-1] = ends[0] = 1;
  return true;
}

static void pack_bools(uint8_t* values, size_t length) {
  for (size_t i = 0; i < length; i += 8)
    values[i / 8] = (uint8_t)(pbw_load64(values + i) * 0x0102040810204080 >> 56);
}

static size_t count_nulls(const uint8_t* valid, size_t length) {
  size_t count = length;
  for (size_t i = 0; i < length; i += 64)
    count -= (size_t)__builtin_popcountll(pbw_load64(valid + i / 8));
  return count;
}

// Gives back the room that was not needed, if that is much.
static void* fit(void* pointer, size_t capacity, size_t size) {
  char** block = pointer;
  char* taken = *block;
  *block = NULL;
  char* smaller = capacity - size > capacity / 4 + 64 ? realloc(taken, size + 8) : NULL;
  return smaller ? smaller : taken;
}

// `outer` is the validity of the struct around it, or NULL if that has no null.
static pbw_status take_array(pbw_filler* self, const pbw_column* column, size_t length,
                             const uint8_t* outer, struct ArrowArray* array, pbw_error** error) {
  pbw_cells* cells = &self->cells[column->number];
  node* made = start_array(array, length, column->children.count);
  if (!made || ((length > cells->capacity || !cells->values) && !resize(cells, column, length)))
    return pbw_fail_memory(error);
  if (cells->size > INT32_MAX) return fail_too_large(error);
  cells->usual_length = length;
  cells->usual_size = cells->size;
  array->null_count = (int64_t)length;
  if (column->kind == PBW_COLUMN_NULL) return PBW_OK;

  if (column->is_never_null && outer) memcpy(cells->valid, outer, (length + 7) / 8);
  array->null_count =
      column->is_never_null && !outer ? 0 : (int64_t)count_nulls(cells->valid, length);
  bool is_spelt_out = column->kind == PBW_COLUMN_ENUM && !pbw_column_has_dictionary(column);
  if (is_spelt_out && !array->null_count) memset(cells->valid, 0xff, (length + 7) / 8);
  if (is_spelt_out) PBW_TRY(take_names(column, cells, length, name_of_row, array, error));
  if (array->null_count) made->buffers[0] = fit((void*)&cells->valid, 0, 0);
  if (is_spelt_out) return PBW_OK;
  bool has_sizes = pbw_column_has_sizes(column), is_struct = column->kind == PBW_COLUMN_STRUCT;
  uint32_t* ends = pbw_sizes_of(cells);
  const pbw_column* element = column->kind == PBW_COLUMN_LIST ? column->children.items[0] : NULL;
  if (element && element->is_never_null && pbw_column_has_dictionary(element) && length &&
      !ends[0] && !start_at_one(cells, &self->cells[element->number], element))
    return pbw_fail_memory(error);
  for (size_t i = 1; has_sizes && i < length; i++) ends[i] += ends[i - 1];
  if (column->kind == PBW_COLUMN_BOOL) pack_bools((uint8_t*)cells->values, length);
  size_t width = pbw_column_kinds[column->kind].width;
  array->n_buffers = is_struct ? 1 : has_sizes && column->kind < PBW_COLUMN_LIST ? 3 : 2;
  if (!is_struct)
    made->buffers[1] = fit((void*)&cells->values, cells->capacity * width, length * width);
  if (array->n_buffers == 3) {
    made->buffers[2] =
        cells->data ? fit((void*)&cells->data, cells->data_capacity, cells->size) : malloc(1);
    if (!made->buffers[2]) return pbw_fail_memory(error);
  }
  if (column->kind == PBW_COLUMN_ENUM)
    PBW_TRY(take_dictionary(column, cells, array->dictionary = &made->dictionary, error));
  for (size_t i = 0; i < column->children.count; i++) {
    PBW_TRY(take_array(self, column->children.items[i], is_struct ? length : cells->size,
                       is_struct ? made->buffers[0] : NULL, &made->children[i], error));
  }
  return PBW_OK;
}

pbw_status pbw_filler_take(pbw_filler* self, struct ArrowArray* batch, pbw_table_losses* losses,
                           pbw_error** error) {
  *batch = (struct ArrowArray){0};
  *losses = self->losses;
  pbw_status status = take_array(self, &self->columns->root, self->row_count, NULL, batch, error);
  empty(self);
  if (status != PBW_OK && batch->release) batch->release(batch);
  // A batch has no null rows: their columns are null.
  if (status == PBW_OK && batch->null_count) {
    free((void*)batch->buffers[0]);
    batch->buffers[0] = NULL;
    batch->null_count = 0;
  }
  return status;
}
