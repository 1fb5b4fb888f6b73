// What the command reports, as tables.
#include "bindings/lua/binding.h"

// ---- Results ----

static void free_data(void* data) { pbw_data_free(data); }

// A null is nil under a key, and pbwalk.null in a list, which it would otherwise end.
static void push_part(lua_State* L, pbw_data* data, bool is_in_list) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  pbw_value value = *pbw_data_read(data);
  if (value.kind == PBW_KIND_NULL) {
    is_in_list ? lua_pushlightuserdata(L, NULL) : lua_pushnil(L);
  } else if (value.kind != PBW_KIND_LIST && value.kind != PBW_KIND_MAP) {
    push_value(L, &value, NULL);
  } else {
    lua_newtable(L);
    for (size_t i = 0; i < value.size; i++) {
      bool is_list = value.kind == PBW_KIND_LIST;
      is_list ? lua_pushinteger(L, (lua_Integer)i + 1) : push_part(L, data, false);
      push_part(L, data, is_list);
      lua_rawset(L, -3);
    }
  }
}

// Owns the data. With `is_one`, it is a list of which only the element is wanted.
static int push_data(lua_State* L, pbw_data* data, bool is_one) {
  push_box(L, CURSOR, data, free_data);
  lua_toclose(L, -1);
  if (is_one) pbw_data_read(data);
  push_part(L, data, false);
  return 1;
}

// ---- Options ----

// Leaves on the stack what the result borrows from.
static const char** strings_option(lua_State* L, int index, const char* name, size_t* count) {
  push_option(L, index, name);
  return check_strings(L, -1, count);
}

static double number_option(lua_State* L, const char* name) {
  int is_valid = true;
  double number = push_option(L, 2, name) ? lua_tonumberx(L, -1, &is_valid) : 0;
  if (!is_valid) luaL_error(L, "option \"%s\" must be a number", name);
  return number;
}

static uint32_t small_count_option(lua_State* L, const char* name) {
  uint64_t count = count_option(L, 2, name);
  return (uint32_t)(count < UINT32_MAX ? count : UINT32_MAX - 1);
}

// ---- Jobs. The arguments are a path, a message or a table of them, and a table of options. ----

#define JOB_OPTIONS OPEN_OPTIONS " no_hints limit"

// It must not move.
typedef struct job {
  pbw_limits limits;
  pbw_stream_options reading;
  pbw_run_options options;
} job;

static void begin(lua_State* L, job* self, const char* known_options) {
  lua_settop(L, 2);
  check_options(L, 2, known_options);
  size_t count = lua_istable(L, 1) ? lua_rawlen(L, 1) : 1;
  luaL_argcheck(L, count, 1, "no files were given");
  const char** names = (const char**)lua_newuserdatauv(L, count * sizeof *names, 0);
  pbw_run_input* inputs = lua_newuserdatauv(L, count * sizeof *inputs, 0);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_istable(L, 1) ? (void)lua_rawgeti(L, 1, (lua_Integer)i + 1) : lua_pushvalue(L, 1);
    bool is_message = luaL_testudata(L, -1, MESSAGE);
    inputs[i] = (pbw_run_input){.message = is_message ? check_message(L, -1) : NULL};
    names[i] = is_message ? "" : check_name(L, -1);
  }
  self->reading = open_options(L, &self->limits);
  self->reading.no_hints = flag_option(L, 2, "no_hints");
  self->options = (pbw_run_options){sizeof self->options,
                                    names,
                                    count,
                                    &self->reading,
                                    .threads = small_count_option(L, "jobs"),
                                    .has_limit = push_option(L, 2, "limit") != LUA_TNIL,
                                    .limit = count_option(L, 2, "limit"),
                                    .warnings = self->reading.warnings,
                                    .inputs = inputs};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
}

static int summary(lua_State* L) {
  job self;
  begin(L, &self, JOB_OPTIONS " jobs total stats");
  pbw_summary_job options = {sizeof options, .speller = speller,
                             .total = flag_option(L, 2, "total"), .names_files = lua_istable(L, 1),
                             .stats = flag_option(L, 2, "stats")};
  pbw_data* data;
  CHECK(pbw_data_summary(&self.options, &options, &data, &error));
  return push_data(L, data, options.total || !options.names_files);
}

static int check(lua_State* L) {
  job self;
  begin(L, &self, JOB_OPTIONS " jobs strict finite no_rules full");
  pbw_check_job options = {sizeof options,
                           flag_option(L, 2, "strict"),
                           .speller = speller,
                           .full = flag_option(L, 2, "full"),
                           .no_rules = flag_option(L, 2, "no_rules"),
                           .finite = flag_option(L, 2, "finite")};
  pbw_data* data;
  CHECK(pbw_data_check(&self.options, &options, &data, &error));
  return push_data(L, data, !lua_istable(L, 1));
}

