// Measures wire bytes in one pass, without reading strings or fixed-width numbers.
#include "engine/report/size/size.h"

#include <stdlib.h>

#include "engine/report/common/printer.h"
#include "engine/view/path.h"
#include "engine/view/wire_backend.h"

#define DEFAULT_LARGEST 10
#define MAX_LARGEST 1000
// A map with more keys, or longer ones, holds data rather than named parts.
#define MAX_KEYS 64
#define MAX_KEY_SIZE 200
// A value is a part if the message is at most this many times as large.
#define PARTS_IN_WHOLE 160
#define NO_INDEX SIZE_MAX

static const pbw_bytes kOtherKeys = {"\xFF", 1};  // No text is this.

// A record on the way to the one being measured. It lives on the stack.
typedef struct step {
  struct step* parent;
  const pbw_field* field;   // NULL at a root.
  size_t index;             // In a list or a stream, or NO_INDEX.
  pbw_view key;             // In a map, or NULL.
  pbw_view message;         // Or NULL.
  uint64_t owner;           // Tells the innermost element around it from all others.
  uint64_t largest_inside;  // Of the elements inside it,
  uint64_t all_inside;      // and their sum.
  uint32_t depth;
  bool is_in_element;
  bool knows_name;
  pbw_view name;  // The value of the field that its type pairs up by, or NULL.
} step;

typedef struct measurer {
  pbw_sizes* sizes;
  pbw_reader* reader;
} measurer;

// ---- The tree ----

