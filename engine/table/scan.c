// A message's bytes into its columns, in one pass. PBW_END stands for bytes that are odd, which
// pbw_read_usual then brings again in canonical form.
#include <stdlib.h>

#include "engine/table/filler.h"
#include "engine/table/values.h"
#include "engine/view/prefix.h"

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
  bool is_time = pbw_column_kind_is_time(column->kind);
  return (is_time ? put_time : put_rare)(self, column, row, bytes);
}

// ---- Lists and maps ----

// Makes `count` new elements that are not null, for which there is room.
static void add_elements(pbw_cells* list, size_t row, pbw_cells* cells, size_t count) {
  size_t at = list->size, end = cells->length = list->size += count;
  pbw_sizes_of(list)[row] += (uint32_t)count;
  for (size_t step; at < end; at += step) {
    step = PBW_MIN(end - at, 64 - at % 64);
    uint64_t bits = pbw_load64(cells->valid + at / 64 * 8) | UINT64_MAX >> (64 - step) << at % 64;
    memcpy(cells->valid + at / 64 * 8, &bits, sizeof bits);
  }
}

// As many as can be read a word at a time. Returns their count, and moves `*at` past them.
PBW_INLINE size_t unpack_varints(const char** at, const char* end, char* values, size_t width) {
  size_t count = 0;
  for (const char* next = *at; end - next >= 8; *at = next, count++) {
    uint64_t bits;
    size_t size = pbw_read_varint_word(pbw_load64(next), &bits);
    if (!size) break;
    memcpy(values + count * width, &bits, width);
    next += size;
  }
  return count;
}

static size_t count_varints(pbw_bytes run) {
  size_t count = 0, i = 0;
  for (; i + 8 <= run.size; i += 8)
    count += (~pbw_load64(run.data + i) >> 7 & 0x0101010101010101) * 0x0101010101010101 >> 56;
  return count + (run.size - i);  // At most.
}

