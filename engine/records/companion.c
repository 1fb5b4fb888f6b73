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

// Gives NULL if there is no such file.
static pbw_status find_records(pbw_arena* arena, pbw_bytes parent, const pbw_companion* companion,
                               const char** path, pbw_error** error) {
  *path = NULL;
  if (!companion->records_type) return PBW_OK;
  const char* folder = pbw_join_path(arena, parent, companion->folder);
  const char* file =
      folder ? pbw_join_path(arena, pbw_bytes_of(folder), companion->records_file) : NULL;
  if (!file) return pbw_fail_memory(error);
  pbw_file_info info;
  if (pbw_path_info(file, &info) == 0 && info.is_regular) *path = file;
  return PBW_OK;
}

pbw_status pbw_stream_warn_of_companions(const pbw_stream* stream, const char* loss,
                                         pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  const pbw_root* root = traits->path && !traits->folder.size ? pbw_root_of(traits->type) : NULL;
  if (!root) return PBW_OK;
  const char* slash = strrchr(traits->path, '/');
  pbw_bytes parent =
      slash ? (pbw_bytes){traits->path, (size_t)(slash + 1 - traits->path)} : pbw_bytes_of(".");
  pbw_arena arena = {0};
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < root->companion_count; i++) {
    const char* path;
    status = find_records(&arena, parent, &root->companions[i], &path, error);
    if (!path) continue;
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_ARGUMENT,
             "it is not read, so %s; name the folder \"%.*s\" instead", loss, PBW_QUOTE(parent));
    pbw_error_set_file(&warning, path);
    status = pbw_warn(&stream->warnings, warning, error);
  }
  pbw_arena_free(&arena);
  return status;
}

pbw_status pbw_stream_open_companion(const pbw_stream* owner, const pbw_companion* companion,
                                     pbw_stream** stream, pbw_error** error) {
  *stream = NULL;
  pbw_arena arena = {0};
  const char* path;
  pbw_status status = find_records(&arena, owner->traits.folder, companion, &path, error);
  if (path) {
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
