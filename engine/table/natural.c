// The columns that a schema's types and a query's shapes have by nature.
#include "engine/schema/reach.h"
#include "engine/table/columns.h"
#include "engine/value/well_known.h"
#include "engine/view/accepts.h"

pbw_column_kind pbw_column_kind_of(const pbw_field* field) {
  uint64_t largest = pbw_largest_integer(field->type);
  switch (field->element_kind) {
    case PBW_KIND_BOOL:
      return PBW_COLUMN_BOOL;
    case PBW_KIND_INT:
      return largest == INT32_MAX ? PBW_COLUMN_INT32 : PBW_COLUMN_INT64;
    case PBW_KIND_UINT:
      return largest == UINT32_MAX ? PBW_COLUMN_UINT32 : PBW_COLUMN_UINT64;
    case PBW_KIND_FLOAT:
      return PBW_COLUMN_FLOAT;
    case PBW_KIND_DOUBLE:
      return PBW_COLUMN_DOUBLE;
    case PBW_KIND_ENUM:
      return PBW_COLUMN_ENUM;
    case PBW_KIND_STRING:
      return PBW_COLUMN_STRING;
    default:
      return PBW_COLUMN_BINARY;
  }
}

// ---- Recursive types ----

static pbw_status find_itself(pbw_columns* self, const pbw_type* type, bool* is_found) {
  pbw_type_queue below;
  if (!pbw_type_queue_init(&below, type->schema)) return pbw_fail_memory(self->error);
  const pbw_type* holder = type;
  do {
    for (uint32_t i = 0; i < holder->field_count; i++)
      pbw_type_queue_add(&below, holder->fields[i].message);
    *is_found = below.was_added[type->index];
  } while (!*is_found && (holder = pbw_type_queue_take(&below)));
  pbw_type_queue_free(&below);
  return PBW_OK;
}

static pbw_status is_recursive(pbw_columns* self, const pbw_type* type, bool* answer) {
  static const bool kAnswers[] = {false, true};
  pbw_bytes address = {(const char*)&type->def, sizeof(void*)};
  pbw_table_entry* entry = pbw_table_insert(&self->recursive, &self->arena, address);
  if (!entry) return pbw_fail_memory(self->error);
  if (!entry->value) PBW_TRY(find_itself(self, type, answer));
  if (!entry->value) entry->value = (void*)&kAnswers[*answer];
  *answer = *(bool*)entry->value;
  return PBW_OK;
}

// Counting every recursive type, and not each on its own, keeps a cycle of many from multiplying.
static pbw_status is_too_deep(pbw_columns* self, const pbw_column* column, const pbw_type* type,
                              bool* answer) {
  bool counts = false;
  uint64_t depth = 0, recursion = 0;
  for (const pbw_column* outer = column->parent; outer; outer = outer->parent) {
    if (!outer->type || outer->type->is_map_entry) continue;
    PBW_TRY(is_recursive(self, outer->type, &counts));
    recursion += counts;
    depth++;
  }
  PBW_TRY(is_recursive(self, type, &counts));
  *answer =
      depth >= self->settings->max_depth || (counts && recursion >= self->settings->recursion);
  return PBW_OK;
}

// ---- Messages ----

static bool is_time(const pbw_type* type) {
  return type->well_known == kUpb_WellKnown_Timestamp ||
         type->well_known == kUpb_WellKnown_Duration;
}

bool pbw_type_makes_struct(const pbw_columns* self, const pbw_type* type) {
  if (self->settings->is_for_text && type->well_known) return false;
  return type->field_count && !pbw_is_wrapper(type->well_known) && !is_time(type);
}

pbw_status pbw_column_start_message(pbw_columns* self, pbw_column* column, const pbw_type* type) {
  column->kind = PBW_COLUMN_STRUCT;
  column->type = type;
  column->of_field = PBW_NEW(&self->arena, const pbw_column*, type->field_count + 1);
  return column->of_field ? PBW_OK : pbw_fail_memory(self->error);
}

void pbw_column_bind(pbw_column* child, const pbw_field* field) {
  bool is_scanned = field && child->kind != PBW_COLUMN_CELL;
  child->field = field;
  child->is_looked_up = !is_scanned;
  child->is_never_null = is_scanned && !field->has_presence;
  child->parent->has_lookups |= !is_scanned;
  if (is_scanned) child->parent->of_field[field->index] = child;
}