pbw_status pbw_sizes_new(const pbw_type* type, const char* name, const pbw_measure_options* options,
                         pbw_sizes** sizes, pbw_error** error) {
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(options->limits, &limits, error));
  pbw_sizes* self = *sizes = calloc(1, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  pbw_budget_init(&self->budget, limits.max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  self->schema = pbw_schema_retain(type->schema);
  self->type = type;
  self->name = pbw_arena_copy(&self->arena, name, strlen(name));
  self->largest_capacity =
      options->largest_count ? PBW_MIN(options->largest_count, MAX_LARGEST) : DEFAULT_LARGEST;
  self->largest = PBW_NEW(&self->arena, pbw_size_element, self->largest_capacity);
  if (self->name && self->largest) return PBW_OK;
  pbw_status status = pbw_fail_budget(error, &self->budget);
  pbw_sizes_free(self);
  *sizes = NULL;
  return status;
}

static void free_element(pbw_size_element* element) {
  free(element->path);
  free(element->description);
}

void pbw_sizes_free(pbw_sizes* sizes) {
  if (!sizes) return;
  for (size_t i = 0; i < sizes->largest_count; i++) free_element(&sizes->largest[i]);
  pbw_arena_free(&sizes->arena);
  pbw_schema_release(sizes->schema);
  free(sizes);
}

static PBW_NOINLINE pbw_size_node* add_child(pbw_sizes* sizes, pbw_size_node* parent,
                                             pbw_size_kind kind, const pbw_field* field) {
  pbw_size_node* node = PBW_NEW(&sizes->arena, pbw_size_node, 1);
  pbw_size_node** slot = node ? PBW_PUSH(&sizes->arena, &parent->children) : NULL;
  if (!slot) return NULL;
  *node = (pbw_size_node){.kind = kind, .field = field, .parent = parent};
  return *slot = node;
}

// `field` is NULL for unknown fields.
static inline pbw_size_node* field_node(pbw_sizes* sizes, pbw_size_node* parent,
                                        const pbw_type* type, const pbw_field* field) {
  if (!parent->by_field) {
    parent->type = type;
    if (!(parent->by_field = PBW_NEW(&sizes->arena, pbw_size_node*, type->field_count + 1)))
      return NULL;
  }
  pbw_size_node** slot = &parent->by_field[field ? field->index : type->field_count];
  if (!*slot) *slot = add_child(sizes, parent, field ? PBW_SIZE_FIELD : PBW_SIZE_UNKNOWN, field);
  return *slot;
}

// A key that a hint gives a type of its own always has its node, since a node has one type.
static pbw_size_node* key_node(pbw_sizes* sizes, pbw_size_node* map, const pbw_view* key,
                               bool is_hinted) {
  const pbw_bytes other = kOtherKeys;
  pbw_bytes name =
      key->kind == PBW_KIND_STRING && key->size <= MAX_KEY_SIZE ? pbw_view_bytes(key) : other;
  pbw_size_node* node = pbw_table_find(&map->by_key, name);
  if (node) return node;
  if (map->by_key.count >= MAX_KEYS && !is_hinted) {
    sizes->has_many_keys = true;
    name = other;
  }
  char* copy =
      pbw_bytes_equal(name, other) ? NULL : pbw_arena_copy(&sizes->arena, name.data, name.size);
  if (!copy && !pbw_bytes_equal(name, other)) return NULL;
  if (copy) name.data = copy;
  pbw_table_entry* entry = pbw_table_insert(&map->by_key, &sizes->arena, copy ? name : other);
  if (entry && !entry->value &&
      (node = add_child(sizes, map, copy ? PBW_SIZE_KEY : PBW_SIZE_OTHER_KEYS, map->field))) {
    node->key = copy ? name : (pbw_bytes){0};
    entry->value = node;
  }
  return entry ? entry->value : NULL;
}

// ---- The largest elements ----

static void write_step(pbw_out* out, const step* last) {
  if (!last->parent) return;
  write_step(out, last->parent);
  pbw_path_field(out, last->field);
  if (last->key.kind) pbw_path_key(out, &last->key);
  if (last->index != NO_INDEX) pbw_path_index(out, last->index);
}

// A message without a key goes by that of its first field, which is often its head. Bytes that
// cannot be read give no name: measuring reports them.
static pbw_view name_of(pbw_reader* reader, pbw_view message) {
  pbw_view name = {0};
  for (int level = 0; level < 2 && message.kind == PBW_KIND_MESSAGE; level++) {
    const pbw_type* type = message.type;
    if (type->hints && type->hints->key) {
      const pbw_field* key = pbw_view_own_field(&message, type->hints->key);
      return pbw_view_get(reader, &message, key, &name) == PBW_OK ? name : (pbw_view){0};
    }
    if (level || !type->field_count || type->fields->kind != PBW_KIND_MESSAGE ||
        pbw_view_get(reader, &message, type->fields, &message) != PBW_OK) {
      break;
    }
  }
  return name;
}

// The name of the innermost element that has one.
static const pbw_view* find_name(pbw_reader* reader, step* last) {
  for (; last; last = last->parent) {
    if (!last->message.kind || last->index == NO_INDEX) continue;
    if (!last->knows_name) last->name = name_of(reader, last->message);
    last->knows_name = true;
    if (last->name.kind && last->name.kind < PBW_KIND_MESSAGE) return &last->name;
  }
  return NULL;
}

static pbw_status describe(pbw_reader* reader, step* last, pbw_out* out) {
  if (!reader->use_hints) return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_muted muted = pbw_reader_mute(reader, NULL);
  const pbw_view* name = find_name(reader, last);
  if (name) pbw_printer_scalar(&(pbw_printer){.out = out}, name);
  pbw_tensor_head head;
  pbw_status status = PBW_ERROR_TYPE;
  if (last->message.kind && pbw_tensor_layout_of(last->message.type)) {
    status = pbw_tensor_describe(reader, &reader->scratch, &last->message, &head);
  }
  if (status == PBW_OK) {
    if (name) pbw_out_char(out, ' ');
    pbw_out_tensor_type(out, &head);
  }
  pbw_reader_unmute(reader, muted);
  pbw_arena_release(&reader->scratch, mark);
  return status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT ? pbw_reader_fail_memory(reader)
                                                                 : PBW_OK;
}

static bool is_too_small(const pbw_sizes* sizes, uint64_t bytes) {
  return sizes->largest_count == sizes->largest_capacity &&
         bytes <= sizes->largest[sizes->largest_count - 1].bytes;
}

// After those of the same size. It takes the element over.
static void insert(pbw_sizes* sizes, pbw_size_element element) {
  if (sizes->largest_count == sizes->largest_capacity)
    free_element(&sizes->largest[--sizes->largest_count]);
  size_t at = sizes->largest_count++;
  for (; at && sizes->largest[at - 1].bytes < element.bytes; at--)
    sizes->largest[at] = sizes->largest[at - 1];
  sizes->largest[at] = element;
}

static PBW_NOINLINE pbw_status rank(measurer* self, step* last, uint64_t bytes) {
  pbw_sizes* sizes = self->sizes;
  pbw_size_element element = {.bytes = bytes, .record = sizes->root.count - 1};
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  write_step(&out, last);
  element.path = pbw_out_take_string(&out);
  pbw_out_init_memory(&out, NULL);
  pbw_status status = describe(self->reader, last, &out);
  element.description = pbw_out_take_string(&out);
  if (status != PBW_OK || !element.path || !element.description) {
    free_element(&element);
    return status != PBW_OK ? status : pbw_fail_memory(self->reader->error);
  }
  insert(sizes, element);
  return PBW_OK;
}

// An element that is mostly one of its own would only repeat that one, and one that holds nearly
// everything in elements of its own would only repeat the total.
static inline pbw_status offer(measurer* self, step* last, uint64_t bytes) {
  const pbw_sizes* sizes = self->sizes;
  if (last->parent) {
    last->parent->largest_inside = PBW_MAX(last->parent->largest_inside, bytes);
    last->parent->all_inside += bytes;
  }
  if (is_too_small(sizes, bytes) || last->largest_inside * 2 > bytes) return PBW_OK;
  bool is_wrapper =
      !sizes->is_stream && last->all_inside * 2 > bytes && bytes > sizes->root.bytes / 10 * 9;
  return is_wrapper ? PBW_OK : rank(self, last, bytes);
}

// ---- Measuring ----

static pbw_status fail_memory(const measurer* self) {
  return pbw_fail_budget(self->reader->error, &self->sizes->budget);
}

// Moves what was written to the arena. NULL if memory ran out.
static const char* keep_text(pbw_sizes* sizes, pbw_out* out) {
  pbw_bytes text = pbw_out_bytes(out);
  out->at = out->begin;
  return out->failure ? NULL : pbw_arena_copy(&sizes->arena, text.data, text.size);
}

static PBW_NOINLINE pbw_status add_part(measurer* self, pbw_size_node* node, step* value,
                                        uint64_t bytes) {
  pbw_size_part part = {.bytes = bytes};
  pbw_out out;
  pbw_out_init_memory(&out, &self->sizes->budget);
  write_step(&out, value);
  part.path = keep_text(self->sizes, &out);
  pbw_status status = describe(self->reader, value->parent, &out);
  const step* element = value;
  while (element && element->index == NO_INDEX) element = element->parent;
  if (element && !pbw_out_bytes(&out).size) {
    pbw_out_string(&out, element->field->name.data);
    pbw_path_index(&out, element->index);
  }
  part.label = keep_text(self->sizes, &out);
  pbw_out_free(&out);
  PBW_TRY(status);
  pbw_size_part* slot =
      part.path && part.label ? PBW_PUSH(&self->sizes->arena, &node->parts) : NULL;
  if (!slot) return fail_memory(self);
  for (; slot > node->parts.items && slot[-1].bytes < bytes; slot--) *slot = slot[-1];
  *slot = part;
  return PBW_OK;
}

static uint64_t count_packed(const pbw_field* field, const pbw_record* run) {
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED32) return run->value / 4;
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED64) return run->value / 8;
  uint64_t count = 0;
  for (size_t i = 0; i < run->value; i++) count += (uint8_t)run->payload[i] < 0x80;
  return count;
}

