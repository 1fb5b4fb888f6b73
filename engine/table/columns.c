#include "engine/table/columns.h"

#include <stdlib.h>

#include "engine/table/wishes.h"

const pbw_column_traits pbw_column_kinds[] = {
    [PBW_COLUMN_NULL] = {"null", "n", 0},
    [PBW_COLUMN_BOOL] = {"bool", "b", 1},
    [PBW_COLUMN_INT32] = {"int32", "i", 4},
    [PBW_COLUMN_UINT32] = {"uint32", "I", 4},
    [PBW_COLUMN_INT64] = {"int64", "l", 8},
    [PBW_COLUMN_UINT64] = {"uint64", "L", 8},
    [PBW_COLUMN_FLOAT] = {"float", "f", 4},
    [PBW_COLUMN_DOUBLE] = {"double", "g", 8},
    [PBW_COLUMN_TIMESTAMP] = {"timestamp", "ts", 8},
    [PBW_COLUMN_DURATION] = {"duration", "tD", 8},
    [PBW_COLUMN_ENUM] = {"enum", "i", 4},
    [PBW_COLUMN_STRING] = {"string", "u", 4},
    [PBW_COLUMN_BINARY] = {"binary", "z", 4},
    [PBW_COLUMN_JSON] = {"json", "u", 4},
    [PBW_COLUMN_CELL] = {"cell", "u", 4},
    [PBW_COLUMN_LIST] = {"list", "+l", 4},
    [PBW_COLUMN_MAP] = {"map", "+m", 4},
    [PBW_COLUMN_STRUCT] = {"struct", "+s", 0},
};

pbw_status pbw_column_add(pbw_columns* self, pbw_column* parent, pbw_bytes name,
                          pbw_column** child) {
  if (self->count++ == PBW_MOST_COLUMNS) {
    pbw_status status = pbw_fail(self->error, PBW_ERROR_LIMIT,
                                 "the table would have more than %d columns", PBW_MOST_COLUMNS);
    return pbw_advise(self->error, status, "; choose some with {}", "columns", NULL);
  }
  if (name.size && memchr(name.data, '\0', name.size))
    return pbw_fail(self->error, PBW_ERROR_DATA, "the name of a column cannot hold a NUL");
  pbw_column* made = *child = PBW_NEW(&self->arena, pbw_column, 1);
  name.data = pbw_arena_copy(&self->arena, name.data, name.size);
  pbw_table_entry* entry =
      made && name.data ? pbw_table_insert(&parent->by_name, &self->arena, name) : NULL;
  pbw_column** slot = entry ? PBW_PUSH(&self->arena, &parent->children) : NULL;
  if (!slot) return pbw_fail_memory(self->error);
  *made = (pbw_column){.name = name, .parent = parent, .time_unit = self->settings->time_unit};
  entry->value = *slot = made;
  self->revision++;
  return PBW_OK;
}

bool pbw_column_has_dictionary(const pbw_column* column) {
  if (column->kind != PBW_COLUMN_ENUM) return false;
  bool may_be_null = !column->is_never_null;
  const pbw_column* outer = column->parent;
  for (; outer && outer->kind == PBW_COLUMN_STRUCT; outer = outer->parent)
    may_be_null |= !outer->is_never_null;
  if (!outer || column->is_as_given) return true;
  if (may_be_null || outer != column->parent) return !may_be_null;
  for (outer = outer->parent; outer && outer->kind == PBW_COLUMN_STRUCT;) outer = outer->parent;
  return !outer;
}

// ---- The rows ----

static pbw_status add_fields(pbw_columns* self, const pbw_type* type) {
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (pbw_is_spread_from(self->flat, field)) continue;
    pbw_column* column;
    PBW_TRY(pbw_column_add(self, &self->root, field->name, &column));
    PBW_TRY(pbw_column_of_field(self, column, field));
    pbw_column_bind(column, field);
  }
  return PBW_OK;
}

pbw_status pbw_columns_begin(pbw_columns* self, pbw_shape rows, bool is_bare) {
  pbw_column* root = &self->root;
  self->is_begun = true;
  self->revision++;
  if ((self->is_bare = is_bare)) {
    pbw_column* value;
    self->has_fixed_keys = true;
    PBW_TRY(pbw_column_add(self, root, pbw_bytes_of("value"), &value));
    PBW_TRY(pbw_column_of_shape(self, value, rows));
  } else if (rows.kind == PBW_SHAPE_MESSAGE) {
    const pbw_type* type = rows.of;
    const pbw_flat* flat = type->hints && self->settings->use_hints ? type->hints->flat : NULL;
    self->flat = flat && flat->spread_count ? flat : NULL;
    self->has_fixed_keys = !self->flat;
    PBW_TRY(pbw_column_start_message(self, root, type));
    if (self->takes_others) PBW_TRY(add_fields(self, type));
  } else if (rows.kind == PBW_SHAPE_OBJECT) {
    self->has_fixed_keys = true;
    if (self->takes_others) PBW_TRY(pbw_column_of_shape(self, root, rows));
  }
  return pbw_grant_wishes(self, rows);
}

