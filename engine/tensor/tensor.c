// Finds a tensor's type, shape and values, and decodes the values a batch at a time.
#include "engine/tensor/tensor.h"

#include <inttypes.h>

#include "engine/tensor/element.h"
#include "engine/tensor/external_crc.h"
#include "engine/tensor/sparse.h"

// A multiple of the values in any unit or element.
#define BATCH_SIZE 256
#define FILE_BUFFER_SIZE ((uint64_t)1 << 16)
// Keeps sizes in bytes, at 16 an element, inside 64 bits.
#define MAX_COUNT ((uint64_t)1 << 59)

// Values are stored in units: the integers of a list, or runs of `unit_size` bytes.
typedef struct pbw_elements_state {
  pbw_reader* reader;
  pbw_view tensor;
  const pbw_element_traits* traits;
  const pbw_element_layout* element;
  pbw_view storage;  // A LIST or BYTES; NULL if nothing is stored or the values are external.
  pbw_external external;
  pbw_sparse* sparse;      // Or NULL.
  const pbw_array* array;  // In place of a message, or NULL.
  unsigned unit_size;
  unsigned unit_values;
  bool is_peeking;

  uint64_t stored;  // Values; the rest, up to `total`, repeat the last element.
  uint64_t total;
  uint64_t decoded;
  pbw_cursor cursor;
  const char* at;  // In bytes, or in the file's buffer.
  const char* end;
  const char* lengths;  // Of raw strings, before `at`.
  int fd;
  char* buffer;

  pbw_view last_string;
  uint64_t last[2];
  uint64_t* batch;
  size_t batch_at;
  size_t batch_count;
} state;

#define FAIL(self, status, ...) \
  pbw_reader_fail_in((self)->reader, status, &(self)->tensor, __VA_ARGS__)

// ---- Type and shape ----

static pbw_status find_element(state* self, const pbw_tensor_layout* layout) {
  pbw_view tag;
  PBW_TRY(pbw_layout_get(self->reader, &self->tensor, layout->type_field, &tag));
  if (!tag.kind && layout->type_field) pbw_view_default(self->reader, layout->type_field, &tag);
  for (size_t i = 0; i < layout->elements.count; i++) {
    self->element = &layout->elements.items[i];
    if (!layout->type_field || self->element->number == tag.integer) return PBW_OK;
  }
  const pbw_field* field = layout->type_field;
  const pbw_enum* names =
      field->hint && field->hint->enumeration ? field->hint->enumeration : field->enumeration;
  const pbw_enum_value* value = names ? pbw_enum_for_number(names, (int32_t)tag.integer) : NULL;
  if (value)
    return FAIL(self, PBW_ERROR_TYPE, "cannot decode a tensor whose \"%s\" is %s", field->name.data,
                value->name);
  return FAIL(self, PBW_ERROR_TYPE, "cannot decode a tensor whose \"%s\" is %" PRId64,
              field->name.data, tag.integer);
}

pbw_status pbw_tensor_find_element(pbw_reader* reader, const pbw_view* tensor,
                                   const pbw_element_layout** element) {
  state self = {.reader = reader, .tensor = *tensor};
  pbw_status status = find_element(&self, pbw_tensor_layout_of(tensor->type));
  *element = self.element;
  return status;
}

typedef PBW_VECTOR(uint64_t) sizes;

