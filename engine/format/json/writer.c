#include <stdlib.h>

#include "engine/base/quote.h"
#include "engine/base/utf8.h"
#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/format/common/writing.h"
#include "engine/format/json/walk.h"

typedef pbw_json_walk walk;

// ---- Punctuation ----

PBW_INLINE void paint(walk* self, pbw_json_colour colour) {
  if (PBW_UNLIKELY(self->options.style.colour)) {
    pbw_json_paint(self->out, &self->options.style, colour);
  }
}

static void start_styled_item(walk* self, char mark) {
  pbw_json_punctuation(self->out, &self->options.style, mark);
  self->level += mark != ',';
  pbw_json_break(self->out, &self->options.style, self->level);
}

// `*mark` starts as the opening bracket, which is written with the first item, and becomes a comma.
PBW_INLINE void start_item(walk* self, char* mark) {
  if (PBW_UNLIKELY(self->is_styled)) {
    start_styled_item(self, *mark);
  } else {
    pbw_out_char(self->out, *mark);
  }
  *mark = ',';
}

static void close_styled(walk* self, char mark, char closer) {
  if (mark == ',') pbw_json_break(self->out, &self->options.style, --self->level);
  paint(self, PBW_COLOUR_PUNCTUATION);
  if (mark != ',') pbw_out_char(self->out, mark);
  pbw_out_char(self->out, closer);
  paint(self, PBW_COLOUR_NONE);
}

PBW_INLINE void close_items(walk* self, char mark, char closer) {
  if (PBW_UNLIKELY(self->is_styled || mark != ',')) {
    close_styled(self, mark, closer);
  } else {
    pbw_out_char(self->out, closer);
  }
}

static void start_keyed_item(walk* self, char* mark, pbw_bytes key) {
  start_item(self, mark);
  pbw_json_key(self->out, &self->options.style, key);
}

PBW_INLINE void start_field(walk* self, char* mark, const pbw_field* field) {
  bool schema_names = self->options.schema_names;
  if (PBW_UNLIKELY(self->is_styled)) {
    bool has_own_name = schema_names || field->yields_json_name;
    start_keyed_item(self, mark, has_own_name ? field->name : field->json_name);
    return;
  }
  start_item(self, mark);
  pbw_out_label(self->out, schema_names ? field->name_key : field->json_key);
}

// ---- Scalars ----

static void write_word(walk* self, pbw_json_colour colour, const char* word) {
  paint(self, colour);
  pbw_out_string(self->out, word);
  paint(self, PBW_COLOUR_NONE);
}

static void write_number(walk* self, uint8_t kind, uint64_t bits, bool is_quoted) {
  char text[PBW_JQ_NUMBER_MAX];
  if (PBW_UNLIKELY(self->options.style.colour)) {
    *pbw_json_format_number(self, text, kind, bits, is_quoted) = '\0';
    write_word(self, *text == '"' ? PBW_COLOUR_STRING : PBW_COLOUR_SCALAR, text);
    return;
  }
  self->out->at =
      pbw_json_format_number(self, pbw_out_reserve(self->out, sizeof text), kind, bits, is_quoted);
}

static void write_enum(walk* self, const pbw_view* value) {
  if (value->enumeration->is_null_value && !self->is_typed && !value->integer) {
    write_word(self, PBW_COLOUR_NULL, "null");
    return;
  }
  const pbw_enum_value* named = self->options.enums_as_numbers ? NULL : pbw_view_enum_value(value);
  if (!named) {
    write_number(self, PBW_KIND_INT, value->unsigned_integer, false);
    return;
  }
  paint(self, PBW_COLOUR_STRING);
  pbw_out_json_string(self->out, named->name, named->name_size);
  paint(self, PBW_COLOUR_NONE);
}

static void write_bytes(walk* self, const pbw_view* value, bool is_hex) {
  paint(self, PBW_COLOUR_STRING);
  pbw_out_char(self->out, '"');
  (is_hex ? pbw_out_hex : pbw_out_base64)(self->out, value->data, value->size);
  pbw_out_char(self->out, '"');
  paint(self, PBW_COLOUR_NONE);
}

