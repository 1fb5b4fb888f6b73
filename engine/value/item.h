// The values of a running query: a view, and a counted reference to whatever keeps it valid.
//
// Values are immutable to a query. A cell with one reference is changed in place, which is what
// keeps a `reduce` that grows an object linear.
//
// A function that fills an item expects it to be null, and may leave something in it when it fails:
// the caller releases it either way.
#ifndef ENGINE_VALUE_ITEM_H
#define ENGINE_VALUE_ITEM_H

#include "engine/view/view.h"

typedef struct pbw_runtime pbw_runtime;

// The kinds beyond pbw_kind, and what the items of their cells are.
enum {
  PBW_ITEM_ARRAY = 16,  // The elements. `view.size` is a path's depth if it enters a message.
  PBW_ITEM_OBJECT,      // Keys and values in turn. `view.field` is the map it came from, or NULL.
  PBW_ITEM_PATCH,       // An edited message of `view.type`: the original, then FIELDs and values.
  PBW_ITEM_FIELD,       // No cell: `view.field`.
  PBW_ITEM_LOCATED,     // Inside `path(f)`: a value, its LOCATED parent or null, and its key.
  PBW_ITEM_HOLE,        // No cell: marks what a deletion is about to remove.
  // An OBJECT with gaps where pairs were deleted, of which `view.size` are left. It can be searched
  // and changed as it is. Like a MAP, it is expanded for anything else.
  PBW_ITEM_SPARSE,
  // An array of `view.size` values of a tensor, which are read as they are needed: see elements.h.
  PBW_ITEM_ELEMENTS,
  PBW_ITEM_CODE,  // A frame's slots; `view.tree` is an instruction.
};

// The flags beyond those of a view.
enum {
  // An ENUM or a time that was reached by iterating, not by its field's name. Comparing it
  // with any string is fine.
  PBW_ITEM_UNNAMED = 0x80,
  // A null that was read from `view.field`, which is not set.
  PBW_ITEM_UNSET = 0x40,
  // A STRING in which stray bytes became U+FFFD. Its cell has the original bytes, then itself.
  PBW_ITEM_REPAIRED = 0x20,
  // A DOUBLE that is a quotient of large integers and no whole number. `view.size` is the whole
  // part of its magnitude, and with the second flag the rest is a half or more.
  PBW_ITEM_QUOTIENT = 0x10,
  PBW_ITEM_PAST_HALF = 0x08,
};

typedef enum pbw_cell_role {
  PBW_CELL_ITEMS,
  PBW_CELL_TEXT,    // Bytes follow the header.
  PBW_CELL_INPUT,   // A pbw_feed_state follows the header.
  PBW_CELL_CURSOR,  // A position in ELEMENTS follows its one item.
} pbw_cell_role;

typedef struct pbw_cell pbw_cell;

// A zeroed one is null.
typedef struct pbw_item {
  pbw_view view;
  pbw_cell* cell;  // NULL for what outlives the run.
} pbw_item;

struct pbw_cell {
  union {
    size_t references;
    pbw_cell* next_to_free;
  };
  pbw_item* items;  // After the header, until they outgrow it.
  size_t count;
  size_t capacity;
  size_t size;  // Of this allocation.
  pbw_budget* budget;
  uint32_t* index;  // Of a large object: a hash table of the numbers of its pairs, from 1.
  // Which item is a HOLE or has one below it, from 1. Or 0, or PBW_MANY_HOLES.
  uint32_t hole;
  uint32_t stamp;  // For characters.c.
  uint8_t role;
};

#define PBW_MANY_HOLES UINT32_MAX

// ---- References ----

// With room for `capacity` items and then `extra` bytes. NULL after a failure was reported.
pbw_cell* pbw_cell_new(pbw_runtime* runtime, size_t capacity, size_t extra);
void pbw_cell_free(pbw_cell* cell);

PBW_INLINE void pbw_cell_release(pbw_cell* cell) {
  assert(!cell || cell->references > 0);
  if (cell && --cell->references == 0) pbw_cell_free(cell);
}

// Leaves it null.
PBW_INLINE void pbw_item_release(pbw_item* item) {
  pbw_cell_release(item->cell);
  item->cell = NULL;
  item->view.kind = PBW_KIND_NULL;
  item->view.flags = 0;
}

// Declares an item that is released when it goes out of scope.
#define PBW_HELD __attribute__((cleanup(pbw_item_release))) pbw_item

PBW_INLINE pbw_item pbw_item_copy(const pbw_item* item) {
  if (item->cell) item->cell->references++;
  return *item;
}

// Leaves it null.
PBW_INLINE pbw_item pbw_item_take(pbw_item* item) {
  pbw_item taken = *item;
  item->cell = NULL;
  item->view.kind = PBW_KIND_NULL;
  return taken;
}

// Releases what it held.
PBW_INLINE void pbw_item_set(pbw_item* item, pbw_item value) {
  pbw_cell* old = item->cell;
  *item = value;
  pbw_cell_release(old);
}

// A view that was read from `owner`.
PBW_INLINE pbw_item pbw_item_within(const pbw_item* owner, const pbw_view* view) {
  return pbw_item_copy(&(pbw_item){*view, owner->cell});
}

// ---- Scalars ----

