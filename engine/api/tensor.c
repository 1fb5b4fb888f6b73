// pbwalk/tensor.h: a handle around the tensor layer's cursor.
#include "engine/tensor/tensor.h"

#include <stdlib.h>

#include "engine/message/document.h"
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
  self->message = pbw_message_retain(message);
  self->generation = pbw_message_generation(message);
  pbw_budget_init(&self->budget, reader->limits.max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  pbw_status status = pbw_elements_open(reader, &self->arena, &view,
                                        pbw_message_backing(message)->path, &self->elements);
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

PBW_INLINE void store(char* to, size_t size, const uint64_t* values, size_t count) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * size, &values[i], size);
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
    char* to = (char*)elements + *count * element_size;
    switch (element_size / head->parts) {
      case 1:
        store(to, 1, values, got);
        break;
      case 2:
        store(to, 2, values, got);
        break;
      case 4:
        store(to, 4, values, got);
        break;
      default:
        store(to, 8, values, got);
        break;
    }
  }
  return PBW_OK;
}
