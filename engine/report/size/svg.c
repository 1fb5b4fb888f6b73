// Sizes as a picture: a column for each level of the tree, in which height is bytes, and below it a
// bar for each of the largest elements. It has no script, and loads nothing.
#include "engine/base/utf8.h"
#include "engine/report/common/printer.h"
#include "engine/report/size/size.h"

// In pixels.
#define MARGIN 24
#define CHART_TOP 72
#define CHART_HEIGHT 560
#define MIN_CHART_WIDTH 1080
#define MIN_COLUMN_WIDTH 150
#define LINE_HEIGHT 15
#define ROW_HEIGHT 22
#define AMOUNT_WIDTH 116
#define BAR_WIDTH 160
#define CHARACTER_WIDTH 7  // Of the labels' font, rounded up from the usual ones.
#define MAX_COLUMNS 12
#define GREY "#dde1e6"

typedef struct picture {
  const pbw_sizes* sizes;
  pbw_out* out;
  pbw_out text;  // The next words, not yet escaped.
  unsigned columns;
  unsigned column_width;
  unsigned colours_used;
} picture;

// Moves the collected words to the output, shortened to `room` characters.
static void write_text(picture* self, size_t room) {
  pbw_bytes text = pbw_out_bytes(&self->text);
  self->text.at = self->text.begin;
  if (!self->out->failure) self->out->failure = self->text.failure;
  size_t length = 0;
  for (size_t i = 0; i < text.size; i++) length += (text.data[i] & 0xC0) != 0x80;
  for (size_t at = 0, written = 0; at < text.size; written++) {
    if (length > room && written + 1 >= room) {
      pbw_out_string(self->out, "…");
      return;
    }
    uint32_t code_point = 0;
    size_t size = pbw_utf8_decode(text.data + at, text.size - at, &code_point);
    if (code_point == '<' || code_point == '>' || code_point == '&') {
      pbw_out_string(self->out, code_point == '<' ? "&lt;" : code_point == '>' ? "&gt;" : "&amp;");
    } else if (!size || code_point == 0xFFFE || code_point == 0xFFFF) {
      pbw_out_string(self->out, "\xEF\xBF\xBD");  // XML cannot hold these.
    } else {
      pbw_out_write(self->out, text.data + at, size);
    }
    at += PBW_MAX(size, 1);
  }
}

static void place_text(picture* self, const char* style, unsigned x, unsigned y, size_t room) {
  pbw_out_format(self->out, "<text class=\"%s\" x=\"%u\" y=\"%u\">", style, x, y);
  write_text(self, room);
  pbw_out_string(self->out, "</text>");
}

static void collect_amount(picture* self, uint64_t bytes) {
  pbw_size_write_bytes(&self->text, bytes);
  pbw_out_string(&self->text, " · ");
  pbw_size_write_share(&self->text, bytes, self->sizes->root.bytes);
}

static unsigned height_of(const picture* self, uint64_t bytes) {
  return (unsigned)pbw_size_scaled(bytes, self->sizes->root.bytes, CHART_HEIGHT);
}

// A field with nothing below it is split into its largest values, if one has room for a label.
static bool shows_parts(const picture* self, const pbw_size_node* node) {
  return !node->children.count && node->parts.count && node->parts.items->bytes < node->bytes &&
         height_of(self, node->parts.items->bytes) >= LINE_HEIGHT;
}

// The columns below a node that have room for a label.
static unsigned count_columns(const picture* self, const pbw_size_node* node, unsigned limit) {
  unsigned columns = limit && shows_parts(self, node);
  for (size_t i = 0; i < node->children.count && limit; i++) {
    if (height_of(self, node->children.items[i]->bytes) < LINE_HEIGHT) break;
    unsigned below = 1 + count_columns(self, node->children.items[i], limit - 1);
    columns = PBW_MAX(columns, below);
  }
  return columns;
}

static void begin_box(picture* self, unsigned column, unsigned top, unsigned height,
                      const char* fill) {
  pbw_out_format(
      self->out,
      "<g><rect x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" rx=\"2\" fill=\"%s\"/><title>",
      MARGIN + column * self->column_width, top, self->column_width - 2, height - (height > 1),
      fill);
  write_text(self, SIZE_MAX);
  pbw_out_string(self->out, "</title>");
}

