#include "engine/report/summary/profile.h"

#include <math.h>
#include <stdlib.h>

#include "engine/message/document.h"
#include "engine/query/results/results.h"
#include "engine/value/well_known.h"

// About 60 MB.
enum { kRoomForValues = 1 << 19 };

typedef pbw_column_profile column;

static pbw_status fail_memory(const pbw_profile* self) {
  return pbw_fail_memory(self->runtime.error);
}

// ---- Scalars ----

PBW_INLINE void widen(pbw_span* span, uint64_t number) {
  span->least = PBW_MIN(span->least, number);
  span->most = PBW_MAX(span->most, number);
}

static PBW_NOINLINE void widen_range(column* self, const pbw_view* value) {
  pbw_view least = pbw_kept_view(&self->least), greatest = pbw_kept_view(&self->greatest);
  if (least.kind && pbw_is_text(value) && !pbw_is_text(&least)) return;
  bool is_first = !least.kind || pbw_is_text(value) != pbw_is_text(&least);
  if (is_first || pbw_compare_scalars(value, &least) < 0) pbw_keep_value(&self->least, value);
  if (is_first || pbw_compare_scalars(value, &greatest) > 0) pbw_keep_value(&self->greatest, value);
}

// A quick test for the usual kinds, which may miss.
PBW_INLINE bool is_in_range(const column* self, const pbw_view* value) {
  const pbw_view *least = &self->least.view, *greatest = &self->greatest.view;
  if (value->kind != least->kind || value->kind != greatest->kind) return false;
  if (value->kind == PBW_KIND_INT)
    return value->integer >= least->integer && value->integer <= greatest->integer;
  return value->kind == PBW_KIND_FLOAT && value->single >= least->single &&
         value->single <= greatest->single;
}

PBW_INLINE pbw_column_kind kind_of(const pbw_view* value) {
  switch (value->kind) {
    case PBW_KIND_BOOL:
      return PBW_COLUMN_BOOL;
    case PBW_KIND_INT:
      return PBW_COLUMN_INT64;
    case PBW_KIND_UINT:
      return PBW_COLUMN_UINT64;
    case PBW_KIND_FLOAT:
      return PBW_COLUMN_FLOAT;
    case PBW_KIND_DOUBLE:
      return PBW_COLUMN_DOUBLE;
    case PBW_KIND_ENUM:
      return PBW_COLUMN_ENUM;
    case PBW_KIND_STRING:
      return pbw_utf8_is_valid(value->data, value->size) ? PBW_COLUMN_STRING : PBW_COLUMN_BINARY;
    case PBW_KIND_BYTES:
      return PBW_COLUMN_BINARY;
    default:
      return value->kind == PBW_SCALAR_TIMESTAMP ? PBW_COLUMN_TIMESTAMP : PBW_COLUMN_DURATION;
  }
}

PBW_INLINE pbw_status add_scalar(pbw_profile* self, column* into, const pbw_view* value,
                                 uint64_t times) {
  pbw_column_kind kind = kind_of(value);
  into->kinds |= 1U << kind;
  if (pbw_is_text(value)) widen(&into->sizes, value->size);
  if (!is_in_range(into, value)) {
    if ((kind == PBW_COLUMN_FLOAT && isnan(value->single)) ||
        (kind == PBW_COLUMN_DOUBLE && isnan(value->real))) {
      into->nan_count += times;
      return PBW_OK;
    }
    if (kind != PBW_COLUMN_BOOL && kind != PBW_COLUMN_ENUM && kind != PBW_COLUMN_BINARY)
      widen_range(into, value);
  }
  if (into->is_uncounted || pbw_commonest_add(&into->commonest, value, times, &self->room))
    return PBW_OK;
  return fail_memory(self);
}

PBW_INLINE void add_length(column* self, uint64_t length) {
  widen(&self->lengths, length);
  self->empty_count += !length;
  self->is_uncounted |=
      length > 1 && (self->kinds & (1U << PBW_COLUMN_FLOAT | 1U << PBW_COLUMN_DOUBLE));
}

// ---- Any value ----

