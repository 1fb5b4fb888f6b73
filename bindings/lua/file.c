// Reading and writing files and record streams.
#include <stdlib.h>

#include "bindings/lua/binding.h"

#define CATALOG "pbwalk.catalog"  // Its key in the registry.

// ---- Reading. The arguments are a path or content, and a table of options. ----

typedef struct reading {
  pbw_stream* stream;
  pbw_batches* ahead;  // What reads it on several threads, or NULL.
} reading;

static void close_reading(void* pointer) {
  reading* self = pointer;
  pbw_batches_free(self->ahead);
  pbw_stream_close(self->stream);
  free(self);
}

static void free_catalog(void* catalog) { pbw_catalog_free(catalog); }

// Leaves on the stack what the options borrow from.
static void choose_type(lua_State* L, pbw_stream_options* options) {
  int given = push_option(L, 2, "type");
  if (given == LUA_TSTRING) {
    options->type_name = check_name(L, -1);
  } else if (given != LUA_TNIL) {
    if (!luaL_testudata(L, -1, TYPE)) luaL_error(L, "option \"type\" must be a name or a type");
    options->type = check_box(L, -1, TYPE)->part;
  }
  push_option(L, 2, "hints");
  options->hints = check_strings(L, -1, &options->hint_count);
  push_option(L, 2, "include");
  options->include = check_strings(L, -1, &options->include_count);
  given = push_option(L, 2, "schema");
  if (luaL_testudata(L, -1, SCHEMA)) options->schema = check_box(L, -1, SCHEMA)->part;
  if (options->hint_count && (options->schema || options->type)) return;  // Opening refuses it.
  if (given != LUA_TNIL && !options->schema) {
    options->schema = load_schema(L, lua_gettop(L), 2);
    options->hint_count = options->include_count = 0;
  }
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (options->hint_count) return;  // A catalog serves one set of hints.
  lua_getfield(L, LUA_REGISTRYINDEX, CATALOG);
  options->catalog = check_box(L, -1, CURSOR)->pointer;
}

static void choose_subset(lua_State* L, pbw_stream_options* options) {
  options->skip = count_option(L, 2, "skip");
  options->seed = count_option(L, 2, "seed");
  if (push_option(L, 2, "sample") != LUA_TNIL && !((options->sample = lua_tonumber(L, -1)) > 0))
    luaL_error(L, "option \"sample\" must be a number above 0, and at most 1");
  options->has_byte_range = push_option(L, 2, "byte_range") != LUA_TNIL;
  for (int i = 0; options->has_byte_range && i < 2; i++) {
    int is_valid = lua_istable(L, -1) && lua_geti(L, -1, i + 1) == LUA_TNUMBER;
    lua_Integer offset = is_valid ? lua_tointegerx(L, -1, &is_valid) : 0;
    if (!is_valid || offset < 0) luaL_error(L, "option \"byte_range\" must be {start, end}");
    options->byte_range[i] = (uint64_t)offset;
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
}

// Leaves it on the stack. A number becomes its digits.
static const char* envelope_option(lua_State* L, int index) {
  int given = push_option(L, index, "envelope");
  if (given == LUA_TNUMBER) lua_tostring(L, -1);
  return given == LUA_TNIL ? NULL : check_name(L, -1);
}

static pbw_stream_options layout_options(lua_State* L, const pbw_limits* limits) {
  pbw_stream_options options = {
      .struct_size = sizeof options, .limits = limits, .strict_hints = true};
  options.warnings = warnings_of(L);
  options.format = (pbw_format)choice_option(L, 2, "format", pbw_format_name);
  options.framing = (pbw_framing)choice_option(L, 2, "framing", pbw_framing_name);
  options.compression = (pbw_compression)choice_option(L, 2, "compression", pbw_compression_name);
  options.skip_corrupt = flag_option(L, 2, "skip_corrupt");
  options.allow_missing_imports = flag_option(L, 2, "allow_missing_imports");
  options.ignore_unknown = flag_option(L, 2, "ignore_unknown");
  options.no_checksums = flag_option(L, 2, "no_checksums");
  choose_subset(L, &options);
  options.envelope = envelope_option(L, 2);
  options.no_mapping = push_option(L, 2, "mmap") != LUA_TNIL && !lua_toboolean(L, -1);
  return options;
}

pbw_stream_options open_options(lua_State* L, pbw_limits* limits) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  *limits = limits_option(L, 2);
  pbw_stream_options options = layout_options(L, limits);
  options.no_schema = flag_option(L, 2, "no_schema");
  if (push_option(L, 2, "data_root") != LUA_TNIL) options.data_root = check_name(L, -1);
  choose_type(L, &options);
  return options;
}

