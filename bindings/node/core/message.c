// Whole messages. The first argument is a message, or a type for those that make one.
#include "bindings/node/core/core.h"

#define FIRST as_pointer(c, c->argv[0])

// ---- Making ----

static napi_value new_message(call* c) {
  // No option sets its limits, so advice to raise the depth could not be followed.
  pbw_limits limits = {sizeof limits, .max_depth = kDeepest};
  pbw_message* made;
  if (!OK(c, pbw_message_new(FIRST, &limits, &made, &c->error))) return NULL;
  return make_message(c->env, made, NULL);
}

// The bytes are copied, since JavaScript may change or detach them.
static napi_value parse(call* c) {
  napi_value options = c->argv[2];
  pbw_parse_options own = {sizeof own, FLAG("lazy") ? PBW_PARSE_LAZY : PBW_PARSE_CHECKED,
                           FLAG("partial"), .limits = LIMITS()};
  pbw_bytes data = as_bytes(c, c->argv[1]);
  pbw_message* made;
  if (!OK(c, pbw_message_parse(FIRST, data.data, data.size, &own, &made, &c->error))) return NULL;
  return make_message(c->env, made, NULL);
}

static napi_value parse_text(call* c) {
  napi_value options = c->argv[2];
  pbw_text_parse_options own = {sizeof own, .limits = LIMITS(),
                                .ignore_unknown = FLAG("ignoreUnknown"),
                                .partial = FLAG("partial")};
  int format = as_choice(c, c->argv[3], pbw_format_name);
  pbw_bytes text = as_bytes(c, c->argv[1]);
  pbw_message* made;
  if (!OK(c, (format == PBW_FORMAT_JSON ? pbw_message_parse_json
              : format == PBW_FORMAT_YAML
                  ? pbw_message_parse_yaml
                  : pbw_message_parse_text)(FIRST, text.data, text.size, &own, &made, &c->error)))
    return NULL;
  return make_message(c->env, made, NULL);
}

static napi_value copy(call* c) {
  pbw_message* made;
  if (!OK(c, pbw_message_clone(FIRST, &made, &c->error))) return NULL;
  return make_message(c->env, made, NULL);
}

static napi_value with_hints(call* c) {
  pbw_message* made;
  if (!OK(c, pbw_message_with_hints(FIRST, as_flag(c, c->argv[1]), &made, &c->error))) return NULL;
  return make_message(c->env, made, as_handle(c, c->argv[0]));
}

static napi_value unpack(call* c) {
  pbw_value content = {.kind = PBW_KIND_MESSAGE};
  if (OK(c, pbw_message_unpack(FIRST, as_pointer(c, c->argv[1]), &content.message, &c->error)))
    put_value(&c->out, &content);
  return NULL;
}

// ---- Reading ----

static napi_value which(call* c) {
  const char* oneof = as_text(c, c->argv[1]);
  const pbw_field* field;
  if (!OK(c, pbw_message_which(FIRST, oneof, &field, &c->error)) || !field) return NULL;
  return make_string(c, pbw_field_key(field), strlen(pbw_field_key(field)));
}

static napi_value equals(call* c) {
  bool is_equal;
  if (!OK(c, pbw_message_equals(FIRST, as_pointer(c, c->argv[1]), &is_equal, &c->error)))
    return NULL;
  return make_bool(c, is_equal);
}

static napi_value content_hash(call* c) {
  uint64_t hash;
  napi_value made = NULL;
  if (OK(c, pbw_message_hash(FIRST, &hash, &c->error)))
    napi_create_bigint_uint64(c->env, hash, &made);
  return made;
}

static napi_value byte_size(call* c) {
  uint64_t size;
  napi_value made = NULL;
  if (OK(c, pbw_message_byte_size(FIRST, NULL, &size, &c->error)))
    napi_create_double(c->env, (double)size, &made);
  return made;
}

// ---- Writing ----

typedef struct room {
  napi_env env;
  napi_value buffer;
  size_t size;
} room;

static char* make_room(void* context, size_t size) {
  static char nothing;
  room* self = context;
  void* data;
  if (napi_create_arraybuffer(self->env, size, &data, &self->buffer) != napi_ok) return NULL;
  self->size = size;
  return size ? data : &nothing;
}

