// protoc parses each options message and writes it again, which orders, merges and packs it. This
// does the same from wire bytes to wire bytes.
#include <stdlib.h>

#include "engine/compiler/options.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/symbols.h"

typedef struct rewriter {
  pbw_compiler* compiler;
  const pbw_ir_node* user;
  pbw_ir_buffer* out;
  pbw_rewrite mode;
  bool has_stripped;
} rewriter;

typedef struct entry {
  const pbw_ir_field* field;  // NULL if it is unknown.
  pbw_record record;
  size_t position;
} entry;

typedef PBW_VECTOR(entry) entries;

// The extensions that protoc has compiled in, and so treats as standard.
static bool is_standard_extension(const pbw_ir_field* field) {
  pbw_bytes name = field->node.name;
  return pbw_ir_is(pbw_scope_around(&field->node)->dotted_name, ".pb") &&
         (pbw_ir_is(name, "cpp") || pbw_ir_is(name, "java") || pbw_ir_is(name, "csharp"));
}

static const pbw_ir_field* find(const rewriter* w, const pbw_ir_message* type, uint32_t number) {
  const pbw_ir_field* field = pbw_find_field_number(w->compiler, type, number);
  bool is_custom = field && field->is_extension && !is_standard_extension(field);
  return is_custom && w->mode == PBW_REWRITE_STANDARD ? NULL : field;
}

static void add(rewriter* w, entries* list, const pbw_ir_field* field, pbw_record record) {
  if (field && field->enumeration && pbw_is_closed_in_cpp(field) &&
      !pbw_find_enum_number(field->enumeration, (int32_t)record.value)) {
    field = NULL;
  }
  entry* added = PBW_IR_PUSH(w->compiler, &w->compiler->scratch, list);
  *added = (entry){field, record, list->count};
}

// False, with nothing added, if the run is malformed.
static bool add_packed(rewriter* w, entries* list, const pbw_ir_field* field, pbw_bytes run) {
  const size_t count = list->count;
  const char* end = run.data + run.size;
  pbw_record record = {.tag = pbw_ir_tag(field)};
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record.tag);
  size_t width = wire_type == PBW_WIRE_FIXED32 ? 4 : 8;
  if (wire_type != PBW_WIRE_VARINT && run.size % width) return false;
  for (const char* at = run.data; at < end; add(w, list, field, record)) {
    if (wire_type != PBW_WIRE_VARINT) {
      record.value = width == 4 ? pbw_load32(at) : pbw_load64(at);
      at += width;
    } else if (!(at = pbw_read_varint(at, end, &record.value))) {
      list->count = count;
      return false;
    }
  }
  return true;
}

static bool add_set_item(rewriter* w, entries* list, const pbw_ir_message* type,
                         const pbw_record* item) {
  pbw_record message;
  const pbw_ir_field* field = find(w, type, pbw_read_set_item(item, &message));
  if (!field || !field->message) return false;
  add(w, list, field, message);
  return true;
}

// Leaves in `rest` what is malformed.
static PBW_NOINLINE void collect(rewriter* w, const pbw_ir_message* type, pbw_bytes* rest,
                                 entries* list) {
  for (pbw_record record; pbw_next_record(rest, &record);) {
    if (type->is_message_set && add_set_item(w, list, type, &record)) continue;
    const pbw_ir_field* field = find(w, type, PBW_TAG_NUMBER(record.tag));
    if (field && record.tag != pbw_ir_tag(field)) {
      if (pbw_ir_is_packable(field) && PBW_TAG_WIRE_TYPE(record.tag) == PBW_WIRE_LENGTH &&
          add_packed(w, list, field, pbw_record_payload(&record))) {
        continue;
      }
      field = NULL;
    }
    add(w, list, field, record);
  }
  // A map entry always has both its key and its value.
  for (uint32_t i = 0; type->is_map_entry && i < type->fields.count; i++) {
    const pbw_ir_field* field = type->by_number[i];
    size_t found = 0;
    while (found < list->count && list->items[found].field != field) found++;
    if (found == list->count) add(w, list, field, (pbw_record){.tag = pbw_ir_tag(field)});
  }
}

// Setting a member of a oneof drops all that came before another member.
static PBW_NOINLINE void drop_replaced(rewriter* w, entries* list) {
  pbw_compiler* c = w->compiler;
  pbw_table chosen = {0};  // From a oneof to its last member, or to itself once another is met.
  entry* kept = list->items + list->count;
  for (size_t i = list->count; i--;) {
    const pbw_ir_field* field = list->items[i].field;
    if (field && field->oneof) {
      void** member =
          &pbw_ir_insert_pair(c, &chosen, &c->scratch, (uintptr_t)field->oneof, 0)->value;
      *member = !*member || *member == field ? (void*)field : field->oneof;
      if (*member != field) continue;
    }
    *--kept = list->items[i];
  }
  list->count -= (size_t)(kept - list->items);
  list->items = kept;
}

