#include "engine/value/item.h"

#include "engine/base/utf8.h"
#include "engine/value/characters.h"
#include "engine/value/elements.h"

// Below this many items, an object is searched in order.
enum { kIndexedCount = 16 };
// Making a large value takes time that the limit on steps must see.
enum { kBytesPerStep = 256 };

pbw_cell* pbw_cell_new(pbw_runtime* runtime, size_t capacity, size_t extra) {
  size_t size = sizeof(pbw_cell) + PBW_MIN(capacity, SIZE_MAX / 256) * sizeof(pbw_item) +
                PBW_MIN(extra, SIZE_MAX / 4);
  pbw_cell* cell = pbw_budget_resize(&runtime->budget, NULL, 0, size);
  if (!cell) {
    pbw_runtime_fail_memory(runtime);
    return NULL;
  }
  pbw_runtime_charge(runtime, size / kBytesPerStep);
  *cell = (pbw_cell){.references = 1,
                     .items = (pbw_item*)(cell + 1),
                     .capacity = capacity,
                     .size = size,
                     .budget = &runtime->budget};
  return cell;
}

static bool has_moved_out(const pbw_cell* cell) { return cell->items != (pbw_item*)(cell + 1); }

// A power of two, from one to two times the capacity in items, so at most half full of pairs.
static size_t index_slots(const pbw_cell* cell) {
  return (size_t)1 << (64 - __builtin_clzll(cell->capacity));
}

void pbw_container_forget_index(pbw_cell* cell) {
  if (!cell->index) return;
  pbw_budget_free(cell->budget, cell->index, index_slots(cell) * sizeof *cell->index);
  cell->index = NULL;
}

// Works through a list, since a query can nest values to any depth.
void pbw_cell_free(pbw_cell* cell) {
  for (cell->next_to_free = NULL; cell;) {
    pbw_cell* next = cell->next_to_free;
    for (size_t i = 0; i < cell->count; i++) {
      pbw_cell* child = cell->items[i].cell;
      if (child && --child->references == 0) {
        child->next_to_free = next;
        next = child;
      }
    }
    if (cell->role == PBW_CELL_INPUT) pbw_feed_state_free((pbw_feed_state*)(cell + 1));
    if (cell->role == PBW_CELL_CURSOR) pbw_cursor_cell_close(cell);
    pbw_container_forget_index(cell);
    if (has_moved_out(cell)) {
      pbw_budget_free(cell->budget, cell->items, cell->capacity * sizeof(pbw_item));
    }
    pbw_budget_free(cell->budget, cell, cell->size);
    cell = next;
  }
}

pbw_class pbw_item_class(const pbw_item* item) {
  switch (item->view.kind) {
    case PBW_KIND_BOOL:
      return PBW_CLASS_BOOLEAN;
    case PBW_KIND_INT:
    case PBW_KIND_UINT:
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      return PBW_CLASS_NUMBER;
    case PBW_KIND_ENUM:
      return pbw_item_enum_value(item) ? PBW_CLASS_STRING : PBW_CLASS_NUMBER;
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return PBW_CLASS_STRING;
    case PBW_KIND_LIST:
    case PBW_ITEM_ARRAY:
    case PBW_ITEM_ELEMENTS:
      return PBW_CLASS_ARRAY;
    case PBW_KIND_MESSAGE:
    case PBW_KIND_MAP:
    case PBW_ITEM_OBJECT:
    case PBW_ITEM_SPARSE:
    case PBW_ITEM_PATCH:
      return PBW_CLASS_OBJECT;
    default:
      return PBW_CLASS_NULL;
  }
}

const char* pbw_class_name(pbw_class class_) {
  static const char* const kNames[] = {"null", "boolean", "number", "string", "array", "object"};
  return kNames[class_];
}

// ---- Strings ----

pbw_status pbw_string_new(pbw_runtime* runtime, size_t size, char** data, pbw_item* string) {
  pbw_cell* cell = pbw_cell_new(runtime, 0, size);
  if (!cell) return runtime->memory_status;
  cell->role = PBW_CELL_TEXT;
  *data = (char*)(cell + 1);
  *string = pbw_item_text((pbw_bytes){*data, size});
  string->cell = cell;
  return PBW_OK;
}

pbw_status pbw_string_copy(pbw_runtime* runtime, pbw_bytes text, pbw_item* string) {
  char* data = NULL;
  PBW_TRY(pbw_string_new(runtime, text.size, &data, string));
  if (text.size) memcpy(data, text.data, text.size);
  return PBW_OK;
}

