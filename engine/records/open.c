// Opening a stream: where its bytes come from, and how they are compressed, framed and written.
#include <stdio.h>

#include "engine/base/folder.h"
#include "engine/base/output.h"
#include "engine/os/memory.h"
#include "engine/records/infer.h"
#include "engine/records/lookahead.h"
#include "engine/records/sstable.h"

// One call of pbw_stream_open or its kin. It must not be moved.
typedef struct opening {
  pbw_stream_options options;
  pbw_catalog own_catalog;
  pbw_stream* stream;
  bool has_mapped_file;      // That can be read instead.
  const pbw_type* inferred;  // Its schema is retained.
  pbw_error** error;
} opening;

static pbw_status begin(opening* self, const pbw_stream_options* options, pbw_error** error) {
  pbw_catalog_init(&self->own_catalog);
  self->error = error;
  self->stream = NULL;
  self->has_mapped_file = false;
  self->inferred = NULL;
  PBW_TRY(PBW_COPY_OPTIONS(&self->options, options, error));
  options = &self->options;
  if (!options->catalog) self->options.catalog = &self->own_catalog;
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(options->limits, &limits, error));
  pbw_stream* stream = self->stream = pbw_stream_new();
  if (!stream) return pbw_fail_memory(error);
  PBW_TRY(pbw_check_layout(options->format, options->framing, options->compression, error));
  PBW_TRY(pbw_subset_check(options, error));
  stream->warnings = options->warnings;
  stream->file.poll = options->poll;
  pbw_format armor = pbw_armor_of(options->format) ? options->format : PBW_FORMAT_AUTO;
  stream->traits = (pbw_stream_traits){
      .format =
          (options->no_type && !options->no_schema) || armor ? PBW_FORMAT_BINARY : options->format,
      .armor = armor,
      .compression = options->compression,
      .limits = limits,
      .skip_corrupt = options->skip_corrupt,
      .salvage = options->salvage,
      .checked = options->checked,
      .ignore_unknown = options->ignore_unknown,
  };
  stream->frames.framing = options->framing;
  stream->frames.max_record_size = PBW_MIN(limits.max_record_size, (uint64_t)INT64_MAX);
  stream->frames.no_checksums = options->no_checksums;
  return pbw_envelope_parse(options->envelope, false, &stream->traits.envelope, error);
}

static pbw_status resolve_data_root(const opening* self, char real[PBW_MAX_PATH]) {
  const char* root = self->options.data_root;
  int failure = pbw_real_path(root, real);
  if (!failure && !pbw_is_folder(real)) failure = ENOTDIR;
  if (failure == ENOMEM) return pbw_fail_memory(self->error);
  return failure ? pbw_fail_errno(self->error, failure, "use it as the data root", root) : PBW_OK;
}

static PBW_NOINLINE pbw_status keep_names(opening* self, const char* path) {
  char root[PBW_MAX_PATH];
  if (self->options.data_root) PBW_TRY(resolve_data_root(self, root));
  size_t root_size = self->options.data_root ? strlen(root) + 1 : 0;
  const char* name = self->options.name;
  size_t name_size = name ? strlen(name) + 1 : 0;
  size_t path_size = path ? strlen(path) + 1 : 0;
  pbw_stream_traits* traits = &self->stream->traits;
  if (!(traits->names =
            pbw_chunk_new(NULL, sizeof(pbw_file_counts) + name_size + path_size + root_size)))
    return pbw_fail_memory(self->error);
  traits->counts = (pbw_file_counts*)pbw_chunk_data(traits->names);
  *traits->counts = (pbw_file_counts){.expansion.limit = traits->limits.max_expansion};
  char* room = (char*)(traits->counts + 1);
  if (path) traits->path = memcpy(room + name_size, path, path_size);
  if (root_size) traits->data_root = memcpy(room + name_size + path_size, root, root_size);
  traits->name = name ? memcpy(room, name, name_size) : traits->path;
  return PBW_OK;
}

// ---- Where the bytes come from ----

