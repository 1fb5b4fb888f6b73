// The Lua 5.4 module `pbwalk`. Its objects are userdata that each own one handle of pbwalk.h.
#ifndef BINDINGS_LUA_BINDING_H
#define BINDINGS_LUA_BINDING_H

#include <lauxlib.h>
#include <lua.h>

#include "pbwalk.h"

typedef struct box {
  void* pointer;  // NULL once it is closed.
  void (*destroy)(void* pointer);
  const void* part;  // What the pointer keeps alive: a type, an enum or a field.
} box;

#define SCHEMA "pbwalk.Schema"
#define TYPE "pbwalk.MessageType"
#define ENUM "pbwalk.Enum"
#define MESSAGE "pbwalk.Message"
#define LIST "pbwalk.List"
#define MAP "pbwalk.Map"
#define RECORDS "pbwalk.Records"
#define CURSOR "pbwalk.Cursor"
#define ERROR "pbwalk.Error"

// Pushes an object of the class, which owns the pointer.
box* push_box(lua_State* L, const char* class_name, void* pointer, void (*destroy)(void* pointer));
box* check_box(lua_State* L, int index, const char* class_name);
// Either array may be NULL. `methods` is the upvalue of each metamethod, and the default __index.
void define_class(lua_State* L, const char* name, const luaL_Reg* metamethods,
                  const luaL_Reg* methods);
// In an __index, pushes the method named by the key and returns true, if there is one.
bool push_method(lua_State* L);

// Spells advice as the keys of options.
extern const pbw_speller speller;

// Raises the error, if there is one, as a table.
void raise_if(lua_State* L, pbw_error* error);
// Runs a call that takes `&error` last, and raises what it reports.
#define CHECK(call)          \
  do {                       \
    pbw_error* error = NULL; \
    (void)(call);            \
    raise_if(L, error);      \
  } while (0)

// A sink whose output push_output pushes as a string. It takes one slot of the stack.
pbw_sink push_sink(lua_State* L);
int push_output(lua_State* L, const pbw_sink* sink);

// Sends the engine's warnings to Lua's `warn`.
pbw_warnings warnings_of(lua_State* L);
void warn_of_losses(lua_State* L, const pbw_losses* losses);

// A string with no NUL in it.
const char* check_name(lua_State* L, int index);
// One such string, a list of them, or nil. The array ends in NULL, and is left on the stack.
const char** check_strings(lua_State* L, int index, size_t* count);

// `index` is of a table of options, or of nil, or beyond the top.

// Raises unless each key is among the words of `known`.
void check_options(lua_State* L, int index, const char* known);
// Pushes that member, or nil, and returns its type.
int push_option(lua_State* L, int index, const char* name);
bool flag_option(lua_State* L, int index, const char* name);
// Not negative; 0 if it is absent.
uint64_t count_option(lua_State* L, int index, const char* name);
// The number that `name_of`, such as pbw_format_name, has for its value; 0 if it is absent.
int choice_option(lua_State* L, int index, const char* name, const char* (*name_of)(int));
pbw_limits limits_option(lua_State* L, int index);

#define SUBSET_OPTIONS "byte_range skip sample seed"
#define OPEN_OPTIONS                                                                          \
  "type schema format framing compression envelope hints limits skip_corrupt ignore_unknown " \
  "no_checksums no_schema include allow_missing_imports data_root mmap " SUBSET_OPTIONS

// Those, from the second argument. Leaves on the stack what the result borrows from.
pbw_stream_options open_options(lua_State* L, pbw_limits* limits);
// The same for loading a schema, from the table at `index`.
pbw_load_options load_options(lua_State* L, int index, pbw_limits* limits);

// Owns the reference.
int push_schema(lua_State* L, pbw_schema* schema);
// Pushes the schema of the files at `index`, with the options `include`, `hints` and `limits`.
const pbw_schema* load_schema(lua_State* L, int index, int options);
void push_type(lua_State* L, const pbw_type* type);
// Owns the handle.
int push_message(lua_State* L, pbw_message* message);
// Owns the handle of a new root, whose memory the collector hears of.
int push_root(lua_State* L, pbw_message* message);
// After an edit of a message whose native size was `before`. It may reclaim the message's memory.
void end_edit(lua_State* L, pbw_message* message, size_t before);
// As CHECK, for a call that edits the message.
#define EDIT(message, call)                           \
  do {                                                \
    size_t before = pbw_message_native_size(message); \
    CHECK(call);                                      \
    end_edit(L, message, before);                     \
  } while (0)
// Owns value->message. `owner` is the message that it was read from.
int push_value(lua_State* L, const pbw_value* value, const pbw_message* owner);
// Pushes a message of the type with the fields of the table at `index`.
pbw_message* build_message(lua_State* L, const pbw_type* type, int index, int depth);
pbw_message* check_message(lua_State* L, int index);
// Sets a field of any shape to the value at `index`.
void assign(lua_State* L, pbw_message* message, const char* name, int index, int depth);

int message_save(lua_State* L);
int message_query(lua_State* L);
int message_edited(lua_State* L);

// Each defines its classes, and adds its functions to the module on top of the stack.
void open_schemas(lua_State* L);
void open_messages(lua_State* L);
void open_fields(lua_State* L);
void open_files(lua_State* L);
void open_reports(lua_State* L);

#endif
