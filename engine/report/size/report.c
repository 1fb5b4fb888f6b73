// Sizes as a table and as JSON.
#include "engine/base/quote.h"
#include "engine/report/common/printer.h"
#include "engine/report/size/size.h"
#include "engine/view/path.h"

#define BAR_COLUMNS 20
// Without a depth: the thousandths of the whole below which a row is not opened, and not listed.
#define OPENED_SHARE 50
#define LISTED_SHARE 10

// ---- What the forms share ----

static bool is_value(const pbw_size_node* node) { return node->kind <= PBW_SIZE_OTHER_KEYS; }

void pbw_size_write_label(pbw_out* out, const pbw_size_node* node) {
  switch (node->kind) {
    case PBW_SIZE_ROOT:
      pbw_out_string(out, "total");
      break;
    case PBW_SIZE_FIELD:
      pbw_out_string(out, node->field->name.data);
      if (node->field->kind == PBW_KIND_LIST) pbw_out_string(out, "[]");
      break;
    case PBW_SIZE_KEY:
      pbw_path_key(
          out,
          &(pbw_view){.kind = PBW_KIND_STRING, .data = node->key.data, .size = node->key.size});
      break;
    case PBW_SIZE_OTHER_KEYS:
      pbw_out_string(out, node->parent->children.count > 1 ? "[other keys]" : "[all keys]");
      break;
    case PBW_SIZE_UNKNOWN:
      pbw_out_string(out, "(unknown fields)");
      break;
    case PBW_SIZE_OVERHEAD:
      pbw_out_string(out, node->parent->kind != PBW_SIZE_FIELD ? "(keys, tags and lengths)"
                          : node->field->message               ? "(tags and lengths)"
                                                               : "(tags, lengths and other bytes)");
      break;
    case PBW_SIZE_FRAMING:
      pbw_out_string(out, "(framing)");
      break;
  }
}

static void write_steps(pbw_out* out, const pbw_size_node* node) {
  if (!node->parent) return;
  write_steps(out, node->parent);
  if (node->kind == PBW_SIZE_FIELD) {
    pbw_path_field(out, node->field);
    if (node->field->kind == PBW_KIND_LIST) pbw_out_string(out, "[]");
  } else if (node->kind == PBW_SIZE_KEY) {
    pbw_size_write_label(out, node);
  } else {
    pbw_out_string(out, "[]");
  }
}

void pbw_size_write_path(pbw_out* out, const pbw_size_node* node) {
  if (!is_value(node)) node = node->parent;
  if (!node->parent) pbw_out_char(out, '.');
  write_steps(out, node);
}

void pbw_size_write_bytes(pbw_out* out, uint64_t bytes) {
  if (bytes < 1000) {
    pbw_out_format(out, "%u B", (unsigned)bytes);
    return;
  }
  // Three digits, and where the point goes among them.
  unsigned dropped = 0;
  uint64_t scale = 1;
  for (; (bytes + scale / 2) / scale >= 1000; scale *= 10) dropped++;
  unsigned digits = (unsigned)((bytes + scale / 2) / scale);
  unsigned unit = (dropped - 1) / 3;
  if (dropped % 3 == 1) pbw_out_format(out, "%u.%02u", digits / 100, digits % 100);
  if (dropped % 3 == 2) pbw_out_format(out, "%u.%u", digits / 10, digits % 10);
  if (dropped % 3 == 0) pbw_out_uint(out, digits);
  pbw_out_format(out, " %cB", "kMGTPE"[unit]);
}

void pbw_size_write_share(pbw_out* out, uint64_t bytes, uint64_t total) {
  unsigned share = total ? (unsigned)pbw_size_scaled(bytes, total, 1000) : 1000;
  if (bytes && !share) {
    pbw_out_string(out, "<0.1%");
  } else {
    pbw_out_format(out, "%u.%u%%", share / 10, share % 10);
  }
}

void pbw_size_write_title(pbw_out* out, const pbw_sizes* sizes) {
  pbw_out_printable(out, sizes->name, strlen(sizes->name));
  if (*sizes->name) pbw_out_string(out, ": ");
  if (sizes->is_stream) {
    if (sizes->is_partial) pbw_out_string(out, "the first ");
    pbw_out_counted(out, sizes->root.count, "record");
    pbw_out_string(out, " of ");
  }
  pbw_out_format(out, "%s, ", sizes->type->full_name.data);
  pbw_size_write_bytes(out, sizes->root.bytes);
  if (!sizes->stored) return;
  pbw_out_string(out, " as plain binary");
  if (!sizes->stored_bytes) return;
  pbw_out_string(out, " (");
  pbw_size_write_bytes(out, sizes->stored_bytes);
  pbw_out_format(out, " %s)", sizes->stored);
}

