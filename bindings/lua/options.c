// Names, and tables of options.
#include <string.h>

#include "bindings/lua/binding.h"

const char* check_name(lua_State* L, int index) {
  size_t size = 0;
  const char* name = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &size) : NULL;
  if (!name) luaL_error(L, "a name must be a string, not a %s", luaL_typename(L, index));
  if (name && strlen(name) != size) luaL_error(L, "a name cannot hold a zero byte");
  return name;
}

const char** check_strings(lua_State* L, int index, size_t* count) {
  index = lua_absindex(L, index);
  bool is_list = lua_istable(L, index);
  *count = is_list ? lua_rawlen(L, index) : !lua_isnil(L, index);
  const char** strings = (const char**)lua_newuserdatauv(L, (*count + 1) * sizeof *strings, 0);
  strings[*count] = NULL;
  for (size_t i = 0; i < *count; i++) {
    if (is_list) lua_rawgeti(L, index, (lua_Integer)i + 1);
    strings[i] = check_name(L, is_list ? -1 : index);
    lua_pop(L, is_list);
  }
  return strings;
}

static bool is_among(const char* word, const char* words) {
  while (*words) {
    size_t size = strcspn(words, " ");
    if (size == strlen(word) && memcmp(word, words, size) == 0) return true;
    words += size + (words[size] == ' ');
  }
  return false;
}

void check_options(lua_State* L, int index, const char* known) {
  if (lua_isnoneornil(L, index)) return;
  if (!lua_istable(L, index)) {
    luaL_error(L, "options must be a table, not a %s", luaL_typename(L, index));
  }
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char* name = check_name(L, -2);
    if (!is_among(name, known)) luaL_error(L, "no option \"%s\"; there are: %s", name, known);
  }
}

int push_option(lua_State* L, int index, const char* name) {
  if (lua_istable(L, index)) return lua_getfield(L, index, name);
  lua_pushnil(L);
  return LUA_TNIL;
}

bool flag_option(lua_State* L, int index, const char* name) {
  push_option(L, index, name);
  bool is_set = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_set;
}

uint64_t count_option(lua_State* L, int index, const char* name) {
  int is_valid = true;
  lua_Integer count = push_option(L, index, name) ? lua_tointegerx(L, -1, &is_valid) : 0;
  if (!is_valid || count < 0) luaL_error(L, "option \"%s\" must be an integer from 0 up", name);
  lua_pop(L, 1);
  return (uint64_t)count;
}

int choice_option(lua_State* L, int index, const char* name, const char* (*name_of)(int)) {
  const char* given = push_option(L, index, name) ? check_name(L, -1) : name_of(0);
  int position = 0;
  while (name_of(position) && strcmp(name_of(position), given) != 0) position++;
  if (!name_of(position)) {
    luaL_Buffer list;
    luaL_buffinit(L, &list);
    for (int i = 0; name_of(i); i++) {
      luaL_addstring(&list, i ? ", " : "");
      luaL_addstring(&list, name_of(i));
    }
    luaL_pushresult(&list);
    luaL_error(L, "%s must be one of %s, not \"%s\"", name, lua_tostring(L, -1), given);
  }
  lua_pop(L, 1);
  return position;
}

pbw_limits limits_option(lua_State* L, int index) {
  push_option(L, index, "limits");
  int table = lua_gettop(L);
  check_options(L, table,
                "max_depth max_memory max_record_size max_expansion max_elements max_steps");
  pbw_limits limits = {.struct_size = sizeof limits};
  limits.max_depth = count_option(L, table, "max_depth");
  limits.max_memory = count_option(L, table, "max_memory");
  limits.max_record_size = count_option(L, table, "max_record_size");
  limits.max_expansion = count_option(L, table, "max_expansion");
  limits.max_elements = count_option(L, table, "max_elements");
  limits.max_steps = count_option(L, table, "max_steps");
  lua_pop(L, 1);
  return limits;
}
