// Queries.
#include "bindings/lua/binding.h"

static void release_query(void* query) { pbw_query_release(query); }

static void free_results(void* results) { pbw_results_free(results); }

// The expression is the second argument, and tables of variables and of options may follow.
static const pbw_query* push_query(lua_State* L, const pbw_type* type, bool is_edit) {
  size_t size;
  const char* text = luaL_checklstring(L, 2, &size);
  lua_settop(L, 4);
  check_options(L, 4, "limits");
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
