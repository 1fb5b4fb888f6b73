// The text format as people write it: in any style, with UTF-8 as it is and each Any expanded.
#include "engine/base/utf8.h"
#include "engine/format/text/parse.h"
#include "engine/format/text/writer.h"
#include "engine/view/validate.h"

typedef pbw_styled_writer writer;

// Where the fields of one message go.
typedef struct block {
  size_t depth;  // Of indentation.
  bool is_inline;
  bool is_bare;  // Its first field starts where the output stands.
  size_t count;
  bool is_any;  // Some readers take no separator after what an Any holds.
} block;

static void put(writer* self, pbw_bytes text) { pbw_out_write(self->out, text.data, text.size); }

// ---- Scalars ----

static void write_string(writer* self, pbw_bytes text) {
  char quote = self->style->quote ? self->style->quote : '"';
  bool is_text = pbw_utf8_is_valid(text.data, text.size);
  pbw_out_char(self->out, quote);
  for (size_t i = 0, size; i < text.size; i += size) {
    uint32_t c = (uint8_t)text.data[i];
    size = is_text && c >= 0x80 ? pbw_utf8_decode(text.data + i, text.size - i, &c) : 1;
    if (c == (uint8_t)quote || c == '\\' || c == '\n' || c == '\r' || c == '\t') {
      pbw_out_char(self->out, '\\');
      pbw_out_char(self->out, (char)(c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c));
    } else if (pbw_is_control(c) || pbw_reorders_line(c) || (c >= 0x80 && !is_text)) {
      for (size_t j = i; j < i + size; j++)
        pbw_out_format(self->out, "\\%03o", (uint8_t)text.data[j]);
    } else {
      pbw_out_write(self->out, text.data + i, size);
    }
  }
  pbw_out_char(self->out, quote);
}

// ---- Fields ----

static void start_field(writer* self, block* place) {
  const pbw_style* style = self->style;
  if (place->count && style->separator) pbw_out_char(self->out, style->separator);
  if (place->is_inline) {
    bool has_space = place->count ? !(style->is_tight && style->separator)
                                  : style->pads_blocks && !place->is_bare;
    pbw_out_fill(self->out, ' ', has_space);
  } else if (place->count || !place->is_bare) {
    pbw_style_break(self->out, style, place->depth);
  }
  place->count++;
}

void pbw_write_styled_name(pbw_styled_writer* self, const pbw_field* field) {
  put(self, field->text_name);
  put(self, field->message ? self->style->before_block : self->style->colon);
}

static pbw_status write_value(writer* self, const pbw_view* value, const block* place);

// The elements of a list, or the entries of a map by key.
typedef struct elements {
  pbw_cursor cursor;
  pbw_entries entries;
  size_t index;
} elements;

static pbw_status next_element(writer* self, const pbw_view* list, elements* rest,
                               pbw_view* element) {
  if (list->kind == PBW_KIND_LIST) return pbw_cursor_next(self->reader, &rest->cursor, element);
  return rest->index++ < rest->entries.count ? PBW_OK : PBW_END;
}

static block open_block(writer* self, const block* outer) {
  pbw_out_char(self->out, self->style->uses_angles ? '<' : '{');
  return (block){.depth = outer->depth + self->style->indent,
                 .is_inline = outer->is_inline || self->style->inlines_blocks};
}

static void close_block(writer* self, const block* inner) {
  const pbw_style* style = self->style;
  if (inner->count && style->separator && style->ends_fields && !inner->is_inline && !inner->is_any)
    pbw_out_char(self->out, style->separator);
  if (inner->is_inline) pbw_out_fill(self->out, ' ', inner->count && style->pads_blocks);
  if (!inner->is_inline) pbw_style_break(self->out, style, inner->depth - style->indent);
  pbw_out_char(self->out, style->uses_angles ? '>' : '}');
}

static pbw_status write_single(writer* self, const pbw_field* field, const pbw_view* value,
                               block* place) {
  start_field(self, place);
  pbw_write_styled_name(self, field);
  return write_value(self, value, place);
}

static pbw_status write_entry(writer* self, const pbw_field* map, const pbw_entry* entry,
                              const block* place) {
  block inner = open_block(self, place);
  PBW_TRY(write_single(self, pbw_map_key(map), &entry->key, &inner));
  PBW_TRY(write_single(self, pbw_map_value(map), &entry->value, &inner));
  close_block(self, &inner);
  return PBW_OK;
}

static pbw_status write_repeated(writer* self, const pbw_view* list, block* place) {
  const pbw_field* field = list->field;
  const pbw_style* style = self->style;
  elements rest = {0};
  if (list->kind == PBW_KIND_LIST) pbw_cursor_init(&rest.cursor, list);
  if (list->kind == PBW_KIND_MAP)
    PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, list, &rest.entries));
  bool has_brackets = field->message ? style->lists_blocks : style->lists_scalars;
  block inner = *place;
  if (has_brackets) {
    start_field(self, place);
    pbw_write_styled_name(self, field);
    pbw_out_char(self->out, '[');
    inner = (block){.depth = place->depth + style->indent,
                    .is_inline = place->is_inline || (!field->message && style->inlines_lists)};
  }
  pbw_view element = {0};
  for (pbw_status status;
       !self->out->failure && (status = next_element(self, list, &rest, &element)) != PBW_END;) {
    PBW_TRY(status);
    if (has_brackets) {
      if (inner.count) pbw_out_char(self->out, ',');
      if (inner.is_inline)
        pbw_out_fill(self->out, ' ', inner.count ? !style->is_tight : style->pads_lists);
      if (!inner.is_inline) pbw_style_break(self->out, style, inner.depth);
      inner.count++;
    } else {
      start_field(self, place);
      pbw_write_styled_name(self, field);
    }
    PBW_TRY(rest.index ? write_entry(self, field, &rest.entries.items[rest.index - 1], &inner)
                       : write_value(self, &element, &inner));
  }
  if (!has_brackets) return PBW_OK;
  if (inner.is_inline) pbw_out_fill(self->out, ' ', style->pads_lists);
  if (!inner.is_inline) pbw_style_break(self->out, style, place->depth);
  pbw_out_char(self->out, ']');
  return PBW_OK;
}

