#include "engine/table/survey.h"

#include "engine/table/values.h"
#include "engine/value/number.h"
#include "engine/value/well_known.h"

typedef struct survey {
  pbw_columns* columns;
  pbw_runtime* runtime;
} survey;

static pbw_status widen(const survey* self, pbw_column* column, const pbw_item* value,
                        uint64_t depth);

static void set_kind(const survey* self, pbw_column* column, uint8_t kind) {
  self->columns->revision += column->kind != kind;
  column->kind = kind;
}

static void note(const survey* self, bool* fact, bool is_so) {
  self->columns->revision += is_so && !*fact;
  *fact |= is_so;
}

// A field without a value still says what it would hold, unless a value comes that says otherwise.
static void note_absence(const survey* self, pbw_column* column, const pbw_field* field) {
  if (column->kind || column->empty_of) return;
  column->empty_of = field;
  self->columns->revision++;
}

// Text has no types, so there nothing is a misfit.
static pbw_status refuse(const survey* self, pbw_column* column, const pbw_item* value) {
  if (!self->columns->settings->is_for_text || !column->parent)
    return pbw_fail_misfit(self->columns, self->runtime, column, value);
  set_kind(self, column, PBW_COLUMN_CELL);
  return PBW_OK;
}

static pbw_status add_open(const survey* self, pbw_column* parent, pbw_bytes name,
                           pbw_column** child) {
  self->columns->error = self->runtime->error;
  if (!pbw_utf8_is_valid(name.data, name.size))
    return pbw_fail(self->runtime->error, PBW_ERROR_DATA, "the name of a column must be UTF-8");
  PBW_TRY(pbw_column_add(self->columns, parent, name, child));
  (*child)->is_open = true;
  return PBW_OK;
}

// ---- Scalars ----

static bool is_between(uint8_t kind, uint8_t first, uint8_t last) {
  return kind >= first && kind <= last;
}

static uint8_t kind_of_integer(const survey* self, pbw_column* column, const pbw_item* value) {
  pbw_wide number = pbw_item_integer(value);
  note(self, &column->has_signed, value->view.kind == PBW_KIND_INT);
  note(self, &column->has_negative, number < 0);
  note(self, &column->has_huge, number > INT64_MAX);
  if (column->has_negative && column->has_huge) return PBW_COLUMN_NULL;
  return column->has_signed && !column->has_huge ? PBW_COLUMN_INT64 : PBW_COLUMN_UINT64;
}

static uint8_t kind_of(const survey* self, pbw_column* column, const pbw_item* value) {
  switch (value->view.kind) {
    case PBW_KIND_BOOL:
      return PBW_COLUMN_BOOL;
    case PBW_KIND_FLOAT:
      return PBW_COLUMN_FLOAT;
    case PBW_KIND_DOUBLE:
      return PBW_COLUMN_DOUBLE;
    case PBW_KIND_ENUM:
      return PBW_COLUMN_ENUM;
    case PBW_KIND_STRING:
      return pbw_utf8_is_valid(value->view.data, value->view.size) ? PBW_COLUMN_STRING
                                                                   : PBW_COLUMN_BINARY;
    case PBW_KIND_BYTES:
      return PBW_COLUMN_BINARY;
    default:
      return kind_of_integer(self, column, value);
  }
}

// NULL if no kind holds both.
static uint8_t join(uint8_t old, uint8_t new) {
  if (!old || !new || old == new) return new;
  if (is_between(old, PBW_COLUMN_ENUM, PBW_COLUMN_BINARY))
    return is_between(new, PBW_COLUMN_ENUM, PBW_COLUMN_BINARY) ? PBW_MAX(old, new)
                                                               : PBW_COLUMN_NULL;
  if (!is_between(old, PBW_COLUMN_INT32, PBW_COLUMN_DOUBLE) ||
      !is_between(new, PBW_COLUMN_INT32, PBW_COLUMN_DOUBLE)) {
    return PBW_COLUMN_NULL;
  }
  return PBW_MAX(old, new) < PBW_COLUMN_FLOAT ? new : PBW_COLUMN_DOUBLE;
}

static pbw_status widen_scalar(const survey* self, pbw_column* column, const pbw_item* value) {
  uint8_t kind = join(column->kind, kind_of(self, column, value));
  if (!kind) return refuse(self, column, value);
  if (kind == PBW_COLUMN_ENUM && !column->enumeration)
    column->enumeration = value->view.enumeration;
  set_kind(self, column, kind);
  return PBW_OK;
}

// ---- Containers ----

// Whether its elements may be of more than one kind, or must be read to tell text from bytes.
static bool must_read(const pbw_item* list) {
  if (list->view.kind != PBW_KIND_LIST) return true;
  const pbw_field* field = list->view.field;
  return field->hint || field->element_kind >= PBW_KIND_STRING;
}

