#include "engine/table/arrow_schema.h"

#include <stdio.h>
#include <stdlib.h>

enum { kFormatSize = 8 };

// Arrow's metadata, of one pair. With it a table's own schema gives the same columns again.
static const char kJsonMark[] = "\1\0\0\0\13\0\0\0pbwalk.type\4\0\0\0json";
// For a struct of all the keys that were met, so that a new one is an error there too.
static const char kKeysMark[] = "\1\0\0\0\13\0\0\0pbwalk.type\4\0\0\0keys";

// Metadata has no size but the counts in it, so no byte is read after one that differs.
static bool has_mark(const struct ArrowSchema* schema, const char mark[sizeof kJsonMark]) {
  size_t same = 0;
  while (schema->metadata && same < sizeof kJsonMark - 1 && schema->metadata[same] == mark[same])
    same++;
  return same == sizeof kJsonMark - 1;
}

static void write_format(const pbw_column* column, char format[kFormatSize]) {
  bool is_string = column->kind == PBW_COLUMN_ENUM && !pbw_column_has_dictionary(column);
  snprintf(format, kFormatSize, "%s%.*s%s",
           pbw_column_kinds[is_string ? PBW_COLUMN_STRING : column->kind].format,
           pbw_column_kind_is_time(column->kind), &PBW_TIME_UNIT_LETTERS[column->time_unit],
           column->kind == PBW_COLUMN_TIMESTAMP ? ":UTC" : "");
}

// ---- To Arrow. A reader may move a child out, so each node owns one block of its own. ----

static void release_schema(struct ArrowSchema* schema) {
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
  }
  if (schema->dictionary && schema->dictionary->release)
    schema->dictionary->release(schema->dictionary);
  free(schema->private_data);
  schema->release = NULL;
}

// Arrow wants neither a map's entries nor its keys to be nullable.
static bool is_nullable(const pbw_column* column) {
  const pbw_column* parent = column->parent;
  if (!parent || parent->kind == PBW_COLUMN_MAP) return false;
  return !parent->parent || parent->parent->kind != PBW_COLUMN_MAP ||
         column != parent->children.items[0];
}

bool pbw_column_to_arrow(const pbw_column* column, struct ArrowSchema* schema) {
  size_t count = column->children.count;
  struct ArrowSchema* nodes = calloc(
      1, (count + 1) * sizeof *nodes + count * sizeof(void*) + kFormatSize + column->name.size + 1);
  *schema = (struct ArrowSchema){0};
  if (!nodes) return false;
  struct ArrowSchema** children = (struct ArrowSchema**)(nodes + count + 1);
  char* format = (char*)(children + count);
  write_format(column, format);
  *schema = (struct ArrowSchema){
      .format = format,
      .name = memcpy(format + kFormatSize, column->name.data, column->name.size),
      .flags = is_nullable(column) ? ARROW_FLAG_NULLABLE : 0,
      .children = children,
      .release = release_schema,
      .private_data = nodes};
  if (column->kind == PBW_COLUMN_JSON) schema->metadata = kJsonMark;
  if (column->kind == PBW_COLUMN_STRUCT && column->parent &&
      (column->is_open || column->has_all_keys))
    schema->metadata = kKeysMark;
  if (pbw_column_has_dictionary(column)) {
    schema->dictionary = &nodes[count];
    nodes[count] = (struct ArrowSchema){.format = "u", .name = "", .release = release_schema};
  }
  for (size_t i = 0; i < count; i++) {
    children[schema->n_children++] = &nodes[i];
    if (pbw_column_to_arrow(column->children.items[i], &nodes[i])) continue;
    release_schema(schema);
    return false;
  }
  return true;
}

// ---- From Arrow ----

bool pbw_column_is(const pbw_column* column, const struct ArrowSchema* schema) {
  char format[kFormatSize];
  write_format(column, format);
  const struct ArrowSchema* names = schema->dictionary;
  if (column->is_open || has_mark(schema, kJsonMark) || strcmp(format, schema->format) != 0 ||
      (size_t)schema->n_children != column->children.count ||
      (pbw_column_has_dictionary(column) ? !names || strcmp(names->format, "u") != 0
                                         : names != NULL)) {
    return false;
  }
  bool has_names = column->kind == PBW_COLUMN_STRUCT && column->parent->kind != PBW_COLUMN_MAP;
  for (size_t i = 0; i < column->children.count; i++) {
    const pbw_column* child = column->children.items[i];
    const char* name = schema->children[i]->name;
    if (has_names && (!name || strcmp(name, child->name.data) != 0)) return false;
    if (!pbw_column_is(child, schema->children[i])) return false;
  }
  return true;
}

static bool find_kind(pbw_column* column, const struct ArrowSchema* schema) {
  if (schema->dictionary && strcmp(schema->dictionary->format, "u") != 0) return false;
  for (int kind = 0; kind <= PBW_COLUMN_STRUCT; kind++) {
    if ((kind == PBW_COLUMN_ENUM) != (schema->dictionary != NULL)) continue;
    for (int unit = 0; unit <= PBW_TIME_SECONDS; unit++) {
      column->kind = (uint8_t)kind;
      column->time_unit = (uint8_t)unit;
      char format[kFormatSize];
      write_format(column, format);
      if (strcmp(format, schema->format) == 0) return true;
    }
  }
  column->kind = PBW_COLUMN_NULL;
  return false;
}

pbw_status pbw_column_of_arrow(pbw_columns* self, pbw_column* column,
                               const struct ArrowSchema* schema) {
  uint64_t depth = 0;
  const pbw_column* top = column;
  for (; top->parent->parent; top = top->parent) depth++;
  if (depth > 2 * self->settings->max_depth)
    return pbw_fail(self->error, PBW_ERROR_LIMIT, "\"%s\" is nested too deeply", top->name.data);
  column->is_as_given = true;
  column->has_all_keys = has_mark(schema, kKeysMark);
  if (!find_kind(column, schema)) {
    return pbw_fail(self->error, PBW_ERROR_ARGUMENT,
                    "\"%s\" cannot have Arrow's type \"%s\"; read it in another, and cast it",
                    top->name.data, schema->format);
  }
  if (column->kind == PBW_COLUMN_STRING && has_mark(schema, kJsonMark))
    column->kind = PBW_COLUMN_JSON;
  bool is_map = column->kind == PBW_COLUMN_MAP, is_entry = column->parent->kind == PBW_COLUMN_MAP;
  column->is_single = column->is_spread && column->kind < PBW_COLUMN_JSON;
  column->is_never_null = is_entry;
  for (int64_t i = 0; i < schema->n_children; i++) {
    const char* name = schema->children[i]->name;
    name = is_map ? "entries" : is_entry ? (i ? "value" : "key") : name ? name : "";
    pbw_column* child;
    PBW_TRY(pbw_column_add(self, column, pbw_bytes_of(name), &child));
    PBW_TRY(pbw_column_of_arrow(self, child, schema->children[i]));
  }
  return PBW_OK;
}