static pbw_status measure_message(measurer* self, pbw_size_node* node, step* here);

// Goes into the payload of a field if that is a message.
static inline pbw_status measure_payload(measurer* self, pbw_size_node* node,
                                         const pbw_field* field, pbw_bytes payload, step* here) {
  const pbw_type* type = field->message;
  if (!type && field->hint && field->hint->message && self->reader->use_hints) {
    bool parses;
    PBW_TRY(pbw_parses_as(self->reader, field->hint->message, payload, &parses));
    if (parses) type = field->hint->message;
  }
  if (!type) return PBW_OK;
  here->message = pbw_view_of_wire(type, payload);
  return measure_message(self, node, here);
}

static PBW_NOINLINE pbw_status measure_entry(measurer* self, pbw_size_node* map, pbw_bytes entry,
                                             uint64_t bytes, step* here) {
  const pbw_field* key_field = pbw_map_key(here->field);
  const pbw_field* value_field = pbw_map_value(here->field);
  const char* end = entry.data + entry.size;
  pbw_record record;
  pbw_bytes value = {0};
  for (const char *at = entry.data, *next; at < end; at = next) {
    if (!(next = pbw_read_record(at, end, &record)))
      return pbw_reader_fail_record(self->reader, at, end);
    if (record.tag == key_field->tag)
      PBW_TRY(pbw_view_of_record(self->reader, key_field, &record, &here->key));
    if (record.tag == value_field->tag && value_field->element_kind >= PBW_KIND_BYTES)
      value = (pbw_bytes){record.payload, record.value};
  }
  if (!here->key.kind) pbw_view_default(self->reader, key_field, &here->key);

  const pbw_hint* hint = self->reader->use_hints ? here->field->hint : NULL;
  const pbw_type* variant = hint && here->key.size <= MAX_KEY_SIZE
                                ? pbw_hinted_entry(hint, pbw_view_bytes(&here->key))
                                : NULL;
  if (variant) value_field = &variant->fields[1];
  pbw_size_node* node = key_node(self->sizes, map, &here->key, variant != NULL);
  if (!node) return fail_memory(self);
  node->bytes += bytes;
  node->count++;
  return value.data ? measure_payload(self, node, value_field, value, here) : PBW_OK;
}

