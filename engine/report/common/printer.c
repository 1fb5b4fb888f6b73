#include "engine/report/common/printer.h"

#include <inttypes.h>
#include <math.h>

#include "engine/base/quote.h"
#include "engine/base/utf8.h"
#include "engine/format/common/hex.h"
#include "engine/format/json/writer.h"

// A long value is shortened to much less, so that shortening always hides a fair part.
#define SHORTENED_TEXT 120
#define LONG_BYTES 32
#define SHORTENED_BYTES 16

static void write_hidden(pbw_printer* printer, const char* escape) {
  pbw_out_string(printer->out, escape);
  printer->hidden += strlen(escape);
}

void pbw_printer_begin_colour(pbw_printer* printer, pbw_style style) {
  static const char* const escapes[] = {
      [PBW_STYLE_NAME] = "\033[1;34m",  [PBW_STYLE_TEXT] = "\033[32m",
      [PBW_STYLE_NUMBER] = "\033[36m",  [PBW_STYLE_SYMBOL] = "\033[35m",
      [PBW_STYLE_NOTE] = "\033[2m",     [PBW_STYLE_STRONG] = "\033[1m",
      [PBW_STYLE_OLD] = "\033[31m",     [PBW_STYLE_NEW] = "\033[32m",
      [PBW_STYLE_WARNING] = "\033[33m", [PBW_STYLE_ERROR] = "\033[1;31m",
  };
  if (printer->open_styles++ == 0) write_hidden(printer, escapes[style]);
}

void pbw_printer_end_colour(pbw_printer* printer) {
  if (--printer->open_styles == 0) write_hidden(printer, "\033[0m");
}

void pbw_printer_word(pbw_printer* printer, pbw_style style, const char* word) {
  pbw_printer_begin(printer, style);
  pbw_out_string(printer->out, word);
  pbw_printer_end(printer);
}

void pbw_printer_name(pbw_printer* printer, const pbw_field* field) {
  pbw_printer_begin(printer, PBW_STYLE_NAME);
  pbw_out_write(printer->out, field->name.data, field->name.size);
  pbw_printer_end(printer);
}

void pbw_printer_key(pbw_printer* printer, const pbw_view* key) {
  pbw_printer_begin(printer, PBW_STYLE_NAME);
  pbw_out_json_string(printer->out, key->data, key->size);
  pbw_printer_end(printer);
}

void pbw_out_count(pbw_out* out, uint64_t count) {
  char digits[PBW_NUMBER_MAX];
  size_t size = (size_t)(pbw_format_uint(digits, count) - digits);
  for (size_t i = 0; i < size; i++) {
    if (i && (size - i) % 3 == 0) pbw_out_char(out, ',');
    pbw_out_char(out, digits[i]);
  }
}

void pbw_out_counted(pbw_out* out, uint64_t count, const char* noun) {
  pbw_out_count(out, count);
  pbw_out_char(out, ' ');
  pbw_out_string(out, noun);
  if (count != 1) pbw_out_char(out, 's');
}

void pbw_out_tensor_type(pbw_out* out, const pbw_tensor_head* head) {
  pbw_out_printable(out, head->type_name, strlen(head->type_name));
  pbw_out_char(out, '[');
  for (size_t i = 0; i < head->rank; i++) {
    if (i) pbw_out_char(out, ',');
    pbw_out_uint(out, head->shape[i]);
  }
  pbw_out_char(out, ']');
}