// A time or a wrapper stands for a scalar. Of any other message, only that it is there counts.
static pbw_status add_whole_message(pbw_profile* self, column* into, const pbw_item* message) {
  int type = pbw_item_well_known(message);
  pbw_view scalar = {0};
  if (type == kUpb_WellKnown_Timestamp || type == kUpb_WellKnown_Duration) {
    pbw_time time;
    PBW_TRY(pbw_item_time(&self->runtime, message, &time));
    scalar.kind = type == kUpb_WellKnown_Timestamp ? PBW_SCALAR_TIMESTAMP : PBW_SCALAR_DURATION;
    scalar.integer = time.seconds;
    scalar.size = (size_t)time.nanos;
  } else if (pbw_is_wrapper(type)) {
    pbw_reader* reader = &self->runtime.root.reader;
    const pbw_field* field = message->view.type->fields;
    PBW_TRY(pbw_view_get(reader, &message->view, field, &scalar));
    if (!scalar.kind) pbw_view_default(reader, field, &scalar);
  } else {
    into->kinds |= 1U << PBW_COLUMN_STRUCT;
  }
  return scalar.kind ? add_scalar(self, into, &scalar, 1) : PBW_OK;
}

static pbw_status add_keys(pbw_profile* self, column* into, const pbw_view* map) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(&self->runtime.root.reader, pbw_runtime_scratch(&self->runtime), map,
                           &entries));
  for (size_t i = 0; i < entries.count; i++)
    PBW_TRY(add_scalar(self, into, &entries.items[i].key, 1));
  add_length(into, entries.count);
  return PBW_OK;
}