// A record that is no single number. Elements are ranked if they are messages or entries, and other
// values only if no such element holds them.
static inline pbw_status measure_sized(measurer* self, pbw_size_node* node, const pbw_field* field,
                                       const pbw_record* record, uint64_t bytes, step* parent) {
  step here;
  here.parent = parent;
  here.field = field;
  here.index = NO_INDEX;
  here.key.kind = here.message.kind = PBW_KIND_NULL;
  here.largest_inside = here.all_inside = 0;
  here.depth = parent->depth + 1;
  here.knows_name = false;
  bool is_packed = record->tag != field->tag;

  bool is_element = field->kind >= PBW_KIND_LIST && !is_packed;
  here.is_in_element = parent->is_in_element || is_element;
  here.owner = is_element ? ++self->sizes->owners : parent->owner;
  node->count += is_packed ? count_packed(field, record) : 1;
  if (is_element && field->kind == PBW_KIND_LIST) {
    if (node->owner != parent->owner) node->index = 0;
    node->owner = parent->owner;
    here.index = node->index++;
  }

  pbw_bytes payload = {record->payload, record->value};
  if (field->kind == PBW_KIND_MAP) {
    PBW_TRY(measure_entry(self, node, payload, bytes, &here));
  } else if (!is_packed) {
    PBW_TRY(measure_payload(self, node, field, payload, &here));
  }
  bool is_leaf = !here.message.kind && field->kind != PBW_KIND_MAP;
  if (PBW_UNLIKELY(bytes > self->sizes->root.bytes / PARTS_IN_WHOLE) && is_leaf &&
      !self->sizes->is_stream) {
    PBW_TRY(add_part(self, node, &here, bytes));
  }
  if (is_leaf ? !parent->is_in_element : is_element) return offer(self, &here, bytes);
  parent->largest_inside = PBW_MAX(parent->largest_inside, here.largest_inside);
  parent->all_inside += here.all_inside;
  return PBW_OK;
}

static pbw_status measure_message(measurer* self, pbw_size_node* node, step* here) {
  pbw_reader* reader = self->reader;
  if (here->depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, &here->message);
  PBW_TRY(pbw_reader_step(reader));
  const pbw_type* type = here->message.type;
  const char* end = here->message.data + here->message.size;
  for (const char *at = here->message.data, *next; at < end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record))) return pbw_reader_fail_record(reader, at, end);
    const pbw_field* field = pbw_field_of_record(type, &record);
    pbw_size_node* child = field_node(self->sizes, node, type, field);
    if (!child) return fail_memory(self);
    child->bytes += (uint64_t)(next - at);
    if (field && (field->element_kind >= PBW_KIND_STRING || record.tag != field->tag)) {
      PBW_TRY(measure_sized(self, child, field, &record, (uint64_t)(next - at), here));
    } else {
      child->count++;
    }
  }
  return PBW_OK;
}

pbw_status pbw_sizes_add(pbw_sizes* sizes, pbw_reader* reader, pbw_bytes message) {
  measurer self = {sizes, reader};
  step root = {.index = sizes->is_stream ? sizes->root.count : NO_INDEX,
               .owner = ++sizes->owners,
               .message = pbw_view_of_wire(sizes->type, message.size ? message : pbw_bytes_of("")),
               .is_in_element = sizes->is_stream};
  sizes->root.bytes += message.size;
  sizes->root.count++;
  PBW_TRY(measure_message(&self, &sizes->root, &root));
  return sizes->is_stream ? offer(&self, &root, message.size) : PBW_OK;
}

// ---- Merging ----

