// Schemas, message types and enums.
#include <string.h>

#include "bindings/lua/binding.h"

static void release_schema(void* schema) { pbw_schema_release(schema); }

int push_schema(lua_State* L, pbw_schema* schema) {
  push_box(L, SCHEMA, schema, release_schema)->part = schema;
  return 1;
}

void push_type(lua_State* L, const pbw_type* type) {
  push_box(L, TYPE, pbw_schema_retain(pbw_type_schema(type)), release_schema)->part = type;
}

static void push_enum(lua_State* L, const pbw_enum* enumeration) {
  pbw_schema* schema = pbw_schema_retain(pbw_enum_schema(enumeration));
  push_box(L, ENUM, schema, release_schema)->part = enumeration;
}

static void set_string(lua_State* L, const char* key, const char* text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static void set_integer(lua_State* L, const char* key, lua_Integer number) {
  lua_pushinteger(L, number);
  lua_setfield(L, -2, key);
}

static void set_flag(lua_State* L, const char* key, bool flag) {
  lua_pushboolean(L, flag);
  lua_setfield(L, -2, key);
}

static bool key_is(lua_State* L, const char* name) { return strcmp(check_name(L, 2), name) == 0; }

static int same_part(lua_State* L) {
  bool is_same_class = lua_getmetatable(L, 1) && lua_getmetatable(L, 2) && lua_rawequal(L, -1, -2);
  const box* a = lua_touserdata(L, 1);
  const box* b = lua_touserdata(L, 2);
  lua_pushboolean(L, is_same_class && a && b && a->part == b->part);
  return 1;
}

// ---- Schemas ----

pbw_load_options load_options(lua_State* L, int index, pbw_limits* limits) {
  *limits = limits_option(L, index);
  pbw_load_options options = {
      .struct_size = sizeof options, .limits = limits, .warnings = warnings_of(L)};
  push_option(L, index, "include");
  options.include = check_strings(L, -1, &options.include_count);
  push_option(L, index, "hints");
  options.hints = check_strings(L, -1, &options.hint_count);
  // Opening a file needs its type.
  if (push_option(L, index, "type") != LUA_TSTRING) push_option(L, index, "needed");
  options.needed = check_strings(L, -1, &options.needed_count);
  options.allow_missing_imports = flag_option(L, index, "allow_missing_imports");
  return options;
}

static const pbw_schema* load(lua_State* L, const char* const* paths, size_t count,
                              const pbw_memory_file* sources, int options_index) {
  pbw_limits limits;
  pbw_load_options options = load_options(L, options_index, &limits);
  options.sources = sources;
  options.source_count = sources ? count : 0;
  pbw_schema* schema;
  CHECK(pbw_schema_load(paths, count, &options, &schema, &error));
  push_schema(L, schema);
  return schema;
}

const pbw_schema* load_schema(lua_State* L, int index, int options) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  size_t count;
  const char** paths = check_strings(L, index, &count);
  return load(L, paths, count, NULL, options);
}

static int schema_load(lua_State* L) {
  lua_settop(L, 2);
  check_options(L, 2, "include hints limits needed allow_missing_imports");
  load_schema(L, 1, 2);
  return 1;
}

static int schema_from_source(lua_State* L) {
  lua_settop(L, 2);
  luaL_checktype(L, 1, LUA_TTABLE);
  check_options(L, 2, "include hints limits allow_missing_imports");
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) count++;
  const char** names = (const char**)lua_newuserdatauv(L, count * sizeof *names, 0);
  pbw_memory_file* files = lua_newuserdatauv(L, count * sizeof *files, 0);
  size_t filled = 0;
  for (lua_pushnil(L); filled < count && lua_next(L, 1); lua_pop(L, 1), filled++) {
    luaL_argexpected(L, lua_type(L, -1) == LUA_TSTRING, 1, "a table of strings");
    names[filled] = files[filled].name = check_name(L, -2);
    files[filled].content.data = lua_tolstring(L, -1, &files[filled].content.size);
  }
  load(L, names, filled, files, 2);
  return 1;
}

