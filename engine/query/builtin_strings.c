// Strings, conversions and the @formats.
#include "engine/base/utf8.h"
#include "engine/lex/chars.h"
#include "engine/query/builtin.h"
#include "engine/query/json.h"
#include "engine/query/print.h"

enum { kReplacementCharacter = 0xFFFD };
enum { kStart = 1, kEnd = 2 };

static pbw_status give_input(pbw_call* call) {
  return pbw_call_give(call, pbw_item_take(call->input));
}

// The character at `*at`, which is moved past it. A stray byte reads as U+FFFD.
static uint32_t next_character(pbw_bytes text, size_t* at) {
  uint32_t code_point;
  size_t size = pbw_utf8_decode(text.data + *at, text.size - *at, &code_point);
  *at += size ? size : 1;
  return size ? code_point : kReplacementCharacter;
}

static void write_character(pbw_out* out, uint32_t code_point) {
  out->at = pbw_utf8_encode(pbw_out_reserve(out, 4), code_point);
}

// ---- Conversions ----

static pbw_status to_string(pbw_call* call) {
  PBW_TRY(pbw_item_to_string(call->machine, call->input));
  return give_input(call);
}

static pbw_status to_json(pbw_call* call) {
  PBW_TRY(pbw_item_to_json(call->machine, call->input));
  return give_input(call);
}

static pbw_status from_json(pbw_call* call) {
  pbw_machine* machine = call->machine;
  pbw_text text = {.data = call->input->view.size ? call->input->view.data : "",
                   .size = call->input->view.size};
  pbw_error** callers = machine->error;
  pbw_error* error = NULL;
  machine->error = &error;
  pbw_status status = pbw_item_parse_json(machine, &text, &call->result);
  machine->error = callers;
  return status == PBW_OK ? PBW_OK : pbw_raise_error(machine, status, error);
}

static pbw_status to_number(pbw_call* call) {
  const pbw_item* input = call->input;
  if (input->view.kind == PBW_KIND_ENUM) {
    return pbw_call_give(call, pbw_item_int(input->view.integer));
  }
  if (pbw_item_is_numeric(input)) return give_input(call);
  if (input->view.kind == PBW_KIND_STRING &&
      (pbw_number_parse(pbw_item_bytes(input), &call->result) ||
       pbw_number_parse_word(pbw_item_bytes(input), &call->result))) {
    return PBW_OK;
  }
  return pbw_raise(call->machine, PBW_ERROR_TYPE, "%s cannot be read as a number",
                   pbw_describe_item(call->machine, input));
}

static pbw_status to_boolean(pbw_call* call) {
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
  PBW_TRY(pbw_container_new(call->machine, PBW_ITEM_ARRAY, text.size, &call->result));
  for (size_t at = 0; at < text.size;) {
    PBW_TRY(
        pbw_container_push(call->machine, &call->result, pbw_item_int(next_character(text, &at))));
  }
  return PBW_OK;
}

static pbw_status implode(pbw_call* call) {
  const pbw_cell* numbers = call->input->cell;
  for (size_t i = 0; i < numbers->count; i++) {
    PBW_TRY(pbw_call_prepare(call, 'n', &numbers->items[i]));
  }
  pbw_out out;
  pbw_out_init_memory(&out, &call->machine->budget);
  for (size_t i = 0; i < numbers->count; i++) {
    pbw_wide number = pbw_item_truncate(&numbers->items[i]);
    bool is_valid = number >= 0 && number <= 0x10FFFF && (number < 0xD800 || number > 0xDFFF);
    write_character(&out, is_valid ? (uint32_t)number : kReplacementCharacter);
  }
  return pbw_string_from_out(call->machine, PBW_OK, &out, &call->result);
}

// Stray bytes become U+FFFD.
static pbw_status give_as_text(pbw_call* call, pbw_item* bytes) {
  pbw_bytes text = pbw_item_bytes(bytes);
  if (pbw_utf8_is_valid(text.data, text.size)) {
    bytes->view.kind = PBW_KIND_STRING;
    bytes->view.flags = 0;
    return pbw_call_give(call, pbw_item_take(bytes));
  }
  pbw_out out;
  pbw_out_init_memory(&out, &call->machine->budget);
  for (size_t at = 0; at < text.size;) write_character(&out, next_character(text, &at));
  return pbw_string_from_out(call->machine, PBW_OK, &out, &call->result);
}

static pbw_status read_text(pbw_call* call) {
  pbw_view* view = &call->input->view;
  if (view->kind == PBW_KIND_NULL) return PBW_OK;
  bool has_bytes = view->kind == PBW_KIND_STRING || view->kind == PBW_KIND_BYTES ||
                   (view->kind == PBW_KIND_MESSAGE && (view->flags & PBW_VIEW_HINTED));
  return has_bytes ? give_as_text(call, call->input) : pbw_call_refuse(call, "bytes", call->input);
}

// ---- Parts of strings ----

static pbw_status byte_length(pbw_call* call) {
  return pbw_call_give(call, pbw_item_int((int64_t)call->input->view.size));
}

static pbw_status change_case(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input);
  char* data = NULL;
  PBW_TRY(pbw_string_new(call->machine, text.size, &data, &call->result));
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
  return pbw_call_give(call, pbw_item_bool(has_affix(call)));
}

