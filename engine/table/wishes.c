#include "engine/table/wishes.h"

#include "engine/base/nearest.h"
#include "engine/table/arrow_schema.h"
#include "engine/value/access.h"

typedef struct wish {
  pbw_bytes name;
  pbw_bytes type;                    // No data if none is given.
  const struct ArrowSchema* schema;  // Or this gives it.
  bool is_rest;                      // "*"
} wish;

// ---- NAME[:TYPE],... ----

static const char kEscaped[] = ",:*\\ ";

// Takes one off the front of `*rest`, which becomes NULL after the last.
static pbw_status read_wish(pbw_columns* self, const char** rest, wish* read) {
  const char* text = *rest;
  const char* at = text + strspn(text, " ");
  size_t size = 0, kept = 0;
  for (const char* c = at; *c && *c != ',' && *c != ':'; c += 1 + (*c == '\\' && c[1])) size++;
  char* name = PBW_NEW(&self->arena, char, size + 1);
  if (!name) return pbw_fail_memory(self->error);
  bool is_star = *at == '*';
  for (size_t i = 0; i < size; i++) {
    if (*at != ' ') kept = i + 1;
    at += *at == '\\' && at[1];
    name[i] = *at++;
  }
  *read = (wish){.name = {name, kept}, .is_rest = is_star && kept == 1};
  if (*at == ':') {
    at += 1 + strspn(at + 1, " ");
    read->type = (pbw_bytes){at, strcspn(at, ",")};
    at += read->type.size;
    while (read->type.size && read->type.data[read->type.size - 1] == ' ') read->type.size--;
  }
  *rest = *at ? at + 1 : NULL;
  if (kept || read->type.data) return PBW_OK;
  return pbw_fail(self->error, PBW_ERROR_ARGUMENT, "a column's name is missing before \"%s\"",
                  text);
}

// Takes off "list<" and ">" as often as they are around it.
static pbw_status read_type(pbw_columns* self, pbw_bytes text, size_t* lists, uint8_t* kind) {
  pbw_bytes rest = text;
  for (*lists = 0;
       rest.size > 6 && !memcmp(rest.data, "list<", 5) && rest.data[rest.size - 1] == '>';
       ++*lists) {
    rest = (pbw_bytes){rest.data + 5, rest.size - 6};
  }
  for (*kind = PBW_COLUMN_BOOL; *kind <= PBW_COLUMN_JSON && *lists < self->settings->max_depth;
       ++*kind) {
    if (pbw_bytes_equal(rest, pbw_bytes_of(pbw_column_kinds[*kind].name))) return PBW_OK;
  }
  return pbw_fail(
      self->error, PBW_ERROR_ARGUMENT,
      "a column's type is bool, int32, uint32, int64, uint64, float, double, timestamp, "
      "duration, enum, string, binary, json or list<TYPE>, not \"%.*s\"",
      PBW_QUOTE(text));
}

pbw_status pbw_check_wishes(pbw_columns* self) {
  const pbw_table_settings* settings = self->settings;
  self->takes_others = !settings->names && !settings->schema;
  if (settings->schema && (settings->names || strcmp(settings->schema->format, "+s") != 0)) {
    return pbw_fail(self->error, PBW_ERROR_ARGUMENT,
                    "the columns are given by names, or else by the Arrow schema of a struct");
  }
  for (const char* rest = settings->names; rest;) {
    wish next;
    size_t lists;
    uint8_t kind;
    PBW_TRY(read_wish(self, &rest, &next));
    if (next.type.data) PBW_TRY(read_type(self, next.type, &lists, &kind));
    if (next.is_rest && next.type.data)
      return pbw_fail(self->error, PBW_ERROR_ARGUMENT, "\"*\" takes no type");
    self->takes_others |= next.is_rest;
  }
  return PBW_OK;
}

pbw_status pbw_advise_type(const pbw_columns* self, pbw_error** error, pbw_status status,
                           pbw_bytes name, pbw_bytes type) {
  if (self->settings->schema) return status;
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_format(&out, "%s,", self->settings->names ? self->settings->names : "*");
  for (size_t i = 0; i < name.size; i++) {
    bool is_inner_space = name.data[i] == ' ' && i && i + 1 < name.size;
    if (strchr(kEscaped, name.data[i]) && !is_inner_space) pbw_out_char(&out, '\\');
    pbw_out_char(&out, name.data[i]);
  }
  pbw_out_format(&out, ":%.*s", (int)type.size, type.data);
  pbw_out_char(&out, '\0');
  status = out.failure ? status : pbw_advise(error, status, "; use {}", "columns", out.begin);
  pbw_out_free(&out);
  return status;
}

// ---- What a name means ----

