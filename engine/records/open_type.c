// The type of a stream's messages: given, named in a text file's header, or detected.
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/utf8.h"
#include "engine/format/common/readers.h"
#include "engine/load/load.h"
#include "engine/records/detect.h"
#include "engine/records/stream.h"

typedef struct search {
  pbw_stream* stream;
  const pbw_stream_options* options;
  const pbw_schema* schema;  // NULL for the built-in ones.
  pbw_schema* loaded;        // The one that a header names,
  const char* package;       // and the package of its file.
  pbw_sample sample;
  pbw_chunk* inflated[PBW_SAMPLE_RECORDS];
  pbw_bytes label;  // Of the first record's envelope. No data if it has none.
  pbw_error* warning;
  pbw_error** error;
} search;

// ---- The sample ----

// YAML is judged by the JSON that its first lines stand for. A fault in it matters here only if the
// type has to be detected.
static pbw_status translate_yaml(search* self, const pbw_frame* frame, pbw_bytes* record,
                                 pbw_chunk** chunk) {
  enum { kLongestSample = 256 << 10 };
  pbw_text text = {self->stream->traits.name, record->data, record->size, frame->position.lines};
  const char* cut = text.size > kLongestSample ? memrchr(text.data, '\n', kLongestSample) : NULL;
  if (cut) text.size = (size_t)(cut - text.data);
  pbw_read_options options = pbw_stream_read_options(self->stream);
  options.max_expansion = 1;
  pbw_error* failure = NULL;
  pbw_out json;
  pbw_out_init_memory(&json, NULL);
  pbw_status status = pbw_yaml_to_json(&text, &options, &json, &failure);
  bool is_fatal = status == PBW_ERROR_MEMORY ||
                  (status == PBW_ERROR_SYNTAX && !cut && json.at == json.begin &&
                   !self->sample.count && !self->options->type && !self->options->type_name);
  pbw_error_append(is_fatal ? self->error : NULL, failure);
  *record = pbw_out_bytes(&json);
  if (!is_fatal && (*chunk = pbw_chunk_new(NULL, record->size + 1)) != NULL)
    record->data = memcpy(pbw_chunk_data(*chunk), record->data, record->size);
  pbw_out_free(&json);
  return is_fatal ? status : *chunk ? PBW_OK : pbw_fail_memory(self->error);
}

static pbw_status take_sample(search* self, pbw_frames frames) {
  pbw_sample* sample = &self->sample;
  sample->framing = frames.framing;
  sample->count = 0;
  // Looking for a good record must not turn into reading the file.
  for (size_t tries = 0, size = 0; tries < PBW_SAMPLE_RECORDS && size < (256 << 10);) {
    pbw_frame frame;
    pbw_status status = pbw_frames_next(&frames, &frame, NULL);
    if (status == PBW_END) break;
    if (frame.is_marker || (status == PBW_OK && !frame.bytes.size && sample->count)) {
      size += PBW_FRAME_HEADER_MAX;  // An empty record tells nothing of the type.
      continue;
    }
    tries++;
    if (status != PBW_OK && !(frame.is_cut && sample->count == 0)) continue;
    pbw_wrapping wrapping = {.frame = frame};
    if ((status = pbw_stream_unwrap(self->stream, &wrapping, NULL)) != PBW_OK) {
      pbw_chunk_release(wrapping.chunk);
      if (status == PBW_ERROR_MEMORY) return pbw_fail_memory(self->error);
      continue;
    }
    if (self->stream->traits.format == PBW_FORMAT_YAML && !wrapping.chunk)
      PBW_TRY(translate_yaml(self, &frame, &wrapping.enclosure.message, &wrapping.chunk));
    if (!sample->count) self->label = wrapping.enclosure.label;
    self->inflated[sample->count] = wrapping.chunk;
    sample->records[sample->count++] = wrapping.enclosure.message;
    size += wrapping.enclosure.record.size;
  }
  return PBW_OK;
}

static bool is_empty(const search* self) { return self->stream->frames.input.end_offset == 0; }