// `ours` may be NULL.
static bool can_merge_node(const pbw_size_node* ours, const pbw_size_node* theirs) {
  size_t key_count = ours ? ours->by_key.count : 0;
  for (size_t i = 0; ours && i < theirs->children.count; i++) {
    const pbw_size_node* child = theirs->children.items[i];
    const pbw_size_node* twin = NULL;
    if (child->kind == PBW_SIZE_FIELD && ours->by_field) twin = ours->by_field[child->field->index];
    if (child->kind == PBW_SIZE_KEY || child->kind == PBW_SIZE_OTHER_KEYS) {
      twin = pbw_table_find(&ours->by_key, child->kind == PBW_SIZE_KEY ? child->key : kOtherKeys);
      key_count += !twin;
    }
    if (key_count > MAX_KEYS || !can_merge_node(twin, child)) return false;
  }
  return true;
}

bool pbw_sizes_can_merge(const pbw_sizes* sizes, const pbw_sizes* part) {
  return !part->has_many_keys && can_merge_node(&sizes->root, &part->root);
}

static bool merge_node(pbw_sizes* sizes, pbw_size_node* ours, const pbw_size_node* theirs) {
  ours->bytes += theirs->bytes;
  ours->count += theirs->count;
  for (size_t i = 0; i < theirs->children.count; i++) {
    const pbw_size_node* child = theirs->children.items[i];
    pbw_view key = {.kind = child->kind == PBW_SIZE_KEY ? PBW_KIND_STRING : PBW_KIND_NULL,
                    .data = child->key.data,
                    .size = child->key.size};
    pbw_size_node* twin = theirs->by_field ? field_node(sizes, ours, theirs->type, child->field)
                                           : key_node(sizes, ours, &key, true);
    if (!twin || !merge_node(sizes, twin, child)) return false;
  }
  return true;
}

pbw_status pbw_sizes_merge(pbw_sizes* sizes, pbw_sizes* part, pbw_error** error) {
  for (size_t i = 0; i < part->largest_count && !is_too_small(sizes, part->largest[i].bytes); i++) {
    part->largest[i].record += sizes->root.count;
    insert(sizes, part->largest[i]);
    part->largest[i] = (pbw_size_element){0};
  }
  sizes->end = PBW_MAX(sizes->end, part->end);
  sizes->has_derived |= part->has_derived;
  return merge_node(sizes, &sizes->root, &part->root) ? PBW_OK
                                                      : pbw_fail_budget(error, &sizes->budget);
}

// ---- Finishing ----

static bool place_in_stream(pbw_size_element* element) {
  pbw_out path;
  pbw_out_init_memory(&path, NULL);
  pbw_out_string(&path, "[inputs]");
  pbw_path_index(&path, element->record);
  pbw_out_string(&path, element->path);
  free(element->path);
  return (element->path = pbw_out_take_string(&path)) != NULL;
}

static int compare_nodes(const void* left, const void* right) {
  const pbw_size_node* a = *(pbw_size_node* const*)left;
  const pbw_size_node* b = *(pbw_size_node* const*)right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  if (a->kind == PBW_SIZE_FIELD) return a->field->number < b->field->number ? -1 : 1;
  return pbw_bytes_compare(a->key, b->key);
}

// The tree is no deeper than the messages were, with a level more for each map.
static bool finish_node(pbw_sizes* sizes, pbw_size_node* node) {
  if (!node->children.count) return true;
  uint64_t rest = node->bytes;
  for (size_t i = 0; i < node->children.count; i++) {
    rest -= node->children.items[i]->bytes;
    if (!finish_node(sizes, node->children.items[i])) return false;
  }
  if (rest) {
    pbw_size_node* overhead = add_child(sizes, node, PBW_SIZE_OVERHEAD, node->field);
    if (!overhead) return false;
    overhead->bytes = rest;
  }
  qsort((void*)node->children.items, node->children.count, sizeof(pbw_size_node*), compare_nodes);
  return true;
}

pbw_status pbw_sizes_finish(pbw_sizes* sizes, uint64_t total, pbw_error** error) {
  for (size_t i = 0; sizes->is_stream && i < sizes->largest_count; i++) {
    if (!place_in_stream(&sizes->largest[i])) return pbw_fail_memory(error);
  }
  pbw_size_node* root = &sizes->root;
  if (total > root->bytes) {
    pbw_size_node* framing = add_child(sizes, root, PBW_SIZE_FRAMING, NULL);
    if (!framing) return pbw_fail_budget(error, &sizes->budget);
    framing->bytes = total - root->bytes;
    root->bytes = total;
  }
  return finish_node(sizes, root) ? PBW_OK : pbw_fail_budget(error, &sizes->budget);
}
