// Strings, conversions and the @formats that join or escape.
#include <math.h>
#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/lex/chars.h"
#include "engine/query/builtins/builtin.h"
#include "engine/value/json.h"
#include "engine/value/print.h"
#include "engine/value/well_known.h"

enum { kStart = 1, kEnd = 2 };

static pbw_status give_input(pbw_call* call) {
  return pbw_call_give(call, pbw_item_take(call->input));
}

// ---- Conversions ----

static pbw_status to_string(pbw_call* call) {
  PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  return give_input(call);
}

static pbw_status to_json(pbw_call* call) {
  PBW_TRY(pbw_item_to_json(call->runtime, call->input));
  return give_input(call);
}

static pbw_status from_json(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  pbw_text text = {.data = call->input->view.size ? call->input->view.data : "",
                   .size = call->input->view.size};
  pbw_error** callers = runtime->error;
  pbw_error* error = NULL;
  runtime->error = &error;
  pbw_status status = pbw_item_parse_json(runtime, &text, &call->result);
  runtime->error = callers;
  return status == PBW_OK ? PBW_OK : pbw_raise_error(runtime, status, error);
}

static pbw_status to_number(pbw_call* call) {
  pbw_item* input = call->input;
  PBW_TRY(pbw_item_to_operand(call->runtime, input));
  if (pbw_item_is_time(input)) PBW_TRY(pbw_time_to_number(call->runtime, input));
  if (input->view.kind == PBW_KIND_ENUM) {
    return pbw_call_give(call, pbw_item_int(input->view.integer));
  }
  if (pbw_item_is_numeric(input)) return give_input(call);
  if (input->view.kind == PBW_KIND_STRING &&
      (pbw_number_parse(pbw_item_bytes(input), &call->result) ||
       pbw_number_parse_word(pbw_item_bytes(input), &call->result))) {
    return PBW_OK;
  }
  return pbw_raise(call->runtime, PBW_ERROR_TYPE, "%s cannot be read as a number",
                   pbw_describe_item(call->runtime, input));
}

static pbw_status to_boolean(pbw_call* call) {
  PBW_TRY(pbw_item_to_operand(call->runtime, call->input));
  if (call->input->view.kind == PBW_KIND_BOOL) return give_input(call);
  if (call->input->view.kind == PBW_KIND_STRING) {
    bool is_true = pbw_bytes_equal(pbw_item_bytes(call->input), pbw_bytes_of("true"));
    if (is_true || pbw_bytes_equal(pbw_item_bytes(call->input), pbw_bytes_of("false"))) {
      return pbw_call_give(call, pbw_item_bool(is_true));
    }
  }
  return pbw_call_refuse(call, "\"true\" or \"false\"", call->input);
}

static pbw_status explode(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, text.size, &call->result));
  for (size_t at = 0; at < text.size;) {
    bool is_byte = call->input->view.kind == PBW_KIND_BYTES;
    uint32_t code = is_byte ? (uint8_t)text.data[at++] : pbw_text_next(text, &at);
    PBW_TRY(pbw_container_push(call->runtime, &call->result, pbw_item_int(code)));
  }
  return PBW_OK;
}

static pbw_status implode(pbw_call* call) {
  PBW_TRY(pbw_container_own(call->runtime, call->input));
  const pbw_cell* numbers = call->input->cell;
  for (size_t i = 0; i < numbers->count; i++) {
    PBW_TRY(pbw_call_prepare(call, 'n', &numbers->items[i]));
    if (isnan(pbw_item_double(&numbers->items[i]))) {
      return pbw_call_refuse(call, "code points", &numbers->items[i]);
    }
  }
  pbw_out out;
  pbw_out_init_memory(&out, &call->runtime->budget);
  for (size_t i = 0; i < numbers->count; i++) {
    pbw_wide number = pbw_item_truncate(&numbers->items[i]);
    bool is_valid = number >= 0 && number <= 0x10FFFF && (number < 0xD800 || number > 0xDFFF);
    out.at = pbw_utf8_encode(pbw_out_reserve(&out, 4),
                             is_valid ? (uint32_t)number : PBW_REPLACEMENT_CHARACTER);
  }
  return pbw_string_from_out(call->runtime, PBW_OK, &out, &call->result);
}

