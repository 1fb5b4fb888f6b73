// Any value into any column that can hold it exactly.
#include <math.h>

#include "engine/table/arrow_schema.h"
#include "engine/table/filler.h"
#include "engine/table/values.h"
#include "engine/value/print.h"
#include "engine/value/well_known.h"

// Each put_ function here is for a row that was claimed, and gives PBW_END for a misfit.

static pbw_cells* cells_of(const pbw_filler* self, const pbw_column* column) {
  return &self->cells[column->number];
}

// ---- Numbers ----

static bool is_whole(const pbw_item* value, pbw_wide* number) {
  if (!pbw_item_is_numeric(value)) return false;
  *number = pbw_item_truncate(value);
  if (pbw_item_is_integer(value)) return true;
  return !pbw_item_is_quotient(value) && (double)*number == pbw_item_double(value) &&
         fabs(pbw_item_double(value)) <= 0x1p53;
}

static pbw_status put_integer(pbw_cells* cells, uint8_t kind, size_t row, const pbw_item* value) {
  size_t width = pbw_column_kinds[kind].width;
  bool is_signed = kind == PBW_COLUMN_INT32 || kind == PBW_COLUMN_INT64;
  pbw_wide number, bound = (pbw_wide)1 << (8 * width - is_signed);
  if (!is_whole(value, &number) || number >= bound || number < (is_signed ? -bound : 0))
    return PBW_END;
  uint64_t bits = (uint64_t)number;
  memcpy(cells->values + row * width, &bits, width);
  return PBW_OK;
}

// Only one who asked for `float` has doubles rounded.
static pbw_status put_real(pbw_cells* cells, const pbw_column* column, size_t row,
                           const pbw_item* value) {
  if (!pbw_item_is_numeric(value)) return PBW_END;
  double real = value->view.kind == PBW_KIND_FLOAT ? value->view.single : pbw_item_double(value);
  if (pbw_item_is_integer(value) && (pbw_wide)real != pbw_item_integer(value)) return PBW_END;
  if (column->kind == PBW_COLUMN_DOUBLE) {
    ((double*)cells->values)[row] = real;
    return PBW_OK;
  }
  if (isfinite(real) && (fabs(real) >= 0x1.ffffffp127 || (column->is_open && (float)real != real)))
    return PBW_END;
  ((float*)cells->values)[row] =
      value->view.kind == PBW_KIND_FLOAT ? value->view.single : (float)real;
  return PBW_OK;
}

static pbw_status put_bool(pbw_cells* cells, const pbw_column* column, size_t row,
                           const pbw_item* value) {
  bool is_mark = pbw_item_is_message(value) && !value->view.type->field_count;
  bool is_bit = !column->is_open && pbw_item_is_integer(value) && value->view.unsigned_integer <= 1;
  if (!is_mark && !is_bit && value->view.kind != PBW_KIND_BOOL) return PBW_END;
  cells->values[row] = (char)(is_mark || value->view.integer);
  return PBW_OK;
}

// ---- Times ----

pbw_status pbw_put_time(pbw_filler* self, const pbw_column* column, size_t row, pbw_time time) {
  enum { kSecond = 1000000000 };
  bool is_duration = column->kind == PBW_COLUMN_DURATION;
  int64_t unit = pbw_nanoseconds_in(column->time_unit), parts = time.nanos;
  if (unit > 1) self->losses.rounded_count += (parts /= unit) * unit != time.nanos;
  bool is_valid =
      time.nanos < kSecond && (is_duration ? time.nanos > -kSecond : time.nanos >= 0) &&
      !(is_duration && time.seconds && time.nanos && (time.seconds < 0) != (time.nanos < 0));
  if (unit > 1) is_valid &= pbw_has_valid_seconds(time.seconds, is_duration);
  pbw_wide count = (pbw_wide)time.seconds * (unit > 1 ? kSecond / unit : kSecond) + parts;
  ((int64_t*)cells_of(self, column)->values)[row] = (int64_t)count;
  if (PBW_LIKELY(is_valid && count == (int64_t)count)) return PBW_OK;

  char text[PBW_TIME_MAX];
  char* end = (is_duration ? pbw_format_duration : pbw_format_timestamp)(text, time);
  pbw_error** error = self->runtime->error;
  pbw_out name;
  pbw_out_init_memory(&name, NULL);
  pbw_out_column_name(&name, column);
  pbw_status status;
  if (end && is_valid) {
    status = pbw_fail(error, PBW_ERROR_RANGE,
                      "%.*s in the column \"%.*s\" is out of the range of nanoseconds",
                      (int)(end - text), text, PBW_QUOTE(pbw_out_bytes(&name)));
    if (!self->columns->settings->schema)
      status = pbw_advise(error, status, "; use {}", "time_unit", "us");
  } else {
    status = pbw_fail(error, PBW_ERROR_RANGE,
                      "%lld seconds and %lld nanoseconds in the column \"%.*s\" are no valid %s",
                      (long long)time.seconds, (long long)time.nanos,
                      PBW_QUOTE(pbw_out_bytes(&name)), pbw_column_kinds[column->kind].name);
  }
  pbw_out_free(&name);
  return status;
}