// `depth` counts the lists around it.
static pbw_status add_value(pbw_profile* self, column* into, const pbw_item* value,
                            uint32_t depth) {
  uint8_t kind = value->view.kind;
  if (kind < PBW_KIND_MESSAGE) return kind ? add_scalar(self, into, &value->view, 1) : PBW_OK;
  if (kind == PBW_KIND_MESSAGE) return add_whole_message(self, into, value);
  if (kind == PBW_KIND_MAP && !depth) return add_keys(self, into, &value->view);
  if (!pbw_item_is_list(value)) {
    into->kinds |= 1U << PBW_COLUMN_STRUCT;
    return PBW_OK;
  }
  PBW_TRY(pbw_runtime_descend(&self->runtime, depth));
  into->list_depth = PBW_MAX(into->list_depth, depth + 1);
  pbw_list_walk elements = pbw_list_walk_of(value);
  pbw_item element = {0};
  pbw_status status;
  uint64_t length = 0;
  for (; (status = pbw_list_walk_next(&self->runtime, &elements, &element)) == PBW_OK; length++)
    PBW_TRY(add_value(self, into, &element, depth + 1));
  if (!depth) add_length(into, length);
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status add_fields(pbw_profile* self, column* parent, const pbw_view* message) {
  pbw_members members;
  PBW_TRY(pbw_view_members(&self->runtime.root.reader, pbw_runtime_scratch(&self->runtime), message,
                           &members));
  for (const pbw_member* each = members.items; each < members.items + members.count; each++) {
    bool is_extension = each->field->index >= message->type->field_count;
    column* child = is_extension ? NULL : parent->of_field[each->field->index];
    if (!child) continue;
    child->row_count++;
    PBW_TRY(child->of_field ? add_fields(self, child, &each->value)
                            : add_value(self, child, &(pbw_item){each->value, NULL}, 0));
  }
  return PBW_OK;
}

// ---- Making columns ----

static const column kNewColumn = {.lengths.least = UINT64_MAX, .sizes.least = UINT64_MAX};

// NULL if memory ran out.
static column* add_column(pbw_profile* self, column* parent, pbw_bytes name) {
  column* made = PBW_NEW(&self->arena, column, 1);
  size_t start = parent->parent ? parent->name.size + 1 : 0;
  char* dotted = made ? PBW_NEW(&self->arena, char, start + name.size + 1) : NULL;
  column** slot = dotted ? PBW_PUSH(&self->arena, &self->columns) : NULL;
  if (!slot) return NULL;
  if (start) *(char*)mempcpy(dotted, parent->name.data, parent->name.size) = '.';
  if (name.size) memcpy(dotted + start, name.data, name.size);
  *made = kNewColumn;
  made->name = (pbw_bytes){dotted, start + name.size};
  made->parent = parent;
  return *slot = made;
}

static pbw_status follow_struct(pbw_profile* self, column* own, const pbw_column* theirs) {
  if (!(own->of_field = PBW_NEW(&self->arena, column*, theirs->type->field_count + 1)))
    return fail_memory(self);
  for (size_t i = 0; i < theirs->children.count; i++) {
    const pbw_column* child = theirs->children.items[i];
    column* made = own->of_field[child->field->index] = add_column(self, own, child->name);
    if (!made) return fail_memory(self);
    made->column = child;
    if (child->kind == PBW_COLUMN_STRUCT) PBW_TRY(follow_struct(self, made, child));
  }
  return PBW_OK;
}

// `*found` is NULL if there are too many columns.
static pbw_status find_keyed(pbw_profile* self, pbw_table* by_key, pbw_bytes key, column** found) {
  if ((*found = pbw_table_find(by_key, key)) != NULL) return PBW_OK;
  if ((self->lacks_keys |= self->columns.count >= PBW_MOST_COLUMNS)) return PBW_OK;
  if (!pbw_utf8_is_valid(key.data, key.size)) return PBW_END;
  *found = add_column(self, &self->root, key);
  pbw_table_entry* entry = *found ? pbw_table_insert(by_key, &self->arena, (*found)->name) : NULL;
  if (!entry) return fail_memory(self);
  entry->value = *found;
  return PBW_OK;
}

// ---- Maps that are spread ----

PBW_INLINE pbw_status add_number(pbw_profile* self, column* into, const pbw_field* field,
                                 uint64_t bits) {
  pbw_view value = {.kind = field->element_kind, .unsigned_integer = pbw_widen(field, bits)};
  return add_scalar(self, into, &value, 1);
}

// How many at the start of a packed run would change nothing. Most of an embedding's are such.
PBW_INLINE size_t count_idle_floats(const column* self, const char* at, const char* end) {
  const pbw_view *least = &self->least.view, *greatest = &self->greatest.view;
  if (!self->is_uncounted || self->shortcut.list->element_kind != PBW_KIND_FLOAT ||
      least->kind != PBW_KIND_FLOAT || greatest->kind != PBW_KIND_FLOAT)
    return 0;
  size_t count = 0;
  for (float value; count < (size_t)(end - at) / sizeof value; count++) {
    memcpy(&value, at + count * sizeof value, sizeof value);
    if (!(value >= least->single && value <= greatest->single)) break;
  }
  return count;
}

// The records of the list at the end of the column's shortcut. PBW_END if they are malformed.
PBW_INLINE pbw_status add_directly(pbw_profile* self, column* into, pbw_bytes records) {
  const pbw_field* field = into->shortcut.list;
  uint64_t length = 0;
  for (const char *at = records.data, *end = at + records.size; at < end;) {
    pbw_record record;
    if (!(at = pbw_read_usual_record(at, end, &record))) return PBW_END;
    if (record.tag == field->tag && field->element_kind >= PBW_KIND_STRING) {
      pbw_view text = {.kind = field->element_kind, .data = record.payload, .size = record.value};
      if (!(into->kinds & 1U << PBW_COLUMN_BINARY)) pbw_view_apply_hint(field, &text);
      PBW_TRY(add_scalar(self, into, &text, 1));
      length++;
    } else if (record.tag == field->tag) {
      PBW_TRY(add_number(self, into, field, record.value));
      length++;
    } else if (record.tag == field->packed_tag) {
      size_t idle = count_idle_floats(into, record.payload, at);
      length += idle;
      for (const char* next = record.payload + idle * sizeof(float); next < at; length++) {
        uint64_t bits;
        if (!(next = pbw_read_packed(field, next, at, &bits))) return PBW_END;
        PBW_TRY(add_number(self, into, field, bits));
      }
    }
  }
  add_length(into, length);
  into->row_count++;
  return PBW_OK;
}

static PBW_NOINLINE pbw_status add_entry(pbw_profile* self, column* into,
                                         const pbw_spread_entry* entry) {
  pbw_reader* reader = &self->runtime.root.reader;
  reader->use_hints = true;
  PBW_HELD value = {0};
  pbw_shortcut way;
  pbw_status status =
      pbw_spread_value(&self->runtime, into->spread, entry, &value, &way, &(uint64_t){0});
  if (status == PBW_OK) status = add_value(self, into, &value, 0);
  reader->use_hints = false;
  PBW_TRY(status);
  into->row_count += value.view.kind != PBW_KIND_NULL;
  into->entry_types |= value.view.kind == PBW_KIND_LIST ? 1U << value.view.field->type
                                                        : value.view.kind == PBW_KIND_NULL;
  if (way.list && way.list->element_kind != PBW_KIND_ENUM &&
      (!way.list->hint || way.list->hint->is_text))
    into->shortcut = way;
  return PBW_OK;
}

// Notes the last entry for each key, and lists those columns. Counts nothing, so it can be redone.
static pbw_status gather_entries(pbw_profile* self, size_t number, pbw_bytes rest, column** list) {
  const pbw_spread* spread = &self->table.flat->spreads[number];
  const pbw_field* map = spread->path[spread->length - 1];
  uint64_t unknown_count = 0;
  if (!pbw_spread_open(spread, &rest, &unknown_count)) return PBW_END;
  for (column* latest = &self->root; rest.size;) {
    pbw_spread_entry entry;
    if (PBW_UNLIKELY(!pbw_spread_take(map, &rest, &entry))) {
      if (!pbw_spread_take_any(spread, &rest, &entry, &unknown_count)) return PBW_END;
      if (!entry.key.data) continue;
    }
    // Records tend to have their keys in one order.
    column* into = latest->usual_next;
    if (PBW_UNLIKELY(!into || into->spread != spread || !pbw_bytes_equal(into->name, entry.key))) {
      PBW_TRY(find_keyed(self, &self->by_key[number], entry.key, &into));
      if (!into) continue;
      into->spread = spread;
      latest->usual_next = into;
    }
    if (!into->entry.key.data) {
      into->next_in_row = *list;
      *list = into;
    }
    (latest = into)->entry = entry;
  }
  return PBW_OK;
}

static pbw_status add_spreads(void* context, pbw_bytes message, bool is_canonical) {
  (void)is_canonical;
  pbw_profile* self = context;
  column* list = NULL;
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < self->table.flat->spread_count; i++)
    status = gather_entries(self, i, message, &list);
  for (column* into = list; into; into = into->next_in_row) {
    pbw_bytes records = pbw_record_payload(&into->entry.value);
    if (status == PBW_OK) {
      into->entry_count++;
      status = PBW_LIKELY(into->shortcut.list && pbw_follow_shortcut(&into->shortcut, &records))
                   ? add_directly(self, into, records)
                   : add_entry(self, into, &into->entry);
    }
    into->entry.key.data = NULL;
  }
  return status;
}

