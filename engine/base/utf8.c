#include "engine/base/utf8.h"

#include "utf8_range.h"

size_t pbw_utf8_valid_prefix(const char* data, size_t size) {
  return size ? utf8_range_ValidPrefix(data, size) : 0;
}

size_t pbw_utf8_decode(const char* data, size_t size, uint32_t* code_point) {
  uint8_t lead = (uint8_t)data[0];
  *code_point = lead;
  if (lead < 0x80) return 1;
  size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (length > size || pbw_utf8_valid_prefix(data, length) != length) return 0;
  *code_point = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) *code_point = *code_point << 6 | (data[i] & 0x3F);
  return length;
}

char* pbw_utf8_encode(char* at, uint32_t code_point) {
  int extra = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  static const uint8_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  *at++ = (char)(kLead[extra] | code_point >> (6 * extra));
  while (extra--) *at++ = (char)(0x80 | (code_point >> (6 * extra) & 0x3F));
  return at;
}

static bool starts_with(const pbw_text* text, const char* mark, size_t size) {
  return text->size >= size && memcmp(text->data, mark, size) == 0;
}

static const char* wide_encoding(const pbw_text* text) {
  if (starts_with(text, "\xFF\xFE\0\0", 4) || starts_with(text, "\0\0\xFE\xFF", 4)) return "UTF-32";
  if (starts_with(text, "\xFF\xFE", 2) || starts_with(text, "\xFE\xFF", 2)) return "UTF-16";
  const char* at = text->data;
  bool every_other_is_zero =
      text->size >= 4 && !at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1];
  return every_other_is_zero ? "UTF-16" : NULL;
}

pbw_status pbw_text_start(const pbw_text* text, size_t* start, pbw_error** error) {
  *start = starts_with(text, PBW_UTF8_BOM, 3) ? 3 : 0;
  const char* encoding = wide_encoding(text);
  if (!encoding) return PBW_OK;
  pbw_status status =
      pbw_fail(error, PBW_ERROR_SYNTAX, "the text is %s; save it as UTF-8", encoding);
  pbw_error_set_file(error, text->name);
  return status;
}

pbw_status pbw_check_line_ends(const pbw_text* text, const char* mark, pbw_error** error) {
  size_t size = text->size;
  while (size && (text->data[size - 1] == '\r' || text->data[size - 1] == '\n')) size--;
  if (!size || memchr(text->data, '\n', size)) return PBW_OK;
  const char* last_return = memrchr(text->data, '\r', size);
  if (!last_return) return PBW_OK;
  const char* comment = memmem(text->data, (size_t)(last_return - text->data), mark, strlen(mark));
  if (!comment) return PBW_OK;
  return pbw_fail_at(error, PBW_ERROR_SYNTAX, text, (size_t)(comment - text->data),
                     "the lines end in CR alone, which ends no comment; save them with LF or CRLF");
}
