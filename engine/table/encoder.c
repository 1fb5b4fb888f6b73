#include "engine/table/encoder.h"

#include "engine/format/common/clock.h"
#include "engine/table/arrays.h"
#include "engine/value/number.h"
#include "engine/view/accepts.h"
#include "engine/wire/builder.h"

typedef struct writer {
  pbw_encoder* encoder;
  pbw_builder builder;
  pbw_error** error;
} writer;

// A value of an array, with any dictionary behind it.
typedef struct place {
  const struct ArrowArray* array;  // NULL for a null.
  int64_t index;
} place;

static place find(const pbw_step* step, const struct ArrowArray* array, int64_t index) {
  if (step->class_ == PBW_ARROW_NULL || pbw_array_is_null(array, index)) return (place){0};
  if (!step->index_width) return (place){array, index};
  index = (int64_t)pbw_array_bits(array, 1, index, step->index_width, step->has_signed_index);
  return (place){pbw_array_is_null(array->dictionary, index) ? NULL : array->dictionary, index};
}

static void write_number(writer* self, uint32_t tag, uint64_t bits) {
  pbw_out* out = self->builder.out;
  out->at =
      pbw_write_bits(pbw_write_varint(pbw_out_reserve(out, 2 * PBW_VARINT_MAX), tag), tag, bits);
}

static void write_bytes(writer* self, const pbw_field* field, pbw_bytes bytes) {
  pbw_opening opening = pbw_builder_open_any(&self->builder, pbw_field_delimiter(field));
  pbw_out_write(self->builder.out, bytes.data, bytes.size);
  pbw_builder_close_any(&self->builder, pbw_field_delimiter(field), opening);
}

// ---- Scalars ----

static pbw_status refuse(const writer* self, const pbw_step* step, const char* what) {
  return pbw_fail(self->error, PBW_ERROR_RANGE, "the column \"%s\" has %s, which %s cannot hold",
                  step->name, what, pbw_field_full_name(step->field));
}

static pbw_status encode_real(writer* self, const pbw_step* step, const pbw_item* number) {
  const pbw_field* field = step->field;
  double real = number->view.kind == PBW_KIND_FLOAT ? number->view.single : pbw_item_double(number);
  if (!pbw_accepts_real(field, real)) return PBW_END;
  pbw_view stored = {.kind = field->element_kind, .real = real};
  if (stored.kind == PBW_KIND_FLOAT) stored.single = (float)real;
  double kept = stored.kind == PBW_KIND_FLOAT ? stored.single : real;
  if (pbw_item_is_integer(number) ? (pbw_wide)kept != pbw_item_integer(number)
                                  : kept != real && !isnan(real))
    self->encoder->rounded = step->name;
  write_number(self, field->tag, pbw_view_bits(&stored));
  return PBW_OK;
}

static pbw_status encode_integer(writer* self, const pbw_field* field, const pbw_item* number) {
  pbw_wide whole = pbw_item_truncate(number);
  // A larger double may be what is left of another integer.
  if (!pbw_item_is_integer(number) &&
      ((double)whole != pbw_item_double(number) || fabs((double)whole) > 0x1p53))
    return PBW_END;
  if (field->element_kind != PBW_KIND_BOOL &&
      (!pbw_accepts_integer(field, whole < 0, (uint64_t)(whole < 0 ? -whole : whole)) ||
       !pbw_accepts_enum_number(field, (uint64_t)whole))) {
    return PBW_END;
  }
  write_number(self, field->tag, pbw_wire_bits(field, (uint64_t)whole));
  return PBW_OK;
}

static pbw_status encode_number(writer* self, const pbw_step* step, const pbw_item* number) {
  uint8_t kind = step->field->element_kind;
  pbw_status status = kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE
                          ? encode_real(self, step, number)
                          : encode_integer(self, step->field, number);
  if (status != PBW_END) return status;
  char text[64];
  *pbw_format_number(text, number) = '\0';
  return refuse(self, step, text);
}

