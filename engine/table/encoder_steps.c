// Matching the columns of an Arrow schema with the fields of a type.
#include <stdlib.h>

#include "engine/base/table.h"
#include "engine/table/arrays.h"
#include "engine/table/arrow_schema.h"
#include "engine/table/encoder.h"
#include "engine/table/values.h"
#include "engine/value/well_known.h"

enum { kDeepest = 256 };

typedef struct binder {
  pbw_arena* arena;
  pbw_error** error;
  const char* name;
  unsigned depth;
} binder;

// ---- Arrow's types ----

static void read_time(pbw_step* step, const char* format) {
  const char* unit = format[1] && format[2] ? strchr(PBW_TIME_UNIT_LETTERS, format[2]) : NULL;
  bool is_days = strcmp(format, "tdD") == 0;
  if ((!unit && !is_days) || !strchr("sdD", format[1])) return;
  step->class_ = format[1] == 'D' ? PBW_ARROW_DURATION : PBW_ARROW_TIMESTAMP;
  step->width = is_days ? 4 : 8;
  step->nanoseconds = is_days ? INT64_C(86400000000000)
                              : pbw_nanoseconds_in((unsigned)(unit - PBW_TIME_UNIT_LETTERS));
}

static void read_format(pbw_step* step, const char* format) {
  static const struct {
    const char* format;
    uint8_t class_, width;
  } kPlain[] = {
      {"n", PBW_ARROW_NULL, 0},    {"b", PBW_ARROW_BOOL, 0},  {"c", PBW_ARROW_INT, 1},
      {"s", PBW_ARROW_INT, 2},     {"i", PBW_ARROW_INT, 4},   {"l", PBW_ARROW_INT, 8},
      {"C", PBW_ARROW_UINT, 1},    {"S", PBW_ARROW_UINT, 2},  {"I", PBW_ARROW_UINT, 4},
      {"L", PBW_ARROW_UINT, 8},    {"f", PBW_ARROW_REAL, 4},  {"g", PBW_ARROW_REAL, 8},
      {"+l", PBW_ARROW_LIST, 4},   {"+L", PBW_ARROW_LIST, 8}, {"+m", PBW_ARROW_LIST, 4},
      {"+s", PBW_ARROW_STRUCT, 0},
  };
  step->class_ = PBW_ARROW_OTHER;
  if ((step->width = pbw_format_bytes_width(format)) != 0)
    step->class_ = strpbrk(format, "uU") ? PBW_ARROW_STRING : PBW_ARROW_BINARY;
  for (size_t i = 0; i < PBW_COUNT(kPlain); i++) {
    if (strcmp(format, kPlain[i].format) != 0) continue;
    step->class_ = kPlain[i].class_;
    step->width = kPlain[i].width;
  }
  if (*format == 't') read_time(step, format);
  bool is_list = *format == '+';
  if (strncmp(format + is_list, "w:", 2) != 0) return;
  step->class_ = is_list ? PBW_ARROW_LIST : PBW_ARROW_BINARY;
  step->fixed_size = strtoul(format + is_list + 2, NULL, 10);
}

// Gives the type of the values, which for a dictionary is that of its entries.
static const struct ArrowSchema* start(const binder* self, pbw_step* step,
                                       const struct ArrowSchema* schema) {
  *step = (pbw_step){.name = self->name};
  read_format(step, schema->format);
  if (!schema->dictionary) return schema;
  step->index_width = (uint8_t)step->width;
  step->has_signed_index = step->class_ == PBW_ARROW_INT;
  read_format(step, schema->dictionary->format);
  if (schema->dictionary->dictionary) step->class_ = PBW_ARROW_OTHER;
  return schema->dictionary;
}

static pbw_bytes name_of(const struct ArrowSchema* schema) {
  return pbw_bytes_of(schema->name ? schema->name : "");
}

static pbw_status add_next(const binder* self, pbw_step* step, uint8_t kind, const pbw_field* field,
                           size_t count) {
  step->kind = kind;
  step->field = field;
  step->next_count = count;
  step->next = PBW_NEW(self->arena, pbw_step, count + 1);
  return step->next ? PBW_OK : pbw_fail_memory(self->error);
}