pbw_status pbw_columns_init(pbw_columns* self, const pbw_table_settings* settings, pbw_shape rows,
                            pbw_error** error) {
  *self = (pbw_columns){.settings = settings,
                        .error = error,
                        .root = {.kind = PBW_COLUMN_STRUCT, .name = pbw_bytes_of("")}};
  PBW_TRY(pbw_check_wishes(self));
  if (!rows.arrays && (rows.kind <= PBW_SHAPE_NOTHING)) return PBW_OK;
  bool is_row = rows.kind == PBW_SHAPE_MAP || rows.kind == PBW_SHAPE_OBJECT ||
                (rows.kind == PBW_SHAPE_MESSAGE && pbw_type_makes_struct(self, rows.of));
  return pbw_columns_begin(self, rows, rows.arrays || !is_row);
}

void pbw_columns_free(pbw_columns* self) { pbw_arena_free(&self->arena); }

// ---- Settling ----

static bool lacks_type(const pbw_column* column) {
  for (size_t i = 0; i < column->children.count; i++) {
    if (column->children.items[i]->is_open && lacks_type(column->children.items[i])) return true;
  }
  return column->kind == PBW_COLUMN_NULL;
}

static bool has_open(const pbw_column* column) {
  for (size_t i = 0; i < column->children.count; i++) {
    if (column->children.items[i]->is_open) return true;
  }
  return false;
}

bool pbw_columns_need_survey(const pbw_columns* self) {
  return !self->is_begun || pbw_columns_may_grow(self) || has_open(&self->root);
}

bool pbw_columns_lack_type(const pbw_columns* self) {
  return !self->is_begun || lacks_type(&self->root);
}

// A map has no order, so its keys get that of their names, after the fields.
static int compare_columns(const void* first, const void* second) {
  const pbw_column *a = *(pbw_column* const*)first, *b = *(pbw_column* const*)second;
  if (a->is_spread != b->is_spread) return a->is_spread - b->is_spread;
  return a->is_spread ? strcmp(a->name.data, b->name.data) : (int)a->number - (int)b->number;
}

static void take_element_type(pbw_column* list) {
  const pbw_column* element = list->children.items[0];
  if (list->has_many || element->kind >= PBW_COLUMN_LIST) return;
  list->kind = element->kind;
  list->enumeration = element->enumeration;
  list->children.count = 0;
  list->is_single = true;
}

static pbw_status type_absent_values(pbw_columns* self, pbw_column* column) {
  const pbw_field* field = column->kind ? NULL : column->empty_of;
  if (field) PBW_TRY(pbw_column_of_value(self, column, field));
  if (field && field->hint && field->hint->is_text) column->kind = PBW_COLUMN_STRING;
  for (size_t i = 0; !field && i < column->children.count; i++)
    PBW_TRY(type_absent_values(self, column->children.items[i]));
  return PBW_OK;
}

static void settle(pbw_columns* self, pbw_column* column) {
  column->number = (uint32_t)self->count++;
  if (column->is_spread && column->is_open && column->kind == PBW_COLUMN_LIST)
    take_element_type(column);
  // Where every object was empty there is nothing to hold, and some readers refuse such a struct.
  bool is_empty = column->kind == PBW_COLUMN_STRUCT && !column->children.count;
  if (is_empty && !column->is_as_given && column->parent) column->kind = PBW_COLUMN_JSON;
  bool stays =
      column->kind == PBW_COLUMN_STRUCT || (column->is_spread && column->kind == PBW_COLUMN_BINARY);
  if (self->settings->is_for_text && column->is_open && !stays) {
    column->kind = PBW_COLUMN_CELL;
    column->children.count = 0;
  }
  column->row_width = PBW_MAX(pbw_column_kinds[column->kind].width, 1);
  for (size_t i = 0; i < column->children.count; i++) {
    settle(self, column->children.items[i]);
    if (column->kind == PBW_COLUMN_STRUCT)
      column->row_width += column->children.items[i]->row_width;
  }
}

pbw_status pbw_columns_settle(pbw_columns* self, bool has_seen_all) {
  pbw_column* root = &self->root;
  bool had_rows = root->was_met;
  bool is_all_null =
      has_seen_all && self->has_null_row && !self->settings->names && !self->settings->schema;
  if (!self->is_begun) PBW_TRY(pbw_columns_begin(self, PBW_UNKNOWN_SHAPE, is_all_null));
  if (had_rows) PBW_TRY(pbw_check_wishes_met(self, has_seen_all));
  if (self->flat && self->takes_others && root->children.count) {
    for (size_t i = 0; i < root->children.count; i++) root->children.items[i]->number = (uint32_t)i;
    qsort((void*)root->children.items, root->children.count, sizeof(pbw_column*), compare_columns);
  }
  PBW_TRY(pbw_order_wishes(self));
  PBW_TRY(type_absent_values(self, root));
  self->count = 0;
  settle(self, root);
  return PBW_OK;
}

// ---- In words ----

void pbw_out_column_name(pbw_out* out, const pbw_column* column) {
  const pbw_column* parent = column->parent;
  bool is_element = parent->kind != PBW_COLUMN_STRUCT;
  if (parent->parent) pbw_out_column_name(out, parent);
  if (parent->parent) pbw_out_string(out, is_element ? "[]" : ".");
  if (!is_element) pbw_out_write(out, column->name.data, column->name.size);
}

void pbw_out_column_type(pbw_out* out, const pbw_column* column) {
  pbw_out_string(out, pbw_column_kinds[column->kind].name);
  if (column->kind != PBW_COLUMN_LIST) return;
  pbw_out_char(out, '<');
  pbw_out_column_type(out, column->children.items[0]);
  pbw_out_char(out, '>');
}
