// jq's dates, by the C library in its "C" locale. A date is a number of seconds since 1970, a
// Timestamp, or broken down: [year, month from 0, day, hour, minute, second, weekday, day of year].
#include <math.h>
#include <time.h>

#include "engine/lex/chars.h"
#include "engine/query/builtins/builtin.h"
#include "engine/value/well_known.h"

enum { kFirstYear = 1900, kParts = 8 };
// What jq gives for the two that a format leaves unknown.
enum { kNoWeekday = 8, kNoDayOfYear = 367 };

typedef struct date {
  struct tm parts;
  double fraction;  // Of a second.
} date;

static pbw_status fail_range(pbw_call* call) {
  return pbw_raise(call->runtime, PBW_ERROR_RANGE, "%s is out of the range of dates",
                   pbw_describe_item(call->runtime, call->input));
}

static pbw_status break_down(pbw_call* call, bool is_local, date* result) {
  pbw_item* input = call->input;
  time_t seconds;
  if (pbw_item_well_known(input) == kUpb_WellKnown_Timestamp) {
    pbw_time time;
    PBW_TRY(pbw_item_time(call->runtime, input, &time));
    seconds = time.seconds;
    result->fraction = (double)time.nanos / 1e9;
  } else {
    PBW_TRY(pbw_call_prepare(call, 'n', input));
    double real = pbw_item_double(input);
    if (isnan(real)) return fail_range(call);
    seconds = (time_t)PBW_MIN(pbw_item_truncate(input), (pbw_wide)INT64_MAX);
    result->fraction = real - floor(real);
  }
  if (is_local) tzset();
  return (is_local ? localtime_r : gmtime_r)(&seconds, &result->parts) ? PBW_OK : fail_range(call);
}

// Parts that are missing are zero, and one out of its range carries into the next.
static pbw_status read_parts(pbw_call* call, bool is_local, date* result) {
  PBW_TRY(pbw_call_prepare(call, 'a', call->input));
  struct tm* tm = &result->parts;
  *result = (date){.parts.tm_isdst = -is_local};
  int* parts[] = {&tm->tm_year, &tm->tm_mon, &tm->tm_mday, &tm->tm_hour, &tm->tm_min, &tm->tm_sec};
  for (size_t i = 0; i < PBW_MIN(call->input->cell->count, (size_t)kParts); i++) {
    const pbw_item* part = &call->input->cell->items[i];
    if (pbw_item_class(part) != PBW_CLASS_NUMBER || isnan(pbw_item_double(part))) {
      return pbw_call_refuse(call, "a number for each part of a date", part);
    }
    pbw_wide number = pbw_item_truncate(part) - (i ? 0 : kFirstYear);
    if (number != (int)number) return fail_range(call);
    if (i < PBW_COUNT(parts)) *parts[i] = (int)number;
  }
  tm->tm_wday = -1;
  (is_local ? mktime : timegm)(tm);
  return tm->tm_wday < 0 ? fail_range(call) : PBW_OK;
}

static pbw_status read_date(pbw_call* call, bool is_local, date* result) {
  PBW_TRY(pbw_item_to_operand(call->runtime, call->input));
  return (pbw_item_class(call->input) == PBW_CLASS_ARRAY ? read_parts : break_down)(call, is_local,
                                                                                    result);
}

static pbw_status give_parts(pbw_call* call, const date* given) {
  const struct tm* tm = &given->parts;
  const pbw_item parts[kParts] = {
      pbw_item_int((int64_t)tm->tm_year + kFirstYear),
      pbw_item_int(tm->tm_mon),
      pbw_item_int(tm->tm_mday),
      pbw_item_int(tm->tm_hour),
      pbw_item_int(tm->tm_min),
      given->fraction ? pbw_item_real(tm->tm_sec + given->fraction) : pbw_item_int(tm->tm_sec),
      pbw_item_int(tm->tm_wday),
      pbw_item_int(tm->tm_yday),
  };
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, kParts + 1, &call->result));
  for (size_t i = 0; i < kParts; i++)
    PBW_TRY(pbw_container_push(call->runtime, &call->result, parts[i]));
  return PBW_OK;
}

static pbw_status now(pbw_call* call) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return pbw_call_give(
      call, pbw_item_quotient((pbw_wide)time.tv_sec * 1000000 + time.tv_nsec / 1000, 1000000));
}