static pbw_status read_source(void* context, char* data, size_t capacity, size_t* size,
                              pbw_error** error) {
  const pbw_stream* stream = (pbw_stream*)((char*)context - offsetof(pbw_stream, source));
  int failure = stream->source.read(stream->source.context, data, capacity, size);
  if (!failure) return PBW_OK;
  *size = 0;
  return stream->file.poll.should_stop ? pbw_fail_read(error, failure, NULL)
                                       : pbw_fail_errno(error, failure, "read", NULL);
}

static void use_source(pbw_stream* stream, const pbw_source* source) {
  stream->source = *source;
  pbw_input_init_supplied(&stream->frames.input, &(pbw_supply){read_source, &stream->source},
                          stream->traits.names, stream->traits.limits.max_memory);
  stream->frames.input.poll = &stream->file.poll;
}

static pbw_status keep_stamp(opening* self, const pbw_file_info* info) {
  pbw_stream_traits* traits = &self->stream->traits;
  char descriptor[32];
  snprintf(descriptor, sizeof descriptor, "/dev/fd/%d", self->stream->fd);
  pbw_chunk* holder = traits->names->parent = pbw_chunk_new(NULL, 0);
  if (!holder || !(traits->stamp = pbw_stamp_new(traits->path ? traits->path : descriptor, info)))
    return pbw_fail_memory(self->error);
  holder->release = pbw_stamp_release;
  holder->context = traits->stamp;
  pbw_output* output = self->options.output;
  return output ? pbw_output_admit(output, traits->stamp, self->error) : PBW_OK;
}

static pbw_status use_fd(opening* self) {
  pbw_stream* stream = self->stream;
  pbw_file_info info;
  int failure = pbw_fd_info(stream->fd, &info);
  if (failure) return pbw_fail_errno(self->error, failure, "read", NULL);
  if (info.is_regular) PBW_TRY(keep_stamp(self, &info));
  int64_t position = info.is_regular ? pbw_fd_position(stream->fd) : -1;
  if (position >= 0 && (uint64_t)position < info.size)
    stream->size = info.size - (uint64_t)position;
  stream->file = (pbw_file){
      .fd = stream->fd, .poll = self->options.poll, .has_offset = stream->owns_fd && position == 0};
  if (position != 0 || stream->size == 0 || self->options.no_mapping) {
    use_source(stream, &(pbw_source){pbw_file_read, &stream->file});
    return PBW_OK;
  }
  pbw_chunk* chunk = pbw_chunk_new(stream->traits.names, 0);
  if (!chunk) return pbw_fail_memory(self->error);
  self->has_mapped_file = true;
  pbw_status status =
      pbw_content_load_fd(&chunk->content, stream->fd, NULL, true, NULL, self->error);
  pbw_input_init_whole(&stream->frames.input, chunk, chunk->content.bytes);
  return status;
}

// Small records are all looked at, and then reading them into one warm buffer beats taking a page
// fault and a cache miss for each.
static void prefer_reading(pbw_stream* stream) {
  enum { kSmallRecord = 32 << 10 };
  pbw_input* input = &stream->frames.input;
  if (!input->resident || stream->frames.framing == PBW_FRAMING_SINGLE) return;
  pbw_bytes start = {input->at, PBW_MIN(pbw_input_window(input).size, (size_t)kSmallRecord)};
  pbw_frames frames = pbw_frames_of(start, stream->frames.framing);
  frames.no_checksums = stream->frames.no_checksums;
  pbw_frame frame;
  if (pbw_frames_next(&frames, &frame, NULL) != PBW_OK || frame.bytes.size == start.size) return;
  pbw_input_free(input);
  use_source(stream, &(pbw_source){pbw_file_read, &stream->file});
  stream->could_map = true;
}

