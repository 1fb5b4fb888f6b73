// Loading schemas, and what they declare.
#include "bindings/node/core/core.h"

static void release_schema(void* schema) { pbw_schema_release(schema); }

// The library keeps no count of a schema's memory, which is about this multiple of its descriptors.
enum { kSchemaGrowth = 8 };

// Takes the tag and the address of a schema, type or enum, from a tape that is being read.
static napi_value hold(call* c) {
  tag kind = (tag)as_count(c, c->argv[0]);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const void* part = (const void*)(uintptr_t)as_count(c, c->argv[1]);
  const pbw_schema* schema = kind == TAG_TYPE   ? pbw_type_schema(part)
                             : kind == TAG_ENUM ? pbw_enum_schema(part)
                                                : part;
  pbw_bytes set = {0};
  if (kind == TAG_SCHEMA) pbw_schema_descriptor_set(schema, &set);
  return make_handle(c->env, (handle){part, release_schema, pbw_schema_retain(schema),
                                      .size = (int64_t)set.size * kSchemaGrowth});
}

// ---- Loading. The arguments are what to load, and options. ----

pbw_load_options as_load_options(call* c, napi_value options) {
  pbw_load_options load = {.struct_size = sizeof load,
                           .limits = LIMITS(),
                           .warnings = warnings_to(&c->out),
                           .allow_missing_imports = FLAG("allowMissingImports")};
  load.include = TEXTS("include", &load.include_count);
  load.exclude = TEXTS("exclude", &load.exclude_count);
  load.hints = TEXTS("hints", &load.hint_count);
  load.needed = TEXTS("needed", &load.needed_count);
  napi_value pairs = member(c, options, "sources");
  load.source_count = length_of(c, pairs);
  pbw_memory_file* sources = allocate(c, load.source_count, sizeof *sources);
  for (size_t i = 0; sources && i < load.source_count; i++) {
    napi_value pair = element(c, pairs, i);
    sources[i] =
        (pbw_memory_file){as_text(c, element(c, pair, 0)), as_bytes(c, element(c, pair, 1))};
  }
  load.sources = sources;
  return load;
}

static napi_value give_schema(call* c, pbw_schema* schema) {
  put_schema(&c->out, schema);
  pbw_schema_release(schema);
  return NULL;
}

static napi_value load_schema(call* c) {
  pbw_load_options options = as_load_options(c, c->argv[1]);
  size_t count;
  const char** paths = as_texts(c, c->argv[0], &count);
  pbw_schema* schema;
  if (!OK(c, pbw_schema_load(paths, count, &options, &schema, &c->error))) return NULL;
  return give_schema(c, schema);
}

static napi_value load_set(call* c) {
  pbw_load_options options = as_load_options(c, c->argv[1]);
  pbw_bytes set = as_bytes(c, c->argv[0]);
  pbw_schema* schema;
  if (!OK(c, pbw_schema_load_set(set.data, set.size, &options, &schema, &c->error))) return NULL;
  return give_schema(c, schema);
}

static napi_value load_builtin(call* c) {
  pbw_load_options options = as_load_options(c, c->argv[1]);
  const char* bundle = as_text(c, c->argv[0]);
  pbw_schema* schema;
  if (!OK(c, pbw_schema_builtin_with(bundle, &options, &schema, &c->error))) return NULL;
  return give_schema(c, schema);
}

// ---- Schemas ----

static napi_value find_type(call* c) {
  pbw_bytes name = as_bytes(c, c->argv[1]);
  const pbw_type* type;
  if (OK(c,
         pbw_schema_find_type(as_pointer(c, c->argv[0]), name.data, name.size, &type, &c->error)))
    put_type(&c->out, type);
  return NULL;
}

static napi_value find_enum(call* c) {
  pbw_bytes name = as_bytes(c, c->argv[1]);
  const pbw_schema* schema = as_pointer(c, c->argv[0]);
  const pbw_enum* found;
  if (OK(c, pbw_schema_find_enum(schema, name.data, name.size, &found, &c->error)))
    put_enum(&c->out, found);
  return NULL;
}

static napi_value list_types(call* c) {
  const pbw_schema* schema = as_pointer(c, c->argv[0]);
  size_t count = pbw_schema_type_count(schema);
  put(&c->out, TAG_LIST, (double)count);
  for (size_t i = 0; i < count; i++) put_type(&c->out, pbw_schema_type(schema, i));
  return NULL;
}

