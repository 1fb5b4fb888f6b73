// Rows as text: joined into strings, or printed as JSON, straight from their columns.
#include <math.h>

#include "engine/base/plain.h"
#include "engine/format/json/writer.h"
#include "engine/query/plan/batch.h"
#include "engine/value/print.h"
#include "engine/view/prefix.h"

// A string up to this size is copied in one reservation, with room for what surrounds it.
enum { kShortText = PBW_OUT_RESERVE_MAX - 64 };
// Anything larger is for the machine, which writes it out as it goes.
enum { kLargestPrinted = 256 << 10 };

// Writes a number, or a string that needs no escape, and returns its end. Else NULL. `at` has
// PBW_JQ_NUMBER_MAX bytes of room, and more is reserved here if need be.
PBW_INLINE char* write_usual(pbw_out* out, char* at, const pbw_view* value, bool is_quoted) {
  if (value->kind == PBW_KIND_INT) return pbw_format_int(at, value->integer);
  if (value->kind == PBW_KIND_UINT) return pbw_format_uint(at, value->unsigned_integer);
  if (value->kind == PBW_KIND_DOUBLE && isfinite(value->real))
    return pbw_format_double_as_jq(at, value->real);
  if (value->kind == PBW_KIND_FLOAT && isfinite(value->single))
    return pbw_format_float_as_jq(at, value->single);
  pbw_bytes text = pbw_view_bytes(value);
  if (value->kind == PBW_KIND_ENUM) {
    const pbw_enum_value* named = pbw_item_enum_value(&(pbw_item){*value, NULL});
    if (!named || value->enumeration->is_null_value) return NULL;
    text = (pbw_bytes){named->name, named->name_size};
  } else if (value->kind != PBW_KIND_STRING || text.size > kShortText) {
    return NULL;
  }
  out->at = at;
  at = pbw_out_reserve(out, PBW_MIN(text.size, (size_t)kShortText) + 2);
  *at = '"';
  at += is_quoted;
  if (text.size > kShortText || !pbw_copy_plain(at, text.data, text.size, '"')) return NULL;
  at[text.size] = '"';
  return at + text.size + is_quoted;
}

// ---- Joining ----

static pbw_status write_cell(pbw_batch* batch, const pbw_builtin* builtin, const pbw_view* value) {
  if (!builtin) {
    pbw_out_write(&batch->text, value->data, value->size);
    return PBW_OK;
  }
  pbw_item cell = pbw_item_lent(value);
  return pbw_builtin_write_cell(&(pbw_call){.runtime = &batch->runtime, .builtin = builtin},
                                &batch->text, &cell);
}

pbw_status pbw_run_join(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  pbw_out* out = &batch->text;
  const pbw_builtin* builtin = stage->builtin;
  bool is_quoted = builtin && strcmp(builtin->name, "@csv") == 0;
  pbw_bytes separator = stage->inputs[0] ? pbw_view_bytes(pbw_input_of(batch, stage, 0)->values)
                        : builtin        ? pbw_bytes_of(is_quoted ? "," : "\t")
                                         : pbw_bytes_of("");
  const pbw_term* const* parts = stage->term->parts;
  size_t part_count = stage->term->count;
  for (size_t row = 0, count = pbw_column_of(batch, stage)->count; row < count; row++) {
    size_t start = pbw_out_bytes(out).size;
    for (size_t i = 0; i < part_count; i++) {
      const pbw_view* value = pbw_column_at(&batch->columns[parts[i]->column], row);
      if (i && PBW_UNLIKELY(separator.size > 1)) pbw_out_write(out, separator.data, separator.size);
      char* at = pbw_out_reserve(out, 64);
      if (i && separator.size == 1) *at++ = *separator.data;
      out->at = at;
      if (PBW_LIKELY((at = write_usual(out, at, value, is_quoted)) != NULL)) {
        out->at = at;
      } else {
        PBW_TRY(write_cell(batch, builtin, value));
      }
    }
    if (out->failure) return PBW_GIVE_UP;
    values[row] = pbw_batch_text_since(batch, start);
  }
  return pbw_batch_keep_text(batch, stage, values);
}

// ---- Printing ----

// The text between two columns of a result is the same in every row.
enum { kLabelMax = 32 };

typedef struct pbw_piece {
  char label[kLabelMax];
  uint32_t label_size;
  const pbw_column* column;  // Follows the label. Or NULL.
  const pbw_view* values;    // The column's, one load nearer.
  size_t stride;
} pbw_piece;

typedef struct piece_maker {
  pbw_batch* batch;
  PBW_VECTOR(pbw_piece) pieces;
} piece_maker;

// Makes pieces of what was written to the batch's text, and of a column after it.
static bool add_pieces(piece_maker* self, const pbw_column* column) {
  pbw_out* out = &self->batch->text;
  pbw_bytes rest = pbw_out_bytes(out);
  out->at = out->begin;
  do {
    pbw_piece* piece = PBW_PUSH(&self->batch->runtime.arena, &self->pieces);
    if (!piece) return false;
    *piece = (pbw_piece){.label_size = (uint32_t)PBW_MIN(rest.size, (size_t)kLabelMax)};
    memcpy(piece->label, rest.data, piece->label_size);
    rest = (pbw_bytes){rest.data + piece->label_size, rest.size - piece->label_size};
    if (!rest.size) piece->column = column;
  } while (rest.size);
  return !out->failure;
}