static pbw_status put_time(pbw_filler* self, const pbw_column* column, size_t row,
                           const pbw_item* value) {
  bool is_duration = column->kind == PBW_COLUMN_DURATION;
  pbw_time time;
  if (pbw_item_well_known(value) ==
      (is_duration ? kUpb_WellKnown_Duration : kUpb_WellKnown_Timestamp)) {
    PBW_TRY(pbw_item_time(self->runtime, value, &time));
  } else if (value->view.kind != PBW_KIND_STRING ||
             !(is_duration ? pbw_parse_duration : pbw_parse_timestamp)(pbw_item_bytes(value),
                                                                       &time)) {
    return PBW_END;
  }
  return pbw_put_time(self, column, row, time);
}

// ---- Text and bytes ----

pbw_status pbw_put_name(pbw_filler* self, const pbw_column* column, size_t row, pbw_bytes name) {
  pbw_cells* cells = cells_of(self, column);
  const pbw_enum* enumeration = column->enumeration;
  const pbw_enum_value* declared = NULL;
  if (!name.size) name.data = "";
  const int32_t* index = pbw_table_find(&cells->index_of_name, name);
  if (!index && enumeration &&
      pbw_enum_find_value(enumeration, name.data, name.size, &declared, NULL) == PBW_OK &&
      pbw_bytes_equal(name, (pbw_bytes){declared->name, declared->name_size})) {
    index = &declared->index;
  }
  if (!index) {
    int32_t* next = PBW_NEW(&self->arena, int32_t, 1);
    name.data = pbw_arena_copy(&self->arena, name.data, name.size);
    pbw_table_entry* entry =
        next && name.data ? pbw_table_insert(&cells->index_of_name, &self->arena, name) : NULL;
    pbw_bytes* slot = entry ? PBW_PUSH(&self->arena, &cells->more_names) : NULL;
    if (!slot) return pbw_fail_memory(self->runtime->error);
    *slot = name;
    *next = (int32_t)((enumeration ? enumeration->value_count : 0) + cells->more_names.count - 1);
    index = entry->value = next;
  }
  ((int32_t*)cells->values)[row] = *index;
  return PBW_OK;
}

static pbw_status put_text(pbw_filler* self, const pbw_column* column, size_t row,
                           const pbw_item* value) {
  char number[PBW_NUMBER_MAX];
  pbw_bytes text = pbw_item_bytes(value);
  if (value->view.kind == PBW_KIND_ENUM) {
    const pbw_enum_value* named = pbw_item_enum_value(value);
    if (named && column->kind == PBW_COLUMN_ENUM &&
        column->enumeration == value->view.enumeration) {
      ((int32_t*)cells_of(self, column)->values)[row] = named->index;
      return PBW_OK;
    }
    text =
        named ? (pbw_bytes){named->name, named->name_size}
              : (pbw_bytes){number, (size_t)(pbw_format_int(number, value->view.integer) - number)};
  } else if (value->view.kind != PBW_KIND_STRING && value->view.kind != PBW_KIND_BYTES) {
    return PBW_END;
  }
  if (column->kind != PBW_COLUMN_BINARY && !pbw_utf8_is_valid(text.data, text.size)) return PBW_END;
  self->weight += text.size;
  if (column->kind == PBW_COLUMN_ENUM) return pbw_put_name(self, column, row, text);
  return pbw_put_bytes(self, cells_of(self, column), row, text);
}

// No `try` is around a table, so an error that was raised is the caller's.
static pbw_status report_raised(pbw_runtime* runtime, pbw_status status) {
  if (!runtime->is_raised) return status;
  runtime->is_raised = false;
  PBW_HELD raised = pbw_item_take(&runtime->raised);
  pbw_bytes words =
      raised.view.kind == PBW_KIND_STRING ? pbw_item_bytes(&raised) : pbw_bytes_of("bad value");
  return pbw_fail(runtime->error, status, "%.*s", (int)words.size, words.data);
}