// `format("csv")` is `@csv`.
static pbw_status apply_format(pbw_call* call) {
  char name[16];
  snprintf(name, sizeof name, "@%.*s", PBW_QUOTE(pbw_item_bytes(call->arguments)));
  const pbw_builtin* format = pbw_builtin_find(pbw_bytes_of(name), 0);
  if (!format) return pbw_call_refuse(call, "the name of a format", call->arguments);
  call->builtin = format;
  return pbw_builtin_run(call);
}

// ---- Parts of strings ----

static pbw_status byte_length(pbw_call* call) {
  return pbw_call_give(call, pbw_item_int((int64_t)call->input->view.size));
}

static pbw_status change_case(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input);
  char* data = NULL;
  PBW_TRY(pbw_string_new(call->runtime, text.size, &data, &call->result));
  for (size_t i = 0; i < text.size; i++) {
    data[i] = call->builtin->variant ? pbw_to_upper(text.data[i]) : pbw_to_lower(text.data[i]);
  }
  return PBW_OK;
}

static bool has_affix(const pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input), affix = pbw_item_bytes(call->arguments);
  if (affix.size == 0 || affix.size > text.size) return affix.size == 0;
  size_t start = call->builtin->variant == kStart ? 0 : text.size - affix.size;
  return memcmp(text.data + start, affix.data, affix.size) == 0;
}

static pbw_status test_affix(pbw_call* call) {
  PBW_TRY(pbw_call_prepare_texts(call));
  return pbw_call_give(call, pbw_item_bool(has_affix(call)));
}

static pbw_status trim_affix(pbw_call* call) {
  PBW_TRY(pbw_call_prepare_texts(call));
  size_t size = call->input->view.size, cut = has_affix(call) ? call->arguments->view.size : 0;
  return pbw_call_give(call, call->builtin->variant == kStart
                                 ? pbw_item_part(call->input, cut, size)
                                 : pbw_item_part(call->input, 0, size - cut));
}

// Unicode's White_Space.
static bool is_white(uint32_t c) {
  return (c >= 9 && c <= 13) || c == ' ' || c == 0x85 || c == 0xA0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F ||
         c == 0x3000;
}

static pbw_status trim(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input);
  size_t first = text.size, last = 0;
  for (size_t at = 0; at < text.size;) {
    size_t start = at;
    if (is_white(pbw_text_next(text, &at))) continue;
    first = PBW_MIN(first, start);
    last = at;
  }
  size_t from = call->builtin->variant & kStart ? first : 0;
  size_t to = call->builtin->variant & kEnd ? last : text.size;
  return pbw_call_give(call, pbw_item_part(call->input, from, PBW_MAX(from, to)));
}

pbw_status pbw_builtin_split(pbw_call* call) {
  PBW_TRY(pbw_call_prepare_texts(call));
  pbw_bytes text = pbw_item_bytes(call->input), separator = pbw_item_bytes(call->arguments);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 4, &call->result));
  for (size_t from = 0, to = 0; to < text.size; from = to + separator.size) {
    if (separator.size) {
      const char* found =
          memmem(text.data + from, text.size - from, separator.data, separator.size);
      to = found ? (size_t)(found - text.data) : text.size;
    } else {
      to = call->input->view.kind == PBW_KIND_BYTES ? from + 1 : pbw_text_skip(text, from, 1);
    }
    PBW_TRY(pbw_container_push(call->runtime, &call->result, pbw_item_part(call->input, from, to)));
  }
  return PBW_OK;
}

// ---- Joining and escaping ----

typedef struct style {
  char separator;
  const char* quote;     // Around strings.
  const char* null;      // How null is written.
  const char* specials;  // The characters that are escaped, and how.
  const char* escapes[5];
} style;

enum { kJoin, kCsv, kTsv, kShell, kHtml };

static const style kStyles[] = {
    [kJoin] = {0, "", "", "", {0}},
    [kCsv] = {',', "\"", "", "\"", {"\"\""}},
    [kTsv] = {'\t', "", "", "\t\r\n\\", {"\\t", "\\r", "\\n", "\\\\"}},
    [kShell] = {' ', "'", "null", "'", {"'\\''"}},
    [kHtml] = {0, "", "", "<>&'\"", {"&lt;", "&gt;", "&amp;", "&apos;", "&quot;"}},
};