static size_t room_after(const pbw_item* string) {
  const pbw_cell* cell = string->cell;
  if (!cell || cell->role != PBW_CELL_TEXT || cell->references != 1) return 0;
  // A string may also be a name from the schema, which was read from bytes in the cell.
  size_t offset = (uintptr_t)string->view.data - (uintptr_t)cell;
  return offset <= cell->size ? cell->size - offset - string->view.size : 0;
}

pbw_status pbw_string_append(pbw_runtime* runtime, pbw_item* string, pbw_bytes more) {
  if (more.size == 0) return PBW_OK;
  size_t size = string->view.size;
  if (room_after(string) < more.size) {
    pbw_item grown = {0};
    char* data = NULL;
    PBW_TRY(pbw_string_new(runtime, size + size / 2 + more.size + 16, &data, &grown));
    if (size) memcpy(data, string->view.data, size);
    pbw_item_set(string, grown);
  } else {
    pbw_string_forget_beyond(runtime, string);
  }
  memcpy((char*)string->view.data + size, more.data, more.size);
  string->view.size = size + more.size;
  return PBW_OK;
}

pbw_status pbw_string_from_out(pbw_runtime* runtime, pbw_status status, pbw_out* out,
                               pbw_item* string) {
  if (status == PBW_OK) status = pbw_out_finish(out, runtime->error);
  if (status == PBW_OK) status = pbw_string_copy(runtime, pbw_out_bytes(out), string);
  pbw_out_free(out);
  return status;
}

uint32_t pbw_text_next(pbw_bytes text, size_t* at) {
  uint32_t code_point;
  size_t size = pbw_utf8_decode(text.data + *at, text.size - *at, &code_point);
  *at += size ? size : 1;
  return size ? code_point : PBW_REPLACEMENT_CHARACTER;
}

pbw_status pbw_string_repair(pbw_runtime* runtime, pbw_item* bytes) {
  pbw_bytes text = pbw_item_bytes(bytes);
  if (bytes->view.flags & PBW_ITEM_REPAIRED) return PBW_OK;
  bytes->view = pbw_item_text(text).view;
  if (pbw_utf8_is_valid(text.data, text.size)) return PBW_OK;
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  for (size_t at = 0; at < text.size;) {
    out.at = pbw_utf8_encode(pbw_out_reserve(&out, 4), pbw_text_next(text, &at));
  }
  PBW_HELD repaired = {0};
  PBW_TRY(pbw_string_from_out(runtime, PBW_OK, &out, &repaired));
  PBW_HELD both = {0};
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 2, &both));
  bytes->view.kind = PBW_KIND_BYTES;
  PBW_TRY(pbw_container_push(runtime, &both, pbw_item_take(bytes)));
  pbw_view view = repaired.view;
  PBW_TRY(pbw_container_push(runtime, &both, pbw_item_take(&repaired)));
  *bytes = pbw_item_within(&both, &view);
  bytes->view.flags |= PBW_ITEM_REPAIRED;
  return PBW_OK;
}

pbw_status pbw_string_restore(pbw_runtime* runtime, pbw_item* string) {
  if (string->view.kind != PBW_KIND_STRING || !(string->view.flags & PBW_ITEM_REPAIRED))
    return PBW_OK;
  const pbw_item* both = string->cell->items;
  if (string->view.size != both[1].view.size) {
    return pbw_raise(runtime, PBW_ERROR_TYPE,
                     "this is a part of bytes that were read as text, which changed them; "
                     "frombase64 gives bytes");
  }
  pbw_item_set(string, pbw_item_copy(both));
  return PBW_OK;
}

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

size_t pbw_text_length(pbw_bytes text) {
  size_t length = 0;
  for (size_t i = 0; i < text.size; i++) length += !continues_character(text.data[i]);
  return length;
}

size_t pbw_text_skip(pbw_bytes text, size_t from, size_t count) {
  for (; count && from < text.size; count--) {
    do from++;
    while (from < text.size && continues_character(text.data[from]));
  }
  return from;
}

// ---- Arrays and objects ----

pbw_status pbw_container_new(pbw_runtime* runtime, uint8_t kind, size_t capacity,
                             pbw_item* container) {
  pbw_cell* cell = pbw_cell_new(runtime, capacity, 0);
  if (!cell) return runtime->memory_status;
  *container = (pbw_item){.view = {.kind = kind}, .cell = cell};
  return PBW_OK;
}

