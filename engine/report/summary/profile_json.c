// A profile as JSON.
#include <inttypes.h>
#include <stdio.h>

#include "engine/format/common/clock.h"
#include "engine/report/summary/profile.h"
#include "engine/value/print.h"
#include "engine/value/well_known.h"

enum { kMostCommonest = 10 };

typedef pbw_column_profile column;

static bool has_kind(const column* self, pbw_column_kind kind) { return self->kinds & 1U << kind; }

// As in a table, a key whose lists never have two values stands for a scalar.
static bool is_single(const column* self) {
  return self->spread && self->list_depth == 1 && self->lengths.most <= 1;
}

// ---- The type ----

static const char* name_type(const pbw_field* field) {
  const pbw_type* type = field->message;
  if (!type) return pbw_column_kinds[pbw_column_kind_of(field)].name;
  if (type->well_known == kUpb_WellKnown_Timestamp) return "timestamp";
  if (type->well_known == kUpb_WellKnown_Duration) return "duration";
  bool is_wrapper = pbw_is_wrapper(type->well_known);
  return is_wrapper ? name_type(type->fields) : "struct";
}

// Strings of which some are not UTF-8 are all shown as bytes.
static void write_declared_type(const column* self, const pbw_field* field, pbw_out* out) {
  bool is_map = field->kind == PBW_KIND_MAP;
  const char* name =
      has_kind(self, PBW_COLUMN_BINARY) ? "binary" : name_type(is_map ? pbw_map_key(field) : field);
  if (is_map) {
    pbw_out_format(out, "map<%s, %s>", name, name_type(pbw_map_value(field)));
  } else {
    pbw_out_format(out, field->kind == PBW_KIND_LIST ? "list<%s>" : "%s", name);
  }
}

static void write_found_type(const column* self, pbw_out* out) {
  uint32_t lists = is_single(self) ? 0 : self->list_depth, kinds = self->kinds;
  if (has_kind(self, PBW_COLUMN_BINARY)) kinds &= ~(1U << PBW_COLUMN_STRING);
  for (uint32_t i = 0; i < lists; i++) pbw_out_string(out, "list<");
  const char* joint = "";
  for (unsigned kind = 0; kind <= PBW_COLUMN_STRUCT; kind++) {
    if (kinds ? !(kinds & 1U << kind) : kind) continue;
    pbw_out_format(out, "%s%s", joint, pbw_column_kinds[kind].name);
    joint = " or ";
  }
  pbw_out_fill(out, '>', lists);
}

// ---- Values ----

static pbw_status write_scalar(pbw_profile* self, pbw_view value, pbw_out* out) {
  char text[PBW_TIME_MAX];
  if (value.kind >= PBW_SCALAR_TIMESTAMP) {
    pbw_time time = {value.integer, (int64_t)value.size};
    char* end = (value.kind == PBW_SCALAR_TIMESTAMP ? pbw_format_timestamp : pbw_format_duration)(
        text, time);
    if (!end)
      end = text + snprintf(text, sizeof text, "invalid: %" PRId64 " s, %" PRId64 " ns",
                            time.seconds, time.nanos);
    value = pbw_item_text((pbw_bytes){text, (size_t)(end - text)}).view;
  }
  pbw_print_options options = {.format = PBW_FORMAT_JSON, .no_newline = true};
  return pbw_item_print(&self->runtime, out, &(pbw_item){value, NULL}, &options);
}

static bool is_cut(const pbw_kept_value* kept) {
  return pbw_is_text(&kept->view) && kept->view.size > sizeof kept->text;
}

static pbw_status write_kept(pbw_profile* self, const column* of, const char* key,
                             const pbw_kept_value* kept, pbw_out* out) {
  pbw_view value = pbw_kept_view(kept);
  if (pbw_is_text(&value)) {
    value.flags = 0;
    value.kind = has_kind(of, PBW_COLUMN_BINARY) ? PBW_KIND_BYTES : PBW_KIND_STRING;
    while (value.kind == PBW_KIND_STRING && !pbw_utf8_is_valid(value.data, value.size))
      value.size--;
  }
  pbw_out_string(out, key);
  return write_scalar(self, value, out);
}

static void write_count(const char* key, uint64_t count, pbw_out* out) {
  pbw_out_format(out, ",\"%s\":%" PRIu64, key, count);
}