static bool is_blank(const search* self) {
  const pbw_input* input = &self->stream->frames.input;
  return self->sample.format != PBW_FORMAT_BINARY && !input->supply.read && !input->failure &&
         self->sample.count == (self->sample.framing == PBW_FRAMING_SINGLE) &&
         pbw_is_white_space(pbw_input_window(input));
}

static pbw_status fail_empty(const search* self, pbw_error** error) {
  return pbw_fail(error, PBW_ERROR_DATA, "the file is empty%s",
                  is_empty(self) ? "" : " but for white space");
}

static pbw_status rank(search* self, const pbw_sample* sample, pbw_ranking* ranking) {
  *ranking = (pbw_ranking){.sample = sample};
  if (self->schema) {
    pbw_rank_schema(ranking, self->schema);
    return PBW_OK;
  }
  // It is hints that say which types files hold.
  pbw_stream_options options = *self->options;
  options.no_hints = false;
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && !pbw_ranking_is_clear(ranking); i++) {
    const pbw_schema* bundle;
    status = pbw_catalog_bundle(&options, i, &bundle, self->error);
    if (status == PBW_OK) pbw_rank_roots(ranking, bundle);
  }
  return status == PBW_END ? PBW_OK : status;
}

// Whether the input was taken for one binary message only for want of any mark.
static bool may_be_framed(const search* self) {
  return !self->options->framing && self->sample.framing == PBW_FRAMING_SINGLE &&
         self->sample.format == PBW_FORMAT_BINARY && self->sample.count &&
         !self->stream->traits.envelope.row;
}

static bool is_mostly_empty(const pbw_sample* sample) {
  size_t empty = 0;
  for (size_t i = 0; i < sample->count; i++) empty += sample->records[i].size == 0;
  return 2 * empty >= sample->count;
}

// The name of a framing that has no mark of its own, if what was taken for one message divides
// exactly into its records and they suit `type`, or some type if that is NULL. Else NULL.
static pbw_status find_framing(search* self, const pbw_type* type, const char** name) {
  static const pbw_framing kUnmarked[] = {PBW_FRAMING_GRPC, PBW_FRAMING_DELIMITED};
  *name = NULL;
  if (!may_be_framed(self)) return PBW_OK;
  for (size_t i = 0; i < PBW_COUNT(kUnmarked) && !*name; i++) {
    pbw_sample sample = {self->sample.name, PBW_FORMAT_BINARY, kUnmarked[i], {{0}}, 0};
    pbw_frames frames = pbw_frames_of(self->sample.records[0], sample.framing);
    pbw_frame frame;
    pbw_status status = PBW_OK;
    while (sample.count < PBW_SAMPLE_RECORDS &&
           (status = pbw_frames_next(&frames, &frame, NULL)) == PBW_OK) {
      sample.records[sample.count++] = frame.bytes;
    }
    if (status != PBW_OK && status != PBW_END) continue;
    // The zeros of a wider length, or of some header, read as empty records.
    if (sample.framing == PBW_FRAMING_DELIMITED && is_mostly_empty(&sample)) continue;
    pbw_ranking ranking = {0};
    if (type) {
      ranking.best[0] = pbw_judge(&sample, type);
    } else {
      PBW_TRY(rank(self, &sample, &ranking));
    }
    if (pbw_is_flawless(ranking.best) && ranking.best->fit.known && !ranking.best->fit.is_cut)
      *name = pbw_framing_name(sample.framing);
  }
  return PBW_OK;
}

// ---- A type by its name ----

static pbw_status find_named(search* self, pbw_bytes name, const pbw_type** type) {
  const pbw_schema* schema = self->schema;
  if (!schema) {
    // A full name needs only its own bundle. An ending must be unique among all.
    pbw_status status = memchr(name.data, '.', name.size) ? PBW_OK : PBW_END;
    for (size_t i = 0; status == PBW_OK; i++) {
      status = pbw_catalog_bundle(self->options, i, &schema, self->error);
      if (status == PBW_OK && (*type = pbw_schema_type_named(schema, name)) != NULL) return PBW_OK;
    }
    if (status != PBW_END) return status;
    // It is hints that say which type an ending prefers.
    pbw_stream_options hinted = *self->options;
    hinted.no_hints = false;
    PBW_TRY(pbw_catalog_whole(&hinted, &schema, self->error));
    PBW_TRY(pbw_schema_find_type(schema, name.data, name.size, type, self->error));
    if (!self->options->no_hints) return PBW_OK;
    name = (*type)->full_name;
    PBW_TRY(pbw_catalog_whole(self->options, &schema, self->error));
  }
  return pbw_schema_find_type(schema, name.data, name.size, type, self->error);
}

