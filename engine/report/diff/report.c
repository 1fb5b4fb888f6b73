// Writes each difference as a line of text or as a JSON object.
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "engine/base/quote.h"
#include "engine/format/json/writer.h"
#include "engine/lex/chars.h"
#include "engine/report/common/preview.h"
#include "engine/report/common/well_known.h"
#include "engine/report/diff/walk.h"
#include "engine/tensor/walk.h"
#include "engine/view/path.h"

// The columns for a message or a list in a line, after which the rest is left out.
#define PREVIEW_WIDTH 100
// A larger value has only a preview in JSON.
#define LARGE_VALUE 4096
// What is shown of long bytes, before and after their first difference.
#define CONTEXT_BEFORE 12
#define CONTEXT_AFTER 28

static const pbw_json_style compact = {0};
static const char* const side_names[] = {"old", "new"};
static const pbw_style side_styles[] = {PBW_STYLE_OLD, PBW_STYLE_NEW};

// ---- Paths ----

static bool is_identifier(pbw_bytes name) {
  for (size_t i = 0; i < name.size; i++) {
    if (!pbw_is_letter(name.data[i]) && !(i && pbw_is_digit(name.data[i]))) return false;
  }
  return name.size;
}

static bool has_field(const pbw_type* type, pbw_bytes name) {
  const pbw_field* field;
  return pbw_type_find_field(type, name.data, name.size, &field, NULL) == PBW_OK;
}

// Whether a path may go from a Struct straight to its keys, as in .meta.env. A query would take a
// key such as "fields" for a field.
static bool can_be_short(const pbw_place* place) {
  for (; place->parent; place = place->parent) {
    const pbw_field* map = place->key ? place->parent->field : NULL;
    if (!map || !pbw_leads_to_values(map)) continue;
    pbw_bytes key = pbw_view_bytes(place->key);
    if (has_field(map->parent, key) || has_field(pbw_map_value(map)->message, key)) return false;
  }
  return true;
}

// Returns whether it has written anything.
static bool write_place(pbw_out* out, const pbw_place* place, int side, bool is_short) {
  bool has_start = place->is_record;
  if (place->is_record) pbw_out_string(out, "[inputs]");
  if (place->parent) has_start = write_place(out, place->parent, side, is_short);
  if (place->field) {
    if (is_short && pbw_leads_to_values(place->field)) return has_start;
    pbw_path_field(out, place->field);
  } else if (place->key) {
    pbw_bytes key = pbw_view_bytes(place->key);
    bool is_name = is_short && pbw_leads_to_values(place->parent->field) && is_identifier(key);
    if (is_name || !has_start) pbw_out_char(out, '.');
    if (is_name) {
      pbw_out_write(out, key.data, key.size);
    } else {
      pbw_path_key(out, place->key);
    }
  } else if ((place->parent || place->is_record) && place->index[side] != PBW_NO_PARTNER) {
    if (!has_start) pbw_out_char(out, '.');
    pbw_path_index(out, place->index[side]);
  } else {
    return has_start;
  }
  return true;
}

static void write_path(const pbw_differ* self, pbw_out* out, const pbw_place* place, int side,
                       const char* function) {
  bool is_short = !self->options->json && !function && can_be_short(place);
  if (!write_place(out, place, side, is_short)) pbw_out_char(out, '.');
  if (function) pbw_out_format(out, " | %s", function);
}

// Moves what was collected in `text` into a JSON string.
static void quote(pbw_out* out, pbw_out* text) {
  pbw_bytes bytes = pbw_out_bytes(text);
  pbw_out_json_string(out, bytes.data, bytes.size);
  if (text->failure && !out->failure) out->failure = text->failure;
  pbw_out_free(text);
}

static void write_name(pbw_differ* self, const char* name) {
  pbw_out_format(self->printer.out, ", \"%s\": ", name);
}

static PBW_NOINLINE void write_json_path(pbw_differ* self, const pbw_place* place, int side,
                                         const char* function) {
  pbw_out path;
  pbw_out_init_memory(&path, self->arena->budget);
  write_path(self, &path, place, side, function);
  quote(self->printer.out, &path);
}

