// The inside of a pbw_file_writer.
#ifndef ENGINE_RUN_FILE_WRITER_H
#define ENGINE_RUN_FILE_WRITER_H

#include "engine/base/output.h"
#include "engine/base/pace.h"
#include "pbwalk/run.h"

struct pbw_file_writer {
  pbw_output* output;  // NULL if it writes to a sink.
  pbw_writer* writer;  // NULL if the message goes through `relocation`.
  pbw_convert_job relocation;
  pbw_writer_options options;
  pbw_warnings warnings;
  pbw_poll poll;
  pbw_pace pace;
  pbw_paced_sink paced;
  uint64_t losses_before;
  uint64_t count;
  const pbw_type* type;  // Of the first message. Its schema is retained.
  pbw_stamp* stamp;      // Of the latest. Retained, so that no other can take its address.
};

#endif
