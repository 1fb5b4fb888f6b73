// Edits that are spliced into bytes, against the same edits made on a tree.
#include <stdio.h>

#include "tests/fuzz/laws.h"

typedef enum action { kSet, kClear, kAdd, kRemoveFirst, kPut, kDelete } action;

typedef struct change {
  const char* expression;
  action action;
  const char* field;
  int64_t number;  // The value, or a map's key.
} change;

static const change kChanges[] = {
    {".i32 = 300", kSet, "i32", 300},
    {".bare_int = 0", kSet, "bare_int", 0},
    {".left = -1", kSet, "left", -1},
    {".right = 2", kSet, "right", 2},
    {".closed = 1", kSet, "closed", 1},
    {".[\"[f.extra]\"] = 7", kSet, "[f.extra]", 7},
    {"del(.name)", kClear, "name", 0},
    {"del(.left)", kClear, "left", 0},
    {"del(.middle)", kClear, "middle", 0},
    {"del(.group)", kClear, "group", 0},
    {"del(.colours)", kClear, "colours", 0},
    {".ints += [-2]", kAdd, "ints", -2},
    {".colours += [2]", kAdd, "colours", 2},
    {".reals += [3]", kAdd, "reals", 3},
    {"del(.list[0])", kRemoveFirst, "list", 0},
    {"del(.ints[0])", kRemoveFirst, "ints", 0},
    {"del(.colours[0])", kRemoveFirst, "colours", 0},
    {".by_number[\"2\"] = \"v\"", kPut, "by_number", 2},
    {"del(.by_number[\"-1\"])", kDelete, "by_number", -1},
};

// Where a change is made: a submessage, or the root.
static const char* const kPlaces[] = {NULL, "child", "middle", "group"};

static pbw_status apply(const change* self, pbw_message* message, pbw_error** error) {
  const pbw_value* number = PBW_INT(self->number);
  size_t count;
  switch (self->action) {
    case kSet:
      return pbw_message_set(message, self->field, number, error);
    case kClear:
      return pbw_message_clear_field(message, self->field, error);
    case kAdd:
      return pbw_message_add(message, self->field, number, error);
    case kRemoveFirst:
      if (pbw_message_count(message, self->field, &count, NULL) == PBW_OK && !count) return PBW_OK;
      return pbw_message_remove(message, self->field, 0, error);
    case kPut:
      return pbw_message_put(message, self->field, number, PBW_STRING("v"), error);
    default:
      return pbw_message_delete(message, self->field, number, NULL, error);
  }
}

static outcome edit_tree(pbw_message* tree, const char* place, const change* what) {
  outcome out = {0};
  pbw_message* part = place ? NULL : pbw_message_retain(tree);
  if ((part || succeeded(&out, pbw_message_mutable(tree, place, &part, &out.error))) &&
      succeeded(&out, apply(what, part, &out.error))) {
    out = write_message(tree, PBW_FORMAT_BINARY, 0, NULL);
  }
  pbw_message_release(part);
  return out;
}

static const pbw_query* query_for(size_t place, size_t index) {
  static pbw_query* queries[COUNT(kPlaces)][COUNT(kChanges)];
  if (!queries[place][index]) {
    char text[128];
    int size = snprintf(text, sizeof text, ".%s |= (%s)", place ? kPlaces[place] : "",
                        kChanges[index].expression);
    pbw_query_options options = {
        .struct_size = sizeof options, .limits = &kLimits, .is_edit = true};
    outcome call = {0};
    expect_success(&call,
                   pbw_query_compile(kinds_type(), text, (size_t)size, &options,
                                     &queries[place][index], &call.error),
                   "each change compiles");
  }
  return queries[place][index];
}

outcome edit_message(const pbw_message* message, const pbw_query* query) {
  outcome out = {0};
  pbw_message* edited;
  if (succeeded(&out, pbw_message_edit(message, query, &edited, NULL, &out.error)) && edited) {
    out = write_message(edited, PBW_FORMAT_BINARY, 0, NULL);
    if (out.error && !gave_up(&out)) broken("an edit gives a valid message", &out, NULL);
    pbw_message_release(edited);
  }
  return out;
}

void check_splice(pbw_bytes bytes, uint32_t choices) {
  outcome parsed = {0};
  pbw_message* lazy = parse_binary(kinds_type(), bytes, PBW_PARSE_LAZY, &parsed);
  pbw_message* tree = parse_binary(kinds_type(), bytes, PBW_PARSE_TREE, &parsed);
  if (tree) {
    size_t index = choices % COUNT(kChanges);
    size_t place = choices / COUNT(kChanges) % COUNT(kPlaces);
    bool has = false;
    if (place) pbw_message_has(lazy, kPlaces[place], &has, NULL);
    if (!has) place = 0;
    outcome spliced = edit_message(lazy, query_for(place, index));
    outcome built = edit_tree(tree, kPlaces[place], &kChanges[index]);
    expect_same(&spliced, &built, kChanges[index].expression);
    discard(&spliced);
    discard(&built);
  }
  pbw_message_release(lazy);
  pbw_message_release(tree);
  discard(&parsed);
}