// A short binary message can look like white space, a comment or JSON. Only its type can tell.
static void settle_for_binary(search* self, const pbw_type* type) {
  pbw_stream* stream = self->stream;
  if (self->sample.format == PBW_FORMAT_BINARY || self->options->format ||
      self->sample.name->format || self->sample.framing != PBW_FRAMING_SINGLE) {
    return;
  }
  pbw_bytes bytes = pbw_input_window(&stream->frames.input);
  pbw_sample binary = {self->sample.name, PBW_FORMAT_BINARY, PBW_FRAMING_SINGLE, {bytes}, 1};
  pbw_fit wire = pbw_judge(&binary, type).fit;
  if (!wire.known || wire.wrong || wire.is_cut || pbw_judge(&self->sample, type).fit.known) return;
  self->sample = binary;
  stream->traits.format = PBW_FORMAT_BINARY;
}

// A JSON array is one message of these two types.
static void settle_for_one_value(search* self, const pbw_type* type) {
  if (self->sample.framing == PBW_FRAMING_ARRAY && !self->options->framing &&
      (type->well_known == kUpb_WellKnown_ListValue || type->well_known == kUpb_WellKnown_Value))
    self->stream->frames.framing = PBW_FRAMING_SINGLE;
}

// Warns if the content speaks for another type or framing.
static pbw_status review(search* self, const pbw_type* type) {
  if (type->schema->provenance) {
    if (is_empty(self) || is_blank(self)) fail_empty(self, &self->warning);
    return PBW_OK;
  }
  const pbw_envelope_row* envelope = self->stream->traits.envelope.row;
  if (envelope && envelope->find_type) {
    self->stream->traits.selection = PBW_SELECT_GIVEN;
    return PBW_OK;
  }
  settle_for_one_value(self, type);
  if (self->stream->frames.framing != self->sample.framing) return PBW_OK;
  settle_for_binary(self, type);
  pbw_candidate given = pbw_judge(&self->sample, type);
  if (pbw_is_flawless(&given) && !given.fit.is_cut) return PBW_OK;
  if (is_empty(self) || is_blank(self)) {
    fail_empty(self, &self->warning);
    return PBW_OK;
  }
  const char* framing = NULL;
  if (given.fit.wrong || given.fit.is_cut || given.score <= 0)
    PBW_TRY(find_framing(self, type, &framing));
  if (framing) {
    pbw_fail(&self->warning, PBW_ERROR_DATA, "this looks like a stream of records");
    pbw_advise(&self->warning, PBW_ERROR_DATA, "; did you mean {}?", "framing", framing);
  } else if (!pbw_is_flawless(&given)) {
    pbw_ranking ranking;
    PBW_TRY(rank(self, &self->sample, &ranking));
    pbw_ranking_compare(&ranking, &given, &self->warning);
  }
  return PBW_OK;
}

// ---- A text file's header ----

static bool exists_in(pbw_bytes folder, pbw_bytes name, char path[PBW_MAX_PATH]) {
  if (folder.size + name.size + 2 > PBW_MAX_PATH) return false;
  snprintf(path, PBW_MAX_PATH, "%.*s%s%.*s", (int)folder.size, folder.data, folder.size ? "/" : "",
           (int)name.size, name.data);
  return pbw_path_exists(path);
}

static bool exists_above(const char* file, pbw_bytes name, pbw_bytes* root,
                         char path[PBW_MAX_PATH]) {
  *root = pbw_bytes_of(file);
  for (const char* slash; (slash = memrchr(root->data, '/', root->size)) != NULL;) {
    root->size = (size_t)(slash - root->data);
    if (root->size && exists_in(*root, name, path)) return true;
  }
  return false;
}