static void write_span(const char* noun, pbw_span span, pbw_out* out) {
  if (span.least > span.most) return;
  pbw_out_format(out, ",\"min_%s\":%" PRIu64 ",\"max_%s\":%" PRIu64, noun, span.least, noun,
                 span.most);
}

static pbw_status write_range(pbw_profile* self, const column* of, pbw_out* out) {
  bool is_text = pbw_is_text(&of->least.view);
  if (!of->least.view.kind || is_cut(&of->least) || is_cut(&of->greatest) ||
      (is_text && has_kind(of, PBW_COLUMN_BINARY)))
    return PBW_OK;
  PBW_TRY(write_kept(self, of, ",\"min\":", &of->least, out));
  return write_kept(self, of, ",\"max\":", &of->greatest, out);
}

static pbw_status write_commonest(pbw_profile* self, column* of, pbw_out* out) {
  pbw_commonest* commonest = &of->commonest;
  if (of->is_uncounted || !commonest->capacity) return PBW_OK;
  if (commonest->floor) {
    pbw_out_string(out, ",\"approximate\":true");
  } else {
    write_count("distinct", commonest->count, out);
  }
  size_t count = pbw_commonest_rank(commonest);
  // Of many values, those that came once are no commoner than the rest.
  while (commonest->count > kMostCommonest && count && commonest->values[count - 1].count == 1)
    count--;
  pbw_out_string(out, ",\"commonest\":[");
  for (size_t i = 0; i < count && i < kMostCommonest; i++) {
    const pbw_counted* each = &commonest->values[i];
    PBW_TRY(write_kept(self, of, i ? ",{\"value\":" : "{\"value\":", &each->value, out));
    if (is_cut(&each->value)) write_count("size", each->value.view.size, out);
    write_count("count", each->count, out);
    if (each->before) write_count("at_most", each->count + each->before, out);
    pbw_out_char(out, '}');
  }
  pbw_out_char(out, ']');
  return PBW_OK;
}

// ---- Columns ----

static void write_entries(const column* self, pbw_out* out) {
  pbw_out_string(out, ",\"entries\":{\"types\":[");
  const char* joint = "";
  for (unsigned type = 0; type < 32; type++) {
    if (!(self->entry_types & 1U << type)) continue;
    pbw_out_format(out, type ? "%s\"%s\"" : "%snull", joint,
                   type ? pbw_field_type_name((pbw_field_type)type) : "");
    joint = ",";
  }
  pbw_out_char(out, ']');
  write_count("count", self->entry_count, out);
  write_span("length",
             (pbw_span){self->entry_types & 1 ? 0 : self->lengths.least, self->lengths.most}, out);
  pbw_out_char(out, '}');
}

static pbw_status write_column(pbw_profile* self, column* of, pbw_out* out) {
  pbw_out_string(out, "{\"name\":");
  PBW_TRY(write_scalar(self, pbw_item_text(of->name).view, out));
  pbw_out_string(out, ",\"type\":\"");
  if (of->column) {
    write_declared_type(of, of->column->field, out);
  } else {
    write_found_type(of, out);
  }
  pbw_out_char(out, '"');
  uint64_t there = of->row_count - (is_single(of) ? of->empty_count : 0);
  write_count("missing", self->root.row_count - there, out);
  if (of->nan_count) write_count("nan", of->nan_count, out);
  PBW_TRY(write_range(self, of, out));
  write_span("size", of->sizes, out);
  if (!is_single(of)) write_span("length", of->lengths, out);
  PBW_TRY(write_commonest(self, of, out));
  if (of->spread) write_entries(of, out);
  pbw_out_char(out, '}');
  return PBW_OK;
}

pbw_status pbw_profile_write(pbw_profile* self, pbw_out* out, pbw_error** error) {
  self->runtime.error = error;
  pbw_out_format(out, "{\"records\":%" PRIu64, self->record_count);
  if (self->rows) write_count("rows", self->root.row_count, out);
  pbw_out_string(out, ",\"columns\":[");
  const char* joint = "";
  for (size_t i = 0; i < self->columns.count; i++) {
    if (self->columns.items[i]->of_field) continue;
    pbw_out_string(out, joint);
    PBW_TRY(write_column(self, self->columns.items[i], out));
    joint = ",";
  }
  pbw_out_string(out, "]}");
  return pbw_out_finish(out, error);
}
