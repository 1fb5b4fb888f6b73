// The module, its objects and its errors.
#include "bindings/lua/binding.h"

// ---- Objects ----

box* push_box(lua_State* L, const char* class_name, void* pointer, void (*destroy)(void* pointer)) {
  box* made = lua_newuserdatauv(L, sizeof *made, 1);
  *made = (box){pointer, destroy, NULL};
  luaL_setmetatable(L, class_name);
  return made;
}

box* check_box(lua_State* L, int index, const char* class_name) {
  box* found = luaL_checkudata(L, index, class_name);
  if (!found->pointer) luaL_error(L, "attempt to use a closed %s", class_name);
  return found;
}

// Its upvalue is the name of the class.
static int close_box(lua_State* L) {
  box* closed = luaL_checkudata(L, 1, lua_tostring(L, lua_upvalueindex(1)));
  if (closed->pointer) closed->destroy(closed->pointer);
  closed->pointer = NULL;
  return 0;
}

void define_class(lua_State* L, const char* name, const luaL_Reg* metamethods,
                  const luaL_Reg* methods) {
  luaL_newmetatable(L, name);
  lua_pushstring(L, name);
  lua_pushcclosure(L, close_box, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "__gc");
  lua_setfield(L, -2, "__close");
  lua_newtable(L);
  if (methods) luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "__index");
  luaL_setfuncs(L, metamethods ? metamethods : (const luaL_Reg[]){{NULL, NULL}}, 1);
  lua_pop(L, 1);
}

bool push_method(lua_State* L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

// ---- Errors ----

static void free_error(void* error) { pbw_error_free(error); }

static void set_text(lua_State* L, const char* key, const char* text) {
  if (!*text) return;
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static void set_position(lua_State* L, const char* key, lua_Integer position, lua_Integer first) {
  if (position < first) return;
  lua_pushinteger(L, position);
  lua_setfield(L, -2, key);
}

static const pbw_keyword_style kStyle = {sizeof kStyle, .alone = "the option {}",
                                         .limit = "limits.{}"};

const pbw_speller speller = {pbw_spell_keyword, (void*)&kStyle};

void raise_if(lua_State* L, pbw_error* given) {
  if (!given) return;
  pbw_error* error = pbw_error_spell(given, &speller);
  pbw_error_free(given);
  push_box(L, CURSOR, error, free_error);
  lua_newtable(L);
  set_text(L, "status", pbw_status_name(pbw_error_status(error)));
  set_text(L, "text", pbw_error_text(error));
  set_text(L, "message", pbw_error_message(error));
  set_text(L, "file", pbw_error_file(error));
  set_text(L, "path", pbw_error_path(error));
  set_position(L, "line", (lua_Integer)pbw_error_line(error), 1);
  set_position(L, "column", (lua_Integer)pbw_error_column(error), 1);
  set_position(L, "record", (lua_Integer)pbw_error_record(error), 1);
  set_position(L, "offset", pbw_error_offset(error), 0);
  luaL_setmetatable(L, ERROR);
  lua_error(L);
}

static int error_text(lua_State* L) {
  lua_getfield(L, 1, "text");
  return 1;
}

// ---- Output and warnings ----

static void free_buffer(void* buffer) { pbw_buffer_free(buffer); }

pbw_sink push_sink(lua_State* L) {
  box* holder = push_box(L, CURSOR, NULL, free_buffer);
  pbw_buffer* buffer = lua_newuserdatauv(L, sizeof *buffer, 0);
  *buffer = (pbw_buffer){0};
  lua_setiuservalue(L, -2, 1);
  holder->pointer = buffer;
  return (pbw_sink){pbw_buffer_write, buffer};
}

int push_output(lua_State* L, const pbw_sink* sink) {
  pbw_buffer* buffer = sink->context;
  lua_pushlstring(L, buffer->data, buffer->size);
  pbw_buffer_free(buffer);
  return 1;
}

static void report_warning(void* L, const pbw_error* warning) {
  pbw_error* spelt = pbw_error_spell(warning, &speller);
  lua_warning(L, pbw_error_text(spelt), false);
  pbw_error_free(spelt);
}

// A stream may outlive the coroutine that opened it.
pbw_warnings warnings_of(lua_State* L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  pbw_warnings warnings = {report_warning, lua_tothread(L, -1)};
  lua_pop(L, 1);
  return warnings;
}

void warn_of_losses(lua_State* L, const pbw_losses* losses) {
  pbw_warnings warnings = warnings_of(L);
  CHECK(pbw_losses_warn(losses, &warnings, &error));
}

// ---- The module ----

__attribute__((visibility("default"))) int luaopen_pbwalk(lua_State* L);

int luaopen_pbwalk(lua_State* L) {
  luaL_checkversion(L);
  luaL_newmetatable(L, ERROR);
  lua_pushcfunction(L, error_text);
  lua_setfield(L, -2, "__tostring");
  define_class(L, CURSOR, NULL, NULL);
  lua_newtable(L);
  set_text(L, "version", pbw_version());
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  open_schemas(L);
  open_messages(L);
  open_fields(L);
  open_files(L);
  open_reports(L);
  return 1;
}