// `path` is what remains below `value`. Its length, at most PBW_SHAPE_PATH_MAX, bounds the depth.
static pbw_status collect_sizes(state* self, pbw_arena* arena, const pbw_view* value,
                                const pbw_field* const* path, size_t path_size, sizes* shape) {
  pbw_view inner;
  if (value->kind == PBW_KIND_LIST) {
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, value);
    pbw_status status;
    while ((status = pbw_cursor_next(self->reader, &cursor, &inner)) == PBW_OK) {
      PBW_TRY(collect_sizes(self, arena, &inner, path, path_size, shape));
    }
    return status == PBW_END ? PBW_OK : status;
  }
  if (path_size) {
    PBW_TRY(pbw_layout_get(self->reader, value, path[0], &inner));
    if (!inner.kind) pbw_view_default(self->reader, path[0], &inner);
    return collect_sizes(self, arena, &inner, path + 1, path_size - 1, shape);
  }
  if (value->kind != PBW_KIND_UINT && value->integer < 0) {
    return FAIL(self, PBW_ERROR_DATA, "dimension %zu of the tensor has size %" PRId64, shape->count,
                value->integer);
  }
  uint64_t* size = PBW_PUSH(arena, shape);
  if (!size) return pbw_reader_fail_memory(self->reader);
  *size = value->unsigned_integer;
  return PBW_OK;
}

static pbw_status count_units(state* self, uint64_t* units, uint64_t* stray_bytes) {
  size_t count = 0;
  *stray_bytes = 0;
  if (self->storage.kind == PBW_KIND_LIST) {
    PBW_TRY(pbw_view_count(self->reader, &self->storage, &count));
    *units = count;
    return PBW_OK;
  }
  uint64_t size = self->storage.kind ? self->storage.size : self->external.length;
  *units = size / self->unit_size;
  *stray_bytes = size % self->unit_size;
  return PBW_OK;
}

uint64_t pbw_shape_product(const uint64_t* shape, size_t rank) {
  uint64_t count = 1;
  for (size_t i = 0; i < rank; i++) {
    if (__builtin_mul_overflow(count, shape[i], &count)) count = UINT64_MAX;
  }
  return count;
}

static pbw_status find_shape(state* self, pbw_arena* arena, pbw_tensor_head* head) {
  const pbw_tensor_layout* layout = head->layout;
  sizes shape = {0};
  if (layout->shape_path_size) {
    PBW_TRY(collect_sizes(self, arena, &self->tensor, layout->shape_path, layout->shape_path_size,
                          &shape));
  } else {
    if (!self->traits->bits && self->storage.kind == PBW_KIND_BYTES) {
      return FAIL(self, PBW_ERROR_DATA, "raw strings cannot be told apart without a shape");
    }
    uint64_t* size = PBW_PUSH(arena, &shape);
    if (!size) return pbw_reader_fail_memory(self->reader);
    uint64_t stray_bytes;
    PBW_TRY(count_units(self, size, &stray_bytes));
    *size = *size * self->unit_values / head->parts;
  }
  head->shape = shape.items;
  head->rank = shape.count;
  head->count = pbw_shape_product(shape.items, shape.count);
  if (head->count > MAX_COUNT)
    return FAIL(self, PBW_ERROR_DATA, "the tensor's shape claims more elements than can exist");
  return PBW_OK;
}

static void take_type(state* self, pbw_element_type type, const char* name, pbw_tensor_head* head) {
  const pbw_element_traits* traits = self->traits = pbw_element_traits_of(type);
  head->type_name = name;
  head->element_type = type;
  head->kind = traits->kind;
  head->parts = traits->parts;
  self->unit_size = (unsigned)pbw_unit_size(traits);
  bool packs = head->layout && head->layout->packs_narrow_elements && traits->bits % 8;
  self->unit_values = packs ? 8U / traits->bits : 1;
}

static pbw_status describe_sparse(state* self, pbw_arena* arena, pbw_tensor_head* head) {
  pbw_view values;
  PBW_TRY(pbw_sparse_part(self->reader, &self->tensor, head->layout->sparse_values, &values));
  PBW_TRY(pbw_tensor_find_element(self->reader, &values, &self->element));
  take_type(self, self->element->type, self->element->name, head);
  return find_shape(self, arena, head);
}