static pbw_status write_field(writer* self, const pbw_member* member, block* place) {
  return member->value.kind >= PBW_KIND_LIST
             ? write_repeated(self, &member->value, place)
             : write_single(self, member->field, &member->value, place);
}

// Lays out anew the lines that protoc would print.
static void write_lines(writer* self, pbw_bytes lines, block* place) {
  for (const char *at = lines.data, *end = at + lines.size, *stop; at < end; at = stop + 1) {
    stop = memchr(at, '\n', (size_t)(end - at));
    size_t level = strspn(at, " ") / 2;
    at += 2 * level;
    if (!level && *at != '}') {
      start_field(self, place);
    } else if (place->is_inline) {
      pbw_out_char(self->out, ' ');
    } else {
      pbw_style_break(self->out, self->style, place->depth + level * self->style->indent);
    }
    pbw_out_write(self->out, at, (size_t)(stop - at));
  }
}

PBW_NOINLINE static pbw_status write_unknown(writer* self, const pbw_view* message, block* place) {
  if (self->omit_unknown) return pbw_count_unknown(self->reader, message, &self->dropped);
  pbw_out lines;
  pbw_out_init_memory(&lines, self->reader->scratch.budget);
  pbw_status status = pbw_write_unknown(self->reader, &lines, message, 0, &self->dropped);
  if (status == PBW_OK && !lines.failure) write_lines(self, pbw_out_bytes(&lines), place);
  return pbw_out_close(&lines, status, self->reader->error);
}

// ---- Messages ----

static bool fits_brackets(pbw_bytes url) {
  for (size_t i = 0; i < url.size; i++) {
    if (!pbw_text_is_url_character(url.data + i, url.data + url.size)) return false;
  }
  return url.size && *url.data != '/';
}

PBW_NOINLINE pbw_status pbw_unpack_for_text(pbw_reader* reader, const pbw_view* any,
                                            pbw_view* content, pbw_bytes* url, bool* has_unknown) {
  PBW_TRY(pbw_view_unpack_any(reader, any, content, url));
  if (!content->kind) return PBW_OK;
  pbw_error** error = reader->error;
  pbw_error* fault = NULL;
  pbw_findings findings = {0};
  reader->error = &fault;
  pbw_status status = pbw_validate(reader, content->type, pbw_view_bytes(content), &findings);
  reader->error = error;
  if (status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT) {
    pbw_error_append(error, fault);
    return status;
  }
  pbw_error_free(fault);
  *has_unknown = findings.unknown_count;
  if (status != PBW_OK || !fits_brackets(*url)) *content = (pbw_view){0};
  return PBW_OK;
}

static pbw_status write_fields(writer* self, const pbw_view* message, block* place) {
  pbw_reader* reader = self->reader;
  if (self->level++ > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  pbw_view content = {0};
  pbw_bytes url;
  bool has_unknown = false;
  if (message->type->well_known == kUpb_WellKnown_Any)
    PBW_TRY(pbw_unpack_for_text(reader, message, &content, &url, &has_unknown));
  // As bytes, those are sure to read back the same.
  if (has_unknown) content.kind = PBW_KIND_NULL;
  if (content.kind) {
    place->is_any = true;
    start_field(self, place);
    pbw_out_char(self->out, '[');
    put(self, url);
    pbw_out_char(self->out, ']');
    put(self, self->style->before_block);
    PBW_TRY(write_value(self, &content, place));
  }
  for (size_t i = 0; i < members.count && !content.kind; i++)
    PBW_TRY(write_field(self, &members.items[i], place));
  if (members.has_unknown) PBW_TRY(write_unknown(self, message, place));
  pbw_arena_release(&reader->scratch, mark);
  self->level--;
  return PBW_OK;
}

static pbw_status write_value(writer* self, const pbw_view* value, const block* place) {
  if (value->kind == PBW_KIND_MESSAGE) {
    block inner = open_block(self, place);
    PBW_TRY(write_fields(self, value, &inner));
    close_block(self, &inner);
  } else if (value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES) {
    write_string(self, pbw_view_bytes(value));
  } else {
    pbw_write_text_scalar(self->out, value);
  }
  return PBW_OK;
}

pbw_status pbw_write_styled_value(pbw_styled_writer* self, const pbw_view* value) {
  return write_value(self, value, &(block){.is_inline = self->style->is_inline});
}

pbw_status pbw_write_styled_field(pbw_styled_writer* self, const pbw_member* member) {
  return write_field(self, member, &(block){.is_inline = self->style->is_inline, .is_bare = true});
}

pbw_status pbw_write_styled_fields(pbw_styled_writer* self, const pbw_view* message,
                                   size_t* count) {
  block place = {.is_inline = self->style->is_inline, .is_bare = true};
  pbw_status status = write_fields(self, message, &place);
  *count = place.count;
  return status;
}