static pbw_status encode_text(writer* self, const pbw_step* step, pbw_bytes text) {
  const pbw_field* field = step->field;
  if (field->element_kind != PBW_KIND_ENUM) {
    if (!pbw_accepts_string(field, text.data, text.size))
      return refuse(self, step, "bytes that are not UTF-8");
    write_bytes(self, field, text);
    return PBW_OK;
  }
  pbw_item number;
  if (!pbw_number_parse(text, &number)) {
    const pbw_enum_value* value;
    PBW_TRY(pbw_enum_find_value(field->enumeration, text.data, text.size, &value, self->error));
    number = pbw_item_int(value->number);
  }
  return encode_number(self, step, &number);
}

static pbw_status encode_scalar(writer* self, const pbw_step* step, place value) {
  if (step->class_ >= PBW_ARROW_STRING) {
    if (step->width)
      return encode_text(self, step, pbw_array_bytes(value.array, value.index, step->width));
    size_t start = (size_t)(value.array->offset + value.index) * step->fixed_size;
    return encode_text(self, step,
                       (pbw_bytes){(const char*)value.array->buffers[1] + start, step->fixed_size});
  }
  pbw_item number = {.view.kind = step->class_ == PBW_ARROW_UINT   ? PBW_KIND_UINT
                                  : step->class_ != PBW_ARROW_REAL ? PBW_KIND_INT
                                  : step->width == 4               ? PBW_KIND_FLOAT
                                                                   : PBW_KIND_DOUBLE};
  number.view.unsigned_integer =
      step->width
          ? pbw_array_bits(value.array, 1, value.index, step->width, step->class_ == PBW_ARROW_INT)
          : pbw_array_bit(value.array, 1, value.index);
  return encode_number(self, step, &number);
}

static pbw_status encode_time(writer* self, const pbw_step* step, place value) {
  enum { kSecond = 1000000000 };
  int64_t count = (int64_t)pbw_array_bits(value.array, 1, value.index, step->width, true);
  pbw_wide total = (pbw_wide)count * step->nanoseconds, seconds = total / kSecond;
  bool is_duration = step->class_ == PBW_ARROW_DURATION;
  if (!is_duration) seconds -= total % kSecond < 0;
  if (seconds != (int64_t)seconds || !pbw_has_valid_seconds((int64_t)seconds, is_duration))
    return refuse(self, step, "a time out of range");
  write_number(self, PBW_TAG(1, PBW_WIRE_VARINT), (uint64_t)seconds);
  write_number(self, PBW_TAG(2, PBW_WIRE_VARINT), (uint64_t)(total - seconds * kSecond));
  return PBW_OK;
}

// ---- Containers ----

static pbw_status encode(writer* self, const pbw_step* step, const struct ArrowArray* array,
                         int64_t index);

// Of two members of a oneof, the message would keep only one.
static pbw_status check_oneofs(writer* self, const pbw_step* a, const pbw_step* b) {
  while (a->field == b->field && a->kind == PBW_STEP_ENCLOSE && b->kind == PBW_STEP_ENCLOSE &&
         !a->key.data) {
    a = a->next;
    b = b->next;
  }
  if (a->field == b->field || !a->field->oneof || a->field->oneof != b->field->oneof) return PBW_OK;
  return pbw_fail(self->error, PBW_ERROR_DATA,
                  "both %s and %s have a value, but they share a oneof",
                  pbw_field_full_name(a->field), b->field->name.data);
}

static bool may_set_oneof(const pbw_step* step) {
  for (; step->kind == PBW_STEP_ENCLOSE && !step->key.data && !step->field->oneof;)
    step = step->next;
  return step->field->oneof != NULL;
}

static pbw_status encode_fields(writer* self, const pbw_step* step, place value) {
  int64_t index = value.array->offset + value.index;
  for (size_t i = 0; i < step->next_count; i++) {
    const pbw_step* next = &step->next[i];
    size_t before = pbw_builder_position(&self->builder);
    PBW_TRY(encode(self, next, value.array->children[i], index));
    if (before == pbw_builder_position(&self->builder) || !may_set_oneof(next)) continue;
    for (size_t j = 0; j < i; j++) {
      place other = find(&step->next[j], value.array->children[j], index);
      if (other.array &&
          (step->next[j].kind != PBW_STEP_MARK || pbw_array_bit(other.array, 1, other.index)))
        PBW_TRY(check_oneofs(self, &step->next[j], next));
    }
  }
  return PBW_OK;
}