static pbw_status widen_list(const survey* self, pbw_column* column, const pbw_item* list,
                             uint64_t depth) {
  if (column->kind && column->kind != PBW_COLUMN_LIST) return refuse(self, column, list);
  pbw_column* element = column->children.count ? column->children.items[0] : NULL;
  if (!element) PBW_TRY(add_open(self, column, pbw_bytes_of("item"), &element));
  set_kind(self, column, PBW_COLUMN_LIST);
  pbw_list_walk elements = pbw_list_walk_of(list);
  pbw_item value = {0};
  pbw_status status;
  size_t count = 0;
  for (; (status = pbw_list_walk_next(self->runtime, &elements, &value)) == PBW_OK; count++) {
    PBW_TRY(widen(self, element, &value, depth + 1));
    note(self, &column->has_many, count > 0);
    if (count && !must_read(list) && value.view.kind >= PBW_KIND_FLOAT) return PBW_OK;
  }
  if (status != PBW_END) return status;
  if (!count && list->view.kind == PBW_KIND_LIST) note_absence(self, element, list->view.field);
  return PBW_OK;
}

static pbw_status remember_passed(const survey* self, pbw_bytes key) {
  enum { kMostPassed = 1024 };
  pbw_columns* columns = self->columns;
  if (!key.size || columns->passed.count == kMostPassed || pbw_table_find(&columns->passed, key))
    return PBW_OK;
  key.data = pbw_arena_copy(&columns->arena, key.data, key.size);
  pbw_table_entry* entry =
      key.data ? pbw_table_insert(&columns->passed, &columns->arena, key) : NULL;
  pbw_bytes* slot = entry ? PBW_PUSH(&columns->arena, &columns->passed_keys) : NULL;
  if (!slot) return pbw_fail_memory(self->runtime->error);
  *slot = key;
  entry->value = columns;
  return PBW_OK;
}

static pbw_status widen_looked_up(const survey* self, pbw_column* column, const pbw_item* row) {
  for (size_t i = 0; column->has_lookups && i < column->children.count; i++) {
    pbw_column* child = column->children.items[i];
    if (!child->is_looked_up || !child->is_open) continue;
    PBW_HELD value = {0};
    pbw_status status = pbw_look_up(self->runtime, row, child->name, &value);
    if (status != PBW_END) PBW_TRY(status == PBW_OK ? widen(self, child, &value, 1) : status);
  }
  return PBW_OK;
}

static pbw_status widen_object(const survey* self, pbw_column* column, const pbw_item* value,
                               uint64_t depth) {
  if (column->kind && column->kind != PBW_COLUMN_STRUCT) return refuse(self, column, value);
  set_kind(self, column, PBW_COLUMN_STRUCT);
  PBW_HELD object = pbw_item_copy(value);
  PBW_TRY(pbw_item_expand(self->runtime, &object));
  for (size_t i = 0; i < object.cell->count; i += 2) {
    pbw_bytes key = pbw_item_bytes(&object.cell->items[i]);
    pbw_column* child = pbw_column_named(column, key);
    if (!child && !column->parent && !self->columns->takes_others) {
      PBW_TRY(remember_passed(self, key));
      continue;
    }
    if (!child) PBW_TRY(add_open(self, column, key, &child));
    PBW_TRY(widen(self, child, &object.cell->items[i + 1], depth + 1));
  }
  return widen_looked_up(self, column, &object);
}

static pbw_status widen(const survey* self, pbw_column* column, const pbw_item* value,
                        uint64_t depth) {
  note(self, &column->was_met, true);
  uint8_t kind = value->view.kind;
  if (!column->is_open || column->kind == PBW_COLUMN_CELL) return PBW_OK;
  if (!kind && (value->view.flags & PBW_ITEM_UNSET)) note_absence(self, column, value->view.field);
  if (!kind) return PBW_OK;
  if (kind < PBW_KIND_MESSAGE) return widen_scalar(self, column, value);
  PBW_TRY(pbw_runtime_descend(self->runtime, depth));
  PBW_HELD array = {0};
  PBW_TRY(pbw_spell_out_elements(self->runtime, &value, &array));
  if (pbw_item_is_list(value)) return widen_list(self, column, value, depth);
  if (kind != PBW_KIND_MAP && !pbw_item_is_message(value))
    return widen_object(self, column, value, depth);
  // What has a type in the schema fixes the column's. If it has one already, filling will tell.
  if (column->kind) return kind == PBW_KIND_MAP ? widen_object(self, column, value, depth) : PBW_OK;
  pbw_columns* columns = self->columns;
  columns->error = self->runtime->error;
  columns->revision++;
  column->is_open = false;
  return kind == PBW_KIND_MAP ? pbw_column_of_field(columns, column, value->view.field)
                              : pbw_column_of_type(columns, column, value->view.type);
}

// ---- Maps that are spread ----

