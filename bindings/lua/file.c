// Reading and writing files and record streams.
#include <string.h>

#include "bindings/lua/binding.h"

#define CATALOG "pbwalk.catalog"  // Its key in the registry.

// ---- Reading. The arguments are a path or content, and a table of options. ----

static void close_stream(void* stream) { pbw_stream_close(stream); }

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
  given = push_option(L, 2, "schema");
  if (luaL_testudata(L, -1, SCHEMA)) options->schema = check_box(L, -1, SCHEMA)->part;
  if (options->hint_count && (options->schema || options->type)) {
    luaL_error(L, "a loaded schema or type takes no more hints; load it with them");
  }
  if (given != LUA_TNIL && !options->schema) options->schema = load_schema(L, lua_gettop(L), 2);
  if (options->hint_count) return;  // A catalog serves one set of hints.
  lua_getfield(L, LUA_REGISTRYINDEX, CATALOG);
  options->catalog = check_box(L, -1, CURSOR)->pointer;
}

static pbw_stream* push_stream(lua_State* L, bool is_content) {
  lua_settop(L, 2);
  luaL_checktype(L, 1, LUA_TSTRING);
  check_options(L, 2,
                "type schema format framing compression hints limits skip_corrupt "
                "ignore_unknown mmap");
  pbw_limits limits = limits_option(L, 2);
  pbw_stream_options options = {.struct_size = sizeof options, .limits = &limits};
  options.warnings = warnings_of(L);
  options.format = (pbw_format)choice_option(L, 2, "format", pbw_format_name);
  options.framing = (pbw_framing)choice_option(L, 2, "framing", pbw_framing_name);
  options.compression = (pbw_compression)choice_option(L, 2, "compression", pbw_compression_name);
  options.skip_corrupt = flag_option(L, 2, "skip_corrupt");
  options.ignore_unknown = flag_option(L, 2, "ignore_unknown");
  options.no_mapping = push_option(L, 2, "mmap") != LUA_TNIL && !lua_toboolean(L, -1);
  choose_type(L, &options);
  pbw_stream* stream;
  CHECK(is_content ? pbw_stream_open_memory(lua_tostring(L, 1), lua_rawlen(L, 1), NULL, NULL,
                                            &options, &stream, &error)
                   : pbw_stream_open(check_name(L, 1), &options, &stream, &error));
  return push_box(L, RECORDS, stream, close_stream)->pointer;
}

static int push_only_message(lua_State* L, bool is_content) {
  pbw_stream* stream = push_stream(L, is_content);
  lua_toclose(L, -1);
  pbw_message* message;
  CHECK(pbw_stream_only(stream, &message, &error));
  return push_message(L, message);
}

static int load(lua_State* L) { return push_only_message(L, false); }

static int loads(lua_State* L) { return push_only_message(L, true); }

// The object is its own iterator function, and a `for` loop closes it.
static int records(lua_State* L) {
  push_stream(L, false);
  lua_pushnil(L);
  lua_pushnil(L);
  lua_pushvalue(L, -3);
  return 4;
}

static int next_record(lua_State* L) {
  pbw_message* message = NULL;
  CHECK(pbw_stream_next(check_box(L, 1, RECORDS)->pointer, &message, &error));
  return message ? push_message(L, message) : 0;
}

// ---- Writing. The arguments are a path, the messages and a table of options. ----

static void discard_output(void* output) { pbw_output_discard(output); }

static void discard_writer(void* writer) { pbw_writer_discard(writer); }

// Takes the pointer back from its box.
static void* unbox(box* holder) {
  void* pointer = holder->pointer;
  holder->pointer = NULL;
  return pointer;
}