// Makes `*step` put its value in a message of the field, and moves on to the step for that.
static pbw_status enclose(const binder* self, pbw_step** step, const struct ArrowSchema* schema,
                          const pbw_field* field) {
  start(self, *step, schema);
  PBW_TRY(add_next(self, *step, PBW_STEP_ENCLOSE, field, 1));
  *step = (*step)->next;
  return PBW_OK;
}

// ---- Fields. Each gives PBW_END if the column's type does not suit. ----

static pbw_status bind_column(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                              const pbw_type* type, bool is_row);
static pbw_status bind_field(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                             const pbw_field* field);

// With `is_exact`, only what the field holds by nature.
static bool takes(const pbw_field* field, uint8_t class_, bool is_exact) {
  uint8_t kind = field->element_kind;
  bool is_integer = kind == PBW_KIND_INT || kind == PBW_KIND_UINT;
  bool is_real = kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE;
  switch (class_) {
    case PBW_ARROW_BOOL:
      return kind == PBW_KIND_BOOL || (is_integer && !is_exact);
    case PBW_ARROW_INT:
    case PBW_ARROW_UINT:
      return is_integer || (!is_exact && (is_real || kind == PBW_KIND_ENUM));
    case PBW_ARROW_REAL:
      return is_real || (is_integer && !is_exact);
    case PBW_ARROW_STRING:
      return kind == PBW_KIND_STRING || kind == PBW_KIND_BYTES ||
             (kind == PBW_KIND_ENUM && !is_exact);
    case PBW_ARROW_BINARY:
      return kind == PBW_KIND_BYTES || (!is_exact && kind >= PBW_KIND_STRING);
    default:
      return class_ == PBW_ARROW_NULL;
  }
}

static pbw_status bind_struct(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                              const pbw_field* field, const pbw_type* type) {
  if (type->is_map_entry && schema->n_children != 2) return PBW_END;
  PBW_TRY(add_next(self, step, PBW_STEP_MESSAGE, field, (size_t)schema->n_children));
  bool is_reversed =
      type->is_map_entry && pbw_bytes_equal(name_of(schema->children[1]), pbw_bytes_of("key"));
  for (size_t i = 0; i < step->next_count; i++) {
    const struct ArrowSchema* child = schema->children[i];
    PBW_TRY(type->is_map_entry
                ? bind_field(self, &step->next[i], child, &type->fields[i ^ is_reversed])
                : bind_column(self, &step->next[i], child, type, !field));
    step->next[i].is_required = type->is_map_entry;
  }
  return PBW_OK;
}

static pbw_status bind_value(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                             const pbw_field* field) {
  const struct ArrowSchema* values = start(self, step, schema);
  const pbw_type* type = field->message;
  int well_known = type ? type->well_known : 0;
  step->field = field;
  if (type && step->class_ == PBW_ARROW_STRUCT) return bind_struct(self, step, values, field, type);
  if (pbw_is_wrapper(well_known)) {
    PBW_TRY(enclose(self, &step, schema, field));
    return bind_value(self, step, schema, type->fields);
  }
  if ((step->class_ == PBW_ARROW_TIMESTAMP && well_known == kUpb_WellKnown_Timestamp) ||
      (step->class_ == PBW_ARROW_DURATION && well_known == kUpb_WellKnown_Duration)) {
    step->kind = PBW_STEP_TIME;
  } else if (type && !type->field_count && step->class_ == PBW_ARROW_BOOL) {
    step->kind = PBW_STEP_MARK;
  }
  return step->kind || takes(field, step->class_, false) ? PBW_OK : PBW_END;
}

static bool has_string_keys(const pbw_field* field) {
  return field->kind == PBW_KIND_MAP && pbw_map_key(field)->kind == PBW_KIND_STRING;
}

static pbw_status bind_entry(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                             const pbw_field* map, pbw_bytes key) {
  pbw_step* value = step;
  PBW_TRY(enclose(self, &value, schema, map));
  step->key = (pbw_bytes){pbw_arena_copy(self->arena, key.data, key.size), key.size};
  if (!step->key.data) return pbw_fail_memory(self->error);
  return bind_field(self, value, schema, pbw_map_value(map));
}