// Whether the column holds the list at the end of its shortcut as it is.
PBW_INLINE bool holds(const pbw_column* column, pbw_bytes records) {
  const pbw_field* list = column->shortcut.list;
  bool is_text = column->children.items[0]->kind == PBW_COLUMN_STRING;
  if (column->has_many && !is_text) return true;
  for (bool is_first = true; records.size; is_first = false) {
    pbw_record record;
    uint64_t bits;
    if (!pbw_next_record(&records, &record) || !(is_first || column->has_many)) return false;
    const char* end = record.payload + (record.tag == list->packed_tag ? record.value : 0);
    if (record.tag != list->tag) {
      if (record.tag != list->packed_tag ||
          pbw_read_packed(list, record.payload, end, &bits) != end)
        return false;
    } else if (is_text && !pbw_utf8_is_valid(record.payload, record.value)) {
      return false;
    }
  }
  return true;
}

static PBW_NOINLINE pbw_status widen_entry(const survey* self, const pbw_spread* spread,
                                           pbw_column* column, const pbw_spread_entry* entry) {
  pbw_columns* columns = self->columns;
  if (!column && !columns->takes_others) return remember_passed(self, entry->key);
  if (!column) {
    PBW_TRY(add_open(self, &columns->root, entry->key, &column));
    column->is_spread = true;
  }
  if (!column->is_spread) return pbw_fail_taken_key(self->runtime, entry->key);
  pbw_reader* reader = &self->runtime->root.reader;
  bool used_hints = reader->use_hints;
  reader->use_hints = true;
  PBW_HELD value = {0};
  pbw_shortcut way;
  pbw_status status = pbw_spread_value(self->runtime, spread, entry, &value, &way, &(uint64_t){0});
  if (status == PBW_OK) status = widen(self, column, &value, 1);
  reader->use_hints = used_hints;
  // The size of an unsigned number might still change the type.
  if (status == PBW_OK && way.list && column->kind == PBW_COLUMN_LIST && column->is_open &&
      column->children.items[0]->kind && way.list->element_kind != PBW_KIND_UINT) {
    size_t count = 0;
    status = pbw_view_count(reader, &value.view, &count);
    if (count) column->shortcut = way;
  }
  return status;
}

static pbw_status widen_spreads(void* context, pbw_bytes message, bool is_canonical) {
  (void)is_canonical;
  const survey* self = context;
  const pbw_flat* flat = self->columns->flat;
  pbw_column* root = &self->columns->root;
  uint64_t unknown_count = 0;
  for (const pbw_spread* spread = flat->spreads; spread < flat->spreads + flat->spread_count;
       spread++) {
    const pbw_field* map = spread->path[spread->length - 1];
    pbw_bytes rest = message;
    if (!pbw_spread_open(spread, &rest, &unknown_count)) return PBW_END;
    for (pbw_column* latest = root; rest.size;) {
      pbw_spread_entry entry, other;
      if (PBW_UNLIKELY(!pbw_spread_take(map, &rest, &entry))) {
        pbw_bytes after = rest;
        if (!pbw_spread_take_any(spread, &after, &other, &unknown_count)) return PBW_END;
        rest = after;
        if (!(entry = other).key.data) continue;
      }
      pbw_column* column = pbw_spread_column(root, entry.key, &latest->usual_next);
      pbw_bytes records = pbw_record_payload(&entry.value);
      if (column) latest = column;
      if (PBW_LIKELY(column && column->shortcut.list && column->kind == PBW_COLUMN_LIST &&
                     pbw_follow_shortcut(&column->shortcut, &records) && holds(column, records))) {
        continue;
      }
      other = entry;
      PBW_TRY(widen_entry(self, spread, column, &other));
    }
  }
  return PBW_OK;
}

// ---- Rows ----

static pbw_status begin(const survey* self, const pbw_item* row) {
  pbw_columns* columns = self->columns;
  columns->error = self->runtime->error;
  if (!pbw_item_is_message(row))
    return pbw_columns_begin(columns, PBW_UNKNOWN_SHAPE, pbw_item_class(row) != PBW_CLASS_OBJECT);
  const pbw_type* type = row->view.type;
  return pbw_columns_begin(columns, (pbw_shape){PBW_SHAPE_MESSAGE, 0, type},
                           !pbw_type_makes_struct(columns, type));
}

pbw_status pbw_survey_row(pbw_columns* columns, pbw_runtime* runtime, const pbw_item* row) {
  survey self = {columns, runtime};
  pbw_column* root = &columns->root;
  note(&self, &columns->has_null_row, !row->view.kind);
  if (!row->view.kind) return PBW_OK;
  if (!columns->is_begun) PBW_TRY(begin(&self, row));
  note(&self, &root->was_met, true);
  if (columns->is_bare) return widen(&self, root->children.items[0], row, 0);
  if (pbw_item_class(row) != PBW_CLASS_OBJECT) return refuse(&self, root, row);
  if (!root->type) return widen_object(&self, root, row, 0);
  if (!pbw_item_is_message(row) || !pbw_is_same_type(row->view.type, root->type)) return PBW_OK;
  if (columns->flat) PBW_TRY(pbw_read_usual(runtime, row, widen_spreads, &self));
  return widen_looked_up(&self, root, row);
}
