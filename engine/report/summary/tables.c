// A summary as headings and tables.
#include "engine/base/arena.h"
#include "engine/report/summary/summary.h"
#include "pbwalk/message.h"

enum {
  kMostRows = 12,
  kMostColumns = 8,
  kHeadingWidth = 16,
  kWidestPadded = 48,
  kLongestCell = 120
};

typedef struct cell {
  pbw_bytes text;
  size_t width;
  bool is_number;
} cell;

typedef struct row {
  cell cells[kMostColumns];
  size_t count;
} row;

typedef struct layout {
  pbw_results* results;
  const pbw_summary_style* style;
  pbw_out* out;
  pbw_out text;  // Of the cell being read.
  pbw_arena arena;
  pbw_error** error;
} layout;

static void write_grouped(pbw_out* out, int64_t number) {
  char digits[PBW_NUMBER_MAX];
  ptrdiff_t count = pbw_format_int(digits, number) - digits;
  for (ptrdiff_t i = 0; i < count; i++) {
    pbw_out_char(out, digits[i]);
    if (number > 9999 && i + 1 < count && (count - i) % 3 == 1) pbw_out_char(out, ',');
  }
}

// ---- Reading ----

static pbw_status read_value(layout* self, pbw_value* value) {
  pbw_message* never;
  return pbw_results_read(self->results, value, &never, self->error);
}

// Joins the next `count` values.
static pbw_status read_cell(layout* self, size_t count, cell* into) {
  pbw_out* text = &self->text;
  text->at = text->begin;
  for (size_t i = 0; i < count; i++) {
    pbw_value value;
    PBW_TRY(read_value(self, &value));
    into->is_number = value.kind == PBW_KIND_INT && text->at == text->begin;
    if (text->at > text->begin) pbw_out_string(text, "  ");
    if (value.kind == PBW_KIND_INT) write_grouped(text, value.integer);
    size_t size = value.size;
    if (size > kLongestCell && !self->style->full) {
      for (size = kLongestCell; size && (value.data[size] & 0xC0) == 0x80;) size--;
    }
    if (size) pbw_out_printable(text, value.data, size);
    if (size < value.size) pbw_out_string(text, "...");
  }
  PBW_TRY(pbw_out_finish(text, self->error));
  size_t size = pbw_out_bytes(text).size;
  into->text = (pbw_bytes){pbw_arena_copy(&self->arena, text->begin, size), size};
  into->width = 0;
  for (size_t i = 0; i < size; i++) into->width += (text->begin[i] & 0xC0) != 0x80;
  return into->text.data ? PBW_OK : pbw_fail_memory(self->error);
}

// Cells past the last column join that one.
static pbw_status read_row(layout* self, row* into) {
  pbw_value list;
  PBW_TRY(read_value(self, &list));
  into->count = PBW_MIN(list.size, (size_t)kMostColumns);
  for (size_t i = 0; i < into->count; i++)
    PBW_TRY(read_cell(self, i + 1 < kMostColumns ? 1 : list.size - i, &into->cells[i]));
  return PBW_OK;
}

// ---- Writing ----

static void write_rows(pbw_out* out, const row* rows, size_t count) {
  size_t widths[kMostColumns] = {0};
  for (const row* each = rows; each < rows + count; each++) {
    for (size_t i = 0; i < each->count; i++) {
      size_t width = each->cells[i].width;
      if (width > widths[i] && width <= kWidestPadded) widths[i] = width;
    }
  }
  for (const row* each = rows; each < rows + count; each++) {
    if (each > rows) pbw_out_fill(out, ' ', 2 + kHeadingWidth);
    for (size_t i = 0; i < each->count; i++) {
      const cell* shown = &each->cells[i];
      size_t padding = widths[i] - PBW_MIN(shown->width, widths[i]);
      pbw_out_fill(out, ' ', (i ? 2 : 1) + (shown->is_number ? padding : 0));
      pbw_out_write(out, shown->text.data, shown->text.size);
      if (!shown->is_number && i + 1 < each->count) pbw_out_fill(out, ' ', padding);
    }
    pbw_out_char(out, '\n');
  }
}

static pbw_status write_section(layout* self) {
  cell heading;
  pbw_value table;
  PBW_TRY(read_cell(self, 1, &heading));
  PBW_TRY(read_value(self, &table));
  pbw_out_format(self->out, self->style->colour ? "  \x1b[36m%s\x1b[0m" : "  %s",
                 heading.text.data);
  pbw_out_fill(self->out, ' ', kHeadingWidth - PBW_MIN(heading.width, (size_t)kHeadingWidth));
  size_t shown = table.size > kMostRows && !self->style->full ? kMostRows - 1 : table.size;
  row* rows = PBW_NEW(&self->arena, row, shown + 1);
  if (!rows) return pbw_fail_memory(self->error);
  for (size_t i = 0; i < table.size; i++) PBW_TRY(read_row(self, &rows[PBW_MIN(i, shown)]));
  write_rows(self->out, rows, shown);
  if (shown < table.size)
    pbw_out_format(self->out, "  %*s ... and %zu more\n", kHeadingWidth, "", table.size - shown);
  return PBW_OK;
}

pbw_status pbw_summary_write_tables(pbw_results* results, const pbw_summary_style* style,
                                    pbw_out* out, pbw_error** error) {
  layout self = {.results = results, .style = style, .out = out, .error = error};
  pbw_out_init_memory(&self.text, NULL);
  pbw_arena_init(&self.arena, NULL);
  pbw_value sections;
  pbw_status status = read_value(&self, &sections);
  for (size_t i = 0; status == PBW_OK && i < sections.size; i++) status = write_section(&self);
  pbw_arena_free(&self.arena);
  pbw_out_free(&self.text);
  return status;
}

void pbw_summary_write_title(pbw_out* out, const pbw_summary_source* source,
                             const pbw_summary_style* style, uint64_t size) {
  if (style->colour) pbw_out_string(out, "\x1b[1m");
  pbw_out_printable(out, source->name, strlen(source->name));
  pbw_out_format(out, "%s: %s", style->colour ? "\x1b[0m" : "", pbw_type_full_name(source->type));
  if (!size) return;
  pbw_out_string(out, ", ");
  write_grouped(out, (int64_t)size);
  pbw_out_string(out, size == 1 ? " byte" : " bytes");
}