// A frame keeps its dicts as a struct.
static pbw_status bind_entries(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                               const pbw_field* map) {
  PBW_TRY(add_next(self, step, PBW_STEP_KEYS, map, (size_t)schema->n_children));
  for (size_t i = 0; i < step->next_count; i++) {
    const struct ArrowSchema* child = schema->children[i];
    PBW_TRY(bind_entry(self, &step->next[i], child, map, name_of(child)));
  }
  return PBW_OK;
}

// One value for a repeated field is a list of one.
static pbw_status bind_field(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                             const pbw_field* field) {
  const struct ArrowSchema* values = start(self, step, schema);
  bool is_list = field->kind >= PBW_KIND_LIST && step->class_ == PBW_ARROW_LIST;
  if (has_string_keys(field) && step->class_ == PBW_ARROW_STRUCT)
    return bind_entries(self, step, values, field);
  if (field->kind == PBW_KIND_MAP && !is_list && step->class_ != PBW_ARROW_NULL) return PBW_END;
  if (self->depth >= kDeepest)
    return pbw_fail(self->error, PBW_ERROR_LIMIT, "the column \"%s\" is nested too deeply",
                    self->name);
  if (is_list) PBW_TRY(add_next(self, step, PBW_STEP_EACH, field, 1));
  self->depth++;
  pbw_status status = is_list ? bind_value(self, step->next, values->children[0], field)
                              : bind_value(self, step, schema, field);
  self->depth--;
  if (is_list) step->next->is_required = true;
  return status;
}

// ---- Keys of a map that is spread ----

// Into the first field, at any depth of messages that stand for one, that takes the column.
static pbw_status bind_within(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                              const pbw_field* field, bool is_exact, unsigned depth) {
  enum { kDeepestWrapping = 6 };
  const struct ArrowSchema* values = start(self, step, schema);
  bool is_list = field->kind == PBW_KIND_LIST && step->class_ == PBW_ARROW_LIST;
  if (depth == kDeepestWrapping) return PBW_END;
  if (!field->message || !pbw_stands_for_field(field->message)) {
    pbw_step element;
    start(self, &element, is_list ? values->children[0] : schema);
    return field->message || takes(field, element.class_, is_exact)
               ? bind_field(self, step, schema, field)
               : PBW_END;
  }
  pbw_step* element = NULL;
  if (field->kind == PBW_KIND_LIST) {
    if (!is_list) return PBW_END;
    PBW_TRY(add_next(self, step, PBW_STEP_EACH, field, 1));
    element = step = step->next;
    schema = values->children[0];
  }
  PBW_TRY(enclose(self, &step, schema, field));
  if (element) element->is_required = true;
  pbw_status status = PBW_END;
  for (uint32_t i = 0; status == PBW_END && i < field->message->field_count; i++)
    status = bind_within(self, step, schema, &field->message->fields[i], is_exact, depth + 1);
  return status;
}

static pbw_status bind_key(binder* self, pbw_step* first, const struct ArrowSchema* schema,
                           const pbw_flat* flat) {
  pbw_status status = PBW_END;
  for (size_t attempt = 0; status == PBW_END && attempt < 2 * flat->spread_count; attempt++) {
    const pbw_spread* spread = &flat->spreads[attempt % flat->spread_count];
    pbw_step* step = first;
    for (size_t i = 0; i < spread->length; i++) {
      pbw_step* outer = step;
      PBW_TRY(enclose(self, &step, schema, spread->path[i]));
      if (i + 1 == spread->length) outer->key = pbw_bytes_of(self->name);
    }
    status = bind_within(self, step, schema, pbw_map_value(spread->path[spread->length - 1]),
                         attempt < flat->spread_count, 0);
  }
  return status;
}

// ---- Columns ----

// The field at the end of a name with dots, or NULL.
static const pbw_field* follow(const pbw_type* type, pbw_bytes name, pbw_bytes* rest) {
  const pbw_field* field = pbw_field_named(type, name);
  const char* dot = field ? NULL : memchr(name.data, '.', name.size);
  *rest = (pbw_bytes){0};
  if (!dot) return field;
  *rest = (pbw_bytes){dot + 1, name.size - (size_t)(dot + 1 - name.data)};
  field = pbw_field_named(type, (pbw_bytes){name.data, (size_t)(dot - name.data)});
  return field && (field->kind == PBW_KIND_MESSAGE || has_string_keys(field)) ? field : NULL;
}

