// Queries.
#include "bindings/lua/binding.h"

static void release_query(void* query) { pbw_query_release(query); }

static void free_results(void* results) { pbw_results_free(results); }

// A table from names to strings as the library takes it, left on the stack; NULL for nil.
static const char** environment_option(lua_State* L, int index) {
  if (push_option(L, index, "environment") == LUA_TNIL) return NULL;
  int table = lua_gettop(L);
  if (!lua_istable(L, table)) luaL_error(L, "option \"environment\" must be a table of strings");
  lua_newtable(L);
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    lua_pushfstring(L, "%s=%s", check_name(L, -2), check_name(L, -1));
    lua_rawseti(L, table + 1, ++count);
  }
  size_t unused;
  return check_strings(L, table + 1, &unused);
}

// The expression is the second argument, and tables of variables and of options may follow.
static pbw_results* push_cursor(lua_State* L, const pbw_type* type, bool is_edit) {
  size_t size;
  const char* text = luaL_checklstring(L, 2, &size);
  lua_settop(L, 4);
  check_options(L, 4,
                is_edit ? "limits no_hints unset_as_default environment log"
                        : "limits no_hints unset_as_default environment log unwrap");
  pbw_limits limits = limits_option(L, 4);
  if (lua_isnil(L, 3)) {
    lua_newtable(L);
    lua_replace(L, 3);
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
                               .limits = &limits,
                               .is_edit = is_edit,
                               .environment = environment_option(L, 4),
                               .log = {flag_option(L, 4, "log") ? pbw_stdio_write : NULL, stderr},
                               .no_hints = flag_option(L, 4, "no_hints"),
                               .unset_as_default = flag_option(L, 4, "unset_as_default"),
                               .unwrap = flag_option(L, 4, "unwrap")};
  pbw_query* query;
  CHECK(pbw_query_compile(type, text, size, &options, &query, &error));
  push_box(L, CURSOR, query, release_query);
  pbw_results* results;
  CHECK(pbw_results_new(query, &results, &error));
  pbw_warnings warnings = warnings_of(L);
  pbw_results_set_warnings(results, &warnings);
  return push_box(L, CURSOR, results, free_results)->pointer;
}

static void push_result(lua_State* L, pbw_results* results) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  pbw_value value;
  pbw_message* message;
  CHECK(pbw_results_read(results, &value, &message, &error));
  value.message = message;
  if (value.kind == PBW_KIND_NULL) {
    lua_pushlightuserdata(L, NULL);
  } else if (message) {
    push_root(L, message);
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
  pbw_results* results = push_cursor(L, pbw_message_type(message), false);
  CHECK(pbw_results_start(results, message, &error));
  lua_pushcclosure(L, next_result, 1);
  return 1;
}

int message_edited(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  pbw_results* results = push_cursor(L, pbw_message_type(message), true);
  pbw_message* edited;
  CHECK(pbw_results_edit_message(results, message, &edited, NULL, &error));
  return edited ? push_root(L, edited) : 0;
}
