#include "engine/value/elements.h"

#include "engine/tensor/element.h"
#include "engine/tensor/layout.h"
#include "engine/tensor/npy.h"
#include "engine/value/access.h"
#include "engine/value/coerce.h"

// The items of their cell.
enum {
  kTensor,    // A MESSAGE; null for an array.
  kRaw,       // BYTES that stand for its raw field, or null.
  kSource,    // What was read from the input, whose folder has the external data.
  kExpanded,  // An ARRAY, or else what slices have cost so far.
  kItemCount,
};

// Opening costs about as much as decoding this many.
enum { kFew = 256 };

// Follows the one item of a cursor's cell, which is the ELEMENTS.
typedef struct cursor_state {
  pbw_arena arena;
  pbw_elements elements;
} cursor_state;

static cursor_state* state_of(const pbw_cell* cursor) { return (cursor_state*)(cursor->items + 1); }

// ---- Cursors ----

void pbw_cursor_cell_close(pbw_cell* cell) {
  pbw_elements_close(&state_of(cell)->elements);
  pbw_arena_free(&state_of(cell)->arena);
}

static pbw_reader* reader_for(pbw_runtime* runtime, const pbw_item* elements) {
  return pbw_reader_of(runtime, &elements->cell->items[kTensor]);
}

static pbw_status open_tensor(pbw_runtime* runtime, const pbw_item* elements, cursor_state* state) {
  const pbw_item* items = elements->cell->items;
  const pbw_feed* feed = &pbw_feed_state_of(runtime, &items[kSource])->feed;
  pbw_reader* reader = reader_for(runtime, elements);
  pbw_error* error = NULL;
  reader->error = &error;
  reader->data_root = feed->data_root;
  pbw_status status = pbw_elements_open_with(reader, &state->arena, &items[kTensor].view,
                                             &items[kRaw].view, feed->path, &state->elements);
  reader->error = runtime->error;
  if (status == PBW_ERROR_TYPE) return pbw_raise_error(runtime, status, error);
  if (error) pbw_error_append(runtime->error, error);
  return status;
}

static pbw_status open_cursor(pbw_runtime* runtime, const pbw_item* elements, pbw_item* cursor) {
  pbw_cell* cell = cursor->cell = pbw_cell_new(runtime, 1, sizeof(cursor_state));
  if (!cell) return runtime->memory_status;
  cell->role = PBW_CELL_CURSOR;
  cell->items[cell->count++] = pbw_item_copy(elements);
  cursor_state* state = state_of(cell);
  *state = (cursor_state){.arena.budget = &runtime->budget};
  const pbw_array* array = pbw_item_shaped_array(elements);
  if (!array) return open_tensor(runtime, elements, state);
  return pbw_elements_open_array(reader_for(runtime, elements), &state->arena, array,
                                 &state->elements);
}

pbw_elements* pbw_cursor_elements(pbw_runtime* runtime, const pbw_item* cursor) {
  reader_for(runtime, cursor->cell->items);
  return &state_of(cursor->cell)->elements;
}

pbw_status pbw_cursor_next_element(pbw_runtime* runtime, const pbw_item* cursor, pbw_item* value) {
  pbw_view view;
  PBW_TRY(pbw_elements_next(pbw_cursor_elements(runtime, cursor), &view));
  const pbw_item* items = cursor->cell->items->cell->items;
  const pbw_item* raw = &items[kRaw];
  bool is_in_raw =
      raw->view.kind && (uintptr_t)view.data - (uintptr_t)raw->view.data <= raw->view.size;
  *value = view.kind < PBW_KIND_STRING ? (pbw_item){view, NULL}
                                       : pbw_item_within(is_in_raw ? raw : &items[kTensor], &view);
  return PBW_OK;
}

static pbw_status collect(pbw_runtime* runtime, const pbw_item* cursor, size_t count,
                          pbw_item* array) {
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, count, array));
  for (; count; count--) {
    pbw_item value = {0};
    PBW_TRY(pbw_cursor_next_element(runtime, cursor, &value));
    PBW_TRY(pbw_container_push(runtime, array, value));
  }
  return PBW_OK;
}

// ---- Making ----

static pbw_status make_empty(pbw_runtime* runtime, pbw_item* elements) {
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ELEMENTS, kItemCount, elements));
  memset(elements->cell->items, 0, kItemCount * sizeof(pbw_item));
  elements->cell->count = kItemCount;
  return PBW_OK;
}

// Without their count. New raw bytes stay where they are, so that changing one value at a time does
// not copy them all each time.
static pbw_status make(pbw_runtime* runtime, const pbw_item* tensor, pbw_item* elements) {
  PBW_TRY(make_empty(runtime, elements));
  pbw_item* items = elements->cell->items;
  bool is_patch = tensor->view.kind == PBW_ITEM_PATCH;
  items[kTensor] = pbw_item_copy(tensor);
  items[kSource] = pbw_item_copy(is_patch ? tensor->cell->items : tensor);
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(tensor->view.type);
  const pbw_field* field = is_patch && layout ? layout->raw : NULL;
  const pbw_item* raw = field ? pbw_patch_find(tensor, field) : NULL;
  if (raw && raw->view.kind == PBW_KIND_BYTES && layout->shape_path_size) {
    items[kRaw] = pbw_item_copy(raw);
    PBW_TRY(pbw_patch_put(runtime, &items[kTensor], field, &(pbw_item){0}));
  }
  return pbw_item_flatten(runtime, &items[kTensor]);
}