typedef struct meaning {
  pbw_shape shape;
  const pbw_field* field;  // That it ends at, or NULL.
  bool is_path;
  bool has_key;  // That no schema declares.
} meaning;

// False if such a value has nothing of that name.
static bool follow(pbw_bytes name, meaning* self) {
  pbw_shape shape = self->shape;
  *self = (meaning){.is_path = self->is_path,
                    .has_key = self->has_key ||
                               (shape.kind != PBW_SHAPE_MESSAGE && shape.kind != PBW_SHAPE_OBJECT)};
  if (shape.arrays || shape.kind == PBW_SHAPE_SCALAR || shape.kind == PBW_SHAPE_ENUM) return false;
  if (shape.kind == PBW_SHAPE_OBJECT) {
    const pbw_member_shape* member = pbw_object_shape_find(shape.of, name);
    if (member) self->shape = member->shape;
    return member != NULL;
  }
  const pbw_field* field = shape.kind == PBW_SHAPE_MAP       ? pbw_map_value(shape.of)
                           : shape.kind == PBW_SHAPE_MESSAGE ? pbw_field_named(shape.of, name)
                                                             : NULL;
  if (!(self->field = field)) return shape.kind != PBW_SHAPE_MESSAGE;
  self->shape = field->kind == PBW_KIND_MAP ? (pbw_shape){PBW_SHAPE_MAP, 0, field}
                : field->kind == PBW_KIND_MESSAGE
                    ? (pbw_shape){PBW_SHAPE_MESSAGE, 0, field->message}
                    : (pbw_shape){PBW_SHAPE_SCALAR, 0, field};
  return true;
}

// How much of the name may be the first step. A key of a map of messages may have dots, but it ends
// before a field of theirs.
static size_t longest_step(pbw_bytes name, pbw_shape shape) {
  const pbw_type* type =
      shape.kind == PBW_SHAPE_MAP && !shape.arrays ? pbw_map_value(shape.of)->message : NULL;
  for (size_t end = 0, start = 0; type && end <= name.size; end++) {
    if (end < name.size && name.data[end] != '.') continue;
    if (start && pbw_field_named(type, (pbw_bytes){name.data + start, end - start}))
      return start - 1;
    start = end + 1;
  }
  return name.size;
}

// The longest start of the name that means something is followed first, as pbw_look_up does.
static bool resolve(pbw_bytes name, meaning* self) {
  for (size_t size = longest_step(name, self->shape) + 1; size--;) {
    meaning next = *self;
    if ((size < name.size && name.data[size] != '.') ||
        !follow((pbw_bytes){name.data, size}, &next))
      continue;
    *self = next;
    if (size == name.size) return true;
    self->is_path = true;
    name = (pbw_bytes){name.data + size + 1, name.size - size - 1};
    size = longest_step(name, self->shape) + 1;
  }
  return false;
}

// `within` is as far as the name led.
static pbw_status fail_name(pbw_columns* self, pbw_bytes name, const meaning* within) {
  pbw_bytes last = name;
  for (size_t i = 0; within->is_path && i < name.size; i++) {
    if (name.data[i] == '.') last = (pbw_bytes){name.data + i + 1, name.size - i - 1};
  }
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, last);
  const pbw_type* type = within->shape.kind == PBW_SHAPE_MESSAGE ? within->shape.of : NULL;
  const pbw_object_shape* object = within->shape.kind == PBW_SHAPE_OBJECT ? within->shape.of : NULL;
  for (size_t i = 0; type && i < type->field_count; i++)
    pbw_nearest_offer(&nearest, type->fields[i].name);
  for (size_t i = 0; object && i < object->count; i++)
    pbw_nearest_offer(&nearest, object->members[i].key);
  return pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "there is no column \"%.*s\"%s",
                  PBW_QUOTE(name),
                  self->is_bare ? "; the results are no objects, so the only one is \"value\""
                                : pbw_nearest_suggestion(&nearest));
}

// ---- Granting ----

static void forget_type(pbw_column* column) {
  pbw_column* parent = column->parent;
  if (column->field && parent->of_field && !column->is_looked_up && !column->is_spread)
    parent->of_field[column->field->index] = NULL;
  *column = (pbw_column){.name = column->name,
                         .parent = parent,
                         .time_unit = column->time_unit,
                         .is_spread = column->is_spread};
}

static pbw_status give_type(pbw_columns* self, pbw_column* column, pbw_bytes type) {
  size_t lists;
  uint8_t kind;
  PBW_TRY(read_type(self, type, &lists, &kind));
  bool is_time = pbw_column_kind_is_time(kind);
  column->is_single = column->is_spread && !lists && kind != PBW_COLUMN_JSON;
  if (self->settings->is_for_text && (lists || is_time)) {
    column->kind = PBW_COLUMN_CELL;
    return PBW_OK;
  }
  for (; lists; lists--) {
    column->kind = PBW_COLUMN_LIST;
    PBW_TRY(pbw_column_add(self, column, pbw_bytes_of("item"), &column));
  }
  column->kind = kind;
  return PBW_OK;
}