pbw_status pbw_container_own(pbw_runtime* runtime, pbw_item* container) {
  pbw_cell* shared = container->cell;
  if (shared->references == 1) return PBW_OK;
  pbw_cell* cell = pbw_cell_new(runtime, shared->count + 2, 0);
  if (!cell) return runtime->memory_status;
  for (size_t i = 0; i < shared->count; i++) cell->items[i] = pbw_item_copy(&shared->items[i]);
  cell->count = shared->count;
  cell->hole = shared->hole;
  shared->references--;
  container->cell = cell;
  return PBW_OK;
}

static pbw_status grow(pbw_runtime* runtime, pbw_cell* cell) {
  size_t capacity = PBW_MAX(cell->capacity * 2, (size_t)8);
  bool is_outside = has_moved_out(cell);
  pbw_item* items =
      pbw_budget_resize(cell->budget, is_outside ? cell->items : NULL,
                        is_outside ? cell->capacity * sizeof *items : 0, capacity * sizeof *items);
  if (!items) return pbw_runtime_fail_memory(runtime);
  if (!is_outside) memcpy(items, cell->items, cell->count * sizeof *items);
  pbw_container_forget_index(cell);
  cell->items = items;
  cell->capacity = capacity;
  return PBW_OK;
}

// A scalar that is kept must not keep the whole record that it came from.
static pbw_status detach(pbw_runtime* runtime, pbw_item* item) {
  if (!item->cell || item->cell->role != PBW_CELL_INPUT) return PBW_OK;
  if (item->view.kind > PBW_KIND_BYTES) return PBW_OK;
  pbw_item detached = {.view = item->view};
  if (item->view.kind >= PBW_KIND_STRING) {
    PBW_TRY(pbw_string_copy(runtime, pbw_item_bytes(item), &detached));
    detached.view.kind = item->view.kind;
    detached.view.flags = item->view.flags;
  }
  pbw_item_set(item, detached);
  return PBW_OK;
}

pbw_status pbw_container_push(pbw_runtime* runtime, pbw_item* container, pbw_item item) {
  PBW_HELD held = item;
  pbw_cell* cell = container->cell;
  assert(cell->references == 1);  // No other item may see it change.
  if (cell->count == cell->capacity) PBW_TRY(grow(runtime, cell));
  PBW_TRY(detach(runtime, &held));
  cell->items[cell->count++] = pbw_item_take(&held);
  return PBW_OK;
}

// In the place of a deleted key. It equals no key, and keeps its slot in the index.
static const pbw_item kGap = {.view = {.size = SIZE_MAX}};

static bool is_gap(const pbw_item* key) { return key->view.size == SIZE_MAX; }

// A slot has a pair's number in the bits of this mask, and more of its key's hash in the others, so
// that a search seldom reads another key.
static uint32_t pair_mask(const pbw_cell* cell) { return (uint32_t)(index_slots(cell) - 1); }

static uint64_t hash_key(const pbw_cell* cell, pbw_bytes key) {
  return pbw_hash(key.data, key.size, (uintptr_t)cell);
}

static uint32_t tag_of(const pbw_cell* cell, uint64_t hash) {
  return (uint32_t)(hash >> 32) & ~pair_mask(cell);
}

// The index's slot for the key: the one that has it, or a free one.
static uint32_t* probe(const pbw_cell* cell, pbw_bytes key, uint64_t hash) {
  uint32_t mask = pair_mask(cell), tag = tag_of(cell, hash);
  for (size_t i = hash;; i++) {
    uint32_t* slot = &cell->index[i & mask];
    size_t pair = *slot ^ tag;
    if (!*slot ||
        (pair <= mask && pbw_bytes_equal(pbw_item_bytes(&cell->items[2 * pair - 2]), key))) {
      return slot;
    }
  }
}

// Enters the pair whose key is that item.
static void index_pair(const pbw_cell* cell, size_t place, uint64_t hash) {
  *probe(cell, pbw_item_bytes(&cell->items[place]), hash) =
      tag_of(cell, hash) | (uint32_t)(place / 2 + 1);
}