PBW_COLD static pbw_status fail_not_text(walk* self, const pbw_view* value) {
  return pbw_reader_fail_in(self->reader, PBW_ERROR_DATA, value,
                            "JSON cannot hold a string that is not UTF-8; the text format can");
}

PBW_COLD static pbw_status write_not_text(walk* self, const pbw_view* value) {
  if (!self->is_typed) return fail_not_text(self, value);
  char mark = '{';
  start_keyed_item(self, &mark, pbw_bytes_of("base64"));
  write_bytes(self, value, false);
  close_items(self, mark, '}');
  return PBW_OK;
}

static bool is_text(const pbw_view* string) {
  return !(string->flags & PBW_VIEW_UNCHECKED) || pbw_utf8_is_valid(string->data, string->size);
}

static pbw_status write_string(walk* self, const pbw_view* value) {
  if (!is_text(value)) return write_not_text(self, value);
  paint(self, PBW_COLOUR_STRING);
  pbw_out_json_string(self->out, value->data, value->size);
  paint(self, PBW_COLOUR_NONE);
  return PBW_OK;
}

// ---- Values ----

static pbw_status write_message(walk* self, const pbw_view* message);
static pbw_status write_list(walk* self, const pbw_view* list);

// The usual kinds are settled here, without a call.
PBW_INLINE pbw_status write_value(walk* self, const pbw_field* field, const pbw_view* value) {
  switch (value->kind) {
    case PBW_KIND_STRING:
      if (!self->options.style.colour &&
          pbw_out_plain_string(self->out, value->data, value->size, '"')) {
        return PBW_OK;
      }
      return write_string(self, value);
    case PBW_KIND_INT:
    case PBW_KIND_UINT:
      write_number(self, value->kind, value->unsigned_integer, pbw_json_quotes(self, field));
      return PBW_OK;
    case PBW_KIND_MESSAGE:
      return write_message(self, value);
    case PBW_KIND_LIST:
      return write_list(self, value);
    case PBW_KIND_BYTES:
      if (self->is_typed || !pbw_field_is_hex(field)) return pbw_json_walk_value(self, value);
      write_bytes(self, value, true);
      return PBW_OK;
    default:
      return pbw_json_walk_value(self, value);
  }
}

// As many numbers as fit one reservation, each with its comma.
enum { kNumbersAtOnce = PBW_OUT_RESERVE_MAX / (PBW_JQ_NUMBER_MAX + 1) };

PBW_INLINE void write_compactly_as(walk* self, char mark, uint8_t kind, bool is_quoted,
                                   const uint64_t* values, size_t count) {
  for (size_t i = 0; i < count;) {
    char* at = pbw_out_reserve(self->out, PBW_OUT_RESERVE_MAX);
    for (size_t stop = PBW_MIN(count, i + kNumbersAtOnce); i < stop; i++, mark = ',') {
      *at = mark;
      at = pbw_json_format_number(self, at + 1, kind, values[i], is_quoted);
    }
    self->out->at = at;
  }
}

// Tensors are mostly floats and signed integers, so each gets a loop of its own.
static void write_compactly(walk* self, char mark, const pbw_field* field, const uint64_t* values,
                            size_t count) {
  bool is_quoted = pbw_json_quotes(self, field);
  if (field->element_kind == PBW_KIND_FLOAT) {
    write_compactly_as(self, mark, PBW_KIND_FLOAT, false, values, count);
  } else if (field->element_kind == PBW_KIND_INT) {
    write_compactly_as(self, mark, PBW_KIND_INT, is_quoted, values, count);
  } else {
    write_compactly_as(self, mark, field->element_kind, is_quoted, values, count);
  }
}

static pbw_batch_writer write_batch;

// After the list's first element. The tally is apart, since other threads read the walk.
static PBW_NOINLINE void write_batches(walk* self, pbw_cursor* cursor) {
  pbw_omissions tally = self->tally;
  pbw_write_batches(self->reader, self->out, cursor, &tally, write_batch, self);
  self->tally = tally;
}

