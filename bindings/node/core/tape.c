// Tapes. An entry is a byte for its tag, and eight for a number.
#include "bindings/node/core/core.h"

static bool append(tape* self, pbw_buffer* buffer, const void* data, size_t size) {
  self->is_broken = self->is_broken || pbw_buffer_write(buffer, data, size) != 0;
  return !self->is_broken;
}

static void put_bits(tape* self, tag kind, const void* bits) {
  char entry[9] = {(char)kind};
  memcpy(entry + 1, bits, 8);
  append(self, &self->bytes, entry, sizeof entry);
}

void put(tape* self, tag kind, double number) { put_bits(self, kind, &number); }

void put_bytes(tape* self, tag kind, const char* data, size_t size) {
  put(self, kind, (double)size);
  if (size) append(self, &self->bytes, data, size);
}

void put_text(tape* self, const char* text) {
  put_bytes(self, text ? TAG_STRING : TAG_NULL, text, text ? strlen(text) : 0);
}

static size_t pointer_count(const pbw_buffer* list) { return list->size / sizeof(void*); }

static void* pointer_at(const pbw_buffer* list, size_t index) {
  return ((void**)list->data)[index];
}

static void put_address(tape* self, tag kind, const void* address, const pbw_schema* schema) {
  put(self, address ? kind : TAG_NULL, (double)(uintptr_t)address);
  size_t count = pointer_count(&self->schemas);
  if (!schema || (count && pointer_at(&self->schemas, count - 1) == schema)) return;
  if (append(self, &self->schemas, (const void*)&schema, sizeof schema)) pbw_schema_retain(schema);
}

void put_type(tape* self, const pbw_type* type) {
  put_address(self, TAG_TYPE, type, type ? pbw_type_schema(type) : NULL);
}

void put_enum(tape* self, const pbw_enum* enumeration) {
  put_address(self, TAG_ENUM, enumeration, enumeration ? pbw_enum_schema(enumeration) : NULL);
}

void put_schema(tape* self, const pbw_schema* schema) {
  put_address(self, TAG_SCHEMA, schema, schema);
}

void put_value(tape* self, const pbw_value* value) {
  switch (value->kind) {
    case PBW_KIND_NULL:
      put(self, TAG_NULL, 0);
      break;
    case PBW_KIND_BOOL:
      put(self, TAG_BOOL, (double)value->integer);
      break;
    case PBW_KIND_INT:
      put_bits(self, TAG_INT, &value->integer);
      break;
    case PBW_KIND_UINT:
      put_bits(self, TAG_UINT, &value->unsigned_integer);
      break;
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      put(self, TAG_NUMBER, value->real);
      break;
    case PBW_KIND_ENUM:
      put(self, TAG_VALUE, (double)value->integer);
      put_enum(self, value->enumeration);
      break;
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      put_bytes(self, value->kind == PBW_KIND_BYTES ? TAG_BYTES : TAG_STRING, value->data,
                value->size);
      break;
    case PBW_KIND_MESSAGE:
      put(self, TAG_MESSAGE, (double)pointer_count(&self->messages));
      put_type(self, pbw_message_type(value->message));
      if (!append(self, &self->messages, (const void*)&value->message, sizeof(void*)))
        pbw_message_release(value->message);
      break;
    case PBW_KIND_LIST:
    case PBW_KIND_MAP:
      put(self, value->kind == PBW_KIND_LIST ? TAG_LIST : TAG_OBJECT, (double)value->size);
  }
}

// ---- Errors and warnings ----

static const pbw_keyword_style kStyle = {sizeof kStyle, .camel_case = true, .equals = ": ",
                                         .alone = "the option {}", .limit = "limits.{}"};

const pbw_speller speller = {pbw_spell_keyword, (void*)&kStyle};

static void begin_error(tape* self, pbw_status status, const char* text, int member_count) {
  put(self, TAG_ERROR, member_count);
  put_text(self, pbw_status_name(status));
  put_text(self, text);
}

void put_refusal(tape* self, pbw_status status, const char* text) {
  begin_error(self, status, text, 2);
}

void put_error(tape* self, pbw_error* error) {
  pbw_error* spelt = pbw_error_spell(error, &speller);
  pbw_error_free(error);
  begin_error(self, pbw_error_status(spelt), pbw_error_text(spelt), 9);
  put_text(self, pbw_error_file(spelt));
  put_text(self, pbw_error_path(spelt));
  put(self, TAG_NUMBER, (double)pbw_error_line(spelt));
  put(self, TAG_NUMBER, (double)pbw_error_column(spelt));
  put(self, TAG_NUMBER, (double)pbw_error_record(spelt));
  put(self, TAG_NUMBER, (double)pbw_error_offset(spelt));
  put(self, TAG_NUMBER, pbw_error_errno(spelt));
  pbw_error_free(spelt);
}

void put_warning(tape* self, const char* text) {
  put(self, TAG_WARNING, 0);
  put_text(self, text);
}

static void report(void* self, const pbw_error* warning) {
  pbw_error* spelt = pbw_error_spell(warning, &speller);
  put_warning(self, pbw_error_text(spelt));
  pbw_error_free(spelt);
}

pbw_warnings warnings_to(tape* self) { return (pbw_warnings){report, self}; }

void put_losses(tape* self, const pbw_losses* losses) {
  pbw_warnings warnings = warnings_to(self);
  if (pbw_losses_warn(losses, &warnings, NULL) != PBW_OK) self->is_broken = true;
}

// ---- Delivering ----

void free_tape(tape* self) {
  for (size_t i = 0; i < pointer_count(&self->messages); i++)
    pbw_message_release(pointer_at(&self->messages, i));
  for (size_t i = 0; i < pointer_count(&self->schemas); i++)
    pbw_schema_release(pointer_at(&self->schemas, i));
  pbw_buffer_free(&self->bytes);
  pbw_buffer_free(&self->messages);
  pbw_buffer_free(&self->schemas);
  *self = (tape){0};
}

napi_value deliver(napi_env env, tape* self, bool is_batch) {
  // What JavaScript runs meanwhile may write to the original, or free it.
  tape own = *self;
  *self = (tape){0};
  if (own.is_broken) {
    free_tape(&own);
    put_refusal(&own, PBW_ERROR_MEMORY, "out of memory");
  }
  napi_value argv[3] = {0}, reader = NULL, result = NULL;
  size_t count = pointer_count(&own.messages);
  if (napi_create_buffer_copy(env, own.bytes.size, own.bytes.data, NULL, &argv[0]) == napi_ok &&
      napi_create_array_with_length(env, count, &argv[1]) == napi_ok) {
    own.messages.size = 0;
    for (uint32_t i = 0; i < count; i++)
      napi_set_element(env, argv[1], i,
                       make_message(env, pointer_at(&own.messages, i), own.parent));
    napi_get_boolean(env, is_batch, &argv[2]);
    napi_get_reference_value(env, instance_of(env)->read_tape, &reader);
    napi_call_function(env, reader, reader, 3, argv, &result);
  }
  free_tape(&own);
  return result;
}