static bool build_index(pbw_cell* cell) {
  enum { kAtOnce = 64 };
  if (cell->capacity > UINT32_MAX) return false;
  size_t size = index_slots(cell) * sizeof *cell->index;
  if (!(cell->index = pbw_budget_resize(cell->budget, NULL, 0, size))) return false;
  memset(cell->index, 0, size);
  // In runs, so that the waits for keys and for slots overlap.
  for (size_t start = 0; start < cell->count; start += kAtOnce) {
    const pbw_item* items = cell->items + start;
    size_t count = PBW_MIN(cell->count - start, (size_t)kAtOnce);
    uint64_t hashes[kAtOnce / 2];
    for (size_t i = 0; i < count; i += 2) __builtin_prefetch(items[i].view.data);
    for (size_t i = 0; i < count; i += 2) {
      hashes[i / 2] = is_gap(&items[i]) ? 0 : hash_key(cell, pbw_item_bytes(&items[i]));
      __builtin_prefetch(&cell->index[hashes[i / 2] & pair_mask(cell)]);
    }
    for (size_t i = 0; i < count; i += 2) {
      if (!is_gap(&items[i])) index_pair(cell, start + i, hashes[i / 2]);
    }
  }
  return true;
}

pbw_item* pbw_object_find(const pbw_item* object, pbw_bytes key) {
  pbw_cell* cell = object->cell;
  // Without memory for an index, the answer is the same, only slower.
  if (cell->index || (cell->count > kIndexedCount && build_index(cell))) {
    size_t pair = *probe(cell, key, hash_key(cell, key)) & pair_mask(cell);
    return pair ? &cell->items[2 * pair - 1] : NULL;
  }
  for (size_t i = 0; i < cell->count; i += 2) {
    if (pbw_bytes_equal(pbw_item_bytes(&cell->items[i]), key)) return &cell->items[i + 1];
  }
  return NULL;
}

pbw_status pbw_object_put(pbw_runtime* runtime, pbw_item* object, pbw_item key, pbw_item value) {
  assert(object->cell->references == 1 && key.view.kind == PBW_KIND_STRING);
  PBW_HELD held_key = key;
  PBW_HELD held_value = value;
  PBW_TRY(detach(runtime, &held_value));
  pbw_item* existing = pbw_object_find(object, pbw_item_bytes(&key));
  if (existing) {
    pbw_item_set(existing, pbw_item_take(&held_value));
    return PBW_OK;
  }
  pbw_cell* cell = object->cell;
  if (cell->capacity - cell->count < 2) PBW_TRY(grow(runtime, cell));
  PBW_TRY(detach(runtime, &held_key));
  pbw_bytes name = pbw_item_bytes(&held_key);
  cell->items[cell->count++] = pbw_item_take(&held_key);
  if (cell->index) index_pair(cell, cell->count - 1, hash_key(cell, name));
  cell->items[cell->count++] = pbw_item_take(&held_value);
  object->view.size += object->view.kind == PBW_ITEM_SPARSE;
  return PBW_OK;
}

void pbw_object_remove(pbw_item* object, pbw_item* value) {
  pbw_item_release(value);
  pbw_item_set(value - 1, kGap);
  size_t places = object->cell->count / 2;
  object->view.size = (object->view.kind == PBW_ITEM_SPARSE ? object->view.size : places) - 1;
  object->view.kind = PBW_ITEM_SPARSE;
  if (object->view.size <= PBW_MAX(places / 2, (size_t)kIndexedCount))
    pbw_object_close_gaps(object);
}

void pbw_object_close_gaps(pbw_item* object) {
  pbw_cell* cell = object->cell;
  if (cell->count > 2 * object->view.size) {
    size_t kept = 0;
    for (size_t i = 0; i < cell->count; i += 2) {
      if (is_gap(&cell->items[i])) continue;
      cell->items[kept++] = cell->items[i];
      cell->items[kept++] = cell->items[i + 1];
    }
    cell->count = kept;
    if (cell->hole) cell->hole = PBW_MANY_HOLES;
    pbw_container_forget_index(cell);
  }
  object->view.kind = PBW_ITEM_OBJECT;
  object->view.size = 0;
}

pbw_item* pbw_patch_find(const pbw_item* patch, const pbw_field* field) {
  const pbw_cell* cell = patch->cell;
  for (size_t low = 0, high = cell->count / 2; low < high;) {
    size_t middle = (low + high) / 2;
    pbw_item* key = &cell->items[2 * middle + 1];
    if (key->view.field->number == field->number) return key + 1;
    if (key->view.field->number < field->number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NULL;
}