// Labels a box with the collected words and what else has room, and ends it.
static void end_box(picture* self, unsigned column, unsigned top, unsigned height, uint64_t bytes,
                    uint64_t count) {
  unsigned x = MARGIN + column * self->column_width + 6;
  size_t room = (self->column_width - 12) / CHARACTER_WIDTH;
  unsigned lines = (height + 1) / (LINE_HEIGHT + 1);
  unsigned baseline = top + (lines > 3 ? 17 : (height - lines * LINE_HEIGHT) / 2 + 11);
  if (lines >= 1) place_text(self, "name", x, baseline, room);
  self->text.at = self->text.begin;
  if (lines >= 2) {
    collect_amount(self, bytes);
    place_text(self, "note", x, baseline + LINE_HEIGHT, room);
  }
  if (lines >= 3 && count > 1) {
    pbw_out_string(&self->text, "× ");
    pbw_out_count(&self->text, count);
    place_text(self, "note", x, baseline + 2 * LINE_HEIGHT, room);
  }
  pbw_out_string(self->out, "</g>\n");
}

static PBW_NOINLINE void draw_box(picture* self, const pbw_size_node* node, unsigned column,
                                  unsigned top, unsigned height, const char* fill) {
  pbw_size_write_path(&self->text, node);
  if (node->kind > PBW_SIZE_KEY) {
    pbw_out_char(&self->text, ' ');
    pbw_size_write_label(&self->text, node);
  }
  pbw_out_char(&self->text, '\n');
  pbw_out_counted(&self->text, node->bytes, "byte");
  pbw_out_string(&self->text, ", ");
  pbw_size_write_share(&self->text, node->bytes, self->sizes->root.bytes);
  if (node->count) {
    pbw_out_string(&self->text, ", ");
    pbw_out_counted(&self->text, node->count, "value");
  }
  begin_box(self, column, top, height, fill);
  pbw_size_write_label(&self->text, node);
  end_box(self, column, top, height, node->bytes, node->count);
}

static PBW_NOINLINE void draw_parts(picture* self, const pbw_size_node* node, unsigned column,
                                    uint64_t start, const char* fill) {
  uint64_t stop = start + node->bytes;
  for (size_t i = 0; i <= node->parts.count; i++) {
    pbw_size_part part = i < node->parts.count
                             ? node->parts.items[i]
                             : (pbw_size_part){stop - start, "", "(smaller values)"};
    unsigned top = height_of(self, start), height = height_of(self, start + part.bytes) - top;
    if (!height) return;
    pbw_out_string(&self->text, part.path);
    if (*part.path) pbw_out_char(&self->text, ' ');
    pbw_out_string(&self->text, part.label);
    pbw_out_char(&self->text, '\n');
    collect_amount(self, part.bytes);
    begin_box(self, column, CHART_TOP + top, height, *part.path ? fill : GREY);
    pbw_out_string(&self->text, part.label);
    end_box(self, column, CHART_TOP + top, height, part.bytes, 0);
    start += part.bytes;
  }
}

// `start` is the bytes that come before the node's in its column. A node passes its colour to its
// largest child, so that the eye can follow the bulk from left to right.
static void draw_children(picture* self, const pbw_size_node* node, unsigned column, uint64_t start,
                          unsigned hue) {
  static const char* const fills[] = {"#9ec5f0", "#f7c48b", "#a3d9a5", "#d3b5ec",
                                      "#f4a9b3", "#8fd8d2", "#eadc83"};
  if (column < self->columns && shows_parts(self, node))
    draw_parts(self, node, column, start, fills[hue]);
  uint64_t stop = start + node->bytes;
  for (size_t i = 0; i < node->children.count && column < self->columns; i++) {
    const pbw_size_node* child = node->children.items[i];
    unsigned top = height_of(self, start);
    if (height_of(self, child->bytes) < 3) {
      unsigned height = height_of(self, stop) - top;
      if (!height) return;
      pbw_out_format(&self->text, "%zu smaller: ", node->children.count - i);
      pbw_out_counted(&self->text, stop - start, "byte");
      begin_box(self, column, CHART_TOP + top, height, GREY);
      pbw_out_string(self->out, "</g>\n");
      return;
    }
    bool is_value = child->kind <= PBW_SIZE_OTHER_KEYS;
    unsigned own = hue;
    if (i > 0 && is_value) {
      do own = ++self->colours_used % PBW_COUNT(fills);
      while (own == hue);
    }
    draw_box(self, child, column, CHART_TOP + top, height_of(self, start + child->bytes) - top,
             is_value ? fills[own] : GREY);
    draw_children(self, child, column + 1, start, own);
    start += child->bytes;
  }
}