static napi_value serialize(call* c) {
  napi_value options = c->argv[1], made = NULL;
  pbw_serialize_options own = {sizeof own, FLAG("partial"), FLAG("deterministic")};
  // The collector may run finalizers meanwhile, which only release handles.
  room output = {.env = c->env};
  if (!OK(c, pbw_message_serialize_into(FIRST, &own, make_room, &output, &c->error))) return NULL;
  if (!output.size) return make_bytes(c, NULL, 0);
  napi_create_typedarray(c->env, napi_uint8_array, output.size, output.buffer, 0, &made);
  return made;
}

static napi_value give_output(call* c, pbw_status status, pbw_buffer* output,
                              napi_value (*make)(call*, const char*, size_t)) {
  napi_value made = status == PBW_OK ? make(c, output->data, output->size) : NULL;
  pbw_buffer_free(output);
  return made;
}

#define SINK(buffer) (&(pbw_sink){pbw_buffer_write, buffer})

// Options follow, and whether it is to be YAML.
static napi_value to_json(call* c) {
  napi_value options = c->argv[1];
  pbw_losses losses = {0};
  pbw_json_write_options own = {.struct_size = sizeof own,
                                .indent = (uint32_t)COUNT("indent"),
                                .schema_names = FLAG("schemaNames"),
                                .defaults = FLAG("defaults"),
                                .enums_as_numbers = FLAG("enumsAsNumbers"),
                                .losses = &losses};
  pbw_buffer text = {0};
  pbw_status status = (as_flag(c, c->argv[2]) ? pbw_message_write_yaml : pbw_message_write_json)(
      FIRST, &own, SINK(&text), &c->error);
  put_losses(&c->out, &losses);
  return give_output(c, status, &text, make_string);
}

static napi_value to_text(call* c) {
  napi_value options = c->argv[1];
  pbw_text_write_options own = {sizeof own, FLAG("omitUnknown"), .readable = FLAG("readable")};
  pbw_buffer text = {0};
  pbw_status status = pbw_message_write_text(FIRST, &own, SINK(&text), &c->error);
  return give_output(c, status, &text, make_string);
}

static napi_value unknown_fields(call* c) {
  pbw_buffer bytes = {0};
  return give_output(c, pbw_message_unknown(FIRST, SINK(&bytes), &c->error), &bytes, make_bytes);
}

static napi_value missing_fields(call* c) {
  pbw_buffer lines = {0};
  bool is_initialized;
  pbw_status status = pbw_message_is_initialized(FIRST, SINK(&lines), &is_initialized, &c->error);
  return give_output(c, status, &lines, make_string);
}

// ---- Editing ----

#define EDIT(status) (OK(c, status) ? end_edit(c) : NULL)

// A oneof, or everything.
static napi_value clear(call* c) {
  const char* oneof = as_text(c, c->argv[1]);
  return EDIT(oneof ? pbw_message_clear_oneof(FIRST, oneof, &c->error)
                    : pbw_message_clear(FIRST, &c->error));
}

// From a message or bytes.
static napi_value merge(call* c) {
  const pbw_message* other = as_pointer(c, c->argv[1]);
  pbw_bytes data = as_bytes(c, c->argv[1]);
  return EDIT(other ? pbw_message_merge(FIRST, other, &c->error)
                    : pbw_message_merge_bytes(FIRST, data.data, data.size, &c->error));
}

static napi_value set_unknown_fields(call* c) {
  pbw_bytes data = as_bytes(c, c->argv[1]);
  return EDIT(pbw_message_set_unknown(FIRST, data.data, data.size, &c->error));
}

static napi_value discard_unknown_fields(call* c) {
  return EDIT(pbw_message_discard_unknown(FIRST, &c->error));
}

static napi_value pack(call* c) {
  const char* prefix = as_text(c, c->argv[2]);
  return EDIT(pbw_message_pack(FIRST, as_pointer(c, c->argv[1]), prefix, &c->error));
}

const function kMessageFunctions[] = {
    {"newMessage", new_message},
    {"parse", parse},
    {"parseText", parse_text},
    {"copy", copy},
    {"withHints", with_hints},
    {"unpack", unpack},
    {"which", which},
    {"equals", equals},
    {"contentHash", content_hash},
    {"byteSize", byte_size},
    {"serialize", serialize},
    {"toJson", to_json},
    {"toText", to_text},
    {"unknownFields", unknown_fields},
    {"missingFields", missing_fields},
    {"clear", clear},
    {"merge", merge},
    {"setUnknownFields", set_unknown_fields},
    {"discardUnknownFields", discard_unknown_fields},
    {"pack", pack},
    {0},
};