static napi_value list_enums(call* c) {
  const pbw_schema* schema = as_pointer(c, c->argv[0]);
  size_t count = pbw_schema_enum_count(schema);
  put(&c->out, TAG_LIST, (double)count);
  for (size_t i = 0; i < count; i++) put_enum(&c->out, pbw_schema_enum(schema, i));
  return NULL;
}

static napi_value descriptor_set(call* c) {
  pbw_buffer set = {0};
  pbw_sink sink = {pbw_buffer_write, &set};
  bool is_written = OK(c, pbw_schema_serialize(as_pointer(c, c->argv[0]), &sink, &c->error));
  napi_value made = is_written ? make_bytes(c, set.data, set.size) : NULL;
  pbw_buffer_free(&set);
  return made;
}

// ---- Types and enums, as lists that lib/schema.js takes apart ----

static napi_value describe_type(call* c) {
  const pbw_type* type = as_pointer(c, c->argv[0]);
  put(&c->out, TAG_LIST, 2);
  put_schema(&c->out, pbw_type_schema(type));
  put_text(&c->out, pbw_type_full_name(type));
  return NULL;
}

static void put_field(tape* out, const pbw_field* field) {
  const pbw_oneof* oneof = pbw_field_oneof(field);
  put(out, TAG_LIST, 13);
  put_text(out, pbw_field_key(field));
  put_text(out, pbw_field_full_name(field));
  put_text(out, pbw_field_json_name(field));
  put(out, TAG_NUMBER, pbw_field_number(field));
  put_text(out, pbw_field_type_name(pbw_field_declared_type(field)));
  put(out, TAG_BOOL, pbw_field_kind(field) == PBW_KIND_LIST);
  put(out, TAG_BOOL, pbw_field_kind(field) == PBW_KIND_MAP);
  put(out, TAG_BOOL, pbw_field_has_presence(field));
  put(out, TAG_BOOL, pbw_field_is_required(field));
  put(out, TAG_BOOL, pbw_field_is_extension(field));
  put_text(out, oneof ? pbw_oneof_name(oneof) : NULL);
  put_type(out, pbw_field_message_type(field));
  put_enum(out, pbw_field_enum(field));
}

static napi_value list_fields(call* c) {
  const pbw_type* type = as_pointer(c, c->argv[0]);
  size_t own = pbw_type_field_count(type), count = own + pbw_type_extension_count(type);
  put(&c->out, TAG_LIST, (double)count);
  for (size_t i = 0; i < count; i++)
    put_field(&c->out, i < own ? pbw_type_field(type, i) : pbw_type_extension(type, i - own));
  return NULL;
}

static napi_value find_field(call* c) {
  pbw_bytes name = as_bytes(c, c->argv[1]);
  const pbw_type* type = as_pointer(c, c->argv[0]);
  const pbw_field* field;
  if (OK(c, pbw_type_find_field(type, name.data, name.size, &field, &c->error)))
    put(&c->out, TAG_NUMBER, pbw_field_number(field));
  return NULL;
}

static napi_value describe_enum(call* c) {
  const pbw_enum* described = as_pointer(c, c->argv[0]);
  size_t count = pbw_enum_value_count(described);
  put(&c->out, TAG_LIST, (double)(3 + count));
  put_schema(&c->out, pbw_enum_schema(described));
  put_text(&c->out, pbw_enum_full_name(described));
  put(&c->out, TAG_BOOL, pbw_enum_is_closed(described));
  for (size_t i = 0; i < count; i++) {
    put(&c->out, TAG_LIST, 2);
    put(&c->out, TAG_NUMBER, pbw_enum_value_at(described, i)->number);
    put_text(&c->out, pbw_enum_value_at(described, i)->name);
  }
  return NULL;
}

const function kSchemaFunctions[] = {
    {"hold", hold},
    {"loadSchema", load_schema},
    {"loadSet", load_set},
    {"loadBuiltin", load_builtin},
    {"findType", find_type},
    {"findEnum", find_enum},
    {"listTypes", list_types},
    {"listEnums", list_enums},
    {"descriptorSet", descriptor_set},
    {"describeType", describe_type},
    {"listFields", list_fields},
    {"findField", find_field},
    {"describeEnum", describe_enum},
    {0},
};