// It takes two inputs, which become one table.
static int diff(lua_State* L) {
  lua_settop(L, 3);
  luaL_argexpected(L, !lua_isnil(L, 2), 2, "a path or a message");
  lua_createtable(L, 2, 0);
  lua_rotate(L, 1, 2);
  lua_rawseti(L, 2, 2);
  lua_rawseti(L, 2, 1);
  lua_rotate(L, 1, 1);
  job self;
  begin(L, &self, JOB_OPTIONS " key ignore tolerance relative_tolerance full summary");
  pbw_diff_options options = {sizeof options,
                              .tolerance = number_option(L, "tolerance"),
                              .relative_tolerance = number_option(L, "relative_tolerance"),
                              .limits = &self.limits,
                              .full = flag_option(L, 2, "full"),
                              .no_hints = self.reading.no_hints,
                              .speller = speller,
                              .summary = flag_option(L, 2, "summary")};
  options.keys = strings_option(L, 2, "key", &options.key_count);
  options.ignore = strings_option(L, 2, "ignore", &options.ignore_count);
  pbw_data* data;
  CHECK(pbw_data_diff(&self.options, &options, &data, &error));
  return push_data(L, data, false);
}

static int size(lua_State* L) {
  job self;
  begin(L, &self, JOB_OPTIONS " jobs depth top");
  pbw_measure_options options = {sizeof options, small_count_option(L, "top"),
                                 .limits = &self.limits, .no_hints = self.reading.no_hints};
  uint32_t depth = small_count_option(L, "depth");
  pbw_data* data;
  CHECK(pbw_data_size(&self.options, &options, depth, &data, &error));
  return push_data(L, data, false);
}

// ---- Schemas ----

static void free_changes(void* changes) { pbw_schema_changes_free(changes); }

// Replaces the two paths by their schemas.
static void load_revisions(lua_State* L) {
  pbw_limits limits;
  pbw_load_options options = load_options(L, 3, &limits);
  options.exclude = strings_option(L, 3, "exclude", &options.exclude_count);
  const char* paths[] = {check_name(L, 1), check_name(L, 2)};
  pbw_schema* schemas[2];
  CHECK(pbw_schema_load_revisions(paths[0], paths[1], &options, &schemas[0], &schemas[1], &error));
  for (int i = 0; i < 2; i++) {
    push_schema(L, schemas[i]);
    lua_replace(L, i + 1);
  }
  lua_settop(L, 3);
}

#define COMPARE_OPTIONS "allow fail_on breaking_only limits"

static int compat(lua_State* L) {
  lua_settop(L, 3);
  bool are_paths = !luaL_testudata(L, 1, SCHEMA);
  check_options(
      L, 3, are_paths ? COMPARE_OPTIONS " include exclude allow_missing_imports" : COMPARE_OPTIONS);
  if (are_paths) load_revisions(L);
  const pbw_schema* before = check_box(L, 1, SCHEMA)->part;
  const pbw_schema* after = check_box(L, 2, SCHEMA)->part;
  pbw_limits limits = limits_option(L, 3);
  pbw_compare_options options = {sizeof options, &limits,
                                 .breaking_only = flag_option(L, 3, "breaking_only"),
                                 .warnings = warnings_of(L)};
  options.allow = strings_option(L, 3, "allow", &options.allow_count);
  if (push_option(L, 3, "fail_on"))
    CHECK(pbw_breaks_parse(check_name(L, -1), &options.fail_on, &error));
  pbw_schema_changes* changes;
  CHECK(pbw_schema_compare_with(before, after, &options, &changes, &error));
  push_box(L, CURSOR, changes, free_changes);
  lua_toclose(L, -1);
  pbw_data* data;
  CHECK(pbw_data_changes(changes, &data, &error));
  return push_data(L, data, false);
}

static void release_outline(void* outline) { pbw_outline_release(outline); }

static const pbw_schema* schema_option(lua_State* L) {
  if (push_option(L, 2, "schema") == LUA_TNIL) {
    pbw_schema* all;
    CHECK(pbw_schema_builtin(NULL, &all, &error));
    push_schema(L, all);
  } else if (!luaL_testudata(L, -1, SCHEMA)) {
    load_schema(L, lua_gettop(L), 2);
  }
  return check_box(L, -1, SCHEMA)->part;
}

// The first argument is a name, a type, an enum or nil.
static int describe(lua_State* L) {
  lua_settop(L, 2);
  const pbw_type* type = luaL_testudata(L, 1, TYPE) ? check_box(L, 1, TYPE)->part : NULL;
  const pbw_enum* values = luaL_testudata(L, 1, ENUM) ? check_box(L, 1, ENUM)->part : NULL;
  check_options(L, 2, type || values ? "" : "schema");
  const char* name = type              ? pbw_type_full_name(type)
                     : values          ? pbw_enum_full_name(values)
                     : lua_isnil(L, 1) ? NULL
                                       : check_name(L, 1);
  const pbw_schema* schema = type     ? pbw_type_schema(type)
                             : values ? pbw_enum_schema(values)
                                      : schema_option(L);
  pbw_outline* outline;
  CHECK(pbw_outline_new(schema, &outline, &error));
  push_box(L, CURSOR, outline, release_outline);
  lua_toclose(L, -1);
  pbw_data* data;
  CHECK(pbw_data_describe(outline, name, &data, &error));
  return push_data(L, data, false);
}

void open_reports(lua_State* L) {
  static const luaL_Reg kFunctions[] = {{"summary", summary},
                                        {"check", check},
                                        {"diff", diff},
                                        {"size", size},
                                        {"compat", compat},
                                        {"describe", describe},
                                        {0}};
  luaL_setfuncs(L, kFunctions, 0);
}