// `self->storage`, if it is set, stands for the raw field.
static pbw_status describe(state* self, pbw_arena* arena, pbw_tensor_head* head) {
  pbw_reader* reader = self->reader;
  const pbw_view* tensor = &self->tensor;
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(tensor->type);
  *head = (pbw_tensor_head){.layout = layout};
  if (!layout) {
    return FAIL(self, PBW_ERROR_TYPE, "no hint describes \"%s\" as a tensor",
                tensor->type->full_name.data);
  }
  if (layout->sparse_values) return describe_sparse(self, arena, head);
  PBW_TRY(find_element(self, layout));
  take_type(self, self->element->type, self->element->name, head);

  pbw_view raw = self->storage;
  self->storage.kind = PBW_KIND_NULL;
  PBW_TRY(pbw_external_describe(reader, tensor, &self->external));
  head->location = self->external.location;
  if (!head->location.data) {
    head->storage = self->traits->bits || layout->raw_holds_strings ? layout->raw : NULL;
    PBW_TRY(pbw_layout_get(reader, tensor, head->storage, &self->storage));
    if (raw.kind && head->storage) self->storage = raw;
    if (!self->storage.kind) {
      head->storage = self->element->field;
      PBW_TRY(pbw_layout_get(reader, tensor, head->storage, &self->storage));
    }
  }
  return find_shape(self, arena, head);
}

pbw_status pbw_tensor_describe(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                               pbw_tensor_head* head) {
  state self = {.reader = reader, .tensor = *message};
  return describe(&self, arena, head);
}

// ---- Opening ----

static pbw_status may_skip_counting(state* self, uint64_t needed, bool* answer) {
  enum { kLongRun = 1 << 20 };
  *answer = false;
  if (!self->is_peeking || self->storage.kind != PBW_KIND_LIST ||
      PBW_TAG_WIRE_TYPE(self->storage.field->tag) != PBW_WIRE_VARINT) {
    return PBW_OK;
  }
  pbw_cursor cursor = self->cursor;
  pbw_view first;
  pbw_status status = pbw_cursor_next(self->reader, &cursor, &first);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  size_t rest = cursor.run == cursor.run_end ? 0 : (size_t)(cursor.run_end - cursor.run);
  *answer = rest >= kLongRun && needed <= rest + 1 && needed > rest / PBW_VARINT_MAX;
  return PBW_OK;
}

static pbw_status limit_implied(state* self, uint64_t implied) {
  if (implied <= self->reader->limits.max_elements) return PBW_OK;
  pbw_status status = FAIL(self, PBW_ERROR_LIMIT,
                           "the tensor's shape implies %" PRIu64
                           " elements that are not stored, more than the limit of %" PRIu64,
                           implied, self->reader->limits.max_elements);
  return pbw_advise_limit(self->reader->error, status, "max_elements");
}

static pbw_status check_count(state* self, const pbw_tensor_head* head) {
  uint64_t needed = (self->total + self->unit_values - 1) / self->unit_values;
  uint64_t units = needed;
  uint64_t stray_bytes = 0;
  bool is_trusted;
  PBW_TRY(may_skip_counting(self, needed, &is_trusted));
  if (!is_trusted) PBW_TRY(count_units(self, &units, &stray_bytes));
  self->stored = PBW_MIN(units * self->unit_values, self->total);
  if (units == needed && !stray_bytes) return PBW_OK;

  bool is_raw = head->location.data || (head->storage && head->storage == head->layout->raw);
  if (head->layout->ignores_surplus && !is_raw && units > needed) return PBW_OK;
  if (head->layout->repeats_last && !is_raw && units < needed && !stray_bytes &&
      units % head->parts == 0) {
    return limit_implied(self, (self->total - self->stored) / head->parts);
  }
  bool is_list = self->storage.kind == PBW_KIND_LIST;
  uint64_t scale = is_list ? 1 : self->unit_size;
  pbw_bytes place = head->storage ? head->storage->name : head->location;
  if (!place.data) return FAIL(self, PBW_ERROR_DATA, "the tensor has a shape but no values");
  return FAIL(self, PBW_ERROR_DATA,
              "the tensor's type and shape need %" PRIu64 " %s%s, but \"%.*s\" has %" PRIu64,
              needed * scale, is_list ? "value" : "byte", needed * scale == 1 ? "" : "s",
              PBW_QUOTE(place), units * scale + stray_bytes);
}