static bool is_shifted(const pbw_place* place) {
  bool differs = false;
  for (; place; place = place->parent) {
    if (place->index[0] == PBW_NO_PARTNER || place->index[1] == PBW_NO_PARTNER) return false;
    differs |= place->index[0] != place->index[1];
  }
  return differs;
}

// Counts a difference. PBW_END if there is nothing to write it to.
static pbw_status count_difference(pbw_differ* self) {
  pbw_out* out = self->printer.out;
  if (self->is_quiet) return PBW_END;
  self->count++;
  if (!out) return PBW_END;
  if (out->failure) return pbw_out_finish(out, self->error);
  if (self->has_equal_summaries && self->count == 1 && !self->options->json)
    pbw_out_string(out, "# the summaries agree\n");
  if (self->options->json)
    pbw_out_string(out, self->count > 1 ? ",\n{\"path\": " : "\n{\"path\": ");
  return PBW_OK;
}

// Starts a difference, with its path in one side.
static pbw_status begin(pbw_differ* self, const pbw_place* place, int side, const char* function,
                        const char* kind) {
  pbw_out* out = self->printer.out;
  PBW_TRY(count_difference(self));
  if (!self->options->json) {
    pbw_printer_begin(&self->printer, PBW_STYLE_STRONG);
    if (self->companion) {
      pbw_out_printable(out, self->companion, strlen(self->companion));
      pbw_out_string(out, ": ");
    }
    write_path(self, out, place, side, function);
    pbw_printer_end(&self->printer);
    pbw_out_string(out, ": ");
    return PBW_OK;
  }
  write_json_path(self, place, side, function);
  if (side == 0 && is_shifted(place)) {
    write_name(self, "new_path");
    write_json_path(self, place, 1, function);
  }
  if (self->companion) {
    write_name(self, "file");
    pbw_out_json_string(out, self->companion, strlen(self->companion));
  }
  pbw_out_format(out, ", \"kind\": \"%s\"", kind);
  return PBW_OK;
}

// Names the elements on the way to a place by their keys, outermost first.
static pbw_status write_keys(pbw_differ* self, const pbw_place* place, int side, bool* has_any) {
  if (!place) return PBW_OK;
  PBW_TRY(write_keys(self, place->parent, side, has_any));
  const pbw_view* element = place->element[side];
  bool is_given;
  const pbw_field* field =
      element && element->kind == PBW_KIND_MESSAGE && !(element->flags & PBW_VIEW_HINTED)
          ? pbw_diff_key_of(self, element->type, &is_given)
          : NULL;
  if (!field || field->kind >= PBW_KIND_MESSAGE) return PBW_OK;
  pbw_view key;
  PBW_TRY(pbw_view_get(self->readers[side], element, field, &key));
  if (!key.kind || key.kind >= PBW_KIND_MESSAGE || (key.kind >= PBW_KIND_STRING && !key.size))
    return PBW_OK;
  pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
  pbw_out_string(self->printer.out, *has_any ? " > " : "  # ");
  pbw_printer_scalar(&self->printer, &key);
  pbw_printer_end(&self->printer);
  *has_any = true;
  return PBW_OK;
}

static pbw_status end(pbw_differ* self, const pbw_place* place, int side) {
  if (!self->options->json) PBW_TRY(write_keys(self, place, side, &(bool){false}));
  pbw_out_char(self->printer.out, self->options->json ? '}' : '\n');
  return PBW_OK;
}

static void write_count(pbw_differ* self, const char* name, uint64_t count) {
  write_name(self, name);
  pbw_out_uint(self->printer.out, count);
}

// ---- Values ----

// Keeps the first tensor, and ends the walk at a second.
static pbw_status keep_only_tensor(void* context, const pbw_view* tensor) {
  pbw_view* only = context;
  if (only->kind) return PBW_END;
  *only = *tensor;
  return PBW_OK;
}

