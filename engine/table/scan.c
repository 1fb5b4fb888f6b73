// A message's bytes into its columns, in one pass. PBW_END stands for bytes that are odd, which
// pbw_read_usual then brings again in canonical form.
#include "engine/table/filler.h"
#include "engine/table/values.h"

static pbw_status scan(pbw_filler* self, const pbw_column* column, size_t row, pbw_bytes bytes);

// ---- One value, into a row that was claimed ----

static PBW_NOINLINE pbw_status put_unnamed(pbw_filler* self, const pbw_column* column, size_t row,
                                           int32_t number) {
  char text[PBW_NUMBER_MAX];
  return pbw_put_name(self, column, row,
                      (pbw_bytes){text, (size_t)(pbw_format_int(text, number) - text)});
}

PBW_INLINE pbw_status put_number(pbw_filler* self, const pbw_column* column, pbw_cells* cells,
                                 size_t row, const pbw_field* field, uint64_t bits) {
  if (PBW_UNLIKELY(field->type >= PBW_TYPE_SINT32)) bits = pbw_widen(field, bits);
  switch (column->kind) {
    case PBW_COLUMN_BOOL:
      cells->values[row] = (char)(bits != 0);
      return PBW_OK;
    case PBW_COLUMN_INT32:
    case PBW_COLUMN_UINT32:
    case PBW_COLUMN_FLOAT:
      ((uint32_t*)cells->values)[row] = (uint32_t)bits;
      return PBW_OK;
    case PBW_COLUMN_ENUM: {
      const pbw_enum_value* value = pbw_enum_numbered(column->enumeration, (int32_t)bits);
      if (PBW_UNLIKELY(!value)) return put_unnamed(self, column, row, (int32_t)bits);
      ((int32_t*)cells->values)[row] = value->index;
      return PBW_OK;
    }
    default:
      ((uint64_t*)cells->values)[row] = bits;
      return PBW_OK;
  }
}

static PBW_COLD pbw_status refuse_string(pbw_filler* self, const pbw_column* column,
                                         pbw_bytes bytes) {
  pbw_item string = pbw_item_text(bytes);
  return pbw_fail_misfit(self->columns, self->runtime, column, &string);
}

PBW_INLINE pbw_status put_scalar(pbw_filler* self, const pbw_column* column, pbw_cells* cells,
                                 size_t row, const pbw_field* field, const pbw_record* record) {
  if (column->kind < PBW_COLUMN_STRING)
    return put_number(self, column, cells, row, field, record->value);
  if (column->kind == PBW_COLUMN_STRING &&
      PBW_UNLIKELY(!pbw_utf8_is_valid(record->payload, record->value)))
    return refuse_string(self, column, pbw_record_payload(record));
  return pbw_put_bytes(self, cells, row, pbw_record_payload(record));
}

static pbw_status put_time(pbw_filler* self, const pbw_column* column, size_t row,
                           pbw_bytes bytes) {
  pbw_time time = {0};
  for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
    pbw_record record;
    if (PBW_UNLIKELY(!(at = pbw_read_usual_record(at, end, &record)))) return PBW_END;
    if (record.tag == PBW_TAG(1, PBW_WIRE_VARINT)) {
      time.seconds = (int64_t)record.value;
    } else if (record.tag == PBW_TAG(2, PBW_WIRE_VARINT)) {
      time.nanos = (int32_t)record.value;
    } else {
      self->losses.unknown_count++;
    }
  }
  return pbw_put_time(self, column, row, time);
}

// A wrapper, a message without fields, or one that is too deep for a struct.
static PBW_NOINLINE pbw_status put_rare(pbw_filler* self, const pbw_column* column, size_t row,
                                        pbw_bytes bytes) {
  pbw_cells* cells = &self->cells[column->number];
  const pbw_field* wrapped = column->wrapped;
  if (!wrapped && column->kind == PBW_COLUMN_BINARY) return pbw_put_bytes(self, cells, row, bytes);
  pbw_record record, value = {0};
  while (bytes.size) {
    if (!pbw_next_record(&bytes, &record)) return PBW_END;
    if (wrapped && record.tag == wrapped->tag) value = record;
    self->losses.unknown_count += !wrapped || record.tag != wrapped->tag;
  }
  if (!wrapped) cells->values[row] = true;
  return value.tag ? put_scalar(self, column, cells, row, wrapped, &value) : PBW_OK;
}

