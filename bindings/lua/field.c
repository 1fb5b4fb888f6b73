// The values of fields, both ways, and the objects that stand for lists and maps.
#include <string.h>

#include "bindings/lua/binding.h"

// Also what ends a table that holds itself.
enum { kDeepestTable = 256 };

static void release_message(void* message) { pbw_message_release(message); }

// ---- To Lua ----

int push_value(lua_State* L, const pbw_value* value, const pbw_message* owner) {
  switch (value->kind) {
    case PBW_KIND_NULL:
      lua_pushnil(L);
      break;
    case PBW_KIND_BOOL:
      lua_pushboolean(L, value->integer != 0);
      break;
    case PBW_KIND_UINT:
      lua_pushinteger(L, (lua_Integer)value->unsigned_integer);
      break;
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      lua_pushnumber(L, value->real);
      break;
    case PBW_KIND_MESSAGE:
      push_message(L, value->message);
      break;
    case PBW_KIND_LIST:
    case PBW_KIND_MAP: {
      const char* class_name = value->kind == PBW_KIND_LIST ? LIST : MAP;
      push_box(L, class_name, pbw_message_retain(owner), release_message)->part = value->field;
      break;
    }
    default:  // An enum is its name, if it has one.
      if (value->data) {
        lua_pushlstring(L, value->data, value->size);
      } else {
        lua_pushinteger(L, value->integer);
      }
  }
  return 1;
}

// ---- From Lua, which has one type for text and bytes, and no unsigned integers ----

static void read_number(lua_State* L, const pbw_field* field, pbw_value* value) {
  pbw_kind kind = pbw_field_element_kind(field);
  int is_integer;
  lua_Integer integer = lua_tointegerx(L, -1, &is_integer);
  if (!is_integer || kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE) {
    *value = (pbw_value){.kind = PBW_KIND_DOUBLE, .real = lua_tonumber(L, -1)};
  } else if (kind == PBW_KIND_UINT && pbw_field_number_size(field) == sizeof integer) {
    *value = (pbw_value){.kind = PBW_KIND_UINT, .unsigned_integer = (uint64_t)integer};
  } else {
    *value = (pbw_value){.kind = PBW_KIND_INT, .integer = integer};
  }
}

static bool is_null(lua_State* L, int index) {
  return lua_isnil(L, index) || (lua_islightuserdata(L, index) && !lua_touserdata(L, index));
}

// A table that an enum gave, or else a list, which no field takes as one value.
static void read_table(lua_State* L, pbw_value* value) {
  lua_pushliteral(L, "enum");
  lua_rawget(L, -2);
  lua_pushliteral(L, "number");
  lua_rawget(L, -3);
  value->kind = PBW_KIND_LIST;
  if (luaL_testudata(L, -2, ENUM) && lua_isinteger(L, -1)) {
    value->kind = PBW_KIND_ENUM;
    value->enumeration = check_box(L, -2, ENUM)->part;
    value->integer = lua_tointeger(L, -1);
  }
  lua_pop(L, 2);
}

// One value of the field from the top of the stack, where it leaves what the value borrows from.
static void read_value(lua_State* L, const pbw_field* field, int depth, pbw_value* value) {
  *value = (pbw_value){0};
  int type = lua_type(L, -1);
  const pbw_type* wrapper = type == LUA_TTABLE ? NULL : pbw_field_message_type(field);
  if (wrapper && pbw_type_well_known(wrapper) == PBW_WELL_KNOWN_WRAPPER) {
    field = pbw_type_field_by_number(wrapper, 1);  // The library wraps it.
  }
  if (type == LUA_TBOOLEAN) {
    *value = (pbw_value){.kind = PBW_KIND_BOOL, .integer = lua_toboolean(L, -1)};
  } else if (type == LUA_TNUMBER) {
    read_number(L, field, value);
  } else if (type == LUA_TSTRING) {
    pbw_kind kind = pbw_field_element_kind(field);
    bool is_bytes = kind == PBW_KIND_BYTES || kind == PBW_KIND_STRING;
    value->kind = is_bytes ? PBW_KIND_BYTES : PBW_KIND_STRING;
    value->data = lua_tolstring(L, -1, &value->size);
  } else if (type == LUA_TTABLE && pbw_field_message_type(field)) {
    value->kind = PBW_KIND_MESSAGE;
    value->message = build_message(L, pbw_field_message_type(field), lua_gettop(L), depth + 1);
    lua_replace(L, -2);
  } else if (type == LUA_TTABLE) {
    read_table(L, value);
  } else if (luaL_testudata(L, -1, MESSAGE)) {
    *value = (pbw_value){.kind = PBW_KIND_MESSAGE, .message = check_message(L, -1)};
  } else if (!is_null(L, -1)) {
    luaL_error(L, "field \"%s\" cannot take a %s", pbw_field_full_name(field),
               luaL_typename(L, -1));
  }
}