static pbw_status check_raw_strings(state* self, const pbw_tensor_head* head) {
  self->lengths = self->at;
  uint64_t sum = 0;
  for (uint64_t i = 0; self->at && i < self->total; i++) {
    uint64_t length;
    self->at = pbw_read_varint(self->at, self->end, &length);
    if (__builtin_add_overflow(sum, length, &sum)) self->at = NULL;
  }
  self->stored = self->total;
  if (self->at && sum == (uint64_t)(self->end - self->at)) return PBW_OK;
  return FAIL(self, PBW_ERROR_DATA,
              "\"%s\" does not hold the %" PRIu64 " strings of the tensor's shape",
              head->storage->name.data, self->total);
}

static pbw_status read_external_strings(state* self) {
  pbw_bytes lengths, content;
  PBW_TRY(pbw_external_read_strings(self->reader, &self->tensor, &self->external, self->fd,
                                    self->total, &lengths, &content));
  self->lengths = lengths.data;
  self->at = content.data;
  self->end = content.data + content.size;
  self->stored = self->total;
  return PBW_OK;
}

// Where the values already are an array: bytes, or one packed run of fixed-width numbers.
static pbw_bytes find_array(const state* self) {
  pbw_bytes none = {0};
  if (self->traits->bits < 8 || self->stored != self->total || !self->total) return none;
  if (self->storage.kind == PBW_KIND_BYTES) return pbw_view_bytes(&self->storage);
  if (self->storage.kind != PBW_KIND_LIST) return none;
  pbw_bytes array = pbw_view_packed_array(&self->storage);
  return array.size == self->total * self->unit_size ? array : none;
}

static pbw_status allocate_batch(state* self, pbw_arena* arena) {
  // Room for the padding of the last unit too.
  self->batch = pbw_arena_alloc(arena, (PBW_MIN(self->total, BATCH_SIZE) + 4) * sizeof(uint64_t));
  return self->batch ? PBW_OK : pbw_reader_fail_memory(self->reader);
}

static void read_from(state* self, pbw_bytes bytes) {
  self->storage = (pbw_view){.kind = PBW_KIND_BYTES, .data = bytes.data, .size = bytes.size};
  self->at = bytes.size ? bytes.data : "";
  self->end = self->at + bytes.size;
}

static pbw_status open_sparse(state* self, pbw_arena* arena, const char* model_path,
                              pbw_elements* elements) {
  if (!(self->sparse = PBW_NEW(arena, pbw_sparse, 1))) return pbw_reader_fail_memory(self->reader);
  *self->sparse =
      (pbw_sparse){.reader = self->reader, .tensor = self->tensor, .head = elements->head};
  PBW_TRY(pbw_sparse_open(self->sparse, arena, model_path));
  elements->sparse_values = &self->sparse->values;
  self->stored = self->total;
  PBW_TRY(limit_implied(self, elements->head.count - self->sparse->values.head.count));
  return allocate_batch(self, arena);
}