// Apart, so that its buffer is not in every frame of the recursion.
PBW_NOINLINE static pbw_status write_numbers(walk* self, pbw_cursor* cursor, char* mark) {
  const pbw_field* field = cursor->field;
  bool is_compact = !self->is_styled && field->element_kind != PBW_KIND_BOOL && !field->enumeration;
  uint64_t values[8 * kNumbersAtOnce];
  size_t count;
  do {
    PBW_TRY(pbw_cursor_read(self->reader, cursor, values, PBW_COUNT(values), &count));
    if (is_compact && count) {
      write_compactly(self, *mark, field, values, count);
      *mark = ',';
    }
    for (size_t i = 0; i < count && !is_compact; i++) {
      pbw_view value = pbw_view_of_bits(field, values[i]);
      start_item(self, mark);
      PBW_TRY(pbw_json_walk_field(self, field, &value));
    }
    if (count && pbw_is_worth_batches(self->reader, cursor)) write_batches(self, cursor);
  } while (count && !self->out->failure);
  return PBW_OK;
}

PBW_INLINE pbw_status write_elements(walk* self, pbw_cursor* cursor, char* mark) {
  if (pbw_reads_in_bulk(self->reader, cursor->field)) return write_numbers(self, cursor, mark);
  while (!self->out->failure) {
    pbw_view element;
    pbw_status status = pbw_cursor_next(self->reader, cursor, &element);
    if (status == PBW_END) break;
    PBW_TRY(status);
    start_item(self, mark);
    PBW_TRY(write_value(self, cursor->field, &element));
    if (pbw_is_worth_batches(self->reader, cursor)) write_batches(self, cursor);
  }
  return PBW_OK;
}

static pbw_status write_batch(const void* context, pbw_reader* reader, pbw_out* out,
                              pbw_cursor* cursor, pbw_omissions* tally) {
  walk self = *(const walk*)context;
  self.reader = reader;
  self.out = out;
  self.tally = (pbw_omissions){0};
  pbw_status status = write_elements(&self, cursor, &(char){','});
  *tally = self.tally;
  return status;
}

static pbw_status write_list(walk* self, const pbw_view* list) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  char mark = '[';
  PBW_TRY(write_elements(self, &cursor, &mark));
  close_items(self, mark, ']');
  return PBW_OK;
}

static pbw_status start_entry(walk* self, char* mark, const pbw_view* key) {
  char digits[PBW_NUMBER_MAX];
  pbw_bytes name = {digits, 0};
  if (key->kind == PBW_KIND_BOOL) {
    name = pbw_bytes_of(key->integer ? "true" : "false");
  } else if (key->kind == PBW_KIND_INT) {
    name.size = (size_t)(pbw_format_int(digits, key->integer) - digits);
  } else if (key->kind == PBW_KIND_UINT) {
    name.size = (size_t)(pbw_format_uint(digits, key->unsigned_integer) - digits);
  } else if (is_text(key)) {
    name = pbw_view_bytes(key);
  } else {
    return fail_not_text(self, key);
  }
  start_keyed_item(self, mark, name);
  return PBW_OK;
}

static int compare_places(const void* a, const void* b) {
  uintptr_t first = (uintptr_t)((const pbw_entry*)a)->key.data;
  uintptr_t second = (uintptr_t)((const pbw_entry*)b)->key.data;
  return (first > second) - (first < second);
}

static pbw_status write_map(walk* self, const pbw_view* map) {
  pbw_arena* scratch = &self->reader->scratch;
  pbw_mark scratch_mark = pbw_arena_mark(scratch);
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, scratch, map, &entries));
  if (PBW_UNLIKELY(self->options.keeps_order) && entries.count &&
      entries.items->key.kind == PBW_KIND_STRING) {
    qsort(entries.items, entries.count, sizeof *entries.items, compare_places);
  }
  char mark = '{';
  for (size_t i = 0; i < entries.count && !self->out->failure; i++) {
    PBW_TRY(start_entry(self, &mark, &entries.items[i].key));
    PBW_TRY(write_value(self, pbw_map_value(map->field), &entries.items[i].value));
  }
  close_items(self, mark, '}');
  pbw_arena_release(scratch, scratch_mark);
  return PBW_OK;
}

