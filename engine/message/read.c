// Reading the fields of a message.
#include <inttypes.h>
#include <stdlib.h>

#include "engine/message/handle.h"
#include "engine/message/value.h"

enum { kNumbersAtOnce = 256 };

// ---- What reading and editing share ----

const char* pbw_field_key(const pbw_field* field) { return field->name.data; }

static const char* cardinality_name(pbw_cardinality allowed) {
  switch (allowed) {
    case PBW_CARDINALITY_SINGULAR:
      return "a single value";
    case PBW_CARDINALITY_LIST:
      return "a list";
    case PBW_CARDINALITY_MAP:
      return "a map";
    default:
      return "a list or a map";
  }
}

void pbw_refuse_field(const pbw_message* message, const pbw_field* field, pbw_cardinality allowed,
                      pbw_error** error) {
  const pbw_type* type = message->view.type;
  if (field->parent->def == type->def) {
    (void)pbw_fail(error, PBW_ERROR_TYPE, "field \"%s\" is %s, not %s", pbw_field_full_name(field),
                   cardinality_name(pbw_cardinality_of(field)), cardinality_name(allowed));
    return;
  }
  bool is_namesake = pbw_bytes_equal(field->parent->full_name, type->full_name);
  (void)pbw_fail(error, PBW_ERROR_ARGUMENT, "\"%s\" is not a field of \"%s\"%s",
                 pbw_field_full_name(field), pbw_type_full_name(type),
                 is_namesake ? " in the message's own schema" : "");
}

pbw_status pbw_access_index(const pbw_access* access, int64_t index, size_t count,
                            size_t* position) {
  *position = index < 0 ? count + (size_t)index : (size_t)index;
  if (*position < count) return PBW_OK;
  return pbw_fail(access->reader->error, PBW_ERROR_RANGE,
                  "index %" PRId64 " is out of range: field \"%s\" has %zu element%s", index,
                  pbw_field_full_name(access->field), count, count == 1 ? "" : "s");
}

pbw_status pbw_access_numbers(const pbw_access* access, pbw_field_type element_type) {
  if (element_type && element_type == pbw_field_number_type(access->field)) return PBW_OK;
  return pbw_fail(access->reader->error, PBW_ERROR_TYPE,
                  "field \"%s\" holds %s, which is no array of %s",
                  pbw_field_full_name(access->field), pbw_field_type_name(access->field->type),
                  pbw_field_type_name(element_type));
}

pbw_status pbw_give_value(const pbw_message* parent, const pbw_field* field, const pbw_view* key,
                          const pbw_view* view, pbw_value* value) {
  pbw_value_from_view(view, value);
  if (view->kind != PBW_KIND_MESSAGE) return PBW_OK;
  return pbw_handle_new(parent, field, key, view, &value->message);
}

// pbw_access_field, and then the field's value.
PBW_INLINE pbw_status read_field(const pbw_message* message, const pbw_field* field,
                                 pbw_cardinality allowed, pbw_access* access, pbw_view* value,
                                 pbw_error** error) {
  PBW_TRY(pbw_access_field(message, field, allowed, access, error));
  const pbw_overrides* overrides = &message->document->overrides;
  if (PBW_UNLIKELY(overrides->first)) {
    pbw_overrides_redirect(overrides, field, &access->message);
    return pbw_view_get(access->reader, &access->message, access->field, value);
  }
  pbw_places* places = (pbw_places*)&message->places;
  return pbw_places_get(places, access->reader, &access->message, access->field, value);
}

static pbw_status read_named(const pbw_message* message, const char* name, pbw_cardinality allowed,
                             pbw_access* access, pbw_view* value, pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return read_field(message, field, allowed, access, value, error);
}

// ---- Fields ----

pbw_status pbw_field_has(const pbw_field* field, const pbw_message* message, bool* has,
                         pbw_error** error) {
  pbw_access access;
  pbw_view view;
  *has = false;
  PBW_TRY(read_field(message, field, PBW_CARDINALITY_ANY, &access, &view, error));
  if (view.kind == PBW_KIND_MAP) {
    size_t count;
    PBW_TRY(pbw_view_count(access.reader, &view, &count));
    *has = count != 0;
    return PBW_OK;
  }
  if (view.kind == PBW_KIND_LIST) PBW_TRY(pbw_view_element(access.reader, &view, 0, &view));
  *has = view.kind != PBW_KIND_NULL;
  return PBW_OK;
}

pbw_status pbw_field_get(const pbw_field* field, const pbw_message* message, pbw_value* value,
                         pbw_error** error) {
  pbw_access access;
  pbw_view view;
  *value = (pbw_value){0};
  PBW_TRY(read_field(message, field, PBW_CARDINALITY_ANY, &access, &view, error));
  if (view.kind == PBW_KIND_NULL) pbw_view_default(access.reader, access.field, &view);
  return pbw_give_value(message, access.field, NULL, &view, value);
}