static pbw_status open_values(state* self, pbw_arena* arena, const char* model_path,
                              pbw_elements* elements) {
  pbw_reader* reader = self->reader;
  const pbw_tensor_head* head = &elements->head;
  self->total = head->count * head->parts;
  if (head->layout->sparse_values) return open_sparse(self, arena, model_path, elements);
  pbw_view partial;
  PBW_TRY(pbw_layout_get(reader, &self->tensor, head->layout->partial, &partial));
  bool is_partial = partial.kind;
  if (partial.kind == PBW_KIND_LIST) PBW_TRY(pbw_view_has_any(reader, &partial, &is_partial));
  if (is_partial) {
    return FAIL(self, PBW_ERROR_TYPE, "cannot decode a part of a tensor: \"%s\" is set",
                head->layout->partial->name.data);
  }

  if (head->location.data) {
    if (!self->traits->bits && !head->layout->external->holds_strings)
      return FAIL(self, PBW_ERROR_DATA, "strings cannot be external data");
    if (!self->total) return PBW_OK;
    PBW_TRY(pbw_external_open(reader, &self->tensor, model_path, &self->external, &self->fd));
    if (!self->traits->bits) return read_external_strings(self);
    self->buffer = pbw_arena_alloc(arena, PBW_MIN(self->external.length, FILE_BUFFER_SIZE) + 1);
    if (!self->buffer) return pbw_reader_fail_memory(reader);
    self->at = self->end = self->buffer;
  } else if (self->storage.kind == PBW_KIND_LIST) {
    pbw_cursor_init(&self->cursor, &self->storage);
  } else if (self->storage.kind == PBW_KIND_BYTES) {
    read_from(self, pbw_view_bytes(&self->storage));
    if (!self->traits->bits) return check_raw_strings(self, head);
  }
  PBW_TRY(check_count(self, head));
  if (head->location.data && !self->is_peeking) {
    PBW_TRY(pbw_external_verify(reader, &self->tensor, &self->external, self->fd, self->buffer,
                                FILE_BUFFER_SIZE));
  }
  elements->is_packed = self->unit_values > 1;
  elements->array = find_array(self);
  if (elements->array.data) read_from(self, elements->array);
  return allocate_batch(self, arena);
}

// `raw` may be NULL.
static pbw_status open_elements(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                                const pbw_view* raw, const char* model_path, bool is_peeking,
                                pbw_elements* elements) {
  *elements = (pbw_elements){0};
  state* self = elements->state = PBW_NEW(arena, state, 1);
  if (!self) return pbw_reader_fail_memory(reader);
  self->reader = reader;
  self->tensor = *message;
  self->fd = -1;
  self->is_peeking = is_peeking;
  if (raw) self->storage = *raw;
  pbw_status status = describe(self, arena, &elements->head);
  if (status == PBW_OK) status = open_values(self, arena, model_path, elements);
  if (status == PBW_OK) elements->stored = self->stored / elements->head.parts;
  if (status != PBW_OK) pbw_elements_close(elements);
  return status;
}

pbw_status pbw_elements_open(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                             const char* model_path, pbw_elements* elements) {
  return open_elements(reader, arena, message, NULL, model_path, false, elements);
}

pbw_status pbw_elements_peek(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                             const char* model_path, pbw_elements* elements) {
  return open_elements(reader, arena, message, NULL, model_path, true, elements);
}

pbw_status pbw_elements_open_with(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                                  const pbw_view* raw, const char* model_path,
                                  pbw_elements* elements) {
  return open_elements(reader, arena, message, raw, model_path, false, elements);
}

pbw_status pbw_elements_open_array(pbw_reader* reader, pbw_arena* arena, const pbw_array* array,
                                   pbw_elements* elements) {
  *elements =
      (pbw_elements){.head = {.rank = array->rank, .shape = array->shape, .count = array->count},
                     .stored = array->count};
  state* self = PBW_NEW(arena, state, 1);
  if (!self) return pbw_reader_fail_memory(reader);
  *self = (state){.reader = reader, .array = array, .fd = -1};
  take_type(self, array->type, pbw_element_type_name(array->type), &elements->head);
  self->stored = self->total = array->count * elements->head.parts;
  read_from(self, array->data);
  if (self->traits->bits >= 8) elements->array = array->data;
  elements->state = self;
  return allocate_batch(self, arena);
}

void pbw_elements_close(pbw_elements* elements) {
  if (!elements->state) return;
  pbw_fd_close(elements->state->fd);
  if (elements->state->sparse) pbw_sparse_close(elements->state->sparse);
  elements->state = NULL;
}