static int compare_entries(const void* a, const void* b) {
  const entry* x = a;
  const entry* y = b;
  uint32_t first = x->field ? (uint32_t)x->field->number : UINT32_MAX;
  uint32_t second = y->field ? (uint32_t)y->field->number : UINT32_MAX;
  if (first != second) return first < second ? -1 : 1;
  return x->position < y->position ? -1 : 1;
}

static void rewrite(rewriter* w, const pbw_ir_message* type, pbw_bytes message, uint64_t depth);

static PBW_NOINLINE pbw_bytes merged(rewriter* w, const entry* first, const entry* end) {
  if (end - first == 1) return pbw_record_payload(&first->record);
  size_t size = 0;
  for (const entry* each = first; each < end; each++) size += each->record.value;
  char* at = PBW_IR_ARRAY(w->compiler, &w->compiler->scratch, char, size);
  for (; first < end; at += first++->record.value) {
    if (first->record.value) memcpy(at, first->record.payload, first->record.value);
  }
  return (pbw_bytes){at - size, size};
}

static void put_message(rewriter* w, const pbw_ir_field* field, pbw_bytes message, uint64_t depth) {
  pbw_compiler* c = w->compiler;
  const bool is_item = field->is_extension && field->container->is_message_set;
  const pbw_delimiter delimiter = {pbw_ir_tag(field), is_item ? field->number : 0};
  size_t start = pbw_ir_open_any(c, w->out, delimiter);
  // protoc does not strip inside a group.
  const pbw_rewrite mode = w->mode;
  if (mode == PBW_REWRITE_AND_STRIP && pbw_ir_is_delimited(field)) w->mode = PBW_REWRITE_ALL;
  rewrite(w, field->message, message, depth + 1);
  w->mode = mode;
  pbw_ir_close_any(c, w->out, delimiter, start);
}

static PBW_NOINLINE void put_scalars(rewriter* w, const entry* first, const entry* end) {
  pbw_compiler* c = w->compiler;
  const pbw_ir_field* field = first->field;
  if (field && field->is_packed) {
    size_t start = pbw_ir_open(c, w->out, PBW_LENGTH_TAG(field->number));
    for (; first < end; first++) {
      pbw_ir_put_bits(c, w->out, PBW_TAG_WIRE_TYPE(first->record.tag), first->record.value);
    }
    pbw_ir_close(c, w->out, PBW_LENGTH_TAG(field->number), start);
    return;
  }
  if (field && !pbw_ir_is_repeated(field)) {
    first = end - 1;
    if (!first->record.value && !pbw_ir_has_presence(field) && !field->container->is_map_entry) {
      return;
    }
  }
  for (; first < end; first++) pbw_ir_put_record(c, w->out, &first->record);
}

static void rewrite(rewriter* w, const pbw_ir_message* type, pbw_bytes message, uint64_t depth) {
  pbw_compiler* c = w->compiler;
  if (depth > c->max_depth) pbw_ir_too_deep(c, w->user->file, w->user->at, "an option is");
  pbw_mark mark = pbw_arena_mark(&c->scratch);
  entries list = {0};
  collect(w, type, &message, &list);
  if (list.count > 1 && type->oneofs.count) drop_replaced(w, &list);
  if (list.count > 1) qsort(list.items, list.count, sizeof *list.items, compare_entries);

  for (size_t from = 0, to = 0; from < list.count; from = to) {
    const entry* first = &list.items[from];
    const pbw_ir_field* field = first->field;
    bool stands_alone = field && field->message && pbw_ir_is_repeated(field);
    to++;
    while (to < list.count && list.items[to].field == field && !stands_alone) to++;
    if (field && w->mode == PBW_REWRITE_AND_STRIP && pbw_has_source_retention(field)) {
      w->has_stripped = true;
    } else if (field && field->message) {
      put_message(w, field, merged(w, first, &list.items[to]), depth);
    } else {
      put_scalars(w, first, &list.items[to]);
    }
  }
  pbw_ir_put(c, w->out, message);
  pbw_arena_release(&c->scratch, mark);
}

bool pbw_rewrite_message(pbw_compiler* c, const pbw_ir_node* user, const pbw_ir_message* type,
                         pbw_bytes message, pbw_rewrite mode, pbw_ir_buffer* out) {
  rewriter w = {c, user, out, mode, false};
  rewrite(&w, type, message, 0);
  return w.has_stripped;
}