static bool is_key(const pbw_flat* flat, const pbw_field* field, const struct ArrowSchema* schema) {
  if (!flat || !flat->spread_count) return false;
  return !field || (pbw_is_spread_from(flat, field) && strcmp(schema->format, "+s") != 0);
}

static pbw_status bind_column(binder* self, pbw_step* step, const struct ArrowSchema* schema,
                              const pbw_type* type, bool is_row) {
  pbw_bytes name = name_of(schema), rest;
  if (is_row && !(self->name = pbw_arena_copy(self->arena, name.data, name.size)))
    return pbw_fail_memory(self->error);
  // What pandas calls each level of an index without a name, once rows were filtered.
  static const char kIndex[] = "__index_level_";
  if (is_row && strncmp(self->name, kIndex, sizeof kIndex - 1) == 0) {
    *step = (pbw_step){.class_ = PBW_ARROW_NULL};
    return PBW_OK;
  }
  const pbw_flat* flat = is_row && type->hints ? type->hints->flat : NULL;
  const pbw_field* field = follow(type, name, &rest);
  pbw_status status;
  if (is_key(flat, field, schema)) {
    status = bind_key(self, step, schema, flat);
    field = NULL;
  } else {
    unsigned depth = self->depth;
    for (; field && rest.data && field->kind != PBW_KIND_MAP; self->depth++) {
      PBW_TRY(enclose(self, &step, schema, field));
      field = follow(type = field->message, name = rest, &rest);
    }
    if (!field) PBW_TRY(pbw_type_find_field(type, name.data, name.size, &field, self->error));
    status = rest.data ? bind_entry(self, step, schema, field, rest)
                       : bind_field(self, step, schema, field);
    self->depth = depth;
  }
  if (status != PBW_END) return status;
  return pbw_fail(self->error, PBW_ERROR_TYPE,
                  "%s has no place for Arrow's type \"%s\", which the column \"%s\" has",
                  field ? pbw_field_full_name(field) : type->full_name.data, schema->format,
                  self->name);
}

// ---- Two columns for one field, of which the message would keep one ----

typedef struct target {
  const pbw_step* within;  // The first step that makes the message.
  const pbw_field* field;
  char key[];
} target;

static pbw_status claim(const binder* self, pbw_table* targets, const pbw_step* within,
                        pbw_step* step) {
  if (step->class_ == PBW_ARROW_NULL) return PBW_OK;
  const pbw_step* first = step->kind == PBW_STEP_KEYS ? within : step;
  if (step->field && step->kind != PBW_STEP_KEYS) {
    size_t size = sizeof(target) + step->key.size;
    target* own = PBW_NEW(self->arena, target, 2 + step->key.size / sizeof(target));
    if (!own) return pbw_fail_memory(self->error);
    *own = (target){within, step->field};
    if (step->key.size) memcpy(own->key, step->key.data, step->key.size);
    pbw_table_entry* entry = pbw_table_insert(targets, self->arena, (pbw_bytes){(char*)own, size});
    if (!entry) return pbw_fail_memory(self->error);
    first = entry->value = entry->value ? entry->value : step;
    if (first != step && (step->field->kind != PBW_KIND_MESSAGE || !step->next || !first->next)) {
      return pbw_fail(self->error, PBW_ERROR_ARGUMENT, "the columns \"%s\" and \"%s\" both set %s",
                      first->name, step->name, pbw_field_full_name(step->field));
    }
  }
  for (size_t i = 0; i < step->next_count; i++)
    PBW_TRY(claim(self, targets, first, &step->next[i]));
  return PBW_OK;
}

pbw_status pbw_encoder_init(pbw_encoder* self, const pbw_type* type,
                            const struct ArrowSchema* schema, pbw_error** error) {
  *self = (pbw_encoder){0};
  binder binding = {&self->arena, error, "", 0};
  start(&binding, &self->row, schema);
  if (self->row.class_ != PBW_ARROW_STRUCT || self->row.index_width || type->is_map_entry)
    return pbw_fail(error, PBW_ERROR_TYPE,
                    "the rows are a table, not an array of Arrow's type \"%s\"", schema->format);
  PBW_TRY(bind_struct(&binding, &self->row, schema, NULL, type));
  return claim(&binding, &(pbw_table){0}, NULL, &self->row);
}
