#include "engine/table/csv.h"

#include "engine/base/plain.h"
#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/format/json/writer.h"
#include "engine/table/arrays.h"
#include "engine/value/number.h"

// Spreadsheets pass over blanks before they look for the sign. A number is only a number.
static bool looks_like_formula(pbw_bytes text) {
  size_t start = 0;
  while (start < text.size && text.data[start] && strchr(" \t\r\n", text.data[start])) start++;
  char sign = start < text.size ? text.data[start] : '\0';
  if (sign != '+' && sign != '-') return sign == '=' || sign == '@';
  pbw_item number;
  return text.size > 1 && !pbw_number_parse(text, &number) &&
         !pbw_bytes_equal(text, pbw_bytes_of("-Infinity"));
}

// Where the comma is the decimal mark, a spreadsheet parts the cells of CSV at semicolons.
static bool needs_quotes(const pbw_csv* self, pbw_bytes text) {
  for (const char *at = text.data, *end = at + text.size; at < end; at++) {
    if (*at == self->separator || *at == '"' || *at == '\n' || *at == '\r' || *at == ';')
      return true;
  }
  return !text.size;
}

static void write_text(pbw_csv* self, pbw_bytes text) {
  pbw_out* out = self->out;
  bool is_quoted = needs_quotes(self, text);
  if (is_quoted) pbw_out_char(out, '"');
  if (!self->raw_cells && looks_like_formula(text)) {
    pbw_out_char(out, '\'');
    self->guarded_count++;
  }
  for (const char* quote; is_quoted && text.size && (quote = memchr(text.data, '"', text.size));) {
    size_t size = (size_t)(quote + 1 - text.data);
    pbw_out_write(out, text.data, size);
    pbw_out_char(out, '"');
    text = (pbw_bytes){text.data + size, text.size - size};
  }
  pbw_out_write(out, text.data, text.size);
  if (is_quoted) pbw_out_char(out, '"');
}

// Writes and frees what was collected in memory.
static void write_collected(pbw_csv* self, pbw_out* text) {
  if (text->failure && !self->out->failure) self->out->failure = text->failure;
  write_text(self, pbw_out_bytes(text));
  pbw_out_free(text);
}

static void write_binary(pbw_csv* self, const pbw_column* column, pbw_bytes bytes) {
  pbw_out text;
  pbw_out_init_memory(&text, NULL);
  bool is_hex = column->field && pbw_field_is_hex(column->field);
  (is_hex ? pbw_out_hex : pbw_out_base64)(&text, bytes.data, bytes.size);
  write_collected(self, &text);
}

static void write_number(pbw_out* out, const pbw_column* column, const struct ArrowArray* array,
                         int64_t row) {
  static const uint8_t kKinds[] = {
      [PBW_COLUMN_INT32] = PBW_KIND_INT,   [PBW_COLUMN_UINT32] = PBW_KIND_UINT,
      [PBW_COLUMN_INT64] = PBW_KIND_INT,   [PBW_COLUMN_UINT64] = PBW_KIND_UINT,
      [PBW_COLUMN_FLOAT] = PBW_KIND_FLOAT, [PBW_COLUMN_DOUBLE] = PBW_KIND_DOUBLE};
  pbw_item number = {.view.kind = kKinds[column->kind]};
  number.view.unsigned_integer = pbw_array_bits(array, 1, row, pbw_column_kinds[column->kind].width,
                                                number.view.kind == PBW_KIND_INT);
  out->at = pbw_format_number(pbw_out_reserve(out, PBW_JQ_NUMBER_MAX), &number);
}

// Without an array, their names.
static void write_cells(pbw_csv* self, const pbw_column* column, const struct ArrowArray* array,
                        int64_t row) {
  if (column->kind == PBW_COLUMN_STRUCT) {
    for (size_t i = 0; i < column->children.count; i++)
      write_cells(self, column->children.items[i], array ? array->children[i] : NULL, row);
    return;
  }
  if (self->cell_count++) pbw_out_char(self->out, self->separator);
  self->is_blank = array && (!column->kind || pbw_array_is_null(array, row));
  if (self->is_blank) return;
  if (!array) {
    pbw_out name;
    pbw_out_init_memory(&name, NULL);
    pbw_out_column_name(&name, column);
    write_collected(self, &name);
  } else if (column->kind == PBW_COLUMN_BOOL) {
    pbw_out_string(self->out, pbw_array_bit(array, 1, row) ? "true" : "false");
  } else if (column->kind <= PBW_COLUMN_DOUBLE) {
    write_number(self->out, column, array, row);
  } else if (column->kind == PBW_COLUMN_ENUM) {
    write_text(self, pbw_array_bytes(array->dictionary,
                                     (int64_t)pbw_array_bits(array, 1, row, 4, true), 4));
  } else if (column->kind == PBW_COLUMN_BINARY) {
    write_binary(self, column, pbw_array_bytes(array, row, 4));
  } else {
    write_text(self, pbw_array_bytes(array, row, 4));
  }
}

void pbw_csv_write_row(pbw_csv* self, pbw_out* out, const pbw_column* root,
                       const struct ArrowArray* batch, int64_t row) {
  self->out = out;
  self->cell_count = 0;
  write_cells(self, root, batch, row);
  // Readers pass over an empty line.
  if (self->cell_count == 1 && self->is_blank) pbw_out_string(out, "\"\"");
  pbw_out_char(out, '\n');
}

void pbw_csv_write_heading(pbw_csv* self, pbw_out* out, const pbw_column* root) {
  pbw_csv_write_row(self, out, root, NULL, 0);
}
