// Walking a list, whose values may be packed or not, and mixed with other fields.
#include "engine/view/tree_backend.h"

void pbw_cursor_init(pbw_cursor* cursor, const pbw_view* list) {
  if (list->backend == PBW_BACKEND_TREE) {
    *cursor = (pbw_cursor){.field = list->field, .array = list->tree};
    return;
  }
  pbw_scan scan = pbw_scan_of(list);
  *cursor = (pbw_cursor){.field = list->field,
                         .at = scan.at,
                         .end = scan.end,
                         .more = scan.more,
                         .more_count = scan.more_count};
}

// Moves past the field's next record, packed or not.
PBW_INLINE pbw_status next_record(pbw_reader* reader, pbw_cursor* cursor, pbw_record* record) {
  uint32_t tag = cursor->field->tag;
  uint32_t packed_tag = cursor->field->packed_tag;
  pbw_scan scan = {cursor->at, cursor->end, cursor->more, cursor->more_count};
  pbw_status status = PBW_END;
  while (pbw_scan_has_more(&scan)) {
    pbw_prefetch_ahead(scan.at);
    PBW_TRY(pbw_scan_read(reader, &scan, record));
    if (record->tag == tag || record->tag == packed_tag) {
      status = PBW_OK;
      break;
    }
  }
  cursor->at = scan.at;
  cursor->end = scan.end;
  cursor->more = scan.more;
  cursor->more_count = scan.more_count;
  return status;
}

PBW_INLINE pbw_status step(pbw_reader* reader, pbw_cursor* cursor, pbw_record* record) {
  const pbw_field* field = cursor->field;
  for (;;) {
    if (cursor->run != cursor->run_end) {
      const char* next = pbw_read_packed(field, cursor->run, cursor->run_end, &record->value);
      if (PBW_UNLIKELY(!next)) {
        return pbw_reader_fail_packed(reader, field, cursor->run, cursor->run_end);
      }
      record->tag = field->tag;
      record->payload = cursor->run;
      cursor->run = next;
    } else {
      PBW_TRY(next_record(reader, cursor, record));
      if (record->tag != field->tag) {
        cursor->run = record->payload;
        cursor->run_end = record->payload + record->value;
        continue;
      }
    }
    if (PBW_LIKELY(!field->checks_enum) ||
        pbw_classify_enum_record(field, record) == PBW_HOLDS_KNOWN) {
      cursor->index++;
      return PBW_OK;
    }
  }
}

pbw_status pbw_cursor_step(pbw_reader* reader, pbw_cursor* cursor, pbw_record* record) {
  return step(reader, cursor, record);
}