// ---- Reading ----

static pbw_status read_list(state* self, uint64_t* units, size_t count) {
  for (size_t done = 0, got = 0; done < count; done += got) {
    PBW_TRY(pbw_cursor_read(self->reader, &self->cursor, units + done, count - done, &got));
    if (!got) return FAIL(self, PBW_ERROR_DATA, "the tensor's values changed while they were read");
  }
  return PBW_OK;
}

// The buffer holds a whole number of batches, so it runs out only between them.
static pbw_status refill(state* self) {
  if (self->at < self->end) return PBW_OK;
  pbw_external* file = &self->external;
  size_t size = PBW_MIN(file->length, FILE_BUFFER_SIZE);
  PBW_TRY(pbw_external_read(self->reader, &self->tensor, file->location, self->fd, file->offset,
                            self->buffer, size));
  file->offset += size;
  file->length -= size;
  self->at = self->buffer;
  self->end = self->buffer + size;
  return PBW_OK;
}

static pbw_status read_bytes(state* self, uint64_t* units, size_t count) {
  PBW_TRY(refill(self));
  pbw_load_units(self->at, self->unit_size, units, count);
  self->at += count * self->unit_size;
  return PBW_OK;
}

// For the values that are implied, once those that are stored have been passed as units.
static void keep_last(state* self, pbw_bytes units) {
  size_t parts = self->traits->parts, size = self->unit_size;
  pbw_load_units(units.data + units.size - parts * size, size, self->last, parts);
  self->last[0] >>= (self->stored - 1) % self->unit_values * self->traits->bits;
  pbw_element_decode(self->traits, self->last, parts);
}

pbw_status pbw_elements_read_units(pbw_elements* elements, pbw_bytes* units, size_t* count) {
  enum { kMostBytes = 1 << 20 };
  state* self = elements->state;
  assert(!self->sparse && self->traits->bits && self->batch_at == self->batch_count);
  *units = (pbw_bytes){"", 0};
  *count = 0;
  if (self->decoded >= self->stored) return PBW_OK;
  uint64_t left = self->stored - self->decoded;
  uint64_t unit_count = (left + self->unit_values - 1) / self->unit_values;
  if (self->storage.kind == PBW_KIND_LIST) {
    unit_count = PBW_MIN(unit_count, BATCH_SIZE);
    PBW_TRY(read_list(self, self->batch, unit_count));
    pbw_store_units((char*)self->batch, self->unit_size, self->batch, unit_count);
    *units = (pbw_bytes){(const char*)self->batch, unit_count * self->unit_size};
  } else {
    PBW_TRY(refill(self));
    size_t room = PBW_MIN((size_t)(self->end - self->at), (size_t)kMostBytes);
    unit_count = PBW_MIN(unit_count, room / self->unit_size);
    *units = (pbw_bytes){self->at, unit_count * self->unit_size};
    self->at += units->size;
    if (self->reader->page_releaser)
      pbw_release_pages_behind(self->reader->page_releaser, units->data);
  }
  PBW_TRY(pbw_pace_pass(&self->reader->pace, units->size, self->reader->error));
  *count = PBW_MIN(unit_count * self->unit_values, left);
  if ((self->decoded += *count) == self->stored) keep_last(self, *units);
  return PBW_OK;
}

pbw_status pbw_elements_skip(pbw_elements* elements, uint64_t count) {
  state* self = elements->state;
  assert(!self->decoded && count <= self->total);
  if (self->traits->bits && self->at && count && self->stored) {
    // The last stored value is read, since others may repeat it.
    self->decoded = PBW_MIN(count, self->stored - 1) / BATCH_SIZE * BATCH_SIZE;
    uint64_t size = self->decoded / self->unit_values * self->unit_size;
    if (self->buffer) {
      self->external.offset += size;
      self->external.length -= size;
    } else {
      self->at += size;
    }
    count -= self->decoded;
  }
  for (pbw_view passed; count; count--) PBW_TRY(pbw_elements_next(elements, &passed));
  return PBW_OK;
}