// What matters most of a constant lies too deep for a line that is cut.
static PBW_NOINLINE pbw_status write_scalar_inside(const pbw_preview* line, const pbw_view* value) {
  pbw_reader* reader = line->reader;
  if (value->kind != PBW_KIND_MESSAGE || value->flags || !value->type->original->reaches_tensor)
    return PBW_OK;
  pbw_view only = {0};
  pbw_status status = pbw_walk_tensors(reader, value, pbw_type_is_dense_tensor,
                                       &(pbw_tensor_visitor){keep_only_tensor, &only});
  if (status != PBW_OK || !only.kind) return status == PBW_END ? PBW_OK : status;
  pbw_elements tensor;
  pbw_error* reason;
  PBW_TRY(pbw_try_elements(reader, &reader->scratch, &only, line->path, PBW_READS_FIRST, &tensor,
                           &reason));
  if (tensor.state && tensor.head.count == 1) {
    pbw_out_string(line->printer->out, " = ");
    status = pbw_preview_elements(
        &(pbw_preview){.printer = line->printer, .reader = reader, .stop = UINT64_MAX}, &tensor);
  }
  pbw_error_free(reason);
  pbw_elements_close(&tensor);
  return status;
}

static pbw_status preview(pbw_differ* self, pbw_printer* printer, int side, const pbw_view* value,
                          uint64_t depth, bool* is_cut) {
  pbw_preview line = {
      .printer = printer,
      .reader = self->readers[side],
      .path = self->paths[side],
      .keeps_fields = self->options->json,
      .stop = printer->full ? UINT64_MAX : pbw_printer_position(printer) + PREVIEW_WIDTH};
  PBW_TRY(pbw_preview_value(&line, value, depth));
  *is_cut |= line.is_cut;
  return line.is_cut && !self->options->json ? write_scalar_inside(&line, value) : PBW_OK;
}

typedef struct capture {
  pbw_out text;
  bool is_bounded;
} capture;

static int capture_write(void* context, const char* data, size_t size) {
  capture* self = context;
  if (self->is_bounded && pbw_out_bytes(&self->text).size + size > LARGE_VALUE) return EFBIG;
  pbw_out_write(&self->text, data, size);
  return self->text.failure;
}

// Writes the member unless the value is too large, or holds bytes that do not match their hint.
static pbw_status try_json_value(pbw_differ* self, int side, const pbw_view* value,
                                 bool* is_written) {
  pbw_reader* reader = self->readers[side];
  capture captured = {.is_bounded = !self->options->full};
  pbw_out_init_memory(&captured.text, self->arena->budget);
  pbw_out out;
  pbw_out_init_sink(&out, &(pbw_sink){capture_write, &captured});
  pbw_error* error = NULL;
  pbw_muted muted = pbw_reader_mute(reader, &error);
  pbw_status status = pbw_write_typed_json(reader, &out, value, &compact, 0);
  pbw_reader_unmute(reader, muted);
  if (status == PBW_OK) status = pbw_out_finish(&out, &error);
  *is_written = status == PBW_OK;
  if (*is_written) {
    write_name(self, side_names[side]);
    pbw_out_write(self->printer.out, captured.text.begin, pbw_out_bytes(&captured.text).size);
  } else if (status == PBW_ERROR_DATA || out.failure == EFBIG) {
    pbw_error_clear(&error);
    status = PBW_OK;
  }
  pbw_error_append(self->error, error);
  pbw_out_free(&out);
  pbw_out_free(&captured.text);
  return status;
}

static PBW_NOINLINE pbw_status write_json_value(pbw_differ* self, int side, const pbw_view* given,
                                                uint64_t depth) {
  pbw_view value = *given;
  PBW_TRY(pbw_settle_hint(self->readers[side], &value));
  bool is_written;
  PBW_TRY(try_json_value(self, side, &value, &is_written));
  if (is_written) return PBW_OK;
  write_name(self, side ? "new_preview" : "old_preview");
  pbw_out text;
  pbw_out_init_memory(&text, self->arena->budget);
  pbw_status status = preview(self, &(pbw_printer){.out = &text, .full = self->printer.full}, side,
                              &value, depth, &(bool){false});
  quote(self->printer.out, &text);
  return status;
}

// Writes what comes before a side's value in text, and begins its style.
static void begin_side(pbw_differ* self, int side, bool has_both) {
  if (side == 1 && has_both) pbw_out_string(self->printer.out, " -> ");
  pbw_printer_begin(&self->printer, side_styles[side]);
  if (!has_both) pbw_out_string(self->printer.out, side ? "added " : "removed ");
}

