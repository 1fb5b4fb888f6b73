// Reading the values of rows, as a survey and a filler both do.
#ifndef ENGINE_TABLE_VALUES_H
#define ENGINE_TABLE_VALUES_H

#include "engine/table/columns.h"
#include "engine/value/access.h"
#include "engine/view/wire_backend.h"

// The member of that name of a message or an object, or else what its dots lead to. PBW_END if
// there is none.
PBW_MUST_USE pbw_status pbw_look_up(pbw_runtime* runtime, const pbw_item* item, pbw_bytes name,
                                    pbw_item* value);

// A position in a LIST or an ARRAY, which it borrows.
typedef struct pbw_list_walk {
  const pbw_item* list;
  pbw_cursor cursor;
  size_t index;
} pbw_list_walk;

static inline bool pbw_item_is_list(const pbw_item* item) {
  return item->view.kind == PBW_KIND_LIST || item->view.kind == PBW_ITEM_ARRAY;
}
// A tensor's ELEMENTS become `*array`, to which `*value` then points. Any other value stays.
static inline pbw_status pbw_spell_out_elements(pbw_runtime* runtime, const pbw_item** value,
                                                pbw_item* array) {
  if (PBW_LIKELY((*value)->view.kind != PBW_ITEM_ELEMENTS)) return PBW_OK;
  *array = pbw_item_copy(*value);
  *value = array;
  return pbw_item_expand(runtime, array);
}
pbw_list_walk pbw_list_walk_of(const pbw_item* list);
// The element is borrowed from the list. PBW_END after the last.
PBW_MUST_USE pbw_status pbw_list_walk_next(pbw_runtime* runtime, pbw_list_walk* self,
                                           pbw_item* element);

// ---- Messages as bytes ----

// As pbw_read_record, with long numbers inline too, since a table reads every one.
PBW_INLINE const char* pbw_read_usual_record(const char* at, const char* end, pbw_record* record) {
  const char* next = pbw_read_short_record(at, end, record);
  if (PBW_LIKELY(next != NULL)) return next;
  uint32_t tag = record->tag = (uint8_t)*at;
  record->payload = at;
  if (tag >= 8 && (tag & 0x87) == PBW_WIRE_VARINT) {
    size_t size = end - at > 8 ? pbw_read_varint_word(pbw_load64(at + 1), &record->value) : 0;
    return size ? at + 1 + size : pbw_read_varint(at + 1, end, &record->value);
  }
  if (tag >= 8 && (tag & 0x87) == PBW_WIRE_FIXED64 && end - at > 8) {
    record->value = pbw_load64(at + 1);
    return at + 9;
  }
  // A copy, so that the caller's record can stay in registers.
  pbw_record any;
  next = pbw_read_any_record(at, end, &any);
  *record = any;
  return next;
}

// Gives PBW_END for an encoding that is odd, as a field given twice is, or malformed.
typedef pbw_status pbw_bytes_reader(void* context, pbw_bytes bytes, bool is_canonical);

// Has `read` try the message's stored bytes, without a word of any failure; and then, if need be,
// its canonical ones, whose making explains a fault. So a reader needs only the usual cases.
PBW_MUST_USE pbw_status pbw_read_canonical(pbw_runtime* runtime, const pbw_item* message,
                                           pbw_bytes_reader* read, void* context);

PBW_INLINE pbw_status pbw_read_usual(pbw_runtime* runtime, const pbw_item* message,
                                     pbw_bytes_reader* read, void* context) {
  if (PBW_LIKELY(message->view.kind == PBW_KIND_MESSAGE && pbw_view_has_payload(&message->view))) {
    pbw_error** error = runtime->error;
    runtime->error = NULL;
    pbw_status status = read(context, pbw_item_bytes(message), false);
    runtime->error = error;
    if (PBW_LIKELY(status == PBW_OK)) return PBW_OK;
    if (status == PBW_ERROR_MEMORY) return pbw_fail_memory(error);
  }
  return pbw_read_canonical(runtime, message, read, context);
}

