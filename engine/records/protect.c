// Keeping an output from destroying a stream's file, or one that belongs to it.
#include "engine/base/folder.h"
#include "engine/base/output.h"
#include "engine/records/detect.h"
#include "engine/records/sstable.h"
#include "engine/tensor/external.h"

static pbw_status protect_companions(const pbw_stream* stream, const pbw_output* output,
                                     pbw_arena* arena, pbw_error** error) {
  const pbw_root* root = pbw_root_of(stream->traits.type);
  const char* path = stream->traits.path;
  const char* slash = strrchr(path, '/');
  pbw_bytes parent = slash ? (pbw_bytes){path, (size_t)(slash + 1 - path)} : pbw_bytes_of(".");
  for (size_t i = 0; root && i < root->companion_count; i++) {
    const char* folder = pbw_join_path(arena, parent, root->companions[i].folder);
    if (!folder) return pbw_fail_memory(error);
    pbw_paths names = {0};
    if (pbw_is_folder(folder)) PBW_TRY(pbw_list_files(folder, arena, &names, error));
    for (size_t j = 0; j < names.count; j++) {
      const char* file = pbw_join_path(arena, pbw_bytes_of(folder), names.items[j]);
      PBW_TRY(file ? pbw_output_protect(output, file, error) : pbw_fail_memory(error));
    }
  }
  return PBW_OK;
}

// Looks ahead at the one message. What cannot be read is left for the job to report.
static pbw_status protect_external_data(pbw_stream* stream, const pbw_output* output,
                                        pbw_reader* reader, pbw_error** error) {
  pbw_stream* ahead = pbw_stream_new();
  if (!ahead) return pbw_fail_memory(error);
  ahead->traits = stream->traits;
  ahead->frames = pbw_frames_preview(&stream->frames);
  pbw_error* failure = NULL;
  pbw_origin origin;
  pbw_chunk* chunk;
  pbw_status status = pbw_stream_read(ahead, &origin, &chunk, &failure);
  if (status == PBW_OK) {
    pbw_view view = pbw_view_of_wire(origin.type, origin.bytes);
    reader->error = &failure;
    for (; output && status == PBW_OK; output = output->next)
      status = pbw_tensor_check_external(reader, &view, stream->traits.path,
                                         output->split ? output->name : output->file.path, NULL);
  }
  pbw_chunk_release(chunk);
  ahead->traits.names = NULL;  // Both are borrowed.
  ahead->frames.input.chunk = NULL;
  pbw_stream_close(ahead);
  bool is_refused = status == PBW_ERROR_ARGUMENT || status == PBW_ERROR_MEMORY;
  pbw_error_append(is_refused ? error : NULL, failure);
  return is_refused ? status : PBW_OK;
}

pbw_status pbw_stream_protect(pbw_stream* stream, pbw_output* output, pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  if (!pbw_output_has_target(output) || !traits->type || !traits->path || !traits->stamp)
    return PBW_OK;
  pbw_budget budget;
  pbw_budget_init(&budget, traits->limits.max_memory);
  pbw_reader reader;
  pbw_reader_init(&reader, &traits->limits, &budget);
  reader.data_root = traits->data_root;
  pbw_status status = protect_companions(stream, output, &reader.scratch, error);
  if (status == PBW_OK && stream->sstable) status = pbw_sstable_protect(stream, output, error);
  // The search reads the whole message, and a file that the shell's ">" emptied has nothing to
  // lose.
  bool is_emptied =
      !output->split && output->file.is_descriptor && !output->file.old.size && !output->next;
  // A job that rewrites the message asks this itself, of what it writes.
  if (status == PBW_OK && stream->frames.framing == PBW_FRAMING_SINGLE && !output->may_rewrite &&
      !is_emptied && pbw_schema_has_external_data(traits->type->schema)) {
    status = protect_external_data(stream, output, &reader, error);
  }
  pbw_reader_free(&reader);
  return status;
}
