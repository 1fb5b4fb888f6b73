// What a file's name promises, for those who write files as pbw_stream_open reads them.
#include "engine/stream/sniff.h"

pbw_format pbw_format_of_name(const char* path) {
  pbw_file_name name;
  pbw_read_file_name(path, &name);
  return name.format;
}