// Of two entries with one key, the message would keep only one.
static pbw_status check_keys(writer* self, const pbw_step* entry, const struct ArrowArray* entries,
                             int64_t start, int64_t end) {
  size_t child = entry->next[0].field != pbw_map_key(entry->field);
  const pbw_step* step = &entry->next[child];
  pbw_arena* arena = &self->encoder->arena;
  pbw_table seen = {0};
  for (int64_t i = start; step->width && i < end; i++) {
    place key = find(step, entries->children[child], entries->offset + i);
    if (!key.array) continue;
    size_t offset = (size_t)(key.array->offset + key.index) * step->width;
    pbw_bytes bytes = step->class_ >= PBW_ARROW_STRING
                          ? pbw_array_bytes(key.array, key.index, step->width)
                          : (pbw_bytes){(const char*)key.array->buffers[1] + offset, step->width};
    pbw_table_entry* slot = pbw_table_insert(&seen, arena, bytes);
    if (!slot) return pbw_fail_memory(self->error);
    if (slot->value) return refuse(self, entry, "a key twice in one map");
    slot->value = self;
  }
  return PBW_OK;
}

static pbw_status encode_each(writer* self, const pbw_step* step, place list) {
  int64_t start = (list.array->offset + list.index) * (int64_t)step->fixed_size;
  int64_t end = start + (int64_t)step->fixed_size;
  if (step->width) {
    start = (int64_t)pbw_array_bits(list.array, 1, list.index, step->width, true);
    end = (int64_t)pbw_array_bits(list.array, 1, list.index + 1, step->width, true);
  }
  for (int64_t i = start; i < end; i++)
    PBW_TRY(encode(self, step->next, list.array->children[0], i));
  const pbw_step* entry = step->next;
  if (end - start < 2 || step->field->kind != PBW_KIND_MAP || entry->kind != PBW_STEP_MESSAGE ||
      entry->index_width)
    return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&self->encoder->arena);
  pbw_status status = check_keys(self, entry, list.array->children[0], start, end);
  pbw_arena_release(&self->encoder->arena, mark);
  return status;
}

static pbw_status encode(writer* self, const pbw_step* step, const struct ArrowArray* array,
                         int64_t index) {
  place value = find(step, array, index);
  if (value.array && step->kind == PBW_STEP_MARK && !pbw_array_bit(value.array, 1, value.index))
    value.array = NULL;
  if (!value.array)
    return step->is_required ? refuse(self, step, "a null in a list or a map") : PBW_OK;
  if (step->kind == PBW_STEP_SCALAR) return encode_scalar(self, step, value);
  if (step->kind == PBW_STEP_EACH) return encode_each(self, step, value);
  if (!step->field || step->kind == PBW_STEP_KEYS) return encode_fields(self, step, value);
  pbw_opening opening = pbw_builder_open_any(&self->builder, pbw_field_delimiter(step->field));
  if (step->key.data) write_bytes(self, pbw_map_key(step->field), step->key);
  if (step->kind == PBW_STEP_ENCLOSE) PBW_TRY(encode(self, step->next, array, index));
  if (step->kind == PBW_STEP_MESSAGE) PBW_TRY(encode_fields(self, step, value));
  if (step->kind == PBW_STEP_TIME) PBW_TRY(encode_time(self, step, value));
  pbw_builder_close_any(&self->builder, pbw_field_delimiter(step->field), opening);
  return PBW_OK;
}

pbw_status pbw_encode_row(pbw_encoder* self, const struct ArrowArray* batch, int64_t row,
                          pbw_out* out, pbw_error** error) {
  writer writing = {self, {.out = out}, error};
  return pbw_builder_finish(&writing.builder, encode(&writing, &self->row, batch, row), error);
}
