#include "tools/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kFirstDelay = 500, kInterval = 100 };

static uint64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void cli_progress_start(cli_progress* progress) {
  const char* terminal = getenv("TERM");
  *progress = (cli_progress){
      .is_wanted = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
      .due = milliseconds() + kFirstDelay,
  };
}

void cli_progress_update(cli_progress* progress, const cli_position* position) {
  if (!progress->is_wanted || milliseconds() < progress->due) return;
  progress->due = milliseconds() + kInterval;
  progress->is_shown = true;
  char files[64] = "";
  char share[32] = "";
  if (position->file_count > 1) {
    snprintf(files, sizeof files, "file %zu of %zu: ", position->file + 1, position->file_count);
  }
  if (position->size)
    snprintf(share, sizeof share, ", %" PRIu64 "%%", position->bytes * 100 / position->size);
  fprintf(stderr, "%s%" PRIu64 " record%s, %" PRIu64 " MB%s\033[K\r", files, position->records,
          position->records == 1 ? "" : "s", position->bytes / 1000000, share);
}

void cli_progress_hide(cli_progress* progress) {
  if (progress->is_shown) fputs("\033[K", stderr);
  progress->is_shown = false;
}
