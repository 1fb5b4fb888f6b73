#include "engine/report/common/well_known.h"

#include <math.h>

#include "engine/format/common/clock.h"

static pbw_view string_of(const char* start, const char* end) {
  return (pbw_view){.kind = PBW_KIND_STRING, .data = start, .size = (size_t)(end - start)};
}

static pbw_status unwrap_time(pbw_reader* reader, const pbw_members* members, pbw_view* value) {
  int64_t parts[2] = {0, 0};
  for (size_t i = 0; i < members->count; i++)
    parts[members->items[i].field->index] = members->items[i].value.integer;
  char* text = pbw_arena_alloc(&reader->scratch, PBW_TIME_MAX);
  if (!text) return pbw_reader_fail_memory(reader);
  pbw_time time = {parts[0], parts[1]};
  const char* end = value->type->well_known == kUpb_WellKnown_Timestamp
                        ? pbw_format_timestamp(text, time)
                        : pbw_format_duration(text, time);
  if (end) *value = string_of(text, end);
  return PBW_OK;
}

// The paths as they are stored, joined by commas unless that would be ambiguous.
static pbw_status unwrap_mask(pbw_reader* reader, const pbw_view* paths, pbw_view* value) {
  PBW_VECTOR(char) text = {0};
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, paths);
  pbw_view path;
  pbw_status status;
  while ((status = pbw_cursor_next(reader, &cursor, &path)) == PBW_OK) {
    if (!path.size || memchr(path.data, ',', path.size)) return PBW_OK;
    size_t size = text.count + path.size + 1;
    if (!pbw_arena_reserve(&reader->scratch, &text.items, &text.capacity, size, 1))
      return pbw_reader_fail_memory(reader);
    *(char*)mempcpy(text.items + text.count, path.data, path.size) = ',';
    text.count = size;
  }
  if (status != PBW_END) return status;
  *value = (pbw_view){.kind = PBW_KIND_STRING, .flags = PBW_VIEW_UNCHECKED, .data = ""};
  if (text.count) {
    value->data = text.items;
    value->size = text.count - 1;
  }
  return PBW_OK;
}

// JSON has one kind of number, and whole ones look whole.
static bool is_whole(double number) {
  return fabs(number) < 0x1p53 && number == (double)(int64_t)number &&
         !(number == 0 && signbit(number));
}

static pbw_status unwrap_dynamic(pbw_reader* reader, pbw_view held, pbw_view* value) {
  if (held.kind == PBW_KIND_MESSAGE) PBW_TRY(pbw_unwrap_well_known(reader, &held));
  if (held.kind == PBW_KIND_ENUM && held.integer == 0) held = (pbw_view){0};
  if (held.kind == PBW_KIND_DOUBLE && is_whole(held.real))
    held = (pbw_view){.kind = PBW_KIND_INT, .integer = (int64_t)held.real};
  if (held.kind != PBW_KIND_MESSAGE && held.kind != PBW_KIND_ENUM) *value = held;
  return PBW_OK;
}

pbw_status pbw_unwrap_well_known(pbw_reader* reader, pbw_view* value) {
  if (!pbw_stands_for_value(value)) return PBW_OK;
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, value, &members));
  if (members.has_unknown) return PBW_OK;
  pbw_view first;
  if (members.count) {
    first = members.items[0].value;
  } else {
    pbw_view_default(reader, &value->type->fields[0], &first);
  }
  switch (value->type->well_known) {
    case kUpb_WellKnown_Timestamp:
    case kUpb_WellKnown_Duration:
      return unwrap_time(reader, &members, value);
    case kUpb_WellKnown_FieldMask:
      return unwrap_mask(reader, &first, value);
    case kUpb_WellKnown_Value:
      return members.count ? unwrap_dynamic(reader, first, value) : PBW_OK;
    default:
      // A hint may have made a message of a wrapper's bytes.
      if (first.kind != PBW_KIND_MESSAGE) *value = first;
      return PBW_OK;
  }
}