static void read_argument(lua_State* L, int index, const pbw_field* field, pbw_value* value) {
  lua_pushvalue(L, index);
  read_value(L, field, 0, value);
}

static const pbw_field* entry_field(const pbw_field* map, uint32_t number) {
  return pbw_type_field_by_number(pbw_field_message_type(map), number);
}

static int container_pairs(lua_State* L);

// Replaces a list or map object at `index` with a table of its content.
static void make_table(lua_State* L, int index, const pbw_field* field) {
  if (lua_istable(L, index)) return;
  bool is_list = pbw_field_kind(field) == PBW_KIND_LIST;
  if (!luaL_testudata(L, index, is_list ? LIST : MAP)) {
    luaL_error(L, "field \"%s\" takes a table, not a %s", pbw_field_full_name(field),
               luaL_typename(L, index));
  }
  lua_newtable(L);
  lua_pushcfunction(L, container_pairs);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  for (;;) {
    lua_pushvalue(L, -1);
    lua_call(L, 0, 2);
    if (lua_isnil(L, -2)) break;
    lua_rawset(L, -4);
  }
  lua_pop(L, 3);
  lua_replace(L, index);
}

// Replaces a whole list or map with the table at `index`.
static void assign_all(lua_State* L, pbw_message* message, const pbw_field* field, int index,
                       int depth) {
  make_table(L, index, field);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
  pbw_value* values = lua_newuserdatauv(L, 2 * count * sizeof *values, 0);
  lua_createtable(L, (int)count, 0);  // Holds what the values borrow from.
  int held = lua_gettop(L);
  const char* name = pbw_field_key(field);
  if (pbw_field_kind(field) == PBW_KIND_LIST) {
    for (size_t i = 0; i < count; i++) {
      lua_rawgeti(L, index, (lua_Integer)i + 1);
      read_value(L, field, depth, &values[i]);
      lua_rawseti(L, held, (lua_Integer)i + 1);
    }
    EDIT(message, pbw_message_splice(message, name, 0, SIZE_MAX, values, count, &error));
    return;
  }
  pbw_value* keys = values + count;
  size_t filled = 0;
  for (lua_pushnil(L); filled < count && lua_next(L, index); filled++) {
    read_value(L, entry_field(field, 2), depth, &values[filled]);
    lua_rawseti(L, held, (lua_Integer)filled + 1);
    read_value(L, entry_field(field, 1), depth, &keys[filled]);
  }
  EDIT(message, pbw_message_put_all(message, name, keys, values, filled, true, &error));
}

void assign(lua_State* L, pbw_message* message, const char* name, int index, int depth) {
  const pbw_field* field;
  CHECK(pbw_type_find_field(pbw_message_type(message), name, strlen(name), &field, &error));
  int top = lua_gettop(L);
  lua_pushvalue(L, index);
  if (is_null(L, -1)) {
    EDIT(message, pbw_message_clear_field(message, name, &error));
  } else if (pbw_field_kind(field) == PBW_KIND_LIST || pbw_field_kind(field) == PBW_KIND_MAP) {
    assign_all(L, message, field, top + 1, depth);
  } else {
    pbw_value value;
    read_value(L, field, depth, &value);
    EDIT(message, pbw_field_set(field, message, &value, &error));
  }
  lua_settop(L, top);
}

pbw_message* build_message(lua_State* L, const pbw_type* type, int index, int depth) {
  if (depth > kDeepestTable) luaL_error(L, "tables nested deeper than %d levels", kDeepestTable);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  pbw_message* message;
  CHECK(pbw_message_new(type, NULL, &message, &error));
  push_root(L, message);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    assign(L, message, check_name(L, -2), lua_gettop(L), depth);
  }
  return message;
}

// ---- Lists and maps ----

// The list or map that is the first argument.
typedef struct container {
  pbw_message* message;
  const pbw_field* field;
  const char* name;
} container;

static container check_container(lua_State* L) {
  const box* found = check_box(L, 1, luaL_testudata(L, 1, MAP) ? MAP : LIST);
  return (container){found->pointer, found->part, pbw_field_key(found->part)};
}

static lua_Integer count_of(lua_State* L, const container* c) {
  size_t count;
  CHECK(pbw_field_count(c->field, c->message, &count, &error));
  return (lua_Integer)count;
}

static int length(lua_State* L) {
  container c = check_container(L);
  lua_pushinteger(L, count_of(L, &c));
  return 1;
}