void pbw_stream_prefer_mapping(pbw_stream* stream) {
  pbw_input* input = &stream->frames.input;
  if (!stream->could_map || input->supply.context != &stream->source || input->failure) return;
  stream->could_map = false;
  uint64_t offset = pbw_input_offset(input);
  pbw_chunk* chunk = pbw_chunk_new(stream->traits.names, 0);
  pbw_file_info info;
  if (!chunk || pbw_fd_info(stream->fd, &info) != 0 || info.size <= input->end_offset ||
      pbw_map_file(stream->fd, info.size, &chunk->content.bytes) != 0) {
    pbw_chunk_release(chunk);
    return;
  }
  pbw_input_free(input);
  pbw_input_init_whole(input, chunk, chunk->content.bytes);
  input->at += offset;
}

static bool find_in_folder(const pbw_schema* schema, const char* folder, char path[PBW_MAX_PATH]) {
  const char* slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
  for (size_t i = 0; i < schema->hints.root_count; i++) {
    const pbw_root* root = &schema->hints.roots[i];
    for (size_t j = 0; j < root->folder_file_count; j++) {
      int size = snprintf(path, PBW_MAX_PATH, "%s%s%s", folder, slash, root->folder_files[j]);
      if (size < PBW_MAX_PATH && pbw_path_exists(path)) return true;
    }
  }
  return false;
}

static pbw_status resolve_folder(opening* self, const char* folder, char path[PBW_MAX_PATH]) {
  pbw_stream_options options = self->options;
  const pbw_schema* schema = options.type ? options.type->schema : options.schema;
  if (schema && find_in_folder(schema, folder, path)) return PBW_OK;
  options.no_hints = false;
  pbw_status status;
  for (size_t i = 0; (status = pbw_catalog_bundle(&options, i, &schema, self->error)) == PBW_OK;
       i++) {
    if (find_in_folder(schema, folder, path)) return PBW_OK;
  }
  if (status != PBW_END) return status;
  status =
      pbw_fail(self->error, PBW_ERROR_IO,
               "this is a folder, and holds no file that stands for it; name the files inside");
  pbw_error_set_file(self->error, folder);
  return status;
}

static pbw_status use_path(opening* self, const char* path) {
  char inner[PBW_MAX_PATH];
  size_t folder_size = pbw_is_folder(path) ? strlen(path) : 0;
  if (folder_size) {
    PBW_TRY(resolve_folder(self, path, inner));
    path = inner;
  }
  PBW_TRY(keep_names(self, path));
  self->stream->traits.folder = (pbw_bytes){self->stream->traits.path, folder_size};
  int failure = pbw_open_to_read(path, &self->options.poll, &self->stream->fd);
  if (failure) return pbw_fail_errno(self->error, failure, "open", path);
  self->stream->owns_fd = true;
  return use_fd(self);
}

// ---- What they are ----

static pbw_status examine(opening* self) {
  pbw_stream* stream = self->stream;
  pbw_input* input = &stream->frames.input;
  pbw_error** error = self->error;
  pbw_file_name name;
  pbw_read_file_name(pbw_stream_name(stream), &name);
  PBW_TRY(pbw_stream_find_layout(stream, &self->options, &name, error));
  if (self->has_mapped_file) prefer_reading(stream);
  if (self->options.no_type) return PBW_OK;

  pbw_error* failure = NULL;
  pbw_status status = pbw_stream_find_type(stream, &self->options, &name, &failure);
  if (status == PBW_OK && stream->sstable)
    return pbw_sstable_restart(stream, &self->options, error);
  if (status == PBW_OK) return pbw_check_input(input, error);
  if ((status == PBW_ERROR_NOT_FOUND || status == PBW_ERROR_DATA) && input->failure) {
    pbw_error_free(failure);
    return pbw_input_take_failure(input, error);
  }
  pbw_error_append(error, failure);
  return status;
}

static pbw_status spool(pbw_stream* stream, pbw_error** error) {
  pbw_source source = stream->source;
  stream->source = (pbw_source){0};
  pbw_input_free(&stream->frames.input);
  return pbw_spool(&source, stream->traits.names, &stream->frames.input, error);
}

