#include "engine/format/text/writer.h"

#include "engine/base/quote.h"
#include "engine/format/common/batches.h"
#include "engine/format/common/direct.h"
#include "engine/format/common/writing.h"

typedef struct writer {
  pbw_reader* reader;
  pbw_out* out;
  bool omit_unknown;
  size_t deepest_level;
  uint64_t* dropped;
  pbw_direct direct;
} writer;

static pbw_status write_fields(writer* self, const pbw_view* message, size_t level);

// Starts a line with the field's name and the two characters that follow it.
PBW_INLINE void write_label(pbw_out* out, const pbw_field* field, size_t level, const char* after) {
  pbw_out_indent(out, ' ', 2 * level);
  pbw_out_label(out, field->text_name);
  pbw_out_write(out, after, 2);
}

PBW_INLINE void open_block(pbw_out* out, const pbw_field* field, size_t level) {
  write_label(out, field, level, " {");
  pbw_out_char(out, '\n');
}

PBW_INLINE void close_block(pbw_out* out, size_t level) {
  pbw_out_indent(out, ' ', 2 * level);
  pbw_out_write(out, "}\n", 2);
}

PBW_INLINE void write_scalar(pbw_out* out, const pbw_field* field, const pbw_view* value,
                             size_t level) {
  write_label(out, field, level, ": ");
  if (value->kind == PBW_KIND_INT) {
    pbw_out_int(out, value->integer);
  } else if (value->kind != PBW_KIND_STRING ||
             !pbw_out_plain_string(out, value->data, value->size, '\'')) {
    pbw_write_text_scalar(out, value);
  }
  pbw_out_char(out, '\n');
}

PBW_INLINE pbw_status write_value(writer* self, const pbw_field* field, const pbw_view* value,
                                  size_t level) {
  if (value->kind != PBW_KIND_MESSAGE) {
    write_scalar(self->out, field, value, level);
    return PBW_OK;
  }
  open_block(self->out, field, level);
  PBW_TRY(write_fields(self, value, level + 1));
  close_block(self->out, level);
  return PBW_OK;
}

typedef struct list_place {
  const writer* writer;
  size_t level;
} list_place;

static pbw_status write_elements(writer* self, pbw_cursor* cursor, size_t level);

static pbw_status write_batch(const void* context, pbw_reader* reader, pbw_out* out,
                              pbw_cursor* cursor, pbw_omissions* tally) {
  const list_place* place = context;
  writer self = *place->writer;
  self.reader = reader;
  self.out = out;
  self.dropped = &tally->dropped;
  return write_elements(&self, cursor, place->level);
}

static PBW_NOINLINE void write_batches(writer* self, pbw_cursor* cursor, size_t level) {
  pbw_omissions tally = {0};
  pbw_write_batches(self->reader, self->out, cursor, &tally, write_batch,
                    &(list_place){self, level});
  if (tally.dropped) *self->dropped += tally.dropped;
}

// Apart, so that its buffer is not in every frame of the recursion.
PBW_NOINLINE static pbw_status write_numbers(writer* self, pbw_cursor* cursor, size_t level) {
  uint64_t values[128];
  size_t count;
  do {
    PBW_TRY(pbw_cursor_read(self->reader, cursor, values, PBW_COUNT(values), &count));
    for (size_t i = 0; i < count; i++) {
      pbw_view value = pbw_view_of_bits(cursor->field, values[i]);
      write_scalar(self->out, cursor->field, &value, level);
    }
    if (pbw_is_worth_batches(self->reader, cursor)) write_batches(self, cursor, level);
  } while (count && !self->out->failure);
  return PBW_OK;
}

static pbw_status write_elements(writer* self, pbw_cursor* cursor, size_t level) {
  if (pbw_reads_in_bulk(self->reader, cursor->field)) return write_numbers(self, cursor, level);
  while (!self->out->failure) {
    pbw_view element;
    pbw_status status = pbw_cursor_next(self->reader, cursor, &element);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    PBW_TRY(write_value(self, cursor->field, &element, level));
    if (pbw_is_worth_batches(self->reader, cursor)) write_batches(self, cursor, level);
  }
  return PBW_OK;
}

static pbw_status write_list(writer* self, const pbw_view* list, size_t level) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  return write_elements(self, &cursor, level);
}

static pbw_status write_map(writer* self, const pbw_view* map, size_t level) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  // An entry is indented, but is not a level of nesting.
  self->deepest_level++;
  for (size_t i = 0; i < entries.count && !self->out->failure; i++) {
    open_block(self->out, map->field, level);
    write_scalar(self->out, pbw_map_key(map->field), &entries.items[i].key, level + 1);
    PBW_TRY(write_value(self, pbw_map_value(map->field), &entries.items[i].value, level + 1));
    close_block(self->out, level);
  }
  self->deepest_level--;
  return PBW_OK;
}

// A failure leaves scratch memory for pbw_write_text to release.
static pbw_status write_fields(writer* self, const pbw_view* message, size_t level) {
  pbw_reader* reader = self->reader;
  if (PBW_UNLIKELY(level > self->deepest_level)) return pbw_reader_fail_depth(reader, message);
  if (pbw_direct_begin(&self->direct, reader, self->out, message) &&
      pbw_write_text_directly(&self->direct, self->out, message, level, self->deepest_level)) {
    return PBW_OK;
  }
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  for (size_t i = 0; i < members.count; i++) {
    const pbw_view* value = &members.items[i].value;
    if (value->kind == PBW_KIND_LIST) {
      PBW_TRY(write_list(self, value, level));
    } else if (value->kind == PBW_KIND_MAP) {
      PBW_TRY(write_map(self, value, level));
    } else {
      PBW_TRY(write_value(self, members.items[i].field, value, level));
    }
  }
  if (PBW_UNLIKELY(members.has_unknown)) {
    PBW_TRY(self->omit_unknown
                ? pbw_count_unknown(reader, message, self->dropped)
                : pbw_write_unknown(reader, self->out, message, level, self->dropped));
  }
  pbw_arena_release(&reader->scratch, mark);
  return PBW_OK;
}

pbw_status pbw_write_text(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                          const pbw_text_options* options, uint64_t* dropped) {
  size_t deepest_level = options->level + PBW_MIN(reader->limits.max_depth, SIZE_MAX / 4);
  writer self = {reader, out, options->omit_unknown, deepest_level, dropped, {0}};
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = write_fields(&self, message, options->level);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}