pbw_status pbw_item_open_elements(pbw_runtime* runtime, const pbw_item* item, pbw_item* cursor) {
  if (item->view.kind == PBW_ITEM_ELEMENTS) return open_cursor(runtime, item, cursor);
  PBW_HELD elements = {0};
  PBW_TRY(make(runtime, item, &elements));
  return open_cursor(runtime, &elements, cursor);
}

pbw_status pbw_item_elements(pbw_runtime* runtime, const pbw_item* tensor, pbw_item* elements) {
  PBW_HELD cursor = {0};
  PBW_TRY(pbw_item_open_elements(runtime, tensor, &cursor));
  const pbw_tensor_head* head = &state_of(cursor.cell)->elements.head;
  size_t count = head->count * head->parts;
  if (count <= kFew) return collect(runtime, &cursor, count, elements);
  *elements = pbw_item_copy(cursor.cell->items);
  elements->view.size = count;
  return PBW_OK;
}

pbw_status pbw_item_elements_unchecked(pbw_runtime* runtime, const pbw_item* tensor,
                                       pbw_item* elements) {
  if (!pbw_type_is_tensor(tensor->view.type)) return pbw_item_elements(runtime, tensor, elements);
  PBW_TRY(make(runtime, tensor, elements));
  pbw_reader* reader = reader_for(runtime, elements);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_tensor_head head;
  reader->error = NULL;
  pbw_status status =
      pbw_tensor_describe(reader, &reader->scratch, &elements->cell->items[kTensor].view, &head);
  pbw_arena_release(&reader->scratch, mark);
  reader->error = runtime->error;
  if (status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT)
    return pbw_runtime_fail_memory(runtime);
  if (status == PBW_OK) elements->view.size = head.count * head.parts;
  return PBW_OK;
}

pbw_status pbw_item_parse_npy(pbw_runtime* runtime, const pbw_text* file, pbw_item* elements) {
  pbw_array* array = PBW_NEW(&runtime->arena, pbw_array, 1);
  if (!array) return pbw_runtime_fail_memory(runtime);
  PBW_TRY(pbw_npy_parse((pbw_bytes){file->data, file->size}, file->name, &runtime->arena, array,
                        runtime->error));
  PBW_TRY(make_empty(runtime, elements));
  elements->view.tree = array;
  elements->view.size = array->count * pbw_element_traits_of(array->type)->parts;
  return PBW_OK;
}

// ---- Reading ----

static pbw_status copy_range(pbw_runtime* runtime, const pbw_item* whole, size_t from, size_t to,
                             pbw_item* array) {
  if (to - from == whole->cell->count) {
    *array = pbw_item_copy(whole);
    return PBW_OK;
  }
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, to - from, array));
  for (size_t i = from; i < to; i++)
    PBW_TRY(pbw_container_push(runtime, array, pbw_item_copy(&whole->cell->items[i])));
  return PBW_OK;
}

pbw_status pbw_elements_slice(pbw_runtime* runtime, const pbw_item* elements, size_t from,
                              size_t to, pbw_item* array) {
  pbw_item* expanded = &elements->cell->items[kExpanded];
  if (expanded->cell) return copy_range(runtime, expanded, from, to, array);
  PBW_HELD cursor = {0};
  PBW_TRY(open_cursor(runtime, elements, &cursor));
  pbw_elements* position = pbw_cursor_elements(runtime, &cursor);
  const pbw_tensor_head* head = &position->head;
  size_t count = head->count * head->parts, spent = expanded->view.unsigned_integer;
  if (spent / 4 > count) {
    PBW_HELD all = {0};
    PBW_TRY(collect(runtime, &cursor, count, &all));
    *expanded = pbw_item_take(&all);
    return pbw_elements_slice(runtime, elements, from, to, array);
  }
  to = PBW_MIN(to, count);
  from = PBW_MIN(from, to);
  // Anything else is counted or checked each time that it is opened.
  bool is_direct =
      position->array.data || head->location.data ||
      (head->storage && head->storage->kind == PBW_KIND_BYTES && head->kind != PBW_KIND_BYTES);
  expanded->view.unsigned_integer += kFew + (is_direct ? to - from : PBW_MAX(to, count / 4));
  PBW_TRY(pbw_elements_skip(position, from));
  return collect(runtime, &cursor, to - from, array);
}

pbw_status pbw_each_element(pbw_runtime* runtime, const pbw_item* array,
                            pbw_status (*visit)(void* context, const pbw_item* value),
                            void* context) {
  PBW_HELD source = {0};
  bool is_lazy = array->view.kind == PBW_ITEM_ELEMENTS;
  if (is_lazy) PBW_TRY(open_cursor(runtime, array, &source));
  if (!is_lazy) source = pbw_item_copy(array);
  PBW_TRY(pbw_item_expand(runtime, &source));
  for (size_t i = 0; is_lazy || i < source.cell->count; i++) {
    PBW_HELD value = is_lazy ? pbw_item_null() : pbw_item_copy(&source.cell->items[i]);
    pbw_status status = is_lazy ? pbw_cursor_next_element(runtime, &source, &value) : PBW_OK;
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    PBW_TRY(pbw_runtime_step(runtime));
    PBW_TRY(visit(context, &value));
  }
  return PBW_OK;
}