static pbw_writer_options writer_options(lua_State* L, const char* path, bool is_one) {
  check_options(L, 3, "format framing compression");
  pbw_writer_options options = {.struct_size = sizeof options};
  options.format = (pbw_format)choice_option(L, 3, "format", pbw_format_name);
  options.framing = (pbw_framing)choice_option(L, 3, "framing", pbw_framing_name);
  options.compression = (pbw_compression)choice_option(L, 3, "compression", pbw_compression_name);
  pbw_writer_options_follow_name(&options, path);
  if (!options.framing && !is_one && options.format != PBW_FORMAT_TEXT) {
    options.framing = options.format == PBW_FORMAT_JSON ? PBW_FRAMING_LINES : PBW_FRAMING_TFRECORD;
  }
  return options;
}

// Pushes the message of that number, from a list or an iterator; false after the last.
static bool push_next_message(lua_State* L, lua_Integer number) {
  if (lua_istable(L, 2)) return lua_geti(L, 2, number) != LUA_TNIL;
  lua_pushvalue(L, 2);
  lua_call(L, 0, 1);
  return !lua_isnil(L, -1);
}

static void write_each(lua_State* L, pbw_writer* writer) {
  const char* first = NULL;
  for (lua_Integer number = 1; push_next_message(L, number); number++, lua_pop(L, 1)) {
    if (!luaL_testudata(L, -1, MESSAGE)) luaL_error(L, "record %I is not a message", number);
    const pbw_message* message = check_message(L, -1);
    const char* name = pbw_type_full_name(pbw_message_type(message));
    if (!first) {
      first = lua_pushstring(L, name);
      lua_insert(L, -2);
    } else if (strcmp(name, first) != 0) {
      luaL_error(L, "record %I is of type \"%s\", but the first is of \"%s\"", number, name, first);
    }
    CHECK(pbw_writer_write(writer, message, &error));
  }
}

static int write_file(lua_State* L, bool is_one) {
  const char* path = check_name(L, 1);
  pbw_losses losses = {0};
  pbw_writer_options options = writer_options(L, path, is_one);
  options.losses = &losses;
  pbw_output* output;
  CHECK(pbw_output_open(path, &output, &error));
  box* output_box = push_box(L, CURSOR, output, discard_output);
  lua_toclose(L, -1);
  pbw_writer* writer;
  CHECK(pbw_writer_open(pbw_output_sink(output), &options, &writer, &error));
  box* writer_box = push_box(L, CURSOR, writer, discard_writer);
  lua_toclose(L, -1);
  write_each(L, writer);
  warn_of_losses(L, &losses);
  CHECK(pbw_writer_finish(unbox(writer_box), &error));
  CHECK(pbw_output_commit(unbox(output_box), &error));
  return 0;
}

static int write_records(lua_State* L) {
  lua_settop(L, 3);
  bool is_iterator = lua_isfunction(L, 2) || luaL_testudata(L, 2, RECORDS);
  luaL_argexpected(L, is_iterator || lua_istable(L, 2), 2, "a table of messages or an iterator");
  return write_file(L, false);
}

int message_save(lua_State* L) {
  lua_settop(L, 3);
  pbw_warnings warnings = warnings_of(L);
  pbw_error* error = NULL;
  pbw_status status =
      pbw_message_check_external_data(check_message(L, 1), check_name(L, 2), &warnings, &error);
  if (status == PBW_ERROR_ARGUMENT) raise_if(L, error);
  pbw_error_free(error);  // A tensor that cannot be read is no reason to refuse the message.
  lua_pushvalue(L, 2);
  lua_createtable(L, 1, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  lua_replace(L, 2);
  lua_replace(L, 1);
  return write_file(L, true);
}

void open_files(lua_State* L) {
  static const luaL_Reg kMeta[] = {{"__call", next_record}, {0}};
  static const luaL_Reg kFunctions[] = {{"load", load},
                                        {"loads", loads},
                                        {"records", records},
                                        {"write_records", write_records},
                                        {0}};
  define_class(L, RECORDS, kMeta, NULL);
  luaL_setfuncs(L, kFunctions, 0);
  pbw_catalog* catalog;
  CHECK(pbw_catalog_new(&catalog, &error));
  push_box(L, CURSOR, catalog, free_catalog);
  lua_setfield(L, LUA_REGISTRYINDEX, CATALOG);
}