static const char* kind_of(bool has_a, bool has_b) {
  return !has_a ? "added" : !has_b ? "removed" : "changed";
}

pbw_status pbw_report_values(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                             const pbw_view* b) {
  PBW_TRY(begin(self, place, !a, NULL, kind_of(a, b)));
  bool is_cut = false;
  for (int side = 0; side < 2; side++) {
    const pbw_view* value = side ? b : a;
    if (!value) continue;
    if (self->options->json) {
      PBW_TRY(write_json_value(self, side, value, place->depth));
      continue;
    }
    begin_side(self, side, a && b);
    PBW_TRY(preview(self, &self->printer, side, value, place->depth, &is_cut));
    pbw_printer_end(&self->printer);
  }
  if (is_cut && place->is_record) return end(self, place, !a);
  // An element that is shown whole shows its key, and so does a change of the key.
  const pbw_view* holder = place->field ? place->parent->element[!a] : NULL;
  bool is_given;
  if (holder && place->field == pbw_diff_key_of(self, holder->type, &is_given))
    place = place->parent;
  return end(self, place->element[!a] ? place->parent : place, !a);
}

// ---- Long bytes ----

static void write_excerpt(pbw_printer* printer, const pbw_view* value, size_t offset,
                          bool is_text) {
  pbw_bytes bytes = pbw_view_bytes(value);
  size_t start =
      is_text ? pbw_character_start(bytes, offset - PBW_MIN(offset, CONTEXT_BEFORE)) : offset;
  size_t stop = PBW_MIN(bytes.size, offset + (is_text ? CONTEXT_AFTER : 8));
  if (is_text) stop = pbw_character_start(bytes, stop);
  pbw_view excerpt = {.kind = is_text ? PBW_KIND_STRING : PBW_KIND_BYTES,
                      .flags = PBW_VIEW_UNCHECKED | (value->flags & PBW_VIEW_HEX),
                      .data = bytes.size ? bytes.data + start : "",
                      .size = stop - start};
  if (start) pbw_out_string(printer->out, "...");
  pbw_printer_scalar(printer, &excerpt);
  if (stop < bytes.size) pbw_out_string(printer->out, "...");
}

pbw_status pbw_report_bytes(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                            const pbw_view* b, const pbw_bytes_change* change) {
  PBW_TRY(begin(self, place, 0, NULL, "bytes"));
  pbw_out* out = self->printer.out;
  if (self->options->json) {
    write_count(self, "old_count", a->size);
    write_count(self, "new_count", b->size);
    write_count(self, "changed", change->changed);
    write_count(self, "offset", change->offset);
    PBW_TRY(write_json_value(self, 0, a, place->depth));
    PBW_TRY(write_json_value(self, 1, b, place->depth));
    return end(self, place, 0);
  }
  pbw_out_count(out, a->size == b->size ? change->changed : a->size);
  pbw_out_string(out, a->size == b->size ? " of " : " -> ");
  pbw_out_counted(out, b->size, "byte");
  if (a->size == b->size) pbw_out_string(out, change->changed == 1 ? " differs" : " differ");
  pbw_out_format(out, "; first at byte %zu: ", change->offset);
  for (int side = 0; side < 2; side++) {
    begin_side(self, side, true);
    write_excerpt(&self->printer, side ? b : a, change->offset,
                  a->kind == PBW_KIND_STRING && b->kind == PBW_KIND_STRING);
    pbw_printer_end(&self->printer);
  }
  return end(self, place, 0);
}

// ---- Many elements ----

// "3 changed, 1 added", without the zeros.
static void write_changes(pbw_differ* self, uint64_t changed, uint64_t added, uint64_t removed) {
  static const char* const names[] = {"changed", "added", "removed"};
  const uint64_t counts[] = {changed, added, removed};
  const char* separator = "";
  for (size_t i = 0; i < PBW_COUNT(counts); i++) {
    if (self->options->json) {
      write_count(self, names[i], counts[i]);
    } else if (counts[i]) {
      pbw_out_string(self->printer.out, separator);
      pbw_out_count(self->printer.out, counts[i]);
      pbw_out_format(self->printer.out, " %s", names[i]);
      separator = ", ";
    }
  }
}