static pbw_status trim_affix(pbw_call* call) {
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
    if (is_white(next_character(text, &at))) continue;
    first = PBW_MIN(first, start);
    last = at;
  }
  size_t from = call->builtin->variant & kStart ? first : 0;
  size_t to = call->builtin->variant & kEnd ? last : text.size;
  return pbw_call_give(call, pbw_item_part(call->input, from, PBW_MAX(from, to)));
}

pbw_status pbw_builtin_split(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input), separator = pbw_item_bytes(call->arguments);
  PBW_TRY(pbw_container_new(call->machine, PBW_ITEM_ARRAY, 4, &call->result));
  for (size_t from = 0, to = 0; to < text.size; from = to + separator.size) {
    if (separator.size) {
      const char* found =
          memmem(text.data + from, text.size - from, separator.data, separator.size);
      to = found ? (size_t)(found - text.data) : text.size;
    } else {
      to = pbw_text_skip(text, from, 1);
    }
    PBW_TRY(pbw_container_push(call->machine, &call->result, pbw_item_part(call->input, from, to)));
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

static pbw_status write_cell(pbw_call* call, pbw_out* out, const pbw_item* item) {
  const style* how = &kStyles[call->builtin->variant];
  pbw_class class_ = pbw_item_class(item);
  if (class_ >= PBW_CLASS_ARRAY) return pbw_call_refuse(call, "scalars", item);
  if (class_ == PBW_CLASS_NULL) {
    pbw_out_string(out, how->null);
    return PBW_OK;
  }
  PBW_HELD text = pbw_item_copy(item);
  PBW_TRY(pbw_item_to_string(call->machine, &text));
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
  if (variant == kHtml) PBW_TRY(pbw_item_to_string(call->machine, call->input));
  PBW_TRY(pbw_item_expand(call->machine, call->input));
  bool is_array = call->input->view.kind == PBW_ITEM_ARRAY;
  const pbw_item* items = is_array ? call->input->cell->items : call->input;
  size_t count = is_array ? call->input->cell->count : 1;
  pbw_out out;
  pbw_out_init_memory(&out, &call->machine->budget);
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < count && !out.failure; i++) {
    if (i) pbw_out_write(&out, separator.data, separator.size);
    status = write_cell(call, &out, &items[i]);
  }
  return pbw_string_from_out(call->machine, status, &out, &call->result);
}

static pbw_status escape_uri(pbw_call* call) {
  PBW_TRY(pbw_item_to_string(call->machine, call->input));
  pbw_out out;
  pbw_out_init_memory(&out, &call->machine->budget);
  for (size_t i = 0; i < call->input->view.size; i++) {
    char c = call->input->view.data[i];
    if (pbw_is_word(c) || c == '-' || c == '.' || c == '~') {
      pbw_out_char(&out, c);
    } else {
      pbw_out_format(&out, "%%%02X", (uint8_t)c);
    }
  }
  return pbw_string_from_out(call->machine, PBW_OK, &out, &call->result);
}

static pbw_status encode_base64(pbw_call* call) {
  if (call->input->view.kind != PBW_KIND_BYTES) {
    PBW_TRY(pbw_item_to_string(call->machine, call->input));
    call->input->view.kind = PBW_KIND_BYTES;
  }
  return to_string(call);
}

static pbw_status decode_base64(pbw_call* call) {
  if (call->input->view.kind == PBW_KIND_BYTES) return give_as_text(call, call->input);
  PBW_TRY(pbw_item_to_string(call->machine, call->input));
  // jq takes any amount of padding.
  pbw_view* text = &call->input->view;
  while (text->size && text->data[text->size - 1] == '=') text->size--;
  PBW_HELD bytes = {0};
  PBW_TRY(pbw_string_from_base64(call->machine, call->input, &bytes));
  return give_as_text(call, &bytes);
}

const pbw_builtin pbw_string_builtins[] = {
    {"tostring", ".", .run = to_string},
    {"@text", ".", .run = to_string},
    {"tojson", ".", .run = to_json},
    {"@json", ".", .run = to_json},
    {"fromjson", "s", .run = from_json},
    {"tonumber", ".", .run = to_number},
    {"toboolean", ".", .run = to_boolean},
    {"explode", "s", .run = explode},
    {"implode", "a", .run = implode},
    {"text", ".", .run = read_text},
    {"utf8bytelength", "b", .run = byte_length},
    {"ascii_downcase", "s", change_case, .variant = false},
    {"ascii_upcase", "s", change_case, .variant = true},
    {"startswith", "ss", test_affix, .variant = kStart},
    {"endswith", "ss", test_affix, .variant = kEnd},
    {"ltrimstr", "ss", trim_affix, .variant = kStart},
    {"rtrimstr", "ss", trim_affix, .variant = kEnd},
    {"trim", "s", trim, .variant = kStart | kEnd},
    {"ltrim", "s", trim, .variant = kStart},
    {"rtrim", "s", trim, .variant = kEnd},
    {"split", "ss", .run = pbw_builtin_split},
    {"join", "v.", join, .variant = kJoin},
    {"@csv", "a", join, .variant = kCsv},
    {"@tsv", "a", join, .variant = kTsv},
    {"@sh", ".", join, .variant = kShell},
    {"@html", ".", join, .variant = kHtml},
    {"@uri", ".", .run = escape_uri},
    {"@base64", ".", .run = encode_base64},
    {"@base64d", ".", .run = decode_base64},
    {0},
};