// The header's path may be from any import root, so the file's own folder and those above it are
// tried, and the given roots, and the working folder. `root` receives the one that holds it, and
// may point into `resolved`.
static bool find_header_file(const search* self, pbw_bytes name, pbw_bytes* root,
                             char resolved[PBW_MAX_PATH], char path[PBW_MAX_PATH]) {
  const char* file = self->stream->traits.path;
  if (file && exists_above(file, name, root, path)) return true;
  for (size_t i = 0; i < self->options->include_count; i++) {
    *root = pbw_bytes_of(self->options->include[i]);
    if (exists_in(*root, name, path)) return true;
  }
  *root = pbw_bytes_of(".");
  return exists_in(pbw_bytes_of(""), name, path) ||
         (file && !pbw_real_path(file, resolved) && exists_above(resolved, name, root, path));
}

// The name comes from the input, which must not get other files quoted in an error.
static bool is_proto_name(pbw_bytes name) {
  static const pbw_bytes kEnding = {".proto", 6};
  return name.size > kEnding.size && !memchr(name.data, '\0', name.size) &&
         memcmp(name.data + name.size - kEnding.size, kEnding.data, kEnding.size) == 0;
}

// The files of "# proto-import:", which define extensions and what an Any holds, and then its own.
static bool list_header_files(const search* self, const char* own, pbw_arena* arena,
                              pbw_paths* paths) {
  char path[PBW_MAX_PATH];
  char resolved[PBW_MAX_PATH];
  pbw_bytes name, root;
  for (pbw_bytes rest = self->sample.records[0]; pbw_next_header_import(&rest, &name);) {
    if (!is_proto_name(name)) continue;
    if (find_header_file(self, name, &root, resolved, path)) name = pbw_bytes_of(path);
    const char** slot = PBW_PUSH(arena, paths);
    if (!slot || !(*slot = pbw_arena_copy(arena, name.data, name.size))) return false;
  }
  const char** slot = PBW_PUSH(arena, paths);
  if (slot) *slot = own;
  return slot != NULL;
}

static const char* package_of_file(const pbw_schema* schema, const char* path) {
  for (size_t i = 0; i < schema->files.count; i++) {
    const upb_FileDef* file = schema->files.items[i];
    const pbw_file_origin* origin =
        pbw_table_find(&schema->origins, pbw_bytes_of(upb_FileDef_Name(file)));
    pbw_file_info own, other;
    if (origin->path && !pbw_path_info(path, &own) && !pbw_path_info(origin->path, &other) &&
        pbw_is_same_file(&own, &other)) {
      return upb_FileDef_Package(file);
    }
  }
  return NULL;
}

static pbw_status load_header_file(search* self, pbw_bytes name, bool* is_found) {
  char path[PBW_MAX_PATH];
  char resolved[PBW_MAX_PATH];
  pbw_bytes root;
  *is_found = is_proto_name(name) && find_header_file(self, name, &root, resolved, path);
  if (!*is_found) return PBW_OK;

  const pbw_stream_options* options = self->options;
  pbw_arena arena = {0};
  const char** include = PBW_NEW(&arena, const char*, options->include_count + 2);
  const char* slash = strrchr(path, '/');
  pbw_paths paths = {0};
  pbw_status status;
  if (include && list_header_files(self, path, &arena, &paths) &&
      (include[0] = pbw_arena_copy(&arena, root.data, root.size)) != NULL &&
      (include[options->include_count + 1] =
           slash ? pbw_arena_copy(&arena, path, (size_t)(slash - path)) : ".") != NULL) {
    for (size_t i = 0; i < options->include_count; i++) include[i + 1] = options->include[i];
    pbw_load_options load = pbw_load_options_of(options);
    load.include = include;
    load.include_count = options->include_count + 2;
    status = pbw_schema_load(paths.items, paths.count, &load, &self->loaded, self->error);
    if (status == PBW_OK) self->package = package_of_file(self->loaded, path);
    self->schema = self->loaded;
  } else {
    status = pbw_fail_memory(self->error);
  }
  pbw_arena_free(&arena);
  return status;
}