PBW_INLINE pbw_status next_in_tree(pbw_cursor* cursor, pbw_view* element) {
  if (cursor->index >= upb_Array_Size(cursor->array)) return PBW_END;
  pbw_view_of_slot(cursor->field, upb_Array_DataPtr(cursor->array), cursor->index++, element);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status next_anywhere(pbw_reader* reader, pbw_cursor* cursor,
                                             pbw_view* element) {
  if (PBW_UNLIKELY(cursor->array != NULL)) {
    PBW_TRY(next_in_tree(cursor, element));
  } else {
    pbw_record record = {0};
    PBW_TRY(step(reader, cursor, &record));
    PBW_TRY(pbw_view_of_record(reader, cursor->field, &record, element));
  }
  pbw_hint_if_wanted(reader, cursor->field, element);
  return PBW_OK;
}

// The usual step through a list of messages makes no call, and so needs no stack.
pbw_status pbw_cursor_next(pbw_reader* reader, pbw_cursor* cursor, pbw_view* element) {
  const pbw_field* field = cursor->field;
  if (field->type != PBW_TYPE_MESSAGE || field->checks_enum)
    return next_anywhere(reader, cursor, element);
  const char* at = cursor->at;
  pbw_record record;
  for (const char* next; (next = pbw_read_short_record(at, cursor->end, &record)) != NULL;
       at = next) {
    pbw_prefetch_ahead(at);
    if (record.tag != field->tag) continue;
    cursor->at = next;
    cursor->index++;
    *element = pbw_view_of_wire(field->message, (pbw_bytes){record.payload, record.value});
    return PBW_OK;
  }
  cursor->at = at;
  return next_anywhere(reader, cursor, element);
}

// Where numbers go: into `elements` as views of the field, or else into `values` as wire bits.
typedef struct number_sink {
  uint64_t* values;
  pbw_view* elements;
  const pbw_field* field;
} number_sink;

PBW_INLINE void put_number(number_sink to, size_t index, uint64_t bits) {
  if (!to.field) {
    to.values[index] = bits;
    return;
  }
  bool is_wide = to.field->type == PBW_TYPE_INT64 || to.field->type == PBW_TYPE_FLOAT;
  pbw_view_set_scalar(&to.elements[index], to.field->element_kind,
                      is_wide ? bits : pbw_widen(to.field, bits));
  to.elements[index].enumeration = to.field->enumeration;
}

// Reads varints of up to eight bytes, and returns how many.
PBW_INLINE size_t read_short_varints(pbw_cursor* cursor, number_sink to, size_t capacity) {
  const char *at = cursor->run, *end = cursor->run_end, *readable_end = cursor->end;
  size_t count = 0, size;
  uint64_t bits;
  // A word may reach past the run, but a varint may not.
  while (count < capacity && at < end && readable_end - at >= 8 &&
         (size = pbw_read_varint_word(pbw_load64(at), &bits)) != 0 && size <= (size_t)(end - at)) {
    put_number(to, count++, bits);
    at += size;
  }
  // The last few of a list, from the word that ends with them.
  size_t left = (size_t)(end - at);
  if (left && left < 8 && end - cursor->run >= 8) {
    uint64_t word = pbw_load64(end - 8) >> 8 * (8 - left) | UINT64_MAX << 8 * left;
    while (count < capacity && (size = pbw_read_varint_word(word, &bits)) != 0) {
      put_number(to, count++, bits);
      word = word >> 8 * size | UINT64_MAX << 8 * (8 - size);
      at += size;
    }
  }
  cursor->run = at;
  return count;
}

// As much of the current packed run as is simple to read.
PBW_INLINE size_t read_run(pbw_cursor* cursor, number_sink to, size_t capacity) {
  const char* at = cursor->run;
  size_t left = (size_t)(cursor->run_end - at), count;
  switch (PBW_TAG_WIRE_TYPE(cursor->field->tag)) {
    case PBW_WIRE_FIXED32:
      count = PBW_MIN(capacity, left / 4);
      for (size_t i = 0; i < count; i++) put_number(to, i, pbw_load32(at + i * 4));
      cursor->run += count * 4;
      return count;
    case PBW_WIRE_FIXED64:
      count = PBW_MIN(capacity, left / 8);
      for (size_t i = 0; i < count; i++) put_number(to, i, pbw_load64(at + i * 8));
      cursor->run += count * 8;
      return count;
    default:
      return read_short_varints(cursor, to, capacity);
  }
}

// The elements of a list of messages or strings, as far as they are usual.
static size_t read_payloads(pbw_cursor* cursor, pbw_view* elements, size_t capacity) {
  const pbw_field field = *cursor->field;  // A copy, which the stores cannot be taken to change.
  const char *at = cursor->at, *end = cursor->end;
  size_t count = 0;
  pbw_record record;
  for (const char* next; count < capacity && at != end; at = next) {
    pbw_prefetch_ahead(at);
    if (PBW_UNLIKELY(!(next = pbw_read_record(at, end, &record)))) break;
    if (record.tag != field.tag) continue;
    if (PBW_UNLIKELY(!pbw_accepts_string(&field, record.payload, record.value))) break;
    pbw_view_of_sound_record(&field, false, &record, &elements[count++]);
  }
  cursor->at = at;
  return count;
}

// Those of the current packed run, or of the one that comes next.
static size_t read_numbers(pbw_cursor* cursor, pbw_view* elements, size_t capacity) {
  const pbw_field field = *cursor->field;
  if (cursor->run == cursor->run_end) {
    pbw_record run;
    const char* next =
        cursor->at != cursor->end ? pbw_read_record(cursor->at, cursor->end, &run) : NULL;
    if (!next || run.tag != field.packed_tag) return 0;
    cursor->run = run.payload;
    cursor->run_end = cursor->at = next;
  }
  return read_run(cursor, (number_sink){.elements = elements, .field = &field}, capacity);
}

pbw_status pbw_cursor_fill(pbw_reader* reader, pbw_cursor* cursor, pbw_view* elements,
                           size_t capacity, size_t* count) {
  const pbw_field* field = cursor->field;
  bool is_plain = !field->checks_enum && !(field->hint && reader->use_hints);
  for (*count = 0; *count < capacity;) {
    size_t more = 0;
    if (cursor->at == cursor->end && cursor->run == cursor->run_end && !cursor->more_count &&
        !cursor->array)
      return PBW_END;
    if (is_plain && field->packed_tag != field->tag) {
      more = read_numbers(cursor, elements + *count, capacity - *count);
    } else if (is_plain && field->element_kind >= PBW_KIND_STRING) {
      more = read_payloads(cursor, elements + *count, capacity - *count);
    }
    cursor->index += more;
    *count += more;
    if (more) continue;
    pbw_cursor before = *cursor;
    pbw_status status = next_anywhere(reader, cursor, elements + *count);
    if (status > PBW_END) *cursor = before;
    PBW_TRY(status);
    ++*count;
  }
  return PBW_OK;
}

pbw_status pbw_cursor_read(pbw_reader* reader, pbw_cursor* cursor, uint64_t* values,
                           size_t capacity, size_t* result) {
  const pbw_field* field = cursor->field;
  size_t count = 0;
  if (cursor->array) {
    pbw_view element;
    while (count < capacity && next_in_tree(cursor, &element) == PBW_OK) {
      values[count++] = element.unsigned_integer;
    }
    *result = count;
    return PBW_OK;
  }
  *result = 0;
  while (count < capacity) {
    pbw_record record = {0};
    // The values before a fault are given first, and the next call meets it again.
    pbw_error** error = reader->error;
    if (count) reader->error = NULL;
    pbw_status status = step(reader, cursor, &record);
    reader->error = error;
    if (status == PBW_END || (status != PBW_OK && count)) break;
    PBW_TRY(status);
    values[count++] = record.value;
    if (cursor->run != cursor->run_end && !field->checks_enum) {
      size_t more = read_run(cursor, (number_sink){.values = values + count}, capacity - count);
      cursor->index += more;
      count += more;
    }
  }
  if (field->type != PBW_TYPE_INT64 && field->type != PBW_TYPE_FLOAT) {
    for (size_t i = 0; i < count; i++) values[i] = pbw_widen(field, values[i]);
  }
  *result = count;
  return PBW_OK;
}