static void write_escaped(pbw_out* out, const style* how, pbw_bytes text) {
  if (!*how->specials) {
    pbw_out_write(out, text.data, text.size);
    return;
  }
  for (size_t i = 0; i < text.size; i++) {
    const char* special = strchr(how->specials, text.data[i]);
    if (!special) {
      pbw_out_char(out, text.data[i]);
    } else {
      pbw_out_string(out, *special ? how->escapes[special - how->specials] : "\\0");
    }
  }
}

pbw_status pbw_builtin_write_cell(pbw_call* call, pbw_out* out, const pbw_item* item) {
  const style* how = &kStyles[call->builtin->variant];
  PBW_HELD text = pbw_item_copy(item);
  PBW_TRY(pbw_item_to_scalar(call->runtime, &text));
  pbw_class class_ = pbw_item_class(&text);
  if (class_ >= PBW_CLASS_ARRAY) return pbw_call_refuse(call, "scalars", item);
  if (class_ == PBW_CLASS_NULL) {
    pbw_out_string(out, how->null);
    return PBW_OK;
  }
  PBW_TRY(pbw_item_to_string(call->runtime, &text));
  const char* quote = class_ == PBW_CLASS_STRING ? how->quote : "";
  pbw_out_string(out, quote);
  write_escaped(out, how, pbw_item_bytes(&text));
  pbw_out_string(out, quote);
  return PBW_OK;
}

static pbw_status join(pbw_call* call) {
  int variant = call->builtin->variant;
  pbw_bytes separator = {&kStyles[variant].separator, 1};
  if (variant == kJoin) {
    if (call->arguments->view.kind) PBW_TRY(pbw_call_prepare(call, 's', call->arguments));
    separator = call->arguments->view.kind ? pbw_item_bytes(call->arguments) : pbw_bytes_of("");
  }
  if (variant == kHtml) PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  if (!pbw_item_well_known(call->input)) PBW_TRY(pbw_item_expand(call->runtime, call->input));
  bool is_array = call->input->view.kind == PBW_ITEM_ARRAY;
  const pbw_item* items = is_array ? call->input->cell->items : call->input;
  size_t count = is_array ? call->input->cell->count : 1;
  pbw_out out;
  pbw_out_init_memory(&out, &call->runtime->budget);
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < count && !out.failure; i++) {
    if (i) pbw_out_write(&out, separator.data, separator.size);
    status = pbw_builtin_write_cell(call, &out, &items[i]);
  }
  return pbw_string_from_out(call->runtime, status, &out, &call->result);
}

bool pbw_builtin_joins(const pbw_builtin* builtin) {
  return builtin->run == join && builtin->variant <= kTsv;
}

const pbw_builtin pbw_string_builtins[] = {
    {"tostring", ".", .run = to_string},
    {"@text", ".", .run = to_string},
    {"tojson", ".", .run = to_json},
    {"@json", ".", .run = to_json},
    {"fromjson", "s", .run = from_json},
    {"tonumber", ".", .run = to_number},
    {"toboolean", ".", .run = to_boolean},
    {"explode", "b", .run = explode},
    {"implode", "a", .run = implode},
    {"format", ".s", .run = apply_format},
    {"utf8bytelength", "b", .run = byte_length},
    {"ascii_downcase", "s", change_case, .variant = false},
    {"ascii_upcase", "s", change_case, .variant = true},
    {"startswith", "..", test_affix, .variant = kStart},
    {"endswith", "..", test_affix, .variant = kEnd},
    {"ltrimstr", "..", trim_affix, .variant = kStart},
    {"rtrimstr", "..", trim_affix, .variant = kEnd},
    {"trim", "s", trim, .variant = kStart | kEnd},
    {"ltrim", "s", trim, .variant = kStart},
    {"rtrim", "s", trim, .variant = kEnd},
    {"split", "..", .run = pbw_builtin_split},
    {"join", "v.", join, .variant = kJoin},
    {"@csv", "a", join, .variant = kCsv},
    {"@tsv", "a", join, .variant = kTsv},
    {"@sh", ".", join, .variant = kShell},
    {"@html", ".", join, .variant = kHtml},

    {0},
};