pbw_status pbw_message_which(const pbw_message* message, const char* oneof, const pbw_field** field,
                             pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  *field = NULL;
  pbw_message_enter_stored(message, &view, &reader, error);  // No override switches a oneof.
  view.type = view.type->original;
  const pbw_oneof* found;
  PBW_TRY(pbw_type_find_oneof(view.type, oneof, strlen(oneof), &found, error));
  return pbw_view_which(reader, &view, found, field);
}

pbw_status pbw_message_fields(const pbw_message* message, const pbw_field** fields, size_t capacity,
                              size_t* count, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  view.type = view.type->original;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  pbw_status status = pbw_view_members(reader, &reader->scratch, &view, &members);
  *count = status == PBW_OK ? members.count : 0;
  for (size_t i = 0; i < PBW_MIN(*count, capacity); i++) fields[i] = members.items[i].field;
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

pbw_status pbw_message_unknown(const pbw_message* message, const pbw_sink* sink,
                               pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(message, &view, &reader, error);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_spans unknown = {0};
  pbw_status status = pbw_view_unknown(reader, &reader->scratch, &view, &unknown);
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  for (size_t i = 0; status == PBW_OK && i < unknown.count; i++) {
    pbw_out_write(&out, unknown.items[i].data, unknown.items[i].size);
  }
  pbw_arena_release(&reader->scratch, mark);
  return pbw_out_close(&out, status, error);
}

// ---- Lists and maps ----

pbw_status pbw_field_count(const pbw_field* field, const pbw_message* message, size_t* count,
                           pbw_error** error) {
  pbw_access access;
  pbw_view view;
  *count = 0;
  PBW_TRY(read_field(message, field, PBW_CARDINALITY_REPEATED, &access, &view, error));
  return pbw_view_count(access.reader, &view, count);
}

pbw_status pbw_field_get_at(const pbw_field* field, const pbw_message* message, int64_t index,
                            pbw_value* value, pbw_error** error) {
  pbw_access access;
  pbw_view list;
  *value = (pbw_value){0};
  PBW_TRY(read_field(message, field, PBW_CARDINALITY_LIST, &access, &list, error));
  // Counting reads the whole list, which an index from the start does not need.
  size_t position = (size_t)index;
  pbw_view element = {0};
  if (index >= 0) PBW_TRY(pbw_view_element(access.reader, &list, position, &element));
  if (element.kind == PBW_KIND_NULL) {
    size_t count;
    PBW_TRY(pbw_view_count(access.reader, &list, &count));
    PBW_TRY(pbw_access_index(&access, index, count, &position));
    PBW_TRY(pbw_view_element(access.reader, &list, position, &element));
  }
  pbw_view key = pbw_index_view(position);
  return pbw_give_value(message, access.field, &key, &element, value);
}

// The low `size` bytes of each value.
PBW_INLINE void narrow(char* array, const uint64_t* values, size_t count, size_t size) {
  for (size_t i = 0; i < count; i++) memcpy(array + i * size, &values[i], size);
}

pbw_status pbw_message_get_numbers(const pbw_message* message, const char* name, void* array,
                                   pbw_field_type element_type, size_t capacity, size_t* count,
                                   pbw_error** error) {
  pbw_access access;
  pbw_view list;
  *count = 0;
  PBW_TRY(read_named(message, name, PBW_CARDINALITY_LIST, &access, &list, error));
  PBW_TRY(pbw_access_numbers(&access, element_type));
  size_t element_size = pbw_field_number_size(access.field);
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &list);
  for (;;) {
    uint64_t values[kNumbersAtOnce];
    size_t got;
    PBW_TRY(pbw_cursor_read(access.reader, &cursor, values, kNumbersAtOnce, &got));
    if (!got) return PBW_OK;
    if (*count < capacity) {
      char* next = (char*)array + *count * element_size;
      size_t kept = PBW_MIN(got, capacity - *count);
      if (element_size == 8) narrow(next, values, kept, 8);
      if (element_size == 4) narrow(next, values, kept, 4);
      if (element_size == 1) narrow(next, values, kept, 1);
    }
    *count += got;
  }
}

pbw_status pbw_message_borrow_numbers(const pbw_message* message, const char* name,
                                      pbw_bytes* bytes, pbw_error** error) {
  pbw_access access;
  pbw_view list;
  *bytes = (pbw_bytes){0};
  PBW_TRY(read_named(message, name, PBW_CARDINALITY_LIST, &access, &list, error));
  *bytes = pbw_view_packed_array(&list);
  return PBW_OK;
}