// ---- The table ----

// The tree's lines to the left of a row.
typedef struct branch {
  const struct branch* parent;
  bool is_last;
} branch;

typedef struct table {
  const pbw_sizes* sizes;
  pbw_printer printer;
  pbw_out cell;  // Never outgrows its own storage.
  uint32_t depth;
  size_t bytes_width;
  size_t count_width;
} table;

static size_t take_cell(table* self) {
  size_t size = pbw_out_bytes(&self->cell).size;
  self->cell.at = self->cell.begin;
  return size;
}

static void end_cell(table* self, size_t width) {
  size_t size = take_cell(self);
  pbw_out_fill(self->printer.out, ' ', width - PBW_MIN(size, width));
  pbw_out_write(self->printer.out, self->cell.begin, size);
  pbw_out_string(self->printer.out, "  ");
}

static void write_bar(table* self, uint64_t bytes) {
  static const char* const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  uint64_t length = pbw_size_scaled(bytes, self->sizes->root.bytes, (uint64_t)BAR_COLUMNS * 8);
  pbw_printer_begin(&self->printer, PBW_STYLE_NUMBER);
  for (int i = 0; i < BAR_COLUMNS; i++) {
    pbw_out_string(self->printer.out, eighths[PBW_MIN(length, 8)]);
    length -= PBW_MIN(length, 8);
  }
  pbw_printer_end(&self->printer);
  pbw_out_string(self->printer.out, "  ");
}

static void write_amount(table* self, uint64_t bytes) {
  pbw_out_count(&self->cell, bytes);
  end_cell(self, self->bytes_width);
  pbw_size_write_share(&self->cell, bytes, self->sizes->root.bytes);
  end_cell(self, 6);
}

static void write_branches(pbw_out* out, const branch* line, bool is_own) {
  if (!line) return;
  write_branches(out, line->parent, false);
  pbw_out_string(out, is_own ? (line->is_last ? "└ " : "├ ") : (line->is_last ? "  " : "│ "));
}

static void begin_row(table* self, uint64_t bytes, uint64_t count, const branch* line) {
  write_amount(self, bytes);
  write_bar(self, bytes);
  if (count) pbw_out_count(&self->cell, count);
  end_cell(self, self->count_width);
  pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
  write_branches(self->printer.out, line, true);
  pbw_printer_end(&self->printer);
}

static bool has_share(const table* self, const pbw_size_node* node, uint64_t thousandths) {
  return pbw_size_scaled(node->bytes, self->sizes->root.bytes, 1000) >= thousandths;
}

static void write_rows(table* self, const pbw_size_node* node, const branch* line, uint32_t depth) {
  pbw_out* out = self->printer.out;
  begin_row(self, node->bytes, node->count, line);
  pbw_printer_begin(&self->printer, !is_value(node)              ? PBW_STYLE_NOTE
                                    : node->kind == PBW_SIZE_KEY ? PBW_STYLE_TEXT
                                                                 : PBW_STYLE_NAME);
  pbw_size_write_label(out, node);
  pbw_printer_end(&self->printer);
  pbw_out_char(out, '\n');
  if (self->depth ? depth == self->depth : !has_share(self, node, OPENED_SHARE)) return;

  size_t count = node->children.count;
  size_t listed = self->depth ? count : PBW_MIN(count, 3);
  while (listed < count &&
         (listed + 1 == count || has_share(self, node->children.items[listed], LISTED_SHARE)))
    listed++;
  uint64_t rest = node->bytes;
  for (size_t i = 0; i < listed && !out->failure; i++) {
    write_rows(self, node->children.items[i], &(branch){line, i + 1 == count}, depth + 1);
    rest -= node->children.items[i]->bytes;
  }
  if (listed == count) return;
  begin_row(self, rest, 0, &(branch){line, true});
  pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
  pbw_out_format(out, "(%zu smaller)", count - listed);
  pbw_printer_end(&self->printer);
  pbw_out_char(out, '\n');
}

static uint64_t largest_count(const pbw_size_node* node) {
  uint64_t count = node->count;
  for (size_t i = 0; i < node->children.count; i++) {
    uint64_t inside = largest_count(node->children.items[i]);
    count = PBW_MAX(count, inside);
  }
  return count;
}

static size_t width_for(table* self, uint64_t number) {
  pbw_out_count(&self->cell, number);
  size_t size = take_cell(self);
  return PBW_MAX(size, strlen("bytes"));
}