pbw_status pbw_json_walk_value(walk* self, const pbw_view* value) {
  switch (value->kind) {
    case PBW_KIND_BOOL:
      write_word(self, PBW_COLOUR_SCALAR, value->integer ? "true" : "false");
      return PBW_OK;
    case PBW_KIND_INT:
    case PBW_KIND_UINT:
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      write_number(self, value->kind, value->unsigned_integer, false);
      return PBW_OK;
    case PBW_KIND_ENUM:
      write_enum(self, value);
      return PBW_OK;
    case PBW_KIND_STRING:
      return write_string(self, value);
    case PBW_KIND_BYTES:
      if (value->flags & PBW_VIEW_NOT_TEXT) return write_not_text(self, value);
      write_bytes(self, value, value->flags & PBW_VIEW_HEX);
      return PBW_OK;
    case PBW_KIND_MESSAGE:
      return write_message(self, value);
    case PBW_KIND_LIST:
      return write_list(self, value);
    case PBW_KIND_MAP:
      return write_map(self, value);
    default:
      write_word(self, PBW_COLOUR_NULL, "null");
      return PBW_OK;
  }
}

pbw_status pbw_json_walk_field(walk* self, const pbw_field* field, const pbw_view* value) {
  return write_value(self, field, value);
}

// ---- Messages ----

// Puts the unset fields that have no presence among the members.
PBW_NOINLINE static pbw_status add_defaults(walk* self, const pbw_type* type,
                                            pbw_members* members) {
  pbw_member* all = PBW_NEW(&self->reader->scratch, pbw_member, type->field_count);
  if (!all) return pbw_reader_fail_memory(self->reader);
  size_t count = 0;
  for (size_t i = 0, next = 0; i < type->field_count; i++) {
    const pbw_field* field = &type->fields[i];
    if (next < members->count && members->items[next].field->index == i) {
      all[count++] = members->items[next++];
    } else if (!field->has_presence && !field->is_extension) {
      all[count].field = field;
      pbw_view_default(self->reader, field, &all[count++].value);
    }
  }
  members->items = all;
  members->count = count;
  return PBW_OK;
}

// The rest of an object: all of it if `mark` is its brace.
static pbw_status write_fields(walk* self, const pbw_view* message, char mark) {
  pbw_reader* reader = self->reader;
  pbw_mark scratch_mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  if (PBW_UNLIKELY(members.has_unknown)) {
    PBW_TRY(pbw_count_unknown(reader, message, &self->tally.dropped));
  }
  if (self->options.defaults) PBW_TRY(add_defaults(self, message->type, &members));
  for (size_t i = 0; i < members.count; i++) {
    start_field(self, &mark, members.items[i].field);
    PBW_TRY(write_value(self, members.items[i].field, &members.items[i].value));
  }
  close_items(self, mark, '}');
  pbw_arena_release(&reader->scratch, scratch_mark);
  return PBW_OK;
}

static pbw_status start_any(walk* self, char* mark, pbw_bytes url) {
  start_keyed_item(self, mark, pbw_bytes_of("@type"));
  pbw_view text = {
      .kind = PBW_KIND_STRING, .flags = PBW_VIEW_UNCHECKED, .data = url.data, .size = url.size};
  return write_string(self, &text);
}

// ProtoJSON has no form for this, so the bytes go under a key that no field can have.
static pbw_status write_unresolved_any(walk* self, const pbw_view* any, pbw_bytes url) {
  if (self->is_typed) return write_fields(self, any, '{');
  pbw_view value;
  PBW_TRY(pbw_view_get(self->reader, any, &any->type->fields[1], &value));
  if (value.kind == PBW_KIND_NULL) value = (pbw_view){.kind = PBW_KIND_BYTES};
  char mark = '{';
  if (url.size || value.size) {
    PBW_TRY(start_any(self, &mark, url));
    start_keyed_item(self, &mark, pbw_bytes_of("@value"));
    write_bytes(self, &value, false);
    self->tally.unresolved++;
  }
  close_items(self, mark, '}');
  return PBW_OK;
}