// The name is first read as the header's file would write it.
static pbw_status find_header_type(search* self, pbw_bytes name, const pbw_type** type) {
  if (self->package && name.size < PBW_MAX_PATH) {
    char full_name[2 * PBW_MAX_PATH];
    snprintf(full_name, sizeof full_name, "%s.%.*s", self->package, (int)name.size, name.data);
    if ((*type = pbw_schema_type_named(self->schema, pbw_bytes_of(full_name)))) return PBW_OK;
  }
  pbw_error** error = self->error;
  pbw_error* miss = NULL;
  self->error = &miss;
  pbw_status status = find_named(self, name, type);
  self->error = error;
  if (status != PBW_ERROR_NOT_FOUND) {
    if (miss) pbw_error_append(error, miss);
    return status;
  }
  pbw_bytes bytes = self->sample.records[0];
  pbw_text text = {self->stream->traits.name, bytes.data, bytes.size, 0};
  status = pbw_fail_from(error, status, &text, (size_t)(name.data - bytes.data), miss);
  pbw_error_free(miss);
  return status;
}

// ---- An envelope's label ----

static pbw_status find_labelled(search* self, const pbw_type** type) {
  pbw_stream_traits* traits = &self->stream->traits;
  const pbw_envelope_row* row = traits->envelope.row;
  const pbw_schema* schema = self->schema;
  pbw_status status;
  if (!schema && row == &pbw_confluent_envelope) {
    status = pbw_fail(self->error, PBW_ERROR_NOT_FOUND,
                      "a Confluent header names its type by its place in a schema's file");
  } else {
    if (!schema) PBW_TRY(pbw_catalog_whole(self->options, &schema, self->error));
    status = row->find_type(self->label, schema, NULL, type, self->error);
  }
  traits->selection = PBW_SELECT_FIRST;
  if (status != PBW_ERROR_NOT_FOUND) return status;
  if (self->schema) return pbw_advise(self->error, status, "; choose with {}", "type", NULL);
  status = pbw_advise(self->error, status, "; give its schema with {}", "schema", NULL);
  return pbw_advise(self->error, status, ", or do without with {}", "no_schema", "true");
}

// ---- Detection ----

// Fails if there is a better explanation than the ranking's.
static pbw_status explain(search* self, const pbw_ranking* ranking, bool is_decided) {
  if (is_empty(self) || is_blank(self)) {
    bool has_no_records = is_decided && self->sample.framing != PBW_FRAMING_SINGLE;
    pbw_status status = fail_empty(self, has_no_records ? &self->warning : self->error);
    return has_no_records ? PBW_OK : status;
  }
  if (!is_decided && self->sample.count == 0) {
    pbw_wrapping first = {0};
    pbw_status status = pbw_frames_next(&self->stream->frames, &first.frame, self->error);
    if (status == PBW_OK) status = pbw_stream_unwrap(self->stream, &first, self->error);
    pbw_chunk_release(first.chunk);
    return status == PBW_END ? PBW_OK : status;
  }
  if (!is_decided && self->stream->traits.format == PBW_FORMAT_JSON && self->sample.records->size &&
      *self->sample.records->data == '[' && self->sample.framing != PBW_FRAMING_ARRAY) {
    pbw_status status = pbw_fail(self->error, PBW_ERROR_DATA, "this is a JSON array");
    return pbw_advise(self->error, status, "; read it with {}", "framing", "array");
  }
  const char* framing = NULL;
  if (!is_decided || ranking->best->fit.wrong || ranking->best->fit.is_cut) {
    PBW_TRY(find_framing(self, NULL, &framing));
  }
  if (!framing) return PBW_OK;
  pbw_status status = pbw_fail(self->error, PBW_ERROR_NOT_FOUND, "this is a stream of records");
  return pbw_advise(self->error, status, "; read it with {}", "framing", framing);
}

