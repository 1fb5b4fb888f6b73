// Whether a message has external data, and whether that would survive saving it elsewhere.

#include "engine/tensor/external.h"
#include "engine/tensor/walk.h"

bool pbw_type_has_external_data(const pbw_type* type) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(type);
  return layout && layout->external;
}

bool pbw_schema_has_external_data(const pbw_schema* schema) {
  for (size_t i = 0; i < schema->type_count; i++) {
    if (pbw_type_has_external_data(pbw_schema_type(schema, i))) return true;
  }
  return false;
}

// A tensor that names no usable file has none that could be left behind.
static pbw_status describe_quietly(pbw_reader* reader, const pbw_view* tensor,
                                   pbw_external* external) {
  pbw_error** error = reader->error;
  reader->error = NULL;
  pbw_status status = pbw_external_describe(reader, tensor, external);
  reader->error = error;
  return status == PBW_OK || status == PBW_ERROR_DATA ? PBW_OK : pbw_reader_fail_memory(reader);
}

static pbw_status end_if_external(void* reader, const pbw_view* tensor) {
  pbw_external external;
  PBW_TRY(describe_quietly(reader, tensor, &external));
  return external.location.data ? PBW_END : PBW_OK;
}

pbw_status pbw_tensor_has_external(pbw_reader* reader, const pbw_view* message, bool* has) {
  pbw_status status =
      pbw_walk_external_tensors(reader, message, &(pbw_tensor_visitor){end_if_external, reader});
  *has = status == PBW_END;
  return *has ? PBW_OK : status;
}

// ---- Saving elsewhere ----

typedef struct move {
  pbw_reader* reader;
  const char* from;  // Or NULL.
  const char* to;
  const pbw_warnings* warnings;
  pbw_arena arena;
  pbw_table seen;  // From a location to its verdict.
} move;

typedef struct data_file {
  int fd;              // -1 if it is not there.
  pbw_file_info info;  // Zeroed if it is not there.
} data_file;

// On the file that the saved message will find.
typedef struct verdict {
  uint64_t size;
  const char* problem;  // Or NULL.
  bool was_reported;
} verdict;

static data_file open_data(const move* self, const char* model_path, pbw_bytes location) {
  data_file file;
  bool is_open = model_path && pbw_open_beside(model_path, self->reader->data_root, location,
                                               &file.fd, &file.info) == 0;
  return is_open ? file : (data_file){.fd = -1};
}

// Reading gigabytes twice would cost far more than the edit, so large files are only sampled.
static PBW_NOINLINE bool seem_equal(const data_file* a, const data_file* b) {
  enum { kBlock = 4096, kSamples = 256 };
  if (pbw_is_same_file(&a->info, &b->info)) return true;
  uint64_t size = a->info.size;
  if (size != b->info.size) return false;
  for (uint64_t at = 0; at < size; at += PBW_MAX(size / kSamples, (uint64_t)kBlock)) {
    char blocks[2][kBlock];
    size_t got[2];
    if (pbw_fd_read_at(a->fd, at, blocks[0], kBlock, &got[0]) ||
        pbw_fd_read_at(b->fd, at, blocks[1], kBlock, &got[1]) || got[0] != got[1] ||
        memcmp(blocks[0], blocks[1], got[0]) != 0) {
      return false;
    }
  }
  return true;
}

static pbw_status judge(const move* self, pbw_bytes location, verdict* result) {
  data_file original = open_data(self, self->from, location);
  data_file found = open_data(self, self->to, location);
  result->size = found.info.size;
  if (found.fd < 0) {
    result->problem = "which is not in its folder; copy that file there";
  } else if (original.fd >= 0 && !seem_equal(&original, &found)) {
    result->problem = "but the file of that name in its folder is not the original's";
  }
  pbw_fd_close(original.fd);
  pbw_fd_close(found.fd);
  pbw_file_info output;
  pbw_path_info(self->to, &output);
  if (!pbw_is_same_file(&original.info, &output) && !pbw_is_same_file(&found.info, &output))
    return PBW_OK;
  pbw_status status =
      pbw_fail(self->reader->error, PBW_ERROR_ARGUMENT,
               "this file holds the tensors' external data, which saving would destroy");
  pbw_error_set_file(self->reader->error, self->to);
  return status;
}

static pbw_status warn(const move* self, pbw_bytes location, const char* problem) {
  if (!self->warnings || !self->warnings->report) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_status status =
      pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "its tensors keep their data in \"%.*s\", %s",
               PBW_QUOTE(location), problem);
  pbw_error_set_file(&warning, self->to);
  if (status == PBW_ERROR_NOT_FOUND) self->warnings->report(self->warnings->context, warning);
  pbw_error_free(warning);
  return status == PBW_ERROR_NOT_FOUND ? PBW_OK : pbw_fail_memory(self->reader->error);
}

static pbw_status check_tensor(void* context, const pbw_view* tensor) {
  move* self = context;
  pbw_external external;
  PBW_TRY(describe_quietly(self->reader, tensor, &external));
  // A location that climbs out is refused in any folder.
  if (!external.location.data || pbw_location_climbs_out(external.location)) return PBW_OK;

  pbw_table_entry* entry = pbw_table_insert(&self->seen, &self->arena, external.location);
  if (!entry) return pbw_reader_fail_memory(self->reader);
  verdict* file = (verdict*)entry->value;
  if (!file) {
    if (!(entry->value = file = PBW_NEW(&self->arena, verdict, 1)))
      return pbw_reader_fail_memory(self->reader);
    PBW_TRY(judge(self, external.location, file));
  }
  if (!file->problem && external.offset + external.length > file->size)
    file->problem = "but the file of that name in its folder is too short";
  if (!file->problem || file->was_reported) return PBW_OK;
  file->was_reported = true;
  return warn(self, external.location, file->problem);
}

pbw_status pbw_tensor_check_external(pbw_reader* reader, const pbw_view* message, const char* from,
                                     const char* to, const pbw_warnings* warnings) {
  if (!to) return PBW_OK;
  move self = {.reader = reader, .from = from, .to = to, .warnings = warnings};
  pbw_arena_init(&self.arena, reader->scratch.budget);
  pbw_status status =
      pbw_walk_external_tensors(reader, message, &(pbw_tensor_visitor){check_tensor, &self});
  pbw_arena_free(&self.arena);
  return status;
}
