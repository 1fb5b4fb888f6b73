// The addon's entry points, its calls and its handles.
#include <stdlib.h>

#include "bindings/node/core/core.h"

// ---- Handles ----

// What Node and the library keep for any handle.
enum { kHandleSize = 256 };

struct account {
  size_t handle_count;
  int64_t size;
};

static void tell_collector(napi_env env, int64_t change) {
  int64_t total;
  if (change) napi_adjust_external_memory(env, change, &total);
}

static void drop_handle(napi_env env, const handle* self) {
  self->release(self->owned);
  int64_t size = self->size;
  if (self->account && --self->account->handle_count == 0) {
    size += self->account->size;
    free(self->account);
  }
  tell_collector(env, -size);
}

static void finalize_handle(napi_env env, void* self, void* hint) {
  (void)hint;
  drop_handle(env, self);
  free(self);
}

napi_value make_handle(napi_env env, handle content) {
  content.size += kHandleSize;
  tell_collector(env, content.size);
  handle* self = malloc(sizeof *self);
  napi_value made;
  if (self) *self = content;
  if (self && napi_create_external(env, self, finalize_handle, NULL, &made) == napi_ok) return made;
  drop_handle(env, &content);
  free(self);
  napi_throw_error(env, NULL, "out of memory");
  return NULL;
}

void settle_account(napi_env env, const handle* message) {
  if (!message->account) return;
  int64_t change = (int64_t)pbw_message_native_size(message->pointer) - message->account->size;
  message->account->size += change;
  tell_collector(env, change);
}

static void release_message(void* message) { pbw_message_release(message); }

napi_value make_message(napi_env env, pbw_message* message, const handle* parent) {
  account* shared = parent ? parent->account : calloc(1, sizeof *shared);
  if (shared) shared->handle_count++;
  handle content = {message, release_message, message, shared, 0};
  settle_account(env, &content);
  return make_handle(env, content);
}

// ---- Results ----

napi_value make_bool(call* c, bool value) {
  napi_value made = NULL;
  napi_get_boolean(c->env, value, &made);
  return made;
}

napi_value make_string(call* c, const char* data, size_t size) {
  napi_value made;
  if (napi_create_string_utf8(c->env, size ? data : "", size, &made) == napi_ok) return made;
  put_refusal(&c->out, PBW_ERROR_LIMIT, "the text is longer than a string can be");
  return NULL;
}

napi_value make_bytes(call* c, const char* data, size_t size) {
  napi_value buffer, made = NULL;
  void* room;
  if (napi_create_arraybuffer(c->env, size, &room, &buffer) != napi_ok) return NULL;
  if (size) memcpy(room, data, size);
  napi_create_typedarray(c->env, napi_uint8_array, size, buffer, 0, &made);
  return made;
}

// ---- Calls ----

static napi_value dispatch(napi_env env, napi_callback_info info) {
  call c = {.env = env};
  size_t count = kMostArguments;
  void* called;
  if (napi_get_cb_info(env, info, &count, c.argv, NULL, &called) != napi_ok) return NULL;
  napi_value result = ((const function*)called)->run(&c);
  free_blocks(c.memory);
  if (c.error) put_error(&c.out, c.error);
  if (!c.out.bytes.size && !c.out.is_broken) return result;
  napi_value delivered = deliver(env, &c.out, false);
  return result ? result : delivered;
}

instance* instance_of(napi_env env) {
  void* self = NULL;
  napi_get_instance_data(env, &self);
  return self;
}

// Takes the reader of tapes.
static napi_value connect(call* c) {
  instance* self = instance_of(c->env);
  if (OK(c, pbw_catalog_new(&self->catalog, &c->error)))
    napi_create_reference(c->env, c->argv[0], 1, &self->read_tape);
  return NULL;
}

static napi_value is_handle(call* c) { return make_bool(c, as_handle(c, c->argv[0])); }

static void put_names(tape* out, const char* (*name_of)(int)) {
  int count = 0;
  while (name_of(count)) count++;
  put(out, TAG_LIST, count);
  for (int i = 0; i < count; i++) put_text(out, name_of(i));
}

static napi_value constants(call* c) {
  put(&c->out, TAG_LIST, 4);
  put_text(&c->out, pbw_version());
  put_names(&c->out, pbw_format_name);
  put_names(&c->out, pbw_framing_name);
  put_names(&c->out, pbw_compression_name);
  return NULL;
}

static void free_instance(napi_env env, void* data, void* hint) {
  (void)hint;
  instance* self = data;
  if (self->read_tape) napi_delete_reference(env, self->read_tape);
  pbw_catalog_free(self->catalog);
  free(self);
}

// Only stable calls are used. But under any other version Node puts finalizers off until the event
// loop turns, so a synchronous loop would never free a message.
NAPI_MODULE_EXPORT int32_t node_api_module_get_api_version_v1(void);
int32_t node_api_module_get_api_version_v1(void) { return NAPI_VERSION_EXPERIMENTAL; }

NAPI_MODULE_EXPORT napi_value napi_register_module_v1(napi_env env, napi_value exports);
napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  static const function kOwn[] = {
      {"connect", connect}, {"constants", constants}, {"isHandle", is_handle}, {0}};
  static const function* const kTables[] = {
      kOwn,          kSchemaFunctions, kFieldFunctions, kMessageFunctions, kQueryFunctions,
      kJobFunctions, kThreadFunctions, kReportFunctions};
  instance* self = calloc(1, sizeof *self);
  if (!self || napi_set_instance_data(env, self, free_instance, NULL) != napi_ok) {
    free(self);
    napi_throw_error(env, NULL, "out of memory");
    return NULL;
  }
  for (size_t i = 0; i < sizeof kTables / sizeof *kTables; i++) {
    for (const function* each = kTables[i]; each->name; each++) {
      napi_property_descriptor entry = {each->name, .method = dispatch, .data = (void*)each};
      if (napi_define_properties(env, exports, 1, &entry) != napi_ok) return NULL;
    }
  }
  return exports;
}
