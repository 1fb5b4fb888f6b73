// Timestamps and durations, as ProtoJSON spells them.
#ifndef ENGINE_FORMAT_COMMON_CLOCK_H
#define ENGINE_FORMAT_COMMON_CLOCK_H

#include "engine/base/port.h"

typedef struct pbw_time {
  int64_t seconds;
  int64_t nanos;
} pbw_time;

// Whether a Duration, or else a Timestamp, may have so many.
bool pbw_has_valid_seconds(int64_t seconds, bool is_duration);

#define PBW_TIME_MAX 64

// Each needs PBW_TIME_MAX bytes of room. It returns the end, or NULL if the value is out of range.
char* pbw_format_timestamp(char* at, pbw_time time);
char* pbw_format_duration(char* at, pbw_time time);

// Each is false if the text is malformed or out of range.
bool pbw_parse_timestamp(pbw_bytes text, pbw_time* time);
bool pbw_parse_duration(pbw_bytes text, pbw_time* time);

#endif
