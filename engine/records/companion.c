// The stream of records in a companion folder.
#include "engine/base/folder.h"
#include "engine/records/detect.h"
#include "engine/records/stream.h"

bool pbw_companion_expects(const pbw_companion* companion, const char* name) {
  for (size_t i = 0; i < companion->expected_count; i++) {
    if (pbw_glob_matches(companion->expected[i], name)) return true;
  }
  return false;
}

pbw_status pbw_stream_open_companion(const pbw_stream* owner, const pbw_companion* companion,
                                     pbw_stream** stream, pbw_error** error) {
  *stream = NULL;
  if (!companion->records_type) return PBW_OK;
  pbw_arena arena = {0};
  const char* folder = pbw_join_path(&arena, owner->traits.folder, companion->folder);
  const char* path =
      folder ? pbw_join_path(&arena, pbw_bytes_of(folder), companion->records_file) : NULL;
  pbw_file_info info;
  pbw_status status = path ? PBW_OK : pbw_fail_memory(error);
  if (path && pbw_path_info(path, &info) == 0 && info.is_regular) {
    const pbw_root* root = pbw_root_of(companion->records_type);
    pbw_stream_options options = {.struct_size = sizeof options,
                                  .type = companion->records_type,
                                  .limits = &owner->traits.limits,
                                  .warnings = owner->warnings,
                                  .framing = root ? root->framing : PBW_FRAMING_AUTO,
                                  .no_mapping = true,
                                  .poll = owner->file.poll,
                                  .data_root = owner->traits.data_root};
    status = pbw_stream_open(path, &options, stream, error);
  }
  pbw_arena_free(&arena);
  return status;
}
