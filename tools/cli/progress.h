// A line on standard error, if that is a terminal, that shows how far long work has come.
#ifndef TOOLS_CLI_PROGRESS_H
#define TOOLS_CLI_PROGRESS_H

#include "pbwalk.h"

typedef struct cli_progress {
  bool is_wanted;
  bool is_shown;
  uint64_t due;  // In milliseconds.
} cli_progress;

typedef struct cli_position {
  size_t file;  // Counted from 0.
  size_t file_count;
  uint64_t records;
  uint64_t bytes;
  uint64_t size;  // Or 0.
} cli_position;

void cli_progress_start(cli_progress* progress);
// Does nothing until the work has lasted a while, and then draws a few times a second.
void cli_progress_update(cli_progress* progress, const cli_position* position);
// Needed before anything else is written to the terminal.
void cli_progress_hide(cli_progress* progress);

#endif
