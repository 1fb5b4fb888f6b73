#include "engine/format/common/clock.h"

#include "engine/base/number.h"
#include "engine/lex/chars.h"

enum { kSecondsInDay = 86400, kNanosInSecond = 1000000000 };
// The years 1 to 9999, and ten thousand years.
static const int64_t kFirstSecond = -62135596800;
static const int64_t kLastSecond = 253402300799;
static const int64_t kLongestDuration = 315576000000;

bool pbw_has_valid_seconds(int64_t seconds, bool is_duration) {
  return is_duration ? seconds >= -kLongestDuration && seconds <= kLongestDuration
                     : seconds >= kFirstSecond && seconds <= kLastSecond;
}

// Month 13 stands for the end of the year.
static int64_t days_before_month(int64_t year, int64_t month) {
  static const uint16_t kDays[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return kDays[month - 1] + (month > 2 && is_leap);
}

// Counted from the first day of the year 1.
static int64_t days_before_year(int64_t year) {
  int64_t past = year - 1;
  return past * 365 + past / 4 - past / 100 + past / 400;
}

static char* write_digits(char* at, char before, int64_t value, int count) {
  if (before) *at++ = before;
  for (uint32_t rest = (uint32_t)value, i = (uint32_t)count; i--; rest /= 10)
    at[i] = (char)('0' + rest % 10);
  return at + count;
}

// None, or 3, 6 or 9 digits.
static char* write_fraction(char* at, int64_t nanos) {
  if (!nanos) return at;
  int count = 9;
  for (; nanos % 1000 == 0; nanos /= 1000) count -= 3;
  return write_digits(at, '.', nanos, count);
}

char* pbw_format_timestamp(char* at, pbw_time time) {
  if (!pbw_has_valid_seconds(time.seconds, false)) return NULL;
  if (time.nanos < 0 || time.nanos >= kNanosInSecond) return NULL;
  int64_t day = (time.seconds - kFirstSecond) / kSecondsInDay;
  int64_t second = (time.seconds - kFirstSecond) % kSecondsInDay;
  // 400 years have 146,097 days, and no month more than 31. Each estimate is at most one too low.
  int64_t year = day * 400 / 146097 + 1;
  if (days_before_year(year + 1) <= day) year++;
  day -= days_before_year(year);
  int64_t month = day / 31 + 1;
  if (days_before_month(year, month + 1) <= day) month++;
  day -= days_before_month(year, month);

  at = write_digits(at, 0, year, 4);
  at = write_digits(at, '-', month, 2);
  at = write_digits(at, '-', day + 1, 2);
  at = write_digits(at, 'T', second / 3600, 2);
  at = write_digits(at, ':', second / 60 % 60, 2);
  at = write_digits(at, ':', second % 60, 2);
  at = write_fraction(at, time.nanos);
  *at = 'Z';
  return at + 1;
}

char* pbw_format_duration(char* at, pbw_time time) {
  if (!pbw_has_valid_seconds(time.seconds, true)) return NULL;
  if (time.seconds < 0 || time.nanos < 0) {
    *at++ = '-';
    time = (pbw_time){-time.seconds, -time.nanos};
  }
  if (time.seconds < 0 || time.nanos < 0 || time.nanos >= kNanosInSecond) return NULL;
  at = write_fraction(pbw_format_int(at, time.seconds), time.nanos);
  *at = 's';
  return at + 1;
}

// Once `is_faulty` is set, what is read means nothing.
typedef struct scanner {
  const char* at;
  const char* end;
  bool is_faulty;
} scanner;

static bool take(scanner* self, char c) {
  if (self->at == self->end || *self->at != c) return false;
  self->at++;
  return true;
}

// Reads `fewest` to `most` digits.
static int64_t read_digits(scanner* self, int fewest, int most) {
  int64_t value = 0;
  int count = 0;
  for (; count < most && self->at < self->end && pbw_is_digit(*self->at); count++) {
    value = value * 10 + (*self->at++ - '0');
  }
  self->is_faulty |= count < fewest;
  return value;
}

// Two digits, after the character `before` unless it is 0.
static int64_t read_part(scanner* self, char before, int64_t lowest, int64_t highest) {
  self->is_faulty |= before && !take(self, before);
  int64_t value = read_digits(self, 2, 2);
  self->is_faulty |= value < lowest || value > highest;
  return self->is_faulty ? lowest : value;
}

static int64_t read_fraction(scanner* self) {
  if (!take(self, '.')) return 0;
  const char* start = self->at;
  int64_t nanos = read_digits(self, 1, 9);
  for (ptrdiff_t count = self->at - start; count < 9; count++) nanos *= 10;
  return nanos;
}

// In seconds east of Greenwich.
static int64_t read_zone(scanner* self) {
  if (take(self, 'Z')) return 0;
  bool is_west = take(self, '-');
  int64_t offset = read_part(self, is_west ? 0 : '+', 0, 23) * 3600;
  offset += read_part(self, ':', 0, 59) * 60;
  return is_west ? -offset : offset;
}

bool pbw_parse_timestamp(pbw_bytes text, pbw_time* time) {
  scanner self = {text.data, text.data + text.size, false};
  int64_t year = read_digits(&self, 4, 4);
  int64_t month = read_part(&self, '-', 1, 12);
  int64_t first = days_before_month(year, month);
  int64_t days_in_month = days_before_month(year, month + 1) - first;
  int64_t day = days_before_year(year) + first + read_part(&self, '-', 1, days_in_month) - 1;
  time->seconds = kFirstSecond + day * kSecondsInDay;
  time->seconds += read_part(&self, 'T', 0, 23) * 3600;
  time->seconds += read_part(&self, ':', 0, 59) * 60;
  time->seconds += read_part(&self, ':', 0, 59);
  time->nanos = read_fraction(&self);
  time->seconds -= read_zone(&self);
  return !self.is_faulty && self.at == self.end && year && time->seconds >= kFirstSecond &&
         time->seconds <= kLastSecond;
}

bool pbw_parse_duration(pbw_bytes text, pbw_time* time) {
  scanner self = {text.data, text.data + text.size, false};
  int sign = take(&self, '-') ? -1 : 1;
  int64_t seconds = read_digits(&self, 1, 18);
  time->seconds = sign * seconds;
  time->nanos = sign * read_fraction(&self);
  return take(&self, 's') && !self.is_faulty && self.at == self.end && seconds <= kLongestDuration;
}