static pbw_status to_parts(pbw_call* call) {
  date read = {0};
  PBW_TRY(pbw_item_to_operand(call->runtime, call->input));
  PBW_TRY(break_down(call, call->builtin->variant, &read));
  return give_parts(call, &read);
}

static pbw_status to_seconds(pbw_call* call) {
  date read = {0};
  PBW_TRY(pbw_item_to_operand(call->runtime, call->input));
  bool is_timestamp = pbw_item_well_known(call->input) == kUpb_WellKnown_Timestamp;
  PBW_TRY((is_timestamp ? break_down : read_parts)(call, false, &read));
  return pbw_call_give(call, pbw_item_int(timegm(&read.parts)));
}

// ---- Text ----

// The C library would take "%s" as local time. The result ends in a mark that
// keeps it from being empty, and in a NUL.
static void settle_zone(pbw_out* out, pbw_bytes format, struct tm parts, bool is_local) {
  for (size_t i = 0; i < format.size && format.data[i]; i++) {
    char next = format.data[i] == '%' && i + 1 < format.size ? format.data[i + 1] : '\0';
    if (next == 's' && !is_local) {
      pbw_out_int(out, timegm(&parts));
    } else {
      pbw_out_write(out, format.data + i, next ? 2 : 1);
    }
    i += next != '\0';
  }
  pbw_out_write(out, " ", 2);
}

static pbw_status print_date(pbw_call* call, const char* format, const struct tm* parts) {
  // A width, as in "%400Y", can ask for any amount.
  for (size_t room = strlen(format) + 64;; room *= 8) {
    char* text = NULL;
    pbw_item_release(&call->result);
    PBW_TRY(pbw_string_new(call->runtime, room, &text, &call->result));
    size_t size = strftime(text, room, format, parts);
    call->result.view.size = size - 1;
    if (size) return PBW_OK;
  }
}

static pbw_status format_date(pbw_call* call) {
  date read = {0};
  PBW_TRY(read_date(call, call->builtin->variant, &read));
  void* locale = pbw_locale_use_c();
  if (!locale) return pbw_fail_memory(call->runtime->error);
  pbw_out format;
  pbw_out_init_memory(&format, &call->runtime->budget);
  settle_zone(&format, pbw_item_bytes(call->arguments), read.parts, call->builtin->variant);
  pbw_status status = format.failure ? PBW_OK : print_date(call, format.begin, &read.parts);
  pbw_locale_restore(locale);
  return pbw_out_close(&format, status, call->runtime->error);
}

static pbw_status parse_date(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  if (pbw_item_well_known(call->input) == kUpb_WellKnown_Timestamp) return to_parts(call);
  PBW_TRY(pbw_call_prepare(call, 's', call->input));
  pbw_bytes given = pbw_item_bytes(call->input), pattern = pbw_item_bytes(call->arguments);
  PBW_TRY(pbw_string_append(runtime, call->input, (pbw_bytes){"", 1}));
  PBW_TRY(pbw_string_append(runtime, call->arguments, (pbw_bytes){"", 1}));
  given.data = call->input->view.data;
  pattern.data = call->arguments->view.data;

  void* locale = pbw_locale_use_c();
  if (!locale) return pbw_fail_memory(runtime->error);
  date read = {.parts = {.tm_wday = kNoWeekday, .tm_yday = kNoDayOfYear}};
  const char* rest = strptime(given.data, pattern.data, &read.parts);
  pbw_locale_restore(locale);
  size_t used = rest ? (size_t)(rest - given.data) : 0;
  if (!rest || (used < given.size && !pbw_is_space(*rest))) {
    return pbw_raise(runtime, PBW_ERROR_TYPE,
                     "the date \"%.*s\" does not match the format \"%.*s\"", PBW_QUOTE(given),
                     PBW_QUOTE(pattern));
  }
  PBW_TRY(give_parts(call, &read));
  if (used == given.size) return PBW_OK;
  return pbw_container_push(runtime, &call->result, pbw_item_part(call->input, used, given.size));
}

const pbw_builtin pbw_date_builtins[] = {
    {"now", ".", .run = now},
    {"gmtime", ".", to_parts, .variant = false},
    {"localtime", ".", to_parts, .variant = true},
    {"mktime", ".", .run = to_seconds},
    {"strftime", ".s", format_date, .variant = false},
    {"strflocaltime", ".s", format_date, .variant = true},
    {"strptime", ".s", .run = parse_date},
    {0},
};
