#include "engine/value/json.h"

#include "engine/format/json/lexer.h"
#include "engine/lex/chars.h"
#include "engine/value/number.h"

static pbw_status parse_value(pbw_runtime* runtime, pbw_json_lexer* lexer, uint64_t depth,
                              pbw_item* value);

static pbw_status parse_container(pbw_runtime* runtime, pbw_json_lexer* lexer, uint64_t depth,
                                  pbw_item* container) {
  uint64_t max_depth = runtime->settings->limits.max_depth;
  if (depth >= max_depth) {
    return pbw_fail_depth(runtime->error, lexer->text, (size_t)(lexer->at - lexer->text->data),
                          "JSON is", max_depth);
  }
  bool is_array = *lexer->at++ == '[';
  PBW_TRY(pbw_container_new(runtime, is_array ? PBW_ITEM_ARRAY : PBW_ITEM_OBJECT, 2, container));
  for (bool is_first = true;; is_first = false) {
    pbw_status status = pbw_json_next(lexer, is_array ? ']' : '}', is_first);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    PBW_HELD key = {0};
    PBW_HELD value = {0};
    if (!is_array) {
      pbw_bytes name;
      PBW_TRY(pbw_json_read_key(lexer, &name));
      PBW_TRY(pbw_string_copy(runtime, name, &key));
    }
    PBW_TRY(parse_value(runtime, lexer, depth + 1, &value));
    PBW_TRY(is_array
                ? pbw_container_push(runtime, container, pbw_item_take(&value))
                : pbw_object_put(runtime, container, pbw_item_take(&key), pbw_item_take(&value)));
  }
}

// jq reads these numbers too, which JSON lacks.
static bool take_number_word(pbw_json_lexer* lexer, pbw_item* value) {
  const char* end = lexer->at;
  while (end < lexer->end && (pbw_is_word(*end) || *end == '-' || *end == '+')) end++;
  if (!pbw_number_parse_word((pbw_bytes){lexer->at, (size_t)(end - lexer->at)}, value))
    return false;
  lexer->at = end;
  return true;
}

static pbw_status parse_value(pbw_runtime* runtime, pbw_json_lexer* lexer, uint64_t depth,
                              pbw_item* value) {
  int first = pbw_json_peek(lexer);
  pbw_bytes text;
  if (first == '[' || first == '{') return parse_container(runtime, lexer, depth, value);
  if (first == '"') {
    PBW_TRY(pbw_json_read_string(lexer, &text));
    return pbw_string_copy(runtime, text, value);
  }
  if (take_number_word(lexer, value)) return PBW_OK;
  if (first == '-' || (first >= '0' && first <= '9')) {
    PBW_TRY(pbw_json_read_number(lexer, &text));
    pbw_number_parse(text, value);
  } else if (pbw_json_take_word(lexer, "true") || pbw_json_take_word(lexer, "false")) {
    *value = pbw_item_bool(first == 't');
  } else if (!pbw_json_take_word(lexer, "null")) {
    return pbw_json_fail_expected(lexer, "a JSON value");
  }
  return PBW_OK;
}

pbw_status pbw_item_parse_json(pbw_runtime* runtime, const pbw_text* text, pbw_item* value) {
  pbw_arena* scratch = pbw_runtime_scratch(runtime);
  pbw_mark mark = pbw_arena_mark(scratch);
  pbw_json_lexer lexer;
  pbw_status status = pbw_json_lexer_init(&lexer, text, scratch, runtime->error);
  if (status == PBW_OK) status = parse_value(runtime, &lexer, 0, value);
  if (status == PBW_OK && pbw_json_peek(&lexer) != PBW_JSON_END) {
    status = pbw_json_fail_expected(&lexer, "the end of the JSON text");
  }
  pbw_arena_release(scratch, mark);
  return status;
}