static void draw_largest(picture* self, unsigned top, unsigned width) {
  const pbw_sizes* sizes = self->sizes;
  const unsigned indent = AMOUNT_WIDTH + BAR_WIDTH + 12;
  pbw_out_string(&self->text, "Largest elements");
  place_text(self, "heading", MARGIN, top, SIZE_MAX);
  for (size_t i = 0; i < sizes->largest_count; i++) {
    const pbw_size_element* element = &sizes->largest[i];
    unsigned y = top + 12 + (unsigned)i * ROW_HEIGHT;
    unsigned length = (unsigned)pbw_size_scaled(element->bytes, sizes->largest[0].bytes, BAR_WIDTH);
    pbw_out_format(
        self->out,
        "\n<rect x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" rx=\"2\" fill=\"#9ec5f0\"/>",
        MARGIN + AMOUNT_WIDTH, y, PBW_MAX(length, 1), ROW_HEIGHT - 4);
    collect_amount(self, element->bytes);
    place_text(self, "note", MARGIN, y + 13, SIZE_MAX);
    pbw_out_string(&self->text, element->path);
    if (*element->description) pbw_out_string(&self->text, " · ");
    pbw_out_string(&self->text, element->description);
    place_text(self, "name", MARGIN + indent, y + 13, (width - indent) / CHARACTER_WIDTH);
  }
}

void pbw_sizes_write_svg(const pbw_sizes* sizes, uint32_t depth, pbw_out* out) {
  picture self = {.sizes = sizes, .out = out};
  pbw_out_init_memory(&self.text, NULL);
  unsigned columns = count_columns(&self, &sizes->root, depth ? PBW_MIN(depth, 100) : MAX_COLUMNS);
  self.columns = PBW_MAX(columns, 1);
  self.column_width = PBW_MAX(MIN_CHART_WIDTH / self.columns, MIN_COLUMN_WIDTH);
  unsigned width = self.columns * self.column_width;
  unsigned list_top = CHART_TOP + CHART_HEIGHT + 36;
  unsigned height = sizes->largest_count
                        ? list_top + 8 + (unsigned)sizes->largest_count * ROW_HEIGHT + MARGIN
                        : list_top;

  pbw_out_format(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" viewBox=\"0 "
                 "0 %u %u\">\n"
                 "<style>\n"
                 "text { font: 12px sans-serif; fill: #16202a; pointer-events: none }\n"
                 ".heading { font-size: 16px; font-weight: bold }\n"
                 ".name { font-family: monospace; font-size: 11.5px }\n"
                 ".note { fill: #46525e }\n"
                 "g:hover rect { stroke: #16202a }\n"
                 "</style>\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                 width + 2 * MARGIN, height, width + 2 * MARGIN, height);
  pbw_size_write_title(&self.text, sizes);
  place_text(&self, "heading", MARGIN, 34, width / 9);
  pbw_out_string(
      &self.text,
      "Height is bytes. Each field is made of those to its right. Point at one for its path.");
  place_text(&self, "note", MARGIN, 56, SIZE_MAX);
  pbw_out_char(out, '\n');
  draw_children(&self, &sizes->root, 0, 0, 0);
  if (sizes->largest_count) draw_largest(&self, list_top, width);
  pbw_out_string(out, "\n</svg>\n");
  pbw_out_free(&self.text);
}
