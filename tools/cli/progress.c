// A line on standard error, if that is a terminal, that shows how far long work has come.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tools/cli/internal.h"

enum { kFirstDelay = 500, kInterval = 100 };

static uint64_t due;  // In milliseconds.
static bool is_shown;

static uint64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool cli_progress_start(void) {
  const char* terminal = getenv("TERM");
  due = milliseconds() + kFirstDelay;
  return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_progress_update(void* context, const pbw_progress* progress) {
  (void)context;
  if (milliseconds() < due) return;
  due = milliseconds() + kInterval;
  is_shown = true;
  char files[64] = "";
  char share[32] = "";
  if (progress->file_count > 1) {
    snprintf(files, sizeof files, "file %zu of %zu: ", progress->file + 1, progress->file_count);
  }
  if (progress->size)
    snprintf(share, sizeof share, ", %" PRIu64 "%%", progress->bytes * 100 / progress->size);
  fprintf(stderr, "%s%" PRIu64 " record%s, %" PRIu64 " MB%s\033[K\r", files, progress->records,
          progress->records == 1 ? "" : "s", progress->bytes / 1000000, share);
}

void cli_progress_hide(void) {
  if (is_shown) fputs("\033[K", stderr);
  is_shown = false;
}