static reading* push_stream(lua_State* L, bool is_content, const char* known_options) {
  lua_settop(L, 2);
  luaL_checktype(L, 1, LUA_TSTRING);
  check_options(L, 2, known_options);
  pbw_limits limits;
  pbw_stream_options options = open_options(L, &limits);
  reading* self = calloc(1, sizeof *self);
  if (!self) luaL_error(L, "not enough memory");
  push_box(L, RECORDS, self, close_reading);
  CHECK(is_content ? pbw_stream_open_memory(lua_tostring(L, 1), lua_rawlen(L, 1), NULL, NULL,
                                            &options, &self->stream, &error)
                   : pbw_stream_open(check_name(L, 1), &options, &self->stream, &error));
  return self;
}

static int push_only_message(lua_State* L, bool is_content) {
  pbw_stream* stream = push_stream(L, is_content, OPEN_OPTIONS)->stream;
  lua_toclose(L, -1);
  pbw_message* message;
  CHECK(pbw_stream_only(stream, &message, &error));
  return push_root(L, message);
}

static int load(lua_State* L) { return push_only_message(L, false); }

static int loads(lua_State* L) { return push_only_message(L, true); }

// The object is its own iterator function, and a `for` loop closes it.
static int records(lua_State* L) {
  reading* self = push_stream(L, false, OPEN_OPTIONS " jobs");
  uint64_t jobs = count_option(L, 2, "jobs");
  pbw_run_options options = {.struct_size = sizeof options,
                             .stream = self->stream,
                             .threads = (uint32_t)(jobs < UINT16_MAX ? jobs : UINT16_MAX)};
  if (jobs > 1) CHECK(pbw_batches_open(&options, NULL, NULL, &self->ahead, &error));
  lua_pushnil(L);
  lua_pushnil(L);
  lua_pushvalue(L, -3);
  return 4;
}

static int next_record(lua_State* L) {
  reading* self = check_box(L, 1, RECORDS)->pointer;
  pbw_message* message = NULL;
  if (self->ahead) {
    const pbw_value* next = pbw_batches_read(self->ahead);
    size_t count;
    if (!next) CHECK(pbw_batches_next(self->ahead, &count, &error));
    if (next || (next = pbw_batches_read(self->ahead)) != NULL) message = next->message;
  } else {
    CHECK(pbw_stream_next(self->stream, &message, &error));
  }
  return message ? push_root(L, message) : 0;
}

static void free_text(void* buffer) {
  pbw_buffer_free(buffer);
  free(buffer);
}

// The first argument is a path, or a table of them.
static int infer(lua_State* L) {
  lua_settop(L, 2);
  luaL_argexpected(L, lua_isstring(L, 1) || lua_istable(L, 1), 1, "a path or a table of paths");
  check_options(L, 2,
                "format framing compression envelope limit limits skip_corrupt no_checksums "
                "mmap " SUBSET_OPTIONS);
  pbw_limits limits = limits_option(L, 2);
  pbw_stream_options layout = layout_options(L, &limits);
  pbw_run_options options = {sizeof options, .reading = &layout, .warnings = layout.warnings};
  options.has_limit = push_option(L, 2, "limit") != LUA_TNIL;
  options.limit = count_option(L, 2, "limit");
  options.paths = check_strings(L, 1, &options.path_count);
  pbw_buffer* text = calloc(1, sizeof *text);
  if (!text) return luaL_error(L, "not enough memory");
  push_box(L, CURSOR, text, free_text);
  options.sink = (pbw_sink){pbw_buffer_write, text};
  CHECK(pbw_run_infer(&options, NULL, &error));
  lua_pushlstring(L, text->data, text->size);
  return 1;
}