PBW_INLINE pbw_status append_record(pbw_filler* self, const pbw_column* column, pbw_cells* cells,
                                    size_t row, const pbw_field* field, const pbw_record* record) {
  PBW_TRY(pbw_claim_row(self, column, cells, row));
  if (!field->message) return put_scalar(self, column, cells, row, field, record);
  pbw_bytes bytes = pbw_record_payload(record);
  if (column->kind == PBW_COLUMN_STRUCT) return scan(self, column, row, bytes);
  bool is_time = column->kind == PBW_COLUMN_TIMESTAMP || column->kind == PBW_COLUMN_DURATION;
  return (is_time ? put_time : put_rare)(self, column, row, bytes);
}

// ---- Lists and maps ----

static pbw_status append_packed(pbw_filler* self, const pbw_column* list, size_t row,
                                const pbw_field* field, pbw_bytes run) {
  const pbw_column* column = list->children.items[0];
  pbw_cells *outer = &self->cells[list->number], *cells = &self->cells[column->number];
  const char *at = run.data, *end = at + run.size;
  size_t width = pbw_column_kinds[column->kind].width, count = run.size / width;
  if (PBW_TAG_WIRE_TYPE(field->tag) != PBW_WIRE_VARINT && count > 16 && count <= INT32_MAX) {
    size_t first = outer->size;
    pbw_sizes_of(outer)[row] += (uint32_t)count;
    PBW_TRY(pbw_claim_row(self, column, cells, (outer->size += count) - 1));
    memcpy(cells->values + first * width, at, count * width);
    for (; first < outer->size && (first & 7); first++)
      cells->valid[first >> 3] |= 1U << (first & 7);
    memset(cells->valid + first / 8, 0xFF, (outer->size - first) / 8);
    for (first += (outer->size - first) & ~(size_t)7; first < outer->size; first++)
      cells->valid[first >> 3] |= 1U << (first & 7);
    at += count * width;
  }
  while (at < end) {
    uint64_t bits;
    if (PBW_UNLIKELY(!(at = pbw_read_packed(field, at, end, &bits)))) return PBW_END;
    if (PBW_UNLIKELY(!pbw_accepts_enum_number(field, bits))) {
      self->losses.unknown_count++;
      continue;
    }
    size_t element = pbw_add_element(outer, row);
    PBW_TRY(pbw_claim_row(self, column, cells, element));
    PBW_TRY(put_number(self, column, cells, element, field, bits));
  }
  return PBW_OK;
}

// Whether the latest key may be one of the `count` before it. Sorting settles that for many.
static bool may_repeat_key(const pbw_column* column, const pbw_cells* keys, size_t latest,
                           size_t count) {
  enum { kMostCompared = 64 };
  if (count > kMostCompared || latest >= keys->length) return true;
  if (column->kind != PBW_COLUMN_STRING) {
    size_t width = pbw_column_kinds[column->kind].width;
    const char* key = keys->values + latest * width;
    for (; count; count--) {
      if (memcmp(key, key - count * width, width) == 0) return true;
    }
    return false;
  }
  const uint32_t* size = pbw_sizes_of(keys) + latest;
  const char *key = keys->data + keys->size - *size, *other = key;
  for (const uint32_t* earlier = size - 1; count; count--, earlier--) {
    other -= *earlier;
    if (*earlier == *size && (!*size || (*other == *key && memcmp(other, key, *size) == 0)))
      return true;
  }
  return false;
}

PBW_INLINE pbw_status append_element(pbw_filler* self, const pbw_column* list, pbw_cells* cells,
                                     size_t row, const pbw_field* field, const pbw_record* record) {
  PBW_TRY(pbw_claim_row(self, list, cells, row));
  if (record->tag != field->tag)
    return append_packed(self, list, row, field, pbw_record_payload(record));
  const pbw_column* column = list->children.items[0];
  size_t element = pbw_add_element(cells, row);
  PBW_TRY(append_record(self, column, &self->cells[column->number], element, field, record));
  if (list->kind != PBW_COLUMN_MAP) return PBW_OK;
  const pbw_column *keys = column->children.items[0], *values = column->children.items[1];
  // An entry without a value holds an empty one.
  if (PBW_UNLIKELY(self->cells[values->number].length <= element) &&
      pbw_map_value(field)->message) {
    PBW_TRY(pbw_claim_row(self, values, &self->cells[values->number], element));
    if (values->kind == PBW_COLUMN_BOOL && !values->wrapped)
      self->cells[values->number].values[element] = true;
  }
  size_t earlier = pbw_sizes_of(cells)[row] - 1;
  return earlier && !self->is_canonical &&
                 may_repeat_key(keys, &self->cells[keys->number], element, earlier)
             ? PBW_END
             : PBW_OK;
}

