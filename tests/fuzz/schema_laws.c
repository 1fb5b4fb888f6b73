#include <string.h>

#include "tests/fuzz/laws.h"

static void expect_no_changes(const pbw_schema* a, const pbw_schema* b, const outcome* cause,
                              const char* promise) {
  outcome call = {0};
  pbw_schema_changes* changes;
  if (expect_success(&call, pbw_schema_compare(a, b, &kLimits, &changes, &call.error), promise)) {
    succeeded(&call, pbw_schema_changes_write(changes, false, SINK(call), &call.error));
    if (pbw_schema_changes_at(changes, 0)) broken(promise, &call, cause);
    pbw_schema_changes_free(changes);
  }
  discard(&call);
}

static void check_stored(const pbw_schema* schema) {
  outcome set = {0};
  pbw_load_options options = load_options(NULL, 0);
  pbw_schema* again;
  if (expect_success(&set, pbw_schema_serialize(schema, SINK(set), &set.error),
                     "a schema can be stored") &&
      expect_success(
          &set, pbw_schema_load_set(set.text.data, set.text.size, &options, &again, &set.error),
          "a stored schema loads")) {
    expect_no_changes(schema, again, NULL, "a stored schema is the same");
    pbw_schema_release(again);
  }
  discard(&set);
}

static bool is_builtin(const char* name, const char* prefix) {
  return strncmp(name, prefix, strlen(prefix)) == 0;
}

static void check_described(const pbw_schema* schema) {
  outcome call = {0};
  pbw_outline* outline;
  if (expect_success(&call, pbw_outline_new(schema, &outline, &call.error), "it has an outline")) {
    for (const pbw_symbol* file = pbw_outline_first_file(outline); file; file = file->next) {
      if (file->next && is_builtin(file->name, "google/")) continue;
      outcome text = {0};
      expect_success(&text, pbw_symbol_write(file, SINK(text), &text.error), "it is described");
      discard(&text);
    }
    pbw_outline_release(outline);
  }
  discard(&call);
}

// Protobuf lets one JSON key mean two fields, and then no reader can tell which.
static bool has_ambiguous_key(const pbw_type* type) {
  const pbw_field *a, *b;
  for (size_t i = 0; (a = pbw_type_field(type, i)) != NULL; i++) {
    const char* key = pbw_field_json_name(a);
    if (*key == '[' || *key == '@') return true;
    for (size_t j = 0; (b = pbw_type_field(type, j)) != NULL; j++) {
      if (a != b && (!strcmp(key, pbw_field_json_name(b)) || !strcmp(key, pbw_field_name(b)))) {
        return true;
      }
    }
  }
  return false;
}

void check_schema(const pbw_schema* schema, pbw_bytes data) {
  check_stored(schema);
  check_described(schema);
  size_t count = pbw_schema_type_count(schema);
  for (size_t i = 0; i < count; i++) {
    if (has_ambiguous_key(pbw_schema_type(schema, i))) return;
  }
  for (size_t i = count > 3 ? count - 3 : 0; i < count; i++) {
    const pbw_type* type = pbw_schema_type(schema, i);
    if (!pbw_type_is_map_entry(type)) check_bytes(type, data, choices_of(data) | 12);
  }
}