static PBW_NOINLINE void write_tensor_types(pbw_differ* self, const pbw_elements tensors[2]) {
  for (int side = 0; side < 2; side++) {
    if (!tensors[side].state) continue;
    pbw_out text;
    pbw_out_init_memory(&text, self->arena->budget);
    pbw_out_tensor_type(&text, &tensors[side].head);
    write_name(self, side ? "new_type" : "old_type");
    quote(self->printer.out, &text);
  }
}

static pbw_status write_json_sample(pbw_differ* self, const pbw_sample* sample) {
  pbw_out* out = self->printer.out;
  pbw_out_format(out, "{\"index\": %zu", sample->index[sample->index[0] == PBW_NO_PARTNER]);
  for (int side = 0; side < 2; side++) {
    const pbw_view* value = sample->values[side];
    if (value[1].kind) {
      write_name(self, side_names[side]);
      for (int part = 0; part < 2; part++) {
        pbw_out_char(out, part ? ',' : '[');
        PBW_TRY(pbw_write_typed_json(self->readers[side], out, &value[part], &compact, 0));
      }
      pbw_out_char(out, ']');
    } else if (value->kind) {
      PBW_TRY(write_json_value(self, side, value, 0));
    }
  }
  pbw_out_char(out, '}');
  return PBW_OK;
}

static void write_sample(pbw_differ* self, const pbw_sample* sample) {
  pbw_printer* printer = &self->printer;
  for (int side = 0; side < 2; side++) {
    const pbw_view* value = sample->values[side];
    if (!value->kind) continue;
    begin_side(self, side, sample->values[!side][0].kind);
    if (value[1].kind) {
      pbw_out_char(printer->out, '(');
      pbw_printer_scalar(printer, value++);
      pbw_out_string(printer->out, ", ");
    }
    pbw_printer_scalar(printer, value);
    if (value != sample->values[side]) pbw_out_char(printer->out, ')');
    pbw_printer_end(printer);
  }
}

static pbw_status write_json_tally(pbw_differ* self, const pbw_tally* tally,
                                   const pbw_elements* tensors) {
  pbw_out* out = self->printer.out;
  if (tensors) write_tensor_types(self, tensors);
  write_count(self, "old_count", tally->counts[0]);
  write_count(self, "new_count", tally->counts[1]);
  write_changes(self, tally->changed, tally->added, tally->removed);
  if (tally->non_finite) write_count(self, "non_finite", tally->non_finite);
  if (tally->max_difference > 0) {
    write_name(self, "max_difference");
    pbw_view real = {.kind = PBW_KIND_DOUBLE, .real = tally->max_difference};
    PBW_TRY(pbw_write_typed_json(self->readers[0], out, &real, &compact, 0));
  }
  write_name(self, "first");
  for (size_t i = 0; i < tally->sample_count; i++) {
    pbw_out_string(out, i ? ", " : "[");
    PBW_TRY(write_json_sample(self, &tally->samples[i]));
  }
  pbw_out_char(out, ']');
  return PBW_OK;
}

static void write_tally(pbw_differ* self, const pbw_tally* tally) {
  pbw_out* out = self->printer.out;
  bool is_in_place = !tally->added && !tally->removed;
  pbw_out_count(out, is_in_place ? tally->changed : tally->counts[0]);
  pbw_out_string(out, is_in_place ? " of " : " -> ");
  pbw_out_counted(out, tally->counts[1], "element");
  pbw_out_string(out, !is_in_place ? ": " : tally->changed == 1 ? " differs" : " differ");
  if (!is_in_place) write_changes(self, tally->changed, tally->added, tally->removed);
  if (is_in_place && tally->non_finite) {
    pbw_out_string(out, ", ");
    pbw_out_count(out, tally->non_finite);
    pbw_out_string(out, " by infinity or NaN");
  }
  if (is_in_place && tally->max_difference > 0) {
    pbw_out_string(out, tally->non_finite ? " and the rest by at most " : ", by at most ");
    int digits = tally->max_difference >= 1e6 && tally->max_difference < 1e15 ? 15 : 6;
    out->at =
        pbw_format_digits(pbw_out_reserve(out, PBW_NUMBER_MAX), tally->max_difference, digits);
  }
  for (size_t i = 0; i < tally->sample_count; i++) {
    pbw_out_string(out, i ? ", " : "; ");
    const pbw_sample* sample = &tally->samples[i];
    pbw_out_format(out, "[%zu] ", sample->index[sample->index[0] == PBW_NO_PARTNER]);
    write_sample(self, sample);
  }
  if (tally->changed + tally->added + tally->removed > tally->sample_count)
    pbw_out_string(out, ", ...");
}