// Reads all of the input through a second stream, before this one has looked at it.
static pbw_status infer_type(opening* self) {
  pbw_stream* stream = self->stream;
  pbw_error** error = self->error;
  pbw_stream_options options = self->options;
  PBW_TRY(pbw_prepare_inference(&options, error));
  options.name = stream->traits.name;
  options.warnings = (pbw_warnings){0};
  options.output = NULL;
  pbw_subset_clear(&options);
  if (stream->source.read) PBW_TRY(spool(stream, error));
  pbw_stream* first;
  PBW_TRY(pbw_stream_open_again(&stream->frames.input, &options, &first, error));
  if (pbw_format_is_like_json(first->traits.format)) {
    pbw_stream_close(first);
    PBW_TRY(pbw_load_plain_json(&self->inferred, error));
    self->options.type = self->inferred;
    return PBW_OK;
  }
  pbw_inference* inference;
  pbw_evidence_options evidence = {UINT64_MAX, true, stream->warnings, options.poll};
  pbw_status status = pbw_inference_new(&stream->traits.limits, &inference, error);
  if (status == PBW_OK) status = pbw_stream_add_evidence(first, inference, &evidence, error);
  if (status == PBW_OK) status = pbw_inference_expect(inference, options.expression, error);
  if (status == PBW_OK)
    status = pbw_inference_load(inference, &stream->warnings, &self->inferred, error);
  pbw_inference_free(inference);
  pbw_stream_close(first);
  self->options.type = self->inferred;
  return status;
}