PBW_NOINLINE static pbw_status write_any(walk* self, const pbw_view* any) {
  pbw_view content;
  pbw_bytes url = {"", 0};
  PBW_TRY(pbw_view_unpack_any(self->reader, any, &content, &url));
  if (!self->is_typed) PBW_TRY(pbw_count_unknown(self->reader, any, &self->tally.dropped));
  if (content.kind != PBW_KIND_MESSAGE) return write_unresolved_any(self, any, url);
  char mark = '{';
  PBW_TRY(start_any(self, &mark, url));
  if (!pbw_json_has_own_form(self, content.type)) {
    if (self->depth++ > self->reader->limits.max_depth) {
      return pbw_reader_fail_depth(self->reader, any);
    }
    PBW_TRY(write_fields(self, &content, mark));
    self->depth--;
    return PBW_OK;
  }
  start_keyed_item(self, &mark, pbw_bytes_of("value"));
  PBW_TRY(write_message(self, &content));
  close_items(self, mark, '}');
  return PBW_OK;
}

static pbw_status write_message(walk* self, const pbw_view* message) {
  if (PBW_UNLIKELY(self->depth++ > self->reader->limits.max_depth)) {
    return pbw_reader_fail_depth(self->reader, message);
  }
  if (PBW_LIKELY(!pbw_json_has_own_form(self, message->type))) {
    bool is_written = self->may_go_direct &&
                      pbw_direct_begin(&self->direct, self->reader, self->out, message) &&
                      pbw_json_walk_directly(self, message);
    if (!is_written) PBW_TRY(write_fields(self, message, '{'));
  } else if (message->type->well_known == kUpb_WellKnown_Any) {
    PBW_TRY(write_any(self, message));
  } else {
    PBW_TRY(pbw_json_walk_well_known(self, message));
  }
  self->depth--;
  return PBW_OK;
}

// `field` holds the view, or is NULL.
static pbw_status run(walk* self, const pbw_field* field, const pbw_view* view) {
  const pbw_json_style* style = &self->options.style;
  self->is_styled = style->indent || style->colour;
  self->may_go_direct = !style->colour && !style->use_tabs && !self->options.defaults;
  pbw_mark mark = pbw_arena_mark(&self->reader->scratch);
  pbw_status status =
      field ? pbw_json_walk_field(self, field, view) : pbw_json_walk_value(self, view);
  pbw_arena_release(&self->reader->scratch, mark);
  return status;
}

pbw_status pbw_write_json_field(pbw_reader* reader, pbw_out* out, const pbw_field* field,
                                const pbw_view* value, const pbw_json_options* options,
                                pbw_omissions* tally) {
  walk self = {.reader = reader, .out = out, .options = *options};
  pbw_status status = run(&self, field, value);
  *tally = self.tally;
  return status;
}

pbw_status pbw_write_json(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                          const pbw_json_options* options, pbw_omissions* tally) {
  return pbw_write_json_field(reader, out, NULL, message, options, tally);
}

pbw_status pbw_write_typed_json(pbw_reader* reader, pbw_out* out, const pbw_view* view,
                                const pbw_json_style* style, size_t level) {
  return pbw_tally_typed_json(reader, out, view, style, level, &(uint64_t){0});
}

pbw_status pbw_tally_typed_json(pbw_reader* reader, pbw_out* out, const pbw_view* view,
                                const pbw_json_style* style, size_t level, uint64_t* dropped) {
  walk self = {.reader = reader,
               .out = out,
               .options = {.style = *style, .schema_names = true},
               .is_typed = true,
               .level = level};
  pbw_status status = run(&self, NULL, view);
  *dropped += self.tally.dropped;
  return status;
}