pbw_status pbw_report_tally(pbw_differ* self, const pbw_place* place, const pbw_tally* tally,
                            const pbw_elements* tensors) {
  PBW_TRY(begin(self, place, 0, tensors ? "elements" : NULL, "elements"));
  if (self->options->json) {
    PBW_TRY(write_json_tally(self, tally, tensors));
  } else if (tensors && tensors->head.count == 1) {
    write_sample(self, tally->samples);
  } else {
    write_tally(self, tally);
  }
  return end(self, place, 0);
}

pbw_status pbw_report_tensors(pbw_differ* self, const pbw_place* place,
                              const pbw_elements tensors[2], pbw_error* const reasons[2]) {
  PBW_TRY(begin(self, place, 0, "elements", "tensor"));
  pbw_out* out = self->printer.out;
  if (self->options->json) write_tensor_types(self, tensors);
  for (int side = 0; side < 2; side++) {
    const char* reason =
        reasons && reasons[side] ? pbw_error_message(reasons[side]) : "it cannot be decoded";
    if (self->options->json) {
      if (tensors[side].state) continue;
      write_name(self, side ? "new_error" : "old_error");
      pbw_out_json_string(out, reason, strlen(reason));
      continue;
    }
    begin_side(self, side, true);
    if (tensors[side].state) {
      pbw_out_tensor_type(out, &tensors[side].head);
    } else {
      pbw_out_format(out, "(%s)", reason);
    }
    pbw_printer_end(&self->printer);
  }
  return end(self, place, 0);
}

pbw_status pbw_report_moves(pbw_differ* self, const pbw_place* place, const pbw_tally* moves) {
  PBW_TRY(begin(self, place, 0, NULL, "moved"));
  pbw_out* out = self->printer.out;
  bool json = self->options->json;
  if (json) {
    write_count(self, "moved", moves->changed);
    write_name(self, "first");
  } else {
    pbw_out_counted(out, moves->changed, "element");
  }
  for (size_t i = 0; i < moves->sample_count; i++) {
    const size_t* index = moves->samples[i].index;
    pbw_out_string(out, i ? ", " : json ? "[" : " moved; ");
    pbw_out_format(out, json ? "{\"index\": %zu, \"new_index\": %zu}" : "[%zu] -> [%zu]", index[0],
                   index[1]);
  }
  pbw_out_string(out, json ? "]" : moves->changed > moves->sample_count ? ", ..." : "");
  return end(self, place, 0);
}

pbw_status pbw_report_unshown(pbw_differ* self, const pbw_place* place,
                              const pbw_difference_counts* counts) {
  uint64_t total = counts->changed + counts->added + counts->removed;
  if (!total) return PBW_OK;
  PBW_TRY(begin(self, place, 0, NULL, "more"));
  if (!self->options->json) {
    pbw_out_counted(self->printer.out, total, "more difference");
    pbw_out_string(self->printer.out, ": ");
  }
  write_changes(self, counts->changed, counts->added, counts->removed);
  if (!self->options->json) {
    pbw_out_advice(self->printer.out, &self->options->speller, "; {} lists them",
                   &(pbw_advice){"full", "true"});
  }
  return end(self, place, 0);
}

// ---- Unknown fields ----