static pbw_status check_loading_options(const opening* self) {
  const pbw_stream_options* options = &self->options;
  if (!options->schema && !options->type) return PBW_OK;
  if (options->include_count && options->strict_hints) {
    pbw_status status = pbw_fail(self->error, PBW_ERROR_ARGUMENT, "the schema is loaded already");
    return pbw_advise(self->error, status, ", so {} has no effect", "include", NULL);
  }
  if (!options->hint_count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_status status = pbw_fail(options->strict_hints ? self->error : &warning, PBW_ERROR_ARGUMENT,
                               "a loaded schema or type takes no more hints; load it with them");
  return options->strict_hints ? status : pbw_stream_warn(self->stream, warning, self->error);
}

static pbw_status finish(opening* self, pbw_status status, pbw_stream** stream) {
  if (status == PBW_OK) status = check_loading_options(self);
  if (status == PBW_OK && self->options.no_schema && !self->options.no_type)
    status = infer_type(self);
  if (status == PBW_OK) status = examine(self);
  if (status == PBW_OK)
    status = pbw_stream_protect(self->stream, self->options.output, self->error);
  if (status == PBW_OK)
    status = pbw_stream_choose_subset(self->stream, &self->options, self->error);
  if (status == PBW_OK && self->stream->owns_fd && !self->stream->source.read) {
    pbw_fd_close(self->stream->fd);
    self->stream->owns_fd = false;
  } else if (status != PBW_OK) {
    if (self->stream) pbw_error_set_file(self->error, self->stream->traits.name);
    pbw_stream_close(self->stream);
  }
  *stream = status == PBW_OK ? self->stream : NULL;
  if (self->inferred) pbw_schema_release((pbw_schema*)self->inferred->schema);
  pbw_catalog_clear(&self->own_catalog);
  return status;
}

pbw_status pbw_stream_open_again(const pbw_input* whole, const pbw_stream_options* options,
                                 pbw_stream** stream, pbw_error** error) {
  opening self;
  pbw_status status = begin(&self, options, error);
  if (status == PBW_OK) status = keep_names(&self, NULL);
  pbw_chunk* chunk = status == PBW_OK ? pbw_chunk_new(self.stream->traits.names, 0) : NULL;
  if (chunk) {
    chunk->release = pbw_chunk_release;
    chunk->context = pbw_chunk_retain(whole->chunk);
    self.stream->frames.input = *whole;
    self.stream->frames.input.chunk = chunk;
    self.stream->size = whole->end_offset;
  } else if (status == PBW_OK) {
    status = pbw_fail_memory(error);
  }
  return finish(&self, status, stream);
}

static void release_message(void* message) { pbw_message_release(message); }

pbw_status pbw_stream_open_message(pbw_message* message, const pbw_stream_options* given,
                                   pbw_stream** stream, pbw_error** error) {
  const pbw_backing* backing = pbw_message_backing(message);
  pbw_stream_options options = {.struct_size = sizeof options,
                                .name = given->name,
                                .limits = given->limits,
                                .warnings = given->warnings,
                                .format = PBW_FORMAT_BINARY,
                                .framing = PBW_FRAMING_SINGLE,
                                .compression = PBW_COMPRESSION_NONE,
                                .poll = given->poll,
                                .data_root = backing->data_root};
  opening self;
  pbw_status status = begin(&self, &options, error);
  if (status == PBW_OK) status = keep_names(&self, backing->path);
  pbw_chunk* chunk = status == PBW_OK ? pbw_chunk_new(self.stream->traits.names, 0) : NULL;
  *stream = chunk ? self.stream : NULL;
  if (!chunk) {
    pbw_stream_close(self.stream);
    return status == PBW_OK ? pbw_fail_memory(error) : status;
  }
  // The names outlive all else of a stream, and keep its type alive.
  pbw_stream_traits* traits = &self.stream->traits;
  traits->names->release = release_message;
  traits->names->context = pbw_message_retain(message);
  traits->type = pbw_message_type(message);
  pbw_input_init_whole(&self.stream->frames.input, chunk, backing->origin.bytes);
  self.stream->size = backing->origin.bytes.size;
  if ((status = pbw_stream_choose_subset(self.stream, given, error)) == PBW_OK) return PBW_OK;
  pbw_stream_close(self.stream);
  *stream = NULL;
  return status;
}

// ---- The public calls ----

pbw_status pbw_stream_open(const char* path, const pbw_stream_options* options, pbw_stream** stream,
                           pbw_error** error) {
  opening self;
  pbw_status status = begin(&self, options, error);
  if (status == PBW_OK) status = use_path(&self, path);
  return finish(&self, status, stream);
}

pbw_status pbw_stream_open_fd(int fd, const pbw_stream_options* options, pbw_stream** stream,
                              pbw_error** error) {
  opening self;
  pbw_status status = begin(&self, options, error);
  if (status == PBW_OK) status = keep_names(&self, NULL);
  if (status == PBW_OK) {
    self.stream->fd = fd;
    status = use_fd(&self);
  }
  return finish(&self, status, stream);
}

pbw_status pbw_stream_open_source(const pbw_source* source, const pbw_stream_options* options,
                                  pbw_stream** stream, pbw_error** error) {
  opening self;
  pbw_status status = begin(&self, options, error);
  if (status == PBW_OK) status = keep_names(&self, NULL);
  if (status == PBW_OK) use_source(self.stream, source);
  return finish(&self, status, stream);
}

pbw_status pbw_stream_open_memory(const char* data, size_t size, void (*release)(void* context),
                                  void* context, const pbw_stream_options* options,
                                  pbw_stream** stream, pbw_error** error) {
  opening self;
  pbw_status status = begin(&self, options, error);
  if (status == PBW_OK) status = keep_names(&self, NULL);
  pbw_chunk* chunk =
      status == PBW_OK ? pbw_chunk_new(self.stream->traits.names, release ? 0 : size) : NULL;
  if (chunk) {
    chunk->release = release;
    chunk->context = context;
    if (!release && size) data = memcpy(pbw_chunk_data(chunk), data, size);
    pbw_input_init_whole(&self.stream->frames.input, chunk, (pbw_bytes){data, size});
    self.stream->size = size;
  } else {
    if (release) release(context);
    if (status == PBW_OK) status = pbw_fail_memory(error);
  }
  return finish(&self, status, stream);
}

pbw_status pbw_message_open(const char* path, const pbw_stream_options* options,
                            pbw_message** message, pbw_error** error) {
  *message = NULL;
  pbw_stream* stream;
  PBW_TRY(pbw_stream_open(path, options, &stream, error));
  pbw_status status = pbw_stream_only(stream, message, error);
  pbw_stream_close(stream);
  return status;
}
