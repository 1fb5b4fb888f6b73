// Checks a field's default, and respells it as descriptors have it.
#include <math.h>

#include "engine/base/number.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/stages.h"
#include "engine/compiler/symbols.h"
#include "engine/lex/literal.h"

static bool take_sign(pbw_bytes* text) {
  if (!text->size || text->data[0] != '-') return false;
  *text = (pbw_bytes){text->data + 1, text->size - 1};
  return true;
}

static bool is_number(pbw_bytes text, bool may_be_float) {
  if (!text.size || !(pbw_is_digit(text.data[0]) || (text.size > 1 && text.data[0] == '.'))) {
    return false;
  }
  pbw_literal literal = pbw_scan_number(text.data, text.data + text.size, false);
  return !literal.fault && literal.end == text.data + text.size &&
         (may_be_float || !literal.is_float);
}

// Each returns the end of the new spelling, or NULL.
static char* respell_integer(char* to, pbw_bytes text, uint8_t type) {
  bool is_negative = take_sign(&text);
  uint64_t magnitude;
  if (!is_number(text, false) || !pbw_integer_value(text.data, text.data + text.size, &magnitude) ||
      !pbw_ir_type_holds(type, is_negative, magnitude)) {
    return NULL;
  }
  if (is_negative && magnitude) *to++ = '-';
  return pbw_format_uint(to, magnitude);
}

static char* respell_float(char* to, pbw_bytes text, uint8_t type) {
  bool is_negative = take_sign(&text);
  const char* end = text.data + text.size;
  double value = pbw_ir_is(text, "inf") ? INFINITY : NAN;
  if (!pbw_ir_is(text, "inf") && !pbw_ir_is(text, "nan") &&
      (!is_number(text, true) || pbw_parse_double(text.data, end, &value) != end)) {
    return NULL;
  }
  if (is_negative && !isnan(value)) value = -value;
  return type == PBW_IR_TYPE_FLOAT ? pbw_format_float_as_protoc(to, pbw_narrow_to_float(value))
                                   : pbw_format_double_as_protoc(to, value);
}

static pbw_bytes escape(pbw_compiler* c, pbw_bytes bytes) {
  static const char kSpecial[] = "\n\r\t\"'\\";
  char* start = pbw_ir_alloc(c, bytes.size * 4);
  char* at = start;
  for (size_t i = 0; i < bytes.size; i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    const char* special = byte ? strchr(kSpecial, byte) : NULL;
    if (special || byte < ' ' || byte > '~') *at++ = '\\';
    if (special) {
      *at++ = "nrt\"'\\"[special - kSpecial];
    } else if (byte < ' ' || byte > '~') {
      for (int shift = 6; shift >= 0; shift -= 3) *at++ = (char)('0' + (byte >> shift & 7));
    } else {
      *at++ = (char)byte;
    }
  }
  return (pbw_bytes){start, (size_t)(at - start)};
}

// Source takes escapes that name no byte or character; a descriptor does not. In one, protoc also
// reads a third hexadecimal digit as part of the escape. `at` follows the backslash.
static bool is_out_of_range(const char* at, const char* end) {
  bool is_octal = pbw_is_octal(*at);
  ptrdiff_t most = *at == 'U' ? 8 : *at == 'u' ? 4 : 3;
  const char* digits = at + !is_octal;
  ptrdiff_t count = 0;
  uint32_t value = 0;
  while (count < most && count < end - digits &&
         (is_octal ? pbw_is_octal(digits[count]) : pbw_is_hex(digits[count]))) {
    value = value * (is_octal ? 8 : 16) + pbw_hex_value(digits[count++]);
  }
  if (is_octal) return value > UINT8_MAX;
  if (pbw_to_lower(*at) == 'x') return count > 2;
  return pbw_to_lower(*at) == 'u' && (value > 0x10FFFF || (value >= 0xD800 && value < 0xE000));
}

// A descriptor has bytes escaped already, though not always as protoc would.
static bool unescape(pbw_compiler* c, pbw_bytes* text) {
  pbw_ir_buffer quoted = {0};
  pbw_ir_put(c, &quoted, pbw_bytes_of("\""));
  for (size_t i = 0; i < text->size; i++) {
    bool is_escape = text->data[i] == '\\';
    pbw_bytes piece = {text->data + i, is_escape && i + 1 < text->size ? 2 : 1};
    if (piece.size == 2 && is_out_of_range(piece.data + 1, text->data + text->size)) return false;
    i += piece.size - 1;
    bool ends_literal = piece.data[0] == '"' || piece.data[0] == '\n' || piece.data[0] == '\0';
    pbw_ir_put(c, &quoted, ends_literal ? escape(c, piece) : piece);
  }
  pbw_ir_put(c, &quoted, pbw_bytes_of("\""));
  const char* end = quoted.items + quoted.count;
  if (pbw_scan_string(quoted.items, end).fault) return false;
  char* bytes = pbw_ir_alloc(c, quoted.count);
  *text = (pbw_bytes){bytes, (size_t)(pbw_string_value(bytes, quoted.items + 1, end - 1) - bytes)};
  return true;
}

static bool respell(pbw_compiler* c, pbw_ir_field* field) {
  pbw_bytes text = field->default_value;
  if (field->type == PBW_IR_TYPE_STRING) return true;
  if (field->type == PBW_IR_TYPE_BOOL) return pbw_ir_is(text, "true") || pbw_ir_is(text, "false");
  if (field->type == PBW_IR_TYPE_BYTES) {
    if (field->node.file->descriptor.data && !unescape(c, &text)) return false;
    field->default_value = escape(c, text);
    return true;
  }
  char* start = pbw_ir_alloc(c, PBW_NUMBER_MAX + 1);
  char* end = pbw_ir_is_integer(field->type) ? respell_integer(start, text, field->type)
                                             : respell_float(start, text, field->type);
  if (end) field->default_value = (pbw_bytes){start, (size_t)(end - start)};
  return end != NULL;
}

void pbw_link_default(pbw_compiler* c, pbw_ir_field* field) {
  const pbw_ir_node* node = &field->node;
  pbw_bytes text = field->default_value;
  if (pbw_ir_is_repeated(field) || field->message) {
    pbw_ir_fail_at(c, node, field->default_at, "a %s field cannot have a default",
                   pbw_ir_is_repeated(field) ? "repeated" : "message");
  } else if (field->enumeration) {
    const pbw_ir_enum* enumeration = field->enumeration;
    if (pbw_table_find(&enumeration->scope.symbols, text)) return;
    pbw_ir_fail_at(c, node, field->default_at, "the enum \"%s\" has no value \"%.*s\"%s",
                   pbw_ir_scope_name(&enumeration->scope).data, PBW_QUOTE(text),
                   pbw_suggest_among(c, enumeration->values, text));
  } else if (!respell(c, field)) {
    pbw_ir_fail_at(c, node, field->default_at, "\"%.*s\" is not a default for %s", PBW_QUOTE(text),
                   pbw_ir_types[field->type].name.data);
  }
}