static bool add_term(piece_maker* self, const pbw_term* term) {
  const pbw_column* columns = self->batch->columns;
  pbw_out* out = &self->batch->text;
  if (term->kind == PBW_TERM_COLUMN) return add_pieces(self, &columns[term->column]);
  bool is_object = term->kind == PBW_TERM_OBJECT;
  pbw_out_char(out, is_object ? '{' : '[');
  for (uint32_t i = 0; i < term->count; i++) {
    if (i) pbw_out_char(out, ',');
    if (is_object) {
      const pbw_view* key = columns[term->parts[i++]->column].values;
      pbw_json_key(out, &(pbw_json_style){0}, pbw_view_bytes(key));
    }
    if (!add_term(self, term->parts[i])) return false;
  }
  pbw_out_char(out, is_object ? '}' : ']');
  return true;
}

static PBW_NOINLINE pbw_status print_any(pbw_batch* batch, const pbw_view* value,
                                         const pbw_print_options* options) {
  if (value->kind >= PBW_KIND_STRING && value->size > kLargestPrinted) return PBW_GIVE_UP;
  pbw_item item = pbw_item_lent(value);
  return pbw_item_print(&batch->runtime, &batch->text, &item, options);
}

static pbw_status print_pieces(pbw_batch* batch, size_t count, bool ends_lines) {
  static const pbw_print_options kPart = {.format = PBW_FORMAT_JSON, .no_newline = true};
  pbw_out* out = &batch->text;
  pbw_piece *first = batch->pieces, *end = first + batch->piece_count;
  for (pbw_piece* piece = first; piece < end; piece++) {
    piece->values = piece->column ? piece->column->values : NULL;
    piece->stride = piece->column ? piece->column->stride : 0;
  }
  for (size_t row = 0; row < count; row++) {
    for (const pbw_piece* piece = first; piece < end; piece++) {
      char* at = pbw_out_reserve(out, kLabelMax + 64);
      memcpy(at, piece->label, kLabelMax);
      out->at = at += piece->label_size;
      if (!piece->values) continue;
      const pbw_view* value = piece->values + row * piece->stride;
      // A wide result has more columns than the processor follows by itself.
      __builtin_prefetch(value + 2);
      if (PBW_LIKELY((at = write_usual(out, at, value, true)) != NULL)) {
        out->at = at;
      } else {
        PBW_TRY(print_any(batch, value, &kPart));
      }
    }
    if (ends_lines) pbw_out_char(out, '\n');
  }
  return PBW_OK;
}

static pbw_status print_raw(pbw_batch* batch, const pbw_column* column, size_t count,
                            const pbw_print_options* options) {
  pbw_out* out = &batch->text;
  pbw_bytes readable = batch->input.readable;
  bool ends_lines = !options->no_newline;
  for (size_t row = 0; row < count; row++) {
    const pbw_view* value = pbw_column_at(column, row);
    if (PBW_UNLIKELY(value->kind != PBW_KIND_STRING || value->size > kShortText)) {
      PBW_TRY(print_any(batch, value, options));
      continue;
    }
    char* at = pbw_out_reserve(out, value->size + 33);
    if (PBW_LIKELY(value->size <= 32 && pbw_has_room_for(readable, value->data, 32))) {
      memcpy(at, value->data, 32);
    } else {
      pbw_copy_short(at, value->data, value->size);
    }
    at[value->size] = '\n';
    out->at = at + value->size + ends_lines;
  }
  return PBW_OK;
}

static pbw_status print_rows(pbw_batch* batch, const pbw_print_options* options) {
  const pbw_term* result = batch->plan->result;
  size_t count = batch->columns[batch->plan->rows].count;
  if (options->indent || options->use_tabs || options->colour || options->sort_keys) {
    for (size_t row = 0; row < count; row++) {
      pbw_view value;
      PBW_TRY(pbw_batch_build(batch, result, row, &value));
      PBW_TRY(print_any(batch, &value, options));
    }
    return PBW_OK;
  }
  if (options->raw && result->kind == PBW_TERM_COLUMN)
    return print_raw(batch, &batch->columns[result->column], count, options);
  if (!batch->pieces) {
    piece_maker maker = {.batch = batch};
    if (!add_term(&maker, result) || (result->kind != PBW_TERM_COLUMN && !add_pieces(&maker, NULL)))
      return PBW_GIVE_UP;
    batch->pieces = maker.pieces.items;
    batch->piece_count = maker.pieces.count;
  }
  return print_pieces(batch, count, !options->no_newline);
}

pbw_status pbw_batch_print(pbw_batch* batch) {
  PBW_TRY(print_rows(batch, batch->around->print));
  return batch->text.failure ? PBW_GIVE_UP : PBW_OK;
}
