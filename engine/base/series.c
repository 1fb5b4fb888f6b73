#include "engine/base/series.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/os/libc.h"

enum { kMostDigits = 19 };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Of the "%d" or "%05d" at `at`: its size, or 0 if it is none.
static size_t read_number_place(const char* at, int* width) {
  size_t size = 1;
  for (*width = 0; is_digit(at[size]) && *width <= kMostDigits; size++)
    *width = *width * 10 + (at[size] - '0');
  return at[size] == 'd' && (size == 1 || at[1] == '0') && *width <= kMostDigits ? size + 1 : 0;
}

pbw_status pbw_series_check(const char* pattern, pbw_error** error) {
  size_t places = 0, strays = 0;
  for (const char* at = pattern; (at = strchr(at, '%')) != NULL; at += 1 + (at[1] == '%')) {
    int width;
    if (at[1] != '%') ++*(read_number_place(at, &width) ? &places : &strays);
  }
  if (places == 1 && !strays) return PBW_OK;
  pbw_status status = pbw_fail(
      error, PBW_ERROR_ARGUMENT,
      "the name of an output that is split needs one %%d or %%05d for each file's number%s",
      strays ? ", and %% for any other %" : "");
  pbw_error_set_file(error, pattern);
  return status;
}

bool pbw_series_name(const char* pattern, uint64_t number, char name[PBW_MAX_PATH]) {
  size_t size = 0;
  for (const char* at = pattern; *at;) {
    if (size + kMostDigits + 2 > PBW_MAX_PATH) return false;
    if (*at == '%' && at[1] != '%') {
      int width;
      at += read_number_place(at, &width);
      size += (size_t)snprintf(name + size, PBW_MAX_PATH - size, "%0*" PRIu64, width, number);
    } else {
      name[size++] = *at;
      at += 1 + (*at == '%');
    }
  }
  name[size] = '\0';
  return true;
}

// One file has many spellings, so each number in this one is tried in the pattern.
static bool has_by_spelling(const char* pattern, const char* path, const pbw_file_info* file) {
  for (const char* start = path; *start; start++) {
    uint64_t number = 0;
    for (const char* at = start; is_digit(*at) && at - start < kMostDigits; at++) {
      number = number * 10 + (uint64_t)(*at - '0');
      char name[PBW_MAX_PATH];
      pbw_file_info member;
      if (pbw_series_name(pattern, number, name) && pbw_path_info(name, &member) == 0 &&
          pbw_is_same_file(&member, file))
        return true;
    }
  }
  return false;
}

bool pbw_series_has(const char* pattern, const char* path) {
  pbw_file_info file;
  char real[PBW_MAX_PATH];
  if (pbw_path_info(path, &file) != 0 || !file.is_regular) return false;
  return has_by_spelling(pattern, path, &file) ||
         (pbw_real_path(path, real) == 0 && has_by_spelling(pattern, real, &file));
}