bool pbw_is_plain_text(pbw_bytes bytes) {
  for (size_t i = 0; i < bytes.size; i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    if (byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r') return false;
  }
  return pbw_utf8_is_valid(bytes.data, bytes.size);
}

size_t pbw_character_start(pbw_bytes text, size_t at) {
  while (at > 0 && at < text.size && (text.data[at] & 0xC0) == 0x80) at--;
  return at;
}

static void write_bytes(pbw_out* out, const char* data, size_t size) {
  pbw_out_string(out, "b\"");
  for (size_t i = 0; i < size && !out->failure; i++) {
    uint8_t byte = (uint8_t)data[i];
    char* at = pbw_out_reserve(out, 4);
    if (byte < ' ' || byte > '~') {
      *at++ = '\\';
      *at++ = 'x';
      *at++ = "0123456789abcdef"[byte >> 4];
      *at++ = "0123456789abcdef"[byte & 15];
    } else {
      if (byte == '"' || byte == '\\') *at++ = '\\';
      *at++ = (char)byte;
    }
    out->at = at;
  }
  pbw_out_char(out, '"');
}

static void write_string(pbw_printer* printer, pbw_bytes bytes, bool is_text, bool is_hex) {
  size_t shown = bytes.size;
  if (!printer->full && shown > (is_text ? PBW_LONG_TEXT : LONG_BYTES)) {
    shown = is_text ? pbw_character_start(bytes, SHORTENED_TEXT) : SHORTENED_BYTES;
  }
  pbw_printer_begin(printer, PBW_STYLE_TEXT);
  if (is_text) {
    pbw_out_json_string(printer->out, bytes.data, shown);
  } else if (is_hex) {
    pbw_out_char(printer->out, '"');
    pbw_out_hex(printer->out, bytes.data, shown);
    pbw_out_char(printer->out, '"');
  } else {
    write_bytes(printer->out, bytes.data, shown);
  }
  pbw_printer_end(printer);
  if (shown == bytes.size) return;
  pbw_printer_begin(printer, PBW_STYLE_NOTE);
  pbw_out_string(printer->out, "... (");
  pbw_out_counted(printer->out, bytes.size, "byte");
  pbw_out_char(printer->out, ')');
  pbw_printer_end(printer);
}

char* pbw_format_real(char* at, const pbw_view* value) {
  double real = value->kind == PBW_KIND_FLOAT ? value->single : value->real;
  if (!isfinite(real)) return stpcpy(at, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
  char* end = value->kind == PBW_KIND_FLOAT ? pbw_format_float_as_jq(at, value->single)
                                            : pbw_format_double_as_jq(at, real);
  size_t size = (size_t)(end - at);
  return memchr(at, '.', size) || memchr(at, 'e', size) ? end : stpcpy(end, ".0");
}

void pbw_printer_scalar(pbw_printer* printer, const pbw_view* value) {
  if (value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES) {
    bool is_text = value->kind == PBW_KIND_STRING && (!(value->flags & PBW_VIEW_UNCHECKED) ||
                                                      pbw_utf8_is_valid(value->data, value->size));
    write_string(printer, pbw_view_bytes(value), is_text, value->flags & PBW_VIEW_HEX);
    return;
  }
  if (value->kind == PBW_KIND_NULL || value->kind == PBW_KIND_BOOL) {
    pbw_printer_word(printer, PBW_STYLE_SYMBOL,
                     !value->kind     ? "null"
                     : value->integer ? "true"
                                      : "false");
    return;
  }
  if (value->kind == PBW_KIND_ENUM && value->integer == (int32_t)value->integer) {
    const pbw_enum_value* named = pbw_enum_numbered(value->enumeration, (int32_t)value->integer);
    if (named) {
      pbw_printer_word(printer, PBW_STYLE_SYMBOL, named->name);
      return;
    }
  }
  pbw_printer_begin(printer, PBW_STYLE_NUMBER);
  if (value->kind == PBW_KIND_FLOAT || value->kind == PBW_KIND_DOUBLE) {
    printer->out->at = pbw_format_real(pbw_out_reserve(printer->out, PBW_JQ_NUMBER_MAX + 3), value);
  } else if (value->kind == PBW_KIND_UINT) {
    pbw_out_uint(printer->out, value->unsigned_integer);
  } else {
    pbw_out_int(printer->out, value->integer);
  }
  pbw_printer_end(printer);
}

void pbw_printer_record(pbw_printer* printer, const pbw_record* record) {
  pbw_wire_type type = PBW_TAG_WIRE_TYPE(record->tag);
  if (type == PBW_WIRE_LENGTH || type == PBW_WIRE_GROUP) {
    pbw_bytes payload = {record->payload, record->value};
    write_string(printer, payload, type == PBW_WIRE_LENGTH && pbw_is_plain_text(payload), false);
    return;
  }
  pbw_printer_begin(printer, PBW_STYLE_NUMBER);
  if (type == PBW_WIRE_VARINT) {
    pbw_out_uint(printer->out, record->value);
  } else {
    pbw_out_format(printer->out, "0x%0*" PRIx64, type == PBW_WIRE_FIXED32 ? 8 : 16, record->value);
  }
  pbw_printer_end(printer);
}
