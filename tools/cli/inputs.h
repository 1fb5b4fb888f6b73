// The messages that a command works on: files, folders and standard input, single or streams.
#ifndef TOOLS_CLI_INPUTS_H
#define TOOLS_CLI_INPUTS_H

#include "tools/cli/cli.h"

// Opens "-" or a path as the shared options say. NULL after a failure was reported.
pbw_stream* cli_open(cli* self, const char* path);
// The same with no schema and no type, for pbw_stream_next_bytes.
pbw_stream* cli_open_raw(cli* self, const char* path);

// Work on each message. With several threads each has a worker of its own, and what they write and
// report is put in order, so the output equals one thread's.
typedef struct cli_work {
  void* context;       // Shared by the threads.
  bool is_sequential;  // One worker must see every message, in order.
  // Makes a worker for messages of one type; a thread makes another when the type changes. May be
  // NULL.
  pbw_status (*start)(void* context, const pbw_type* type, void** worker, pbw_error** error);
  // `stream` tells the format, framing, name and record number; nothing else may be done with it.
  // The message is borrowed. PBW_END ends the file without a failure.
  pbw_status (*each)(void* context, void* worker, const pbw_stream* stream, pbw_message* message,
                     const pbw_sink* sink, pbw_error** error);
  void (*stop)(void* context, void* worker);  // May be NULL.
} cli_work;

// Runs the work over the operands from `first_file` on, or standard input if there are none, with
// --limit, --skip-corrupt, --jobs and progress. A failure is reported and ends that file.
cli_exit cli_each_message(cli* self, size_t first_file, const cli_work* work, const pbw_sink* sink);

#endif