static int schema_builtin(lua_State* L) {
  lua_settop(L, 2);
  check_options(L, 2, "hints limits");
  pbw_limits limits;
  pbw_load_options options = load_options(L, 2, &limits);
  pbw_schema* schema;
  CHECK(pbw_schema_builtin_with(luaL_optstring(L, 1, NULL), &options, &schema, &error));
  return push_schema(L, schema);
}

static int schema_message(lua_State* L) {
  const char* name = check_name(L, 2);
  const pbw_type* type;
  CHECK(pbw_schema_find_type(check_box(L, 1, SCHEMA)->part, name, strlen(name), &type, &error));
  push_type(L, type);
  return 1;
}

static int schema_enum(lua_State* L) {
  const char* name = check_name(L, 2);
  const pbw_enum* found;
  CHECK(pbw_schema_find_enum(check_box(L, 1, SCHEMA)->part, name, strlen(name), &found, &error));
  push_enum(L, found);
  return 1;
}

// ---- Message types ----

static const pbw_type* check_type(lua_State* L) { return check_box(L, 1, TYPE)->part; }

static int type_new(lua_State* L) {
  const pbw_type* type = check_type(L);
  if (lua_gettop(L) == 1) lua_newtable(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  build_message(L, type, 2, 0);
  return 1;
}

static int type_parse(lua_State* L) {
  size_t size;
  const char* data = luaL_checklstring(L, 2, &size);
  check_options(L, 3, "lazy partial limits");
  pbw_limits limits = limits_option(L, 3);
  pbw_parse_options options = {
      .struct_size = sizeof options,
      .limits = &limits,
      .mode = flag_option(L, 3, "lazy") ? PBW_PARSE_LAZY : PBW_PARSE_CHECKED,
      .partial = flag_option(L, 3, "partial"),
  };
  pbw_message* message;
  CHECK(pbw_message_parse(check_type(L), data, size, &options, &message, &error));
  return push_root(L, message);
}

typedef pbw_status parser(const pbw_type* type, const char* data, size_t size,
                          const pbw_text_parse_options* options, pbw_message** message,
                          pbw_error** error);

static int parse_characters(lua_State* L, parser* parse) {
  size_t size;
  const char* data = luaL_checklstring(L, 2, &size);
  check_options(L, 3, "ignore_unknown limits");
  pbw_limits limits = limits_option(L, 3);
  pbw_text_parse_options options = {.struct_size = sizeof options,
                                    .limits = &limits,
                                    .ignore_unknown = flag_option(L, 3, "ignore_unknown")};
  pbw_message* message;
  CHECK(parse(check_type(L), data, size, &options, &message, &error));
  return push_root(L, message);
}

static int type_parse_json(lua_State* L) { return parse_characters(L, pbw_message_parse_json); }

static int type_parse_yaml(lua_State* L) { return parse_characters(L, pbw_message_parse_yaml); }

static int type_parse_text(lua_State* L) { return parse_characters(L, pbw_message_parse_text); }

static void push_field(lua_State* L, const pbw_field* field) {
  lua_newtable(L);
  set_string(L, "name", pbw_field_key(field));
  set_string(L, "json_name", pbw_field_json_name(field));
  set_integer(L, "number", pbw_field_number(field));
  set_string(L, "type", pbw_field_type_name(pbw_field_declared_type(field)));
  set_flag(L, "is_list", pbw_field_kind(field) == PBW_KIND_LIST);
  set_flag(L, "is_map", pbw_field_kind(field) == PBW_KIND_MAP);
  set_flag(L, "has_presence", pbw_field_has_presence(field));
  if (pbw_field_oneof(field)) set_string(L, "oneof", pbw_oneof_name(pbw_field_oneof(field)));
  if (pbw_field_message_type(field)) {
    push_type(L, pbw_field_message_type(field));
    lua_setfield(L, -2, "message_type");
  } else if (pbw_field_enum(field)) {
    push_enum(L, pbw_field_enum(field));
    lua_setfield(L, -2, "enum");
  }
}

static int type_index(lua_State* L) {
  const pbw_type* type = check_type(L);
  if (push_method(L)) return 1;
  if (key_is(L, "name")) {
    lua_pushstring(L, pbw_type_name(type));
  } else if (key_is(L, "full_name")) {
    lua_pushstring(L, pbw_type_full_name(type));
  } else if (key_is(L, "schema")) {
    push_schema(L, pbw_schema_retain(pbw_type_schema(type)));
  } else if (key_is(L, "fields")) {
    lua_newtable(L);
    for (size_t i = 0; i < pbw_type_field_count(type); i++) {
      push_field(L, pbw_type_field(type, i));
      lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
  } else {
    lua_pushnil(L);
  }
  return 1;
}

// ---- Enums ----

static const pbw_enum* check_enum(lua_State* L) { return check_box(L, 1, ENUM)->part; }

static int push_enum_value(lua_State* L, const pbw_enum_value* value) {
  if (!value) {
    lua_pushnil(L);
    return 1;
  }
  lua_newtable(L);
  set_string(L, "name", value->name);
  set_integer(L, "number", value->number);
  if (value->name) set_integer(L, "index", value->index + 1);
  push_enum(L, value->enumeration);
  lua_setfield(L, -2, "enum");
  return 1;
}

static int enum_from_name(lua_State* L) {
  size_t size;
  const char* name = luaL_checklstring(L, 2, &size);
  return push_enum_value(L, pbw_enum_from_name(check_enum(L), name, size));
}

static int enum_for_number(lua_State* L) {
  const pbw_enum* enumeration = check_enum(L);
  lua_Integer number = luaL_checkinteger(L, 2);
  bool fits = number == (int32_t)number;
  return push_enum_value(L, fits ? pbw_enum_for_number(enumeration, (int32_t)number) : NULL);
}

static int enum_from_value(lua_State* L) {
  lua_Integer number = luaL_checkinteger(L, 2);
  luaL_argcheck(L, number == (int32_t)number, 2, "an enum's number has 32 bits");
  pbw_enum_value value;
  pbw_enum_from_value(check_enum(L), (int32_t)number, &value);
  return push_enum_value(L, &value);
}

static int enum_index(lua_State* L) {
  const pbw_enum* enumeration = check_enum(L);
  if (push_method(L)) return 1;
  if (key_is(L, "name")) {
    lua_pushstring(L, pbw_enum_name(enumeration));
  } else if (key_is(L, "full_name")) {
    lua_pushstring(L, pbw_enum_full_name(enumeration));
  } else if (key_is(L, "values")) {
    lua_newtable(L);
    for (size_t i = 0; i < pbw_enum_value_count(enumeration); i++) {
      push_enum_value(L, pbw_enum_value_at(enumeration, i));
      lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
  } else {
    lua_pushnil(L);
  }
  return 1;
}

void open_schemas(lua_State* L) {
  static const luaL_Reg kSchemaMeta[] = {{"__eq", same_part}, {0}};
  static const luaL_Reg kSchemaMethods[] = {
      {"message", schema_message}, {"enum", schema_enum}, {0}};
  static const luaL_Reg kTypeMeta[] = {{"__index", type_index}, {"__eq", same_part}, {0}};
  static const luaL_Reg kTypeMethods[] = {{"new", type_new},
                                          {"parse", type_parse},
                                          {"parse_json", type_parse_json},
                                          {"parse_yaml", type_parse_yaml},
                                          {"parse_text", type_parse_text},
                                          {0}};
  static const luaL_Reg kEnumMeta[] = {{"__index", enum_index}, {"__eq", same_part}, {0}};
  static const luaL_Reg kEnumMethods[] = {{"from_name", enum_from_name},
                                          {"for_number", enum_for_number},
                                          {"from_value", enum_from_value},
                                          {0}};
  static const luaL_Reg kLoaders[] = {
      {"load", schema_load}, {"from_source", schema_from_source}, {"builtin", schema_builtin}, {0}};
  define_class(L, SCHEMA, kSchemaMeta, kSchemaMethods);
  define_class(L, TYPE, kTypeMeta, kTypeMethods);
  define_class(L, ENUM, kEnumMeta, kEnumMethods);
  luaL_newlib(L, kLoaders);
  lua_setfield(L, -2, "Schema");
}