static void free_iterator(void* iterator) { pbw_iterator_free(iterator); }

// Its upvalues are the iterator, and whether that is a list's.
static int next_pair(lua_State* L) {
  pbw_iterator* iterator = check_box(L, lua_upvalueindex(1), CURSOR)->pointer;
  pbw_value key;
  pbw_value value;
  CHECK(pbw_iterator_next(iterator, &key, &value, &error));
  key.integer += lua_toboolean(L, lua_upvalueindex(2));
  push_value(L, &key, NULL);
  push_value(L, &value, NULL);
  return 2;
}

static int container_pairs(lua_State* L) {
  container c = check_container(L);
  pbw_iterator* iterator;
  CHECK(pbw_message_iterate(c.message, c.name, &iterator, &error));
  push_box(L, CURSOR, iterator, free_iterator);
  lua_pushboolean(L, pbw_field_kind(c.field) == PBW_KIND_LIST);
  lua_pushcclosure(L, next_pair, 2);
  return 1;
}

// As in a table, there is nil beyond both ends.
static int list_get(lua_State* L) {
  container c = check_container(L);
  if (push_method(L)) return 1;
  lua_Integer position = luaL_checkinteger(L, 2);
  pbw_value value = {0};
  if (position > 0 && pbw_field_get_at(c.field, c.message, position - 1, &value, NULL) != PBW_OK &&
      position <= count_of(L, &c)) {
    CHECK(pbw_field_get_at(c.field, c.message, position - 1, &value, &error));
  }
  return push_value(L, &value, NULL);
}

// One past the end appends, and nil at the end removes, which is all that the table library needs.
static int list_set(lua_State* L) {
  container c = check_container(L);
  lua_Integer position = luaL_checkinteger(L, 2);
  lua_Integer count = count_of(L, &c);
  if (position == 0 && count == 0 && is_null(L, 3)) return 0;  // As table.remove does.
  if (position < 1 || position > count + 1) {
    return luaL_error(L, "position %I is out of range: field \"%s\" has %I elements", position,
                      pbw_field_full_name(c.field), count);
  }
  pbw_value value;
  read_argument(L, 3, c.field, &value);
  size_t added = position < count || value.kind != PBW_KIND_NULL;
  EDIT(c.message,
       pbw_message_splice(c.message, c.name, (size_t)position - 1, 1, &value, added, &error));
  return 0;
}

// Returns the element as it now stands in the list.
static int list_add(lua_State* L) {
  container c = check_container(L);
  if (lua_gettop(L) == 1) lua_newtable(L);
  pbw_value value;
  read_argument(L, 2, c.field, &value);
  EDIT(c.message, pbw_field_add(c.field, c.message, &value, &error));
  CHECK(pbw_field_get_at(c.field, c.message, -1, &value, &error));
  return push_value(L, &value, NULL);
}

static int list_remove(lua_State* L) {
  container c = check_container(L);
  lua_Integer position = luaL_checkinteger(L, 2);
  luaL_argcheck(L, position > 0 && position <= count_of(L, &c), 2, "position out of range");
  EDIT(c.message, pbw_message_remove(c.message, c.name, position - 1, &error));
  return 0;
}

static int map_get(lua_State* L) {
  container c = check_container(L);
  pbw_value key;
  pbw_value value;
  read_argument(L, 2, entry_field(c.field, 1), &key);
  CHECK(pbw_field_lookup(c.field, c.message, &key, &value, &error));
  return push_value(L, &value, NULL);
}

static int map_set(lua_State* L) {
  container c = check_container(L);
  pbw_value key;
  pbw_value value;
  read_argument(L, 2, entry_field(c.field, 1), &key);
  read_argument(L, 3, entry_field(c.field, 2), &value);
  EDIT(c.message, is_null(L, 3) ? pbw_message_delete(c.message, c.name, &key, NULL, &error)
                                : pbw_field_put(c.field, c.message, &key, &value, &error));
  return 0;
}

void open_fields(lua_State* L) {
  static const luaL_Reg kListMeta[] = {{"__index", list_get},
                                       {"__newindex", list_set},
                                       {"__len", length},
                                       {"__pairs", container_pairs},
                                       {0}};
  static const luaL_Reg kListMethods[] = {{"add", list_add}, {"remove", list_remove}, {0}};
  static const luaL_Reg kMapMeta[] = {{"__index", map_get},
                                      {"__newindex", map_set},
                                      {"__len", length},
                                      {"__pairs", container_pairs},
                                      {0}};
  define_class(L, LIST, kListMeta, kListMethods);
  define_class(L, MAP, kMapMeta, NULL);
}