// ---- Messages ----

static pbw_status scan(pbw_filler* self, const pbw_column* column, size_t row, pbw_bytes bytes) {
  const pbw_type* type = column->type;
  uint64_t oneofs = 0;
  for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
    pbw_record record;
    if (PBW_UNLIKELY(!(at = pbw_read_usual_record(at, end, &record)))) return PBW_END;
    const pbw_field* field = pbw_field_of_record(type, &record);
    if (PBW_UNLIKELY(!field) || (PBW_UNLIKELY(field->checks_enum) &&
                                 pbw_classify_enum_record(field, &record) == PBW_HOLDS_UNKNOWN)) {
      self->losses.unknown_count +=
          !type->is_map_entry && (column->parent || self->columns->takes_others);
      continue;
    }
    if (PBW_UNLIKELY(field->oneof != NULL) && !self->is_canonical) {
      uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
      if (oneofs & bit) return PBW_END;
      oneofs |= bit;
    }
    const pbw_column* child = column->of_field[field->index];
    if (!child) continue;
    pbw_cells* cells = &self->cells[child->number];
    if (field->kind >= PBW_KIND_LIST) {
      PBW_TRY(append_element(self, child, cells, row, field, &record));
    } else {
      if (PBW_UNLIKELY(cells->length > row)) return PBW_END;
      PBW_TRY(append_record(self, child, cells, row, field, &record));
    }
  }
  if (PBW_LIKELY(!column->has_lookups)) return PBW_OK;
  return pbw_append_looked_up(self, column, row, &(pbw_item){pbw_view_of_wire(type, bytes), NULL});
}

// ---- Maps that are spread ----

// The records of the list at the end of the column's shortcut. PBW_END for anything unusual.
PBW_INLINE pbw_status append_directly(pbw_filler* self, const pbw_column* column, pbw_cells* cells,
                                      size_t row, pbw_bytes records) {
  const pbw_field* field = cells->shortcut.list;
  const char *at = records.data, *end = at + records.size;
  pbw_record record;
  if (column->is_single) {
    if (at == end || pbw_read_usual_record(at, end, &record) != end) return PBW_END;
    if (record.tag != field->tag &&
        (record.tag != field->packed_tag ||
         pbw_read_packed(field, record.payload, end, &record.value) != end)) {
      return PBW_END;
    }
    PBW_TRY(pbw_claim_row(self, column, cells, row));
    return put_scalar(self, column, cells, row, field, &record);
  }
  PBW_TRY(pbw_claim_row(self, column, cells, row));
  while (at < end) {
    at = pbw_read_usual_record(at, end, &record);
    if (!at || (record.tag != field->tag && record.tag != field->packed_tag)) return PBW_END;
    PBW_TRY(append_element(self, column, cells, row, field, &record));
  }
  return PBW_OK;
}

static bool takes_directly(const pbw_column* column, const pbw_field* list) {
  if (!column->is_single && column->kind != PBW_COLUMN_LIST) return false;
  uint8_t kind = column->is_single ? column->kind : column->children.items[0]->kind;
  uint8_t natural = pbw_column_kind_of(list);
  return natural != PBW_COLUMN_ENUM &&
         (kind == natural || (kind == PBW_COLUMN_STRING && natural == PBW_COLUMN_BINARY));
}