// Leaves the batch empty only at the end.
static pbw_status fill_batch(state* self) {
  uint64_t* batch = self->batch;
  unsigned parts = self->traits->parts;
  self->batch_at = self->batch_count = 0;
  size_t count;
  if (self->sparse) {
    count = PBW_MIN(self->total - self->decoded, BATCH_SIZE);
    PBW_TRY(pbw_sparse_read(self->sparse, batch, count));
  } else if (self->decoded < self->stored) {
    count = PBW_MIN(self->stored - self->decoded, BATCH_SIZE);
    unsigned shared = self->unit_values;
    size_t units = (count + shared - 1) / shared;
    PBW_TRY(self->storage.kind == PBW_KIND_LIST ? read_list(self, batch, units)
                                                : read_bytes(self, batch, units));
    if (shared > 1) {
      for (size_t i = count; i-- > 0;)
        batch[i] = batch[i / shared] >> (i % shared * self->traits->bits);
    }
    pbw_element_decode(self->traits, batch, count);
    memcpy(self->last, batch + count - parts, parts * sizeof *batch);
  } else {
    count = PBW_MIN(self->total - self->decoded, BATCH_SIZE);
    for (size_t i = 0; i < count; i++) batch[i] = self->last[i & (parts - 1)];
  }
  self->decoded += count;
  self->batch_count = count;
  return PBW_OK;
}

pbw_status pbw_elements_read(pbw_elements* elements, uint64_t* values, size_t capacity,
                             size_t* count) {
  state* self = elements->state;
  for (*count = 0; *count < capacity;) {
    if (self->batch_at == self->batch_count) PBW_TRY(fill_batch(self));
    size_t step = PBW_MIN(capacity - *count, self->batch_count - self->batch_at);
    if (!step) break;
    memcpy(values + *count, self->batch + self->batch_at, step * sizeof *values);
    self->batch_at += step;
    *count += step;
  }
  return PBW_OK;
}

static pbw_status next_string(state* self, pbw_view* value) {
  if (self->decoded == self->total) return PBW_END;
  pbw_view* string = &self->last_string;
  if (self->array) {
    pbw_bytes bytes;
    memcpy(&bytes, self->at + self->decoded * sizeof bytes, sizeof bytes);
    *string = (pbw_view){.kind = self->array->is_text ? PBW_KIND_STRING : PBW_KIND_BYTES,
                         .data = bytes.data,
                         .size = bytes.size};
  } else if (self->sparse) {
    PBW_TRY(pbw_sparse_next_string(self->sparse, string));
  } else if (self->decoded < self->stored && !self->lengths) {
    PBW_TRY(pbw_cursor_next(self->reader, &self->cursor, string));
  } else if (self->decoded < self->stored || !string->kind) {
    *string = (pbw_view){.kind = PBW_KIND_BYTES, .data = ""};
    if (self->lengths) {
      uint64_t length;
      self->lengths = pbw_read_varint(self->lengths, self->end, &length);
      string->data = self->at;
      string->size = length;
      self->at += length;
    }
    const pbw_field* field = self->element->field;
    if (field && field->hint && self->reader->use_hints) pbw_view_apply_hint(field, string);
  }
  self->decoded++;
  *value = *string;
  return PBW_OK;
}

pbw_status pbw_elements_next(pbw_elements* elements, pbw_view* value) {
  state* self = elements->state;
  if (!self->traits->bits) return next_string(self, value);
  if (self->batch_at == self->batch_count) {
    if (self->decoded == self->total) return PBW_END;
    PBW_TRY(fill_batch(self));
  }
  *value =
      (pbw_view){.kind = self->traits->kind, .unsigned_integer = self->batch[self->batch_at++]};
  return PBW_OK;
}
