// What is said of a value that does not fit its column.
#include "engine/table/values.h"
#include "engine/table/wishes.h"
#include "engine/value/number.h"

static const char* scalar_type_for(const pbw_item* value) {
  switch (value->view.kind) {
    case PBW_KIND_BOOL:
      return "bool";
    case PBW_KIND_INT:
      return "int64";
    case PBW_KIND_UINT:
      return "uint64";
    case PBW_KIND_FLOAT:
      return "float";
    case PBW_KIND_DOUBLE:
      return "double";
    case PBW_KIND_STRING:
    case PBW_KIND_ENUM:
      return "string";
    case PBW_KIND_BYTES:
      return "binary";
    default:
      return NULL;
  }
}

// A type that holds this value and the column's earlier ones, or NULL.
static const char* wider_type(const pbw_column* column, const pbw_item* value) {
  uint8_t kind = value->view.kind;
  if (column->kind == PBW_COLUMN_NULL) return scalar_type_for(value);
  if (column->kind == PBW_COLUMN_STRING && (kind == PBW_KIND_STRING || kind == PBW_KIND_BYTES))
    return "binary";
  bool is_number = column->kind >= PBW_COLUMN_INT32 && column->kind <= PBW_COLUMN_FLOAT;
  return is_number && (kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE) ? "double" : NULL;
}

static pbw_status advise(const pbw_columns* columns, pbw_runtime* runtime, pbw_status status,
                         pbw_bytes name, size_t lists, const char* scalar) {
  pbw_out type;
  pbw_out_init_memory(&type, NULL);
  for (size_t i = 0; scalar && i < lists; i++) pbw_out_string(&type, "list<");
  pbw_out_string(&type, scalar ? scalar : "json");
  if (scalar) pbw_out_fill(&type, '>', lists);
  if (!type.failure)
    status = pbw_advise_type(columns, runtime->error, status, name, pbw_out_bytes(&type));
  pbw_out_free(&type);
  return status;
}

pbw_status pbw_fail_misfit(const pbw_columns* columns, pbw_runtime* runtime,
                           const pbw_column* column, const pbw_item* value) {
  if (!runtime->error) return PBW_ERROR_TYPE;
  if (!column->parent) {
    return pbw_fail(runtime->error, PBW_ERROR_TYPE, "%s is not a row like the first",
                    pbw_describe_item(runtime, value));
  }
  bool is_many = column->is_single && pbw_item_is_list(value);
  bool is_not_text = column->kind == PBW_COLUMN_STRING &&
                     (value->view.kind == PBW_KIND_STRING || value->view.kind == PBW_KIND_BYTES);
  pbw_out words;
  pbw_out_init_memory(&words, NULL);
  pbw_out_char(&words, '"');
  pbw_out_column_name(&words, column);
  pbw_out_string(&words, is_many ? "\"" : "\", of type ");
  if (!is_many) pbw_out_column_type(&words, column);
  pbw_status status = pbw_fail(runtime->error, PBW_ERROR_TYPE, "the column %.*s%s cannot hold %s",
                               PBW_QUOTE(pbw_out_bytes(&words)), is_many ? "" : ",",
                               is_many       ? "more than one value"
                               : is_not_text ? "bytes that are not UTF-8"
                                             : pbw_describe_item(runtime, value));
  pbw_out_free(&words);

  const char* scalar = !is_many                          ? wider_type(column, value)
                       : column->kind == PBW_COLUMN_CELL ? "string"
                       : column->kind                    ? pbw_column_kinds[column->kind].name
                                                         : NULL;
  size_t lists = is_many;
  for (; column->parent->parent; column = column->parent) {
    if (column->parent->kind != PBW_COLUMN_LIST) scalar = NULL;
    lists++;
  }
  return advise(columns, runtime, status, column->name, lists, scalar);
}

pbw_status pbw_fail_new_key(const pbw_columns* columns, pbw_runtime* runtime,
                            const pbw_column* parent, pbw_bytes key, const pbw_item* value) {
  if (!runtime->error) return PBW_ERROR_TYPE;
  const pbw_column* top = parent;
  while (top->parent && top->parent->parent) top = top->parent;
  pbw_status status =
      pbw_fail(runtime->error, PBW_ERROR_TYPE,
               "\"%.*s\" is new%s%s%s, and the columns were settled before it came", PBW_QUOTE(key),
               top->parent ? " in \"" : "", top->name.data, top->parent ? "\"" : "");
  if (top->parent) return advise(columns, runtime, status, top->name, 0, NULL);
  if (!pbw_item_is_list(value))
    return advise(columns, runtime, status, key, 0, scalar_type_for(value));
  pbw_list_walk elements = pbw_list_walk_of(value);
  pbw_item first = {0};
  bool has_first = pbw_list_walk_next(runtime, &elements, &first) == PBW_OK;
  return advise(columns, runtime, status, key, 1, has_first ? scalar_type_for(&first) : NULL);
}

pbw_status pbw_fail_taken_key(pbw_runtime* runtime, pbw_bytes key) {
  return pbw_fail(runtime->error, PBW_ERROR_TYPE,
                  "the key \"%.*s\" would be a column with the name of a field", PBW_QUOTE(key));
}
