// Files, record streams and queries.
#include "bindings/lua/binding.h"

// ---- Opening ----

static void close_stream(void* stream) { pbw_stream_close(stream); }

// The number of the option's value among the names of a C enum.
static int choice_option(lua_State* L, const char* name, const char* const* choices) {
  push_option(L, 2, name);
  return luaL_checkoption(L, -1, "auto", choices);
}

// The arguments are a path and a table of options.
static box* push_stream(lua_State* L) {
  static const char* const kFormats[] = {"auto", "binary", "json", "text", NULL};
  static const char* const kFramings[] = {"auto", "single", "delimited", "tfrecord",
                                          "grpc", "lines",  NULL};
  lua_settop(L, 2);
  pbw_stream_options options = {
      .struct_size = sizeof options,
      .format = (pbw_format)choice_option(L, "format", kFormats),
      .framing = (pbw_framing)choice_option(L, "framing", kFramings),
      .ignore_unknown = flag_option(L, 2, "ignore_unknown"),
  };
  int given = push_option(L, 2, "type");
  if (given == LUA_TSTRING) {
    options.type_name = check_name(L, -1);
  } else if (given != LUA_TNIL) {
    options.type = check_box(L, -1, TYPE)->part;
  }
  if (push_option(L, 2, "schema") != LUA_TNIL) options.schema = check_box(L, -1, SCHEMA)->part;
  pbw_stream* stream;
  CHECK(pbw_stream_open(check_name(L, 1), &options, &stream, &error));
  return push_box(L, RECORDS, stream, close_stream);
}

static int load(lua_State* L) {
  pbw_stream* stream = push_stream(L)->pointer;
  lua_toclose(L, -1);
  pbw_message* message;
  CHECK(pbw_stream_only(stream, &message, &error));
  return push_message(L, message);
}

// The object is its own iterator function, and a `for` loop closes it.
static int records(lua_State* L) {
  push_stream(L);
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

// ---- Queries ----

static void release_query(void* query) { pbw_query_release(query); }

static void free_results(void* results) { pbw_results_free(results); }

// The expression is the second argument, and the third may be a table of variables.
static const pbw_query* push_query(lua_State* L, const pbw_type* type, bool is_edit) {
  size_t size;
  const char* text = luaL_checklstring(L, 2, &size);
  if (lua_isnoneornil(L, 3)) {
    lua_settop(L, 2);
    lua_newtable(L);
  }
  luaL_checktype(L, 3, LUA_TTABLE);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1)) count++;
  pbw_argument* arguments = lua_newuserdatauv(L, count * sizeof *arguments, 0);
  lua_newtable(L);  // Holds the texts of the values.
  size_t filled = 0;
  for (lua_pushnil(L); filled < count && lua_next(L, 3); lua_pop(L, 1), filled++) {
    pbw_argument* argument = &arguments[filled];
    int given = lua_type(L, -1);
    luaL_argexpected(L, given == LUA_TSTRING || given == LUA_TBOOLEAN || given == LUA_TNUMBER, 3,
                     "a table of strings, numbers and booleans");
    argument->name = check_name(L, -2);
    argument->is_json = given != LUA_TSTRING;
    // Lua's own spelling of a float has only 14 digits.
    if (given == LUA_TNUMBER && !lua_isinteger(L, -1)) {
      char digits[32];
      snprintf(digits, sizeof digits, "%.17g", lua_tonumber(L, -1));
      luaL_gsub(L, digits, ",", ".");
      lua_replace(L, -2);
    }
    argument->data = luaL_tolstring(L, -1, &argument->size);
    lua_rawseti(L, -4, (lua_Integer)filled + 1);
  }
  pbw_query_options options = {.struct_size = sizeof options,
                               .arguments = arguments,
                               .argument_count = filled,
                               .is_edit = is_edit};
  pbw_query* query;
  CHECK(pbw_query_compile(type, text, size, &options, &query, &error));
  return push_box(L, CURSOR, query, release_query)->pointer;
}

static void push_result(lua_State* L, pbw_results* results) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  pbw_value value;
  pbw_message* message;
  CHECK(pbw_results_read(results, &value, &message, &error));
  value.message = message;
  if (value.kind == PBW_KIND_NULL) {
    lua_pushlightuserdata(L, NULL);
  } else if (value.kind != PBW_KIND_LIST && value.kind != PBW_KIND_MAP) {
    push_value(L, &value, NULL);
  } else {
    lua_newtable(L);
    for (size_t i = 0; i < value.size; i++) {
      if (value.kind == PBW_KIND_MAP) {
        push_result(L, results);
      } else {
        lua_pushinteger(L, (lua_Integer)i + 1);
      }
      push_result(L, results);
      lua_rawset(L, -3);
    }
  }
}

// Its upvalue is the cursor.
static int next_result(lua_State* L) {
  pbw_results* results = check_box(L, lua_upvalueindex(1), CURSOR)->pointer;
  pbw_status status;
  CHECK(status = pbw_results_next(results, &error));
  if (status == PBW_END) return 0;
  push_result(L, results);
  return 1;
}

int message_query(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  const pbw_query* query = push_query(L, pbw_message_type(message), false);
  pbw_results* results;
  CHECK(pbw_results_new(query, &results, &error));
  push_box(L, CURSOR, results, free_results);
  CHECK(pbw_results_start(results, message, &error));
  lua_pushcclosure(L, next_result, 1);
  return 1;
}

int message_edited(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  const pbw_query* query = push_query(L, pbw_message_type(message), true);
  pbw_message* edited;
  CHECK(pbw_message_edit(message, query, &edited, NULL, &error));
  return edited ? push_message(L, edited) : 0;
}

void open_streams(lua_State* L) {
  static const luaL_Reg kMeta[] = {{"__call", next_record}, {0}};
  static const luaL_Reg kFunctions[] = {{"load", load}, {"records", records}, {0}};
  define_class(L, RECORDS, kMeta, NULL);
  luaL_setfuncs(L, kFunctions, 0);
}
