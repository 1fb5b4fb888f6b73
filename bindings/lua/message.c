// Messages.
#include <limits.h>

#include "bindings/lua/binding.h"

static void release_message(void* message) { pbw_message_release(message); }

int push_message(lua_State* L, pbw_message* message) {
  push_box(L, MESSAGE, message, release_message);
  return 1;
}

// A message is a few bytes to Lua, so its collector would let large ones pile up.
static void tell_collector(lua_State* L, size_t bytes) {
  if (!bytes || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  size_t kilobytes = (bytes + 1023) / 1024;
  lua_gc(L, LUA_GCSTEP, kilobytes < INT_MAX ? (int)kilobytes : INT_MAX);
}

int push_root(lua_State* L, pbw_message* message) {
  push_message(L, message);
  tell_collector(L, pbw_message_native_size(message));
  return 1;
}

void end_edit(lua_State* L, pbw_message* message, size_t before) {
  // Lua has copies of the strings that it read. A failure only leaves the memory as it was.
  if (pbw_message_should_reclaim(message)) pbw_message_reclaim(message, NULL);
  size_t after = pbw_message_native_size(message);
  if (after > before) tell_collector(L, after - before);
}

pbw_message* check_message(lua_State* L, int index) {
  return check_box(L, index, MESSAGE)->pointer;
}

static int get(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  pbw_value value;
  CHECK(pbw_message_get(message, check_name(L, 2), &value, &error));
  return push_value(L, &value, message);
}

static int index_message(lua_State* L) { return push_method(L) ? 1 : get(L); }

static int set(lua_State* L) {
  lua_settop(L, 3);
  assign(L, check_message(L, 1), check_name(L, 2), 3, 0);
  return 0;
}

static int has(lua_State* L) {
  bool is_set;
  CHECK(pbw_message_has(check_message(L, 1), check_name(L, 2), &is_set, &error));
  lua_pushboolean(L, is_set);
  return 1;
}

static int which(lua_State* L) {
  const pbw_field* field;
  CHECK(pbw_message_which(check_message(L, 1), check_name(L, 2), &field, &error));
  lua_pushstring(L, field ? pbw_field_key(field) : NULL);
  return 1;
}

// Its upvalues are the set fields, how many there are, and how many were given.
static int next_field(lua_State* L) {
  const pbw_field** fields = (const pbw_field**)lua_touserdata(L, lua_upvalueindex(1));
  lua_Integer given = lua_tointeger(L, lua_upvalueindex(3));
  if (given == lua_tointeger(L, lua_upvalueindex(2))) return 0;
  lua_pushinteger(L, given + 1);
  lua_replace(L, lua_upvalueindex(3));
  lua_settop(L, 0);
  lua_getiuservalue(L, lua_upvalueindex(1), 1);
  check_message(L, 1);
  lua_pushstring(L, pbw_field_key(fields[given]));
  return 1 + get(L);
}

static int pairs(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  const pbw_type* type = pbw_message_type(message);
  size_t count = pbw_type_field_count(type) + pbw_type_extension_count(type);
  const pbw_field** fields = (const pbw_field**)lua_newuserdatauv(L, count * sizeof *fields, 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  CHECK(pbw_message_fields(message, fields, count, &count, &error));
  lua_pushinteger(L, (lua_Integer)count);
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_field, 3);
  return 1;
}

// A field, a oneof, or everything.
static int clear(lua_State* L) {
  pbw_message* message = check_message(L, 1);
  if (lua_isnoneornil(L, 2)) {
    EDIT(message, pbw_message_clear(message, &error));
    return 0;
  }
  const char* name = check_name(L, 2);
  const pbw_oneof* oneof;
  bool is_oneof = pbw_type_find_oneof(pbw_message_type(message), name, lua_rawlen(L, 2), &oneof,
                                      NULL) == PBW_OK;
  EDIT(message,
       (is_oneof ? pbw_message_clear_oneof : pbw_message_clear_field)(message, name, &error));
  return 0;
}

// From a message, a table of fields, or binary bytes.
static int merge(lua_State* L) {
  pbw_message* message = check_message(L, 1);
  if (lua_type(L, 2) == LUA_TSTRING) {
    EDIT(message, pbw_message_merge_bytes(message, lua_tostring(L, 2), lua_rawlen(L, 2), &error));
    return 0;
  }
  const pbw_message* other =
      lua_istable(L, 2) ? build_message(L, pbw_message_type(message), 2, 0) : check_message(L, 2);
  EDIT(message, pbw_message_merge(message, other, &error));
  return 0;
}

static int copy(lua_State* L) {
  pbw_message* made;
  CHECK(pbw_message_clone(check_message(L, 1), &made, &error));
  return push_root(L, made);
}

static int with_hints(lua_State* L) {
  bool uses_hints = lua_isnoneornil(L, 2) || lua_toboolean(L, 2);
  pbw_message* made;
  CHECK(pbw_message_with_hints(check_message(L, 1), uses_hints, &made, &error));
  return push_message(L, made);
}

static int pack(lua_State* L) {
  const char* prefix = luaL_optstring(L, 3, NULL);
  EDIT(check_message(L, 1),
       pbw_message_pack(check_message(L, 1), check_message(L, 2), prefix, &error));
  return 0;
}

static int unpack(lua_State* L) {
  const pbw_type* type = lua_isnoneornil(L, 2) ? NULL : check_box(L, 2, TYPE)->part;
  pbw_message* made;
  CHECK(pbw_message_unpack(check_message(L, 1), type, &made, &error));
  return push_root(L, made);
}

static int descriptor(lua_State* L) {
  push_type(L, pbw_message_type(check_message(L, 1)));
  return 1;
}

static int equals(lua_State* L) {
  bool is_equal = false;
  if (luaL_testudata(L, 1, MESSAGE) && luaL_testudata(L, 2, MESSAGE)) {
    CHECK(pbw_message_equals(check_message(L, 1), check_message(L, 2), &is_equal, &error));
  }
  lua_pushboolean(L, is_equal);
  return 1;
}

static int serialize(lua_State* L) {
  check_options(L, 2, "partial deterministic");
  pbw_serialize_options options = {sizeof options, flag_option(L, 2, "partial"),
                                   flag_option(L, 2, "deterministic")};
  const pbw_message* message = check_message(L, 1);
  pbw_sink sink = push_sink(L);
  CHECK(pbw_message_serialize(message, &options, &sink, &error));
  return push_output(L, &sink);
}

static int to_json_or_yaml(lua_State* L, bool is_yaml) {
  const pbw_message* message = check_message(L, 1);
  check_options(L, 2, "indent schema_names defaults enums_as_numbers");
  pbw_losses losses = {0};
  pbw_json_write_options options = {
      .struct_size = sizeof options,
      .indent = (uint32_t)count_option(L, 2, "indent"),
      .schema_names = flag_option(L, 2, "schema_names"),
      .defaults = flag_option(L, 2, "defaults"),
      .enums_as_numbers = flag_option(L, 2, "enums_as_numbers"),
      .losses = &losses,
  };
  pbw_sink sink = push_sink(L);
  CHECK((is_yaml ? pbw_message_write_yaml : pbw_message_write_json)(message, &options, &sink,
                                                                    &error));
  warn_of_losses(L, &losses);
  return push_output(L, &sink);
}

static int to_json(lua_State* L) { return to_json_or_yaml(L, false); }

static int to_yaml(lua_State* L) { return to_json_or_yaml(L, true); }

static int to_text(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  check_options(L, 2, "omit_unknown readable");
  pbw_text_write_options options = {sizeof options, flag_option(L, 2, "omit_unknown"),
                                    .readable = flag_option(L, 2, "readable")};
  pbw_sink sink = push_sink(L);
  CHECK(pbw_message_write_text(message, &options, &sink, &error));
  return push_output(L, &sink);
}

static int unknown_fields(lua_State* L) {
  const pbw_message* message = check_message(L, 1);
  pbw_sink sink = push_sink(L);
  CHECK(pbw_message_unknown(message, &sink, &error));
  return push_output(L, &sink);
}

void open_messages(lua_State* L) {
  static const luaL_Reg kMeta[] = {{"__index", index_message}, {"__newindex", set},
                                   {"__pairs", pairs},         {"__eq", equals},
                                   {"__tostring", to_text},    {0}};
  static const luaL_Reg kMethods[] = {{"get", get},
                                      {"set", set},
                                      {"has", has},
                                      {"which", which},
                                      {"clear", clear},
                                      {"merge", merge},
                                      {"copy", copy},
                                      {"with_hints", with_hints},
                                      {"pack", pack},
                                      {"unpack", unpack},
                                      {"descriptor", descriptor},
                                      {"serialize", serialize},
                                      {"save", message_save},
                                      {"to_json", to_json},
                                      {"to_yaml", to_yaml},
                                      {"to_text", to_text},
                                      {"unknown_fields", unknown_fields},
                                      {"query", message_query},
                                      {"edited", message_edited},
                                      {0}};
  define_class(L, MESSAGE, kMeta, kMethods);
}
