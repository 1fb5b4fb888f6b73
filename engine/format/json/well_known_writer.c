// The well-known types that canonical JSON writes as something other than their fields.
#include <inttypes.h>
#include <math.h>

#include "engine/format/common/clock.h"
#include "engine/format/json/walk.h"
#include "engine/lex/chars.h"

static pbw_status get_or_default(pbw_reader* reader, const pbw_view* message, size_t index,
                                 pbw_view* value) {
  const pbw_field* field = &message->type->fields[index];
  PBW_TRY(pbw_view_get(reader, message, field, value));
  if (value->kind == PBW_KIND_NULL) pbw_view_default(reader, field, value);
  return PBW_OK;
}

static pbw_status write_string(pbw_json_walk* walk, const char* data, size_t size) {
  pbw_view string = {.kind = PBW_KIND_STRING, .data = data, .size = size};
  return pbw_json_walk_value(walk, &string);
}

PBW_NOINLINE static pbw_status write_time(pbw_json_walk* walk, const pbw_view* message) {
  pbw_view seconds;
  pbw_view nanos;
  PBW_TRY(get_or_default(walk->reader, message, 0, &seconds));
  PBW_TRY(get_or_default(walk->reader, message, 1, &nanos));
  pbw_time time = {seconds.integer, nanos.integer};
  char text[PBW_TIME_MAX];
  char* end = message->type->well_known == kUpb_WellKnown_Timestamp
                  ? pbw_format_timestamp(text, time)
                  : pbw_format_duration(text, time);
  if (end) return write_string(walk, text, (size_t)(end - text));
  return pbw_reader_fail_in(walk->reader, PBW_ERROR_DATA, message,
                            "%" PRId64 " seconds and %" PRId64 " nanoseconds are not a valid %s",
                            time.seconds, time.nanos, message->type->full_name.data);
}

// False if reading it back would give another path.
static bool write_in_camel_case(pbw_out* out, pbw_bytes path) {
  for (size_t i = 0; i < path.size; i++) {
    char c = path.data[i];
    if (pbw_is_upper(c) || c == ',') return false;
    if (c == '_') {
      i++;
      if (i == path.size || !pbw_is_lower(path.data[i])) return false;
      c = pbw_to_upper(path.data[i]);
    }
    pbw_out_char(out, c);
  }
  return path.size;
}

static pbw_status join_paths(pbw_reader* reader, const pbw_view* mask, pbw_out* joined) {
  pbw_view path;
  PBW_TRY(get_or_default(reader, mask, 0, &path));
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &path);
  for (bool is_first = true;; is_first = false) {
    pbw_status status = pbw_cursor_next(reader, &cursor, &path);
    if (status != PBW_OK) return status == PBW_END ? pbw_out_finish(joined, reader->error) : status;
    if (!is_first) pbw_out_char(joined, ',');
    if (!write_in_camel_case(joined, pbw_view_bytes(&path))) {
      return pbw_reader_fail_in(reader, PBW_ERROR_DATA, &path,
                                "the field mask path \"%.*s\" has no spelling in JSON",
                                PBW_QUOTE(path));
    }
  }
}

PBW_NOINLINE static pbw_status write_field_mask(pbw_json_walk* walk, const pbw_view* mask) {
  pbw_out joined;
  pbw_out_init_memory(&joined, walk->reader->scratch.budget);
  pbw_status status = join_paths(walk->reader, mask, &joined);
  if (status == PBW_OK) status = write_string(walk, joined.begin, pbw_out_bytes(&joined).size);
  pbw_out_free(&joined);
  return status;
}

static pbw_status write_dynamic_value(pbw_json_walk* walk, const pbw_view* message) {
  pbw_reader* reader = walk->reader;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  if (!members.count) {
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, message,
                              "JSON cannot hold a google.protobuf.Value that has no kind");
  }
  pbw_view value = members.items[0].value;
  pbw_arena_release(&reader->scratch, mark);
  if (value.kind == PBW_KIND_DOUBLE && !isfinite(value.real)) {
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, message,
                              "JSON cannot hold a google.protobuf.Value that is NaN or infinite");
  }
  if (value.kind == PBW_KIND_ENUM) value.kind = PBW_KIND_NULL;
  return pbw_json_walk_value(walk, &value);
}

pbw_status pbw_json_walk_well_known(pbw_json_walk* walk, const pbw_view* message) {
  PBW_TRY(pbw_count_unknown(walk->reader, message, &walk->tally.dropped));
  switch (message->type->well_known) {
    case kUpb_WellKnown_Timestamp:
    case kUpb_WellKnown_Duration:
      return write_time(walk, message);
    case kUpb_WellKnown_FieldMask:
      return write_field_mask(walk, message);
    case kUpb_WellKnown_Value:
      return write_dynamic_value(walk, message);
    default: {
      // A wrapper, a Struct or a ListValue stands for its only field.
      pbw_view value;
      PBW_TRY(get_or_default(walk->reader, message, 0, &value));
      return pbw_json_walk_field(walk, &message->type->fields[0], &value);
    }
  }
}