static pbw_status grant(pbw_columns* self, const wish* wished, pbw_shape rows) {
  pbw_column* root = &self->root;
  pbw_column* column = pbw_column_named(root, wished->name);
  if (column && !wished->type.data && !wished->schema) return PBW_OK;
  meaning meant = {.shape = rows};
  bool is_known = self->is_bare ? column == root->children.items[0] : resolve(wished->name, &meant);
  // A field whose map is spread has no column, so its name is free for a key.
  if (is_known && meant.field && !meant.is_path && pbw_is_spread_from(self->flat, meant.field))
    is_known = false;
  if (!is_known && !self->flat) return fail_name(self, wished->name, &meant);
  if (!column) PBW_TRY(pbw_column_add(self, root, wished->name, &column));
  forget_type(column);
  column->is_spread = !is_known;

  if (is_known && !wished->type.data) {
    PBW_TRY(meant.field ? pbw_column_of_field(self, column, meant.field)
                        : pbw_column_of_shape(self, column, meant.shape));
  }
  bool is_natural =
      !wished->type.data && (!wished->schema || pbw_column_is(column, wished->schema));
  if (!is_natural) forget_type(column);
  if (wished->type.data) PBW_TRY(give_type(self, column, wished->type));
  if (wished->schema && !is_natural) PBW_TRY(pbw_column_of_arrow(self, column, wished->schema));
  column->is_open |= column->is_spread && !wished->type.data && !wished->schema;
  column->is_guess = !wished->schema && (column->is_spread || meant.has_key);
  if (column->is_spread || self->is_bare) return PBW_OK;

  // A field that is wanted under both of its names can be scanned for one only.
  bool is_scanned =
      root->type && is_natural && !meant.is_path && !root->of_field[meant.field->index];
  if (root->type || memchr(column->name.data, '.', column->name.size))
    pbw_column_bind(column, is_scanned ? meant.field : NULL);
  return PBW_OK;
}

pbw_status pbw_grant_wishes(pbw_columns* self, pbw_shape rows) {
  const struct ArrowSchema* schema = self->settings->schema;
  for (int64_t i = 0; schema && i < schema->n_children; i++) {
    const struct ArrowSchema* child = schema->children[i];
    pbw_bytes name = pbw_bytes_of(child->name ? child->name : "");
    PBW_TRY(grant(self, &(wish){.name = name, .schema = child}, rows));
  }
  for (const char* rest = self->settings->names; rest;) {
    wish next;
    PBW_TRY(read_wish(self, &rest, &next));
    if (!next.is_rest) PBW_TRY(grant(self, &next, rows));
  }
  for (const char* rest = self->settings->usual_types; rest;) {
    wish next;
    PBW_TRY(read_wish(self, &rest, &next));
    const pbw_column* column = pbw_column_named(&self->root, next.name);
    if (column && column->is_open) PBW_TRY(grant(self, &next, rows));
  }
  return PBW_OK;
}

pbw_status pbw_order_wishes(pbw_columns* self) {
  pbw_column** columns = self->root.children.items;
  size_t placed = 0, count = self->root.children.count;
  for (const char* rest = self->takes_others ? self->settings->names : NULL; rest;) {
    wish next;
    PBW_TRY(read_wish(self, &rest, &next));
    if (next.is_rest) break;
    pbw_column* column = pbw_column_named(&self->root, next.name);
    size_t at = placed;
    while (at < count && columns[at] != column) at++;
    if (at == count) continue;
    for (; at > placed; at--) columns[at] = columns[at - 1];
    columns[placed++] = column;
  }
  return PBW_OK;
}

pbw_status pbw_check_wishes_met(pbw_columns* self, bool has_seen_all) {
  for (size_t i = 0; !self->has_fixed_keys && i < self->root.children.count; i++) {
    const pbw_column* column = self->root.children.items[i];
    if (!column->is_open || column->was_met) continue;
    pbw_nearest nearest;
    pbw_nearest_init(&nearest, column->name);
    for (size_t j = 0; j < self->passed_keys.count; j++)
      pbw_nearest_offer(&nearest, self->passed_keys.items[j]);
    pbw_status status = pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "no row%s has \"%s\"%s",
                                 has_seen_all ? "" : " of the first batch", column->name.data,
                                 pbw_nearest_suggestion(&nearest));
    if (has_seen_all || nearest.best.data) return status;
    return pbw_advise_type(self, self->error, status, column->name, pbw_bytes_of("json"));
  }
  return PBW_OK;
}
