#include "engine/tensor/store.h"

#include "engine/view/accepts.h"

// ---- What a layout allows ----

const pbw_element_layout* pbw_layout_element(const pbw_tensor_layout* layout,
                                             pbw_element_type type) {
  for (size_t i = 0; i < layout->elements.count; i++) {
    if (layout->elements.items[i].type == type) return &layout->elements.items[i];
  }
  return NULL;
}

const pbw_field* pbw_layout_storage(const pbw_tensor_layout* layout,
                                    const pbw_element_layout* element) {
  if (element->type != PBW_ELEMENT_STRING) return layout->raw ? layout->raw : element->field;
  return element->field || !layout->raw_holds_strings ? element->field : layout->raw;
}

bool pbw_layout_stores_in(const pbw_tensor_layout* layout, const pbw_field* field) {
  for (size_t i = 0; i < layout->elements.count; i++) {
    const pbw_field* storage = layout->elements.items[i].field;
    if (storage && storage->index == field->index) return true;
  }
  pbw_tensor_role role =
      pbw_tensor_role_of(&(pbw_tensor_head){.layout = layout, .storage = layout->raw}, field);
  return role == PBW_TENSOR_VALUES || role == PBW_TENSOR_PLACE;
}

// The last field on the way to the sizes that is repeated; or the length of the way.
static size_t find_repeated(const pbw_tensor_layout* layout) {
  for (size_t i = layout->shape_path_size; i--;) {
    if (layout->shape_path[i]->kind == PBW_KIND_LIST) return i;
  }
  return layout->shape_path_size;
}

bool pbw_layout_has_room(const pbw_tensor_layout* layout, const uint64_t* shape, size_t rank) {
  size_t length = layout->shape_path_size;
  for (size_t i = 0; length && i < rank; i++) {
    if (!pbw_accepts_integer(layout->shape_path[length - 1], false, shape[i])) return false;
  }
  return rank == 1 || find_repeated(layout) < length;
}

// ---- Records ----

static void write_bits(pbw_store* self, const pbw_field* field, uint64_t bits) {
  if (field->type == PBW_TYPE_INT32 || field->type == PBW_TYPE_SINT32)
    bits = (uint64_t)(int32_t)bits;
  self->out.at = pbw_write_bits(pbw_out_reserve(&self->out, PBW_VARINT_MAX), field->tag,
                                pbw_wire_bits(field, bits));
}

static void write_number(pbw_store* self, const pbw_field* field, uint64_t bits) {
  if (!bits && field->kind != PBW_KIND_LIST && !field->has_presence) return;
  pbw_out_varint(&self->out, field->tag);
  write_bits(self, field, bits);
}

// From that step of the path on, which is at most PBW_SHAPE_PATH_MAX long.
static void write_sizes(pbw_store* self, size_t step, const uint64_t* shape, size_t rank) {
  const pbw_field* field = self->layout->shape_path[step];
  bool repeats = step == find_repeated(self->layout);
  for (size_t i = 0; i < (repeats ? rank : 1); i++) {
    if (!field->message) {
      write_number(self, field, shape[i]);
      continue;
    }
    pbw_opening opening = pbw_builder_open_any(&self->builder, pbw_field_delimiter(field));
    write_sizes(self, step + 1, i ? shape + i : shape, repeats ? 1 : rank);
    pbw_builder_close_any(&self->builder, pbw_field_delimiter(field), opening);
  }
}

static bool is_packed(const pbw_store* self) {
  return self->layout->packs_narrow_elements && self->traits->bits % 8;
}

static bool has_late_length(const pbw_store* self) {
  return (self->field->kind == PBW_KIND_LIST) == (self->traits->bits != 0);
}