// ---- Rows that a hint's query gives ----

static pbw_status start_query(pbw_profile* self, pbw_bytes text, pbw_error** error) {
  if (!(self->by_key = PBW_NEW(&self->arena, pbw_table, 1))) return fail_memory(self);
  pbw_query_options options = {
      .struct_size = sizeof options, .name = "<rows>", .limits = &self->reading.limits};
  pbw_query* query;
  PBW_TRY(pbw_query_compile(self->type, text.data, text.size, &options, &query, error));
  pbw_status status = pbw_results_new(query, &self->rows, error);
  pbw_query_release(query);
  return status;
}

static pbw_status add_member(pbw_profile* self, pbw_bytes key, const pbw_item* value) {
  column* into;
  pbw_status status = find_keyed(self, self->by_key, key, &into);
  if (status != PBW_OK || !into) return status == PBW_END ? PBW_OK : status;
  into->row_count += value->view.kind != PBW_KIND_NULL;
  return add_value(self, into, value, 0);
}

static pbw_status add_results(pbw_profile* self, const pbw_message* message, pbw_error** error) {
  pbw_machine* machine = &self->rows->machine;
  PBW_TRY(pbw_results_start(self->rows, message, error));
  pbw_status status;
  while ((status = pbw_results_next(self->rows, error)) == PBW_OK) {
    PBW_HELD row = pbw_item_copy(&machine->value);
    self->root.row_count++;
    if (pbw_item_class(&row) != PBW_CLASS_OBJECT) {
      PBW_TRY(add_member(self, pbw_bytes_of("value"), &row));
      continue;
    }
    PBW_TRY(pbw_item_expand(&machine->runtime, &row));
    for (const pbw_item* pair = row.cell->items; pair < row.cell->items + row.cell->count;
         pair += 2)
      PBW_TRY(add_member(self, pbw_item_bytes(pair), pair + 1));
  }
  return status == PBW_END ? PBW_OK : status;
}

