// pbwalk/tensor.h: a handle around the tensor layer's cursor.
#include "engine/tensor/tensor.h"

#include <stdlib.h>

#include "engine/message/document.h"
#include "engine/tensor/store.h"
#include "pbwalk/message.h"

#define BATCH_SIZE 256

struct pbw_tensor {
  pbw_message* message;
  uint64_t generation;
  // Of its own, since it may be released on another thread than its message's.
  pbw_budget budget;
  pbw_arena arena;
  pbw_elements elements;
};

pbw_status pbw_tensor_open(const pbw_message* message, pbw_tensor** tensor, pbw_error** error) {
  *tensor = NULL;
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  pbw_tensor* self = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  self->generation = pbw_message_generation(message);
  pbw_budget_init(&self->budget, reader->limits.max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  pbw_status status = pbw_message_pin(message, &self->message, error);
  if (status == PBW_OK) {
    status = pbw_elements_open(reader, &self->arena, &view, pbw_message_backing(message)->path,
                               &self->elements);
  }
  if (status == PBW_OK) {
    *tensor = self;
  } else {
    pbw_tensor_free(self);
  }
  return status;
}

void pbw_tensor_free(pbw_tensor* tensor) {
  if (!tensor) return;
  pbw_elements_close(&tensor->elements);
  pbw_arena_free(&tensor->arena);
  pbw_message_release(tensor->message);
  free(tensor);
}

pbw_element_type pbw_tensor_element_type(const pbw_tensor* tensor) {
  return tensor->elements.head.element_type;
}

const char* pbw_tensor_type_name(const pbw_tensor* tensor) {
  return tensor->elements.head.type_name;
}

size_t pbw_tensor_rank(const pbw_tensor* tensor) { return tensor->elements.head.rank; }

const uint64_t* pbw_tensor_shape(const pbw_tensor* tensor) { return tensor->elements.head.shape; }

uint64_t pbw_tensor_count(const pbw_tensor* tensor) { return tensor->elements.head.count; }

static pbw_status enter(const pbw_tensor* self, pbw_error** error) {
  if (self->generation != pbw_message_generation(self->message)) {
    return pbw_fail(error, PBW_ERROR_STALE, "the message was edited after the tensor was opened");
  }
  pbw_view view;
  pbw_reader* reader;
  return pbw_message_enter(self->message, &view, &reader, error);
}

pbw_status pbw_tensor_data(const pbw_tensor* tensor, pbw_bytes* data, pbw_error** error) {
  *data = (pbw_bytes){0};
  PBW_TRY(enter(tensor, error));
  *data = tensor->elements.array;
  return PBW_OK;
}

static pbw_status read_strings(pbw_elements* elements, pbw_bytes* strings, size_t capacity,
                               size_t* count) {
  for (pbw_view string; *count < capacity; ++*count) {
    pbw_status status = pbw_elements_next(elements, &string);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    strings[*count] = pbw_view_bytes(&string);
  }
  return PBW_OK;
}

pbw_status pbw_tensor_read(pbw_tensor* tensor, void* elements, size_t capacity, size_t* count,
                           pbw_error** error) {
  *count = 0;
  PBW_TRY(enter(tensor, error));
  const pbw_tensor_head* head = &tensor->elements.head;
  if (head->kind == PBW_KIND_BYTES)
    return read_strings(&tensor->elements, elements, capacity, count);
  size_t element_size = pbw_element_type_widened_size(head->element_type);
  uint64_t values[BATCH_SIZE];
  for (size_t got = 1; *count < capacity && got; *count += got / head->parts) {
    size_t wanted = PBW_MIN(capacity - *count, (size_t)BATCH_SIZE / head->parts);
    PBW_TRY(pbw_elements_read(&tensor->elements, values, wanted * head->parts, &got));
    pbw_store_units((char*)elements + *count * element_size, element_size / head->parts, values,
                    got);
  }
  return PBW_OK;
}

// ---- Making one ----

static pbw_status check_array(const pbw_type* type, const pbw_array* array,
                              const pbw_element_layout** element, pbw_error** error) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(type);
  const char* name = type->full_name.data;
  const pbw_element_traits* traits = pbw_element_traits_of(array->type);
  if (!traits)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "there is no element type %d", array->type);
  if (!pbw_type_is_dense_tensor(type))
    return pbw_fail(error, PBW_ERROR_TYPE, "no hint describes \"%s\" as a dense tensor", name);
  *element = pbw_layout_element(layout, array->type);
  if (!*element || !pbw_layout_storage(layout, *element))
    return pbw_fail(error, PBW_ERROR_TYPE, "\"%s\" cannot hold %s", name, traits->name);
  if (!pbw_layout_has_room(layout, array->shape, array->rank))
    return pbw_fail(error, PBW_ERROR_TYPE, "\"%s\" has no way to tell that shape", name);
  size_t size = traits->bits ? pbw_unit_size(traits) * traits->parts : sizeof(pbw_bytes);
  if (array->data.size % size == 0 && array->data.size / size == array->count) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "%zu bytes do not fit the shape and %s",
                  array->data.size, traits->name);
}

pbw_status pbw_message_new_tensor(const pbw_type* type, pbw_element_type element_type,
                                  const uint64_t* shape, size_t rank, const void* data, size_t size,
                                  const pbw_limits* limits, pbw_message** message,
                                  pbw_error** error) {
  *message = NULL;
  pbw_limits own;
  PBW_TRY(pbw_limits_resolve(limits, &own, error));
  pbw_array array = {element_type, rank, shape, pbw_shape_product(shape, rank),
                     .data = {data, size}};
  const pbw_element_layout* element = NULL;
  PBW_TRY(check_array(type, &array, &element, error));
  pbw_budget budget;
  pbw_budget_init(&budget, own.max_memory);
  pbw_reader reader;
  pbw_reader_init(&reader, &own, &budget);
  reader.error = error;
  pbw_store store;
  pbw_store_begin(&store, &budget, pbw_tensor_layout_of(type), element, shape, rank,
                  array.count * pbw_element_traits_of(element_type)->parts);
  pbw_elements elements;
  pbw_status status = pbw_elements_open_array(&reader, &reader.scratch, &array, &elements);
  if (status == PBW_OK) status = pbw_store_elements(&store, &elements);
  status = pbw_store_finish(&store, status, error);
  pbw_backing backing = {
      .origin = {.type = type, .bytes = pbw_out_bytes(&store.out), .is_derived = true}};
  if (status == PBW_OK) status = pbw_message_adopt_copy(&backing, &own, message, error);
  pbw_out_free(&store.out);
  pbw_reader_free(&reader);
  return status;
}