void pbw_store_begin(pbw_store* self, pbw_budget* budget, const pbw_tensor_layout* layout,
                     const pbw_element_layout* element, const uint64_t* shape, size_t rank,
                     uint64_t count) {
  *self = (pbw_store){.builder.out = &self->out,
                      .layout = layout,
                      .element = element,
                      .traits = pbw_element_traits_of(element->type),
                      .field = pbw_layout_storage(layout, element)};
  pbw_out_init_memory(&self->out, budget);
  pbw_out_init_memory(&self->strings, budget);
  if (layout->shape_path_size) write_sizes(self, 0, shape, rank);
  if (layout->type_field) write_number(self, layout->type_field, (uint64_t)element->number);
  if (has_late_length(self)) {
    self->opening = pbw_builder_open(&self->builder, PBW_LENGTH_TAG(self->field->number));
  } else if (self->traits->bits) {
    uint64_t size = is_packed(self) ? (count * self->traits->bits + 7) / 8
                                    : count * pbw_unit_size(self->traits);
    pbw_out_varint(&self->out, self->field->tag);
    pbw_out_varint(&self->out, size);
    (void)pbw_builder_reserve(&self->builder, size + sizeof size);
  }
}

// ---- Values ----

static void write_unit(pbw_store* self, uint64_t unit) {
  if (self->field->kind == PBW_KIND_LIST) {
    if (self->traits->kind == PBW_KIND_INT && !is_packed(self))
      pbw_element_decode(self->traits, &unit, 1);
    write_bits(self, self->field, unit);
  } else {
    memcpy(pbw_out_reserve(&self->out, sizeof unit), &unit, sizeof unit);
    self->out.at += pbw_unit_size(self->traits);
  }
}

static void end_unit(pbw_store* self) {
  write_unit(self, self->unit);
  self->unit = 0;
  self->unit_bits = 0;
}

void pbw_store_number(pbw_store* self, uint64_t pattern) {
  if (!is_packed(self)) {
    write_unit(self, pattern);
    return;
  }
  self->unit |= (uint8_t)(pattern << self->unit_bits);
  if ((self->unit_bits += self->traits->bits) == 8) end_unit(self);
}

void pbw_store_string(pbw_store* self, pbw_bytes string) {
  bool is_listed = self->field->kind == PBW_KIND_LIST;
  if (is_listed) pbw_out_varint(&self->out, self->field->tag);
  pbw_out_varint(&self->out, string.size);
  pbw_out_write(is_listed ? &self->out : &self->strings, string.data, string.size);
}

static void store_units(pbw_store* self, bool are_packed, pbw_bytes units, size_t count) {
  size_t size = pbw_unit_size(self->traits), bits = self->traits->bits;
  if (bits >= 8 && self->field->kind != PBW_KIND_LIST) {
    pbw_out_write(&self->out, units.data, units.size);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    uint64_t unit = 0;
    memcpy(&unit, units.data + (are_packed ? i * bits / 8 : i * size), size);
    pbw_store_number(self, unit >> (are_packed ? i * bits % 8 : 0) & UINT64_MAX >> (64 - bits));
  }
}

pbw_status pbw_store_elements(pbw_store* self, pbw_elements* elements) {
  for (size_t count = self->traits->bits; count;) {
    pbw_bytes units;
    PBW_TRY(pbw_elements_read_units(elements, &units, &count));
    store_units(self, elements->is_packed, units, count);
  }
  pbw_view value;
  pbw_status status;
  while ((status = pbw_elements_next(elements, &value)) == PBW_OK) {
    uint64_t pattern = 0;
    if (!self->traits->bits) {
      pbw_store_string(self, pbw_view_bytes(&value));
    } else {
      pbw_element_encode(self->traits, &value, &pattern);
      pbw_store_number(self, pattern);
    }
  }
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_store_finish(pbw_store* self, pbw_status status, pbw_error** error) {
  if (self->unit_bits) end_unit(self);
  pbw_out_write(&self->out, self->strings.begin, pbw_out_bytes(&self->strings).size);
  status = pbw_out_close(&self->strings, status, error);
  if (has_late_length(self)) pbw_builder_close(&self->builder, self->opening);
  return pbw_builder_finish(&self->builder, status, error);
}
