#include "engine/tensor/sparse.h"

#include <inttypes.h>

#define FAIL(self, ...) \
  pbw_reader_fail_in((self)->reader, PBW_ERROR_DATA, &(self)->tensor, __VA_ARGS__)

pbw_status pbw_sparse_part(pbw_reader* reader, const pbw_view* tensor, const pbw_field* field,
                           pbw_view* part) {
  PBW_TRY(pbw_layout_get(reader, tensor, field, part));
  if (!part->kind) pbw_view_default(reader, field, part);
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(part->type);
  if (layout && !layout->sparse_values) return PBW_OK;
  return pbw_reader_fail_in(reader, PBW_ERROR_TYPE, tensor,
                            "no hint describes \"%s\" as a dense tensor", field->name.data);
}

static pbw_status take_index(pbw_sparse* self) {
  const pbw_tensor_head* head = &self->head;
  if (self->taken == self->values.head.count) {
    self->next = head->count;
    return PBW_OK;
  }
  uint64_t place = 0;
  for (size_t i = 0; i < self->width; i++) {
    pbw_view number;
    PBW_TRY(pbw_elements_next(&self->indices, &number));
    uint64_t size = self->width == 1 ? head->count : head->shape[i];
    if (number.unsigned_integer >= size)
      return FAIL(self, "index %" PRIu64 " of the sparse tensor is outside its shape", self->taken);
    place = place * size + number.unsigned_integer;
  }
  if (self->taken && place <= self->next) {
    return FAIL(self, "index %" PRIu64 " of the sparse tensor is not above the one before it",
                self->taken);
  }
  self->taken++;
  self->next = place;
  return PBW_OK;
}

static pbw_status check_parts(pbw_sparse* self) {
  const pbw_tensor_head *values = &self->values.head, *indices = &self->indices.head;
  if (indices->kind != PBW_KIND_INT && indices->kind != PBW_KIND_UINT)
    return FAIL(self, "the sparse tensor's indices are %s, not integers", indices->type_name);
  self->width = indices->rank == 2 ? self->head.rank : 1;
  if (indices->rank && indices->rank <= 2 && indices->shape[0] == values->count &&
      (indices->rank == 1 || indices->shape[1] == self->width)) {
    return PBW_OK;
  }
  return FAIL(self,
              "the sparse tensor has %" PRIu64 " value%s, so its indices need the shape [%" PRIu64
              "] or [%" PRIu64 ",%zu]",
              values->count, values->count == 1 ? "" : "s", values->count, values->count,
              self->head.rank);
}

pbw_status pbw_sparse_open(pbw_sparse* self, pbw_arena* arena, const char* model_path) {
  pbw_reader* reader = self->reader;
  pbw_view values, indices;
  PBW_TRY(pbw_sparse_part(reader, &self->tensor, self->head.layout->sparse_values, &values));
  PBW_TRY(pbw_sparse_part(reader, &self->tensor, self->head.layout->sparse_indices, &indices));
  PBW_TRY(pbw_elements_open(reader, arena, &values, model_path, &self->values));
  uint64_t count = self->values.head.count;
  self->next = self->head.count;
  if (!count) return PBW_OK;
  if (!self->head.count) return FAIL(self, "the sparse tensor has values, but no place for any");
  pbw_view given;
  PBW_TRY(pbw_layout_get(reader, &self->tensor, self->head.layout->sparse_indices, &given));
  if (!given.kind) return FAIL(self, "the sparse tensor has values, but no indices");
  PBW_TRY(pbw_elements_open(reader, arena, &indices, model_path, &self->indices));
  PBW_TRY(check_parts(self));
  while (self->taken < count) PBW_TRY(take_index(self));
  pbw_elements_close(&self->indices);
  PBW_TRY(pbw_elements_open(reader, arena, &indices, model_path, &self->indices));
  self->taken = 0;
  return take_index(self);
}

void pbw_sparse_close(pbw_sparse* self) {
  pbw_elements_close(&self->values);
  pbw_elements_close(&self->indices);
}

pbw_status pbw_sparse_read(pbw_sparse* self, uint64_t* values, size_t count) {
  size_t parts = self->head.parts;
  memset(values, 0, count * sizeof *values);
  uint64_t start = self->at;
  for (self->at += count / parts; self->next < self->at;) {
    PBW_TRY(pbw_elements_read(&self->values, values + (self->next - start) * parts, parts, &count));
    PBW_TRY(take_index(self));
  }
  return PBW_OK;
}

pbw_status pbw_sparse_next_string(pbw_sparse* self, pbw_view* string) {
  if (self->at++ < self->next) {
    *string = (pbw_view){.kind = PBW_KIND_BYTES, .data = ""};
    return PBW_OK;
  }
  PBW_TRY(pbw_elements_next(&self->values, string));
  return take_index(self);
}