// ---- Writing. The arguments are a path, the messages and a table of options. ----

static void discard_writer(void* writer) { pbw_file_writer_discard(writer); }

// Pushes the message of that number, from a list or an iterator; false after the last.
static bool push_next_message(lua_State* L, lua_Integer number) {
  if (lua_istable(L, 2)) return lua_geti(L, 2, number) != LUA_TNIL;
  lua_pushvalue(L, 2);
  lua_call(L, 0, 1);
  return !lua_isnil(L, -1);
}

#define WRITE_OPTIONS "format framing compression envelope"

static int write_file(lua_State* L, pbw_framing usual_framing) {
  const char* path = check_name(L, 1);
  bool is_one = usual_framing == PBW_FRAMING_SINGLE;
  check_options(L, 3, is_one ? WRITE_OPTIONS " external_data inline_data" : WRITE_OPTIONS " split");
  pbw_losses losses = {0};
  pbw_writer_options layout = {.struct_size = sizeof layout, .losses = &losses};
  layout.format = (pbw_format)choice_option(L, 3, "format", pbw_format_name);
  layout.framing = (pbw_framing)choice_option(L, 3, "framing", pbw_framing_name);
  layout.compression = (pbw_compression)choice_option(L, 3, "compression", pbw_compression_name);
  layout.envelope = envelope_option(L, 3);
  pbw_file_writer_options options = {sizeof options,
                                     &layout,
                                     usual_framing,
                                     .warnings = warnings_of(L),
                                     .split = count_option(L, 3, "split"),
                                     .inline_data = flag_option(L, 3, "inline_data")};
  if (push_option(L, 3, "external_data") != LUA_TNIL) options.external_data = check_name(L, -1);
  pbw_file_writer* writer;
  CHECK(pbw_file_writer_open(path, &options, &writer, &error));
  box* holder = push_box(L, CURSOR, writer, discard_writer);
  lua_toclose(L, -1);
  for (lua_Integer number = 1; push_next_message(L, number); number++, lua_pop(L, 1)) {
    if (!luaL_testudata(L, -1, MESSAGE)) luaL_error(L, "record %I is not a message", number);
    CHECK(pbw_file_writer_write(writer, check_message(L, -1), &error));
  }
  warn_of_losses(L, &losses);
  holder->pointer = NULL;
  CHECK(pbw_file_writer_commit(writer, &error));
  return 0;
}

static int write_records(lua_State* L) {
  lua_settop(L, 3);
  bool is_iterator = lua_isfunction(L, 2) || luaL_testudata(L, 2, RECORDS);
  luaL_argexpected(L, is_iterator || lua_istable(L, 2), 2, "a table of messages or an iterator");
  return write_file(L, PBW_FRAMING_TFRECORD);
}

int message_save(lua_State* L) {
  lua_settop(L, 3);
  check_message(L, 1);
  lua_pushvalue(L, 2);
  lua_createtable(L, 1, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  lua_replace(L, 2);
  lua_replace(L, 1);
  return write_file(L, PBW_FRAMING_SINGLE);
}

void open_files(lua_State* L) {
  static const luaL_Reg kMeta[] = {{"__call", next_record}, {0}};
  static const luaL_Reg kFunctions[] = {{"load", load},
                                        {"loads", loads},
                                        {"records", records},
                                        {"infer", infer},
                                        {"write_records", write_records},
                                        {0}};
  define_class(L, RECORDS, kMeta, NULL);
  luaL_setfuncs(L, kFunctions, 0);
  pbw_catalog* catalog;
  CHECK(pbw_catalog_new(&catalog, &error));
  push_box(L, CURSOR, catalog, free_catalog);
  lua_setfield(L, LUA_REGISTRYINDEX, CATALOG);
}