static PBW_NOINLINE pbw_status append_entry(pbw_filler* self, const pbw_spread* spread,
                                            const pbw_column* column, size_t row,
                                            const pbw_spread_entry* entry) {
  pbw_runtime* runtime = self->runtime;
  if (column && !column->is_spread) return pbw_fail_taken_key(runtime, entry->key);
  if (column) pbw_cut_rows(self, column, row);
  bool used_hints = runtime->root.reader.use_hints;
  runtime->root.reader.use_hints = true;
  PBW_HELD value = {0};
  pbw_shortcut way;
  pbw_status status =
      pbw_spread_value(runtime, spread, entry, &value, &way, &self->losses.unknown_count);
  if (status == PBW_OK && column) {
    status = pbw_append(self, column, row, &value);
  } else if (status == PBW_OK && value.view.kind) {
    status = pbw_fail_new_key(self->columns, runtime, &self->columns->root, entry->key, &value);
  }
  runtime->root.reader.use_hints = used_hints;
  if (status != PBW_OK || !column) return status;
  pbw_cells* cells = &self->cells[column->number];
  if (way.list && takes_directly(column, way.list)) cells->shortcut = way;
  // Also a null takes its row, so that its key is not met twice unnoticed.
  if (row >= cells->capacity) PBW_TRY(pbw_grow_rows(self, column, row + 1));
  cells->length = row + 1;
  return PBW_OK;
}

static pbw_status append_spread(pbw_filler* self, const pbw_spread* spread, size_t row,
                                pbw_bytes rest) {
  const pbw_column* root = &self->columns->root;
  const pbw_field* map = spread->path[spread->length - 1];
  bool takes_others = self->columns->takes_others;
  if (!pbw_spread_open(spread, &rest, &self->losses.unknown_count)) return PBW_END;
  for (pbw_cells* latest = self->cells; rest.size;) {
    pbw_spread_entry entry, other;
    if (PBW_UNLIKELY(!pbw_spread_take(map, &rest, &entry))) {
      pbw_bytes after = rest;
      if (!pbw_spread_take_any(spread, &after, &other, &self->losses.unknown_count)) return PBW_END;
      rest = after;
      if (!(entry = other).key.data) continue;
    }
    const pbw_column* column = pbw_spread_column(root, entry.key, &latest->usual_next);
    if (!takes_others && !(column && column->is_spread)) continue;
    if (PBW_LIKELY(column && column->is_spread)) {
      latest = &self->cells[column->number];
      if (PBW_UNLIKELY(latest->length > row)) {
        if (!self->is_canonical) return PBW_END;
        return pbw_fail(self->runtime->error, PBW_ERROR_TYPE, "two maps have the key \"%s\"",
                        column->name.data);
      }
      pbw_bytes records = pbw_record_payload(&entry.value);
      pbw_status status = latest->shortcut.list && pbw_follow_shortcut(&latest->shortcut, &records)
                              ? append_directly(self, column, latest, row, records)
                              : PBW_END;
      if (PBW_LIKELY(status == PBW_OK)) continue;
      if (status != PBW_END) return status;
    }
    other = entry;
    PBW_TRY(append_entry(self, spread, column, row, &other));
  }
  return PBW_OK;
}

// ---- A whole message ----

typedef struct attempt {
  pbw_filler* filler;
  const pbw_column* column;
  size_t row;
} attempt;

static pbw_status read_message(void* context, pbw_bytes bytes, bool is_canonical) {
  const attempt* target = context;
  pbw_filler* self = target->filler;
  const pbw_column* column = target->column;
  const pbw_flat* flat = column->parent ? NULL : self->columns->flat;
  pbw_table_losses losses = self->losses;
  bool was_canonical = self->is_canonical;
  self->is_canonical = is_canonical;
  pbw_status status = pbw_claim_row(self, column, &self->cells[column->number], target->row);
  if (status == PBW_OK) status = scan(self, column, target->row, bytes);
  for (size_t i = 0; flat && status == PBW_OK && i < flat->spread_count; i++)
    status = append_spread(self, &flat->spreads[i], target->row, bytes);
  self->is_canonical = was_canonical;
  self->weight += bytes.size;
  if (PBW_LIKELY(status == PBW_OK)) return PBW_OK;
  pbw_cut_rows(self, column, target->row);
  self->losses = losses;
  return status;
}

pbw_status pbw_append_message(pbw_filler* self, const pbw_column* column, size_t row,
                              const pbw_item* message) {
  return pbw_read_usual(self->runtime, message, read_message, &(attempt){self, column, row});
}