static void write_largest(table* self) {
  const pbw_sizes* sizes = self->sizes;
  pbw_out* out = self->printer.out;
  size_t path_width = 0;
  for (size_t i = 0; i < sizes->largest_count; i++) {
    size_t size = strlen(sizes->largest[i].path);
    if (size <= 60) path_width = PBW_MAX(path_width, size);
  }
  pbw_out_char(out, '\n');
  pbw_printer_begin(&self->printer, PBW_STYLE_STRONG);
  pbw_out_format(out, "%*s   share  largest elements", (int)self->bytes_width, "bytes");
  pbw_printer_end(&self->printer);
  pbw_out_char(out, '\n');
  for (const pbw_size_element* element = sizes->largest;
       element < sizes->largest + sizes->largest_count; element++) {
    write_amount(self, element->bytes);
    pbw_printer_word(&self->printer, PBW_STYLE_NAME, element->path);
    if (*element->description) {
      pbw_out_fill(out, ' ', 2 + path_width - PBW_MIN(path_width, strlen(element->path)));
      pbw_out_string(out, element->description);
    }
    pbw_out_char(out, '\n');
  }
}

void pbw_sizes_write_table(const pbw_sizes* sizes, uint32_t depth, bool colour, pbw_out* out) {
  table self = {.sizes = sizes, .printer = {.out = out, .colour = colour}, .depth = depth};
  pbw_out_init_memory(&self.cell, NULL);
  self.bytes_width = width_for(&self, sizes->root.bytes);
  self.count_width = width_for(&self, largest_count(&sizes->root));
  pbw_size_write_title(out, sizes);
  pbw_out_string(out, "\n\n");
  pbw_printer_begin(&self.printer, PBW_STYLE_STRONG);
  pbw_out_format(out, "%*s   share  %*s  field", (int)self.bytes_width, "bytes",
                 (int)self.count_width + BAR_COLUMNS + 2, "count");
  pbw_printer_end(&self.printer);
  pbw_out_char(out, '\n');
  write_rows(&self, &sizes->root, NULL, 0);
  if (sizes->largest_count) write_largest(&self);
  pbw_out_free(&self.cell);
}

// ---- JSON ----

static void write_member(pbw_out* out, const char* name, const char* text) {
  pbw_out_format(out, "\"%s\": ", name);
  pbw_out_json_string(out, text, strlen(text));
}

static void write_number(pbw_out* out, const char* name, uint64_t number) {
  pbw_out_format(out, ", \"%s\": ", name);
  pbw_out_uint(out, number);
}

static void write_json_node(pbw_out* out, pbw_out* path, const pbw_size_node* node, uint32_t depth,
                            uint32_t levels_left) {
  static const char* const kinds[] = {"root",    "field",    "key",    "other_keys",
                                      "unknown", "overhead", "framing"};
  path->at = path->begin;
  pbw_size_write_path(path, node);
  pbw_out_string(out, "{\"path\": ");
  pbw_out_json_string(out, path->begin, pbw_out_bytes(path).size);
  pbw_out_format(out, ", \"kind\": \"%s\"", kinds[node->kind]);
  write_number(out, "bytes", node->bytes);
  if (node->kind <= PBW_SIZE_UNKNOWN) write_number(out, "count", node->count);
  size_t count = levels_left ? node->children.count : 0;
  for (size_t i = 0; i < count && !out->failure; i++) {
    pbw_out_string(out, i ? ",\n" : ", \"children\": [\n");
    pbw_out_fill(out, ' ', (size_t)2 * (depth + 1));
    write_json_node(out, path, node->children.items[i], depth + 1, levels_left - 1);
  }
  pbw_out_string(out, count ? "]}" : "}");
}

void pbw_sizes_write_json(const pbw_sizes* sizes, uint32_t depth, pbw_out* out) {
  pbw_out_char(out, '{');
  write_member(out, "file", sizes->name);
  pbw_out_format(out, ", \"type\": \"%s\"", sizes->type->full_name.data);
  write_number(out, "bytes", sizes->root.bytes);
  if (sizes->stored_bytes) write_number(out, "stored_bytes", sizes->stored_bytes);
  if (sizes->is_stream) write_number(out, "records", sizes->root.count);
  pbw_out_string(out, ",\n\"tree\": ");
  pbw_out path;
  pbw_out_init_memory(&path, NULL);
  write_json_node(out, &path, &sizes->root, 0, depth ? depth : UINT32_MAX);
  if (path.failure && !out->failure) out->failure = path.failure;
  pbw_out_free(&path);
  pbw_out_string(out, ",\n\"largest\": [");
  for (size_t i = 0; i < sizes->largest_count; i++) {
    const pbw_size_element* element = &sizes->largest[i];
    pbw_out_string(out, i ? ",\n  {" : "\n  {");
    write_member(out, "path", element->path);
    write_number(out, "bytes", element->bytes);
    if (*element->description) {
      pbw_out_string(out, ", ");
      write_member(out, "description", element->description);
    }
    pbw_out_char(out, '}');
  }
  pbw_out_string(out, "]}\n");
}