pbw_status pbw_field_lookup(const pbw_field* field, const pbw_message* message,
                            const pbw_value* key, pbw_value* value, pbw_error** error) {
  pbw_access access;
  pbw_view map;
  pbw_view wanted;
  pbw_view found;
  pbw_value given = *key;  // It may be `value` too.
  *value = (pbw_value){0};
  PBW_TRY(read_field(message, field, PBW_CARDINALITY_MAP, &access, &map, error));
  PBW_TRY(pbw_value_to_view(access.field, pbw_map_key(access.field), &given, &wanted, error));
  PBW_TRY(pbw_view_lookup(access.reader, &map, &wanted, &found));
  return pbw_give_value(message, access.field, &wanted, &found, value);
}

// ---- Iterators ----

struct pbw_iterator {
  pbw_message* message;
  pbw_message* pin;  // For the keys of a map in a tree.
  const pbw_field* field;
  uint64_t generation;  // When the cursor or the entries were made.
  size_t index;
  pbw_cursor cursor;
  pbw_entries entries;
  // Not the document's, since any thread may free the iterator.
  pbw_budget budget;
  pbw_arena arena;
};

pbw_status pbw_message_iterate(const pbw_message* message, const char* name,
                               pbw_iterator** iterator, pbw_error** error) {
  pbw_access access;
  pbw_view view;
  *iterator = NULL;
  PBW_TRY(read_named(message, name, PBW_CARDINALITY_REPEATED, &access, &view, error));
  pbw_iterator* made = calloc(1, sizeof *made);
  if (!made) return pbw_fail_memory(error);
  made->message = pbw_message_retain(message);
  made->field = access.field;
  made->generation = pbw_message_generation(message);
  pbw_budget_init(&made->budget, access.reader->limits.max_memory);
  pbw_arena_init(&made->arena, &made->budget);
  pbw_status status = PBW_OK;
  if (view.kind == PBW_KIND_LIST) {
    pbw_cursor_init(&made->cursor, &view);
  } else {
    status = pbw_view_entries(access.reader, &made->arena, &view, &made->entries);
    if (status == PBW_OK && message->document->arena) {
      status = pbw_message_pin(message, &made->pin, error);
    }
  }
  if (status == PBW_OK) {
    *iterator = made;
  } else {
    pbw_iterator_free(made);
  }
  return status;
}

void pbw_iterator_free(pbw_iterator* iterator) {
  if (!iterator) return;
  pbw_arena_free(&iterator->arena);
  pbw_message_release(iterator->pin);
  pbw_message_release(iterator->message);
  free(iterator);
}

// `edited` is the field as it is now, or NULL if nothing has changed.
static pbw_status next_element(pbw_iterator* iterator, pbw_reader* reader, const pbw_view* edited,
                               pbw_entry* next) {
  next->key = pbw_index_view(iterator->index);
  if (edited) {
    PBW_TRY(pbw_view_element(reader, edited, iterator->index, &next->value));
    if (next->value.kind == PBW_KIND_NULL) return PBW_END;
  } else {
    PBW_TRY(pbw_cursor_next(reader, &iterator->cursor, &next->value));
  }
  iterator->index++;
  return PBW_OK;
}

static pbw_status next_entry(pbw_iterator* iterator, pbw_reader* reader, const pbw_view* edited,
                             pbw_entry* next) {
  do {
    if (iterator->index == iterator->entries.count) return PBW_END;
    *next = iterator->entries.items[iterator->index++];
    if (edited) PBW_TRY(pbw_view_lookup(reader, edited, &next->key, &next->value));
  } while (next->value.kind == PBW_KIND_NULL);
  return PBW_OK;
}

pbw_status pbw_iterator_next(pbw_iterator* iterator, pbw_value* key, pbw_value* value,
                             pbw_error** error) {
  if (key) *key = (pbw_value){0};
  if (value) *value = (pbw_value){0};
  const pbw_message* message = iterator->message;
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(message, &view, &reader, error);
  reader->use_hints = message->use_hints;
  const pbw_view* edited = NULL;
  if (iterator->generation != pbw_message_generation(message)) {
    PBW_TRY(pbw_view_get(reader, &view, iterator->field, &view));
    edited = &view;
  }
  pbw_entry next;
  PBW_TRY(iterator->field->kind == PBW_KIND_LIST ? next_element(iterator, reader, edited, &next)
                                                 : next_entry(iterator, reader, edited, &next));
  if (key) pbw_value_from_view(&next.key, key);
  return value ? pbw_give_value(message, iterator->field, &next.key, &next.value, value) : PBW_OK;
}