static pbw_status make_struct(pbw_columns* self, pbw_column* column, const pbw_type* type) {
  PBW_TRY(pbw_column_start_message(self, column, type));
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    pbw_column* child;
    PBW_TRY(pbw_column_add(self, column, field->name, &child));
    PBW_TRY(pbw_column_of_field(self, child, field));
    pbw_column_bind(child, field);
    child->is_never_null |= type->is_map_entry;
  }
  return PBW_OK;
}

pbw_status pbw_column_of_type(pbw_columns* self, pbw_column* column, const pbw_type* type) {
  bool is_for_text = self->settings->is_for_text, is_cut = false;
  if (pbw_type_makes_struct(self, type)) {
    PBW_TRY(is_too_deep(self, column, type, &is_cut));
    if (!is_cut) return make_struct(self, column, type);
    column->kind = is_for_text ? PBW_COLUMN_CELL : PBW_COLUMN_BINARY;
  } else if (pbw_is_wrapper(type->well_known)) {
    column->wrapped = type->fields;
    column->kind = pbw_column_kind_of(type->fields);
  } else if (!type->field_count) {
    column->kind = PBW_COLUMN_BOOL;  // Parquet and DuckDB have no struct without fields.
  } else {
    column->kind = is_for_text                                    ? PBW_COLUMN_CELL
                   : type->well_known == kUpb_WellKnown_Timestamp ? PBW_COLUMN_TIMESTAMP
                                                                  : PBW_COLUMN_DURATION;
  }
  return PBW_OK;
}

// ---- Fields ----

pbw_status pbw_column_of_value(pbw_columns* self, pbw_column* column, const pbw_field* field) {
  if (field->message) return pbw_column_of_type(self, column, field->message);
  column->kind = pbw_column_kind_of(field);
  column->enumeration = field->enumeration;
  return PBW_OK;
}

pbw_status pbw_column_of_field(pbw_columns* self, pbw_column* column, const pbw_field* field) {
  if (field->kind < PBW_KIND_LIST) return pbw_column_of_value(self, column, field);
  bool is_map = field->kind == PBW_KIND_MAP;
  column->kind = self->settings->is_for_text ? PBW_COLUMN_CELL
                 : is_map                    ? PBW_COLUMN_MAP
                                             : PBW_COLUMN_LIST;
  if (self->settings->is_for_text) return PBW_OK;
  pbw_column* element;
  PBW_TRY(pbw_column_add(self, column, pbw_bytes_of(is_map ? "entries" : "item"), &element));
  element->is_never_null = true;
  return is_map ? make_struct(self, element, field->message)
                : pbw_column_of_value(self, element, field);
}

// ---- Shapes ----

static pbw_status make_object(pbw_columns* self, pbw_column* column,
                              const pbw_object_shape* object) {
  column->kind = PBW_COLUMN_STRUCT;
  for (size_t i = 0; i < object->count; i++) {
    pbw_column* child;
    PBW_TRY(pbw_column_add(self, column, object->members[i].key, &child));
    PBW_TRY(pbw_column_of_shape(self, child, object->members[i].shape));
    column->is_open |= child->is_open;
  }
  return PBW_OK;
}

pbw_status pbw_column_of_shape(pbw_columns* self, pbw_column* column, pbw_shape shape) {
  if (shape.arrays) {
    column->kind = self->settings->is_for_text ? PBW_COLUMN_CELL : PBW_COLUMN_LIST;
    if (self->settings->is_for_text) return PBW_OK;
    pbw_column* element;
    PBW_TRY(pbw_column_add(self, column, pbw_bytes_of("item"), &element));
    shape.arrays--;
    return pbw_column_of_shape(self, element, shape);
  }
  switch (shape.kind) {
    case PBW_SHAPE_SCALAR:
      return pbw_column_of_value(self, column, shape.of);
    case PBW_SHAPE_ENUM:
      column->kind = PBW_COLUMN_ENUM;
      column->enumeration = shape.of;
      return PBW_OK;
    case PBW_SHAPE_MESSAGE:
      return pbw_column_of_type(self, column, shape.of);
    case PBW_SHAPE_MAP:
      return pbw_column_of_field(self, column, shape.of);
    case PBW_SHAPE_OBJECT:
      return make_object(self, column, shape.of);
    default:
      column->is_open = true;
      return PBW_OK;
  }
}