static inline pbw_item pbw_item_null(void) { return (pbw_item){0}; }
static inline pbw_item pbw_item_bool(bool value) {
  return (pbw_item){.view = {.kind = PBW_KIND_BOOL, .integer = value}};
}
static inline pbw_item pbw_item_int(int64_t value) {
  return (pbw_item){.view = {.kind = PBW_KIND_INT, .integer = value}};
}
static inline pbw_item pbw_item_real(double value) {
  return (pbw_item){.view = {.kind = PBW_KIND_DOUBLE, .real = value}};
}
// The text must outlive the run.
static inline pbw_item pbw_item_text(pbw_bytes text) {
  return (pbw_item){.view = {.kind = PBW_KIND_STRING, .data = text.data, .size = text.size}};
}
static inline pbw_item pbw_item_word(const char* word) { return pbw_item_text(pbw_bytes_of(word)); }

static inline pbw_bytes pbw_item_bytes(const pbw_item* item) { return pbw_view_bytes(&item->view); }

// A part of a string or of bytes.
static inline pbw_item pbw_item_part(const pbw_item* string, size_t from, size_t to) {
  pbw_item part = pbw_item_copy(string);
  if (from) part.view.data += from;
  part.view.size = to - from;
  return part;
}

PBW_INLINE bool pbw_item_is_true(const pbw_item* item) {
  return item->view.kind > PBW_KIND_BOOL || (item->view.kind && item->view.integer);
}

PBW_INLINE bool pbw_item_is_message(const pbw_item* item) {
  return item->view.kind == PBW_KIND_MESSAGE || item->view.kind == PBW_ITEM_PATCH;
}

// The declared value of an ENUM, or NULL if its number has no name.
static inline const pbw_enum_value* pbw_item_enum_value(const pbw_item* item) {
  int64_t number = item->view.integer;
  return number == (int32_t)number ? pbw_enum_numbered(item->view.enumeration, (int32_t)number)
                                   : NULL;
}

// The types of JSON, in the order that sorts them.
typedef enum pbw_class {
  PBW_CLASS_NULL,
  PBW_CLASS_BOOLEAN,
  PBW_CLASS_NUMBER,
  PBW_CLASS_STRING,
  PBW_CLASS_ARRAY,
  PBW_CLASS_OBJECT,
} pbw_class;

pbw_class pbw_item_class(const pbw_item* item);
const char* pbw_class_name(pbw_class class_);

// ---- Strings ----

// A string of `size` bytes, to be written at `*data`.
PBW_MUST_USE pbw_status pbw_string_new(pbw_runtime* runtime, size_t size, char** data,
                                       pbw_item* string);
PBW_MUST_USE pbw_status pbw_string_copy(pbw_runtime* runtime, pbw_bytes text, pbw_item* string);
PBW_MUST_USE pbw_status pbw_string_append(pbw_runtime* runtime, pbw_item* string, pbw_bytes more);
// What `out` collected in memory, unless `status` is a failure. Frees `out`.
PBW_MUST_USE pbw_status pbw_string_from_out(pbw_runtime* runtime, pbw_status status, pbw_out* out,
                                            pbw_item* string);

// Makes a STRING of bytes, in place. A stray byte becomes U+FFFD.
PBW_MUST_USE pbw_status pbw_string_repair(pbw_runtime* runtime, pbw_item* bytes);
// Turns a string that was repaired back into its BYTES, and leaves other values alone. Raises an
// error for a part of one.
PBW_MUST_USE pbw_status pbw_string_restore(pbw_runtime* runtime, pbw_item* string);
// The character at `*at`, which is moved past it. A stray byte reads as U+FFFD.
uint32_t pbw_text_next(pbw_bytes text, size_t* at);

// In code points.
size_t pbw_text_length(pbw_bytes text);
// The offset that lies `count` code points after `from`, or the end.
size_t pbw_text_skip(pbw_bytes text, size_t from, size_t count);

// ---- Arrays and objects. Calls that are given an item by value take it over, even to fail. ----

// An empty ARRAY, OBJECT, PATCH or LOCATED with room for `capacity` items.
PBW_MUST_USE pbw_status pbw_container_new(pbw_runtime* runtime, uint8_t kind, size_t capacity,
                                          pbw_item* container);
// Copies the cell unless this is its only reference.
PBW_MUST_USE pbw_status pbw_container_own(pbw_runtime* runtime, pbw_item* container);
// The container must be owned.
PBW_MUST_USE pbw_status pbw_container_push(pbw_runtime* runtime, pbw_item* container,
                                           pbw_item item);
// For after items were moved or removed.
void pbw_container_forget_index(pbw_cell* cell);

PBW_INLINE bool pbw_item_is_pairs(const pbw_item* item) {
  return item->view.kind == PBW_ITEM_OBJECT || item->view.kind == PBW_ITEM_SPARSE;
}

// The value under the key, which follows that key in the cell; or NULL.
pbw_item* pbw_object_find(const pbw_item* object, pbw_bytes key);
// The object must be owned, and the key a STRING.
PBW_MUST_USE pbw_status pbw_object_put(pbw_runtime* runtime, pbw_item* object, pbw_item key,
                                       pbw_item value);

// Removes the pair of that value from an owned object, which may become SPARSE.
void pbw_object_remove(pbw_item* object, pbw_item* value);
// Makes an OBJECT of a SPARSE one. Others who hold its cell see no change.
void pbw_object_close_gaps(pbw_item* object);

// The patch's value for the field, or NULL if it has the original's.
pbw_item* pbw_patch_find(const pbw_item* patch, const pbw_field* field);

#endif