static pbw_status put_printed(pbw_filler* self, const pbw_column* column, size_t row,
                              const pbw_item* value) {
  pbw_runtime* runtime = self->runtime;
  bool is_binary = column->kind == PBW_COLUMN_BINARY;
  PBW_HELD plain = pbw_item_copy(value);
  if (!is_binary) PBW_TRY(report_raised(runtime, pbw_item_unwrap(runtime, &plain, 0)));
  bool is_raw = column->kind == PBW_COLUMN_CELL;
  if (plain.view.kind == PBW_KIND_STRING)
    is_raw &= pbw_utf8_is_valid(plain.view.data, plain.view.size);
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  pbw_status status =
      is_binary
          ? pbw_item_print(runtime, &out, &plain, &(pbw_print_options){.format = PBW_FORMAT_BINARY})
          : pbw_item_print_cell(runtime, &out, &plain, is_raw, &self->losses.unknown_count);
  if (status == PBW_OK) status = pbw_out_finish(&out, runtime->error);
  self->weight += pbw_out_bytes(&out).size;
  if (status == PBW_OK)
    status = pbw_put_bytes(self, cells_of(self, column), row, pbw_out_bytes(&out));
  pbw_out_free(&out);
  return status;
}

// ---- Containers ----

static pbw_status put_list(pbw_filler* self, const pbw_column* column, size_t row,
                           const pbw_item* list) {
  if (!pbw_item_is_list(list)) return PBW_END;
  const pbw_column* child = column->children.items[0];
  pbw_list_walk elements = pbw_list_walk_of(list);
  pbw_item element = {0};
  pbw_status status;
  while ((status = pbw_list_walk_next(self->runtime, &elements, &element)) == PBW_OK) {
    self->weight += child->row_width;
    if (!element.view.kind && child->is_never_null) return PBW_END;
    PBW_TRY(pbw_append(self, child, pbw_add_element(cells_of(self, column), row), &element));
  }
  return status == PBW_END ? PBW_OK : status;
}

// An object has a name for each key, whatever the map had.
static pbw_item key_for(const pbw_column* column, const pbw_item* name) {
  pbw_item key = *name;
  bool is_true = pbw_bytes_equal(pbw_item_bytes(name), pbw_bytes_of("true"));
  if (column->kind >= PBW_COLUMN_ENUM) return key;
  if (is_true || pbw_bytes_equal(pbw_item_bytes(name), pbw_bytes_of("false")))
    return pbw_item_bool(is_true);
  return pbw_number_parse(pbw_item_bytes(name), &key) ? key : *name;
}

static pbw_status put_map(pbw_filler* self, const pbw_column* column, size_t row,
                          const pbw_item* map) {
  if (pbw_item_class(map) != PBW_CLASS_OBJECT || pbw_item_is_message(map)) return PBW_END;
  const pbw_column* entries = column->children.items[0];
  const pbw_column *keys = entries->children.items[0], *values = entries->children.items[1];
  PBW_HELD object = pbw_item_copy(map);
  PBW_TRY(pbw_item_expand(self->runtime, &object));
  for (size_t i = 0; i < object.cell->count; i += 2) {
    const pbw_item* value = &object.cell->items[i + 1];
    pbw_item key = key_for(keys, &object.cell->items[i]);
    size_t entry = pbw_add_element(cells_of(self, column), row);
    self->weight += entries->row_width;
    if (!value->view.kind && values->is_never_null) return PBW_END;
    PBW_TRY(pbw_claim_row(self, entries, cells_of(self, entries), entry));
    PBW_TRY(pbw_append(self, keys, entry, &key));
    PBW_TRY(pbw_append(self, values, entry, value));
  }
  return PBW_OK;
}

static pbw_status append_member(pbw_filler* self, const pbw_column* child, size_t row,
                                const pbw_item* parent) {
  PBW_HELD value = {0};
  pbw_status status = pbw_look_up(self->runtime, parent, child->name, &value);
  return status == PBW_OK    ? pbw_append(self, child, row, &value)
         : status == PBW_END ? PBW_OK
                             : status;
}

pbw_status pbw_append_looked_up(pbw_filler* self, const pbw_column* column, size_t row,
                                const pbw_item* parent) {
  for (size_t i = 0; i < column->children.count; i++) {
    const pbw_column* child = column->children.items[i];
    if (child->is_looked_up) PBW_TRY(append_member(self, child, row, parent));
  }
  return PBW_OK;
}

static pbw_status put_object(pbw_filler* self, const pbw_column* column, size_t row,
                             const pbw_item* value) {
  if (pbw_item_class(value) != PBW_CLASS_OBJECT) return PBW_END;
  bool takes_all = column->parent ? column->is_open || column->type || column->has_all_keys
                                  : self->columns->takes_others;
  if (pbw_item_is_message(value) && column->type) return PBW_END;
  if (pbw_item_is_message(value) && !takes_all) {
    for (size_t i = 0; i < column->children.count; i++)
      PBW_TRY(append_member(self, column->children.items[i], row, value));
    return PBW_OK;
  }
  PBW_HELD object = pbw_item_copy(value);
  PBW_TRY(pbw_item_expand(self->runtime, &object));
  const pbw_item* pair = object.cell->items;
  for (size_t i = 0; i < object.cell->count / 2; i++, pair += 2) {
    pbw_bytes key = pbw_item_bytes(pair);
    const pbw_column* child = i < column->children.count ? column->children.items[i] : NULL;
    if (!child || !pbw_bytes_equal(child->name, key)) child = pbw_column_named(column, key);
    if (!child && takes_all && pair[1].view.kind)
      return pbw_fail_new_key(self->columns, self->runtime, column, key, &pair[1]);
    if (child && !child->is_looked_up) PBW_TRY(pbw_append(self, child, row, &pair[1]));
  }
  return column->has_lookups ? pbw_append_looked_up(self, column, row, &object) : PBW_OK;
}

