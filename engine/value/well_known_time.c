// Timestamps and durations as numbers of nanoseconds.
#include <math.h>

#include "engine/schema/any.h"
#include "engine/value/access.h"
#include "engine/value/number.h"
#include "engine/value/well_known.h"
#include "engine/wire/wire.h"

enum { kNanosInSecond = 1000000000 };

static pbw_wide nanos_of(pbw_time time) {
  return (pbw_wide)time.seconds * kNanosInSecond + time.nanos;
}

pbw_status pbw_item_time(pbw_runtime* runtime, const pbw_item* message, pbw_time* time) {
  PBW_HELD seconds = {0};
  PBW_HELD nanos = {0};
  PBW_TRY(pbw_item_field(runtime, message, &message->view.type->fields[0], &seconds));
  PBW_TRY(pbw_item_field(runtime, message, &message->view.type->fields[1], &nanos));
  *time = (pbw_time){seconds.view.kind ? seconds.view.integer : 0,
                     nanos.view.kind ? nanos.view.integer : 0};
  return PBW_OK;
}

pbw_status pbw_time_to_number(pbw_runtime* runtime, pbw_item* item) {
  pbw_time time;
  PBW_TRY(pbw_item_time(runtime, item, &time));
  pbw_item_set(item, pbw_item_quotient(nanos_of(time), kNanosInSecond));
  return PBW_OK;
}

static pbw_status make_time(pbw_runtime* runtime, const pbw_type* type, pbw_wide nanos,
                            pbw_item* message) {
  bool is_moment = type->well_known == kUpb_WellKnown_Timestamp;
  // A Duration's two parts have one sign, and a Timestamp's nanoseconds count forward.
  bool borrows = is_moment && nanos % kNanosInSecond < 0;
  pbw_wide seconds = nanos / kNanosInSecond - borrows;
  pbw_time time = {(int64_t)seconds, (int64_t)(nanos - seconds * kNanosInSecond)};
  char text[PBW_TIME_MAX];
  if (seconds != time.seconds ||
      !(is_moment ? pbw_format_timestamp : pbw_format_duration)(text, time)) {
    return pbw_raise(runtime, PBW_ERROR_RANGE, "the result is out of the range of %s",
                     type->full_name.data);
  }
  char bytes[2 * (1 + PBW_VARINT_MAX)], *end = bytes;
  const int64_t parts[] = {time.seconds, time.nanos};
  for (size_t i = 0; i < PBW_COUNT(parts); i++) {
    if (parts[i])
      end = pbw_write_varint(pbw_write_varint(end, type->fields[i].tag), (uint64_t)parts[i]);
  }
  pbw_item made = {0};
  PBW_TRY(pbw_string_copy(runtime, (pbw_bytes){bytes, (size_t)(end - bytes)}, &made));
  made.view = pbw_view_of_wire(type, pbw_item_bytes(&made));
  pbw_item_set(message, made);
  return PBW_OK;
}

typedef struct operand {
  int type;  // Timestamp or Duration; 0 if it is neither.
  pbw_time time;
} operand;

static pbw_status read_operand(pbw_runtime* runtime, const pbw_item* item, operand* read) {
  *read = (operand){0};
  if (pbw_item_is_time(item)) {
    read->type = pbw_item_well_known(item);
    return pbw_item_time(runtime, item, &read->time);
  }
  if (item->view.kind != PBW_KIND_STRING) return PBW_OK;
  read->type = pbw_parse_duration(pbw_item_bytes(item), &read->time)    ? kUpb_WellKnown_Duration
               : pbw_parse_timestamp(pbw_item_bytes(item), &read->time) ? kUpb_WellKnown_Timestamp
                                                                        : 0;
  return PBW_OK;
}

// "5m", "1h30m", "250ms": a length of time in units that a Duration lacks.
static bool is_in_other_units(const pbw_item* item) {
  if (item->view.kind != PBW_KIND_STRING) return false;
  pbw_bytes text = pbw_item_bytes(item);
  for (size_t i = 0; i < text.size; i++) {
    const char* allowed = !i ? "-0123456789" : i + 1 < text.size ? ".0123456789dhmnsu" : "dhms";
    if (!text.data[i] || !strchr(allowed, text.data[i])) return false;
  }
  return text.size > 1;
}

pbw_status pbw_times_add(pbw_runtime* runtime, const pbw_item* a, const pbw_item* b, bool subtracts,
                         pbw_item* result) {
  operand left, right;
  PBW_TRY(read_operand(runtime, a, &left));
  PBW_TRY(read_operand(runtime, b, &right));
  if (!right.type && is_in_other_units(b)) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "%s is no Duration; write one in seconds, as \"90s\"",
                     pbw_describe_item(runtime, b));
  }
  if (!left.type || !right.type) return PBW_END;
  int moments = (left.type == kUpb_WellKnown_Timestamp) +
                (right.type == kUpb_WellKnown_Timestamp) * (subtracts ? -1 : 1);
  if (moments != 0 && moments != 1) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "%s",
                     subtracts ? "a Timestamp cannot be taken from a Duration"
                               : "two Timestamps cannot be added");
  }
  const pbw_type* type = NULL;
  // The schema need not import both.
  pbw_bytes url =
      pbw_bytes_of(moments ? "/google.protobuf.Timestamp" : "/google.protobuf.Duration");
  PBW_TRY(pbw_any_find_type((pbw_item_is_time(a) ? a : b)->view.type, url, &type, runtime->error));
  return make_time(runtime, type, nanos_of(left.time) + nanos_of(right.time) * (subtracts ? -1 : 1),
                   result);
}

static pbw_wide nanos_of_seconds(const pbw_item* number) {
  if (pbw_item_is_integer(number)) return pbw_item_integer(number) * kNanosInSecond;
  double whole, fraction = modf(pbw_item_double(number), &whole);
  if (!(fabs(whole) < 0x1p62)) return (pbw_wide)1 << 100;
  // A double that counts from 1970 has no digits below the microsecond.
  double unit = fabs(whole) < 0x1p22 ? 1 : 1000;
  return (pbw_wide)whole * kNanosInSecond +
         (int64_t)(round(fraction * kNanosInSecond / unit) * unit);
}

pbw_status pbw_wrap_time(pbw_runtime* runtime, const pbw_type* type, pbw_item* value) {
  if (pbw_item_class(value) == PBW_CLASS_NUMBER) {
    return make_time(runtime, type, nanos_of_seconds(value), value);
  }
  operand given;
  PBW_TRY(read_operand(runtime, value, &given));
  if (given.type == type->well_known) return make_time(runtime, type, nanos_of(given.time), value);
  return pbw_raise(runtime, PBW_ERROR_TYPE, "%s is no %s, such as \"%s\"",
                   pbw_describe_item(runtime, value), type->full_name.data,
                   type->well_known == kUpb_WellKnown_Timestamp ? "2024-05-01T10:00:00Z" : "1.5s");
}