// ---- Maps that are spread into columns ----

// Narrows a message's bytes to the records of the one that holds the map. False if they are odd.
bool pbw_spread_open(const pbw_spread* spread, pbw_bytes* bytes, uint64_t* unknown_count);

typedef struct pbw_spread_entry {
  pbw_bytes key;
  pbw_record value;  // Zeroed if the entry has none.
} pbw_spread_entry;

// Takes the next entry off those records, or passes a record that is none and gives no key. False
// if it is odd.
bool pbw_spread_take_any(const pbw_spread* spread, pbw_bytes* rest, pbw_spread_entry* entry,
                         uint64_t* unknown_count);

// The same for the first one that the usual writers make, which has short lengths. False otherwise.
PBW_INLINE bool pbw_spread_take(const pbw_field* map, pbw_bytes* rest, pbw_spread_entry* entry) {
  const uint8_t* at = (const uint8_t*)rest->data;
  if (rest->size < 6 || at[0] != map->tag || (at[0] | at[1]) >= 0x80) return false;
  size_t size = at[1], key_size = at[3];
  if (size + 2 > rest->size || at[2] != PBW_LENGTH_TAG(1) || key_size + 4 > size ||
      at[4 + key_size] != PBW_LENGTH_TAG(2) || at[5 + key_size] + key_size + 4 != size ||
      !pbw_map_value(map)->message) {
    return false;
  }
  entry->key = (pbw_bytes){rest->data + 4, key_size};
  entry->value = (pbw_record){PBW_LENGTH_TAG(2), size - key_size - 4, rest->data + 6 + key_size};
  *rest = (pbw_bytes){rest->data + 2 + size, rest->size - 2 - size};
  return true;
}

// In such a map, a message with one field, or with only a oneof, stands for the field that is set.
bool pbw_stands_for_field(const pbw_type* type);

// What an entry stands for. Set the reader's hints for this call and for reading the result. `way`
// gets the shortcut, if it is a list of scalars.
PBW_MUST_USE pbw_status pbw_spread_value(pbw_runtime* runtime, const pbw_spread* spread,
                                         const pbw_spread_entry* entry, pbw_item* value,
                                         pbw_shortcut* way, uint64_t* unknown_count);

// Narrows an entry's value to the records of the list. False if it does not go that way.
PBW_INLINE bool pbw_follow_shortcut(const pbw_shortcut* way, pbw_bytes* bytes) {
  const char *at = bytes->data, *end = at + bytes->size;
  for (uint32_t i = 0; i < way->length; i++) {
    pbw_record record;
    if (at == end || pbw_read_record(at, end, &record) != end || record.tag != way->tags[i])
      return false;
    at = record.payload;
  }
  *bytes = (pbw_bytes){at, (size_t)(end - at)};
  return way->list != NULL;
}

// The column that has the key. Records tend to have their keys in one order, so `*next` is tried
// first, and then remembers the answer.
PBW_INLINE pbw_column* pbw_spread_column(const pbw_column* root, pbw_bytes key, pbw_column** next) {
  pbw_column* guess = *next;
  if (PBW_LIKELY(guess && pbw_bytes_equal(guess->name, key))) return guess;
  pbw_column* found = pbw_column_named(root, key);
  if (found) *next = found;
  return found;
}

// ---- Failing ----

// "column NAME, of TYPE, cannot hold VALUE", with a type to ask for that can.
PBW_COLD pbw_status pbw_fail_misfit(const pbw_columns* columns, pbw_runtime* runtime,
                                    const pbw_column* column, const pbw_item* value);
// For a key that the struct has no column for.
PBW_COLD pbw_status pbw_fail_new_key(const pbw_columns* columns, pbw_runtime* runtime,
                                     const pbw_column* parent, pbw_bytes key,
                                     const pbw_item* value);
// For a key of a spread map that is the name of a field.
PBW_COLD pbw_status pbw_fail_taken_key(pbw_runtime* runtime, pbw_bytes key);

#endif