static void write_unknown_run(pbw_printer* printer, const pbw_unknowns* run) {
  size_t shown = printer->full ? run->count : PBW_MIN(run->count, 8);
  if (run->count > 1) pbw_out_char(printer->out, '[');
  for (size_t i = 0; i < shown; i++) {
    if (i) pbw_out_string(printer->out, ", ");
    pbw_printer_record(printer, &run->items[i].record);
  }
  if (shown < run->count) pbw_out_format(printer->out, ", ... %zu more", run->count - shown);
  if (run->count > 1) pbw_out_char(printer->out, ']');
}

pbw_status pbw_report_unknown(pbw_differ* self, const pbw_place* place, uint32_t number,
                              const pbw_unknowns runs[2]) {
  PBW_TRY(begin(self, place, 0, "unknown_fields", kind_of(runs[0].count, runs[1].count)));
  if (self->options->json) {
    write_count(self, "number", number);
  } else {
    pbw_out_format(self->printer.out, "field %u: ", (unsigned)number);
  }
  for (int side = 0; side < 2; side++) {
    if (!runs[side].count) continue;
    if (self->options->json) {
      pbw_out text;
      pbw_out_init_memory(&text, self->arena->budget);
      write_unknown_run(&(pbw_printer){.out = &text, .full = self->printer.full}, &runs[side]);
      write_name(self, side ? "new_preview" : "old_preview");
      quote(self->printer.out, &text);
    } else {
      begin_side(self, side, runs[!side].count);
      write_unknown_run(&self->printer, &runs[side]);
      pbw_printer_end(&self->printer);
    }
  }
  return end(self, place, 0);
}

// ---- Summaries ----

pbw_status pbw_report_fact(pbw_differ* self, const pbw_fact_change* change) {
  PBW_TRY(count_difference(self));
  pbw_out* out = self->printer.out;
  bool json = self->options->json;
  if (json) {
    pbw_out_json_string(out, change->path.data, change->path.size);
    pbw_out_string(out, ", \"kind\": \"summary\"");
  } else {
    pbw_printer_begin(&self->printer, PBW_STYLE_STRONG);
    pbw_out_string(out, "summary ");
    pbw_out_printable(out, change->path.data, change->path.size);
    pbw_printer_end(&self->printer);
    pbw_out_string(out, ": ");
  }
  for (int side = 0; side < 2; side++) {
    pbw_bytes value = change->values[side];
    if (!value.size) continue;
    if (json) {
      write_name(self, side_names[side]);
      pbw_out_write(out, value.data, value.size);
    } else {
      begin_side(self, side, change->values[!side].size);
      pbw_out_printable(out, value.data, value.size);
      pbw_printer_end(&self->printer);
    }
  }
  if (change->unshown && json) write_count(self, "more", change->unshown);
  if (change->unshown && !json) {
    pbw_out_counted(out, change->unshown, "more difference");
    pbw_out_advice(out, &self->options->speller, "; {} lists them", &(pbw_advice){"full", "true"});
  }
  pbw_out_char(out, json ? '}' : '\n');
  return PBW_OK;
}

// ---- Files ----

pbw_status pbw_report_file(pbw_differ* self, const pbw_file_change* change) {
  PBW_TRY(count_difference(self));
  pbw_out* out = self->printer.out;
  bool has_both = change->exists[0] && change->exists[1];
  if (self->options->json) {
    pbw_out_json_string(out, change->name, strlen(change->name));
    pbw_out_string(out, ", \"kind\": \"file\"");
    if (change->exists[0]) write_count(self, "old_count", change->sizes[0]);
    if (change->exists[1]) write_count(self, "new_count", change->sizes[1]);
    if (has_both) write_count(self, "offset", change->offset);
    pbw_out_char(out, '}');
    return PBW_OK;
  }
  pbw_printer_begin(&self->printer, PBW_STYLE_STRONG);
  pbw_out_printable(out, change->name, strlen(change->name));
  pbw_printer_end(&self->printer);
  pbw_out_string(out, ": ");
  if (has_both) pbw_out_format(out, "the files differ from byte %" PRIu64 "; ", change->offset);
  for (int side = 0; side < 2; side++) {
    if (!change->exists[side]) continue;
    begin_side(self, side, has_both);
    pbw_out_counted(out, change->sizes[side], "byte");
    pbw_printer_end(&self->printer);
  }
  pbw_out_char(out, '\n');
  return PBW_OK;
}