// ---- Any value ----

static pbw_status put(pbw_filler* self, const pbw_column* column, size_t row,
                      const pbw_item* value) {
  pbw_cells* cells = cells_of(self, column);
  switch (column->kind) {
    case PBW_COLUMN_NULL:
      return PBW_END;
    case PBW_COLUMN_BOOL:
      return put_bool(cells, column, row, value);
    case PBW_COLUMN_FLOAT:
    case PBW_COLUMN_DOUBLE:
      return put_real(cells, column, row, value);
    case PBW_COLUMN_TIMESTAMP:
    case PBW_COLUMN_DURATION:
      return put_time(self, column, row, value);
    case PBW_COLUMN_BINARY:
      return (pbw_item_is_message(value) ? put_printed : put_text)(self, column, row, value);
    case PBW_COLUMN_ENUM:
    case PBW_COLUMN_STRING:
      return put_text(self, column, row, value);
    case PBW_COLUMN_JSON:
    case PBW_COLUMN_CELL:
      return put_printed(self, column, row, value);
    case PBW_COLUMN_LIST:
      return put_list(self, column, row, value);
    case PBW_COLUMN_MAP:
      return put_map(self, column, row, value);
    case PBW_COLUMN_STRUCT:
      return put_object(self, column, row, value);
    default:
      return put_integer(cells, column->kind, row, value);
  }
}

static pbw_status append_only_element(pbw_filler* self, const pbw_column* column, size_t row,
                                      const pbw_item* list) {
  pbw_list_walk elements = pbw_list_walk_of(list);
  pbw_item first = {0}, second = {0};
  pbw_status status = pbw_list_walk_next(self->runtime, &elements, &first);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  status = pbw_list_walk_next(self->runtime, &elements, &second);
  if (status == PBW_END && !pbw_item_is_list(&first)) return pbw_append(self, column, row, &first);
  return status > PBW_END ? status : pbw_fail_misfit(self->columns, self->runtime, column, list);
}

static bool stands_for_scalar(const pbw_column* column, const pbw_item* value) {
  int type = pbw_item_well_known(value);
  bool is_wrapper = pbw_is_wrapper(type);
  return is_wrapper ? column->kind < PBW_COLUMN_JSON : type && column->kind == PBW_COLUMN_STRING;
}

pbw_status pbw_append(pbw_filler* self, const pbw_column* column, size_t row,
                      const pbw_item* value) {
  if (!value->view.kind) return PBW_OK;
  PBW_HELD array = {0};
  PBW_TRY(pbw_spell_out_elements(self->runtime, &value, &array));
  if (column->is_single && pbw_item_is_list(value))
    return append_only_element(self, column, row, value);
  if (column->type && pbw_item_is_message(value) &&
      pbw_is_same_type(value->view.type, column->type))
    return pbw_append_message(self, column, row, value);
  PBW_HELD scalar = {0};
  if (stands_for_scalar(column, value)) {
    scalar = pbw_item_copy(value);
    PBW_TRY(report_raised(self->runtime, pbw_item_to_scalar(self->runtime, &scalar)));
    if (!(value = &scalar)->view.kind) return PBW_OK;
  }
  PBW_TRY(pbw_claim_row(self, column, cells_of(self, column), row));
  pbw_status status = put(self, column, row, value);
  return status == PBW_END ? pbw_fail_misfit(self->columns, self->runtime, column, value) : status;
}

pbw_status pbw_filler_add(pbw_filler* self, pbw_runtime* runtime, const pbw_item* row) {
  const pbw_column* root = &self->columns->root;
  const pbw_column* column = self->columns->is_bare ? root->children.items[0] : root;
  pbw_table_losses losses = self->losses;
  self->runtime = runtime;
  bool is_usual = PBW_LIKELY(row->view.kind == PBW_KIND_MESSAGE && row->view.type == column->type);
  pbw_status status =
      (is_usual ? pbw_append_message : pbw_append)(self, column, self->row_count, row);
  if (PBW_LIKELY(status == PBW_OK)) {
    self->row_count++;
    return PBW_OK;
  }
  pbw_cut_rows(self, column, self->row_count);
  self->losses = losses;
  return status;
}