static pbw_status detect(search* self, const pbw_type** type) {
  pbw_ranking ranking;
  PBW_TRY(rank(self, &self->sample, &ranking));
  pbw_error* undecided = NULL;
  pbw_status chosen = pbw_ranking_choose(&ranking, type, &self->warning, &undecided);
  pbw_status status = explain(self, &ranking, chosen == PBW_OK);
  if (status == PBW_OK && chosen == PBW_ERROR_NOT_FOUND && self->options->may_lack_type &&
      self->sample.framing == PBW_FRAMING_TFRECORD && !pbw_ranking_has_candidates(&ranking)) {
    pbw_error_append(&self->warning, undecided);
    return PBW_OK;
  }
  if (status == PBW_OK && chosen != PBW_OK) {
    pbw_error_append(self->error, undecided);
    return chosen;
  }
  pbw_error_free(undecided);
  PBW_TRY(status);
  settle_for_binary(self, *type);
  settle_for_one_value(self, *type);
  bool has_unwanted_hints = !self->schema && self->options->no_hints;
  return has_unwanted_hints ? find_named(self, (*type)->full_name, type) : PBW_OK;
}

static pbw_status find_type(search* self, const pbw_type** type) {
  const pbw_stream_options* options = self->options;
  PBW_TRY(take_sample(self, pbw_frames_preview(&self->stream->frames)));
  if (options->type) return review(self, *type = options->type);

  pbw_text_header header = {0};
  if (self->sample.format == PBW_FORMAT_TEXT && self->sample.count) {
    pbw_bytes bytes = self->sample.records[0];
    pbw_text text = {self->stream->traits.name, bytes.data, bytes.size, 0};
    PBW_TRY(pbw_check_line_ends(&text, "#", self->error));
    pbw_read_text_header(bytes, &header);
  }
  bool has_schema = true;
  if (!self->schema && header.proto_file.size)
    PBW_TRY(load_header_file(self, header.proto_file, &has_schema));

  pbw_bytes name = options->type_name ? pbw_bytes_of(options->type_name) : header.proto_message;
  pbw_status status = options->type_name ? find_named(self, name, type)
                      : name.size        ? find_header_type(self, name, type)
                      : self->label.data ? find_labelled(self, type)
                                         : detect(self, type);
  if (status == PBW_ERROR_NOT_FOUND && !has_schema) {
    pbw_note(self->error, NULL, 0, "its header names \"%.*s\", which was not found",
             PBW_QUOTE(header.proto_file));
    status = pbw_advise(self->error, status, "; give that with {}", "schema", NULL);
    status = pbw_advise(self->error, status, ", or its root with {}", "include", NULL);
  }
  return status == PBW_OK && name.size ? review(self, *type) : status;
}

static void release_schema(void* schema) { pbw_schema_release(schema); }

pbw_status pbw_stream_find_type(pbw_stream* stream, const pbw_stream_options* options,
                                const pbw_file_name* name, pbw_error** error) {
  search self = {.stream = stream,
                 .options = options,
                 .schema = options->type ? options->type->schema : options->schema,
                 .sample = {.name = name, .format = stream->traits.format},
                 .error = error};
  if (self.sample.format == PBW_FORMAT_YAML) self.sample.format = PBW_FORMAT_JSON;
  const pbw_type* type = NULL;
  pbw_status status = find_type(&self, &type);
  // A type that the caller holds must stay the one that its messages have.
  if (status == PBW_OK && type && (!options->type || options->type_name) &&
      self.sample.format == PBW_FORMAT_BINARY) {
    status = pbw_settle_guesses(&type, self.sample.records, self.sample.count, error);
  }
  if (status == PBW_OK && type) {
    stream->traits.type = type;
    stream->traits.names->release = release_schema;
    stream->traits.names->context = pbw_schema_retain(type->schema);
  }
  if (status == PBW_OK) {
    status = pbw_stream_warn(stream, self.warning, error);
  } else {
    pbw_error_free(self.warning);
  }
  for (size_t i = 0; i < PBW_COUNT(self.inflated); i++) pbw_chunk_release(self.inflated[i]);
  pbw_schema_release(self.loaded);
  return status;
}
