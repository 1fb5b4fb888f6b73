#include "engine/base/quote.h"
#include "engine/format/common/byte_table.h"
#include "engine/format/common/writing.h"
#include "engine/format/text/writer.h"

// An entry is the byte's spelling in its low four bytes, and the length above them.
#define NAMED(letter) (2ULL << 32 | (letter) << 8 | '\\')
#define OCTAL(c) \
  (4ULL << 32 | ('0' + (c) % 8) << 24 | ('0' + (c) / 8 % 8) << 16 | ('0' + (c) / 64) << 8 | '\\')
#define SPELLING(c)                                        \
  ((c) == '\n'                                ? NAMED('n') \
   : (c) == '\r'                              ? NAMED('r') \
   : (c) == '\t'                              ? NAMED('t') \
   : (c) == '"' || (c) == '\'' || (c) == '\\' ? NAMED(c)   \
   : (c) < ' ' || (c) > '~'                   ? OCTAL(c)   \
                                              : 1ULL << 32 | (c))
static const uint64_t kSpellings[256] = {PBW_FOR_EACH_BYTE(SPELLING)};

void pbw_out_c_string(pbw_out* out, const char* data, size_t size) {
  if (pbw_out_plain_string(out, data, size, '\'')) return;
  pbw_out_char(out, '"');
  while (size && !out->failure) {
    size_t part = PBW_MIN(size, (size_t)PBW_OUT_RESERVE_MAX / 4);
    char* at = pbw_out_reserve(out, part * 4);
    for (size_t i = 0; i < part; i++) {
      uint64_t spelling = kSpellings[(uint8_t)data[i]];
      memcpy(at, &spelling, 4);
      at += spelling >> 32;
    }
    out->at = at;
    data += part;
    size -= part;
  }
  pbw_out_char(out, '"');
}

void pbw_write_text_scalar(pbw_out* out, const pbw_view* value) {
  switch (value->kind) {
    case PBW_KIND_BOOL:
      pbw_out_string(out, value->integer ? "true" : "false");
      break;
    case PBW_KIND_INT:
      pbw_out_int(out, value->integer);
      break;
    case PBW_KIND_UINT:
      pbw_out_uint(out, value->unsigned_integer);
      break;
    case PBW_KIND_FLOAT:
      out->at = pbw_format_float_as_protoc(pbw_out_reserve(out, PBW_NUMBER_MAX), value->single);
      break;
    case PBW_KIND_DOUBLE:
      out->at = pbw_format_double_as_protoc(pbw_out_reserve(out, PBW_NUMBER_MAX), value->real);
      break;
    case PBW_KIND_ENUM: {
      const pbw_enum_value* named = pbw_view_enum_value(value);
      if (named) {
        pbw_out_write(out, named->name, named->name_size);
      } else {
        pbw_out_int(out, value->integer);
      }
      break;
    }
    default:
      pbw_out_c_string(out, value->data, value->size);
  }
}