// ---- Its life ----

pbw_status pbw_profile_init(pbw_profile* self, const pbw_type* type, const pbw_limits* limits,
                            pbw_error** error) {
  *self = (pbw_profile){.type = type,
                        .reading = {.type = type, .limits = *limits},
                        .settings = {.recursion = PBW_USUAL_RECURSION,
                                     .is_for_text = true,
                                     .use_hints = true,
                                     .max_depth = limits->max_depth},
                        .root = kNewColumn,
                        .room = kRoomForValues};
  pbw_runtime_init(&self->runtime, &self->reading, error);
  const pbw_flat* hint = type->hints ? type->hints->flat : NULL;
  if (hint && hint->rows.size) return start_query(self, hint->rows, error);
  PBW_TRY(pbw_columns_init(&self->table, &self->settings, pbw_shape_of_type(type), error));
  const pbw_flat* flat = self->table.flat;
  if (flat && !(self->by_key = PBW_NEW(&self->arena, pbw_table, flat->spread_count)))
    return fail_memory(self);
  if (self->table.root.type) PBW_TRY(follow_struct(self, &self->root, &self->table.root));
  if (!self->table.root.type && !add_column(self, &self->root, pbw_bytes_of("value")))
    return fail_memory(self);
  self->declared_count = self->columns.count;
  return PBW_OK;
}

void pbw_profile_free(pbw_profile* self) {
  for (size_t i = 0; i < self->columns.count; i++)
    pbw_commonest_free(&self->columns.items[i]->commonest);
  pbw_arena_free(&self->arena);
  pbw_results_free(self->rows);
  pbw_columns_free(&self->table);
  pbw_runtime_free(&self->runtime);
}

static pbw_status add_row(pbw_profile* self, const pbw_item* row) {
  self->root.row_count++;
  if (!self->root.of_field) {
    self->columns.items[0]->row_count++;
    return add_value(self, self->columns.items[0], row, 0);
  }
  if (self->declared_count) PBW_TRY(add_fields(self, &self->root, &row->view));
  return self->table.flat ? pbw_read_usual(&self->runtime, row, add_spreads, self) : PBW_OK;
}

pbw_status pbw_profile_add(pbw_profile* self, const pbw_message* message, pbw_error** error) {
  const pbw_origin* origin = &pbw_message_backing(message)->origin;
  pbw_reader* reader = &self->runtime.root.reader;
  reader->error = self->runtime.error = error;
  reader->origin = origin;
  self->record_count++;
  pbw_item row = {pbw_view_of_wire(self->type, origin->bytes), NULL};
  pbw_status status = self->rows ? add_results(self, message, error) : add_row(self, &row);
  reader->origin = NULL;
  pbw_reader_reset(reader);
  return status;
}

// A field without presence that is not set is zero or empty, not missing.
static pbw_status add_defaults(pbw_profile* self, column* into) {
  const pbw_field* field = into->column ? into->column->field : NULL;
  uint64_t count = into->parent->row_count - into->row_count;
  if (!field || field->has_presence || !count) return PBW_OK;
  into->row_count += count;
  if (field->kind >= PBW_KIND_LIST) {
    widen(&into->lengths, 0);
    return PBW_OK;
  }
  pbw_view zero;
  pbw_view_default(&self->runtime.root.reader, field, &zero);
  return add_scalar(self, into, &zero, count);
}

static int compare_names(const void* first, const void* second) {
  const column *a = *(column* const*)first, *b = *(column* const*)second;
  int order = pbw_bytes_compare(a->name, b->name);
  return order ? order : (a->spread > b->spread) - (a->spread < b->spread);
}

pbw_status pbw_profile_finish(pbw_profile* self, pbw_error** error) {
  self->runtime.error = error;
  for (size_t i = 0; i < self->columns.count; i++)
    PBW_TRY(add_defaults(self, self->columns.items[i]));
  size_t keyed_count = self->table.flat ? self->columns.count - self->declared_count : 0;
  if (keyed_count)
    qsort((void*)(self->columns.items + self->declared_count), keyed_count, sizeof(column*),
          compare_names);
  return PBW_OK;
}
