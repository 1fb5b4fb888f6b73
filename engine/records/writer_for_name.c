// What a file's name promises, for those who write files as pbw_stream_open reads them.
#include "engine/records/sniff.h"

void pbw_writer_options_follow_name(pbw_writer_options* options, const char* path) {
  pbw_file_name name;
  pbw_read_file_name(path, &name);
  if (!options->compression) options->compression = name.compression;
  if (options->format && options->format != name.usual_format) return;
  options->format = name.usual_format;
  if (!options->framing) options->framing = name.framing;
}
