#include "engine/table/serialized.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/budget.h"
#include "engine/table/arrays.h"

// The array that has the message, and its index there.
static const struct ArrowArray* locate(const pbw_serialized* self, size_t number, int64_t* index) {
  const struct ArrowArray* array = &self->arrays[number];
  if (self->is_in_struct) *index += array->offset;
  return self->is_in_struct ? array->children[0] : array;
}

static pbw_status take_type(pbw_serialized* self, struct ArrowArrayStream* stream,
                            pbw_error** error) {
  struct ArrowSchema schema;
  int failure = stream->get_schema(stream, &schema);
  if (failure) return pbw_fail_arrow_stream(stream, failure, error);
  self->is_in_struct = strcmp(schema.format, "+s") == 0 && schema.n_children == 1;
  const char* format = self->is_in_struct ? schema.children[0]->format : schema.format;
  self->width = strpbrk(format, "zZ") ? pbw_format_bytes_width(format) : 0;
  pbw_status status = self->width ? PBW_OK
                                  : pbw_fail(error, PBW_ERROR_TYPE,
                                             "serialized messages are one column of a binary type, "
                                             "not of Arrow's type \"%s\"",
                                             format);
  schema.release(&schema);
  return status;
}

static pbw_status take_arrays(pbw_serialized* self, struct ArrowArrayStream* stream,
                              pbw_error** error) {
  for (uint64_t record = 0;;) {
    if (!pbw_budget_reserve(NULL, &self->arrays, &self->capacity, self->count + 1,
                            sizeof *self->arrays))
      return pbw_fail_memory(error);
    struct ArrowArray* next = &self->arrays[self->count];
    int failure = stream->get_next(stream, next);
    if (failure) return pbw_fail_arrow_stream(stream, failure, error);
    if (!next->release) return PBW_OK;
    int64_t first = 0;
    const struct ArrowArray* array = locate(self, self->count++, &first);
    for (int64_t i = 0; i < next->length; i++) {
      record++;
      if (!pbw_array_is_null(array, first + i) && !pbw_array_is_null(next, i)) continue;
      return pbw_fail(error, PBW_ERROR_DATA,
                      "value %" PRIu64
                      " of the array is null, which is no message; drop the nulls, "
                      "or fill them with empty bytes",
                      record);
    }
  }
}

pbw_status pbw_serialized_take(pbw_serialized* self, struct ArrowArrayStream* stream,
                               pbw_error** error) {
  pbw_status status = take_type(self, stream, error);
  if (status == PBW_OK) status = take_arrays(self, stream, error);
  stream->release(stream);
  return status;
}

void pbw_serialized_free(pbw_serialized* self) {
  for (size_t i = 0; i < self->count; i++) self->arrays[i].release(&self->arrays[i]);
  free(self->arrays);
}

int pbw_serialized_read(void* cursor, char* data, size_t capacity, size_t* size) {
  pbw_serialized_cursor* self = cursor;
  const pbw_serialized* all = self->messages;
  for (*size = 0; *size < capacity && self->array < all->count;) {
    if (self->offset < self->record.size) {
      size_t count = PBW_MIN(self->record.size - self->offset, capacity - *size);
      memcpy(data + *size, self->record.data + self->offset, count);
      self->offset += count;
      *size += count;
    } else if (self->index == all->arrays[self->array].length) {
      self->array++;
      self->index = 0;
    } else {
      int64_t index = self->index++;
      const struct ArrowArray* array = locate(all, self->array, &index);
      pbw_bytes message = pbw_array_bytes(array, index, all->width);
      self->offset = self->record.size = 0;
      pbw_sink sink = {pbw_buffer_write, &self->record};
      if (pbw_write_record(PBW_SERIALIZED_FRAMING, message.data, message.size, &sink, NULL) !=
          PBW_OK)
        return ENOMEM;
    }
  }
  return 0;
}