static pbw_status append_packed(pbw_filler* self, const pbw_column* list, size_t row,
                                const pbw_field* field, pbw_bytes run) {
  const pbw_column* column = list->children.items[0];
  pbw_cells *outer = &self->cells[list->number], *cells = &self->cells[column->number];
  const char *at = run.data, *end = at + run.size;
  size_t width = pbw_column_kinds[column->kind].width;
  bool is_fixed = PBW_TAG_WIRE_TYPE(field->tag) != PBW_WIRE_VARINT;
  bool is_plain = field->type < PBW_TYPE_SINT32 && field->element_kind != PBW_KIND_BOOL &&
                  field->element_kind != PBW_KIND_ENUM;
  if (is_plain && run.size >= 8 && run.size <= INT32_MAX) {
    size_t count = !is_fixed ? count_varints(run) : width == 4 ? run.size / 4 : run.size / 8;
    if (!count) return PBW_END;  // No varint in it ends.
    if (outer->size + count > cells->capacity)
      PBW_TRY(pbw_grow_rows(self, column, outer->size + count));
    char* values = cells->values + outer->size * width;
    if (is_fixed) {
      memcpy(values, at, count * width);
      at += count * width;
    } else {
      count =
          width == 4 ? unpack_varints(&at, end, values, 4) : unpack_varints(&at, end, values, 8);
    }
    add_elements(outer, row, cells, count);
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
  self->weight += column->row_width;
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

// Any record. It moves `*at` past it, and notes in `oneofs` which have had a member.
static PBW_NOINLINE pbw_status scan_any(pbw_filler* self, const pbw_column* column, size_t row,
                                        const char** at, const char* end, uint64_t* oneofs) {
  const pbw_type* type = column->type;
  pbw_record record;
  if (PBW_UNLIKELY(!(*at = pbw_read_usual_record(*at, end, &record)))) return PBW_END;
  const pbw_field* field = pbw_field_of_record(type, &record);
  if (PBW_UNLIKELY(!field) || (PBW_UNLIKELY(field->checks_enum) &&
                               pbw_classify_enum_record(field, &record) == PBW_HOLDS_UNKNOWN)) {
    self->losses.unknown_count +=
        !type->is_map_entry && (column->parent || self->columns->takes_others);
    return PBW_OK;
  }
  if (PBW_UNLIKELY(field->oneof != NULL) && !self->is_canonical) {
    uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
    if (*oneofs & bit) return PBW_END;
    *oneofs |= bit;
  }
  const pbw_column* child = column->of_field[field->index];
  if (!child) return PBW_OK;
  pbw_cells* cells = &self->cells[child->number];
  if (field->kind >= PBW_KIND_LIST) return append_element(self, child, cells, row, field, &record);
  return PBW_UNLIKELY(cells->length > row) ? PBW_END
                                           : append_record(self, child, cells, row, field, &record);
}

enum {
  kAny,
  kSkip,
  kVarint32,
  kVarint64,
  kBool,
  kEnum,
  kFixed32,
  kFixed64,
  kString,
  kStruct,
  kTime,
  kElement
};

static uint32_t action_for(const pbw_field* field, const pbw_column* child) {
  if (field->oneof || field->checks_enum || field->type >= PBW_TYPE_SINT32 ||
      field->type == PBW_TYPE_GROUP)
    return kAny;
  if (!child) return kSkip;
  if (field->kind >= PBW_KIND_LIST) return pbw_tag_has_payload(field->tag) ? kElement : kAny;
  if (pbw_column_kind_is_time(child->kind)) return kTime;
  if (field->message) return child->kind == PBW_COLUMN_STRUCT ? kStruct : kAny;
  if (child->kind >= PBW_COLUMN_ENUM) return child->kind == PBW_COLUMN_ENUM ? kEnum : kString;
  bool is_wide = pbw_column_kinds[child->kind].width == 8;
  if (PBW_TAG_WIRE_TYPE(field->tag) != PBW_WIRE_VARINT) return is_wide ? kFixed64 : kFixed32;
  return child->kind == PBW_COLUMN_BOOL ? kBool : is_wide ? kVarint64 : kVarint32;
}

static PBW_COLD pbw_status make_slots(pbw_filler* self, const pbw_column* column,
                                      pbw_cells* cells) {
  const pbw_type* type = column->type;
  size_t count = type->is_message_set ? 0 : type->dense_limit;
  if (!(cells->slots = calloc(count + 1, sizeof *cells->slots)))
    return pbw_fail_memory(self->runtime->error);
  cells->slot_count = count;
  for (size_t number = 0; number < count; number++) {
    const pbw_field* field = type->by_number[number];
    const pbw_column* child = field ? column->of_field[field->index] : NULL;
    if (field)
      cells->slots[number] = (pbw_scan_slot){field->tag, action_for(field, child),
                                             child ? &self->cells[child->number] : NULL, child};
  }
  return PBW_OK;
}

// So many bytes can be read past the end of a message that is scanned by its slots.
enum { kSlack = 64 };

// Most strings are short ASCII, whose sizes would defeat the prediction of any branch on them.
PBW_INLINE pbw_status put_short_string(pbw_filler* self, const pbw_scan_slot* slot, size_t row,
                                       pbw_bytes text) {
  enum { kShort = 32 };
  pbw_cells* cells = slot->cells;
  if (PBW_LIKELY(text.size <= kShort && cells->data_capacity - cells->size > kShort)) {
    pbw_halves first = pbw_load_halves(text.data), second = pbw_load_halves(text.data + 16);
    size_t ascii = pbw_first_set((pbw_halves)((pbw_signed_lanes)first < 0));
    ascii += pbw_first_set((pbw_halves)((pbw_signed_lanes)second < 0)) & -(ascii >> 4);
    if (PBW_LIKELY(ascii >= text.size)) {
      char* to = cells->data + cells->size;
      cells->size += text.size;
      pbw_sizes_of(cells)[row] = (uint32_t)text.size;
      memcpy(to, &first, 16);
      memcpy(to + 16, &second, 16);
      return PBW_OK;
    }
  }
  return put_scalar(self, slot->column, cells, row, NULL, &(pbw_record){0, text.size, text.data});
}

// The value at `at`, for a slot whose action is not kAny. `*next` is where it ends.
PBW_INLINE pbw_status scan_usual(pbw_filler* self, const pbw_scan_slot* slot, size_t row,
                                 const char* at, const char* end, const char** next) {
  pbw_cells* cells = slot->cells;
  const pbw_column* column = slot->column;
  uint64_t bits = pbw_load64(at);
  size_t size = (uint8_t)bits;
  if (slot->action >= kString) {
    if (PBW_LIKELY(size < 0x80)) {
      at++;
    } else if (!(at = pbw_read_varint(at, end, &bits)) || (size = bits) > INT32_MAX) {
      return PBW_END;
    }
    if (PBW_UNLIKELY(end - at < (ptrdiff_t)size)) return PBW_END;
    *next = at + size;
    if (slot->action == kElement)
      return append_element(self, column, cells, row, column->field,
                            &(pbw_record){slot->tag, size, at});
  }
  if (PBW_UNLIKELY(cells->length > row)) return PBW_END;
  PBW_TRY(pbw_claim_row(self, column, cells, row));
  if (slot->action == kString) return put_short_string(self, slot, row, (pbw_bytes){at, size});
  if (slot->action > kString)
    return (slot->action == kStruct ? scan : put_time)(self, column, row, (pbw_bytes){at, size});
  size = slot->action >= kFixed32 ? (slot->action == kFixed32 ? 4 : 8)
                                  : pbw_read_varint_word(bits, &bits);
  *next = PBW_LIKELY(size) ? at + size : pbw_read_varint(at, end, &bits);
  if (PBW_UNLIKELY(!*next || *next > end)) return PBW_END;
  if (slot->action == kVarint64 || slot->action == kFixed64) {
    ((uint64_t*)cells->values)[row] = bits;
    return PBW_OK;
  }
  return put_number(self, column, cells, row, column->field, bits);
}

static pbw_status scan(pbw_filler* self, const pbw_column* column, size_t row, pbw_bytes bytes) {
  const pbw_type* type = column->type;
  pbw_cells* own = &self->cells[column->number];
  if (PBW_UNLIKELY(!own->slots)) PBW_TRY(make_slots(self, column, own));
  const pbw_scan_slot* slots = own->slots;
  bool has_slack = pbw_has_room_for(self->readable, bytes.data, bytes.size + kSlack);
  size_t slot_count = has_slack ? own->slot_count : 0;
  uint64_t oneofs = 0;
  for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
    uint32_t tag = (uint8_t)*at;
    const char *value = at + 1, *next = at;
    if (PBW_UNLIKELY(tag >= 0x80) && has_slack)
      tag = (uint8_t)*value >= 0x80 ? 0 : tag - 0x80 + ((uint32_t)*value++ << 7);
    const pbw_scan_slot* slot = &slots[PBW_TAG_NUMBER(tag) < slot_count ? PBW_TAG_NUMBER(tag) : 0];
    if (PBW_LIKELY(slot->tag == tag && slot->action > kSkip)) {
      PBW_TRY(scan_usual(self, slot, row, value, end, &next));
    } else if (slot->tag != tag || slot->action == kAny ||
               !(next = pbw_skip_usual_value(tag, value))) {
      const char* any = at;
      PBW_TRY(scan_any(self, column, row, &any, end, &oneofs));
      next = any;
    } else if (next > end) {
      return PBW_END;
    }
    at = next;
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
